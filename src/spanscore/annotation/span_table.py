"""The mentions of a whole corpus, as columns."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, compress, repeat
from typing import Any

import numpy as np

from spanscore.annotation.arrays import Array, objects, run_starts, sort_keys, split_rows
from spanscore.annotation.spans import (
    EXTRAS,
    Fragments,
    Span,
    extent_of,
    hull,
    join_fragments,
    moved,
)

_MAY_HAVE_GAPS = ("fragments", "extent")


@dataclass(frozen=True, eq=False)
class SpanTable:
    """The mentions of `size` sentences, distinct and sorted by sentence, start, end and type.

    `start` and `end` enclose the gaps of a discontinuous mention, so change them through `moved`.
    `loose` is nonzero for a prediction with no exact token position. It never matches on
    boundaries. It covers the tokens it touches, or is empty when it has no place at all.
    `extras` are the columns that only some tables have. A mention without a value has `None` there,
    or NaN for its confidence.
    """

    size: int
    types: tuple[str, ...]
    sentence: Array
    start: Array
    end: Array
    type: Array
    loose: Array
    extras: Mapping[str, Array] = field(default_factory=dict)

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
        arrays: list[Any] = [np.fromiter(column, np.int64) for column in columns]
        table = cls(len(rows), types, *arrays)
        spans, extras = list(chain(*rows, *loose)), {}
        for name, attribute in EXTRAS.items():
            values = list(map(getattr, spans, repeat(attribute), repeat(None)))
            if values.count(None) < len(values):
                extras[name] = _column(name, values)
        return replace(table, extras=extras).normalised()

    @classmethod
    def blank(cls, size: int) -> SpanTable:
        return replace(cls.from_rows(()), size=size)

    @classmethod
    def join(cls, parts: Sequence[SpanTable]) -> SpanTable:
        types = tuple(sorted({name for part in parts for name in part.types}))
        shifted, size = [], 0
        for part in parts:
            shifted.append(replace(part.over(types), sentence=part.sentence + size)._columns())
            size += part.size
        extras = {
            name: np.concatenate([part.column(name) for part in parts])
            for name in {name for part in parts for name in part.extras}
        }
        columns: list[Any] = [np.concatenate(same) for same in zip(*shifted, strict=True)]
        return replace(cls(size, types, *columns), extras=extras)

    def __len__(self) -> int:
        return len(self.start)

    def _columns(self) -> tuple[Array, Array, Array, Array, Array]:
        return self.sentence, self.start, self.end, self.type, self.loose

    def column(self, name: str) -> Array:
        """One of the `extras`, which is blank if the table lacks it."""
        return self.extras[name] if name in self.extras else _column(name, [None] * len(self))

    def with_extras(self, **columns: Array | None) -> SpanTable:
        """A column that is `None`, or holds nothing else, is left out."""
        given = {
            name: values
            for name, values in columns.items()
            if values is not None and (values.dtype != object or any(values))
        }
        kept = {name: values for name, values in self.extras.items() if name not in columns}
        return replace(self, extras=kept | given)

    @property
    def confidence(self) -> Array | None:
        return self.extras.get("confidence")

    def take(self, index: Array | slice) -> SpanTable:
        sentence, start, end, type_ids, loose = (column[index] for column in self._columns())
        extras = {name: column[index] for name, column in self.extras.items()}
        return SpanTable(self.size, self.types, sentence, start, end, type_ids, loose, extras)

    def normalised(self) -> SpanTable:
        """Of equal mentions, the most confident one stays."""
        keys = sort_keys(*self._columns(), *gap_keys(self))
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
        type_ids = renumbering(self.types, types)[self.type]
        columns = self.sentence, self.start, self.end, type_ids, self.loose
        return SpanTable(self.size, types, *columns, self.extras)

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

    def is_discontinuous(self) -> Array:
        """Whether each mention has a gap, if only inside a token."""
        found = np.zeros(len(self), bool)
        for name in self.extras.keys() & _MAY_HAVE_GAPS:
            found |= np.array([len(value or ()) > 1 for value in self.extras[name]], bool)
        return found

    @property
    def has_gaps(self) -> bool:
        may_have = self.extras and self.extras.keys() & _MAY_HAVE_GAPS
        return bool(may_have and self.is_discontinuous().any())

    def fragments(self) -> list[Fragments]:
        hulls: list[Fragments] = list(zip(zip(self.start.tolist(), self.end.tolist(), strict=True)))
        if "fragments" not in self.extras:
            return hulls
        return [
            several or one for several, one in zip(self.extras["fragments"], hulls, strict=True)
        ]

    def with_fragments(self, fragments: Sequence[Fragments]) -> SpanTable:
        """The same rows at other positions."""
        start = np.array([parts[0][0] for parts in fragments], np.int64)
        end = np.array([parts[-1][1] for parts in fragments], np.int64)
        several = objects(parts if len(parts) > 1 else None for parts in fragments)
        return replace(self, start=start, end=end).with_extras(fragments=several)

    def lengths(self) -> Array:
        """How many positions each mention covers."""
        pieces, owner = self.pieces()
        return np.bincount(owner, pieces.end - pieces.start, len(self)).astype(np.int64)

    def pieces(self) -> tuple[SpanTable, Array]:
        """A row for each fragment, in the order of the mentions, and the mention's row for each."""
        if not self.has_gaps:
            return self, np.arange(len(self))
        fragments = self.fragments()
        owner = np.repeat(np.arange(len(self)), list(map(len, fragments)))
        start, end = np.array(list(chain.from_iterable(fragments)), np.int64).T
        extents: list[Fragments | None] = []
        for parts, extent in zip(fragments, self.column("extent"), strict=True):
            # Where two fragments share a token, it is not known which characters a piece has.
            extents += zip(extent) if len(extent or ()) == len(parts) else [None] * len(parts)
        pieces = replace(self.take(owner), start=start, end=end)
        return pieces.with_extras(fragments=None, extent=objects(extents)), owner

    def assembled(self, owner: Array) -> SpanTable:
        """The mentions whose `pieces` these are. Rows of one `owner` must be neighbours.

        A mention is loose if any piece is, or if its pieces are in several sentences.
        """
        first = np.flatnonzero(run_starts(owner))
        sizes = np.diff(np.append(first, len(self)))
        whole = self.take(first)
        piece_extents = self.column("extent")
        fragments, extents = whole.column("fragments"), piece_extents[first]
        for row in np.flatnonzero(sizes > 1).tolist():
            rows = np.arange(first[row], first[row] + sizes[row])
            here = rows[self.sentence[rows] == whole.sentence[row]]
            placed = here[self.start[here] < self.end[here]]
            edges = zip(self.start[placed].tolist(), self.end[placed].tolist(), strict=True)
            joined = join_fragments(edges) or ((0, 0),)
            whole.start[row], whole.end[row] = hull(joined)
            fragments[row] = joined if len(joined) > 1 else None
            whole.loose[row] = max(self.loose[rows].max(), (row + 1) * (len(here) < len(rows)))
            has_extent = len(here) == len(rows) and all(piece_extents[rows])
            extents[row] = join_fragments(chain(*piece_extents[rows])) if has_extent else None
        extents[whole.loose == 0] = None
        return whole.with_extras(fragments=fragments, extent=extents)

    def moved(self, move: Callable[[SpanTable], SpanTable]) -> SpanTable:
        """The same rows at other positions. `move` gets rows without gaps, and keeps them all."""
        if not self.has_gaps:
            return move(self)
        pieces, owner = self.pieces()
        return move(pieces).assembled(owner)

    def hulls(self) -> SpanTable:
        """The mentions with their gaps covered."""
        if not self.has_gaps:
            return self
        extents = objects(parts and (hull(parts),) for parts in self.column("extent"))
        return self.with_extras(fragments=None, extent=extents).normalised()

    def outermost(self) -> SpanTable:
        """What tags can hold: the longest mention at each start, unless a kept one reaches it.

        Each fragment of a discontinuous mention counts as a mention by itself.
        """
        if not len(self):
            return self
        spans = self.pieces()[0]
        start, end = spans.on_one_line()
        order = np.lexsort((-end, start))
        kept, reach = [], -1
        for index, left, right in zip(
            order.tolist(), start[order].tolist(), end[order].tolist(), strict=True
        ):
            if left >= reach:
                kept.append(index)
                reach = right
        return spans.take(np.array(kept))

    def is_flat(self) -> bool:
        """Whether tags can hold all the mentions."""
        start, end = self.on_one_line()
        return bool(np.all(start[1:] >= end[:-1])) and not self.has_gaps

    def on_one_line(self) -> tuple[Array, Array]:
        """Starts and ends on an axis that runs through all sentences."""
        keys = sort_keys(np.tile(self.sentence, 2), np.concatenate([self.start, self.end]))
        return keys[: len(self)], keys[len(self) :]

    def row_offsets(self) -> Array:
        return np.searchsorted(self.sentence, np.arange(self.size + 1))

    def spans(self) -> list[Span]:
        labels = map(self.types.__getitem__, self.type.tolist())
        confidences: Iterable[float | None] = repeat(None)
        if (known := self.confidence) is not None:
            confidences = np.where(np.isnan(known), np.array(None), known).tolist()
        spans = list(map(Span, self.start.tolist(), self.end.tolist(), labels, confidences))
        for name in self.extras.keys() - {"confidence"}:
            for row, value in enumerate(self.extras[name]):
                if value and name == "fragments":
                    spans[row] = moved(spans[row], value, extent=extent_of(spans[row]))
                elif value:
                    setattr(spans[row], EXTRAS[name], value)
        return spans

    def rows(self) -> list[list[Span]]:
        return split_rows(self.spans(), self.row_offsets())


def _column(name: str, values: Sequence[Any]) -> Array:
    return np.array(values, np.float64) if name == "confidence" else objects(values)


def gap_keys(*tables: SpanTable) -> list[Array]:
    """A column through all the tables that tells mentions of one hull apart, if one is needed."""
    if not any(table.has_gaps for table in tables):
        return []
    fragments = list(chain.from_iterable(table.column("fragments") for table in tables))
    ranks = {value: rank for rank, value in enumerate([None, *sorted(set(fragments) - {None})])}
    return [np.fromiter(map(ranks.__getitem__, fragments), np.int64)]


def renumbering(names: Sequence[str | None], types: Sequence[str]) -> Array:
    """The index of each name in `types`, or -1."""
    index: dict[str | None, int] = {name: position for position, name in enumerate(types)}
    return np.array([index.get(name, -1) for name in names], np.int64)


def share_types(first: SpanTable, second: SpanTable) -> tuple[SpanTable, SpanTable]:
    if first.types == second.types:
        return first, second
    types = tuple(sorted({*first.types, *second.types}))
    return first.over(types), second.over(types)


def overlaid(tables: Sequence[SpanTable]) -> SpanTable:
    """The rows of several tables over the same sentences, one table after the other."""
    joined, size = SpanTable.join(tables), tables[0].size
    return replace(joined, size=size, sentence=joined.sentence % max(size, 1))
