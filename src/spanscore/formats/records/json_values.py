"""The records of a JSON or JSON Lines file."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from spanscore import limits
from spanscore.errors import InputError
from spanscore.formats import field_names as names
from spanscore.formats.records.shapes import span_fields
from spanscore.formats.text import read_lines, read_text

_NOT_NESTING = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"?|[^"\[\]{}]+')
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_WRAPPERS = ("data", "examples", "records", "rows", "items", "annotations", "predictions")


def parse_json(text: str, source: str, first_line: int = 1) -> Any:
    if text.count("[") + text.count("{") > limits.MAX_JSON_DEPTH:
        brackets = np.frombuffer(_NOT_NESTING.sub("", text).encode(), np.uint8)
        steps = np.where((brackets == ord("[")) | (brackets == ord("{")), np.int8(1), np.int8(-1))
        if np.cumsum(steps, dtype=np.int32).max(initial=0) > limits.MAX_JSON_DEPTH:
            raise InputError(
                f"{source}, line {first_line}: the JSON nests deeper than {limits.MAX_JSON_DEPTH} "
                "levels, which is the limit. Write one flat record per sentence."
            )
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{source}, line {first_line + error.lineno - 1}, column {error.colno} is not valid "
            f"JSON: {error.msg}. Correct it, or write the file again if it was cut short."
        ) from None
    except ValueError:
        raise InputError(f"{source}, line {first_line}: a number is too long to read.") from None


def read_json_object(path: Path) -> dict[str, Any]:
    value = parse_json(read_text(path), str(path))
    if not isinstance(value, dict):
        raise InputError(f"{path} must hold one JSON object.")
    return value


def read_records(path: Path, encoding: str | None) -> tuple[str, Iterator[tuple[int, Any]]]:
    """The word for a record's place ("line" or "record"), and each record with its number."""
    lines = ((n, line) for n, line in enumerate(read_lines(path, encoding), 1) if line.strip())
    try:
        head = [entry for _, entry in zip(range(2), lines, strict=False)]
        first = parse_json(head[0][1], str(path), head[0][0]) if head else []
    except InputError:
        head, first = [], parse_json(_checked(read_text(path, encoding), str(path)), str(path))
    if len(head) < 2 and (records := _records_within(first)) is not None:
        _checked(head[0][1] if head else "", str(path))
        return "record", enumerate(records, 1)
    if not head:
        return "record", enumerate([first], 1)
    return "line", (
        (number, parse_json(_checked(line, f"{path}, line {number}"), str(path), number))
        for number, line in chain(head, lines)
    )


def _checked(text: str, where: str) -> str:
    """Refuse half of a surrogate pair, which JSON can write but no tokenizer or file can take."""
    if _SURROGATE_ESCAPE.search(text):
        try:
            json.dumps(parse_json(text, where), ensure_ascii=False).encode()
        except UnicodeEncodeError:
            raise InputError(
                f"{where} has an escape such as \\ud83d that is half of a character. "
                "Restore the other half or remove it."
            ) from None
    return text


def _records_within(value: Any) -> list[Any] | None:
    """The records of a whole-file value, or `None` if it is a single record itself."""
    if isinstance(value, list):
        first = value[0] if value else None
        is_span = list(map(type, span_fields(first))) == [int, int, str]
        is_tag = isinstance(first, (str, int)) and not _are_texts(value)
        return None if is_span or is_tag else value
    if not isinstance(value, dict):
        return None
    text_keys = names.find_named(value, (*names.TOKENS, "sentences"))
    gold_keys = list(filter(names.is_reference_name, value))
    if not text_keys and not gold_keys and len(wrapped := names.find_named(value, _WRAPPERS)) == 1:
        if isinstance(value[wrapped[0]], list):
            return _records_within(value[wrapped[0]])
    columns = {key: column for key, column in value.items() if isinstance(column, list)}
    lead = next(iter(text_keys or gold_keys or names.find_named(value, names.TAGS)), None)
    if lead in columns and lead != "sentences" and columns[lead]:
        are_rows = all(isinstance(row, list) for row in columns[lead])
        if are_rows and _records_within(columns[lead]) is not None:
            size = len(columns[lead])
            kept = {key: column for key, column in columns.items() if len(column) == size}
            return [dict(zip(kept, row, strict=True)) for row in zip(*kept.values(), strict=True)]
    return None


def _are_texts(values: list[Any]) -> bool:
    return all(isinstance(v, str) for v in values) and any(" " in v.strip() for v in values)
