"""The paired test of one figure, what it could have found, and its outcome in plain words."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from spanscore.analysis.intervals import FEW_UNITS, Interval, expanded_interval, standard_errors
from spanscore.analysis.resampling import Sampling
from spanscore.analysis.statistic import Statistic
from spanscore.annotation.arrays import Array
from spanscore.tables import Figure, percent

SIGNIFICANT = 0.05
POWER = 0.8

# Rounding must not turn a tie into a smaller difference, which would make p too small.
_TIE = 1e-12
_POINT = 0.01
# Six differing units can be significant, and a test set has six 80% of the time if it expects this.
_LEAST_DIFFERING = 8


@dataclass(frozen=True)
class Pair:
    """Two systems, `a` and `b`, by name. Differences are a minus b, as shares from 0 to 1.

    Attributes:
        difference: In the main score.
        interval: The 95% interval of that difference.
        p_value: Of the two-sided paired randomization test.
        p_holm: `p_value`, corrected for the number of pairs. Under 0.05 it is significant.
        verdict: One sentence that says which system is better, or why that is not known.
        detectable: The least difference that this test set finds four times in five. It is `None`
            if the systems never differ, or if no difference could be significant.
        units_for_one_point: About how many sentences or documents a difference of 0.01 needs.
        per_type: The difference for each type.
    """

    a: str
    b: str
    difference: float
    interval: Interval
    p_value: float
    p_holm: float
    verdict: str = ""
    detectable: float | None = None
    units_for_one_point: int | None = None
    per_type: Mapping[str, float] = field(default_factory=dict, hash=False)


def tested_pairs(
    figure: str,
    statistic: Statistic,
    names: Sequence[str],
    indices: Sequence[tuple[int, int]],
    draws: Array,
    sampling: Sampling,
) -> list[Pair]:
    """`draws` are the statistic's, and `figure` is its name in the verdicts."""
    p_values = [p_value(statistic, a, b, sampling) for a, b in indices]
    pairs = []
    for (a, b), p, corrected in zip(indices, p_values, holm(p_values), strict=True):
        difference, gaps = statistic.values[a] - statistic.values[b], draws[:, a] - draws[:, b]
        sizes = statistic.units.sizes(statistic.samples[a], statistic.samples[b])
        interval = expanded_interval(gaps, sizes, difference)
        pair = Pair(names[a], names[b], difference, interval, p, corrected)
        differing = statistic.resampler([a, b]).differing_units()
        lacking = too_few(statistic, sampling, len(indices))
        if differing and not lacking:
            pair = _with_power(pair, gaps, sizes, differing, len(indices))
        if not lacking and np.count_nonzero(sizes) < FEW_UNITS:
            lacking = statistic.units.name
        pairs.append(replace(pair, verdict=_verdict(pair, figure, statistic, differing, lacking)))
    return pairs


def p_value(statistic: Statistic, a: int, b: int, sampling: Sampling) -> float:
    """Two-sided, from trading the systems' units. Ties count as at least as extreme."""

    def gap(sums: Array) -> Array:
        return np.abs(np.diff(statistic.of(sums, sums)))

    resampler = statistic.resampler([a, b])
    observed = gap(resampler.observed) - _TIE
    chunks = resampler.swapped(sampling.resamples, sampling.seed)
    smaller = sum(int((gap(sums) < observed).sum()) for sums in chunks)
    return (1 + sampling.resamples - smaller) / (1 + sampling.resamples)


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values, kind="stable")
    scaled = np.array(p_values)[order] * np.arange(len(order), 0, -1)
    return list(np.minimum(np.maximum.accumulate(scaled), 1)[np.argsort(order)].tolist())


def too_few(statistic: Statistic, sampling: Sampling, tests: int) -> str | None:
    """The units or "resamples", if with so few no difference could be significant."""
    units = np.count_nonzero(statistic.units.sizes(*statistic.samples))
    if 0.5 ** (units - 1) * tests >= SIGNIFICANT:  # two of the trades tie with no trade
        return statistic.units.name
    return "resamples" if tests / (1 + sampling.resamples) >= SIGNIFICANT else None


def p_figure(value: float) -> Figure:
    return Figure(f"{value:.4f}" if value >= 0.00005 else f"{value:.1e}", value)


def points(difference: float) -> str:
    shown = percent(abs(difference))
    return f"{shown if float(shown) or not difference else 'under 0.01'} points"


def _with_power(pair: Pair, gaps: Array, sizes: Array, differing: int, tests: int) -> Pair:
    """For systems that disagree as often as these two do."""
    gaps = gaps[~np.isnan(gaps)]
    if not len(gaps) or (error := float(gaps.std())) < _TIE:
        return pair

    def reach(sizes: Array) -> float:
        return standard_errors(1 - SIGNIFICANT / tests / 2, sizes) + standard_errors(POWER, sizes)

    detectable = reach(sizes) * error * math.sqrt(max(_LEAST_DIFFERING / differing, 1))
    needed = len(sizes) * (detectable / _POINT) ** 2
    # Student's t widens less on a larger test set.
    if needed > len(sizes) and len(sizes) < 100:
        needed *= (reach(np.tile(sizes, min(round(needed / len(sizes)), 100))) / reach(sizes)) ** 2
    rounded = int(float(f"{max(needed, FEW_UNITS):.2g}"))
    return replace(pair, detectable=detectable, units_for_one_point=rounded)


def _verdict(
    pair: Pair, figure: str, statistic: Statistic, differing: int, lacking: str | None
) -> str:
    """Where the interval and the test disagree, the test decides: it is exact at any size."""
    is_a_ahead = (pair.difference > 0) != statistic.is_lower_better
    ahead, behind = (pair.a, pair.b) if is_a_ahead else (pair.b, pair.a)
    margin, p = f"{points(pair.difference)} of {figure}", f"p = {p_figure(pair.p_holm)}"
    includes_zero = pair.interval[0] <= 0 <= pair.interval[1]
    if pair.p_holm < SIGNIFICANT:
        although = "; the interval includes zero, but the test decides" * includes_zero
        return f"{ahead} is better than {behind} by {margin} ({p}){although}."
    standing = f"{ahead} leads {behind} by {margin}"
    if abs(pair.difference) < _TIE:
        standing = f"{pair.a} and {pair.b} have the same {figure}"
    if lacking:
        return f"{standing}, but there are too few {lacking} to tell."
    if not differing or abs(pair.difference) < _TIE:
        return f"{standing}, so any difference between them could be chance ({p})."
    although = "; the interval leaves out zero, but the test decides" * (not includes_zero)
    return f"{standing}, but this could be chance ({p}){although}."
