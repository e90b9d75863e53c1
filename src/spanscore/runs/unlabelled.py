"""Scores predictions that also cover the tasks of an export that have no accepted annotation."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from spanscore.corpora.source import Source
from spanscore.errors import InputError, collecting, counted, warn
from spanscore.formats.files import read_file
from spanscore.formats.marks import Glance
from spanscore.formats.reading import ReadOptions
from spanscore.formats.records.json_values import read_records
from spanscore.runs.run import Run

Scorer = Callable[[Source, list[int] | None], Run]


def with_unlabelled_tasks(score: Scorer, source: Source, reading: ReadOptions) -> Run:
    """Predictions may be for the annotated tasks alone, or for all. Their number tells which."""
    if source.format not in ("label-studio", "json") or reading.reference_file is None:
        return score(source, None)
    path, options = reading.reference_file
    with collecting(apart=True):
        marks = _marks(path, options) if path.is_file() else []
    if all(marks) or not any(marks):
        return score(source, None)
    every = partial(read_file, path, replace(options, keeps_unlabelled=True))
    kept = [index for index, is_labelled in enumerate(marks) if is_labelled][: source.limit]

    def for_all() -> Run:
        left_out = counted(marks.count(False), "task")
        warn(f"{path}: left out {left_out} whose annotation is missing, cancelled or rejected.")
        return score(replace(source, chunks=every, limit=None), kept)

    # Under a limit, predictions for all would pass for those of the annotated tasks.
    for attempt in (for_all,) if source.limit else (partial(score, source, None), for_all):
        with suppress(InputError):
            with collecting(apart=True) as doubts:
                run = attempt()
            for doubt in doubts:
                warn(doubt)
            return run
    return score(source, None)


def _marks(path: Path, options: ReadOptions) -> list[bool]:
    """Whether each task of Label Studio or Prodigy is among the references."""
    from spanscore.formats.records.label_studio import are_labelled
    from spanscore.formats.records.sentences import NOT_ACCEPTED

    if options.input_format == "label-studio":
        return are_labelled(path, options)
    if "answer" not in Glance(path, options.encoding).json_keys:
        return []
    records = (record for _, record in read_records(path, options.encoding)[1])
    return [not isinstance(own, dict) or own.get("answer") not in NOT_ACCEPTED for own in records]
