"""An event loop in a thread of its own, since a notebook already runs one in the main thread."""

from __future__ import annotations

import asyncio
import signal
import threading
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from contextvars import copy_context
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")

_WAIT_SECONDS = 0.1


def in_background(work: Callable[[Callable[[T], None]], Coroutine[Any, Any, None]]) -> Iterator[T]:
    """What `work` delivers. On Ctrl-C it is cancelled, and what it has delivered is still given."""
    arrived: SimpleQueue[T | None] = SimpleQueue()
    loop = asyncio.new_event_loop()
    task = copy_context().run(loop.create_task, work(arrived.put))

    def run() -> None:
        loop.run_until_complete(asyncio.wait([task]))
        loop.run_until_complete(loop.shutdown_asyncgens())
        loop.close()
        arrived.put(None)

    def cancel() -> None:
        with suppress(RuntimeError):  # the loop has ended
            loop.call_soon_threadsafe(task.cancel)

    threading.Thread(target=run, daemon=True).start()
    try:
        with _ctrl_c_held() as is_interrupted:
            while not (is_interrupted() and arrived.empty()):
                with suppress(Empty):
                    if (item := arrived.get(timeout=_WAIT_SECONDS)) is None:
                        break
                    yield item
                if is_interrupted():
                    cancel()
    finally:
        cancel()
    task.result()


@contextmanager
def _ctrl_c_held() -> Iterator[Callable[[], bool]]:
    """Puts Ctrl-C off until the block ends, for it may come while an answer is being saved."""
    pressed: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield lambda: False
        return
    signal.signal(signal.SIGINT, lambda number, frame: pressed.append(number))
    try:
        yield lambda: bool(pressed)
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    if pressed:
        raise KeyboardInterrupt
