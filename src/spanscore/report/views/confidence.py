"""The precision-recall curve with its slider, and the command that applies a threshold."""

from __future__ import annotations

import json
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from spanscore.analysis.calibration import Calibration, curve_columns, threshold_figure
from spanscore.errors import InputError, as_flag
from spanscore.report.views.names import PublicNames
from spanscore.runs.folder import RunFolder
from spanscore.runs.record import RunRecord
from spanscore.runs.run import Run, evaluation_of, limit_of, reading_of, record_of
from spanscore.scoring.ratios import f_score
from spanscore.scoring.scores import evidence_of
from spanscore.settings import Settings
from spanscore.tables import Cell, Table, percent

_DRAWN_POINTS = 500
_LISTED_THRESHOLDS = (*(tenths / 10 for tenths in range(10)), 0.95, 0.99, 0.999)


@dataclass(frozen=True)
class ConfidenceView:
    """`best` is the best threshold, and `best_score` its F-score. `command` ends before a value."""

    calibration: Calibration
    best: str
    best_score: float
    command: str
    tables: list[Table]
    line: str
    precision_ticks: list[str]
    slider: dict[str, Any]


def confidence_view(run: Run, names: PublicNames) -> ConfidenceView | str | None:
    """`None` without confidences, and the reason if they cannot be used."""
    if evaluation_of(run).pairing.predictions.confidence is None:
        return None
    try:
        calibration = run.calibration()
    except InputError as error:
        return names.text(str(error))
    if (best := calibration.best) is None:
        return None
    columns = curve_columns(calibration)
    precision, recall = columns["precision"], columns["recall"]
    low = min(np.floor(10 * precision.min()) / 10, 0.9)
    drawn = np.unique(np.linspace(0, len(recall) - 1, _DRAWN_POINTS).astype(int))
    positions = zip(100 * recall[drawn], 100 * (1 - precision[drawn]) / (1 - low), strict=True)
    best_shown = threshold_figure(best.threshold, columns["threshold"])
    options = evidence_of(run.scores).options
    start = 0 if options.type_thresholds else options.least_threshold or 0
    points = _points(calibration)
    return ConfidenceView(
        calibration,
        best_shown,
        float(f_score(best.precision, best.recall, calibration.beta)),
        _score_command(run, names),
        [*calibration.tables(), _curve_table(calibration)],
        " ".join(f"{x:.2f},{y:.2f}" for x, y in positions),
        [f"{100 * value:g}" for value in np.linspace(low, 1, 5).round(3)],
        {"points": points, "start": str(start), "best": best_shown, "lowestPrecision": low},
    )


def _points(calibration: Calibration) -> list[list[Any]]:
    """Every point of the curve, as scripts/threshold.js reads them."""
    columns = curve_columns(calibration)
    falling, precision, recall = (columns[name] for name in ("threshold", "precision", "recall"))
    figures = np.stack([precision, recall, f_score(precision, recall, calibration.beta)], axis=1)
    rows = zip(falling.tolist(), figures.tolist(), columns["predictions"].tolist(), strict=True)
    points = [
        [threshold, threshold_figure(threshold, falling[at : at + 2]), *map(percent, ratios), kept]
        for at, (threshold, ratios, kept) in enumerate(rows)
    ]
    return points[::-1]


def _curve_table(calibration: Calibration) -> Table:
    columns, measures = curve_columns(calibration), ("precision", "recall", "f1")
    rows: list[list[Cell]] = []
    for threshold in _LISTED_THRESHOLDS:
        if size := np.count_nonzero(columns["threshold"] >= threshold):
            figures = (percent(columns[name][size - 1]) for name in measures)
            rows.append([f"{threshold:g}", *figures, int(columns["predictions"][size - 1])])
    return Table(["threshold", "precision", "recall", "F1", "predictions"], rows, title="The curve")


def _score_command(run: Run, names: PublicNames) -> str:
    """Scores the run's inputs, by their public names, as they were scored here."""
    evidence, record = evidence_of(run.scores), record_of(run)
    # What a folder has recorded holds without flags.
    recorded = RunFolder(run.folder).record() if run.folder else RunRecord()
    choices = {
        "protocol": (evidence.protocol, recorded.scoring.protocol or "none"),
        "limit": (limit_of(run), recorded.data.limit),
        "split": (record.data.split, recorded.data.split),
    }
    flags = _flags(evidence.options.without("threshold"), recorded.options)
    for settings in reading_of(run):
        flags |= _flags(settings, type(settings)())
    for name, (value, usual) in choices.items():
        flags |= {name: [as_flag(name), str(value)]} if value and value != usual else {}
    words = chain.from_iterable(flags.values())
    return shlex.join(["spanscore", "score", *names.inputs(run), *words, "--threshold"])


def _flags(settings: Settings, recorded: Settings) -> dict[str, list[str]]:
    """The words of the command for each option that differs from the recorded one."""
    flags: dict[str, list[str]] = {}
    for name, kind, _ in settings.group().options:
        value = getattr(settings, name)
        if name not in settings.stated or value == getattr(recorded, name):
            continue
        if isinstance(value, Mapping) or kind.form in ("MAP", "NAME|MAP", "LABELS"):
            value = json.dumps(dict(value), ensure_ascii=False)
        elif name == "partition":  # it may be a local folder
            value = Path(value).name
        elif isinstance(value, tuple) and kind.form is str:  # a flag that cannot be repeated
            value = ",".join(value)
        flags[name] = []
        for item in value if isinstance(value, (tuple, frozenset)) else [value]:
            flags[name] += [as_flag(name)] if item is True else [as_flag(name), str(item)]
    return flags
