"""The one rule for outputs: replace only what we wrote or were told to, and never an input."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from spanscore.errors import InputError, setting
from spanscore.formats.records.json_values import read_json_object
from spanscore.inputs import check_no_input, not_as_input


def check_replaceable(path: Path, is_ours: bool, named: bool | None = None) -> None:
    """`named` says whether the user asked to replace this very file, where they can ask."""
    if path.is_dir():
        raise InputError(f"{path} is a folder, where a file is to be written. Choose another name.")
    if not path.is_file():
        return
    is_free = is_ours or path.stat().st_size == 0
    check_no_input(path, is_free)
    if not (is_free or named):
        way = "Move it" if named is None else f"Pass {setting('overwrite', True)} to replace it"
        raise InputError(
            f"{path} exists, and is not this command's own output. {way}, or write elsewhere."
        )


def has_keys(path: Path, *keys: str) -> bool:
    """Whether this is a JSON object with the keys that mark it as ours."""
    with suppress(InputError), not_as_input():
        return path.is_file() and read_json_object(path).keys() >= set(keys)
    return False


def is_report(path: Path) -> bool:
    return starts_with_marks(path, b"<!doctype html>", " · spanscore</title>".encode())


def starts_with_marks(path: Path, *marks: bytes) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        start = stream.read(2**20)
    return all(mark in start for mark in marks)
