"""How each benchmark trains: the published settings, and ours where none are published."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from spanscore.analysis.transforms import DEFAULT_SHARE, TRANSFORMS
from spanscore.scoring.scores import figure_name
from spanscore.settings import SHARE, SWITCH, Settings, number, one_of, option, whole

ZERO_SHOT = "zero-shot"


_PART = number(lambda value: 0 <= value < 1, "lie between 0 and 1")
_INNER_PART = number(lambda value: 0 < value < 1, "lie between 0 and 1")
_KEPT_PART = number(lambda value: 0 < value <= 1, "lie between 0 and 1")


@dataclass(frozen=True)
class Recipe(Settings):
    TITLE = "Training (the defaults are the benchmark's)"
    SHOWS_DEFAULTS = False

    epochs: int = option(10, whole(1), "The most epochs.")
    patience: int = option(
        3, whole(0), "Stop after N epochs without a better dev score; 0 never stops."
    )
    learning_rate: float = option(5e-5, _INNER_PART, "AdamW's learning rate.")
    batch_size: int = option(16, whole(1), "Sentences per step, over all processes.")
    weight_decay: float = option(0.01, SHARE, "AdamW's weight decay.")
    schedule: str = option("linear", one_of(("constant", "linear")), "The learning rate's course.")
    warmup: float = option(0.1, _PART, "The share of steps that warm up.")
    clip_norm: float = 1.0
    crf: bool = option(False, SWITCH._replace(form="ON|OFF"), "Add a CRF head.")
    held_out: float = option(
        0.1, _INNER_PART, "The share of train that selects the epoch if no dev split may."
    )
    source_epochs: int = option(2, whole(1), "pretrain: epochs on the source domain.")
    upsample: int = option(50, whole(1), "joint: how often the target data is repeated.")
    language_cap: int = option(32_000, whole(1), "multilingual: the most sentences per language.")
    share: float = option(DEFAULT_SHARE, _KEPT_PART, "Reductions: the share that is kept.")
    checks_per_epoch: int = 1
    select_by: str | None = None  # one of the protocol's further figures, in place of its main one

    def to_record(self) -> dict[str, Any]:
        """Records identify benchmarks, so the newer parts appear only where they are used."""
        unused = [
            n for n in ("checks_per_epoch", "select_by") if vars(self)[n] == getattr(Recipe, n)
        ]
        return {name: v for name, v in asdict(self).items() if name not in ("stated", *unused)}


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
        return [self.seeds[0] + step * index for index in range(count or len(self.seeds))]

    def overrides(self, recipe: Recipe) -> dict[str, Any]:
        default = self.recipe.to_record()
        return {name: value for name, value in recipe.to_record().items() if value != default[name]}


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
    "klue-ner": Benchmark(
        seeds=(42, 43, 44),
        recipe=Recipe(
            epochs=3,
            patience=0,
            batch_size=32,
            weight_decay=0,
            warmup=0,
            checks_per_epoch=4,
            select_by="char_macro_f1",
        ),
        published=(
            *("epochs", "learning_rate", "batch_size", "weight_decay", "schedule", "warmup"),
            *("clip_norm", "checks_per_epoch", "select_by"),
        ),
    ),
    "multiconer2": _FINE_GRAINED,
    "fewnerd": _FINE_GRAINED,
}


def benchmark_for(
    protocol: str, has_taxonomy: bool, model: str, begun_seeds: Sequence[int] = ()
) -> Benchmark:
    """`begun_seeds` are those of the folder that is being resumed."""
    found = BENCHMARKS.get(protocol, _FINE_GRAINED if has_taxonomy else Benchmark())
    if protocol == "klue-ner" and list(begun_seeds[:1]) == [1]:
        return Benchmark()  # 1.0.0 had no recipe for KLUE, and counted its seeds from 1
    if protocol == "klue-ner" and f"/{model}".endswith("/klue/roberta-large"):
        return replace(found, recipe=replace(found.recipe, learning_rate=1e-5, batch_size=8))
    return found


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


def dev_heading(figure: str) -> str:
    """What the figure that selects the epoch is called in messages."""
    return f"dev {figure_name(figure).removeprefix('micro ')}"
