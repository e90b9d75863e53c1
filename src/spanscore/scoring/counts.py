"""Integer outcomes per sentence and type. Every score is a ratio of their sums."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from spanscore.annotation.arrays import Array
from spanscore.annotation.spans import SpanTable, renumbering
from spanscore.scoring.matching import Pairs, pair_alike, pair_equal, pair_overlapping, unpaired
from spanscore.scoring.mentions import Mentions
from spanscore.scoring.options import UNTYPED_MATCHES, Options
from spanscore.scoring.overlaps import links, pair_linked

TP, FP, FN, PARTIAL = range(4)
OUTCOMES = 4


@dataclass(frozen=True, eq=False)
class Counts:
    """One entry per outcome: its sentence, and its `cell`, which is `type * OUTCOMES + outcome`."""

    size: int
    types: tuple[str, ...]
    sentence: Array
    cell: Array

    @classmethod
    def collect(
        cls, size: int, types: tuple[str, ...], *groups: tuple[int, Array, Array]
    ) -> Counts:
        """From groups of (outcome, sentences, type ids)."""
        sentence = np.concatenate([sentences for _, sentences, _ in groups])
        cell = np.concatenate([type_ids * OUTCOMES + outcome for outcome, _, type_ids in groups])
        return cls(size, types, sentence.astype(np.int32), cell.astype(np.int32))

    @classmethod
    def join(cls, parts: Sequence[Counts]) -> Counts:
        types = tuple(sorted({name for part in parts for name in part.types}))
        sentences, size = [], 0
        for part in parts:
            sentences.append(part.sentence + size)
            size += part.size
        cells = [part.over(types).cell for part in parts]
        return cls(size, types, np.concatenate(sentences), np.concatenate(cells))

    def over(self, types: tuple[str, ...]) -> Counts:
        """The same outcomes, numbered by a superset of the types."""
        if types == self.types:
            return self
        first_cells = renumbering(self.types, types)[:, None] * OUTCOMES
        cells = (first_cells + np.arange(OUTCOMES)).reshape(-1).astype(np.int32)
        return Counts(self.size, types, self.sentence, cells[self.cell])

    def including(self, names: Iterable[str]) -> Counts:
        return self.over(tuple(sorted({*self.types, *names})))

    def totals(self) -> Array:
        """A row of outcomes per type."""
        return np.bincount(self.cell, minlength=len(self.types) * OUTCOMES).reshape(-1, OUTCOMES)


def count_matches(mentions: Mentions) -> Counts:
    (gold, predicted), options = mentions.compared, mentions.options
    groups = []

    def set_aside(outcome: int, paired_gold: Array, paired_predicted: Array) -> None:
        nonlocal gold, predicted
        groups.append((outcome, gold.sentence[paired_gold], gold.type[paired_gold]))
        gold = gold.take(unpaired(len(gold), paired_gold))
        predicted = predicted.take(unpaired(len(predicted), paired_predicted))

    typed = options.match not in UNTYPED_MATCHES
    if options.match == "overlap":
        set_aside(TP, *_pair_by_overlap(gold, predicted, typed, options))
    else:
        set_aside(TP, *(pair_alike if mentions.strings else pair_equal)(gold, predicted, typed))
    if options.match == "partial":
        # Breaking an equal pair frees at most two half credits, so equal pairs can go first.
        set_aside(PARTIAL, *_pair_by_overlap(gold, predicted, typed, options))
    groups += [(FP, predicted.sentence, predicted.type), (FN, gold.sentence, gold.type)]
    return Counts.collect(gold.size, gold.types, *groups)


def _pair_by_overlap(gold: SpanTable, predicted: SpanTable, typed: bool, options: Options) -> Pairs:
    if options.min_overlap:
        return pair_linked(*links(gold, predicted, typed, options))
    return pair_overlapping(gold, predicted, typed)
