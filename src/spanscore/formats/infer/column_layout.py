"""Works out a file's separator, header and columns from its first lines."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from spanscore.annotation.schemes import is_marked_tag, is_padding
from spanscore.errors import InputError
from spanscore.formats import field_names as names
from spanscore.formats.columns.grid import BREAK_IN_CELL, FILLER, TAB_IN_CELL
from spanscore.formats.columns.layout import (
    DOCUMENT_START,
    SPACES,
    Layout,
    Row,
    is_clearly_tag,
    is_column_number,
    split_line,
    unquoted,
    with_types_joined,
)
from spanscore.formats.columns.separators import OPEN_QUOTE, with_cells_on_one_line
from spanscore.formats.columns.sheets import csv_rows
from spanscore.formats.infer.column_roles import ColumnRoles, holds_tag_lists
from spanscore.formats.plan import ReadPlan

SAMPLE_LINES = 2000

SHEET_DELIMITERS = ",;|"

_TITLE_ROWS = 10
_HEADED_ROWS = 200
_PLAINLY_TAG = re.compile(r"[Oo]$|[BIMELSU][-_].|[bimelsu]-.")


class Detected(NamedTuple):
    """The layout has every column that could hold the tags."""

    layout: Layout
    roles: ColumnRoles


def holds_sentences_of_tags(lines: Sequence[str]) -> bool:
    """Whether each line is a whole sentence of tags, as transformers' examples write them."""
    rows = [line.split() for line in lines if line.strip()]
    widths, fields = set(map(len, rows)), {field for row in rows for field in row}
    are_tags = all(is_marked_tag(field) and "," not in field for field in fields)
    return are_tags and bool(widths) and widths not in ({1}, {2})


def detect_layout(lines: Sequence[str], plan: ReadPlan) -> Detected:
    delimiter = sheet_delimiter(lines) if plan.format.name == "csv" else _whitespace(lines)
    whole = _with_whole_cells(lines) if delimiter == "\t" else lines
    lines, has_wrapped_cells = whole, whole != lines
    rows = [split_line(line, delimiter) for line in lines]
    with_quotes = (row for row, line in zip(rows, lines, strict=True) if '"' in line)
    quotes = delimiter == "\t" and any(map(_shows_quoting, with_quotes))
    quotes |= has_wrapped_cells
    if quotes:
        rows = [[unquoted(field) for field in row] for row in rows]
    skip = _header_end([list(map(str.strip, row)) for row in rows[:_HEADED_ROWS]], plan)
    header = tuple(map(str.strip, rows[skip - 1])) if skip else ()
    rows = rows[skip:]
    if wrapped := _rows_of_several_lines(lines[skip:], delimiter):
        rows, quotes = wrapped, True
    stripped = (list(map(str.strip, row)) for row in rows)
    body = [row if any(row) else [] for row in stripped]
    body = _evened(
        [r for r in body if not r or not r[0].startswith(DOCUMENT_START)], delimiter, header
    )
    widths = Counter(len(row) for row in body if row and not row[0].startswith("#"))
    widths = widths or Counter(len(row) for row in body if row and is_marked_tag(row[-1]))
    if not widths:
        raise InputError(
            f"{plan.source} has no tokens. Give it a line per token, with the tag last."
        )
    width = max(widths, key=lambda size: (size > 1, widths[size]))
    roles = ColumnRoles(plan, header, width, body)
    token, tags = roles.token_and_tags()
    per_row = any(holds_tag_lists(roles.columns[tag]) for tag in roles.asked_tags or tags)
    has_sentence_marks = roles.sentence is not None or (roles.indexed and not roles.has_blank_rows)
    layout = Layout(
        delimiter,
        width,
        token,
        tags[0],
        roles.index,
        roles.sentence,
        roles.document,
        header,
        skip,
        layers=tuple(tags[1:]),
        bare_tags=not all(map(is_clearly_tag, set(roles.columns[tags[-1]]))),
        is_sheet=bool(skip or quotes or per_row or has_sentence_marks or not delimiter.isspace()),
        is_quoted=quotes,
        is_spaced=bool(skip) and delimiter + SPACES in lines[skip - 1],
        per_row=per_row,
    )
    return Detected(layout, roles)


def _with_whole_cells(lines: Sequence[str]) -> Sequence[str]:
    """With a space for each tab or line break in a quoted cell."""
    data = "\n".join([*lines, ""]).encode()
    if not OPEN_QUOTE.search(data):
        return lines
    widths = Counter(line.count("\t") + 1 for line in _filled(lines))
    width = lines[0].count("\t") + 1 if _has_header(lines, "\t") else widths.most_common(1)[0][0]
    text = b"".join(with_cells_on_one_line(iter([data]), width))
    text = text.replace(FILLER + b"\n", b"").replace(TAB_IN_CELL, b" ").replace(BREAK_IN_CELL, b" ")
    whole = text.decode().split("\n")[:-1]
    return lines if whole == list(lines) else whole


def _rows_of_several_lines(lines: Sequence[str], delimiter: str) -> list[Row]:
    """The rows, if quoted cells hold line breaks, as they do where NumPy has printed a list."""
    opening = f'{delimiter}"'
    unclosed = (line for line in lines if line.count('"') % 2)
    if delimiter.isspace() or not any(opening in delimiter + line for line in unclosed):
        return []
    rows: list[Row] = []
    with suppress(InputError):  # the reader refuses it, with the right line
        rows.extend(row for _, row in csv_rows(lines, "", delimiter, may_be_cut=True))
    return rows if any("\n" in cell for row in rows for cell in row) else []


def _evened(body: list[Row], delimiter: str, header: Sequence[str]) -> list[Row]:
    """Rows of one width, where empty cells, types of several words or layers explain the rest."""
    rows = [row for row in body if row and not row[0].startswith("#")]
    widths = set(map(len, rows))
    if header and delimiter == "\t":
        return [row and row + [""] * (len(header) - len(row)) * (row[0][:1] != "#") for row in body]
    if len(widths) < 2:
        return body
    if delimiter.isspace() and min(widths) > 2:
        if all(is_clearly_tag(field) for row in rows for field in row[1:]):
            return [
                row and row + ["O"] * (max(widths) - len(row)) * (row[0][:1] != "#") for row in body
            ]
    if delimiter == SPACES and len({len(with_types_joined(row)) for row in rows}) == 1:
        return list(map(with_types_joined, body))
    return body


def _filled(lines: Sequence[str]) -> list[str]:
    filled = [line.rstrip(" \t") for line in lines if line.strip()]
    return [line for line in filled if not line.startswith(("#", DOCUMENT_START))] or filled


def _share(lines: Sequence[str], delimiter: str) -> float:
    return sum(delimiter in line for line in lines) / max(len(lines), 1)


def _has_header(lines: Sequence[str], delimiter: str) -> bool:
    first = split_line(lines[0], delimiter) if lines else []
    return sum(map(names.is_header_name, first)) > 1 and not _has_tag(first)


def _whitespace(lines: Sequence[str]) -> str:
    filled = _filled(lines)
    if _share(filled, "\t") < 0.5:
        has_wrapped_cells = _has_header(filled, "\t") and _with_whole_cells(lines) != lines
        return "\t" if has_wrapped_cells else SPACES
    aligns = len({line.count("\t") for line in filled}) > 1
    if _share(filled, SPACES) == 0 and not aligns:
        return "\t"
    # Tabs that only align, or that stand beside spaces as separators, are plain whitespace.
    is_even = len({len(split_line(line, SPACES)) for line in filled}) == 1
    cells = [line.split("\t") for line in filled]
    mixes = all(SPACES not in row[0] for row in cells) and holds_tag_lists([r[-1] for r in cells])
    return SPACES if is_even and (aligns or mixes) else "\t"


def sheet_delimiter(lines: Sequence[str]) -> str:
    filled = _filled(lines)
    return max(SHEET_DELIMITERS, key=lambda mark: (_has_header(filled, mark), _share(filled, mark)))


def is_csv(lines: Sequence[str]) -> bool:
    filled, delimiter = _filled(lines), sheet_delimiter(lines)
    if _has_header(filled, delimiter) and "\t" not in filled[0]:
        return True
    if _share(filled, "\t") >= 0.5 or _has_header(filled, "\t") or _share(filled, delimiter) < 0.6:
        return False

    def tagged(delimiter: str) -> int:
        rows = (split_line(line, delimiter)[1:] for line in filled[:200])
        return sum(
            any(is_marked_tag(cell) or holds_tag_lists([cell]) for cell in row) for row in rows
        )

    return tagged(delimiter) >= tagged(SPACES)


def _shows_quoting(row: Row) -> bool:
    if any(field.startswith(('"[""', "\"['")) for field in row):
        return True
    return '""""' in row or any(f.startswith('"') and is_marked_tag(unquoted(f)) for f in row[1:])


def _header_end(rows: Sequence[Row], plan: ReadPlan) -> int:
    """The number of the header line, or 0. Lines above it are titles."""
    flags = (
        plan.options.token_column,
        plan.options.tag_column,
        plan.options.sentence_column,
        plan.other_column,
    )
    parts = (part for name in filter(None, flags) for part in (name, *name.split(",")))
    asked = {part for part in parts if part and not is_column_number(part)}
    for number, row in enumerate(rows[:_TITLE_ROWS], 1):
        if not any(row) or row[0].startswith(DOCUMENT_START):
            continue
        if asked & set(row):
            return number
        if _names_tags_below(row, rows[number:]):
            return number
        if _has_tag(row) and not (plan.options.header and names.is_header_name(row[0])):
            break
        known = sum(map(names.is_header_name, row))
        if row[0].startswith("#") and (row[0] != "#" or known < max(len(row) - 1, 2)):
            continue
        below = [len(next_row) for next_row in rows[number : number + 1]]
        if plan.options.header or (known == len(row) and (known > 1 or below == [1])):
            return number
        if known > 1 and any(map(names.is_annotation_name, row)):
            return number
        if names.find_named(row, names.TOKENS) and _stands_above_tags(row, rows[number:]):
            return number
    return 0


def _has_tag(row: Row) -> bool:
    """Beside other names, `pred_b` is a name too, though it could be a tag with a suffix."""
    is_named = sum(map(names.is_header_name, row)) > 1
    return any(map(_PLAINLY_TAG.match if is_named else is_clearly_tag, row[1:] or row))


def _names_tags_below(row: Row, below: Sequence[Row]) -> bool:
    """A name such as `m_ner` or `gold_2` above a column of tags, whatever the others are called."""
    if row[0].startswith("#"):
        return False
    has_tag = any(map(_PLAINLY_TAG.match, row[1:]))
    rows = [other for other in below if len(other) == len(row)]
    for column, name in list(enumerate(row))[1:]:
        cells = [other[column] for other in rows]
        is_named = any(map(names.is_annotation_name, names.as_words(name).split()))
        if not is_named or _PLAINLY_TAG.match(name) or holds_tag_lists([name]):
            continue
        if not rows:
            return names.simplified(name) in names.TAGS and not name.isupper()
        # Above nothing but O, a name such as MODEL may be a type without a prefix.
        may_be_type = set(cells) == {"O"} and (has_tag or name.isupper())
        are_tags = sum(map(is_clearly_tag, cells)) >= 0.9 * len(cells) or holds_tag_lists(cells)
        if are_tags and not may_be_type:
            return True
    return False


def _stands_above_tags(row: Row, below: Sequence[Row]) -> bool:
    tagged = (
        name
        for other in below
        if len(other) == len(row)
        for name, cell in zip(row, other, strict=True)
        if cell.startswith("B-")
    )
    name = next(tagged, "")
    return bool(re.match(r"[^\W\d]", name)) and not (is_padding(name) or name.isupper())
