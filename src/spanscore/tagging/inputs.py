"""What a system is given."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import repeat

from spanscore.annotation.characters import Extent, find_tokens, join_tokens
from spanscore.annotation.corpus import Corpus

Sentences = Sequence[list[str]]


class CutTokens(list[str]):
    """Tokens that keep the raw text which they were cut from."""

    def __init__(self, tokens: list[str], text: str) -> None:
        super().__init__(tokens)
        self.text = text


def sentences_of(corpus: Corpus) -> Sentences:
    rows = zip(corpus.tokens(), corpus.texts or repeat(None), strict=False)
    return [tokens if text is None else CutTokens(tokens, text) for tokens, text in rows]


def text_of(tokens: Sequence[str], separator: str) -> tuple[str, list[Extent]]:
    """The raw text if it is known, or else the tokens joined, and where each token stands in it."""
    if isinstance(tokens, CutTokens) and (extents := find_tokens(tokens.text, tokens)):
        return tokens.text, extents
    return join_tokens(tokens, separator)
