"""Reads files with a token per line in bulk, a block at a time however long a sentence is."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from spanscore import limits
from spanscore.annotation.arrays import Array
from spanscore.annotation.corpus import Corpus, Words
from spanscore.formats.columns.grid import Grid, as_written
from spanscore.formats.columns.layout import Layout
from spanscore.formats.columns.pieces import Piece
from spanscore.formats.columns.review import Review, Reviewer
from spanscore.formats.columns.separators import tab_separated
from spanscore.formats.columns.sheets import FORMULA, WRITTEN_HEADER

_GUARD = re.compile(r"\n'(?=" + FORMULA.pattern.replace(r"\s", r"[^\S\n]") + ")")


def read_columns(blocks: Iterator[bytes], source: str, layout: Layout) -> Iterator[Corpus]:
    return (piece.corpus(source) for piece in read_pieces(blocks, source, layout))


def read_pieces(blocks: Iterator[bytes], source: str, layout: Layout) -> Iterator[Piece]:
    parser = _Parser(source, layout)
    held: list[Piece] = []
    for block in tab_separated(blocks, source, layout):
        continuation, fresh = parser.parse(block)
        held += [continuation] if continuation else []
        if fresh:
            if held:
                yield _joined(held)
            held.append(fresh)
    if held:
        yield _joined(held)


def widest_line(blocks: Iterator[bytes], source: str, layout: Layout) -> str:
    """The line with the most fields, among those that cannot be comments."""
    width, line = 0, ""
    for grid in map(Grid, tab_separated(blocks, source, layout)):
        widths = grid.widths * (grid.data[grid.starts] != ord("#"))
        if widths.max() > width:
            width, line = int(widths.max()), as_written(grid.lines(widths.argmax()[None])[0])
    return line


def _joined(held: list[Piece]) -> Piece:
    whole = held[0].continued(held[1:])
    held.clear()
    return whole


class _Labels:
    """A column of sentence or document ids. An empty cell goes on with the id above it."""

    def __init__(self, column: int) -> None:
        self._column = column
        self._values: list[str | None] = [None]
        self._places: Array = np.array([-1])

    def advance(self, grid: Grid, rows: Array) -> Array:
        """The places among `rows` at which a new id begins."""
        places = grid.changes(rows, self._column)
        cells = np.array(list(map(str.strip, grid.cells(rows[places], self._column))), object)
        current = np.array(self._values[-1:], object)
        places, cells = places[cells != ""], np.append(current, cells[cells != ""])
        is_new = cells[1:] != cells[:-1]
        self._values = [cells[0], *cells[1:][is_new].tolist()]
        self._places = np.append(-1, places[is_new])
        return self._places[1:]

    def at(self, places: Array) -> list[str | None]:
        current = np.searchsorted(self._places, places, "right") - 1
        return list(map(self._values.__getitem__, current.tolist()))


class _Parser:
    """Takes the blocks of one file in order."""

    def __init__(self, source: str, layout: Layout) -> None:
        self._source, self._layout, self._reviewer = source, layout, Reviewer(source, layout)
        self._sentences, self._documents = (
            None if column is None else _Labels(column)
            for column in (layout.sentence, layout.document)
        )
        self._has_ended, self._sentence_bytes, self._index = True, 0, -1
        self._next_id: dict[int, str] = {}
        self._next_fields: dict[str, str] = {}

    def parse(self, block: bytes) -> tuple[Piece | None, Piece | None]:
        """The tokens that go on with the last sentence, and the sentences that begin here."""
        grid, line = Grid(block), self._reviewer.line
        longest = int(np.argmax(grid.ends - grid.starts))
        size, place = grid.ends[longest] - grid.starts[longest], f"line {line + longest}"
        advice = "Write one token per line."
        limits.check_size(size, limits.MAX_ROW_BYTES, f"{self._source}, {place}", advice)
        review = self._reviewer.review(grid)
        self._reviewer.line += len(grid.starts)
        grid = grid.rewritten(review.rewritten) if review.rewritten else grid
        rows = np.flatnonzero(review.is_token)
        self._carry_comments(review, rows[-1] if len(rows) else -2)
        if not len(rows):
            self._has_ended |= bool(review.breaks.any())
            return None, None
        offsets = np.append(np.flatnonzero(self._openings(grid, review, rows)), len(rows))
        before, rows_after = rows[: offsets[0]], rows[offsets[0] :]
        continuation = None
        if len(before):
            self._sentence_bytes += int(grid.ends[before[-1]] + 1 - grid.starts[before[0]])
            what, advice = f"A sentence of {self._source}", "Separate sentences with blank lines."
            limits.check_size(self._sentence_bytes, limits.MAX_SENTENCE_BYTES, what, advice)
            continuation = self._piece(grid, before, np.array([0, len(before)]), line)
        if not len(rows_after):
            return continuation, None
        self._sentence_bytes = int(grid.ends[rows[-1]] + 1 - grid.starts[rows[offsets[-2]]])
        details = self._details(grid, review, rows, offsets)
        return continuation, self._piece(grid, rows_after, offsets - offsets[0], line, **details)

    def _carry_comments(self, review: Review, last_row: int) -> None:
        """Comments after a block's last token are about a sentence of a later block."""
        review.ids = self._next_id | review.ids
        review.fields = {-1: self._next_fields} | review.fields
        names = [name for row, name in review.ids.items() if row > last_row]
        self._next_id = {-1: names[-1]} if names else {}
        later = (pairs for row, pairs in review.fields.items() if row > last_row)
        self._next_fields = {key: value for pairs in later for key, value in pairs.items()}

    def _openings(self, grid: Grid, review: Review, rows: Array) -> Array:
        layout = self._layout
        opens: Array = np.diff(np.cumsum(review.breaks)[rows], prepend=0) > 0
        opens[0] |= self._has_ended
        self._has_ended = bool(review.breaks[rows[-1] :].any())
        for labels in filter(None, (self._sentences, self._documents)):
            opens[labels.advance(grid, rows)] = True
        if layout.is_sheet and layout.sentence is None and layout.index is not None:
            numbers = np.append(self._index, grid.numbers(rows, layout.index))
            opens |= (numbers[1:] >= 0) & (numbers[1:] <= numbers[:-1])
            self._index = int(numbers[-1])
        return opens

    def _details(self, grid: Grid, review: Review, rows: Array, offsets: Array) -> dict[str, Any]:
        """The id, document and fields of each sentence that begins in the block."""
        first_rows = rows[offsets[:-1]]
        details: dict[str, Any] = {}
        if self._sentences:
            details["ids"] = self._sentences.at(offsets[:-1])
        elif review.ids:
            owners = np.searchsorted(first_rows, list(review.ids)).tolist()
            by_sentence = dict(zip(owners, review.ids.values(), strict=True))
            details["ids"] = list(map(by_sentence.get, range(len(first_rows))))
        if self._documents and any(named := self._documents.at(offsets[:-1])):
            details["documents"] = named
        elif any(names := list(review.documents.values())):
            current = np.searchsorted(list(review.documents), first_rows) - 1
            details["documents"] = list(map(names.__getitem__, current.tolist()))
        if self._layout.keeps_fields:
            details["fields"] = self._fields(grid, review, rows, offsets)
        return {name: values for name, values in details.items() if any(values)}

    def _fields(self, grid: Grid, review: Review, rows: Array, offsets: Array) -> list[Any]:
        by_start: dict[int, dict[str, str]] = {start: {} for start in offsets[:-1].tolist()}
        following = np.searchsorted(rows, list(review.fields)).tolist()
        for start, pairs in zip(following, review.fields.values(), strict=True):
            by_start.get(start, {}).update(pairs)
        for column, name in self._layout.other_columns():
            cells = list(map(str.strip, grid.cells(rows, column)))
            for start, stop in pairwise(offsets.tolist()):
                if len(values := set(cells[start:stop]) - {""}) == 1:  # others are about tokens
                    by_start[start][name] = values.pop()
        return [pairs or None for pairs in by_start.values()]

    def _piece(self, grid: Grid, rows: Array, offsets: Array, line: int, **details: Any) -> Piece:
        layout = self._layout
        words = None if layout.token is None else grid.words(rows, layout.token)
        if words and layout.header[: len(WRITTEN_HEADER)] == WRITTEN_HEADER:
            words = _unguarded(words)
        layers = [grid.tags(rows, column, offsets) for column in layout.tag_columns]
        return Piece(layers, words, (rows + line).astype(np.int32), **details)


def _unguarded(words: Words) -> Words:
    if isinstance(words.data, bytes):
        return Words(_GUARD.sub("\n", "\n" + words.data.decode())[1:].encode())
    return Words([word[word[:1] == "'" and bool(FORMULA.match(word)) :] for word in words.data])
