"""Precision, recall and F1 from summed outcomes.

Outcomes lie along the last axis and types along the one before, so that the same code scores one
test set or a stack of resampled ones.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from spanscore.annotation.arrays import Array
from spanscore.scoring.counts import FN, FP, PARTIAL, TP
from spanscore.scoring.options import UNTYPED_MATCHES, Options

MEASURES = ("precision", "recall", "f1")


@dataclass(frozen=True)
class Averaging:
    """Each method returns precision, recall and F1 along the last axis."""

    options: Options
    types: tuple[str, ...]

    def per_type(self, outcomes: Array) -> Array:
        matched = outcomes[..., TP] + outcomes[..., PARTIAL]
        credit = outcomes[..., TP] + outcomes[..., PARTIAL] / 2
        precision = self._divide(credit, matched + outcomes[..., FP])
        recall = self._divide(credit, matched + outcomes[..., FN])
        total = precision + recall
        f1 = 2 * precision * recall / np.where(total > 0, total, 1)
        return np.stack([precision, recall, f1], axis=-1)

    def micro(self, outcomes: Array) -> Array:
        return self.per_type(outcomes.sum(axis=-2))

    def macro(self, outcomes: Array) -> Array:
        if self.options.types is not None:
            listed = np.array([name in self.options.listed_types for name in self.types], bool)
            counted = np.broadcast_to(listed, outcomes.shape[:-1])
        elif self.options.macro_over == "references":
            counted = support(outcomes) > 0
        else:
            counted = outcomes.sum(axis=-1) > 0
        return self._mean(outcomes, counted)

    def weighted(self, outcomes: Array) -> Array:
        return self._mean(outcomes, support(outcomes))

    def _mean(self, outcomes: Array, weights: Array) -> Array:
        micro = self.micro(outcomes)
        if self.options.match in UNTYPED_MATCHES:
            return micro
        total = weights.sum(axis=-1)[..., None]
        # Summing along the last axis rounds as numpy.average does, and so as seqeval does.
        terms = np.swapaxes(self.per_type(outcomes), -1, -2) * weights[..., None, :]
        mean = np.ascontiguousarray(terms).sum(axis=-1) / np.where(total > 0, total, 1)
        return np.where(total > 0, mean, micro)

    def _divide(self, part: Array, whole: Array) -> Array:
        return np.where(whole > 0, part / np.where(whole > 0, whole, 1), self.options.zero_division)


def support(outcomes: Array) -> Array:
    return np.asarray(outcomes[..., TP] + outcomes[..., PARTIAL] + outcomes[..., FN])
