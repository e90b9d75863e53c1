"""The text under a corpus's positions, for the matches that compare strings or characters."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from spanscore.annotation.arrays import Array, offsets_of
from spanscore.annotation.characters import find_tokens, join_tokens
from spanscore.annotation.spans import SpanTable


@dataclass(frozen=True, eq=False)
class Wording:
    """A text per sentence. `extents` places each token in it, unless spans count characters.

    `is_raw` says that the data came as text, so that its tokens are no unit of length.
    """

    texts: Sequence[str]
    extents: Array | None = None
    offsets: Array | None = None
    is_raw: bool = True

    @classmethod
    def of_tokens(
        cls, rows: Sequence[Sequence[str]], separator: str, raw_texts: Sequence[str | None] | None
    ) -> Wording:
        texts, extents = [], []
        for tokens, text in zip(rows, raw_texts or [None] * len(rows), strict=True):
            found = None if text is None else find_tokens(text, tokens)
            if text is None or found is None:
                text, found = join_tokens(tokens, separator)
            texts.append(text)
            extents += found
        flat = np.fromiter(chain.from_iterable(extents), np.int64).reshape(-1, 2)
        return cls(texts, flat, offsets_of(map(len, rows)), raw_texts is not None)

    def keep(self, positions: Array) -> Wording:
        """For spans that count only the given flat positions."""
        assert self.extents is not None and self.offsets is not None
        offsets = np.searchsorted(positions, self.offsets)
        return replace(self, extents=self.extents[positions], offsets=offsets)

    def in_characters(self, spans: SpanTable) -> SpanTable:
        """The same rows over characters. A mention without a place stays empty."""
        return self._located(spans)[0]

    def strings(self, spans: SpanTable) -> list[str | None]:
        """Each mention's text, or `None` for a loose one whose characters are not known."""
        located, is_known = self._located(spans)
        columns = (located.sentence, located.start, located.end, is_known)
        return [
            self.texts[sentence][start:end] if known else None
            for sentence, start, end, known in zip(*(c.tolist() for c in columns), strict=True)
        ]

    def _located(self, spans: SpanTable) -> tuple[SpanTable, Array]:
        is_known = spans.loose == 0
        if self.extents is None or self.offsets is None or not len(self.extents):
            return spans, is_known
        origin, has_place = self.offsets[spans.sentence], spans.start < spans.end
        first = self.extents.take(origin + spans.start, axis=0, mode="clip")
        last = self.extents.take(origin + spans.end - 1, axis=0, mode="clip")
        start, end = first[:, 0] * has_place, last[:, 1] * has_place
        if spans.extent is not None:
            left, right = spans.extent.T
            # Characters outside the tokens that the mention touches were counted in another text.
            fits = (start <= left) & (left < first[:, 1]) & (last[:, 0] < right) & (right <= end)
            start, end = np.where(fits, left, start), np.where(fits, right, end)
            is_known |= fits
        return replace(spans, start=start, end=end), is_known
