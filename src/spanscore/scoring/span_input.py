"""Reads the spans that a caller passes for both sides."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from spanscore.annotation.span_records import read_span_row
from spanscore.annotation.spans import SpanTable
from spanscore.limits import check_type_count
from spanscore.scoring.options import TAG_OPTIONS, Options
from spanscore.scoring.tag_input import as_sentences, check_sizes
from spanscore.scoring.text_input import read_texts, trimmed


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
