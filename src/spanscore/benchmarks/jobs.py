"""The models that a benchmark needs, and the data that each setting gives them."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from spanscore.analysis.transforms import TRANSFORMS, transform
from spanscore.annotation.corpus import Corpus
from spanscore.errors import InputError, notices, warn
from spanscore.training.data import TargetDataset, TrainingData, flat_sentences, flattened
from spanscore.training.recipes import ZERO_SHOT, Recipe


@dataclass(frozen=True)
class Job:
    """One model, scored on each target. Without a recipe, the given model is used as it is."""

    targets: tuple[TargetDataset, ...]
    setting: str
    seed: int
    recipe: Recipe | None
    train_size: int | None = None

    @property
    def label(self) -> str:
        return self.setting if self.train_size is None else f"{self.setting}-{self.train_size}"

    def load(self) -> TrainingData:
        recipe, target = self.recipe, self.targets[0]
        tests = {target.name: target.test for target in self.targets if target.test}
        if recipe is None:
            return TrainingData([], [], "no training", frozenset(), tests)
        if self.setting == "multilingual":
            return replace(self._multilingual(recipe), tests=tests)
        source = target.source_domain and TargetDataset(target.source_domain, None)
        if self.setting == ZERO_SHOT and source:
            return replace(source.load(recipe, self.seed), tests=tests)
        data = target.load(recipe, self.seed)
        if self.train_size and self.train_size > len(data.train):
            warn(f"{target.name} has only {len(data.train):,} training sentences for {self.label}.")
        data = replace(data, train=data.train[: self.train_size])
        if self.setting in TRANSFORMS:
            return self._transformed(data, recipe)
        if self.setting in ("pretrain", "joint") and source:
            news = flat_sentences(source.dataset.training_source())
            if self.setting == "pretrain":
                return replace(data, pretraining=news)
            return replace(data, train=news + data.train * recipe.upsample)
        return data

    def _transformed(self, data: TrainingData, recipe: Recipe) -> TrainingData:
        ((name, test),) = data.tests.items()
        splits = {"train": data.train, "validation": data.validation}
        if self.setting.endswith("permutation"):
            held = Corpus.from_sentences(name, data.validation)
            splits |= {"validation": flattened(held), "test": flat_sentences(test)}
        changed = transform(splits, self.setting, self.seed, recipe.share)
        if "test" in changed:
            provenance = {**test.provenance, "transform": self.setting, "limit": test.limit}
            test = test.with_sentences(changed["test"], provenance=provenance)
        return replace(
            data, train=changed["train"], validation=changed["validation"], tests={name: test}
        )

    def _multilingual(self, recipe: Recipe) -> TrainingData:
        by_language: dict[str, list[TrainingData]] = defaultdict(list)
        for target in self.targets:
            if target.can_train:
                language = (target.test and target.test.language) or target.name
                by_language[language].append(target.load(recipe, self.seed))
        generator = random.Random(self.seed)
        train, validation = [], []
        for parts in by_language.values():
            rows = [row for part in parts for row in part.train]
            train += generator.sample(rows, min(len(rows), recipe.language_cap))
            validation += [row for part in parts for row in part.validation]
        every = [part for parts in by_language.values() for part in parts]
        types = frozenset(name for part in every for name in part.types)
        return TrainingData(train, validation, "; ".join(part.selection for part in every), types)


def plan_jobs(
    targets: Sequence[TargetDataset],
    settings: Sequence[str],
    seeds: Sequence[int],
    train_sizes: Sequence[int | None],
    recipe: Recipe | None,
    keeps_batch_size: bool,
) -> list[Job]:
    jobs = []
    for setting in settings:
        if (
            recipe is None
            or setting == "multilingual"
            or (setting == ZERO_SHOT and targets[0].source_domain)
        ):
            if setting == "multilingual" and not any(target.can_train for target in targets):
                raise InputError("None of these corpora has a training split.")
            jobs += [Job(tuple(targets), setting, seed, recipe) for seed in seeds]
            continue
        for target in targets:
            if not target.can_train:
                notices.info(f"{target.name} has no training split, so {setting} skips it.")
                continue
            adjusted = recipe
            if (target.name, setting) == ("crossner/politics", "joint") and not keeps_batch_size:
                adjusted = replace(recipe, batch_size=32)  # as the authors did
            jobs += [
                Job((target,), setting, seed, adjusted, size)
                for size in train_sizes
                for seed in seeds
            ]
    return jobs
