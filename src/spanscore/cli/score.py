"""`spanscore score`."""

from typing import Annotated

import typer

from spanscore.cli import flags
from spanscore.cli.console import output_format
from spanscore.cli.inputs import is_run_folder, rescore_folders, score_files
from spanscore.cli.results import RUN_FORMATS, check_analyses, show_runs


@flags.with_flags(*flags.STORED_PREDICTIONS, flags.ANALYSIS, flags.OUTPUT)
def score(
    data: Annotated[str, typer.Argument(help="A dataset, a file, or a run folder to rescore.")],
    predictions: Annotated[
        str | None, typer.Argument(help="A file or a run folder. Leave out if DATA holds both.")
    ] = None,
    *,
    given: flags.Given,
) -> None:
    """Score predictions against references."""
    name = output_format(given, *RUN_FORMATS)
    check_analyses(given, name)
    keep_text = "errors" in given or "train" in given
    if predictions is None and is_run_folder(data):
        runs = rescore_folders([data], given, keep_text)
    else:
        runs = score_files(data, [] if predictions is None else [predictions], given, keep_text)
    show_runs(runs, given, name)
