"""Reads Parquet, with the label names that `datasets` keeps in the schema."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from spanscore import limits
from spanscore.errors import InputError
from spanscore.formats.infer.records import plan_records
from spanscore.formats.input_file import InputFile
from spanscore.formats.plan import ReadPlan
from spanscore.formats.reading import CHUNK_SENTENCES
from spanscore.formats.records.stream import Stream


def plan(plan: ReadPlan) -> ReadPlan:
    return plan_records(plan, parquet_records(plan.file))


def parquet_records(file: InputFile) -> Stream:
    names: dict[str, list[str]] = {}

    def rows() -> Iterator[dict[str, Any]]:
        with _opened(file) as (table, declared):
            names.update(declared)
            for batch in table.iter_batches(CHUNK_SENTENCES):
                yield from batch.to_pylist()

    return Stream.of("row", lambda: enumerate(rows(), 1), label_names=names)


def flat_columns(file: InputFile) -> list[str]:
    """The names of the columns, or none if one of them holds lists or objects."""
    with _opened(file) as (table, _):
        schema = table.schema_arrow
        return [] if any(kind.num_fields for kind in schema.types) else list(schema.names)


def row_count(path: Path) -> int:
    with _opened(InputFile(path)) as (table, _):
        return int(table.metadata.num_rows)


def declared_labels(path: Path, column: str) -> list[str]:
    with _opened(InputFile(path)) as (_, names):
        return names.get(column, [])


@contextmanager
def _opened(source: InputFile) -> Iterator[tuple[Any, dict[str, list[str]]]]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    path, is_plain = source.path, bool(source.first_bytes) and not source.is_packed
    try:
        with pq.ParquetFile(path if is_plain else pa.BufferReader(_unpacked(source))) as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            unpacked = sum(group.total_byte_size for group in groups)
            limits.check_expansion(unpacked, path.stat().st_size, str(path))
            yield file, schema_label_names(file.schema_arrow)
    except (pa.ArrowException, OSError, json.JSONDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not a whole Parquet file ({error}). Get it again.") from None


def schema_label_names(schema: Any) -> dict[str, list[str]]:
    metadata = json.loads((schema.metadata or {}).get(b"huggingface", b"{}"))
    return label_names(metadata.get("info", {}).get("features", {}))


def label_names(features: Mapping[str, Any]) -> dict[str, list[str]]:
    """The names of each column's class labels, from the features as `datasets` serialises them."""
    found = {}
    for column, feature in features.items():
        while isinstance(feature, (list, Mapping)) and feature:
            if isinstance(feature, list):
                feature = feature[0]
            elif isinstance(feature.get("names"), list):
                found[column] = feature["names"]
                break
            else:
                feature = feature.get("feature", feature.get("label"))
    return found


def _unpacked(file: InputFile) -> bytes:
    data = bytearray()
    for block in file.byte_blocks():
        data += block
        limits.check_size(len(data), limits.MAX_DOCUMENT_BYTES, str(file.path), "Unpack it first.")
    return bytes(data)
