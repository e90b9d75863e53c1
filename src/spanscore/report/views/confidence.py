"""The precision-recall curve and the reliability diagram, as positions in an SVG."""

from __future__ import annotations

from typing import Any

import numpy as np

from spanscore.analysis.calibration import Calibration
from spanscore.errors import InputError
from spanscore.runs.run import Run, evaluation_of
from spanscore.scoring.ratios import f_score
from spanscore.scoring.scores import evidence_of
from spanscore.tables import Cell, Table, percent

_STEPS = 1000  # of the threshold's slider
_EVEN_POINTS = 200
_LISTED_THRESHOLDS = (*(tenths / 10 for tenths in range(10)), 0.95, 0.99)


def confidence_view(run: Run) -> dict[str, Any] | None:
    """`None` without confidences, and only a `problem` if they cannot be used."""
    if evaluation_of(run).pairing.predictions.confidence is None:
        return None
    try:
        calibration = run.calibration()
    except InputError as error:
        return {"problem": str(error)}
    if calibration.best is None:
        return None
    columns = calibration._columns
    falling = -columns["threshold"]
    start = evidence_of(run.scores).options.threshold or 0
    # Each stop of the slider has its exact point. Others fill the curve where stops are too coarse.
    stops = np.append(np.arange(_STEPS + 1) / _STEPS, [start, calibration.best.threshold])
    even = np.linspace(0, len(falling) - 1, _EVEN_POINTS).astype(int)
    kept = np.union1d(np.searchsorted(falling, -stops, "right") - 1, even)
    kept = kept[kept >= 0]
    precision, recall = columns["precision"][kept], columns["recall"][kept]
    low = min(np.floor(10 * precision.min()) / 10, 0.9)
    positions = np.stack([100 * recall, 100 * (1 - precision) / (1 - low)], axis=1).round(2)
    figures = np.stack([precision, recall, f_score(precision, recall, calibration.beta)], axis=1)
    points = zip(
        columns["threshold"][kept].tolist(),
        positions.tolist(),
        [[f"{100 * value:.2f}" for value in row] for row in figures.tolist()],
        columns["predictions"][kept].tolist(),
        strict=True,
    )
    return {
        "problem": None,
        "calibration": calibration,
        "tables": [*calibration.tables(), _curve_table(calibration)],
        "line": " ".join(f"{x:g},{y:g}" for x, y in positions.tolist()),
        "precision_ticks": [f"{100 * value:g}" for value in np.linspace(low, 1, 5).round(3)],
        "slider": {"points": list(points), "start": start, "best": calibration.best.threshold},
    }


def _curve_table(calibration: Calibration) -> Table:
    columns, measures = calibration._columns, ("precision", "recall", "f1")
    rows: list[list[Cell]] = []
    for threshold in _LISTED_THRESHOLDS:
        if size := np.count_nonzero(columns["threshold"] >= threshold):
            figures = (percent(columns[name][size - 1]) for name in measures)
            rows.append([f"{threshold:g}", *figures, int(columns["predictions"][size - 1])])
    return Table(["threshold", "precision", "recall", "F1", "predictions"], rows, title="The curve")
