"""Files that appear whole or not at all."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """A path to write, which replaces `path` if the block ends without an error.

    A file that is replaced keeps its mode.
    """
    path = Path(os.path.realpath(path))  # write through a link, as open() does
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{os.urandom(4).hex()}-{path.name[-100:]}")
    mode = path.stat().st_mode if path.exists() else None
    try:
        if mode is not None:
            partial.touch(0o600)  # a private file is never open to others, even half written
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        if mode is not None:
            partial.chmod(mode)
        partial.replace(path)
    finally:
        with suppress(OSError):
            partial.unlink()


def write_text(path: Path, text: str) -> None:
    data = text.encode("utf-8", "backslashreplace")
    if path.exists() and not path.is_file() and not path.is_dir():
        path.write_bytes(data)  # a pipe or device must not be replaced
        return
    with atomic_path(path) as partial:
        partial.write_bytes(data)


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, ensure_ascii=False, indent=2) + "\n")


def json_line(value: Any) -> bytes:
    # A lone surrogate becomes its JSON escape.
    return (json.dumps(value, ensure_ascii=False) + "\n").encode("utf-8", "backslashreplace")
