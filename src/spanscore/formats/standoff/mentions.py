"""Mentions as a file states them, before their positions are checked."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from spanscore.annotation.arrays import Array
from spanscore.annotation.span_table import SpanTable, renumbering
from spanscore.annotation.spans import Span


@dataclass(frozen=True)
class StatedMentions:
    """In the order of their rows. `where` names a mention's place in the file by its index.

    `copies` are the mentions' own copies of their text. One that differs is an error, or only a
    doubt where `is_exact` is false. An entry that `continues` is a further piece of the one before.
    """

    row: Array
    start: Array
    end: Array
    labels: Sequence[str]
    where: Callable[[int], str]
    copies: Sequence[str | None] | None = None
    is_exact: bool = True
    confidence: Array | None = None
    continues: Array | None = None
    withdrawn: int = 0  # how many others the file marks so

    def __len__(self) -> int:
        return len(self.row)

    def joined(self, texts: Sequence[str], covers_gaps: bool) -> StatedMentions:
        """Pieces become one across whitespace, or across any gap that is to be covered."""
        if self.continues is None:
            return self
        joins, reach = self.continues.copy(), self.end.copy()
        for index in [] if covers_gaps else np.flatnonzero(joins).tolist():
            gap = texts[self.row[index]][reach[index - 1] : self.start[index]]
            joins[index] = not gap.strip()
            reach[index] = max(reach[index - 1 : index + 1])
        first = np.flatnonzero(~joins)
        return StatedMentions(
            self.row[first],
            self.start[first],
            np.maximum.reduceat(self.end, first),
            [self.labels[index] for index in first.tolist()],
            lambda index: self.where(int(first[index])),
            confidence=None if self.confidence is None else self.confidence[first],
            continues=self.continues[first] if self.continues[first].any() else None,
        )

    def hulls(self) -> tuple[Array, Array]:
        """The start of each mention's first piece, and the end of its last."""
        if self.continues is None:
            return self.start, self.end
        first = np.flatnonzero(~self.continues)
        return self.start[first], np.maximum.reduceat(self.end, first)

    def at(self, start: Array, end: Array) -> StatedMentions:
        return replace(self, start=start, end=end)

    def spans(self, size: int) -> list[list[Span]]:
        """Each row's mentions, in the order of the file."""
        return self._as_stated(size).rows()

    def table(self, size: int) -> SpanTable:
        return self._as_stated(size).normalised()

    def _as_stated(self, size: int) -> SpanTable:
        types = tuple(sorted(set(self.labels)))
        columns = self.row, self.start, self.end, renumbering(self.labels, types)
        table = SpanTable(size, types, *columns, self.row * 0)
        table = table.with_extras(confidence=self.confidence)
        return table if self.continues is None else table.assembled(np.cumsum(~self.continues))
