"""Which column of a file holds what, and how its lines split into fields."""

from __future__ import annotations

import ast
import csv
import json
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from spanscore.annotation.schemes import is_marked_tag
from spanscore.errors import InputError, listing, quoted, setting
from spanscore.formats.field_names import NOT_ENTITIES, simplified

DOCUMENT_START = "-DOCSTART-"
SPACES = " "
BLANKS = ("", "_", "-")
NUMBER_LIST = re.compile(r"\[[-\d,\s]*\d\s*\]")

_COMMENT = re.compile(r"#+[ \t]+(?:id[ \t]+\S{2,}|[\w.:-]+(?:[ \t]id)?[ \t]*=[ \t])")
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_LIST_ITEM = re.compile(r"""'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*["]""")

Row = list[str]


@dataclass(frozen=True)
class Layout:
    """Columns count from 0. `skip` is the number of lines up to and including any header.

    `layers` are further columns of tags to read. With `bare_tags`, a tag need not have both a
    letter and a type. With `per_row`, each row is a sentence, and its cells are lists. With
    `whole_documents`, only a new document ends a sentence. With `is_spaced`, a space follows each
    separator.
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
    layers: tuple[int, ...] = ()
    bare_tags: bool = False
    is_sheet: bool = False
    is_quoted: bool = False
    is_spaced: bool = False
    per_row: bool = False
    whole_documents: bool = False
    keeps_fields: bool = False

    @property
    def tag_columns(self) -> tuple[int, ...]:
        return self.tag, *self.layers

    def other_columns(self) -> list[tuple[int, str]]:
        """Those with a name that hold neither tokens nor their tags."""
        used = {self.token, self.index, *self.tag_columns}
        columns = enumerate(self.header[: self.width])
        return [
            (at, name)
            for at, name in columns
            if at not in used and simplified(name) not in ("", *NOT_ENTITIES)
        ]

    def is_comment(self, line: str, fields: Row, opens_sentence: bool) -> bool:
        """Whether a line that starts with `#` is a comment, as against a token such as `#NFL`."""
        fits = len(fields) == self.width
        has_tag = len(fields) > self.tag and is_clearly_tag(fields[self.tag])
        if self.token != 0:
            is_cell = self.sentence == 0 or (has_tag and self.index != 0)
            return not is_cell or len(fields) < self.width
        if _COMMENT.match(line) or SPACES in fields[0].strip():
            return not (fits and has_tag)
        only_hashes = not fields[0].strip("#")
        if not fits:
            is_token = has_tag and (self.delimiter != SPACES or not only_hashes)
            return not is_token and (opens_sentence or (only_hashes and len(fields) > 1))
        return opens_sentence and only_hashes and not (self.bare_tags or has_tag)

    def fitted(self, fields: Row) -> Row | None:
        """The fields of a row of unusual width, if it is still plain which is which."""
        extra = [field.strip() for field in fields[self.width :]]
        if extra and not any(extra):
            return fields[: self.width]
        if self.delimiter == SPACES and len(joined := with_types_joined(fields)) == self.width:
            return joined
        if self.header and self.delimiter == "\t" and not extra and len(fields) > (self.token or 0):
            return (fields + [""] * self.width)[: self.width]
        if extra and (self.is_sheet or (self.layers and set(extra) - {"O"})):
            return None
        if len(fields) > self.tag and self.tag < self.width - 1 and self.token is not None:
            is_plain = self.delimiter != SPACES or self.index is not None
            are_layers = self.token == 0 and all(map(is_clearly_tag, fields[1:]))
            if self.token < self.tag and (is_plain or (are_layers and self.layers)):
                return (fields + ["O" if self.layers else ""] * self.width)[: self.width]
        return None

    def misfit(self, source: str, number: int, line: str, found: int) -> InputError:
        advice = "Add the missing field." if found < self.width else "Remove the extra field."
        if found > self.width and self.delimiter != "\t":
            advice = "If the token contains the separator, quote it or separate columns with tabs."
        tags = line.split()[1:]
        if self.width == 2 and len(tags) > 1 and all(map(is_clearly_tag, tags)):
            advice += f" If its tags are nested, pass {setting('input_format', 'ragged')}."
        shown = quoted(line.replace("\t", self.delimiter))
        return InputError(
            f"{source}, line {number}: {shown} has {found} of {self.width} columns. {advice}"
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


def with_types_joined(fields: Row) -> Row:
    """Fields that spaces separate, with the words after a tag as the rest of its type."""
    joined, is_open = fields[:1], False
    for field in fields[1:]:
        if is_open and not is_clearly_tag(field) and not re.fullmatch(r"[-_]|[-\d]*[.,]\d+", field):
            joined[-1] += SPACES + field
        else:
            is_open = field[1:2] in ("-", "_") and is_clearly_tag(field)
            joined.append(field)
    return joined


def unquoted(field: str) -> str:
    """A field of a TSV file without the quotes that a spreadsheet put around it."""
    found = _QUOTED.fullmatch(field) if len(field) != 2 and field.startswith('"') else None
    return found[1].replace('""', '"') if found else field


def is_clearly_tag(field: str) -> bool:
    """`O`, or a letter and a type. A letter alone could as well be a word."""
    return field in ("O", "o") or (len(field) > 2 and is_marked_tag(field))


def cell_items(cell: str) -> list[str]:
    """The items of a cell that holds a sentence: with spaces, or a list as a program prints it."""
    cell = cell.strip()
    if cell == "[]" or NUMBER_LIST.fullmatch(cell):
        return cell[1:-1].replace(",", SPACES).split()
    if not (cell.startswith(("['", '["')) and cell.endswith("]")):
        return cell.split()
    if "\\" not in cell and not ("'" in cell and '"' in cell):
        if len(parts := cell.split(cell[1])) % 2:
            return parts[1::2]
    return [_unescaped(item) if "\\" in item else item[1:-1] for item in _LIST_ITEM.findall(cell)]


def _unescaped(literal: str) -> str:
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return str(parse(literal)).encode().decode()  # half of a surrogate pair is no text
    return literal[1:-1]


def named_columns(value: str | None, header: Sequence[str], source: str, flag: str) -> list[int]:
    """The columns that a flag names, with commas between them."""
    parts = [] if not value else [value] if value in header else value.split(",")
    return list(dict.fromkeys(column_named(part.strip(), header, source, flag) for part in parts))


def column_named(value: str, header: Sequence[str], source: str, flag: str) -> int:
    if value and value in header:
        return header.index(value)
    if is_column_number(value) and 0 < abs(int(value)) <= len(header):
        return int(value) - 1 if int(value) > 0 else len(header) + int(value)
    headers = f", or one of {listing(header)}" if any(header) else ""
    raise InputError(
        f"{source} has no column {quoted(value)}. Give {flag} a number from 1 to "
        f"{len(header)}{headers}."
    )


def is_column_number(value: str) -> bool:
    return bool(re.fullmatch(r"-?[0-9]{1,9}", value))
