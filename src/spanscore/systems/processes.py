"""This process's place among those that `torchrun` or `accelerate launch` started."""

from __future__ import annotations

import atexit
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from spanscore.errors import IncompleteRunError, InputError, require_extra
from spanscore.runs.predictions import (
    Failure,
    Prediction,
)
from spanscore.systems.predictor import Predictor
from spanscore.tagging.inputs import Sentences

T = TypeVar("T")

_LAUNCHER_VARIABLES = ("RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE")


@dataclass(frozen=True)
class Processes:
    rank: int = 0
    count: int = 1

    @classmethod
    def launched(cls) -> Processes:
        """From the environment alone, without connecting the processes."""
        if "RANK" not in os.environ:
            return cls()
        return cls(int(os.environ["RANK"]), int(os.environ.get("WORLD_SIZE", "1")))

    @classmethod
    def connected(cls) -> Processes:
        if cls.launched().count == 1:
            return cls()
        require_extra("models", "Running in several processes")
        import torch
        from accelerate import PartialState

        if not torch.distributed.is_initialized():
            atexit.register(PartialState(cpu=not torch.cuda.is_available()).destroy_process_group)
        return cls.launched()

    @property
    def is_main(self) -> bool:
        return self.rank == 0

    def gather(self, value: T) -> list[T]:
        """Every process's value, in the order of their ranks."""
        if self.count == 1:
            return [value]
        from torch import distributed

        values: list[Any] = [None] * self.count
        distributed.all_gather_object(values, value)
        return values

    def from_main(self, action: Callable[[], T]) -> T:
        """Run in the main process alone. All get its result or error, so none is left waiting."""
        if self.count == 1:
            return action()
        outcome: Any = None
        if self.is_main:
            try:
                outcome = action()
            except (InputError, IncompleteRunError, OSError) as error:
                outcome = error
        if isinstance(outcome := self.gather(outcome)[0], Exception):
            raise outcome
        return outcome  # type: ignore[no-any-return]

    def predict(
        self, predictor: Predictor, sentences: Sentences
    ) -> Iterator[tuple[int, Prediction | Failure]]:
        """Each process predicts its share, and gets all of the predictions."""
        if self.count == 1:
            yield from predictor.predict(sentences)
            return
        positions: Sequence[int] = range(self.rank, len(sentences), self.count)
        found = [
            (positions[i], prediction)
            for i, prediction in predictor.predict([sentences[i] for i in positions])
        ]
        yield from (pair for share in self.gather(found) for pair in share)


def local_gpu() -> int:
    """Under a launcher each process has a GPU of its own, unless the program chose one."""
    import torch

    chosen = int(torch.cuda.current_device())
    return chosen or int(os.environ.get("LOCAL_RANK", "0")) % torch.cuda.device_count()


@contextmanager
def working_alone() -> Iterator[None]:
    """Hide the launcher, so that each process trains its own model on its own GPU."""
    saved = dict(os.environ)
    if "LOCAL_RANK" in saved and Processes.launched().count > 1:
        visible = saved.get("CUDA_VISIBLE_DEVICES")
        devices, local = (
            visible.split(",") if visible is not None else None,
            int(saved["LOCAL_RANK"]),
        )
        os.environ["CUDA_VISIBLE_DEVICES"] = (
            devices[local % len(devices)] if devices else str(local)
        )
    for name in _LAUNCHER_VARIABLES:
        os.environ.pop(name, None)
    try:
        yield
    finally:
        os.environ.update({name: saved[name] for name in _LAUNCHER_VARIABLES if name in saved})
