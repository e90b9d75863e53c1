"""Which predictions are scored: those that are sure enough and, under some protocols, flat."""

from __future__ import annotations

from bisect import bisect_left, insort

import numpy as np

from spanscore.annotation.arrays import Array
from spanscore.annotation.span_table import SpanTable
from spanscore.annotation.wording import Wording
from spanscore.errors import InputError, counted, setting
from spanscore.scoring.options import Options

# A mean of float32 probabilities can pass 1 by this much.
_ROUNDING = 1e-6


def selected(predictions: SpanTable, options: Options, wording: Wording | None) -> SpanTable:
    if options.threshold:
        # A protocol's own threshold takes predictions without confidences as already cut.
        needs_all = "threshold" in options.stated
        by_type, for_all = options.type_thresholds, options.threshold
        of_types = [by_type.get(name, 0) if by_type else for_all for name in predictions.types]
        thresholds = np.array(of_types, float)[predictions.type]
        rows = np.flatnonzero(thresholds)
        known = confidences(predictions.take(rows), setting("threshold"), needs_all)
        unsure = rows[known < thresholds[rows]]
        predictions = predictions.take(np.delete(np.arange(len(predictions)), unsure))
    if options.is_flat:
        measured = wording.in_characters(predictions) if wording else predictions
        predictions = predictions.take(_without_overlaps(measured))
    return predictions


def confidences(predictions: SpanTable, purpose: str, needs_all: bool = True) -> Array:
    values = predictions.confidence
    values = np.full(len(predictions), np.nan) if values is None else values
    missing = np.flatnonzero(np.isnan(values))
    if needs_all and len(missing):
        found = (
            "these have none"
            if len(missing) == len(values)
            else f"{len(missing):,} of {counted(len(values), 'prediction')} have none, the first "
            f"in sentence {predictions.sentence[missing[0]]}"
        )
        raise InputError(
            f"{purpose} needs a confidence on each predicted mention, and {found}. Give the "
            "predictions as spans that each have a 'confidence' or 'score' from 0 to 1, or run "
            "the model with `spanscore run`, which stores a tagger's confidences. Plain tags, "
            "generated text and runs made by spanscore 1.0.0 have none."
        )
    for row in np.flatnonzero((values < 0) | (values > 1 + _ROUNDING))[:1]:
        raise InputError(
            f"predictions, sentence {predictions.sentence[row]}: a span has the confidence "
            f"{values[row]:g}, but {purpose} needs numbers from 0 to 1. Divide percentages by "
            "100, and turn logits into probabilities."
        )
    return np.asarray(np.minimum(values, 1))


def _without_overlaps(spans: SpanTable) -> Array:
    """Keeps the surest mention first, as GLiNER's decoder does, and of equals the longest."""
    kept = np.ones(len(spans), bool)
    rows = np.flatnonzero(spans.start < spans.end)
    spans = spans.take(rows)
    start, end = spans.on_one_line()
    if np.all(start[1:] >= end[:-1]):
        return kept
    doubt = np.zeros(len(rows)) if spans.confidence is None else -spans.confidence
    order = np.lexsort((spans.start - spans.end, doubt, spans.sentence))
    fragments, sentences = spans.fragments(), spans.sentence.tolist()
    taken: list[tuple[int, int, int]] = []
    for row in order.tolist():
        pieces = [(sentences[row], start, end) for start, end in fragments[row]]
        if any(_overlaps(taken, *piece) for piece in pieces):
            kept[rows[row]] = False
        else:
            for piece in pieces:
                insort(taken, piece)
    return kept


def _overlaps(taken: list[tuple[int, int, int]], sentence: int, start: int, end: int) -> bool:
    at = bisect_left(taken, (sentence, end))
    return bool(at) and taken[at - 1][0] == sentence and taken[at - 1][2] > start
