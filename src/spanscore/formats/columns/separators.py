"""Rewrites columns and sheets with single tabs between plain cells, line for line."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator

import numpy as np

from spanscore.formats.columns.grid import (
    BREAK_IN_CELL,
    FILLER,
    LINE_FEED,
    SPACE,
    SPACE_IN_CELL,
    TAB,
    TAB_IN_CELL,
)
from spanscore.formats.columns.layout import SPACES, Layout
from spanscore.formats.columns.sheets import csv_rows, not_csv

_QUOTE = ord('"')
_DELIMITER_IN_CELL = 0xFC  # no text has this byte, and the grid gives it no meaning
_SPACE_TOKEN = re.compile(rb"(?m)^  (?=[^ \t\n]+ ?$)")
_QUOTED_CELL = re.compile(rb'"(?<![^\t\n]")((?:[^"\t\n]|"")+)"(?=[\t\n])')
# A quote that starts a cell, and is neither closed before a separator nor a token by itself.
OPEN_QUOTE = re.compile(rb'"(?<![^\t\n]")(?!(?:[^"\t\n]|"")*"[\t\n]|\t[^"])')
_IN_QUOTES = rb'"(?:[^"]|""){0,20000}'
_ANY_CELL = rb'%b"|[^"\t\n][^\t\n]*|' % _IN_QUOTES
_CELL = re.compile(rb"(%b)[\t\n]" % _ANY_CELL)
_ROW = re.compile(rb"(?:(?:%b)\t)*(?:%b)\n" % (_ANY_CELL, _ANY_CELL))
_UNCLOSED_ROW = re.compile(rb"(?:(?:%b)\t)*%b" % (_ANY_CELL, _IN_QUOTES))
_IN_CELL = bytes.maketrans(b"\t\n\0", TAB_IN_CELL + BREAK_IN_CELL + b"\t")


def tab_separated(blocks: Iterator[bytes], source: str, layout: Layout) -> Iterator[bytes]:
    """The blocks, from the line below any header."""
    blocks, line = _after(blocks, layout.skip), layout.skip + 1
    if layout.delimiter == "\t":
        blocks = with_cells_on_one_line(blocks, layout.width, keeps_quotes=layout.is_sheet)
    for block in blocks:
        if layout.delimiter == SPACES:
            yield _from_spaces(block, layout)
        elif layout.delimiter == "\t":
            block = block if layout.header else _without_trailing_space(block)
            if layout.is_sheet and b'"' in block:
                block = _unquoted(block, TAB) or _QUOTED_CELL.sub(_cell_text, block)
            yield block
        else:
            text = None if b"\t" in block else _unquoted(block, ord(layout.delimiter))
            text = text or _row_by_row(block, blocks, source, layout, line)
            line += text.count(b"\n")
            yield text


def with_cells_on_one_line(
    blocks: Iterator[bytes], width: int, keeps_quotes: bool = False
) -> Iterator[bytes]:
    """Blocks of tab-separated rows, in which a quoted tab or line break no longer splits a cell.

    A quote may also be a token, so it opens a cell only where that gives a row its `width`.
    `keeps_quotes` is for a caller that unquotes every row, so that none is unquoted twice.
    """
    held = b""
    for block in blocks:
        block, parts, done, stop = held + block, [], 0, None
        for opening in OPEN_QUOTE.finditer(block) if b'"' in block else ():
            start = block.rfind(b"\n", 0, opening.start()) + 1
            if start < done:
                continue
            if row := _ROW.match(block, start):
                if joined := _on_one_line(row[0], width, keeps_quotes):
                    parts += [block[done:start], joined]
                    done = row.end()
            elif _UNCLOSED_ROW.fullmatch(block, start):
                stop = start  # it may close in the next block
                break
        held = b"" if stop is None else block[stop:]
        if text := b"".join([*parts, block[done:stop]]):
            yield text
    yield from [held] if held else ()


def _on_one_line(row: bytes, width: int, keeps_quotes: bool) -> bytes | None:
    lines = [line for line in row.split(b"\n") if line and not line.startswith((b"#", b"-DOC"))]
    if all(line.count(b"\t") == width - 1 for line in lines):
        return None
    cells = _CELL.findall(row)
    texts = (c[1:-1].replace(b'""', b'"') if c.startswith(b'"') else c for c in cells)
    if keeps_quotes:
        texts = (cell if text else text for cell, text in zip(cells, texts, strict=True))
    line = b"\0".join(texts).translate(_IN_CELL)
    fillers = [FILLER] * line.count(BREAK_IN_CELL)
    return (
        b"\n".join([line, *fillers, b""])
        if len(cells) >= width and not any(cells[width:])
        else None
    )


def _after(blocks: Iterator[bytes], lines: int) -> Iterator[bytes]:
    for block in blocks:
        *skipped, rest = block.split(b"\n", lines)
        lines -= len(skipped)
        if rest:
            yield rest


def _from_spaces(block: bytes, layout: Layout) -> bytes:
    if (layout.width, layout.token) == (2, 0) and b"  " in block:
        block = _SPACE_TOKEN.sub(SPACE_IN_CELL + b" ", block)  # a token in a file of characters
    block = block.replace(b" ", b"\t")
    while b"\t\t" in block:
        block = block.replace(b"\t\t", b"\t")
    return block.replace(b"\t\n", b"\n").replace(b"\n\t", b"\n").removeprefix(b"\t")


def _without_trailing_space(block: bytes) -> bytes:
    data = np.frombuffer(block, np.uint8)
    last = data[np.flatnonzero(data == LINE_FEED) - 1]
    if np.any((last == TAB) | (last == SPACE)):
        return b"\n".join([line.rstrip(b" \t") for line in block.split(b"\n")])
    return block


def _cell_text(found: re.Match[bytes]) -> bytes:
    return found[1].replace(b'""', b'"')


def _unquoted(block: bytes, delimiter: int) -> bytes | None:
    """The whole block at once, if each quote is regular and closes on its own line."""
    data = np.frombuffer(block, np.uint8)
    as_tabs = bytes.maketrans(bytes([delimiter, _DELIMITER_IN_CELL]), bytes([TAB, delimiter]))
    quotes = np.flatnonzero(data == _QUOTE)
    if not len(quotes):
        return block.translate(as_tabs)
    opening, closing = quotes[::2], quotes[1::2]
    before, after = data[opening - 1], data[closing + 1]
    beside = np.append(before, after)
    if len(quotes) % 2 or np.any(
        (beside != delimiter) & (beside != LINE_FEED) & (beside != _QUOTE)
    ):
        return None
    stretches = np.diff(quotes, prepend=0, append=len(data))
    inside = np.repeat(np.arange(len(stretches)) % 2 == 1, stretches)
    enclosed = inside & (data == delimiter)
    if np.any(inside & (data == LINE_FEED)):
        return None
    if delimiter == TAB:  # most such files quote nothing, so their quotes may be tokens
        is_empty = (closing == opening + 1) & (before != _QUOTE) & (after != _QUOTE)
        if enclosed.any() or is_empty.any():
            return None
    text = data.copy()
    text[enclosed] = _DELIMITER_IN_CELL
    text[closing] = text[opening[before != _QUOTE]] = 0
    return text.tobytes().translate(as_tabs, b"\0")


def _row_by_row(
    block: bytes, blocks: Iterator[bytes], source: str, layout: Layout, first_line: int
) -> bytes:
    """Reads on into further blocks where a row goes on in them."""
    pending = deque(block.decode().split("\n")[:-1])

    def lines() -> Iterator[str]:
        while pending:
            yield pending.popleft()
            if not pending:
                pending.extend(next(blocks, b"").decode().split("\n")[:-1])

    text = []
    rows = csv_rows(lines(), source, layout.delimiter, first_line, is_spaced=layout.is_spaced)
    for number, row in rows:
        line = "\0".join(row).encode().translate(_IN_CELL)
        if breaks := line.count(BREAK_IN_CELL):
            cells = (cell for at, cell in enumerate(row) if at in (layout.token, layout.tag))
            if any("\n" in cell and layout.delimiter in cell for cell in cells):
                raise not_csv(source, number, "a quote is not closed")
        text += [line, *[FILLER] * breaks]
        if not pending:
            break
    return b"\n".join([*text, b""])
