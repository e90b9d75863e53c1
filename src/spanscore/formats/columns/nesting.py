"""Reads a token per line with nested mentions in one place: as brackets, or as several tags.

Each line is rewritten as its token and one cell, so that the reader of columns can take it.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count
from operator import ne

import numpy as np

from spanscore.annotation.arrays import row_of
from spanscore.annotation.corpus import Corpus
from spanscore.annotation.schemes import split_tag
from spanscore.annotation.span_table import SpanTable
from spanscore.annotation.spans import Span
from spanscore.annotation.tags import Tags
from spanscore.errors import InputError, quoted
from spanscore.formats.columns.bulk import read_columns
from spanscore.formats.columns.layout import (
    DOCUMENT_START,
    Layout,
)
from spanscore.formats.columns.pieces import nested, with_distinct_ids
from spanscore.formats.infer.layout_marks import BRACKETS, token_rows
from spanscore.formats.infer.line_columns import OPENING, bracket_layout, is_header
from spanscore.formats.plan import ReadPlan

_BEGIN_DOCUMENT = re.compile(r"#begin document \((.*)\)")

Rewrite = Callable[[str, int], str]


def _read_rewritten(plan: ReadPlan, rewrite: Rewrite) -> Iterator[tuple[Corpus, Tags]]:
    numbers = count(1)

    def rewritten(block: bytes) -> bytes:
        lines = block.decode().split("\n")[:-1]
        return "".join(map(below_header, lines, numbers)).encode()

    def below_header(line: str, number: int) -> str:
        return "\n" if number == 1 and is_header(line.split()) else rewrite(line, number) + "\n"

    layout = Layout("\t", 2, 0, 1, bare_tags=True, keeps_fields=plan.keeps_fields)
    chunks = read_columns(map(rewritten, plan.file.blocks()), plan.source, layout)
    return ((chunk, tags) for chunk in with_distinct_ids(chunks) if (tags := chunk.tags))


def read_ragged(plan: ReadPlan) -> Iterator[Corpus]:
    """As in Wojood, a token has a tag for each mention that it is in, in any order."""

    def rewrite(line: str, number: int) -> str:
        token, *tags = line.split() or [""]
        is_token = tags and token_rows([line])
        return f"{token}\t{' '.join(tags)}" if is_token else line

    for chunk, tags in _read_rewritten(plan, rewrite):
        yield replace(chunk, annotation=_decoded_apart(chunk, tags))


def _decoded_apart(chunk: Corpus, cells: Tags) -> SpanTable:
    """Each run of tags in a layer is decoded as if it were a sentence."""
    by_cell = [_by_layer(str(name).split()) for name in cells.names]
    tagged = np.flatnonzero(np.array(list(map(bool, by_cell)))[cells.ids]).tolist()
    entries = sorted(
        (layer, position, tag)
        for position in tagged
        for layer, tag in by_cell[cells.ids[position]].items()
    )
    if not entries:
        return SpanTable.from_rows([[]] * len(chunk))
    layers, places, tags = zip(*entries, strict=True)
    positions = np.array(places)
    sentences = row_of(chunk.offsets, positions)
    is_other_layer = np.array(list(map(ne, layers[1:], layers)), bool)
    breaks = is_other_layer | (np.diff(positions) != 1) | (np.diff(sentences) != 0)
    edges = np.flatnonzero(np.concatenate([[True], breaks, [True]]))
    runs = replace(Tags.from_rows([tags]), offsets=edges)
    lines = None if chunk.lines is None else chunk.lines[positions]
    spans = nested(Corpus(chunk.source, edges, runs, lines=lines), [runs]).spans
    first = edges[spans.sentence]
    origin = positions[first] - chunk.offsets[sentences[first]]
    moved = replace(spans, start=origin + spans.start, end=origin + spans.end)
    return replace(moved, size=len(chunk), sentence=sentences[first]).normalised()


def _by_layer(tags: list[str]) -> dict[tuple[str, int], str]:
    """Each type has layers of its own. A mention that goes on is outside one that begins."""
    depths: Counter[str] = Counter()
    layers = {}
    for tag in sorted(tags, key=lambda tag: split_tag(tag)[0] in "BSU"):
        letter, name = split_tag(tag)
        if letter != "O":
            layers[name, depths[name]] = tag
            depths[name] += 1
    return layers


def read_brackets(plan: ReadPlan) -> Iterator[Corpus]:
    """As in CoNLL-2012, `(PER*` opens a mention and `*)` closes the last one."""
    word, column = bracket_layout(plan)

    def rewrite(line: str, number: int) -> str:
        cells = line.split()
        if len(cells) > max(word, column) and BRACKETS.fullmatch(cells[column]):
            return f"{cells[word]}\t{cells[column]}"
        if begun := _BEGIN_DOCUMENT.match(line):
            return f"# newdoc id = {begun[1]}"
        if not cells or line.startswith(DOCUMENT_START):
            return line
        if line.startswith("#"):
            return line if line.startswith("# ") else ""
        raise InputError(
            f"{plan.source}, line {number}: {quoted(line)} has no brackets in column {column + 1}. "
            "Write (TYPE*, *), (TYPE) or * there."
        )

    for chunk, tags in _read_rewritten(plan, rewrite):
        yield replace(chunk, annotation=_bracketed(chunk, tags))


def _bracketed(chunk: Corpus, cells: Tags) -> SpanTable:
    positions = np.flatnonzero(np.array([name != "*" for name in cells.names])[cells.ids])
    sentences = row_of(chunk.offsets, positions)
    rows: list[list[Span]] = [[] for _ in range(len(chunk))]
    opened: list[tuple[int, str]] = []
    for position, sentence in zip(positions.tolist(), sentences.tolist(), strict=True):
        cell, origin = str(cells.names[cells.ids[position]]), int(chunk.offsets[sentence])
        if opened and opened[0][0] < origin:
            break
        opened += [(position, label) for label in OPENING.findall(cell)]
        if cell.count(")") > len(opened):
            raise InputError(f"{chunk.place(position)}: {quoted(cell)} closes no mention. Open it.")
        for _ in range(cell.count(")")):
            start, label = opened.pop()
            rows[sentence].append(Span(start - origin, position + 1 - origin, label))
    if opened:
        raise InputError(
            f"{chunk.place(opened[0][0])}: the mention of {quoted(opened[0][1])} is not closed "
            "in its sentence. End it with *)."
        )
    return SpanTable.from_rows(rows)
