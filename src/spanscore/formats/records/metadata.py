"""What a record says about itself: its id, its document and its other plain values."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import date
from pathlib import PurePath
from typing import Any

from spanscore.formats import field_names as names
from spanscore.formats.records.stream import Record as Record

HOLDERS = ("meta", "metadata", "data")
_DEEPEST = 4


def id_field(
    sample: Sequence[Record], wanted: Callable[[], Sequence[str | None] | None] | None = None
) -> str | None:
    """The field that names each record: of several, the first that has some of the `wanted` ids.

    A document's id, or one with a rarer name, does so only if it is unique.
    """
    keys = keys_of(sample)
    found = [key for key in names.find_named(keys, names.IDS) if _holds_names(sample, key)]
    rarer = names.find_named(keys, names.RARER_IDS)
    found += [key for key in rarer if unique_names(sample, key)]
    if wanted and not found:
        for key in names.find_named(keys, ("key", "index")):
            # A row's number is never taken for an id, but shows a wrong order where there are none.
            if unique_names(sample, key) and (key.lower() == "key") == bool(ids := wanted()):
                return key if not ids or str(sample[0][key]) in ids else None
    if len(found) > 1 and wanted and (known := set(wanted() or ())):
        found.sort(key=lambda key: known.isdisjoint(names_in(sample, key) or ()))
    return found[0] if found else None


def document_field(sample: Sequence[Record]) -> str | None:
    """One that only a few records have is a stray."""
    for key in names.find_named(keys_of(sample), names.DOCUMENTS):
        found = names_in(sample, key) if _holds_names(sample, key) else None
        if found and 2 * found.count(None) <= len(found):
            return key
    return None


def unique_names(sample: Sequence[Record], key: str) -> list[str | None] | None:
    """The values of a field, if each record has one of its own."""
    found = names_in(sample, key) if "." in key or _holds_names(sample, key) else None
    return found if found and None not in found and len(set(found)) == len(found) else None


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
    if "." in key:
        values = [_below(record, key) for record in records]
    found = [value if type(value) is str and value else _name(value) for value in values]
    return found if any(found) else None


def as_known(ids: list[str | None], known: Collection[str | None]) -> list[str | None]:
    """Without their suffixes, if the ids are the names of files that are `known` without."""
    if not ids or ids[0] in known:
        return ids
    stems: list[str | None] = [PurePath(name or "").stem for name in ids]
    return stems if len(set(stems).intersection(known)) == len(ids) else ids


def _below(value: Any, dotted: str) -> Any:
    """The value under a name such as `meta.note.id`, any of whose dots may be part of a key."""
    if not isinstance(value, Mapping):
        return None
    if dotted in value:
        return value[dotted]
    keys = (key for key in value if dotted.startswith(f"{key}."))
    return next((_below(value[key], dotted.removeprefix(f"{key}.")) for key in keys), None)


def field_named(sample: Sequence[Record], name: str) -> str | None:
    """Under `meta` and the like, a name needs no prefix."""
    spellings = (name, *(f"{holder}.{name}" for holder in HOLDERS))
    return next((key for key in spellings if names_in(sample, key)), None)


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
            found |= {f"{key}.{name}": held for name, held in _plain(value, depth - 1).items()}
    return found
