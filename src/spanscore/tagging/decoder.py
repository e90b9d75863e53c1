"""From a model's scores for a sentence's units to its raw prediction."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from spanscore.annotation.arrays import Array
from spanscore.protocols.distributions import DISTRIBUTION, packed
from spanscore.protocols.on_text import OTHER_AGGREGATIONS, TextTag, tags_on_text, text_tags
from spanscore.protocols.predictions import Raw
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

    def raw(self, encoded: Encoded, logits: Array) -> Raw:
        """`logits` has a row per unit."""
        scores = _softmax(logits)
        if encoded.text is None:
            return self._on_tokens(encoded, scores)
        tags, distribution = self._on_text(encoded, scores, self.aggregation)
        raw = tags_on_text(encoded.text, tags)
        if self.crf:
            raw[DISTRIBUTION] = packed(_log(distribution), encoded.extents(self.aggregation))
            return raw
        # A word's label would also speak for the punctuation that a tokenizer joins to it.
        units = [n for n in range(len(scores)) if n not in encoded.blanks]
        raw[DISTRIBUTION] = packed(_log(scores[units]), [encoded.ranges[n] for n in units])
        return raw if encoded.words is None else {**raw, **self.others(encoded, logits)}

    def others(self, encoded: Encoded, logits: Array) -> Raw:
        """What the other aggregations make of a text."""
        scores, names = _softmax(logits), (n for n in AGGREGATIONS if n != self.aggregation)
        found = {name: self._on_text(encoded, scores, name)[0] for name in names}
        return {"text": encoded.text, OTHER_AGGREGATIONS: found}

    def _on_tokens(self, encoded: Encoded, scores: Array) -> Raw:
        labels, sure, distribution = self._choose(scores)
        confidences: list[float | None] = [None] * encoded.size
        for (first, stop), confidence in zip(encoded.ranges, sure, strict=True):
            confidences[first:stop] = [confidence] * (stop - first)
        return {
            "tags": self.labels.spread(encoded, labels),
            "confidences": confidences,
            DISTRIBUTION: packed(_log(distribution), encoded.ranges),
        }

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
