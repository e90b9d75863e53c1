"""Takes the text, and each annotator's or model's regions, from Label Studio's whole tasks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from spanscore.errors import InputError, counted, listing, setting, warn
from spanscore.formats.reading import ReadOptions
from spanscore.formats.records.json_values import objects_in

Object = dict[str, Any]

ANNOTATOR, _MODEL = "annotator:", "model:"
_SIDES = ("annotations", "predictions")


@dataclass
class Opinion:
    """`record` is the task as a plain record, with these regions."""

    who: str
    regions: list[Object]
    record: Object

    @property
    def mentions(self) -> frozenset[str]:
        return frozenset(str([r.get("start"), r.get("end"), r.get("labels")]) for r in self.regions)


@dataclass
class Task:
    number: int
    record: Object
    opinions: list[Opinion]
    is_labelled: bool


def whole_tasks(
    rows: Sequence[tuple[int, Object]], source: str, place: str, options: ReadOptions
) -> list[Task]:
    chosen = options.tag_column or ""
    who = chosen if chosen.startswith((ANNOTATOR, _MODEL)) else None
    results = _Results(None if who or chosen in _SIDES else chosen)
    reads_predictions = _reads_predictions([row for _, row in rows], source, options)
    tasks = []
    for number, row in rows:
        where = f"{place} {number}"
        annotations = _annotations(row, where)
        if reads_predictions and any(type(own) is int for own in _listed(row.get("predictions"))):
            raise InputError(
                f"{where} has only the ids of its predictions. Export the predictions too, or "
                f"score the annotations with {options.tag_flag} annotations."
            )
        given = objects_in(row, "predictions", where) if reads_predictions else annotations
        if who:
            given = [own for own in given if _author(own, reads_predictions) == who]
        else:
            given = [own for own in given if own.get("ground_truth")] or given
        found = [results.regions(own, where) for own in given]
        record = _record(row, [region for own in found for region in own], where, options)
        opinions = [
            Opinion(_author(own, reads_predictions), regions, {**record, "spans": regions})
            for own, regions in zip(given, found, strict=True)
        ]
        is_labelled = annotations if options.side == "predictions" else given
        if (options.other_column or "").startswith(ANNOTATOR) and options.side == "predictions":
            is_labelled = [a for a in annotations if _author(a, False) == options.other_column]
        tasks.append(Task(number, record, opinions, bool(is_labelled)))
    results.report(source, options)
    if options.side == "predictions" and not any(task.opinions for task in tasks):
        raise InputError(
            f"{source} has no {who or 'predictions'}. Pass the predictions as a second file, or "
            f"name an annotator with {options.tag_flag} {ANNOTATOR}ID."
        )
    return tasks


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _annotations(row: Object, where: str) -> list[Object]:
    given = objects_in(row, "annotations", where) or objects_in(row, "completions", where)
    return [own for own in given if not (own.get("was_cancelled") or own.get("skipped"))]


def _reads_predictions(rows: list[Object], source: str, options: ReadOptions) -> bool:
    chosen = options.tag_column or ""
    if chosen in _SIDES or chosen.startswith((ANNOTATOR, _MODEL)):
        return chosen == "predictions" or chosen.startswith(_MODEL)
    if options.side == "references" or options.paired:
        return options.side == "predictions"
    has_predictions = any(row.get("predictions") for row in rows)
    if has_predictions and any(row.get("annotations") for row in rows):
        warn(
            f"{source} has annotations and predictions, and its predictions are scored. "
            f"{options.tag_flag} predictions confirms that; {options.tag_flag} annotations "
            "scores the others."
        )
    return has_predictions


def _author(opinion: Object, is_prediction: bool) -> str:
    if is_prediction:
        return f"{_MODEL}{opinion.get('model_version')}"
    person = opinion.get("completed_by")
    return f"{ANNOTATOR}{person.get('id') if isinstance(person, dict) else person}"


def _record(row: Object, regions: list[Object], where: str, options: ReadOptions) -> Object:
    """The field of the text is named in the project's template, which is not exported."""
    data = row["data"] if isinstance(row.get("data"), dict) else {}
    texts = [key for key, value in data.items() if isinstance(value, str)]
    targets = sorted({str(region["to_name"]) for region in regions})
    if options.token_column:
        found = [key for key in texts if key == options.token_column]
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
            f"with {setting('token_column')}, and its labels' from_name with {options.tag_flag}."
        )
    others = {key: value for key, value in data.items() if key != found[0]}
    own = {"id": row.get("id"), "text": data[found[0]], "spans": []}
    return own | {"data": _plain(others), "meta": _plain(row.get("meta"))}


def _plain(values: Any) -> Object:
    held = values.items() if isinstance(values, dict) else ()
    return {key: value for key, value in held if not isinstance(value, (list, dict))}


class _Results:
    """Reads regions, and notes what it passes over. `control` is the `from_name` to keep."""

    def __init__(self, control: str | None) -> None:
        self._control, self._controls = control, dict[str, None]()
        self._unread: list[str] = []

    def regions(self, opinion: Object, where: str) -> list[Object]:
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
                scores = (own.get("score") for own in (result, value, opinion))
                score = next((score for score in scores if score is not None), None)
                found.append({**value, "score": score, "to_name": result.get("to_name")})
        return found

    def report(self, source: str, options: ReadOptions) -> None:
        if self._control and self._control not in self._controls:
            raise InputError(
                f"{source} has no labels named {self._control!r}. Give {options.tag_flag} one of "
                f"{listing([*self._controls, *_SIDES, f'{ANNOTATOR}ID', f'{_MODEL}VERSION'])}."
            )
        if not self._control and len(self._controls) > 1:
            warn(
                f"{source} has several sets of labels, {listing(self._controls)}, and all are read "
                f"as mentions. {options.tag_flag} names one."
            )
        if self._unread:
            warn(
                f"{self._unread[0]}: left out a region without plain text labels "
                f"({counted(len(self._unread), 'such region')}). Label them with a Labels control."
            )
