"""Scores a file or run folder of predictions against references from elsewhere."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from spanscore.annotation.corpus import Corpus, Sentence, first_sentences
from spanscore.corpora.source import Source
from spanscore.errors import InputError, counted, listing
from spanscore.formats.files import check_options_apply, read_file
from spanscore.formats.reading import ReadOptions
from spanscore.generated.files import holds_outputs, read_outputs
from spanscore.generated.policy import Policy
from spanscore.protocols.alignment import align
from spanscore.protocols.evaluation import (
    Evaluation,
    has_spaces,
    reference_mentions,
    without_spaces,
)
from spanscore.protocols.predictions import Raw, RawReader
from spanscore.runs.folder import RunFolder, find_runs
from spanscore.runs.record import DataRecord, RunRecord
from spanscore.runs.rescoring import first_raws
from spanscore.runs.run import Run
from spanscore.runs.settings import ScoreSettings
from spanscore.scoring.options import Options


def score_predictions(
    source: Source, path: Path, reading: ReadOptions, settings: ScoreSettings, keep_text: bool
) -> Run:
    if not path.exists():
        raise InputError(f"The predictions {path} do not exist. Check the path.")
    scoring, folders = settings.scoring, find_runs(path)
    protocol = scoring.choice.for_source(source)
    folder = _run_for(source, folders, path) if folders else None
    record = folder.record() if folder else RunRecord(str(path))
    # Only what describes the predictions carries over from a run; the rest is the user's to say.
    options = scoring.options.over(record.options.only("scheme", "prediction_map", "threshold"))
    if "scheme" in record.options.stated - scoring.options.stated:
        options = options.unless_stated(scheme_references=source.scheme)
    options, gold, policy = protocol.options(options, source.scheme), source.read(), record.policy

    raws: Iterator[tuple[Corpus, list[Raw]]] | None = None
    if folder:
        raws = folder.chunks(record.sentences or 0)
    elif "output_format" in scoring.policy.stated or holds_outputs(path, reading):
        whole = source.whole()
        gold, raws = iter([whole]), iter([_outputs(whole, path, reading, source.limit)])
        # A file declares no types, so none is unknown unless the user asks for a policy on them.
        has_ontology = source.protocol != "none" or "unknown_types" in scoring.policy.stated
        types = {*source.types, *reference_mentions(whole, protocol, options).used_types()}
        policy = Policy(known_types=tuple(sorted(types)) if has_ontology else None)
    reader = RawReader(protocol, options, scoring.policy.over_outputs(policy, path))
    if raws is None:
        check_options_apply(path, reading)
        reading = replace(reading, references=replace(source, limit=None).whole)
        predicted = first_sentences(read_file(path, reading), source.limit)
    else:
        predicted = (
            replace(own, annotation=reader.read(own, rows, own.source).annotation)
            for own, rows in first_raws(raws, source.limit)
        )
    if protocol.removes_spaces:
        first = next(predicted)
        predicted = chain([first], predicted)
        gold = without_spaces(gold) if first.words and not has_spaces(first) else gold
    keep_text = keep_text or protocol.removes_spaces or options.needs_text
    sides = align(gold, predicted, options, keep_text, settings.predictions.allow_different_tokens)
    evaluation = Evaluation(*sides, protocol, options, reader.outputs).checked()
    data = DataRecord.from_dict(source.to_record())
    return Run(
        evaluation.scores,
        RunRecord(record.model, record.model_details, data).to_dict(),
        documents=evaluation.gold.documents,
        _load_evaluation=lambda: evaluation,
        _training_mentions=settings.training_mentions
        or (folder.training_mentions() if folder else None),
    )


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


def _outputs(
    gold: Corpus, path: Path, reading: ReadOptions, limit: int | None
) -> tuple[Corpus, list[Raw]]:
    outputs = read_outputs(path, reading)[:limit]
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
        align([gold], [text], Options())
    return gold, [answer.raw for answer in outputs]
