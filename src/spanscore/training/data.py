"""Which data each training sees, and which test sets it is scored on."""

from __future__ import annotations

import random
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from spanscore.analysis.overlap import sentence_hashes, warn_of_overlap
from spanscore.annotation.corpus import Corpus, Sentence
from spanscore.annotation.encoding import flatten
from spanscore.corpora.catalogue import Dataset
from spanscore.corpora.source import Source
from spanscore.errors import InputError, counted
from spanscore.training.recipes import Recipe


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
class TargetDataset:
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
        return self.dataset.training_corpus()

    def _tests_on(self, split: str | None) -> bool:
        return self.dataset.has(split) and self.dataset.source(split).is_same_data(self.test)

    @cached_property
    def _tested(self) -> frozenset[int]:
        """The test split is read once for every seed."""
        return sentence_hashes(self.test.whole().tokens() if self.test else ())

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
            for split, rows in (("training", train), ("validation", held)):
                seen = sentence_hashes(row.tokens for row in rows)
                warn_of_overlap(self.test.name, self._tested, seen, split)
        tests = {self.name: self.test} if self.test else {}
        return TrainingData(train, held, selection.strip(), types, tests)


def flat_sentences(source: Source) -> list[Sentence]:
    return flattened(source.whole())


def flattened(corpus: Corpus) -> list[Sentence]:
    """Sentences with their outermost mentions, which is all that tags can express."""
    spans = flatten(corpus.spans, corpus.source)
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
