"""`spanscore compare`."""

from typing import Annotated

import typer

from spanscore.api.comparing import COMPARING, compare_inputs
from spanscore.cli.console import Output
from spanscore.cli.flags import Given, with_flags
from spanscore.cli.results import show_printout


@with_flags(*COMPARING, Output.group())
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
    show_printout(compare_inputs(inputs, given, seeds), name)
