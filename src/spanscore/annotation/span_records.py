"""What a span is, in any of the shapes that programs pass and tools export."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain, pairwise
from numbers import Real
from typing import Any, NamedTuple

from spanscore.annotation.arrays import as_builtin
from spanscore.annotation.folding import find_named
from spanscore.annotation.spans import (
    Extent,
    Fragments,
    Span,
    extent_of,
    join_fragments,
    kind_of,
    span_over,
    with_extras,
)
from spanscore.errors import InputError, quoted, setting

Named = tuple[str, ...] | None

_EDGES = ("offset", "position", "pos", "char", "index", "idx")
_STARTS = (
    *("start", "startoffset", "begin", "beginoffset", "charstart", "spanstart", "spanbegin"),
    *(f"start{word}" for word in _EDGES),
)
_ENDS = ("end", "charend", "spanend", *(f"end{word}" for word in _EDGES))
_LENGTHS = ("length", "len")
LABELS = ("label", "entitygroup", "entitytype", "type", "tag", "labels", "category")
# The first two are always the span's text. A tokenizer may have respelt the next ones, and the
# last ones may be something else, such as a name in a knowledge base.
EXACT = ("text", "entityvalue")
RESPELT = ("word", "mention", "surface", "entitytext", "spantext", "mentiontext", "chunk")
_UNCERTAIN = ("entity", "value", "name", "surfaceform", "span", "snippet", "quote", "substring")
COPIES = (*EXACT, *RESPELT, *_UNCERTAIN)
FRAGMENT_KEYS = frozenset(("fragments", "offsets", "spans", "segments", "locations", "ranges"))
MAX_POSITION = 2**53
_FORMS = "Write a span as (start, end, label) or as a mapping with those keys."


class Keys(NamedTuple):
    start: Any
    end: Any
    label: Any
    copy: str | None = None
    is_length: bool = False


@lru_cache(256)
def keys_among(keys: tuple[Any, ...], named: Named) -> Keys:
    names = [key for key in keys if isinstance(key, str)]

    def first(known: Sequence[str]) -> str | None:
        return next(iter(find_named(names, known)), None)

    chosen: Sequence[str | None] = named or ()
    if not named or not set(named) <= set(names):
        # Beside a copy, as in Rasa, `entity` is the label. Beside `word` it is a token's tag.
        label = first(LABELS) or (first(("entity",)) if {"value", "text"} & {*names} else None)
        chosen = first(_STARTS), first(_ENDS), label
        if not chosen[1] and first(_LENGTHS):
            chosen = first((*_STARTS, "offset")), first(_LENGTHS), label
    is_length = bool(find_named([chosen[1] or ""], _LENGTHS))
    names = [name for name in names if name not in chosen]
    return Keys(chosen[0], chosen[1], chosen[2], first(COPIES), is_length)


def opened(value: Any) -> Any:
    """With what it holds in objects and pairs under keys such as `span.begin` and `span.1`."""
    if not isinstance(value, Mapping) or "start" in value:
        return value
    found = dict(value)
    for key, held in value.items():
        if isinstance(held, Mapping):
            found |= {f"{key}.{name}": inner for name, inner in held.items()}
        elif isinstance(held, list) and list(map(type, held)) == [int, int]:
            found |= {f"{key}.1": held[0], f"{key}.2": held[1]}
    return found


def keys_of(value: Any, named: Named) -> Keys | None:
    if isinstance(value, Mapping):
        return keys_among(tuple(key for key in value if value[key] is not None), named)
    if not isinstance(value, (list, tuple)) or len(value) < 3:
        return None
    if named and set(named) <= set(map(str, range(1, len(value) + 1))):
        start, end, label = (int(number) - 1 for number in named)
        if type(as_whole(value[start])) is type(as_whole(value[end])) is int:
            return Keys(start, end, label)
    return Keys(1, 2, 0) if list(map(type, value)) == [str, int, int] else Keys(0, 1, 2)


def span_fields(value: Any, named: Named = None) -> tuple[Any, Any, Any]:
    """The start, end and label, each `None` if it is not found."""
    if (keys := keys_of(value := opened(value), named)) is None:
        return None, None, None
    start, end, label = (None if key is None else value[key] for key in keys[:3])
    start, end = as_whole(start), as_whole(end)
    if start is end is None and (fragments := fragments_in(value)):
        return fragments[0][0], max(end for _, end in fragments), label
    return start, start + end if keys.is_length and type(start) is type(end) is int else end, label


def is_span(value: Any, named: Named = None) -> bool:
    start, end, label = span_fields(value, named)
    return type(start) is type(end) is int and isinstance(label, (str, list))


class StatedSpan(NamedTuple):
    """A span as it is written. Its ends may be inclusive, so its fragments are not yet joined."""

    fragments: Sequence[Extent]
    labels: list[str]
    confidence: float | None


class IncompleteSpan(InputError):
    """It lacks a label, or whole numbers for start and end."""


def parse_span(
    value: Any, label_names: Mapping[int, str], named: Named = None, shortest: int = 1
) -> StatedSpan:
    """An error's message goes on from the value, as in "... has no label"."""
    if not isinstance(value := as_builtin(value), (Mapping, list, tuple)):
        raise IncompleteSpan(f"is not a span. {_FORMS} Each sentence has a list of them.")
    start, end, label = span_fields(value, named)
    if not (named or isinstance(value, Mapping) or isinstance(label, str)):
        if len(value) != 3 and confidence_in(value) is None:  # such as [id, start, end, label]
            raise IncompleteSpan(f"is not a span. {_FORMS} Each sentence has a list of them.")
    if label is None and isinstance(value, Mapping) and "entity" in value:
        raise IncompleteSpan("is a token, not a mention. Set the pipeline's aggregation_strategy.")
    if (fragments := fragments_in(value)) is None:
        raise InputError("has unreadable fragments. Write them as [[start, end], [start, end]].")
    if not type(start) is type(end) is int:
        raise IncompleteSpan(f"needs whole numbers for start and end. {_FORMS}")
    for left, right in fragments or [(start, end)]:
        if not 0 <= left <= right - shortest < MAX_POSITION:
            raise InputError(
                f"has start {left} and end {right}. Spans are half-open with 0 <= start < end; "
                "if your ends are inclusive, add 1."
            )
    if fragments and (start, end) != (fragments[0][0], max(right for _, right in fragments)):
        raise InputError(
            "has a start and an end that are not those of its fragments. Give the start of the "
            "first and the end of the last, or leave them out."
        )
    labels = label if isinstance(label := as_builtin(label), list) and label else [label]
    names = [_type_name(label, label_names) for label in labels]
    return StatedSpan(fragments or [(start, end)], names, confidence_in(value))


def listed_spans(row: Any, where: str, text: Callable[[], str]) -> list[Any]:
    """The values in a sentence's list of spans, without a pipeline's labels on space marks."""
    row = _from_columns(as_builtin(row))
    if isinstance(row, (str, bytes, Mapping)) or not isinstance(row, Iterable):
        raise InputError(
            f"{where}: {quoted(row)} does not have the form of a list of spans. Give each "
            "sentence one, which is empty where it has no mentions."
        )
    return [value for value in row if not (type(value) is dict and _is_blank(value, text))]


def read_span_row(
    row: Any, where: str, labels: Mapping[int, str] | None = None, text: str = ""
) -> list[Span]:
    """The spans of one sentence. `labels` names the types that are given as ids."""
    spans = []
    for index, value in enumerate(listed_spans(row, where, lambda: text)):
        if span := _plain_span(value):
            spans.append(span)
            continue
        try:
            fragments, names, confidence = parse_span(value, labels or {})
        except InputError as error:
            raise InputError(f"{where}, span {index}: {quoted(value, 120)} {error}") from None
        spans += [span_over(fragments, name, confidence=confidence) for name in names]
    return spans


def _plain_span(value: Any) -> Span | None:
    """The usual forms, several times as fast. Anything else is left to `parse_span`."""
    if type(value) is dict and FRAGMENT_KEYS.isdisjoint(value):
        start, end, confidence = value.get("start", ""), value.get("end", ""), confidence_in(value)
        label = value.get("label", value.get("entity_group"))
    elif type(value) in (tuple, list, Span) and len(value) == 3:
        (start, end, label), confidence = value, getattr(value, "confidence", None)
    else:
        return None
    is_sound = type(start) is type(end) is int and 0 <= start < end < MAX_POSITION
    if is_sound and type(label) is str and (label := label.strip()):
        return Span(start, end, label, confidence)
    return None


def fragments_in(value: Any) -> list[Extent] | None:
    """Sorted. The list is empty if the span has none, and `None` if they are not pairs."""
    if isinstance(value, Span):
        return list(value.fragments)
    if not isinstance(value, Mapping) or FRAGMENT_KEYS.isdisjoint(value):
        return []
    if value.get("fragments") is not None:
        return _extents_in(value["fragments"])
    keys = keys_of(value, None)
    if keys is None or keys.start is keys.end is None:
        return _extents_in(value.get("offsets")) or []  # as BigBIO writes a mention
    # The other keys may hold anything, so they count only where they end as the span does.
    ends = as_whole(value.get(keys.start)), as_whole(value.get(keys.end))
    for key in filter(FRAGMENT_KEYS.__contains__, value):
        pairs = _extents_in(value[key])
        if pairs and (pairs[0][0], pairs[-1][1]) == ends and are_fragments(pairs, key):
            return pairs
    return []


def are_fragments(pairs: Sequence[Extent], key: str) -> bool:
    """Under `offsets` they may be a mention's words, which leave out only the spaces."""
    space = int(key == "offsets")
    return any(start - end > space for (_, end), (start, _) in pairwise(pairs))


def _extents_in(written: Any) -> list[Extent] | None:
    if not isinstance(written := _from_columns(as_builtin(written)), (list, tuple)):
        return None
    fragments = []
    for pair in map(as_builtin, written):
        pair = span_fields(pair)[:2] if isinstance(pair, Mapping) else pair
        edges = tuple(map(as_whole, pair)) if isinstance(pair, (list, tuple)) else ()
        if list(map(type, edges)) != [int, int]:
            return None
        fragments.append(edges)
    return sorted(fragments)


def _type_name(label: Any, label_names: Mapping[int, str]) -> str:
    if not isinstance(label, str):
        if not hasattr(label, "__index__"):
            raise IncompleteSpan(f"has no label. {_FORMS}")
        if int(label) not in label_names:
            raise InputError(f"has the id {label} for a label. Name it with {setting('labels')}.")
        label = label_names[int(label)]
    if not label.strip():
        raise InputError("has an empty label. Give it a type name.")
    return str(label).strip()


def _from_columns(row: Any) -> Any:
    """datasets 3 stores a list of objects as a mapping of lists."""
    if type(row) is list or not isinstance(row, Mapping):
        return row
    columns = list(map(as_builtin, row.values()))
    if all(isinstance(column, list) for column in columns) and len(set(map(len, columns))) <= 1:
        return [dict(zip(row, values, strict=True)) for values in zip(*columns, strict=True)]
    return row


def _is_blank(value: Mapping[str, Any], text: Callable[[], str]) -> bool:
    word = value.get("word")
    if "entity_group" not in value or not isinstance(word, str) or word.strip():
        return False
    start, end = as_builtin(value.get("start")), as_builtin(value.get("end"))
    return type(start) is type(end) is int and (start == end or text()[start:end].isspace())


def confidence_in(value: Any) -> float | None:
    """A span's `confidence` or `score` if that is a number, or its fourth entry if that is a share.

    The range of the first two is checked only where they are used: a `score` may be a logit.
    """
    if isinstance(value, Mapping):
        stated = value.get("confidence")
        return _number(value.get("score") if stated is None else stated)
    if len(value) == 4 and isinstance(share := as_builtin(value[3]), Real):
        return _number(share) if 0 <= float(share) <= 1 else None
    return getattr(value, "confidence", None)


def _number(value: Any) -> float | None:
    if value is None or isinstance(value := as_builtin(value), bool):
        return None
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def as_whole(value: Any) -> Any:
    """Data frames and sheets turn whole numbers into floats or text."""
    if type(value) is int:
        return value
    value = as_builtin(value)
    is_digits = isinstance(value, str) and value.isascii() and value.isdigit() and len(value) < 16
    return int(value) if is_digits or (isinstance(value, float) and value.is_integer()) else value


def span_records(spans: Iterable[Span]) -> list[dict[str, Any]]:
    return [s._asdict() | without_none(kind=kind_of(s), confidence=s.confidence) for s in spans]


def with_kinds(spans: list[Span], values: Sequence[Any]) -> list[Span]:
    """The spans that were read from these values, with the kinds that `span_records` wrote."""
    kinds = [value.get("kind") if type(value) is dict else None for value in values]
    if len(kinds) != len(spans) or not any(kinds):
        return spans
    pairs = zip(spans, kinds, strict=True)
    return [with_extras(span, kind=kind) if type(kind) is str else span for span, kind in pairs]


def unplaced_records(loose: Iterable[Span]) -> list[dict[str, Any]]:
    """`touches` and `characters` list the start and the end of each fragment in turn."""
    return [
        without_none(
            label=span.label,
            touches=list(chain(*span.fragments)) if span.start < span.end else None,
            characters=list(chain(*extent_of(span) or ())) or None,
            confidence=span.confidence,
        )
        for span in loose
    ]


def read_unplaced(values: Any, where: str) -> list[Span]:
    with suppress(AttributeError, KeyError, TypeError, ValueError):
        return [
            span_over(
                _pairs(value.get("touches", (0, 0))),
                _type_name(value["label"], {}),
                confidence=confidence_in(value),
                extent=_pairs(value.get("characters", ())) or None,
            )
            for value in values
        ]
    raise InputError(f"{where}: {quoted(values)} is not a list of unplaced mentions with labels.")


def _pairs(edges: Sequence[int]) -> Fragments:
    if not all(type(edge) is int and 0 <= edge < 2**31 for edge in edges):
        raise TypeError
    if list(edges) != sorted(edges):
        raise ValueError
    return join_fragments(zip(edges[::2], edges[1::2], strict=True))


def without_none(**values: Any) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}
