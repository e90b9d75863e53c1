"""One-to-one pairings of reference and predicted mentions.

Each function takes tables that share their types, and returns two arrays of row numbers.
"""

from __future__ import annotations

import heapq
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from spanscore.annotation.arrays import Array, offsets_of, run_starts, sort_keys
from spanscore.annotation.span_table import SpanTable, gap_keys
from spanscore.errors import InputError
from spanscore.scoring.options import UNTYPED_MATCHES, Options

Pairs = tuple[Array, Array]

_MOST_EXTRA_LINKS = 5_000_000


def pair_equal(references: SpanTable, predictions: SpanTable, typed: bool) -> Pairs:
    """Pair mentions with the same positions and, if `typed`, the same type."""
    if references.has_gaps or predictions.has_gaps:
        return pair_alike(references, predictions, typed)
    keys = _keys(references, predictions, typed)
    placed = (predictions.loose == 0).nonzero()[0]
    gold, predicted = keys[: len(references)], keys[len(references) :][placed]
    found, partners = _pair_sorted(gold, predicted, may_repeat=not typed)
    return found, placed[partners]


def pair_alike(references: SpanTable, predictions: SpanTable, typed: bool) -> Pairs:
    """As `pair_equal`, for rows in any order and with repeats. Earlier rows go first."""
    keys = _keys(references, predictions, typed)
    gold, predicted = keys[: len(references)], keys[len(references) :]
    gold_rows, rows = np.argsort(gold, kind="stable"), np.argsort(predicted, kind="stable")
    rows = rows[predictions.loose[rows] == 0]
    found, partners = _pair_sorted(gold[gold_rows], predicted[rows], may_repeat=True)
    return gold_rows[found], rows[partners]


def _keys(references: SpanTable, predictions: SpanTable, typed: bool) -> Array:
    names = ["sentence", "start", "end"] + ["type"] * typed
    columns = (both(references, predictions, name) for name in names)
    return sort_keys(*columns, *gap_keys(references, predictions))


def _pair_sorted(gold: Array, predicted: Array, may_repeat: bool) -> Pairs:
    candidate = predicted.searchsorted(gold)
    if may_repeat:
        # The nth reference with a key takes the nth prediction with it.
        candidate += np.arange(len(gold)) - np.searchsorted(gold, gold)
    (found,) = (np.concatenate([predicted, [-1]]).take(candidate, mode="clip") == gold).nonzero()
    return found, candidate[found]


def pair_overlapping(references: SpanTable, predictions: SpanTable, typed: bool) -> Pairs:
    """A largest pairing of mentions that share a position and, if `typed`, a type."""
    if references.has_gaps or predictions.has_gaps:  # the sweep below needs intervals
        return pair_linked(*links(references, predictions, typed, Options()))
    start, end = both(references, predictions, "start"), both(references, predictions, "end")
    rows = np.flatnonzero(start < end)
    if not len(rows):
        return rows, rows
    lanes = ["sentence"] + ["type"] * typed
    line = sort_keys(
        *(np.tile(both(references, predictions, name)[rows], 2) for name in lanes),
        np.concatenate([start[rows], end[rows]]),
    )
    order = np.argsort(line[: len(rows)], kind="stable")
    start, end, rows = line[: len(rows)][order], line[len(rows) :][order], rows[order]
    predicted = rows >= len(references)

    # Most clusters of overlapping mentions are one reference and one prediction.
    opens = np.ones(len(rows), bool)
    opens[1:] = start[1:] >= np.maximum.accumulate(end)[:-1]
    cluster = np.cumsum(opens) - 1
    size, predicted_count = np.bincount(cluster), np.bincount(cluster, predicted)
    mixed = (predicted_count > 0) & (predicted_count < size)
    couples = np.flatnonzero(run_starts(cluster))[mixed & (size == 2)]
    tangled = np.flatnonzero((mixed & (size > 2))[cluster])
    swept = tangled[_sweep(start[tangled], end[tangled], predicted[tangled])]

    pairs = rows[np.concatenate([np.stack([couples, couples + 1], axis=1), swept])]
    return pairs.min(axis=1), pairs.max(axis=1) - len(references)


def unpaired(count: int, paired: Array) -> Array:
    is_paired = np.zeros(count, bool)
    is_paired[paired] = True
    return (~is_paired).nonzero()[0]


def both(references: SpanTable, predictions: SpanTable, column: str) -> Array:
    return np.concatenate([getattr(references, column), getattr(predictions, column)])


def _sweep(start: Array, end: Array, predicted: Array) -> Array:
    """Give the span that ends first the overlapping partner that ends first.

    Any other partner of it reaches further, so swapping never loses a pair: this is optimal.
    """
    starts, ends, side = start.tolist(), end.tolist(), predicted.tolist()
    waiting: tuple[list[tuple[int, int]], ...] = ([], [])
    settled = [False] * len(starts)
    pairs, opened = [], 0
    for span in np.argsort(end, kind="stable").tolist():
        while opened < len(starts) and starts[opened] < ends[span]:
            heapq.heappush(waiting[side[opened]], (ends[opened], opened))
            opened += 1
        partners = waiting[not side[span]]
        while partners and not settled[span]:
            _, partner = heapq.heappop(partners)
            if not settled[partner]:
                settled[span] = settled[partner] = True
                pairs.append((span, partner))
        settled[span] = True
    return np.array(pairs, np.intp).reshape(-1, 2)


def links(references: SpanTable, predictions: SpanTable, typed: bool, options: Options) -> Pairs:
    """Every reference and prediction that overlap by at least `min_overlap`."""
    gold, predicted, shared = _shared_positions(references, predictions, typed)
    whole = references.lengths()[gold]
    if options.overlap_of == "union":
        whole = whole + predictions.lengths()[predicted] - shared
    enough = shared / whole >= options.min_overlap
    return gold[enough], predicted[enough]


def _shared_positions(
    references: SpanTable, predictions: SpanTable, typed: bool
) -> tuple[Array, Array, Array]:
    """Every reference and prediction that overlap, and by how many positions."""
    if references.has_gaps or predictions.has_gaps:
        (gold_pieces, gold_owner), (pieces, owner) = references.pieces(), predictions.pieces()
        gold, predicted, shared = _shared_positions(gold_pieces, pieces, typed)
        gold, predicted = gold_owner[gold], owner[predicted]
        _, first, pair = np.unique(
            sort_keys(gold, predicted), return_index=True, return_inverse=True
        )
        return gold[first], predicted[first], np.bincount(pair, shared)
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
    return gold, predicted - len(references), shared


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


class Gains(NamedTuple):
    """What each prediction adds to the score, as the threshold falls.

    The first n of `added` sum to the credit of the best pairing of the first n predictions.
    `credit` is what each earns once all are in. They differ where one takes another's partner.
    """

    added: Array
    credit: Array


def gains(references: SpanTable, surest_first: SpanTable, options: Options) -> Gains:
    if options.match == "partial":
        return _partial_gains(references, surest_first, options)
    typed, credit = options.match not in UNTYPED_MATCHES, np.zeros(len(surest_first))
    if options.match == "overlap":
        credit[pair_linked(*links(references, surest_first, typed, options))[1]] = 1
    else:
        credit[pair_alike(references, surest_first, typed)[1]] = 1
    return Gains(credit, credit)


def _partial_gains(references: SpanTable, predictions: SpanTable, options: Options) -> Gains:
    equal_gold, equal = pair_alike(references, predictions, typed=False)
    couples, tangled = split_couples(*links(references, predictions, False, options))
    added = np.zeros(len(predictions))
    added[couples[1]] = 0.5
    added[equal] = 1
    credit = added.copy()
    growing = GrowingPairing(*tangled)
    twin = dict(zip(equal.tolist(), equal_gold.tolist(), strict=True))
    for row in sorted(growing.candidates):
        if row in twin:
            added[row] -= growing.withdraw(twin[row]) / 2
        else:
            added[row] = growing.add(row) / 2
    credit[list(growing.holder.values())] = 0.5
    return Gains(added, credit)
