"""Data from outside the catalogue: files, folders of splits and Python objects."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from spanscore.annotation.arrays import as_builtin
from spanscore.annotation.corpus import Corpus
from spanscore.corpora.download import sha256_of
from spanscore.corpora.source import Source, standard_split
from spanscore.errors import InputError, listing
from spanscore.formats.files import check_options_apply, finished, read_file
from spanscore.formats.infer.marks import is_saved_dataset
from spanscore.formats.reading import ReadOptions

Openers = dict[str | None, Callable[[], Source]]

_SPLIT_IN_NAME = re.compile(r"(?:^|[-_.])(train|dev|val|valid|validation|test)(?:$|[-_.])")


def open_path(path: Path, reading: ReadOptions) -> Openers:
    """A file has no splits. A folder has one for each file or brat folder named after a split."""
    splits: dict[str | None, list[Path]] = {}
    if is_saved_dataset(path):
        from spanscore.formats.records.saved_datasets import split_folders

        for name, folder in split_folders(path).items():
            splits[standard_split(name)] = [folder]
    elif path.is_dir() and not any(path.glob("*.ann")):
        for child in sorted(path.iterdir()):
            found = _SPLIT_IN_NAME.search(child.name.lower())
            if found and not child.name.startswith("."):
                splits.setdefault(standard_split(found[1]), []).append(child)
    return {
        split: partial(_file_source, str(path), split, files, reading)
        for split, files in (splits or {None: [path]}).items()
    }


def _file_source(name: str, split: str | None, paths: list[Path], reading: ReadOptions) -> Source:
    if len(paths) > 1 and not all(re.search(r"-\d+-of-\d+\.", path.name) for path in paths):
        names = listing(path.name for path in paths)
        raise InputError(f"{name} has several {split} files: {names}. Name one of them.")
    readings = {path: check_options_apply(path, reading) for path in paths}

    def chunks() -> Iterator[Corpus]:
        for path in paths:
            yield from read_file(path, readings[path])

    files = [file for path in paths for file in _files_of(path)]
    form = readings[paths[0]].input_format
    return Source(name, split, chunks, provenance={"local": True}, files=files, format=form)


def _files_of(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    from spanscore.formats.records.saved_datasets import shards
    from spanscore.formats.standoff.brat import annotation_files

    return (shards if is_saved_dataset(path) else annotation_files)(path)


def file_checksums(source: Source) -> Mapping[str, str]:
    """Users' files are hashed only for a record, so that plain scoring reads them once."""
    known: Mapping[str, str] | None = source.provenance.get("sha256")
    return known or {path.name: sha256_of(path) for path in source.files}


def _as_json(value: Any) -> Any:
    """A record as a file would hold it, with lists in place of tuples and arrays."""
    if isinstance(value := as_builtin(value), Mapping):
        return {key: _as_json(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [item if type(item) in (str, int) else _as_json(item) for item in value]
    return value


def open_object(
    data: Any, reading: ReadOptions, name: str = "data", provenance: Mapping[str, Any] | None = None
) -> Openers:
    """A `Dataset`, an iterable of records, or a mapping of splits to either."""
    from spanscore.formats.records.parquet import label_names
    from spanscore.formats.records.sentences import read_record_stream

    def source(split: str | None, rows: Any) -> Source:
        features = getattr(rows, "features", None)
        names = label_names(features.to_dict()) if features else {}
        if hasattr(rows, "with_format"):
            rows = rows.with_format(None)
        elif hasattr(rows, "to_dict"):
            rows = rows.to_dict("records")
        elif isinstance(rows, Iterator):
            rows = list(rows)
        if isinstance(rows, (str, Mapping)) or not hasattr(rows, "__iter__"):
            raise InputError(
                "data must be a name, a path, a dataset or a list of records, "
                f"not {type(rows).__name__}."
            )

        def chunks() -> Iterator[Corpus]:
            records = read_record_stream(
                enumerate(rows if features else map(_as_json, rows)), name, "row", reading, names
            )
            return finished(records, name, reading)

        return Source(name, split, chunks, provenance=provenance or {})

    if isinstance(data, Mapping) and ("tokens" in data or "text" in data):
        data = [dict(zip(data, row, strict=True)) for row in zip(*data.values(), strict=True)]
    if not isinstance(data, Mapping):
        return {None: partial(source, None, data)}
    splits = {standard_split(str(split)): rows for split, rows in data.items()}
    return {split: partial(source, split, rows) for split, rows in splits.items()}
