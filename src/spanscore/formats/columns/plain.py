"""Reads columns and sheets by the layout that was worked out for them."""

from __future__ import annotations

from collections.abc import Iterator

from spanscore.annotation.corpus import Corpus, Sentence
from spanscore.annotation.tags import Tags
from spanscore.errors import quoted, warn
from spanscore.formats.columns.bulk import read_pieces
from spanscore.formats.columns.layout import SPACES, Layout
from spanscore.formats.columns.pieces import Piece, with_distinct_ids
from spanscore.formats.columns.sheets import read_sentence_rows
from spanscore.formats.plan import ReadPlan
from spanscore.formats.reading import in_chunks


def read(plan: ReadPlan) -> Iterator[Corpus]:
    if (layout := plan.layout) is None:
        return _lines_of_tags(plan)
    pieces = _pieces(plan, layout)
    if layout.delimiter == SPACES:
        pieces = _with_spaced_types_checked(pieces, plan.source)
    chunks = (piece.corpus(plan.source) for piece in pieces)
    return with_distinct_ids(chunks, layout.sentence is not None and not layout.per_row)


def whole_columns(plan: ReadPlan, layout: Layout) -> Iterator[Tags]:
    """Each column of tags, over the whole file."""
    columns = zip(*(piece.layers for piece in _pieces(plan, layout)), strict=True)
    return map(Tags.join, columns)


def _pieces(plan: ReadPlan, layout: Layout) -> Iterator[Piece]:
    if layout.per_row:
        return read_sentence_rows(plan.file.lines(), plan.source, layout)
    return read_pieces(plan.file.blocks(), plan.source, layout)


def _lines_of_tags(plan: ReadPlan) -> Iterator[Corpus]:
    for lines in in_chunks(plan.file.filled_lines()):
        rows = [Sentence([], tags=list(line.split()), line=number) for number, line in lines]
        yield Corpus.from_sentences(plan.source, rows)


def _with_spaced_types_checked(pieces: Iterator[Piece], source: str) -> Iterator[Piece]:
    """Where spaces separate columns, words after a tag may be its type's, or a stray remark."""
    seen: set[str] = set()
    for piece in pieces:
        seen.update(name for tags in piece.layers for name in tags.names)
        yield piece
    for name in sorted(seen):
        if SPACES in name and name.partition(SPACES)[0] in seen:
            warn(
                f"{source}: {quoted(name)} is read as one tag, of another type than "
                f"{quoted(name.partition(SPACES)[0])}. If the rest is a remark, remove it; "
                "otherwise separate the columns with tabs."
            )
            return
