"""Turns documents, whose mentions stand apart from their text, into chunks of sentences."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np

from spanscore.annotation.characters import Extent
from spanscore.annotation.corpus import Corpus
from spanscore.annotation.text_arrays import Texts
from spanscore.errors import InputError
from spanscore.formats.plan import ReadPlan
from spanscore.formats.reading import CHUNK_SENTENCES
from spanscore.formats.standoff.cutting import cut_at_lines, cut_into_tokens
from spanscore.formats.standoff.mentions import StatedMentions
from spanscore.formats.standoff.offsets import OffsetCheck

_CHUNK_CHARACTERS = 2**18
_MAX_POSITION = 2**53

# Start, end, label, copy of the text, whether it continues the one before, and number in the file.
Piece = tuple[int, int, str, str | None, bool, int]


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

    def add(self, extents: Iterable[Extent], label: str, copy: str | None, number: int) -> None:
        copy = copy if copy and not copy.isspace() else None
        for index, (start, end) in enumerate(sorted(extents)):
            if max(abs(start), abs(end)) > _MAX_POSITION or not label.strip():
                raise InputError(
                    f"{self.place} {number} lacks a type or has an impossible offset. Correct it."
                )
            self.pieces.append((start, end, label.strip(), copy, index > 0, number))
            copy = None


def read_documents(
    documents: Iterable[Document], plan: ReadPlan, line_word: str | None
) -> Iterator[Corpus]:
    """Each is one sentence, which `line_word` and its line place. Without one, each line is."""
    source, check = plan.source, OffsetCheck(plan)
    for batch in _batches(documents):
        texts = Texts([document.text for document in batch])
        mentions = check.checked(texts, _mentions(batch))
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


def _mentions(batch: list[Document]) -> StatedMentions:
    pieces = list(chain.from_iterable(document.pieces for document in batch))
    starts, ends, labels, copies, continues, numbers = list(zip(*pieces, strict=True)) or [()] * 6
    row = np.repeat(np.arange(len(batch)), [len(document.pieces) for document in batch])
    return StatedMentions(
        row,
        np.array(starts, np.int64),
        np.array(ends, np.int64),
        labels,
        lambda index: f"{batch[row[index]].place} {numbers[index]}",
        copies if any(copies) else None,
        continues=np.array(continues) if any(continues) else None,
    )
