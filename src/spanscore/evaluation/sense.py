"""Whether what was read makes sense as mentions, whichever format or road it came by."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping

from spanscore.annotation.decoding import SPANS
from spanscore.errors import counted, listing, quoted, setting, warn
from spanscore.scoring.options import UNTYPED_MATCHES
from spanscore.scoring.scores import Scores, evidence_of

_OFFSETS = re.compile(r"[\[(]?\d+( ?[-~:,] ?\d+)+[\])]?")
_TAG = re.compile(r"[BIESLU]-\S.*")
_LONG_NAME = 100
_SENTENCE = re.compile(r"(\S+\s+){7}\S|(\S+\s+){3,6}\S*[.!?]$|" + "." * _LONG_NAME)
# Types are few and recur, where positions are many and each is rare.
_MANY_NUMBERS = 50
# A type that only one side has is doubted if it has this many mentions, and this share of its side.
_MANY_MENTIONS, _LARGE_SHARE = 10, 0.05
# With fewer references, finding none of them is an ordinary result.
_TELLING_SUPPORT = 5


def check_sense(scores: Scores, are_types_matched: bool) -> None:
    """With `are_types_matched`, a model's types were already compared with the data's."""
    evidence = evidence_of(scores)
    gold, predicted = evidence.scored_types()
    _check_types(gold, "references", evidence.references.scheme == SPANS)
    if not evidence.reading_settings:  # a language model may write anything
        _check_types(predicted, "predictions", evidence.predictions.scheme == SPANS)
    if are_types_matched:
        return
    if gold and predicted:
        # A language model is told the types, so one that it never gives is an ordinary miss.
        may_differ = predicted - gold if evidence.reading_settings else predicted ^ gold
        if may_differ and gold & predicted and evidence.options.match not in UNTYPED_MATCHES:
            _check_lone_types(scores, gold, predicted)
    elif "zero_division" in evidence.options.stated:
        return
    elif not evidence.predictions.types and scores.micro.support >= _TELLING_SUPPORT:
        warn(
            f"The predictions have no mention, against {scores.micro.support:,} references. Check "
            f"that the right field or column is read; if so, set {setting('zero_division')}."
        )
    elif not (evidence.references.types or predicted) and evidence.sentences >= _TELLING_SUPPORT:
        warn(
            "Neither side has a mention, so the figures say nothing. Check that the right field "
            f"or column is read; if so, set {setting('zero_division')}."
        )


def _check_types(types: Collection[str], side: str, are_spans: bool) -> None:
    """Doubts the types of one side that look like something else."""
    if not are_spans and "".join(types).isalpha() and max(map(len, types)) < _LONG_NAME:
        return  # plain words, as nearly always
    numbers = [name for name in types if name.isdecimal()] if len(types) >= _MANY_NUMBERS else []
    offsets = list(filter(_OFFSETS.fullmatch, types)) or numbers
    tags = list(filter(_TAG.fullmatch, types)) if are_spans else []
    sentences = list(filter(_SENTENCE.match, types))
    column = setting("tag_column" if side == "references" else "prediction_column")
    for found, what in ((offsets, "offsets"), (sentences, "whole sentences")):
        if 2 * len(found) > len(types):
            warn(
                f"The types of the {side} look like {what}: {_shown(found)}. Check that the right "
                f"field or column is read; {column} and {setting('span_fields')} name it."
            )
    if 2 * len(tags) > len(set(types) - {"O"}) and any(name[0] in "BSU" for name in tags):
        warn(
            f"The types of the {side} look like tags: {_shown(tags)}. Each span is scored as a "
            "whole mention, with the prefix as part of its type. Give a tag per token, or a span "
            "per mention."
        )
    if are_spans and "O" in types:
        warn(
            f"The {side} have spans of the type 'O', which are scored as mentions. If it means "
            f"outside, remove them, or pass {setting('type_map', {'O': None})}."
        )


def _shown(types: Collection[str]) -> str:
    return listing((quoted(name, 40) for name in sorted(types)), 4)


def _check_lone_types(scores: Scores, gold: frozenset[str], predicted: frozenset[str]) -> None:
    if max(scores.micro.fn, scores.micro.fp) < _MANY_MENTIONS:
        return
    per_type, micro = scores.per_type, scores.micro
    missed = {name: per_type[name].fn for name in sorted(gold - predicted) if name in per_type}
    invented = {name: per_type[name].fp for name in sorted(predicted - gold) if name in per_type}
    sides = ("references", missed, micro.support), ("predictions", invented, micro.tp + micro.fp)
    found = [
        f"only the {side} have {listing(costly)}"
        for side, counts, total in sides
        if (costly := _costly(counts, total))
    ]
    if found:
        warn(
            f"Of the types, {', and '.join(found)}. None of these can match. To rename or drop "
            f"them, use {setting('prediction_map')} or {setting('type_map')}."
        )


def _costly(counts: Mapping[str, float], total: float) -> list[str]:
    least = max(_MANY_MENTIONS, _LARGE_SHARE * total)
    return [f"{name} ({counted(int(n), 'mention')})" for name, n in counts.items() if n >= least]
