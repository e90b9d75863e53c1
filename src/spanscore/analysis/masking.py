"""What masks leave readable. They are pooled into one set of characters, and nothing is paired."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np

from spanscore.analysis.statistic import SHARES
from spanscore.annotation.arrays import Array, offsets_of
from spanscore.annotation.span_table import SpanTable
from spanscore.annotation.text_arrays import Texts
from spanscore.annotation.wording import Wording
from spanscore.errors import counted, warn
from spanscore.scoring.selection import confidences

# What each of the shares counts.
CHARACTERS, MENTIONS, DOCUMENTS, OTHER_CHARACTERS = range(len(SHARES))
PART, WHOLE = range(2)

_GAP = " … "
_CONTEXT = 40


@dataclass(frozen=True)
class Leak:
    """A sensitive mention of which something stays readable.

    `start` and `end` count characters. `parts` is its text in stretches, each with whether it is
    readable, and `before` and `after` are its context.
    """

    sentence: int
    type: str
    start: int
    end: int
    leaked_characters: int
    id: str | None = None
    document: str | None = None
    parts: tuple[tuple[str, bool], ...] = ()
    before: str = ""
    after: str = ""


class _Pieces(NamedTuple):
    """The stretches of mentions between their gaps, on a line that runs through all texts."""

    row: Array
    start: Array
    end: Array

    def of_rows(self, is_chosen: Array) -> _Pieces:
        return _Pieces(*(column[is_chosen[self.row]] for column in self))

    def disjoint(self) -> _Pieces:
        """Each position stays in only the first piece that has it."""
        row, start, end = (column[np.argsort(self.start, kind="stable")] for column in self)
        start = np.maximum(start, np.maximum.accumulate(np.append(0, end))[:-1])
        return _Pieces(row, start, np.maximum(start, end))

    def covering(self, length: int) -> Array:
        steps = np.zeros(length + 1, np.int8)
        _, start, end = self.disjoint()
        np.add.at(steps, start, 1)
        np.add.at(steps, end, -1)
        return np.asarray(steps.cumsum(dtype=np.int8)[:-1] > 0)

    def sums(self, running: Array) -> Array:
        return np.asarray(running[self.end] - running[self.start])


@dataclass(frozen=True, eq=False)
class Masking:
    """References and masks over the characters of `texts`.

    `candidates` are the masks before any threshold. What is `ignored` counts in no figure.
    Methods take a flag for each reference, which says whether it is sensitive.
    """

    texts: Sequence[str]
    ids: Sequence[str | None]
    references: SpanTable
    masks: SpanTable
    candidates: SpanTable
    ignored: SpanTable

    @classmethod
    def of(
        cls,
        wording: Wording,
        ids: Sequence[str | None] | None,
        references: SpanTable,
        masks: SpanTable,
        candidates: SpanTable,
        ignored: SpanTable,
    ) -> Masking:
        """From spans over the positions that `wording` places."""
        (located, is_known), (every, are_known) = map(wording.located, (masks, candidates))
        if vague := np.count_nonzero(~is_known & (located.start < located.end)):
            warn(
                f"The characters of {counted(int(vague), 'mask')} are not known, so these are "
                "taken to hide nothing. Give the masks as character spans of the same text."
            )
        tables = wording.in_characters(references), located.take(is_known), every.take(are_known)
        ids = ids or [None] * len(wording.texts)
        return cls(wording.texts, ids, *tables, wording.in_characters(ignored))

    @classmethod
    def join(cls, parts: Sequence[Masking]) -> Masking:
        if len(parts) == 1:
            return parts[0]
        return cls(
            [text for part in parts for text in part.texts],
            [name for part in parts for name in part.ids],
            SpanTable.join([part.references for part in parts]),
            SpanTable.join([part.masks for part in parts]),
            SpanTable.join([part.candidates for part in parts]),
            SpanTable.join([part.ignored for part in parts]),
        )

    def counts(self, is_sensitive: Array) -> Array:
        """Axes: sentence, share, and `PART` or `WHOLE`. The documents are left at zero."""
        size, sentence = len(self.texts), self.references.sentence
        counts = np.zeros((size, len(SHARES), 2), np.int64)
        pieces = self._sensitive.of_rows(is_sensitive).disjoint()
        for side, running in ((PART, self._readable_before), (WHOLE, self._telling_before)):
            characters = np.bincount(sentence[pieces.row], pieces.sums(running), size)
            counts[:, CHARACTERS, side] = characters
            rows = is_sensitive & (self._in_mentions[side] > 0)
            counts[:, MENTIONS, side] = np.bincount(sentence[rows], minlength=size)
        leaked, sensitive = counts[:, CHARACTERS].T
        others = np.diff(self._telling_before[self._line.origins]) - sensitive
        others_readable = np.diff(self._readable_before[self._line.origins]) - leaked
        counts[:, OTHER_CHARACTERS] = np.stack([others - others_readable, others], axis=1)
        return counts

    @property
    def leaked_characters(self) -> Array:
        """Of each reference."""
        return self._in_mentions[PART]

    def parts(self, row: int) -> tuple[tuple[str, bool], ...]:
        """A reference's text in stretches, each with whether it gives something away."""
        parts: list[tuple[str, bool]] = []
        for piece in range(*np.searchsorted(self._sensitive.row, [row, row + 1])):
            parts += [(_GAP, False)] if parts else []
            positions = range(self._sensitive.start[piece], self._sensitive.end[piece])
            for _, stretch in groupby(positions, self._is_masked.__getitem__):
                start, *others = stretch
                end = start + 1 + len(others)
                is_readable = self._readable_before[end] > self._readable_before[start]
                parts.append((self._line.joined[start:end], bool(is_readable)))
        return tuple(parts)

    def context(self, row: int) -> tuple[str, str]:
        """The text just before a reference, and just after it."""
        spans = self.references
        text, start, end = self.texts[spans.sentence[row]], spans.start[row], spans.end[row]
        return text[max(start - _CONTEXT, 0) : start], text[end : end + _CONTEXT]

    def hidden_up_to(self, is_sensitive: Array) -> tuple[Array, Array]:
        """The highest threshold that hides each sensitive character, and each reference.

        It is -1 where none does, and infinite for a reference with nothing to hide.
        """
        limits, masks = np.full(len(self._is_telling), -1.0), self._pieces(self.candidates)
        confidence = self.confidences[masks.row]
        for piece in np.argsort(confidence):
            limits[masks.start[piece] : masks.end[piece]] = confidence[piece]
        limits[~self._is_telling] = np.inf
        pieces = self._sensitive.of_rows(is_sensitive)
        of_mentions = np.full(len(self.references), np.inf)
        for row, start, end in zip(*pieces, strict=True):
            of_mentions[row] = limits[start:end].min(initial=of_mentions[row])
        return limits[pieces.covering(len(limits)) & self._is_telling], of_mentions

    @cached_property
    def confidences(self) -> Array:
        return confidences(self.candidates, "Choosing a threshold")

    def at_threshold(self, threshold: float) -> Masking:
        return replace(self, masks=self.candidates.take(self.confidences >= threshold))

    def _pieces(self, spans: SpanTable) -> _Pieces:
        pieces, rows = spans.pieces()
        origin = self._line.origins[pieces.sentence]
        return _Pieces(rows, origin + pieces.start, origin + pieces.end)

    @cached_property
    def _line(self) -> Texts:
        return Texts(self.texts)

    @cached_property
    def _sensitive(self) -> _Pieces:
        return self._pieces(self.references)

    @cached_property
    def _is_masked(self) -> Array:
        return self._pieces(self.masks).covering(len(self._is_telling))

    @cached_property
    def _is_telling(self) -> Array:
        """Letters, combining marks and digits. A readable space or comma gives nothing away."""
        is_telling = np.bincount(self._line.codes) > 0
        for code in np.flatnonzero(is_telling).tolist():
            is_telling[code] = unicodedata.category(chr(code))[0] in "LMN"
        is_ignored = self._pieces(self.ignored).covering(len(self._line.codes))
        return np.asarray(is_telling[self._line.codes] & ~is_ignored)

    @cached_property
    def _telling_before(self) -> Array:
        return offsets_of(self._is_telling)

    @cached_property
    def _readable_before(self) -> Array:
        return offsets_of(self._is_telling & ~self._is_masked)

    @cached_property
    def _in_mentions(self) -> list[Array]:
        """Each reference's leaked characters, and all of its characters that count."""
        pieces, size = self._sensitive, len(self.references)
        running = self._readable_before, self._telling_before
        return [np.bincount(pieces.row, pieces.sums(before), size) for before in running]
