"""Sentences with one or more columns of tags, and the `Corpus` that they become."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from spanscore import limits
from spanscore.annotation.arrays import Array
from spanscore.annotation.corpus import Corpus, Words
from spanscore.annotation.decoding import Chunks
from spanscore.annotation.schemes import read_alphabet
from spanscore.annotation.span_table import overlaid
from spanscore.annotation.tags import Tags
from spanscore.errors import InputError, setting, warn


@dataclass(frozen=True, eq=False)
class Piece:
    """As a `Corpus`, but with the tags of several columns."""

    layers: list[Tags]
    words: Words | None
    lines: Array
    ids: list[str | None] | None = None
    documents: list[str | None] | None = None
    fields: list[dict[str, Any] | None] | None = None

    def continued(self, rest: Sequence[Piece]) -> Piece:
        """With the tokens of `rest` added to the last sentence."""
        if not rest:
            return self
        parts = [self, *rest]
        lines = np.concatenate([part.lines for part in parts])
        offsets = np.append(self.layers[0].offsets[:-1], len(lines))
        columns = zip(*(part.layers for part in parts), strict=True)
        layers = [replace(Tags.join(column), offsets=offsets) for column in columns]
        words = self.words and Words.join([part.words for part in parts if part.words])
        return replace(self, layers=layers, words=words, lines=lines)

    def corpus(self, source: str) -> Corpus:
        """Several columns are layers of nested mentions."""
        for tags in self.layers:
            limits.check_type_count(len(tags.names), source, limits.MAX_TAGS)
        tags = self.layers[0]
        corpus = Corpus(
            source,
            tags.offsets,
            tags,
            self.words,
            self.ids,
            self.documents,
            lines=self.lines,
            fields=self.fields,
        )
        return corpus if len(self.layers) == 1 else nested(corpus, self.layers)


def nested(corpus: Corpus, layers: Sequence[Tags]) -> Corpus:
    """The corpus with the mentions of all the layers."""
    tables = []
    for layer in layers:
        tags = replace(layer, locate=corpus.place)
        chunks = Chunks(tags, read_alphabet(tags, "tags", "auto", suffix=False))
        if problem := next(chunks.problems(), None):
            warn(
                f"{corpus.place(problem[0])}: {problem[1]}. In layers of nested mentions, such "
                "tags are always read as conlleval reads them."
            )
        tables.append(chunks.spans())
    return replace(corpus, annotation=overlaid(tables).normalised())


def with_distinct_ids(chunks: Iterator[Corpus], ids_group_rows: bool = False) -> Iterator[Corpus]:
    """Ids that start again in each document or joined file, made to name one sentence each.

    Where `ids_group_rows`, one that returns may instead mean that a sentence's rows are scattered.
    """
    seen: Counter[str | None] = Counter()
    by_document, restarts = False, 0

    def repeat(ids: list[str | None]) -> bool:
        named = list(filter(None, ids))
        return len(set(named)) < len(named) or not seen.keys().isdisjoint(named)

    for chunk in chunks:
        if not (ids := chunk.ids):
            yield chunk
            continue
        if chunk.documents and (by_document := by_document or repeat(ids)):
            pairs = zip(chunk.documents, ids, strict=True)
            ids = [
                name and (f"{document}:{name}" if document else name) for document, name in pairs
            ]
        if not repeat(ids):
            seen.update(ids)
            yield replace(chunk, ids=ids)
            continue
        distinct = []
        for sentence, name in enumerate(ids):
            if ids_group_rows and name and seen[name] > restarts:
                _check_restart(chunk, sentence, is_first=not restarts)
                restarts += 1
            seen[name] += 1
            distinct.append(f"{name} ({seen[name]})" if name and seen[name] > 1 else name)
        yield replace(chunk, ids=distinct)


def _check_restart(chunk: Corpus, sentence: int, is_first: bool) -> None:
    """Files that were joined start again at 0 or 1, and have more than a row per sentence."""
    assert chunk.ids
    name = str(chunk.ids[sentence])
    problem = f"{chunk.place(int(chunk.offsets[sentence]))}: the sentence id {name!r} returns"
    fix = f"sort the rows by sentence, or name the right column with {setting('sentence_column')}"
    if not re.fullmatch(r"\D*0*[01](\.0)?", name[-100:]) or chunk.offsets[-1] < 2 * len(chunk):
        raise InputError(f"{problem}, but that sentence already ended further up. Either {fix}.")
    if is_first:
        warn(
            f"{problem}, and is read as a new sentence, as in files that were joined. If it goes "
            f"on with the earlier one, {fix}."
        )
