"""Reads a file of generated outputs, one per sentence."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from spanscore.errors import InputError, listing, quoted, setting
from spanscore.formats import field_names as names
from spanscore.formats.files import format_of
from spanscore.formats.reading import ReadOptions
from spanscore.formats.records.json_values import read_records
from spanscore.formats.text import read_lines

_PREDICTED = ("prediction", "predictions", "predicted", "pred", "predictedtext", "modeloutput")


def holds_outputs(path: Path, options: ReadOptions) -> bool:
    """Whether a file is JSON whose records are generated texts, and not a run's own."""
    first = _first_record(path, options)
    is_run = isinstance(first, Mapping) and "unplaced" in first
    return not is_run and _output(first, options) is not None


def _first_record(path: Path, options: ReadOptions) -> Any:
    if format_of(path, options).name != "json":
        return None
    return next(read_records(path, options.encoding)[1], (0, None))[1]


def read_outputs(path: Path, options: ReadOptions) -> tuple[list[str], list[Any]]:
    """The outputs, and the tokens that each record gives, if any.

    They come from JSON strings or objects, or else from the lines of a text file.
    """
    try:
        first = _first_record(path, options)
    except InputError:
        if ".json" in path.name.lower():
            raise
        first = None  # a line of generated JSON need not be valid
    if _output(first, options) is not None:
        return _from_records(path, options)
    # A single line of generated JSON is a list of mentions, which look like records.
    if isinstance(first, Mapping) and set(first) not in ({"text", "type"}, {"text", "label"}):
        raise InputError(
            f"{path}: none of its fields ({listing(first)}) is known to hold generated text. "
            f"Name the field with {setting('prediction_column')}."
        )
    lines = list(read_lines(path, options.encoding))
    if lines[:1] == ["null"] and ".json" in path.name.lower():
        return _from_records(path, options)
    return lines, [None] * len(lines)


def _from_records(path: Path, options: ReadOptions) -> tuple[list[str], list[Any]]:
    line_word, records = read_records(path, options.encoding)
    outputs, tokens = [], []
    for number, record in records:
        if (output := _output(record, options)) is None:
            raise InputError(
                f"{path}, {line_word} {number}: {quoted(record)} has no generated text. If the "
                "request failed, repeat it; an empty answer is an empty string."
            )
        outputs.append(output)
        tokens.append(record.get("tokens") if isinstance(record, Mapping) else None)
    return outputs, tokens


def _output(record: Any, options: ReadOptions) -> str | None:
    if not isinstance(record, Mapping):
        return record if isinstance(record, str) else None
    keys = [options.tag_column] if options.tag_column else []
    keys = keys or [*names.find_named(record, names.OUTPUTS), *names.find_named(record, _PREDICTED)]
    return next((record[key] for key in keys if isinstance(record.get(key), str)), None)
