"""The tools that write records in a shape of their own, as rows of data."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

_ITEMS_LOOKED_AT = 200


@dataclass(frozen=True)
class Dialect:
    """A tool with several shapes has a row for each. The expressions are JMESPath.

    Attributes:
        marks: Paths that the first records all have. A step is a key or a pattern, and looks
            into the items of a list.
        records: Turns a value into a record, or into a list of them.
        spans: Turns each field that has the first mark into a list of spans.
        drops: The fields that could be taken for mentions, and are none.
        offsets: What the spans count, unless the user or a span's own text says.
        planner: Does what an expression cannot, for a plan that has its records.
    """

    name: str
    marks: tuple[str, ...]
    records: str = ""
    spans: str = ""
    drops: tuple[str, ...] = ()
    offsets: str | None = None
    planner: str | None = None

    def fits(self, fields: Mapping[str, Any]) -> bool:
        return all(has_path(fields, mark.split("/")) for mark in self.marks)


def has_path(value: Any, steps: Sequence[str]) -> bool:
    if not steps:
        return True
    if isinstance(value, list):
        return any(has_path(item, steps) for item in value[:_ITEMS_LOOKED_AT])
    if not isinstance(value, Mapping):
        return False
    if "*" not in steps[0]:
        return steps[0] in value and has_path(value[steps[0]], steps[1:])
    return any(fnmatchcase(str(k), steps[0]) and has_path(v, steps[1:]) for k, v in value.items())


_AWS = "[].{start: BeginOffset, end: EndOffset, label: Type, text: Text, score: Score}"
_AZURE = "[].{offset: offset, length: length, label: category, text: text, score: confidenceScore}"
_STANZA = "{tokens: [?ner].text, ner_tags: [?ner].ner}"

DIALECTS = (
    Dialect("run", ("tokens", "references", "spans", "unplaced"), planner="infer.records:plan_run"),
    # Our suspects and disputes for doccano, before or after their review.
    Dialect("doccano-review", ("label", "text", "sentence_id", "place"), offsets="utf-16"),
    Dialect("doccano", ("Comments", "id", "text"), planner="records.adapters:plan_doccano"),
    Dialect("presidio", ("full_text", "spans")),
    Dialect(
        "flair",
        ("*/labels/value", "*/start_pos", "text"),
        spans="[].{start: start_pos, end: end_pos, text: text, label: labels[0].value, "
        "score: labels[0].confidence}",
        drops=("labels", "tokens", "relations"),
        offsets="characters",
    ),
    # A bare list is the field `labels`. In a file with a document per line, it lists sentences.
    Dialect(
        "stanza",
        ("labels/ner", "labels/text", "labels/id"),
        records=f"map(&{_STANZA}, labels[?type(@) == 'array'] || [labels])",
    ),
    Dialect(
        "spark-nlp",
        ("*/annotatorType", "*/begin"),
        records="merge(@, {text: not_null(text, document[0].result)})",
        spans="[?annotatorType == 'chunk'].{start: begin, end: add(end, `1`), text: result, "
        "label: from_items(metadata).entity}",
        offsets="utf-16",
    ),
    Dialect(
        "rasa",
        ("rasa_nlu_data/common_examples",),
        records="rasa_nlu_data.common_examples[].{text: text, intent: intent, "
        "entities: (entities || `[]`)[].{start: start, end: end, label: entity}}",
        offsets="characters",
    ),
    Dialect(
        "medcat",
        ("projects/documents/annotations",),
        records="projects[].documents[].{id: id, name: name, text: text, "
        "entities: annotations[?!deleted && !killed && !irrelevant]"
        ".{start: start, end: end, label: cui, text: value}}",
        offsets="characters",
    ),
    Dialect(
        "dataturks",
        ("annotation/points/start", "content"),
        spans="(@ || `[]`)[?label].spread(points[].{start: start, end: add(end, `1`), "
        "mention: text}, {label: label})[]",
        offsets="characters",
    ),
    Dialect(
        "azure",
        ("results/documents/entities",),
        records=f"results.documents[].{{id: id, entities: entities{_AZURE}}}",
        offsets="graphemes",
    ),
    Dialect(
        "azure",
        ("tasks/items/results/documents/entities",),
        records=f"tasks.items[].results.documents[].{{id: id, entities: entities{_AZURE}}}",
        offsets="graphemes",
    ),
    Dialect(
        "azure",
        ("entities/confidenceScore", "entities/category", "entities/offset"),
        spans=_AZURE,
        offsets="graphemes",
    ),
    # The service leaves out an offset of 0, and its Python client spells the keys otherwise.
    Dialect(
        "google",
        ("entities/mentions/text/content",),
        spans="(@ || `[]`)[].spread(mentions[].{text: text.content, score: probability, "
        "start: not_null(text.beginOffset, text.begin_offset, `0`)}, "
        "{label: not_null(type, type_)})[]",
        offsets="characters",
        planner="records.adapters:plan_google",
    ),
    Dialect(
        "aws",
        ("ResultList/Entities",),
        records=f"sort_by(ResultList, &Index)[].{{entities: Entities{_AWS}}}",
        offsets="characters",
    ),
    Dialect(
        "aws",
        ("Entities/BeginOffset", "Entities/Type"),
        spans=_AWS,
        offsets="characters",
        planner="records.adapters:plan_aws",
    ),
    Dialect("argilla", ("*.responses", "*.responses.users"), planner="records.argilla:plan"),
    Dialect("argilla", ("fields", "responses", "suggestions"), planner="records.argilla:plan"),
    Dialect("tab", ("annotations/*/entity_mentions",), planner="records.adapters:plan_tab"),
    Dialect(
        "bigbio",
        ("passages/offsets", "passages/text", "entities"),
        offsets="characters",
        planner="records.adapters:plan_bigbio",
    ),
)


def dialect_of(fields: Mapping[str, Any], name: str | None = None) -> Dialect | None:
    """The first whose marks the fields have. One that the user named needs none."""
    rows = [dialect for dialect in DIALECTS if name in (None, dialect.name)]
    unmarked = rows[-1] if name and rows else None
    return next((dialect for dialect in rows if dialect.fits(fields)), unmarked)
