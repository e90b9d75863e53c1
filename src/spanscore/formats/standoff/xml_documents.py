"""Reads XML that holds one text and its mentions: TEXT and TAGS, and GATE's documents."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from spanscore.errors import InputError, counted, listing, notices, quoted, setting, warn
from spanscore.formats.field_names import find_named, simplified
from spanscore.formats.input_file import InputFile
from spanscore.formats.plan import ReadPlan
from spanscore.formats.records.json_values import whole_in
from spanscore.formats.standoff.documents import Document, document_name, extents_in

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

# XML 1.1 can refer to control characters, which the parser refuses. A space keeps the offsets.
_CONTROL = re.compile(r"&#(?:0*(?:[1-8]|1[124-9]|2[0-9]|3[01])|x0*(?:[1-8bcef]|1[0-9a-f]));", re.I)
_BY_ELEMENT = "element"
_ANY_MENTION = ("entity", "namedentity", "ne", "ner", "mention", "annotation", "span", "tag")
_NOWHERE = ("", "-1~-1")
_GATE_GOLD, _GATE_DEFAULT, _GATE_MARKUP = "Key", "default", "Original markups"
_GATE_NO_MENTIONS = ("Token", "SpaceToken", "DEFAULT_TOKEN", "Sentence", "Split", "Lookup")


def parse_xml(file: InputFile) -> Element:
    from defusedxml import DefusedXmlException, ElementTree

    text = file.text().lstrip()
    if text.startswith(('<?xml version="1.1"', "<?xml version='1.1'")):
        text = _CONTROL.sub(" ", text)
    try:
        root: Element = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        raise InputError(f"{file.path} is not valid XML: {error}. Get the file again.") from None
    except DefusedXmlException:
        raise InputError(
            f"{file.path} defines XML entities, which are refused. Remove them."
        ) from None
    return root


def _child(root: Element, name: str, source: str) -> Element:
    found = list(root.iter(name))
    if len(found) != 1:
        raise InputError(
            f"{source} has {counted(len(found), f'{name} element')}. Give each file one document."
        )
    return found[0]


def text_and_tags(plan: ReadPlan) -> list[Document]:
    """As i2b2, MAE and MedTator write it."""
    root, asked = parse_xml(plan.file), plan.shared_column
    text = "".join(_child(root, "TEXT", plan.source).itertext())
    document, unplaced = Document(text, f"{plan.source}, tag", document_name(plan.file)), 0
    for number, tag in enumerate(_child(root, "TAGS", plan.source), 1):
        where = f"{document.place} {number}"
        if tag.get("spans", "?").strip() in _NOWHERE or tag.get("start") == "-1":
            unplaced += 1
            continue
        if "spans" in tag.attrib:
            extents = extents_in(tag.attrib["spans"], where)
        elif "start" in tag.attrib or "end" in tag.attrib:
            extents = [(whole_in(tag.attrib, "start", where), whole_in(tag.attrib, "end", where))]
        else:
            continue  # a link between two tags
        if asked not in (None, _BY_ELEMENT, *tag.attrib):
            raise InputError(
                f"{where} has no attribute {quoted(asked)}. Give {plan.tag_flag} one that each tag "
                f"has ({listing(tag.attrib)}), or {_BY_ELEMENT!r} for the names of the elements."
            )
        label = tag.get(asked, tag.tag) if asked else _type_of(tag)
        document.add(extents, label, tag.get("text"), number)
    if unplaced:
        warn(f"{plan.source}: left out {counted(unplaced, 'tag')} without a place in the text.")
    return [document]


def _type_of(tag: Element) -> str:
    """Beside an element such as PERSON, `type` is a finer one. Beside Entity, it is the type."""
    is_general = simplified(tag.tag) in _ANY_MENTION
    keys = find_named(tag.attrib, ("type", "label", "category", "class")) if is_general else []
    return next(filter(None, map(tag.get, ["TYPE", *keys])), tag.tag)


def gate(plan: ReadPlan) -> list[Document]:
    root = parse_xml(plan.file)
    holder = _child(root, "TextWithNodes", plan.source)
    pieces, nodes = [holder.text or ""], {}
    size = len(pieces[0])
    for node in holder:
        nodes[node.get("id")] = size
        pieces.append(node.tail or "")
        size += len(pieces[-1])
    document = Document("".join(pieces), f"{plan.source}, annotation", document_name(plan.file))
    for annotation in _gate_set(root, plan):
        name, ends = annotation.get("Id", "?"), map(annotation.get, ("StartNode", "EndNode"))
        start, end = map(nodes.get, ends)
        if start is None or end is None:
            raise InputError(
                f"{document.place} {name} starts or ends at a node that the text lacks. "
                "Save the document from GATE again."
            )
        document.add([(start, end)], annotation.get("Type", ""), None, name)
    return [document]


def _gate_set(root: Element, plan: ReadPlan) -> list[Element]:
    """People annotate in the set `Key`, and a pipeline writes to the one without a name."""
    sets = {
        found.get("Name") or _GATE_DEFAULT: [
            annotation for annotation in found if annotation.get("Type") not in _GATE_NO_MENTIONS
        ]
        for found in root.iter("AnnotationSet")
    }
    usual = _GATE_GOLD if plan.side == "references" else _GATE_DEFAULT
    # A set of tokens alone is still a pipeline's answer, which the gold must not stand in for.
    has_run = root.find("AnnotationSet/Annotation[@Type='Token']") is not None
    names = [name for name, found in sets.items() if found and name != _GATE_MARKUP]
    if asked := plan.options.tag_column:
        if asked not in sets:
            warn(f"{plan.source} has no set {quoted(asked)}, so it is read as having no mention.")
        return sets.get(asked, [])
    is_kept_apart = usual in sets if usual == _GATE_GOLD else names == [_GATE_GOLD] and has_run
    if plan.paired and not (_GATE_GOLD in sets and (_GATE_DEFAULT in names or has_run)):
        raise InputError(
            f"{plan.source} holds one annotation. Pass the predictions after it, or name both sets "
            f"with {setting('tag_column')} and {setting('prediction_column')}."
        )
    if usual in names or is_kept_apart:
        chosen = usual
    elif len(names) < 2:
        return sets[names[0]] if names else []
    else:
        raise InputError(
            f"{plan.source} has the annotation sets {listing(names)}. "
            f"Name the one with the {plan.side} with {plan.tag_flag}."
        )
    if set(names) - {chosen}:
        notices.info(f"Reading GATE's {plan.side} from the set {chosen}; {plan.tag_flag} chooses.")
    return sets.get(chosen, [])
