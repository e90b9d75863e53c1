"""Prints runs, with whatever analysis was asked for."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from spanscore.analysis.intervals import bootstrap
from spanscore.cli.console import show
from spanscore.cli.flags import Given
from spanscore.errors import InputError, require_extra
from spanscore.report import exports
from spanscore.runs.run import Run, across_datasets, is_one_system, run_table
from spanscore.tables import Table, Tabular

RUN_FORMATS = {"conlleval": exports.conlleval, "model-index": exports.model_index}
ANALYSES = ("intervals", "errors", "conventions", "cross_check")


def check_analyses(given: Given, name: str) -> None:
    if name in RUN_FORMATS and (asked := [flag for flag in ANALYSES if given.get(flag)]):
        raise InputError(
            f"--format {name} has no place for --{asked[0].replace('_', '-')}. Choose another."
        )
    if given.get("intervals") and given.get("resamples") == 0:
        raise InputError("--intervals needs resamples. Leave out --resamples 0.")
    if given.get("cross_check"):
        require_extra("seqeval", "--cross-check")


def show_runs(runs: Sequence[Run], given: Given, name: str) -> None:
    if name in RUN_FORMATS:
        print(RUN_FORMATS[name](runs))
        return
    tables: list[Table] = []
    values = []
    for run in runs:
        intervals = None
        if resamples := given.get("resamples", 1000):
            every = bool(given.get("intervals"))
            intervals = bootstrap(
                run.scores, resamples, given.get("seed", 0), run.documents, not every
            )
        analyses = _analyses(run, given)
        tables.append(run_table(run, intervals))
        tables += intervals.tables() if intervals and given.get("intervals") else []
        tables += [table for analysis in analyses.values() for table in analysis.tables()]
        value = {
            **run.scores.to_dict(),
            "dataset": run.dataset,
            "split": run.record["data"].get("split"),
        }
        value |= {"model": run.model} if len(runs) > 1 else {}
        if cell := run.record.get("cell"):
            value |= {"setting": cell["setting"], "seed": cell["seed"]}
        value |= {"intervals": intervals.to_dict()} if intervals else {}
        value |= (
            {"shared_types": run.record["shared_types"]} if run.record.get("shared_types") else {}
        )
        values.append(value | {key: analysis.to_dict() for key, analysis in analyses.items()})
    if len(runs) > 1 and is_one_system(runs):
        tables.append(across_datasets(runs))
    show(tables, values, name)


def _analyses(run: Run, given: Given) -> dict[str, Any]:
    found: dict[str, Tabular] = {}
    if given.get("errors") or ("train" in given and not given.get("shots")):
        found["errors"] = run.errors()
    if given.get("conventions"):
        from spanscore.protocols.conventions import under_conventions

        found["conventions"] = under_conventions(run._evaluation)
    if given.get("cross_check"):
        from spanscore.protocols.cross_check import cross_check

        found["cross_check"] = cross_check(run._evaluation)
    return found
