"""Reads the spans of many records as they are stated, each with its copy of its text."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import chain
from operator import itemgetter
from typing import Any

import numpy as np

from spanscore.annotation.folding import find_named, without_noise
from spanscore.annotation.span_records import (
    EXACT,
    FRAGMENT_KEYS,
    MAX_POSITION,
    RESPELT,
    IncompleteSpan,
    Named,
    confidence_in,
    fragments_in,
    keys_among,
    keys_of,
    listed_spans,
    opened,
    parse_span,
)
from spanscore.errors import InputError, listing, quoted, setting
from spanscore.formats.infer.verdicts import is_withdrawn, span_marks
from spanscore.formats.standoff.mentions import StatedMentions

_IMPLIED = ("confidence", "score", "kind", "token_start", "token_end")
_UNKNOWN_TOKENS = ("[UNK]", "<unk>", "\ufffd")


def copy_in(value: Any, named: Named, text: Callable[[], str]) -> str | None:
    """The span's own copy of its text."""
    key = keys.copy if (keys := keys_of(value, named)) else None
    copy = value[key] if key else None
    # Tools join the texts of fragments in many ways, so such a copy proves nothing.
    if not key or not isinstance(copy, str) or fragments_in(value):
        return None
    if find_named([key], EXACT):
        return copy
    if find_named([key], RESPELT):
        return None if any(map(copy.__contains__, _UNKNOWN_TOKENS)) else copy
    whole = text()
    return (
        copy
        if copy.strip() and (copy in whole or without_noise(copy) in without_noise(whole))
        else None
    )


def unread_keys(value: Any, named: Named) -> list[str]:
    """Those of a span's own details, such as a concept's code, for which a mention has no place."""
    if not (isinstance(value, Mapping) and (keys := keys_of(value, named)) and keys.label):
        return []
    read = {*keys[:4], *FRAGMENT_KEYS, *_IMPLIED, *span_marks(tuple(value))}
    return [key for key in value if key not in read and value[key] not in (None, "", [], {})]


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
    found, is_exact, withdrawn = [], True, 0
    for index, row in enumerate(rows):
        row_text = partial(text, index)
        for number, value in enumerate(listed_spans(row, where(index), row_text)):
            if is_withdrawn(value):
                withdrawn += 1
                continue
            try:
                # An end may be inclusive, which only the caller can tell.
                fragments, names, confidence = parse_span(value, labels, named, shortest=0)
            except IncompleteSpan:
                raise _incomplete(value, where(index)) from None
            except InputError as error:
                problem = f"span {number}: {quoted(value, 120)} {error}"
                raise InputError(f"{where(index)}, {problem}") from None
            copy = copy_in(value, named, row_text)
            is_exact &= copy is None or bool(find_named(value, EXACT))
            found += [
                (index, start, end, name, copy, confidence, piece > 0)
                for name in names
                for piece, (start, end) in enumerate(fragments)
            ]
    owners, starts, ends, types, copies, sure, further = list(zip(*found, strict=True)) or [()] * 7
    row, start, end = (np.array(column, np.int64) for column in (owners, starts, ends))
    return StatedMentions(
        row,
        start,
        end,
        types,
        lambda index: where(int(row[index])),
        copies if any(copy is not None for copy in copies) else None,
        is_exact,
        _confidences(sure),
        np.array(further) if any(further) else None,
        withdrawn,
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
    keys = keys_among(tuple(flat[0]), named) if dict in kinds else keys_of(flat[0], named)
    if keys is None or None in keys[:3] or keys.is_length:
        return None
    if dict in kinds and (FRAGMENT_KEYS & flat[0].keys() or span_marks(tuple(flat[0]))):
        return None
    starts, ends, labels = (list(map(itemgetter(key), flat)) for key in keys[:3])
    copies = list(map(itemgetter(keys.copy), flat)) if keys.copy else None
    if {*map(type, starts), *map(type, ends)} != {int} or set(map(type, labels)) != {str}:
        return None
    is_exact = bool(find_named([keys.copy or "text"], EXACT))
    if copies and (set(map(type, copies)) != {str} or not is_exact):
        return None
    if min(starts) < 0 or min(ends) < 0 or max(*starts, *ends) >= MAX_POSITION:
        return None
    start, end = np.array(starts, np.int64), np.array(ends, np.int64)
    if (start > end).any() or not all(name and name == name.strip() for name in set(labels)):
        return None
    row = np.repeat(np.arange(len(rows)), list(map(len, rows)))
    has_more = flat[0].keys() & {"confidence", "score"} if dict in kinds else len(flat[0]) == 4
    confidence = _confidences(list(map(confidence_in, flat))) if has_more else None
    return StatedMentions(
        row, start, end, labels, lambda index: where(int(row[index])), copies, True, confidence
    )


def _incomplete(value: Any, where: str) -> InputError:
    if not isinstance(value, (Mapping, list)):
        fix = "Write its start, end and label as a list or as an object"
    elif isinstance(value, Mapping) and {"entity", "word"} <= value.keys():
        fix = "It is a token, not a mention. Set the pipeline's aggregation_strategy"
    elif isinstance(value, Mapping):
        fix = f"Say which of its keys ({listing(opened(value))}) they are with "
        fix += setting("span_fields", "START,END,LABEL")
    else:
        fix = f"Give their places in the list, such as {setting('span_fields', '2,3,1')}"
    return InputError(
        f"{where}: the span {quoted(value, 120)} lacks a label, or whole numbers for start and "
        f"end. {fix}."
    )


def _confidences(values: Sequence[float | None]) -> Any:
    return None if values.count(None) == len(values) else np.array(values, np.float64)
