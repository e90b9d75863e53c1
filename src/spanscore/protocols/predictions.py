"""Predictions as a model gave them: tags or spans, on tokens or on a text, or generated text."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from spanscore.annotation.arrays import Array
from spanscore.annotation.corpus import Corpus
from spanscore.annotation.decoding import Decoding
from spanscore.annotation.spans import SpanTable
from spanscore.annotation.tags import Tags
from spanscore.errors import InputError
from spanscore.formats.records.rows import read_unplaced
from spanscore.generated.policy import Policy
from spanscore.protocols.evaluation import Evaluation, Variants, reference_mentions
from spanscore.protocols.on_text import (
    OTHER_AGGREGATIONS,
    TEXT_SPANS,
    TEXT_TAGS,
    character_spans,
    is_on_text,
    placed_on,
    tags_on_text,
)
from spanscore.protocols.protocol import Protocol
from spanscore.scoring.options import Options
from spanscore.scoring.span_input import read_span_row
from spanscore.scoring.tag_input import check_lengths

Raw = Mapping[str, Any]
Chunk = tuple[Corpus, Sequence[Raw]]

PREDICTION_KEYS = {"tags", "raw_spans", "output", TEXT_TAGS, TEXT_SPANS}


def _confidences(raws: Sequence[Raw], source: str) -> Array | None:
    """A run that 1.0.0 began has none for its first sentences."""
    if not any("confidences" in raw for raw in raws):
        return None
    rows = [raw.get("confidences") or [None] * len(raw.get("tags", ())) for raw in raws]
    with suppress(TypeError, ValueError):
        if all(len(row) == len(raw.get("tags", ())) for row, raw in zip(rows, raws, strict=True)):
            return np.array([value for row in rows for value in row], float)
    raise InputError(f"{source} does not have one confidence per tag. Copy the run folder again.")


class RawReader:
    """Turns chunks of raw predictions into corpora. `aggregation` is one of the others."""

    def __init__(
        self,
        protocol: Protocol,
        options: Options,
        policy: Policy | None,
        aggregation: str | None = None,
    ) -> None:
        self.protocol, self.options, self.aggregation = protocol, options, aggregation
        self.outputs = None
        if policy is not None:
            from spanscore.generated.output_reader import OutputReader

            self.outputs = OutputReader(policy, options)

    def read(self, gold: Corpus, raws: Sequence[Raw], source: str = "") -> Corpus:
        if self.outputs is not None:
            gold_spans = reference_mentions(gold, self.protocol, self.options)
            return self.outputs.read(gold, raws, gold_spans)
        if self.aggregation:
            raws = [tags_on_text(r["text"], r[OTHER_AGGREGATIONS][self.aggregation]) for r in raws]
        # A sentence without tokens may have no prediction, which fits with tags and with spans.
        if all(
            isinstance(raw.get("tags"), list)
            for raw, size in zip(raws, np.diff(gold.offsets), strict=True)
            if size
        ):
            tags = Tags.from_rows([raw.get("tags", ()) for raw in raws])
            check_lengths(gold.offsets, tags.offsets)
            confidence = _confidences(raws, gold.source)
            return Corpus(source, gold.offsets, replace(tags, confidence=confidence))
        if any("tags" in raw for raw in raws):
            raise InputError("Some predictions are tags and some are spans. Give one of the two.")
        rows = [read_span_row(raw.get("raw_spans", []), source) for raw in raws]
        loose = [read_unplaced(raw.get("raw_unplaced", []), source) for raw in raws]
        decoding = None
        if any(map(is_on_text, raws)):
            found, decoding = character_spans(raws, self.options, gold.source)
            for index, (tokens, raw) in enumerate(zip(gold.tokens(), raws, strict=True)):
                if spans := found[index]:
                    rows[index], loose[index] = placed_on(tokens, raw["text"], spans, gold.source)
        return Corpus(source, gold.offsets, SpanTable.from_rows(rows, loose), decoding=decoding)

    def evaluate(self, chunks: Iterable[Chunk], keep_text: bool) -> Evaluation:
        needs_text = keep_text or self.protocol.removes_spaces or self.options.needs_text
        golds, predictions, held = [], [], []
        for gold, raws in chunks:
            predictions.append(self.read(gold, raws))
            golds.append(gold if needs_text else gold.without_text())
            if keep_text and (
                predictions[-1].decoding or any(OTHER_AGGREGATIONS in r for r in raws)
            ):
                held.append((gold, raws))
        gold = Corpus.join(golds)
        readings = [part.decoding for part in predictions if part.decoding]
        predicted = replace(
            Corpus.join(predictions),
            source=gold.source,
            lines=gold.lines,
            line_word=gold.line_word,
            decoding=Decoding.join(readings, "predictions", self.options.repair)
            if readings
            else None,
        )
        variants = None
        if len(held) == len(golds):
            variants = Variants(partial(stored_aggregations, held), partial(_read_again, held))
        return Evaluation(gold, predicted, self.protocol, self.options, self.outputs, variants)


def stored_aggregations(chunks: Iterable[Chunk]) -> list[str]:
    """Those that every sentence has."""
    stored = [tuple(raw.get(OTHER_AGGREGATIONS, ())) for _, raws in chunks for raw in raws]
    return [name for name in stored[0] if all(name in own for own in stored)]


def _read_again(
    chunks: Sequence[Chunk], protocol: Protocol, options: Options, aggregation: str | None
) -> Evaluation:
    return RawReader(protocol, options, None, aggregation).evaluate(chunks, keep_text=True)
