"""Reads any annotation file, by what it holds and not by its name."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from spanscore import limits
from spanscore.annotation.corpus import Corpus, Sentence
from spanscore.annotation.schemes import is_marked_tag
from spanscore.annotation.tags import Tags
from spanscore.errors import InputError, quoted, setting
from spanscore.formats.columns.bulk import read_columns
from spanscore.formats.columns.layout import Layout
from spanscore.formats.columns.layout_detection import (
    SAMPLE_LINES,
    detect_layout,
    holds_sentences_of_tags,
)
from spanscore.formats.columns.sheets import read_sheet
from spanscore.formats.reading import CHUNK_SENTENCES, ReadOptions
from spanscore.formats.records import parquet
from spanscore.formats.records.json_values import read_records
from spanscore.formats.records.sentences import read_record_stream
from spanscore.formats.standoff import brat
from spanscore.formats.text import raw_blocks, read_blocks, read_lines, read_start

_JSON_START = re.compile(r'\s*(\{\s*("[^"\n]*"\s*:|\})|\[\s*([\[{\]]|("[^"\n]*"|-?\d+)\s*[,\]]))')
_SAMPLE_BYTES = 2**18
_NOT_FOR = {
    "columns": ("offsets", "cover_gaps"),
    "JSON": ("sentence_column", "header", "cover_gaps"),
    "Parquet": ("sentence_column", "header", "cover_gaps"),
    "brat": ("token_column", "tag_column", "sentence_column", "header", "offsets"),
}


def format_of(path: Path, encoding: str | None = None) -> str:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if path.is_dir():
        if not brat.annotation_files(path):
            raise InputError(
                f"{path} is a folder without brat .ann files. Name one file in it or, for a "
                f"benchmark, give the dataset's name and pass the folder as {setting('data_dir')}."
            )
        return "brat"
    if suffix == ".ann":
        return "brat"
    if next(raw_blocks(path), b"").startswith(parquet.MAGIC + b"\x15") or suffix == ".parquet":
        return "Parquet"
    start = read_start(path, encoding)
    if start.startswith(("```", "//")) and re.search(r'\n\s*[\[{]\s*["{]', start[:500]):
        raise InputError(f"{path}, line 1 is a code fence or a comment before JSON. Remove it.")
    first_fields = start.lstrip().partition("\n")[0].split()
    is_token_line = len(first_fields) > 1 and is_marked_tag(first_fields[-1])
    if suffix in (".json", ".jsonl", ".ndjson") and start.lstrip()[:1] in '[{"':
        return "JSON"
    return "JSON" if _JSON_START.match(start) and not is_token_line else "columns"


def applicable_options(path: Path, options: ReadOptions, keep: tuple[str, ...] = ()) -> ReadOptions:
    """The options without those, apart from `keep`, that do not apply to the file's format."""
    names = set(_NOT_FOR[format_of(path, options.encoding)]) - set(keep)
    return replace(options, **{name: getattr(ReadOptions(), name) for name in names})


def check_options_apply(path: Path, options: ReadOptions) -> None:
    name = format_of(path, options.encoding)
    for option in _NOT_FOR[name]:
        if getattr(options, option):
            raise InputError(f"{setting(option)} does not apply to {path} ({name}). Leave it out.")


def read_fixed_columns(path: Path, layout: Layout) -> Iterator[Corpus]:
    """A column file whose layout its publisher has fixed."""
    return finished(read_columns(read_blocks(path), str(path), layout), str(path), ReadOptions())


def read_file(path: Path, options: ReadOptions) -> Iterator[Corpus]:
    """The sentences of a file or brat folder, a chunk at a time."""
    name = format_of(path, options.encoding)
    if name == "brat":
        if options.paired:
            raise InputError(f"{path} holds one annotation. Pass the predictions after it.")
        chunks = brat.read_brat(path, options)
    elif name == "Parquet":
        chunks = parquet.read_parquet(path, options)
    elif name == "JSON":
        line_word, values = read_records(path, options.encoding)
        chunks = read_record_stream(values, str(path), line_word, options)
    else:
        chunks = _read_lines_of_tags(path, options)
    return finished(chunks, str(path), options)


def finished(chunks: Iterator[Corpus], source: str, options: ReadOptions) -> Iterator[Corpus]:
    """The chunks with ids named and limits checked."""
    labels = {str(key): name for key, name in options.labels or ()}
    labels |= {f"LABEL_{key}": name for key, name in labels.items()}
    seen: set[str] = set()
    is_empty = True
    for chunk in chunks:
        if isinstance(tags := chunk.annotation, Tags):
            names = tuple(labels.get(str(name).strip(), name) for name in tags.names)
            chunk = replace(chunk, annotation=replace(tags, names=names))
            seen.update(names)
            limits.check_type_count(len(seen), source, limits.MAX_TAGS)
        else:
            seen.update(tags.types)
            limits.check_type_count(len(seen), source)
        is_empty = False
        yield chunk
    if is_empty:
        raise InputError(f"{source} has no sentences. Check that it is the right file.")


def _read_lines_of_tags(path: Path, options: ReadOptions) -> Iterator[Corpus]:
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
