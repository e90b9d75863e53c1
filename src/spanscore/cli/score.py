"""`spanscore score`."""

from typing import Annotated

import typer

from spanscore.api.decisions import Decisions
from spanscore.api.files import score_each
from spanscore.cli.flags import Given, with_flags
from spanscore.cli.results import ANALYSIS, Shown, show_runs
from spanscore.evaluation.inputs import INPUTS, ScoreSettings


@with_flags(*INPUTS[:2], *ANALYSIS, Decisions.group(), *INPUTS[2:])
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
    runs = score_each(data, predictions, settings, shown.analyses.decisions.no_text)
    show_runs(runs, shown, settings.train is not None)
