"""Corrects the cells of tags in columns and sheets."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from spanscore.annotation.tags import Tags
from spanscore.formats.columns.layout import SPACES, Layout
from spanscore.formats.columns.plain import pieces_of
from spanscore.formats.patching.corrections import Correction
from spanscore.formats.patching.edits import Edit, ExactText, cells_at, requote, unquote
from spanscore.formats.patching.tags import TagWriter
from spanscore.formats.plan import ReadPlan


def column_edits(
    file: ExactText, plan: ReadPlan, layout: Layout, corrections: Sequence[Correction]
) -> Iterator[Edit]:
    layers = zip(*(piece.layers for piece in pieces_of(plan, layout)), strict=True)
    writer = TagWriter(list(map(Tags.join, layers)), dict(plan.options.labels or ()))
    for correction in corrections:
        lines = correction.lines[:1] if layout.per_row else correction.lines
        cells = list(zip(*(_tag_cells(file, line, layout) for line in lines), strict=True))
        old = [[unquote(file.text[start:end]) for start, end, _ in layer] for layer in cells]
        if layout.per_row:
            new = [[cell] for cell in writer.corrected_lists([c for (c,) in old], correction)]
        else:
            new = writer.corrected(old, correction)
        for layer in zip(cells, old, new, strict=True):
            for (start, end, missing), was, tag in zip(*layer, strict=True):
                if tag != was:
                    yield start, end, missing + requote(tag, file.text[start:end], layout.delimiter)


def _tag_cells(file: ExactText, line: int, layout: Layout) -> list[Edit]:
    """Where each layer's cell is, and the separators that a short row lacks before it."""
    is_quoted = layout.is_quoted or layout.per_row or not layout.delimiter.isspace()
    start, delimiter = file.line_starts[line], layout.delimiter
    cells = cells_at(file.text, start, delimiter, is_quoted)
    if len(cells) < layout.width and delimiter == "\t" and not layout.header:
        spaced = cells_at(file.text, start, SPACES, is_quoted)  # a line that was edited by hand
        cells = spaced if len(spaced) == layout.width else cells
    if len(cells) > layout.width and delimiter == SPACES and layout.tag == layout.width - 1:
        cells[layout.tag] = cells[layout.tag][0], cells[-1][1]  # a type of several words
    end = cells[-1][1]
    return [
        (*cells[column], "") if column < len(cells) else (end, end, delimiter)
        for column in layout.tag_columns
    ]
