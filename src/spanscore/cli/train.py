"""`spanscore train`."""

from pathlib import Path
from typing import Annotated

import typer

from spanscore.cli.console import Output, say, show
from spanscore.cli.flags import Given, with_flags
from spanscore.cli.results import RUN_FORMATS, Shown, show_runs
from spanscore.corpora.request import DATASET
from spanscore.formats.reading import ReadOptions
from spanscore.protocols.protocol import ProtocolChoice
from spanscore.runner.settings import RunSettings
from spanscore.scoring.options import Options
from spanscore.systems.processes import Processes
from spanscore.systems.settings import MODEL
from spanscore.tables import Table, percent
from spanscore.training.model_folder import TrainSettings, train_model
from spanscore.training.recipes import SETTING_OPTIONS, Recipe, dev_heading


@with_flags(
    TrainSettings.group(),
    RunSettings.group().explained("overwrite", "Replace a model in --out."),
    Recipe.group().without(*SETTING_OPTIONS),
    *DATASET,
    ReadOptions.group(),
    *(group.without("onnx") for group in MODEL),
    ProtocolChoice.group(),
    Options.group().without("scheme", "scheme_references", "suffix", "ignore", "prediction_map"),
    Output.group(),
)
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
    shown, settings = Shown.parse(given), TrainSettings.parse({**given, "progress": True})
    record, run = train_model(model, data, out, settings)
    if not Processes.launched().is_main:
        return
    say(f"Saved the model of epoch {record['best_epoch']} in {out}")
    if run is not None:
        show_runs([run], shown)
        return
    row = (record["best_epoch"], percent(max(record["dev_scores"])))
    note = f"Selected on {record['selected_on']}, so this is not a test score."
    name = "table" if shown.format in RUN_FORMATS else shown.format
    show(
        [Table(["best epoch", dev_heading(record["selected_by"])], [row], notes=[note])],
        [record],
        name,
    )
