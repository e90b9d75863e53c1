"""`compute_metrics` for transformers' `Trainer`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import repeat
from typing import TYPE_CHECKING, Any

import numpy as np

from spanscore.annotation.schemes import is_padding, is_placeholder, read_alphabet
from spanscore.annotation.tags import Tags
from spanscore.errors import InputError, counted, listing, setting
from spanscore.evaluation.evaluation import evaluate
from spanscore.evaluation.lists import load_tags
from spanscore.evaluation.plan import Plan
from spanscore.hf.trainer_data import label_list
from spanscore.hf.trainer_sets import EvaluationSet, PaddedRow
from spanscore.protocols.protocol import Protocol, ProtocolChoice
from spanscore.scoring.options import STRING_MATCHES, UNTYPED_MATCHES, Options
from spanscore.scoring.scores import Scores, evidence_of, ratios_of, summary_metrics
from spanscore.scoring.tag_input import intern_pair, with_names
from spanscore.seqeval.arguments import SeqevalOptions
from spanscore.settings import takes

if TYPE_CHECKING:
    from spanscore._keywords import ComputeMetricsKeywords, Unpack


@takes(SeqevalOptions.group(), Options.group().without("labels"), ProtocolChoice.group())
def compute_metrics(
    labels: Any,
    *,
    dataset: Any = None,
    per_type: bool = False,
    **options: Unpack[ComputeMetricsKeywords],
) -> MetricsHook:
    """A function for `Trainer(compute_metrics=...)`, given the label list or `id2label`.

    It returns `precision`, `recall`, `f1`, `accuracy` and `macro_f1`, a protocol's further figures,
    and with `per_type` also keys such as `PER_f1`. With `dataset`, which is what `encode_dataset`
    returned or a mapping of names to those, it scores whole sentences as `run` does.

    >>> from transformers import EvalPrediction
    >>> hook = spanscore.compute_metrics(["O", "B-PER"])
    >>> hook(EvalPrediction(predictions=[[0, 1, 0]], label_ids=[[-100, 1, 1]]))["recall"]
    0.5
    """
    if labels is None:
        raise InputError("compute_metrics needs the labels: a list of tag names or id2label.")
    settings = SeqevalOptions.parse({**options, "labels": labels})
    protocol = ProtocolChoice.parse(options).find()
    if dataset is None:
        return PositionHook(settings, protocol, per_type)
    several = list(dataset.values()) if isinstance(dataset, Mapping) else dataset
    datasets = several if isinstance(several, (list, tuple)) and several else [dataset]
    return SentenceHook(settings, protocol, per_type, datasets)


def argmax_logits(logits: Any, labels: Any = None) -> Any:
    """For `Trainer(preprocess_logits_for_metrics=...)`: keep ids and not logits.

    Trainer also passes the `labels`, which are not used.

    >>> import numpy as np
    >>> spanscore.argmax_logits(np.array([[[0.1, 0.9], [0.8, 0.2]]])).tolist()
    [[1, 0]]
    """
    return (logits[0] if isinstance(logits, (tuple, list)) else logits).argmax(-1)


class MetricsHook:
    def __init__(self, settings: SeqevalOptions, protocol: Protocol, per_type: bool) -> None:
        self._settings, self._options, self._per_type = settings, settings.options, per_type
        self._plan = Plan(protocol, settings.options)
        self._kept: list[Any] = []
        # Fail before training, and not at the first evaluation.
        names = [name for _, name in self._options.labels or ()]
        if any(map(is_placeholder, names)):
            tags = replace(Tags.from_rows([names]), locate=lambda position: f"id {position}")
            read_alphabet(tags, "labels", "auto", suffix=False)

    def __call__(self, prediction: Any, compute_result: bool = True) -> dict[str, float]:
        """With `batch_eval_metrics`, Trainer calls this per batch and asks for a result once."""
        outputs, references = prediction[0], prediction[1]
        inputs = getattr(prediction, "inputs", None)
        inputs = inputs.get("input_ids") if isinstance(inputs, Mapping) else inputs
        kept, self._kept = self._kept, []  # an error must not leave batches behind
        # With eval_do_concat_batches=False, all are lists of batches.
        if isinstance(references, list) and any(np.ndim(r) == 2 for r in references[:1]):
            inputs = inputs or [None] * len(references)
        else:
            outputs, references, inputs = [outputs], [references], [inputs]
        for output, gold, given in zip(outputs, references, inputs, strict=True):
            if isinstance(output, tuple) and getattr(output[0], "ndim", 0) > 1:
                output = output[0]  # hidden states and attentions follow the logits
            kept += self._read(output, gold, given)
        if not compute_result:
            self._kept = kept
            return {}
        return self._result(kept)

    def _read(self, outputs: Any, references: Any, inputs: Any) -> Iterable[Any]:
        raise NotImplementedError

    def _result(self, kept: Sequence[Any]) -> dict[str, float]:
        raise NotImplementedError

    def _check_classes(self, logits: Any) -> None:
        named = sum(key >= 0 for key, _ in self._options.labels or ())
        if logits.shape[-1] != named:
            raise InputError(
                f"The model has {logits.shape[-1]} classes, but labels names {named}. "
                "Pass the model's own labels: compute_metrics(model.config.id2label)."
            )

    def _metrics(self, scores: Scores, types: Mapping[str, str]) -> dict[str, float]:
        """Each of `types` gets the figures of the type that it is scored as, even if absent."""
        evidence = evidence_of(self._settings.warn_as_seqeval(scores))
        flat = scores.to_metrics() if self._per_type else summary_metrics(scores)
        if self._per_type and evidence.options.match not in UNTYPED_MATCHES:
            absent = dict.fromkeys(ratios_of(scores, scores.micro), evidence.options.zero_division)
            for name, scored in sorted(types.items()):
                for key, value in {**absent, "number": 0}.items():
                    flat.setdefault(f"{name}_{key}", flat.get(f"{scored}_{key}", value))
        return {**flat, "accuracy": evidence.accuracy} if self._has_accuracy(scores) else flat

    def _has_accuracy(self, scores: Scores) -> bool:
        return True


class PositionHook(MetricsHook):
    """Scores the labelled positions of each row."""

    def __init__(self, settings: SeqevalOptions, protocol: Protocol, per_type: bool) -> None:
        super().__init__(settings, protocol, per_type)
        if protocol.removes_spaces or self._plan.options.match in STRING_MATCHES:
            raise InputError(
                f"This way of scoring reads the text, so it needs {setting('dataset')}: the "
                "evaluation data as encode_dataset returns it."
            )

    def _read(self, outputs: Any, references: Any, inputs: Any) -> Iterable[tuple[Tags, Tags]]:
        gold, predicted = intern_pair(references, self._ids(outputs))
        # Trainer reuses a batch's memory.
        return [(replace(gold, ids=gold.ids.copy()), replace(predicted, ids=predicted.ids.copy()))]

    def _result(self, kept: Sequence[tuple[Tags, Tags]]) -> dict[str, float]:
        gold, predicted = (
            Tags.join(list(map(with_names, side))) if len(side) > 1 else side[0]
            for side in zip(*kept, strict=True)
        )
        scores = evaluate(load_tags(gold, predicted, self._plan), self._plan).scores
        return self._metrics(scores, {name: name for name in self._types()})

    def _ids(self, outputs: Any) -> Any:
        if isinstance(outputs, list) and outputs and np.ndim(outputs[0]) == 2:
            return [self._ids(np.asarray(row)[None])[0] for row in outputs]
        if getattr(outputs, "ndim", 0) != 3:
            return outputs
        self._check_classes(outputs)
        return outputs.argmax(-1)

    def _types(self) -> Iterator[str]:
        options = self._plan.options
        for key, label in options.labels or ():
            if key >= 0 and not is_padding(label):
                with suppress(InputError):  # such a label is refused only if it occurs
                    tags = Tags.from_rows([[label]])
                    for name in read_alphabet(tags, "labels", options.scheme, options.suffix).types:
                        sides = (options.scored_type(name, side) for side in (False, True))
                        yield from filter(None, sides)


class SentenceHook(MetricsHook):
    """Joins the windows of whichever of its datasets was evaluated."""

    def __init__(
        self, settings: SeqevalOptions, protocol: Protocol, per_type: bool, datasets: Sequence[Any]
    ) -> None:
        super().__init__(settings, protocol, per_type)
        names = label_list(self._options.labels or ())
        self._sets = [EvaluationSet(dataset, names, self._plan) for dataset in datasets]

    def _read(self, outputs: Any, references: Any, inputs: Any) -> Iterator[PaddedRow]:
        given = repeat(None) if inputs is None else _rows(inputs)
        for output, gold, ids in zip(_rows(outputs), _rows(references), given, strict=False):
            if output.ndim == 2:
                self._check_classes(output)
            if len(output) != len(gold) or not np.isfinite(output).all():
                raise InputError(
                    "The model did not give a finite score for each label of each subword. If "
                    "training diverged, lower the learning rate."
                )
            yield PaddedRow(output, gold, ids)

    def _result(self, kept: Sequence[PaddedRow]) -> dict[str, float]:
        results = [
            self._metrics(candidate.evaluate(outputs).scores, candidate.types)
            for candidate in self._sets
            if (outputs := candidate.align(kept)) is not None
        ]
        if not results:
            raise InputError(
                f"Trainer evaluated {counted(len(kept), 'row')} that {setting('dataset')} does not "
                f"have in this order (its rows: {listing(map(len, self._sets))}). Pass every "
                "evaluation set to it, as a mapping. If Trainer reorders rows, as it does to group "
                'them by length, set include_for_metrics=["inputs"] in TrainingArguments.'
            )
        if any(result != results[0] for result in results):
            raise InputError(
                "Two evaluation sets have the same labels, and so cannot be told apart. Set "
                'include_for_metrics=["inputs"] in TrainingArguments, or give each its own hook.'
            )
        return results[0]

    def _has_accuracy(self, scores: Scores) -> bool:
        return bool(evidence_of(scores).tokens)


def _rows(batch: Any) -> list[Any]:
    if hasattr(batch, "detach"):  # with batch_eval_metrics, these are tensors on the device
        batch = (batch.float() if batch.is_floating_point() else batch).detach().cpu().numpy()
    return list(map(np.asarray, batch))
