"""Whether the differences between systems on one test set are more than chance."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import combinations
from typing import Any

import numpy as np

from spanscore.analysis.resampling import LEVEL, Resampler, Units, percentile_interval
from spanscore.annotation.arrays import Array
from spanscore.errors import InputError, at_least, listing, setting
from spanscore.scoring.scores import FORMAT, Scores, evidence_of, figure_name
from spanscore.scoring.slices import members
from spanscore.tables import Figure, Table, Tabular, percent, percent_range

# Rounding must not turn a tie into a smaller difference, which would make p too small.
_TIE = 1e-12
_SIGNIFICANT = 0.05


@dataclass(frozen=True)
class System:
    """`f1` is the main score, which `Comparison.main` names."""

    name: str
    f1: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class Pair:
    """`difference` is a minus b. `p_holm` corrects `p_value` for the number of pairs."""

    a: str
    b: str
    difference: float
    interval: tuple[float, float]
    p_value: float
    p_holm: float


@dataclass(frozen=True, repr=False)
class Comparison(Tabular):
    systems: tuple[System, ...]
    pairs: tuple[Pair, ...]
    main: str
    resamples: int
    seed: int
    unit: str
    units: int
    signature: str
    slices: Mapping[str, Comparison] = field(default_factory=dict)
    doubts: tuple[str, ...] = ()
    support: int = 0

    @property
    def worse(self) -> list[Pair]:
        """The pairs in which a later system is significantly worse than the first."""
        first = (pair for pair in self.pairs if pair.a == self.systems[0].name)
        return [pair for pair in first if pair.difference > 0 and pair.p_holm < _SIGNIFICANT]

    @property
    def _can_tell(self) -> bool:
        """Whether any difference could be significant. Two of the trades tie with no trade."""
        least = max(0.5 ** (self.units - 1), 1 / (1 + self.resamples))
        return least * len(self.pairs) < _SIGNIFICANT

    def to_dict(self) -> dict[str, Any]:
        values = asdict(replace(self, slices={}))
        del values["slices"], values["doubts"]
        values |= {"doubts": list(self.doubts)} if self.doubts else {}
        if self.slices:
            values["slices"] = {name: own.to_dict() for name, own in self.slices.items()}
        for key in ("systems", "pairs"):
            values[key] = [{**item, "interval": list(item["interval"])} for item in values[key]]
        return {"format": FORMAT, **values}

    def tables(self) -> list[Table]:
        def p(value: float) -> Figure:
            return Figure(f"{value:.4f}" if value >= 0.00005 else f"{value:.1e}", value)

        interval = f"{LEVEL:.0%} interval"
        systems = [[s.name, percent(s.f1), percent_range(*s.interval)] for s in self.systems]
        pairs = [
            [
                x.a,
                x.b,
                percent(x.difference, True),
                percent_range(*x.interval, True),
                p(x.p_value),
                p(x.p_holm),
            ]
            for x in self.pairs
        ]
        method = (
            f"Paired bootstrap and two-sided randomization test: {self.resamples:,} resamples of "
            f"{self.units:,} {self.unit}, seed {self.seed}."
        )
        columns = ["a", "b", "a - b", interval, "p", "p (Holm)"]
        return [
            Table(["system", figure_name(self.main), interval], systems),
            Table(columns, pairs, notes=[method, self.signature]),
            *([self._slice_table()] if self.slices else []),
        ]

    def _slice_table(self) -> Table:
        tables = {name: own.tables()[1] for name, own in self.slices.items()}
        rows = [
            [name, *row, self.slices[name].support]
            for name, table in tables.items()
            for row in table.rows
        ]
        columns = ["slice", *next(iter(tables.values())).columns, "support"]
        note = "p is corrected within each slice, and not for the number of slices."
        return Table(columns, rows, title="By slice", notes=[note])


def check_comparable(systems: Mapping[str, Scores]) -> None:
    (first_name, first), *others = systems.items()
    for name, scores in others:
        if found := first.differences(scores):
            raise InputError(
                f"{first_name} and {name} are not comparable: they differ in {listing(found)}. "
                "Score them on the same data with the same options."
            )


def compare_scores(
    systems: Mapping[str, Scores],
    resamples: int,
    seed: int,
    documents: Iterable[Any] | None,
    first_only: bool = False,
) -> Comparison:
    """Tests every pair or, with `first_only`, the first system against each of the others."""
    resamples, seed = at_least("resamples", resamples, 1), at_least("seed", seed, 0)
    check_comparable(systems)
    names, scores = list(systems), list(systems.values())
    units, average = (
        Units.of(evidence_of(scores[0]).size, documents),
        evidence_of(scores[0]).main_average,
    )

    def f1(resampler: Resampler, sums: Array) -> Array:
        return np.array(getattr(resampler.averaging, average)(sums)[..., -1])

    def p_value(a: int, b: int) -> float:
        pair = Resampler([scores[a], scores[b]], units, typed=average != "micro")
        observed = abs(np.diff(f1(pair, pair.observed))) - _TIE
        swapped = (abs(np.diff(f1(pair, sums))) for sums in pair.swapped(resamples, seed))
        return (1 + sum(int((chunk >= observed).sum()) for chunk in swapped)) / (1 + resamples)

    together = Resampler(scores, units, typed=average != "micro")
    draws = np.concatenate([f1(together, sums) for sums in together.bootstrap(resamples, seed)])
    values = [system.main.value for system in scores]
    indices = [(a, b) for a, b in combinations(range(len(names)), 2) if a == 0 or not first_only]
    p_values = [p_value(a, b) for a, b in indices]
    slices = {}
    if all(evidence_of(own).slicing == evidence_of(scores[0]).slicing for own in scores):
        for value, sentences in members(evidence_of(scores[0])).items():
            parts = {name: own.slices[value] for name, own in systems.items()}
            slices[value] = compare_scores(
                parts, resamples, seed, units.within(sentences), first_only
            )
    elif all(own.slices for own in scores):
        raise InputError(f"The systems' records differ in the field that {setting('by')} names.")
    return Comparison(
        tuple(map(System, names, values, map(percentile_interval, draws.T))),
        tuple(
            Pair(
                names[a],
                names[b],
                values[a] - values[b],
                percentile_interval(draws[:, a] - draws[:, b]),
                p,
                corrected,
            )
            for (a, b), p, corrected in zip(indices, p_values, holm(p_values), strict=True)
        ),
        scores[0].main.name,
        resamples,
        seed,
        units.name,
        units.count,
        scores[0].signature,
        slices,
        tuple(f"{name}: {doubt}" for name, own in systems.items() for doubt in own.doubts),
        scores[0].micro.support,
    )


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values, kind="stable")
    scaled = np.array(p_values)[order] * np.arange(len(order), 0, -1)
    return list(np.minimum(np.maximum.accumulate(scaled), 1)[np.argsort(order)].tolist())
