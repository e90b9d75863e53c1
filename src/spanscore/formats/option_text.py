"""The forms in which options are typed as text, and the keyword's value that each stands for."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from spanscore.errors import InputError, quoted, setting, warn
from spanscore.formats.records.json_values import parse_json, read_json_object
from spanscore.formats.text import read_text


def _names(option: str, values: Sequence[str]) -> list[str]:
    return [name.strip() for value in values for name in value.split(",") if name.strip()]


def _sizes(option: str, values: Sequence[str]) -> list[int]:
    if not all(map(str.isdecimal, sizes := _names(option, values))):
        raise InputError(f"{setting(option)} takes numbers such as 10,25, not {','.join(sizes)}.")
    return list(dict.fromkeys(map(int, sizes)))


def _json_mapping(option: str, value: str) -> Any:
    if value.lstrip().startswith("{"):
        return parse_json(value, setting(option))
    return read_json_object(Path(value)) if value.endswith(".json") else None


def _map(option: str, values: Sequence[str]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for value in values:
        if (parsed := _json_mapping(option, value)) is not None:
            mapping |= parsed
            continue
        for pair in _names(option, [value]):
            old, equals, new = map(str.strip, pair.partition("="))
            if not (old and equals):
                raise InputError(
                    f"{setting(option)}: {quoted(pair)} is not a renaming. "
                    "Write PER=person, or MISC= to drop a type."
                )
            mapping[old] = None if new in ("", "None", "none", "null", "O") else new
    return mapping


def _name_or_map(option: str, values: Sequence[str]) -> Any:
    return values[0] if len(values) == 1 and values[0].isidentifier() else _map(option, values)


def _labels(option: str, value: str) -> Any:
    """Names in id order, id2label or label2id: typed, in a file, or in a model's config."""
    if value.lstrip().startswith(("[", "{")):
        labels = parse_json(value, setting(option))
    elif value.endswith(".json"):
        labels = parse_json(read_text(Path(value)), value)
    elif value.endswith(".txt"):
        return [line.strip() for line in read_text(Path(value)).splitlines() if line.strip()]
    else:
        return _names(option, [value])
    if not isinstance(labels, dict):
        return labels
    labels = labels.get("id2label") or labels.get("label2id") or labels
    if isinstance(labels, dict) and all(map(_is_id, labels.values())):
        if all(map(_is_id, labels)) and str in set(map(type, labels.values())):
            return labels  # an id2label whose names are numbers
        if len(names := {int(number): name for name, number in labels.items()}) == len(labels):
            return names
    return labels


def _is_id(value: Any) -> bool:
    return type(value) is int or (isinstance(value, str) and value.isdecimal() and len(value) < 9)


def _tags(option: str, values: Sequence[str]) -> list[int | str]:
    return [int(value) if value.removeprefix("-").isdecimal() else value for value in values]


def _number_or_map(option: str, values: Sequence[str]) -> Any:
    """A number, or names with their numbers. The option's own check refuses what is no number."""

    def number(text: Any) -> Any:
        try:
            return float(text)
        except (TypeError, ValueError):
            return text

    if all(isinstance(number(value), float) for value in values):
        if len(set(values)) > 1:
            warn(f"{setting(option)} takes one number, so only the last counts: {values[-1]}.")
        return number(values[-1])
    mapping: dict[str, Any] = {}
    for value in values:
        if (parsed := _json_mapping(option, value)) is None:
            parsed = {}
            for pair in _names(option, [value]) or [value]:
                name, _, text = map(str.strip, pair.rpartition("="))
                if not name:
                    raise InputError(
                        f"{setting(option)} takes one number, or a number for each name, as in "
                        f"NAME=0.3,OTHER=0.6, not {quoted(','.join(values))}."
                    )
                parsed[name] = number(text)
        mapping |= parsed
    return mapping


def _name_or_json(option: str, value: str) -> Any:
    if (mapping := _json_mapping(option, value)) is not None:
        return mapping
    return _map(option, [value]) if "=" in value else value


# These may be given several times, and are read from a list. Any form not named here is plain text.
REPEATED = ("LIST", "SIZES", "MAP", "NAME|MAP", "X|MAP", "TAG", "RULE", "FIGURE")
READERS: dict[object, Callable[[str, Any], Any]] = {
    "LIST": _names,
    "SIZES": _sizes,
    "MAP": _map,
    "NAME|MAP": _name_or_map,
    "X|MAP": _number_or_map,
    "TAG": _tags,
    "LABELS": _labels,
    "NAME|JSON": _name_or_json,
}


def read_content(option: str, form: object, text: str) -> Any:
    """What a visitor typed into a web page, which must never name a file on the server."""
    if text.endswith(".json"):
        raise InputError(f"{setting(option)} cannot open {quoted(text)}. Paste what is in it.")
    if form in (int, float):
        try:
            return int(text) if form is int else float(text)
        except ValueError:
            return text  # the option's own check says what it takes
    read = READERS.get(form)
    return read(option, [text] if form in REPEATED else text) if read else text
