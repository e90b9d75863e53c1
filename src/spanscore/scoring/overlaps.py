"""Pairings of overlapping mentions that a sweep cannot find: by a least share, or in an order."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from spanscore.annotation.arrays import Array, offsets_of, sort_keys
from spanscore.annotation.spans import SpanTable
from spanscore.errors import InputError
from spanscore.scoring.matching import Pairs, both
from spanscore.scoring.options import Options

_MOST_EXTRA_LINKS = 5_000_000


def links(references: SpanTable, predictions: SpanTable, typed: bool, options: Options) -> Pairs:
    """Every reference and prediction that overlap by at least `min_overlap`."""
    start, end = both(references, predictions, "start"), both(references, predictions, "end")
    lanes = [np.tile(both(references, predictions, n), 2) for n in ["sentence"] + ["type"] * typed]
    left, right = sort_keys(*lanes, np.concatenate([start, end])).reshape(2, -1)
    rows = np.flatnonzero(start < end)
    rows = rows[np.argsort(left[rows], kind="stable")]
    gold, predicted = rows[rows < len(references)], rows[rows >= len(references)]

    # Of two overlapping spans, one starts inside the other.
    holding, held = _starting_within(gold, predicted, left[gold], right[gold], left)
    outer, inner = _starting_within(predicted, gold, left[predicted] + 1, right[predicted], left)
    gold, predicted = np.concatenate([holding, inner]), np.concatenate([held, outer])

    shared = np.minimum(end[gold], end[predicted]) - np.maximum(start[gold], start[predicted])
    whole = (end - start)[gold]
    if options.overlap_of == "union":
        whole = whole + (end - start)[predicted] - shared
    enough = shared / whole >= options.min_overlap
    return gold[enough], predicted[enough] - len(references)


def _starting_within(rows: Array, others: Array, low: Array, high: Array, left: Array) -> Pairs:
    first = np.searchsorted(left[others], low)
    sizes = np.searchsorted(left[others], high) - first
    offsets = offsets_of(sizes)
    if offsets[-1] > _MOST_EXTRA_LINKS + 10 * len(left):
        raise InputError(
            f"{offsets[-1]:,} pairs of mentions overlap, which is too many to weigh one by one. "
            "Check that the spans' ends are right, or match exactly."
        )
    picked = np.arange(offsets[-1]) + np.repeat(first - offsets[:-1], sizes)
    return np.repeat(rows, sizes), others[picked]


def split_couples(gold: Array, predicted: Array) -> tuple[Pairs, Pairs]:
    """The links that share a mention with no other, which most do, and the tangled rest."""
    alone = (np.bincount(gold)[gold] == 1) & (np.bincount(predicted)[predicted] == 1)
    return (gold[alone], predicted[alone]), (gold[~alone], predicted[~alone])


def pair_linked(gold: Array, predicted: Array) -> Pairs:
    """A largest pairing along the links. Among all such, it holds the earliest predictions."""
    couples, tangled = split_couples(gold, predicted)
    growing = GrowingPairing(*tangled)
    for prediction in sorted(growing.candidates):
        growing.add(prediction)
    found = np.array(list(growing.holder.items()), np.intp).reshape(-1, 2)
    return np.concatenate([couples[0], found[:, 0]]), np.concatenate([couples[1], found[:, 1]])


class GrowingPairing:
    """Stays the largest possible while predictions are added and references withdrawn."""

    def __init__(self, gold: Array, predicted: Array) -> None:
        self.candidates: dict[int, list[int]] = defaultdict(list)
        for reference, prediction in zip(gold.tolist(), predicted.tolist(), strict=True):
            self.candidates[prediction].append(reference)
        self.holder: dict[int, int] = {}
        self._held: dict[int, int] = {}
        # References from which no free one can be reached. That never changes back.
        self._closed: set[int] = set()

    def add(self, prediction: int) -> bool:
        """Whether it gets a partner, if need be by moving others along an augmenting path."""
        wanted_by: dict[int, int] = {}
        queue = [prediction]
        for seeker in queue:
            for reference in self.candidates[seeker]:
                if reference in wanted_by or reference in self._closed:
                    continue
                wanted_by[reference] = seeker
                if reference not in self.holder:
                    self._shift(reference, wanted_by)
                    return True
                queue.append(self.holder[reference])
        self._closed.update(wanted_by)
        return False

    def withdraw(self, reference: int) -> bool:
        """Take a reference away, and say whether that costs a pair."""
        self._closed.add(reference)
        if (holder := self.holder.pop(reference, None)) is None:
            return False
        del self._held[holder]
        return not self.add(holder)

    def _shift(self, free: int | None, wanted_by: dict[int, int]) -> None:
        while free is not None:
            seeker = self.holder[free] = wanted_by[free]
            self._held[seeker], free = free, self._held.get(seeker)
