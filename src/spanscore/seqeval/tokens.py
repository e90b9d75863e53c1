"""One tag as seqeval sees it, and the classes that name a scheme."""

from __future__ import annotations

import enum
from typing import ClassVar

from spanscore.errors import InputError, listing, quoted


class Prefix(enum.Flag):
    I = 1  # noqa: E741
    O = 2  # noqa: E741
    B = 4
    E = 8
    S = 16
    U = 32
    L = 64
    ANY = 127


class Tag(enum.Flag):
    SAME = 1
    DIFF = 2
    ANY = 3


Prefixes = dict(Prefix.__members__)
Patterns = set[tuple[Prefix, Prefix, Tag]]


def _steps(text: str) -> Patterns:
    """`BI=` is B then I of the same type, `BI!` of another and `BI` of any. `*` is any letter."""
    letters, types = Prefixes | {"*": Prefix.ANY}, {"=": Tag.SAME, "!": Tag.DIFF, "": Tag.ANY}
    return {(letters[step[0]], letters[step[1]], types[step[2:]]) for step in text.split()}


class Token:
    """A tag, split into its `prefix` and its type, which seqeval calls `tag`.

    A scheme is a subclass. `allowed_prefix` has its letters. `start_patterns`, `inside_patterns`
    and `end_patterns` have the steps between two tags that start, continue and end a mention.
    """

    allowed_prefix: ClassVar[Prefix] = Prefix.ANY
    start_patterns: ClassVar[Patterns] = set()
    inside_patterns: ClassVar[Patterns] = set()
    end_patterns: ClassVar[Patterns] = set()

    def __init__(self, token: str, suffix: bool = False, delimiter: str = "-") -> None:
        letter, rest = (token[-1], token[:-1]) if suffix else (token[0], token[1:])
        self.token, self.prefix, self.tag = token, Prefixes[letter], rest.strip(delimiter) or "_"

    def __repr__(self) -> str:
        return self.token

    def is_valid(self) -> bool:
        """True, or an `InputError` if the scheme lacks this letter."""
        if self.prefix not in self.allowed_prefix:
            allowed = (name for name, prefix in Prefixes.items() if prefix in self.allowed_prefix)
            raise InputError(
                f"{quoted(self.token)} is not a tag of {type(self).__name__}, whose letters are "
                f"{listing(allowed)}. Name the scheme that the tags use."
            )
        return True

    def is_start(self, prev: Token) -> bool:
        """Whether a mention starts here, after `prev`."""
        return self.check_patterns(prev, self.start_patterns)

    def is_inside(self, prev: Token) -> bool:
        """Whether this continues the mention of `prev`."""
        return self.check_patterns(prev, self.inside_patterns)

    def is_end(self, prev: Token) -> bool:
        """Whether a mention ends with `prev`."""
        return self.check_patterns(prev, self.end_patterns)

    def check_tag(self, prev: Token, cond: Tag) -> bool:
        """Whether the two types are the same or differ, as `cond` asks."""
        return (Tag.SAME if prev.tag == self.tag else Tag.DIFF) in cond

    def check_patterns(self, prev: Token, patterns: Patterns) -> bool:
        """Whether the step from `prev` to this tag is one of `patterns`."""
        return any(
            prev.prefix in before and self.prefix in after and self.check_tag(prev, types)
            for before, after, types in patterns
        )


class IOB1(Token):
    """`B` only between neighbours of one type."""

    allowed_prefix = Prefix.I | Prefix.O | Prefix.B
    start_patterns = _steps("OI BI II! IB= BB=")
    inside_patterns = _steps("BI= II=")
    end_patterns = _steps("IO IB II! BO BI! BB=")


class IOB2(Token):
    """`B` at the start of every mention."""

    allowed_prefix = IOB1.allowed_prefix
    start_patterns = _steps("*B")
    inside_patterns = IOB1.inside_patterns
    end_patterns = _steps("IO IB II! BO BB BI!")


class IOE1(Token):
    """`E` only between neighbours of one type."""

    allowed_prefix = Prefix.I | Prefix.O | Prefix.E
    start_patterns = _steps("OI EI II! EE=")
    inside_patterns = _steps("II= IE=")
    end_patterns = _steps("IO II! IE! EI= EE=")


class IOE2(Token):
    """`E` at the end of every mention."""

    allowed_prefix = IOE1.allowed_prefix
    start_patterns = _steps("OI OE EI EE II! IE!")
    inside_patterns = IOE1.inside_patterns
    end_patterns = _steps("E*")


class IOBES(Token):
    """Begin, inside, end and single."""

    allowed_prefix = IOB1.allowed_prefix | Prefix.E | Prefix.S
    start_patterns = _steps("*B *S")
    inside_patterns = _steps("BI= BE= II= IE=")
    end_patterns = _steps("E* S*")


class BILOU(Token):
    """Begin, inside, last and unit."""

    allowed_prefix = IOB1.allowed_prefix | Prefix.L | Prefix.U
    start_patterns = _steps("*B *U")
    inside_patterns = _steps("BI= BL= II= IL=")
    end_patterns = _steps("L* U*")
