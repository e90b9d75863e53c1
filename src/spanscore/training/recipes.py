"""How each benchmark trains: the published settings, and ours where none are published."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

from spanscore.analysis.transforms import DEFAULT_SHARE, TRANSFORMS
from spanscore.errors import InputError, at_least, choose, setting

ZERO_SHOT = "zero-shot"


@dataclass(frozen=True)
class Recipe:
    """`patience` is in epochs without a better dev score; 0 never stops early.

    `held_out` is the share of train that selects the epoch where no dev split may.
    """

    epochs: int = 10
    patience: int = 3
    learning_rate: float = 5e-5
    batch_size: int = 16
    weight_decay: float = 0.01
    schedule: str = "linear"
    warmup: float = 0.1
    clip_norm: float = 1.0
    crf: bool = False
    held_out: float = 0.1
    source_epochs: int = 2
    upsample: int = 50
    language_cap: int = 32_000
    share: float = DEFAULT_SHARE

    def __post_init__(self) -> None:
        for name in ("epochs", "batch_size", "source_epochs", "upsample", "language_cap"):
            at_least(name, getattr(self, name), 1)
        at_least("patience", self.patience, 0)
        choose("schedule", self.schedule, ("constant", "linear"))
        ranges = {
            "learning_rate": 0 < self.learning_rate < 1,
            "weight_decay": 0 <= self.weight_decay <= 1,
            "warmup": 0 <= self.warmup < 1,
            "held_out": 0 < self.held_out < 1,
            "share": 0 < self.share <= 1,
        }
        for name, is_valid in ranges.items():
            if not is_valid:
                raise InputError(
                    f"{setting(name)} must lie between 0 and 1, not {getattr(self, name)}."
                )


RECIPE_OPTION_NAMES = tuple(field.name for field in fields(Recipe))
# The settings that read each of these; all others are about every training.
SETTING_OPTIONS = {
    "source_epochs": ("pretrain",),
    "upsample": ("joint",),
    "language_cap": ("multilingual",),
    "share": ("context-reduction", "mention-reduction"),
}


@dataclass(frozen=True)
class Benchmark:
    """`published` names the parts of `recipe` that are the authors'. The others are ours."""

    settings: tuple[str, ...] = ("direct",)
    default_settings: tuple[str, ...] = ("direct",)
    seeds: tuple[int, ...] = (1, 2, 3)
    recipe: Recipe = Recipe()
    published: tuple[str, ...] = ()

    @property
    def all_settings(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.settings, ZERO_SHOT, *TRANSFORMS)))

    def first_seeds(self, count: int | None) -> list[int]:
        """Further seeds continue the series."""
        step = self.seeds[1] - self.seeds[0]
        count = len(self.seeds) if count is None else at_least("seeds", count, 1)
        return [self.seeds[0] + step * index for index in range(count)]

    def recipe_with(self, given: Mapping[str, Any]) -> Recipe:
        return replace(
            self.recipe, **{n: given[n] for n in RECIPE_OPTION_NAMES if given.get(n) is not None}
        )

    def overrides(self, recipe: Recipe) -> dict[str, Any]:
        default = asdict(self.recipe)
        return {name: value for name, value in asdict(recipe).items() if value != default[name]}


_FINE_GRAINED = Benchmark(
    recipe=Recipe(epochs=6, patience=0, batch_size=64),
    published=("epochs", "learning_rate", "weight_decay", "batch_size"),
)
BENCHMARKS = {
    "crossner": Benchmark(
        settings=("direct", "pretrain", "joint"),
        seeds=(555, 666, 777),
        recipe=Recipe(
            epochs=300, patience=8, weight_decay=0, schedule="constant", warmup=0, clip_norm=0
        ),
        published=(
            "seeds",
            "epochs",
            "patience",
            "learning_rate",
            "batch_size",
            "source_epochs",
            "upsample",
            "crf",
        ),
    ),
    "ace2005": Benchmark(
        settings=("original",),
        default_settings=("original", *TRANSFORMS),
        recipe=Recipe(crf=True),
        published=("crf",),
    ),
    "openner": Benchmark(
        settings=("individual", "multilingual"),
        default_settings=("individual",),
        seeds=tuple(range(1, 11)),
        published=("seeds", "language_cap"),
    ),
    "multiconer2": _FINE_GRAINED,
    "fewnerd": _FINE_GRAINED,
}


def benchmark_for(protocol: str, has_taxonomy: bool = False) -> Benchmark:
    return BENCHMARKS.get(protocol, _FINE_GRAINED if has_taxonomy else Benchmark())


@dataclass(frozen=True)
class Published:
    """A figure from elsewhere for a model (the last part of its name), dataset and setting."""

    model: str
    dataset: str
    setting: str
    text: str


_KLUE = "Park et al. 2021, entity / character F1; split not stated, so a reference only"
PUBLISHED = (
    Published(
        "bert-base-cased", "crossner/ai", "direct", "51.9 (one independent run, not the paper)"
    ),
    Published("bert-base-multilingual-cased", "klue-ner", "direct", f"76.50 / 89.23 ({_KLUE})"),
    Published("xlm-roberta-base", "klue-ner", "direct", f"80.37 / 92.12 ({_KLUE})"),
    Published("klue/bert-base", "klue-ner", "direct", f"83.97 / 91.39 ({_KLUE})"),
)


def published_figure(model: str, dataset: str, setting_name: str) -> str | None:
    for figure in PUBLISHED:
        if f"/{model}".endswith(f"/{figure.model}") and (dataset, setting_name) == (
            figure.dataset,
            figure.setting,
        ):
            return figure.text
    return None
