"""Turns the forms that callers write spans in into `Span`s."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

from spanscore.annotation.spans import Span, SpanTable
from spanscore.errors import InputError, quoted, setting
from spanscore.limits import check_type_count
from spanscore.scoring.options import TAG_OPTIONS, Options
from spanscore.scoring.tag_input import as_builtin, as_sentences, check_sizes
from spanscore.scoring.text_input import read_texts, trimmed

_MAX_POSITION = 2**53
_FORMS = "Write a span as (start, end, label) or as a mapping with those keys."


def read_span_pair(
    references: Any, predictions: Any, options: Options, texts: Any = None
) -> tuple[SpanTable, SpanTable, list[str] | None]:
    """Both sides and the texts. Where those are given, no span has whitespace at its edges."""
    options.refuse(TAG_OPTIONS, "it is about tags, and these are spans")
    gold = read_spans(references, "references", options)
    known = None if texts is None else read_texts(texts, gold.size)
    predicted = read_spans(predictions, "predictions", options, known or ())
    check_sizes({"references": gold.size, "predictions": predicted.size})
    if known is None:
        return gold, predicted, None
    return trimmed(gold, known, "references"), trimmed(predicted, known, "predictions"), known


def read_spans(data: Any, side: str, options: Options, texts: Iterable[str] = ()) -> SpanTable:
    if isinstance(data, SpanTable):
        return data
    labels, each = dict(options.labels or ()), iter(texts)
    rows = [
        read_span_row(row, f"{side}, sentence {index}", labels, next(each, ""))
        for index, row in enumerate(as_sentences(data, side, "a list of spans"))
    ]
    table = SpanTable.from_rows(rows)
    check_type_count(len(table.types), side)
    return table


def read_span_row(
    row: Any, where: str, labels: Mapping[int, str] | None = None, text: str = ""
) -> list[Span]:
    row = as_builtin(row)
    if isinstance(row, Mapping):
        row = _from_columns(row)
    if isinstance(row, (str, bytes, Mapping)) or not isinstance(row, Iterable):
        raise InputError(
            f"{where}: {quoted(row)} is not a list of spans. Pass one list per sentence, "
            "empty where it has no mentions."
        )
    spans = []
    for index, value in enumerate(row):
        if type(value) is dict and is_pipelines_blank(value, text):
            continue
        try:
            spans.append(_read_span(value, labels or {}))
        except InputError as error:
            raise InputError(f"{where}, span {index}: {quoted(value, 120)} {error}") from None
    return spans


def is_pipelines_blank(value: Mapping[str, Any], text: str) -> bool:
    """A pipeline reports a label on a space mark as a mention. The runner drops those too."""
    if (
        "entity_group" not in value
        or not isinstance(word := value.get("word"), str)
        or word.strip()
    ):
        return False
    start, end = as_builtin(value.get("start")), as_builtin(value.get("end"))
    return type(start) is type(end) is int and (start == end or text[start:end].isspace())


def read_confidence(span: Mapping[str, Any]) -> float | None:
    """A span's `confidence` or `score`, if that is a number.

    Its range is checked only where it is used, because a `score` may be a logit or a rank.
    """
    value = span.get("confidence")
    return _number(span.get("score") if value is None else value)


def _number(value: Any) -> float | None:
    if value is None or isinstance(value := as_builtin(value), bool):
        return None
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def _from_columns(row: Mapping[str, Any]) -> Any:
    """datasets 3 stores a list of spans as a mapping of lists."""
    columns = [as_builtin(column) for column in row.values()]
    if all(isinstance(c, list) for c in columns) and len(set(map(len, columns))) == 1:
        return [dict(zip(row, values, strict=True)) for values in zip(*columns, strict=True)]
    return row


def _read_span(value: Any, labels: Mapping[int, str]) -> Span:
    label: Any
    if isinstance(value, Mapping):
        label = value.get("label")
        label = value.get("entity_group") if label is None else label
        start, end, confidence = value.get("start"), value.get("end"), read_confidence(value)
        if label is None and "entity" in value:
            raise InputError("is a token, not a mention. Set the pipeline's aggregation_strategy.")
    elif isinstance(value := as_builtin(value), (tuple, list)) and len(value) == 3:
        (start, end, label), confidence = value, getattr(value, "confidence", None)
    elif isinstance(value, (tuple, list)) and len(value) == 4 and _is_share(value[3]):
        (start, end, label), confidence = value[:3], _number(value[3])
    else:
        raise InputError(f"is not a span. {_FORMS} Each sentence has a list of them.")
    if type(start) is not int or type(end) is not int:
        start, end = _position(start), _position(end)
    if not 0 <= start < end < _MAX_POSITION:
        raise InputError(
            f"has start {start} and end {end}. Spans are half-open with 0 <= start < end; "
            "if your ends are inclusive, add 1."
        )
    if not isinstance(label, str):
        if not hasattr(label, "__index__"):
            raise InputError(f"has no label. {_FORMS}")
        if int(label) not in labels:
            raise InputError(f"has the id {label} for a label. Name it with {setting('labels')}.")
        label = labels[int(label)]
    if not label.strip():
        raise InputError("has an empty label. Give it a type name.")
    return Span(start, end, str(label).strip(), confidence)


def _is_share(value: Any) -> bool:
    return isinstance(value := as_builtin(value), Real) and 0 <= float(value) <= 1


def _position(value: Any) -> int:
    value = as_builtin(value)
    if type(value) is int or (isinstance(value, float) and value.is_integer()):
        return int(value)
    raise InputError(f"needs whole numbers for start and end. {_FORMS}")
