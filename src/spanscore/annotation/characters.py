"""Between character offsets in a text and its tokens."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate

import numpy as np

from spanscore.annotation.spans import Span
from spanscore.annotation.text_arrays import Texts

Extent = tuple[int, int]


def tokenize(text: str, breaks: Iterable[int] = ()) -> list[Extent]:
    """Words, punctuation marks and single characters of unspaced scripts, cut at each break."""
    starts, ends = Texts([text]).tokens(np.clip(np.fromiter(breaks, np.int64), 0, len(text)))
    return list(zip(starts.tolist(), ends.tolist(), strict=True))


def join_tokens(tokens: Sequence[str], separator: str) -> tuple[str, list[Extent]]:
    """The tokens as a text, and where each stands in it."""
    starts = accumulate((len(token) + len(separator) for token in tokens), initial=0)
    extents = [(start, start + len(token)) for start, token in zip(starts, tokens, strict=False)]
    return separator.join(tokens), extents


def find_tokens(text: str, tokens: Sequence[str]) -> list[Extent] | None:
    """Where the given tokens stand in the text, if they spell it."""
    extents, end = [], 0
    for token in tokens:
        start = text.find(token, end)
        if start < 0 or text[end:start].strip():
            return None
        end = start + len(token)
        extents.append((start, end))
    return None if text[end:].strip() else extents


def trim(text: str, start: int, end: int) -> Extent:
    """The extent without whitespace at its edges."""
    # No slice is taken, since thousands of long spans may overlap.
    end = max(start, min(end, len(text)))
    while start < end and text[start].isspace():
        start += 1
    while start < end and text[end - 1].isspace():
        end -= 1
    return start, end


class TokenGrid:
    """Places character spans on tokens. Whitespace at the edge of either does not count."""

    def __init__(self, text: str, extents: Sequence[Extent]) -> None:
        self._text = text
        trimmed = [(index, *trim(text, *extent)) for index, extent in enumerate(extents)]
        solid = [token for token in trimmed if token[1] < token[2]]
        self._index = [index for index, _, _ in solid]
        self._starts = [start for _, start, _ in solid]
        self._ends = [end for _, _, end in solid]

    def place(self, span: Span) -> tuple[Span, bool]:
        """The tokens that the span touches, and whether it covers exactly those."""
        start, end = trim(self._text, span.start, span.end)
        first, last = bisect_right(self._ends, start), bisect_left(self._starts, end) - 1
        if start == end or first > last:
            return span._moved(0, 0), False
        exact = self._starts[first] == start and self._ends[last] == end
        extent = None if exact else (start, end)
        return span._moved(self._index[first], self._index[last] + 1, extent), exact

    def place_all(self, spans: Iterable[Span]) -> tuple[list[Span], list[Span]]:
        """The spans that fit the tokens, and the loose ones that cut a token or touch none."""
        surest_first = sorted(spans, key=lambda span: -(span.confidence or 0))
        placed = [self.place(span) for span in dict.fromkeys(surest_first)]
        return [s for s, exact in placed if exact], [s for s, exact in placed if not exact]
