"""Reads a sheet whose rows are records, as a data frame with a text and its spans is saved."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from spanscore.errors import InputError, quoted
from spanscore.formats.columns.sheets import csv_rows
from spanscore.formats.field_names import TEXTS, sheet_header, simplified
from spanscore.formats.infer.records import plan_records
from spanscore.formats.input_file import InputFile
from spanscore.formats.plan import ReadPlan
from spanscore.formats.records.json_values import parse_json
from spanscore.formats.records.stream import Stream

_LIST = re.compile(r"""\s*\[\s*([\[({"']|\]\s*$)""")


def plan(plan: ReadPlan) -> ReadPlan:
    rows = list(sheet_records(plan.file))
    listing = {name for _, cells in rows for name, cell in cells.items() if _LIST.match(cell)}
    listing = {name for name in listing if simplified(name) not in TEXTS}

    def value(cell: str, number: int) -> Any:
        """An empty cell is no empty list, since its row may not have been annotated."""
        if _LIST.match(cell):
            return _list_in(cell, f"{plan.source}, line {number}")
        return cell if cell.strip() else None

    records = [
        (number, cells | {name: value(cells[name], number) for name in listing & cells.keys()})
        for number, cells in rows
    ]
    return plan_records(plan, Stream.of("line", lambda: records))


def sheet_records(file: InputFile) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row below the header, with the number of its line."""
    path, text = file.path, file.text(keep_line_ends=True)
    lines = text.split("\n" if "\n" in text else "\r")
    above, delimiter = sheet_header(lines)
    is_spaced = f"{delimiter} " in lines[above]
    every = csv_rows(lines[above:], str(path), delimiter, above + 1, is_spaced=is_spaced)
    rows = (row for row in every if any(map(str.strip, row[1])))
    _, header = next(rows, (0, []))
    for number, row in rows:
        if any(row[len(header) :]):
            raise InputError(
                f"{path}, line {number} has {len(row)} cells for {len(header)} columns. "
                "Quote the cells that hold the separator, or export it again."
            )
        yield number, {name.strip(): cell for name, cell in zip(header, row, strict=False)}


def _list_in(cell: str, where: str) -> Any:
    """As JSON, or as Python prints it."""
    with suppress(InputError):
        return parse_json(cell, where)
    with suppress(ValueError, TypeError, SyntaxError, RecursionError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if isinstance(items := ast.literal_eval(cell.strip()), list):
            return [list(item) if isinstance(item, tuple) else item for item in items]
    raise InputError(f"{where}: {quoted(cell)} is not a whole list. Write it as JSON.")
