"""Reads W2NER's files, in which a mention lists the index of each of its tokens."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from spanscore.annotation.corpus import Corpus
from spanscore.errors import InputError, quoted, setting
from spanscore.formats.input_file import InputFile
from spanscore.formats.plan import ReadPlan
from spanscore.formats.reading import ReadOptions
from spanscore.formats.records.json_values import read_objects
from spanscore.formats.records.sentences import read_record_stream
from spanscore.formats.records.span_fields import as_whole


def read(plan: ReadPlan) -> Iterator[Corpus]:
    path, options = plan.file.path, plan.options
    word, rows = read_objects(InputFile(path, options.encoding))
    records = ((n, _record(row, f"{path}, {word} {n}", options)) for n, row in rows)
    return read_record_stream(records, str(path), word, replace(options, offsets="tokens"))


def _record(row: dict[str, Any], where: str, options: ReadOptions) -> dict[str, Any]:
    # In the Chinese corpora, `word` groups the characters' indices.
    return {
        key: [_span(item, where, options) for item in value] if isinstance(value, list) else value
        for key, value in row.items()
        if key != "word" or "sentence" not in row
    }


def _span(item: Any, where: str, options: ReadOptions) -> Any:
    if not isinstance(item, dict) or "index" not in item:
        return item
    indices = list(map(as_whole, item["index"])) if isinstance(item["index"], list) else []
    if set(map(type, indices)) != {int}:
        raise InputError(f"{where}: {quoted(item)} needs a list of its tokens' numbers in 'index'.")
    start, end = min(indices), max(indices) + 1
    if len(set(indices)) < end - start and not options.cover_gaps:
        raise InputError(
            f"{where}: the mention with the index {quoted(indices)} is discontinuous. To score it "
            f"from its first token to its last, pass {setting('cover_gaps', True)}."
        )
    return {**item, "start": start, "end": end}
