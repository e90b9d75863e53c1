"""From the arguments of `score`, `compare` and `report` to scored runs."""

from __future__ import annotations

import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from spanscore.cli.flags import Given
from spanscore.corpora.catalogue import (
    DATASET_OPTION_NAMES,
    DataRequest,
    find_sources,
    is_catalogued,
)
from spanscore.errors import InputError, listing, setting, warn
from spanscore.formats.files import applicable_options
from spanscore.formats.reading import READ_OPTION_NAMES, ReadOptions
from spanscore.runs.folder import find_runs, warn_if_unfinished
from spanscore.runs.rescoring import Scoring, rescore, score_predictions, training_source
from spanscore.runs.run import Run
from spanscore.scoring.options import Options

_OWN_FLAGS = {
    "tag_column": "prediction_column",
    "token_column": "prediction_token_column",
    "offsets": "prediction_offsets",
}
_PREDICTION_FLAGS = (*_OWN_FLAGS.values(), "allow_different_tokens")


def is_run_folder(name: str) -> bool:
    return not is_catalogued(name) and bool(find_runs(Path(name)))


def rescore_folders(
    names: Sequence[str], given: Given, keep_text: bool, skip_unfinished: bool = False
) -> list[Run]:
    about_data = (
        "split",
        "data_dir",
        *DATASET_OPTION_NAMES,
        *READ_OPTION_NAMES,
        *_PREDICTION_FLAGS,
    )
    for name in given.keys() & set(about_data) - {"level"}:
        if "train" not in given or name in ("split", *_PREDICTION_FLAGS):
            raise InputError(
                f"{setting(name)} does not apply to a run folder, which holds its data."
            )
    for name in names:
        warn_if_unfinished(Path(name))
    folders = [folder for name in names for folder in find_runs(Path(name))]
    unfinished = [folder for folder in folders if not folder.is_finished]
    if skip_unfinished and 0 < len(unfinished) < len(folders):
        warn(f"Left out the incomplete runs {listing(folder.path for folder in unfinished)}.")
        folders = [folder for folder in folders if folder.is_finished]
    scoring, limit = _scoring(given, keep_text), DataRequest.parse(given).limit
    return [rescore(folder, scoring, limit) for folder in folders]


def score_files(data: str, predictions: Sequence[str], given: Given, keep_text: bool) -> list[Run]:
    """A run for each corpus and each of the predictions, or for one file with both sides."""
    if not predictions and (is_catalogued(data) or data.startswith("hf:")):
        raise InputError(
            f"{data} holds only references. Add the predictions: a file or a run folder."
            + (f" For the path of that name, write ./{data}." if Path(data).exists() else "")
        )
    scoring, request = _scoring(given, keep_text), DataRequest.parse(given)
    runs = []
    with _rereadable([data, *predictions]) as paths:
        files = predictions or [data]
        for name, label in zip(files, short_names(files), strict=True):
            gold, reading = _readings(paths[data], paths[name], given, paired=not predictions)
            sources = find_sources(
                [paths[data]], given.get("split"), replace(request, reading=gold)
            )
            if len(sources) > 1 and not is_run_folder(name):
                raise InputError(
                    f"{data} stands for {len(sources)} corpora, and {name} is one file. "
                    f"Name one of {listing(source.name for source in sources)}."
                )
            for source in sources:
                source = source if paths[data] == data else replace(source, name=data)
                run = score_predictions(
                    source, Path(paths[name]), replace(scoring, reading=reading)
                )
                if not is_run_folder(name):
                    run = replace(run, record={**run.record, "model": {"name": label}})
                runs.append(run)
    return runs


def short_names(paths: Sequence[str]) -> list[str]:
    """The shortest kind of name that tells the paths apart."""
    for names in ([Path(path).name or path for path in paths], list(paths)):
        if len(set(names)) == len(names):
            return names
    return [f"{path} ({number})" for number, path in enumerate(paths, 1)]


def _scoring(given: Given, keep_text: bool) -> Scoring:
    scoring = Scoring(
        {**given, "ontology": given.get("known_types")},
        allow_different_tokens=bool(given.get("allow_different_tokens")),
        keep_text=keep_text,
    )
    Options.parse(scoring.options_over({}))
    if "train" not in given:
        return scoring
    training = training_source(given["train"], DataRequest.parse(given)).whole()
    return replace(scoring, training_mentions=frozenset(training.mention_texts()))


def _readings(
    data: str, predictions: str, given: Given, paired: bool
) -> tuple[ReadOptions, ReadOptions]:
    """Flags that name a column or a way of counting are for DATA, unless DATA cannot use them."""
    reading = replace(DataRequest.parse(given).reading, paired=paired)
    gold = (
        applicable_options(Path(data), reading)
        if not is_catalogued(data) and Path(data).is_file()
        else reading
    )
    gold = ReadOptions() if is_catalogued(data) else gold
    for_data_alone = (
        ("tag_column", "offsets") if paired else ("tag_column", "offsets", "token_column")
    )
    values = {name: None for name in for_data_alone if getattr(gold, name)}
    for name, flag in _OWN_FLAGS.items():
        values |= {name: given[flag]} if flag in given else {}
    own = replace(reading, side="predictions", **values)  # type: ignore[arg-type]
    if paired:
        return replace(gold, other_column=own.tag_column), replace(
            own, other_column=gold.tag_column
        )
    if Path(predictions).exists() and not is_run_folder(predictions):
        # What DATA has used need not apply here too. Anything else that does not is refused.
        unused = tuple(
            name for name in READ_OPTION_NAMES if getattr(own, name) != getattr(gold, name)
        )
        own = applicable_options(Path(predictions), own, keep=unused)
    return gold, own


@contextmanager
def _rereadable(names: Sequence[str]) -> Iterator[dict[str, str]]:
    """Files are read more than once, so standard input and pipes are saved first."""
    paths = {name: name for name in names}
    streams = [
        name for name in paths if name == "-" or Path(name).is_fifo() or Path(name).is_char_device()
    ]
    if not streams:
        yield paths
        return
    with tempfile.TemporaryDirectory() as scratch:
        for number, name in enumerate(streams, 1):
            paths[name] = str(Path(scratch, f"stream-{number}"))
            if Path(name).is_char_device() and name != "/dev/stdin":
                raise InputError(f"{name} is a device. Give a file, or - for standard input.")
            with (
                open(paths[name], "wb") as saved,
                open(sys.stdin.fileno() if name == "-" else name, "rb") as stream,
            ):
                shutil.copyfileobj(stream, saved)
        yield paths
