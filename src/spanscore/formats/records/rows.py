"""Reads the tokens and the annotation of many records at once, a column at a time."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, groupby
from typing import Any

import numpy as np

from spanscore.annotation.arrays import offsets_of
from spanscore.annotation.characters import TokenGrid, find_tokens
from spanscore.annotation.corpus import Corpus, Sentence, Words
from spanscore.annotation.folding import is_copy
from spanscore.annotation.span_records import as_whole, read_unplaced, with_kinds
from spanscore.annotation.tags import Tags
from spanscore.annotation.text_arrays import Texts
from spanscore.errors import InputError, counted, quoted, warn
from spanscore.formats.columns.layout import cell_items
from spanscore.formats.plan import ReadPlan
from spanscore.formats.records.metadata import Record
from spanscore.formats.records.span_fields import read_mentions
from spanscore.formats.standoff.cutting import cut_into_tokens, tokenize_around
from spanscore.formats.standoff.mentions import StatedMentions
from spanscore.formats.standoff.offsets import OffsetCheck

# Where we write tokens that were cut around the mentions, this keeps the text for models to read.
CUT_FROM = "cut_from"


@dataclass(frozen=True)
class Rows:
    """A sentence each. `before` counts the earlier tokens, where spans count through a document."""

    records: Sequence[Record]
    annotations: Sequence[Any]
    where: Callable[[int], str]
    before: Sequence[int] | None = None


class RowReader:
    def __init__(self, plan: ReadPlan, column_labels: list[str]) -> None:
        assert plan.shape
        self._plan, self._shape, self._source = plan, plan.shape, plan.source
        self._column_labels = dict(enumerate(column_labels))
        self._check = OffsetCheck(plan) if plan.shape.offsets == "characters" else None
        self._trusts_copies = True
        self.withdrawn = 0  # how many spans, so far

    def read(self, rows: Rows) -> Corpus:
        if self._check:
            return self._character_spans(rows, self._check)
        corpus = self._token_spans(rows) if self._shape.offsets else self._tags(rows)
        if CUT_FROM not in rows.records[0]:
            return corpus
        texts = [str(record.get(CUT_FROM)) for record in rows.records]
        for row, tokens in enumerate(corpus.tokens()):
            if find_tokens(texts[row], tokens) is None:
                raise InputError(
                    f"{rows.where(row)}: the tokens do not spell the text in {CUT_FROM!r}. "
                    "Correct it, or remove that field from all records."
                )
        return replace(corpus, texts=texts)

    def _tags(self, rows: Rows) -> Corpus:
        tags, lists = None, rows.annotations
        if set(map(type, lists)) == {list}:
            with suppress(TypeError):
                tags = Tags.from_rows(lists)
        if tags is None or not set(map(type, tags.names)) <= {str, int}:
            tags = Tags.from_rows(
                [_tags(value, rows.where(row)) for row, value in enumerate(lists)]
            )
        words = None
        if self._shape.tokens or self._shape.text:
            tokens, words = self._tokens(rows)
            uneven = np.flatnonzero(offsets_of(map(len, tokens)) != tags.offsets)
            for row in (uneven[:1] - 1).tolist():
                raise InputError(
                    f"{rows.where(row)} has {counted(len(tokens[row]), 'token')} but "
                    f"{counted(int(np.diff(tags.offsets)[row]), 'tag')}. Give one tag per token."
                )
        names = tuple(self._column_labels.get(name, name) for name in tags.names)
        return Corpus(self._source, tags.offsets, replace(tags, names=names), words)

    def _tokens(self, rows: Rows) -> tuple[list[Any], Words | None]:
        """Each row's tokens, and all of them in one."""
        key = self._shape.tokens
        if key is None:
            tokens: list[Any] = [text.split() for text in self._texts(rows)]
        else:
            tokens = [record.get(key) for record in rows.records]
        if set(map(type, tokens)) == {list}:
            with suppress(TypeError):
                return tokens, _words(tokens)
        tokens = [_strings(value, key, rows.where(row)) for row, value in enumerate(tokens)]
        return tokens, _words(tokens)

    def _texts(self, rows: Rows) -> list[str]:
        if (key := self._shape.text) is None:
            return list(map(" ".join, self._tokens(rows)[0]))
        texts: list[Any] = [record.get(key) for record in rows.records]
        if set(map(type, texts)) != {str}:
            for row in (row for row, text in enumerate(texts) if not isinstance(text, str)):
                raise InputError(
                    f"{rows.where(row)} has no text in {key!r}. Give every record the same fields."
                )
        return texts

    def _mentions(self, rows: Rows, text: Callable[[int], str]) -> StatedMentions:
        labels = self._column_labels or dict(self._plan.options.labels or ())
        named = self._plan.options.span_fields
        mentions = read_mentions(rows.annotations, rows.where, text, named, labels)
        self.withdrawn += mentions.withdrawn
        return mentions

    def _token_spans(self, rows: Rows) -> Corpus:
        size, flag = len(rows.records), self._plan.offsets_flag
        has_tokens = self._shape.tokens or self._shape.text
        tokens, words = self._tokens(rows) if has_tokens else ([[]] * size, None)
        written = self._mentions(rows, lambda row: " ".join(tokens[row]))
        before = np.array(rows.before or [0] * size, np.int64)[written.row]
        end = written.end + (self._shape.offsets == "inclusive")
        read = written.at(written.start - before, end - before)
        offsets = offsets_of(map(len, tokens))
        outside = (read.start < 0) | (read.end > np.diff(offsets)[read.row])
        for index in np.flatnonzero((read.start == read.end) | outside & bool(has_tokens))[:1]:
            span = f"{read.where(index)}: the span from {written.start[index]} to {end[index]}"
            if read.start[index] == read.end[index]:
                raise InputError(f"{span} is empty. If ends are inclusive, pass {flag} inclusive.")
            raise InputError(
                f"{span} lies outside the sentence's "
                f"{counted(len(tokens[read.row[index]]), 'token')}. If it counts characters, pass "
                f"{flag} characters."
            )
        if has_tokens and self._trusts_copies and read.continues is None:
            self._check_copies(read, tokens)
        if self._plan.options.cover_gaps:
            read = read.joined((), covers_gaps=True)
        corpus = Corpus(self._source, offsets, read.table(size), words)
        return self._with_kinds(corpus, rows, read)

    def _check_copies(self, read: StatedMentions, tokens: list[list[str]]) -> None:
        for index, copy in enumerate(read.copies or ()):
            covered = " ".join(tokens[read.row[index]][read.start[index] : read.end[index]])
            if copy is not None and not is_copy(copy, covered):
                self._trusts_copies = False
                warn(
                    f"{read.where(index)}: a span says {quoted(copy)}, but its tokens are "
                    f"{quoted(covered)}. The positions are used. Correct them, or say what they "
                    f"count with {self._plan.offsets_flag}."
                )
                return

    def _with_kinds(self, corpus: Corpus, rows: Rows, read: StatedMentions) -> Corpus:
        """Mention kinds and unplaced predictions, as this library writes them."""
        values = [listed if type(listed) is list else [] for listed in rows.annotations]
        has_kinds = any(type(value) is dict and "kind" in value for value in chain(*values))
        is_run = self._plan.format.name == "run" and self._shape.annotation == "spans"
        has_text = self._plan.format.name == "run" and "character_spans" in rows.records[0]
        if not is_run and not has_text and not has_kinds:
            return corpus
        sentences = corpus.sentences()
        for row, spans in enumerate(read.spans(len(corpus))):
            sentences[row].spans = with_kinds(spans, values[row])
            if has_text and isinstance(text := rows.records[row].get("text"), str):
                sentences[row].text = text
            if is_run:
                unplaced = rows.records[row].get("unplaced") or []
                sentences[row].loose = read_unplaced(unplaced, rows.where(row))
        return Corpus.from_sentences(self._source, sentences)

    def _character_spans(self, rows: Rows, check: OffsetCheck) -> Corpus:
        texts = Texts(self._texts(rows))
        stated = self._mentions(rows, texts.texts.__getitem__)
        if self._shape.has_rough_starts:
            stated = _placed_by_copies(stated, texts.texts)
        mentions = check.checked(texts, stated)
        if (key := self._shape.tokens) is None:
            return cut_into_tokens(self._source, texts, mentions)
        sentences = []
        for row, (text, spans) in enumerate(
            zip(texts.texts, mentions.spans(len(texts.texts)), strict=True)
        ):
            given = rows.records[row].get(key)
            extents = (
                find_tokens(text, _strings(given, key, rows.where(row), text)) if given else None
            )
            placed, loose = TokenGrid(text, extents or ()).place_all(spans)
            if extents is None or loose:
                extents = tokenize_around(text, spans)
                placed, _ = TokenGrid(text, extents).place_all(spans)
            sentences.append(
                Sentence([text[start:end] for start, end in extents], placed, text=text)
            )
        return Corpus.from_sentences(self._source, sentences, tokens_given=False)


def _placed_by_copies(stated: StatedMentions, texts: Sequence[str]) -> StatedMentions:
    """Each start in characters, whichever of Unicode's three units it counts."""
    start, copies = stated.start.copy(), stated.copies or [None] * len(stated)
    for row, group in groupby(range(len(stated)), stated.row.tolist().__getitem__):
        indices = list(group)
        for codec, width in (("utf-32-le", 4), ("utf-16-le", 2), ("utf-8", 1)):
            data, places = texts[row].encode(codec), (stated.start[indices] * width).tolist()
            written = ((copies[index] or "").encode(codec) for index in indices)
            if all(map(data.startswith, written, places)):
                start[indices] = [len(data[:at].decode(codec, "ignore")) for at in places]
                break
    return stated.at(start, stated.end + start - stated.start)


def _tags(tags: Any, where: str) -> list[Any]:
    if isinstance(tags, str):
        return cell_items(tags)
    if not isinstance(tags, list) or not set(map(type, tags)) <= {str, int}:
        raise InputError(
            f"{where}: {quoted(tags)} is not a list of tags. Give each token a string or an id."
        )
    return tags


def _words(rows: list[list[str]]) -> Words | None:
    """Raises `TypeError` unless all are strings."""
    words = list(chain.from_iterable(rows))
    return Words(words).packed() if words else None


def _strings(tokens: Any, key: str | None, where: str, text: str = "") -> list[str]:
    if isinstance(tokens, list):
        if set(map(type, tokens)) <= {str}:
            return tokens
        found = [_token(token, text) if isinstance(token, Mapping) else token for token in tokens]
        if set(map(type, found)) <= {str, int, float}:
            return list(map(str, found))
    raise InputError(f"{where}: {key!r} is {quoted(tokens)}. Give a list of strings.")


def _token(token: Record, text: str) -> Any:
    """Prodigy's tokens have their text, and spaCy's only their offsets."""
    start, end = as_whole(token.get("start")), as_whole(token.get("end"))
    return token.get("text", text[start:end] if text and type(start) is type(end) is int else None)
