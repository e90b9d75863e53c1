"""Integer outcomes per sentence and type. Every score is a ratio of their sums."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from spanscore.annotation.arrays import Array, distinct
from spanscore.annotation.span_table import SpanTable, renumbering
from spanscore.scoring.matching import (
    Pairs,
    links,
    pair_alike,
    pair_equal,
    pair_linked,
    pair_overlapping,
    unpaired,
)
from spanscore.scoring.mentions import ComparedMentions
from spanscore.scoring.options import UNTYPED_MATCHES, Options

TP, FP, FN, PARTIAL = range(4)
OUTCOMES = 4


@dataclass(frozen=True, eq=False)
class Counts:
    """One entry per outcome: its sentence, and its `cell`, which is `type * OUTCOMES + outcome`.

    Where sentences are counted in groups, `sentence` is the group and `amount` says how many such
    outcomes it has.
    """

    size: int
    types: tuple[str, ...]
    sentence: Array
    cell: Array
    amount: Array | None = None

    @classmethod
    def collect(
        cls, size: int, types: tuple[str, ...], *groups: tuple[int, Array, Array]
    ) -> Counts:
        """From groups of (outcome, sentences, type ids)."""
        sentence = np.concatenate([sentences for _, sentences, _ in groups], dtype=np.int32)
        cells = [type_ids * OUTCOMES + outcome for outcome, _, type_ids in groups]
        return cls(size, types, sentence, np.concatenate(cells, dtype=np.int32))

    @classmethod
    def join(cls, parts: Sequence[Counts]) -> Counts:
        types = tuple(sorted({name for part in parts for name in part.types}))
        sentences, size = [], 0
        for part in parts:
            sentences.append(part.sentence + size)
            size += part.size
        cells = [part.over(types).cell for part in parts]
        amount = None
        if any(part.amount is not None for part in parts):
            amount = np.concatenate([part.amounts for part in parts])
        return cls(size, types, np.concatenate(sentences), np.concatenate(cells), amount)

    @property
    def amounts(self) -> Array:
        return np.ones(len(self.cell), np.uint8) if self.amount is None else self.amount

    def take(self, entries: Array | slice) -> Counts:
        amount = None if self.amount is None else self.amount[entries]
        return Counts(self.size, self.types, self.sentence[entries], self.cell[entries], amount)

    def merged(self, group: Array, size: int) -> Counts:
        """With each sentence counted in its `group`, and one entry per group and cell."""
        width = max(len(self.types), 1) * OUTCOMES
        places, entry = distinct(group[self.sentence] * width + self.cell)
        amount = np.bincount(entry, self.amount, len(places)).astype(np.int64)
        sentence, cell = (column.astype(np.int32) for column in np.divmod(places, width))
        return Counts(size, self.types, sentence, cell, amount)

    def over(self, types: tuple[str, ...]) -> Counts:
        """The same outcomes, numbered by a superset of the types."""
        if types == self.types:
            return self
        first_cells = renumbering(self.types, types)[:, None] * OUTCOMES
        cells = (first_cells + np.arange(OUTCOMES)).reshape(-1).astype(np.int32)
        return Counts(self.size, types, self.sentence, cells[self.cell], self.amount)

    def including(self, names: Iterable[str]) -> Counts:
        return self.over(tuple(sorted({*self.types, *names})))

    def totals(self) -> Array:
        """A row of outcomes per type."""
        sums = np.bincount(self.cell, self.amount, len(self.types) * OUTCOMES)
        return sums.astype(np.int64, copy=False).reshape(-1, OUTCOMES)


def count_matches(mentions: ComparedMentions) -> Counts:
    (gold, predicted), options = mentions.compared, mentions.options
    typed = options.match not in UNTYPED_MATCHES
    if options.match == "overlap":
        found, right = _pair_by_overlap(gold, predicted, typed, options)
    else:
        found, right = (pair_alike if mentions.strings else pair_equal)(gold, predicted, typed)
    missed, false = unpaired(len(gold), found), unpaired(len(predicted), right)
    groups = [(TP, gold, found)]
    if options.match == "partial":
        # Breaking an equal pair frees at most two half credits, so equal pairs can go first.
        found, right = _pair_by_overlap(gold.take(missed), predicted.take(false), typed, options)
        groups.append((PARTIAL, gold, missed[found]))
        missed, false = np.delete(missed, found), np.delete(false, right)
    groups += [(FP, predicted, false), (FN, gold, missed)]
    outcomes = ((outcome, side.sentence[rows], side.type[rows]) for outcome, side, rows in groups)
    return Counts.collect(gold.size, gold.types, *outcomes)


def count_views(mentions: ComparedMentions, counts: Counts) -> dict[str, Counts]:
    """The two views of Dai et al. (ACL 2020), if either side has a discontinuous mention."""
    sides = mentions.references, mentions.predictions
    if not (sides[0].has_gaps or sides[1].has_gaps):
        return {}
    pairs = zip(mentions.compared, sides, strict=True)
    gold, predicted = (compared.take(side.is_discontinuous()) for compared, side in pairs)
    return {
        "sentences": counts.take(np.isin(counts.sentence, gold.sentence)),
        "mentions": count_matches(replace(mentions, compared=(gold, predicted))),
    }


def _pair_by_overlap(gold: SpanTable, predicted: SpanTable, typed: bool, options: Options) -> Pairs:
    if options.min_overlap:
        return pair_linked(*links(gold, predicted, typed, options))
    return pair_overlapping(gold, predicted, typed)
