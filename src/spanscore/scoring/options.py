"""The scoring options, checked once and then immutable."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from numbers import Real
from typing import Any

from spanscore.annotation.schemes import scheme_name
from spanscore.errors import InputError, choose, listing, quoted, setting

REPAIRS = ("conlleval", "discard", "error")
MATCHES = ("exact", "boundary", "overlap", "partial")
UNTYPED_MATCHES = ("boundary", "partial")
TAG_OPTIONS = ("scheme", "scheme_references", "suffix", "repair", "repair_references", "ignore")

TypeMap = tuple[tuple[str, str | None], ...]


@dataclass(frozen=True)
class Options:
    """Build one with `parse`. docs/metrics.md describes each option."""

    scheme: str = "auto"
    scheme_references: str = "auto"
    suffix: bool = False
    repair: str = "conlleval"
    repair_references: str = "conlleval"
    labels: tuple[tuple[int, str], ...] | None = None
    ignore: tuple[int | str, ...] = (-100,)
    match: str = "exact"
    prediction_map: TypeMap = ()
    type_map: TypeMap = ()
    types: tuple[str, ...] | None = None
    exclude_types: tuple[str, ...] = ()
    macro_over: str = "union"
    zero_division: float = 0.0
    # Set by a protocol, never by the caller: moves a type to the scored level of a taxonomy.
    to_level: Callable[[str], str] | None = None

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Options:
        values = {}
        for name, value in given.items():
            parser = _PARSERS[choose("option", name, _PARSERS)]
            if value is not None or name == "ignore":
                values[name] = parser(value)
        values.setdefault("scheme_references", values.get("scheme", "auto"))
        lenient = values.get("repair", "conlleval") == "conlleval"
        values.setdefault("repair_references", "conlleval" if lenient else "error")
        options = cls(**values)
        if options.types is not None and not options.listed_types:
            raise InputError(f"{setting('types')} leaves no type to score. Name at least one.")
        return options

    @cached_property
    def listed_types(self) -> frozenset[str]:
        return frozenset(self.types or ()) - frozenset(self.exclude_types)

    @cached_property
    def _maps(self) -> tuple[dict[str, str | None], dict[str, str | None], frozenset[str]]:
        return dict(self.prediction_map), dict(self.type_map), frozenset(self.exclude_types)

    def mapped_type(self, name: str, predicted: bool) -> str | None:
        """A type after the maps, or `None` if they drop it."""
        prediction_map, type_map, _ = self._maps
        mapped = prediction_map.get(name, name) if predicted else name
        if mapped is not None and self.to_level:
            mapped = self.to_level(mapped)
        return None if mapped is None else type_map.get(mapped, mapped)

    def scored_type(self, name: str, predicted: bool) -> str | None:
        """A type after the maps and filters, or `None` if it is not scored."""
        mapped = self.mapped_type(name, predicted)
        if self.types is not None:
            return mapped if mapped in self.listed_types else None
        return None if mapped in self._maps[2] else mapped

    def to_dict(self) -> dict[str, Any]:
        """Built-in values that `parse` reads back."""
        values = {name: getattr(self, name) for name in OPTION_NAMES}
        values["labels"] = self.labels and {str(key): name for key, name in self.labels}
        for name in ("prediction_map", "type_map"):
            values[name] = dict(values[name])
        return {name: list(v) if isinstance(v, tuple) else v for name, v in values.items()}


def refuse_options(given: Mapping[str, Any], names: Iterable[str], reason: str) -> None:
    """Refuse each of `names` that was set to anything but its default."""
    default = Options()
    for name in names:
        if given.get(name) is not None and _PARSERS[name](given[name]) != getattr(default, name):
            raise InputError(f"{setting(name)} does not apply: {reason}. Leave it out.")


def parse_labels(value: Any) -> tuple[tuple[int, str], ...]:
    value = getattr(getattr(value, "feature", value), "names", value)  # a ClassLabel
    advice = "labels must be a list of tag names or an id2label mapping"
    if isinstance(value, (str, set, frozenset)) or not isinstance(value, Iterable):
        raise InputError(f"{advice}, not {quoted(value)}.")
    pairs = list(value.items() if isinstance(value, Mapping) else enumerate(value))
    for key, name in pairs:
        if not isinstance(name, str) or not str(key).removeprefix("-").isdecimal():
            raise InputError(f"{advice}, but it maps {quoted(key)} to {quoted(name)}.")
    if not pairs:
        raise InputError(f"{advice}, but it is empty.")
    return tuple(sorted((int(key), str(name)) for key, name in pairs))


def parse_type_map(option: str, value: Any) -> TypeMap:
    if not isinstance(value, Mapping) or not all(
        isinstance(old, str) and (new is None or (isinstance(new, str) and new))
        for old, new in value.items()
    ):
        raise InputError(
            f"{setting(option)} must map type names to type names or None, such as "
            f"{{'PER': 'person', 'MISC': None}}, not {quoted(value)}."
        )
    return tuple(sorted((old, new) for old, new in value.items() if old != new))


def parse_type_names(option: str, value: Any) -> tuple[str, ...]:
    names = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    if not all(isinstance(name, str) for name in names):
        raise InputError(f"{setting(option)} must list type names, not {listing(names)}.")
    return tuple(sorted(set(map(str, names))))


def _ignore(value: Any) -> tuple[int | str, ...]:
    if value is None:
        return ()
    values = value if isinstance(value, (list, tuple, set, frozenset)) else [value]
    if not all(isinstance(item, str) or hasattr(item, "__index__") for item in values):
        raise InputError(f"{setting('ignore')} must be an id or a tag, not {quoted(value)}.")
    return tuple(sorted({v.strip() if isinstance(v, str) else int(v) for v in values}, key=str))


def _suffix(value: Any) -> bool:
    if value not in (True, False):
        raise InputError(f"suffix must be True or False, not {quoted(value)}.")
    return bool(value)


def _zero_division(value: Any) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise InputError(f"{setting('zero_division')} must lie in [0, 1], not {quoted(value)}.")
    return float(value)


_PARSERS: dict[str, Callable[[Any], Any]] = {
    "scheme": scheme_name,
    "scheme_references": scheme_name,
    "suffix": _suffix,
    "repair": partial(choose, "repair", choices=REPAIRS),
    "repair_references": partial(choose, "repair_references", choices=REPAIRS),
    "labels": parse_labels,
    "ignore": _ignore,
    "match": partial(choose, "match", choices=MATCHES),
    "prediction_map": partial(parse_type_map, "prediction_map"),
    "type_map": partial(parse_type_map, "type_map"),
    "types": partial(parse_type_names, "types"),
    "exclude_types": partial(parse_type_names, "exclude_types"),
    "macro_over": partial(choose, "macro_over", choices=("union", "references")),
    "zero_division": _zero_division,
}
OPTION_NAMES = tuple(_PARSERS)
