"""Works out which fields of a record hold the text and the annotation, and how spans count."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from spanscore.errors import InputError, listing, quoted, setting, warn
from spanscore.formats import field_names as names
from spanscore.formats.reading import ReadOptions
from spanscore.formats.records.annotation_field import choose_annotation, holds_spans
from spanscore.formats.records.metadata import Record, document_field, id_field, keys_of
from spanscore.formats.records.span_fields import Named, copy_in, is_span, span_fields
from spanscore.formats.standoff.counts import NAMED_COUNTS
from spanscore.formats.standoff.mentions import is_copy

BARE_RECORD = "labels"
_TEXTS = ("text", "sentence", "content", "data", "fulltext")

Spans = list[tuple[Record, Any]]


@dataclass(frozen=True)
class Shape:
    """`offsets` is `None` for tags. With `per_document`, a record holds a list of sentences.

    `twin` is a field of tags that was passed over for the spans, and so must say the same.
    """

    annotation: str
    tokens: str | None
    text: str | None
    offsets: str | None
    per_document: bool
    id: str | None
    document: str | None
    twin: str | None


def as_record(value: Any, where: str) -> Record:
    if isinstance(value, Mapping):
        return value
    if isinstance(value, list):
        if len(value) == 2 and isinstance(value[0], str) and isinstance(value[1], Mapping):
            return {"text": value[0], **value[1]}  # spaCy's training pairs
        return {BARE_RECORD: value}
    raise InputError(
        f"{where}: {quoted(value)} is not a record. Write an object with tokens and tags or spans."
    )


def detect_shape(sample: Sequence[Record], source: str, options: ReadOptions) -> Shape:
    keys = keys_of(sample)

    def example(key: str) -> Any:
        return next((record[key] for record in sample if record.get(key)), None)

    def named(known: Sequence[str], kind: type | tuple[type, ...]) -> str | None:
        found = (key for key in names.find_named(keys, known) if isinstance(example(key), kind))
        return next(found, None)

    def asked(key: str | None, flag: str) -> str | None:
        if key is not None and key not in keys:
            raise InputError(f"{source} has no field {key!r}. Give {flag} one of {listing(keys)}.")
        return key

    tokens, text = named((*names.TOKENS, "sentences", "sentence"), list), named(_TEXTS, str)
    if chosen := asked(options.token_column, setting("token_column")):
        tokens, text = (None, chosen) if isinstance(example(chosen), str) else (chosen, text)
    annotation = asked(options.tag_column, options.tag_flag)
    annotation = annotation or choose_annotation(sample, source, options)
    per_document = tokens is not None and isinstance(example(tokens) or None, list)
    per_document = per_document and isinstance(example(tokens or "")[0], list)
    offsets, stated = None, "characters" if options.offsets in NAMED_COUNTS else options.offsets
    if per_document and holds_spans([row for r in sample for row in items_of(r, annotation)]):
        offsets = stated or "inclusive"
    elif not per_document and holds_spans([record.get(annotation) for record in sample]):
        spans = [(record, span) for record in sample for span in items_of(record, annotation)]
        if tokens is None and text is None and stated in (None, "characters"):
            text = _annotated_text(spans, keys, options)
        if any(isinstance(token, Mapping) for r in sample for token in items_of(r, tokens)[:1]):
            stated = stated or "characters"  # Prodigy and spaCy
        offsets = stated or _offsets(spans, annotation, tokens, text, source, options)
    twin = None
    is_guess = not options.tag_column and "unplaced" not in keys
    if is_guess and offsets and not per_document and names.find_named([annotation], names.SPANS):
        twins = (key for key in names.find_named(keys, names.TAGS) if key != options.other_column)
        twin = next((key for key in twins if not holds_spans([example(key)])), None)
    ids, document = id_field(sample), document_field(sample)
    return Shape(annotation, tokens, text, offsets, per_document, ids, document, twin)


def items_of(record: Record, key: str | None) -> list[Any]:
    value = record.get(key or "")
    return value if isinstance(value, list) else []


def _annotated_text(spans: Spans, keys: list[str], options: ReadOptions) -> str | None:
    """A text under an unknown name, if it is the only one that the spans fit."""
    named, spans = options.span_fields, spans[:200]
    if not spans or not all(is_span(span, named) for _, span in spans):
        return None
    has_copies = any(copy_in(span, named, str) for _, span in spans)
    if not has_copies and options.side == "predictions":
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
    elif options.side == "predictions":  # a prompt holds the copies too, but elsewhere
        first, own = spans[0]
        found = [key for key in found if _fits(own, "characters", [], first.get(key), named)]
    return found[0] if len(found) == 1 else None


def _offsets(
    spans: Spans, key: str, tokens: str | None, text: str | None, source: str, options: ReadOptions
) -> str:
    named, flag = options.span_fields, options.offsets_flag
    if key in ("spans", "references") and all("unplaced" in record for record, _ in spans[:1]):
        if spans and tokens:
            return "tokens"  # a run's own file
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
            doubt = f"{source}: GLiNER's ends are inclusive, but those in {key!r} "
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
            f"{source}: cannot tell what the positions in {key!r} count. Pass {flag} tokens for "
            "tokens with an exclusive end, inclusive for an inclusive end, or characters."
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
