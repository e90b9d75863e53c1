"""`spanscore run`."""

import os
import time
from pathlib import Path
from typing import Annotated

import typer

from spanscore.cli import flags
from spanscore.cli.console import output_format, say
from spanscore.cli.results import ANALYSES, RUN_FORMATS, check_analyses, show_runs
from spanscore.runner.all_sources import folder_name, run_each
from spanscore.systems.processes import Processes


@flags.with_flags(
    flags.DATA,
    flags.FILES.without("labels"),
    flags.MODEL,
    flags.RUN_LABELS,
    flags.LLM,
    flags.SCORING,
    flags.GENERATED.without("known_types"),
    flags.ANALYSIS,
    flags.OUTPUT,
)
def run(
    model: Annotated[str, typer.Argument(help="A Hub name or a model folder.")],
    data: Annotated[list[str], typer.Argument(help="Datasets, files or hf:owner/name.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The run folder. Default: a new one in runs/."),
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace a run in --out.")] = False,
    *,
    given: flags.Given,
) -> None:
    """Run a model on data, score it, and save the run."""
    name = output_format(given, *RUN_FORMATS)
    check_analyses(given, name)
    processes = Processes.connected()
    folder = out or processes.from_main(lambda: _new_folder(model, data))
    options = {key: value for key, value in given.items() if key not in (*ANALYSES, "split")}
    options |= {"overwrite": overwrite, "progress": True}
    try:
        runs = list(run_each(model, data, given.get("split"), folder, options))
    except KeyboardInterrupt:
        if folder.exists():
            say(f"To resume, repeat the command with --out {folder}")
        raise
    if processes.is_main:
        say(f"Saved the run in {folder}")
        show_runs(runs, given, name)


def _new_folder(model: str, data: list[str]) -> Path:
    names = (
        folder_name(Path(model).name),
        folder_name(Path(data[0]).name if Path(data[0]).exists() else data[0]),
    )
    return Path("runs", f"{time.strftime('%Y%m%d-%H%M%S')}-{'-'.join(names)}-{os.urandom(2).hex()}")
