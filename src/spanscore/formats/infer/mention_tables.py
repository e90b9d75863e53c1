"""Recognises a table with a row per mention, and reads its cells."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from spanscore.errors import InputError, listing, setting
from spanscore.formats.columns.layout import is_clearly_tag, split_line, unquoted
from spanscore.formats.columns.sheets import csv_rows
from spanscore.formats.folders import is_shard
from spanscore.formats.infer.marks import is_parquet
from spanscore.formats.infer.mention_columns import (
    SAMPLE_ROWS,
    Cells,
    MentionColumns,
    columns_of,
    could_be_header,
    filled_cells,
    named_for,
    place_columns,
    type_columns,
)
from spanscore.formats.infer.mention_texts import names_texts, with_texts_apart
from spanscore.formats.input_file import InputFile
from spanscore.formats.plan import ReadPlan

_TITLE_LINES = 10


def has_parquet_mention_rows(file: InputFile) -> bool:
    if not is_parquet(file):
        return False
    from spanscore.formats.records.parquet import flat_columns

    return could_be_header(flat_columns(file)) and has_mention_rows(file)


def has_mention_rows(file: InputFile) -> bool:
    """A table of tokens may have offsets too, but it has tags in place of types."""
    try:
        header, rows = _record_table(file) or _sheet(file.first_lines, "", None)
        sample = [cells for _, cells in islice(rows, SAMPLE_ROWS)]
    except InputError:
        return False
    if not (place_columns(header, sample) and (types := type_columns(header))):
        return False
    if not is_parquet(file) and file.is_json and not names_texts(header):
        return False  # a list of spans is the annotation of one sentence
    tags = (sum(map(_is_tag, filled_cells(sample, name))) for name in types)
    return 3 * max(tags) <= len(sample)


def _is_tag(cell: str) -> bool:
    """Also the id of `O`, or the tags of a sentence."""
    first = cell.split()[0].strip("[]'\",")
    return first in ("O", "0") or (first[1:2] == "-" and is_clearly_tag(first))


def is_sharded_table(plan: ReadPlan) -> bool:
    """Whether a folder's files are stretches of one table, so that a text's rows may be in any."""
    if plan.format.name != "mention-rows" or not all(map(is_shard, plan.parts)):
        return False
    header, _ = _table(InputFile(plan.parts[0], plan.options.encoding), plan)
    return bool(plan.options.document_field or named_for(header, "document"))


def read_table(plan: ReadPlan) -> tuple[MentionColumns, list[tuple[int, Cells]]]:
    """The columns' roles, and each row with its number. In shards, rows count through them all."""
    if plan.parts:
        tables = [_table(InputFile(part, plan.options.encoding), plan) for part in plan.parts]
        header = tables[0][0]
        rows = list(enumerate((cells for _, numbered in tables for _, cells in numbered), 1))
    else:
        header, numbered = _table(plan.file, plan)
        rows = list(numbered)
    cells = [row for _, row in rows]
    return with_texts_apart(columns_of(header, cells, plan), header, cells, plan), rows


def _table(file: InputFile, plan: ReadPlan) -> tuple[list[str], Iterator[tuple[int, Cells]]]:
    if table := _record_table(file):
        return table
    text = file.text(keep_line_ends=True).rstrip("\x1a")
    lines = text.split("\n" if "\n" in text else "\r")
    return _sheet(lines, str(file.path), plan.options.span_fields)


def _record_table(file: InputFile) -> tuple[list[str], Iterator[tuple[int, Cells]]] | None:
    """`None` for a sheet. Objects are rows where they hold no list, such as of their mentions."""
    rows: Iterable[tuple[int, dict[str, object]]]
    if is_parquet(file):
        from spanscore.formats.records.parquet import flat_columns, parquet_records

        header, rows = flat_columns(file), parquet_records(file)
    elif file.is_json:
        from spanscore.formats.records.json_values import read_objects

        fields = file.json.fields
        if any(isinstance(value, list) for value in fields.values()) or not could_be_header(fields):
            raise InputError(f"{file.path} does not have an object with plain values per mention.")
        header, rows = list(fields), read_objects(file)[1]
    else:
        return None
    return header, (
        (number, {key: "" if value is None else str(value) for key, value in row.items()})
        for number, row in rows
    )


def _sheet(
    lines: Sequence[str], source: str, stated: Sequence[str] | None
) -> tuple[list[str], Iterator[tuple[int, Cells]]]:
    """Without a `source` to name in errors, the lines are a sample that may be cut anywhere."""
    for above, line in enumerate(lines[:_TITLE_LINES]):
        delimiter = max("\t,;|", key=line.count)
        header = [unquoted(cell.strip()) for cell in split_line(line.strip("\r"), delimiter)]
        if set(stated) <= set(header) if stated else could_be_header(header):
            return header, _rows(lines, above + 1, header, delimiter, source)
    raise InputError(
        f"{source} has no header that names {listing(stated or ('a start', 'an end', 'a type'))}. "
        "Add a first line such as doc_id,start,end,label. For a header with other names, give "
        f"them with {setting('span_fields', 'START,END,LABEL')}."
    )


def _rows(
    lines: Sequence[str], skip: int, header: list[str], delimiter: str, source: str
) -> Iterator[tuple[int, Cells]]:
    below, width = lines[skip:], len(header)
    rows: Iterable[tuple[int, list[str]]]
    # Between tabs a quotation mark may be part of the text, unless a cell has several lines.
    if delimiter == "\t" and all(line.count("\t") == width - 1 for line in below if line.strip()):
        cells = (map(unquoted, line.rstrip("\r").split("\t")) for line in below)
        rows = enumerate(map(list, cells), skip + 1)
    else:
        is_spaced = f"{delimiter} " in lines[skip - 1]
        rows = csv_rows(below, source, delimiter, skip + 1, not source, is_spaced)
    for number, row in rows:
        if source and any(map(str.strip, row[width:])):
            raise InputError(
                f"{source}, line {number} has {len(row)} cells for {width} columns. "
                "Quote the cells that hold the separator, or export it again."
            )
        if any(map(str.strip, row)) and list(map(str.strip, row[:width])) != header:
            yield number, dict(zip(header, row, strict=False))
