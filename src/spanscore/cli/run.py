"""`spanscore run`."""

import os
import time
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from spanscore.cli.console import say
from spanscore.cli.flags import Given, with_flags
from spanscore.cli.results import ANALYSIS, Shown, show_runs
from spanscore.runner.all_sources import folder_name, run_each
from spanscore.runner.settings import RUN, RunSettings
from spanscore.systems.processes import Processes


@with_flags(RunSettings.group().only("overwrite"), *RUN, *ANALYSIS)
def run(
    model: Annotated[str, typer.Argument(help="A Hub name or a model folder.")],
    data: Annotated[list[str], typer.Argument(help="Datasets, files or hf:owner/name.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The run folder. Default: a new one in runs/."),
    ] = None,
    *,
    given: Given,
) -> None:
    """Run a model on data, score it, and save the run.

    spanscore run dslim/bert-base-NER demo
    spanscore run ./my-model test.jsonl --out runs/mine
    spanscore run my-llm crossner --endpoint http://localhost:8000/v1 --shots 3
    """
    shown, settings = Shown.parse(given), RunSettings.parse({**given, "progress": True})
    settings = replace(settings, all_aggregations=shown.conventions)
    processes = Processes.connected()
    folder = out or processes.from_main(lambda: _new_folder(model, data))
    try:
        runs = list(run_each(model, data, folder, settings))
    except KeyboardInterrupt:
        if folder.exists():
            say(f"To resume, repeat the command with --out {folder}")
        raise
    if processes.is_main:
        say(f"Saved the run in {folder}")
        show_runs(runs, shown, settings.train is not None and not settings.system.prompting.shots)


def _new_folder(model: str, data: list[str]) -> Path:
    names = (
        folder_name(Path(model).name),
        folder_name(Path(data[0]).name if Path(data[0]).exists() else data[0]),
    )
    return Path("runs", f"{time.strftime('%Y%m%d-%H%M%S')}-{'-'.join(names)}-{os.urandom(2).hex()}")
