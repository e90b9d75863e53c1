"""Reads PubTator: a title and an abstract, then a line for each mention in them."""

from __future__ import annotations

import re
from collections.abc import Iterator

from spanscore.annotation.corpus import Corpus
from spanscore.errors import InputError, quoted
from spanscore.formats.infer.marks import PUBTATOR_TEXT
from spanscore.formats.input_file import InputFile
from spanscore.formats.plan import ReadPlan
from spanscore.formats.standoff.documents import Document, read_documents

_MENTION = re.compile(r"([^\t]+)\t *([0-9]{1,12}) *\t *([0-9]{1,12}) *\t([^\t]*)\t([^\t]+)")
_RELATION = re.compile(r"[^\t]+\t[^\W\d][^\t]*\t[^\t]+\t")


def read(plan: ReadPlan) -> Iterator[Corpus]:
    return read_documents(_documents(plan.file), plan, "line")


def _documents(file: InputFile) -> Iterator[Document]:
    place, document, awaits_abstract = f"{file.path}, line", None, False
    for number, line in enumerate(file.lines(), 1):
        if found := PUBTATOR_TEXT.match(line):
            name, part, text = found.groups()
            if document and awaits_abstract and (name, part) == (document.name, "a"):
                document.text += f" {text}" if text else ""
            else:
                yield from [document] if document else ()
                document = Document(text, place, name, name, number)
            awaits_abstract = part == "t"
        elif found := _MENTION.match(line):
            name, start, end, copy, label = found.groups()
            if document is None or name.strip() != document.name:
                raise InputError(
                    f"{place} {number}: the mention is of the document {quoted(name)}, whose title "
                    "does not come before it. Put each document's mentions after its abstract."
                )
            document.add([(int(start), int(end))], label, copy, number)
        elif line.strip() and not _RELATION.match(line):
            raise InputError(
                f"{place} {number}: {quoted(line)} is not a PubTator line. A mention is written as "
                "id, start, end, text and type, with tabs between them."
            )
    yield from [document] if document else ()
