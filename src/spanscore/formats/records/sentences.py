"""Turns records, from JSON, Parquet or a `datasets` object, into chunks of sentences."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from spanscore.annotation.corpus import Corpus, Sentence
from spanscore.annotation.decoding import decode_leniently
from spanscore.annotation.encoding import encode
from spanscore.annotation.span_table import SpanTable
from spanscore.annotation.tags import Tags
from spanscore.errors import InputError, counted, warn
from spanscore.formats.infer.verdicts import note_withdrawn
from spanscore.formats.plan import ReadPlan
from spanscore.formats.records.borrowing import with_reference_text
from spanscore.formats.records.metadata import names_in, other_fields
from spanscore.formats.records.rows import CUT_FROM, RowReader, Rows
from spanscore.formats.records.stream import Batch, Record, in_batches


def read(plan: ReadPlan) -> Iterator[Corpus]:
    if plan.records is None or plan.shape is None:
        return  # there is no record
    batches = plan.records.batches()
    if withdrawn := plan.withdrawn.places:
        if plan.withdrawn.reason and not (plan.paired and plan.side == "predictions"):
            left_out = counted(len(withdrawn), "task")
            warn(f"{plan.source}: left out {left_out} {plan.withdrawn.reason}.")
        batches = in_batches(pair for at, pair in enumerate(plan.records) if at not in withdrawn)
    if plan.shape.borrows_text:
        batches = with_reference_text(batches, plan)
    reader = _RecordReader(plan)
    yield from filter(None, map(reader.read, batches))
    note_withdrawn(reader.rows.withdrawn, plan)


class _RecordReader:
    def __init__(self, plan: ReadPlan) -> None:
        assert plan.records and plan.shape
        self._plan, self._shape, self._label_names = plan, plan.shape, plan.records.label_names
        self._line_word, self._place = plan.records.word, f"{plan.source}, {plan.records.word}"
        self.rows = RowReader(plan, self._label_names.get(plan.shape.annotation, []))
        self._twin = plan.shape.twin

    def read(self, batch: Batch) -> Corpus | None:
        shape, (numbers, records) = self._shape, batch
        annotations = [record.get(shape.annotation) for record in records]
        if None in annotations:
            raise InputError(
                f"{self._place} {numbers[annotations.index(None)]} has no {shape.annotation!r}. "
                "Give every record the same fields, with an empty list of spans where there are "
                "no mentions. If an annotator did not see it, use spanscore agree."
            )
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
        corpus = self.rows.read(rows)
        if self._twin:
            self._check_twins(corpus, rows)
        fields: list[dict[str, Any] | None] | None = None
        if self._plan.keeps_fields:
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

    def _sentences_of_documents(self, rows: Rows) -> tuple[Rows, list[tuple[int, int]]]:
        """The sentences, and for each its record's index and its own in the record."""
        key, owners = self._shape.tokens or "", list[tuple[int, int]]()
        records, annotations, before = list[Record](), list[Any](), list[int]()
        for row, (record, lists) in enumerate(zip(rows.records, rows.annotations, strict=True)):
            sentences, count = record.get(key), 0
            if not isinstance(sentences, list) or not isinstance(lists, list):
                raise InputError(
                    f"{rows.where(row)}: give lists of sentences, as the other records do."
                )
            if len(sentences) != len(lists):
                raise InputError(
                    f"{rows.where(row)} has {counted(len(sentences), 'sentence')} but annotation "
                    f"for {len(lists)}. Give {self._shape.annotation!r} one list per sentence."
                )
            for index, tokens in enumerate(sentences):
                owners.append((row, index))
                records.append({key: tokens})
                before.append(count)
                count += len(tokens) if isinstance(tokens, list) else 0
            annotations += lists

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
        if (found := _first_disagreement(pairs)) is None:
            return
        problem = (
            f"{rows.where(found.line)}: {self._shape.annotation!r} and {self._twin!r} mark "
            f"different mentions. Name the field that holds the {self._plan.side} with "
            f"{self._plan.tag_flag}"
        )
        if self._plan.side == "predictions":
            raise InputError(f"{problem}.")
        warn(f"{problem}; {self._shape.annotation!r} is being used.")
        self._twin = None


def _first_disagreement(pairs: Sequence[tuple[Sentence, list[Any]]]) -> Sentence | None:
    """The first sentence whose tags mark other mentions than its spans.

    If only one of them was edited, or filled with predictions, the other gives a wrong score.
    """
    # Tags can show only one layer of nested spans, and it is not known which.
    pairs = [(row, tags) for row, tags in pairs if len(tags) == len(row.tokens) and _is_flat(row)]
    if not pairs:
        return None
    spans = SpanTable.from_rows([row.spans for row, _ in pairs])
    tags = Tags.from_rows([tags for _, tags in pairs])
    if not all(isinstance(name, str) for name in tags.names):
        # An id without a name means what the spans say where it first occurs.
        expected = encode(spans, tags.offsets)
        names: dict[int, str] = {}
        for tag_id, other in zip(tags.ids.tolist(), expected.ids.tolist(), strict=True):
            names.setdefault(tag_id, expected.names[other])
        tags = Tags(
            tags.ids, tuple(names.get(i, "O") for i in range(len(tags.names))), tags.offsets
        )
    try:
        marked = decode_leniently(tags, "tags").rows()
    except InputError:
        return None  # these are not entity tags
    rows = zip(pairs, marked, spans.rows(), strict=True)
    return next((row for (row, _), found, said in rows if found != said), None)


def _is_flat(sentence: Sentence) -> bool:
    spans = sorted(set(sentence.spans))
    if any(len(span.fragments) > 1 for span in spans):
        return False
    return all(left.end <= right.start for left, right in pairwise(spans))
