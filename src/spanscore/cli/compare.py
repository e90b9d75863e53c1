"""`spanscore compare`."""

from dataclasses import replace
from typing import Annotated

import typer

from spanscore.analysis.comparison import Comparison, compare_scores
from spanscore.analysis.resampling import Sampling
from spanscore.analysis.seeds import SeedSummary, summarize_seeds
from spanscore.api.comparing import groups_to_compare
from spanscore.cli.console import Output, show
from spanscore.cli.flags import Given, with_flags
from spanscore.cli.gates import Gates, stop_for
from spanscore.errors import InputError, setting, warn
from spanscore.evaluation.inputs import INPUTS, ScoreSettings
from spanscore.runs.run import Run, record_of
from spanscore.scoring.scores import evidence_of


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
    tables, values, failures = [], [], []
    groups = groups_to_compare([data, *predictions], settings, seeds)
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


def _seeds_of(group: dict[str, Run]) -> SeedSummary:
    runs = list(group.values())
    if all(record_of(run).cell for run in runs):  # a permutation's seeds differ in their data
        return SeedSummary(
            tuple(run.scores.main.value for run in runs), evidence_of(runs[0].scores).f_name
        )
    return summarize_seeds(runs)


def _comparison_of(group: dict[str, Run], sampling: Sampling, gates: Gates) -> Comparison:
    systems = {name: run.scores for name, run in group.items()}
    comparison = compare_scores(systems, sampling.resamples, sampling.seed, None)
    for doubt in (doubts := gates.doubts_about(comparison)):
        warn(doubt)
    return replace(comparison, doubts=comparison.doubts + doubts)
