"""`spanscore.audit`: which references do the runs on a dataset doubt? It needs no model."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from spanscore.analysis.audit import Audit, Suspect
from spanscore.analysis.inconsistencies import find_inconsistencies
from spanscore.analysis.suspicion import Opinion, suggestion, suspicion
from spanscore.annotation.corpus import Corpus
from spanscore.annotation.spans import Span, SpanTable
from spanscore.errors import InputError, collecting, quoted, warn
from spanscore.evaluation.stored import rescore
from spanscore.runs.folder import RunFolder, find_runs
from spanscore.runs.run import Run, evaluation_of, probabilities_of, record_of
from spanscore.settings import Settings, option, takes, whole

if TYPE_CHECKING:
    from spanscore._keywords import AuditKeywords, Unpack

Given = Run | str | os.PathLike[str]


@dataclass(frozen=True)
class AuditSettings(Settings):
    top: int = option(20, whole(0), "How many suspects to give; 0 gives every sentence.")


@takes(AuditSettings.group())
def audit(runs: Given | Iterable[Given], **options: Unpack[AuditKeywords]) -> Audit:
    """Rank sentences by how likely their references are wrong, and suggest corrections.

    `runs` are runs or run folders on the same data. Several models strengthen each other.
    """
    return audit_runs(runs, AuditSettings.parse(options))


def audit_runs(given: Given | Iterable[Given], settings: AuditSettings) -> Audit:
    with collecting() as doubts:
        runs = _opened(given)
        evaluation = evaluation_of(runs[0])
        gold, scored_type = evaluation.gold, evaluation.sides[0].scored_type
        is_text = record_of(runs[0]).input == "text"
        written = evaluation.as_written()[0]
        references = _rows(gold, written.renamed(scored_type), is_text)
        opinions = [_opinions(run, runs[0], references, is_text) for run in runs]
        method = _method(runs, opinions)
        for run in runs:
            _warn_if_trained_on(run)

    spelt, tokens, by_sentence = gold.spelt(), gold.tokens(), list(zip(*opinions, strict=True))
    values = [
        suspicion(own, said, extents if is_text else [(n, n + 1) for n in range(len(extents))])
        for own, said, (_, extents) in zip(references, by_sentence, spelt, strict=True)
    ]
    as_written, suspects = _rows(gold, written, is_text), []
    for index in sorted(range(len(gold)), key=lambda n: -values[n])[: settings.top or None]:
        better = set(suggestion(references[index], by_sentence[index]))
        # References keep their own type names, and those that are not scored are not judged.
        kept = [
            span
            for span in as_written[index]
            if (name := scored_type(span.label)) is None or (*span[:2], name) in better
        ]
        text, extents = spelt[index]
        suspects.append(
            Suspect(
                index,
                round(values[index], 12),
                as_written[index],
                sorted({*kept, *better.difference(references[index])}),
                gold.ids[index] if gold.ids else None,
                text,
                None if is_text else tokens[index],
                None if is_text else extents,
            )
        )
    return Audit(
        suspects,
        find_inconsistencies(gold, written),
        len(gold),
        list(map(_name, runs)),
        method,
        "characters" if is_text else "tokens",
        settings.top,
        tuple(dict.fromkeys(doubts)),
    )


def _opened(given: Given | Iterable[Given]) -> list[Run]:
    is_one = isinstance(given, (str, os.PathLike)) or not isinstance(given, Iterable)
    runs: list[Run] = []
    for own in [given] if is_one else given:  # type: ignore[union-attr]
        if isinstance(own, Run):
            runs += own.parts.values() or [own]
        elif isinstance(own, (str, os.PathLike)):
            folders = find_runs(Path(own)) or [RunFolder(Path(own))]
            runs += [rescore(folder) for folder in folders]
        else:
            raise InputError(f"{quoted(own)} is no run. Give results of run, or their folders.")
    if not runs:
        raise InputError("An audit needs a run. Give results of run, or their folders.")
    return runs


def _name(run: Run) -> str:
    return str(run.folder or run.model)


def _rows(gold: Corpus, spans: SpanTable, is_text: bool) -> list[list[Span]]:
    return gold.in_characters(spans) if is_text else spans.take(spans.start < spans.end).rows()


def _opinions(
    run: Run, first: Run, references: Sequence[list[Span]], is_text: bool
) -> list[Opinion]:
    evaluation, record = evaluation_of(run), record_of(run)
    gold, predicted = (
        spans.renamed(side.scored_type)
        for spans, side in zip(evaluation.as_written(), evaluation.sides, strict=True)
    )
    corpus = evaluation_of(first).gold
    if evaluation.gold.tokens() != corpus.tokens() or _rows(corpus, gold, is_text) != references:
        raise InputError(
            f"{_name(run)} and {_name(first)} differ in their sentences, references or scored "
            "types. Audit runs on the same data together, and other data by itself."
        )
    # Only a tagger's types are known. That another system never gave one may be its opinion.
    unmatched = (record.unmatched_types or {}) if "labels" in record.model_details else {}
    foreign, lacks = unmatched.get("model", ()), frozenset(unmatched.get("data", ()))
    predicted = predicted.renamed(lambda name: None if name in foreign else name)
    stored = probabilities_of(run) or [None] * len(corpus)
    rows = zip(_rows(corpus, predicted, is_text), stored, strict=False)  # a limit may cut the first
    return [Opinion(mentions, probabilities, lacks) for mentions, probabilities in rows]


def _method(runs: Sequence[Run], opinions: Sequence[list[Opinion]]) -> str:
    without = []
    for run, own in zip(runs, opinions, strict=True):
        if any(opinion.probabilities is None for opinion in own):
            without.append(_name(run))
            own[:] = [opinion._replace(probabilities=None) for opinion in own]
    if not without:
        return "probabilities"
    warn(
        f"{', '.join(without)}: no probabilities are stored, so the audit falls back on agreement "
        "with the references, which ranks more coarsely. Token classifiers store them for the "
        "types that their run scored, except in runs of spanscore 1.0.0. More runs make agreement "
        "finer."
    )
    return "agreement" if len(without) == len(runs) else "mixed"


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
        "Audit with a model that has not seen these sentences."
    )
