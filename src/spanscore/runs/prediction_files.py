"""Scores a file or run folder of predictions against references from elsewhere."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from spanscore.annotation.corpus import Corpus, Sentence, first_sentences
from spanscore.corpora.source import Source
from spanscore.errors import InputError, collecting, counted, listing, quoted
from spanscore.formats.files import check_options_apply, read_file
from spanscore.formats.reading import ReadOptions
from spanscore.generated.files import holds_outputs, read_outputs
from spanscore.generated.policy import Policy
from spanscore.protocols.alignment import Chunks, align, identified
from spanscore.protocols.evaluation import (
    Evaluation,
    Variants,
    has_spaces,
    reference_mentions,
    without_spaces,
)
from spanscore.protocols.fields import sliced_by
from spanscore.protocols.ids import Identified, reference_order
from spanscore.protocols.predictions import Raw, RawReader, stored_aggregations
from spanscore.protocols.protocol import Protocol
from spanscore.protocols.solid import solid_text
from spanscore.runs.copied_gold import check_perfect_score
from spanscore.runs.folder import RunFolder, find_runs
from spanscore.runs.leaks import warn_of_leak
from spanscore.runs.record import DataRecord, RunRecord
from spanscore.runs.rescoring import first_raws, warn_if_cut_higher, warn_if_edited
from spanscore.runs.run import Run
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
    return replace(run, scores=sliced_by(settings.scoring.by, scores, run._evaluation.gold))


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
    if folder:
        warn_if_edited(folder)
    # Only what describes the predictions carries over from a run; the rest is the user's to say.
    recorded = protocol.in_place_of(record.scoring, record.options)
    options = scoring.options.over(recorded.only("scheme", "prediction_map", "threshold"))
    if "scheme" in record.options.stated - scoring.options.stated:
        options = options.unless_stated(scheme_references=source.scheme)
    options, policy = protocol.options(options, source.scheme), record.policy
    if folder:
        warn_of_leak(folder)
        warn_if_cut_higher(folder.path, record, options)
    references, answers = source.read, None
    if not folder and ("output_format" in scoring.policy.stated or holds_outputs(path, reading)):
        whole = source.whole()
        references, answers = (
            lambda: iter([whole]),
            (whole, _outputs(whole, path, reading, source.limit)),
        )
        # A file declares no types, so none is unknown unless the user asks for a policy on them.
        has_ontology = source.protocol != "none" or "unknown_types" in scoring.policy.stated
        types = {*source.types, *reference_mentions(whole, protocol, options).used_types()}
        policy = Policy(known_types=tuple(sorted(types)) if has_ontology else None)
    elif not folder:
        check_options_apply(path, reading)
        reading = replace(reading, references=cache(replace(source, limit=None).whole))
    policy, readers = scoring.policy.over_outputs(policy, path), []

    def predictions(
        limit: int | None, options: Options = options, aggregation: str | None = None
    ) -> Iterator[Corpus]:
        # Each reading tallies anew.
        readers.append(reader := RawReader(protocol, options, policy, aggregation))
        if folder is None and answers is None:
            return first_sentences(read_file(path, reading), limit)
        raws = (
            first_raws(folder.chunks(record.sentences or 0), limit)
            if folder
            else filter(None, [answers])
        )
        return (
            replace(own, annotation=reader.read(own, rows, own.source).annotation)
            for own, rows in raws
        )

    if (
        protocol.removes_spaces
        and (first := next(predictions(source.limit))).words
        and not has_spaces(first)
    ):
        references = partial(_without_spaces, references)
    keep_text = keep_text or protocol.removes_spaces or options.needs_text
    allow_different = settings.predictions.allow_different_tokens
    sides = align(references, predictions, options, source.limit, keep_text, allow_different)
    if kept is not None:
        sides = sides[0].select(kept), sides[1].select(kept)

    def under(protocol: Protocol, options: Options, aggregation: str | None) -> Evaluation:
        read = partial(predictions, options=options, aggregation=aggregation)
        again = align(references, read, options, source.limit, True, allow_different)
        return Evaluation(*again, protocol, options)

    variants = None
    if (
        folder
        and kept is None
        and policy is None
        and (record.input == "text" or "aggregation" in record.model_details)
    ):
        chunks = partial(folder.chunks, record.sentences or 0)
        variants = Variants(lambda: stored_aggregations(chunks()), under)
    evaluation = Evaluation(*sides, protocol, options, readers[-1].outputs, variants).checked()
    data = DataRecord.from_dict(source.to_record())
    return Run(
        evaluation.scores,
        RunRecord(record.model, record.model_details, data).to_dict(),
        documents=evaluation.gold.documents,
        _load_evaluation=lambda: evaluation,
        _training_mentions=settings.training_mentions
        or (folder.training_mentions() if folder else None),
    )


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


def _outputs(gold: Corpus, path: Path, reading: ReadOptions, limit: int | None) -> list[Raw]:
    outputs = read_outputs(path, replace(reading, references=lambda: gold))

    def texts() -> list[str] | None:
        rows = [answer.tokens for answer in outputs]
        return (
            [solid_text(map(str, row)) for row in rows if isinstance(row, list)]
            if all(isinstance(row, list) for row in rows)
            else None
        )

    answered = Identified(str(path), [answer.id for answer in outputs], texts)
    order = reference_order(identified(gold), answered, limit is not None)
    outputs = outputs[:limit] if order is None else [outputs[index] for index in order]
    while len(outputs) > len(gold) and not outputs[-1].raw["output"].strip():
        del outputs[-1]
    tokens = [answer.tokens for answer in outputs]
    if len(outputs) != len(gold):
        raise InputError(
            f"{path} has {counted(len(outputs), 'output')} for the {len(gold):,} sentences of "
            f"{gold.source}. Give one each, in order; outputs of several lines need JSON Lines."
        )
    if all(isinstance(row, list) for row in tokens):
        own = [Sentence(list(map(str, row)), line=number) for number, row in enumerate(tokens, 1)]
        text = Corpus.from_sentences(str(path), own, line_word="record")
        align(lambda: iter([gold]), lambda limit: iter([text]), Options())
    else:
        _check_order(gold, [answer.text for answer in outputs], path)
    return [answer.raw for answer in outputs]


def _check_order(gold: Corpus, texts: list[Any], path: Path) -> None:
    """A record's text may be a prompt, so it objects only where it is another reference's."""
    if not any(texts):
        return
    wanted = list(map(solid_text, gold.tokens()))
    known = set(wanted) - {""}
    for number, (text, own) in enumerate(zip(texts, wanted, strict=True), 1):
        if isinstance(text, str) and (found := solid_text([text])) != own and found in known:
            raise InputError(
                f"{path}: the answer for sentence {number} of {gold.source} is about another, "
                f"{quoted(text)}. Put the answers in its order, or give both the same ids."
            )
