"""The gradient of a batch's loss, gathered over parts of like length and over processes."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple

import torch
from torch.nn.parallel import DistributedDataParallel

from spanscore.systems.pretrained import moved
from spanscore.systems.processes import Processes
from spanscore.systems.tagger.crf import Crf
from spanscore.systems.tagger.fast_linear import FastGradients
from spanscore.systems.tagger.forward import TorchForward
from spanscore.systems.tagger.unpadded import Unpadded, unpadded
from spanscore.tagging.labelling import UNLABELLED

# What a further pass costs, in padded subwords. A GPU hides much padding, and `Unpadded` skips it.
_CPU_PASS_COST = 128
_HIGH_PASS_COST = 4096


class Example(NamedTuple):
    """A window's subword ids, and for each its tag id or `UNLABELLED`."""

    ids: Sequence[int]
    labels: Sequence[int]


def split_by_length(batch: Sequence[Example], pass_cost: int) -> list[list[Example]]:
    """The parts with the fewest padded subwords, where each part costs `pass_cost` more."""
    ordered = sorted(batch, key=lambda example: len(example.ids), reverse=True)
    # For each number of leading examples: their lowest cost, and where their last part starts.
    best = [(0, 0)]
    for stop in range(1, len(ordered) + 1):
        best.append(
            min(
                (best[start][0] + pass_cost + (stop - start) * len(ordered[start].ids), start)
                for start in range(stop)
            )
        )
    parts, stop = [], len(ordered)
    while stop:
        start = best[stop][1]
        parts.append(ordered[start:stop])
        stop = start
    return parts[::-1]


class Network(torch.nn.Module):
    """The classifier with its loss, summed over labelled positions."""

    def __init__(self, classifier: torch.nn.Module, crf: Crf | None) -> None:
        super().__init__()
        self.classifier, self.crf = classifier, crf
        self.unpadded: Unpadded | None = None

    def forward(self, inputs: dict[str, torch.Tensor], labels: torch.Tensor) -> Any:
        logits = self.unpadded(inputs) if self.unpadded else self.classifier(**inputs)[0].float()
        if self.crf is not None:
            return self.crf(logits, labels).sum()
        return torch.nn.functional.cross_entropy(
            logits.flatten(0, 1), labels.flatten(), ignore_index=UNLABELLED, reduction="sum"
        )


class Gradients:
    """Moves the model to `device`. Its weights stay in float32, and it computes in `dtype`."""

    def __init__(
        self,
        forward: TorchForward,
        crf: Crf | None,
        device: torch.device,
        dtype: torch.dtype,
        processes: Processes,
        group: Any = None,
    ) -> None:
        self.network = moved(Network(forward.model, crf), device)
        self.scaler = torch.amp.GradScaler(device.type, enabled=dtype == torch.float16)
        self._forward, self._device, self._dtype = forward, device, dtype
        self._processes = processes
        is_alone, on_cpu = processes.count == 1, device.type == "cpu"
        self._shared = None
        if not is_alone:
            self._shared = DistributedDataParallel(
                self.network, process_group=group, find_unused_parameters=True
            )
        self._faster = FastGradients(self.network, sparse=is_alone) if on_cpu else nullcontext()
        self.network.unpadded = unpadded(forward.model) if dtype == torch.float32 else None
        pays_for_padding = on_cpu and not self.network.unpadded
        self._pass_cost = _CPU_PASS_COST if pays_for_padding else _HIGH_PASS_COST

    def compute(self, batch: Sequence[Example]) -> None:
        """Set each `grad` for the mean loss per labelled position, times the scaler's factor.

        Every process passes the whole batch.
        """
        # A dense gradient is kept, so that its memory is not claimed anew at each step.
        self.network.zero_grad(set_to_none=self._device.type != "cpu")
        labelled = sum(label != UNLABELLED for example in batch for label in example.labels)
        share = self._processes.share(sorted(batch, key=lambda example: len(example.ids)))
        # Processes average their gradients, and one without examples must still take part.
        factor = self._processes.count / labelled if share else 0.0
        *earlier, last = split_by_length(share or batch[:1], self._pass_cost)
        with nullcontext() if self._shared is None else self._shared.no_sync():
            for part in earlier:
                self._add(part, factor)
        self._add(last, factor)
        for weight in self.network.parameters():
            if weight.grad is not None and weight.grad.is_sparse:
                weight.grad = weight.grad.to_dense()

    def _add(self, part: Sequence[Example], factor: float) -> None:
        inputs = self._forward.inputs([example.ids for example in part])
        labels = torch.nn.utils.rnn.pad_sequence(
            [torch.tensor(example.labels) for example in part], True, UNLABELLED
        ).to(self._device)
        is_full = self._dtype == torch.float32
        precision = nullcontext() if is_full else torch.autocast(self._device.type, self._dtype)
        with precision, self._faster:
            loss = (self._shared or self.network)(inputs, labels)
        self.scaler.scale(loss * factor).backward()
