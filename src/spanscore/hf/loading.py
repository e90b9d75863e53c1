"""Loads the corpora as `datasets` objects and the metrics as `evaluate` modules."""

from __future__ import annotations

import importlib.util
import os
import re
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast, overload

from spanscore.corpora.catalogue import CATALOGUE, find_dataset, is_catalogued
from spanscore.corpora.download import Token, writable
from spanscore.corpora.hub_datasets import HubName
from spanscore.corpora.request import CorpusOptions, DataRequest
from spanscore.corpora.source import standard_split
from spanscore.errors import InputError, choose
from spanscore.formats.reading import ReadOptions
from spanscore.hf.metric_results import METRICS
from spanscore.scoring.options import Options
from spanscore.settings import takes

if TYPE_CHECKING:
    from spanscore._keywords import LoadDatasetKeywords, Unpack

F = TypeVar("F", bound=Callable[..., Any])
Location = str | os.PathLike[str]

_TAGS = Options.group().only("scheme", "suffix", "ignore")
_PACKAGE = Path(__file__).parents[1]
_SPLIT_WORD = re.compile(r"\b[A-Za-z]\w*\b(?![^\[]*\])")


def metric_path(name: str) -> str:
    """The folder of a metric module, for `evaluate.load`.

    >>> import evaluate
    >>> metric = evaluate.load(spanscore.metric_path("seqeval"))
    >>> metric.compute(references=[["B-PER", "O"]], predictions=[["B-PER", "O"]])["overall_f1"]
    1.0
    """
    choose("metric", name, METRICS)
    in_wheel, in_checkout = _PACKAGE / "_metrics" / name, _PACKAGE.parents[1] / "metrics" / name
    return str(in_wheel if in_wheel.is_dir() else in_checkout)


def load_metric(name: str, **options: Any) -> Any:
    """The `evaluate` module of that name, loaded without the network or a cache.

    The module's options, which its card lists, hold for every `compute`.

    >>> metric = spanscore.load_metric("span_f1", labels=["O", "B-PER"])
    >>> metric.compute(references=[[1, 0, 1]], predictions=[[1, 0, 0]])["overall_recall"]
    0.5
    """
    from spanscore.hf.metric import Metric

    script = Path(metric_path(name), f"{name}.py")
    specification = importlib.util.spec_from_file_location(f"spanscore_{name}", script)
    assert specification is not None and specification.loader is not None
    module = sys.modules.setdefault(
        specification.name, importlib.util.module_from_spec(specification)
    )
    specification.loader.exec_module(module)
    classes = (item for item in vars(module).values() if isinstance(item, type))
    return next(item for item in classes if issubclass(item, Metric))(**options)


def _with_the_keywords_of_datasets(function: F) -> F:
    """In `datasets`, the data is `path` and its config `name`. Here `name` alone is the data."""

    @wraps(function)
    def translated(*arguments: Any, **keywords: Any) -> Any:
        if "path" in keywords:
            arguments = (keywords.pop("path"), *arguments)
        if arguments and (config := keywords.pop("name", None)) is not None:
            if [*arguments[1:], keywords.get("config")].count(None) < len(arguments):
                raise InputError("name= and config= are the same thing. Pass one of the two.")
            arguments, keywords["config"] = arguments[:1], config
        return function(*arguments, **keywords)

    return cast(F, translated)


@overload
def load_dataset(
    name: Location,
    config: str | None = None,
    *,
    split: str | list[str] | None = None,
    data_dir: Location | None = None,
    streaming: bool = False,
    cache_dir: Location | None = None,
    token: Token = None,
    **options: Unpack[LoadDatasetKeywords],
) -> Any: ...
@overload
def load_dataset(path: Location, *, name: str | None, **keywords: Any) -> Any: ...
@_with_the_keywords_of_datasets  # type: ignore[misc]
@takes(CorpusOptions.group(), ReadOptions.group(), _TAGS)
def load_dataset(
    name: Location,
    config: str | None = None,
    *,
    split: str | list[str] | None = None,
    data_dir: Location | None = None,
    streaming: bool = False,
    cache_dir: Location | None = None,
    token: Token = None,
    **options: Unpack[LoadDatasetKeywords],
) -> Any:
    """A corpus, a file, a folder or `hf:owner/name` as a `datasets` object.

    Rows have `id`, `document`, `tokens`, `spans` and `ner_tags`; raw text has `text` and spans
    over its characters instead. A name for several corpora gives them as one, with `corpus`.
    A single file gives a `Dataset`, and data with splits a `DatasetDict` unless `split` is set.

    `data_dir` is a corpus's local folder. `split`, `streaming`, `cache_dir` and `token` are as in
    `datasets`, and so is `load_dataset("crossner", name="ai")`.

    >>> row = spanscore.load_dataset("demo", split="test")[0]
    >>> row["tokens"][:2], row["spans"][0]
    (['Marta', 'Kowalczyk'], {'start': 0, 'end': 2, 'label': 'PER'})
    """
    import datasets

    from spanscore.hf.builder import RowsBuilder
    from spanscore.hf.rows import DatasetRows

    data = _with_config(name, config)
    request = replace(DataRequest.parse({**options, "data_dir": data_dir}), token=token)
    tags = Options.parse(options).without("labels")  # the reader applies them
    asked = [] if split is None else split if isinstance(split, (list, tuple)) else [split]
    asked = [_SPLIT_WORD.sub(lambda word: standard_split(word[0]), str(part)) for part in asked]
    splits = list(dict.fromkeys(word for part in asked for word in _SPLIT_WORD.findall(part)))
    splits = [] if "all" in splits else splits
    if is_catalogued(data):
        for settings in (request.reading, tags):
            settings.refuse(settings.stated, f"it is for files, and {data} is a named dataset")
        entry = CATALOGUE[str(data).partition("/")[0]]
        rows = DatasetRows.of_catalogue(str(data), splits, request)
    else:
        request.options.refuse(["level"], f"it is for named datasets, and {data} is not one")
        entry, found = None, find_dataset(data, request)
        rows = DatasetRows.of_users_data(found, splits, tags)
        asked = asked or (list(rows.splits) if found.has(None) else [])
    cache_dir = cache_dir or writable(Path(datasets.config.HF_DATASETS_CACHE))
    builder = RowsBuilder(rows, entry, cache_dir=str(cache_dir))
    if not streaming:
        try:
            builder.download_and_prepare()
        except datasets.exceptions.DatasetGenerationError as error:
            raise (error.__cause__ if isinstance(error.__cause__, InputError) else error) from None
    load = builder.as_streaming_dataset if streaming else builder.as_dataset
    return [load(part) for part in asked] if isinstance(split, (list, tuple)) else load(*asked)


def _with_config(name: Location, config: str | None) -> Location:
    """The name that a command would take."""
    if not isinstance(name, (str, os.PathLike)):
        raise InputError(f"load_dataset takes a name or a path, not {type(name).__name__}.")
    if config is None:
        return name
    if isinstance(name, str) and name in CATALOGUE:
        return f"{name}/{config}"
    if isinstance(name, str) and name.startswith("hf:"):
        if (parsed := HubName.parse(name)).config is None:
            return str(parsed._replace(config=config))
    elif not is_catalogued(name) and not Path(name).expanduser().exists():
        choose("dataset", name, CATALOGUE)
    raise InputError(f"{name} takes no config. Leave out {config!r}.")
