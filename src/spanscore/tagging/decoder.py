"""From a model's scores for a sentence's units to its prediction."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from spanscore.annotation.arrays import Array
from spanscore.runs.predictions import OtherAggregations, TextTag, TextTags, TokenTags, text_tags
from spanscore.runs.probabilities import packed
from spanscore.tagging.label_set import LabelSet
from spanscore.tagging.subwords import Encoded

AGGREGATIONS = ("first", "simple", "average", "max")

_DIGITS = 6
_SMALLEST = np.finfo(np.float32).tiny


class Chain(Protocol):
    """A CRF."""

    def decode(self, emissions: Array, may_start: Array, may_follow: Array) -> list[int]: ...

    def marginals(self, emissions: Array, may_start: Array, may_follow: Array) -> Array: ...


@dataclass
class Decoder:
    """`aggregation` applies to a text, whose units are all of its subwords."""

    labels: LabelSet
    aggregation: str = "first"
    crf: Chain | None = None

    def __post_init__(self) -> None:
        self._steps = self.labels.allowed_steps() if self.crf else ()

    def prediction(self, encoded: Encoded, logits: Array) -> TokenTags | TextTags:
        """`logits` has a row per unit."""
        scores = _softmax(logits)
        if encoded.text is None:
            return self._on_tokens(encoded, scores)
        tags, distribution = self._on_text(encoded, scores, self.aggregation)
        if self.crf:
            ranges = encoded.extents(self.aggregation)
            return TextTags(encoded.text, tags, packed(_log(distribution), ranges))
        # A word's label would also speak for the punctuation that a tokenizer joins to it.
        units = [n for n in range(len(scores)) if n not in encoded.blanks]
        of_units = packed(_log(scores[units]), [encoded.ranges[n] for n in units])
        others = None if encoded.words is None else self.others(encoded, logits)
        return TextTags(encoded.text, tags, of_units, others)

    def others(self, encoded: Encoded, logits: Array) -> OtherAggregations:
        """What the other aggregations make of a text."""
        scores, names = _softmax(logits), (n for n in AGGREGATIONS if n != self.aggregation)
        found = {name: self._on_text(encoded, scores, name)[0] for name in names}
        return OtherAggregations(encoded.text or "", found)

    def _on_tokens(self, encoded: Encoded, scores: Array) -> TokenTags:
        labels, sure, distribution = self._choose(scores)
        confidences: list[float | None] = [None] * encoded.size
        for (first, stop), confidence in zip(encoded.ranges, sure, strict=True):
            confidences[first:stop] = [confidence] * (stop - first)
        tags = self.labels.spread(encoded, labels)
        return TokenTags(tags, confidences, packed(_log(distribution), encoded.ranges))

    def _on_text(self, encoded: Encoded, scores: Array, name: str) -> tuple[list[TextTag], Array]:
        if encoded.words and name != "simple":
            scores = _per_word(scores, np.array(encoded.words), name)
        labels, sure, distribution = self._choose(scores)
        tags = map(self.labels.tags.__getitem__, labels)
        return text_tags(encoded.extents(name), tags, sure), distribution

    def _choose(self, scores: Array) -> tuple[list[int], list[float], Array]:
        """Each unit's label, the probability of that label, and those of all labels."""
        if self.crf and len(scores):
            emissions = _log(scores)
            labels = self.crf.decode(emissions, *self._steps)
            scores = self.crf.marginals(emissions, *self._steps)
        else:
            labels = scores.argmax(-1).tolist()
        sure = scores[np.arange(len(labels)), labels].astype(float).round(_DIGITS)
        return labels, sure.tolist(), scores


def _softmax(logits: Array) -> Array:
    exponentials = np.exp(logits - logits.max(-1, keepdims=True))
    return np.asarray(exponentials / exponentials.sum(-1, keepdims=True))


def _per_word(scores: Array, starts: Array, aggregation: str) -> Array:
    if aggregation == "first":
        return np.asarray(scores[starts])
    sizes = np.append(starts[1:], len(scores)) - starts
    if aggregation == "average":
        return np.asarray(np.add.reduceat(scores, starts) / sizes[:, None])
    surest_first = np.lexsort((-scores.max(-1), np.repeat(starts, sizes)))
    return np.asarray(scores[surest_first[starts]])


def _log(probabilities: Array) -> Array:
    return np.asarray(np.log(np.maximum(probabilities, _SMALLEST)))
