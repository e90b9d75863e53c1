"""Reads mentions from the JSON that a model wrote, which is often neither whole nor valid."""

from __future__ import annotations

import json
import re
from collections.abc import Collection

from spanscore.annotation.schemes import UNTYPED

_STRING = r"""(?:"(?:[^"\\\n]|\\.){0,2000}"|'(?:[^'\\\n]|\\.){0,2000}')"""
_JSON_PART = re.compile(
    rf"""[{{}}]|["']?\b(?P<key>\w{{1,20}})["']?\s{{0,9}}:\s{{0,40}}(?P<value>{_STRING})"""
)
_GAP = r"\s{0,40}"
_JSON_PAIR = re.compile(rf"\[{_GAP}({_STRING}){_GAP},{_GAP}({_STRING}){_GAP}\]")
_JSON_FIELD = re.compile(rf'("[^"\n]{{1,200}}"){_GAP}:{_GAP}({_STRING})')
_JSON_GROUP = re.compile(rf'("[\w /-]{{1,80}}"){_GAP}:{_GAP}\[((?:{_GAP}{_STRING},?){{1,500}})')
_TEXT_KEYS = (
    "text",
    "entity_text",
    "entity_name",
    "mention",
    "span",
    "word",
    "name",
    "value",
    "entity",
)
_TYPE_KEYS = ("type", "label", "entity_type", "entity_group", "tag", "category", "class", "entity")


def parse_json_list(output: str, types: Collection[str]) -> list[tuple[str, str]]:
    """The text and type of each object."""
    items: list[tuple[str, str]] = []
    opened: list[dict[str, str]] = [{}]
    start = None  # of the open object, unless another has closed since
    for found in _JSON_PART.finditer(output + "}"):
        if found[0] == "{":
            opened.append({})
            start = found.start()
        elif found[0] == "}":
            # An object that holds others, or that was cut off, is not a mention without a type.
            is_whole_item = start is not None and found.start() < len(output)
            is_whole_item = is_whole_item and output.find("[", start, found.start()) < 0
            items += _item(opened.pop(), is_whole_item) if len(opened) > 1 else []
            start = None
        else:
            opened[-1][found["key"].lower()] = _string(found["value"])
    items = items or _other_shapes(output, types)
    return [(text, label.strip() or UNTYPED) for text, label in items]


def seems_to_list_mentions(output: str) -> bool:
    return bool(_JSON_FIELD.search(output)) and "[]" not in "".join(output.split())


def _item(fields: dict[str, str], may_lack_type: bool) -> list[tuple[str, str]]:
    text_key = next((key for key in _TEXT_KEYS if key in fields), None)
    type_key = next((key for key in _TYPE_KEYS if key in fields and key != text_key), None)
    if type_key and not text_key and len(fields) == 2:
        (text_key,) = fields.keys() - {type_key}
    if text_key and (type_key or (may_lack_type and len(fields) == 1)):
        return [(fields[text_key], fields.get(type_key or "", ""))]
    return []


def _other_shapes(output: str, types: Collection[str]) -> list[tuple[str, str]]:
    """`{"PER": ["Ada"]}`, `[["Ada", "PER"]]`, or with a known type on either side, a mapping."""
    by_type = [
        (_string(text), _string(label))
        for label, texts in _JSON_GROUP.findall(output)
        for text in re.findall(_STRING, texts)
    ]
    pairs = [(_string(text), _string(label)) for text, label in _JSON_PAIR.findall(output)]
    if by_type or pairs:
        return by_type or pairs
    fields = [(_string(key), _string(value)) for key, value in _JSON_FIELD.findall(output)]
    by_key = [(value, key) for key, value in fields if value]
    if any(value in types for _, value in fields) and not any(k in _TYPE_KEYS for k, _ in fields):
        return fields
    return by_key if any(key in types for _, key in by_key) else []


def _string(literal: str) -> str:
    try:
        text = str(json.loads(literal, strict=False))
    except ValueError:
        text = literal[1:-1].replace("\\'", "'")
    return text.encode("utf-8", "replace").decode()
