"""Loads the corpora as `datasets` objects and the metrics as `evaluate` modules."""

from __future__ import annotations

import importlib.util
import os
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spanscore.corpora.catalogue import CATALOGUE
from spanscore.corpora.download import writable
from spanscore.corpora.request import CorpusOptions
from spanscore.corpora.source import standard_split
from spanscore.errors import InputError, choose
from spanscore.hf.metric_results import METRICS
from spanscore.settings import takes

if TYPE_CHECKING:
    from spanscore._keywords import LoadDatasetKeywords, Unpack

_PACKAGE = Path(__file__).parents[1]
_SPLIT_WORD = re.compile(r"\b[A-Za-z]\w*\b(?![^\[]*\])")


def metric_path(name: str) -> str:
    """The folder of a metric module, for `evaluate.load`."""
    choose("metric", name, METRICS)
    in_wheel, in_checkout = _PACKAGE / "_metrics" / name, _PACKAGE.parents[1] / "metrics" / name
    return str(in_wheel if in_wheel.is_dir() else in_checkout)


def load_metric(name: str, **options: Any) -> Any:
    """A metric module, with options that hold for every `compute`. Needs no network or cache."""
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


@takes(CorpusOptions.group())
def load_dataset(
    name: str,
    config: str | None = None,
    *,
    split: str | list[str] | None = None,
    data_dir: str | os.PathLike[str] | None = None,
    streaming: bool = False,
    cache_dir: str | os.PathLike[str] | None = None,
    **options: Unpack[LoadDatasetKeywords],
) -> Any:
    """A corpus as a `datasets` object, with `id`, `document`, `tokens`, `spans` and `ner_tags`.

    `data_dir` is its local folder. `split`, `streaming` and `cache_dir` are as in `datasets`.
    """
    import datasets

    from spanscore.hf.builder import CorpusBuilder

    if config is None and "/" in name and not name.startswith("hf:"):
        name, _, config = name.partition("/")
    if name.startswith("hf:"):
        raise InputError(f"Load {name[3:]} with datasets.load_dataset; spanscore.run takes either.")
    choose("dataset", name, CATALOGUE)
    cache_dir = cache_dir or writable(Path(datasets.config.HF_DATASETS_CACHE))
    asked = [] if split is None else split if isinstance(split, (list, tuple)) else [split]
    asked = [_SPLIT_WORD.sub(lambda word: standard_split(word[0]), str(part)) for part in asked]
    splits = list(dict.fromkeys(word for part in asked for word in _SPLIT_WORD.findall(part)))
    builder = CorpusBuilder(
        str(cache_dir), config, data_dir, None if "all" in splits else splits, name, **options
    )
    if not streaming:
        try:
            builder.download_and_prepare()
        except datasets.exceptions.DatasetGenerationError as error:
            raise (error.__cause__ if isinstance(error.__cause__, InputError) else error) from None
    load = builder.as_streaming_dataset if streaming else builder.as_dataset
    return [load(part) for part in asked] if isinstance(split, (list, tuple)) else load(*asked)
