"""Reads columns and sheets whose layout has to be worked out from what they hold."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from spanscore import limits
from spanscore.annotation.corpus import Corpus, Sentence
from spanscore.annotation.schemes import is_marked_tag
from spanscore.errors import InputError, quoted, setting
from spanscore.formats.columns.bulk import read_columns
from spanscore.formats.columns.layout_detection import (
    SAMPLE_LINES,
    detect_layout,
    holds_sentences_of_tags,
)
from spanscore.formats.columns.sheets import read_sheet
from spanscore.formats.marks import Glance
from spanscore.formats.reading import CHUNK_SENTENCES, ReadOptions
from spanscore.formats.text import read_blocks, read_lines

_SAMPLE_BYTES = 2**18


def has_marks(glance: Glance) -> bool:
    start = glance.text[:500]
    if start.startswith(("```", "//")) and re.search(r'\n\s*[\[{]\s*["{]', start):
        raise InputError(
            f"{glance.path}, line 1 is a code fence or a comment before JSON. Remove it."
        )
    return not glance.path.is_dir()


def read_plain(path: Path, options: ReadOptions) -> Iterator[Corpus]:
    source, blocks = str(path), read_blocks(path, options.encoding)
    start = b""
    for block in blocks:
        start += block
        if len(start) >= _SAMPLE_BYTES:
            break
    blank_lines = len(start) - len(start.lstrip(b"\n"))
    sample = [line.decode() for line in start.split(b"\n", blank_lines + SAMPLE_LINES)[:-1]]
    if not (options.paired or options.tag_column) and holds_sentences_of_tags(sample):
        rows = (
            Sentence([], tags=list(line.split()), line=number)
            for number, line in enumerate(read_lines(path, options.encoding), 1)
            if line.strip()
        )
        while chunk := list(islice(rows, CHUNK_SENTENCES)):
            yield Corpus.from_sentences(source, chunk)
        return
    for number, line in enumerate(sample, 1):
        limits.check_size(
            len(line), limits.MAX_ROW_BYTES, f"{source}, line {number}", "Write one token per line."
        )
        if (
            " @@ " in line
            and " ##" in line
            and not is_marked_tag(line.split()[-1])
            and line[0] != "#"
        ):
            raise InputError(
                f"{source}, line {number}: {quoted(line)} looks like generated text. "
                f"To score it, pass {setting('output_format', 'markup')}."
            )
    layout = detect_layout(sample, source, options)
    if layout.is_sheet:
        yield from read_sheet(read_lines(path, options.encoding), source, layout)
    else:
        yield from read_columns(chain([start], blocks), source, layout)
