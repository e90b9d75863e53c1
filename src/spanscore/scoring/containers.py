"""Other libraries' containers, read through their own methods so that none is imported."""

from __future__ import annotations

from typing import Any

import numpy as np

from spanscore.annotation.arrays import as_builtin as as_builtin
from spanscore.annotation.arrays import offsets_of, smallest_id_type
from spanscore.annotation.tags import Tags

_TEXT_TYPES = ("string", "large_string")


def is_dataset_column(data: Any) -> bool:
    return type(data).__module__.startswith("datasets.") and type(data).__name__ == "Column"


def arrow_tags(data: Any) -> Tags | None:
    """The tags in a `datasets` column or an Arrow array, without a Python object for each.

    Anything but lists of strings or of integers without nulls gives `None`.
    """
    rows = _arrow_column(data) if is_dataset_column(data) else data
    if not type(rows).__module__.startswith("pyarrow."):
        return None
    parts = [part for part in getattr(rows, "chunks", [rows]) if len(part)]
    if not parts or not hasattr(parts[0], "value_lengths") or rows.null_count:
        return None
    kind = str(rows.type.value_type)
    if kind not in _TEXT_TYPES and not kind.startswith(("int", "uint")):
        return None
    rows = rows.combine_chunks() if len(parts) > 1 else parts[0]
    tags = rows.flatten()
    if tags.null_count or not len(tags):
        return None
    offsets = offsets_of(np.asarray(rows.value_lengths()))
    if kind not in _TEXT_TYPES:
        return Tags(np.asarray(tags), (), offsets)
    coded = tags.dictionary_encode()
    names = tuple(coded.dictionary.to_pylist())
    return Tags(np.asarray(coded.indices).astype(smallest_id_type(len(names))), names, offsets)


def _arrow_column(column: Any) -> Any:
    """`None` where the column is nested in another, or a transform makes its values."""
    dataset = column.source
    if is_dataset_column(dataset) or dataset.format["type"] == "custom":
        return None
    stored = dataset.data.column(column.column_name)
    # A selection or shuffle leaves the table whole, and lists the rows beside it.
    return stored if dataset._indices is None else stored.take(dataset._indices.column(0))
