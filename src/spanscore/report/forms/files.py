"""Saves what a visitor pasted or uploaded, so that the command's readers can read it."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from spanscore.errors import InputError
from spanscore.limits import MIB

MAX_UPLOAD_BYTES = 20 * MIB


class Upload(NamedTuple):
    """`name` gives the file its label, and its suffix."""

    name: str
    content: bytes
    is_pasted: bool = False


def check_pasted(text: str, what: str) -> None:
    if len(text) > MAX_UPLOAD_BYTES:
        raise InputError(
            f"The {what} are over {MAX_UPLOAD_BYTES // MIB} MiB. Use the spanscore command."
        )


def pasted(text: str | None, name: str) -> list[Upload]:
    if not (text and text.strip()):
        return []
    check_pasted(text, name)
    return [Upload(name, text.encode("utf-8", "replace"), True)]


def uploaded(paths: str | list[str] | None) -> list[Upload]:
    """Gradio has checked that each path is one of its uploads."""
    uploads = []
    for path in map(Path, [paths] if isinstance(paths, str) else paths or []):
        if not path.is_file():
            raise InputError(f"The upload {path.name} has expired. Remove it, and upload it again.")
        uploads.append(Upload(path.name, path.read_bytes()))
    return uploads


def save(upload: Upload, folder: Path) -> Path:
    """A second file of one name gets a number."""
    path, number = folder / upload.name, 1
    while path.exists():
        number += 1
        path = folder / f"{number}-{upload.name}"
    path.write_bytes(upload.content)
    return path
