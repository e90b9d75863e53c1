"""Sorts the lines of a block into tokens and the rest. Python looks only at unusual ones."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

import numpy as np

from spanscore.annotation.arrays import Array
from spanscore.formats.columns.grid import FILLER, SPACE, Grid, as_written
from spanscore.formats.columns.layout import (
    DOCUMENT_START,
    SPACES,
    Layout,
    Row,
    is_clearly_tag,
    split_line,
)

_FILLER = FILLER.decode(errors="surrogateescape")
_NEW_DOCUMENT = re.compile(
    r"#\s*(?:newdoc(?:\b|_)(?:\s*id\s*=\s*(.*))?|(?:\w+:)?doc(?:ument)?_id\s*=\s*(.*))"
)
_SENTENCE_ID = re.compile(
    r"#\s*sent(?:ence)?_id\s*=\s*(\S[^\t]*)|#\s*id\s*=\s*(\S+)|#\s+id\s+(?:=\s*)?(\S+)|##\s+(\S+)\t"
)
_FIELD = re.compile(r"(?:^#+\s*|\t)([\w.:-]{1,80}(?: id)?)\s*=([^\t]*)")
_AFTER_ID = re.compile(r"^(#\s+id\s+\S+) +(?=\w+=)")


class Markers:
    """Follows a file from top to bottom, and knows the current document."""

    def __init__(self) -> None:
        self.document: str | None = None
        self._documents = 0

    def starts_document(self, line: str) -> bool:
        named = _NEW_DOCUMENT.match(line)
        if not named and not line.startswith(DOCUMENT_START):
            return False
        self._documents += 1
        name = (named[1] or named[2] or "") if named else ""
        self.document = name.strip() or str(self._documents)
        return True


def sentence_id(comment: str) -> str | None:
    found = _SENTENCE_ID.match(comment)
    return found[found.lastindex or 0].strip() if found else None


def comment_fields(comment: str) -> dict[str, str]:
    """The `key = value` pairs of a comment. `hipe2022:language` is also `language`."""
    pairs = _FIELD.findall(_AFTER_ID.sub("\\1\t", comment))
    return {
        name: value.strip()
        for key, value in pairs
        for name in (key, key.rpartition(":")[2])
        if key != "text"
    }


@dataclass
class Review:
    """What the lines of a block turned out to be. The mappings are by row, with -1 for earlier."""

    is_token: Array
    breaks: Array
    ids: dict[int, str] = field(default_factory=dict)
    documents: dict[int, str | None] = field(default_factory=dict)
    fields: dict[int, dict[str, str]] = field(default_factory=dict)
    rewritten: dict[int, str] = field(default_factory=dict)


class Reviewer:
    """Takes the blocks of one file in order. `line` is the number of the block's first line."""

    def __init__(self, source: str, layout: Layout) -> None:
        self.source, self.layout, self.line = source, layout, layout.skip + 1
        self._markers, self._after_token = Markers(), False
        self._blank_ends = layout.sentence is None and not layout.whole_documents

    def review(self, grid: Grid) -> Review:
        layout, blank = self.layout, grid.starts == grid.ends
        rows = np.flatnonzero(_unusual(grid, layout) & ~blank)
        review = Review(~blank, blank & self._blank_ends, documents={-1: self._markers.document})
        for row, line in zip(rows.tolist(), grid.lines(rows), strict=True):
            fields = self._fields(line)
            follows_token = review.is_token[row - 1] if row else self._after_token
            if line == _FILLER:
                review.is_token[row] = False
            elif line.isspace() or (layout.header and self._is_header(fields)):
                review.is_token[row], review.breaks[row] = False, self._blank_ends
            elif line[0] == "#" and layout.is_comment(line, fields, not follows_token):
                self._note(review, row, as_written(line))
            elif DOCUMENT_START in (fields[0].split(SPACES)[0], *fields[layout.token or 0 :][:1]):
                self._note(review, row, DOCUMENT_START)
            else:
                fitted = fields if len(fields) == layout.width else layout.fitted(fields)
                if fitted is None:
                    raise layout.misfit(self.source, self.line + row, as_written(line), len(fields))
                if grid.widths[row] != layout.width:
                    review.rewritten[row] = "\t".join(fitted)
        self._after_token = bool(review.is_token[-1])
        return review

    def _fields(self, line: str) -> Row:
        layout, fields = self.layout, line.split("\t")
        if len(fields) != layout.width and layout.delimiter == "\t" and not layout.header:
            spaced = split_line(line, SPACES)
            if len(spaced) == layout.width:
                return spaced if line[0] != "#" or is_clearly_tag(spaced[layout.tag]) else fields
        return fields

    def _is_header(self, fields: Row) -> bool:
        header = self.layout.header
        return tuple(map(str.strip, fields[: len(header)])) == header

    def _note(self, review: Review, row: int, line: str) -> None:
        review.is_token[row] = False
        line = line.replace("\t", SPACES) if self.layout.delimiter == SPACES else line
        if self.layout.keeps_fields:
            review.fields[row] = comment_fields(line)
        if self._markers.starts_document(line):
            review.documents[row], review.breaks[row] = self._markers.document, True
        elif self._blank_ends and (name := sentence_id(line)):
            review.ids[row], review.breaks[row] = name, True


def _unusual(grid: Grid, layout: Layout) -> Array:
    def like_document_start(starts: Array) -> Array:
        second = grid.data.take(starts + 1, mode="clip")
        return np.asarray((grid.data[starts] == ord("-")) & (second == ord("D")))

    first = grid.data[grid.starts]
    unusual: Array = (grid.widths != layout.width) | (first == ord("#")) | (first == FILLER[0])
    unusual |= like_document_start(grid.starts)
    if not (layout.is_sheet or layout.header or layout.token):
        return unusual
    rows = np.flatnonzero(~unusual)
    starts, ends = grid.column(rows, layout.tag)
    last = grid.data[ends - 1]
    odd = last <= SPACE  # perhaps a row of empty cells
    if name := "".join(layout.header[layout.tag : layout.tag + 1]).encode():
        odd |= (last == name[-1]) & (ends - starts >= len(name)) & (ends - starts <= len(name) + 1)
    if layout.token:
        odd |= like_document_start(grid.column(rows, layout.token)[0])
    unusual[rows[odd]] = True
    return unusual
