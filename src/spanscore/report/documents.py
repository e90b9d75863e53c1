"""Tables as Markdown, LaTeX and CSV. In each, users' text stays text."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Callable, Sequence

from spanscore.tables import Cell, Figure, Table, printable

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
