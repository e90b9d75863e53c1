"""`encode_dataset`: the runner's windows, with labels, as a `Dataset` for `Trainer`."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from spanscore.annotation.corpus import Corpus
from spanscore.annotation.encoding import flatten, iob2_labels
from spanscore.annotation.folding import match_types
from spanscore.annotation.text_arrays import is_unspaced
from spanscore.corpora.catalogue import find_dataset
from spanscore.corpora.request import DataRequest
from spanscore.corpora.source import standard_split
from spanscore.errors import InputError, at_least, choose, listing, setting, warn
from spanscore.formats.reading import ReadOptions
from spanscore.formats.records.parquet import label_names
from spanscore.hf.trainer_rows import COLUMN, StoredSentence, stored_windows
from spanscore.scoring.options import Labels, parse_labels
from spanscore.settings import takes
from spanscore.tagging.decoder import AGGREGATIONS
from spanscore.tagging.feeding import Feeding
from spanscore.tagging.inputs import sentences_of
from spanscore.tagging.label_set import LabelSet
from spanscore.tagging.labelling import fitting_aggregation, label_units
from spanscore.tagging.subwords import DEFAULT_LENGTH, Subwords, tokenizer_limit

if TYPE_CHECKING:
    from spanscore._keywords import EncodeDatasetKeywords, Unpack


@takes(ReadOptions.group().without("labels"))
def encode_dataset(
    dataset: Any,
    tokenizer: Any,
    *,
    labels: Any = None,
    max_length: int | None = None,
    aggregation: str | None = None,
    **options: Unpack[EncodeDatasetKeywords],
) -> Any:
    """A `Dataset` for `Trainer`, with a row per window, in which each word is labelled once.

    `dataset` is any data that `run` takes; one with splits gives a `DatasetDict`. `labels` is the
    model's label list or `id2label`, and by default the data's own. The result names them in
    `features["labels"].feature.names`. `max_length` and `aggregation` are as in `run`.

    >>> tokenizer = transformers.AutoTokenizer.from_pretrained("bert-base-cased")  # doctest: +SKIP
    >>> list(spanscore.encode_dataset("demo", tokenizer))  # doctest: +SKIP
    ['train', 'validation', 'test']
    """
    import datasets

    if not hasattr(tokenizer, "model_max_length"):
        raise InputError("tokenizer must be a transformers tokenizer, as AutoTokenizer loads one.")
    named = None if labels is None else parse_labels("labels", labels)
    request = DataRequest.parse(options)
    if not isinstance(dataset, (str, os.PathLike)):  # for ids that have no names of their own
        request = replace(request, reading=replace(request.reading, labels=named))
    sources = {split: read() for split, read in find_dataset(dataset, request).openers.items()}
    corpora = {split: source.whole() for split, source in sources.items()}
    types = {name for corpus in corpora.values() for name in corpus.spans.used_types()}
    declared = {name for source in sources.values() for name in source.types}
    names = label_list(named) if named else _column_labels(dataset, types)
    names = names or iob2_labels(types | declared)

    limit = tokenizer_limit(tokenizer)
    wanted = (
        limit or DEFAULT_LENGTH if max_length is None else at_least("max_length", max_length, 4)
    )
    if limit and wanted > limit:
        raise InputError(f"{setting('max_length')} is {wanted}, but the tokenizer takes {limit}.")
    if aggregation is not None:
        choose("aggregation", aggregation, AGGREGATIONS, "aggregation")
    subwords, label_set = Subwords(tokenizer, wanted), LabelSet("The label list", names)
    encoded = {
        split: _as_dataset(
            list(_rows(corpus, sources[split].scheme, subwords, label_set, aggregation)), names
        )
        for split, corpus in corpora.items()
    }
    if None in encoded:
        return encoded[None]
    splits = dataset if isinstance(dataset, Mapping) else encoded  # keeps a key such as "dev"
    return datasets.DatasetDict({key: encoded[standard_split(str(key))] for key in splits})


def label_list(labels: Labels) -> list[str]:
    named = {key: name for key, name in labels if key >= 0}
    if sorted(named) != list(range(len(named))):
        raise InputError(f"Give {setting('labels')} one name for each id from 0.")
    return [named[key] for key in sorted(named)]


def _column_labels(dataset: Any, types: Collection[str]) -> list[str]:
    """The class labels of the column that holds these types' tags, so that ids keep their sense."""
    first = next(iter(dataset.values())) if isinstance(dataset, Mapping) else dataset
    features = getattr(first, "features", None)
    for names in label_names(features.to_dict()).values() if features and types else ():
        with suppress(InputError):
            if "O" in names and set(LabelSet("", names).types).issuperset(types):
                return names
    return []


def _rows(
    corpus: Corpus, scheme: str, subwords: Subwords, labels: LabelSet, aggregation: str | None
) -> Iterator[dict[str, Any]]:
    if corpus.words is None:
        raise InputError(f"{corpus.source} has no tokens or texts for a model to read.")
    if corpus.texts is None:
        feeding = Feeding.for_tokens(None, aggregation, {}, corpus.is_character_level())
    else:
        feeding = Feeding.for_text(None, aggregation, {}, subwords, is_unspaced(corpus.texts))
    encoded = feeding.encode(subwords, sentences_of(corpus))
    flat = _trainable(corpus, labels)
    chosen = feeding.aggregation or "first"
    found = label_units(flat, encoded, labels.types, only_first=chosen == "first")
    found.warn_of_misfits(len(flat.spans))
    if feeding.aggregation and not aggregation and chosen == "first":
        if (fitting := fitting_aggregation(flat, encoded)) != chosen:
            warn(
                "Many of these mentions end inside a word, where a label per word cannot mark "
                f"them. Pass {setting('aggregation', fitting)}, here and to spanscore.run."
            )
    windows = list(found.under(labels).windows(subwords))
    if not windows:
        raise InputError(f"{corpus.source} has no text that this tokenizer keeps.")
    sentences = [
        StoredSentence(gold, encoding, chosen, scheme)
        for gold, encoding in zip(corpus.sentences(), encoded, strict=True)
    ]
    stored = stored_windows(sentences, [(index, window) for index, window, _ in windows])
    for (_, window, label_ids), record in zip(windows, stored, strict=True):
        row = {"input_ids": window.ids, "attention_mask": [1] * len(label_ids), "labels": label_ids}
        if any(suffix := subwords.suffix_types):
            row["token_type_ids"] = [0] * (len(label_ids) - len(suffix)) + suffix
        yield {**row, COLUMN: record}


def _trainable(corpus: Corpus, labels: LabelSet) -> Corpus:
    """The mentions that these labels can express. The hook scores the others too."""
    types = corpus.spans.used_types()
    known = {name: name for name in labels.types} | match_types(types, labels.types)
    known = {old: new for new, old in match_types(labels.types, types).items()} | known
    if unknown := sorted(types - known.keys()):
        warn(
            f"The labels have no tag for {listing(unknown)}. Those mentions are labelled O, and "
            "count as missed."
        )
    return replace(
        corpus, annotation=flatten(corpus.spans.renamed(known.get).placed(), corpus.source)
    )


def _as_dataset(rows: Sequence[Mapping[str, Any]], names: list[str]) -> Any:
    import datasets
    import pyarrow

    features = datasets.Features(
        dict.fromkeys(rows[0], datasets.Sequence(datasets.Value("int64")))
        | {"labels": datasets.Sequence(datasets.ClassLabel(names=names))}
        | {COLUMN: datasets.Value("string")}
    )
    encoded = datasets.Dataset(pyarrow.Table.from_pylist(rows, features.arrow_schema))
    # Rows show only the model's inputs, so that any collator takes them.
    return encoded.with_format(None, columns=[name for name in features if name != COLUMN])
