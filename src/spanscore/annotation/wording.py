"""The text under a corpus's positions, for the matches that compare strings or characters."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from spanscore.annotation.arrays import Array, joined_by
from spanscore.annotation.characters import Extent
from spanscore.annotation.span_table import SpanTable
from spanscore.annotation.spans import hull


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
        """Each mention's text, or `None` for a loose one whose characters are not known.

        Fragments are joined by a space, as brat joins them.
        """
        located, is_known = self.located(spans)
        pieces, owner = located.pieces()
        columns = (pieces.sentence.tolist(), pieces.start.tolist(), pieces.end.tolist())
        texts = [self.texts[at][start:end] for at, start, end in zip(*columns, strict=True)]
        pairs = zip(joined_by(owner, texts, " "), is_known.tolist(), strict=True)
        return [text if known else None for text, known in pairs]

    def located(self, spans: SpanTable) -> tuple[SpanTable, Array]:
        """The rows over characters, and whether each has its own, and not those of its tokens."""
        is_known = spans.loose == 0
        if self.extents is None or not len(self.extents):
            return spans, is_known
        located = spans.with_extras(extent=None).moved(self._whole_tokens)
        if "extent" not in spans.extras:
            return located, is_known
        (first, last), fragments = self._edge_tokens(spans), located.fragments()
        for row, extent in enumerate(spans.extras["extent"]):
            left, right = hull(extent) if extent else (-1, -1)
            # Characters outside the tokens that the mention touches were counted in another text.
            if first[row, 0] <= left < first[row, 1] and last[row, 0] < right <= last[row, 1]:
                fragments[row], is_known[row] = extent, True
        return located.with_fragments(fragments), is_known

    def _whole_tokens(self, spans: SpanTable) -> SpanTable:
        first, last = self._edge_tokens(spans)
        return replace(spans, start=first[:, 0], end=last[:, 1])

    def _edge_tokens(self, spans: SpanTable) -> tuple[Array, Array]:
        """The extents of each mention's first and last token, or zeros if it has no place."""
        assert self.extents is not None and self.offsets is not None
        origin, has_place = self.offsets[spans.sentence], (spans.start < spans.end)[:, None]
        first = self.extents.take(origin + spans.start, axis=0, mode="clip")
        last = self.extents.take(origin + spans.end - 1, axis=0, mode="clip")
        return first * has_place, last * has_place
