"""The lines and tab-separated cells of a block of text, as arrays."""

from __future__ import annotations

import re

import numpy as np

from spanscore.annotation.arrays import Array, offsets_of, smallest_id_type
from spanscore.annotation.corpus import Words
from spanscore.annotation.tags import Tags

TAB, LINE_FEED, SPACE = b"\t\n "
# No text has these bytes, so they stand in for what a cell holds but the grid would split at.
SPACE_IN_CELL, TAB_IN_CELL, BREAK_IN_CELL = b"\0", b"\xfe", b"\xff"
# A line that is no row, but keeps the count of lines right after a row that took several.
FILLER = b"\xfd"

_AS_LINES = bytes.maketrans(b"\t" + SPACE_IN_CELL + TAB_IN_CELL, b"\n \t")
_FIRST_BYTES = np.array([256**count - 1 for count in range(9)], np.uint64)
_FEW_ROWS = 32
_MOST_DIGITS = 18


class Grid:
    """Where each line and field of a text begins and ends."""

    def __init__(self, text: bytes) -> None:
        self.text, self.data = text, np.frombuffer(text, np.uint8)
        self.field_ends = np.flatnonzero((self.data == TAB) | (self.data == LINE_FEED))
        last_field = np.flatnonzero(self.data[self.field_ends] == LINE_FEED)
        self.first_field = np.append(0, last_field[:-1] + 1)
        self.widths = last_field + 1 - self.first_field
        self.ends = self.field_ends[last_field]
        self.starts = np.append(0, self.ends[:-1] + 1)

    def lines(self, rows: Array) -> list[str]:
        extents = zip(self.starts[rows].tolist(), self.ends[rows].tolist(), strict=True)
        return [self.text[start:end].decode(errors="surrogateescape") for start, end in extents]

    def rewritten(self, lines: dict[int, str]) -> Grid:
        text = self.text.split(b"\n")
        for row, line in lines.items():
            text[row] = line.encode(errors="surrogateescape")
        return Grid(b"\n".join(text))

    def column(self, rows: Array, column: int) -> tuple[Array, Array]:
        fields = self.first_field[rows] + column
        starts = self.field_ends[fields - 1] + 1 if column else self.starts[rows]
        return starts, self.field_ends[fields]

    def cells(self, rows: Array, column: int) -> list[str]:
        return _strings(self._gather(*self.column(rows, column)))

    def words(self, rows: Array, column: int) -> Words:
        starts, ends = self.column(rows, column)
        packed = self._gather(starts, ends)
        if SPACE in packed:
            padded = (self.data[starts] == SPACE) | (self.data[ends - 1] == SPACE)
            if np.any(padded & (ends - starts > 1)):  # a lone space is a token in character files
                packed = re.sub(rb"(?m)^ +(?=[^ \n])|(?<=[^ \n]) +$", b"", packed)
        return Words(_strings(packed) if BREAK_IN_CELL in packed else packed)

    def tags(self, rows: Array, column: int, offsets: Array) -> Tags:
        starts, ends = self.column(rows, column)
        inside = np.flatnonzero((self.data[starts] != ord("O")) | (ends - starts != 1))
        others = Tags.from_rows([self._gather(starts[inside], ends[inside]).split(b"\n")[:-1]])
        names = ("O", *(name.replace(BREAK_IN_CELL, b"\n").decode() for name in others.names))
        ids = np.zeros(len(rows), smallest_id_type(len(names)))
        ids[inside] = others.ids.astype(np.int32) + 1
        return Tags(ids, names, offsets)

    def changes(self, rows: Array, column: int) -> Array:
        """The places among `rows` of the first cell, and of each that is unlike the one above."""
        starts, ends = self.column(rows, column)
        sizes = ends - starts
        eights = np.ndarray(len(self.text), "<u8", self.text + bytes(8), strides=(1,))
        heads = eights[starts] & _FIRST_BYTES[np.minimum(sizes, 8)]
        differs = np.append(True, (sizes[1:] != sizes[:-1]) | (heads[1:] != heads[:-1]))
        done = 8
        alike = np.flatnonzero(~differs & (sizes > done))
        while len(alike) > _FEW_ROWS:
            bits = eights[starts[alike] + done] ^ eights[starts[alike - 1] + done]
            differs[alike] = (bits & _FIRST_BYTES[np.minimum(sizes[alike] - done, 8)]) > 0
            done += 8
            alike = alike[~differs[alike] & (sizes[alike] > done)]
        for at in alike.tolist():
            differs[at] = (
                self.text[starts[at] : ends[at]] != self.text[starts[at - 1] : ends[at - 1]]
            )
        return np.flatnonzero(differs)

    def numbers(self, rows: Array, column: int) -> Array:
        """The number in each cell such as `7` or `3-7`, and -1 for any other cell."""
        starts, ends = self.column(rows, column)
        values, at = np.zeros(len(rows), np.int64), ends - 1
        for place in range(_MOST_DIGITS):
            digits = self.data[at] - np.uint8(ord("0"))
            if not (is_digit := digits < 10).any():
                break
            values += (digits * is_digit).astype(np.int64) * 10**place
            at -= is_digit
        is_whole = (at < starts) | (self.data[at] == ord("-")) | (self.data[at] == SPACE)
        return np.where(is_whole & (at < ends - 1), values, -1)

    def _gather(self, starts: Array, ends: Array) -> bytes:
        """The given fields, one per line."""
        # Steps of one within a field, and a jump to the next, sum to the positions wanted.
        edges = offsets_of(ends + 1 - starts)
        steps = np.ones(edges[-1], np.intp)  # `take` would convert any other type
        steps[edges[:-1]] = starts - np.append(0, ends[:-1])
        fields: bytes = self.data.take(np.cumsum(steps, out=steps)).tobytes()
        return fields.translate(_AS_LINES)


def as_written(line: str) -> str:
    """One of `Grid.lines`, with what the stand-ins in it stand for."""
    table = bytes.maketrans(SPACE_IN_CELL + TAB_IN_CELL + BREAK_IN_CELL, b" \t\n")
    return line.encode(errors="surrogateescape").translate(table).decode()


def _strings(packed: bytes) -> list[str]:
    if BREAK_IN_CELL in packed:
        return [cell.replace(BREAK_IN_CELL, b"\n").decode() for cell in packed.split(b"\n")[:-1]]
    return packed.decode().split("\n")[:-1]
