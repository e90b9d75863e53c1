"""Scores what `Trainer` predicted for an encoded dataset, as the runner scores its sentences."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from spanscore.annotation.arrays import Array
from spanscore.annotation.corpus import Corpus
from spanscore.corpora.source import Source
from spanscore.errors import InputError, listing, setting, warn
from spanscore.hf.trainer_rows import COLUMN, Part, StoredSentence, read_windows
from spanscore.protocols.evaluation import Evaluation, reference_mentions
from spanscore.protocols.predictions import RawReader
from spanscore.protocols.protocol import Protocol
from spanscore.runs.predictions import (
    to_row,
)
from spanscore.runs.type_matching import TypeMatch
from spanscore.scoring.options import Options
from spanscore.tagging.decoder import Decoder
from spanscore.tagging.label_set import LabelSet
from spanscore.tagging.labelling import UNLABELLED


class Answer(NamedTuple):
    """One padded row from `Trainer`. `outputs` are logits or ids; it may not pass `inputs`."""

    outputs: Array
    labels: Array
    inputs: Array | None


class EvaluationSet:
    def __init__(self, dataset: Any, names: list[str], protocol: Protocol, given: Options) -> None:
        if not {COLUMN, "labels"} <= set(getattr(dataset, "column_names", None) or ()):
            raise InputError(
                "dataset= takes what encode_dataset returns, with all its columns, or a mapping of "
                "names to those."
            )
        own = getattr(dataset.features["labels"].feature, "names", names)
        if own != names:
            warn(
                f"This dataset's ids stand for {listing(own, 5)}, but the model's for "
                f"{listing(names, 5)}, so its loss is wrong. Give encode_dataset the same labels."
            )
        self._columns, self._protocol, self._given = dataset.with_format(None), protocol, given
        self._labels = LabelSet("The label list", names, given.scheme, given.suffix)

    def __len__(self) -> int:
        return len(self._columns)

    def align(self, answers: Sequence[Answer]) -> list[Array] | None:
        """Each row's outputs from its first subword on, or None if the answers are to other rows.

        `Trainer` does not say which dataset it evaluates, so the rows' labels have to.
        """
        if len(answers) != len(self):
            return None
        waiting = defaultdict(list)
        for row, (_, pattern, _) in enumerate(self._rows):
            waiting[pattern].append(row)
        aligned: dict[int, Array] = {}
        for place, answer in enumerate(answers):
            first, pattern = _labelled(answer.labels)
            # Without the inputs, rows with equal labels could not be told apart in another order.
            for row in [place] if answer.inputs is None else waiting[pattern]:
                own_first, own_pattern, ids = self._rows[row]
                start = first - own_first  # a tokenizer may pad on the left
                own = slice(start, start + len(ids))
                if own_pattern == pattern and start >= 0:
                    if answer.inputs is None or answer.inputs[own].tolist() == ids:
                        aligned[row] = answer.outputs[own]
                        waiting[pattern].remove(row)
                        break
            else:
                return None
        return [aligned[row] for row in range(len(self))]

    def evaluate(self, outputs: Sequence[Array]) -> Evaluation:
        raws, classes = [], len(self._labels.tags)
        for sentence, parts in self._sentences:
            own = [outputs[row][heads] for row, heads in parts] or [np.zeros((0, classes))]
            logits = np.concatenate(own)
            if logits.ndim == 1:
                logits = self._as_logits(logits, sentence.aggregation)
            raws.append(
                to_row(
                    Decoder(self._labels, sentence.aggregation).prediction(sentence.encoded, logits)
                )
            )
        reader = RawReader(self._protocol, self._options, None)
        return reader.evaluate([(self._gold, raws)], keep_text=False)

    @cached_property
    def types(self) -> dict[str, str]:
        """Those that can be scored, and the model's own names for the data's."""
        match = self._match
        scored = {name: name for name in (*match.shared, *match.only_model, *match.only_data)}
        aliases = {old: new for old, new in match.mapping.items() if new and new in scored}
        return aliases | scored

    def _as_logits(self, ids: Array, aggregation: str) -> Array:
        if aggregation in ("average", "max") or self._given.threshold is not None:
            need = setting("aggregation", aggregation)
            raise InputError(
                f"{need if self._given.threshold is None else setting('threshold')} needs the "
                "logits, and these are ids. Leave out preprocess_logits_for_metrics."
            )
        classes = np.arange(len(self._labels.tags))
        if not np.isin(ids, classes).all():
            raise InputError(
                f"The model predicts the id {np.setdiff1d(ids, classes)[0]}, which labels does not "
                "name. Pass the model's own labels: compute_metrics(model.config.id2label)."
            )
        return np.asarray(ids[:, None] == classes, np.float32)

    @cached_property
    def _rows(self) -> list[tuple[int, tuple[int, ...], list[int]]]:
        columns = zip(self._columns["labels"], self._columns["input_ids"], strict=True)
        return [(*_labelled(np.array(labels)), ids) for labels, ids in columns]

    @cached_property
    def _sentences(self) -> list[tuple[StoredSentence, list[Part]]]:
        return list(read_windows(self._columns[COLUMN]))

    @cached_property
    def _gold(self) -> Corpus:
        return Corpus.from_sentences("dataset", [own.gold for own, _ in self._sentences])

    @cached_property
    def _unmapped(self) -> Options:
        given = self._given.without("labels").stating(scheme=self._labels.scheme, suffix=False)
        schemes = {own.scheme for own, _ in self._sentences}
        return given.unless_stated(scheme_references=min(schemes) if len(schemes) == 1 else "auto")

    @cached_property
    def _match(self) -> TypeMatch:
        options = self._protocol.options(self._unmapped)
        types = reference_mentions(self._gold, self._protocol, options).used_types()
        source = Source("dataset", None, lambda: iter([self._gold]))
        return TypeMatch.find(self._labels.types, types, source, options, self._given.own_renames)

    @cached_property
    def _options(self) -> Options:
        renames = {**self._match.mapping, **self._given.own_renames}
        return self._protocol.options(self._unmapped.renaming(renames))


def _labelled(labels: Array) -> tuple[int, tuple[int, ...]]:
    """Where a row's first label is, and its labels from there to the last."""
    if not len(places := np.flatnonzero(labels != UNLABELLED)):
        return 0, ()
    return int(places[0]), tuple(labels[places[0] : places[-1] + 1].tolist())
