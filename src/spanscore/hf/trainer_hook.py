"""`compute_metrics` for transformers' `Trainer`."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from spanscore.annotation.schemes import is_placeholder, read_alphabet
from spanscore.annotation.tags import Tags
from spanscore.errors import InputError
from spanscore.scoring.engine import count, read_sides
from spanscore.scoring.options import Options
from spanscore.scoring.scores import Scores, total
from spanscore.seqeval.arguments import SeqevalOptions
from spanscore.settings import takes

if TYPE_CHECKING:
    from spanscore._keywords import ComputeMetricsKeywords, Unpack


@takes(SeqevalOptions.group(), Options.group().without("labels"))
def compute_metrics(
    labels: Any, *, per_type: bool = False, **options: Unpack[ComputeMetricsKeywords]
) -> MetricsHook:
    """A function for `Trainer(compute_metrics=...)`, given the label list or `id2label`.

    It returns `precision`, `recall`, `f1`, `accuracy` and `macro_f1`, and with `per_type` also
    keys such as `PER_f1`.
    """
    if labels is None:
        raise InputError("compute_metrics needs the labels: a list of tag names or id2label.")
    return MetricsHook(SeqevalOptions.parse({**options, "labels": labels}), per_type)


def argmax_logits(logits: Any, labels: Any = None) -> Any:
    """For `Trainer(preprocess_logits_for_metrics=...)`: keep ids and not logits."""
    return (logits[0] if isinstance(logits, (tuple, list)) else logits).argmax(-1)


class MetricsHook:
    def __init__(self, settings: SeqevalOptions, per_type: bool) -> None:
        self._settings, self._options, self._per_type = settings, settings.options, per_type
        self._batches: list[Scores] = []
        self._check_labels()

    def __call__(self, prediction: Any, compute_result: bool = True) -> dict[str, float]:
        """With `batch_eval_metrics`, Trainer calls this per batch and asks for a result once."""
        outputs, references = prediction[0], prediction[1]
        batches, self._batches = self._batches, []  # an error must not leave batches behind
        # With eval_do_concat_batches=False, both are lists of batches.
        are_batches = isinstance(references, list) and any(np.ndim(r) == 2 for r in references[:1])
        pairs = zip(outputs, references, strict=True) if are_batches else [(outputs, references)]
        batches += [
            Scores(count(*read_sides(gold, self._ids(own), self._options))) for own, gold in pairs
        ]
        if not compute_result:
            self._batches = batches
            return {}
        scores = self._settings.checked(total(batches))
        flat = scores.to_metrics() if self._per_type else scores._summary_metrics()
        return {**flat, "accuracy": scores._evidence.accuracy}

    def _ids(self, outputs: Any) -> Any:
        if isinstance(outputs, tuple) and getattr(outputs[0], "ndim", 0) > 1:
            outputs = outputs[0]  # hidden states and attentions follow the logits
        if isinstance(outputs, list) and outputs and np.ndim(outputs[0]) == 2:
            return [self._ids(np.asarray(row)[None])[0] for row in outputs]
        if getattr(outputs, "ndim", 0) != 3:
            return outputs
        named = sum(key >= 0 for key, _ in self._options.labels or ())
        if outputs.shape[-1] != named:
            raise InputError(
                f"The model has {outputs.shape[-1]} classes, but labels names {named}. "
                "Pass the model's own labels: compute_metrics(model.config.id2label)."
            )
        return outputs.argmax(-1)

    def _check_labels(self) -> None:
        """Fail before training, and not at the first evaluation."""
        names = [name for _, name in self._options.labels or ()]
        if any(map(is_placeholder, names)):
            tags = replace(Tags.from_rows([names]), locate=lambda position: f"id {position}")
            read_alphabet(tags, "labels", "auto", suffix=False)
