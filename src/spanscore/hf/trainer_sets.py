"""Scores what `Trainer` predicted for an encoded dataset, as the runner scores its sentences."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from spanscore.annotation.arrays import Array
from spanscore.annotation.corpus import Corpus
from spanscore.errors import InputError, listing, setting, warn
from spanscore.evaluation.evaluation import Evaluation, evaluate
from spanscore.evaluation.plan import Plan
from spanscore.evaluation.predictions import load_predictions
from spanscore.evaluation.sides import reference_mentions
from spanscore.evaluation.type_matching import TypeMatch
from spanscore.hf.trainer_rows import COLUMN, Part, StoredSentence, read_windows
from spanscore.tagging.decoder import Decoder
from spanscore.tagging.label_set import LabelSet
from spanscore.tagging.labelling import UNLABELLED


class PaddedRow(NamedTuple):
    """One padded row from `Trainer`. `outputs` are logits or ids; it may not pass `inputs`."""

    outputs: Array
    labels: Array
    inputs: Array | None


class EvaluationSet:
    def __init__(self, dataset: Any, names: list[str], plan: Plan) -> None:
        if not {COLUMN, "labels"} <= set(getattr(dataset, "column_names", None) or ()):
            raise InputError(
                "dataset= takes what encode_dataset returns, with all its columns, or a mapping of "
                "names to those."
            )
        encoded = getattr(dataset.features["labels"].feature, "names", names)
        if encoded != names:
            warn(
                f"This dataset's ids stand for {listing(encoded, 5)}, but the model's for "
                f"{listing(names, 5)}, so its loss is wrong. Give encode_dataset the same labels."
            )
        self._columns, self._given = dataset.with_format(None), plan.given
        self._labels = LabelSet("The label list", names, plan.given.scheme, plan.given.suffix)
        self._asked = plan

    def __len__(self) -> int:
        return len(self._columns)

    def align(self, answers: Sequence[PaddedRow]) -> list[Array] | None:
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
                row_first, row_pattern, ids = self._rows[row]
                start = first - row_first  # a tokenizer may pad on the left
                subwords = slice(start, start + len(ids))
                if row_pattern == pattern and start >= 0:
                    if answer.inputs is None or answer.inputs[subwords].tolist() == ids:
                        aligned[row] = answer.outputs[subwords]
                        waiting[pattern].remove(row)
                        break
            else:
                return None
        return [aligned[row] for row in range(len(self))]

    def evaluate(self, outputs: Sequence[Array]) -> Evaluation:
        predictions, classes = [], len(self._labels.tags)
        for sentence, parts in self._sentences:
            windows = [outputs[row][heads] for row, heads in parts] or [np.zeros((0, classes))]
            logits = np.concatenate(windows)
            if logits.ndim == 1:
                logits = self._as_logits(logits, sentence.aggregation)
            decoder = Decoder(self._labels, sentence.aggregation)
            predictions.append(decoder.prediction(sentence.encoded, logits))
        paired = load_predictions([(self._gold, predictions)])
        return evaluate(paired, self._match.applied_to(self._plan, "dataset"))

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
        return Corpus.from_sentences("dataset", [sentence.gold for sentence, _ in self._sentences])

    @cached_property
    def _plan(self) -> Plan:
        schemes = {sentence.scheme for sentence, _ in self._sentences}
        plan = self._asked.for_model(min(schemes) if len(schemes) == 1 else "auto")
        return plan.with_scheme(self._labels.scheme)

    @cached_property
    def _match(self) -> TypeMatch:
        mentions = reference_mentions(self._gold, self._plan.protocol, self._plan.options)
        return TypeMatch.find(self._labels.types, mentions.used_types(), self._plan)


def _labelled(labels: Array) -> tuple[int, tuple[int, ...]]:
    """Where a row's first label is, and its labels from there to the last."""
    if not len(places := np.flatnonzero(labels != UNLABELLED)):
        return 0, ()
    return int(places[0]), tuple(labels[places[0] : places[-1] + 1].tolist())
