"""Reads BioC, as XML or JSON. Each passage, or each of its sentences, is one sentence."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from typing import Any

from spanscore.annotation.corpus import Corpus
from spanscore.errors import InputError, counted, listing, warn
from spanscore.formats.field_names import find_named
from spanscore.formats.input_file import InputFile
from spanscore.formats.plan import ReadPlan
from spanscore.formats.records.json_values import Object, objects_in, read_objects, whole_in
from spanscore.formats.records.metadata import other_fields
from spanscore.formats.standoff.documents import Document, read_documents
from spanscore.formats.standoff.xml_documents import parse_xml

_TYPES = ("type", "entitytype", "label", "category", "class")
_PARTS = {
    "collection": ("document",),
    "document": ("passage", "annotation"),
    "passage": ("sentence", "annotation"),
    "sentence": ("annotation",),
    "annotation": ("location",),
    "location": (),
}


def read(plan: ReadPlan) -> Iterator[Corpus]:
    return read_documents(_passages(plan), plan, "passage")


def _documents(file: InputFile) -> Iterator[Object]:
    if not file.is_json:
        yield from _from_xml(parse_xml(file), "collection")["documents"]
        return
    for _, value in read_objects(file)[1]:
        held = next((key for key in ("documents", "PubTator3") if key in value), None)
        yield from objects_in(value, held, str(file.path)) if held else [value]


def _from_xml(element: Any, kind: str) -> Object:
    """The element as BioC's JSON has it."""
    found = {
        key: element.findtext(key, element.get(key)) for key in ("id", "offset", "length", "text")
    }
    found["infons"] = {infon.get("key", ""): infon.text for infon in element.findall("infon")}
    for part in _PARTS[kind]:
        found[f"{part}s"] = [_from_xml(child, part) for child in element.findall(part)]
    return found


def _passages(plan: ReadPlan) -> Iterator[Document]:
    count, unplaced = 0, 0
    for number, document in enumerate(_documents(plan.file), 1):
        name = str(document.get("id") or number).strip()
        where = f"{plan.source}, document {name}"
        units, annotations = _units(document, where)
        origins = [whole_in(unit, "offset", where) for unit in units]
        passages = []
        for index, unit in enumerate(units):
            count += 1
            fields = other_fields(_infons(document) | _infons(unit), (), {})
            place = f"{where}, annotation"
            passages.append(Document(unit["text"], place, name, f"{name}:{index}", count, fields))
        for serial, (owner, annotation) in enumerate(annotations, 1):
            extents = [
                (start := whole_in(at, "offset", where), start + whole_in(at, "length", where))
                for at in objects_in(annotation, "locations", where)
            ]
            if not (extents := [(start, end) for start, end in extents if start != end]):
                unplaced += 1
                continue
            if not passages:
                raise InputError(f"{where} has annotations but no text. Add its passages' text.")
            if owner is None:
                owner = max(0, bisect_right(origins, min(extents)[0]) - 1)
            local = [(start - origins[owner], end - origins[owner]) for start, end in extents]
            copy = annotation.get("text")
            label = _type(annotation, f"{where}, annotation {serial}", plan)
            passages[owner].add(local, label, copy if isinstance(copy, str) else None, serial)
        yield from passages
    if unplaced:
        left_out = counted(unplaced, "annotation")
        warn(f"{plan.source}: left out {left_out} without a place in the text.")


def _units(document: Object, where: str) -> tuple[list[Object], list[tuple[int | None, Object]]]:
    """What has a text, and each annotation with the index of the one that holds it, if any."""
    units: list[Object] = []
    annotations: list[tuple[int | None, Object]] = []
    for passage in objects_in(document, "passages", where):
        is_whole = _has_text(passage)
        for part in (passage, *objects_in(passage, "sentences", where)):
            owner = len(units) - 1 if is_whole else None
            if part is passage if is_whole else _has_text(part):
                owner = len(units)
                units.append(part | {"infons": _infons(passage) | _infons(part)})
            annotations += [(owner, held) for held in objects_in(part, "annotations", where)]
    annotations += [(None, held) for held in objects_in(document, "annotations", where)]
    return units, annotations


def _has_text(part: Object) -> bool:
    return isinstance(text := part.get("text"), str) and bool(text.strip())


def _infons(part: Object) -> Object:
    return infons if isinstance(infons := part.get("infons"), dict) else {}


def _type(annotation: Object, where: str, plan: ReadPlan) -> str:
    infons = _infons(annotation)
    for key in [plan.options.tag_column] if plan.options.tag_column else find_named(infons, _TYPES):
        if isinstance(label := infons.get(key), str):
            return label
    raise InputError(
        f"{where} has no type among its infons ({listing(infons)}). "
        f"Name the one that holds it with {plan.tag_flag}."
    )
