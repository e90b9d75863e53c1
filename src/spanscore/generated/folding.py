"""Text reduced to what a model must keep for a mention to be the same mention."""

from __future__ import annotations

import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

_LOOKALIKES = str.maketrans(
    dict.fromkeys("'`\u2018\u2019\u201a\u201c\u201d\u201e\u00ab\u00bb\u2032", '"')
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-")
)


class _Folds(dict[int, str]):
    def __missing__(self, code: int) -> str:
        plain = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", chr(code)).casefold())
        self[code] = "".join(plain.translate(_LOOKALIKES).split())
        return self[code]


_FOLDS = _Folds()


def fold(text: str) -> str:
    """Without whitespace, case, and the differences between kinds of quotes and dashes."""
    return text.translate(_FOLDS)


def separator_for(tokens: Sequence[str]) -> str:
    """Characters are written side by side, and words with spaces."""
    return "" if tokens and max(map(len, tokens)) == 1 else " "


class Source:
    """The sentence that the model was asked to copy. `text` is its raw text, if that is known."""

    def __init__(self, tokens: Sequence[str], text: str | None = None) -> None:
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
        return list(accumulate((len(_FOLDS[ord(own)]) for own in self.text), initial=0))

    def is_whole_tokens(self, start: int, end: int) -> bool:
        return start in self._edge_set and end in self._edge_set

    def token_range(self, start: int, end: int) -> tuple[int, int]:
        """The tokens that a folded range touches, without blank ones at its edges."""
        return bisect_right(self.edges, start) - 1, bisect_left(self.edges, end)
