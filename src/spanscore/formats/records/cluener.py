"""Reads CLUENER: for each type, each name and the places where it stands, with inclusive ends."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from spanscore.annotation.corpus import Corpus
from spanscore.errors import InputError, quoted
from spanscore.formats.field_names import is_annotation_name
from spanscore.formats.input_file import InputFile
from spanscore.formats.plan import ReadPlan
from spanscore.formats.records.json_values import read_objects
from spanscore.formats.records.sentences import read_record_stream


def read(plan: ReadPlan) -> Iterator[Corpus]:
    path, options = plan.file.path, plan.options
    word, rows = read_objects(InputFile(path, options.encoding))
    records = ((number, _record(row, f"{path}, {word} {number}")) for number, row in rows)
    return read_record_stream(records, str(path), word, options)


def _record(row: dict[str, Any], where: str) -> dict[str, Any]:
    return row | {
        key: _spans(types, where)
        for key, types in row.items()
        if isinstance(types, dict) and is_annotation_name(key)
        if all(isinstance(names, dict) for names in types.values())
    }


def _spans(types: dict[str, dict[str, Any]], where: str) -> list[dict[str, Any]]:
    try:
        # The name's length shows where a copy of the format has made the end exclusive.
        return [
            {"start": start, "end": end + (end - start != len(name)), "label": label, "text": name}
            for label, names in types.items()
            for name, places in names.items()
            for start, end in places
        ]
    except (TypeError, ValueError):
        raise InputError(
            f"{where}: {quoted(types)} does not have CLUENER's form. Give each name a list of "
            "pairs of start and end."
        ) from None
