"""Turns records, from JSON, Parquet or a `datasets` object, into chunks of sentences."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np

from spanscore.annotation.corpus import Corpus
from spanscore.errors import InputError, counted, warn
from spanscore.formats.field_names import is_prediction_name, may_hold_mentions
from spanscore.formats.reading import CHUNK_SENTENCES, ReadOptions
from spanscore.formats.records.annotation_field import (
    nested_holders,
    printed_fields,
)
from spanscore.formats.records.borrowing import counts_characters, with_reference_text
from spanscore.formats.records.json_values import parse_json
from spanscore.formats.records.metadata import Record, first_value, id_field, names_in, other_fields
from spanscore.formats.records.rows import CUT_FROM, RowReader, Rows
from spanscore.formats.records.shapes import Shape, as_record, detect_shape
from spanscore.formats.records.twin_fields import first_disagreement

_SAMPLE_RECORDS = 2000
_BATCHES_AHEAD = 8
NOT_ACCEPTED = ("reject", "ignore")  # Prodigy's answers

Batch = tuple[Sequence[int], Sequence[Record]]


def read_record_stream(
    values: Iterator[tuple[int, Any]],
    source: str,
    line_word: str,
    options: ReadOptions,
    label_names: Mapping[str, list[str]] | None = None,
) -> Iterator[Corpus]:
    """`label_names` gives the names of the ids in each field, where the source records them."""
    batches = _batches(values, f"{source}, {line_word}")
    if (head := next(batches, None)) is None:
        return
    if holders := nested_holders(head[1][:_SAMPLE_RECORDS], options.span_fields):
        batches = ((n, [_flat(r, holders) for r in own]) for n, own in chain([head], batches))
        head = next(batches)
    if printed := printed_fields(head[1][:_SAMPLE_RECORDS]):
        batches = ((n, [_parsed(r, printed) for r in own]) for n, own in chain([head], batches))
        head = next(batches)
    sample, batches = _sample(chain([head], batches))
    shape = detect_shape(sample, source, options)
    if options.references:
        references = options.references
        shape = replace(shape, id=id_field(sample, lambda: references().ids))
    if shape.offsets and not (shape.tokens or shape.text) and options.references:
        if counts_characters(shape, options, gold := options.references()):
            numbers, records = (list(chain(*column)) for column in zip(*batches, strict=True))
            shape, records = with_reference_text(shape, records, source, gold)
            batches = _batches(zip(numbers, records, strict=True), source)
    reader = _RecordReader(
        shape, source, line_word, options, {} if label_names is None else label_names
    )
    for batch in batches:
        if (chunk := reader.read(*batch)) is not None:
            yield chunk


def _sample(batches: Iterator[Batch]) -> tuple[Sequence[Record], Iterator[Batch]]:
    """The first records, and the first that fill a list which is empty in all of those."""
    held = [next(batches)]
    sample = list(held[0][1][:_SAMPLE_RECORDS])
    empty = [
        key
        for key, value in sample[0].items()
        if value == [] and may_hold_mentions(key) and not any(r.get(key) for r in sample)
    ]
    while empty:
        if filled := [record for record in held[-1][1] if any(map(record.get, empty))]:
            sample += filled[:_SAMPLE_RECORDS]
            break
        if len(held) == _BATCHES_AHEAD or (batch := next(batches, None)) is None:
            break
        held.append(batch)
    return sample, chain(held, batches)


def _batches(values: Iterator[tuple[int, Any]], place: str) -> Iterator[Batch]:
    while batch := list(islice(values, CHUNK_SENTENCES)):
        numbers, records = zip(*batch, strict=True)
        if set(map(type, records)) != {dict}:
            records = tuple(as_record(value, f"{place} {number}") for number, value in batch)
        yield numbers, records


def _flat(record: Record, holders: list[str]) -> Record:
    held = {key: record[key] for key in holders if isinstance(record.get(key), Mapping)}
    inner = {f"{key}.{name}": value for key in held for name, value in held[key].items()}
    return {key: value for key, value in record.items() if key not in held} | inner


def _parsed(record: Record, keys: list[str]) -> Record:
    found = dict(record)
    for key in keys:
        if isinstance(text := record.get(key), str):
            with suppress(InputError):  # it is reported with its place if the field is read
                found[key] = parse_json(text, key)
    return found


class _RecordReader:
    def __init__(
        self,
        shape: Shape,
        source: str,
        line_word: str,
        options: ReadOptions,
        label_names: Mapping[str, list[str]],
    ) -> None:
        self._shape, self._options, self._label_names = shape, options, label_names
        self._line_word, self._place = line_word, f"{source}, {line_word}"
        self._rows = RowReader(shape, source, options, label_names.get(shape.annotation, []))
        self._twin = shape.twin
        self._seen = {shape.annotation, shape.tokens, shape.text, shape.twin, CUT_FROM}

    def read(self, numbers: Sequence[int], records: Sequence[Record]) -> Corpus | None:
        shape = self._shape
        self._note_unread(records)
        kept = [i for i, r in enumerate(records) if r.get("answer") not in NOT_ACCEPTED]
        if len(kept) < len(records) and not self._options.keeps_unlabelled:
            warn(
                f"{self._place}s {numbers[0]} to {numbers[-1]}: left out "
                f"{counted(len(records) - len(kept), 'record')} that the annotator rejected or "
                "ignored."
            )
            numbers, records = [numbers[i] for i in kept], [records[i] for i in kept]
        annotations = [record.get(shape.annotation) for record in records]
        if None in annotations:
            annotations = list(map(self._annotation, numbers, records))
        rows = Rows(records, annotations, lambda row: f"{self._place} {numbers[row]}")
        ids, documents = names_in(records, shape.id), names_in(records, shape.document)
        lines = numbers
        if shape.per_document:
            rows, owners = self._sentences_of_documents(rows)
            columns = (documents or [None] * len(records), ids or [None] * len(records), numbers)
            names = [document or name or str(n) for document, name, n in zip(*columns, strict=True)]
            ids = [f"{names[row]}:{index}" for row, index in owners]
            documents = [names[row] for row, _ in owners]
            lines, records = [numbers[row] for row, _ in owners], [records[r] for r, _ in owners]
        if not records:
            return None
        corpus = self._rows.read(rows)
        if self._twin:
            self._check_twins(corpus, rows)
        fields: list[dict[str, Any] | None] | None = None
        if self._options.keeps_fields:
            used = (shape.text, shape.annotation, CUT_FROM)
            fields = [other_fields(record, used, self._label_names) for record in records]
        return replace(
            corpus,
            ids=ids,
            documents=documents,
            lines=np.repeat(np.array(lines, np.int32), np.diff(corpus.offsets)),
            line_word=self._line_word,
            fields=fields,
        )

    def _note_unread(self, records: Sequence[Record]) -> None:
        note, is_known = self._options.notes_unread, is_prediction_name(self._shape.annotation)
        if note is None or (is_known and self._options.side == "predictions"):
            return
        new = sorted(set(chain.from_iterable(records)) - self._seen, key=str)
        self._seen.update(new)
        note({str(key): first_value(records, key) for key in new})

    def _annotation(self, number: int, record: Record) -> Any:
        if (annotation := record.get(self._shape.annotation)) is not None:
            return annotation
        # Prodigy leaves the field out where there are no mentions.
        is_prodigy = record.get("answer") in ("accept", *NOT_ACCEPTED) or "_input_hash" in record
        if self._shape.offsets and is_prodigy:
            return []
        raise InputError(
            f"{self._place} {number} has no {self._shape.annotation!r}. Give every record the same "
            "fields, with an empty list of spans where there are no mentions."
        )

    def _sentences_of_documents(self, rows: Rows) -> tuple[Rows, list[tuple[int, int]]]:
        """The sentences, and for each its record's index and its own in the record."""
        key, owners = self._shape.tokens or "", list[tuple[int, int]]()
        records, annotations, before = list[Record](), list[Any](), list[int]()
        for row, (record, own) in enumerate(zip(rows.records, rows.annotations, strict=True)):
            sentences, count = record.get(key), 0
            if not isinstance(sentences, list) or not isinstance(own, list):
                raise InputError(
                    f"{rows.where(row)}: give lists of sentences, as the other records do."
                )
            if len(sentences) != len(own):
                raise InputError(
                    f"{rows.where(row)} has {counted(len(sentences), 'sentence')} but annotation "
                    f"for {len(own)}. Give {self._shape.annotation!r} one list per sentence."
                )
            for index, tokens in enumerate(sentences):
                owners.append((row, index))
                records.append({key: tokens})
                before.append(count)
                count += len(tokens) if isinstance(tokens, list) else 0
            annotations += own

        def where(row: int) -> str:
            return f"{rows.where(owners[row][0])}, sentence {owners[row][1]}"

        return Rows(records, annotations, where, before), owners

    def _check_twins(self, corpus: Corpus, rows: Rows) -> None:
        labels = dict(enumerate(self._label_names.get(self._twin or "", ())))
        pairs = []
        for row, (sentence, record) in enumerate(
            zip(corpus.sentences(), rows.records, strict=True)
        ):
            tags, sentence.line = record.get(self._twin or ""), row
            if isinstance(tags, list) and set(map(type, tags)) <= {str, int} and -100 not in tags:
                pairs.append((sentence, [labels.get(tag, tag) for tag in tags]))
        if (found := first_disagreement(pairs)) is None:
            return
        problem = (
            f"{rows.where(found.line)}: {self._shape.annotation!r} and {self._twin!r} mark "
            f"different mentions. Name the field that holds the {self._options.side} with "
            f"{self._options.tag_flag}"
        )
        if self._options.side == "predictions":
            raise InputError(f"{problem}.")
        warn(f"{problem}; {self._shape.annotation!r} is being used.")
        self._twin = None
