"""Which column of a file holds what, and how its lines split into fields."""

from __future__ import annotations

import csv
import re
from dataclasses import dataclass

from spanscore.annotation.schemes import is_marked_tag
from spanscore.errors import InputError, quoted

DOCUMENT_START = "-DOCSTART-"
SPACES = " "

_COMMENT = re.compile(r"#+[ \t]+(?:id[ \t]+\S{2,}|[\w.-]+(?:[ \t]id)?[ \t]*=[ \t])")
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_LIST_ITEM = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*["]""")

Row = list[str]


@dataclass(frozen=True)
class Layout:
    """Columns count from 0. `skip` is the number of lines up to and including any header.

    With `bare_tags`, a tag need not have both a letter and a type. With `per_row`, each row is a
    sentence, and its cells are lists.
    """

    delimiter: str
    width: int
    token: int | None
    tag: int
    index: int | None = None
    sentence: int | None = None
    document: int | None = None
    header: tuple[str, ...] = ()
    skip: int = 0
    bare_tags: bool = False
    is_sheet: bool = False
    per_row: bool = False

    def is_comment(self, line: str, fields: Row, opens_sentence: bool) -> bool:
        """Whether a line that starts with `#` is a comment, as against a token such as `#NFL`."""
        if self.token != 0:
            return self.sentence != 0 or len(fields) < self.width
        if _COMMENT.match(line) or SPACES in fields[0].strip():
            return not (len(fields) == self.width and is_clearly_tag(fields[self.tag]))
        only_hashes = not fields[0].strip("#")
        if len(fields) != self.width:
            return opens_sentence or (only_hashes and len(fields) > 1)
        is_tag = self.bare_tags or is_clearly_tag(fields[self.tag])
        return opens_sentence and only_hashes and not is_tag

    def fitted(self, fields: Row) -> Row | None:
        """The fields of a row of unusual width, if it is still plain which is which."""
        if len(fields) > self.tag and self.tag < self.width - 1 and self.token is not None:
            if self.token < self.tag and (self.delimiter != SPACES or self.index is not None):
                return (fields + ["_"] * self.width)[: self.width]
        return None

    def misfit(self, source: str, number: int, line: str, found: int) -> InputError:
        advice = "Add the missing field." if found < self.width else "Remove the extra field."
        if found > self.width and self.delimiter != "\t":
            advice = "If the token contains the separator, quote it or separate columns with tabs."
        return InputError(
            f"{source}, line {number}: {quoted(line)} has {found} of {self.width} columns. {advice}"
        )


def split_line(line: str, delimiter: str) -> Row:
    if delimiter == SPACES:
        return [field for field in line.replace("\t", SPACES).split(SPACES) if field]
    if delimiter == "\t":
        return line.rstrip(" \t").split("\t")
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return [line]


def unquoted(field: str) -> str:
    """A field of a TSV file without the quotes that a spreadsheet put around it."""
    found = _QUOTED.fullmatch(field) if len(field) != 2 and field.startswith('"') else None
    return found[1].replace('""', '"') if found else field


def is_clearly_tag(field: str) -> bool:
    """`O`, or a letter and a type. A letter alone could as well be a word."""
    return field in ("O", "o") or (len(field) > 2 and is_marked_tag(field))


def cell_items(cell: str) -> list[str]:
    """The items of a cell that holds a sentence, as a printed list or with spaces."""
    cell = cell.strip()
    if not (cell.startswith(("['", '["')) and cell.endswith("]")):
        return cell.split()
    return [re.sub(r"\\(['\"\\])", r"\1", item[1:-1]) for item in _LIST_ITEM.findall(cell)]
