"""Which data each training sees, and which test sets it is scored on."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from spanscore.analysis.transforms import TRANSFORMS, transform
from spanscore.annotation.corpus import Corpus, Sentence
from spanscore.corpora.catalogue import Dataset
from spanscore.corpora.source import Source
from spanscore.errors import InputError, counted, warn
from spanscore.formats.reading import notices
from spanscore.training.recipes import ZERO_SHOT, Recipe


@dataclass(frozen=True)
class TrainingData:
    """`selection` says where `validation` came from. `pretraining` is trained on first."""

    train: list[Sentence]
    validation: list[Sentence]
    selection: str
    types: frozenset[str]
    tests: Mapping[str, Source] = field(default_factory=dict)
    pretraining: list[Sentence] = field(default_factory=list)


@dataclass(frozen=True)
class Target:
    """A dataset, with the split that is reported and its source domain where it has them."""

    dataset: Dataset
    test: Source | None
    source_domain: Dataset | None = None

    @property
    def name(self) -> str:
        return self.dataset.name

    @property
    def can_train(self) -> bool:
        return self.dataset.has("train") or (self.dataset.has(None) and not self._tests_on(None))

    def examples(self) -> Corpus:
        """Where a prompt's examples come from."""
        if not self.can_train or self._tests_on("train"):
            raise InputError(f"{self.name} has no training split to take examples from.")
        return replace(self.dataset, limit=None).training_source().whole()

    def _tests_on(self, split: str | None) -> bool:
        return self.dataset.has(split) and self.dataset.source(split).is_same_data(self.test)

    def load(self, recipe: Recipe, seed: int, validation: Source | None = None) -> TrainingData:
        if self._tests_on("train"):
            raise InputError(f"{self.name} cannot be scored on the split that it is trained on.")
        source = self.dataset.training_source()
        train, types = flat_sentences(source), frozenset(source.types)
        if (
            validation is None
            and self.dataset.has("validation")
            and not self._tests_on("validation")
        ):
            validation = self.dataset.source("validation")
        if validation is None:
            train, held = hold_out(train, recipe.held_out, seed)
            selection = f"{counted(len(held), 'sentence')} held out of train with seed {seed}"
        elif validation.is_same_data(self.test):
            raise InputError(
                "The validation data is the test data. Selecting on it inflates the score."
            )
        else:
            held, selection = (
                validation.whole().sentences(),
                f"{validation.name} {validation.split or ''}",
            )
        if self.test:
            _warn_of_leaks(self.test, {"training": train, "validation": held})
        tests = {self.name: self.test} if self.test else {}
        return TrainingData(train, held, selection.strip(), types, tests)


@dataclass(frozen=True)
class Job:
    """One model, scored on each target. Without a recipe, the given model is used as it is."""

    targets: tuple[Target, ...]
    setting: str
    seed: int
    recipe: Recipe | None
    train_size: int | None = None

    @property
    def label(self) -> str:
        return self.setting if self.train_size is None else f"{self.setting}-{self.train_size}"

    def load(self) -> TrainingData:
        recipe, target = self.recipe, self.targets[0]
        tests = {own.name: own.test for own in self.targets if own.test}
        if recipe is None:
            return TrainingData([], [], "no training", frozenset(), tests)
        if self.setting == "multilingual":
            return replace(self._multilingual(recipe), tests=tests)
        source = target.source_domain and Target(target.source_domain, None)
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
    targets: Sequence[Target],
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
            own = recipe
            if (target.name, setting) == ("crossner/politics", "joint") and not keeps_batch_size:
                own = replace(recipe, batch_size=32)  # as the authors did
            jobs += [
                Job((target,), setting, seed, own, size) for size in train_sizes for seed in seeds
            ]
    return jobs


def _warn_of_leaks(test: Source, seen: Mapping[str, Sequence[Sentence]]) -> None:
    """Real corpora repeat a few sentences across splits. A copy of the test data repeats most."""
    tested = set(map(tuple, test.whole().tokens()))
    for name, rows in seen.items():
        shared = len(tested.intersection(tuple(row.tokens) for row in rows))
        if 2 * shared > len(tested):
            warn(
                f"{test.name}: {shared:,} of the {len(tested):,} distinct test sentences are also "
                f"in the {name} data, so the score is inflated. Use separate data."
            )


def flat_sentences(source: Source) -> list[Sentence]:
    return flattened(source.whole())


def flattened(corpus: Corpus) -> list[Sentence]:
    """Sentences with their outermost mentions, which is all that tags can express."""
    spans = corpus.spans.outermost()
    if nested := len(corpus.spans) - len(spans):
        warn(f"{corpus.source}: using the outermost mentions, without {nested:,} nested ones.")
    return [replace(row, tags=None) for row in corpus.sentences(spans)]


def hold_out(
    sentences: list[Sentence], share: float, seed: int
) -> tuple[list[Sentence], list[Sentence]]:
    """Whole documents are held out where there are enough, so that none is on both sides."""
    keys: list[object] = [row.document for row in sentences]
    if len(set(keys)) * share < 1:
        keys = list(range(len(sentences)))
    groups = list(dict.fromkeys(keys))
    if len(groups) < 2:
        raise InputError("One sentence is too few to train on and select with. Give more data.")
    count = min(max(round(len(groups) * share), 1), len(groups) - 1)
    held = set(random.Random(seed).sample(groups, count))
    rest = [row for row, key in zip(sentences, keys, strict=True) if key not in held]
    return rest, [row for row, key in zip(sentences, keys, strict=True) if key in held]
