"""Bootstrap confidence intervals: how much a score depends on this test set."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import NormalDist
from typing import Any

import numpy as np

from spanscore.analysis.resampling import Resampler, Sample, Sampling, Units, with_documents
from spanscore.analysis.statistic import by_type, resampled_average, resampled_ratios, type_samples
from spanscore.annotation.arrays import Array
from spanscore.errors import InputError, at_least, listing, quoted
from spanscore.scoring.counts import OUTCOMES, Counts
from spanscore.scoring.ratios import AVERAGES
from spanscore.scoring.scores import Scored, Scores, evidence_of, scores_of
from spanscore.tables import Cell, Table, Tabular, percent, percent_range

LEVEL = 0.95
# With fewer units than this, even an expanded interval misses too often.
FEW_UNITS = 10
# From this many units on, what none of them shows happens in under 3% of units.
_TELLING_UNITS = 100
_SLICES_AT_ONCE = 100

Interval = tuple[float, float]
ByMeasure = Mapping[str, Interval]


@dataclass(frozen=True, repr=False)
class Intervals(Tabular):
    """95% bootstrap intervals. Each is a pair `(low, high)` of shares from 0 to 1.

    Attributes:
        scores: The result that they belong to.
        resamples: How many resamples were drawn.
        seed: The seed of the draws.
        unit: What was resampled: `"documents"` or `"sentences"`.
        units: How many of those the test set has.
        averages: By average and then by measure, as in `averages["micro"]["recall"]`.
        per_type: By type and then by measure.
        slices: The intervals of each slice.
        doubts: Why the main interval may be too narrow.
        rare_types: The types of which there is too little for a trusted interval.
    """

    scores: Scores
    resamples: int
    seed: int
    unit: str
    units: int
    averages: Mapping[str, ByMeasure]
    per_type: Mapping[str, ByMeasure]
    slices: Mapping[str, Intervals] = field(default_factory=dict)
    doubts: tuple[str, ...] = ()
    rare_types: tuple[str, ...] = ()

    @property
    def main(self) -> Interval:
        """The interval of the figure that the protocol reports."""
        evidence = evidence_of(self.scores)
        return self.averages[evidence.main_average][evidence.averaging.measures[-1]]

    @property
    def method(self) -> str:
        """How the intervals were made, in a few words."""
        return bootstrap_method(self.resamples, f"{self.units:,} {self.unit}")

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints under `intervals`, with each interval as a list."""

        def lists(named: Mapping[str, ByMeasure]) -> dict[str, Any]:
            return {
                name: {measure: list(interval) for measure, interval in intervals.items()}
                for name, intervals in named.items()
            }

        optional = {
            "per_type": lists(self.per_type),
            "doubts": list(self.doubts),
            "rare_types": list(self.rare_types),
        }
        return {
            "level": LEVEL,
            **{name: getattr(self, name) for name in ("resamples", "seed", "unit", "units")},
            "main": list(self.main),
            **lists(self.averages),
            **{name: value for name, value in optional.items() if value},
        }

    def tables(self) -> list[Table]:
        """One table, with each score beside its interval."""

        def row(name: str, score: object, intervals: ByMeasure) -> list[Cell]:
            cells: list[Cell] = [name]
            for measure, interval in intervals.items():
                cells += [percent(getattr(score, measure)), percent_range(*interval)]
            return cells

        scores, headings = self.scores, evidence_of(self.scores).headings
        table = Table(
            ["type", *(cell for name in headings for cell in (name, "interval"))],
            [row(name, scores.per_type[name], found) for name, found in self.per_type.items()],
            [row(name, getattr(scores, name), found) for name, found in self.averages.items()],
            f"Intervals ({self.method})",
            self.doubts or too_little_of(self.rare_types),
        )
        return [table]


def confidence_intervals(
    scores: Scores | Scored,
    *,
    resamples: int = 1000,
    seed: int = 0,
    documents: Iterable[Any] | None = None,
) -> Intervals:
    """Give a 95% interval for every score of a result.

    Whole documents are resampled where they are known, and otherwise sentences. An interval
    that rests on fewer than ten of them is named in `doubts`.

    Args:
        scores: A `Scores` or a `Run`.
        resamples: How many resamples to draw.
        seed: The seed of the draws.
        documents: The id of each sentence's document. A run brings its own.

    Returns:
        The intervals of the averages, of each type and of each slice.

    Example:
        >>> gold = [["B-PER"], ["B-PER"]] * 50
        >>> scores = spanscore.score(references=gold, predictions=[["B-PER"], ["O"]] * 50)
        >>> low, high = spanscore.confidence_intervals(scores).per_type["PER"]["recall"]
        >>> round(low, 1), round(high, 1)
        (0.4, 0.6)
    """
    if (found := scores_of(scores)) is None:
        raise InputError(f"Pass Scores or a run, not {quoted(scores)}.")
    sampling = Sampling.parse({"resamples": resamples, "seed": seed})
    return bootstrap(with_documents(found, documents), sampling, main_only=False)


def bootstrap(scores: Scores, sampling: Sampling, main_only: bool) -> Intervals:
    at_least("resamples", sampling.resamples, 1)
    (whole,) = _drawn_together([(scores, Units.of(evidence_of(scores)))], sampling, main_only)
    return replace(whole, slices=_of_slices(scores.slices, sampling, main_only))


def _of_slices(
    slices: Mapping[str, Scores], sampling: Sampling, main_only: bool
) -> dict[str, Intervals]:
    """Drawing takes most of the time, so among many slices those of one size share their draws."""
    parts = {name: (part, Units.of(evidence_of(part))) for name, part in slices.items()}
    alike: dict[int, list[str]] = {}
    for name, (_, units) in parts.items():
        alike.setdefault(units.count, []).append(name)
    step = _SLICES_AT_ONCE if main_only and len(parts) > _SLICES_AT_ONCE else 1
    found: dict[str, Intervals] = {}
    for names in alike.values():
        for batch in (names[at : at + step] for at in range(0, len(names), step)):
            drawn = _drawn_together([parts[name] for name in batch], sampling, main_only)
            found.update(zip(batch, drawn, strict=True))
    return {name: found[name] for name in slices}


def _drawn_together(
    parts: Sequence[tuple[Scores, Units]], sampling: Sampling, main_only: bool
) -> Iterator[Intervals]:
    """For results with the same settings, the same types and equally many units."""
    evidence, (_, first) = evidence_of(parts[0][0]), parts[0]
    averaging, shared = evidence.averaging, Units(first.name, first.count, np.arange(first.count))
    by_unit = [_by_unit(evidence_of(scores).listed_counts, units) for scores, units in parts]

    def resampled(is_typed: bool) -> Iterator[tuple[Array, Array]]:
        width = OUTCOMES * max(len(averaging.types) * is_typed, 1)
        resampler = Resampler([Sample.of(counts, width) for counts in by_unit], width, shared)
        for sums in resampler.bootstrap(sampling.resamples, sampling.seed):
            yield by_type(sums), by_type(resampler.observed)

    def by_measure(draws: Array, score: object, sizes: Array) -> ByMeasure:
        tail = _tail(sizes)
        return {
            measure: _percentiles(column, tail, getattr(score, measure))
            for measure, column in zip(averaging.measures, draws.T, strict=True)
        }

    of_averages = {
        name: np.concatenate(
            [resampled_average(averaging, name, *sums) for sums in resampled(name != "micro")]
        )
        for name in ([evidence.main_average] if main_only else AVERAGES)
    }
    for number, ((scores, units), counts) in enumerate(zip(parts, by_unit, strict=True)):
        sizes = shared.sizes(Sample.of(counts, OUTCOMES))
        averages = {
            name: by_measure(draws[:, number], getattr(scores, name), sizes)
            for name, draws in of_averages.items()
        }
        per_type, rare = {}, []
        if not main_only and scores.per_type:
            chunks = (resampled_ratios(averaging, *sums)[:, number] for sums in resampled(True))
            draws = np.concatenate([chunk.astype(np.float32) for chunk in chunks])
            for index, (name, sample) in enumerate(type_samples(counts).items()):
                if score := scores.per_type.get(name):
                    type_sizes = shared.sizes(sample)
                    per_type[name] = by_measure(draws[:, index], score, type_sizes)
                    rare += [name] * bool(doubts_about(per_type[name]["f1"], type_sizes, units))
        doubts = doubts_about(averages[evidence.main_average][averaging.measures[-1]], sizes, units)
        method = sampling.resamples, sampling.seed, units.name, units.count
        yield Intervals(scores, *method, averages, per_type, {}, doubts, tuple(rare))


def _by_unit(counts: Counts, units: Units) -> Counts:
    unit = units.of_sentence[counts.sentence]
    return Counts(units.count, counts.types, unit, counts.cell, counts.amount)


def expanded_interval(draws: Array, sizes: Array, value: float) -> Interval:
    """Hesterberg's interval: percentiles of the draws, widened by Student's t for few units.

    `sizes` says how much each unit counts. `value` stands in where no draw is defined.
    """
    return _percentiles(draws, _tail(sizes), value)


def _tail(sizes: Array) -> float:
    return NormalDist().cdf(-standard_errors((1 + LEVEL) / 2, sizes))


def _percentiles(draws: Array, tail: float, value: float) -> Interval:
    draws = np.sort(draws)
    if not (count := int(draws.searchsorted(np.nan))):
        return value, value
    # This is numpy.quantile's default, without the 30 ms that its first call spends on imports.
    ranks = [tail * (count - 1), (1 - tail) * (count - 1)]
    low, high = np.interp(ranks, np.arange(count, dtype=float), draws[:count]).tolist()
    return low, high


def standard_errors(level: float, sizes: Array) -> float:
    """How many of the bootstrap's standard errors reach a quantile, with units of these sizes."""
    # Kish's effective number: a few long documents outweigh many short ones.
    units = max(float(sizes.sum() ** 2 / max((sizes**2).sum(), 1)), 2)
    # The Cornish-Fisher series for Student's t. Importing SciPy would take longer than scoring.
    z, freedom = NormalDist().inv_cdf(level), units - 1
    t = z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
    t += (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / (384 * freedom**3)
    return t * math.sqrt(units / freedom)


def doubts_about(interval: Interval, sizes: Array, units: Units) -> tuple[str, ...]:
    """Why an interval may be too narrow. Only the units in which something was counted help."""
    count = int(np.count_nonzero(sizes))
    if count < FEW_UNITS:
        return (
            f"Too few {units.name} have a mention ({count}) for a {LEVEL:.0%} interval, so it is "
            f"probably too narrow. It needs at least {FEW_UNITS}.",
        )
    if interval[0] == interval[1] and count < _TELLING_UNITS:
        return (
            f"The interval has no width, because all {count} {units.name} score alike. That is too "
            f"few to be sure: up to {unseen_share(count):.0%} of such {units.name} may differ.",
        )
    return ()


def bootstrap_method(resamples: int, units: str) -> str:
    return f"{LEVEL:.0%} bootstrap, {resamples:,} resamples of {units}"


def too_little_of(names: Collection[str]) -> list[str]:
    """The note under a table in which the intervals of these types or slices are doubted."""
    return [f"There is too little data to trust the intervals of {listing(names)}."] * bool(names)


def unseen_share(units: int) -> float:
    """The upper bound on how common something is that none of these units shows."""
    return float(1 - (1 - LEVEL) ** (1 / units))
