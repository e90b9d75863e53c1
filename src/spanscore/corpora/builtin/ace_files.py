"""Finds ACE 2005's documents in LDC's folder or archive. Archives are read, never unpacked."""

from __future__ import annotations

import io
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from spanscore import limits
from spanscore.errors import InputError

ARCHIVES = (".tgz", ".tar.gz", ".tar", ".zip")
SUFFIXES = (".sgm", ".apf.xml")

_MAX_FILE_BYTES = 16 * limits.MIB

Member = tuple[str, int, Callable[[], IO[bytes] | None]]


def read_documents(location: Path, language: str, version: str) -> dict[str, dict[str, bytes]]:
    """The bytes of each document's files, by id and suffix."""
    documents: dict[str, dict[str, bytes]] = {}
    try:
        for name, size, open_member in _members(location):
            parts = PurePosixPath(name).parts
            suffix = next((suffix for suffix in SUFFIXES if name.endswith(suffix)), None)
            if suffix is None or len(parts) < 4 or parts[-1].startswith("._"):
                continue
            if (parts[-4].lower(), parts[-2]) == (language, version):
                limits.check_size(size, _MAX_FILE_BYTES, name, "It is not an ACE document.")
                if (stream := open_member()) is not None:
                    with stream:
                        data = stream.read(_MAX_FILE_BYTES)
                    documents.setdefault(parts[-1].removesuffix(suffix), {})[suffix] = data
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, OSError) as error:
        raise InputError(
            f"{location} is cut short or unreadable ({error}). Get it again."
        ) from None
    return documents


def _members(location: Path) -> Iterator[Member]:
    if location.is_dir():
        files = sorted(path for suffix in SUFFIXES for path in location.rglob(f"*{suffix}"))
        for path in files:
            yield path.absolute().as_posix(), path.stat().st_size, partial(io.FileIO, path)
        if not files:
            for archive in sorted(p for p in location.iterdir() if p.name.endswith(ARCHIVES)):
                yield from _members(archive)
        return
    unpacked = 0
    for name, size, open_member in _archived(location):
        if PurePosixPath(name).is_absolute() or ".." in PurePosixPath(name).parts:
            raise InputError(
                f"{location} has the member {name!r}, which points outside its folder. "
                "Use the archive as LDC ships it."
            )
        unpacked += size
        limits.check_expansion(unpacked, location.stat().st_size, str(location))
        yield name, size, open_member


def _archived(path: Path) -> Iterator[Member]:
    if path.suffix == ".zip":
        with zipfile.ZipFile(path) as archive:
            for entry in archive.infolist():
                yield entry.filename, entry.file_size, partial(archive.open, entry)
        return
    with tarfile.open(path) as tar:
        for member in tar:
            if member.isfile():
                yield member.name, member.size, partial(tar.extractfile, member)
        # Only reading to the end makes gzip check its length and checksum.
        if tar.fileobj is not None:
            tar.fileobj.read(limits.MIB)
