"""`spanscore train`."""

from pathlib import Path
from typing import Annotated

import typer

from spanscore.cli import flags
from spanscore.cli.console import output_format, say, show
from spanscore.cli.results import RUN_FORMATS, show_runs
from spanscore.systems.processes import Processes
from spanscore.tables import Table, percent
from spanscore.training.model_folder import train_model

_OWN = flags.Group(
    "Options",
    [
        flags.Flag(
            "validation", str, "Data that selects the epoch. Default: the dev split.", "DATA"
        ),
        flags.Flag("test", str, "Data to report on. Default: the test split.", "DATA"),
        flags.Flag("seed", int, "Default: the benchmark's first seed."),
        flags.Flag("overwrite", bool, "Replace a model in --out."),
    ],
)


@flags.with_flags(
    _OWN, flags.RECIPE, flags.DATA, flags.FILES, flags.MODEL, flags.TRAINED_SCORING, flags.OUTPUT
)
def train(
    model: Annotated[str, typer.Argument(help="An encoder: a Hub name or a folder.")],
    data: Annotated[str, typer.Argument(help="A dataset, a file, or a folder of split files.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to save the model.")],
    *,
    given: flags.Given,
) -> None:
    """Fine-tune an encoder, keep its best epoch, and score it."""
    name = output_format(given, *RUN_FORMATS)
    record, run = train_model(model, data, out, {**given, "progress": True})
    if not Processes.launched().is_main:
        return
    say(f"Saved the model of epoch {record['best_epoch']} in {out}")
    if run is not None:
        show_runs([run], given, name)
        return
    row = (record["best_epoch"], percent(max(record["dev_scores"])))
    note = f"Selected on {record['selected_on']}, so this is not a test score."
    show(
        [Table(["best epoch", "dev F1"], [row], notes=[note])],
        [record],
        "table" if name in RUN_FORMATS else name,
    )
