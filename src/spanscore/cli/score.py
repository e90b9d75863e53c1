"""`spanscore score`."""

from typing import Annotated

import typer

from spanscore.api.files import score_each, score_files
from spanscore.cli.flags import Given, groups_of, with_flags
from spanscore.cli.results import ANALYSIS, Shown, show_runs


@with_flags(*ANALYSIS, *groups_of(score_files))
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
    shown = Shown.parse(given)
    show_runs(score_each(data, predictions, given), shown, "train" in given)
