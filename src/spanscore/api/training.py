"""The functions that fine-tune: one model, or every model of a benchmark."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from spanscore.api.arguments import Data, Location
from spanscore.benchmarks.execution import BenchmarkRun
from spanscore.benchmarks.plan import BenchmarkPlan, PlannedCells
from spanscore.benchmarks.settings import BenchmarkSettings
from spanscore.benchmarks.summary import Summary
from spanscore.corpora.request import DATASET
from spanscore.errors import InputError, quoted, setting
from spanscore.formats.reading import ReadOptions
from spanscore.protocols.protocol import ProtocolChoice
from spanscore.runner.settings import RUN, RunSettings
from spanscore.scoring.options import Options
from spanscore.settings import takes
from spanscore.systems.settings import MODEL
from spanscore.training.model_folder import TrainedModel, TrainSettings, train_model
from spanscore.training.recipes import SETTING_OPTIONS, Recipe

if TYPE_CHECKING:
    from spanscore._keywords import BenchmarkKeywords, TrainKeywords, Unpack

_ABOUT_TAGS = ("scheme", "scheme_references", "suffix", "ignore")
TRAINING = (
    TrainSettings.group(),
    RunSettings.group().explained("overwrite", "Replace a model that is in the folder."),
    RunSettings.group().only("distributed"),
    Recipe.group().without(*SETTING_OPTIONS),
    *DATASET,
    ReadOptions.group(),
    *(group.without("onnx") for group in MODEL),
    ProtocolChoice.group(),
    Options.group().without(*_ABOUT_TAGS, "prediction_map"),
)
BENCHMARKING = (
    BenchmarkSettings.group(),
    Recipe.group().only(*SETTING_OPTIONS).titled(BenchmarkSettings.TITLE),
    Recipe.group(),
    *(group.without(*_ABOUT_TAGS, "by") for group in RUN),
)
_PROGRESS = RunSettings.group().only("progress")


@takes(*TRAINING, _PROGRESS)
def train(
    model: Location, data: Data, *, out: Location, **options: Unpack[TrainKeywords]
) -> TrainedModel:
    """Fine-tune an encoder, keep its best epoch, and score it.

    Args:
        model: An encoder's Hub name or folder.
        data: A dataset's name, a file, a folder of split files, a `datasets.DatasetDict` or
            records.
        out: The folder in which to save the model.

    Returns:
        The model's folder, the record of its training, and its run on the test data.

    Example:
        >>> trained = spanscore.train("bert-base-cased", "demo", out="model")  # doctest: +SKIP
        >>> trained.run.scores.f1, trained.record["best_epoch"]  # doctest: +SKIP
    """
    return train_model(_name_of(model), data, Path(out), TrainSettings.parse(options))


@takes(*BENCHMARKING, _PROGRESS)
def benchmark(
    name: Location | Iterable[Location],
    *,
    model: Location,
    out: Location | None = None,
    dry_run: bool = False,
    **options: Unpack[BenchmarkKeywords],
) -> Summary | PlannedCells:
    """Run a benchmark's whole protocol over its datasets, settings and seeds.

    Finished cells are never redone, so the same call goes on after an interruption. A cell that
    fails gives a warning, and stops no other.

    Args:
        name: A dataset, a folder of split files, `"zero-shot"`, or a list of datasets or folders.
        model: A Hub name or a folder, or with `endpoint` the server's name for the model.
        out: The benchmark folder.
        dry_run: List the cells with their sizes, and run none.

    Returns:
        The scores over seeds. `to_dict()` is what `summary.json` holds, and its `complete` is
        false if a cell failed. For a dry run, `to_dict()` has `cells`.

    Example:
        >>> planned = spanscore.benchmark("demo", model="bert-base-cased", dry_run=True)
        >>> [cell["seed"] for cell in planned.to_dict()["cells"]]
        [1, 2, 3]
    """
    if out is None and not dry_run:
        raise InputError(f"Pass {setting('out')}, the folder for the results.")
    names = [name] if isinstance(name, (str, os.PathLike)) else list(name)
    if not names or not all(isinstance(item, (str, os.PathLike)) for item in names):
        raise InputError(f"A benchmark takes names of datasets or folders, not {quoted(name)}.")
    settings = BenchmarkSettings.from_keywords(options)
    plan = BenchmarkPlan(
        [os.fspath(item) for item in names], _name_of(model), Path(out or ""), settings
    )
    return plan.dry_run() if dry_run else BenchmarkRun(plan).run()


def _name_of(model: object) -> str:
    if not isinstance(model, (str, os.PathLike)):
        raise InputError(
            f"The model must be a Hub name or a folder, not {quoted(model)}. "
            "Save it with save_pretrained, and give its folder."
        )
    return os.fspath(model)
