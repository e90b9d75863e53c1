"""Warnings about input that scores, but probably not as its author meant."""

from __future__ import annotations

import unicodedata
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache

from spanscore.annotation.folding import match_types, spelling
from spanscore.errors import listing, setting, suggestion, warn
from spanscore.scoring.evidence import Evidence
from spanscore.scoring.options import UNTYPED_MATCHES
from spanscore.scoring.scores import Scores, evidence_of

# Below this, predictions of only other types are ordinary errors and not a naming problem.
_TELLING_MENTIONS = 5


def warn_of_doubts(scores: Scores) -> Scores:
    """Call this once on a whole result: a single batch says little about the types."""
    for doubt in doubts_about(scores):
        warn(doubt)
    return scores


def doubts_about(scores: Scores) -> list[str]:
    if not evidence_of(scores).size:
        return ["There are no rows to score, so the figures say nothing."]
    return [
        *_about_options(scores),
        *_about_types(scores),
        *_about_support(scores),
        *_about_schemes(scores),
    ]


def warn_of_unmatched(
    dataset: str, only_model: Collection[str], only_data: Collection[str]
) -> None:
    sides = {"the model": only_model, "the data": only_data}
    if found := [f"only {side} has {listing(has, 40)}" for side, has in sides.items() if has]:
        warn(
            f"{dataset}: {'; '.join(found)}. These count as errors in the main score. "
            f"To rename or drop predicted types, use {setting('prediction_map')}."
        )


def noting(scores: Scores, doubts: Collection[str]) -> Scores:
    """The result with these warnings as part of it."""
    if not doubts or not (others := [doubt for doubt in doubts if doubt not in scores.doubts]):
        return scores
    evidence = evidence_of(scores)
    return Scores(replace(evidence, noted=tuple(dict.fromkeys((*others, *evidence.noted)))))


def _mapped(scores: Scores, predicted: bool) -> frozenset[str]:
    evidence = evidence_of(scores)
    reading = evidence.predictions if predicted else evidence.references
    if not evidence.options.changes_types:
        return reading.types
    names = (evidence.options.mapped_type(name, predicted) for name in reading.types)
    return frozenset(name for name in names if name is not None)


def _about_schemes(scores: Scores) -> Iterator[str]:
    """Predictions that never close a mention have only the letters of IOB2."""
    evidence = evidence_of(scores)
    gold, predicted = evidence.references, evidence.predictions
    is_detected = predicted.detected is not None and predicted.grammar == "IOB2"
    is_strict = evidence.options.repair != "conlleval"
    if is_strict and is_detected and gold.grammar == "IOBES" and predicted.ill_formed.get("IOBES"):
        yield (
            f"The references are {gold.scheme}, but no predicted tag closes a mention, so the "
            "predictions were read as IOB2. If they are meant as the references are, each mention "
            f"is ill-formed: pass {setting('scheme', gold.scheme)}."
        )


def _about_support(scores: Scores) -> Iterator[str]:
    evidence = evidence_of(scores)
    if scores.micro.support:
        return
    if written := evidence.references.types:
        yield (
            f"No reference mention is left to score: the options or the protocol leave out all of "
            f"their types ({listing(sorted(written))}), so recall and F1 say nothing."
        )
    elif evidence.references.repairs:
        yield (
            "No reference mention is left to score: all were ill-formed and discarded. Check "
            f"{setting('scheme')}."
        )
    elif "zero_division" in evidence.options.stated:
        return
    elif evidence.has_ignored:
        yield (
            "No reference mention is left to score among the positions that are not ignored. "
            f"Check {setting('ignore')} and the references' padding."
        )
    elif scores.micro.fp:
        yield (
            "There is no reference mention to score, so recall and F1 say nothing. Check that the "
            f"references are annotated; if this is expected, set {setting('zero_division')}."
        )


def _about_options(scores: Scores) -> Iterator[str]:
    evidence, options = evidence_of(scores), evidence_of(scores).options
    if not (options.changes_types or options.type_thresholds):
        return
    seen = _mapped(scores, False) | _mapped(scores, True)
    if absent := frozenset(options.type_thresholds) - seen:
        yield names_nothing("threshold", absent, seen)
    left_out = seen - set(options.types or ())
    if left_out and (absent := options.listed_types - seen):
        yield names_nothing("types", absent, left_out)
    if absent := frozenset(options.exclude_types) - seen:
        yield names_nothing("exclude_types", absent, seen)
    written = evidence.references.types | evidence.predictions.types
    for option, names in (("prediction_map", evidence.predictions.types), ("type_map", written)):
        pairs = dict(getattr(options, option))
        unmapped = {spelling(name) for name in names - pairs.keys() - set(pairs.values())}
        misspelt = {key for key in pairs.keys() - names - seen if spelling(key) in unmapped}
        misspelt |= {key for key in pairs.keys() - names if key[:2] in ("B-", "I-")}
        if option == "type_map" and written and not pairs.keys() & (written | _levels(evidence)):
            misspelt = set(pairs)
        if misspelt:
            yield names_nothing(option, misspelt, names)


def _levels(evidence: Evidence) -> set[str | None]:
    """The types as `type_map` meets them: after `prediction_map` and the protocol."""
    options = replace(evidence.options, type_map=())
    sides = (evidence.references, False), (evidence.predictions, True)
    return {
        options.mapped_type(n, is_predicted) for side, is_predicted in sides for n in side.types
    }


def names_nothing(option: str, absent: Iterable[str], present: Iterable[str]) -> str:
    names = sorted(absent)
    return (
        f"{setting(option)} names {listing(map(repr, names))}, which the input does not have."
        f"{suggestion(names[0], present)}"
    )


@lru_cache(128)  # batch after batch has the same types
def _twins(gold: frozenset[str], predicted: frozenset[str]) -> list[tuple[str, str]]:
    twins = match_types(predicted, gold)
    spelt: dict[str, str] = {}
    for name in [*sorted(gold), *sorted(predicted - gold)]:
        first = spelt.setdefault(unicodedata.normalize("NFKC", name).casefold(), name)
        if first != name:
            twins[name] = first
    return sorted(twins.items())


def _about_types(scores: Scores) -> Iterator[str]:
    evidence = evidence_of(scores)
    gold, predicted = _mapped(scores, False), _mapped(scores, True)
    has_outside = evidence.references.has_outside or evidence.predictions.has_outside
    if "O" in gold | predicted and not (has_outside and "O" in gold):
        yield (
            "'O' is being scored as a type, as in 'B-O'. If it means outside, write it as 'O' "
            f"alone, or pass {setting('type_map', {'O': None})}."
        )
    if evidence.options.match in UNTYPED_MATCHES or not len(evidence.counts.cell):
        return
    if twins := _twins(gold, predicted):
        pairs = listing(f"{old!r} and {new!r}" for old, new in twins)
        yield f"These types count as different: {pairs}. {_advice_to_rename()}"
    elif gold and predicted and not gold & predicted:
        if min(len(gold), len(predicted)) > 1 or scores.micro.fp >= _TELLING_MENTIONS:
            yield (
                f"No predicted type ({listing(sorted(predicted))}) is a reference type "
                f"({listing(sorted(gold))}), so nothing can match. {_advice_to_rename()}"
            )


def _advice_to_rename() -> str:
    return f"If they are the same, rename them with {setting('prediction_map')}."
