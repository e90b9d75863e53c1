"""Which files are the inputs of the command or public function that is running.

No caller lists them. They are whatever its arguments name, and whatever it reads.
"""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from pathlib import Path

from spanscore.errors import InputError

# The arguments that name something to write. Any other names something to spare.
OUTPUT_ARGUMENTS = ("out", "merge", "disputes")


@dataclass(frozen=True)
class _Call:
    """Arguments are searched for paths only if a file is about to be replaced, which is rare."""

    named: list[object] = field(default_factory=list)
    outputs: list[object] = field(default_factory=list)
    read: set[str] = field(default_factory=set)  # a Path is slow to hash, and brat has thousands
    to_replace: list[Path] = field(default_factory=list)


_call: ContextVar[_Call | None] = ContextVar("call", default=None)


@contextmanager
def sparing_inputs(arguments: Mapping[str, object]) -> Iterator[None]:
    """Surrounds a command or a public function. The inputs of its caller are spared too."""
    outer = _call.get() or _Call()
    named = [value for name, value in arguments.items() if name not in OUTPUT_ARGUMENTS]
    outputs = [*outer.outputs, *map(arguments.get, OUTPUT_ARGUMENTS)]
    token = _call.set(replace(outer, named=[*outer.named, *named], outputs=outputs))
    try:
        yield
    finally:
        _call.reset(token)


@contextmanager
def not_as_input() -> Iterator[None]:
    """For a look at an output, to see whose it is."""
    token = _call.set(None)
    try:
        yield
    finally:
        _call.reset(token)


def spare(*paths: Path) -> None:
    """Adds the files that a name stands for, such as a dataset's."""
    if call := _call.get():
        call.named.extend(paths)


def files_read() -> Collection[str]:
    """By the running call, including those that it has yet to read."""
    return call.read if (call := _call.get()) else ()


def note_reading(path: Path) -> None:
    if call := _call.get():
        call.read.add(str(path))
        for output in call.to_replace:
            _refuse_among(output, [path])


def check_no_input(path: Path, is_ours: bool) -> None:
    """Refuses to replace an input, now or as soon as it is read.

    Our own output may be read, and may stand in a folder that is, unless it was named itself.
    """
    if not (call := _call.get()):
        return
    named = list(_paths_in(call.named))
    _refuse_among(path, named)
    if not is_ours:
        _refuse_among(path, map(Path, call.read))
        if (set(named) - set(_paths_in(call.outputs))).intersection(path.resolve().parents):
            raise _refusal(path)
        call.to_replace.append(path)


def _refuse_among(output: Path, inputs: Iterable[Path]) -> None:
    for path in inputs:
        with suppress(OSError):  # a missing file is reported by its reader
            if output.samefile(path):
                raise _refusal(output)


def _refusal(path: Path) -> InputError:
    return InputError(f"{path} is one of the inputs, which are never replaced. Write elsewhere.")


def _paths_in(values: Iterable[object], depth: int = 1) -> Iterator[Path]:
    for value in values:
        if isinstance(value, (str, os.PathLike)):
            if os.path.exists(name := os.path.expanduser(value)):
                yield Path(name).resolve()
        elif depth and isinstance(value, (list, tuple, dict)):
            yield from _paths_in(value.values() if isinstance(value, dict) else value, depth - 1)
