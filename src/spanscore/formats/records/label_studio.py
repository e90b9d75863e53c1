"""Reads Label Studio's exports: JSON with whole tasks, and the flat JSON-MIN and CSV."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from spanscore.annotation.corpus import Corpus
from spanscore.errors import InputError, counted, listing, quoted, warn
from spanscore.formats.field_names import is_prediction_name
from spanscore.formats.input_file import InputFile
from spanscore.formats.plan import ReadPlan
from spanscore.formats.reading import ReadOptions
from spanscore.formats.records.json_values import parse_json, read_objects
from spanscore.formats.records.label_studio_tasks import ANNOTATOR, Opinion, Task, whole_tasks
from spanscore.formats.records.metadata import keys_of, names_in
from spanscore.formats.records.sentences import read_record_stream
from spanscore.formats.records.sheet_records import sheet_records

Numbered = list[tuple[int, dict[str, Any]]]

_ADDRESS = re.compile(r"(/data/(upload|local-files)|(https?|s3|gs|azure-blob):/)/\S+")


def read(plan: ReadPlan) -> Iterator[Corpus]:
    path, options = plan.file.path, plan.options
    source, (word, tasks, reading) = str(path), _tasks(path, options)
    tasks = tasks if options.keeps_unlabelled else _labelled(tasks, source, options)
    return read_record_stream(_records(tasks, f"{source}, {word}", options), source, word, reading)


def are_labelled(path: Path, options: ReadOptions) -> list[bool]:
    return [task.is_labelled for task in _tasks(path, options)[1]]


def _tasks(path: Path, options: ReadOptions) -> tuple[str, list[Task], ReadOptions]:
    """The word for a task's place, the tasks, and how to read them as records."""
    source = str(path)
    if InputFile(path, options.encoding).is_json:
        word, rows = read_objects(InputFile(path, options.encoding))
    else:
        word, rows = "line", _sheet(path, options.encoding)
    numbered, place = list(rows), f"{source}, {word}"
    if any(isinstance(row.get("data"), dict) for _, row in numbered):
        tasks = whole_tasks(numbered, source, place, options)
        reading = replace(options, tag_column="spans", token_column=None, notes_unread=None)
    else:
        tasks = _flat_tasks(numbered, source, options)
        is_person = (options.tag_column or "").startswith(ANNOTATOR)
        reading = options
        if is_person:
            reading = replace(options, tag_column=None, side="references")
    return word, tasks, reading


def _sheet(path: Path, encoding: str | None) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, row in sheet_records(path, encoding):
        cells: dict[str, Any] = {name: cell for name, cell in row.items() if cell}
        for name, cell in cells.items():
            if re.match(r'\s*\[\s*(\{\s*"|\]\s*$)', cell):
                cells[name] = parse_json(cell, str(path), number)
        yield number, cells


def _flat_tasks(rows: Numbered, source: str, options: ReadOptions) -> list[Task]:
    """A row is one annotation of a task, and has no key for regions unless some were marked."""
    records = [row for _, row in rows]
    keys = [key for key in keys_of(records) if any(_are_regions(r.get(key)) for r in records)]
    if rows and not keys:
        warn(f"{source}: none of its fields ({listing(keys_of(records))}) has a labelled region.")
    blank: dict[str, Any] = {key: [] for key in keys or ["label"] if not is_prediction_name(key)}
    has_serials = any(row.get("annotation_id") for row in records)
    wanted = options.tag_column if (options.tag_column or "").startswith(ANNOTATOR) else None
    tasks: dict[object, Task] = {}
    for (number, row), name in zip(
        rows, names_in(records, "id") or [None] * len(rows), strict=True
    ):
        record = row | {key: empty for key, empty in blank.items() if row.get(key) in (None, "")}
        key = name if has_serials and name else number
        task = tasks.setdefault(key, Task(number, record, [], is_labelled=False))
        who = f"{ANNOTATOR}{row.get('annotator')}"
        is_annotation = row.get("annotation_id") or not has_serials or any(map(record.get, keys))
        if is_annotation and wanted in (None, who):
            regions = [span for key in keys for span in _items(record.get(key))]
            task.opinions.append(Opinion(who, regions, record))
            task.is_labelled = True
    return list(tasks.values())


def _items(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _are_regions(value: Any) -> bool:
    return any("start" in item for item in _items(value))


def _labelled(tasks: list[Task], source: str, options: ReadOptions) -> list[Task]:
    """A task that nobody annotated is no evidence that its text has no mentions."""
    kept = [task for task in tasks if task.is_labelled]
    if options.side == "predictions":
        if not kept or len(kept) == len(tasks):
            return tasks
        if options.paired or not options.references:
            return kept
        gold = options.references()
        known = set(gold.ids or ())
        wanted = [task for task in tasks if str(task.record.get("id")) in known]
        return wanted if len(wanted) == len(gold) else kept if len(kept) == len(gold) else tasks
    if tasks and not kept:
        raise InputError(
            f"{source} has no task with such an annotation. Export the annotated tasks, or name "
            f"another annotation with {options.tag_flag}, such as predictions or {ANNOTATOR}1."
        )
    if len(kept) < len(tasks):
        left_out = counted(len(tasks) - len(kept), "task")
        warn(
            f"{source}: left out {left_out} whose annotation is missing (unlabelled) or cancelled."
        )
    return kept


def _records(tasks: list[Task], place: str, options: ReadOptions) -> Iterator[tuple[int, Any]]:
    if disputed := [task for task in tasks if len({own.mentions for own in task.opinions}) > 1]:
        opinions = disputed[0].opinions
        problem = (
            f"{place} {disputed[0].number} has several {options.side} that differ, from "
            f"{listing(own.who for own in opinions)} ({counted(len(disputed), 'such task')}). "
            f"Choose with {options.tag_flag} {opinions[-1].who}, or keep one annotation per task."
        )
        if not opinions[0].who.startswith(ANNOTATOR):
            raise InputError(problem)
        warn(f"{problem} The first of each task is used.")
    if bare := [task for task in tasks if not task.opinions and not options.keeps_unlabelled]:
        warn(
            f"{place} {bare[0].number} has no {options.side} ({counted(len(bare), 'such task')}). "
            "It is read as having no mentions."
        )
    for task in tasks:
        own = task.opinions[0] if task.opinions else Opinion("", [], task.record)
        text = own.record.get(options.token_column or "text", own.record.get("text"))
        if isinstance(text, str) and _ADDRESS.fullmatch(text):
            if not all(str(region.get("text")) in text for region in own.regions):
                raise InputError(
                    f"{place} {task.number}: {quoted(text)} is the address of a text, and not the "
                    "text that was annotated. Put that file's content in its place."
                )
        yield task.number, own.record
