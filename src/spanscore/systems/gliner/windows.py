"""Cuts a long text into overlapping runs of words, and joins what was found in them."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from spanscore.annotation.spans import Span


class Window(NamedTuple):
    """It answers for the mentions whose middle lies in `[own_from, own_to)`, counted in words."""

    first: int
    stop: int
    own_from: float
    own_to: float


def windows(sizes: Sequence[int], most_subwords: int, most_words: int, widest: int) -> list[Window]:
    """`sizes` are the words' subwords. Overlaps hold the `widest` mention, if there is room."""
    before = list(accumulate(sizes, initial=0))
    found, first, own_from = [], 0, 0.0
    while first < len(sizes):
        fitting = bisect_right(before, before[first] + most_subwords) - 1
        stop = max(first + 1, min(fitting, first + most_words))
        size = stop - first
        overlap = 0 if stop == len(sizes) else min(max(widest, size // 4), size // 2)
        found.append(Window(first, stop, own_from, own_to := stop - overlap / 2))
        first, own_from = stop - overlap, own_to
    return found


def without_overlaps(spans: Iterable[Span]) -> list[Span]:
    """The surest first, as GLiNER decides within one window."""
    kept, taken = [], set[int]()
    for span in sorted(spans, key=lambda span: -(span.confidence or 0)):
        if taken.isdisjoint(words := range(span.start, span.end)):
            taken.update(words)
            kept.append(span)
    return sorted(kept)
