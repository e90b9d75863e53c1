"""A table of text and numbers, and the forms in which results show it.

In every form, users' text stays text.
"""

from __future__ import annotations

import csv
import html
import io
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

# Control characters drive terminals, and bidirectional overrides reorder the numbers after them.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_MARKDOWN_SPECIAL = re.compile(r"[\\`*_\[\]|~$#!]|(?<=[a-z]):(?=//)|(?<=www)\.|@")
_LATEX = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after a row's end, these two would be read as its arguments
    "*": "{*}",
    "±": r"$\pm$",
}

Value = float | tuple[float, float] | None


class Figure(str):
    """A number or an interval as it is shown, with its exact `value`. It is no user's text."""

    value: Value

    def __new__(cls, text: str, value: Value) -> Figure:
        figure = super().__new__(cls, text)
        figure.value = value
        return figure

    def __reduce__(self) -> tuple[type[Figure], tuple[str, Value]]:
        return Figure, (str(self), self.value)


Cell = str | int


def percent(value: float | None, signed: bool = False) -> Figure:
    return Figure("" if value is None else f"{100 * value:{'+' if signed else ''}.2f}", value)


def percent_range(low: float, high: float, signed: bool = False) -> Figure:
    return Figure(f"[{percent(low, signed)}, {percent(high, signed)}]", (low, high))


def decimal(value: float | None, places: int = 4) -> Figure:
    return Figure("" if value is None else f"{value:.{places}f}", value)


def shortened(text: str, longest: int = 60) -> str:
    """On one line, for a cell."""
    text = " ".join(text.split())
    return text if len(text) <= longest else text[: longest - 1] + "…"


def printable(text: str) -> str:
    """`text` with each control character written as its escape."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


@dataclass(frozen=True)
class Table:
    """`totals` are rows set apart below the others; `notes` are lines under the table."""

    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    totals: Sequence[Sequence[Cell]] = ()
    title: str = ""
    notes: Sequence[str] = ()

    @property
    def all_rows(self) -> list[Sequence[Cell]]:
        return [*self.rows, *self.totals]

    def numeric_columns(self) -> list[bool]:
        return [
            any(isinstance(row[index], (int, Figure)) for row in self.all_rows)
            for index in range(len(self.columns))
        ]

    def __str__(self) -> str:
        grid = [[printable(str(cell)) for cell in row] for row in (self.columns, *self.all_rows)]
        widths = [max(map(_width, column)) for column in zip(*grid, strict=True)]
        numeric = self.numeric_columns()
        lines = ["  ".join(map(_pad, row, widths, numeric)).rstrip() for row in grid]
        rule = "  ".join("-" * width for width in widths)
        if self.rows and self.totals:
            lines.insert(1 + len(self.rows), rule)
        lines.insert(1, rule)
        title = [printable(self.title)] if self.title else []
        return "\n".join([*title, *lines, *map(printable, self.notes)])

    def to_html(self) -> str:
        numeric = self.numeric_columns()

        def section(name: str, rows: Sequence[Sequence[Cell]], tag: str = "td") -> str:
            cells = [
                "".join(
                    f'<{tag} style="text-align:{"right" if right else "left"}">'
                    f"{f'{cell}' if isinstance(cell, Figure) else _isolated(cell)}</{tag}>"
                    for cell, right in zip(row, numeric, strict=True)
                )
                for row in rows
            ]
            return f"<{name}>{''.join(f'<tr>{row}</tr>' for row in cells)}</{name}>"

        caption = f"<caption>{_isolated(self.title)}</caption>" if self.title else ""
        body = section("thead", [self.columns], "th") + section("tbody", self.rows)
        footer = section("tfoot", self.totals) if self.totals else ""
        notes = "".join(f"<p><small>{_isolated(note)}</small></p>" for note in self.notes)
        return f"<table>{caption}{body}{footer}</table>{notes}"

    def to_pandas(self) -> pd.DataFrame:
        """The rows and totals, with exact numbers. An interval's ends are named after the column
        before it, such as `F1 low` and `F1 high`.
        """
        import pandas as pd

        columns = []
        for index, is_numeric in enumerate(self.numeric_columns()):
            name, before = self.columns[index], self.columns[index - 1]
            cells = [row[index] for row in self.all_rows]
            values = list(map(_value, cells)) if is_numeric else cells
            if any(isinstance(value, tuple) for value in values):
                intervals = [value or (None, None) for value in values]
                low, high = zip(*intervals, strict=True)
                columns.append(pd.Series(low, name=f"{before} low", dtype=float))
                columns.append(pd.Series(high, name=f"{before} high", dtype=float))
            else:
                name = f"{before} {name}" if self.columns.count(name) > 1 else name
                columns.append(pd.Series(values, name=name, dtype=_dtype(cells)))
        return pd.concat(columns, axis="columns")


class Tabular:
    """A result that shows itself as tables: in a terminal, a notebook, a paper or a data frame."""

    def tables(self) -> list[Table]:
        """The tables that are printed, the main one first. Each has its own `to_pandas()`."""
        raise NotImplementedError

    def to_pandas(self) -> pd.DataFrame:
        """The main table as a data frame. Scores are shares from 0 to 1, and are not rounded."""
        return self.tables()[0].to_pandas()

    def to_markdown(self) -> str:
        """All the tables with their notes, as `--format markdown` prints them."""
        return markdown(self.tables())

    def to_latex(self) -> str:
        """All the tables for the booktabs package, as `--format latex` prints them."""
        return latex(self.tables())

    def to_csv(self) -> str:
        """All the tables as `--format csv` prints them, with scores in percent, and rounded."""
        return comma_separated(self.tables())

    def __str__(self) -> str:
        return plain_text(self.tables())

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        # The classes stop notebooks from typesetting dollar signs in users' text.
        tables = "".join(table.to_html() for table in self.tables())
        return f'<div class="tex2jax_ignore mathjax_ignore">{tables}</div>'


def markdown(tables: Sequence[Table]) -> str:
    def text(cell: Cell) -> str:
        if isinstance(cell, (int, Figure)):
            return str(cell)
        plain = printable(cell).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
        return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", plain)

    def line(cells: Sequence[Cell]) -> str:
        return f"| {' | '.join(map(text, cells))} |"

    def note(value: str) -> str:
        is_code = _is_signature(value) and "`" not in value and "<" not in value
        return f"`{printable(value)}`" if is_code else text(value)

    blocks = []
    for table in tables:
        rule = "|" + "".join(" ---: |" if right else " --- |" for right in table.numeric_columns())
        blocks += [f"**{text(table.title)}**"] if table.title else []
        blocks.append("\n".join([line(table.columns), rule, *map(line, table.all_rows)]))
        blocks += map(note, table.notes)
    return "\n\n".join(blocks)


def latex(tables: Sequence[Table]) -> str:
    """Tables for the booktabs package, with titles and notes as comments."""

    def text(cell: Cell) -> str:
        if isinstance(cell, (int, Figure)):
            return str(cell)
        return "".join(_LATEX.get(character, character) for character in printable(cell))

    def line(cells: Sequence[Cell]) -> str:
        return " & ".join(map(text, cells)) + r" \\"

    def comment(value: str) -> str:
        return "% " + (
            printable(value) if _is_signature(value) and "\\" not in value else text(value)
        )

    blocks = []
    for table in tables:
        alignment = "".join("r" if right else "l" for right in table.numeric_columns())
        lines = [comment(table.title)] if table.title else []
        lines += [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", line(table.columns)]
        for rows in filter(None, (table.rows, table.totals)):
            lines += [r"\midrule", *map(line, rows)]
        lines += [r"\bottomrule", r"\end{tabular}", *map(comment, table.notes)]
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks)


def comma_separated(tables: Sequence[Table]) -> str:
    """Tables with blank lines between. A signature becomes a column; other notes are left out."""

    def text(cell: Cell) -> str:
        if isinstance(cell, (int, Figure)):
            return str(cell).removeprefix("+")
        plain = printable(cell)
        return "'" + plain if plain.lstrip().startswith(("=", "+", "-", "@")) else plain

    blocks = []
    for table in tables:
        extra = {"table": table.title} if len(tables) > 1 and table.title else {}
        extra |= dict(zip(["signature"], filter(_is_signature, table.notes), strict=False))
        buffer = io.StringIO()
        writer = csv.writer(buffer, lineterminator="\n")
        writer.writerow(map(text, [*table.columns, *extra]))
        writer.writerows(map(text, [*row, *extra.values()]) for row in table.all_rows)
        blocks.append(buffer.getvalue())
    return "\n".join(blocks).removesuffix("\n")


def plain_text(tables: Sequence[Table]) -> str:
    return "\n\n".join(map(str, tables))


def _is_signature(note: str) -> bool:
    return note.startswith("protocol:")


TABLE_FORMATS: dict[str, Callable[[Sequence[Table]], str]] = {
    "table": plain_text,
    "markdown": markdown,
    "latex": latex,
    "csv": comma_separated,
}


def _value(cell: Cell) -> Value | str:
    if isinstance(cell, Figure):
        return cell.value
    return None if cell == "" else cell


def _dtype(cells: Sequence[Cell]) -> str | None:
    """Counts stay integers where some rows have none. `None` leaves the choice to pandas."""
    filled = [cell for cell in cells if isinstance(cell, Figure) or cell != ""]
    if filled and all(isinstance(cell, Figure) for cell in filled):
        return "float64"
    has_gaps = 0 < len(filled) < len(cells)
    return "Int64" if has_gaps and all(isinstance(cell, int) for cell in filled) else None


def _isolated(cell: Cell) -> str:
    return f"<bdi>{html.escape(printable(str(cell)))}</bdi>"


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(
        (2 if unicodedata.east_asian_width(character) in "WF" else 1)
        for character in text
        if unicodedata.category(character) not in ("Mn", "Me", "Cf")
    )


def _pad(text: str, width: int, right: bool) -> str:
    space = " " * (width - _width(text))
    return space + text if right else text + space
