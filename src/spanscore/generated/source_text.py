"""The sentence that a model was given, folded so that its answers can be found in it."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

from spanscore.annotation.characters import TokenGrid, find_tokens, tokenize
from spanscore.annotation.folding import fold, separator_for
from spanscore.annotation.spans import Span


class SourceText:
    """The sentence that the model was asked to copy. `text` is its raw text, if that is known.

    The given tokens were then cut at the references, so only the text's own decide on a place.
    """

    def __init__(self, tokens: Sequence[str], text: str | None = None) -> None:
        self._grid = None
        if text is not None and (extents := find_tokens(text, tokens)):
            self._grid = TokenGrid(text, extents)
            tokens = [text[start:end] for start, end in tokenize(text)]
        self.tokens = tokens
        self.text = separator_for(tokens).join(tokens) if text is None else text
        pieces = list(map(fold, tokens))
        self.folded = "".join(pieces)
        self.edges = list(accumulate(map(len, pieces), initial=0))
        self._edge_set = set(self.edges)
        self._occurrences: dict[str, list[int]] = {}

    def occurrences(self, folded: str) -> list[int]:
        if folded not in self._occurrences:
            found, at = [], self.folded.find(folded) if folded else -1
            while at >= 0:
                found.append(at)
                at = self.folded.find(folded, at + 1)
            self._occurrences[folded] = found
        return self._occurrences[folded]

    def folded_position(self, character: int) -> int:
        return self._positions[min(character, len(self.text))]

    @cached_property
    def _positions(self) -> list[int]:
        return list(accumulate(map(len, map(fold, self.text)), initial=0))

    def place(self, start: int, end: int, label: str) -> tuple[Span, bool]:
        """A folded range on the given tokens, and whether it has a place there.

        In a raw text, any characters are a place: a mention that cuts a token has its extent.
        """
        if self._grid is None:
            return Span(*self.token_range(start, end), label), self.is_whole_tokens(start, end)
        positions = self._positions
        first, stop = bisect_right(positions, start) - 1, bisect_left(positions, end)
        span, _ = self._grid.place(Span(first, stop, label))
        return span, (positions[first], positions[stop]) == (start, end)

    def is_whole_tokens(self, start: int, end: int) -> bool:
        return start in self._edge_set and end in self._edge_set

    def token_range(self, start: int, end: int) -> tuple[int, int]:
        """The tokens that a folded range touches, without blank ones at its edges."""
        return bisect_right(self.edges, start) - 1, bisect_left(self.edges, end)
