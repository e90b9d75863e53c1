"""Reads text that has its mentions marked in it: MUC's ENAMEX elements, and Rasa's examples."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator

from spanscore.annotation.corpus import Corpus
from spanscore.errors import InputError, quoted
from spanscore.formats.infer.layout_marks import RASA_SECTION
from spanscore.formats.plan import ReadPlan
from spanscore.formats.records.json_values import parse_json
from spanscore.formats.standoff.documents import Document, document_name, read_documents

_ELEMENT = re.compile(r"<(/?)([A-Za-z][\w-]{0,40})((?:\s[^<>]{0,1000})?)>")
_MENTION_ELEMENTS = ("ENAMEX", "TIMEX", "NUMEX")
_TYPE = re.compile(r"""\bTYPE\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"']+))""", re.IGNORECASE)
_ESCAPE = re.compile(r"&(?:amp|lt|gt|quot|apos|#[0-9]{1,6}|#x[0-9a-f]{1,5});", re.IGNORECASE)

_SECTION = re.compile(r"(?:##|\s*-)\s*(intent|synonym|regex|lookup)\s*:|[a-z_]+:")
_EXAMPLE = re.compile(r"\s*[-*+]\s+(.*)")
_RASA_MARK = re.compile(r"\[([^\[\]]+)\](?:\(([^():]+)(?::[^()]*)?\)|(\{[^{}]*\}|\[\{[^\[\]]*\]))")


def enamex(plan: ReadPlan) -> Iterator[Document]:
    """Each DOC element is a document. Other elements are no part of the text, and end a line."""
    text, name, place = plan.file.text(), document_name(plan.file), f"{plan.source}, line"
    document, count = Document("", place, name), 1
    pieces: list[str] = []
    opened: list[tuple[int, str, int]] = []  # the start, type and line of each
    size, done, line = 0, 0, 1
    for found in _ELEMENT.finditer(text + "</DOC>"):
        line += text.count("\n", done, found.start())
        is_end, element = bool(found[1]), found[2].upper()
        plain = _ESCAPE.sub(lambda escape: html.unescape(escape[0]), text[done : found.start()])
        pieces.append(plain if element in _MENTION_ELEMENTS or opened else plain + "\n")
        size, done = size + len(pieces[-1]), found.end()
        if element in _MENTION_ELEMENTS and not is_end:
            label = _TYPE.search(found[3])
            opened.append((size, "".join(filter(None, label.groups())) if label else "", line))
        elif element in _MENTION_ELEMENTS:
            if not opened:
                raise InputError(f"{place} {line}: {found[0]} closes no mention. Remove it.")
            start, kind, first_line = opened.pop()
            document.add([(start, size)], kind, None, first_line)
        elif element == "DOC" and is_end:
            if opened:
                raise InputError(f"{place} {opened[-1][2]}: a mention is never closed. Close it.")
            document.text, count = "".join(pieces), count + 1
            yield document
            document, pieces, size = Document("", place, f"{name}:{count}"), [], 0
        line += found[0].count("\n")


def read_rasa(plan: ReadPlan) -> Iterator[Corpus]:
    return read_documents(_rasa_examples(plan), plan, "line")


def _rasa_examples(plan: ReadPlan) -> Iterator[Document]:
    """In Markdown or YAML, the items under each intent. Without sections, each line."""
    has_sections, is_in_intent = bool(re.search(RASA_SECTION, plan.file.start)), False
    for number, line in enumerate(plan.file.lines(), 1):
        if has_sections and (section := _SECTION.match(line)):
            is_in_intent = section[1] == "intent"
        elif is_in_intent and re.match(r"\s*- text:", line):
            raise InputError(
                f"{plan.source}, line {number} is an example with metadata. "
                "Write each example as a line of its own under `examples: |`."
            )
        elif (example := _EXAMPLE.match(line)) and (is_in_intent or not has_sections):
            yield _rasa_example(example[1].strip(), plan.source, number)
        elif line.strip() and not has_sections and not line.startswith(("#", "<!--")):
            yield _rasa_example(line.strip(), plan.source, number)


def _rasa_example(marked: str, source: str, number: int) -> Document:
    document = Document(_RASA_MARK.sub(r"\1", marked), f"{source}, line", None, line=number)
    removed = 0
    for found in _RASA_MARK.finditer(marked):
        start = found.start() - removed
        removed += len(found[0]) - len(found[1])
        stated = parse_json(found[3], source, number) if found[3] else {"entity": found[2]}
        for entity in stated if isinstance(stated, list) else [stated]:
            if not isinstance(entity, dict) or not isinstance(entity.get("entity"), str):
                raise InputError(
                    f"{source}, line {number}: {quoted(found[0])} has no 'entity'. Add its type."
                )
            document.add([(start, start + len(found[1]))], entity["entity"], None, number)
    return document
