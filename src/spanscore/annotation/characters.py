"""Between character offsets in a text and its tokens."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise

from spanscore.annotation.spans import Span

Extent = tuple[int, int]

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
_PIECE = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+|\S")
_JOINERS = "\u200c\u200d"


def tokenize(text: str, breaks: Iterable[int] = ()) -> list[Extent]:
    """Words, punctuation marks and single characters of unspaced scripts, cut at each break."""
    cuts = sorted(set(breaks))
    tokens: list[Extent] = []
    for start, end in _words(text):
        edges = [start, *cuts[bisect_right(cuts, start) : bisect_left(cuts, end)], end]
        tokens += pairwise(edges)
    return tokens


def _words(text: str) -> Iterator[Extent]:
    # `re` takes combining marks for punctuation, which would shred Indic and Arabic words.
    start = end = -1
    after_mark = False
    for piece in _PIECE.finditer(text):
        first = piece[0][0]
        is_mark = first in _JOINERS or unicodedata.category(first)[0] == "M"
        if piece.start() != end or not (is_mark or (after_mark and first.isalnum())):
            if end >= 0:
                yield start, end
            start = piece.start()
        end, after_mark = piece.end(), is_mark
    if end >= 0:
        yield start, end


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
