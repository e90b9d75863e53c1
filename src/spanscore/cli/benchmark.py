"""`spanscore benchmark`."""

from pathlib import Path
from typing import Annotated

import typer

from spanscore.api import training as api
from spanscore.api.models import is_main_process
from spanscore.cli.console import Output, say, show
from spanscore.cli.flags import Given, with_flags
from spanscore.errors import IncompleteRunError, counted
from spanscore.settings import among


@with_flags(*api.BENCHMARKING, Output.group())
def benchmark(
    names: Annotated[list[str], typer.Argument(help="Datasets, folders of splits, or zero-shot.")],
    model: Annotated[str, typer.Option(help="A Hub name or a model folder.")],
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="The benchmark folder.")] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List the cells, and run none.")
    ] = False,
    *,
    given: Given,
) -> None:
    """Run a benchmark's whole protocol over its datasets, settings and seeds.

    spanscore benchmark crossner --model bert-base-cased --dry-run
    spanscore benchmark crossner/ai --model bert-base-cased --seeds 1 --out results/ai
    spanscore benchmark zero-shot --model my-llm --llm --out results/zero-shot
    """
    name, options = Output.parse(given).name(), among(api.BENCHMARKING, given)
    try:
        result = api.benchmark(
            names, model=model, out=out, dry_run=dry_run, progress=True, **options
        )
    except KeyboardInterrupt:
        say("Finished cells are saved. Repeat the command to go on.")
        raise
    if not is_main_process():
        return
    values = result.to_dict()
    show(result.tables(), values["cells"] if dry_run else [values], name)
    if failed := values.get("unfinished"):
        raise IncompleteRunError(
            f"{counted(len(failed), 'cell')} failed. Repeat the command to redo only those."
        )
