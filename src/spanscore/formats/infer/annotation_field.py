"""Chooses the field that holds the references or the predictions, and never mixes them up."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from spanscore.annotation.schemes import is_marked_tag
from spanscore.annotation.span_records import COPIES, LABELS, Named, is_span
from spanscore.errors import InputError, listing, notices, setting, warn
from spanscore.formats import field_names as names
from spanscore.formats.columns.layout import cell_items
from spanscore.formats.field_names import may_hold_mentions
from spanscore.formats.plan import ReadPlan
from spanscore.formats.records.metadata import Record, keys_of

Values = Mapping[str, list[Any]]

# Numbers per token that are not ids of tags.
_NOT_TAG_IDS = re.compile(
    r"(?<!tag)(?<!label)ids?$|mask|head|dep|pos|ind(ex|ices)|idx|start|end|len|space|fine|coarse"
)
_ABOUT_PREDICTING = re.compile(r"(?i)(\b|_)(at|by|id|time\w*|date|intent|file|path|dir)$|predictor")
_PRINTED_MENTIONS = re.compile(r"""\s*(```(json)?\s*)?\[\s*[\[({]\s*["'0-9]""")
_MODEL_NAME = ("model", "system", "sys")


def choose_annotation(sample: Sequence[Record], plan: ReadPlan) -> str:
    source, keys = plan.source, keys_of(sample)
    values = {key: [r[key] for r in sample if r.get(key) is not None] for key in keys}
    lists = [key for key in keys if all(map(_is_container, values[key]))]
    lists += [key for key in keys if key not in lists and _are_written_tags(key, values[key])]
    predicted = list(filter(names.is_prediction_name, lists))
    gold = list(filter(names.is_reference_name, lists))
    usual = [key for key in names.find_named(lists, names.SPANS) if holds_spans(values[key])]
    usual += [key for key in lists if key.startswith("spans.") and key not in predicted + gold]
    usual += names.find_named(lists, names.TAGS)
    # A field that is always empty yields to one that is not.
    usual.sort(key=lambda key: not any(values[key]))
    others = [
        key
        for key in lists
        if key not in predicted + gold + usual
        and _looks_annotated(key, values[key], plan.options.span_fields)
    ]
    if plan.side == "references":
        certain = [key for key in others if _is_readable(values[key], plan.options.span_fields)]
        found = gold or usual or (certain if len(certain) == 1 else [])
        if found and not any(values[found[0]]):
            if passed := [key for key in gold + usual + others if any(values[key])]:
                warn(
                    f"{source}: {found[0]!r} is empty, and {listing(passed)} is not read. "
                    f"If the references are there, name the field with {plan.tag_flag}."
                )
    else:
        # Taking the wrong field here would score the references against themselves.
        found = predicted or (usual if gold or not plan.paired else [])
        unclear = [key for key in keys if _may_be_answer(key, values[key])]
        unclear += [key for key in lists if usual and _may_be_tag_ids(key, values, usual[0])]
        unclear = [key for key in unclear if key not in gold + usual + others]
        filled = {any(values[key]) for key in usual}
        is_open = others or unclear or len(filled) > 1 or _of_one_form(usual, values)
        rivals = predicted or (usual + others + unclear if is_open else [])
        if len(rivals) > 1:
            raise InputError(
                f"{source} has several fields that could hold the predictions: {listing(rivals)}. "
                f"Name one with {setting('prediction_column')}."
            )
        found = found or (others if not plan.paired else [])
    if not (found or plan.paired) and values.get("annotations") == [[]]:
        found = ["annotations"]  # one document, with no mention by which to know the field
    if not found:
        from spanscore.formats.records.expressions import way_forward

        raise InputError(
            f"{source}: none of its fields ({listing(keys)}) is known to hold {plan.side}. "
            f"Name the field with {plan.tag_flag}"
            + (", or pass the predictions as a second file." if plan.paired else ".")
            + (way_forward(plan) if "select" in plan.format.takes and not usual else "")
        )
    if len(predicted + gold + usual) > 1 or found[0] in others:
        notices.info(
            f"{source}: reading {plan.side} from {found[0]!r}; "
            f"{plan.tag_flag} chooses another field."
        )
    return found[0]


def annotated_fields(sample: Sequence[Record], named: Named) -> list[str]:
    """The fields that could each be one person's work. Spans beside tags are the same twice."""
    values = {key: [record.get(key) for record in sample] for key in keys_of(sample)}
    found = [key for key in values if _is_readable(values[key], named)]
    found = [key for key in found if not names.is_prediction_name(key)]
    found = [key for key in found if names.simplified(key) not in names.NOT_ENTITIES]
    return found if _of_one_form(found, values) else []


def holds_spans(values: Sequence[Any]) -> bool:
    """Tags are never all empty, so a field with no item at all holds spans."""
    first = next((value for value in values if value), None)
    if isinstance(first, str):
        return False
    return not isinstance(first, list) or isinstance(first[0], (list, Mapping))


def printed_fields(sample: Sequence[Record]) -> list[str]:
    """The fields of annotation that hold a list of spans as JSON text, as data frames often do."""
    return [
        key
        for key in filter(names.is_annotation_name, keys_of(sample))
        if any(isinstance(r.get(key), str) and _PRINTED_MENTIONS.match(r[key]) for r in sample)
    ]


def nested_holders(sample: Sequence[Record], named: Named) -> list[str]:
    """The fields that hold an object with tags or spans in it, such as `result.entities`."""
    found: dict[str, None] = {}
    for record in sample:
        for key, held in record.items():
            if type(held) is dict and key not in found and not names.find_named(held, LABELS[:1]):
                if any(
                    isinstance(value, list)
                    and (names.is_annotation_name(str(inner)) or _is_readable([value], named))
                    for inner, value in held.items()
                ) and not _are_span_columns(held):
                    found[key] = None
    return list(found)


def _are_span_columns(held: Mapping[str, Any]) -> bool:
    columns = list(held.values())
    are_even = all(isinstance(c, list) and len(c) == len(columns[0]) for c in columns)
    return are_even and is_span({key: "X" if key in LABELS else 0 for key in held})


def _is_container(value: Any) -> bool:
    """An object of plain values, such as a model's name and version, holds no annotation."""
    if isinstance(value, Mapping):
        return not value or any(isinstance(held, (list, Mapping)) for held in value.values())
    return isinstance(value, list)


def _are_written_tags(key: str, values: Sequence[Any]) -> bool:
    """Tags in one string, with spaces between them or as a printed list."""
    if names.simplified(key) in (*names.TOKENS, *names.NOT_ENTITIES):
        return False
    if not all(isinstance(value, str) for value in values):
        return False
    is_named = names.is_annotation_name(key)
    rows = list(map(cell_items, values[:50]))
    are_long = any(len(row) > 1 for row in rows)
    items = {item for row in rows for item in row}
    return ("O" in items or (is_named and are_long)) and all(map(is_marked_tag, items))


def _may_be_answer(key: str, values: Sequence[Any]) -> bool:
    if may_hold_mentions(key) and any(map(_may_list_names, values[:50])):
        return names.is_annotation_name(key) or not names.is_header_name(key)
    is_named = names.is_prediction_name(key) or names.simplified(key) in names.OUTPUTS
    if not is_named or names.simplified(key) in _MODEL_NAME or _ABOUT_PREDICTING.search(key):
        return False
    return any(isinstance(value, (str, list, Mapping)) for value in values)


def _may_list_names(value: Any) -> bool:
    """Mentions without positions, as a language model gives them: in pairs, or under types."""
    if isinstance(value, str):
        return bool(_PRINTED_MENTIONS.match(value))
    if isinstance(value, Mapping):
        return bool(value) and all(str(k).isupper() and type(v) is list for k, v in value.items())
    pairs = value if isinstance(value, list) else []
    return bool(pairs) and all(
        type(pair) is list and list(map(type, pair)) == [str, str] and pair[1].isupper()
        for pair in pairs
    )


def _may_be_tag_ids(key: str, values: Values, usual: str) -> bool:
    if names.is_header_name(key) or _NOT_TAG_IDS.search(names.simplified(key)):
        return False
    rows, tags = values[key], values[usual]
    if not any(rows) or not all(isinstance(row, list) for row in rows + tags):
        return False
    are_ids = all(type(item) is int for row in rows for item in row)
    return are_ids and list(map(len, rows)) == list(map(len, tags)) and not holds_spans(tags)


def _of_one_form(keys: Sequence[str], values: Values) -> bool:
    """Spans beside tags are one annotation written twice. Two fields of tags are not."""
    forms = [holds_spans(values[key]) for key in keys]
    return len(set(forms)) < len(forms)


def _first_items(values: Sequence[Any]) -> list[Any]:
    first = next((value for value in values if value and isinstance(value, (list, str))), [])
    return cell_items(first) if isinstance(first, str) else first


def _is_readable(values: Sequence[Any], named: Named) -> bool:
    items = _first_items(values)
    are_tags = all(isinstance(item, str) and is_marked_tag(item) for item in items)
    return bool(items) and (are_tags or all(is_span(item, named) for item in items))


def _looks_annotated(key: str, values: Sequence[Any], named: Named) -> bool:
    items = _first_items(values)
    if not items or names.is_header_name(key) or not may_hold_mentions(key):
        return False
    if _is_readable(values, named):
        return True
    if all(isinstance(item, str) for item in items):
        return 2 * items.count("O") >= len(items) or all(i.startswith("LABEL_") for i in items)
    return all(map(_may_be_mention, items))


def _may_be_mention(item: Any) -> bool:
    if not isinstance(item, Mapping):
        return False
    keys, kinds = list(map(str, item)), list(map(type, item.values()))
    is_typed_text = names.find_named(keys, LABELS) and names.find_named(keys, COPIES)
    return bool(is_typed_text) or (kinds.count(int) >= 2 and str in kinds)
