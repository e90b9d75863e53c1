"""Data from outside the catalogue: files, folders of splits and Python objects."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from spanscore.annotation.arrays import as_builtin
from spanscore.annotation.corpus import Corpus
from spanscore.corpora.download import sha256_of
from spanscore.corpora.source import Source, standard_split
from spanscore.errors import InputError, listing
from spanscore.formats.files import read
from spanscore.formats.folders import is_data, is_shard, suffix_of
from spanscore.formats.infer.marks import is_saved_dataset
from spanscore.formats.infer.planning import recognise, recognise_parts
from spanscore.formats.input_file import InputFile
from spanscore.formats.plan import ReadPlan
from spanscore.formats.reading import ReadOptions
from spanscore.formats.table import IN_MEMORY

Openers = dict[str | None, Callable[[], Source]]

_SPLIT_IN_NAME = re.compile(r"(?:^|[-_.])(train|dev|val|valid|validation|test)(?:$|[-_.])")


def open_path(path: Path, reading: ReadOptions) -> Openers:
    """A file or a glob has no splits. A folder has them if what it holds is named after them."""
    splits: dict[str, list[Path]] = {}
    if is_saved_dataset(path):
        from spanscore.formats.records.saved_datasets import split_folders

        splits = {standard_split(name): [folder] for name, folder in split_folders(path).items()}
    elif path.is_dir() and not any(path.glob("*.ann")):
        splits = _named_splits(path)
    if not splits:
        return {None: partial(_file_source, path, None, [path], reading)}
    return {split: partial(_file_source, path, split, splits[split], reading) for split in splits}


def _named_splits(folder: Path) -> dict[str, list[Path]]:
    """Among documents, one that is called `blood-test.txt` makes no split."""
    children = [child for child in sorted(folder.iterdir()) if not child.name.startswith(".")]
    splits: dict[str, list[Path]] = {}
    for child in children:
        if found := _SPLIT_IN_NAME.search(child.name.lower()):
            splits.setdefault(standard_split(found[1]), []).append(child)
    named = [child for files in splits.values() for child in files]
    kinds = set(map(suffix_of, named))
    others = [c for c in children if c not in named and suffix_of(c) in kinds and is_data(c.name)]
    is_plain = all(
        _SPLIT_IN_NAME.fullmatch(child.name.lower().partition(".")[0]) for child in named
    )
    if len(splits) > 1 or (is_plain and len(others) <= len(named) + 1):
        return splits
    return {} if others or (len(named) > 1 and not all(map(is_shard, named))) else splits


def _file_source(path: Path, split: str | None, paths: list[Path], reading: ReadOptions) -> Source:
    if len(paths) == 1:
        plan = recognise(paths[0], reading)
    elif all(map(is_shard, paths)):
        plan = recognise_parts(path, tuple(paths), reading)
    else:
        names = listing(path.name for path in paths)
        raise InputError(f"{path} has several {split} files: {names}. Name one, or a quoted glob.")
    files = plan.parts or _files_of(paths[0])
    provenance = {"local": True}
    return Source(
        str(path), split, partial(read, plan), provenance=provenance, files=files, plan=plan
    )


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
    from spanscore.formats.infer.records import plan_records
    from spanscore.formats.records.parquet import label_names
    from spanscore.formats.records.stream import Stream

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
            records = Stream.of(
                "row",
                lambda: enumerate(rows if features else map(_as_json, rows)),
                label_names=names,
            )
            plan = plan_records(ReadPlan(InputFile(Path(name)), IN_MEMORY, reading), records)
            return read(replace(plan, is_complete=True))

        return Source(name, split, chunks, provenance=provenance or {})

    if isinstance(data, Mapping) and ("tokens" in data or "text" in data):
        data = [dict(zip(data, row, strict=True)) for row in zip(*data.values(), strict=True)]
    if not isinstance(data, Mapping):
        return {None: partial(source, None, data)}
    splits = {standard_split(str(split)): rows for split, rows in data.items()}
    return {split: partial(source, split, rows) for split, rows in splits.items()}
