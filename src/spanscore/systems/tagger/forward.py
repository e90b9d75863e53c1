"""From rows of subword ids to a torch model's logits."""

from __future__ import annotations

import inspect
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from spanscore.annotation.arrays import Array
from spanscore.errors import InputError, setting
from spanscore.systems import pretrained
from spanscore.systems.tagger.fast_linear import fast_linear
from spanscore.systems.tagger.unpadded import Unpadded, unpadded

Row = tuple[int, ...]

# On a CPU, small batches stay in cache and waste little on padding. A GPU wants large ones.
_CPU_BATCH_TOKENS = 512
_UNPADDED_BATCH_TOKENS = 1024
_GPU_BATCH_TOKENS = 16_384
_FEWEST_FOR_DETOURS = 128  # fewer subwords do not repay setting up a faster path
_SAFE_WIDTH = 8  # a model that pools its positions, as CANINE does, fails on very few
_FLOAT32_NOISE = 1e-5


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


def batches(rows: Iterable[Row], budget: int, may_pad: bool = True) -> Iterator[list[Row]]:
    """Rows of like length. The longest come first, so that a lack of memory shows at once."""
    ordered, done = sorted(rows, key=len, reverse=True), 0
    while done < len(ordered):
        width = len(ordered[done])
        batch = ordered[done : done + max(budget // width, 1)]
        batch = batch if may_pad else [row for row in batch if len(row) == width]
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
        is_on_cpu = pretrained.device_of(model).type == "cpu"
        budget = self.batch_tokens or (on_cpu if is_on_cpu else _GPU_BATCH_TOKENS)
        lower = f"{setting('batch_tokens')} from {budget}"
        with pretrained.memory_errors(lower), _attention_restored(model):
            may_pad = bool(end_to_end) or self._ignores_padding(rows)
            for batch in batches(rows, budget, may_pad):
                with faster:
                    logits = self._pass(batch, len(batch[0]), end_to_end)
                for row, padded in zip(batch, logits, strict=True):
                    yield row, padded[: len(row)]

    def inputs(
        self, rows: Sequence[Sequence[int]], width: int | None = None
    ) -> dict[str, torch.Tensor]:
        """A padded batch on the model's device."""
        device, padded = pretrained.device_of(self.model), self.padding(rows, width)
        taken = inspect.getfullargspec(inspect.unwrap(type(self.model).forward))
        if not taken.varkw and "attention_mask" not in (*taken.args, *taken.kwonlyargs):
            del padded["attention_mask"]  # FNet, in transformers 4
        return {name: torch.from_numpy(ids).to(device) for name, ids in padded.items()}

    def _pass(self, rows: Sequence[Row], width: int, end_to_end: Unpadded | None = None) -> Array:
        inputs = self.inputs(rows, width)
        try:
            with pretrained.inference(self.model):
                found = end_to_end(inputs) if end_to_end else self.model(**inputs)[0]
        except RuntimeError:
            if width >= _SAFE_WIDTH:
                raise
            return self._pass(rows, width + 1)
        logits: Array = found.float().cpu().numpy()
        check_logits(self.name, logits, (len(rows), width, self.model.config.num_labels))
        return logits

    def _ignores_padding(self, rows: Sequence[Row]) -> bool:
        """Whether a row has the same logits alone as padded. Some architectures read padding."""
        if len(set(map(len, rows))) < 2:
            return True
        longest = max(rows, key=len)
        row = (*longest[: len(longest) // 2], longest[-1])
        with _attention_restored(self.model):
            padded, alone = (self._pass([row], n)[0, : len(row)] for n in (len(longest), len(row)))
        # A false alarm costs only some speed, so this allows for little more than rounding.
        noise = max(_FLOAT32_NOISE, 2 * torch.finfo(pretrained.dtype_of(self.model)).eps)
        return bool(np.abs(padded - alone).max() <= noise * np.abs(alone).max())


@contextmanager
def _attention_restored(model: Any) -> Iterator[None]:
    """BigBird gives up its sparse attention for good when it meets a short row."""
    encoder = getattr(model, "base_model", model)
    before = getattr(encoder, "attention_type", None)
    try:
        yield
    finally:
        if before != getattr(encoder, "attention_type", None):
            encoder.set_attention_type(before)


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
