"""Works out which fields of a record hold the text and the annotation, and how spans count."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from spanscore.annotation.schemes import is_marked_tag
from spanscore.errors import InputError, listing, notices, quoted, setting
from spanscore.formats import field_names as names
from spanscore.formats.reading import ReadOptions
from spanscore.formats.records.metadata import document_field, id_field

BARE_RECORD = "labels"

Record = Mapping[str, Any]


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


def span_fields(value: Any) -> tuple[Any, Any, Any]:
    """The start, end and label of a span in any of the shapes that tools export."""
    if isinstance(value, Mapping):

        def first(*keys: str) -> Any:
            return next((value[key] for key in keys if value.get(key) is not None), None)

        label = first("label", "entity_group", "entity_type", "type", "tag", "labels")
        label = label[0] if isinstance(label, list) and len(label) == 1 else label
        return first("start", "start_offset", "begin"), first("end", "end_offset"), label
    if isinstance(value, list) and len(value) >= 3:
        return value[0], value[1], value[2]
    return None, None, None


def detect_shape(sample: Sequence[Record], source: str, options: ReadOptions) -> Shape:
    keys = list(dict.fromkeys(key for record in sample for key in record))

    def example(key: str) -> Any:
        return next((record[key] for record in sample if record.get(key)), None)

    def named(known: Sequence[str], kind: type | tuple[type, ...]) -> str | None:
        found = (key for key in names.find_named(keys, known) if isinstance(example(key), kind))
        return next(found, None)

    def asked(key: str | None, flag: str) -> str | None:
        if key is not None and key not in keys:
            raise InputError(f"{source} has no field {key!r}. Give {flag} one of {listing(keys)}.")
        return key

    tokens = named((*names.TOKENS, "sentences", "sentence"), list)
    text = named(("text", "sentence", "content", "data"), str)
    if chosen := asked(options.token_column, setting("token_column")):
        tokens, text = (None, chosen) if isinstance(example(chosen), str) else (chosen, text)
    annotation = asked(options.tag_column, options.tag_flag)
    annotation = annotation or _annotation(sample, keys, source, options)
    per_document = tokens is not None and isinstance(example(tokens) or None, list)
    per_document = per_document and isinstance(example(tokens or "")[0], list)
    offsets = None
    if per_document and _holds_spans([row for r in sample for row in _items(r, annotation)]):
        offsets = options.offsets or "inclusive"
    elif not per_document and _holds_spans([record.get(annotation) for record in sample]):
        offsets = options.offsets or _offsets(
            sample, annotation, tokens, text, source, options.offsets_flag
        )
    ids, document = id_field(sample), document_field(sample)
    twin = None
    is_guess = not options.tag_column and "unplaced" not in keys
    if is_guess and offsets and not per_document and names.find_named([annotation], names.SPANS):
        twins = (key for key in names.find_named(keys, names.TAGS) if key != options.other_column)
        twin = next((key for key in twins if not _holds_spans([example(key)])), None)
    return Shape(annotation, tokens, text, offsets, per_document, ids, document, twin)


def _annotation(
    sample: Sequence[Record], keys: list[str], source: str, options: ReadOptions
) -> str:
    values = {key: [r[key] for r in sample if r.get(key) is not None] for key in keys}
    lists = [key for key in keys if all(isinstance(v, (list, Mapping)) for v in values[key])]
    predicted = list(filter(names.is_prediction_name, lists))
    gold = list(filter(names.is_reference_name, lists))
    usual = [key for key in names.find_named(lists, names.SPANS) if _holds_spans(values[key])]
    usual += names.find_named(lists, names.TAGS)
    # A field that is always empty yields to one that is not.
    usual.sort(key=lambda key: not any(values[key]))
    if options.side == "references":
        found = gold or usual
    elif not predicted and "references" in keys and "unplaced" in keys:
        found = ["spans"]  # a run's own file
    else:
        found = predicted or (usual if gold or not options.paired else [])
        # Taking the wrong field here would score the references against themselves.
        others = [
            key for key in lists if key not in gold + usual and _looks_annotated(key, values[key])
        ]
        filled = {any(values[key]) for key in usual}
        rivals = predicted or (
            usual + others if others or len(filled) > 1 or _of_one_form(usual, values) else []
        )
        if len(rivals) > 1:
            raise InputError(
                f"{source} has several fields that could hold the predictions: {listing(rivals)}. "
                f"Name one with {setting('prediction_column')}."
            )
        found = found or (others if not options.paired else [])
    if not found:
        raise InputError(
            f"{source}: none of its fields ({listing(keys)}) is known to hold {options.side}. "
            f"Name the field with {options.tag_flag}"
            + (", or pass the predictions as a second file." if options.paired else ".")
        )
    if len(predicted + gold + usual) > 1:
        notices.info(
            f"{source}: reading {options.side} from {found[0]!r}; "
            f"{options.tag_flag} chooses another field."
        )
    return found[0]


def _of_one_form(keys: Sequence[str], values: Mapping[str, list[Any]]) -> bool:
    """Spans beside tags are one annotation written twice. Two fields of tags are not."""
    forms = [_holds_spans(values[key]) for key in keys]
    return len(set(forms)) < len(forms)


def _looks_annotated(key: str, values: Sequence[Any]) -> bool:
    items = next((value for value in values if value and isinstance(value, list)), [])
    if not items or names.is_header_name(key) or "relation" in key or "event" in key:
        return False
    are_tags = all(isinstance(item, str) and is_marked_tag(item) for item in items)
    return are_tags or all(list(map(type, span_fields(item))) == [int, int, str] for item in items)


def _items(record: Record, key: str | None) -> list[Any]:
    value = record.get(key or "")
    return value if isinstance(value, list) else []


def _holds_spans(values: Sequence[Any]) -> bool:
    """Tags are never all empty, so a field with no item at all holds spans."""
    first = next((value for value in values if value), None)
    return not isinstance(first, list) or isinstance(first[0], (list, Mapping))


def _offsets(
    sample: Sequence[Record], key: str, tokens: str | None, text: str | None, source: str, flag: str
) -> str:
    spans = [(record, span) for record in sample for span in _items(record, key)]
    if tokens is None:
        from_pipeline = any(isinstance(s, Mapping) and "entity_group" in s for _, s in spans[:1])
        return "characters" if text is not None or from_pipeline else "tokens"
    if any(isinstance(token, Mapping) for record in sample for token in _items(record, tokens)[:1]):
        return "characters"  # Prodigy

    def misfits(reading: str) -> int:
        return sum(not _fits(s, reading, _items(r, tokens), r.get(text or "")) for r, s in spans)

    are_triples = any(isinstance(span, list) for _, span in spans[:1])
    is_ner = "ner" in re.split(r"[\W_]+", key.lower())
    if names.simplified(tokens) == "tokenizedtext" and is_ner:
        return "inclusive"  # GLiNER
    readings = {"tokens"}
    if is_ner or (are_triples and names.simplified(tokens) == "tokenizedtext"):
        readings.add("inclusive")
    if text is not None and names.simplified(key) != "entitymentions":
        readings.add("characters")
    if not spans or (len(readings) == 1 and 2 * misfits("tokens") < len(spans)):
        return "tokens"
    if len(readings) == 1:
        # The spans' own text, or their range, says that these are not what the name suggests.
        readings = (
            {"inclusive"}
            if all(isinstance(s, Mapping) and "text" in s for _, s in spans)
            else set()
        )
    fitting = [reading for reading in sorted(readings) if not misfits(reading)]
    if len(fitting) != 1:
        raise InputError(
            f"{source}: cannot tell what the positions in {key!r} count. Pass {flag} tokens for "
            "tokens with an exclusive end, inclusive for an inclusive end, or characters."
        )
    return fitting[0]


def _fits(span: Any, reading: str, tokens: list[Any], text: Any) -> bool:
    start, end, _ = span_fields(span)
    if type(start) is not int or type(end) is not int:
        return True  # reported with its place when the record is read
    end += reading == "inclusive"
    units = str(text) if reading == "characters" else tokens
    if not 0 <= start < end <= len(units):
        return False
    if isinstance(span, Mapping) and isinstance(said := span.get("text", span.get("word")), str):
        covered = "".join("".join(map(str, units[start:end])).split())
        return covered.lower() == "".join(said.split()).lower()
    if reading != "characters":
        return True
    cuts_word = any(
        edge and len(pair := "".join(units[edge - 1 : edge + 1])) == 2 and pair.isalpha()
        for edge in (start, end)
    )
    return not (cuts_word and " " in units)
