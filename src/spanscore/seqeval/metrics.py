"""The functions of `seqeval.metrics`, with the same arguments and the same report text."""

from __future__ import annotations

from dataclasses import astuple
from typing import Any

import numpy as np

from spanscore.errors import choose
from spanscore.scoring.scores import Average, Scores
from spanscore.scoring.tag_input import as_sentences, check_lengths, intern
from spanscore.seqeval.arguments import SeqevalOptions

__all__ = [
    "accuracy_score",
    "classification_report",
    "f1_score",
    "performance_measure",
    "precision_score",
    "recall_score",
]

_AVERAGES = ("micro", "macro", "weighted")


def _measure(name: str, function_name: str) -> Any:
    def function(
        y_true: Any,
        y_pred: Any,
        *,
        average: str | None = "micro",
        suffix: bool = False,
        mode: str | None = None,
        sample_weight: None = None,
        zero_division: str | float = "warn",
        scheme: Any = None,
    ) -> Any:
        if average is not None:
            choose("average", average, _AVERAGES)
        scores = _scores(y_true, y_pred, suffix, mode, sample_weight, zero_division, scheme)
        if average is None:
            return np.array([getattr(score, name) for score in scores.per_type.values()])
        return np.float64(getattr(getattr(scores, average), name))

    function.__name__ = function.__qualname__ = function_name
    function.__doc__ = f"Mention-level {name}; with `average=None`, one per type in sorted order."
    return function


f1_score = _measure("f1", "f1_score")
precision_score = _measure("precision", "precision_score")
recall_score = _measure("recall", "recall_score")


def accuracy_score(y_true: Any, y_pred: Any) -> float:
    """The share of positions with equal tags. They may be of any kind, such as parts of speech."""
    gold, predicted = _flat_tags(y_true, y_pred)
    return int(np.count_nonzero(gold == predicted)) / len(gold) if len(gold) else 0.0


def performance_measure(y_true: Any, y_pred: Any) -> dict[str, int]:
    """Position-wise counts, in which a wrong tag other than O is a false positive alone."""
    gold, predicted = _flat_tags(y_true, y_pred)
    equal, outside = gold == predicted, predicted == 0
    masks = {
        "TP": equal & ~outside,
        "FP": ~equal & ~outside,
        "FN": ~equal & outside,
        "TN": equal & outside,
    }
    return {name: int(np.count_nonzero(mask)) for name, mask in masks.items()}


def classification_report(
    y_true: Any,
    y_pred: Any,
    digits: int = 2,
    suffix: bool = False,
    output_dict: bool = False,
    mode: str | None = None,
    sample_weight: None = None,
    zero_division: str | float = "warn",
    scheme: Any = None,
) -> Any:
    """Scores per type and their averages, as text or, with `output_dict`, as a dictionary."""
    scores = _scores(y_true, y_pred, suffix, mode, sample_weight, zero_division, scheme)

    def row(score: Average, support: int) -> dict[str, Any]:
        return dict(zip(("precision", "recall", "f1-score"), astuple(score), strict=False)) | {
            "support": support
        }

    types = {name: row(score, score.support) for name, score in scores.per_type.items()}
    averages = {
        f"{name} avg": row(getattr(scores, name), scores.micro.support) for name in _AVERAGES
    }
    if output_dict:
        return types | averages
    width = max(digits, *map(len, [*types, *averages]))

    def line(name: str, cells: Any) -> str:
        texts = (f"{cell:.{digits}f}" if isinstance(cell, float) else str(cell) for cell in cells)
        return f"{name:>{width}} " + "".join(f" {text:>9}" for text in texts) + "\n"

    blocks = (
        "".join(line(name, cells.values()) for name, cells in rows.items())
        for rows in (types, averages)
    )
    return "\n".join([line("", averages["micro avg"]), *blocks])


def _scores(y_true: Any, y_pred: Any, *arguments: Any) -> Scores:
    names = ("suffix", "mode", "sample_weight", "zero_division", "scheme")
    return SeqevalOptions.parse(dict(zip(names, arguments, strict=True))).score(y_true, y_pred)


def _flat_tags(y_true: Any, y_pred: Any) -> tuple[Any, Any]:
    """Both sides as codes, with 0 for O. As in seqeval, a side may be one flat list."""
    sides = []
    for side, data in (("references", y_true), ("predictions", y_pred)):
        rows = as_sentences(data, side)
        sides.append(intern([rows] if rows and isinstance(rows[0], (str, int)) else rows, side))
    check_lengths(sides[0].offsets, sides[1].offsets)
    codes: dict[Any, int] = {"O": 0}
    gold, predicted = (
        np.array([codes.setdefault(name, len(codes)) for name in tags.names], int)[tags.ids]
        for tags in sides
    )
    return gold, predicted
