"""Honours the marks by which tools such as Prodigy and Argilla 1 withdraw a record or a span."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from spanscore.annotation.span_records import is_span
from spanscore.errors import InputError, counted, listing, notices, quoted, warn
from spanscore.formats.field_names import SPANS, VERDICTS, find_named, simplified
from spanscore.formats.infer.marks import first_item
from spanscore.formats.plan import ANNOTATOR, ReadPlan, Withdrawn
from spanscore.formats.records.stream import Record, items_of

_NOT_ACCEPTED = ("reject", "ignore")
_GONE = ("rejected", "deleted", "discarded")
_STATE_KEYS = ("status", "reviewstatus", "state")
# A database may write the year 9999, or the start of 1970, for never.
_DATE = r"(?!.*(9999|0001|1900|1970)\D|.*0000-)(?=.*\d).{6,}"
# The values that withdraw a record, by its key. True and false are spelt as databases spell them.
_RECORD_MARKS = {
    **dict.fromkeys(_STATE_KEYS, "|".join((*_GONE, "skipped"))),
    **dict.fromkeys(_GONE, r"true|t|yes|1|1\.0"),
    **dict.fromkeys((f"{word}at" for word in _GONE), _DATE),
}
_SPAN_MARKS = {"answer": "|".join(_NOT_ACCEPTED), "accepted": r"false|f|no|0|0\.0", **_RECORD_MARKS}
# Beside predictions, a word such as "skipped" may be about the model, whose misses count.
_MARKS_OF_BOTH_SIDES = _RECORD_MARKS | dict.fromkeys(_STATE_KEYS, "|".join(_GONE))
_MARKS_OF_PREDICTIONS = {"status": "discarded"}
# Of Argilla 1's records, only those that are validated or edited were annotated.
_STATES = {"Validated": True, "Edited": True, "Discarded": False, "Default": False}


class _Verdict(NamedTuple):
    """`task` is the same for the records about one text. A binary one asks about one span."""

    who: str | None
    task: str
    is_accepted: bool
    binary_spans: list[Any] | None


def has_verdicts(plan: ReadPlan) -> bool:
    assert plan.records
    fields = plan.records.fields
    if fields.get("answer") in VERDICTS or "_input_hash" in fields:
        return True
    marks = span_marks(tuple(fields)).keys() - {"answer"}
    return bool(marks) and any(_state(record, plan) is False for _, record in plan.records)


def _fields_of_spans(fields: Record) -> list[str]:
    return [
        key
        for key, value in fields.items()
        if is_span(first_item(value)) or (value == [] and find_named([key], SPANS))
    ]


def with_verdicts(plan: ReadPlan) -> ReadPlan:
    """The plan with the records that do not stand marked."""
    assert plan.records
    fields = plan.records.fields
    keys = _fields_of_spans(fields)
    verdicts = {number: _verdict(record, number, plan) for number, record in plan.records}
    annotators = tuple(dict.fromkeys(filter(None, (v.who for v in verdicts.values()))))
    if plan.annotator and plan.annotator not in annotators:
        raise InputError(
            f"{plan.source} has no record by {quoted(plan.annotator)}. Its annotators are: "
            f"{listing(annotators) or 'none that it names'}."
        )
    standing = {
        number: verdict
        for number, verdict in verdicts.items()
        if verdict.is_accepted and plan.annotator in (None, verdict.who)
    }
    merged = _binary_tasks_merged(standing, plan)
    _check_repeats(standing, plan)

    def as_accepted(number: int, value: Record) -> Record:
        record = dict(value)
        if "_input_hash" in record or record.get("answer") in VERDICTS:
            # Prodigy leaves the field out where there are no mentions.
            record |= {key: [] for key in keys if record.get(key) is None}
        if _state(record, plan) is False and "annotation" in fields:
            record["annotation"] = record.get("annotation") or []
        if plan.annotator:
            record["custom_id"] = verdicts[number].task
        return record | ({"spans": merged[number]} if number in merged else {})

    places = frozenset(at for at, number in enumerate(verdicts) if number not in standing)
    reason = "that the annotator rejected, ignored or discarded"
    reason += ", or that repeat a text" * bool(merged)
    if plan.paired and plan.references and plan.references.plan and not plan.annotator:
        places = plan.references.plan.withdrawn.places
    elif plan.side == "predictions" and fields.get("prediction"):
        places = frozenset()  # the verdicts are about the annotation beside the predictions
    if plan.annotator:
        reason = f"that {plan.annotator} did not accept"
    withdrawn = Withdrawn(places, len(verdicts), reason)
    records = plan.records.mapped(as_accepted)
    return replace(plan, records=records, withdrawn=withdrawn, annotators=annotators)


def _verdict(record: Record, number: int, plan: ReadPlan) -> _Verdict:
    name = next(filter(None, map(record.get, ("_annotator_id", "_session_id"))), None)
    known = (record[key] for key in ("_input_hash", "id", "text") if record.get(key) is not None)
    is_accepted = record.get("answer") not in _NOT_ACCEPTED and _state(record, plan) is not False
    is_binary = record.get("_is_binary") or record.get("_view_id") == "ner"
    return _Verdict(
        f"{ANNOTATOR}{name}" if name else None,
        str(next(known, number)),
        is_accepted,
        items_of(record, "spans") if is_binary else None,
    )


def _binary_tasks_merged(standing: dict[int, _Verdict], plan: ReadPlan) -> dict[int, list[Any]]:
    """The accepted spans of each text, for its first record. The others leave `standing`."""
    first: dict[str, int] = {}
    merged: dict[int, list[Any]] = defaultdict(list)
    for number, verdict in list(standing.items()):
        if verdict.binary_spans is not None:
            merged[first.setdefault(verdict.task, number)] += verdict.binary_spans
            if first[verdict.task] != number:
                del standing[number]
    if merged:
        warn(
            f"{plan.source} has binary tasks, which ask about one span each. Those on the same "
            "text are read as one record. Mentions that nobody was asked about are missing."
        )
    return merged


def _check_repeats(standing: dict[int, _Verdict], plan: ReadPlan) -> None:
    answers = Counter((verdict.who, verdict.task) for verdict in standing.values() if verdict.who)
    people: dict[str, list[str]] = defaultdict(list)
    for who, task in answers:
        people[task].append(who)
    if again := [who for (who, _), count in answers.items() if count > 1]:
        warn(
            f"{plan.source} has {counted(len(again), 'text')} that one annotator answered more "
            f"than once, such as {again[0]}, and each answer counts as a sentence. Keep one."
        )
    if shared := [sorted(names) for names in people.values() if len(names) > 1]:
        warn(
            f"{plan.source} has {counted(len(shared), 'text')} from several annotators, such as "
            f"{listing(shared[0])}, and each counts once for each. Choose with {plan.tag_flag} "
            f"{shared[0][0]}."
        )


def _state(record: Record, plan: ReadPlan) -> bool | None:
    state = record.get("status")
    if "annotation" in record and isinstance(state, str) and state in _STATES:
        return _STATES[state] or (state == "Default" and bool(record["annotation"]))
    if plan.paired:
        marks = _MARKS_OF_BOTH_SIDES
    else:
        marks = _MARKS_OF_PREDICTIONS if plan.side == "predictions" else _RECORD_MARKS
    return False if _is_marked(record, marks) else None


@lru_cache(1024)
def span_marks(keys: tuple[Any, ...]) -> Mapping[Any, str]:
    """The keys of a span or of a row that can withdraw it, each with its plain name."""
    names = {key: simplified(str(key)).removeprefix("is") for key in keys}
    return {key: name for key, name in names.items() if name in _SPAN_MARKS}


def _is_marked(value: Record, marks: Mapping[str, str]) -> bool:
    return any(
        name in marks and re.fullmatch(marks[name], str(value[key]).strip().lower())
        for key, name in span_marks(tuple(value)).items()
    )


def is_withdrawn(span: Any) -> bool:
    """Often only the withdrawn spans have such a key, so no sample can stand in for this."""
    return isinstance(span, dict) and _is_marked(span, _SPAN_MARKS)


def note_withdrawn(count: int, plan: ReadPlan) -> None:
    message = f"{plan.source}: left out {counted(count, 'span')} marked as withdrawn."
    if count and plan.side == "predictions" and not plan.annotator:
        warn(f"{message} If a reviewer marked the model's errors so, remove the marks.")
    elif count:
        notices.info(message)
