"""What a system is given. None of it depends on the references.

A corpus that came as raw text has tokens that were cut at its mentions. Those are for scoring only.
"""

from __future__ import annotations

from collections.abc import Sequence

from spanscore.annotation.characters import Extent, join_tokens, tokenize
from spanscore.annotation.corpus import Corpus

Sentences = Sequence[list[str]]


class RawText(list[str]):
    """A text, as the list of tokens that the text alone gives."""

    def __init__(self, text: str) -> None:
        self.text, self.extents = text, tokenize(text)
        super().__init__(text[start:end] for start, end in self.extents)


def sentences_of(corpus: Corpus) -> Sentences:
    if corpus.texts is None:
        return corpus.tokens()
    return [RawText(text) for text, _ in corpus.spelt()]


def text_of(tokens: Sequence[str], separator: str) -> tuple[str, list[Extent]]:
    """The raw text if it is known, or else the tokens joined, and where each token stands in it."""
    if isinstance(tokens, RawText):
        return tokens.text, tokens.extents
    return join_tokens(tokens, separator)
