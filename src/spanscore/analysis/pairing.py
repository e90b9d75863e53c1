"""The one pairing behind error kinds, the confusion matrix and the error browser."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from spanscore.annotation.arrays import Array
from spanscore.annotation.spans import SpanTable, share_types
from spanscore.scoring.matching import pair_equal, pair_overlapping, unpaired

KINDS = ("correct", "wrong_type", "wrong_boundary", "wrong_both", "missed", "spurious")
CORRECT, WRONG_TYPE, WRONG_BOUNDARY, WRONG_BOTH, MISSED, SPURIOUS = range(len(KINDS))

_STAGES = (
    (CORRECT, pair_equal, True),
    (WRONG_TYPE, pair_equal, False),
    (WRONG_BOUNDARY, pair_overlapping, True),
    (WRONG_BOTH, pair_overlapping, False),
)


@dataclass(frozen=True, eq=False)
class Pairing:
    """A row per pair or lone mention: its kind, and its row on each side or -1."""

    references: SpanTable
    predictions: SpanTable
    kind: Array
    reference: Array
    prediction: Array

    @classmethod
    def of(cls, references: SpanTable, predictions: SpanTable) -> Pairing:
        references, predictions = share_types(references, predictions)
        gold, predicted = np.arange(len(references)), np.arange(len(predictions))
        found = []
        for kind, pair, typed in _STAGES:
            left, right = pair(references.take(gold), predictions.take(predicted), typed)
            found.append((np.full(len(left), kind), gold[left], predicted[right]))
            gold = gold[unpaired(len(gold), left)]
            predicted = predicted[unpaired(len(predicted), right)]
        found.append((np.full(len(gold), MISSED), gold, np.full(len(gold), -1)))
        found.append((np.full(len(predicted), SPURIOUS), np.full(len(predicted), -1), predicted))
        return cls(references, predictions, *map(np.concatenate, zip(*found, strict=True)))

    def types(self) -> tuple[Array, Array]:
        """Each row's reference and predicted type id, or -1."""
        return (
            np.append(self.references.type, -1)[self.reference],
            np.append(self.predictions.type, -1)[self.prediction],
        )

    def sentences(self) -> Array:
        return np.asarray(
            np.maximum(
                np.append(self.references.sentence, -1)[self.reference],
                np.append(self.predictions.sentence, -1)[self.prediction],
            )
        )

    def correct(self) -> tuple[Array, Array]:
        """Whether each reference, and each prediction, has an exact match."""
        found, right = np.zeros(len(self.references), bool), np.zeros(len(self.predictions), bool)
        found[self.reference[self.kind == CORRECT]] = True
        right[self.prediction[self.kind == CORRECT]] = True
        return found, right
