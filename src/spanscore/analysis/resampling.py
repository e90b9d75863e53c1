"""Resampled sums of counts. Units with equal counts are drawn as one group, a chunk at a time."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from spanscore.annotation.arrays import Array, as_builtin
from spanscore.errors import InputError, quoted
from spanscore.scoring.counts import Counts
from spanscore.scoring.evidence import Evidence
from spanscore.scoring.scores import Scores, evidence_of
from spanscore.scoring.signature import mix
from spanscore.scoring.slices import NO_VALUE, refuse_groups
from spanscore.scoring.tag_input import as_sentences
from spanscore.settings import Settings, option, whole

_CHUNK_CELLS = 2**19
_DENSE_CELLS = 2**22


@dataclass(frozen=True)
class Sampling(Settings):
    TITLE = "Analysis"

    resamples: int = option(1000, whole(0), "Resamples for intervals; 0 skips them.")
    seed: int = option(0, whole(0), "The seed of everything random.")


class Sample(NamedTuple):
    """One system's counts as entries, each of which adds an amount to a column of a sentence."""

    sentence: Array
    column: Array
    amount: Array

    @classmethod
    def of(cls, counts: Counts, width: int) -> Sample:
        """With fewer columns than the counts have cells, their types are merged."""
        return cls(counts.sentence, counts.cell % width, counts.amounts)


@dataclass(frozen=True, eq=False)
class Units:
    """What is resampled: `of_sentence` numbers the unit that each sentence belongs to."""

    name: str
    count: int
    of_sentence: Array

    @classmethod
    def of(cls, *systems: Evidence) -> Units:
        """Documents where any system knows of several, else sentences."""
        if not (size := systems[0].size):
            raise InputError("This result has no sentences, so there is nothing to resample.")
        if groups := systems[0].groups:
            keys, numbers = np.unique(groups.keys, return_inverse=True)
            return cls(groups.name, len(keys), numbers)
        if documents := next((system.documents for system in systems if system.documents), None):
            numbers = document_numbers(documents)
            if (
                any(name is not None for name in documents)
                and (count := int(numbers.max()) + 1) > 1
            ):
                return cls("documents", count, numbers)
        return cls("sentences", size, np.arange(size))

    def sizes(self, *samples: Sample) -> Array:
        """How much was counted in each unit."""
        sizes = np.zeros(self.count)
        for sample in samples:
            sizes += np.bincount(self.of_sentence[sample.sentence], sample.amount, self.count)
        return sizes


def document_numbers(documents: Sequence[Hashable]) -> Array:
    """Numbers from 0, in order of appearance. A sentence without a document is one by itself."""
    numbers: dict[Hashable, int] = {}
    keys = (object() if name is None else name for name in documents)
    return np.fromiter((numbers.setdefault(key, len(numbers)) for key in keys), np.int64)


def with_documents(scores: Scores, documents: Iterable[Any] | None) -> Scores:
    """The result with a user's ids of documents, if there are any. Missing ids are one document."""
    if documents is None:
        return scores
    refuse_groups(scores, "documents")
    evidence = evidence_of(scores)
    names = (NO_VALUE if name is None else name for name in document_ids(documents, evidence.size))
    return type(scores)(replace(evidence, documents=tuple(names)))


def document_ids(documents: Iterable[Any], size: int) -> list[Any]:
    """Plain values, since equal tensors are not one key, and nor are two NaNs."""
    names = as_sentences(documents, "documents", "an id")
    if len(names) != size:
        raise InputError(
            f"There are {size:,} sentences but {len(names):,} document ids. "
            "Give each sentence the id of its document."
        )
    if set(map(type, names)) <= {str, int, type(None)}:
        return names
    names = [tuple(map(as_builtin, n)) if isinstance(n, tuple) else as_builtin(n) for n in names]
    for index, name in enumerate(names):
        if not isinstance(name, Hashable):
            raise InputError(
                f"documents, sentence {index}: {quoted(name)} is not an id. Give a flat list with "
                "a string or a number per sentence."
            )
    return [None if isinstance(name, float) and math.isnan(name) else name for name in names]


class Resampler:
    """Sums have the axes resample, system and column. `observed` lacks the first."""

    def __init__(self, samples: Sequence[Sample], width: int, units: Units) -> None:
        self._shape, columns = (len(samples), width), len(samples) * width
        unit = np.concatenate([units.of_sentence[sample.sentence] for sample in samples])
        column = np.concatenate([s.column + system * width for system, s in enumerate(samples)])
        amount = np.concatenate([sample.amount for sample in samples])
        self.observed = np.bincount(column, amount, columns).reshape(self._shape)

        # A sum of 64-bit hashes tells units apart without building a row for each.
        hashes = np.zeros(units.count, np.uint64)
        column_hashes = mix(np.arange(1, columns + 1, dtype=np.uint64))
        np.add.at(hashes, unit, column_hashes[column] * amount.astype(np.uint64))
        _, examples, self._sizes = np.unique(hashes, return_index=True, return_counts=True)
        group = np.full(units.count, -1)
        group[examples] = np.arange(len(examples))
        shown = np.flatnonzero(group[unit] >= 0)
        self._matrix = _count_matrix(
            group[unit[shown]], column[shown], amount[shown], (len(examples), columns)
        )

    def bootstrap(self, resamples: int, seed: int) -> Iterator[Array]:
        random, total = np.random.default_rng(seed), int(self._sizes.sum())
        for size in self._chunks(resamples):
            yield self._sums(random.multinomial(total, self._sizes / total, size))

    def swapped(self, resamples: int, seed: int) -> Iterator[Array]:
        """Sums of two systems after they trade each unit with probability one half."""
        random = np.random.default_rng([seed, 1])
        for size in self._chunks(resamples):
            traded = self._sums(random.binomial(self._sizes, 0.5, (size, len(self._sizes))))
            yield self.observed - traded + traded[:, ::-1]

    def differing_units(self) -> int:
        """In how many units two systems have different counts."""
        width = self._shape[1]
        gaps = abs(self._matrix[:, :width] - self._matrix[:, width:]).sum(axis=1)
        return int(self._sizes[np.ravel(gaps) > 0].sum())

    def _chunks(self, resamples: int) -> Iterator[int]:
        step = max(_CHUNK_CELLS // max(self._matrix.shape), 1)
        return (min(step, resamples - done) for done in range(0, resamples, step))

    def _sums(self, weights: Array) -> Array:
        return np.asarray(weights.astype(float) @ self._matrix).reshape(len(weights), *self._shape)


def _count_matrix(rows: Array, columns: Array, amounts: Array, shape: tuple[int, int]) -> Any:
    height, width = shape
    if height * width <= _DENSE_CELLS:
        return np.bincount(rows * width + columns, amounts, height * width).reshape(shape)
    from scipy.sparse import csr_array

    return csr_array((amounts.astype(float), (rows, columns)), shape=shape)
