"""Between character offsets in a text and its tokens."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate

import numpy as np

from spanscore.annotation.spans import Extent as Extent
from spanscore.annotation.spans import Fragments, Span, extent_of, join_fragments, moved
from spanscore.annotation.text_arrays import Texts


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


def spelt(tokens: Sequence[str], text: str | None, separator: str) -> tuple[str, list[Extent]]:
    """The text if the tokens spell it, or else the tokens joined, and where each stands."""
    extents = None if text is None else find_tokens(text, tokens)
    return join_tokens(tokens, separator) if text is None or extents is None else (text, extents)


def trim(text: str, start: int, end: int) -> Extent:
    """The extent without whitespace at its edges."""
    # No slice is taken, since thousands of long spans may overlap.
    end = max(start, min(end, len(text)))
    while start < end and text[start].isspace():
        start += 1
    while start < end and text[end - 1].isspace():
        end -= 1
    return start, end


def trimmed_fragments(text: str, fragments: Fragments) -> Fragments:
    """Without whitespace at their edges, and joined across it. Whitespace alone leaves none."""
    if len(fragments) == 1:
        start, end = trim(text, *fragments[0])
        return ((start, end),) if start < end else ()
    trimmed = (trim(text, start, end) for start, end in fragments)
    return join_fragments(((start, end) for start, end in trimmed if start < end), text)


def in_characters(span: Span, extents: Sequence[Extent]) -> Span:
    """A mention of the tokens at `extents`, over their characters."""
    whole_tokens = ((extents[start][0], extents[end - 1][1]) for start, end in span.fragments)
    return moved(span, extent_of(span) or whole_tokens)


class TokenGrid:
    """Places character spans on tokens. Whitespace at the edge of either does not count."""

    def __init__(self, text: str, extents: Sequence[Extent]) -> None:
        self._text = text
        trimmed = [(index, *trim(text, *extent)) for index, extent in enumerate(extents)]
        filled = [token for token in trimmed if token[1] < token[2]]
        self._index = [index for index, _, _ in filled]
        self._starts = [start for _, start, _ in filled]
        self._ends = [end for _, _, end in filled]

    def place(self, span: Span) -> tuple[Span, bool]:
        """The tokens that the span touches, and whether it covers exactly those."""
        characters = trimmed_fragments(self._text, span.fragments)
        touched, is_exact = [], bool(characters)
        for start, end in characters:
            first, last = bisect_right(self._ends, start), bisect_left(self._starts, end) - 1
            if first > last:
                return moved(span, [(0, 0)]), False
            touched.append((self._index[first], self._index[last] + 1))
            is_exact &= self._starts[first] == start and self._ends[last] == end
        extent = None if is_exact else characters or None
        return moved(span, touched or [(0, 0)], extent=extent), is_exact

    def place_all(self, spans: Iterable[Span]) -> tuple[list[Span], list[Span]]:
        """The spans that fit the tokens, and the loose ones that cut a token or touch none."""
        surest_first = sorted(spans, key=lambda span: -(span.confidence or 0))
        placed = [self.place(span) for span in dict.fromkeys(surest_first)]
        return [s for s, exact in placed if exact], [s for s, exact in placed if not exact]
