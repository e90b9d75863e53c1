"""A figure as a function of summed counts, which is all that intervals, tests and gates need."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from spanscore.analysis.resampling import Resampler, Sample, Units
from spanscore.annotation.arrays import Array
from spanscore.scoring.counts import FN, FP, OUTCOMES, Counts
from spanscore.scoring.options import UNTYPED_MATCHES
from spanscore.scoring.ratios import Averaging, support
from spanscore.scoring.scores import Scores, evidence_of

# The figures of a redactor.
LEAKS = ("character_leak", "mention_leak", "document_leak")
SHARES = (*LEAKS, "over_masking")


@dataclass(frozen=True, eq=False)
class Statistic:
    """One figure of some systems on one test set, with a value and a sample for each.

    `of(sums, observed)` gives the figure of resampled sums, or NaN where they do not define it.
    `has_data` is false if the test set has nothing that the figure counts.
    """

    values: Sequence[float]
    samples: Sequence[Sample]
    width: int
    units: Units
    of: Callable[[Array, Array], Array]
    has_data: bool
    is_lower_better: bool = False

    def resampler(self, systems: Sequence[int]) -> Resampler:
        return Resampler([self.samples[system] for system in systems], self.width, self.units)

    def draws(self, resamples: int, seed: int) -> Array:
        """The figure in each bootstrap resample, with a column per system."""
        resampler = self.resampler(range(len(self.samples)))
        chunks = resampler.bootstrap(resamples, seed)
        return np.concatenate([self.of(sums, resampler.observed) for sums in chunks])


def of_average(systems: Sequence[Scores], average: str, measure: str) -> Statistic:
    evidence = [evidence_of(scores) for scores in systems]
    types = tuple(sorted({name for system in evidence for name in system.listed_counts.types}))
    averaging = Averaging(evidence[0].options, types)
    width = OUTCOMES if average == "micro" else OUTCOMES * max(len(types), 1)
    counts = [system.counts.over(types) for system in evidence]
    column = averaging.measures.index(measure)

    def figure(sums: Array, observed: Array) -> Array:
        return resampled_average(averaging, average, by_type(sums), by_type(observed))[..., column]

    return Statistic(
        [getattr(getattr(scores, average), measure) for scores in systems],
        [Sample.of(system, width) for system in counts],
        width,
        Units.of(*evidence),
        figure,
        _has_data(np.array([system.totals.sum(axis=0) for system in evidence]), measure),
    )


def of_main(systems: Sequence[Scores], measure: str | None = None) -> Statistic:
    """The figure that the protocol reports, or another measure of its average."""
    evidence = evidence_of(systems[0])
    return of_average(systems, evidence.main_average, measure or evidence.averaging.measures[-1])


def of_types(systems: Sequence[Scores], measure: str) -> dict[str, Statistic]:
    """For each type that any of the systems shows."""
    evidence = [evidence_of(scores) for scores in systems]
    averaging, units = evidence[0].averaging, Units.of(*evidence)
    names = sorted({name for scores in systems for name in scores.per_type})
    samples = [type_samples(system.counts.including(names)) for system in evidence]
    column = averaging.measures.index(measure)

    def figure(sums: Array, observed: Array) -> Array:
        return resampled_ratios(averaging, sums, observed)[..., column]

    def statistic(of_type: list[Sample]) -> Statistic:
        totals = np.array([np.bincount(s.column, s.amount, OUTCOMES) for s in of_type])
        values = figure(totals, totals).tolist()
        return Statistic(values, of_type, OUTCOMES, units, figure, _has_data(totals, measure))

    return {name: statistic([system[name] for system in samples]) for name in names}


def type_samples(counts: Counts) -> dict[str, Sample]:
    order = np.argsort(counts.cell, kind="stable")
    firsts = np.searchsorted(counts.cell[order], np.arange(1, len(counts.types)) * OUTCOMES)
    return {
        name: Sample.of(counts.take(rows), OUTCOMES)
        for name, rows in zip(counts.types, np.split(order, firsts), strict=False)
    }


def by_type(sums: Array) -> Array:
    return sums.reshape(*sums.shape[:-1], -1, OUTCOMES)


def resampled_ratios(averaging: Averaging, sums: Array, observed: Array) -> Array:
    """A resample that lacks what a ratio counts says nothing about it, so the ratio is NaN."""
    is_lost = _is_defined(observed) & ~_is_defined(sums)
    return np.where(is_lost[..., : len(averaging.measures)], np.nan, averaging.per_type(sums))


def resampled_average(averaging: Averaging, average: str, sums: Array, observed: Array) -> Array:
    """The measures of an average, over the types that each resample says something about."""
    if average == "micro" or averaging.options.match in UNTYPED_MATCHES or not averaging.types:
        return resampled_ratios(averaging, sums.sum(axis=-2), observed.sum(axis=-2))
    ratios = resampled_ratios(averaging, sums, observed)
    every = averaging.weights(average, sums)[..., None]
    occurring = every * observed.any(axis=-1, keepdims=True)
    weights = occurring * ~np.isnan(ratios)
    with np.errstate(invalid="ignore"):
        mean = np.nansum(ratios * weights, axis=-2) / weights.sum(axis=-2)
        share = occurring.sum(axis=-2) / every.sum(axis=-2)
    # A listed type that occurs nowhere keeps the weight that it has in the score itself.
    return np.asarray(share * mean + (1 - share) * averaging.options.zero_division)


def _has_data(totals: Array, measure: str) -> bool:
    return bool((support(totals) if measure == "recall" else totals).any())


def _is_defined(outcomes: Array) -> Array:
    """For precision, recall, F1 and F-beta."""
    every = outcomes.sum(axis=-1)
    wholes = [every - outcomes[..., FN], every - outcomes[..., FP], every, every]
    return np.stack(wholes, axis=-1) > 0
