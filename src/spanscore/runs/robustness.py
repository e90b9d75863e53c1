"""How a system's score holds up when the text is changed."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from spanscore.analysis.comparison import compare_statistic
from spanscore.analysis.intervals import LEVEL, Interval
from spanscore.analysis.resampling import Sampling
from spanscore.analysis.significance import p_figure
from spanscore.analysis.statistic import of_average
from spanscore.annotation.arrays import Array
from spanscore.errors import InputError, counted, warn
from spanscore.runs.run import Run, evaluation_of, run_title
from spanscore.scoring.options import STRING_MATCHES
from spanscore.scoring.scores import FORMAT, Score, evidence_of, figure_name
from spanscore.tables import Cell, Table, Tabular, percent, percent_range

ORIGINAL = "original"


@dataclass(frozen=True)
class ChangeResult:
    """A system on one changed text. If no sentence changed, there is no run and no score.

    Attributes:
        changed: The number of sentences that the change altered.
        run: The run on the changed text.
        lost: The references that were found exactly in the original text, and no longer are.
        gained: Those that are found only in the changed text.
        drop: The main score on the changed text, minus that on the original. A fall is negative.
        interval: The 95% interval of the drop, from a paired bootstrap.
        p_value: Of the two-sided paired randomization test.
    """

    changed: int = 0
    run: Run | None = None
    lost: int = 0
    gained: int = 0
    drop: float | None = None
    interval: Interval | None = None
    p_value: float | None = None

    @property
    def micro(self) -> Score | None:
        """The micro average on the changed text."""
        return self.run.scores.micro if self.run else None

    def to_dict(self) -> dict[str, Any]:
        """Its figures. `applicable` is false if no sentence changed."""
        figures = ("changed", "lost", "gained", "drop", "p_value")
        return {
            "applicable": self.run is not None,
            **(_run_values(self.run) if self.run else {"main": None, "micro": None}),
            **{name: getattr(self, name) for name in figures},
            "interval": self.interval and list(self.interval),
        }


@dataclass(frozen=True, repr=False)
class Robustness(Tabular):
    """One system on a dataset, and on changed copies of it.

    Attributes:
        original: The run on the data as it is.
        changes: The result of each change, by its name.
        method: How the intervals were drawn, or `None` if there are none.
        doubts: Everything that was warned of.
    """

    original: Run
    changes: Mapping[str, ChangeResult]
    method: str | None = None
    doubts: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """What `spanscore robustness --json` prints."""
        return {
            "format": FORMAT,
            "model": self.original.model,
            "dataset": self.original.dataset,
            "sentences": evidence_of(self.original.scores).size,
            ORIGINAL: _run_values(self.original),
            "changes": {name: result.to_dict() for name, result in self.changes.items()},
            "method": self.method,
            "doubts": list(self.doubts),
        }

    def tables(self) -> list[Table]:
        """One table, with a row for the original text and one for each change."""
        scores, notes = self.original.scores, []
        rows = [_row(ORIGINAL, ChangeResult(run=self.original))]
        for name, result in self.changes.items():
            rows.append(_row(name, result))
            if result.run is None:
                notes.append(f"{name}: not applicable, since it changed no sentence")
        notes.append(
            f"changed is of {counted(evidence_of(scores).size, 'sentence')}; "
            f"lost and gained are of {counted(scores.micro.support, 'reference')}"
        )
        notes += filter(None, (self.method, scores.signature))
        figure, interval = figure_name(scores.main.name), f"{LEVEL:.0%} interval"
        columns = ["change", "changed", figure, "drop", interval, "p", "lost", "gained"]
        return [Table(columns, rows, title=run_title(self.original), notes=notes)]


def _row(name: str, result: ChangeResult) -> list[Cell]:
    blank = percent(None)
    return [
        name,
        result.changed,
        percent(result.run.scores.main.value) if result.run else blank,
        percent(result.drop, signed=True),
        percent_range(*result.interval, signed=True) if result.interval else blank,
        blank if result.p_value is None else p_figure(result.p_value),
        *((result.lost, result.gained) if result.changed else (blank, blank)),
    ]


def _run_values(run: Run) -> dict[str, Any]:
    scores = run.scores.to_dict()
    values = {name: scores[name] for name in ("main", "micro", "per_type", "signature")}
    return values | {"folder": run.folder and str(run.folder)}


def compare_changes(
    original: Run, runs: Mapping[str, Run], counts: Mapping[str, int], sampling: Sampling
) -> Robustness:
    """`counts` has each change's number of changed sentences, and `runs` those that had any."""
    before, evidence = _found(original), evidence_of(original.scores)
    known = original.scores.doubts
    results, method = {name: ChangeResult() for name in counts}, None
    doubts: list[str] = []
    for name, run in runs.items():
        if len(after := _found(run)) != len(before):
            raise InputError(
                f"After the change {name}, {len(after):,} references are scored and not "
                f"{len(before):,}, so the runs cannot be compared. Convert the data to spans first."
            )
        lost, gained = int((before & ~after).sum()), int((after & ~before).sum())
        drop = run.scores.main.value - original.scores.main.value
        results[name] = ChangeResult(counts[name], run, lost, gained, drop)
        said = (doubt.replace(run.dataset, original.dataset) for doubt in run.scores.doubts)
        doubts += [f"After {name}: {doubt}" for doubt in said if doubt not in known]
        if sampling.resamples:
            measure = evidence.averaging.measures[-1]
            statistic = of_average([run.scores, original.scores], evidence.main_average, measure)
            test = compare_statistic(
                run.scores.main.name, statistic, [name, ORIGINAL], sampling, True
            )
            (pair,) = test.pairs
            results[name] = replace(results[name], interval=pair.interval, p_value=pair.p_value)
            method = (
                f"paired bootstrap and randomization test: {sampling.resamples:,} resamples of "
                f"{test.units:,} {test.unit}, seed {sampling.seed}"
            )
            doubts += test.interval_doubts
    for doubt in (new := dict.fromkeys(doubts)):
        warn(doubt)
    return Robustness(original, results, method, (*known, *new))


def _found(run: Run) -> Array:
    """Whether each reference was predicted exactly. No change alters the references' order."""
    evaluation = evaluation_of(run)
    if evaluation.options.match in STRING_MATCHES:
        evaluation = evaluation.under(
            evaluation.protocol, evaluation.options.stating(match="exact")
        )
    return evaluation.pairing.correct()[0]
