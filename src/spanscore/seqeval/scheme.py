"""The names of `seqeval.scheme`: the schemes, and the mentions that tags hold in strict mode."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import chain, groupby, pairwise
from typing import Any

from spanscore.annotation.decoding import decode
from spanscore.annotation.schemes import read_alphabet, scheme_name
from spanscore.annotation.spans import Span
from spanscore.annotation.tags import Tags
from spanscore.errors import InputError, listing, quoted, setting
from spanscore.scoring.tag_input import as_rows, as_sentences
from spanscore.seqeval.tokens import (
    BILOU,
    IOB1,
    IOB2,
    IOBES,
    IOE1,
    IOE2,
    Prefix,
    Prefixes,
    Tag,
    Token,
)

__all__ = [
    "BILOU",
    "IOB1",
    "IOB2",
    "IOBES",
    "IOE1",
    "IOE2",
    "Entities",
    "Entity",
    "Prefix",
    "Prefixes",
    "Tag",
    "Token",
    "Tokens",
    "auto_detect",
]

# The letters that tags must have, for a scheme to be recognised.
_MARKS = {IOB2: {"B"}, IOE2: {"E"}, IOBES: {"B", "E"}, BILOU: {"B", "L"}}
_OF_SINGLE_TOKENS = {"S": IOBES, "U": BILOU}


@dataclass(unsafe_hash=True, repr=False)
class Entity:
    """A mention over `[start, end)`."""

    sent_id: int | None
    start: int
    end: int
    tag: str

    def __repr__(self) -> str:
        return f"({', '.join(map(str, self.to_tuple()))})"

    def to_tuple(self) -> tuple[int | None, str, int, int]:
        return self.sent_id, self.tag, self.start, self.end


class Tokens:
    """The tags of one sentence."""

    def __init__(
        self,
        tokens: Sequence[str],
        scheme: type[Token],
        suffix: bool = False,
        delimiter: str = "-",
        sent_id: int | None = None,
    ) -> None:
        self._tags, self._reading = as_sentences(tokens, "tokens"), (scheme, suffix, delimiter)
        self.outside_token = scheme("O", suffix, delimiter)
        self.sent_id = sent_id

    @cached_property
    def tokens(self) -> list[Token]:
        scheme, suffix, delimiter = self._reading
        return [scheme(tag, suffix, delimiter) for tag in self._tags]

    @property
    def extended_tokens(self) -> list[Token]:
        return [*self.tokens, self.outside_token]

    @property
    def entities(self) -> list[Entity]:
        if not is_custom(self._reading[0]):
            with suppress(InputError, TypeError):  # the whole sentence then says where the fault is
                return list(self._by_stretches())
        (spans,) = strict_spans([self._tags], *self._reading)
        return [Entity(self.sent_id, *span) for span in spans]

    def _by_stretches(self) -> Iterator[Entity]:
        """Arrays cost too much for one sentence, but the stretches between its Os recur."""
        at = 0
        reading: Any = self._reading  # mypy takes a class for unhashable
        for is_outside, group in groupby(self._tags, lambda tag: tag == "O"):
            stretch = tuple(group)
            for start, end, label in () if is_outside else _spans_of(stretch, reading):
                yield Entity(self.sent_id, at + start, at + end, label)
            at += len(stretch)


class Entities:
    """The well-formed mentions of each sentence."""

    def __init__(
        self, sequences: Any, scheme: type[Token], suffix: bool = False, delimiter: str = "-"
    ) -> None:
        self.entities = [
            [Entity(index, *span) for span in spans]
            for index, spans in enumerate(strict_spans(sequences, scheme, suffix, delimiter))
        ]

    def filter(self, tag_name: str) -> set[Entity]:
        return {entity for entity in chain(*self.entities) if entity.tag == tag_name}

    @property
    def unique_tags(self) -> set[str]:
        return {entity.tag for entity in chain(*self.entities)}


def auto_detect(sequences: Any, suffix: bool = False, delimiter: str = "-") -> type[Token]:
    """IOB2, IOE2, IOBES or BILOU, by the letters that occur."""
    tags = set(chain.from_iterable(as_rows(sequences, "sequences")))
    letters = {str(tag)[-1:] if suffix else str(tag)[:1] for tag in tags}
    for letter, scheme in _OF_SINGLE_TOKENS.items():
        if letters == {letter}:
            return scheme
    for marked, marks in _MARKS.items():
        allowed = {name for name, prefix in Prefixes.items() if prefix in marked.allowed_prefix}
        if marks <= letters <= allowed:
            return marked
    raise InputError(
        f"The letters {listing(map(quoted, sorted(letters)))} do not tell the scheme. "
        f"Name it with {setting('scheme')}."
    )


def is_custom(scheme: object) -> bool:
    """Whether this is a subclass of `Token` that a program defined, with patterns of its own."""
    is_scheme = isinstance(scheme, type) and hasattr(scheme, "start_patterns")
    return is_scheme and scheme.__module__ not in (Token.__module__, "seqeval.scheme")


def strict_spans(
    sequences: Any, scheme: type[Token], suffix: bool, delimiter: str = "-"
) -> Sequence[Sequence[Span]]:
    rows = as_rows(sequences, "sequences")
    if is_custom(scheme):
        return [
            list(_by_patterns([scheme(tag, suffix, delimiter) for tag in ("O", *row, "O")]))
            for row in rows
        ]
    tags = Tags.from_rows(rows)
    if delimiter != "-":
        split = [Token(name, suffix, delimiter) for name in tags.names]
        names = ("O" if t.prefix is Prefix.O else f"{t.prefix.name}-{t.tag}" for t in split)
        tags, suffix = replace(tags, names=tuple(names)), False
    alphabet = read_alphabet(tags, "sequences", scheme_name("scheme", scheme or "auto"), suffix)
    return decode(tags, alphabet, "sequences", "discard")[0].rows()


@lru_cache(4096)
def _spans_of(tags: tuple[str, ...], reading: Any) -> Sequence[Span]:
    return strict_spans([tags], *reading)[0]


def _by_patterns(tokens: Sequence[Token]) -> Iterator[Span]:
    """`tokens` have an O at each end."""
    start = None
    for position, (before, token) in enumerate(pairwise(tokens)):
        token.is_valid()
        if start is not None and not token.is_inside(before):
            if token.is_end(before):
                yield Span(start, position, tokens[start + 1].tag)
            start = None
        if start is None and token.is_start(before):
            start = position
