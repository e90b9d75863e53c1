"""`spanscore score`."""

from typing import Annotated

import typer

from spanscore.cli.flags import Given, with_flags
from spanscore.cli.results import ANALYSIS, Shown, show_runs
from spanscore.runs.inputs import is_run_folder, rescore_folders, score_files
from spanscore.runs.settings import INPUTS, ScoreSettings


@with_flags(*INPUTS[:2], *ANALYSIS, *INPUTS[2:])
def score(
    data: Annotated[str, typer.Argument(help="A dataset, a file, or a run folder to rescore.")],
    predictions: Annotated[
        str | None, typer.Argument(help="A file or a run folder. Leave out if DATA holds both.")
    ] = None,
    *,
    given: Given,
) -> None:
    """Score predictions against references.

    spanscore score gold.conll predicted.conll
    spanscore score crossner/ai predicted.jsonl --errors
    spanscore score runs/bert --match overlap
    """
    shown, settings = Shown.parse(given), ScoreSettings.parse(given)
    knows_training = settings.train is not None
    keep_text = shown.errors or shown.conventions or knows_training
    if predictions is None and is_run_folder(data):
        runs = rescore_folders([data], settings, keep_text)
    else:
        runs = score_files(data, [] if predictions is None else [predictions], settings, keep_text)
    show_runs(runs, shown, knows_training)
