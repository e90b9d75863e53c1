"""Reads files with a token per line in bulk. Python looks only at lines that are unusual."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from spanscore import limits
from spanscore.annotation.arrays import Array, offsets_of, smallest_id_type
from spanscore.annotation.corpus import Corpus, Words
from spanscore.annotation.tags import Tags
from spanscore.formats.columns.layout import (
    DOCUMENT_START,
    SPACES,
    Layout,
    is_clearly_tag,
    split_line,
)
from spanscore.formats.columns.markers import Markers

_TAB, _LINE_FEED = 9, 10
_AS_LINES = bytes.maketrans(b"\t\0", b"\n ")
# In a file of characters, a space can be the token. No text has a NUL, so that stands in for it.
_SPACE_TOKEN = re.compile(rb"(?m)^  (?=[^ \t\n]+ ?$)")


def read_columns(blocks: Iterator[bytes], source: str, layout: Layout) -> Iterator[Corpus]:
    markers, first_line = Markers(), 1
    tidy = (_tidied(block, layout) for block in blocks)
    for text in _whole_sentences(tidy, source):
        grid = _Grid(text)
        corpus = _parse(grid, source, layout, markers, first_line)
        first_line += len(grid.starts)
        if corpus is not None:
            yield corpus


def _tidied(block: bytes, layout: Layout) -> bytes:
    """The same lines with single tabs between fields and no trailing whitespace."""
    if layout.delimiter == SPACES:
        if (layout.width, layout.token) == (2, 0) and b"\n  " in block:
            block = _SPACE_TOKEN.sub(b"\0 ", block)
        block = block.replace(b" ", b"\t")
        while b"\t\t" in block:
            block = block.replace(b"\t\t", b"\t")
        return block.replace(b"\t\n", b"\n").replace(b"\n\t", b"\n").removeprefix(b"\t")
    data = np.frombuffer(block, np.uint8)
    last = data[np.flatnonzero(data == _LINE_FEED) - 1]
    if np.any((last == _TAB) | (last == ord(SPACES))):
        return b"\n".join([line.rstrip(b" \t") for line in block.split(b"\n")])
    return block


def _whole_sentences(blocks: Iterator[bytes], source: str) -> Iterator[bytes]:
    held: list[bytes] = []
    for block in blocks:
        if (cut := block.rfind(b"\n\n") + 2) > 1:
            yield b"".join([*held, block[:cut]])
            held, block = [], block[cut:]
        held.append(block)
        advice = "Separate sentences with blank lines."
        size = sum(map(len, held))
        limits.check_size(size, limits.MAX_SENTENCE_BYTES, f"A sentence of {source}", advice)
    if rest := b"".join(held):
        yield rest


class _Grid:
    """Where each line and field of a text begins and ends."""

    def __init__(self, text: bytes) -> None:
        self.text, self.data = text, np.frombuffer(text, np.uint8)
        self.field_ends = np.flatnonzero((self.data == _TAB) | (self.data == _LINE_FEED))
        last_field = np.flatnonzero(self.data[self.field_ends] == _LINE_FEED)
        self.first_field = np.append(0, last_field[:-1] + 1)
        self.widths = last_field + 1 - self.first_field
        self.ends = self.field_ends[last_field]
        self.starts = np.append(0, self.ends[:-1] + 1)

    def lines(self, rows: Array) -> list[str]:
        extents = zip(self.starts[rows].tolist(), self.ends[rows].tolist(), strict=True)
        return [self.text[start:end].decode() for start, end in extents]

    def column(self, rows: Array, column: int) -> tuple[Array, Array]:
        fields = self.first_field[rows] + column
        starts = self.field_ends[fields - 1] + 1 if column else self.starts[rows]
        return starts, self.field_ends[fields]

    def gather(self, starts: Array, ends: Array) -> bytes:
        """The given fields, one per line."""
        # Steps of one within a field, and a jump to the next, sum to the positions wanted.
        edges = offsets_of(ends + 1 - starts)
        steps = np.ones(edges[-1], np.int32)
        steps[edges[:-1]] = starts - np.append(0, ends[:-1])
        fields: bytes = self.data.take(np.cumsum(steps, dtype=np.int32)).tobytes()
        return fields.translate(_AS_LINES)


@dataclass
class _Review:
    """What the lines of a block turned out to be. The mappings are by row."""

    is_token: Array
    breaks: Array
    ids: dict[int, str] = field(default_factory=dict)
    documents: dict[int, str | None] = field(default_factory=dict)
    rewritten: dict[int, str] = field(default_factory=dict)


def _parse(
    grid: _Grid, source: str, layout: Layout, markers: Markers, first_line: int
) -> Corpus | None:
    longest = int(np.argmax(grid.ends - grid.starts))
    size, place = (
        grid.ends[longest] - grid.starts[longest],
        f"{source}, line {first_line + longest}",
    )
    limits.check_size(size, limits.MAX_ROW_BYTES, place, "Write one token per line.")
    review = _review(grid, source, layout, markers, first_line)
    if review.rewritten:
        lines = grid.text.split(b"\n")
        for row, line in review.rewritten.items():
            lines[row] = line.encode()
        grid = _Grid(b"\n".join(lines))
    rows = np.flatnonzero(review.is_token)
    if not len(rows):
        return None
    opens = np.diff(np.cumsum(review.breaks)[rows], prepend=-1) > 0
    offsets = np.append(np.flatnonzero(opens), len(rows))
    first_rows = rows[offsets[:-1]]

    ids: list[str | None] | None = None
    if review.ids:
        owners = np.searchsorted(first_rows, list(review.ids)).tolist()
        by_sentence = dict(zip(owners, review.ids.values(), strict=True))
        ids = list(map(by_sentence.get, range(len(first_rows))))
    documents = None
    if any(review.documents.values()):
        current = np.searchsorted(list(review.documents), first_rows) - 1
        documents = list(map(list(review.documents.values()).__getitem__, current.tolist()))
    words = None if layout.token is None else _words(grid, rows, layout.token)
    tags = _tags(grid, rows, layout.tag, offsets)
    limits.check_type_count(len(tags.names), source, limits.MAX_TAGS)
    lines_of_tokens = (rows + first_line).astype(np.int32)
    return Corpus(source, offsets, tags, words, ids, documents, lines=lines_of_tokens)


def _review(grid: _Grid, source: str, layout: Layout, markers: Markers, first_line: int) -> _Review:
    blank = grid.starts == grid.ends
    first, second = grid.data[grid.starts], grid.data.take(grid.starts + 1, mode="clip")
    unusual = (grid.widths != layout.width) | (first == ord("#"))
    unusual |= (first == ord("-")) & (second == ord("D"))
    rows = np.flatnonzero(unusual & ~blank)
    review = _Review(~blank, blank, documents={-1: markers.document})
    for row, line in zip(rows.tolist(), grid.lines(rows), strict=True):
        fields = line.split("\t")
        if len(fields) != layout.width and len(spaced := split_line(line, SPACES)) == layout.width:
            fields = spaced if line[0] != "#" or is_clearly_tag(spaced[layout.tag]) else fields
        opens_sentence = row == 0 or not review.is_token[row - 1]
        is_comment = line[0] == "#" and layout.is_comment(line, fields, opens_sentence)
        if is_comment or line.isspace() or fields[0].split(SPACES)[0] == DOCUMENT_START:
            review.is_token[row] = False
            if markers.starts_document(line):
                review.documents[row] = markers.document
            elif sentence_id := markers.sentence_id(line):
                review.ids[row] = sentence_id
            elif is_comment:
                continue
            review.breaks[row] = True
            continue
        fitted = fields if len(fields) == layout.width else layout.fitted(fields)
        if fitted is None:
            raise layout.misfit(source, first_line + row, line, len(fields))
        if grid.widths[row] != layout.width:
            review.rewritten[row] = "\t".join(fitted)
    return review


def _words(grid: _Grid, rows: Array, column: int) -> Words:
    starts, ends = grid.column(rows, column)
    packed = grid.gather(starts, ends)
    padded = (grid.data[starts] == ord(SPACES)) | (grid.data[ends - 1] == ord(SPACES))
    if np.any(padded & (ends - starts > 1)):  # a lone space is a token in character files
        packed = re.sub(rb"(?m)^ +(?=[^ \n])|(?<=[^ \n]) +$", b"", packed)
    return Words(packed)


def _tags(grid: _Grid, rows: Array, column: int, offsets: Array) -> Tags:
    starts, ends = grid.column(rows, column)
    inside = np.flatnonzero((grid.data[starts] != ord("O")) | (ends - starts != 1))
    others = Tags.from_rows([grid.gather(starts[inside], ends[inside]).split(b"\n")[:-1]])
    names = ("O", *(name.decode() for name in others.names))
    ids = np.zeros(len(rows), smallest_id_type(len(names)))
    ids[inside] = others.ids.astype(np.int32) + 1
    return Tags(ids, names, offsets)
