"""A table of text and numbers, which results use to show themselves."""

from __future__ import annotations

import html
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

# Control characters drive terminals, and bidirectional overrides reorder the numbers after them.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class Figure(str):
    """Text that the library formatted from numbers. It aligns right and is no user's text."""

    __slots__ = ()


Cell = str | int


def percent(value: float | None, signed: bool = False) -> Figure:
    return Figure("" if value is None else f"{100 * value:{'+' if signed else ''}.2f}")


def percent_range(low: float, high: float, signed: bool = False) -> Figure:
    return Figure(f"[{percent(low, signed)}, {percent(high, signed)}]")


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


class Tabular:
    """A result that prints as its tables, in a terminal and in a notebook."""

    def tables(self) -> list[Table]:
        raise NotImplementedError

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.tables()))

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        # The classes stop notebooks from typesetting dollar signs in users' text.
        tables = "".join(table.to_html() for table in self.tables())
        return f'<div class="tex2jax_ignore mathjax_ignore">{tables}</div>'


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
