"""Predictions as a model gave them: `tags`, `raw_spans`, or generated `output`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from spanscore.annotation.corpus import Corpus
from spanscore.annotation.spans import Span, SpanTable
from spanscore.annotation.tags import Tags
from spanscore.errors import InputError
from spanscore.formats.records.rows import read_unplaced
from spanscore.formats.writing import span_records
from spanscore.generated.output_reader import OutputReader, check_outputs
from spanscore.generated.policy import Policy
from spanscore.protocols.evaluation import Evaluation, reference_mentions
from spanscore.protocols.protocol import Protocol
from spanscore.scoring.options import Options
from spanscore.scoring.span_input import read_span_row
from spanscore.scoring.tag_input import check_lengths

Raw = Mapping[str, Any]


def raw_spans(spans: list[Span], loose: list[Span]) -> Raw:
    return {"raw_spans": span_records(spans), "raw_unplaced": unplaced_records(loose)}


def unplaced_records(loose: Iterable[Span]) -> list[dict[str, Any]]:
    return [
        {"label": label, **({"touches": [start, end]} if start < end else {})}
        for start, end, label in loose
    ]


class RawReader:
    """Turns chunks of raw predictions into corpora."""

    def __init__(self, protocol: Protocol, options: Options, policy: Policy | None) -> None:
        self.protocol, self.options = protocol, options
        self.outputs = None if policy is None else OutputReader(policy, options)

    def read(self, gold: Corpus, raws: Sequence[Raw], source: str = "") -> Corpus:
        if self.outputs is not None:
            check_outputs([raw.get("output") for raw in raws])
            gold_spans = reference_mentions(gold, self.protocol, self.options)
            return self.outputs.read(gold, raws, gold_spans)
        if all(isinstance(raw.get("tags"), list) for raw in raws if raw):
            tags = Tags.from_rows([raw.get("tags", ()) for raw in raws])
            check_lengths(gold.offsets, tags.offsets)
            return Corpus(source, gold.offsets, tags)
        if any("tags" in raw for raw in raws):
            raise InputError("Some predictions are tags and some are spans. Give one of the two.")
        rows = [read_span_row(raw.get("raw_spans", []), source) for raw in raws]
        loose = [read_unplaced(raw.get("raw_unplaced", []), source) for raw in raws]
        return Corpus(source, gold.offsets, SpanTable.from_rows(rows, loose))

    def evaluate(
        self, chunks: Iterable[tuple[Corpus, Sequence[Raw]]], keep_text: bool
    ) -> Evaluation:
        keep_text = keep_text or self.protocol.removes_spaces or self.options.needs_text
        golds, predictions = [], []
        for gold, raws in chunks:
            predictions.append(self.read(gold, raws))
            golds.append(gold if keep_text else gold.without_text())
        gold, predicted = Corpus.join(golds), Corpus.join(predictions)
        predicted = replace(
            predicted, source=gold.source, lines=gold.lines, line_word=gold.line_word
        )
        return Evaluation(gold, predicted, self.protocol, self.options, self.outputs)
