"""The settings of a benchmark."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field, replace
from typing import Any

from spanscore.errors import at_least
from spanscore.runner.settings import RunSettings
from spanscore.settings import SWITCH, Kind, Settings, option, whole
from spanscore.training.recipes import Recipe


def _listed(values: Any) -> list[Any]:
    is_several = isinstance(values, Iterable) and not isinstance(values, str)
    return list(dict.fromkeys(values)) if is_several else [values]


_IN_ORDER = Kind("Iterable[str]", lambda name, names: tuple(_listed(names)), "LIST")
_SIZES = Kind(
    "int | Iterable[int]",
    lambda name, sizes: tuple(at_least(name, size, 1) for size in _listed(sizes)),
    "SIZES",
)


@dataclass(frozen=True)
class BenchmarkSettings(Settings):
    """`written` holds the options as flags would give them, as a folder's identity lists them."""

    TITLE = "Protocol"

    setting: tuple[str, ...] = option(
        (), _IN_ORDER, "One or more settings; docs/guides/benchmarks.md lists them."
    )
    seeds: int | None = option(None, whole(1), "How many seeds.")
    train_size: tuple[int, ...] = option((), _SIZES, "Few-shot: the first N training sentences.")
    keep_models: bool = option(False, SWITCH, "Save each trained model in its cell's folder.")
    recipe: Recipe = Recipe()
    run: RunSettings = RunSettings()
    written: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> BenchmarkSettings:
        """A call and a command with the same options can go on with one folder."""
        written = {
            name: _as_flag_gives(name, value)
            for name, value in keywords.items()
            if value is not None and (value is not False or name == "crf")
        }
        settings = cls.parse({**keywords, **written})
        written.pop("progress", None)
        return replace(settings, written=written)


def _as_flag_gives(name: str, value: Any) -> Any:
    if isinstance(value, Set):
        return sorted(value)
    if isinstance(value, str) and name in ("types", "kinds"):
        return [value]
    value = list(value) if isinstance(value, Iterator) else value
    return value.tolist() if hasattr(value, "tolist") else value  # NumPy's numbers and arrays
