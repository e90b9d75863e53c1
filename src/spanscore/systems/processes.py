"""This process's place among those that `torchrun` or `accelerate launch` started.

They exchange values through the launcher's key-value store, and not through a process group. So a
slow process meets no time-out, no GPU is needed, and the program's own collectives are left alone.
"""

from __future__ import annotations

import math
import os
import pickle
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cache
from typing import Any, TypeVar

from spanscore.errors import (
    IncompleteRunError,
    InputError,
    listing,
    notices,
    require_extra,
    setting,
)
from spanscore.runs.folder import differing_keys

T = TypeVar("T")

_LAUNCHER_VARIABLES = ("RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE")
_SECONDS_TO_NOTICE = 5
_TIME_TO_MEET = timedelta(minutes=30)
_LONGEST_PAUSE = 0.05
_PIECE_BYTES = 2**22  # the store takes no value above 8 MiB


@dataclass(frozen=True)
class Processes:
    """Every process must call `gather`, and what builds on it, in the same order."""

    rank: int = 0
    count: int = 1
    _exchange: _Exchange | None = None

    @classmethod
    def launched(cls) -> Processes:
        """From the environment alone, without connecting the processes."""
        if "RANK" not in os.environ:
            return cls()
        return cls(int(os.environ["RANK"]), int(os.environ.get("WORLD_SIZE", "1")))

    @classmethod
    @contextmanager
    def joined(cls, distributed: bool = True) -> Iterator[Processes]:
        """Waits until every process has made the same call. An error in one ends it in all."""
        launched = cls.launched()
        if launched.count == 1 or not distributed:
            yield cls()
            return
        require_extra("models", "Running in several processes")
        exchange = _Exchange.meet(launched.rank, launched.count)
        try:
            yield replace(launched, _exchange=exchange)
        except BaseException as error:
            exchange.give_up(str(error) or type(error).__name__)
            raise

    @property
    def is_main(self) -> bool:
        return self.rank == 0

    def gather(self, value: T) -> list[T]:
        """Every process's value, in the order of their ranks."""
        return self._exchange.gather(value) if self._exchange else [value]

    def from_main(self, action: Callable[[], T]) -> T:
        """Run in the main process alone. All get its result or error."""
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

    def require_same(self, facts: Mapping[str, Any]) -> None:
        """Work is shared out only among processes that were given the same job."""
        first, *others = self.gather(facts)
        for rank, other in enumerate(others, 1):
            if differences := differing_keys(first, other, " and "):
                raise InputError(
                    f"Processes 0 and {rank} share out one job, but differ in "
                    f"{listing(differences, 4)}. Give all of them the same model, data and "
                    f"options, or pass {setting('distributed', False)} so that each runs alone."
                )

    def share(self, items: Sequence[T]) -> Sequence[T]:
        return items[self.rank :: self.count]

    @contextmanager
    def gradient_group(self, device: Any) -> Iterator[Any]:
        """A process group for training on this device, or `None` for a process that is alone."""
        if self._exchange is None:
            yield None
            return
        import torch

        distributed = _distributed()
        self.gather(None)  # a group would time out while another process still loads its model
        backend = "nccl" if device.type == "cuda" else "gloo"
        with torch.cuda.device(device) if device.type == "cuda" else nullcontext():
            group = None
            if distributed.is_initialized():
                group = distributed.new_group(backend=backend)
            else:
                store = self._exchange.new_store()
                distributed.init_process_group(
                    backend, store=store, rank=self.rank, world_size=self.count
                )
            try:
                yield group or distributed.group.WORLD
            finally:
                distributed.destroy_process_group(group)


class _Exchange:
    """One call's part of the store. Each round of values has keys of its own."""

    def __init__(self, store: Any, rank: int, count: int) -> None:
        self._store, self._rank, self._ranks, self._round = store, rank, range(count), 0

    @classmethod
    def meet(cls, rank: int, count: int) -> _Exchange:
        distributed = _distributed()
        advice = f"If this process is to run alone, pass {setting('distributed', False)}."
        waiting = f"Process {rank} of {count} is waiting for the others to make the same call."
        notice = threading.Timer(_SECONDS_TO_NOTICE, notices.warning, [f"{waiting} {advice}"])
        notice.start()
        try:
            # The launcher's store outlives its processes, so the calls are counted there.
            attempt = os.environ.get("TORCHELASTIC_RESTART_COUNT", "0")
            store = distributed.PrefixStore(f"spanscore/{attempt}", _launchers_store(rank))
            call = store.add(f"calls/{rank}", 1)
            exchange = cls(distributed.PrefixStore(str(call), store), rank, count)
            exchange.gather(None, time.monotonic() + _TIME_TO_MEET.total_seconds())
        except (KeyError, TimeoutError, distributed.DistError) as error:
            cause = f"${error.args[0]} is not set" if isinstance(error, KeyError) else error
            raise InputError(f"Process {rank} of {count} met no other: {cause}. {advice}") from None
        finally:
            notice.cancel()
        return exchange

    def new_store(self) -> Any:
        self._round += 1
        return _distributed().PrefixStore(str(self._round), self._store)

    def gather(self, value: T, deadline: float = math.inf) -> list[T]:
        distributed = _distributed()
        store, packed = self.new_store(), pickle.dumps(value)
        pieces = [packed[at : at + _PIECE_BYTES] for at in range(0, len(packed), _PIECE_BYTES)]
        try:
            for number, piece in enumerate(pieces):
                store.set(f"{self._rank}/{number}", piece)
            counts = self._from_each(store, "pieces", len(pieces), deadline)
            values = [
                pickle.loads(b"".join(store.get(f"{rank}/{n}") for n in range(count)))
                for rank, count in enumerate(counts)
            ]
            store.set(f"read/{self._rank}", "0")
            if self._rank == 0:  # it may hold the store, so it leaves last
                self._from_each(store, "read", 0, deadline)
                for rank, count in enumerate(counts):
                    for number in range(count):
                        store.delete_key(f"{rank}/{number}")
        except distributed.DistError:
            raise IncompleteRunError("The connection to the other processes was lost.") from None
        return values

    def give_up(self, reason: str) -> None:
        with suppress(RuntimeError):  # the store has gone with its process
            self._store.set("stopped", f"Process {self._rank} stopped: {reason}")

    def _from_each(self, store: Any, name: str, number: int, deadline: float) -> list[int]:
        """Gives a number, and waits for that of every process."""
        store.set(f"{name}/{self._rank}", str(number))
        keys, pause = [f"{name}/{rank}" for rank in self._ranks], _LONGEST_PAUSE / 64
        while True:
            has_stopped = self._store.check(["stopped"])
            if store.check(keys):
                return [int(store.get(key)) for key in keys]
            if has_stopped:
                raise IncompleteRunError(self._store.get("stopped").decode())
            if time.monotonic() > deadline:
                raise TimeoutError(f"none came in {_TIME_TO_MEET}")
            time.sleep(pause := min(2 * pause, _LONGEST_PAUSE))


def _distributed() -> Any:
    from torch import distributed

    return distributed


def _launchers_store(rank: int) -> Any:
    distributed = _distributed()
    if distributed.is_initialized():
        return distributed.distributed_c10d._get_default_store()
    is_served = os.environ.get("TORCHELASTIC_USE_AGENT_STORE") == "True"
    address = os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"])
    return _connected(*address, serves=rank == 0 and not is_served)


@cache  # a store that this process serves must last from one call to the next
def _connected(host: str, port: int, serves: bool) -> Any:
    return _distributed().TCPStore(
        host, port, None, serves, _TIME_TO_MEET, wait_for_workers=False, multi_tenant=True
    )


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
