"""Which examples make up each optimiser step, and how a step is cut into forward passes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import torch


class Example(NamedTuple):
    """A window's subword ids, and for each its tag id or `UNLABELLED`."""

    ids: Sequence[int]
    labels: Sequence[int]


def shuffled_batches(examples: Sequence[Example], size: int, seed: int) -> list[list[Example]]:
    order = torch.randperm(len(examples), generator=torch.Generator().manual_seed(seed))
    return [[examples[index] for index in batch.tolist()] for batch in order.split(size)]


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
