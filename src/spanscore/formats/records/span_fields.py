"""Finds the start, end and label of a span, in any of the shapes that tools export."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from spanscore.errors import InputError, listing, quoted, setting
from spanscore.formats.field_names import find_named
from spanscore.formats.standoff.mentions import StatedMentions, folded
from spanscore.scoring.span_input import is_pipelines_blank, read_confidence, read_span_row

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
_EXACT = ("text", "entityvalue")
_RESPELT = ("word", "mention", "surface", "entitytext", "spantext", "mentiontext")
_UNCERTAIN = ("entity", "value", "name", "surfaceform", "span", "snippet", "quote", "substring")
COPIES = (*_EXACT, *_RESPELT, *_UNCERTAIN)
_UNKNOWN_TOKENS = ("[UNK]", "<unk>", "\ufffd")
_MAX_POSITION = 2**53


class _Keys(NamedTuple):
    start: Any
    end: Any
    label: Any
    copy: str | None = None
    is_length: bool = False


@lru_cache(256)
def _keys_among(keys: tuple[Any, ...], named: Named) -> _Keys:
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
    return _Keys(chosen[0], chosen[1], chosen[2], first(COPIES), is_length)


def _opened(value: Any) -> Any:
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


def _keys_of(value: Any, named: Named) -> _Keys | None:
    if isinstance(value, Mapping):
        return _keys_among(tuple(key for key in value if value[key] is not None), named)
    if not isinstance(value, list) or len(value) < 3:
        return None
    if named and set(named) <= set(map(str, range(1, len(value) + 1))):
        start, end, label = (int(number) - 1 for number in named)
        if type(as_whole(value[start])) is type(as_whole(value[end])) is int:
            return _Keys(start, end, label)
    return _Keys(1, 2, 0) if list(map(type, value)) == [str, int, int] else _Keys(0, 1, 2)


def span_fields(value: Any, named: Named = None) -> tuple[Any, Any, Any]:
    """The start, end and label, each `None` if it is not found."""
    if (keys := _keys_of(value := _opened(value), named)) is None:
        return None, None, None
    start, end, label = (None if key is None else value[key] for key in keys[:3])
    start, end = as_whole(start), as_whole(end)
    return start, start + end if keys.is_length and type(start) is type(end) is int else end, label


def is_span(value: Any, named: Named = None) -> bool:
    start, end, label = span_fields(value, named)
    return type(start) is type(end) is int and isinstance(label, (str, list))


def copy_in(value: Any, named: Named, text: Callable[[], str]) -> str | None:
    """The span's own copy of its text."""
    key = keys.copy if (keys := _keys_of(value, named)) else None
    copy = value[key] if key else None
    if not key or not isinstance(copy, str):
        return None
    if find_named([key], _EXACT):
        return copy
    if find_named([key], _RESPELT):
        return None if any(map(copy.__contains__, _UNKNOWN_TOKENS)) else copy
    whole = text()
    return copy if copy.strip() and (copy in whole or folded(copy) in folded(whole)) else None


def read_mentions(
    rows: Sequence[Any],
    where: Callable[[int], str],
    text: Callable[[int], str],
    named: Named,
    labels: Mapping[int, str],
) -> StatedMentions:
    """The spans of each row as they are written. `where` and `text` take a row's index."""
    if (uniform := _uniform(rows, where, named)) is not None:
        return uniform
    found, is_exact = [], True
    for index, row in enumerate(rows):
        values = _listed(row, where(index))
        written = [
            (value, start, end, label)
            for value in values
            if not (
                type(value) is dict
                and "entity_group" in value
                and is_pipelines_blank(value, text(index))
            )
            for start, end, own in [_complete(value, named, where(index))]
            for label in (own if isinstance(own, list) and own else [own])
        ]
        # An end may be inclusive, which only the caller can tell.
        triples = [(s, e + (s == e) if type(e) is int else e, x) for _, s, e, x in written]
        spans = read_span_row(triples, where(index), labels)
        for (value, _, end, _), span in zip(written, spans, strict=True):
            copy = copy_in(value, named, lambda: text(index))  # noqa: B023
            is_exact &= copy is None or bool(find_named(value, _EXACT))
            found.append((index, span.start, end, span.label, copy, _confidence(value)))
    owners, starts, ends, names, copies, sure = list(zip(*found, strict=True)) or [()] * 6
    row, start, end = (np.array(column, np.int64) for column in (owners, starts, ends))
    return StatedMentions(
        row,
        start,
        end,
        names,
        lambda index: where(int(row[index])),
        copies if any(copy is not None for copy in copies) else None,
        is_exact,
        _confidences(sure),
    )


def _uniform(
    rows: Sequence[Any], where: Callable[[int], str], named: Named
) -> StatedMentions | None:
    """The usual file, a column at a time: all spans are sound, and have the same plain keys."""
    if set(map(type, rows)) != {list} or not (flat := list(chain.from_iterable(rows))):
        return None
    kinds = set(map(type, flat))
    if kinds not in ({list}, {dict}) or len(set(map(tuple if dict in kinds else len, flat))) > 1:
        return None
    keys = _keys_among(tuple(flat[0]), named) if dict in kinds else _keys_of(flat[0], named)
    if keys is None or None in keys[:3] or keys.is_length:
        return None
    starts, ends, labels = (list(map(itemgetter(key), flat)) for key in keys[:3])
    copies = list(map(itemgetter(keys.copy), flat)) if keys.copy else None
    if {*map(type, starts), *map(type, ends)} != {int} or set(map(type, labels)) != {str}:
        return None
    is_exact = bool(find_named([keys.copy or "text"], _EXACT))
    if copies and (set(map(type, copies)) != {str} or not is_exact):
        return None
    if min(starts) < 0 or min(ends) < 0 or max(*starts, *ends) >= _MAX_POSITION:
        return None
    start, end = np.array(starts, np.int64), np.array(ends, np.int64)
    if (start > end).any() or not all(name and name == name.strip() for name in set(labels)):
        return None
    row = np.repeat(np.arange(len(rows)), list(map(len, rows)))
    has_more = flat[0].keys() & {"confidence", "score"} if dict in kinds else len(flat[0]) == 4
    confidence = _confidences(list(map(_confidence, flat))) if has_more else None
    return StatedMentions(
        row, start, end, labels, lambda index: where(int(row[index])), copies, True, confidence
    )


def _listed(row: Any, where: str) -> list[Any]:
    if isinstance(row, Mapping) and all(isinstance(column, list) for column in row.values()):
        if len(set(map(len, row.values()))) <= 1:  # as datasets 3 stores a list of spans
            return [dict(zip(row, span, strict=True)) for span in zip(*row.values(), strict=True)]
    if not isinstance(row, list):
        raise InputError(
            f"{where}: {quoted(row)} does not have the form of a list of spans. Give each record "
            "one, which is empty where it has no mentions."
        )
    return row


def _complete(value: Any, named: Named, where: str) -> tuple[Any, Any, Any]:
    start, end, label = found = span_fields(value, named)
    if type(start) is type(end) is int and label is not None:
        return found
    if not isinstance(value, (Mapping, list)):
        fix = "Write its start, end and label as a list or as an object"
    elif label is None and isinstance(value, Mapping) and {"entity", "word"} <= value.keys():
        fix = "It is a token, not a mention. Set the pipeline's aggregation_strategy"
    elif isinstance(value, Mapping):
        fix = f"Say which of its keys ({listing(_opened(value))}) they are with "
        fix += setting("span_fields", "START,END,LABEL")
    else:
        fix = f"Give their places in the list, such as {setting('span_fields', '2,3,1')}"
    raise InputError(
        f"{where}: the span {quoted(value, 120)} lacks a label, or whole numbers for start and "
        f"end. {fix}."
    )


def _confidence(value: Any) -> float | None:
    if isinstance(value, Mapping):
        return read_confidence(value)
    return value[3] if len(value) == 4 and type(value[3]) is float and 0 <= value[3] <= 1 else None


def _confidences(values: Sequence[float | None]) -> Any:
    return None if values.count(None) == len(values) else np.array(values, np.float64)


def as_whole(value: Any) -> Any:
    """Data frames and sheets turn whole numbers into floats or text."""
    is_digits = isinstance(value, str) and value.isascii() and value.isdigit() and len(value) < 16
    return int(value) if is_digits or (isinstance(value, float) and value.is_integer()) else value
