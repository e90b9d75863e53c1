"""Reads a file of generated outputs, one per sentence."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from math import isnan
from pathlib import Path
from typing import Any, NamedTuple

from spanscore.errors import InputError, listing, quoted
from spanscore.formats.files import format_of
from spanscore.formats.input_file import InputFile
from spanscore.formats.reading import ReadOptions
from spanscore.formats.records.json_values import read_records
from spanscore.formats.records.metadata import first_value, id_field, keys_of, names_in
from spanscore.formats.table import PLAIN_RECORDS
from spanscore.formats.text import read_lines
from spanscore.generated.answer_field import answer_field, candidates, is_certain
from spanscore.generated.replies import Reply, ended, read_reply, refusal_of, reply_in

_TEXTS = ("text", "sentence", "input")


class Answer(NamedTuple):
    """`raw` is as a run stores it. The others are the record's, if it has them."""

    raw: dict[str, Any]
    id: str | None = None
    tokens: Any = None
    text: Any = None


def holds_outputs(path: Path, options: ReadOptions) -> bool:
    """Whether a file is JSON whose records are generated texts, and not a run's own."""
    first = _first_record(path, options)
    if not isinstance(first, Mapping):
        return isinstance(first, str)
    keys = [options.tag_column] if options.tag_column else candidates(first)
    is_batch = "custom_id" in first and not first.keys().isdisjoint(("response", "result"))
    has_failed = not options.tag_column and isinstance(first.get("output"), str)
    return "unplaced" not in first and (
        is_batch
        or any(reply_in(first, key) for key in keys)
        or (has_failed and all(first[key] is None for key in keys))
    )


def _first_record(path: Path, options: ReadOptions) -> Any:
    """The first that is not missing. If all are, it is an empty string."""
    if format_of(path, options).name not in PLAIN_RECORDS:
        return None
    first = None
    for _, record in read_records(path, options.encoding)[1]:
        if record is not None and not (isinstance(record, float) and isnan(record)):
            return record
        first = ""
    return first


def read_outputs(path: Path, options: ReadOptions) -> list[Answer]:
    """From JSON strings or objects, a sheet with a header, or else the lines of a text file."""
    if _is_sheet_of_answers(path, options):
        from spanscore.formats.records.sheet_records import sheet_records

        return _answers("line", sheet_records(path, options.encoding), path, options)
    try:
        first = _first_record(path, options)
    except InputError:
        if ".json" in path.name.lower() or ".ndjson" in path.name.lower():
            raise
        first = None  # a line of generated JSON need not be valid
    if isinstance(first, str) or (isinstance(first, Mapping) and not _is_generated(first, options)):
        return _answers(*read_records(path, options.encoding), path, options)
    return [Answer({"output": line}) for line in read_lines(path, options.encoding)]


def _is_sheet_of_answers(path: Path, options: ReadOptions) -> bool:
    glance = InputFile(path, options.encoding)
    if glance.suffix not in (".csv", ".tsv"):
        return False
    header = dict.fromkeys(glance.header, "")
    return options.tag_column in header or bool(candidates(header))


def _is_generated(record: Mapping[str, Any], options: ReadOptions) -> bool:
    """A single line of generated JSON is a list of mentions, which look like records."""
    keys = record.keys() - {"start", "end"}
    return not options.tag_column and keys in ({"text", "type"}, {"text", "label"})


def _answers(
    line_word: str, numbered: Iterable[tuple[int, Any]], path: Path, options: ReadOptions
) -> list[Answer]:
    records = list(numbered)
    objects = [record for _, record in records if isinstance(record, Mapping)]
    key = options.tag_column or (answer_field(objects, path) if objects else "")
    if objects and not any(key in record for record in objects):
        raise InputError(
            f"{path} has no field {key!r}. Give {options.tag_flag} one of {listing(objects[0])}."
        )
    if options.notes_unread and objects and not is_certain(key):
        options.notes_unread({k: first_value(objects, k) for k in keys_of(objects) if k != key})
    references = options.references
    answers, named_by = [], id_field(objects, references and (lambda: references().ids))
    if named_by == "id" and ("choices" in objects[0] or objects[0].get("object") == "response"):
        named_by = None  # the service's own
    for number, record in records:
        is_object = isinstance(record, Mapping)
        if (reply := _reply(record, key) if is_object else read_reply(record)) is None:
            raise InputError(
                f"{path}, {line_word} {number}: {quoted(record)} has no generated text"
                f"{f' in {key!r}' * is_object}. If the request failed, repeat it; an empty answer "
                "is an empty string."
            )
        own = record if is_object else {}
        (name,) = names_in([own], named_by) or [None]
        text = next(filter(None, map(own.get, _TEXTS)), None)
        answers.append(Answer(reply.to_row(), name, own.get("tokens"), text))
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
