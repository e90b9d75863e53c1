"""From rows of subword ids to a torch model's logits."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from spanscore.annotation.arrays import Array
from spanscore.errors import InputError, setting
from spanscore.systems import pretrained
from spanscore.systems.tagger.fast_linear import fast_linear
from spanscore.systems.tagger.unpadded import unpadded

Row = tuple[int, ...]

# On a CPU, small batches stay in cache and waste little on padding. A GPU wants large ones.
_CPU_BATCH_TOKENS = 512
_UNPADDED_BATCH_TOKENS = 1024
_GPU_BATCH_TOKENS = 16_384
_FEWEST_FOR_DETOURS = 128  # fewer subwords do not repay setting up a faster path


@dataclass(frozen=True)
class Padding:
    """`suffix_types` are the token types of a row's closing tokens, which XLNet marks."""

    pad_id: int
    suffix_types: Sequence[int] = ()

    def __call__(self, rows: Sequence[Sequence[int]], width: int | None = None) -> dict[str, Array]:
        """A model's inputs, padded on the right."""
        lengths = np.array([len(row) for row in rows])
        mask = np.arange(width or lengths.max()) < lengths[:, None]
        ids = np.full(mask.shape, self.pad_id, np.int64)
        ids[mask] = np.concatenate(rows)
        inputs = {"input_ids": ids, "attention_mask": mask.astype(np.int64)}
        if any(suffix := self.suffix_types):
            inputs["token_type_ids"] = np.zeros_like(ids)
            for row, length in enumerate(lengths):
                inputs["token_type_ids"][row, length - len(suffix) : length] = suffix
        return inputs


def batches(rows: Iterable[Row], budget: int) -> Iterator[list[Row]]:
    """Rows of like length. The longest come first, so that a lack of memory shows at once."""
    ordered, done = sorted(rows, key=len, reverse=True), 0
    while done < len(ordered):
        batch = ordered[done : done + max(budget // len(ordered[done]), 1)]
        done += len(batch)
        yield batch


@dataclass(frozen=True)
class TorchForward:
    """`name` is for messages."""

    name: str
    model: Any
    padding: Padding
    batch_tokens: int | None = None

    def describe(self) -> dict[str, Any]:
        return pretrained.describe(self.model)

    def logits(self, rows: Sequence[Row]) -> Iterator[tuple[Row, Array]]:
        """Each row with its subwords' logits, in any order. Weights may change between calls."""
        model, is_much = self.model, sum(map(len, rows)) >= _FEWEST_FOR_DETOURS
        faster = fast_linear(model) if is_much else nullcontext()
        end_to_end = unpadded(model) if is_much else None
        on_cpu = _UNPADDED_BATCH_TOKENS if end_to_end else _CPU_BATCH_TOKENS
        budget = self.batch_tokens or (on_cpu if model.device.type == "cpu" else _GPU_BATCH_TOKENS)
        for batch in batches(rows, budget):
            inputs = self.inputs(batch)
            try:
                with pretrained.inference(model), faster:
                    found = end_to_end(inputs) if end_to_end else model(**inputs)[0]
            except torch.cuda.OutOfMemoryError:
                raise InputError(
                    f"Out of GPU memory. Lower {setting('batch_tokens')} from {budget}."
                ) from None
            logits = found.float().cpu().numpy()
            check_logits(self.name, logits, (*inputs["input_ids"].shape, model.config.num_labels))
            for row, padded in zip(batch, logits, strict=True):
                yield row, padded[: len(row)]

    def inputs(self, rows: Sequence[Sequence[int]]) -> dict[str, torch.Tensor]:
        """A padded batch on the model's device."""
        device = self.model.device
        return {name: torch.from_numpy(ids).to(device) for name, ids in self.padding(rows).items()}


def check_logits(name: str, logits: Array, shape: tuple[int, ...]) -> None:
    if logits.shape != shape:
        raise InputError(
            f"{name} does not give a label per token: its scores have the shape {logits.shape}, "
            f"and not {shape}. Use a token classifier."
        )
    if not np.isfinite(logits).all():
        raise InputError(
            f"{name} gave scores that are not finite. If it overflows in half "
            f"precision, pass {setting('dtype', 'float32')}."
        )
