"""Precision, recall and F1 from summed outcomes.

Outcomes lie along the last axis and types along the one before, so that the same code scores one
test set or a stack of resampled ones.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from spanscore.annotation.arrays import Array
from spanscore.scoring.counts import FN, FP, OUTCOMES, PARTIAL, TP
from spanscore.scoring.options import UNTYPED_MATCHES, Options

MEASURES = ("precision", "recall", "f1")
F1 = MEASURES.index("f1")
AVERAGES = ("micro", "macro", "weighted")


def f_score(precision: Any, recall: Any, beta: float = 1) -> Any:
    """Of numbers, or of arrays."""
    total = beta**2 * precision + recall
    return (1 + beta**2) * precision * recall / (total + (total == 0))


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

    def ratios(self, outcomes: Any) -> list[Any]:
        """The measures of `outcomes[TP]` and the others, which are numbers or arrays."""
        matched, credit = outcomes[TP] + outcomes[PARTIAL], outcomes[TP] + outcomes[PARTIAL] / 2
        precision = self._divide(credit, matched + outcomes[FP])
        recall = self._divide(credit, matched + outcomes[FN])
        betas = dict.fromkeys((1, self.options.beta))
        return [precision, recall, *(f_score(precision, recall, beta) for beta in betas)]

    def per_type(self, outcomes: Array) -> Array:
        return np.stack(self.ratios([outcomes[..., kind] for kind in range(OUTCOMES)]), axis=-1)

    def micro(self, outcomes: Array) -> Array:
        return self.per_type(outcomes.sum(axis=-2))

    def macro(self, outcomes: Array) -> Array:
        return self._mean(outcomes, self.weights("macro", outcomes))

    def weighted(self, outcomes: Array) -> Array:
        return self._mean(outcomes, self.weights("weighted", outcomes))

    def weights(self, average: str, outcomes: Array) -> Array:
        """Each type's weight in the macro or the weighted average."""
        if average == "weighted":
            return support(outcomes)
        if self.options.types is not None:
            listed = np.array([name in self.options.listed_types for name in self.types], bool)
            return np.broadcast_to(listed, outcomes.shape[:-1])
        if self.options.macro_over == "references":
            return support(outcomes) > 0
        return np.asarray(outcomes.sum(axis=-1) > 0)

    def _mean(self, outcomes: Array, weights: Array) -> Array:
        if self.options.match in UNTYPED_MATCHES:
            return self.micro(outcomes)
        total = weights.sum(axis=-1)[..., None]
        # Summing along the last axis rounds as numpy.average does, and so as seqeval does.
        terms = np.swapaxes(self.per_type(outcomes), -1, -2) * weights[..., None, :]
        mean = np.ascontiguousarray(terms).sum(axis=-1) / np.where(total > 0, total, 1)
        return np.asarray(mean) if total.all() else np.where(total > 0, mean, self.micro(outcomes))

    def _divide(self, part: Any, whole: Any) -> Any:
        is_undefined = whole == 0  # and then `part` is 0 too
        return (part + self.options.zero_division * is_undefined) / (whole + is_undefined)


def support(outcomes: Array) -> Array:
    return np.asarray(outcomes[..., TP] + outcomes[..., PARTIAL] + outcomes[..., FN])
