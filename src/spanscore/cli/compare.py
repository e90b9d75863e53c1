"""`spanscore compare`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

import typer

from spanscore.analysis.comparison import Comparison, check_comparable, compare_scores
from spanscore.analysis.resampling import Sampling
from spanscore.analysis.seeds import SeedSummary, summarize_seeds
from spanscore.cli.console import Output, show
from spanscore.cli.flags import Given, with_flags
from spanscore.cli.gates import Gates, stop_for
from spanscore.corpora.request import DataRequest
from spanscore.errors import InputError, setting, warn
from spanscore.runs.inputs import is_run_folder, rescore_folders, score_files, short_names
from spanscore.runs.run import Run, record_of
from spanscore.runs.settings import INPUTS, ScoreSettings
from spanscore.scoring.scores import evidence_of

_TOO_FEW = "compare needs two or more systems. For one, use spanscore score."


@with_flags(
    Sampling.group().explained("resamples", "Resamples for the tests. Default: 10000."),
    Sampling.group(),
    Gates.group(),
    Output.group(),
    *INPUTS,
)
def compare(
    data: Annotated[
        str, typer.Argument(help="A dataset or file, or the first of the run folders.")
    ],
    predictions: Annotated[list[str] | None, typer.Argument(help="Files or run folders.")] = None,
    seeds: Annotated[
        bool, typer.Option("--seeds", help="These are seeds of one system: show their mean.")
    ] = False,
    *,
    given: Given,
) -> None:
    """Test whether systems differ by more than chance.

    spanscore compare runs/bert runs/roberta
    spanscore compare gold.conll old.conll new.conll
    spanscore compare runs/seed-1 runs/seed-2 runs/seed-3 --seeds
    """
    name, predictions = Output.parse(given).name(), predictions or []
    settings, gates = ScoreSettings.parse(given), Gates.parse(given)
    if seeds and (named := gates.stated | settings.scoring.stated):
        raise InputError(
            f"{setting(min(named))} does not apply to the mean of --seeds. Leave it out."
        )
    sampling = Sampling.parse(given).unless_stated(resamples=10_000)
    if all(map(is_run_folder, [data, *predictions])):
        runs = rescore_folders([data, *predictions], settings, keep_text=False)
        paths = [str(run.folder) for run in runs]
    elif len(predictions) < 2:
        raise InputError(_TOO_FEW)
    else:
        _check_recorded_settings(predictions, settings)
        runs = score_files(data, predictions, settings, keep_text=False)
        paths = [path for path in predictions for _ in range(len(runs) // len(predictions))]
    tables, values, failures = [], [], []
    groups = _groups(list(zip(paths, runs, strict=True)), seeds)
    for title, group in groups.items():
        result = _seeds_of(group) if seeds else _comparison_of(group, sampling, gates)
        first, *others = result.tables()
        tables += [replace(first, title=title), *others]
        reasons = gates.of_comparison(result) if isinstance(result, Comparison) else []
        about = {"dataset": next(iter(group.values())).dataset, "name": title}
        values.append(result.to_dict() | about | gates.to_dict(reasons))
        failures += [f"On {title}, {why}" if len(groups) > 1 else why for why in reasons]
    show(tables, values, name)
    stop_for(failures)


def _groups(runs: list[tuple[str, Run]], seeds: bool) -> dict[str, dict[str, Run]]:
    """By dataset and, for the seeds of benchmark cells, by system."""
    groups: dict[str, list[tuple[str, Run]]] = {}
    for path, run in runs:
        cell = record_of(run).cell if seeds else None
        system = f", {run.model}, {cell.setting} ({cell.benchmark[:6]})" if cell else ""
        groups.setdefault(run.dataset + system, []).append((path, run))
    # Runs on different data must meet the check of comparability, and not pass it by being apart.
    if any(len(own) < 2 and not (seeds and record_of(own[0][1]).cell) for own in groups.values()):
        groups = {runs[0][1].dataset: runs}
    return {
        title: dict(
            zip(short_names([path for path, _ in own]), (run for _, run in own), strict=True)
        )
        for title, own in groups.items()
    }


def _seeds_of(group: dict[str, Run]) -> SeedSummary:
    runs = list(group.values())
    if all(record_of(run).cell for run in runs):  # a permutation's seeds differ in their data
        return SeedSummary(
            tuple(run.scores.main.value for run in runs), evidence_of(runs[0].scores).f_name
        )
    return summarize_seeds(runs)


def _comparison_of(group: dict[str, Run], sampling: Sampling, gates: Gates) -> Comparison:
    if len(group) < 2:
        raise InputError(_TOO_FEW)
    systems = {name: run.scores for name, run in group.items()}
    documents = next(iter(group.values())).documents
    comparison = compare_scores(systems, sampling.resamples, sampling.seed, documents)
    for doubt in (doubts := gates.doubts_about(comparison)):
        warn(doubt)
    return replace(comparison, doubts=comparison.doubts + doubts)


def _check_recorded_settings(predictions: Sequence[str], settings: ScoreSettings) -> None:
    """Scoring runs afresh against DATA must not hide that they report different things."""
    folders = [name for name in predictions if is_run_folder(name)]
    if len(folders) < 2:
        return
    own = ScoreSettings(
        data=DataRequest(limit=settings.data.limit), scoring=settings.scoring.without("by")
    )
    runs = rescore_folders(folders, own, keep_text=False)
    for dataset in {run.dataset for run in runs}:
        check_comparable({str(run.folder): run.scores for run in runs if run.dataset == dataset})
