"""F1 between each two annotators, and its means over pairs, all from the same resamples."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from spanscore.analysis.intervals import Interval, bootstrap_method, doubts_about, expanded_interval
from spanscore.analysis.panel import Panel
from spanscore.analysis.resampling import Resampler, Sample, Sampling, Units, document_numbers
from spanscore.analysis.statistic import by_type
from spanscore.annotation.arrays import Array
from spanscore.errors import listing, warn
from spanscore.scoring.counts import OUTCOMES, count_matches
from spanscore.scoring.mentions import ComparedMentions
from spanscore.scoring.options import Options
from spanscore.scoring.ratios import F1, Averaging

# Among many annotators hardly two sentences have equal counts, so each would be drawn by itself.
# Random groups of them vary as they do, at a fixed cost.
_MOST_UNITS = 500

Estimate = tuple[float | None, Interval | None]


@dataclass(frozen=True)
class AnnotatorPair:
    """The F1 of the annotators `a` and `b`, on the `sentences` that both saw."""

    a: str
    b: str
    f1: float | None
    interval: Interval | None
    sentences: int
    tokens: int
    mentions_a: int
    mentions_b: int


class PairwiseF1:
    """A pair without any mention, overall or of one type, has no F1 and is in no mean."""

    def __init__(self, panel: Panel, options: Options, sampling: Sampling) -> None:
        self._units, described = _units(panel, sampling.seed)
        self._resamples = sampling.resamples if self._units.count > 1 else 0
        self.method = bootstrap_method(self._resamples, described)
        shared, self._counts = self._count(panel, options)
        self._overall, self._by_type = self._draw(panel.types, sampling.seed)
        self.pairs = [
            AnnotatorPair(a, b, *self.mean_of([index]), *sizes)
            for index, (a, b, sizes) in enumerate(shared)
        ]

    def mean_of(self, pairs: Sequence[int]) -> Estimate:
        draws = _mean_of_defined(self._overall[:, pairs])
        return self._estimate(draws, self._counts[pairs].sum(axis=(0, 2, 3)))

    def of_type(self, index: int) -> Estimate:
        return self._estimate(self._by_type[:, index], self._counts[:, :, index].sum(axis=(0, 2)))

    def doubts(self, interval: Interval) -> tuple[str, ...]:
        return doubts_about(interval, self._counts.sum(axis=(0, 2, 3)), self._units)

    def _estimate(self, draws: Array, sizes: Array) -> Estimate:
        if np.isnan(value := float(draws[0])):
            return None, None
        return value, expanded_interval(draws[1:], sizes, value) if self._resamples else None

    def _count(
        self, panel: Panel, options: Options
    ) -> tuple[list[tuple[str, str, tuple[int, int, int, int]]], Array]:
        """What each pair has in common, and the counts by pair, unit, type and outcome."""
        wording = panel.corpus.wording() if options.needs_text else None
        lengths, units = np.diff(panel.corpus.offsets), self._units
        width = len(panel.types) * OUTCOMES
        shared, cells, empty = [], [], []
        for a, b, both in panel.pairs():
            first, second = (panel.annotators[name].within(both) for name in (a, b))
            if not len(first) + len(second):
                empty.append(f"{a} and {b}")
                continue
            shared.append((a, b, (int(both.sum()), int(lengths @ both), len(first), len(second))))
            counts = count_matches(ComparedMentions.of(first, second, options, wording))
            cell = units.of_sentence[counts.sentence] * width + counts.cell
            cells.append(np.bincount(cell, minlength=units.count * width).astype(np.int32))
        if shared and empty:
            warn(f"Left out the pairs with no mention in what both saw: {listing(empty)}.")
        return shared, np.reshape(cells, (len(shared), units.count, len(panel.types), OUTCOMES))

    def _draw(self, types: tuple[str, ...], seed: int) -> tuple[Array, Array]:
        """F1 by draw and pair, and its mean by draw and type. The first draw is the data itself."""
        if not len(self._counts):
            return np.zeros((1, 0)), np.full((1, len(types)), np.nan)

        def f1(outcomes: Array) -> Array:
            ratios = Averaging(Options(), types).per_type(outcomes)
            return np.where(outcomes.any(axis=-1), ratios[..., F1], np.nan)

        count, width = self._units.count, len(types) * OUTCOMES
        matrices = self._counts.reshape(-1, count, width)
        samples = [Sample._make((*cells.nonzero(), cells[cells > 0])) for cells in matrices]
        resampler = Resampler(samples, width, Units(self._units.name, count, np.arange(count)))
        draws = chain([resampler.observed[None]], resampler.bootstrap(self._resamples, seed))
        overall, per_type = [], []
        for outcomes in map(by_type, draws):
            overall.append(f1(outcomes.sum(axis=2)))
            per_type.append(_mean_of_defined(f1(outcomes)))
        return np.concatenate(overall), np.concatenate(per_type)


def _units(panel: Panel, seed: int) -> tuple[Units, str]:
    """The documents, or else the sentences, that several annotators saw; and those in words."""
    shared, documents = np.flatnonzero(panel.readers > 1), panel.corpus.documents
    name, numbers = "sentences", np.arange(len(shared))
    if documents and len(set(ids := [documents[index] for index in shared.tolist()])) > 1:
        name, numbers = "documents", document_numbers(ids)
    count = int(numbers.max()) + 1
    described = f"{count:,} {name}"
    if count > _MOST_UNITS:
        numbers = np.random.default_rng(seed).permutation(count)[numbers] % _MOST_UNITS
        described, count = f"{described} in {_MOST_UNITS} random groups", _MOST_UNITS
    of_sentence = np.zeros(len(panel.corpus), np.int64)  # nothing is counted in the others
    of_sentence[shared] = numbers
    return Units(name, count, of_sentence), described


def _mean_of_defined(values: Array) -> Array:
    """Over the second axis, which is that of the pairs."""
    defined = np.count_nonzero(~np.isnan(values), axis=1)
    return np.asarray(np.nansum(values, axis=1) / np.where(defined, defined, np.nan))
