"""The files that a folder or a glob stands for, in natural order."""

from __future__ import annotations

import glob
import os
import re
from collections import Counter
from pathlib import Path

from spanscore.errors import InputError, listing

# What comes with a corpus and is no part of it.
_NOT_DATA = re.compile(
    r"(?i)[._].*|(readme|licen[cs]e|notice|citation|changelog)(\.\w+)?|typesystem\.xml|thumbs\.db"
    r"|desktop\.ini|~\$.*|.*(\.(conf|dtd|crc|pdf|bak|py|sh)|~)"
)
_SHARD = re.compile(r"(?i)-\d+-of-\d+|^(part|shard|chunk|batch)[-_]?\d")


def is_glob(path: Path) -> bool:
    return bool(re.search(r"[*?[]", str(path))) and not path.exists()


def files_in(path: Path) -> tuple[Path, ...]:
    """A folder's files must all be of one kind, so that none is left out unnoticed."""
    if is_glob(path):
        found = [Path(name) for name in glob.glob(str(path), recursive=True)]
        found = [file for file in found if file.is_file()]
    else:
        found = _data_files(path)
        kinds = Counter(map(suffix_of, found))
        if len(kinds) > 1:
            raise InputError(
                f"{path} has files of several kinds: {listing(k or 'no suffix' for k in kinds)}. "
                f"Name those to read with a quoted glob, such as '{path}/*{_likeliest(kinds)}'."
            )
    if not found:
        raise InputError(f"{path} {'matches' if is_glob(path) else 'holds'} no file to read.")
    return tuple(sorted(found, key=lambda file: natural_order(name_in(path, file))))


def is_data(name: str) -> bool:
    return not _NOT_DATA.fullmatch(name)


def _data_files(folder: Path) -> list[Path]:
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith((".", "__"))]
        found += [Path(parent, name) for name in names if is_data(name)]
    return found


def _likeliest(kinds: Counter[str]) -> str:
    return max(kinds, key=lambda suffix: (kinds[suffix], suffix != ".txt"))


def suffix_of(file: Path) -> str:
    return Path(file.name.lower().removesuffix(".gz")).suffix


def name_in(path: Path, file: Path) -> str:
    """A file's name below the folder, or below the fixed start of the glob, without its suffix."""
    while is_glob(path):
        path = path.parent
    name = file.relative_to(path).as_posix().removesuffix(".gz")
    return name[: len(name) - len(suffix_of(file))]


def natural_order(name: str) -> list[tuple[int, str]]:
    """`doc2` comes before `doc10`."""
    pieces = re.findall(r"[0-9]{1,18}|[^0-9]+", name)
    return [(int(piece), piece) if piece[0] in "0123456789" else (2**63, piece) for piece in pieces]


def is_shard(file: Path) -> bool:
    """Whether its name says that it is any stretch of a corpus, and so no document."""
    return bool(_SHARD.search(file.name))
