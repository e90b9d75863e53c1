"""From the data, files and folders that a user names to scored runs."""

from __future__ import annotations

import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from spanscore.corpora.catalogue import find_sources, is_catalogued
from spanscore.errors import InputError, listing, setting, warn
from spanscore.formats.files import applicable_options, format_of
from spanscore.formats.reading import READ_OPTION_NAMES, ReadOptions
from spanscore.runs.folder import find_runs, warn_if_unfinished
from spanscore.runs.prediction_files import score_predictions
from spanscore.runs.rescoring import rescore
from spanscore.runs.run import Run, renamed
from spanscore.runs.settings import ScoreSettings


def is_run_folder(name: str) -> bool:
    return not is_catalogued(name) and bool(find_runs(Path(name)))


def rescore_folders(
    names: Sequence[str], settings: ScoreSettings, keep_text: bool, skip_unfinished: bool = False
) -> list[Run]:
    data = settings.data
    refused = settings.predictions.stated | (data.stated & {"split"})
    if settings.train is None:  # otherwise these say how to read the training data
        refused |= (data.stated | data.options.stated | data.reading.stated) - {"level", "limit"}
    if refused:
        raise InputError(
            f"{setting(min(refused))} does not apply to a run folder, which holds its data."
        )
    for name in names:
        warn_if_unfinished(Path(name))
    folders = [folder for name in names for folder in find_runs(Path(name))]
    unfinished = [folder for folder in folders if not folder.is_finished]
    if skip_unfinished and 0 < len(unfinished) < len(folders):
        warn(f"Left out the incomplete runs {listing(folder.path for folder in unfinished)}.")
        folders = [folder for folder in folders if folder.is_finished]
    mentions = settings.training_mentions
    return [rescore(own, settings.scoring, data.limit, keep_text, mentions) for own in folders]


def score_files(
    data: str, predictions: Sequence[str], settings: ScoreSettings, keep_text: bool
) -> list[Run]:
    """A run for each corpus and each of the predictions, or for one file with both sides."""
    if not predictions and (is_catalogued(data) or data.startswith("hf:")):
        raise InputError(
            f"{data} holds only references. Add the predictions: a file or a run folder."
            + (f" For the path of that name, write ./{data}." if Path(data).exists() else "")
        )
    runs = []
    with _rereadable([data, *predictions]) as paths:
        files = predictions or [data]
        for name, label in zip(files, short_names(files), strict=True):
            gold, reading = _readings(paths[data], paths[name], settings, paired=not predictions)
            gold = replace(gold, keeps_fields=settings.scoring.by is not None)
            sources = find_sources([paths[data]], replace(settings.data, reading=gold))
            if len(sources) > 1 and not is_run_folder(name):
                raise InputError(
                    f"{data} stands for {len(sources)} corpora, and {name} is one file. "
                    f"Name one of {listing(source.name for source in sources)}."
                )
            for source in sources:
                source = source if paths[data] == data else replace(source, name=data)
                run = score_predictions(source, Path(paths[name]), reading, settings, keep_text)
                runs.append(run if is_run_folder(name) else renamed(run, label))
    return runs


def short_names(paths: Sequence[str]) -> list[str]:
    """The shortest kind of name that tells the paths apart."""
    for names in ([Path(path).name or path for path in paths], list(paths)):
        if len(set(names)) == len(names):
            return names
    return [f"{path} ({number})" for number, path in enumerate(paths, 1)]


def _readings(
    data: str, predictions: str, settings: ScoreSettings, paired: bool
) -> tuple[ReadOptions, ReadOptions]:
    """Flags that name a column or a way of counting are for DATA, unless DATA cannot use them."""
    reading = replace(settings.data.reading, paired=paired)
    gold = (
        applicable_options(Path(data), reading)
        if not is_catalogued(data) and Path(data).is_file()
        else reading
    )
    gold = ReadOptions() if is_catalogued(data) else gold
    named = settings.predictions
    own = replace(
        reading,
        side="predictions",
        tag_column=named.prediction_column or (None if gold.tag_column else reading.tag_column),
        token_column=named.prediction_token_column
        or (None if gold.token_column and not paired else reading.token_column),
        offsets=named.prediction_offsets or (None if gold.offsets else reading.offsets),
    )
    if paired:
        own = replace(own, other_column=gold.tag_column, input_format=gold.input_format)
        return replace(gold, other_column=own.tag_column), own
    if Path(predictions).exists() and not is_run_folder(predictions):
        if Path(data).exists() and not is_catalogued(data):
            own = replace(own, reference_file=(Path(data), gold))
            if reading.input_format and not _same_marks(data, predictions, own):
                own = own.without("input_format")
        if own.tag_column and not named.prediction_column:
            warn(
                f"{setting('tag_column')} does not apply to {data}, so it names the column of the "
                f"predictions. If that is meant, write {setting('prediction_column')}."
            )
        # What DATA has used need not apply here too. Anything else that does not is refused.
        unused = tuple(
            name for name in READ_OPTION_NAMES if getattr(own, name) != getattr(gold, name)
        )
        own = applicable_options(Path(predictions), own, keep=unused)
    return gold, own


def _same_marks(data: str, predictions: str, reading: ReadOptions) -> bool:
    """The format named for DATA also holds for predictions that look like it."""
    if not Path(data).is_file():
        return False
    unnamed = reading.without("input_format")
    return format_of(Path(data), unnamed) is format_of(Path(predictions), unnamed)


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
