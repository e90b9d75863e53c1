"""`spanscore run`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from spanscore.api import models as api
from spanscore.cli.console import say
from spanscore.cli.flags import Given, with_flags
from spanscore.cli.results import ANALYSIS, Shown, show_runs
from spanscore.settings import among


@with_flags(*api.RUN_FLAGS, *ANALYSIS)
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
    shown, options = Shown.parse(given), among(api.RUNNING, given)
    distributed = options.get("distributed", True)
    folder = out or api.new_run_folder(model, data[0], distributed)
    with advice_to_resume(folder):
        result = api.run(
            model,
            data,
            out=folder,
            progress=True,
            all_aggregations=shown.analyses.conventions,
            **options,
        )
    if api.is_main_process(distributed):
        say(f"Saved the run in {folder}")
        knows_training = "train" in options and not options.get("shots")
        show_runs(list(result.parts.values()) or [result], shown, knows_training)


@contextmanager
def advice_to_resume(folder: Path) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        if folder.exists():
            say(f"To resume, repeat the command with --out {folder}")
        raise
