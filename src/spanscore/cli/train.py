"""`spanscore train`."""

from pathlib import Path
from typing import Annotated

import typer

from spanscore.api import training as api
from spanscore.api.models import is_main_process
from spanscore.api.printouts import RUN_FORMATS
from spanscore.cli.console import Output, say, show
from spanscore.cli.flags import Given, with_flags
from spanscore.cli.results import Shown, show_runs
from spanscore.settings import among


@with_flags(*api.TRAINING, Output.group())
def train(
    model: Annotated[str, typer.Argument(help="An encoder: a Hub name or a folder.")],
    data: Annotated[str, typer.Argument(help="A dataset, a file, or a folder of split files.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to save the model.")],
    *,
    given: Given,
) -> None:
    """Fine-tune an encoder, keep its best epoch, and score it.

    spanscore train bert-base-cased crossner/ai --out models/ai
    spanscore train roberta-base train.jsonl --test test.jsonl --epochs 5 --out models/mine
    """
    shown = Shown.parse(given)
    trained = api.train(model, data, out=out, progress=True, **among(api.TRAINING, given))
    if not is_main_process(given.get("distributed", True)):
        return
    say(f"Saved the model of epoch {trained.record['best_epoch']} in {out}")
    if trained.run:
        show_runs([trained.run], shown)
    else:
        name = "table" if shown.format in RUN_FORMATS else shown.format
        show(trained.tables(), [trained.to_dict()], name)
