"""`spanscore compare`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

import typer

from spanscore.analysis.comparison import Comparison, check_comparable, compare_scores
from spanscore.analysis.seeds import SeedSummary, summarize_seeds
from spanscore.cli import flags
from spanscore.cli.console import output_format, show
from spanscore.cli.inputs import is_run_folder, rescore_folders, score_files, short_names
from spanscore.errors import InputError
from spanscore.runs.rescoring import SCORING_OPTION_NAMES
from spanscore.runs.run import Run

_TOO_FEW = "compare needs two or more systems. For one, use spanscore score."


@flags.with_flags(*flags.STORED_PREDICTIONS, flags.ANALYSIS.only("resamples", "seed"), flags.OUTPUT)
def compare(
    data: Annotated[
        str, typer.Argument(help="A dataset or file, or the first of the run folders.")
    ],
    predictions: Annotated[list[str] | None, typer.Argument(help="Files or run folders.")] = None,
    seeds: Annotated[
        bool, typer.Option("--seeds", help="These are seeds of one system: show their mean.")
    ] = False,
    *,
    given: flags.Given,
) -> None:
    """Test whether systems differ by more than chance."""
    name, predictions = output_format(given), predictions or []
    if all(map(is_run_folder, [data, *predictions])):
        runs = rescore_folders([data, *predictions], given, keep_text=False)
        paths = [str(run.folder) for run in runs]
    elif len(predictions) < 2:
        raise InputError(_TOO_FEW)
    else:
        _check_recorded_settings(predictions, given)
        runs = score_files(data, predictions, given, keep_text=False)
        paths = [path for path in predictions for _ in range(len(runs) // len(predictions))]
    tables, values = [], []
    for title, group in _groups(list(zip(paths, runs, strict=True)), seeds).items():
        result = _seeds_of(group) if seeds else _comparison_of(group, given)
        first, *others = result.tables()
        tables += [replace(first, title=title), *others]
        values.append(
            {**result.to_dict(), "dataset": next(iter(group.values())).dataset, "name": title}
        )
    show(tables, values, name)


def _groups(runs: list[tuple[str, Run]], seeds: bool) -> dict[str, dict[str, Run]]:
    """By dataset and, for the seeds of benchmark cells, by system."""
    groups: dict[str, list[tuple[str, Run]]] = {}
    for path, run in runs:
        cell = run.record.get("cell") if seeds else None
        system = f", {run.model}, {cell['setting']} ({cell['benchmark'][:6]})" if cell else ""
        groups.setdefault(run.dataset + system, []).append((path, run))
    # Runs on different data must meet the check of comparability, and not pass it by being apart.
    if any(len(own) < 2 and not (seeds and "cell" in own[0][1].record) for own in groups.values()):
        groups = {runs[0][1].dataset: runs}
    return {
        title: dict(
            zip(short_names([path for path, _ in own]), (run for _, run in own), strict=True)
        )
        for title, own in groups.items()
    }


def _seeds_of(group: dict[str, Run]) -> SeedSummary:
    runs = list(group.values())
    if all("cell" in run.record for run in runs):  # a permutation's seeds differ in their data
        return SeedSummary(tuple(run.scores.main.value for run in runs))
    return summarize_seeds(runs)


def _comparison_of(group: dict[str, Run], given: flags.Given) -> Comparison:
    if len(group) < 2:
        raise InputError(_TOO_FEW)
    resamples, seed = given.get("resamples", 10_000), given.get("seed", 0)
    systems = {name: run.scores for name, run in group.items()}
    return compare_scores(systems, resamples, seed, next(iter(group.values())).documents)


def _check_recorded_settings(predictions: Sequence[str], given: flags.Given) -> None:
    """Scoring runs afresh against DATA must not hide that they report different things."""
    folders = [name for name in predictions if is_run_folder(name)]
    if len(folders) < 2:
        return
    own = {name: given[name] for name in (*SCORING_OPTION_NAMES, "limit") if name in given}
    runs = rescore_folders(folders, own, keep_text=False)
    for dataset in {run.dataset for run in runs}:
        check_comparable({str(run.folder): run.scores for run in runs if run.dataset == dataset})
