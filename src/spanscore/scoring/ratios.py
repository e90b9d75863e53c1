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
F1 = MEASURES.index("f1")


def f_score(precision: Array | float, recall: Array | float, beta: float = 1) -> Array:
    total = beta**2 * precision + recall
    return np.asarray((1 + beta**2) * precision * recall / np.where(total > 0, total, 1))


def f_name(beta: float) -> str:
    return f"F{beta:g}"


@dataclass(frozen=True)
class Averaging:
    """Each method returns the `measures` along the last axis. The last is the main one."""

    options: Options
    types: tuple[str, ...]

    @property
    def measures(self) -> tuple[str, ...]:
        return MEASURES if self.options.beta == 1 else (*MEASURES, "f_beta")

    def per_type(self, outcomes: Array) -> Array:
        matched = outcomes[..., TP] + outcomes[..., PARTIAL]
        credit = outcomes[..., TP] + outcomes[..., PARTIAL] / 2
        precision = self._divide(credit, matched + outcomes[..., FP])
        recall = self._divide(credit, matched + outcomes[..., FN])
        f_scores = (f_score(precision, recall, b) for b in dict.fromkeys((1, self.options.beta)))
        return np.stack([precision, recall, *f_scores], axis=-1)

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
