"""`spanscore compare`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

import typer

from spanscore.analysis.comparison import check_comparable, compare_scores
from spanscore.analysis.seeds import summarize_seeds
from spanscore.cli import flags
from spanscore.cli.console import output_format, show
from spanscore.cli.inputs import is_run_folder, rescore_folders, score_files, short_names
from spanscore.core.errors import InputError
from spanscore.protocols.result import Run
from spanscore.protocols.stored import SCORING_OPTION_NAMES


@flags.with_flags(*flags.STORED_PREDICTIONS, flags.ANALYSIS.only("resamples", "seed"), flags.OUTPUT)
def compare(
    data: Annotated[
        str, typer.Argument(help="A dataset or file, or the first of the run folders.")
    ],
    predictions: Annotated[list[str], typer.Argument(help="Files or run folders.")],
    seeds: Annotated[
        bool, typer.Option("--seeds", help="These are seeds of one system: show their mean.")
    ] = False,
    *,
    given: flags.Given,
) -> None:
    """Test whether systems differ by more than chance."""
    name = output_format(given)
    if all(map(is_run_folder, [data, *predictions])):
        runs = rescore_folders([data, *predictions], given, keep_text=False)
        sources = [str(run.folder) for run in runs]
    else:
        _check_recorded_settings(predictions, given)
        runs = score_files(data, predictions, given, keep_text=False)
        sources = [path for path in predictions for _ in range(len(runs) // len(predictions))]
    by_dataset: dict[str, list[tuple[str, Run]]] = {}
    for source, run in zip(sources, runs, strict=True):
        by_dataset.setdefault(run.dataset, []).append((source, run))
    # Runs on different data must meet the check of comparability, and not pass it by being apart.
    is_even = all(len(group) > 1 for group in by_dataset.values())
    groups = by_dataset if is_even else {runs[0].dataset: list(zip(sources, runs, strict=True))}
    tables, values = [], []
    for dataset, group in groups.items():
        if len(group) < 2:
            raise InputError("compare needs two or more systems. For one, use spanscore score.")
        systems = {
            n: run.scores
            for n, (_, run) in zip(short_names([path for path, _ in group]), group, strict=True)
        }
        resamples, seed = given.get("resamples", 10_000), given.get("seed", 0)
        result = (
            summarize_seeds(systems.values())
            if seeds
            else compare_scores(systems, resamples, seed, group[0][1].documents)
        )
        first, *others = result.tables()
        tables += [replace(first, title=dataset), *others]
        values.append({**result.to_dict(), "dataset": dataset})
    show(tables, values, name)


def _check_recorded_settings(predictions: Sequence[str], given: flags.Given) -> None:
    """Scoring runs afresh against DATA must not hide that they report different things."""
    folders = [name for name in predictions if is_run_folder(name)]
    if len(folders) < 2:
        return
    own = {name: given[name] for name in (*SCORING_OPTION_NAMES, "limit") if name in given}
    runs = rescore_folders(folders, own, keep_text=False)
    for dataset in {run.dataset for run in runs}:
        check_comparable({str(run.folder): run.scores for run in runs if run.dataset == dataset})
