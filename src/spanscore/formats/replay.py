"""A stream whose start can be looked at any number of times, for the cost of reading it once."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Generic, TypeVar

T = TypeVar("T")


class Replay(Generic[T]):
    """The first pass beyond what was kept goes on with the open stream. A later one opens anew."""

    def __init__(self, open_stream: Callable[[], Iterator[T]]) -> None:
        self._open = open_stream
        self._kept: list[T] = []
        self._rest: Iterator[T] | None = None

    def items(self, keep: int = 0) -> Iterator[T]:
        """All items. The first `keep` are kept for later passes."""
        done = 0
        while True:
            if done == len(self._kept):
                # Taken out while it runs, so that a stream which raises is not taken for ended.
                rest, self._rest = self._rest or islice(self._open(), done, None), None
                if not (following := list(islice(rest, 1))):
                    self._rest = rest
                    return
                if done >= keep:
                    yield following.pop()
                    yield from rest
                    return
                self._kept += following
                self._rest = rest
            yield self._kept[done]
            done += 1
