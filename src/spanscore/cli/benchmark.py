"""`spanscore benchmark`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from spanscore.benchmarks.execution import BenchmarkRun
from spanscore.benchmarks.plan import BenchmarkPlan
from spanscore.cli import flags
from spanscore.cli.console import output_format, say, show
from spanscore.errors import IncompleteRunError, InputError, counted


def _sizes(values: Sequence[str]) -> list[int]:
    if not all(map(str.isdecimal, sizes := flags.names(values))):
        raise InputError(f"--train-size takes numbers such as 10,25,40, not {','.join(sizes)}.")
    return list(dict.fromkeys(map(int, sizes)))


_PROTOCOL = flags.Group(
    "Protocol",
    [
        flags.Flag(
            "setting",
            list[str],
            "One or more settings; docs/protocols.md lists them.",
            "LIST",
            flags.names,
        ),
        flags.Flag("seeds", int, "How many seeds.", "N"),
        flags.Flag(
            "train_size", list[str], "Few-shot: the first N training sentences.", "LIST", _sizes
        ),
        flags.Flag("source_epochs", int, "pretrain: epochs on the source domain.", "N"),
        flags.Flag("upsample", int, "joint: how often the target data is repeated.", "N"),
        flags.Flag("language_cap", int, "multilingual: the most sentences per language.", "N"),
        flags.Flag("share", float, "Reductions: the share that is kept."),
        flags.Flag("keep_models", bool, "Save each trained model in its cell's folder."),
    ],
)


@flags.with_flags(
    _PROTOCOL,
    flags.RECIPE,
    flags.DATA,
    flags.FILES.without("labels"),
    flags.MODEL,
    flags.RUN_LABELS,
    flags.LLM.without("batch_size"),
    flags.SCORING.without("scheme", "scheme_references", "suffix", "ignore"),
    flags.GENERATED.without("known_types"),
    flags.OUTPUT,
)
def benchmark(
    names: Annotated[list[str], typer.Argument(help="Datasets, or folders of split files.")],
    model: Annotated[str, typer.Option(help="A Hub name or a model folder.")],
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="The benchmark folder.")] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List the cells, and run none.")
    ] = False,
    *,
    given: flags.Given,
) -> None:
    """Run a benchmark's whole protocol over its datasets, settings and seeds."""
    name = output_format(given)
    if out is None and not dry_run:
        raise InputError("Pass --out DIR, the folder for the results.")
    plan = BenchmarkPlan(names, model, out or Path(), {**given, "progress": True})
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
