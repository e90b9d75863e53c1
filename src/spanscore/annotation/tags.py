"""A corpus of tags as one array of interned ids."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count
from typing import Any

import numpy as np

from spanscore.annotation.arrays import (
    Array,
    join_offsets,
    offsets_of,
    row_of,
    smallest_id_type,
    split_rows,
)

Locate = Callable[[int], str]


@dataclass(frozen=True, eq=False)
class Tags:
    """`names[ids[i]]` is the tag at flat position `i`; sentence `s` begins at `offsets[s]`.

    `locate` describes a flat position in the terms of the input, for error messages.
    `column_labels` are the names of ids where the column had them, as a `ClassLabel` does.
    `confidence` is a model's probability for each tag, and NaN where it gave none.
    """

    ids: Array
    names: tuple[Any, ...]
    offsets: Array
    locate: Locate | None = None
    column_labels: tuple[tuple[int, str], ...] = ()
    confidence: Array | None = None

    @classmethod
    def from_rows(
        cls, rows: Sequence[Iterable[Any]], offsets: Array | None = None, known: Sequence[Any] = ()
    ) -> Tags:
        """The `known` names, which are distinct, keep their ids."""
        if offsets is None:
            offsets = offsets_of(map(len, rows))  # type: ignore[arg-type]
        table: dict[Any, int] = defaultdict(count(len(known)).__next__, zip(known, count()))
        try:
            # Filling bytes is the fastest way out of an iterator, while ids fit in a byte.
            ids: Array = np.frombuffer(
                bytearray(map(table.__getitem__, chain.from_iterable(rows))), np.uint8
            )
        except ValueError:
            ids = np.fromiter(map(table.__getitem__, chain.from_iterable(rows)), np.int32)
        return cls(ids, tuple(table), offsets)

    @classmethod
    def join(cls, parts: Sequence[Tags]) -> Tags:
        if len(parts) == 1:
            return parts[0]
        names = tuple(dict.fromkeys(name for part in parts for name in part.names))
        index = {name: position for position, name in enumerate(names)}
        id_type = smallest_id_type(len(names))
        ids = [np.array([index[name] for name in part.names], id_type)[part.ids] for part in parts]
        offsets = join_offsets(part.offsets for part in parts)
        confidence = None
        if any(part.confidence is not None for part in parts):
            confidence = np.concatenate(
                [
                    np.full(len(p.ids), np.nan) if p.confidence is None else p.confidence
                    for p in parts
                ]
            )
        return cls(np.concatenate(ids), names, offsets, None, parts[0].column_labels, confidence)

    @property
    def size(self) -> int:
        return len(self.offsets) - 1

    def place(self, position: int) -> str:
        return self.locate(position) if self.locate else sentence_place(self.offsets, position)

    def first_place(self, tag_id: int) -> str:
        return self.place(int(np.argmax(self.ids == tag_id)))

    def used(self) -> list[int]:
        """The ids that occur."""
        if self.ids.dtype == np.uint8:
            return list(filter(self.ids.tobytes().__contains__, range(len(self.names))[:256]))
        seen = np.zeros(len(self.names), bool)
        seen[self.ids] = True
        return list(np.flatnonzero(seen).tolist())

    def keep(self, positions: Array) -> Tags:
        """Only the given flat positions, which still report their original places."""
        return Tags(
            self.ids[positions],
            self.names,
            np.searchsorted(positions, self.offsets),
            lambda position: self.place(int(positions[position])),
            self.column_labels,
            None if self.confidence is None else self.confidence[positions],
        )

    def part(self, first: int, stop: int) -> Tags:
        """Sentences `first` to `stop`."""
        if (first, stop) == (0, self.size):
            return self
        begin, end = int(self.offsets[first]), int(self.offsets[stop])
        return replace(
            self,
            ids=self.ids[begin:end],
            confidence=None if self.confidence is None else self.confidence[begin:end],
            offsets=self.offsets[first : stop + 1] - begin,
            locate=lambda position: self.place(begin + position),
        )

    def rows(self) -> list[list[Any]]:
        return split_rows(list(map(self.names.__getitem__, self.ids.tolist())), self.offsets)


def sentence_place(offsets: Array, position: int) -> str:
    sentence = int(row_of(offsets, position))
    return f"sentence {sentence}, position {position - int(offsets[sentence])}"
