"""One-to-one pairings of reference and predicted mentions.

Each function takes tables that share their types, and returns two arrays of row numbers.
"""

from __future__ import annotations

import heapq

import numpy as np

from spanscore.annotation.arrays import Array, run_starts, sort_keys
from spanscore.annotation.spans import SpanTable

Pairs = tuple[Array, Array]


def pair_equal(references: SpanTable, predictions: SpanTable, typed: bool) -> Pairs:
    """Pair mentions with the same boundaries and, if `typed`, the same type."""
    names = ["sentence", "start", "end"] + ["type"] * typed
    keys = sort_keys(*(both(references, predictions, name) for name in names))
    placed = (predictions.loose == 0).nonzero()[0]
    gold, predicted = keys[: len(references)], keys[len(references) :][placed]
    found, partners = _pair_sorted(gold, predicted, may_repeat=not typed)
    return found, placed[partners]


def pair_alike(references: SpanTable, predictions: SpanTable, typed: bool) -> Pairs:
    """As `pair_equal`, for rows in any order and with repeats. Earlier rows go first."""
    names = ["sentence", "start", "end"] + ["type"] * typed
    keys = sort_keys(*(both(references, predictions, name) for name in names))
    gold, predicted = keys[: len(references)], keys[len(references) :]
    gold_rows, rows = np.argsort(gold, kind="stable"), np.argsort(predicted, kind="stable")
    rows = rows[predictions.loose[rows] == 0]
    found, partners = _pair_sorted(gold[gold_rows], predicted[rows], may_repeat=True)
    return gold_rows[found], rows[partners]


def _pair_sorted(gold: Array, predicted: Array, may_repeat: bool) -> Pairs:
    candidate = predicted.searchsorted(gold)
    if may_repeat:
        # The nth reference with a key takes the nth prediction with it.
        candidate += np.arange(len(gold)) - np.searchsorted(gold, gold)
    (found,) = (np.concatenate([predicted, [-1]]).take(candidate, mode="clip") == gold).nonzero()
    return found, candidate[found]


def pair_overlapping(references: SpanTable, predictions: SpanTable, typed: bool) -> Pairs:
    """A largest pairing of mentions that share a position and, if `typed`, a type."""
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
