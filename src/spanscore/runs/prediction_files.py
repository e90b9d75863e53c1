"""Scores a file or run folder of predictions against references from elsewhere."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from spanscore.annotation.corpus import Corpus, first_sentences
from spanscore.corpora.source import Source
from spanscore.errors import InputError, collecting, counted, listing
from spanscore.formats.files import check_options_apply, read_file
from spanscore.formats.reading import ReadOptions
from spanscore.generated.files import holds_outputs
from spanscore.generated.policy import Policy
from spanscore.protocols.alignment import Chunks, align
from spanscore.protocols.evaluation import (
    Evaluation,
    Variants,
    has_spaces,
    reference_mentions,
    without_spaces,
)
from spanscore.protocols.fields import sliced_by
from spanscore.protocols.predictions import Chunk, RawReader, stored_aggregations
from spanscore.protocols.protocol import Protocol
from spanscore.runs.answer_order import answers_in_order
from spanscore.runs.copied_gold import check_perfect_score
from spanscore.runs.folder import RunFolder, find_runs
from spanscore.runs.leaks import warn_of_leak
from spanscore.runs.record import DataRecord, RunRecord
from spanscore.runs.rescoring import first_raws, warn_if_cut_higher, warn_if_edited
from spanscore.runs.run import Run, evaluation_of
from spanscore.runs.settings import ScoreSettings
from spanscore.runs.unlabelled import with_unlabelled_tasks
from spanscore.scoring.doubts import noting
from spanscore.scoring.options import Options


def score_predictions(
    source: Source, path: Path, reading: ReadOptions, settings: ScoreSettings, keep_text: bool
) -> Run:
    with collecting() as doubts:
        unread: dict[str, Any] = {}
        if not (reading.tag_column or reading.paired):
            reading = replace(reading, notes_unread=unread.update)
        score = partial(_scored, path=path, reading=reading, settings=settings, keep_text=keep_text)
        run = with_unlabelled_tasks(score, source, reading)
        if unread and run.scores.f1 == 1:
            check_perfect_score(path, unread, reading)
    scores = noting(run.scores, [*source.doubts, *doubts])
    return replace(run, scores=sliced_by(settings.scoring.by, scores, evaluation_of(run).gold))


def _scored(
    source: Source,
    kept: list[int] | None,
    path: Path,
    reading: ReadOptions,
    settings: ScoreSettings,
    keep_text: bool,
) -> Run:
    """Of the sentences that are paired, only those in `kept` are scored, if it is given."""
    if not path.exists():
        raise InputError(f"The predictions {path} do not exist. Check the path.")
    scoring, folders = settings.scoring, find_runs(path)
    protocol = scoring.choice.for_source(source)
    folder = _run_for(source, folders, path) if folders else None
    record = folder.record() if folder else RunRecord(str(path))
    options = _options(scoring.options, record, protocol, source)
    if folder:
        sides = _beside_run(source, folder, record, options)
    elif "output_format" in scoring.policy.stated or holds_outputs(path, reading):
        sides = _beside_answers(source, path, reading, protocol, options, scoring.policy)
    else:
        sides = _beside_annotations(source, path, reading)
    references, policy = sides.references, scoring.policy.over_outputs(sides.policy, path)

    def new_reader(options: Options = options, aggregation: str | None = None) -> RawReader:
        return RawReader(protocol, options, policy, aggregation)

    if protocol.removes_spaces:
        first = next(sides.predictions(new_reader(), source.limit))
        if first.words and not has_spaces(first):
            references = partial(_without_spaces, references)
    allow_different = settings.predictions.allow_different_tokens

    def aligned(
        options: Options, aggregation: str | None, keep_text: bool
    ) -> tuple[Corpus, Corpus, RawReader]:
        readers = []

        def read(limit: int | None) -> Iterator[Corpus]:
            readers.append(new_reader(options, aggregation))  # each reading tallies anew
            return sides.predictions(readers[-1], limit)

        pair = align(references, read, options, source.limit, keep_text, allow_different)
        return *pair, readers[-1]

    def under(protocol: Protocol, options: Options, aggregation: str | None) -> Evaluation:
        return Evaluation(*aligned(options, aggregation, True)[:2], protocol, options)

    keep_text = keep_text or protocol.removes_spaces or options.needs_text
    gold, predicted, reader = aligned(options, None, keep_text)
    variants = None
    if kept is not None:
        gold, predicted = gold.select(kept), predicted.select(kept)
    elif sides.aggregations and policy is None:
        variants = Variants(sides.aggregations, under)
    evaluation = Evaluation(gold, predicted, protocol, options, reader.outputs, variants).checked()
    data = DataRecord.from_dict(source.to_record())
    return Run(
        evaluation.scores,
        RunRecord(record.model, record.model_details, data).to_dict(),
        documents=evaluation.gold.documents,
        _load_evaluation=lambda: evaluation,
        _training_mentions=settings.training_mentions
        or (folder.training_mentions() if folder else None),
    )


def _options(given: Options, record: RunRecord, protocol: Protocol, source: Source) -> Options:
    """Only what describes the predictions carries over from a run. The rest is the user's."""
    recorded = protocol.in_place_of(record.scoring, record.options)
    options = given.over(recorded.only("scheme", "prediction_map", "threshold"))
    if "scheme" in record.options.stated - given.stated:
        options = options.unless_stated(scheme_references=source.scheme)
    return protocol.options(options, source.scheme)


class _Sides(NamedTuple):
    """How to read each side. `policy` is that of generated text, and `aggregations` a tagger's."""

    references: Chunks
    predictions: Callable[[RawReader, int | None], Iterator[Corpus]]
    policy: Policy | None = None
    aggregations: Callable[[], list[str]] | None = None


def _beside_run(source: Source, folder: RunFolder, record: RunRecord, options: Options) -> _Sides:
    warn_if_edited(folder)
    warn_of_leak(folder)
    warn_if_cut_higher(folder.path, record, options)
    chunks = partial(folder.chunks, record.sentences or 0)
    has_variants = record.input == "text" or "aggregation" in record.model_details
    return _Sides(
        source.read,
        lambda reader, limit: _annotated(first_raws(chunks(), limit), reader),
        record.policy,
        (lambda: stored_aggregations(chunks())) if has_variants else None,
    )


def _beside_answers(
    source: Source,
    path: Path,
    reading: ReadOptions,
    protocol: Protocol,
    options: Options,
    given: Policy,
) -> _Sides:
    whole = source.whole()
    answers = answers_in_order(whole, path, reading, source.limit)
    # A file declares no types, so none is unknown unless the user asks for a policy on them.
    has_ontology = source.protocol != "none" or "unknown_types" in given.stated
    types = {*source.types, *reference_mentions(whole, protocol, options).used_types()}
    return _Sides(
        lambda: iter([whole]),
        lambda reader, limit: _annotated([(whole, answers)], reader),
        Policy(known_types=tuple(sorted(types)) if has_ontology else None),
    )


def _beside_annotations(source: Source, path: Path, reading: ReadOptions) -> _Sides:
    check_options_apply(path, reading)
    reading = replace(reading, references=cache(replace(source, limit=None).whole))
    return _Sides(
        source.read, lambda reader, limit: first_sentences(read_file(path, reading), limit)
    )


def _annotated(chunks: Iterable[Chunk], reader: RawReader) -> Iterator[Corpus]:
    for own, raws in chunks:
        yield replace(own, annotation=reader.read(own, raws, own.source).annotation)


def _without_spaces(references: Chunks) -> Iterator[Corpus]:
    return without_spaces(references())


def _run_for(source: Source, folders: list[RunFolder], path: Path) -> RunFolder:
    if len(folders) > 1:
        names = [folder.record().data.name for folder in folders]
        folders = [f for f, name in zip(folders, names, strict=True) if name == source.name]
        if len(folders) != 1:
            raise InputError(
                f"{path} holds {counted(len(folders), 'run')} of {source.name} among "
                f"{listing(sorted(set(names)))}. Name one run folder."
            )
    return folders[0]
