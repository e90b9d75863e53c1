"""The marks of the formats that are neither JSON nor a column of tags."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from spanscore.formats.columns.layout import DOCUMENT_START, Row, is_clearly_tag
from spanscore.formats.infer.marks import json_fields
from spanscore.formats.input_file import InputFile

BRACKETS = re.compile(r"(?:\([^()*]+)*\*\)*|(?:\([^()*]+)+\)+")
PADDLE_JOINER = "\x02"

RASA_SECTION = r"(?m)^(?:##|[ \t]*-)[ \t]*intent[ \t]*:"
_RASA_MARK = r"""\[[^\[\]\n]+\](?:\([\w-]+(?::[^()/\n]*)?\)|\{ ?"entity")"""
_TWO_TAGS = r"[ \t]\S*[-_]\S+[ \t]+\S*[-_]"
# A file may have a few faulty lines, which its reader then names.
_MOST = 0.8


class GluedTags(NamedTuple):
    """Each token has `marks` of the separator after it."""

    separator: str
    marks: int
    is_one_per_line: bool


def is_uima(file: InputFile) -> bool:
    return file.xml_root == "XMI" or "%FEATURE_STRUCTURES" in json_fields(file)


def is_text_and_tags(file: InputFile) -> bool:
    """The text may be so long that the tags are not in sight."""
    tags_first = r"\s*(?:<[?!][^>]*>\s*)*<[^<>]+>\s*(?:<META\s*/>\s*|<META>.*?</META>\s*)?<TAGS\b"
    marks = r"<TEXT\s*>\s*<!\[CDATA\[", r"</TEXT>\s*<TAGS\b", rf"(?s)\A{tags_first}"
    return bool(file.xml_root) and any(re.search(mark, file.start) for mark in marks)


def is_gate(file: InputFile) -> bool:
    return file.xml_root == "GateDocument"


def is_enamex(file: InputFile) -> bool:
    has_mark = re.search(r"(?i)<(?:ENAMEX|TIMEX|NUMEX)\s", file.start)
    return bool(has_mark) and not _has_tag_column(file)


def is_rasa(file: InputFile) -> bool:
    if re.search(RASA_SECTION, file.start):
        return any(line.lstrip().startswith(("- ", "* ")) for line in file.first_lines)
    return (
        "]" in file.start and bool(re.search(_RASA_MARK, file.start)) and not _has_tag_column(file)
    )


def is_atis(file: InputFile) -> bool:
    framed = [line for line in file.first_lines if line.lstrip('" ').startswith("BOS ")]
    return 2 * sum(" EOS" in line for line in framed) >= max(len(file.first_lines), 1)


def is_paddle(file: InputFile) -> bool:
    joined = [line for line in file.first_lines if line.count(PADDLE_JOINER) > 1]
    return 2 * len(joined) >= max(len(file.first_lines), 1)


def has_glued_tags(file: InputFile) -> bool:
    return glued_tags(file.first_lines) is not None


def glued_tags(lines: Sequence[str]) -> GluedTags | None:
    for separator in "/|":
        rows = [line.split(None, 200)[:200] for line in lines if not is_comment(line, separator)]
        items = [item for row in rows for item in row]
        glued = [item for item in items if separator in item[1:]]
        is_one_per_line = all(len(row) == 1 for row in rows)
        if len(glued) <= _MOST * len(items) or (separator == "|" and is_one_per_line):
            continue  # the latter is a sheet
        tags = [item.rpartition(separator)[2] for item in glued]
        if sum(map(is_clearly_tag, tags)) > len(tags) / 3:  # Stanford's types have no letter
            counts = sorted(item.count(separator) for item in glued)
            marks = 1 if separator == "/" else counts[len(counts) // 2]
            return GluedTags(separator, marks, is_one_per_line)
    return None


def is_comment(line: str, separator: str) -> bool:
    return line.startswith(("#", DOCUMENT_START)) and separator not in line.split()[0]


def has_brackets(file: InputFile) -> bool:
    rows = token_rows(file.first_lines)
    found = bracket_columns(rows) if "*" in file.start or ")\n" in file.start else []
    return bool(found) and not _has_tag_column(file)


def bracket_columns(rows: Sequence[Row]) -> list[int]:
    width = max(map(len, rows), default=0)
    return [
        at
        for at in range(1, min(width, 100))
        if _are_most(map(BRACKETS.fullmatch, cells_of(rows, at)))
    ]


def has_ragged_tags(file: InputFile) -> bool:
    """Columns of tags have an `O` where a layer is empty. Here a row has none beside another."""
    if not re.search(_TWO_TAGS, file.start):
        return False  # most files, and so the short way
    tags = [row[1:] for row in token_rows(file.start.split("\n")[:-1] or file.first_lines)]
    several = [row for row in tags if len(row) > 1]
    if not several or len(several) == len(tags) or any("O" in row for row in several):
        return False
    return all(is_clearly_tag(tag) for tag in {tag for row in tags for tag in row})


def token_rows(lines: Iterable[str]) -> list[Row]:
    """The cells of each line that is not a comment."""
    rows = [line.split() for line in lines if not line.startswith(DOCUMENT_START)]
    return [
        row
        for row in rows
        if row and (row[0][0] != "#" or is_clearly_tag(row[-1]) or BRACKETS.fullmatch(row[-1]))
    ]


def _has_tag_column(file: InputFile) -> bool:
    rows = token_rows(file.first_lines)
    width = min(max(map(len, rows), default=0), 100)
    return any(_are_most(map(is_clearly_tag, cells_of(rows, at))) for at in range(-1, width) if at)


def cells_of(rows: Sequence[Row], column: int) -> list[str]:
    return [row[column] if column < len(row) else "" for row in rows]


def _are_most(values: Iterable[object]) -> bool:
    found = list(map(bool, values))
    return sum(found) > _MOST * len(found)
