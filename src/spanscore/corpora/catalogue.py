"""Resolves what a user calls their data to the datasets that it stands for."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from spanscore.annotation.corpus import Corpus
from spanscore.annotation.folding import simplified
from spanscore.corpora.builtin.ace2005 import ACE2005
from spanscore.corpora.builtin.declared import BC5CDR, CROSSNER, MIT, NCBI_DISEASE, WNUT17
from spanscore.corpora.builtin.demo import DEMO
from spanscore.corpora.builtin.fewnerd import FEWNERD
from spanscore.corpora.builtin.klue import KLUE
from spanscore.corpora.builtin.multiconer2 import MULTICONER2
from spanscore.corpora.builtin.openner import OPENNER
from spanscore.corpora.entry import DEFAULT, Entry
from spanscore.corpora.request import CorpusOptions, DataRequest
from spanscore.corpora.source import Source, split_name, standard_split
from spanscore.corpora.user_data import Openers, open_object, open_path
from spanscore.errors import (
    InputError,
    choose,
    collecting,
    listing,
    notices,
    setting,
    suggestion,
    warn,
)
from spanscore.formats.folders import is_glob
from spanscore.formats.reading import READ_OPTION_NAMES, ReadOptions
from spanscore.inputs import spare

_FIRST = (CROSSNER, ACE2005, OPENNER, KLUE, MULTICONER2, FEWNERD, MIT, DEMO)
# Programs that are older than these names may use them for folders of their own, which then win.
_LATER = {declared.name: declared for declared in (WNUT17, BC5CDR, NCBI_DISEASE)}
CATALOGUE = {declared.name: declared for declared in _FIRST} | _LATER


@dataclass(frozen=True)
class Dataset:
    """One corpus with its splits. A single file has the one split `None`."""

    name: str
    openers: Openers
    default_split: str | None
    limit: int | None = None
    refuse: Callable[[str], InputError] | None = None

    def has(self, split: str | None) -> bool:
        return split in self.openers

    def source(self, split: str | None = None) -> Source:
        if split is not None and self.has(None):
            raise InputError(f"{self.name} has no splits. Leave out {setting('split')}.")
        chosen = self.default_split if split is None else standard_split(split)
        if not self.has(chosen):
            if self.refuse:
                raise self.refuse(split_name(chosen or ""))
            raise InputError(
                f"{self.name} has no {chosen} split. Give {setting('split')} one of "
                f"{listing(self.openers)}."
            )
        if split is None and chosen == "validation":
            notices.info(f"{self.name} has no public test set, so this is its validation split.")
        with collecting() as doubts:
            source = self.openers[chosen]()
        spare(*source.files)
        return replace(source, limit=self.limit, doubts=(*source.doubts, *doubts))

    def training_source(self) -> Source:
        return self.source(None if self.has(None) else "train")

    def training_corpus(self) -> Corpus:
        """All of it: a limit is for the data that is scored."""
        return replace(self, limit=None).training_source().whole()


def is_catalogued(data: Any) -> bool:
    if not isinstance(data, str) or (name := data.partition("/")[0]) not in CATALOGUE:
        return False
    return name not in _LATER or not os.path.exists(data)


def find_datasets(data: Any, request: DataRequest) -> list[Dataset]:
    if is_catalogued(data):
        return _catalogued(data, request)
    if not isinstance(data, (str, os.PathLike)):
        name, openers = "data", open_object(data, request.reading)
    elif (name := os.fspath(data)).startswith("hf:"):
        from spanscore.corpora.hub_datasets import open_hub

        openers = open_hub(name, request.reading, request.token)
    elif (path := Path(name).expanduser()).exists() or is_glob(path):
        if isinstance(data, str) and data in _LATER:
            notices.info(f"Reading ./{data}. For the dataset of that name, write {data}/{DEFAULT}.")
        openers = open_path(path, request.reading)
    else:
        raise InputError(
            f"{name} is neither a file nor a dataset.{dataset_hint(name)} "
            "`spanscore data list` names the datasets; for one on the Hub, write hf:owner/name."
        )
    # For users' data, `level` is a matter of scoring and `data_dir` would be ignored.
    for option in sorted((request.stated & {"data_dir"} | request.options.stated) - {"level"}):
        raise InputError(f"{setting(option)} applies to named datasets, not to {name}.")
    default = next((s for s in (None, "test", "validation") if s in openers), "test")
    return [Dataset(name, openers, default, request.limit)]


def dataset_hint(name: str) -> str:
    if simplified(name) in ("conll2003", "conll03", "conll"):
        return (
            " CoNLL-2003 needs an agreement with Reuters. Name your own copy's files, or "
            "crossner/conll2003 for the copy that comes with CrossNER."
        )
    return suggestion(name.partition("/")[0], CATALOGUE)


def datasets_with(names: Sequence[Any], request: DataRequest) -> list[Dataset]:
    """The distinct datasets of several names. Among one name's many, some may lack the split."""
    found: dict[str, Dataset] = {}
    split = request.split
    for name in names:
        datasets = find_datasets(name, request)
        having = [d for d in datasets if d.has(standard_split(split) if split else d.default_split)]
        # CrossNER's mean is over all five domains, so there a missing one is an error.
        if having and len(having) < len(datasets) and name != CROSSNER.name:
            lacking = listing(d.name for d in datasets if d not in having)
            warn(f"Left out {lacking}, for lack of the split. Means are over the others.")
            datasets = having
        found |= {dataset.name: dataset for dataset in datasets}
    return list(found.values())


def find_sources(names: Sequence[Any], request: DataRequest) -> list[Source]:
    return [dataset.source(request.split) for dataset in datasets_with(names, request)]


def find_dataset(data: Any, request: DataRequest) -> Dataset:
    datasets = find_datasets(data, request)
    if len(datasets) > 1:
        raise InputError(
            f"{data} stands for {len(datasets)} corpora. "
            f"Name one: {listing(d.name for d in datasets)}."
        )
    return datasets[0]


def second_dataset(data: Any, request: DataRequest) -> Dataset:
    """Training or validation data, with only the options that its kind of data can take."""
    if is_catalogued(data):
        return find_dataset(data, replace(request, reading=ReadOptions()))
    return find_dataset(data, replace(request.without("data_dir"), options=CorpusOptions()))


def open_entry(name: str, request: DataRequest = DataRequest()) -> Entry:
    declared = CATALOGUE[choose("dataset", name, CATALOGUE)]
    return (declared.entry or Entry)(declared, request)


def _catalogued(data: str, request: DataRequest) -> list[Dataset]:
    name, _, config = data.rstrip("/").partition("/")
    for option in READ_OPTION_NAMES:
        if getattr(request.reading, option) and option not in ("labels", "encoding", "offsets"):
            raise InputError(f"{setting(option)} applies to files, not to the dataset {name}.")
    entry = open_entry(name, request)
    try:
        configs = entry.select(config or None)
    except InputError as error:
        hint = f" For the file of that name, write ./{data}." if Path(data).exists() else ""
        raise InputError(f"{error}{hint}") from None
    datasets = []
    for config in configs:
        splits = entry.splits(config)
        openers: Openers = {split: partial(entry.source, config, split) for split in splits}
        refuse = partial(entry.missing, config, available=splits)
        datasets.append(
            Dataset(entry.label(config), openers, entry.default_split, request.limit, refuse)
        )
    return datasets
