"""Checks results against the rules and guards of a release gate."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from spanscore.analysis.cost import Cost
from spanscore.analysis.resampling import Sampling
from spanscore.analysis.rules import EACH_SLICE, EACH_TYPE, REDACTION, Gates, Target
from spanscore.analysis.significance import SIGNIFICANT, holm, p_figure, p_value, points, too_few
from spanscore.analysis.statistic import SHARES, Statistic, of_average, of_main, of_types
from spanscore.errors import InputError, choose, listing, setting, warn
from spanscore.scoring.ratios import AVERAGES
from spanscore.scoring.scores import Scores, evidence_of, figure_name
from spanscore.tables import Cell, Table, Tabular, percent

if TYPE_CHECKING:
    from spanscore.analysis.comparison import Comparison
    from spanscore.analysis.redaction import Redaction

_RELATIONS = {
    ">=": (operator.ge, "at least", "under"),
    ">": (operator.gt, "above", "not above"),
    "<=": (operator.le, "at most", "over"),
    "<": (operator.lt, "below", "not below"),
}
# A figure that equals its bound is taken as equal, whatever its last bit.
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Check:
    """One `figure` of one `system`: its `value`, the `bound` in words, and whether it `passed`.

    `reason` says all that in a sentence.
    """

    system: str
    figure: str
    value: float
    bound: str
    passed: bool
    reason: str


@dataclass(frozen=True, repr=False)
class Gate(Tabular):
    """The outcome of rules and guards. It is true if all of them passed.

    Attributes:
        checks: One for each figure, with its `system`, `figure`, `value`, `bound` and `passed`.
        doubts: The guards that could not have failed, for lack of data.
    """

    checks: tuple[Check, ...]
    doubts: tuple[str, ...] = ()

    @property
    def passed(self) -> bool:
        """Whether every check passed."""
        return not self.reasons

    @property
    def reasons(self) -> list[str]:
        """A sentence for each check that failed, with the figure, its value and the bound."""
        return [check.reason for check in self.checks if not check.passed]

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints under `gate`."""
        checks = list(map(asdict, self.checks))
        doubts = {"doubts": list(self.doubts)} if self.doubts else {}
        return {"passed": self.passed, "reasons": self.reasons, "checks": checks, **doubts}

    def tables(self) -> list[Table]:
        """One table, with a row per check."""
        rows: list[list[Cell]] = [
            [c.system, c.figure, percent(c.value), c.bound, "passed" if c.passed else "FAILED"]
            for c in self.checks
        ]
        columns = ["system", "figure", "value", "must be", "outcome"]
        first = 0 if len({check.system for check in self.checks}) > 1 else 1
        title = f"Gate: {'passed' if self.passed else 'failed'}"
        return [Table(columns[first:], [row[first:] for row in rows], (), title, self.doubts)]

    def __bool__(self) -> bool:
        return self.passed


class Judged(NamedTuple):
    """A system before a gate. `redaction` is there if the gate needs it."""

    name: str
    scores: Scores
    redaction: Redaction | None = None
    cost: Cost | None = None


def gate_of_one(gates: Gates, system: Judged) -> Gate:
    return Gate(tuple(_required(gates, [system], first=0)))


def joined(outcomes: Sequence[Gate]) -> Gate:
    return Gate(tuple(check for outcome in outcomes for check in outcome.checks))


def gate_of_several(gates: Gates, systems: Sequence[Judged], comparison: Comparison) -> Gate:
    """The first system is the baseline, so the rules are for the others."""
    sampling = Sampling(comparison.resamples, comparison.seed)
    checks, doubts = list(_required(gates, systems, first=1)), []
    guarded = {name: s for target in gates.guard for name, s in _figures(target, systems).items()}
    later = range(1, len(systems))
    tests = [(name, index) for name in guarded for index in later]
    p_values = holm([p_value(guarded[name], 0, index, sampling) for name, index in tests])
    for (name, index), p in zip(tests, p_values, strict=True):
        checks.append(_no_worse(name, guarded[name], systems, index, p))
    if blind := [name for name in guarded if too_few(guarded[name], sampling, len(tests))]:
        doubts.append(
            f"{setting('guard')} cannot fail for {listing(blind)}: with so few {comparison.unit} "
            f"or resamples, no difference is significant. Use more, or {setting('require')}."
        )
    if gates.fail_if_worse:
        main = _main(systems, comparison.main)
        name = figure_name(comparison.main)
        for index, pair in zip(later, comparison.pairs, strict=False):
            checks.append(_no_worse(name, main, systems, index, pair.p_holm))
        if too_few(main, sampling, len(comparison.pairs)):
            doubts.append(
                f"{setting('fail_if_worse', True)} cannot fail: with {comparison.units:,} "
                f"{comparison.unit} and {comparison.resamples:,} resamples, no difference is "
                f"significant. Use more of them, or {setting('fail_under')}."
            )
    for doubt in doubts:
        warn(doubt)
    return Gate(tuple(checks), tuple(doubts))


def _required(gates: Gates, systems: Sequence[Judged], first: int) -> Iterator[Check]:
    if gates.fail_under is not None:
        for system in systems[first:]:
            name, value = system.scores.main
            yield _bounded(system.name, figure_name(name), value, ">=", gates.fail_under)
    for target, relation, bound in gates.require:
        for name, statistic in _figures(target, systems).items():
            for system, value in zip(systems[first:], statistic.values[first:], strict=True):
                yield _bounded(system.name, name, value, relation, bound)


def _bounded(system: str, figure: str, value: float, relation: str, bound: float) -> Check:
    holds, words, failure = _RELATIONS[relation]
    passed = holds(bound if abs(value - bound) < _ROUNDING else value, bound)
    subject = f"{system}: {figure}" if system else figure
    reason = f"{subject} is {value:.6g}, {words if passed else failure} {bound:g}."
    return Check(system, figure, value, f"{words} {percent(bound)}", passed, reason)


def _no_worse(
    figure: str, statistic: Statistic, systems: Sequence[Judged], index: int, p: float
) -> Check:
    baseline, name = systems[0].name, systems[index].name
    before, value = statistic.values[0], statistic.values[index]
    loss = value - before if statistic.is_lower_better else before - value
    passed = not (loss > 0 and p < SIGNIFICANT)
    outcome = f"worse than {baseline} by {points(loss)} of {figure}"
    outcome = f"not significantly worse than {baseline} in {figure}" if passed else outcome
    reason = (
        f"{name} is {outcome}: {value:.6g} against {before:.6g} (p = {p_figure(p)} after Holm's "
        "correction)."
    )
    bound = f"not significantly worse than {percent(before)} (p = {p_figure(p)})"
    return Check(name, figure, value, bound, passed, reason)


def _main(systems: Sequence[Judged], name: str) -> Statistic:
    if name in SHARES:
        return _figures(Target(REDACTION, name), systems)[f"{REDACTION}.{name}"]
    return of_main([system.scores for system in systems])


def _figures(target: Target, systems: Sequence[Judged]) -> dict[str, Statistic]:
    """By name. A target with nothing to measure is bad input, so that it never passes."""
    subject, measure = target
    if measure in SHARES:
        found = _leak_figures(target, [system.redaction for system in systems])
    else:
        found = _score_figures(target, [system.scores for system in systems])
    if subject == EACH_SLICE and not found:
        raise InputError(f"{target} needs slices. Name their field with {setting('by')}.")
    if subject not in (EACH_TYPE, EACH_SLICE):
        found = {subject: found[choose("type", subject, found)]}
    form = "{1} in the slice {0}" if subject == EACH_SLICE else "{0}.{1}"
    if figures := {form.format(name, measure): s for name, s in found.items() if s.has_data}:
        return figures
    raise InputError(f"{target} cannot be checked: the references have no mention that it counts.")


def _score_figures(target: Target, systems: Sequence[Scores]) -> Mapping[str, Statistic]:
    subject, measure = target
    if measure not in evidence_of(systems[0]).averaging.measures:
        raise InputError(f"{target} needs {setting('beta')}. Without it, name f1.")
    if subject in AVERAGES:
        return {subject: of_average(systems, subject, measure)}
    if subject == EACH_SLICE:
        return {name: of_main(parts, measure) for name, parts in _slices(systems).items()}
    return of_types(systems, measure)


def _leak_figures(target: Target, results: Sequence[Redaction | None]) -> Mapping[str, Statistic]:
    from spanscore.analysis.redaction import of_share, unknown_sensitive

    subject, measure = target
    systems = [result for result in results if result is not None]
    if unknown := unknown_sensitive(systems[0]):
        raise InputError(unknown)
    if subject == REDACTION:
        return {subject: of_share(systems, measure)}
    if subject == EACH_SLICE:
        return {name: of_share(parts, measure) for name, parts in _slices(systems).items()}
    types = systems[0].per_type
    return {name: of_share([s.per_type[name] for s in systems], measure) for name in types}


def _slices(systems: Sequence[Scores] | Sequence[Redaction]) -> dict[str, list[Any]]:
    shared = (name for name in systems[0].slices if all(name in s.slices for s in systems))
    return {name: [system.slices[name] for system in systems] for name in shared}
