"""What a record says about itself: its id, its document and its other plain values."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import date
from typing import Any

from spanscore.formats import field_names as names

Record = Mapping[str, Any]

# A batch API adds an `id` of its own, so the caller's `custom_id` comes first.
_IDS = ("customid", "id", "sentid", "sentenceid", "exampleid", "idx")
_RARER_IDS = ("sampleid", "recordid", "guid", "uuid", "uid")
HOLDERS = ("meta", "metadata", "data")
_DEEPEST = 4


def id_field(
    sample: Sequence[Record], wanted: Callable[[], Sequence[str | None] | None] | None = None
) -> str | None:
    """The field that names each record: of several, the first that has some of the `wanted` ids.

    A document's id, or one with a rarer name, does so only if it is unique.
    """
    keys = keys_of(sample)
    found = [key for key in names.find_named(keys, _IDS) if _holds_names(sample, key)]
    rarer = names.find_named(keys, ("docid", "documentid", *_RARER_IDS))
    found += [key for key in rarer if _is_unique(sample, key)]
    if wanted and not found:
        for key in names.find_named(keys, ("key", "index")):
            # A row's number is never taken for an id, but shows a wrong order where there are none.
            if _is_unique(sample, key) and (key.lower() == "key") == bool(own := wanted()):
                return key if not own or str(sample[0][key]) in own else None
    if len(found) > 1 and wanted and (known := set(wanted() or ())):
        found.sort(key=lambda key: known.isdisjoint(names_in(sample, key) or ()))
    return found[0] if found else None


def document_field(sample: Sequence[Record]) -> str | None:
    keys = names.find_named(keys_of(sample), names.DOCUMENTS)
    return next((key for key in keys if _holds_names(sample, key)), None)


def _is_unique(sample: Sequence[Record], key: str) -> bool:
    found = names_in(sample, key) if _holds_names(sample, key) else None
    return found is not None and None not in found and len(set(found)) == len(found)


def _holds_names(sample: Sequence[Record], key: str) -> bool:
    return type(first_value(sample, key)) in (str, int, float)


def first_value(records: Iterable[Record], key: str) -> Any:
    return next((record[key] for record in records if record.get(key) not in (None, "")), None)


def keys_of(records: Iterable[Record]) -> list[str]:
    return list(dict.fromkeys(key for record in records for key in record))


def names_in(records: Sequence[Record], key: str | None) -> list[str | None] | None:
    """Each record's value as text, or `None` if no record has one."""
    if key is None:
        return None
    values = [record.get(key) for record in records]
    found = [value if type(value) is str and value else _name(value) for value in values]
    return found if any(found) else None


def _name(value: Any) -> str | None:
    if isinstance(value, float):  # pandas makes floats of whole numbers, and NaN of a gap
        value = int(value) if value.is_integer() else value if value == value else None
    return None if value is None or value == "" else str(value)


def other_fields(
    record: Record, used: Collection[str | None], label_names: Mapping[str, list[str]]
) -> dict[str, Any]:
    """A nested value has a dotted name. Under `meta` and the like, it needs no prefix."""
    found = _plain({key: value for key, value in record.items() if key not in used})
    for key, value in found.items():
        if type(value) is int and 0 <= value < len(label_names.get(key, ())):
            found[key] = label_names[key][value]
    for holder in HOLDERS:
        if isinstance(held := record.get(holder), Mapping):
            for key, value in _plain(held).items():
                found.setdefault(key, value)
    return found


def _plain(record: Record, depth: int = _DEEPEST) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, (str, int, float, date)) and value == value:
            found[str(key)] = value.isoformat() if isinstance(value, date) else value
        elif depth and isinstance(value, Mapping):
            found |= {f"{key}.{name}": own for name, own in _plain(value, depth - 1).items()}
    return found
