"""Reads JSON and JSON Lines whose records have no tool's own marks."""

from __future__ import annotations

from collections.abc import Iterator

from spanscore.annotation.corpus import Corpus
from spanscore.formats.plan import ReadPlan
from spanscore.formats.records.json_values import read_records
from spanscore.formats.records.sentences import read_record_stream


def read_json(plan: ReadPlan) -> Iterator[Corpus]:
    path, options = plan.file.path, plan.options
    line_word, values = read_records(path, options.encoding)
    return read_record_stream(values, str(path), line_word, options)
