"""Works out a file's separator, header and columns from its first lines."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from spanscore.annotation.schemes import is_marked_tag
from spanscore.errors import InputError
from spanscore.formats import field_names as names
from spanscore.formats.columns.layout import (
    DOCUMENT_START,
    SPACES,
    Layout,
    Row,
    is_clearly_tag,
    split_line,
    unquoted,
)
from spanscore.formats.columns.roles import ColumnRoles, holds_tag_lists, is_column_number
from spanscore.formats.reading import ReadOptions

SAMPLE_LINES = 2000

_TITLE_ROWS = 10


def holds_sentences_of_tags(lines: Sequence[str]) -> bool:
    """Whether each line is a whole sentence of tags, as transformers' examples write them."""
    rows = [line.split() for line in lines if line.strip()]
    widths, fields = set(map(len, rows)), {field for row in rows for field in row}
    are_tags = all(is_marked_tag(field) and "," not in field for field in fields)
    return are_tags and bool(widths) and widths not in ({1}, {2})


def detect_layout(lines: Sequence[str], source: str, options: ReadOptions) -> Layout:
    delimiter = _delimiter(lines)
    rows = [split_line(line, delimiter) for line in lines]
    quotes = delimiter == "\t" and any(_shows_quoting(row) for row in rows)
    if quotes:
        rows = [[unquoted(field) for field in row] for row in rows]
    rows = [[field.strip() for field in row] for row in rows]
    skip = _header_end(rows, options)
    header = tuple(rows[skip - 1]) if skip else ()
    body = [row if any(row) else [] for row in rows[skip:]]
    body = [row for row in body if not row or not row[0].startswith(DOCUMENT_START)]
    widths = Counter(len(row) for row in body if row and not row[0].startswith("#"))
    widths = widths or Counter(len(row) for row in body if row and is_marked_tag(row[-1]))
    if not widths:
        raise InputError(f"{source} has no tokens. Give it a line per token, with the tag last.")
    width = max(widths, key=lambda size: (size > 1, widths[size]))
    roles = ColumnRoles(source, options, header, width, body)
    token, tag = roles.token_and_tag()
    per_row = holds_tag_lists(roles.columns[tag])
    has_sentence_marks = roles.sentence is not None or (roles.indexed and not roles.has_blank_rows)
    return Layout(
        delimiter,
        width,
        token,
        tag,
        roles.index,
        roles.sentence,
        roles.document,
        header,
        skip,
        bare_tags=not all(map(is_clearly_tag, set(roles.columns[tag]))),
        is_sheet=bool(skip or quotes or per_row or has_sentence_marks or delimiter in ",;|"),
        per_row=per_row,
    )


def _delimiter(lines: Sequence[str]) -> str:
    filled = [line.rstrip(" \t") for line in lines if line.strip()]
    filled = [line for line in filled if not line.startswith(("#", DOCUMENT_START))] or filled

    def share(delimiter: str) -> float:
        return sum(delimiter in line for line in filled) / max(len(filled), 1)

    if share("\t") >= 0.5:
        if share(SPACES) == 0 and len({line.count("\t") for line in filled}) == 1:
            return "\t"
        # Tabs that only align, or that stand beside spaces as separators, are plain whitespace.
        is_even = len({len(split_line(line, SPACES)) for line in filled}) == 1
        aligns = len({line.count("\t") for line in filled}) > 1
        cells = [line.split("\t") for line in filled]
        mixes = all(SPACES not in row[0] for row in cells) and holds_tag_lists(
            [row[-1] for row in cells]
        )
        return SPACES if is_even and (aligns or mixes) else "\t"
    best = max(",;|", key=share)
    if share(best) < 0.6:
        return SPACES

    def tagged(delimiter: str) -> int:
        rows = (split_line(line, delimiter)[1:] for line in filled[:200])
        return sum(
            any(is_marked_tag(cell) or holds_tag_lists([cell]) for cell in row) for row in rows
        )

    return best if tagged(best) >= tagged(SPACES) else SPACES


def _shows_quoting(row: Row) -> bool:
    return '""""' in row or any(f.startswith('"') and is_marked_tag(unquoted(f)) for f in row[1:])


def _header_end(rows: Sequence[Row], options: ReadOptions) -> int:
    """The number of the header line, or 0. Lines above it are titles."""
    flags = options.token_column, options.tag_column, options.sentence_column, options.other_column
    asked = {name for name in flags if name and not is_column_number(name)}
    for number, row in enumerate(rows[:_TITLE_ROWS], 1):
        if not any(row) or row[0].startswith(DOCUMENT_START):
            continue
        if asked & set(row):
            return number
        if any(map(is_clearly_tag, row[1:] or row)):
            break
        known = sum(map(names.is_header_name, row))
        if row[0].startswith("#") and (row[0] != "#" or known < max(len(row) - 1, 2)):
            continue
        below = [len(next_row) for next_row in rows[number : number + 1]]
        if options.header or (known == len(row) and (known > 1 or below == [1])):
            return number
        if known > 1 and any(map(names.is_annotation_name, row)):
            return number
    return 0
