"""Reads the Arrow files that `save_to_disk` writes, without the cost of importing `datasets`."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from spanscore.errors import InputError, listing
from spanscore.formats.infer.marks import ARROW_SPLITS, ARROW_STATE
from spanscore.formats.infer.records import plan_records
from spanscore.formats.plan import ReadPlan
from spanscore.formats.reading import CHUNK_SENTENCES
from spanscore.formats.records.json_values import objects_in, read_json_object
from spanscore.formats.records.parquet import schema_label_names
from spanscore.formats.records.stream import Numbered, Stream


def split_folders(path: Path) -> dict[str, Path]:
    """Those of a saved `DatasetDict`, and none for anything else."""
    if not (path / ARROW_SPLITS).is_file():
        return {}
    names = read_json_object(path / ARROW_SPLITS).get("splits")
    if not isinstance(names, list) or not names:
        raise InputError(f"{path / ARROW_SPLITS} lists no splits. Save the dataset again.")
    return {str(name): path / Path(str(name)).name for name in names}


def shards(path: Path) -> list[Path]:
    if splits := split_folders(path):
        if len(splits) > 1:
            raise InputError(f"{path} has several splits. Name one: {listing(splits.values())}.")
        (path,) = splits.values()
    if not path.is_dir():
        return [path]
    files = objects_in(read_json_object(path / ARROW_STATE), "_data_files", str(path / ARROW_STATE))
    return [path / Path(str(file.get("filename"))).name for file in files]


def plan(plan: ReadPlan) -> ReadPlan:
    return plan_records(plan, saved_records(plan.file.path))


def saved_records(path: Path) -> Stream:
    names: dict[str, list[str]] = {}
    files = shards(path)

    def rows() -> Numbered:
        return enumerate((row for shard in files for row in _rows(shard, names)), 1)

    return Stream.of("row", rows, label_names=names)


def _rows(shard: Path, names: dict[str, list[str]]) -> Iterator[dict[str, Any]]:
    """Adds the shard's label names to `names` before its first row."""
    import pyarrow as pa

    try:
        with pa.memory_map(str(shard)) as file, pa.ipc.open_stream(file) as stream:
            names.update(schema_label_names(stream.schema))
            for batch in stream:
                batch.validate(full=True)
                for first in range(0, len(batch), CHUNK_SENTENCES):
                    yield from batch.slice(first, CHUNK_SENTENCES).to_pylist()
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{shard} is not a whole Arrow file ({error}). Save it again.") from None
