"""Reads Label Studio's exports: JSON with whole tasks, and the flat JSON-MIN and CSV."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from spanscore.errors import InputError, counted, listing, quoted, setting, warn
from spanscore.formats.field_names import is_prediction_name
from spanscore.formats.input_file import InputFile
from spanscore.formats.plan import ANNOTATOR, ReadPlan
from spanscore.formats.records.json_values import Object, objects_in, parse_json, read_objects
from spanscore.formats.records.metadata import keys_of, names_in
from spanscore.formats.records.sheet_records import sheet_records
from spanscore.formats.records.tasks import MODEL, ExportedTask, Opinion, whose, with_tasks

Numbered = list[tuple[int, Object]]

_SIDES = {"annotations": ANNOTATOR, "predictions": MODEL}
_ADDRESS = re.compile(r"(/data/(upload|local-files)|(https?|s3|gs|azure-blob):/)/\S+")


def plan(plan: ReadPlan) -> ReadPlan:
    word, rows = read_objects(plan.file) if plan.file.is_json else ("line", _sheet(plan.file))
    numbered, place = list(rows), f"{plan.source}, {word}"
    if not any(isinstance(row.get("data"), dict) for _, row in numbered):
        tasks, field = _flat_tasks(numbered, plan)
        _check_texts(tasks, place, plan.options.token_column or "text")
        return with_tasks(plan, tasks, word, field=field)
    outlines = [_outline(number, row, f"{place} {number}") for number, row in numbered]
    who, regions = whose(plan, outlines, _SIDES), _Regions(plan)
    tasks = [
        _whole_task(outline, row, who, regions, f"{place} {number}", plan)
        for outline, (number, row) in zip(outlines, numbered, strict=True)
    ]
    regions.report()
    _check_texts(tasks, place, "text")
    options = replace(plan.options, token_column=None)  # the text now has its usual name
    return with_tasks(replace(plan, options=options), tasks, word, who)


def _check_texts(tasks: list[ExportedTask], place: str, key: str) -> None:
    for task in tasks:
        if isinstance(text := task.record.get(key), str) and _ADDRESS.fullmatch(text):
            if not all(str(r.get("text")) in text for given in task.opinions for r in given.spans):
                raise InputError(
                    f"{place} {task.number}: {quoted(text)} is the address of a text, and not the "
                    "text that was annotated. Put that file's content in its place."
                )


def _sheet(file: InputFile) -> Iterator[tuple[int, Object]]:
    for number, row in sheet_records(file):
        cells: Object = {name: cell for name, cell in row.items() if cell}
        for name, cell in cells.items():
            if re.match(r'\s*\[\s*(\{\s*"|\]\s*$)', cell):
                cells[name] = parse_json(cell, str(file.path), number)
        yield number, cells


def _flat_tasks(rows: Numbered, plan: ReadPlan) -> tuple[list[ExportedTask], str]:
    """A row is one annotation of a task, and has no key for regions unless some were marked."""
    records = [row for _, row in rows]
    keys = [key for key in keys_of(records) if any(_regions_in(r.get(key)) for r in records)]
    if rows and not keys:
        fields = listing(keys_of(records))
        warn(f"{plan.source}: none of its fields ({fields}) has a labelled region.")
    blank: Object = {key: [] for key in keys or ["label"] if not is_prediction_name(key)}
    has_serials = any(row.get("annotation_id") for row in records)
    ids = names_in(records, "id") or [None] * len(rows)
    tasks: dict[object, ExportedTask] = {}
    for (number, row), name in zip(rows, ids, strict=True):
        record = row | {key: empty for key, empty in blank.items() if row.get(key) in (None, "")}
        task = tasks.setdefault(
            name if has_serials and name else number, ExportedTask(number, record, [])
        )
        if row.get("annotation_id") or not has_serials or any(map(record.get, keys)):
            regions = [region for key in keys for region in _regions_in(record.get(key))]
            task.opinions.append(Opinion(f"{ANNOTATOR}{row.get('annotator')}", regions, record))
    if plan.annotator and len(blank) > 1:
        first, *others = blank
        warn(f"{plan.source}: reading the labels {first!r}, and not {listing(others)}.")
    return list(tasks.values()), next(iter(blank), "label")


def _regions_in(value: Any) -> list[Object]:
    items = value if isinstance(value, list) else []
    return [item for item in items if isinstance(item, dict) and "start" in item]


def _outline(number: int, row: Object, where: str) -> ExportedTask:
    """Who gave an opinion. In place of its spans, each has the object that holds them."""
    opinions = []
    for given in objects_in(row, "annotations", where) or objects_in(row, "completions", where):
        if not (given.get("was_cancelled") or given.get("skipped")):
            person = given.get("completed_by")
            who = f"{ANNOTATOR}{person.get('id') if isinstance(person, dict) else person}"
            opinions.append(Opinion(who, [given], None, bool(given.get("ground_truth"))))
    for given in row["predictions"] if isinstance(row.get("predictions"), list) else ():
        version = given.get("model_version") if isinstance(given, dict) else None
        opinions.append(Opinion(f"{MODEL}{version}", [given]))
    return ExportedTask(number, row, opinions)


def _whole_task(
    outline: ExportedTask, row: Object, who: str, regions: _Regions, where: str, plan: ReadPlan
) -> ExportedTask:
    """Only the opinions of `who` get their spans."""
    chosen = outline.of(who)
    if not all(isinstance(opinion.spans[0], dict) for opinion in chosen):
        raise InputError(
            f"{where} has only the ids of its predictions. Export the predictions too, or "
            f"score the annotations with {plan.tag_flag} annotations."
        )
    opinions = [
        opinion._replace(spans=regions.of(opinion.spans[0], where) if opinion in chosen else [])
        for opinion in outline.opinions
    ]
    spans = [span for opinion in opinions for span in opinion.spans]
    return ExportedTask(outline.number, _record(row, spans, where, plan), opinions)


def _record(row: Object, regions: list[Object], where: str, plan: ReadPlan) -> Object:
    """The field of the text is named in the project's template, which is not exported."""
    data = row["data"] if isinstance(row.get("data"), dict) else {}
    texts = [key for key, value in data.items() if isinstance(value, str)]
    targets = sorted({str(region["to_name"]) for region in regions})
    if plan.options.token_column:
        found = [key for key in texts if key == plan.options.token_column]
    elif len(targets) > 1:
        found = []
    else:
        copies = [region["text"] for region in regions if isinstance(region.get("text"), str)]
        fitting = [key for key in texts if all(copy in data[key] for copy in copies)] or texts
        found = [key for key in (*targets, "text") if key in fitting][:1]
        found = found or sorted(fitting, key=lambda key: len(data[key]))[-1:]
    if not found:
        raise InputError(
            f"{where}: cannot tell which field of its data ({listing(data)}) is the text. Name it "
            f"with {setting('token_column')}, and its labels' from_name with {plan.tag_flag}."
        )
    others = _plain({key: value for key, value in data.items() if key != found[0]})
    meta = _plain(row.get("meta"))
    return {"id": row.get("id"), "text": data[found[0]], "data": others, "meta": meta}


def _plain(values: Any) -> Object:
    held = values.items() if isinstance(values, dict) else ()
    return {key: value for key, value in held if not isinstance(value, (list, dict))}


class _Regions:
    """Reads regions, and notes what it passes over. The user may have named a `from_name`."""

    def __init__(self, plan: ReadPlan) -> None:
        named = plan.options.tag_column or ""
        is_author = named in _SIDES or named.startswith((ANNOTATOR, MODEL))
        self._plan, self._control = plan, "" if is_author else named
        self._controls: dict[str, None] = {}
        self._unread: list[str] = []

    def of(self, opinion: Object, where: str) -> list[Object]:
        results = [
            (result, result["value"])
            for result in objects_in(opinion, "result", where)
            if isinstance(result.get("value"), dict) and "start" in result["value"]
        ]
        # A choice or a note about a region repeats its offsets, without labels.
        extents = [
            (value["start"], value.get("end")) for _, value in results if value.get("labels")
        ]
        found = []
        for result, value in results:
            if not value.get("labels"):
                self._unread += [where] * ((value["start"], value.get("end")) not in extents)
                continue
            self._controls[control := str(result.get("from_name"))] = None
            if not self._control or control == self._control:
                scores = (holder.get("score") for holder in (result, value, opinion))
                score = next((score for score in scores if score is not None), None)
                found.append({**value, "score": score, "to_name": result.get("to_name")})
        return found

    def report(self) -> None:
        source, flag = self._plan.source, self._plan.tag_flag
        if self._control and self._control not in self._controls:
            raise InputError(
                f"{source} has no labels named {self._control!r}. Give {flag} one of "
                f"{listing([*self._controls, *_SIDES, f'{ANNOTATOR}ID', f'{MODEL}VERSION'])}."
            )
        if not self._control and len(self._controls) > 1:
            warn(
                f"{source} has several sets of labels, {listing(self._controls)}, and all are read "
                f"as mentions. {flag} names one."
            )
        if self._unread:
            warn(
                f"{self._unread[0]}: left out a region without plain text labels "
                f"({counted(len(self._unread), 'such region')}). Label them with a Labels control."
            )
