"""The rows of a CSV file, and sheets in which each row is a whole sentence."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np

from spanscore import limits
from spanscore.annotation.corpus import Words
from spanscore.annotation.tags import Tags
from spanscore.errors import InputError, setting
from spanscore.formats.columns.layout import Layout, Row, cell_items, split_line, unquoted
from spanscore.formats.columns.pieces import Piece
from spanscore.formats.reading import in_chunks

# Under this header, an apostrophe keeps a spreadsheet from taking a token for a formula.
WRITTEN_HEADER = ("document", "sentence_id", "token", "ner_tag")
FORMULA = re.compile(r"'*\s*[=+\-@]")


def csv_rows(
    lines: Iterable[str],
    source: str,
    delimiter: str = ",",
    first_line: int = 1,
    may_be_cut: bool = False,
    is_spaced: bool = False,
) -> Iterator[tuple[int, Row]]:
    """Each row with the number of its first line. The lines come without their line feeds."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_BYTES))
    number, size = first_line, 0

    def ended() -> Iterator[str]:
        nonlocal size
        for line in lines:
            size += len(line) + 1
            if size > limits.MAX_LINE_BYTES:
                where, advice = (
                    f"The row at {source}, line {number}",
                    "Check that quotes are closed.",
                )
                limits.check_size(size, limits.MAX_LINE_BYTES, where, advice)
            # Space at the end is text only within a cell that goes on in the next line.
            is_open = (size > len(line) + 1) != (line.count('"') % 2 == 1)
            yield (line if is_open else line.rstrip(" \t")) + "\n"

    reader = csv.reader(
        ended(), delimiter=delimiter, strict=not may_be_cut, skipinitialspace=is_spaced
    )
    try:
        for row in reader:
            yield number, row
            number, size = first_line + reader.line_num, 0
    except csv.Error as error:
        raise not_csv(source, number, str(error)) from None


def not_csv(source: str, line: int, cause: str) -> InputError:
    return InputError(
        f'{source}, line {line} is not valid CSV: {cause}. Write a quotation mark as """".'
    )


def read_sentence_rows(lines: Iterator[str], source: str, layout: Layout) -> Iterator[Piece]:
    for chunk in in_chunks(_filled_rows(lines, source, layout)):
        yield _piece(chunk, source, layout)


def _filled_rows(lines: Iterator[str], source: str, layout: Layout) -> Iterator[tuple[int, Row]]:
    lines = islice(lines, layout.skip, None)
    if layout.delimiter.isspace() and not layout.is_quoted:
        split = (list(map(unquoted, split_line(line, layout.delimiter))) for line in lines)
        rows: Iterator[tuple[int, Row]] = enumerate(split, layout.skip + 1)
    else:
        rows = csv_rows(
            lines, source, layout.delimiter, layout.skip + 1, is_spaced=layout.is_spaced
        )
    for number, row in rows:
        if any(map(str.strip, row)) and tuple(row) != layout.header:
            fitted = row if len(row) == layout.width else layout.fitted(row)
            if fitted is None:
                raise layout.misfit(source, number, "\t".join(row), len(row))
            yield number, fitted


def _piece(chunk: list[tuple[int, Row]], source: str, layout: Layout) -> Piece:
    numbers, rows = zip(*chunk, strict=True)

    def lists(column: int) -> list[list[str]]:
        return [cell_items(row[column]) for row in rows]

    def names(column: int | None) -> list[str | None] | None:
        values = [] if column is None else [row[column].strip() or None for row in rows]
        return values if any(values) else None

    tokens = None if layout.token is None else lists(layout.token)
    layers = list(map(lists, layout.tag_columns))
    for layer in layers:
        for number, words, tags in zip(numbers, tokens or layers[0], layer, strict=True):
            if len(words) != len(tags):
                raise InputError(
                    f"{source}, line {number} has {len(words)} tokens but {len(tags)} tags. "
                    "Give one tag per token, or name the tokens' column with "
                    f"{setting('token_column')}."
                )
    others = layout.other_columns() if layout.keeps_fields else []
    fields = ({name: row[at].strip() for at, name in others if row[at].strip()} for row in rows)
    return Piece(
        list(map(Tags.from_rows, layers)),
        None if tokens is None else Words(list(chain.from_iterable(tokens))),
        np.repeat(np.array(numbers, np.int32), list(map(len, layers[0]))),
        names(layout.sentence),
        names(layout.document),
        [pairs or None for pairs in fields] if others else None,
    )
