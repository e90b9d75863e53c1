"""Plans the reading of records: their dialect, the fields to read, and how spans count."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from spanscore.annotation.folding import is_copy
from spanscore.annotation.span_records import Named, is_span, span_fields
from spanscore.errors import InputError, listing, notices, setting, warn
from spanscore.formats import field_names as names
from spanscore.formats.dialects import DIALECTS, dialect_of
from spanscore.formats.infer.annotation_field import (
    annotated_fields,
    choose_annotation,
    holds_spans,
    nested_holders,
    printed_fields,
)
from spanscore.formats.infer.verdicts import has_verdicts, is_withdrawn, with_verdicts
from spanscore.formats.plan import ANNOTATOR, ReadPlan, Shape, Withdrawn, function_named
from spanscore.formats.records.json_values import parse_json
from spanscore.formats.records.metadata import document_field, field_named, id_field, other_fields
from spanscore.formats.records.rows import CUT_FROM
from spanscore.formats.records.span_fields import copy_in
from spanscore.formats.records.stream import Record, Stream, items_of
from spanscore.formats.standoff.counts import NAMED_COUNTS

Spans = list[tuple[Record, Any]]


def json_records(plan: ReadPlan) -> Stream:
    if not plan.options.select:
        return plan.file.json.records
    from spanscore.formats.records.expressions import selected

    return selected(plan.file.json.values(), plan)


def plan_json(plan: ReadPlan) -> ReadPlan:
    records = json_records(plan)
    if plan.file.start.strip() == "[]" and plan.references and len(plan.references.corpus) == 1:
        records = plan.file.json.values()  # no mention in the one text, as against no records
    return _plan_dialect(plan, records)


def plan_records(plan: ReadPlan, records: Stream) -> ReadPlan:
    """For records from elsewhere than JSON, such as Parquet."""
    if plan.options.select:
        from spanscore.formats.records.expressions import selected

        records = selected(records, plan)
    return _plan_dialect(plan, records)


def _plan_dialect(plan: ReadPlan, records: Stream) -> ReadPlan:
    name = plan.format.name
    is_named = any(dialect.name == name for dialect in DIALECTS)
    dialect = None
    if is_named or not (name == "json" and plan.options.input_format):
        dialect = dialect_of(records.fields, name if is_named else None)
    if dialect is None or not records.sample:
        return with_shape(replace(plan, records=records))
    if dialect.records or dialect.spans:
        from spanscore.formats.records.expressions import in_plain_shape

        records = in_plain_shape(records, dialect, plan)
    records = records.as_records(plan.source)
    counted = replace(plan.format, offsets=dialect.offsets or "characters")
    plan = replace(plan, format=counted, records=records)
    if dialect.planner:
        planned: ReadPlan = function_named(dialect.planner)(plan)
        return planned
    return with_shape(plan, offsets=dialect.offsets and "characters")


def plan_run(plan: ReadPlan) -> ReadPlan:
    """The rows of one of our own runs, whose `spans` are the predictions."""
    usual = "references" if plan.side == "references" else "spans"
    annotation = _asked(plan, plan.options.tag_column, plan.tag_flag) or usual
    plan = with_shape(
        plan, annotation, "characters" if annotation == "character_spans" else "tokens"
    )
    return replace(plan, format=replace(plan.format, name="run"), is_certain=True)


def with_shape(
    plan: ReadPlan, annotation: str | None = None, offsets: str | None = None
) -> ReadPlan:
    """Completes a plan that has records. A dialect may know their `annotation` and `offsets`."""
    assert plan.records
    plan = replace(plan, records=_opened(plan.records.as_records(plan.source), plan))
    assert plan.records
    if not plan.records.sample:
        return plan
    if not plan.withdrawn.total and has_verdicts(plan):
        plan = with_verdicts(plan)
    assert plan.records
    if plan.lists_annotators:
        fields = annotated_fields(plan.records.sample, plan.options.span_fields)
        return replace(plan, annotators=plan.annotators or tuple(ANNOTATOR + f for f in fields))
    if not (annotation or plan.annotators) and plan.annotator:
        annotation = _asked(plan, plan.annotator.removeprefix(ANNOTATOR), plan.tag_flag)
        are_null = [record.get(annotation) is None for _, record in plan.records]
        unseen = frozenset(at for at, is_null in enumerate(are_null) if is_null)
        reason = f"without a value in {annotation!r}"
        plan = replace(plan, withdrawn=Withdrawn(unseen, len(are_null), reason))
    assert plan.records
    if not (annotation or (plan.annotator and plan.annotators)):
        annotation = _asked(plan, plan.options.tag_column, plan.tag_flag)
    is_chosen = annotation is None
    if annotation is None:
        # An annotator's work is found as references are, whichever side it is on.
        chooser = replace(plan, side="references") if plan.annotator else plan
        annotation = choose_annotation(plan.records.sample, chooser)
    shape = _shape(plan, plan.records, annotation, offsets, is_chosen)
    _check_labels(plan, plan.records.label_names.get(annotation))
    read = {annotation, shape.tokens, shape.text, shape.twin, CUT_FROM}
    unread = {str(key): value for key, value in plan.records.fields.items() if key not in read}
    return replace(
        plan, shape=shape, unread=unread, is_certain=names.is_prediction_name(annotation)
    )


def _opened(records: Stream, plan: ReadPlan) -> Stream:
    """With annotation taken out of objects, as `result.entities`, and out of JSON in a string."""

    def flat(number: int, record: Record) -> Record:
        held = {key: record[key] for key in holders if isinstance(record.get(key), Mapping)}
        inner = {f"{key}.{name}": value for key in held for name, value in held[key].items()}
        return {key: value for key, value in record.items() if key not in held} | inner

    def parsed(number: int, record: Record) -> Record:
        found = dict(record)
        for key in printed:
            if isinstance(text := record.get(key), str):
                with suppress(InputError):  # it is reported with its place if the field is read
                    found[key] = parse_json(text, key)
        return found

    if holders := nested_holders(records.sample, plan.options.span_fields):
        records = records.mapped(flat)
    if printed := printed_fields(records.sample):
        records = records.mapped(parsed)
    return records


def _asked(plan: ReadPlan, key: str | None, flag: str) -> str | None:
    fields = plan.records.fields if plan.records else {}
    if key is not None and key not in fields:
        raise plan.lacks_field(key, flag, fields)
    return key


def _check_labels(plan: ReadPlan, declared: list[str] | None) -> None:
    given = dict(plan.options.labels or ())
    if declared and any(given.get(number, name) != name for number, name in enumerate(declared)):
        warn(
            f"{plan.source} names its own tags ({listing(declared, 5)}), so "
            f"{setting('labels')} is not used for it."
        )


def _shape(
    plan: ReadPlan, records: Stream, annotation: str, offsets: str | None, is_chosen: bool
) -> Shape:
    sample, fields = records.sample, records.fields

    def named(known: Sequence[str], kind: type) -> str | None:
        found = names.find_named(fields, known)
        return next((key for key in found if fields[key] and isinstance(fields[key], kind)), None)

    tokens, text = named((*names.TOKENS, "sentences", "sentence"), list), named(names.TEXTS, str)
    if chosen := _asked(plan, plan.options.token_column, setting("token_column")):
        tokens, text = (None, chosen) if isinstance(fields[chosen], str) else (chosen, text)
    first_tokens = items_of(fields, tokens)
    per_document = bool(first_tokens) and isinstance(first_tokens[0], list)
    stated = "characters" if plan.options.offsets in NAMED_COUNTS else plan.options.offsets
    stated, offsets = stated or offsets, None
    if per_document and holds_spans([row for r in sample for row in items_of(r, annotation)]):
        offsets = stated or "inclusive"
    elif not per_document and holds_spans([record.get(annotation) for record in sample]):
        spans = [(record, span) for record in sample for span in items_of(record, annotation)]
        spans = [(record, span) for record, span in spans if not is_withdrawn(span)]
        if tokens is None and text is None and stated in (None, "characters"):
            text = _annotated_text(spans, list(fields), plan)
        if first_tokens and isinstance(first_tokens[0], Mapping):
            stated = stated or "characters"  # Prodigy and spaCy
        offsets = stated or _offsets(spans, annotation, tokens, text, plan)
    twin = None
    if is_chosen and offsets and not per_document and names.find_named([annotation], names.SPANS):
        twins = (key for key in names.find_named(fields, names.TAGS) if key != plan.other_column)
        twin = next((key for key in twins if not holds_spans([fields[key]])), None)
    borrows_text = False
    if offsets and not (tokens or text) and plan.references and not plan.paired:
        # Spans without a text count what the references count, unless a flag or their keys say.
        has_tokens = plan.references.corpus.tokens_given
        borrows_text = offsets == "characters" or not (plan.options.offsets or has_tokens)
    if borrows_text:
        text, offsets = "text", "characters"
    elif offsets == "characters" and not (tokens or text):
        offsets = "tokens"  # with nothing to count in, the positions stand as they are
    ids = record_id(plan, sample)
    document = _stated(plan, sample, "document_field") or document_field(sample)
    return Shape(
        annotation,
        tokens,
        text,
        offsets,
        per_document,
        ids,
        document,
        twin,
        borrows_text=borrows_text,
    )


def record_id(plan: ReadPlan, sample: Sequence[Record]) -> str | None:
    """The field that names each record."""
    references = None if plan.paired else plan.references
    found = _stated(plan, sample, "id_field")
    found = found or id_field(sample, (lambda: references.corpus.ids) if references else None)
    if (named := plan.options.id_field) and not field_named(sample, named):
        instead = f"by {found!r}" if found else "by position"
        (notices.info if found else warn)(
            f"{plan.source} has no {named!r}, so it is paired {instead}."
        )
    return found


def _stated(plan: ReadPlan, sample: Sequence[Record], option: str) -> str | None:
    """The field that an option names. Predictions need not have it."""
    name = getattr(plan.options, option)
    found = field_named(sample, name) if name else None
    if name and not found and plan.side == "references":
        plain = dict.fromkeys(key for record in sample for key in other_fields(record, (), {}))
        raise plan.lacks_field(name, setting(option), plain)
    return found


def _annotated_text(spans: Spans, keys: list[str], plan: ReadPlan) -> str | None:
    """A text under an unknown name, if it is the only one that the spans fit."""
    named, spans = plan.options.span_fields, spans[:200]
    if not spans or not all(is_span(span, named) for _, span in spans):
        return None
    has_copies = any(copy_in(span, named, str) for _, span in spans)
    if not has_copies and plan.side == "predictions":
        return None  # the references' text is a safer one

    def holds(text: Any, span: Any) -> bool:
        if not isinstance(text, str):
            return False
        if copy := copy_in(span, named, str):
            return copy.lower() in text.lower()
        return " " in text and _fits(span, "characters", [], text, named)

    found = [key for key in keys if 2 * sum(holds(r.get(key), s) for r, s in spans) > len(spans)]
    if has_copies and len(found) > 1:
        found = [
            key
            for key in found
            if all(_fits(span, "characters", [], r.get(key), named) for r, span in spans)
        ]
    elif plan.side == "predictions":  # a prompt holds the copies too, but elsewhere
        first, span = spans[0]
        found = [key for key in found if _fits(span, "characters", [], first.get(key), named)]
    return found[0] if len(found) == 1 else None


def _offsets(spans: Spans, key: str, tokens: str | None, text: str | None, plan: ReadPlan) -> str:
    named, flag = plan.options.span_fields, plan.offsets_flag
    if tokens is None:
        from_pipeline = any(isinstance(s, Mapping) and "entity_group" in s for _, s in spans[:1])
        return "characters" if text is not None or from_pipeline else "tokens"
    if not all(type(edge) is int for _, span in spans for edge in span_fields(span, named)[:2]):
        return "tokens"  # reported with its place when the record is read

    def misfits(reading: str) -> int:
        fits = (_fits(s, reading, items_of(r, tokens), r.get(text or ""), named) for r, s in spans)
        return len(spans) - sum(fits)

    are_triples = any(isinstance(span, list) for _, span in spans[:1])
    is_ner = "ner" in re.split(r"[\W_]+", key.lower())
    if names.simplified(tokens) == "tokenizedtext" and is_ner:
        if spans and not misfits("tokens"):
            doubt = f"{plan.source}: GLiNER's ends are inclusive, but those in {key!r} "
            if misfits("inclusive"):
                raise InputError(f"{doubt}fit only as exclusive ones. Pass {flag} tokens.")
            warn(
                f"{doubt}may be exclusive, since no span starts and ends at one token. If so, "
                f"pass {flag} tokens; {flag} inclusive confirms this reading."
            )
        return "inclusive"
    readings = {"tokens"}
    if is_ner or (are_triples and names.simplified(tokens) == "tokenizedtext"):
        readings.add("inclusive")
    if text is not None and names.simplified(key) != "entitymentions":
        readings.add("characters")
    if not spans or (len(readings) == 1 and 2 * misfits("tokens") < len(spans)):
        return "tokens"
    if len(readings) == 1:
        # The spans' own text, or their range, says that these are not what the name suggests.
        has_copies = all(copy_in(span, named, str) for _, span in spans)
        readings = {"inclusive"} if has_copies else set()
    fitting = [reading for reading in sorted(readings) if not misfits(reading)]
    if not fitting and "characters" in readings:
        beyond = sum(span_fields(s, named)[1] > len(items_of(r, tokens)) for r, s in spans)
        if 2 * beyond >= len(spans):
            return "characters"  # of which the check of offsets says more
    if len(fitting) != 1:
        raise InputError(
            f"{plan.source}: cannot tell what the positions in {key!r} count. Pass {flag} tokens "
            "for tokens with an exclusive end, inclusive for an inclusive end, or characters."
        )
    return fitting[0]


def _fits(span: Any, reading: str, tokens: list[Any], text: Any, named: Named) -> bool:
    start, end, _ = span_fields(span, named)
    end += reading == "inclusive"
    units = str(text) if reading == "characters" else tokens
    if not 0 <= start < end <= len(units):
        return False
    if (copy := copy_in(span, named, lambda: "".join(map(str, units)))) is not None:
        return is_copy(copy, "".join(map(str, units[start:end])))
    if reading != "characters":
        return True
    cuts_word = any(
        edge and len(pair := "".join(units[edge - 1 : edge + 1])) == 2 and pair.isalpha()
        for edge in (start, end)
    )
    return not (cuts_word and " " in units)
