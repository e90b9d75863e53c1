"""The text under a corpus's positions, for the matches that compare strings or characters."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from spanscore.annotation.arrays import Array
from spanscore.annotation.characters import Extent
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
        cls, spelt: Sequence[tuple[str, list[Extent]]], offsets: Array, is_raw: bool
    ) -> Wording:
        edges = chain.from_iterable(chain.from_iterable(extents for _, extents in spelt))
        extents = np.fromiter(edges, np.int64).reshape(-1, 2)
        return cls([text for text, _ in spelt], extents, offsets, is_raw)

    def keep(self, positions: Array) -> Wording:
        """For spans that count only the given flat positions."""
        assert self.extents is not None and self.offsets is not None
        offsets = np.searchsorted(positions, self.offsets)
        return replace(self, extents=self.extents[positions], offsets=offsets)

    def in_characters(self, spans: SpanTable) -> SpanTable:
        """The same rows over characters. A mention without a place stays empty."""
        return self.located(spans)[0]

    def strings(self, spans: SpanTable) -> list[str | None]:
        """Each mention's text, or `None` for a loose one whose characters are not known."""
        located, is_known = self.located(spans)
        columns = (located.sentence, located.start, located.end, is_known)
        return [
            self.texts[sentence][start:end] if known else None
            for sentence, start, end, known in zip(*(c.tolist() for c in columns), strict=True)
        ]

    def located(self, spans: SpanTable) -> tuple[SpanTable, Array]:
        """The rows over characters, and whether each has its own, and not those of its tokens."""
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
