"""Resampled sums of counts. Units with equal counts are drawn as one group, a chunk at a time."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from spanscore.annotation.arrays import Array
from spanscore.errors import InputError, quoted
from spanscore.scoring.counts import OUTCOMES
from spanscore.scoring.ratios import Averaging
from spanscore.scoring.scores import Scores, evidence_of
from spanscore.scoring.signature import mix
from spanscore.scoring.tag_input import as_builtin, as_sentences
from spanscore.settings import Settings, option, whole

LEVEL = 0.95

_CHUNK_CELLS = 2**19
_DENSE_CELLS = 2**22


@dataclass(frozen=True)
class Sampling(Settings):
    TITLE = "Analysis"

    resamples: int = option(1000, whole(0), "Resamples for intervals; 0 skips them.")
    seed: int = option(0, whole(0), "The seed of everything random.")


@dataclass(frozen=True, eq=False)
class Units:
    """What is resampled: `of_sentence` numbers the unit that each sentence belongs to."""

    name: str
    count: int
    of_sentence: Array

    @classmethod
    def of(cls, size: int, documents: Iterable[Any] | None = None) -> Units:
        """Documents where there are several, else sentences."""
        if documents is not None:
            documents = _document_ids(documents)
            if len(documents) != size:
                raise InputError(
                    f"There are {size:,} sentences but {len(documents):,} document ids. "
                    "Give each sentence the id of its document."
                )
            numbers: dict[Any, int] = {}
            units = [numbers.setdefault(name, len(numbers)) for name in documents]
            if len(numbers) > 1:
                return cls("documents", len(numbers), np.array(units))
        return cls("sentences", size, np.arange(size))

    def within(self, sentences: Array) -> list[int] | None:
        """The documents of some sentences, if documents are the unit."""
        return list(self.of_sentence[sentences].tolist()) if self.name == "documents" else None


def _document_ids(documents: Iterable[Any]) -> list[Any]:
    """Plain values, since equal tensors are not one key, and nor are two NaNs."""
    names = as_sentences(documents, "documents", "an id")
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
    """Sums have the axes resample, system, type and outcome. Without `typed`, types are merged."""

    def __init__(self, systems: Sequence[Scores], units: Units, typed: bool) -> None:
        types = tuple(
            sorted({name for system in systems for name in evidence_of(system).listed_counts.types})
        )
        self.averaging = Averaging(evidence_of(systems[0]).options, types)
        self.shape = (len(systems), len(types) if typed else 1, OUTCOMES)
        width = self.shape[1] * OUTCOMES
        counts = [evidence_of(system).listed_counts.over(types) for system in systems]
        unit = np.concatenate([units.of_sentence[c.sentence] for c in counts])
        column = (
            np.concatenate([c.cell % width + i * width for i, c in enumerate(counts)])
            if width
            else unit
        )
        columns = len(systems) * width
        self.observed = np.bincount(column, minlength=columns).reshape(self.shape)

        # A sum of 64-bit hashes tells units apart without building a row for each.
        hashes = np.zeros(units.count, np.uint64)
        np.add.at(hashes, unit, mix(np.arange(1, columns + 1, dtype=np.uint64))[column])
        _, examples, self._sizes = np.unique(hashes, return_index=True, return_counts=True)
        group = np.full(units.count, -1)
        group[examples] = np.arange(len(examples))
        shown = np.flatnonzero(group[unit] >= 0)
        self._matrix = _count_matrix(group[unit[shown]], column[shown], len(examples), columns)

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

    def _chunks(self, resamples: int) -> Iterator[int]:
        step = max(_CHUNK_CELLS // max(self._matrix.shape), 1)
        return (min(step, resamples - done) for done in range(0, resamples, step))

    def _sums(self, weights: Array) -> Array:
        return np.asarray(weights.astype(float) @ self._matrix).reshape(len(weights), *self.shape)


def percentile_interval(values: Array) -> tuple[float, float]:
    tail = (1 - LEVEL) / 2
    # This is numpy.quantile's default, without the 30 ms that its first call spends on imports.
    ranks = np.array([tail, 1 - tail]) * (len(values) - 1)
    low, high = np.interp(ranks, np.arange(len(values)), np.sort(values)).tolist()
    return low, high


def _count_matrix(rows: Array, columns: Array, height: int, width: int) -> Any:
    if height * width <= _DENSE_CELLS:
        cells = np.bincount(rows * width + columns, minlength=height * width)
        return cells.reshape(height, width).astype(float)
    from scipy.sparse import csr_array

    return csr_array((np.ones(len(rows)), (rows, columns)), shape=(height, width))
