"""The records of a JSON or JSON Lines file."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import islice, starmap
from pathlib import Path
from typing import Any

import numpy as np

from spanscore import limits
from spanscore.annotation.schemes import is_marked_tag
from spanscore.annotation.span_records import as_whole, is_span
from spanscore.errors import InputError, counted, quoted
from spanscore.formats import field_names as names
from spanscore.formats.input_file import InputFile
from spanscore.formats.records.stream import Stream, in_batches
from spanscore.formats.replay import Replay
from spanscore.formats.text import TextFile, read_text

Object = dict[str, Any]

_DECODER = json.JSONDecoder(strict=False)
_NOT_NESTING = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"?|[^"\[\]{}]+')
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_WRAPPERS = (
    "data",
    "examples",
    "records",
    "rows",
    "items",
    "documents",
    "annotations",
    "predictions",
)
_OF_A_TEXT = (*names.IDS, *names.RARER_IDS, "sentence", "content", "fulltext")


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
        return _DECODER.decode(text)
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


class JsonValues:
    """A JSON or JSON Lines file, parsed once for its marks, its plan and its reader.

    They share the values, so none of them may change one.
    """

    def __init__(self, file: TextFile) -> None:
        self._file, self._source = file, str(file.path)
        self._lines = Replay(lambda: in_batches(_line_values(file.filled_lines(), self._source)))

    @cached_property
    def _start(self) -> tuple[Any, bool]:
        """The first value, and whether it is the only one."""
        file, source = self._file, self._source
        try:
            head = list(islice(file.filled_lines(), 2))
        except InputError as error:
            # A line that is too long for a record may still be, or be in, a whole document.
            if {".jsonl", ".ndjson"} & set(file.path.suffixes):
                raise
            try:
                return _parsed(file.text(), source), True
            except InputError:
                raise error from None
        try:
            return _parsed(head[0][1], source, head[0][0]) if head else [], len(head) < 2
        except InputError:
            return _parsed(file.text(), source), True

    def values(self) -> Stream:
        """Each line's value, or the one of a whole document."""
        first, is_alone = self._start
        if not is_alone:
            return Stream("line", self._lines)
        word = "record" if len(list(islice(self._file.filled_lines(), 2))) > 1 else "line"
        return Stream.of(word, lambda: [(1, first)])

    @cached_property
    def records(self) -> Stream:
        """As `values`, but for a whole document the records within it."""
        first, is_alone = self._start
        if is_alone and (found := records_within(first, self._source)) is not None:
            return Stream.of("record", lambda: enumerate(found, 1))
        return self.values()

    @cached_property
    def fields(self) -> Object:
        """Each key of the first records, with its first value that is not empty."""
        try:
            return self.records.fields
        except InputError:  # its reader says so, unless these are a language model's lines
            return {}


def read_objects(file: InputFile) -> tuple[str, Iterator[tuple[int, Object]]]:
    """The word for a place, and each object with its number, for a format without a wrapper."""
    stream = file.json.values()
    if isinstance(next(iter(stream))[1], list):
        stream = file.json.records

    def checked(number: int, value: Any) -> tuple[int, Object]:
        if not isinstance(value, dict):
            raise InputError(
                f"{file.path}, {stream.word} {number}: {quoted(value)} must be a JSON object."
            )
        return number, value

    return stream.word, starmap(checked, stream)


def objects_in(holder: Mapping[str, Any], key: str, where: str) -> list[Object]:
    found = holder.get(key) or []
    if not isinstance(found, list) or not all(isinstance(item, dict) for item in found):
        raise InputError(f"{where}: {key!r} is {quoted(found)}. Give it a list of objects.")
    return found


def whole_in(holder: Mapping[str, Any], key: str, where: str) -> int:
    value = holder.get(key)
    number = as_whole(value.strip() if isinstance(value, str) else value)
    if type(number) is not int or number < 0:
        raise InputError(f"{where}: {key!r} is {quoted(value)}. Give it a whole number.")
    return number


def _line_values(lines: Iterator[tuple[int, str]], source: str) -> Iterator[tuple[int, Any]]:
    """Only a line that may be faulty takes the slower way that says what is wrong with it."""
    decode = _DECODER.raw_decode
    for number, line in lines:
        try:
            value, end = decode(line)
        except (ValueError, RecursionError):
            end = 0
        may_be_deep = line.count("[") + line.count("{") > limits.MAX_JSON_DEPTH
        if end != len(line) or may_be_deep or ("\\u" in line and _SURROGATE_ESCAPE.search(line)):
            value = _parsed(line, source, number)
        yield number, value


def _parsed(text: str, source: str, first_line: int = 1) -> Any:
    """Refuses half of a surrogate pair, which JSON can write but no tokenizer or file can take."""
    value = parse_json(text, source, first_line)
    if _SURROGATE_ESCAPE.search(text):
        try:
            json.dumps(value, ensure_ascii=False).encode()
        except UnicodeEncodeError:
            where = source if "\n" in text.strip() else f"{source}, line {first_line}"
            raise InputError(
                f"{where} has an escape such as \\ud83d that is half of a character. "
                "Restore the other half or remove it."
            ) from None
    return value


def is_annotation(value: Any) -> bool:
    """Whether it is a list of tags, spans or tagged tokens, and so one record and not several."""
    first = value[0] if isinstance(value, list) and value else None
    if isinstance(first, dict) and first.keys() >= {"id", "text", "ner", "start_char"}:
        return True  # one sentence of Stanza's
    return is_span(first) or (isinstance(first, (str, int)) and not _are_texts(value))


def records_within(value: Any, source: str) -> list[Any] | None:
    """The records of a whole-file value, or `None` if it is a single record itself."""
    if isinstance(value, list):
        return None if is_annotation(value) else value
    if not isinstance(value, dict):
        return None
    if (keyed := _keyed_records(value)) is not None:
        return keyed
    text_keys = names.find_named(value, (*names.TOKENS, "sentences"))
    gold_keys = list(filter(names.is_reference_name, value))
    columns = {key: column for key, column in value.items() if isinstance(column, list)}
    if not text_keys and not gold_keys and len(wrapped := names.find_named(value, _WRAPPERS)) == 1:
        is_text_without_mentions = not value[wrapped[0]] and names.find_named(value, _OF_A_TEXT)
        if wrapped[0] in columns and not is_text_without_mentions:
            records = records_within(columns.pop(wrapped[0]), source)
            if records and "classes" in columns:  # NER Annotator writes null for a skipped line
                records = [record for record in records if record is not None]
            beside = {key: columns[key] for key in filter(names.is_prediction_name, columns)}
            if not (records and beside and all(isinstance(record, dict) for record in records)):
                return records
            rows = _rows_of(beside, len(records), source)
            return [record | row for record, row in zip(records, rows, strict=True)]
    lead = next(iter(text_keys or gold_keys or names.find_named(value, names.TAGS)), None)
    if lead in columns and lead != "sentences" and columns[lead]:
        are_rows = all(isinstance(row, list) for row in columns[lead])
        if are_rows and records_within(columns[lead], source) is not None:
            return _rows_of(columns, len(columns[lead]), source)
    return None


def _keyed_records(value: Object) -> list[Object] | None:
    """Columns as pandas writes them by default, or each sentence's tags or spans under its id."""
    held = list(value.values())
    if len(held) < 2:
        return None
    if all(isinstance(column, dict) and column.keys() == held[0].keys() for column in held):
        if held[0] and all(map(str.isdecimal, held[0])):
            return [{key: column[row] for key, column in value.items()} for row in held[0]]
    if any(map(names.is_header_name, value)) or not all(isinstance(row, list) for row in held):
        return None
    first = next(filter(None, held), [None])[0]
    are_marked = is_span(first) or (isinstance(first, str) and is_marked_tag(first))
    if are_marked and all(any(map(str.isdigit, key)) for key in value):
        return [{"id": key, "labels": row} for key, row in value.items()]
    return None


def _rows_of(columns: dict[str, list[Any]], size: int, source: str) -> list[dict[str, Any]]:
    for key, column in columns.items():
        # Without its predictions, the file's references would pass for them.
        if len(column) != size and names.is_prediction_name(key):
            raise InputError(
                f"{source} has {counted(size, 'sentence')} but {len(column):,} in {key!r}. "
                "Give it one entry for each."
            )
    kept = {key: column for key, column in columns.items() if len(column) == size}
    return [dict(zip(kept, row, strict=True)) for row in zip(*kept.values(), strict=True)]


def _are_texts(values: list[Any]) -> bool:
    return all(isinstance(v, str) for v in values) and any(" " in v.strip() for v in values)
