"""Finds lines, cells and the parts of a list in a text, and replaces them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from spanscore.annotation.characters import Extent, trim
from spanscore.errors import InputError, quoted
from spanscore.formats.text import TextFile

# The characters from a start to an end, and what takes their place.
Edit = tuple[int, int, str]

_LINE_END = re.compile(r"\r{0,2}\n|\r")
_STRUCTURE = re.compile(r""""[^"\\]*(?:\\.[^"\\]*)*"|'[^'\\]*(?:\\.[^'\\]*)*'|[\[\](){},]""")
_BYTE_ORDER_MARKS = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be", "utf-8")


class ExactText:
    """A file's text, from which its very bytes come back: encoding, mark and line ends."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        file = TextFile(path, encoding)
        self.path, data = path, b"".join(file.byte_blocks())
        marked = (name for name in _BYTE_ORDER_MARKS if data.startswith("\ufeff".encode(name)))
        self._codec = next(marked, file.codec.removesuffix("-sig"))
        text = data.decode(self._codec)
        self.text = text.removeprefix("\ufeff")
        self._mark = text[: len(text) - len(self.text)]

    @cached_property
    def line_starts(self) -> list[int]:
        """By the line's number, from 1."""
        return [0, 0, *(found.end() for found in _LINE_END.finditer(self.text))]

    def encoded(self, edits: Iterable[Edit]) -> bytes:
        try:
            return (self._mark + edited(self.text, edits)).encode(self._codec)
        except UnicodeEncodeError as error:
            character = quoted(error.object[error.start : error.end])
            raise InputError(
                f"{self.path} is {self._codec} text, which cannot hold {character}. "
                "Save it as UTF-8 first."
            ) from None


def edited(text: str, edits: Iterable[Edit]) -> str:
    pieces, done = list[str](), 0
    for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
        pieces += text[done:start], new
        done = end
    return "".join([*pieces, text[done:]])


def cells_at(text: str, start: int, delimiter: str, is_quoted: bool) -> list[Extent]:
    """Those of the row that begins at `start`, without the spaces around them."""
    quotes = r' *"(?:[^"]|"")*" *(?=[{0}\r\n]|\Z)|' if is_quoted else ""
    if delimiter == " ":
        pattern = re.compile(r"[ \t]*[^ \t\r\n\x1a]+")
    else:
        pattern = re.compile((quotes + r"[^{0}\r\n\x1a]*").format(re.escape(delimiter)))
    cells = []
    while found := pattern.match(text, start):
        cells.append(trim(text, *found.span()))
        start = found.end() + (delimiter != " ")
        if delimiter != " " and text[found.end() : start] != delimiter:
            break
    return cells


def unquote(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell


def requote(value: str, cell: str, delimiter: str) -> str:
    """`value` as the cell that it replaces was written, or with the quotes that it needs."""
    is_needed = not delimiter.isspace() and (delimiter in value or '"' in value)
    return '"{}"'.format(value.replace('"', '""')) if is_needed or unquote(cell) != cell else value


def parts_at(text: str, start: int) -> tuple[list[Extent], int]:
    """The items or members of the list or object at `start`, and the place of its last bracket.

    It may be written as JSON, or as Python prints it.
    """
    cuts = list(_cuts(text, start))
    parts = (trim(text, left + 1, right) for left, right in pairwise(cuts))
    return [(left, right) for left, right in parts if left < right], cuts[-1]


def _cuts(text: str, start: int) -> Iterator[int]:
    depth = 0
    for found in _STRUCTURE.finditer(text, start):
        depth -= found[0] in ("]", ")", "}")
        if depth == 0 or (depth == 1 and found[0] == ","):
            yield found.start()
        depth += found[0] in ("[", "(", "{")
        if depth == 0:
            return
