"""What the runner needs from a system, and what it tells the system about the task."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any

from spanscore.annotation.characters import Extent, find_tokens, join_tokens
from spanscore.annotation.corpus import Corpus
from spanscore.protocols.predictions import Raw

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


@dataclass(frozen=True)
class Task:
    """A prompt draws its examples from `training` with `seed`, and asks for `output_format`."""

    types: tuple[str, ...]
    per_character: bool
    training: Callable[[], Corpus]
    seed: int = 0
    output_format: str = "markup"


@dataclass(frozen=True)
class Setup:
    """What a predictor will do for one task.

    `details` are recorded, and a run resumes only if they are equal. `types` are the ones that it
    can predict, if it knows them. A system that writes text gives its `output_format`.
    """

    details: dict[str, Any] = field(default_factory=dict)
    types: tuple[str, ...] | None = None
    scheme: str | None = None
    output_format: str | None = None


class Predictor:
    name: str
    # Whether equal `Setup.details` prove that two predictors are the same system.
    is_identified = True

    def prepare(self, task: Task) -> Setup:
        raise NotImplementedError

    def predict(self, sentences: Sentences) -> Iterator[tuple[int, Raw]]:
        """Each sentence's position with its raw prediction, in any order.

        A sentence that could not be predicted has only a `failure`.
        """
        raise NotImplementedError
