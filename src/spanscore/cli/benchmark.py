"""`spanscore benchmark`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from spanscore.benchmarks.execution import BenchmarkRun
from spanscore.benchmarks.plan import BenchmarkPlan
from spanscore.benchmarks.settings import BenchmarkSettings
from spanscore.cli.console import Output, say, show
from spanscore.cli.flags import Given, with_flags
from spanscore.errors import IncompleteRunError, InputError, counted
from spanscore.runner.settings import RUN
from spanscore.training.recipes import SETTING_OPTIONS, Recipe


@with_flags(
    BenchmarkSettings.group(),
    Recipe.group().only(*SETTING_OPTIONS).titled(BenchmarkSettings.TITLE),
    Recipe.group(),
    *(group.without("scheme", "scheme_references", "suffix", "ignore", "by") for group in RUN),
    Output.group(),
)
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
    name = Output.parse(given).name()
    written = {key: value for key, value in given.items() if key not in Output.group().names}
    settings = replace(BenchmarkSettings.parse({**given, "progress": True}), written=written)
    if out is None and not dry_run:
        raise InputError("Pass --out DIR, the folder for the results.")
    plan = BenchmarkPlan(names, model, out or Path(), settings)
    if dry_run:
        table = plan.dry_run()
        show([table], [dict(zip(table.columns, row, strict=True)) for row in table.rows], name)
        return
    try:
        summary = BenchmarkRun(plan).run()
    except KeyboardInterrupt:
        say("Finished cells are saved. Repeat the command to go on.")
        raise
    if summary is not None:
        show(summary.tables(), [summary.to_dict()], name)
        if failed := len(summary.values["unfinished"]):
            raise IncompleteRunError(
                f"{counted(failed, 'cell')} failed. Repeat the command to redo only those."
            )
