"""How far confidences can be trusted, and what each threshold would score."""

from __future__ import annotations

import json
import shlex
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np

from spanscore.annotation.arrays import Array, run_starts
from spanscore.errors import setting
from spanscore.scoring.matching import gains
from spanscore.scoring.mentions import ComparedMentions
from spanscore.scoring.options import UNTYPED_MATCHES
from spanscore.scoring.ratios import f_name, f_score
from spanscore.scoring.selection import confidences
from spanscore.settings import SHARE
from spanscore.tables import Cell, Figure, Table, Tabular, decimal, percent

_BINS = 10
_TARGETS = (0.5, 0.8, 0.9, 0.95, 0.99)
_TIE = 1e-12
_ABBREVIATIONS = "AP is average precision, and ECE the expected calibration error."
NOTE = (
    "A threshold that is chosen on the scored data flatters it. Choose it on the dev split, "
    "and report the test split's score at that threshold."
)


@dataclass(frozen=True)
class Point:
    """The micro scores of the `predictions` whose confidence is at least `threshold`."""

    threshold: float
    precision: float
    recall: float
    f1: float
    predictions: int


@dataclass(frozen=True)
class Bin:
    """The mean confidence and the share of right predictions, over `(low, high]`."""

    low: float
    high: float
    predictions: int
    confidence: float
    accuracy: float


@dataclass(frozen=True, eq=False, repr=False)
class Calibration(Tabular):
    """The precision-recall curve, and how far the confidences can be trusted.

    The figures are micro averages. One that needs a prediction is `None` where there is none.

    Attributes:
        references: The number of reference mentions.
        beta: The weight of recall in the F-score that `best` maximises.
        per_type: The same figures for each type.
        signature: How the predictions were scored.
    """

    references: int
    _confidence: Array  # falling
    _added: Array
    _credit: Array
    beta: float = 1.0
    per_type: Mapping[str, Calibration] = field(default_factory=dict)
    signature: str = ""

    @property
    def predictions(self) -> int:
        """The number of predicted mentions."""
        return len(self._confidence)

    @cached_property
    def curve(self) -> tuple[Point, ...]:
        """A point per distinct confidence, from the highest down."""
        return tuple(map(Point, *(column.tolist() for column in self._columns.values())))

    @property
    def average_precision(self) -> float:
        """The sum over the curve of precision times the gain in recall."""
        gained = np.diff(self._columns["recall"], prepend=0)
        return float((self._columns["precision"] * gained).sum())

    @property
    def brier(self) -> float | None:
        """The mean squared gap between a prediction's confidence and its credit."""
        return float(np.mean((self._confidence - self._credit) ** 2)) if self.predictions else None

    @property
    def ece(self) -> float | None:
        """The expected calibration error: the mean gap between confidence and accuracy."""
        gaps = (band.predictions * abs(band.confidence - band.accuracy) for band in self.bins)
        return sum(gaps) / self.predictions if self.predictions else None

    @cached_property
    def bins(self) -> tuple[Bin, ...]:
        """Those of ten equal bins that hold a prediction."""
        index = np.searchsorted(np.arange(1, _BINS) / _BINS, self._confidence)
        sizes, sure, right = (
            np.bincount(index, weights, _BINS).tolist()
            for weights in (None, self._confidence, self._credit)
        )
        return tuple(
            Bin(at / _BINS, (at + 1) / _BINS, size, sure[at] / size, right[at] / size)
            for at, size in enumerate(sizes)
            if size
        )

    @cached_property
    def best(self) -> Point | None:
        """The point with the highest F1, or F-beta. Of equal ones, the highest threshold."""
        return self._best(f_score(self._columns["precision"], self._columns["recall"], self.beta))

    @property
    def best_threshold(self) -> float | None:
        """The threshold of `best`."""
        return self.best.threshold if self.best else None

    @property
    def best_thresholds(self) -> dict[str, float]:
        """The best threshold of each type that has a prediction, as `threshold=` takes them."""
        return {name: part.best.threshold for name, part in self.per_type.items() if part.best}

    @property
    def best_f1(self) -> float:
        """The F1 of `best`."""
        return self.best.f1 if self.best else 0.0

    def precision_at(self, recall: float) -> Point | None:
        """The most precise point with at least this recall, or `None` if none reaches it."""
        reaches = self._columns["recall"] >= SHARE.check("recall", recall)
        return self._best(np.where(reaches, self._columns["precision"], -1))

    def recall_at(self, precision: float) -> Point | None:
        """The point of highest recall with at least this precision, or `None`."""
        reaches = self._columns["precision"] >= SHARE.check("precision", precision)
        return self._best(np.where(reaches, self._columns["recall"], -1))

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints under `calibration`."""
        return self._figures() | {
            "per_type": {name: part._figures() for name, part in self.per_type.items()},
            "best_thresholds": self.best_thresholds,
            "note": NOTE,
            "signature": self.signature,
        }

    def tables(self) -> list[Table]:
        """The figures of each type, the best thresholds for usual targets, and the bins."""

        def row(name: str, part: Calibration) -> list[Cell]:
            errors = map(decimal, (part.ece, part.brier))
            best = (*part._cells(part.best), percent(part._best_f))
            return [name, percent(part.average_precision), *errors, *best, part.references]

        point = ["threshold", "precision", "recall"]
        summary = Table(
            ["type", "AP", "ECE", "Brier", *point, f"best {f_name(self.beta)}", "support"],
            [row(name, part) for name, part in self.per_type.items()],
            [row("micro", self)],
            "Calibration",
            [_ABBREVIATIONS, *self._flag_notes(), NOTE],
        )
        targets: list[list[Cell]] = [
            [f"{name} {target:.0%}", *self._cells(found)]
            for name, find in (("recall", self.precision_at), ("precision", self.recall_at))
            for target in _TARGETS
            if (found := find(target))
        ]
        bins: list[list[Cell]] = [
            [
                f"{b.low:.1f} to {b.high:.1f}",
                b.predictions,
                *map(percent, (b.confidence, b.accuracy)),
            ]
            for b in self.bins
        ]
        others = (
            Table(["at least", *point], targets, title="The best threshold for a target"),
            Table(["confidence", "predictions", "mean", "right"], bins, title="Reliability"),
        )
        return [summary, *(table for table in others if table.rows)]

    @cached_property
    def _columns(self) -> dict[str, Array]:
        last = np.flatnonzero(run_starts(self._confidence[::-1])[::-1])
        credit = np.cumsum(self._added)[last]
        precision, recall = credit / (last + 1), credit / max(self.references, 1)
        return {
            "threshold": self._confidence[last],
            "precision": precision,
            "recall": recall,
            "f1": f_score(precision, recall),
            "predictions": last + 1,
        }

    def _best(self, merit: Array) -> Point | None:
        if merit.max(initial=-1) < 0:
            return None
        at = np.argmax(merit >= merit.max() - _TIE)
        return Point(*(column[at].item() for column in self._columns.values()))

    @property
    def _best_f(self) -> float:
        return float(f_score(self.best.precision, self.best.recall, self.beta)) if self.best else 0

    def _cells(self, point: Point | None) -> list[Cell]:
        if point is None:
            return [decimal(None)] * 3
        shown = threshold_figure(point.threshold, self._confidence)
        return [shown, percent(point.precision), percent(point.recall)]

    def _flag_notes(self) -> list[str]:
        shown = {
            name: threshold_figure(threshold, self.per_type[name]._confidence)
            for name, threshold in self.best_thresholds.items()
        }
        value = ",".join(f"{name}={threshold}" for name, threshold in shown.items())
        if any("," in name or "=" in name or name.startswith("{") for name in shown):
            value = json.dumps({name: float(threshold) for name, threshold in shown.items()})
        return [f"For each type's best: --threshold {shlex.quote(value)}"] if shown else []

    def _figures(self) -> dict[str, Any]:
        names = ("average_precision", "ece", "brier", "best_threshold", "best_f1")
        return {
            **{name: getattr(self, name) for name in (*names, "references", "predictions")},
            **({} if self.beta == 1 else {"best_f_beta": self._best_f}),
            "curve": [dict(vars(point)) for point in self.curve],
            "bins": list(map(asdict, self.bins)),
        }


def curve_columns(calibration: Calibration) -> dict[str, Array]:
    """The curve as an array for each field of `Point`."""
    return calibration._columns


def threshold_figure(threshold: float, confidences: Array) -> Figure:
    """The threshold rounded down, and only as far as keeps the same predictions."""
    below = confidences[confidences < threshold].max(initial=-1)
    whole, _, digits = np.format_float_positional(threshold).partition(".")
    cuts = (f"{whole}.{digits[:size]:0<4}" for size in count(4))
    return Figure(next(cut for cut in cuts if float(cut) > below), threshold)


def calibrate(mentions: ComparedMentions, signature: str) -> Calibration:
    (gold, predicted), options = mentions.compared, mentions.options
    confidence = confidences(predicted, setting("calibration").removesuffix("="))
    order = np.argsort(-confidence, kind="stable")
    sure, (added, credit) = confidence[order], gains(gold, predicted.take(order), options)
    whole = Calibration(len(gold), sure, added, credit, options.beta, {}, signature)
    if options.match in UNTYPED_MATCHES:
        return whole
    type_ids = predicted.type[order]
    support, sizes = (np.bincount(ids, minlength=len(gold.types)) for ids in (gold.type, type_ids))
    groups = np.split(np.argsort(type_ids, kind="stable"), np.cumsum(sizes))
    per_type = {
        name: Calibration(size, sure[rows], added[rows], credit[rows], options.beta, {}, signature)
        for name, size, rows in zip(gold.types, support.tolist(), groups, strict=False)
        if size or len(rows)
    }
    return replace(whole, per_type=per_type)
