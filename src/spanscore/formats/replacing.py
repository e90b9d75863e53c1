"""The one rule for outputs: replace only what we wrote or were told to, and never an input."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from spanscore.errors import InputError, setting
from spanscore.formats.records.json_values import read_json_object

Inputs = Iterable[object]


def check_replaceable(path: Path, inputs: Inputs, is_ours: bool, named: bool | None = None) -> None:
    """`inputs` may hold anything that the user gave; only paths count.

    `named` says whether the user asked to replace this very file, where there is a way to ask.
    """
    if path.is_dir():
        raise InputError(f"{path} is a folder, where a file is to be written. Choose another name.")
    if not path.is_file():
        return
    for given in _paths(inputs):
        # A folder that is read may hold our own output, such as its report.
        if path.samefile(given) or (not is_ours and given.resolve() in path.resolve().parents):
            raise InputError(
                f"{path} is one of the inputs, which are never replaced. Write elsewhere."
            )
    if not (is_ours or named or path.stat().st_size == 0):
        way = "Move it" if named is None else f"Pass {setting('overwrite', True)} to replace it"
        raise InputError(
            f"{path} exists, and is not this command's own output. {way}, or write elsewhere."
        )


def has_keys(path: Path, *keys: str) -> bool:
    """Whether this is a JSON object with the keys that mark it as ours."""
    with suppress(InputError):
        return path.is_file() and read_json_object(path).keys() >= set(keys)
    return False


def starts_with_marks(path: Path, *marks: bytes) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        start = stream.read(2**20)
    return all(mark in start for mark in marks)


def _paths(inputs: Inputs) -> list[Path]:
    names = (os.path.expanduser(own) for own in inputs if isinstance(own, (str, os.PathLike)))
    return [Path(name) for name in names if os.path.exists(name)]
