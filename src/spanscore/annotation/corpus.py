"""Sentences with their annotation, as readers yield them and models take them."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, repeat
from typing import Any

import numpy as np

from spanscore.annotation.arrays import (
    Array,
    join_offsets,
    joined_by,
    offsets_of,
    row_of,
    split_rows,
)
from spanscore.annotation.characters import Extent, in_characters, spelt
from spanscore.annotation.decoding import Decoding, decode_leniently
from spanscore.annotation.encoding import encode
from spanscore.annotation.folding import are_characters
from spanscore.annotation.span_table import SpanTable
from spanscore.annotation.spans import Span
from spanscore.annotation.tags import Tags, sentence_place
from spanscore.annotation.wording import Wording


class Words:
    """The tokens of a corpus in order: a list, or UTF-8 lines that are split only if needed."""

    def __init__(self, data: list[str] | bytes) -> None:
        self.data = data

    @classmethod
    def join(cls, parts: Sequence[Words]) -> Words:
        packed = [part.data for part in parts if isinstance(part.data, bytes)]
        if len(packed) == len(parts):
            return cls(b"".join(packed))
        return cls([sys.intern(str(word)) for part in parts for word in part.strings()])

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Words):
            return False
        is_alike = type(self.data) is type(other.data)
        return self.data == other.data if is_alike else self.strings() == other.strings()

    def packed(self) -> Words:
        """In a small share of the memory: as lines or, if a token is no line, as shared strings."""
        if isinstance(self.data, bytes):
            return self
        lines = "\n".join([*self.data, ""])
        if lines.count("\n") == len(self.data):
            with suppress(UnicodeEncodeError):
                return Words(lines.encode())
        return Words(list(map(sys.intern, map(str, self.data))))

    def strings(self) -> list[str]:
        return self.data.decode().split("\n")[:-1] if isinstance(self.data, bytes) else self.data

    def part(self, first: int, stop: int) -> Words:
        if isinstance(self.data, bytes):
            return Words(self.data[self._starts[first] : self._starts[stop]])
        return Words(self.data[first:stop])

    @cached_property
    def _starts(self) -> Array:
        assert isinstance(self.data, bytes)
        return np.append(0, np.flatnonzero(np.frombuffer(self.data, np.uint8) == ord("\n")) + 1)


@dataclass
class Sentence:
    """One row of a corpus. `tags`, where present, are the annotation as it was written."""

    tokens: list[str]
    spans: list[Span] = field(default_factory=list)
    tags: list[Any] | None = None
    id: str | None = None
    document: str | None = None
    loose: list[Span] = field(default_factory=list)
    line: int = 0
    text: str | None = None
    fields: dict[str, Any] | None = None


@dataclass(frozen=True, eq=False)
class Corpus:
    """Sentences as columns. `words` is `None` for predictions without tokens, or once dropped.

    `lines` holds each token's line in `source`. `tokens_given` is false where the tokens were cut
    from raw text by this library, so that two files of the same text may differ in them.
    `texts` are then the raw texts, if each sentence had one. `decoding` says how spans were
    decoded, if they came as tags on other tokens. `fields` holds each record's other plain values,
    such as its source or genre, where `ReadOptions.keeps_fields` asked for them. `files` names
    each sentence's file, where `source` is a folder.
    """

    source: str
    offsets: Array
    annotation: Tags | SpanTable
    words: Words | None = None
    ids: list[str | None] | None = None
    documents: list[str | None] | None = None
    lines: Array | None = None
    tokens_given: bool = True
    line_word: str = "line"
    texts: list[str] | None = None
    decoding: Decoding | None = None
    fields: list[dict[str, Any] | None] | None = None
    files: list[str] | None = None

    @classmethod
    def from_sentences(cls, source: str, rows: Sequence[Sentence], **details: Any) -> Corpus:
        def column(name: str) -> list[Any] | None:
            values = [getattr(row, name) for row in rows]
            return values if any(value is not None for value in values) else None

        tagged = bool(rows) and all(row.tags is not None for row in rows)
        lengths = np.array([len(row.tokens or row.tags or ()) for row in rows], np.int64)
        offsets = offsets_of(lengths)
        annotation: Tags | SpanTable
        if tagged:
            annotation = Tags.from_rows([row.tags or () for row in rows], offsets)
        else:
            annotation = SpanTable.from_rows([r.spans for r in rows], [r.loose for r in rows])
        words = list(chain.from_iterable(row.tokens for row in rows))
        lines = np.array([row.line for row in rows], np.int32)
        return cls(
            source,
            offsets,
            annotation,
            Words(words) if words and len(words) == offsets[-1] else None,
            column("id"),
            column("document"),
            np.repeat(lines, lengths) if lines.any() else None,
            texts=column("text"),
            fields=column("fields"),
            **details,
        )

    @classmethod
    def join(cls, parts: Sequence[Corpus]) -> Corpus:
        if len(parts) == 1:
            return parts[0]

        def column(name: str) -> list[Any] | None:
            if all(getattr(part, name) is None for part in parts):
                return None
            return [value for part in parts for value in getattr(part, name) or [None] * len(part)]

        filled = [part for part in parts if part.offsets[-1]]
        tags = [part.annotation for part in parts if isinstance(part.annotation, Tags)]
        words = [part.words for part in filled if part.words is not None]
        lines = [part.lines for part in filled if part.lines is not None]
        return cls(
            parts[0].source,
            join_offsets(part.offsets for part in parts),
            Tags.join(tags)
            if len(tags) == len(parts)
            else SpanTable.join([p.spans for p in parts]),
            Words.join(words) if filled and len(words) == len(filled) else None,
            column("ids"),
            column("documents"),
            np.concatenate(lines) if filled and len(lines) == len(filled) else None,
            all(part.tokens_given for part in parts),
            parts[0].line_word,
            column("texts"),
            fields=column("fields"),
            files=column("files"),
        )

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def part(self, first: int, stop: int) -> Corpus:
        """Sentences `first` to `stop`."""
        stop = min(stop, len(self))
        if (first, stop) == (0, len(self)):
            return self
        begin, end = int(self.offsets[first]), int(self.offsets[stop])
        annotation = self.annotation.part(first, stop)
        return Corpus(
            self.source,
            self.offsets[first : stop + 1] - begin,
            replace(annotation, locate=None) if isinstance(annotation, Tags) else annotation,
            self.words and self.words.part(begin, end),
            self.ids and self.ids[first:stop],
            self.documents and self.documents[first:stop],
            None if self.lines is None else self.lines[begin:end],
            self.tokens_given,
            self.line_word,
            self.texts and self.texts[first:stop],
            fields=self.fields and self.fields[first:stop],
            files=self.files and self.files[first:stop],
        )

    def select(self, order: list[int]) -> Corpus:
        """These distinct sentences, in this order."""
        lengths, annotation = np.diff(self.offsets)[order], self.annotation
        offsets = offsets_of(lengths)
        tokens = np.arange(offsets[-1]) + np.repeat(self.offsets[order] - offsets[:-1], lengths)
        if isinstance(annotation, Tags):
            annotation = replace(annotation.keep(tokens), offsets=offsets, locate=None)
        else:
            place = np.full(len(self), -1)
            place[order] = np.arange(len(order))
            moved = replace(annotation, size=len(order), sentence=place[annotation.sentence])
            annotation = moved.take(moved.sentence >= 0).normalised()
        words = self.words.strings() if self.words else None
        columns: dict[str, Any] = {
            name: [values[index] for index in order]
            for name in ("ids", "documents", "texts", "fields", "files")
            if (values := getattr(self, name))
        }
        return replace(
            self,
            offsets=offsets,
            annotation=annotation,
            words=None if words is None else Words(list(map(words.__getitem__, tokens.tolist()))),
            lines=None if self.lines is None else self.lines[tokens],
            **columns,
        )

    def keep(self, positions: Array) -> Corpus:
        """Only the tokens at the given flat positions. Spans are first written as tags."""
        words = self.words.strings() if self.words else None
        return replace(
            self,
            offsets=np.searchsorted(positions, self.offsets),
            annotation=(self.tags or self.iob2()).keep(positions),
            words=None if words is None else Words([words[at] for at in positions.tolist()]),
            lines=None if self.lines is None else self.lines[positions],
        )

    def packed(self) -> Corpus:
        return replace(self, words=self.words and self.words.packed())

    def without_text(self) -> Corpus:
        """Only what counting needs, which is a small share of the memory."""
        return replace(self, words=None, ids=None, texts=None)

    def place(self, position: int) -> str:
        """Where the token at a flat position stands in the source."""
        sentence = int(row_of(self.offsets, position))
        first, last = self.offsets[sentence], self.offsets[sentence + 1] - 1
        if self.lines is None:
            return f"{self.source}, {sentence_place(self.offsets, position)}".removeprefix(", ")
        source = self.files[sentence] if self.files else self.source
        place = f"{source}, {self.line_word} {self.lines[position]}"
        shares_line = first < last and self.lines[first] == self.lines[last]
        return f"{place}, position {position - first}" if shares_line else place

    @property
    def tags(self) -> Tags | None:
        """The tags as written, if the annotation came as tags."""
        if not isinstance(self.annotation, Tags):
            return None
        is_placed = self.source or self.lines is not None
        return replace(self.annotation, locate=self.place) if is_placed else self.annotation

    @cached_property
    def spans(self) -> SpanTable:
        """The mentions, with ill-formed tags read as conlleval reads them."""
        if isinstance(self.annotation, SpanTable):
            return self.annotation
        return decode_leniently(replace(self.annotation, locate=self.place), "tags")

    def iob2(self) -> Tags:
        return encode(self.spans.placed().outermost(), self.offsets)

    def tokens(self) -> list[list[str]]:
        words = self.words.strings() if self.words else [""] * int(self.offsets[-1])
        return split_rows(words, self.offsets)

    def is_character_level(self) -> bool:
        return are_characters(self.words.strings() if self.words else [])

    def separator(self) -> str:
        """What stands between two tokens when they are written as a text."""
        return "" if self.is_character_level() else " "

    def wording(self) -> Wording | None:
        """The text, if it is known. With `texts` and no tokens, the spans count characters."""
        if self.words is None and (self.texts or self.offsets[-1] or len(self.spans)):
            return Wording(self.texts) if self.texts else None
        return Wording.of_tokens(self.spelt(), self.offsets, self.texts is not None)

    def spelt(self) -> list[tuple[str, list[Extent]]]:
        """Each raw text, or else the tokens joined, and where each token stands in it."""
        return list(map(spelt, self.tokens(), self.texts or repeat(None), repeat(self.separator())))

    def in_characters(self, spans: SpanTable) -> list[list[Span]]:
        """Each sentence's mentions as characters of `spelt`. One without a place is left out."""
        return [
            sorted(in_characters(span, extents) for span in row if span.start < span.end)
            for (_, extents), row in zip(self.spelt(), spans.rows(), strict=True)
        ]

    def mention_texts(self, spans: SpanTable | None = None, longest: int = 2**62) -> list[str]:
        """Each mention's text, with an ellipsis for a gap and after `longest` tokens."""
        pieces, owner = (self.spans if spans is None else spans).pieces()
        words = self.words.strings() if self.words else []
        join, origin = self.separator().join, self.offsets[pieces.sentence]
        extents = zip((origin + pieces.start).tolist(), (origin + pieces.end).tolist(), strict=True)
        texts = [
            join(
                words[start:end]
                if end - start <= longest
                else [*words[start : start + longest], "…"]
            )
            for start, end in extents
        ]
        return joined_by(owner, texts, " … ")

    def sentences(self, spans: SpanTable | None = None) -> list[Sentence]:
        """Rows, with `spans` in place of the leniently read ones if given."""
        spans = self.spans if spans is None else spans
        blank: list[Any] = [None] * len(self)
        columns = (
            self.tokens(),
            spans.placed().rows(),
            self.annotation.rows() if isinstance(self.annotation, Tags) else blank,
            self.ids or blank,
            self.documents or blank,
            spans.take(spans.loose > 0).rows(),
            [0] * len(self),
            self.texts or blank,
            self.fields or blank,
        )
        return [Sentence(*values) for values in zip(*columns, strict=True)]


def rechunk(chunks: Iterable[Corpus], size: int) -> Iterator[Corpus]:
    """The same sentences, `size` at a time."""
    held: list[Corpus] = []
    room = size
    for chunk in chunks:
        first = 0
        while len(chunk) - first >= room:
            yield Corpus.join([*held, chunk.part(first, first + room)])
            held, first, room = [], first + room, size
        if first < len(chunk):
            held.append(chunk.part(first, len(chunk)))
            room -= len(held[-1])
    if held:
        yield Corpus.join(held)


def first_sentences(chunks: Iterable[Corpus], limit: int | None) -> Iterator[Corpus]:
    for chunk in chunks:
        if limit is not None and len(chunk) >= limit:
            yield chunk.part(0, limit)
            return
        limit = None if limit is None else limit - len(chunk)
        yield chunk
