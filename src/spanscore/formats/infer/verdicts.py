"""Honours the marks by which tools such as Prodigy and Argilla 1 withdraw a record or a span."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

from spanscore.annotation.span_records import is_span
from spanscore.errors import InputError, counted, listing, quoted, warn
from spanscore.formats.field_names import SPANS, VERDICTS, find_named
from spanscore.formats.infer.marks import first_item
from spanscore.formats.plan import ANNOTATOR, ReadPlan, Withdrawn
from spanscore.formats.records.stream import Record, Stream, items_of

_NOT_ACCEPTED = ("reject", "ignore")
_SPAN_FLAGS = ("deleted", "rejected", "is_deleted", "is_rejected")
SPAN_MARKS = frozenset(("answer", "status", *_SPAN_FLAGS))
# Of Argilla 1's records, only those that are validated or edited were annotated.
_STATES = {"Validated": True, "Edited": True, "Discarded": False, "Default": False}


class _Verdict(NamedTuple):
    """`task` is the same for the records about one text. A binary one asks about one span."""

    who: str | None
    task: str
    is_accepted: bool
    binary_spans: list[Any] | None


def has_verdicts(records: Stream) -> bool:
    fields, sample = records.fields, records.sample
    if fields.get("answer") in VERDICTS or "_input_hash" in fields:
        return True
    if "status" in fields and any(_state(record) is False for record in sample):
        return True
    lists = (items_of(record, key) for key in _fields_of_spans(fields) for record in sample)
    return any(not SPAN_MARKS.isdisjoint(span) for span in chain(*lists) if type(span) is dict)


def _fields_of_spans(fields: Record) -> list[str]:
    return [
        key
        for key, value in fields.items()
        if is_span(first_item(value)) or (value == [] and find_named([key], SPANS))
    ]


def with_verdicts(plan: ReadPlan) -> ReadPlan:
    """The plan with the records that do not stand marked, and without the rejected spans."""
    assert plan.records
    keys = _fields_of_spans(plan.records.fields)
    verdicts = {number: _verdict(record, number) for number, record in plan.records}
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
        for key in keys:
            if isinstance(record.get(key), list):
                record[key] = [span for span in record[key] if not is_rejected(span)]
            elif record.get(key) is None and (
                "_input_hash" in record or record.get("answer") in VERDICTS
            ):
                record[key] = []  # Prodigy leaves the field out where there are no mentions
        if _state(record) is False and record.get("annotation") is None:
            record["annotation"] = []
        if plan.annotator:
            record["custom_id"] = verdicts[number].task
        return record | ({"spans": merged[number]} if number in merged else {})

    places = frozenset(at for at, number in enumerate(verdicts) if number not in standing)
    reason = "that the annotator rejected, ignored or discarded"
    reason += ", or that repeat a text" * bool(merged)
    if plan.paired and plan.references and plan.references.plan and not plan.annotator:
        places = plan.references.plan.withdrawn.places
    elif plan.side == "predictions" and plan.records.fields.get("prediction"):
        places = frozenset()  # the verdicts are about the annotation beside the predictions
    if plan.annotator:
        reason = f"that {plan.annotator} did not accept"
    withdrawn = Withdrawn(places, len(verdicts), reason)
    records = plan.records.mapped(as_accepted)
    return replace(plan, records=records, withdrawn=withdrawn, annotators=annotators)


def _verdict(record: Record, number: int) -> _Verdict:
    name = next(filter(None, map(record.get, ("_annotator_id", "_session_id"))), None)
    known = (record[key] for key in ("_input_hash", "id", "text") if record.get(key) is not None)
    is_accepted = record.get("answer") not in _NOT_ACCEPTED and _state(record) is not False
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
    people: dict[str, set[str]] = defaultdict(set)
    for verdict in standing.values():
        people[verdict.task].update(filter(None, [verdict.who]))
    if shared := [sorted(names) for names in people.values() if len(names) > 1]:
        warn(
            f"{plan.source} has {counted(len(shared), 'text')} from several annotators, such as "
            f"{listing(shared[0])}, and each counts once for each. Choose with {plan.tag_flag} "
            f"{shared[0][0]}."
        )


def _state(record: Record) -> bool | None:
    state = record.get("status")
    if "annotation" in record and isinstance(state, str) and state in _STATES:
        return _STATES[state] or (state == "Default" and bool(record["annotation"]))
    return False if isinstance(state, str) and state.lower() == "discarded" else None


def is_rejected(span: Any) -> bool:
    """For an object or a table's row, in which true is spelt as its database spells it."""
    if not isinstance(span, dict):
        return False
    said = {key: str(span[key]).strip().lower() for key in SPAN_MARKS.intersection(span)}
    return (
        said.get("answer") in _NOT_ACCEPTED
        or said.get("status") in ("rejected", "deleted")
        or any(said.get(flag) in ("true", "t", "yes", "1", "1.0") for flag in _SPAN_FLAGS)
    )
