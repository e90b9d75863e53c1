"""What the commands that score and compare print, as tables and as values for JSON."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from spanscore.analysis.intervals import Intervals, bootstrap, too_little_of
from spanscore.analysis.resampling import Sampling
from spanscore.api.decisions import RULES, Decisions, decided
from spanscore.errors import InputError, require_extra, setting, warn
from spanscore.evaluation.inputs import ScoreSettings
from spanscore.report import exports
from spanscore.runs.run import Run, across_datasets, is_one_system, outcomes_of, run_table
from spanscore.scoring.slices import slice_table
from spanscore.settings import SWITCH, Settings, option
from spanscore.tables import Table

RUN_FORMATS = {"conlleval": exports.conlleval, "model-index": exports.model_index}
_TRY_OUT = 10  # mentions


@dataclass(frozen=True)
class Analyses(Settings):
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
    decisions: Decisions = Decisions()

    def completed(self) -> Analyses:
        if self.intervals and not self.decisions.sampling.resamples:
            raise InputError("--intervals needs resamples. Leave out --resamples 0.")
        if self.cross_check:
            require_extra("seqeval", "--cross-check")
        return self

    def check_format(self, name: str) -> None:
        asked = self.stated | (self.decisions.stated - {"no_text"})
        if name in RUN_FORMATS and asked:
            raise InputError(
                f"--format {name} has no place for {setting(min(asked))}. Choose another."
            )


ANALYSES = (
    Analyses.group(),
    ScoreSettings.group(),
    Sampling.group(),
    Decisions.group().without("no_text"),
    RULES,
)


@dataclass
class Printout:
    """`text` stands for the tables in a format of another tool. `failures` are a gate's reasons."""

    tables: list[Table] = field(default_factory=list)
    values: list[dict[str, Any]] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    text: str | None = None


def printout_of(
    runs: Sequence[Run], analyses: Analyses, format_name: str, knows_training: bool
) -> Printout:
    runs = [decided(run, analyses.decisions) for run in runs]
    gates = (run.gate for run in runs if run.gate is not None)
    printout = Printout(failures=[reason for gate in gates for reason in gate.reasons])
    if format_name in RUN_FORMATS:
        if any(run.slices for run in runs):
            raise InputError(f"--format {format_name} has no place for --by. Choose another.")
        return replace(printout, text=RUN_FORMATS[format_name](runs))
    for run in runs:
        intervals, sampling = None, analyses.decisions.sampling
        if sampling.resamples:
            intervals = bootstrap(run.scores, sampling, main_only=not analyses.intervals)
        warned = warn_of_size(intervals.doubts, run.scores.micro.support) if intervals else ()
        results = _analysed(run, analyses, knows_training) | outcomes_of(run)
        if format_name == "json":
            value = exports.run_json(run, intervals, len(runs) > 1)
            value |= {"doubts": [*run.scores.doubts, *warned]} if warned else {}
            printout.values.append(value | {key: found.to_dict() for key, found in results.items()})
            continue
        printout.tables += _score_tables(run, intervals)
        printout.tables += intervals.tables() if intervals and analyses.intervals else []
        printout.tables += [table for found in results.values() for table in found.tables()]
    if len(runs) > 1 and is_one_system(runs):
        printout.tables.append(across_datasets(runs))
    return printout


def warn_of_size(doubts: Sequence[str], mentions: int) -> Sequence[str]:
    """Returns what it warned of. In a try-out on a few mentions, the table's note is enough."""
    warned = doubts if mentions > _TRY_OUT else ()
    for doubt in warned:
        warn(doubt)
    return warned


def _score_tables(run: Run, intervals: Intervals | None) -> list[Table]:
    tables = [run_table(run, intervals), *run.scores.tables()[1:]]
    if intervals and run.slices:
        table = slice_table(
            run.scores, {name: part.main for name, part in intervals.slices.items()}
        )
        doubted = [name for name, part in intervals.slices.items() if part.doubts]
        tables[-1] = replace(table, notes=too_little_of(doubted))
    return tables


def _analysed(run: Run, analyses: Analyses, knows_training: bool) -> dict[str, Any]:
    asked = {
        "errors": analyses.errors or knows_training,
        "calibration": analyses.calibration,
        "conventions": analyses.conventions,
        "cross_check": analyses.cross_check,
    }
    return {name: getattr(run, name)() for name, is_asked in asked.items() if is_asked}
