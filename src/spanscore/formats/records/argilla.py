"""Reads the records of Argilla 2: flat, as on the Hub, or nested, as `to_json` writes them."""

from __future__ import annotations

from typing import Any

from spanscore.annotation.span_records import is_span
from spanscore.errors import InputError, listing
from spanscore.formats.plan import ANNOTATOR, ReadPlan
from spanscore.formats.records.json_values import objects_in
from spanscore.formats.records.stream import Record, as_record
from spanscore.formats.records.tasks import MODEL, ExportedTask, Opinion, whose, with_tasks

_ANSWERS = (".responses", ".suggestion")


def plan(plan: ReadPlan) -> ReadPlan:
    assert plan.records
    place = f"{plan.source}, {plan.records.word}"
    rows = [(n, _flat(as_record(r, f"{place} {n}"), f"{place} {n}")) for n, r in plan.records]
    question = _question([record for _, record in rows], plan)
    tasks = [_task(number, record, question, f"{place} {number}") for number, record in rows]
    sides = {f"{question}.responses": ANNOTATOR, f"{question}.suggestion": MODEL}
    return with_tasks(plan, tasks, plan.records.word, whose(plan, tasks, sides))


def _flat(record: Record, where: str) -> Record:
    fields, suggestions = record.get("fields"), record.get("suggestions")
    responses = record["responses"] if isinstance(record.get("responses"), dict) else {}
    if not isinstance(fields, dict):
        return record
    flat = {k: v for k, v in record.items() if k not in ("fields", "responses", "suggestions")}
    for question in responses:
        given = objects_in(responses, question, where)
        for suffix, key in (("", "value"), (".users", "user_id"), (".status", "status")):
            flat[f"{question}.responses{suffix}"] = [response.get(key) for response in given]
    for question, given in suggestions.items() if isinstance(suggestions, dict) else ():
        flat[f"{question}.suggestion"] = given.get("value") if isinstance(given, dict) else None
    return flat | fields


def _question(records: list[Record], plan: ReadPlan) -> str:
    """The one that was answered with spans."""
    asked: dict[str, int] = {}
    for record in records:
        for key in (key for key in record if key.endswith(_ANSWERS)):
            question = key.rpartition(".")[0]
            asked[question] = max(asked.get(question, 0), _likeness(record[key]))
    for named in filter(None, (plan.options.tag_column, plan.other_column)):
        question = named.rpartition(".")[0] if named.endswith(_ANSWERS) else named
        if question in asked:
            return question
        if not named.startswith((ANNOTATOR, MODEL)):
            known = [f"{question}{answer}" for question in asked for answer in _ANSWERS]
            raise plan.lacks_field(named, plan.tag_flag, known)
    found = [question for question in asked if asked[question] == max(asked.values())]
    if len(found) != 1:
        raise InputError(
            f"{plan.source} has the questions {listing(found) or 'none'}. Name the one whose "
            f"answers are the spans with {plan.tag_flag}."
        )
    return found[0]


def _likeness(value: Any) -> int:
    """2 for an answer with a span, 1 for an empty list, and 0 for any other."""
    if not isinstance(value, list):
        return 0
    return max((2 if is_span(item) else _likeness(item) for item in value), default=1)


def _task(number: int, record: Record, question: str, where: str) -> ExportedTask:
    key = f"{question}.responses"
    responses = record.get(key) or []
    users = record.get(f"{key}.users") or []
    states = record.get(f"{key}.status") or ([None] * len(users) if type(users) is list else [])
    if {type(responses), type(users), type(states)} != {list} or not (
        len(responses) == len(users) == len(states)
    ):
        raise InputError(f"{where}: give {key!r} a list, and a user and a status for each item.")
    opinions = [
        Opinion(f"{ANNOTATOR}{user}", objects_in({key: spans}, key, where))
        for spans, user, state in zip(responses, users, states, strict=True)
        if state in (None, "submitted")  # and not a draft, or discarded
    ]
    if record.get(suggested := f"{question}.suggestion") is not None:
        opinions.append(Opinion(f"{MODEL}suggestion", objects_in(record, suggested, where)))
    plain = {k: v for k, v in record.items() if not any(answer in k for answer in _ANSWERS)}
    return ExportedTask(number, plain, opinions)
