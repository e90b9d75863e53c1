"""Reads PubAnnotation's JSON: a text with its denotations. Each document is one sentence."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from spanscore.annotation.characters import Extent
from spanscore.annotation.corpus import Corpus
from spanscore.errors import InputError, listing, quoted
from spanscore.formats.plan import ReadPlan
from spanscore.formats.records.json_values import Object, objects_in, read_objects, whole_in
from spanscore.formats.records.metadata import other_fields
from spanscore.formats.standoff.documents import Document, read_documents

_FRAGMENT = "_FRAGMENT"
_STANDARD_KEYS = (
    *("text", "sourcedb", "sourceid", "divid", "target", "project", "tracks", "namespaces"),
    *("denotations", "blocks", "relations", "attributes", "modifications"),
)


def plan(plan: ReadPlan) -> ReadPlan:
    fields = plan.file.json.fields
    return replace(plan, unread={key: fields[key] for key in fields if key not in _STANDARD_KEYS})


def read(plan: ReadPlan) -> Iterator[Corpus]:
    word, rows = read_objects(plan.file)
    documents = (_document(row, f"{plan.source}, {word} {n}", n, plan) for n, row in rows)
    return read_documents(documents, plan, word)


def _document(row: Object, where: str, number: int, plan: ReadPlan) -> Document:
    if not isinstance(text := row.get("text"), str):
        raise InputError(f"{where} has no text in 'text'. Export the annotations with their text.")
    source = row.get("sourceid", row.get("id"))
    name = None if source is None else str(source)
    part_id = f"{name}:{row['divid']}" if name and row.get("divid") is not None else name
    fields = other_fields(row, ("text",), {})
    document = Document(text, f"{where}, denotation", name, part_id, number, fields)
    track = _track(row, where, plan)
    denotations = objects_in(track, "denotations", where)
    fragments = {str(item.get("id")): item for item in denotations if item.get("obj") == _FRAGMENT}
    chained = {
        str(relation.get("subj")): str(relation.get("obj"))
        for relation in objects_in(track, "relations", where)
        if relation.get("pred") == "_lexicallyChainedTo"
    }
    for serial, denotation in enumerate(denotations, 1):
        place, label = f"{document.place} {serial}", denotation.get("obj")
        if not isinstance(label, str):
            raise InputError(f"{place} has {quoted(label)} for its type. Put a name in 'obj'.")
        if label == _FRAGMENT:
            continue
        pieces = {str(denotation.get("id")): denotation}
        while (link := chained.get(next(reversed(pieces)))) in fragments and link not in pieces:
            pieces[link or ""] = fragments[link or ""]
        extents = [extent for piece in pieces.values() for extent in _extents(piece, place)]
        copy = denotation.get("text")
        document.add(extents, label, copy if isinstance(copy, str) else None, serial)
    return document


def _track(row: Object, where: str, plan: ReadPlan) -> Object:
    """A document that several projects annotated has a track for each."""
    tracks = {str(track.get("project")): track for track in objects_in(row, "tracks", where)}
    if row.get("denotations") or not tracks:
        tracks[str(row.get("project", "denotations"))] = row
    if plan.options.tag_column in tracks:
        return tracks[plan.options.tag_column or ""]
    if len(tracks) > 1 or (
        plan.options.tag_column and any(t.get("denotations") for t in tracks.values())
    ):
        raise InputError(
            f"{where} has the tracks {listing(tracks)}. Name one with {plan.tag_flag}."
        )
    return next(iter(tracks.values()))


def _extents(denotation: Object, where: str) -> list[Extent]:
    span = denotation.get("span")
    pieces: list[Object] = (
        [span] if isinstance(span, dict) else objects_in(denotation, "span", where) or [{}]
    )
    return [(whole_in(part, "begin", where), whole_in(part, "end", where)) for part in pieces]
