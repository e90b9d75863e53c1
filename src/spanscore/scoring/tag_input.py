"""Turns the containers that callers hold tags in into `Tags`."""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import compress
from numbers import Real
from operator import ne
from typing import Any

import numpy as np

from spanscore.annotation.arrays import Array, as_builtin, offsets_of, smallest_id_type
from spanscore.annotation.schemes import is_marked_tag
from spanscore.annotation.tags import Tags
from spanscore.errors import InputError, counted, quoted, setting, warn
from spanscore.scoring.options import Options, parse_labels

_DENSE_ID_RANGE = 2**16
_SIDES = ("references", "predictions")
# With the type of the positions at which their values begin.
_TEXT_TYPES = {"string": np.int32, "large_string": np.int64}


@dataclass(frozen=True)
class NamedTags:
    """One side's tags with ids replaced by names, and the labels that bear on its scheme."""

    tags: Tags
    declared: tuple[str, ...] = ()
    has_ignored: bool = False


def as_sentences(data: Any, side: str, item: str = "tags") -> list[Any]:
    """The outer list of any nested container."""
    if is_dataset_column(data):
        data = data[:]
    data = as_builtin(data)
    if isinstance(data, os.PathLike) or (isinstance(data, str) and side in _SIDES):
        raise InputError(
            f"{side} must be a list with {item} per sentence, not {quoted(data)}. For files, "
            "datasets' names and run folders, use spanscore.score_files."
        )
    if isinstance(data, (str, bytes, Mapping, set)) or not isinstance(data, Iterable):
        raise InputError(f"{side} must be a list with {item} per sentence, not {quoted(data)}.")
    return data if isinstance(data, list) else list(data)


def as_rows(data: Any, side: str, item: str = "tags") -> list[Any]:
    """A list that holds a list or tuple per sentence."""
    rows = as_sentences(data, side, f"a list of {item}")
    if set(map(type, rows)) <= {list, tuple}:
        return rows
    rows = [as_builtin(row) for row in rows]
    for index, row in enumerate(rows):
        if isinstance(row, (str, bytes, Mapping, set)) or not isinstance(row, Iterable):
            raise InputError(
                f"{side}, sentence {index}: {quoted(row)} is not a list of {item}. Pass a list "
                f"of lists, one per sentence; wrap a single sentence as [{item}]."
            )
    return [row if isinstance(row, list) else list(row) for row in rows]


def holds_tags(data: Any, side: str) -> bool:
    """Whether the first item is a tag, as against a span. Without any item, these are spans."""
    if getattr(data, "ndim", 0) == 2:
        return True
    if item := getattr(getattr(data, "type", None), "value_type", None):  # an Arrow list
        return not item.num_fields and str(item) != "null"
    for row in map(as_builtin, data if is_dataset_column(data) else as_sentences(data, side)):
        if not isinstance(row, (list, tuple)):
            return not isinstance(row, Mapping)
        if row:
            return not isinstance(as_builtin(row[0]), (list, tuple, Mapping))
    return False


def check_sizes(sizes: Mapping[str, int]) -> None:
    (first, size), *others = sizes.items()
    for side, other in others:
        if other != size:
            raise InputError(
                f"{first} have {counted(size, 'sentence')} but {side} have {other:,}. "
                "Give both the same sentences in the same order."
            )
    if not size:
        raise InputError("There are no sentences to score. Pass at least one.")


def check_lengths(references: Array, other: Array, side: str = "predictions") -> None:
    check_sizes({"references": len(references) - 1, side: len(other) - 1})
    if not np.array_equal(references, other):
        index = int(np.argmax(references != other)) - 1
        expected, found = (int(edges[index + 1] - edges[index]) for edges in (references, other))
        raise InputError(
            f"{side}, sentence {index}: {found} given, but the references have "
            f"{counted(expected, 'tag')}. Give one per token; if a tokenizer truncated the "
            "sentence, tag it in windows (spanscore.run does)."
        )


def read_tag_pair(
    references: Any, predictions: Any, options: Options
) -> tuple[NamedTags, NamedTags]:
    """Both sides, of equal shape, without the ignored positions."""
    gold, predicted = intern_pair(references, predictions)
    gold_labels = _labels_for(gold, options, "references")
    kept = _kept_positions(gold, options, gold_labels)
    if kept is not None:
        gold, predicted = gold.keep(kept), predicted.keep(kept)
    sides = (
        _named(gold, gold_labels, "references", has_ignored=kept is not None),
        _named(predicted, _labels_for(predicted, options, "predictions"), "predictions"),
    )
    if options.labels and not any(side.declared for side in sides):
        declared = tuple(name for _, name in options.labels)
        return replace(sides[0], declared=declared), replace(sides[1], declared=declared)
    return sides


def read_tags(tags: Tags, side: str, options: Options) -> NamedTags:
    """One side alone, with all of its positions."""
    return _named(tags, _labels_for(tags, options, side), side)


def scored_positions(references: Tags, options: Options) -> Array | None:
    """The flat positions that `ignore` leaves, or `None` if it removes none."""
    return _kept_positions(references, options, _labels_for(references, options, "references"))


def with_names(tags: Tags) -> Tags:
    """A copy in which ids from an integer array index `names`, as all others do."""
    if tags.names or not len(tags.ids):
        return tags
    values, ids = np.unique(tags.ids, return_inverse=True)
    return replace(tags, ids=ids, names=tuple(values.tolist()))


def intern(data: Any, side: str) -> Tags:
    """Tags as given. Those from an integer array have no names yet: the ids are the caller's."""
    if isinstance(data, Tags):
        return data
    if type(data) is list:
        return _from_rows(as_rows(data, side), side)
    if (array := _integer_matrix(data)) is not None:
        return Tags(array.reshape(-1), (), np.arange(len(array) + 1) * array.shape[1])
    tags = arrow_tags(data) or _from_rows(as_rows(data, side), side)
    feature = getattr(getattr(data, "features", None), "feature", None)
    if hasattr(feature, "names"):
        return replace(tags, column_labels=parse_labels("labels", feature))
    return tags


def intern_pair(references: Any, predictions: Any) -> tuple[Tags, Tags]:
    """Both sides, of equal shape."""
    if type(references) is type(predictions) is Tags and references.offsets is predictions.offsets:
        return references, predictions
    gold = intern(references, "references")
    if (predicted := _from_changed_rows(gold, references, predictions)) is None:
        predicted = intern(predictions, "predictions")
        check_lengths(gold.offsets, predicted.offsets)
    return gold, predicted


def _from_changed_rows(gold: Tags, references: Any, predictions: Any) -> Tags | None:
    """Most rows equal the gold's, and comparing a row is cheaper than looking its tags up.

    Whatever is unusual or wrong gives `None`, and is left to the general reader and its messages.
    """
    are_lists = type(references) is type(predictions) is list
    if not are_lists or len(predictions) != gold.size or not _are_text(gold.names):
        return None
    try:
        changed = bytes(map(ne, references, predictions))
        rows = list(compress(predictions, changed))
        lengths = np.fromiter(map(list.__len__, rows), np.int64)
        differing = Tags.from_rows(rows, gold.offsets, gold.names)
    except (TypeError, ValueError, RuntimeError):  # from rows or tags that are arrays or tensors
        return None
    is_changed, sizes = np.frombuffer(changed, bool), gold.offsets[1:] - gold.offsets[:-1]
    if not _are_text(differing.names) or (sizes[is_changed] != lengths).any():
        return None
    ids = gold.ids.astype(
        differing.ids.dtype if len(differing.names) > len(gold.names) else gold.ids.dtype
    )
    ids[is_changed.repeat(sizes)] = differing.ids
    return Tags(ids, differing.names, gold.offsets)


def _are_text(names: Iterable[Any]) -> bool:
    return set(map(type, names)) == {str}


def _from_rows(rows: list[Any], side: str) -> Tags:
    try:
        tags = Tags.from_rows(rows)
    except TypeError:
        raise _nested_too_deep(rows, side) from None
    if _are_text(tags.names):
        return tags
    names = tuple(map(as_builtin, tags.names))
    if any(isinstance(name, list) for name in names):
        raise _nested_too_deep(rows, side)
    return replace(tags, names=names)


def _integer_matrix(data: Any) -> Array | None:
    if hasattr(data, "detach") and not data.is_floating_point():
        data = data.detach().cpu().numpy()
    if isinstance(data, np.ndarray) and data.ndim == 2 and data.dtype.kind in "iu" and data.size:
        return data
    if getattr(data, "ndim", 0) > 2:
        raise InputError(
            f"Tags have two dimensions, sentence and token, not the shape {tuple(data.shape)}. "
            "If these are logits, take argmax(-1), or use spanscore.compute_metrics."
        )
    return None


def _nested_too_deep(rows: list[Any], side: str) -> InputError:
    index, position, value = next(
        (index, position, value)
        for index, row in enumerate(rows)
        for position, value in enumerate(row)
        if isinstance(value, tuple) or not isinstance(as_builtin(value), Hashable)
    )
    return InputError(
        f"{side}, sentence {index}, position {position}: {quoted(value)} is not a tag. "
        "For logits take the argmax; for spans use score_spans."
    )


def _labels_for(tags: Tags, options: Options, side: str) -> dict[int, str]:
    """A column that names its ids keeps those names, unless they are only placeholders."""
    if not tags.column_labels:
        return dict(options.labels or ())
    given, named = dict(options.labels or ()), dict(tags.column_labels)
    if not any(map(is_marked_tag, named.values())) or named.items() <= given.items():
        return given or named
    if given and set(given.values()) == set(named.values()):
        raise InputError(
            f"{side}: this column numbers its labels {quoted(list(named.values()))}, which is not "
            f"the order in {setting('labels')}. Turn one side's ids into names before scoring."
        )
    if given:
        warn(
            f"{side}: this column names its own ids, {quoted(list(named.values()))}, so "
            f"{setting('labels')} does not apply to it. To rename types, use {setting('type_map')}."
        )
    return named


def _kept_positions(tags: Tags, options: Options, labels: dict[int, str]) -> Array | None:
    ignored: set[Any] = set(options.ignore) | set(map(str, options.ignore))
    ignored |= {key for key, name in labels.items() if name.strip() in ignored}
    if tags.names:
        names = [name.strip() if isinstance(name, str) else name for name in tags.names]
        ids = [tag_id for tag_id, name in enumerate(names) if name in ignored]
    else:
        ids = [value for value in ignored if isinstance(value, int)]
    if not ids:
        return None
    keep = tags.ids != ids[0]
    for tag_id in ids[1:]:
        keep &= tags.ids != tag_id
    return None if keep.all() else np.flatnonzero(keep)


def _named(tags: Tags, labels: dict[int, str], side: str, has_ignored: bool = False) -> NamedTags:
    if _are_text(tags.names):
        return NamedTags(tags, (), has_ignored)
    if not tags.names and len(tags.ids):
        if tags.ids.min() >= 0 and (highest := int(tags.ids.max())) < _DENSE_ID_RANGE:
            tags = replace(tags, names=tuple(range(highest + 1)))
        else:
            tags = with_names(tags)
    names, numeric = list(tags.names), False
    for tag_id in tags.used() if any(map(_is_number, names)) else ():
        if not _is_number(value := names[tag_id]):
            continue
        numeric = True
        if value not in labels:
            raise InputError(f"{side}, {tags.first_place(tag_id)}: {_unnamed(value, labels)}")
        names[tag_id] = labels[value]
    declared = tuple(labels.values()) if numeric else ()
    return NamedTags(replace(tags, names=tuple(names)), declared, has_ignored)


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _unnamed(value: float, labels: dict[int, str]) -> str:
    if value % 1:
        return f"{value} is neither a tag nor an id. Fill in missing tags, or take the argmax."
    if not labels:
        return f"the id {value} has no name. Pass {setting('labels')}, a list or id2label."
    advice = (
        "Only the references' positions can be ignored; check that the sides are not swapped "
        f"and that {setting('ignore')} is the padding id."
        if value < 0
        else "Pass the label list that these ids were made with."
    )
    return f"the id {value} is not in labels, which names {min(labels)} to {max(labels)}. {advice}"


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
    return Tags(*_encoded(tags, _TEXT_TYPES[kind]), offsets)


def _encoded(tags: Any, edge_type: type) -> tuple[Array, tuple[str, ...]]:
    """Most tags are O, and finding the others in the array's bytes is cheaper than hashing all."""
    _, edge_buffer, data = tags.buffers()
    edges: Array = np.frombuffer(edge_buffer, edge_type)[tags.offset :][: len(tags) + 1]
    is_other = edges[1:] - edges[:-1] != 1
    if not is_other.all():
        is_other |= np.frombuffer(data, np.uint8).take(edges[:-1], mode="clip") != ord("O")
    (others,) = is_other.nonzero()
    coded = tags.take(others).dictionary_encode()
    names = ("O", *coded.dictionary.to_pylist())
    ids = np.zeros(len(tags), smallest_id_type(len(names)))
    ids[others] = np.asarray(coded.indices) + 1
    return ids, names


def _arrow_column(column: Any) -> Any:
    """`None` where the column is nested in another, or a transform makes its values."""
    dataset = column.source
    if is_dataset_column(dataset) or dataset.format["type"] == "custom":
        return None
    stored = dataset.data.column(column.column_name)
    # A selection or shuffle leaves the table whole, and lists the rows beside it.
    return stored if dataset._indices is None else stored.take(dataset._indices.column(0))
