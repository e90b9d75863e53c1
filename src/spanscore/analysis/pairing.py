"""How mentions meet: the one pairing behind every view of errors, and overlaps among many sides."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from spanscore.annotation.arrays import Array
from spanscore.annotation.span_table import SpanTable, share_types
from spanscore.scoring.matching import Pairs, pair_alike, pair_equal, pair_overlapping, unpaired
from spanscore.scoring.mentions import ComparedMentions

KINDS = ("correct", "wrong_type", "wrong_boundary", "wrong_both", "missed", "spurious")
CORRECT, WRONG_TYPE, WRONG_BOUNDARY, WRONG_BOTH, MISSED, SPURIOUS = range(len(KINDS))

# A kind, and how to pair the rows that are still free.
Stage = tuple[int, Callable[[Array, Array], Pairs]]

_EQUAL = ((CORRECT, pair_equal, True), (WRONG_TYPE, pair_equal, False))
_ALIKE = ((CORRECT, pair_alike, True), (WRONG_TYPE, pair_alike, False))
_OVERLAPPING = ((WRONG_BOUNDARY, pair_overlapping, True), (WRONG_BOTH, pair_overlapping, False))


def _stages(
    ways: Iterable[tuple[int, Callable[..., Pairs], bool]], gold: SpanTable, predicted: SpanTable
) -> list[Stage]:
    def on_rows(pair: Callable[..., Pairs], typed: bool) -> Callable[[Array, Array], Pairs]:
        return lambda left, right: pair(gold.take(left), predicted.take(right), typed)

    return [(kind, on_rows(pair, typed)) for kind, pair, typed in ways]


@dataclass(frozen=True, eq=False)
class Pairing:
    """A row per pair or lone mention: its kind, and its row on each side or -1."""

    references: SpanTable
    predictions: SpanTable
    kind: Array
    reference: Array
    prediction: Array

    @classmethod
    def of(cls, references: SpanTable, predictions: SpanTable) -> Pairing:
        sides = share_types(references, predictions)
        return cls._staged(*sides, _stages(_EQUAL + _OVERLAPPING, *sides))

    @classmethod
    def by_strings(cls, mentions: ComparedMentions) -> Pairing:
        """The correct pairs are those that a string match counts."""
        sides, (gold, predicted) = (mentions.references, mentions.predictions), mentions.compared

        def in_place(*_: Array) -> Pairs:
            left, right = pair_equal(*sides, typed=True)
            alike = gold.start[left] == predicted.start[right]
            return left[alike], right[alike]

        later = [*_stages(_ALIKE, gold, predicted), *_stages(_OVERLAPPING, *sides)]
        return cls._staged(*sides, [(CORRECT, in_place), *later])

    @classmethod
    def _staged(cls, references: SpanTable, predictions: SpanTable, stages: list[Stage]) -> Pairing:
        gold, predicted = np.arange(len(references)), np.arange(len(predictions))
        found = []
        for kind, pair in stages:
            left, right = pair(gold, predicted)
            found.append((np.full(len(left), kind), gold[left], predicted[right]))
            gold = gold[unpaired(len(gold), left)]
            predicted = predicted[unpaired(len(predicted), right)]
        found.append((np.full(len(gold), MISSED), gold, np.full(len(gold), -1)))
        found.append((np.full(len(predicted), SPURIOUS), np.full(len(predicted), -1), predicted))
        return cls(references, predictions, *map(np.concatenate, zip(*found, strict=True)))

    def types(self) -> tuple[Array, Array]:
        """Each row's reference and predicted type id, or -1."""
        return (
            np.append(self.references.type, -1)[self.reference],
            np.append(self.predictions.type, -1)[self.prediction],
        )

    def sentences(self) -> Array:
        return np.asarray(
            np.maximum(
                np.append(self.references.sentence, -1)[self.reference],
                np.append(self.predictions.sentence, -1)[self.prediction],
            )
        )

    def correct(self) -> tuple[Array, Array]:
        """Whether each reference, and each prediction, is in a correct pair."""
        found, right = np.zeros(len(self.references), bool), np.zeros(len(self.predictions), bool)
        found[self.reference[self.kind == CORRECT]] = True
        right[self.prediction[self.kind == CORRECT]] = True
        return found, right


def is_among(spans: SpanTable, others: SpanTable) -> Array:
    """Whether each mention is one of the `others`. One that cuts a token never is."""
    found = np.zeros(len(spans), bool)
    found[pair_equal(*share_types(others.placed(), spans), typed=True)[1]] = True
    return found


def regions(spans: SpanTable) -> Array:
    """A number for each row, shared by the mentions that overlap, directly or through others."""
    start, end = spans.on_one_line()
    order = np.argsort(start, kind="stable")
    opens = np.ones(len(spans), bool)
    opens[1:] = start[order][1:] >= np.maximum.accumulate(end[order])[:-1]
    numbers = np.empty(len(spans), np.int64)
    numbers[order] = np.cumsum(opens) - 1
    return numbers


def covered(spans: SpanTable, offsets: Array) -> Array:
    """Whether each token lies in a mention."""
    spans = spans.pieces()[0]
    origin, size = offsets[spans.sentence], int(offsets[-1])
    opened, closed = (np.bincount(origin + e, minlength=size + 1) for e in (spans.start, spans.end))
    return np.asarray(np.cumsum(opened - closed)[:size] > 0)
