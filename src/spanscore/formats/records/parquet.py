"""Reads Parquet, with the label names that `datasets` keeps in the schema."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from spanscore import limits
from spanscore.annotation.corpus import Corpus
from spanscore.errors import InputError
from spanscore.formats.infer.marks import PARQUET_MAGIC
from spanscore.formats.input_file import InputFile
from spanscore.formats.plan import ReadPlan
from spanscore.formats.reading import CHUNK_SENTENCES
from spanscore.formats.records.sentences import read_record_stream


def read_parquet(plan: ReadPlan) -> Iterator[Corpus]:
    path, options = plan.file.path, plan.options
    with _opened(path) as (file, names):
        rows = (row for batch in file.iter_batches(CHUNK_SENTENCES) for row in batch.to_pylist())
        yield from read_record_stream(enumerate(rows, 1), str(path), "row", options, names)


def declared_labels(path: Path, column: str) -> list[str]:
    with _opened(path) as (_, names):
        return names.get(column, [])


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, dict[str, list[str]]]]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with path.open("rb") as stream:
            is_plain = stream.read(4) == PARQUET_MAGIC
        with pq.ParquetFile(path if is_plain else pa.BufferReader(_unpacked(path))) as file:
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


def _unpacked(path: Path) -> bytes:
    data = bytearray()
    for block in InputFile(path).raw_blocks():
        data += block
        limits.check_size(len(data), limits.MAX_DOCUMENT_BYTES, str(path), "Unpack it first.")
    return bytes(data)
