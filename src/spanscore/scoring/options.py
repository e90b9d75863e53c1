"""The scoring options."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from spanscore.annotation.arrays import as_builtin
from spanscore.annotation.schemes import SCHEMES, is_padding, scheme_name
from spanscore.errors import InputError, listing, quoted, setting, warn
from spanscore.settings import (
    NAMES,
    SHARE,
    SWITCH,
    Kind,
    Settings,
    number,
    one_of,
    one_or_several,
    option,
)

REPAIRS = ("conlleval", "discard", "error")
OVERLAP_MATCHES = ("overlap", "partial")
STRING_MATCHES = ("strings", "string-set")
MATCHES = ("exact", "boundary", *OVERLAP_MATCHES, *STRING_MATCHES)
UNTYPED_MATCHES = ("boundary", "partial")
TAG_OPTIONS = ("scheme", "scheme_references", "suffix", "repair", "repair_references", "ignore")
# These say how mentions are paired and averaged, so they do not act on a redactor's masks.
OF_MATCHING = ("match", "min_overlap", "overlap_of", "macro_over", "beta")

Labels = tuple[tuple[int, str], ...]
TypeMap = tuple[tuple[str, str | None], ...]
Threshold = float | tuple[tuple[str, float], ...]


def parse_labels(option: str, value: Any) -> Labels:
    if hasattr(value, "iloc") and list(value.index) != list(range(len(value))):
        warn(
            f"{setting(option)} is a Series whose index is not 0, 1, 2 and so on, and the ids are "
            "taken from its order. If its index holds the ids, pass its .to_dict(); else .tolist()."
        )
    value = as_builtin(value)
    value = getattr(getattr(value, "feature", value), "names", value)  # a ClassLabel
    advice = f"{setting(option)} must be a list of tag names or an id2label mapping"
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
    return tuple(sorted(value.items()))


def _ignore(option: str, value: Any) -> tuple[int | str, ...]:
    if value is None:
        return ()
    values = one_or_several(as_builtin(value))
    if not all(isinstance(item, str) or hasattr(item, "__index__") for item in values):
        raise InputError(f"{setting(option)} must be an id or a tag, not {quoted(value)}.")
    return tuple(sorted({v.strip() if isinstance(v, str) else int(v) for v in values}, key=str))


def _threshold(option: str, value: Any) -> Threshold:
    if not isinstance(value, Mapping):
        return float(SHARE.check(option, value))
    if not all(isinstance(name, str) for name in value):
        raise InputError(
            f"{setting(option)} must be a number, or map type names to numbers, such as "
            f"{{'PER': 0.3}}, not {quoted(value)}."
        )
    return tuple(sorted((name, float(SHARE.check(option, value[name]))) for name in value)) or 0.0


SCHEME = Kind("str | type", scheme_name, choices=("auto", *SCHEMES))
LABELS = Kind("Iterable[str] | Mapping[Any, str] | ClassLabel", parse_labels, "LABELS")
TYPE_MAP = Kind("Mapping[str, str | None]", parse_type_map, "MAP")
_THRESHOLD = Kind("float | Mapping[str, float]", _threshold, "X|MAP")
_BETA = number(lambda value: 0 < value <= 1e6, "lie above 0, such as 2 or 0.5")
_IGNORED = Kind("int | str | Collection[int | str]", _ignore, "TAG", takes_none=True)


class KnownLevels(dict[str, str | None]):
    """Stands in for a protocol's change of types, in a result that came back from its state."""

    def __call__(self, name: str) -> str | None:
        return self.get(name, name)


@dataclass(frozen=True)
class Options(Settings):
    """How to score. An option that is not in `_FORMAT_1` is signed only if it is used."""

    TITLE = "Scoring"

    scheme: str = option("auto", SCHEME, "The tag scheme.")
    scheme_references: str = option("auto", SCHEME, "The references' scheme, where it differs.")
    suffix: bool = option(False, SWITCH, "Tags are written PER-B.")
    repair: str = option("conlleval", one_of(REPAIRS), "What becomes of ill-formed predictions.")
    repair_references: str = option(
        "conlleval", one_of(REPAIRS), "The same for references; error if predictions are strict."
    )
    labels: Labels | None = option(None, LABELS, "Names for ids: a list in id order, or id2label.")
    ignore: tuple[int | str, ...] = option(
        (-100,), _IGNORED, "Leave out positions with this reference tag or id. Default: -100."
    )
    match: str = option("exact", one_of(MATCHES), "When two mentions match.")
    prediction_map: TypeMap = option((), TYPE_MAP, "Rename or drop predicted types.")
    type_map: TypeMap = option((), TYPE_MAP, "Then rename or drop types on both sides.")
    types: tuple[str, ...] | None = option(None, NAMES, "Score only these types.")
    exclude_types: tuple[str, ...] = option((), NAMES, "Leave out these types.")
    macro_over: str = option(
        "union", one_of(("union", "references")), "The types of the macro average."
    )
    zero_division: float = option(0.0, SHARE, "The value of an undefined ratio.")
    threshold: Threshold | None = option(
        None,
        _THRESHOLD,
        "Leave out predictions of a lower confidence. It may be per type, as PER=0.3,LOC=0.6, "
        "and a type that is not listed then keeps them all.",
    )
    min_overlap: float = option(
        0.0, SHARE, "For overlap and partial matches: the least shared part, from 0 to 1."
    )
    overlap_of: str = option(
        "union", one_of(("union", "reference")), "What the shared part is a part of."
    )
    beta: float = option(1.0, _BETA, "Make F-beta the main score: 2 favours recall.")
    # Predicted types that the user mapped to themselves, which turns their aliases off.
    unaliased: TypeMap = ()
    # The rest is set by a protocol. This moves a type to the scored level, or drops it.
    to_level: Callable[[str], str | None] | None = None
    is_flat: bool = False
    drops_absent_strings: bool = False

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Options:
        return super().parse(given) if given else _DEFAULTS

    def completed(self) -> Options:
        if self.types is not None and not self.listed_types:
            excluded = f" that is not excluded ({listing(self.exclude_types)})"
            raise InputError(
                f"{setting('types')} leaves no type to score. Name at least one"
                f"{excluded if self.types else ''}."
            )
        implied: dict[str, Any] = {
            "scheme_references": self.scheme,
            "repair_references": "conlleval" if self.repair == "conlleval" else "error",
        }
        return replace(
            self,
            **{name: value for name, value in implied.items() if name not in self.stated},
            suffix=bool(self.suffix),
            zero_division=float(self.zero_division),
            min_overlap=float(self.min_overlap),
            beta=float(self.beta),
            prediction_map=tuple((old, new) for old, new in self.prediction_map if old != new),
            unaliased=self.unaliased + tuple((a, b) for a, b in self.prediction_map if a == b),
            type_map=tuple((old, new) for old, new in self.type_map if old != new),
        )

    def over(self, base: Options) -> Options:
        """The user's options over a run's. Their prediction map adds to the recorded one."""
        if "repair" in self.stated:
            base = base.without("repair_references")
        if "scheme" in self.stated and base.scheme_references == "auto":
            base = base.without("scheme_references")
        if "match" in self.stated and self.match not in OVERLAP_MATCHES:
            base = base.without("min_overlap", "overlap_of")
        return super().over(base).renaming(dict(base.prediction_map) | self.stated_renames)

    def with_levels_of(self, others: Sequence[Options]) -> Options:
        """For a sum, whose other parts may have types that this one has not met."""
        known = KnownLevels()
        for levels in (other.to_level for other in others):
            if not isinstance(levels, KnownLevels):
                return replace(self, to_level=levels)
            known |= levels
        return replace(self, to_level=known)

    def check_match(self) -> None:
        """Apart from `completed`, because a run or a protocol may still bring the match."""
        if self.min_overlap and self.match not in OVERLAP_MATCHES:
            raise InputError(
                f"{setting('min_overlap')} does not apply to the match {self.match!r}. Add "
                f"{setting('match', 'overlap')} or {setting('match', 'partial')}."
            )
        if "min_overlap" not in self.stated:
            self.refuse(["overlap_of"], f"there is no {setting('min_overlap')}")

    @cached_property
    def ignored_tags(self) -> tuple[int | str, ...]:
        """Those that `ignore` names, apart from padding, which is no part of the data."""
        names = (tag for tag in self.ignore if not str(tag).startswith("-"))
        return tuple(tag for tag in names if not is_padding(str(tag)))

    @property
    def type_thresholds(self) -> dict[str, float]:
        """By scored type. It is empty where one threshold holds for all."""
        return dict(self.threshold) if isinstance(self.threshold, tuple) else {}

    @property
    def least_threshold(self) -> float | None:
        """The lowest of those that are given."""
        if isinstance(self.threshold, tuple):
            return min(self.type_thresholds.values())
        return self.threshold

    @property
    def needs_text(self) -> bool:
        return self.match in STRING_MATCHES or bool(self.min_overlap) or self.is_flat

    def renaming(self, prediction_map: Mapping[str, str | None]) -> Options:
        return replace(self, unaliased=()).stating(
            prediction_map=tuple(sorted(prediction_map.items()))
        )

    @property
    def stated_renames(self) -> dict[str, str | None]:
        return dict(self.prediction_map + self.unaliased)

    @cached_property
    def listed_types(self) -> frozenset[str]:
        return frozenset(self.types or ()) - frozenset(self.exclude_types)

    @cached_property
    def changes_types(self) -> bool:
        """Whether any type may be renamed or left out."""
        return any(self._maps) or self.types is not None or self.to_level is not None

    @cached_property
    def _maps(self) -> tuple[dict[str, str | None], dict[str, str | None], frozenset[str]]:
        return dict(self.prediction_map), dict(self.type_map), frozenset(self.exclude_types)

    def mapped_type(self, name: str, predicted: bool) -> str | None:
        """A type after the maps, or `None` if they drop it."""
        if not self.changes_types:
            return name
        prediction_map, type_map, _ = self._maps
        mapped = prediction_map.get(name, name) if predicted else name
        if mapped is not None and self.to_level:
            mapped = self.to_level(mapped)
        return None if mapped is None else type_map.get(mapped, mapped)

    def scored_type(self, name: str, predicted: bool) -> str | None:
        """A type after the maps and filters, or `None` if it is not scored."""
        if not self.changes_types:
            return name
        mapped = self.mapped_type(name, predicted)
        if self.types is not None:
            return mapped if mapped in self.listed_types else None
        return None if mapped in self._maps[2] else mapped

    def later_options(self) -> dict[str, Any]:
        """Those in use that stored signatures and digests do not always have."""
        later = (name for name in self.group().names if name not in _FORMAT_1)
        return {n: getattr(self, n) for n in later if getattr(self, n) != getattr(Options, n)}

    def to_dict(self) -> dict[str, Any]:
        """Built-in values that `parse` reads back."""
        values = {name: getattr(self, name) for name in _FORMAT_1} | self.later_options()
        values["labels"] = self.labels and {str(key): name for key, name in self.labels}
        for name in ("prediction_map", "type_map"):
            values[name] = dict(values[name])
        values |= {"threshold": self.type_thresholds} if self.type_thresholds else {}
        return {name: list(v) if isinstance(v, tuple) else v for name, v in values.items()}

    def to_record(self) -> dict[str, Any]:
        return {name: value for name, value in self.to_dict().items() if name in self.stated}


_DEFAULTS = Options()
_FORMAT_1 = Options.group().names[: Options.group().names.index("zero_division") + 1]
