"""Bootstrap confidence intervals: how much a score depends on this test set."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from spanscore.analysis.resampling import LEVEL, Resampler, Units, percentile_interval
from spanscore.annotation.arrays import Array
from spanscore.errors import InputError, at_least, quoted
from spanscore.scoring.counts import FN, FP
from spanscore.scoring.scores import Scored, Scores, evidence_of, scores_of
from spanscore.scoring.slices import members
from spanscore.tables import Cell, Table, Tabular, percent, percent_range

Interval = tuple[float, float]
ByMeasure = Mapping[str, Interval]

_AVERAGES = ("micro", "macro", "weighted")


@dataclass(frozen=True, repr=False)
class Intervals(Tabular):
    """95% percentile intervals, by average or type and then by measure, such as "f1"."""

    scores: Scores
    resamples: int
    seed: int
    unit: str
    units: int
    averages: Mapping[str, ByMeasure]
    per_type: Mapping[str, ByMeasure]
    slices: Mapping[str, Intervals] = field(default_factory=dict)

    @property
    def main(self) -> Interval:
        return self.averages[evidence_of(self.scores).main_average][
            evidence_of(self.scores).averaging.measures[-1]
        ]

    @property
    def method(self) -> str:
        return f"{LEVEL:.0%} bootstrap, {self.resamples:,} resamples of {self.units:,} {self.unit}"

    def to_dict(self) -> dict[str, Any]:
        def lists(named: Mapping[str, ByMeasure]) -> dict[str, Any]:
            return {name: {m: list(pair) for m, pair in own.items()} for name, own in named.items()}

        method = {name: getattr(self, name) for name in ("resamples", "seed", "unit", "units")}
        per_type = {"per_type": lists(self.per_type)} if self.per_type else {}
        return {
            "level": LEVEL,
            **method,
            "main": list(self.main),
            **lists(self.averages),
            **per_type,
        }

    def tables(self) -> list[Table]:
        def row(name: str, score: object, intervals: ByMeasure) -> list[Cell]:
            cells = [(percent(getattr(score, m)), percent_range(*intervals[m])) for m in intervals]
            return [name, *(cell for pair in cells for cell in pair)]

        scores = self.scores
        table = Table(
            [
                "type",
                *(cell for name in evidence_of(scores).headings for cell in (name, "interval")),
            ],
            [row(name, scores.per_type[name], own) for name, own in self.per_type.items()],
            [row(name, getattr(scores, name), own) for name, own in self.averages.items()],
            title=f"Intervals ({self.method})",
        )
        return [table]


def confidence_intervals(
    scores: Scores | Scored,
    *,
    resamples: int = 1000,
    seed: int = 0,
    documents: Sequence[Any] | None = None,
) -> Intervals:
    """Intervals for every score of a result or a run, from `resamples` draws with `seed`.

    With an id per sentence in `documents`, those are resampled; a run brings its own.
    """
    if (own := scores_of(scores)) is None:
        raise InputError(f"Pass Scores or a run, not {quoted(scores)}.")
    documents = getattr(scores, "documents", None) if documents is None else documents
    return bootstrap(own, resamples, seed, documents, main_only=False)


def bootstrap(
    scores: Scores, resamples: int, seed: int, documents: Sequence[Any] | None, main_only: bool
) -> Intervals:
    resamples, seed = at_least("resamples", resamples, 1), at_least("seed", seed, 0)
    units = Units.of(evidence_of(scores).size, documents)
    wanted = [evidence_of(scores).main_average] if main_only else _AVERAGES
    draws: dict[str, list[Array]] = {name: [] for name in wanted}
    type_draws: list[Array] = []
    # Micro scores are drawn apart, so that asking for more does not move their interval.
    for typed in {name != "micro" for name in wanted}:
        resampler = Resampler([scores], units, typed)
        for sums in resampler.bootstrap(resamples, seed):
            for name in wanted:
                if (name != "micro") == typed:
                    draws[name].append(getattr(resampler.averaging, name)(sums[:, 0]))
            if typed and not main_only:
                ratios = resampler.averaging.per_type(sums[:, 0])
                defined = _defined(sums[:, 0])[..., : ratios.shape[-1]]
                type_draws.append(np.where(defined, ratios, np.nan).astype(np.float32))

    def by_measure(values: Array, score: object) -> ByMeasure:
        defined = [column[~np.isnan(column)] for column in values.T]
        return {
            measure: percentile_interval(own) if len(own) else (getattr(score, measure),) * 2
            for measure, own in zip(evidence_of(scores).averaging.measures, defined, strict=True)
        }

    averages = {n: by_measure(np.concatenate(draws[n]), getattr(scores, n)) for n in wanted}
    per_type = {}
    if type_draws:
        values, shown = np.concatenate(type_draws), scores.per_type
        per_type = {
            name: by_measure(values[:, index], shown[name])
            for index, name in enumerate(evidence_of(scores).listed_counts.types)
            if name in shown
        }
    slices = {
        name: bootstrap(scores.slices[name], resamples, seed, units.within(sentences), main_only)
        for name, sentences in members(evidence_of(scores)).items()
    }
    return Intervals(scores, resamples, seed, units.name, units.count, averages, per_type, slices)


def _defined(outcomes: Array) -> Array:
    """A resample without a type says nothing about that type, so it is left out of its interval."""
    every = outcomes.sum(axis=-1)
    wholes = [every - outcomes[..., FN], every - outcomes[..., FP], every, every]
    return np.stack(wholes, axis=-1) > 0
