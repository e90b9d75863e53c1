"""Progress on standard error."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from spanscore.tables import printable

Advance = Callable[[int], None]

_LOG_SECONDS = 30


@contextmanager
def progress_bar(
    description: str, total: int, done: int = 0, shown: bool = True
) -> Iterator[Advance]:
    """A bar in a terminal or notebook, and an occasional line in a log."""
    if not shown:
        yield lambda count: None
        return
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    if not (console.is_terminal or console.is_jupyter):
        yield _logged(printable(description), total, done)
        return
    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(printable(description), total=total, completed=done)
        yield lambda count: bar.advance(task, count)


def time_left(seconds: float, finished: int, remaining: int) -> str:
    return f"about {timedelta(seconds=round(seconds / max(finished, 1) * remaining))} left"


def _logged(description: str, total: int, done: int) -> Advance:
    began = last = time.monotonic()
    first = done

    def advance(count: int) -> None:
        nonlocal done, last
        done += count
        if (now := time.monotonic()) - last >= _LOG_SECONDS or done == total:
            last = now
            left = f", {time_left(now - began, done - first, total - done)}" * (done < total)
            print(f"{description}: {done:,}/{total:,}{left}", file=sys.stderr, flush=True)

    return advance
