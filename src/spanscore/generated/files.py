"""Reads a file of generated outputs, one per sentence."""

from __future__ import annotations

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from math import isnan
from typing import Any, NamedTuple

from spanscore.errors import InputError, quoted
from spanscore.formats.folders import name_in
from spanscore.formats.infer.records import json_records, record_id
from spanscore.formats.input_file import JSON_SUFFIXES, InputFile
from spanscore.formats.plan import ReadPlan, Shape
from spanscore.formats.records.json_values import parse_json
from spanscore.formats.records.metadata import names_in
from spanscore.formats.records.stream import Stream, first_values
from spanscore.formats.table import PLAIN_RECORDS
from spanscore.formats.text import read_text
from spanscore.generated.answer_field import answer_field, candidates, is_certain
from spanscore.generated.replies import Reply, ended, read_reply, refusal_of, reply_in

_TEXTS = ("text", "sentence", "input")


class Answer(NamedTuple):
    """Beside the reply stands what its record says of the sentence, if anything."""

    reply: Reply
    id: str | None = None
    tokens: Any = None
    text: Any = None


def holds_outputs(plan: ReadPlan) -> bool:
    """Whether a file is JSON whose records are generated texts."""
    first, named = _first_record(plan), plan.options.tag_column
    if not isinstance(first, Mapping):
        return isinstance(first, str)
    keys = [named] if named else candidates(first)
    is_batch = "custom_id" in first and not first.keys().isdisjoint(("response", "result"))
    has_failed = not named and isinstance(first.get("output"), str)
    return (
        is_batch
        or any(reply_in(first, key) for key in keys)
        or (has_failed and all(first[key] is None for key in keys))
    )


def _first_record(plan: ReadPlan) -> Any:
    """The first that is not missing. If all are, it is an empty string."""
    if plan.parts or plan.format.name not in PLAIN_RECORDS:
        return None
    sample = json_records(plan).sample
    is_missing = [v is None or (isinstance(v, float) and isnan(v)) for v in sample]
    return sample[is_missing.index(False)] if False in is_missing else "" if sample else None


def plan_outputs(plan: ReadPlan) -> ReadPlan:
    """The records are JSON strings or objects, the rows of a table, or else the lines of a file."""
    records = _records(plan)
    objects = [record for _, record in records if isinstance(record, Mapping)]
    key = plan.options.tag_column or (answer_field(objects, plan.file.path) if objects else "")
    if objects and not any(key in record for record in objects):
        raise plan.lacks_field(key, plan.tag_flag, objects[0])
    named_by = record_id(plan, objects)
    if named_by == "id" and ("choices" in objects[0] or objects[0].get("object") == "response"):
        named_by = None  # the service's own
    return replace(
        plan,
        records=records,
        shape=Shape(key, "tokens", None, None, False, named_by, None, None),
        unread={name: value for name, value in first_values(objects).items() if name != key},
        is_certain=is_certain(key),
        is_complete=True,
    )


def _records(plan: ReadPlan) -> Stream:
    file = plan.file
    if plan.format.name == "parquet":
        from spanscore.formats.records.parquet import parquet_records

        shards = [parquet_records(InputFile(path)) for path in plan.parts or [file.path]]
        return Stream.of("row", lambda: enumerate((r for shard in shards for _, r in shard), 1))
    if plan.format.name == "datasets" and not plan.parts:
        from spanscore.formats.records.saved_datasets import saved_records

        return saved_records(file.path)
    if plan.parts:
        texts = [(name_in(file.path, part), read_text(part, file.encoding)) for part in plan.parts]
        rows = [{"id": name, "generated_text": text} for name, text in texts]
        return Stream.of("file", lambda: enumerate(rows, 1))
    header = dict.fromkeys(file.header if file.suffix in (".csv", ".tsv") else (), "")
    if plan.options.tag_column in header or candidates(header):
        from spanscore.formats.records.sheet_records import sheet_records

        return Stream.of("line", lambda: sheet_records(file))
    is_named_json = any(suffix in file.path.name.lower() for suffix in JSON_SUFFIXES)
    if plan.format.name == "run" or _holds_records(plan, is_named_json):
        return json_records(plan)
    return Stream.of("line", lambda: enumerate(file.lines(), 1))


def _holds_records(plan: ReadPlan, must_parse: bool) -> bool:
    """A line of generated JSON need not be valid, and is a list of mentions, not of records."""
    try:
        first = _first_record(plan)
    except InputError:
        if must_parse or _starts_with_answer_record(plan):
            raise
        return False
    if not isinstance(first, Mapping):
        return isinstance(first, str)
    keys = first.keys() - {"start", "end"}
    return bool(plan.options.tag_column) or keys not in ({"text", "type"}, {"text", "label"})


def _starts_with_answer_record(plan: ReadPlan) -> bool:
    with suppress(InputError):
        first = parse_json(plan.file.first_lines[0], plan.source)
        return isinstance(first, str) or (isinstance(first, dict) and bool(candidates(first)))
    return False


def read_outputs(plan: ReadPlan) -> list[Answer]:
    assert plan.records and plan.shape
    answers, key = [], plan.shape.annotation
    for number, value in plan.records:
        is_object = isinstance(value, Mapping)
        if (reply := _reply(value, key) if is_object else read_reply(value)) is None:
            raise InputError(
                f"{plan.source}, {plan.records.word} {number}: {quoted(value)} has no generated "
                f"text{f' in {key!r}' * is_object}. If the request failed, repeat it; an empty "
                "answer is an empty string."
            )
        record = value if is_object else {}
        (name,) = names_in([record], plan.shape.id) or [None]
        text = next(filter(None, map(record.get, _TEXTS)), None)
        answers.append(Answer(reply, name, record.get("tokens"), text))
    return answers


def _reply(record: Mapping[str, Any], key: str) -> Reply | None:
    value = record.get(key)
    if value is None:
        return refusal_of(record.get("error"))
    reply = reply_in(record, key)
    if reply is None and key != "choices" and _is_parsed_answer(value):
        reply = Reply(json.dumps(value, ensure_ascii=False))
    return reply and ended(reply, record)


def _is_parsed_answer(value: Any) -> bool:
    """JSON that was saved as a value and not as text, unlike the remains of a failed request."""
    if isinstance(value, Mapping):
        return not value.keys() & {
            "choices",
            "body",
            "error",
            "type",
            "role",
            "candidates",
            "message",
        }
    return isinstance(value, list) and not any(
        isinstance(item, Mapping) and ("role" in item or "from" in item) for item in value
    )
