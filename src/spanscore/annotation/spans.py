"""A mention as a type and a set of positions."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from spanscore.errors import InputError

Extent = tuple[int, int]
Fragments = tuple[Extent, ...]

# Each extra column of a `SpanTable`, and the attribute in which a `Span` holds its value.
EXTRAS = {
    "confidence": "confidence",
    # Those of a discontinuous mention.
    "fragments": "_fragments",
    # The characters of a prediction that cuts a token, as fragments. Its tokens cannot tell them.
    "extent": "_characters",
    # The words of a generated mention, for each time that the model wrote it.
    "written": "_written",
    # ACE's kind of mention: a name, a noun phrase or a pronoun.
    "kind": "_kind",
}


def join_fragments(fragments: Iterable[Sequence[int]], text: str = "") -> Fragments:
    """Sorted, and joined where they touch, overlap, or have only whitespace of `text` between."""
    joined: list[Extent] = []
    for start, end in sorted(map(tuple, fragments)):
        if joined and (start <= joined[-1][1] or text[joined[-1][1] : start].isspace()):
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return tuple(joined)


def hull(fragments: Fragments) -> Extent:
    return fragments[0][0], fragments[-1][1]


class _Triple(NamedTuple):
    start: int
    end: int
    label: str


class Span(_Triple):
    """A mention of one type, over tokens or characters. It unpacks as `(start, end, label)`.

    Two spans are equal if they have the same label and cover the same positions.

    Attributes:
        start: The first position, counted from 0.
        end: The position after the last one.
        label: The type.
        confidence: How sure a prediction is, from 0 to 1, or `None`. It does not affect equality.

    Example:
        >>> spanscore.Span(0, 2, "PER", confidence=0.9) == (0, 2, "PER")
        True
        >>> spanscore.Span(0, 4, "ADR", fragments=[(0, 1), (3, 4)]).fragments
        ((0, 1), (3, 4))
    """

    confidence: float | None = None
    _fragments: Fragments | None = None
    _characters: Fragments | None = None
    _written: tuple[str, ...] | None = None
    _kind: str | None = None

    def __new__(
        cls,
        start: int,
        end: int,
        label: str,
        confidence: float | None = None,
        fragments: Iterable[Sequence[int]] | None = None,
    ) -> Span:
        if fragments is None:
            span = tuple.__new__(cls, (start, end, label))
        else:
            span = span_over(fragments, label)
            if span[:2] != (start, end) or any(left >= right for left, right in span.fragments):
                raise InputError(
                    f"The fragments {span.fragments} do not run from {start} to {end}, or one is "
                    "empty. Give the start of the first and the end of the last."
                )
        if confidence is not None:
            span.confidence = confidence
        return span

    @property
    def fragments(self) -> Fragments:
        """The `(start, end)` of each stretch, in order. A discontinuous mention has several."""
        return self._fragments or (self[:2],)

    def _replace(self, **changes: Any) -> Span:
        if changes.get("fragments") is not None:
            over = span_over(changes["fragments"], self.label)
            changes = {"start": over.start, "end": over.end, **changes, "fragments": over.fragments}
        span = Span(**{**self._asdict(), "confidence": self.confidence, **changes})
        if span.fragments == self.fragments:
            span.__dict__ = {**vars(self), "confidence": span.confidence}
        return span

    __replace__ = _replace


class _Discontinuous(Span):
    """A class of its own, so that other spans hash and compare as fast as tuples do."""

    def __eq__(self, other: object) -> bool:
        is_alike = isinstance(other, _Discontinuous) and self._fragments == other._fragments
        return is_alike and tuple.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash((self._fragments, self.label))

    def __repr__(self) -> str:
        return f"Span({', '.join(f'{key}={value!r}' for key, value in self._asdict().items())})"

    def _asdict(self) -> dict[str, Any]:
        return {**super()._asdict(), "fragments": list(map(list, self.fragments))}


def span_over(fragments: Iterable[Sequence[int]], label: str, **extras: Any) -> Span:
    """The mention that covers these fragments, with any of a table's `extras`."""
    joined: Any = tuple(fragments)
    if len(joined) == 1 or len(joined := join_fragments(joined)) == 1:
        span = tuple.__new__(Span, (*joined[0], label))
    elif joined:
        span = tuple.__new__(_Discontinuous, (*hull(joined), label))
        span._fragments = joined
    else:
        raise InputError("A span needs at least one fragment.")
    for name, value in extras.items():
        if value is not None:
            setattr(span, EXTRAS[name], value)
    return span


def extent_of(span: Span) -> Fragments | None:
    return span._characters


def kind_of(span: Span) -> str | None:
    return span._kind


def with_extras(span: Span, **extras: Any) -> Span:
    changed = tuple.__new__(type(span), span)
    changed.__dict__ = vars(span) | {EXTRAS[name]: value for name, value in extras.items()}
    return changed


def moved(span: Span, fragments: Iterable[Sequence[int]], extent: Fragments | None = None) -> Span:
    """The same mention at other positions, where its old extent no longer holds."""
    found = span_over(fragments, span.label)
    if extent or vars(span):
        found.__dict__ = vars(span) | {"_fragments": found._fragments, "_characters": extent}
    return found
