"""Prints runs, with whatever analysis was asked for."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from spanscore.analysis.intervals import bootstrap
from spanscore.analysis.resampling import Sampling
from spanscore.cli.console import Output, show
from spanscore.cli.gates import Gates, stop_for
from spanscore.errors import InputError, require_extra, setting
from spanscore.evaluation.inputs import ScoreSettings
from spanscore.report import exports
from spanscore.runs.run import (
    Run,
    across_datasets,
    is_one_system,
    run_table,
    run_title,
)
from spanscore.scoring.slices import slice_table
from spanscore.settings import SWITCH, Settings, option
from spanscore.tables import Table, Tabular

RUN_FORMATS = {"conlleval": exports.conlleval, "model-index": exports.model_index}


@dataclass(frozen=True)
class Shown(Settings):
    TITLE = "Analysis"

    intervals: bool = option(
        False, SWITCH, "Show an interval for every score, not only the main one."
    )
    errors: bool = option(
        False, SWITCH, "Show kinds of error, the confusion matrix and frequent errors."
    )
    conventions: bool = option(
        False, SWITCH, "Show the score under each convention that papers use."
    )
    calibration: bool = option(
        False, SWITCH, "Show the best threshold, and how far the confidences can be trusted."
    )
    cross_check: bool = option(False, SWITCH, "Recompute the score with seqeval, and show both.")
    sampling: Sampling = Sampling()
    output: Output = Output()
    gates: Gates = Gates()

    @property
    def format(self) -> str:
        return self.output.name(*RUN_FORMATS)

    def completed(self) -> Shown:
        if self.format in RUN_FORMATS and self.stated:
            raise InputError(
                f"--format {self.format} has no place for {setting(min(self.stated))}. Choose "
                "another."
            )
        if self.intervals and not self.sampling.resamples:
            raise InputError("--intervals needs resamples. Leave out --resamples 0.")
        if self.cross_check:
            require_extra("seqeval", "--cross-check")
        return self


ANALYSIS = (
    Shown.group(),
    ScoreSettings.group(),
    Sampling.group(),
    Gates.group().only("fail_under"),
    Output.group(),
)


def show_runs(runs: Sequence[Run], shown: Shown, knows_training: bool = False) -> None:
    name, sampling = shown.format, shown.sampling
    failures = [shown.gates.of_score(run_title(run), *run.scores.main) for run in runs]
    if name in RUN_FORMATS:
        if any(run.slices for run in runs):
            raise InputError(f"--format {name} has no place for --by. Choose another.")
        print(RUN_FORMATS[name](runs))
        stop_for(list(chain(*failures)))
        return
    tables: list[Table] = []
    values = []
    for run, reasons in zip(runs, failures, strict=True):
        intervals = None
        if resamples := sampling.resamples:
            intervals = bootstrap(run.scores, resamples, sampling.seed, None, not shown.intervals)
        analyses = _analyses(run, shown, knows_training)
        tables.append(run_table(run, intervals))
        sliced = intervals.slices if intervals else {}
        if run.slices:
            tables.append(slice_table(run.scores, {key: own.main for key, own in sliced.items()}))
        tables += intervals.tables() if intervals and shown.intervals else []
        tables += [table for analysis in analyses.values() for table in analysis.tables()]
        value = exports.run_json(run, intervals, len(runs) > 1)
        value |= shown.gates.to_dict(reasons)
        values.append(value | {key: analysis.to_dict() for key, analysis in analyses.items()})
    if len(runs) > 1 and is_one_system(runs):
        tables.append(across_datasets(runs))
    show(tables, values, name)
    stop_for(list(chain(*failures)))


def _analyses(run: Run, shown: Shown, knows_training: bool) -> dict[str, Any]:
    found: dict[str, Tabular] = {}
    if shown.errors or knows_training:
        found["errors"] = run.errors()
    if shown.calibration:
        found["calibration"] = run.calibration()
    if shown.conventions:
        found["conventions"] = run.conventions()
    if shown.cross_check:
        found["cross_check"] = run.cross_check()
    return found
