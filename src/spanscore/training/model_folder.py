"""Trains one model into a folder that `AutoModelForTokenClassification` and `run` both load."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spanscore.annotation.corpus import Corpus
from spanscore.corpora.catalogue import Dataset, find_dataset, second_dataset
from spanscore.corpora.source import Source
from spanscore.corpora.user_data import file_checksums
from spanscore.errors import InputError, collecting, notices, require_extra, setting
from spanscore.formats.atomic import write_json
from spanscore.formats.replacing import check_replaceable, has_keys
from spanscore.inputs import spare
from spanscore.runner.one_source import TRAINING_RECORD, Runner
from spanscore.runner.settings import RunSettings
from spanscore.runs.folder import RunFolder, digest_of, locked, package_versions
from spanscore.runs.run import Run
from spanscore.scoring.scores import FORMAT
from spanscore.settings import DATA, Settings, option, whole
from spanscore.startup import collection_paused
from spanscore.systems.processes import Processes
from spanscore.tables import Table, Tabular, percent
from spanscore.training.data import TargetDataset, TrainingData
from spanscore.training.recipes import Recipe, benchmark_for, dev_heading

if TYPE_CHECKING:
    from spanscore.systems.tagger.classifier import Tagger

_CONFIG = "config.json"
_MODEL_FILES = (
    _CONFIG,
    "*.safetensors",
    "tokenizer*.json",
    "*_tokens*.json",
    "vocab.*",
    "merges.txt",
    "*.model",
)
# Not every model has these, and an earlier tokenizer's would be loaded together with the new one.
_OPTIONAL_FILES = (
    "crf.safetensors",
    "tokenizer.json",
    "added_tokens.json",
    "special_tokens_map.json",
    "vocab.json",
    "vocab.txt",
    "merges.txt",
)


@dataclass(frozen=True)
class TrainSettings(Settings):
    validation: Any = option(None, DATA, "Data that selects the epoch. Default: the dev split.")
    test: Any = option(None, DATA, "Data to report on. Default: the test split.")
    seed: int | None = option(None, whole(0), "Default: the benchmark's first seed.")
    recipe: Recipe = Recipe()
    run: RunSettings = RunSettings()


@dataclass(frozen=True, repr=False)
class TrainedModel(Tabular):
    """A fine-tuned model.

    Attributes:
        folder: Where it was saved. `run` and transformers both load it from there.
        record: How it was trained, as in the folder's `training.json`.
        run: Its run on the test data, or `None` if there was none.
    """

    folder: Path
    record: Mapping[str, Any]
    run: Run | None

    def to_dict(self) -> dict[str, Any]:
        """The test run's result, which holds the record too. Without test data, the record."""
        return self.run.to_dict() if self.run else dict(self.record)

    def tables(self) -> list[Table]:
        """The test scores, or without test data the best epoch and its dev score."""
        if self.run:
            return self.run.tables()
        record = self.record
        row = (record["best_epoch"], percent(max(record["dev_scores"])))
        note = f"Selected on {record['selected_on']}, so this is not a test score."
        return [Table(["best epoch", dev_heading(record["selected_by"])], [row], notes=[note])]


def train_model(model: str, data: Any, out: Path, settings: TrainSettings) -> TrainedModel:
    require_extra("models", "Training")
    spare(Path(model, _CONFIG))
    with Processes.joined(settings.run.distributed) as processes, ExitStack() as stack:
        dataset = find_dataset(data, settings.run.data)

        def claim() -> None:
            if out.is_file():
                raise InputError(f"{out} is a file. Give {setting('out')} a folder.")
            stack.enter_context(locked(out))  # which also finds an unwritable folder early
            _check_free(out, settings.run.overwrite)

        processes.from_main(claim)
        return _train(model, dataset, out, settings, processes)


def _train(
    model: str, dataset: Dataset, out: Path, settings: TrainSettings, processes: Processes
) -> TrainedModel:
    request = settings.run.data
    test = validation = None
    if settings.validation is not None:
        named = second_dataset(settings.validation, request)
        validation = named.source(None if named.has(None) else "validation")
    # A folder's validation split stands in for a test split only where the user asks for that.
    is_reported = dataset.has(dataset.default_split) and dataset.default_split is not None
    if settings.test is not None:
        test = second_dataset(settings.test, request).source(request.split)
    elif request.split or (is_reported and (dataset.refuse or dataset.has("test"))):
        test = dataset.source(request.split)
    target = TargetDataset(dataset, test)
    if not target.can_train:
        raise InputError(f"{dataset.name} has no training split apart from the test data.")
    protocol = settings.run.scoring.choice.for_source(dataset.training_source())
    benchmark = benchmark_for(protocol.name, protocol.taxonomy is not None, model)
    recipe = settings.recipe.over(benchmark.recipe)
    seed = benchmark.seeds[0] if settings.seed is None else settings.seed
    if not 0 <= seed < 2**32:
        raise InputError(f"{setting('seed')} must lie between 0 and {2**32 - 1}, not {seed}.")
    with collecting() as doubts:
        training_data = target.load(recipe, seed, validation)
    if processes.count > 1:
        rows = [
            (row.tokens, row.spans) for row in (*training_data.train, *training_data.validation)
        ]
        processes.require_same({"data": digest_of(rows), "seed": seed, **recipe.to_record()})
    run = settings.run.with_seed(seed)
    if processes.is_main:
        notices.info(f"Selecting the best epoch on {training_data.selection}.")
    runner = runner_after(training_data, test, run, out / "run") if test else None
    if runner:
        runner.processes, runner.doubts = processes, doubts
        runner.check()

    with collection_paused():
        from spanscore.training.fine_tuning import Training

    with collecting(doubts):
        tagger, record = Training(
            model, training_data, recipe, seed, protocol, run, processes
        ).fit()
    source = dataset.training_source()
    record |= {
        "data": {**source.to_record(), "sha256": file_checksums(source)},
        "overrides": benchmark.overrides(recipe),
    }
    processes.from_main(lambda: save_model(tagger, record, out))
    if runner is None:
        return TrainedModel(out, record, None)
    tagger.name, runner.training = str(out), record
    return TrainedModel(out, record, runner.run(tagger))


def runner_after(data: TrainingData, test: Source, settings: RunSettings, folder: Path) -> Runner:
    """A runner that knows which mentions the model saw in training."""
    seen = Corpus.from_sentences("train", [*data.pretraining, *data.train])
    settings, mentions = replace(settings, overwrite=True), frozenset(seen.mention_texts())
    return Runner(test, settings, RunFolder(folder), lambda: seen, seen=mentions)


def save_model(tagger: Tagger, record: Mapping[str, Any], out: Path) -> None:
    """The config is moved in last, so a folder that loads is whole."""
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".saving-", dir=out) as scratch:
        staged = Path(scratch)
        try:
            tagger.model.save_pretrained(staged)
            tagger.subwords.tokenizer.save_pretrained(staged)
            if tagger.crf:
                tagger.crf.save(staged)
        except Exception as error:  # safetensors and tokenizers do not raise OSError
            raise InputError(
                f"Could not save the model in {out}: {error}. Check the free space and permissions."
            ) from error
        write_json(
            staged / TRAINING_RECORD, {"format": FORMAT, **record, "packages": package_versions()}
        )
        for file in staged.iterdir():
            if (out / file.name).exists():
                shutil.copymode(out / file.name, file)
        (out / _CONFIG).unlink(missing_ok=True)
        (out / "run" / "result.json").unlink(missing_ok=True)  # it scored the model being replaced
        if has_keys(out / TRAINING_RECORD, "format", "recipe"):
            for name in _OPTIONAL_FILES:
                (out / name).unlink(missing_ok=True)
        for file in sorted(staged.iterdir(), key=lambda file: file.name == _CONFIG):
            shutil.move(file, out / file.name)


def _check_free(out: Path, overwrite: bool) -> None:
    is_ours = has_keys(out / TRAINING_RECORD, "format", "recipe")
    is_model = is_ours or has_keys(out / _CONFIG, "model_type")
    check_replaceable(out / TRAINING_RECORD, is_ours)
    for file in (file for pattern in _MODEL_FILES for file in out.glob(pattern)):
        check_replaceable(file, is_model)
    if not overwrite and ((out / _CONFIG).exists() or RunFolder(out / "run").is_finished):
        raise InputError(
            f"{out} already holds a model. Choose another folder, "
            f"or pass {setting('overwrite', True)}."
        )
    RunFolder(out / "run").check_free(True)
