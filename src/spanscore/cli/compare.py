"""`spanscore compare`."""

from typing import Annotated

import typer

from spanscore.analysis.resampling import Sampling
from spanscore.api.comparing import DECIDING, compare_inputs
from spanscore.api.decisions import Decisions
from spanscore.cli.console import Output
from spanscore.cli.flags import Given, with_flags
from spanscore.cli.results import show_printout
from spanscore.evaluation.inputs import INPUTS, ScoreSettings


@with_flags(
    Sampling.group().explained("resamples", "Resamples for the tests. Default: 10000."),
    Sampling.group(),
    *DECIDING,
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
    name, inputs = Output.parse(given).name(), [data, *(predictions or [])]
    settings = ScoreSettings.parse(given), Decisions.parse(given)
    show_printout(compare_inputs(inputs, *settings, seeds), name)
