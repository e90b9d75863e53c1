"""The optimisation loop: AdamW over shuffled batches, keeping the epoch with the best dev score."""

from __future__ import annotations

import re
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from math import ceil
from typing import TYPE_CHECKING, Any, NamedTuple

import torch

from spanscore.errors import InputError, notices, setting
from spanscore.runner.progress import progress_bar
from spanscore.scoring.scores import Main
from spanscore.systems.pretrained import memory_errors
from spanscore.systems.processes import Processes
from spanscore.systems.tagger.forward import TorchForward
from spanscore.tables import percent
from spanscore.training.gradients import Example, Gradients
from spanscore.training.recipes import Recipe, dev_heading

if TYPE_CHECKING:
    from spanscore.systems.tagger.classifier import Tagger

# The weights that transformers' `Trainer` exempts from decay.
_UNDECAYED = re.compile(r"bias|layernorm|rmsnorm|(^|[._])norm($|\.)", re.IGNORECASE)


class Selection(NamedTuple):
    """`best_epoch` counts the epochs done, and has a fraction for a check within one."""

    best_epoch: float
    dev_scores: list[float]
    figure: str


@dataclass(frozen=True)
class Optimisation:
    """Trains the tagger's model and CRF in place, and leaves them on `device`."""

    tagger: Tagger
    recipe: Recipe
    seed: int
    device: torch.device
    dtype: torch.dtype = torch.float32
    processes: Processes = field(default_factory=Processes)
    progress: bool = False

    def __post_init__(self) -> None:
        if self.dtype == torch.float16 and self.device.type == "cpu":
            raise InputError(
                f"Training in float16 needs a GPU. Give {setting('dtype')} bfloat16 or float32."
            )

    def pretrain(self, examples: Sequence[Example]) -> None:
        """Train for the recipe's source epochs, and keep the last."""
        for _ in self._checks(examples, self.recipe.source_epochs, "training"):
            pass

    def fit(self, examples: Sequence[Example], dev_score: Callable[[], Main]) -> Selection:
        """Train until the epochs or the patience run out, and go back to the best check."""
        scores: list[float] = []
        best_epoch: float = 0
        best_weights = {}
        # The time left counts every epoch, of which patience may need a tenth.
        title = "training (may stop early)" if self.recipe.patience else "training"
        with closing(self._checks(examples, self.recipe.epochs, title)) as checks:
            for epoch, network in checks:
                figure, score = dev_score()
                if not scores or score > max(scores):
                    best_epoch = epoch
                    best_weights = {
                        name: weight.to("cpu", copy=True)
                        for name, weight in network.state_dict().items()
                    }
                scores.append(score)
                if self.processes.is_main:
                    notices.info(
                        f"epoch {epoch}: {dev_heading(figure)} {percent(score)}, "
                        f"best at {best_epoch}",
                        extra={"repeats": True},
                    )
                if 0 < self.recipe.patience <= round(epoch - best_epoch, 2):
                    break
        network.load_state_dict(best_weights)
        return Selection(best_epoch, scores, figure)

    def _checks(
        self, examples: Sequence[Example], epochs: int, title: str
    ) -> Generator[tuple[float, torch.nn.Module], None, None]:
        """Yields the epochs done and the network, whenever the recipe checks the dev score."""
        tagger, processes = self.tagger, self.processes
        torch.manual_seed(self.seed)
        forward = TorchForward(tagger.name, tagger.model, tagger.forward.padding)
        with processes.gradient_group(self.device) as group:
            gradients = Gradients(forward, tagger.crf, self.device, self.dtype, processes, group)
            yield from self._epochs(gradients, examples, epochs, title)

    def _epochs(
        self, gradients: Gradients, examples: Sequence[Example], epochs: int, title: str
    ) -> Iterator[tuple[float, torch.nn.Module]]:
        recipe = self.recipe
        network, optimiser = gradients.network.train(), self._adamw(gradients.network)
        per_epoch, checks = ceil(len(examples) / recipe.batch_size), recipe.checks_per_epoch
        checked = {ceil(per_epoch * (check + 1) / checks) % per_epoch for check in range(checks)}
        batches = (
            batch
            for epoch in range(epochs)
            for batch in _shuffled_batches(examples, recipe.batch_size, self.seed + epoch)
        )
        steps, shown = per_epoch * epochs, self.progress and self.processes.is_main
        lower = f"{setting('batch_size')} or {setting('max_length')}"
        try:
            with memory_errors(lower), progress_bar(title, steps, shown=shown) as advance:
                for step, batch in enumerate(batches):
                    gradients.compute(batch)
                    self._step(gradients, optimiser, _learning_rate(recipe, step, steps))
                    advance(1)
                    whole, part = divmod(step + 1, per_epoch)
                    if part in checked:
                        yield round(whole + part / per_epoch, 2) if part else whole, network
        finally:
            network.eval().zero_grad()

    def _step(self, gradients: Gradients, optimiser: torch.optim.AdamW, rate: float) -> None:
        if self.recipe.clip_norm > 0:
            gradients.scaler.unscale_(optimiser)
            torch.nn.utils.clip_grad_norm_(gradients.network.parameters(), self.recipe.clip_norm)
        for group in optimiser.param_groups:
            group["lr"] = rate
        gradients.scaler.step(optimiser)
        gradients.scaler.update()

    def _adamw(self, network: torch.nn.Module) -> torch.optim.AdamW:
        decayed: list[torch.Tensor] = []
        exempt: list[torch.Tensor] = []
        for name, weight in network.named_parameters():
            is_norm = isinstance(network.get_submodule(name.rpartition(".")[0]), torch.nn.LayerNorm)
            (exempt if is_norm or _UNDECAYED.search(name) else decayed).append(weight)
        groups: list[dict[str, Any]] = [{"params": decayed}, {"params": exempt, "weight_decay": 0}]
        return torch.optim.AdamW(
            groups, weight_decay=self.recipe.weight_decay, fused=self.device.type in ("cpu", "cuda")
        )


def _shuffled_batches(examples: Sequence[Example], size: int, seed: int) -> list[list[Example]]:
    order = torch.randperm(len(examples), generator=torch.Generator().manual_seed(seed))
    return [[examples[index] for index in batch.tolist()] for batch in order.split(size)]


def _learning_rate(recipe: Recipe, step: int, steps: int) -> float:
    warmup = round(steps * recipe.warmup)
    if step < warmup:
        return recipe.learning_rate * step / warmup
    if recipe.schedule == "linear":
        return recipe.learning_rate * (steps - step) / (steps - warmup)
    return recipe.learning_rate
