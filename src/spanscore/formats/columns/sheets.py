"""Reads CSV and TSV as spreadsheets write them: a header, quotes, and sentence ids."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from spanscore.annotation.corpus import Corpus, Sentence
from spanscore.errors import InputError, setting
from spanscore.formats.columns.layout import (
    DOCUMENT_START,
    SPACES,
    Layout,
    Row,
    cell_items,
    split_line,
    unquoted,
)
from spanscore.formats.columns.markers import Markers
from spanscore.formats.reading import CHUNK_SENTENCES

# Under this header, an apostrophe keeps a spreadsheet from taking a token for a formula.
OWN_HEADER = ("document", "sentence_id", "token", "ner_tag")
FORMULA = re.compile(r"'*\s*[=+\-@]")


def read_sheet(lines: Iterator[str], source: str, layout: Layout) -> Iterator[Corpus]:
    sentences = (_whole_rows if layout.per_row else _sentences)(lines, source, layout)
    while chunk := list(islice(sentences, CHUNK_SENTENCES)):
        corpus = Corpus.from_sentences(source, [sentence for sentence, _ in chunk])
        numbers = np.array([number for _, numbers in chunk for number in numbers], np.int32)
        yield replace(corpus, lines=numbers)


def _sentences(
    lines: Iterator[str], source: str, layout: Layout
) -> Iterator[tuple[Sentence, list[int]]]:
    markers = Markers()
    sentence = Sentence([], tags=[])
    numbers: list[int] = []
    finished: set[tuple[str | None, str | None]] = set()
    ends, index = False, ""

    def cell(row: Row, column: int | None) -> str:
        return "" if column is None else row[column].strip()

    for number, row in _rows(lines, source, layout):
        line = layout.delimiter.join(row)
        if not any(map(str.strip, row)) or tuple(map(str.strip, row)) == layout.header:
            ends |= layout.sentence is None
            continue
        if line[0] == "#" and layout.is_comment(line, row, ends or not numbers):
            ends |= markers.starts_document(line)
            continue
        if row[0] == DOCUMENT_START or row[layout.token or 0 :][:1] == [DOCUMENT_START]:
            ends |= markers.starts_document(DOCUMENT_START)
            continue
        if len(row) != layout.width:
            row = _fitted(row, source, number, layout)
        document = cell(row, layout.document) or markers.document or sentence.document
        sentence_id = cell(row, layout.sentence) or sentence.id
        previous, index = index, cell(row, layout.index).rpartition("-")[2]
        if layout.sentence is None and previous.isdecimal() and index.isdecimal():
            ends |= (len(index), index) <= (len(previous), previous)
        if ends or (sentence_id, document) != (sentence.id, sentence.document):
            if numbers:
                yield sentence, numbers
                finished.add((sentence.id, sentence.document))
            if not ends and (sentence_id, document) in finished and not _restarts(sentence_id):
                raise InputError(
                    f"{source}, line {number}: sentence {sentence_id!r} already ended further up. "
                    "Sort the rows by sentence, or name the right column with "
                    f"{setting('sentence_column')}."
                )
            if _restarts(sentence_id):
                finished.clear()
            sentence = Sentence([], tags=[], id=sentence_id, document=document)
            numbers, ends = [], False
        if layout.token is not None:
            token = row[layout.token].strip(SPACES) or row[layout.token]
            guarded = layout.header == OWN_HEADER and token[:1] == "'" and FORMULA.match(token)
            sentence.tokens.append(token[1:] if guarded else token)
        assert sentence.tags is not None
        sentence.tags.append(row[layout.tag])
        numbers.append(number)
    if numbers:
        yield sentence, numbers


def _whole_rows(
    lines: Iterator[str], source: str, layout: Layout
) -> Iterator[tuple[Sentence, list[int]]]:
    for number, row in _rows(lines, source, layout):
        if not any(map(str.strip, row)):
            continue
        row = row if len(row) == layout.width else _fitted(row, source, number, layout)
        tags = cell_items(row[layout.tag])
        tokens = [] if layout.token is None else cell_items(row[layout.token])
        if layout.token is not None and len(tokens) != len(tags):
            raise InputError(
                f"{source}, line {number} has {len(tokens)} tokens but {len(tags)} tags. "
                "Give one tag per token, or name the tokens' column with "
                f"{setting('token_column')}."
            )
        yield Sentence(tokens, tags=list(tags)), [number] * len(tags)


def _restarts(sentence_id: str | None) -> bool:
    """Files that were joined, or that number sentences per document, start again at 0 or 1."""
    return sentence_id is None or bool(re.fullmatch(r"\D*0*[01]", sentence_id[-100:]))


def _fitted(row: Row, source: str, number: int, layout: Layout) -> Row:
    if len(row) > layout.width and not any(map(str.strip, row[layout.width :])):
        return row[: layout.width]
    if len(row) < layout.width and (fitted := layout.fitted(row)):
        return fitted
    if layout.width < len(row) <= len(layout.header):
        return row[: layout.width]
    raise layout.misfit(source, number, layout.delimiter.join(row), len(row))


def _rows(lines: Iterator[str], source: str, layout: Layout) -> Iterator[tuple[int, Row]]:
    lines = islice(lines, layout.skip, None)
    if layout.delimiter.isspace():
        for number, line in enumerate(lines, layout.skip + 1):
            row = split_line(line, layout.delimiter)
            yield number, list(map(unquoted, row)) if layout.delimiter == "\t" else row
        return
    reader = csv.reader((_padded(line) for line in lines), delimiter=layout.delimiter, strict=True)
    number = layout.skip + 1
    try:
        for row in reader:
            if not layout.per_row and any("\n" in f and layout.delimiter in f for f in row):
                raise csv.Error("a quote is not closed")
            yield number, row
            number = layout.skip + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f'{source}, line {number} is not valid CSV: {error}. Write a quotation mark as """".'
        ) from None


def _padded(line: str) -> str:
    return line.rstrip(" \t") + "\n"
