"""Mentions as half-open spans: one at a time, or a whole corpus as columns."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress
from typing import Any, NamedTuple

import numpy as np

from spanscore.annotation.arrays import Array, run_starts, sort_keys, split_rows


class _Identity(NamedTuple):
    start: int
    end: int
    label: str


class Span(_Identity):
    """A mention over `[start, end)`, in tokens or characters.

    A prediction may have a `confidence` from 0 to 1, which is no part of its identity.
    """

    confidence: float | None = None
    # The characters of a prediction that cuts a token, which its tokens cannot tell.
    _extent: tuple[int, int] | None = None
    # The words of a generated mention, for each time that the model wrote it.
    _written: tuple[str, ...] = ()

    def __new__(cls, start: int, end: int, label: str, confidence: float | None = None) -> Span:
        span = tuple.__new__(cls, (start, end, label))
        if confidence is not None:
            span.confidence = confidence
        return span

    def _moved(self, start: int, end: int, extent: tuple[int, int] | None = None) -> Span:
        span = Span(start, end, self.label, self.confidence)
        if extent is not None:
            span._extent = extent
        if self._written:
            span._written = self._written
        return span


_BLANKS = {"confidence": np.array(np.nan), "extent": np.array([-1, -1]), "written": np.array(None)}


@dataclass(frozen=True, eq=False)
class SpanTable:
    """The mentions of `size` sentences, distinct and sorted by sentence, start, end and type.

    `loose` is nonzero for a prediction with no exact token position. It never matches on
    boundaries. It covers the tokens it touches, or is empty when it has no place at all.
    `confidence` is NaN, and the two characters in `extent` are -1, where a mention has none.
    `written` holds each mention's `Span._written`.
    """

    size: int
    types: tuple[str, ...]
    sentence: Array
    start: Array
    end: Array
    type: Array
    loose: Array
    confidence: Array | None = None
    extent: Array | None = None
    written: Array | None = None

    @classmethod
    def from_rows(
        cls, rows: Sequence[Collection[Span]], loose: Sequence[Collection[Span]] = ()
    ) -> SpanTable:
        flat = [(index, *span, 0) for index, row in enumerate(rows) for span in row]
        flat += [
            (index, *span, serial)
            for index, row in enumerate(loose)
            for serial, span in enumerate(row, 1)
        ]
        sentence, start, end, label, serials = zip(*flat, strict=True) if flat else [()] * 5
        types = tuple(sorted(set(label)))
        type_ids = map({name: index for index, name in enumerate(types)}.__getitem__, label)
        columns = (sentence, start, end, type_ids, serials)
        table = cls(len(rows), types, *(np.fromiter(c, np.int64) for c in columns))
        spans = list(chain(*rows, *loose))
        if any(getattr(span, "confidence", None) is not None for span in spans):
            table = replace(table, confidence=np.array([s.confidence for s in spans], np.float64))
        if any(getattr(span, "_extent", None) for row in loose for span in row):
            table = replace(table, extent=np.array([s._extent or (-1, -1) for s in spans]))
        if any(getattr(span, "_written", None) for span in spans):
            table = replace(table, written=np.fromiter((s._written for s in spans), object))
        return table.normalised()

    @classmethod
    def join(cls, parts: Sequence[SpanTable]) -> SpanTable:
        types = tuple(sorted({name for part in parts for name in part.types}))
        shifted, size = [], 0
        for part in parts:
            shifted.append(replace(part.over(types), sentence=part.sentence + size)._columns())
            size += part.size
        table = cls(size, types, *map(np.concatenate, zip(*shifted, strict=True)))
        for name, blank in _BLANKS.items():
            if any(getattr(part, name) is not None for part in parts):
                filled = [
                    np.broadcast_to(blank, (len(part), *blank.shape))
                    if (own := getattr(part, name)) is None
                    else own
                    for part in parts
                ]
                table = replace(table, **{name: np.concatenate(filled)})  # type: ignore[arg-type]
        return table

    def __len__(self) -> int:
        return len(self.start)

    def _columns(self) -> tuple[Array, ...]:
        return self.sentence, self.start, self.end, self.type, self.loose

    def take(self, index: Array | slice) -> SpanTable:
        optional = (self.confidence, self.extent, self.written)
        columns: list[Any] = [c if c is None else c[index] for c in (*self._columns(), *optional)]
        return SpanTable(self.size, self.types, *columns)

    def normalised(self) -> SpanTable:
        """Of equal mentions, the most confident one stays."""
        keys = sort_keys(*self._columns())
        if self.confidence is None:
            order = np.argsort(keys, kind="stable")
        else:
            order = np.lexsort((-self.confidence, keys))
        return self.take(order[run_starts(keys[order])])

    def part(self, first: int, stop: int) -> SpanTable:
        """The mentions of sentences `first` to `stop`."""
        part = self.take(slice(*np.searchsorted(self.sentence, [first, stop])))
        return replace(part, size=stop - first, sentence=part.sentence - first)

    def over(self, types: tuple[str, ...]) -> SpanTable:
        """The same mentions, numbered by a sorted superset of the types."""
        if types == self.types:
            return self
        return replace(self, types=types, type=renumbering(self.types, types)[self.type])

    def renamed(self, rename: Callable[[str], str | None]) -> SpanTable:
        """Rename each type, and drop the mentions of those renamed to `None`."""
        names = tuple(map(rename, self.types))
        if names == self.types:
            return self
        types = tuple(sorted({name for name in names if name is not None}))
        new_type = renumbering(names, types)[self.type]
        return replace(self, types=types, type=new_type).take(new_type >= 0).normalised()

    def used_types(self) -> frozenset[str]:
        return frozenset(compress(self.types, np.bincount(self.type).tolist()))

    def placed(self) -> SpanTable:
        return self.take(self.loose == 0)

    def outermost(self) -> SpanTable:
        """A flat selection: the longest mention at each start, unless a kept one reaches it."""
        if not len(self):
            return self
        start, end = self.on_one_line()
        order = np.lexsort((-end, start))
        kept, reach = [], -1
        for index, left, right in zip(
            order.tolist(), start[order].tolist(), end[order].tolist(), strict=True
        ):
            if left >= reach:
                kept.append(index)
                reach = right
        return self.take(np.array(kept))

    def is_flat(self) -> bool:
        start, end = self.on_one_line()
        return bool(np.all(start[1:] >= end[:-1]))

    def on_one_line(self) -> tuple[Array, Array]:
        """Starts and ends on an axis that runs through all sentences."""
        keys = sort_keys(np.tile(self.sentence, 2), np.concatenate([self.start, self.end]))
        return keys[: len(self)], keys[len(self) :]

    def row_offsets(self) -> Array:
        return np.searchsorted(self.sentence, np.arange(self.size + 1))

    def spans(self) -> list[Span]:
        labels = map(self.types.__getitem__, self.type.tolist())
        unknown = [None] * len(self)
        known = self.confidence
        values = (
            unknown if known is None else np.where(np.isnan(known), np.array(None), known).tolist()
        )
        spans = list(map(Span, self.start.tolist(), self.end.tolist(), labels, values))
        if self.extent is not None:
            for row in np.flatnonzero(self.extent[:, 0] >= 0).tolist():
                spans[row]._extent = tuple(self.extent[row].tolist())
        if self.written is not None:
            for span, written in zip(spans, self.written, strict=True):
                span._written = written or ()
        return spans

    def rows(self) -> list[list[Span]]:
        return split_rows(self.spans(), self.row_offsets())


def renumbering(names: Sequence[str | None], types: Sequence[str]) -> Array:
    """The index of each name in `types`, or -1."""
    index: dict[str | None, int] = {name: position for position, name in enumerate(types)}
    return np.array([index.get(name, -1) for name in names], np.int64)


def share_types(first: SpanTable, second: SpanTable) -> tuple[SpanTable, SpanTable]:
    if first.types == second.types:
        return first, second
    types = tuple(sorted({*first.types, *second.types}))
    return first.over(types), second.over(types)
