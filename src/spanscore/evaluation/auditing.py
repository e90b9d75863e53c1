"""Hears what scored runs say about their references. It needs no model."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np

from spanscore.analysis.audit import Audit, find_suspects
from spanscore.analysis.inconsistencies import find_inconsistencies
from spanscore.analysis.pairing import is_among
from spanscore.analysis.suspicion import SystemOpinion, completed
from spanscore.annotation.arrays import Array
from spanscore.annotation.corpus import Corpus, Words
from spanscore.annotation.span_table import SpanTable
from spanscore.corpora.catalogue import find_dataset
from spanscore.corpora.request import DataRequest
from spanscore.errors import InputError, collecting, setting, silence, warn
from spanscore.evaluation.files import load_references
from spanscore.evaluation.inputs import ScoreSettings, is_run_folder, score_inputs
from spanscore.evaluation.pairing import has_same_tokens
from spanscore.runs.run import Run, evaluation_of, probabilities_of, record_of
from spanscore.settings import Settings, option, whole


@dataclass(frozen=True)
class AuditSettings(Settings):
    top: int = option(20, whole(0), "How many suspects to give; 0 gives every sentence.")


def audit_runs(runs: Sequence[Run], settings: AuditSettings, data: Corpus | None = None) -> Audit:
    """`data` has the runs' sentences as the user's file does, and gives the suspects' places."""
    with collecting() as doubts:
        for run in runs[1:]:
            if not _has_same_references(run, runs[0]):
                raise InputError(
                    f"{_name(run)} and {_name(runs[0])} differ in their sentences, references or "
                    "scored types. Audit runs on the same data together, and other data by itself."
                )
        opinions = list(map(_opinion, runs))
        _warn_of_methods(runs, opinions)
        for run in runs:
            _warn_if_trained_on(run)
    corpus = _references(runs[0])
    if data is not None or record_of(runs[0]).sentences is not None:
        corpus = _placed_as(corpus, data)
    audit = _audit(corpus, runs[0], opinions, list(map(_name, runs)), settings)
    return replace(audit, doubts=tuple(dict.fromkeys(doubts)))


def audit_inputs(
    references: str | None, names: Sequence[str], reading: ScoreSettings, settings: AuditSettings
) -> Audit:
    """Files and run folders against `references`, or without those, run folders by themselves."""
    scored = score_inputs(references, names, reading)
    if references is None:
        runs = [run for _, run in scored]
        return audit_runs(runs, settings, recorded_data(runs[0]))
    runs = [
        _with_probabilities(run, name, reading) if names and is_run_folder(name) else run
        for name, run in scored
    ]
    return audit_runs(runs, settings, evaluation_of(scored[0].run).gold)


def audit_folds(
    data: Corpus, folds: Sequence[tuple[list[int], Run]], settings: AuditSettings
) -> Audit:
    """Each run is on the listed sentences of `data`, so that together they give one opinion."""
    sentences, runs = zip(*folds, strict=True)
    order = np.argsort(np.concatenate(sentences)).tolist()
    joined = Corpus.join(list(map(_references, runs)))
    mentions, probabilities = zip(*map(_opinion, runs), strict=True)
    predicted = Corpus("", joined.offsets, SpanTable.join(mentions)).select(order).spans
    by_sentence = np.split(np.concatenate(probabilities), joined.offsets[1:-1])
    opinion = SystemOpinion(predicted, np.concatenate([by_sentence[index] for index in order]))
    name = f"{runs[0].model} in {len(runs)} folds"
    return _audit(_placed_as(joined.select(order), data), runs[0], [opinion], [name], settings)


def recorded_data(run: Run) -> Corpus | None:
    """The user's file on which a run was made, if it is still there and reads without options."""
    data = record_of(run).data
    if data.provenance.get("local") and Path(data.name).exists():
        with suppress(InputError), silence():
            source = find_dataset(data.name, DataRequest(limit=data.limit)).source(data.split)
            return load_references(source)
    return None


def _audit(
    corpus: Corpus,
    run: Run,
    opinions: Sequence[SystemOpinion],
    names: list[str],
    settings: AuditSettings,
) -> Audit:
    if corpus.words is None:
        raise InputError(f"{run.dataset} has no text to audit. Give references with their tokens.")
    corpus = replace(corpus, words=Words(corpus.words.strings()))  # they are read several times
    scored_type = evaluation_of(run).sides[0].scored_type
    methods = {"agreement" if o.probabilities is None else "probabilities" for o in opinions}
    return Audit(
        list(find_suspects(corpus, scored_type, opinions, settings.top)),
        find_inconsistencies(corpus, corpus.spans),
        len(corpus),
        names,
        "mixed" if len(methods) > 1 else methods.pop(),
        "characters" if corpus.texts else "tokens",
        settings.top,
    )


def _name(run: Run) -> str:
    return str(run.folder or run.model)


def _mentions(run: Run, side: int) -> SpanTable:
    """Those that have a place, with their types as written."""
    evaluation = evaluation_of(run)
    annotation = evaluation.sides[side]
    spans = evaluation.restored(annotation.decoded()[0])
    spans = spans.take(spans.start < spans.end)
    if not evaluation.gold.texts:  # a correction can only be of whole tokens
        spans = replace(spans, loose=np.zeros_like(spans.loose))
    return spans.normalised()


def _scored_mentions(run: Run, side: int) -> SpanTable:
    return _mentions(run, side).renamed(evaluation_of(run).sides[side].scored_type)


def _references(run: Run) -> Corpus:
    return replace(evaluation_of(run).gold, annotation=_mentions(run, 0))


def _placed_as(corpus: Corpus, data: Corpus | None) -> Corpus:
    """A line of a run's own copy is no place that the user could correct."""
    if data is None or not has_same_tokens(corpus, data):
        return replace(corpus, source="", lines=None)
    return replace(data, annotation=corpus.annotation)


def _has_same_references(run: Run, other: Run) -> bool:
    if not has_same_tokens(evaluation_of(run).gold, evaluation_of(other).gold):
        return False
    first, second = _scored_mentions(run, 0), _scored_mentions(other, 0)
    return len(first) == len(second) and bool(is_among(first, second).all())


def _with_probabilities(run: Run, folder: str, reading: ScoreSettings) -> Run:
    """The run as its folder has it, if that has the same references."""
    with silence():
        as_stored = score_inputs(None, [folder], ScoreSettings(scoring=reading.scoring))
    for _, stored in as_stored:
        if len(as_stored) == 1 and _has_same_references(stored, run):
            return stored
    warn(
        f"{folder} was made on other references, so its probabilities do not apply. For a finer "
        "ranking, run the model again."
    )
    return run


def _opinion(run: Run) -> SystemOpinion:
    record = record_of(run)
    # Only a tagger's types are known. That another system never gave one may be its opinion.
    unmatched = (record.unmatched_types or {}) if "labels" in record.model_details else {}
    foreign = unmatched.get("model", ())
    predicted = _scored_mentions(run, 1).renamed(lambda name: None if name in foreign else name)
    return SystemOpinion(
        completed(predicted, _scored_mentions(run, 0), unmatched.get("data", ())),
        _probabilities(run),
    )


def _probabilities(run: Run) -> Array | None:
    gold = evaluation_of(run).gold
    rows = (probabilities_of(run) or [])[: len(gold)]  # a limit may have cut the run
    known = np.array(list(chain.from_iterable(row or () for row in rows)), float)
    return known if rows and len(known) == gold.offsets[-1] else None


def _warn_of_methods(runs: Sequence[Run], opinions: Sequence[SystemOpinion]) -> None:
    """Nobody expects probabilities of a file."""
    without = [
        _name(run)
        for run, opinion in zip(runs, opinions, strict=True)
        if opinion.probabilities is None and record_of(run).sentences is not None
    ]
    if without:
        warn(
            f"{', '.join(without)}: no probabilities are stored, so the audit falls back on "
            "agreement with the references, which ranks more coarsely. Token classifiers store "
            "them for the types that their run scored, except in runs of spanscore 1.0.0. More "
            "runs make agreement finer."
        )


def _warn_if_trained_on(run: Run) -> None:
    record = record_of(run)
    if record.trained_on_data:
        problem = f"{run.model} was trained on this data, so it"
    elif record.trained_on_data is None and record.data.split == "train":
        problem = f"This is a training split. If {run.model} was trained on it, the model"
    else:
        return
    warn(
        f"{problem} has learnt the references' errors too, and the audit will miss them. "
        f"Audit with a model that has not seen these sentences, as {setting('folds')} does."
    )
