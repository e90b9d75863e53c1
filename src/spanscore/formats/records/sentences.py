"""Turns records, from JSON, Parquet or a `datasets` object, into sentences."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from spanscore.annotation.characters import TokenGrid, find_tokens
from spanscore.annotation.corpus import Corpus, Sentence
from spanscore.annotation.spans import Span
from spanscore.errors import InputError, counted, quoted, setting, warn
from spanscore.formats.reading import CHUNK_SENTENCES, ReadOptions
from spanscore.formats.records.metadata import other_fields
from spanscore.formats.records.shapes import Record, Shape, as_record, detect_shape, span_fields
from spanscore.formats.records.twin_fields import first_disagreement
from spanscore.formats.standoff.cutting import check_extent, tokenize_around
from spanscore.scoring.span_input import read_span_row

_SAMPLE_RECORDS = 2000


def read_record_stream(
    values: Iterator[tuple[int, Any]],
    source: str,
    line_word: str,
    options: ReadOptions,
    label_names: Mapping[str, list[str]] | None = None,
) -> Iterator[Corpus]:
    """`label_names` gives the names of the ids in each field, where the source records them."""
    records: Iterator[tuple[int, Record]]
    records = ((n, as_record(value, f"{source}, {line_word} {n}")) for n, value in values)
    head = list(islice(records, _SAMPLE_RECORDS))
    if not head:
        return
    shape = detect_shape([record for _, record in head], source, options)
    records = chain(head, records)
    if shape.offsets and not (shape.tokens or shape.text) and options.references:
        shape, records = _with_reference_text(shape, records, source, options, options.references())
    own_labels = dict(enumerate((label_names or {}).get(shape.annotation, ())))
    twin_labels = dict(enumerate((label_names or {}).get(shape.twin or "", ())))
    reader = _RecordReader(shape, options, own_labels, twin_labels)
    sentences = (
        sentence
        for number, record in records
        for sentence in reader.read(record, number, f"{source}, {line_word} {number}")
    )
    own_tokens = shape.offsets != "characters"
    while chunk := list(islice(sentences, CHUNK_SENTENCES)):
        reader.check_twins(f"{source}, {line_word}")
        yield Corpus.from_sentences(source, chunk, own_tokens=own_tokens, line_word=line_word)
    if reader.not_accepted:
        left_out = counted(reader.not_accepted, "record")
        warn(f"{source}: left out {left_out} that the annotator rejected or ignored.")


def _with_reference_text(
    shape: Shape,
    records: Iterator[tuple[int, Record]],
    source: str,
    options: ReadOptions,
    gold: Corpus,
) -> tuple[Shape, Iterator[tuple[int, Record]]]:
    """Spans without a text count what the references count, unless a flag or their keys say."""
    if shape.offsets != "characters" and (options.offsets or gold.own_tokens):
        return shape, records
    # A sentence that was cut from a document has no line, and its offsets did not count from it.
    has_records = gold.texts and gold.lines is not None
    if gold.words is None or not (has_records or gold.own_tokens):
        raise InputError(
            f"{source} has spans without their text, so it is not clear what they count. "
            f"Add each record's text or tokens, or pass {setting('prediction_offsets', 'tokens')}."
        )
    join = ("" if gold.is_character_level() else " ").join
    texts, rows = gold.texts or list(map(join, gold.tokens())), list(records)
    if len(rows) != len(texts):
        raise InputError(
            f"{source} has {counted(len(rows), 'record')} for the {len(texts):,} of {gold.source}. "
            "Give one each, in order."
        )
    with_text = (
        (n, {**record, "text": text}) for (n, record), text in zip(rows, texts, strict=True)
    )
    return replace(shape, text="text", offsets="characters"), with_text


class _RecordReader:
    def __init__(
        self,
        shape: Shape,
        options: ReadOptions,
        own_labels: dict[int, str],
        twin_labels: dict[int, str],
    ) -> None:
        self.shape, self.options, self.own_labels = shape, options, own_labels
        self.labels = own_labels or dict(options.labels or ())
        self.not_accepted = 0
        self._twin, self._twin_labels = shape.twin, twin_labels
        self._twins: list[tuple[Sentence, list[Any]]] = []

    def read(self, record: Record, number: int, where: str) -> list[Sentence]:
        shape = self.shape
        if record.get("answer") in ("reject", "ignore"):
            self.not_accepted += 1
            return []
        annotation = record.get(shape.annotation)
        # Prodigy leaves the field out where there are no mentions.
        if annotation is None and not record.keys() & {"answer", "_input_hash"}:
            raise InputError(
                f"{where} has no {shape.annotation!r}. Give every record the same fields, "
                "with an empty list of spans where there are no mentions."
            )
        if shape.per_document:
            sentences = self._document(record, annotation, where)
        elif shape.offsets == "characters":
            sentences = [self._characters(record, annotation or [], where)]
        else:
            tokens = _strings(record, shape.tokens, where)
            if shape.tokens is None and shape.text is not None:
                tokens = _text(record, shape.text, where).split()
            sentences = [self._on_tokens(tokens, annotation, 0, where)]
            self._add_own_fields(sentences[0], record, annotation, where)
        name, document = _name(record, shape.id), _name(record, shape.document)
        for index, sentence in enumerate(sentences):
            sentence.line, sentence.id, sentence.document = number, name, document
            if self.options.keeps_fields:
                sentence.fields = other_fields(record, (shape.text, shape.annotation), {})
            if shape.per_document:
                sentence.document = document or name or str(number)
                sentence.id = f"{sentence.document}:{index}"
        tags = record.get(self._twin) if self._twin else None
        if isinstance(tags, list) and set(map(type, tags)) <= {str, int} and -100 not in tags:
            self._twins.append((sentences[0], [self._twin_labels.get(tag, tag) for tag in tags]))
        return sentences

    def check_twins(self, place: str) -> None:
        """Of the records that were read since the last call."""
        found, self._twins = first_disagreement(self._twins), []
        if found is None:
            return
        problem = (
            f"{place} {found.line}: {self.shape.annotation!r} and {self._twin!r} mark different "
            f"mentions. Name the field that holds the {self.options.side} with "
            f"{self.options.tag_flag}"
        )
        if self.options.side == "predictions":
            raise InputError(f"{problem}.")
        warn(f"{problem} ;  {self.shape.annotation!r} is being used.")
        self._twin = None

    def _document(self, record: Record, annotation: Any, where: str) -> list[Sentence]:
        rows = record.get(self.shape.tokens or "")
        if not isinstance(rows, list) or not isinstance(annotation, list):
            raise InputError(f"{where}: give lists of sentences, as the other records do.")
        if len(rows) != len(annotation):
            raise InputError(
                f"{where} has {counted(len(rows), 'sentence')} but annotation for "
                f"{len(annotation)}. Give {self.shape.annotation!r} one list per sentence."
            )
        sentences, before = [], 0
        for index, (row, own) in enumerate(zip(rows, annotation, strict=True)):
            tokens = _strings({"tokens": row}, "tokens", where)
            sentences.append(self._on_tokens(tokens, own, before, f"{where}, sentence {index}"))
            before += len(tokens)
        return sentences

    def _on_tokens(self, tokens: list[str], annotation: Any, before: int, where: str) -> Sentence:
        if self.shape.offsets is None:
            return Sentence(tokens, tags=self._tags(annotation, tokens, where))
        spans = self._spans(annotation, where)
        has_tokens = self.shape.tokens or self.shape.text
        for span in spans:
            if has_tokens and not before <= span.start < span.end <= before + len(tokens):
                raise InputError(
                    f"{where}: the span from {span.start} to {span.end} lies outside the "
                    f"sentence's {counted(len(tokens), 'token')}. If it counts characters, pass "
                    f"{self.options.offsets_flag} characters."
                )
        return Sentence(tokens, [Span(s.start - before, s.end - before, s.label) for s in spans])

    def _tags(self, tags: Any, tokens: list[str], where: str) -> list[Any]:
        if not isinstance(tags, list) or not set(map(type, tags)) <= {str, int}:
            raise InputError(
                f"{where}: {quoted(tags)} is not a list of tags. Give each token a string or an id."
            )
        if (self.shape.tokens or self.shape.text) and len(tags) != len(tokens):
            raise InputError(
                f"{where} has {counted(len(tokens), 'token')} but {counted(len(tags), 'tag')}. "
                "Give one tag per token."
            )
        return [self.own_labels.get(tag, tag) for tag in tags] if self.own_labels else tags

    def _spans(self, values: Any, where: str) -> list[Span]:
        if isinstance(values, list):
            values = [self._half_open(value) for value in values]
        return read_span_row(values, where, self.labels)

    def _half_open(self, value: Any) -> Any:
        start, end, label = span_fields(value)
        if label is None:
            return value
        start, end = (_whole(edge) for edge in (start, end))
        return (
            start,
            end + 1 if self.shape.offsets == "inclusive" and type(end) is int else end,
            label,
        )

    def _characters(self, record: Record, annotation: Any, where: str) -> Sentence:
        given = record.get(self.shape.tokens or "")
        if self.shape.text is None:
            text = " ".join(_strings(record, self.shape.tokens, where))
        else:
            text = _text(record, self.shape.text, where)
        spans = self._spans(annotation, where)
        values = annotation if isinstance(annotation, list) else []
        for span, value in zip(spans, values or [None] * len(spans), strict=True):
            check_extent(text, span, where)
            said = value.get("text") if isinstance(value, Mapping) else None
            if not isinstance(said, str):
                continue
            if said.lower().split() != (found := text[span.start : span.end]).lower().split():
                raise InputError(
                    f"{where}: a span says {quoted(said)}, but its offsets cover {quoted(found)}. "
                    "Count characters, not bytes, and make the end exclusive."
                )
        extents = find_tokens(text, _strings(record, self.shape.tokens, where)) if given else None
        if extents is None or TokenGrid(text, extents).place_all(spans)[1]:
            extents = tokenize_around(text, spans)
        placed, _ = TokenGrid(text, extents).place_all(spans)
        return Sentence([text[start:end] for start, end in extents], placed, text=text)

    def _add_own_fields(self, sentence: Sentence, record: Record, values: Any, where: str) -> None:
        """Mention kinds and unplaced predictions, as this library writes them."""
        if self.shape.offsets is None:
            return
        if isinstance(values, list):
            kinds = (value.get("kind") if isinstance(value, Mapping) else None for value in values)
            pairs = zip(sentence.spans, kinds, strict=True)
            sentence.kinds = {span: kind for span, kind in pairs if isinstance(kind, str)} or None
        if self.shape.annotation == "spans" and "references" in record:
            sentence.loose = read_unplaced(record.get("unplaced") or [], where)


def read_unplaced(values: Any, where: str) -> list[Span]:
    try:
        spans = [Span._make((*value.get("touches", (0, 0)), value["label"])) for value in values]
        if all((type(s.start), type(s.end), type(s.label)) == (int, int, str) for s in spans):
            if all(0 <= span.start <= span.end < 2**31 for span in spans):
                return spans
    except (AttributeError, KeyError, TypeError):
        pass
    raise InputError(f"{where}: {quoted(values)} is not a list of unplaced mentions with labels.")


def _whole(value: Any) -> Any:
    is_digits = isinstance(value, str) and value.isascii() and value.isdigit() and len(value) < 16
    return int(value) if is_digits or (isinstance(value, float) and value.is_integer()) else value


def _name(record: Record, key: str | None) -> str | None:
    value = record.get(key or "")
    return None if value is None or value == "" else str(value)


def _text(record: Record, key: str, where: str) -> str:
    if not isinstance(text := record.get(key), str):
        raise InputError(f"{where} has no text in {key!r}. Give every record the same fields.")
    return text


def _strings(record: Record, key: str | None, where: str) -> list[str]:
    if key is None:
        return []
    tokens = record.get(key)
    if isinstance(tokens, list):
        if set(map(type, tokens)) <= {str}:
            return tokens
        tokens = [token.get("text") if isinstance(token, Mapping) else token for token in tokens]
        if set(map(type, tokens)) <= {str, int, float}:
            return list(map(str, tokens))
    raise InputError(f"{where}: {key!r} is {quoted(record.get(key))}. Give a list of strings.")
