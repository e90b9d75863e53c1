"""The settings of a benchmark."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from spanscore.errors import at_least
from spanscore.runner.settings import RunSettings
from spanscore.settings import SWITCH, Kind, Settings, option, whole
from spanscore.training.recipes import Recipe

_IN_ORDER = Kind("Iterable[str]", lambda name, names: tuple(dict.fromkeys(names)), "LIST")
_SIZES = Kind(
    "Iterable[int]", lambda name, sizes: tuple(at_least(name, n, 1) for n in sizes), "SIZES"
)


@dataclass(frozen=True)
class BenchmarkSettings(Settings):
    """`written` holds the flags as they were typed, which is how a folder's identity lists them."""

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
