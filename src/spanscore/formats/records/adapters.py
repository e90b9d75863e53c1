"""Brings the records of the tools that no expression can describe into a plain shape."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

from spanscore import limits
from spanscore.annotation.span_records import as_whole
from spanscore.errors import InputError, counted, quoted, warn
from spanscore.formats.field_names import is_annotation_name
from spanscore.formats.folders import natural_order
from spanscore.formats.infer.records import json_records, with_shape
from spanscore.formats.plan import ANNOTATOR, ReadPlan
from spanscore.formats.records.json_values import Object, objects_in
from spanscore.formats.records.stream import Record, Stream, as_record
from spanscore.formats.records.tasks import ExportedTask, Opinion, with_tasks


def _adapted(plan: ReadPlan, adapt: Callable[[Record, str], Record]) -> ReadPlan:
    """`adapt` takes a record and its place."""
    stream = plan.records or json_records(plan)

    def adapted(number: int, value: Any) -> Record:
        where = f"{plan.source}, {stream.word} {number}"
        return adapt(as_record(value, where), where)

    return replace(plan, records=stream.mapped(adapted))


def plan_doccano(plan: ReadPlan) -> ReadPlan:
    """The tool's two fields count UTF-16 units. One that a program added counts as usual."""
    plan = with_shape(plan)
    if plan.shape and plan.shape.annotation in ("label", "entities"):
        return replace(plan, format=replace(plan.format, offsets="utf-16"))
    return plan


def plan_cluener(plan: ReadPlan) -> ReadPlan:
    """For each type, each name and the places where it stands, with inclusive ends."""
    return with_shape(_adapted(plan, _cluener_record))


def _cluener_record(record: Record, where: str) -> Record:
    return dict(record) | {
        key: _cluener_spans(types, where)
        for key, types in record.items()
        if isinstance(types, dict) and is_annotation_name(key)
        if all(isinstance(names, dict) for names in types.values())
    }


def _cluener_spans(types: dict[str, Object], where: str) -> list[Object]:
    try:
        # The name's length shows where a copy of the format has made the end exclusive.
        return [
            {"start": start, "end": end + (end - start != len(name)), "label": label, "text": name}
            for label, names in types.items()
            for name, places in names.items()
            for start, end in places
        ]
    except (TypeError, ValueError):
        raise InputError(
            f"{where}: {quoted(types)} does not have CLUENER's form. Give each name a list of "
            "pairs of start and end."
        ) from None


def plan_w2ner(plan: ReadPlan) -> ReadPlan:
    """A mention lists the index of each of its tokens."""
    return with_shape(_adapted(plan, _w2ner_record), offsets="tokens")


def _w2ner_record(record: Record, where: str) -> Record:
    # In the Chinese corpora, `word` groups the characters' indices.
    return {
        key: [_w2ner_span(item, where) for item in value] if isinstance(value, list) else value
        for key, value in record.items()
        if key != "word" or "sentence" not in record
    }


def _w2ner_span(item: Any, where: str) -> Any:
    if not isinstance(item, dict) or "index" not in item:
        return item
    indices = list(map(as_whole, item["index"])) if isinstance(item["index"], list) else []
    if set(map(type, indices)) != {int}:
        raise InputError(f"{where}: {quoted(item)} needs a list of its tokens' numbers in 'index'.")
    start, end = min(indices), max(indices) + 1
    if len(set(indices)) == end - start:
        return {**item, "start": start, "end": end}
    return {**item, "fragments": [[index, index + 1] for index in sorted(set(indices))]}


def plan_bigbio(plan: ReadPlan) -> ReadPlan:
    """Passages and mentions have lists of texts, and of offsets that count through the document."""
    return with_shape(_adapted(plan, _bigbio_record), offsets="characters")


def _bigbio_record(record: Record, where: str) -> Record:
    text = ""
    passages = objects_in(record, "passages", where)
    for (start, _), part in sorted(pair for item in passages for pair in _pieces(item, where)):
        what, advice = f"{where}: the gap before a passage", "Correct its offsets."
        limits.check_size(start - len(text), limits.MAX_ROW_BYTES, what, advice)
        text = text[:start].ljust(start) + part
    spans = []
    for entity in objects_in(record, "entities", where):
        pieces = sorted(_pieces(entity, where))
        copy = " ".join(part for _, part in pieces)
        spans.append(
            {"fragments": [e for e, _ in pieces], "label": entity.get("type"), "text": copy}
        )
    read = ("passages", "events", "coreferences", "relations")
    return {k: v for k, v in record.items() if k not in read} | {"text": text, "entities": spans}


def _pieces(item: Object, where: str) -> list[tuple[list[int], str]]:
    offsets, texts = item.get("offsets"), item.get("text")
    if isinstance(offsets, list) and isinstance(texts, list) and len(offsets) >= len(texts) > 0:
        offsets = [list(map(as_whole, at)) if isinstance(at, list) else [] for at in offsets]
        are_pairs = all(list(map(type, at)) == [int, int] for at in offsets)
        if are_pairs and set(map(type, texts)) == {str} and min(offsets)[0] >= 0:
            return list(zip(offsets, [*texts, *[""] * len(offsets)], strict=False))
    raise InputError(
        f"{where}: {quoted(item)} does not have BigBIO's form. Give it a list of texts, and a "
        "start and an end for each."
    )


def plan_google(plan: ReadPlan) -> ReadPlan:
    """A mention has a start and its text, but no end."""

    def with_ends(record: Record, where: str) -> Record:
        spans = objects_in(record, "entities", where)
        if record.get("error"):
            raise InputError(f"{where} is the error {quoted(record['error'])}. Repeat the request.")
        if any(span["start"] == -1 for span in spans):
            raise InputError(
                f"{where}: the mentions have no offsets. Send the request again with an "
                "encodingType, such as UTF32."
            )
        return {**record, "entities": [s | {"length": len(str(s["text"]))} for s in spans]}

    plan = replace(plan, options=replace(plan.options, offsets=None))  # the copies settle it
    plan = with_shape(_adapted(plan, with_ends), offsets="characters")
    return replace(plan, shape=plan.shape and replace(plan.shape, has_rough_starts=True))


def plan_aws(plan: ReadPlan) -> ReadPlan:
    """A job writes its records in any order, each with its file and perhaps its line."""
    assert plan.records
    if "File" in plan.records.fields:
        numbered = sorted(plan.records, key=lambda pair: natural_order(_aws_name(pair[1])))
        if "Line" not in plan.records.fields or len({str(r.get("File")) for _, r in numbered}) > 1:
            known = set(plan.references.corpus.ids or ()) if plan.references else set()
            numbered = [(n, {"id": _aws_name(record, known), **record}) for n, record in numbered]
        plan = replace(plan, records=Stream.of(plan.records.word, lambda: numbered))
    return with_shape(plan, offsets="characters")


def _aws_name(record: Record, known: Collection[str | None] = ()) -> str:
    """Without the file's suffix, unless the references have it."""
    file, line = str(record.get("File")), f":{record['Line']}" if "Line" in record else ""
    return file + line if file + line in known else file.removesuffix(".txt") + line


def plan_tab(plan: ReadPlan) -> ReadPlan:
    """The Text Anonymization Benchmark also marks what need not be hidden."""
    assert plan.records
    if plan.options.tag_column and not plan.annotator:
        raise InputError(f"Give {plan.tag_flag} an annotator of {plan.source}: {ANNOTATOR}NAME.")
    tasks, unmasked = [], 0
    for number, value in plan.records:
        where = f"{plan.source}, {plan.records.word} {number}"
        record = dict(as_record(value, where))
        by_name = record.pop("annotations", None)
        given = {
            f"{ANNOTATOR}{name}": objects_in(annotation, "entity_mentions", where)
            for name, annotation in (by_name.items() if isinstance(by_name, dict) else ())
            if isinstance(annotation, dict)
        }
        opinions = [
            Opinion(who, [m for m in mentions if m.get("identifier_type") != "NO_MASK"])
            for who, mentions in given.items()
        ]
        tasks.append(ExportedTask(number, record, opinions))
        for opinion in tasks[-1].of(plan.annotator)[:1]:
            unmasked += len(given[opinion.who]) - len(opinion.spans)
    if unmasked:
        left_out = counted(unmasked, "mention")
        warn(f"{plan.source}: left out {left_out} marked NO_MASK, which need not be hidden.")
    return with_tasks(plan, tasks, plan.records.word)
