"""The functions of `seqeval.metrics.v1`, which are always strict."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

from spanscore.annotation.arrays import offsets_of
from spanscore.scoring.tag_input import check_lengths
from spanscore.seqeval.arguments import ALL_MEASURES
from spanscore.seqeval.figures import Figures
from spanscore.seqeval.scheme import Entities, Token

__all__ = [
    "AVERAGE_SCORES",
    "PER_CLASS_SCORES",
    "SCORES",
    "check_consistent_length",
    "classification_report",
    "precision_recall_fscore_support",
    "unique_labels",
]

PER_CLASS_SCORES = tuple[list[float], list[float], list[float], list[int]]
AVERAGE_SCORES = tuple[float, float, float, int]
SCORES = PER_CLASS_SCORES | AVERAGE_SCORES


def unique_labels(y_true: Any, y_pred: Any, scheme: type[Token], suffix: bool = False) -> list[str]:
    """The sorted types of the well-formed mentions on either side."""
    gold, predicted = (Entities(side, scheme, suffix).unique_tags for side in (y_true, y_pred))
    return sorted(gold | predicted)


def check_consistent_length(y_true: Sequence[Any], y_pred: Sequence[Any]) -> None:
    if {type(row) for row in (*y_true, *y_pred)} != {list}:
        raise TypeError("y_true and y_pred must each hold a list of tags per sentence.")
    check_lengths(offsets_of(map(len, y_true)), offsets_of(map(len, y_pred)))


def precision_recall_fscore_support(
    y_true: Any,
    y_pred: Any,
    *,
    average: str | None = None,
    warn_for: Collection[str] = ALL_MEASURES,
    beta: float = 1.0,
    sample_weight: None = None,
    zero_division: str | float = "warn",
    scheme: Any = None,
    suffix: bool = False,
    entities_true: Entities | None = None,
    entities_pred: Entities | None = None,
) -> tuple[Any, Any, Any, Any]:
    """With `average=None`, each is an array over the types in sorted order.

    `entities_true` and `entities_pred` stand in for the mentions of their side's tags.
    """
    shared = {"sample_weight": sample_weight, "zero_division": zero_division}
    if entities_true or entities_pred:
        sides = (
            [[(e.start, e.end, e.tag) for e in row] for row in found.entities]
            for found in (
                entities_true or Entities(y_true, scheme, suffix),
                entities_pred or Entities(y_pred, scheme, suffix),
            )
        )
        figures = Figures.of_spans(*sides, **shared)
    else:
        figures = Figures.of_tags(
            y_true, y_pred, mode="strict", scheme=scheme, suffix=suffix, **shared
        )
    return figures.averaged(average, warn_for, beta)


def classification_report(
    y_true: Any,
    y_pred: Any,
    *,
    sample_weight: None = None,
    digits: int = 2,
    output_dict: bool = False,
    zero_division: str | float = "warn",
    suffix: bool = False,
    scheme: Any = None,
) -> Any:
    """Scores per type and their averages, as text or, with `output_dict`, as a dictionary."""
    shared = {"sample_weight": sample_weight, "zero_division": zero_division}
    figures = Figures.of_tags(y_true, y_pred, mode="strict", scheme=scheme, suffix=suffix, **shared)
    return figures.report(digits, output_dict)
