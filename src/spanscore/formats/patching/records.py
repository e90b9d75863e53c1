"""Corrects one field of the records in JSON, or in a sheet that has lists of spans."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence

from spanscore.annotation.characters import Extent, trim
from spanscore.annotation.tags import Tags
from spanscore.errors import InputError, counted, listing, setting, warn
from spanscore.formats.columns.layout import cell_items
from spanscore.formats.field_names import sheet_header
from spanscore.formats.patching.corrections import Correction
from spanscore.formats.patching.edits import Edit, ExactText, cells_at, parts_at, requote, unquote
from spanscore.formats.patching.span_lists import SpanWriter
from spanscore.formats.patching.tags import TagWriter
from spanscore.formats.plan import ReadPlan, Shape
from spanscore.formats.records.rows import CUT_FROM
from spanscore.formats.records.stream import items_of

_PLAIN = ("json", "spacy", "doccano", "presidio", "prodigy")
_LINKS = ("relations", "relation_mentions", "events", "event_mentions")
_DECODER = json.JSONDecoder(strict=False)


def has_plain_records(plan: ReadPlan) -> bool:
    """Whether each record of a JSON file is one sentence, and stands there as it is read."""
    shape = plan.shape
    if not shape or shape.per_document or plan.options.select or plan.format.name not in _PLAIN:
        return False
    file = ExactText(plan.file.path, plan.options.encoding)
    key = shape.tokens or shape.text or ""
    starts = _record_starts(file, plan)[1:]
    return any(
        _value_at(file.text, start, name)
        for start in starts[:100]
        for name in (key, shape.annotation)
    )


def json_edits(
    file: ExactText, plan: ReadPlan, shape: Shape, corrections: Sequence[Correction]
) -> Iterator[Edit]:
    text, starts = file.text, _record_starts(file, plan)
    records = [(starts[correction.lines[0]], correction) for correction in corrections]
    _check_relations(text, records)
    if shape.offsets is None:
        yield from _tag_edits(text, plan, shape.annotation, records)
        return
    filled = (_value_at(text, start, shape.annotation) for start in starts[1:])
    writer = _span_writer(plan, shape, (text[slice(*value)] for value in filled if value))
    for start, correction in records:
        recut, words = correction, _value_at(text, start, shape.tokens or "")
        if words and writer.counts_tokens and _value_at(text, start, CUT_FROM):
            if (recut := correction.cut_anew()) is not correction:
                cut = [recut.text[slice(*token)] for token in recut.tokens]
                yield *words, json.dumps(cut, ensure_ascii=False)
        tokens = recut.tokens
        if value := _value_at(text, start, shape.annotation):
            old = text[slice(*value)]
            yield *value, writer.corrected("[]" if old == "null" else old, correction, tokens)
        else:  # Prodigy leaves the field out where there is no mention
            end = parts_at(text, start)[1]
            spans = writer.corrected("[]", correction, tokens)
            yield end, end, f", {json.dumps(shape.annotation)}: {spans}"
    if shape.twin:
        try:
            yield from list(_tag_edits(text, plan, shape.twin, records))
        except InputError:
            warn(
                f"{file.path}: {shape.annotation!r} was corrected, but not its copy in "
                f"{shape.twin!r}. Those tags cannot hold the new mentions, or are ids that "
                f"{setting('labels')} must name."
            )


def _check_relations(text: str, records: Sequence[tuple[int, Correction]]) -> None:
    """Tools refer to a mention by its id, its offsets or its place in the list."""
    related = [
        correction.place
        for start, correction in records
        if any(_is_filled(text, _value_at(text, start, key)) for key in _LINKS)
    ]
    if related:
        warn(
            f"The relations or events of {counted(len(related), 'corrected record')} were left as "
            f"they are, and may now refer to other mentions or to none: {listing(related, 3)}."
        )


def _is_filled(text: str, value: Extent | None) -> bool:
    return bool(value and _DECODER.decode(text[slice(*value)]))


def sheet_edits(
    file: ExactText, plan: ReadPlan, shape: Shape, corrections: Sequence[Correction]
) -> Iterator[Edit]:
    assert plan.records
    text, lines = file.text, plan.file.text().split("\n")
    above, delimiter = sheet_header(lines)
    starts = [0, 0, *(at + 1 for at, character in enumerate(text) if character == "\n")]
    starts = starts if starts[2:] else file.line_starts
    header = cells_at(text, starts[above + 1], delimiter, True)
    column = [unquote(text[slice(*cell)]).strip() for cell in header].index(shape.annotation)

    def cell_in(line: int) -> Extent:
        return cells_at(text, starts[line], delimiter, True)[column]

    cells = (unquote(text[slice(*cell_in(line))]) for line, _ in plan.records)
    writer = _span_writer(plan, shape, cells)
    for correction in corrections:
        place = cell_in(correction.lines[0])
        cell = text[slice(*place)]
        spans = writer.corrected(unquote(cell).strip(), correction, correction.tokens)
        yield *place, requote(spans, cell, delimiter)


def _span_writer(plan: ReadPlan, shape: Shape, lists: Iterator[str]) -> SpanWriter:
    items = (
        text[slice(*part)] for text in lists if text[:1] == "[" for part in parts_at(text, 0)[0]
    )
    offsets = shape.offsets or "tokens"
    if offsets == "characters":
        offsets = plan.options.offsets or plan.format.offsets
    labels = dict(plan.options.labels or ())
    tokens = items_of(plan.records.fields, shape.tokens) if plan.records else []
    numbers_tokens = any(isinstance(token, dict) for token in tokens)
    return SpanWriter(offsets, plan.options.span_fields, labels, next(items, None), numbers_tokens)


def _tag_edits(
    text: str, plan: ReadPlan, key: str, records: Sequence[tuple[int, Correction]]
) -> Iterator[Edit]:
    assert plan.records
    values = (record.get(key) or [] for _, record in plan.records)
    rows = [cell_items(tags) if isinstance(tags, str) else list(map(str, tags)) for tags in values]
    writer = TagWriter([Tags.from_rows(rows)], dict(plan.options.labels or ()))
    for start, correction in records:
        if value := _value_at(text, start, key):
            old = text[slice(*value)]
            if old[0] == '"':
                (tags,) = writer.corrected_lists([_DECODER.decode(old)], correction)
                yield *value, json.dumps(tags, ensure_ascii=False)
            else:
                yield *value, writer.corrected_lists([old], correction)[0]


def _record_starts(file: ExactText, plan: ReadPlan) -> list[int]:
    """By the number that the reader gave each, from 1."""
    if plan.records and plan.records.word == "line":
        return file.line_starts
    first = trim(file.text, 0, len(file.text))[0]
    parts = parts_at(file.text, first)[0] if file.text[first] == "[" else [(first, 0)]
    return [0, *(start for start, _ in parts)]


def _value_at(text: str, start: int, key: str) -> Extent | None:
    """Of the record that begins on the line at `start`. A dotted key may lead into an object."""
    start += len(head := text[start : start + 1000]) - len(head.lstrip(" \t"))
    if text[start : start + 1] not in ("{", "["):
        return None
    parts = parts_at(text, start)[0]
    if text[start] == "[":  # spaCy's pair of a text and its annotation
        return _value_at(text, parts[-1][0], key) if parts else None
    for first, last in reversed(parts):
        name, end = _DECODER.raw_decode(text, first)
        value = trim(text, text.index(":", end) + 1, last)
        if name == key:
            return value
        if key.startswith(f"{name}.") and (held := _value_at(text, value[0], key[len(name) + 1 :])):
            return held
    return None
