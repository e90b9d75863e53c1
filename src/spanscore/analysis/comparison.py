"""Whether the differences between systems on one test set are more than chance."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from itertools import combinations
from typing import TYPE_CHECKING, Any

from spanscore.analysis.cost import Cost, cost_table
from spanscore.analysis.intervals import LEVEL, Interval, doubts_about, expanded_interval
from spanscore.analysis.resampling import Sampling
from spanscore.analysis.significance import POWER, SIGNIFICANT, Pair, p_figure, points, tested_pairs
from spanscore.analysis.statistic import SHARES, Statistic, of_main
from spanscore.errors import InputError, at_least, listing, setting
from spanscore.scoring.scores import FORMAT, Score, Scores, evidence_of, figure_name
from spanscore.tables import Cell, Table, Tabular, percent, percent_range

if TYPE_CHECKING:
    import pandas as pd

    from spanscore.analysis.gates import Gate
    from spanscore.analysis.redaction import Redaction

_INTERVAL = f"{LEVEL:.0%} interval"
_PAIR_COLUMNS = ("a", "b", "a - b", _INTERVAL, "p", "p (Holm)")
_ABSENT = Score(0, 0, 0, 0, 0, 0)


@dataclass(frozen=True)
class System:
    """A system's `name`, and in `f1` the figure that `Comparison.main` names, with its interval."""

    name: str
    f1: float
    interval: Interval
    per_type: Mapping[str, Score] = field(default_factory=dict, compare=False, repr=False)


@dataclass(frozen=True, repr=False)
class Comparison(Tabular):
    """Two or more systems on one test set, with a paired test for each pair.

    Attributes:
        systems: Each system's `name`, main score (`f1`) and `interval`.
        pairs: Each pair's `difference`, `interval`, `p_value`, `p_holm`, `verdict`, `detectable`
            and `per_type`.
        main: The name of the figure that is compared, such as `"micro_f1"`.
        resamples: How many resamples each interval and each test drew.
        seed: The seed of the draws.
        unit: What was resampled: `"documents"` or `"sentences"`.
        units: How many of those the test set has.
        signature: How the first system was scored.
        slices: The comparison within each slice.
        doubts: Everything that is doubtful about the systems, the gate and the intervals.
        support: The number of reference mentions.
        redaction: If leaks were compared, the comparison of each share, such as `"mention_leak"`.
        gate: The outcome of the rules and guards, if any were given.
        interval_doubts: Those of the doubts that say why an interval may be too narrow.
        costs: The time and the tokens of each system that is a run, by its name.
    """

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
    redaction: Mapping[str, Comparison] = field(default_factory=dict)
    gate: Gate | None = None
    interval_doubts: tuple[str, ...] = ()
    costs: Mapping[str, Cost] = field(default_factory=dict, compare=False)

    @property
    def worse(self) -> list[Pair]:
        """The pairs in which a later system is significantly worse than the first."""
        first = (pair for pair in self.pairs if pair.a == self.systems[0].name)
        sign = -1 if self.main in SHARES else 1
        return [pair for pair in first if sign * pair.difference > 0 and pair.p_holm < SIGNIFICANT]

    def to_dict(self) -> dict[str, Any]:
        """What `spanscore compare --json` prints."""
        plain = ("main", "resamples", "seed", "unit", "units", "signature", "support")
        optional = {
            "doubts": list(self.doubts),
            "slices": {name: part.to_dict() for name, part in self.slices.items()},
            "redaction": {name: part.to_dict() for name, part in self.redaction.items()},
            "gate": None if self.gate is None else self.gate.to_dict(),
            "costs": {name: cost.to_dict() for name, cost in self.costs.items()},
        }
        figure = "value" if self.main in SHARES else "f1"
        return {
            "format": FORMAT,
            "systems": [
                {"name": system.name, figure: system.f1, "interval": list(system.interval)}
                for system in self.systems
            ],
            "pairs": [asdict(pair) | {"interval": list(pair.interval)} for pair in self.pairs],
            **{name: getattr(self, name) for name in plain},
            **{name: value for name, value in optional.items() if value},
        }

    def to_pandas(self) -> pd.DataFrame:
        """A row per pair, with the keys of `to_dict()`. The interval is `low` and `high`."""
        import pandas as pd

        frame = pd.DataFrame(map(asdict, self.pairs)).drop(columns="per_type")
        at = list(frame.columns).index("interval")
        low, high = zip(*frame.pop("interval"), strict=True)
        frame.insert(at, "high", high)
        frame.insert(at, "low", low)
        return frame.astype({"detectable": float, "units_for_one_point": "Int64"})

    def tables(self) -> list[Table]:
        """The systems, the pairs, and then any breakdowns. The verdicts are the last notes."""
        systems = [[s.name, percent(s.f1), percent_range(*s.interval)] for s in self.systems]
        method = (
            f"Paired bootstrap and two-sided randomization test: {self.resamples:,} resamples of "
            f"{self.units:,} {self.unit}, seed {self.seed}."
        )
        notes = [method, self.signature, *filter(None, map(self._power_note, self.pairs))]
        leaks = self.redaction.get("mention_leak") if self.main not in SHARES else None
        costs = [(s.name, s.f1, self.costs.get(s.name)) for s in self.systems]
        breakdowns = (
            self._type_table(),
            self._slice_table(),
            self._redaction_table(),
            cost_table(figure_name(self.main), costs),
            *((leaks._type_table(), leaks._slice_table()) if leaks else ()),
            *(() if self.gate is None else self.gate.tables()),
        )
        tables = [
            Table(
                ["system", figure_name(self.main), _INTERVAL], systems, notes=self.interval_doubts
            ),
            Table(_PAIR_COLUMNS, list(map(_pair_row, self.pairs)), notes=notes),
            *(table for table in breakdowns if table and table.rows),
        ]
        verdicts = (pair.verdict for pair in (*self.pairs, *(leaks.pairs if leaks else ())))
        return [*tables[:-1], replace(tables[-1], notes=[*tables[-1].notes, *verdicts])]

    def _power_note(self, pair: Pair) -> str | None:
        if pair.detectable is None:
            return None
        needed = f"{pair.units_for_one_point:,} {self.unit}"
        if self.unit not in ("sentences", "documents"):  # nobody can collect a frame's groups
            needed = f"{(pair.units_for_one_point or 0) / self.units:,.2f} times this test set"
        return (
            f"Between {pair.a} and {pair.b}, this test set detects {points(pair.detectable)} with "
            f"{POWER:.0%} power. One point needs about {needed}."
        )

    def _redaction_table(self) -> Table:
        rows: list[list[Cell]] = []
        for name, part in self.redaction.items():
            values = {system.name: percent(system.f1) for system in part.systems}
            for pair in part.pairs:
                a, b, *tested = _pair_row(pair)
                rows.append([figure_name(name), a, b, values[pair.a], values[pair.b], *tested])
        columns = ["figure", "a", "b", "share of a", "share of b", *_PAIR_COLUMNS[2:]]
        return Table(columns, rows, title="Redaction")

    def _type_table(self) -> Table:
        if self.main in SHARES:
            leaks = [
                [name, pair.a, pair.b, percent(difference, signed=True)]
                for pair in self.pairs
                for name, difference in pair.per_type.items()
            ]
            return Table(["type", "a", "b", "a - b"], leaks, title="Mention leak by type")
        per_type = {system.name: system.per_type for system in self.systems}
        rows: list[list[Cell]] = []
        for pair in self.pairs:
            for name, difference in pair.per_type.items():
                a, b = (per_type[system].get(name, _ABSENT) for system in (pair.a, pair.b))
                gaps = a.precision - b.precision, a.recall - b.recall, difference
                cells = [percent(gap, signed=True) for gap in gaps]
                rows.append([name, pair.a, pair.b, *cells, a.support])
        f_name = figure_name(self.main).split()[-1]
        columns = ["type", "a", "b", "precision", "recall", f_name, "support"]
        return Table(columns, rows, title="By type, a - b")

    def _slice_table(self) -> Table:
        rows = [
            [name, *_pair_row(pair), part.support]
            for name, part in self.slices.items()
            for pair in part.pairs
        ]
        note = "p is corrected within each slice, and not for the number of slices."
        title = "Mention leak by slice" if self.main in SHARES else "By slice"
        return Table(["slice", *_PAIR_COLUMNS, "support"], rows, title=title, notes=[note])


def _pair_row(pair: Pair) -> list[Cell]:
    difference = percent(pair.difference, signed=True), percent_range(*pair.interval, signed=True)
    return [pair.a, pair.b, *difference, p_figure(pair.p_value), p_figure(pair.p_holm)]


def check_comparable(systems: Mapping[str, Scores]) -> None:
    (first_name, first), *others = systems.items()
    for name, scores in others:
        if found := first.differences(scores):
            raise InputError(
                f"{first_name} and {name} are not comparable: they differ in {listing(found)}. "
                "Score them on the same data with the same options."
            )
        if bool(evidence_of(first).groups) != bool(evidence_of(scores).groups):
            raise InputError(
                f"Only one of {first_name} and {name} was counted shard by shard. Give compare "
                "their paths, and it scores both in the same way."
            )
        if evidence_of(first).groups and evidence_of(first).slicing != evidence_of(scores).slicing:
            raise InputError(
                f"{first_name} and {name} are sliced differently. Score both frames with the same "
                f"{setting('by')}."
            )


def compare_scores(
    systems: Mapping[str, Scores], sampling: Sampling, first_only: bool = False
) -> Comparison:
    """Tests every pair or, with `first_only`, the first system against each of the others.

    Its doubts are those about the size of the test set.
    """
    check_comparable(systems)
    scores = list(systems.values())
    first = scores[0]
    evidence = evidence_of(first)
    statistic = of_main(scores)
    result = compare_statistic(first.main.name, statistic, list(systems), sampling, first_only)

    slices = {}
    if all(evidence_of(system).slicing == evidence.slicing for system in scores):
        for value in first.slices:
            parts = {name: s.slices[value] for name, s in zip(systems, scores, strict=True)}
            slices[value] = compare_scores(parts, sampling, first_only)
    elif all(system.slices for system in scores):
        raise InputError(f"The systems' records differ in the field that {setting('by')} names.")
    return replace(
        result,
        systems=tuple(replace(s, per_type=dict(systems[s.name].per_type)) for s in result.systems),
        pairs=tuple(
            replace(pair, per_type=_type_differences(systems[pair.a], systems[pair.b]))
            for pair in result.pairs
        ),
        signature=first.signature,
        slices=slices,
        support=first.micro.support,
    )


def compare_leaks(systems: Mapping[str, Redaction], sampling: Sampling, name: str) -> Comparison:
    """In one share. The leak of mentions is also compared per type and per slice."""
    from spanscore.analysis.redaction import MAIN, check_same_sensitive, of_share

    results, first = list(systems.values()), next(iter(systems.values()))
    check_same_sensitive(results)
    result = compare_statistic(name, of_share(results, name), list(systems), sampling, False)
    result = replace(result, signature=first.signature, support=first.mentions.sensitive)
    if name != MAIN:
        return replace(result, doubts=(), interval_doubts=())

    def per_type(pair: Pair) -> dict[str, float]:
        a, b = systems[pair.a].per_type, systems[pair.b].per_type
        return {kind: a[kind].mention_leak - b[kind].mention_leak for kind in a}

    slices = {
        value: compare_leaks({n: s.slices[value] for n, s in systems.items()}, sampling, name)
        for value in first.slices
        if all(value in system.slices for system in results)
    }
    pairs = tuple(replace(pair, per_type=per_type(pair)) for pair in result.pairs)
    return replace(result, pairs=pairs, slices=slices)


def compare_statistic(
    figure: str, statistic: Statistic, names: list[str], sampling: Sampling, first_only: bool
) -> Comparison:
    at_least("resamples", sampling.resamples, 1)
    draws, units = statistic.draws(sampling.resamples, sampling.seed), statistic.units
    systems, doubts = [], {}
    for name, value, sample, column in zip(
        names, statistic.values, statistic.samples, draws.T, strict=True
    ):
        sizes = units.sizes(sample)
        systems.append(System(name, value, expanded_interval(column, sizes, value)))
        doubts[name] = doubts_about(systems[-1].interval, sizes, units)
    indices = [(a, b) for a, b in combinations(range(len(names)), 2) if a == 0 or not first_only]
    pairs = tested_pairs(figure_name(figure), statistic, names, indices, draws, sampling)
    return Comparison(
        tuple(systems),
        tuple(pairs),
        figure,
        sampling.resamples,
        sampling.seed,
        units.name,
        units.count,
        signature="",
        doubts=_once_if_shared(doubts),
        interval_doubts=_once_if_shared(doubts),
    )


def _once_if_shared(doubts: Mapping[str, tuple[str, ...]]) -> tuple[str, ...]:
    if len(distinct := set(doubts.values())) == 1:
        return distinct.pop()
    return tuple(f"{name}: {doubt}" for name, found in doubts.items() for doubt in found)


def _type_differences(a: Scores, b: Scores) -> dict[str, float]:
    return {
        name: a.per_type.get(name, _ABSENT).f_beta - b.per_type.get(name, _ABSENT).f_beta
        for name in sorted({*a.per_type, *b.per_type})
    }
