"""Turns documents, whose mentions stand apart from their text, into chunks of sentences."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from spanscore.annotation.characters import Extent
from spanscore.annotation.corpus import Corpus
from spanscore.annotation.folding import is_copy
from spanscore.annotation.span_records import MAX_POSITION
from spanscore.annotation.text_arrays import Texts
from spanscore.errors import InputError, quoted
from spanscore.formats.input_file import InputFile
from spanscore.formats.plan import ReadPlan, function_named
from spanscore.formats.reading import CHUNK_SENTENCES
from spanscore.formats.standoff.cutting import cut_at_lines, cut_into_tokens
from spanscore.formats.standoff.mentions import StatedMentions
from spanscore.formats.standoff.offsets import OffsetCheck

_CHUNK_CHARACTERS = 2**18

# Start, end, label, copy of the text, whether it continues the one before, and number in the file.
Piece = tuple[int, int, str, str | None, bool, int | str]


@dataclass
class Document:
    """`place` and a mention's number say where that is written. `line` does so for the text."""

    text: str
    place: str
    name: str | None
    id: str | None = None
    line: int = 0
    fields: dict[str, Any] | None = None
    pieces: list[Piece] = field(default_factory=list)
    confidences: dict[int, float] = field(default_factory=dict)  # by the mention's first piece

    def add(
        self,
        extents: Iterable[Extent],
        label: str,
        copy: str | None,
        number: int | str,
        confidence: float | None = None,
    ) -> None:
        listed = list(extents)
        extents, copy = sorted(listed), copy if copy and not copy.isspace() else None
        if copy and extents[1:]:  # some tools write an ellipsis for each gap
            copy = copy.replace("...", " ")
            # brat writes the fragments' texts in the order in which it lists them.
            if is_copy(copy, " ".join(self.text[start:end] for start, end in listed)):
                copy = " ".join(self.text[start:end] for start, end in extents)
        if confidence is not None:
            self.confidences[len(self.pieces)] = confidence
        for index, (start, end) in enumerate(extents):
            if max(abs(start), abs(end)) > MAX_POSITION or not label.strip():
                raise InputError(
                    f"{self.place} {number} lacks a type or has an impossible offset. Correct it."
                )
            self.pieces.append((start, end, label.strip(), copy, index > 0, number))
            copy = None


def document_name(file: InputFile) -> str:
    """Of a file that is one document."""
    return Path(file.path.name.removesuffix(".gz")).stem


def extents_in(cell: str, where: str) -> list[Extent]:
    """The fragments in a cell such as `686-696`, `8~13,20~25` or `[(0, 6), (16, 23)]`."""
    edges = list(map(int, re.findall(r"[0-9]{1,15}", cell)))
    if not edges or len(edges) % 2 or re.search(r"[^-~–:,;\s0-9()\[\]]|^-", cell):
        raise InputError(f"{where}: {quoted(cell)} is not a start and an end. Write them as 4-9.")
    return list(zip(edges[::2], edges[1::2], strict=True))


def read_whole_texts(plan: ReadPlan) -> Iterator[Corpus]:
    return read_documents(documents_of(plan), plan, None)


def documents_of(plan: ReadPlan) -> Iterable[Document]:
    found: Iterable[Document] = function_named(plan.format.documents or "")(plan)
    return found


def read_documents(
    documents: Iterable[Document], plan: ReadPlan, line_word: str | None
) -> Iterator[Corpus]:
    """Each is one sentence, which `line_word` and its line place. Without one, each line is."""
    source, check = plan.source, OffsetCheck(plan)
    for batch in _batches(documents):
        texts = Texts([document.text for document in batch])
        mentions = check.checked(texts, stated_mentions(batch))
        if line_word is None:
            corpus, owner = cut_at_lines(source, texts, mentions)
            numbers = (np.arange(len(owner)) - np.searchsorted(owner, owner)).tolist()
            owners = list(map(batch.__getitem__, owner.tolist()))
            ids: list[str | None]
            ids = [f"{doc.name}:{number}" for doc, number in zip(owners, numbers, strict=True)]
        else:
            corpus, owners = cut_into_tokens(source, texts, mentions), batch
            lines = np.repeat(
                np.array([doc.line for doc in batch], np.int32), np.diff(corpus.offsets)
            )
            corpus, ids = replace(corpus, lines=lines, line_word=line_word), [d.id for d in batch]
        names = [doc.name for doc in owners]
        if owners:
            yield replace(
                corpus,
                ids=ids if any(ids) else None,
                documents=names if any(names) else None,
                fields=[doc.fields for doc in owners] if plan.keeps_fields else None,
            )


def _batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    batch: list[Document] = []
    size = 0
    for document in documents:
        batch.append(document)
        size += len(document.text)
        if size >= _CHUNK_CHARACTERS or len(batch) == CHUNK_SENTENCES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def stated_mentions(batch: list[Document]) -> StatedMentions:
    pieces = list(chain.from_iterable(document.pieces for document in batch))
    starts, ends, labels, copies, continues, numbers = list(zip(*pieces, strict=True)) or [()] * 6
    row = np.repeat(np.arange(len(batch)), [len(document.pieces) for document in batch])
    confidence = None
    if any(document.confidences for document in batch):
        known = (d.confidences.get(at) for d in batch for at in range(len(d.pieces)))
        confidence = np.array(list(known), np.float64)
    return StatedMentions(
        row,
        np.array(starts, np.int64),
        np.array(ends, np.int64),
        labels,
        lambda index: f"{batch[row[index]].place} {numbers[index]}",
        copies if any(copies) else None,
        confidence=confidence,
        continues=np.array(continues) if any(continues) else None,
    )
