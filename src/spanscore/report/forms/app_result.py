"""What the app shows of its runs: the scores, the report, and what there is to download."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from spanscore.analysis.intervals import Intervals, bootstrap
from spanscore.analysis.resampling import Sampling
from spanscore.annotation.folding import match_types
from spanscore.report.exports import run_json
from spanscore.report.html_report import render_report
from spanscore.report.views.templates import fill
from spanscore.runs.run import Run, run_table
from spanscore.scoring.scores import evidence_of, figure_name
from spanscore.tables import comma_separated, latex, markdown


class Download(NamedTuple):
    label: str
    file: str
    text: str


class AppResult(NamedTuple):
    """`scores` and `report` are HTML. `suggested_map` is for the control “Prediction map”."""

    scores: str = ""
    report: str = ""
    suggested_map: str = ""


def app_result(
    runs: Sequence[Run], warnings: Sequence[str], commands: str, inputs: Sequence[Download]
) -> AppResult:
    """`commands` give these runs, once the visitor has saved `inputs`."""
    intervals = list(map(_main_interval, runs))
    pairs = list(zip(runs, intervals, strict=True))
    lines = [json.dumps(run_json(*pair, len(runs) > 1)) + "\n" for pair in pairs]
    tables = [table for pair in pairs for table in (run_table(*pair), *pair[0].tables()[1:])]
    downloads = [
        Download("JSON", "scores.jsonl" if len(runs) > 1 else "scores.json", "".join(lines)),
        Download("CSV", "scores.csv", comma_separated(tables) + "\n"),
        Download("Markdown", "scores.md", markdown(tables) + "\n"),
        Download("LaTeX", "scores.tex", latex(tables) + "\n"),
    ]
    scores = [
        (run.model, figure_name(run.scores.main.name), run.scores.main.value, interval.main)
        for run, interval in pairs
    ]
    report = fill(
        "app_result.html",
        report=render_report(runs, warnings=warnings),
        downloads=downloads,
        commands=commands,
        inputs=inputs,
    )
    return AppResult(fill("app_scores.html", scores=scores), report, _suggested_map(runs))


def _main_interval(run: Run) -> Intervals:
    sampling = Sampling()
    return bootstrap(run.scores, sampling, main_only=True)


def _suggested_map(runs: Sequence[Run]) -> str:
    """The map in force, with each predicted type that is another name for a reference type."""
    twins: dict[str, str] = {}
    for run in runs:
        scores = run.scores.per_type.items()
        predicted = [name for name, score in scores if score.tp + score.fp]
        twins |= match_types(predicted, [name for name, score in scores if score.support])
    if not twins:
        return ""
    in_force = evidence_of(runs[0].scores).options.prediction_map
    return _as_typed(twins | {old: new and twins.get(new, new) for old, new in in_force})


def _as_typed(mapping: Mapping[str, str | None]) -> str:
    if any(mark in f"{old}{new}" for old, new in mapping.items() for mark in ",={"):
        return json.dumps(mapping, ensure_ascii=False)
    return ", ".join(f"{old}={new or ''}" for old, new in mapping.items())
