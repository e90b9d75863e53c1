"""A linear-chain CRF over a token classifier's logits."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file

from spanscore.annotation.arrays import Array

CRF_FILE = "crf.safetensors"


class Crf(torch.nn.Module):
    """Training normalises over all paths, since a window can open inside a mention.

    Decoding is constrained, so that predictions are always well-formed.
    """

    def __init__(self, labels: int) -> None:
        super().__init__()
        self.start = torch.nn.Parameter(torch.zeros(labels))
        self.end = torch.nn.Parameter(torch.zeros(labels))
        self.transitions = torch.nn.Parameter(torch.zeros(labels, labels))

    @classmethod
    def load(cls, path: str | Path) -> Crf:
        weights = load_file(str(path))
        crf = cls(len(weights["start"]))
        crf.load_state_dict(weights)
        return crf

    def save(self, folder: Path) -> None:
        save_file(
            {name: value.cpu() for name, value in self.state_dict().items()}, folder / CRF_FILE
        )

    def forward(self, logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        """The negative log-likelihood of each row, over its labelled positions."""
        lengths = (labels >= 0).sum(1)
        order = torch.argsort((labels < 0).to(torch.int8), dim=1, stable=True)[
            :, : int(lengths.max())
        ]
        tags = labels.gather(1, order).clamp(min=0)
        emissions = logits.float().gather(1, order[..., None].expand(-1, -1, logits.shape[-1]))
        active = torch.arange(order.shape[1], device=labels.device) < lengths[:, None]

        gold = self.start[tags[:, 0]] + self.end[tags.gather(1, lengths[:, None] - 1)[:, 0]]
        gold = gold + (emissions.gather(2, tags[..., None])[..., 0] * active).sum(1)
        steps = torch.nn.functional.embedding(tags[:, :-1], self.transitions).gather(
            2, tags[:, 1:, None]
        )
        gold = gold + (steps[..., 0] * active[:, 1:]).sum(1)

        paths = self.start + emissions[:, 0]
        for position in range(1, order.shape[1]):
            extended = (
                torch.logsumexp(paths[..., None] + self.transitions, 1) + emissions[:, position]
            )
            paths = torch.where(active[:, position, None], extended, paths)
        return torch.logsumexp(paths + self.end, 1) - gold

    def decode(self, emissions: Array, may_start: Array, may_follow: Array) -> list[int]:
        """The best path that takes only allowed steps."""
        if not len(emissions):
            return []
        start, end, transitions = self._allowed(may_start, may_follow)
        best, pointers = start + emissions[0], []
        for scores in emissions[1:]:
            candidates = best[:, None] + transitions
            pointers.append(candidates.argmax(0))
            best = candidates.max(0) + scores
        path = [int((best + end).argmax())]
        for pointer in reversed(pointers):
            path.append(int(pointer[path[-1]]))
        return path[::-1]

    def marginals(self, emissions: Array, may_start: Array, may_follow: Array) -> Array:
        """The probability of each label at each position, over the paths that are allowed."""
        start, end, steps = (np.exp(w - w.max()) for w in self._allowed(may_start, may_follow))
        weights = np.exp((emissions - emissions.max(1, keepdims=True)).astype(float))
        forward, backward = np.empty_like(weights), np.empty_like(weights)
        for at, emitted in enumerate(weights):
            reached = (forward[at - 1] @ steps if at else start) * emitted
            forward[at] = reached / reached.sum()
        backward[-1] = end
        for at in range(len(weights) - 1, 0, -1):
            reached = steps @ (weights[at] * backward[at])
            backward[at - 1] = reached / reached.sum()
        both = forward * backward
        return np.asarray(both / both.sum(1, keepdims=True))

    def _allowed(self, may_start: Array, may_follow: Array) -> tuple[Array, Array, Array]:
        start, end, transitions = (
            value.detach().float().cpu().numpy().astype(float)
            for value in (self.start, self.end, self.transitions)
        )
        return np.where(may_start, start, -np.inf), end, np.where(may_follow, transitions, -np.inf)
