"""Reads a UIMA CAS, as INCEpTION exports it in XMI or JSON. A file is one document."""

from __future__ import annotations

from typing import Any, NamedTuple

from spanscore.annotation.schemes import UNTYPED
from spanscore.annotation.span_records import as_whole
from spanscore.errors import InputError, counted, listing, quoted, warn
from spanscore.formats.plan import ReadPlan
from spanscore.formats.records.json_values import objects_in, read_objects, whole_in
from spanscore.formats.standoff.documents import Document, document_name
from spanscore.formats.standoff.xml_documents import parse_xml

# A feature structure as UIMA's JSON has it: its `%ID`, its `%TYPE` and its features.
Structure = dict[str, Any]

_XMI_ID = "{http://www.omg.org/XMI}id"
_ENTITY_PACKAGE, _ENTITY_LAYER = ".api.ner.type.", "NamedEntity"
_BUILT_IN = ("uima.", "org.apache.uima.", "de.tudarmstadt.ukp.", "org.dkpro.")
_NO_FEATURES = ("begin", "end", "sofa")
_RELATION_ENDS = ("Governor", "@Governor")


class _Layer(NamedTuple):
    """Without a `feature`, the layer's name is the type of its mentions."""

    name: str
    feature: str = ""

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]

    def __str__(self) -> str:
        return f"{self.short_name}.{self.feature}".rstrip(".")


def documents(plan: ReadPlan) -> list[Document]:
    cases = _from_json(plan) if plan.file.is_json else [_from_xmi(plan)]
    return [_document(plan, *cas, number) for number, cas in enumerate(cases)]


def _from_xmi(plan: ReadPlan) -> tuple[list[Structure], list[Structure]]:
    """The structures and the views. A type's package is its namespace, whatever the prefix."""
    structures, views = [], []
    for element in parse_xml(plan.file):
        namespace, _, name = element.tag.rpartition("}")
        package = namespace.removeprefix("{http:///").removesuffix(".ecore").replace("/", ".")
        if (package, name) == ("uima.cas", "View"):
            members = element.get("members", "").split()
            views.append({"%SOFA": element.get("sofa"), "%MEMBERS": members})
        else:
            features = {child.tag: child.text for child in element} | element.attrib
            identity = {"%ID": features.pop(_XMI_ID, None), "%TYPE": f"{package}.{name}"}
            structures.append(features | identity)
    return structures, views


def _from_json(plan: ReadPlan) -> list[tuple[list[Structure], list[Structure]]]:
    """The structures stand in a list or under their ids, and the views under their names."""

    def listed(cas: Structure, key: str) -> list[Structure]:
        if not isinstance(held := cas.get(key), dict):
            return objects_in(cas, key, plan.source)
        values = objects_in({key: list(held.values())}, key, plan.source)
        return [{"%ID": name} | value for name, value in zip(held, values, strict=True)]

    cases = (cas for _, cas in read_objects(plan.file)[1])
    return [(listed(cas, "%FEATURE_STRUCTURES"), listed(cas, "%VIEWS")) for cas in cases]


def _document(
    plan: ReadPlan, structures: list[Structure], views: list[Structure], number: int
) -> Document:
    sofas = [found for found in structures if isinstance(found.get("sofaString"), str)]
    if not sofas:
        raise InputError(f"{plan.source} has no text in a sofaString. Export it with its text.")
    sofa = min(sofas, key=lambda found: found.get("sofaID") != "_InitialView")
    if len(sofas) > 1:
        warn(f"{plan.source} has {len(sofas)} views. {quoted(sofa.get('sofaID'))} is read.")
    spans = _live_spans(structures, views, _id(sofa.get("%ID")))
    layers = {layer.name: layer for layer in _chosen_layers(spans, plan)}
    name = document_name(plan.file) + (f":{number}" if number else "")
    document, untyped = Document(sofa["sofaString"], f"{plan.source}, annotation", name), 0
    for span in spans:
        if layer := layers.get(str(span.get("%TYPE"))):
            label = span.get(layer.feature) if layer.feature else layer.short_name
            untyped += label in (None, "")
            where = f"{document.place} {span.get('%ID')}"
            # Java leaves out a number that is 0.
            extent = whole_in({"begin": 0} | span, "begin", where), whole_in(span, "end", where)
            label = UNTYPED if label in (None, "") else str(label)
            document.add([extent], label, None, span.get("%ID", "without an id"))
    if untyped:
        warn(f"{plan.source} has {counted(untyped, 'mention')} without a type, read as {UNTYPED}.")
    return document


def _live_spans(structures: list[Structure], views: list[Structure], sofa: str) -> list[Structure]:
    """An annotation that was deleted may stay in the file, but is no member of the view."""
    others = {_id(found.get("%ID")) for found in structures if "sofaID" in found} - {sofa}
    spans = [
        found
        for found in structures
        if "end" in found and _id(found.get("@sofa", found.get("sofa"))) not in others
    ]
    for view in views:
        if _id(view.get("%SOFA")) == sofa and isinstance(view.get("%MEMBERS"), list):
            members = set(map(_id, view["%MEMBERS"]))
            return [span for span in spans if _id(span.get("%ID")) in members]
    return spans


def _id(value: object) -> str:
    return str(as_whole(value))


def _layers(spans: list[Structure]) -> list[_Layer]:
    """Each layer with each of its features that holds text, or alone if it has none."""
    features: dict[str, dict[str, None]] = {}
    for span in spans:
        if span.keys().isdisjoint(_RELATION_ENDS):
            found = features.setdefault(str(span.get("%TYPE")), {})
            for key, value in span.items():
                is_feature = key not in _NO_FEATURES and not key.startswith(("%", "@"))
                if is_feature and isinstance(value, str) and value:
                    found[key] = None
    return [_Layer(name, key) for name, keys in features.items() for key in keys or [""]]


def _chosen_layers(spans: list[Structure], plan: ReadPlan) -> list[_Layer]:
    """The one that was named, or the named entities, or else the only custom layer."""
    layers = _layers(spans)
    custom = [layer for layer in layers if not layer.name.startswith(_BUILT_IN)]
    entities = {
        _Layer(layer.name, "value" if layer.short_name == _ENTITY_LAYER else "")
        for layer in layers
        if _ENTITY_PACKAGE in layer.name  # such as Person, which is a kind of NamedEntity
    }
    if asked := plan.shared_column:
        found = [layer for layer in layers if asked in (str(layer), layer.short_name, *layer)]
        found = [layer for layer in found if layer.feature == "value"] or found
        if not found and (entities or custom):
            warn(
                f"{plan.source} has no {quoted(asked)}, so it is read as having no mention. "
                f"It has {listing(sorted({*entities, *custom}))}."
            )
    elif entities:
        if custom:
            warn(
                f"{plan.source}: reading {_ENTITY_LAYER}, but {listing(custom)} is annotated too. "
                f"Name the one to read with {plan.tag_flag}."
            )
        return list(entities)
    elif len(found := custom) == 1:
        warn(
            f"Where a UIMA document has no {_ENTITY_LAYER}, its layer {found[0]} is read. "
            f"Name the one to read with {plan.tag_flag}."
        )
    if len(found) > 1:
        raise InputError(
            f"{plan.source} has several annotated features: {listing(found)}. "
            f"Name the one with the types of mentions with {plan.tag_flag}."
        )
    return found
