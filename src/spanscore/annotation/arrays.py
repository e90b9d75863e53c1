"""Array operations on ragged and multi-column integer data."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
H = TypeVar("H", bound=Hashable)

_KEY_CAPACITY = 2**62


def offsets_of(lengths: Array | Iterable[int]) -> Array:
    """Where each row starts in the flattened data, followed by the total."""
    sizes = lengths if isinstance(lengths, np.ndarray) else np.fromiter(lengths, np.int64)
    offsets = np.zeros(len(sizes) + 1, np.int64)
    sizes.cumsum(out=offsets[1:])
    return offsets


def as_builtin(value: Any) -> Any:
    """Lists and scalars in place of an array, a tensor or an Arrow value."""
    for method in ("to_pylist", "tolist", "as_py"):
        if hasattr(value, method):
            return getattr(value, method)()
    return value


def objects(values: Iterable[Any]) -> Array:
    """An entry for each value, even where the values are sequences."""
    return np.fromiter(values, object)


def join_offsets(parts: Iterable[Array]) -> Array:
    return offsets_of(np.concatenate([np.diff(part) for part in parts]))


def row_of(offsets: Array, positions: Array | int) -> Array:
    """The row that holds each flat position. Empty rows hold none."""
    return np.asarray(offsets.searchsorted(positions, "right") - 1)


def looked_up(table: Sequence[int], ids: Array) -> Array:
    """`table[ids]` for non-negative values. Bytes are translated several times as fast."""
    if ids.dtype == np.uint8 and max(table, default=0) < 256:
        return np.frombuffer(ids.tobytes().translate(bytes(table[:256]).ljust(256)), np.uint8)
    return np.array(table, np.int32).take(ids)


def split_rows(flat: list[Any], offsets: Array) -> list[list[Any]]:
    edges = offsets.tolist()
    return list(map(flat.__getitem__, map(slice, edges, edges[1:])))


def joined_by(owner: Array, texts: list[str], separator: str) -> list[str]:
    """A text for each owner. The owners count up from 0."""
    if not len(owner) or len(owner) == owner[-1] + 1:
        return texts
    return list(map(separator.join, split_rows(texts, offsets_of(np.bincount(owner)))))


def places_of(values: Iterable[H]) -> dict[H, list[int]]:
    """The indices at which each value stands, in the order of its first."""
    places: dict[H, list[int]] = {}
    for index, value in enumerate(values):
        places.setdefault(value, []).append(index)
    return places


def run_starts(values: Array) -> Array:
    """Whether each value differs from the one before it."""
    starts = np.ones(len(values), bool)
    starts[1:] = values[1:] != values[:-1]
    return starts


def distinct(numbers: Array) -> tuple[Array, Array]:
    """As `np.unique` with the inverse, but without sorting where the numbers are dense."""
    if not len(numbers) or numbers.max() > 16 * len(numbers):
        return np.unique(numbers, return_inverse=True)
    is_used = np.bincount(numbers) > 0
    return np.flatnonzero(is_used), (np.cumsum(is_used) - 1)[numbers]


def sort_keys(*columns: Array) -> Array:
    """One integer per row that sorts and compares as the rows do. Columns are non-negative."""
    keys = columns[0].astype(np.int64)
    if not len(keys):
        return keys
    size = _highest(keys) + 1
    for column in columns[1:]:
        width = _highest(column) + 1
        if size * width >= _KEY_CAPACITY:
            keys, column = _ranks(keys), _ranks(column)
            size, width = int(keys.max()) + 1, int(column.max()) + 1
        keys *= width
        keys += column
        size *= width
    return keys


def smallest_id_type(count: int) -> type[np.integer[Any]]:
    return np.uint8 if count <= 256 else np.int32


def _highest(values: Array) -> int:
    return int(values[values.argmax()])  # on a small batch, this is several times as fast as max()


def _ranks(values: Array) -> Array:
    return np.unique(values, return_inverse=True)[1].astype(np.int64)
