"""The tables of the error analysis, with each count as a link to its sentences."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import astuple, replace
from typing import Any

from spanscore.analysis.error_analysis import ErrorAnalysis
from spanscore.report.views.scores import PREDICTIONS, REFERENCES, Link
from spanscore.tables import Cell, Table

_MOST_MATRIX_TYPES = 40


def heat_map(errors: ErrorAnalysis) -> dict[str, Any]:
    """`types` have a row and a column each. The next is for all others, and the last for none."""
    table = errors.confusion_table(_MOST_MATRIX_TYPES)
    known = {name for pair in errors.confusion for name in pair if name is not None}
    types = list(table.columns[1:-1][: min(len(known), _MOST_MATRIX_TYPES)])
    # As scripts/errors.js has them: `True` for the others, and `None` for no mention.
    keys = [*types, *[True] * (len(table.rows) - len(types)), None]

    def link(row: int, column: int, count: Cell) -> Link:
        label = f"{table.all_rows[row][0]} → {table.columns[column + 1]}"
        return Link(int(count or 0), label, "all", cell=[keys[row], keys[column]])

    rows = [
        (name, [link(row, column, count) for column, count in enumerate(counts)])
        for row, (name, *counts) in enumerate(table.all_rows)
    ]
    wrong = [n for row, (_, links) in enumerate(rows) for at, n in enumerate(links) if at != row]
    return {"table": table, "rows": rows, "types": types, "peak": max([1, *wrong])}


def slice_tables(errors: ErrorAnalysis) -> Iterator[Table]:
    for table, (name, parts) in zip(errors.slice_tables(), errors.slices.items(), strict=True):
        rows = []
        for row, (value, part) in zip(table.rows, parts.items(), strict=True):
            counts = (
                (part.references, "references", "all", REFERENCES),
                (part.references - part.found, "references not found", "errors", REFERENCES),
                (part.predictions, "predictions", "all", PREDICTIONS),
                (part.predictions - part.correct, "false predictions", "errors", PREDICTIONS),
            )
            links = (
                Link(count, f"{what}, {name}: {value}", kind, side=side, slice=[name, value])
                for count, what, kind, side in counts
            )
            rows.append([*row[:4], *links])
        columns = [*table.columns[:4], "references", "not found", "predictions", "false"]
        yield replace(table, columns=columns, rows=rows)


def frequent_table(errors: ErrorAnalysis) -> Table:
    table, rows = errors.frequent_table(), []
    for row, error in zip(table.rows, errors.frequent, strict=True):
        texts = [text for text in (error.reference, error.prediction) if text]
        link = Link(error.count, " → ".join(texts), error.kind, mentions=astuple(error)[2:])
        rows.append([link, *row[1:]])
    return replace(table, rows=rows, title="")
