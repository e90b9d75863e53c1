"""The functions that compare test data with training data: its sentences, and its types."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Callable, Iterable, KeysView, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Integral, Number
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from spanscore.analysis.label_shift import WEIGHTINGS, Embeddings, Familiarity, measure
from spanscore.analysis.overlap import Overlap, find_overlap
from spanscore.annotation.arrays import as_builtin
from spanscore.api.arguments import Data, Location
from spanscore.corpora.catalogue import (
    CATALOGUE,
    find_dataset,
    find_datasets,
    find_sources,
    is_catalogued,
)
from spanscore.corpora.inspection import well_formed, well_formed_chunks
from spanscore.corpora.request import DATASET, CorpusOptions, DataRequest
from spanscore.errors import InputError, counted, listing, quoted, require_extra, setting, warn
from spanscore.formats.reading import ReadOptions
from spanscore.scoring.options import Options
from spanscore.settings import Kind, Settings, one_of, option, takes, whole
from spanscore.systems.settings import Loading

if TYPE_CHECKING:
    from spanscore._keywords import FamiliarityKeywords, OverlapKeywords, Unpack

_MODEL = "sentence-transformers/all-mpnet-base-v2"
_LARGEST_FILE_OF_TYPES = 2**24


OVERLAP = (*DATASET, ReadOptions.group())


@takes(*OVERLAP)
def overlap(train: Data, test: Data, **options: Unpack[OverlapKeywords]) -> Overlap:
    """Find the test sentences that are also in the training data.

    Args:
        train: A file, records, or a dataset or folder, of which the training split is taken.
        test: The same, of which the test split is taken. `split` and `limit` are about this one.

    Returns:
        `sentences` counts the copies that are word for word, `folded` all copies, and
        `labels_differ` those with other mentions. `repeats` lists them.

    Example:
        >>> train = [{"tokens": ["Ida", "left"], "ner_tags": ["B-PER", "O"]}]
        >>> test = [{"tokens": ["IDA", "left"], "ner_tags": ["B-ORG", "O"]}]
        >>> found = spanscore.data.overlap(train, test)
        >>> found.sentences, found.folded, found.labels_differ
        (0, 1, 1)
    """
    request = DataRequest.parse(options)
    _check_options_apply([train, test], request)
    seen = find_dataset(train, _fitted(train, request.without("limit"))).training_source()
    tested = find_dataset(test, _fitted(test, request)).source(request.split)
    return find_overlap(well_formed_chunks(seen, Options())(), well_formed(tested, Options()))


@dataclass(frozen=True)
class FamiliaritySettings(Settings):
    TITLE = "Familiarity"

    model: Any = option(_MODEL, Kind("object"), "The embedding model: a Hub name or a folder.")
    k: int = option(1000, whole(1), "How many of the closest training mentions count.")
    weighting: str = option("zipf", one_of(WEIGHTINGS), "The weight of each rank.")
    loading: Loading = Loading()
    data: DataRequest = DataRequest()
    options: Options = Options()


FAMILIARITY = (
    FamiliaritySettings.group(),
    Options.group()
    .explained("type_map", "Rename or drop types on both sides.")
    .titled("Familiarity"),
    Loading.group().only("revision", "device", "trust_remote_code"),
    *(group.without("limit") for group in DATASET),
    ReadOptions.group(),
)


@takes(*FAMILIARITY[1:])
def familiarity(
    train: Data | Iterable[Location] | Mapping[str, int],
    test: Data | Iterable[Location],
    *,
    model: Location | Callable[[list[str]], Any] = _MODEL,
    k: int = 1000,
    weighting: str = "zipf",
    **options: Unpack[FamiliarityKeywords],
) -> Familiarity:
    """How close the test types are to the training types, from 0 to 1 (Golde et al., 2025).

    Args:
        train: Data as `run` takes it, or a mapping of types to their counts of mentions.
        test: Data, or a list of types.
        model: What embeds the types' names: a Hub name, a folder, an object with `encode`, or a
            function from a list of names to their vectors.
        k: How many of the closest training mentions count.
        weighting: The weight of each rank: `zipf`, `linear_decay` or `unweighted`.

    Returns:
        The Familiarity of each test type, and their mean.

    Example:
        >>> vectors = {"person": [1, 0], "actor": [0.6, 0.8]}
        >>> embed = lambda names: [vectors[name] for name in names]
        >>> found = spanscore.familiarity({"person": 1000}, ["actor"], model=embed)
        >>> round(found.value, 2)
        0.6
    """
    settings = FamiliaritySettings.parse(
        {**options, "model": model, "k": k, "weighting": weighting}
    )
    _check_options_apply([*_parts(train), *_parts(test)], settings.data)
    counts = _mentions(train, "train", settings)
    types = sorted(_mentions(test, "test", settings))
    if (total := counts.total()) < settings.k:
        warn(
            f"The training data has {counted(total, 'mention')}, so Familiarity is over those and "
            f"not over {settings.k:,}. Compare it only with values for {setting('k', total)}."
        )
    embeddings = _embed(sorted({*counts, *types}), settings)
    return measure(dict(sorted(counts.items())), types, embeddings, settings.k, settings.weighting)


def _embed(names: list[str], settings: FamiliaritySettings) -> Embeddings:
    model = settings.model
    if isinstance(model, (str, os.PathLike)):
        require_extra("models", "Familiarity")
        from spanscore.systems.embedding import embed

        return embed(names, os.fspath(model), settings.loading)
    if not callable(encode := getattr(model, "encode", model)):
        raise InputError(
            f"{setting('model')} must be a name, a folder, an object with encode or a function, "
            f"not {quoted(model)}."
        )
    settings.loading.refuse(settings.loading.stated, "the model is already loaded")
    name = getattr(getattr(model, "tokenizer", None), "name_or_path", None)
    vectors = np.array(list(map(as_builtin, encode(list(names)))), float)
    return Embeddings(names, vectors, name or getattr(model, "__name__", type(model).__name__))


def _mentions(data: Any, side: str, settings: FamiliaritySettings) -> Counter[str]:
    """The mentions of each type that occurs, under its name after `type_map`."""
    found: Counter[str] = Counter()
    for part in _parts(data):
        written = _listed_types(part, side)
        for name, count in (_counted(part, side, settings) if written is None else written).items():
            mapped = settings.options.mapped_type(name, predicted=False)
            if count and mapped is not None:
                found[mapped] += count
    if not found:
        raise InputError(f"The {side} data has no mentions, so it has no types to compare.")
    return found


def _parts(data: Any) -> Sequence[Any]:
    """A list of datasets' names is several datasets. Any other list of strings lists types."""

    def is_data(item: Any) -> bool:
        is_named = isinstance(item, str) and (item.startswith("hf:") or os.path.isfile(item))
        return is_named or is_catalogued(item) or isinstance(item, os.PathLike)

    is_several = isinstance(data, (list, tuple)) and data and all(map(is_data, data))
    return data if is_several else [data]


def _listed_types(data: Any, side: str) -> Mapping[str, int] | None:
    """Counts or names that the user gave, in Python or as a JSON file, in place of data."""
    if isinstance(data, (str, os.PathLike)) and (path := Path(data).expanduser()).suffix == ".json":
        with suppress(OSError, ValueError):  # the readers of data say what is wrong with it
            if path.stat().st_size < _LARGEST_FILE_OF_TYPES:
                data = json.loads(path.read_bytes())
    if isinstance(data, (list, tuple, set, frozenset, KeysView)):
        return Counter(data) if all(isinstance(item, str) for item in data) else None
    if not isinstance(data, Mapping) or not all(isinstance(n, Number) for n in data.values()):
        return None
    for name, count in data.items():
        if not isinstance(name, str) or not isinstance(count, Integral) or int(count) < 0:
            raise InputError(
                f"{side} maps {quoted(name)} to {quoted(count)}. Map each type's name to its "
                "number of mentions."
            )
    return {name: int(count) for name, count in data.items()}


def _counted(data: Any, side: str, settings: FamiliaritySettings) -> Counter[str]:
    request = _fitted(data, settings.data)
    if side == "train":
        datasets = find_datasets(data, request)
        having = [dataset for dataset in datasets if dataset.has("train") or dataset.has(None)]
        sources = [dataset.training_source() for dataset in having or datasets]
    else:
        sources = find_sources([data], request)
    counts: Counter[str] = Counter()
    for source in sources:
        spans = well_formed(source, Options()).spans
        counts.update(map(spans.types.__getitem__, spans.type.tolist()))
    return counts


def _fitted(data: Any, request: DataRequest) -> DataRequest:
    """The options that this side's kind of data takes."""
    if not is_catalogued(data):
        return replace(request.without("data_dir"), options=CorpusOptions())
    entry = CATALOGUE[data.partition("/")[0]]
    options = request.options.only(*entry.choices, *entry.other_options)
    return replace(request, options=options, reading=ReadOptions())


def _check_options_apply(parts: Iterable[Any], request: DataRequest) -> None:
    def stated(given: DataRequest) -> frozenset[str]:
        return given.stated | given.options.stated | given.reading.stated

    if unused := stated(request).difference(*(stated(_fitted(part, request)) for part in parts)):
        names = listing(map(setting, sorted(unused)))
        raise InputError(f"{names} applies to neither side's data. Leave it out.")
