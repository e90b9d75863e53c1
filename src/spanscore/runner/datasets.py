"""Runs one model on several datasets: finds them, their folders and their training data."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from spanscore.annotation.corpus import Corpus
from spanscore.corpora.catalogue import Dataset, datasets_with, second_dataset
from spanscore.corpora.source import Source
from spanscore.errors import InputError, collecting, listing, setting, warn
from spanscore.protocols.protocol import PROTOCOLS
from spanscore.runner.one_source import Runner
from spanscore.runner.settings import RunSettings
from spanscore.runs.folder import RunFolder, find_runs
from spanscore.runs.run import Run
from spanscore.systems.kinds import is_function, make_predictor
from spanscore.systems.processes import Processes


def run_each(
    model: Any, names: Sequence[Any], out: Path | None, settings: RunSettings, processes: Processes
) -> Iterator[Run]:
    """A run per dataset."""
    settings = settings.for_model(is_function(model))
    with collecting() as doubts:
        warn_of_lost_protocol(names[0], settings)
        datasets = datasets_with(names, settings.data)
    sources = [dataset.source(settings.data.split) for dataset in datasets]
    folders = folders_for([source.name for source in sources], out)
    runners = [
        Runner(
            source, settings, folder, examples_for(dataset, source, settings), processes, out=out
        )
        for dataset, source, folder in zip(datasets, sources, folders, strict=True)
    ]
    return run_all(model, runners, doubts)


def run_all(model: Any, runners: Sequence[Runner], doubts: list[str]) -> Iterator[Run]:
    """Everything that can be checked is checked before the model loads, which it does once."""
    first = runners[0]
    first.processes.require_same({"datasets": len(runners), "saving": first.folder is not None})
    # A command that was interrupted among several datasets goes on from the unfinished ones.
    resuming = not all(runner.folder and runner.folder.is_finished for runner in runners)
    for runner in runners:
        runner.check(keep_finished=resuming)
    with collecting(doubts):
        predictor = make_predictor(model, first.settings.system, first.settings.scoring.options)
    for runner in runners:
        runner.doubts += doubts
        yield runner.run(predictor)


def warn_of_lost_protocol(data: Any, settings: RunSettings) -> None:
    """Rows from `load_dataset` may have been changed, so only a name brings its protocol."""
    rows = next(iter(data.values()), None) if isinstance(data, Mapping) else data
    name = str(getattr(getattr(rows, "info", None), "dataset_name", "")).replace("_", "-")
    is_lost = name in PROTOCOLS and PROTOCOLS[name].main_average != "micro"
    if is_lost and not settings.scoring.choice.protocol:
        warn(
            f"These rows are scored by plain micro F1. For the official score of {name}, pass "
            f"protocol={name!r}; protocol='none' keeps it as it is."
        )


def folder_name(name: str) -> str:
    return re.sub(r"[^\w.@-]+", "-", name).strip("-.")[-80:] or "data"


def folders_for(names: Sequence[str], out: Path | None) -> list[RunFolder | None]:
    if out is None or len(names) == 1:
        return [RunFolder(out) if out else None] * len(names)
    if RunFolder(out).is_finished:
        raise InputError(f"{out} already holds a single run. Choose another folder for several.")
    folders = [RunFolder(out / name) for name in distinct_names(names)]
    if others := [folder.path for folder in find_runs(out) if folder not in folders]:
        warn(f"{out} also holds other runs, which stay and are read with it: {listing(others)}.")
    return list(folders)


def distinct_names(names: Sequence[str]) -> list[str]:
    plain = list(map(folder_name, names))
    repeated = {name for name, count in Counter(map(str.lower, plain)).items() if count > 1}
    return [f"{name}-{n}" if name.lower() in repeated else name for n, name in enumerate(plain, 1)]


def examples_for(dataset: Dataset, source: Source, settings: RunSettings) -> Callable[[], Corpus]:
    @cache
    def read() -> Corpus:
        if settings.train is None and source.split in (None, "train"):
            raise InputError(
                f"{setting('shots')} takes examples from training data that is not being scored. "
                f"Name it with {setting('train')}, or score another split."
            )
        named = dataset if settings.train is None else second_dataset(settings.train, settings.data)
        training = replace(named, limit=None).training_source()
        if training.is_same_data(source):
            raise InputError(
                f"{setting('train')} is the data that is being scored. Name other data."
            )
        return training.whole()

    return read
