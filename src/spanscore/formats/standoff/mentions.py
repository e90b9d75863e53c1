"""Mentions as a file states them, before their positions are checked."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from spanscore.annotation.arrays import Array, split_rows
from spanscore.annotation.spans import Span, SpanTable, renumbering

# What tokenizers and exports add to a copy of a text, or take from it.
_NOISE = re.compile(r'\\[nrt]|##|[\s"\u2581\u200b-\u200d\ufeff]')
_ACCENT = re.compile("[\u0300-\u036f]")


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

    def __len__(self) -> int:
        return len(self.row)

    def whole(self) -> StatedMentions:
        """Each mention from the start of its first piece to the end of its last."""
        if self.continues is None:
            return self
        first = np.flatnonzero(~self.continues)
        return StatedMentions(
            self.row[first],
            self.start[first],
            np.maximum.reduceat(self.end, first),
            [self.labels[index] for index in first.tolist()],
            lambda index: self.where(int(first[index])),
        )

    def at(self, start: Array, end: Array) -> StatedMentions:
        return replace(self, start=start, end=end)

    def spans(self, size: int) -> list[list[Span]]:
        known = [np.nan] * len(self) if self.confidence is None else self.confidence.tolist()
        confidence = (value if value == value else None for value in known)
        flat = list(map(Span, self.start.tolist(), self.end.tolist(), self.labels, confidence))
        return split_rows(flat, np.searchsorted(self.row, np.arange(size + 1)))

    def table(self, size: int) -> SpanTable:
        types = tuple(sorted(set(self.labels)))
        columns = self.row, self.start, self.end, renumbering(self.labels, types)
        table = SpanTable(size, types, *columns, self.row * 0)
        return table.with_extras(confidence=self.confidence).normalised()


def is_copy(copy: str, text: str) -> bool:
    """A tokenizer may also have stripped the accents."""
    return copy == text or folded(copy) in (own := folded(text), _ACCENT.sub("", own))


def folded(text: str) -> str:
    return _NOISE.sub("", unicodedata.normalize("NFKD", text.replace("\u0120", ""))).casefold()
