"""Release gates: rules that a result must meet, and figures in which it must not fall back."""

from __future__ import annotations

import operator
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from spanscore.analysis.cost import Cost
from spanscore.analysis.resampling import Sampling
from spanscore.analysis.significance import SIGNIFICANT, holm, p_figure, p_value, points, too_few
from spanscore.analysis.statistic import (
    AVERAGES,
    LEAKS,
    SHARES,
    Statistic,
    of_average,
    of_main,
    of_types,
)
from spanscore.errors import InputError, choose, listing, quoted, setting, warn
from spanscore.scoring.ratios import MEASURES
from spanscore.scoring.scores import Scores, evidence_of, figure_name
from spanscore.settings import SWITCH, Kind, Settings, number, option
from spanscore.tables import Cell, Table, Tabular, percent

if TYPE_CHECKING:
    from spanscore.analysis.comparison import Comparison
    from spanscore.analysis.redaction import Redaction

EACH_TYPE, EACH_SLICE, REDACTION = "each-type", "each-slice", "redaction"

_RULE = re.compile(r"(?P<target>.+?)\s*(?P<relation>[<>]=?)\s*(?P<bound>[\d.eE+-]+)", re.DOTALL)
_RELATIONS = {
    ">=": (operator.ge, "at least", "under"),
    ">": (operator.gt, "above", "not above"),
    "<=": (operator.le, "at most", "over"),
    "<": (operator.lt, "below", "not below"),
}
# A figure that equals its bound is taken as equal, whatever its last bit.
_ROUNDING = 1e-12


class Target(NamedTuple):
    """The figures that a rule or a guard is about, such as `each-type` and `recall`."""

    subject: str
    measure: str

    def __str__(self) -> str:
        return f"{self.subject}.{self.measure}"


class Rule(NamedTuple):
    target: Target
    relation: str
    bound: float


def _target(name: str, text: str) -> Target:
    subject, _, measure = text.strip().rpartition(".")
    if not subject or re.search(r"[<>=]", measure) or measure.isdecimal():
        raise InputError(
            f"{setting(name)}: {quoted(text)} is not a figure. Write one such as PER.recall, "
            "macro.f1 or redaction.mention_leak."
        )
    of_scores = (*MEASURES, "f_beta")
    of_subject = {REDACTION: SHARES, EACH_SLICE: (*of_scores, *SHARES)}
    known = of_scores if subject in AVERAGES else of_subject.get(subject, (*of_scores, *LEAKS))
    return Target(subject, choose(f"figure of {subject}", measure.lower(), known))


def _rule(name: str, text: str) -> Rule:
    if not (found := _RULE.fullmatch(text.strip())):
        raise InputError(
            f"{setting(name)}: {quoted(text)} is not a rule. Write one such as 'PER.recall>=0.95', "
            "with the quotes, or a shell takes > for a redirection."
        )
    if not re.fullmatch(r"\d*\.?\d+([eE]-?\d+)?", found["bound"]) or float(found["bound"]) > 1:
        raise InputError(
            f"{setting(name)}: the bound in {quoted(text)} must lie between 0 and 1, as 0.95 for "
            "95 percent."
        )
    return Rule(_target(name, found["target"]), found["relation"], float(found["bound"]))


def _texts(name: str, value: Any) -> list[str]:
    texts = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    if not all(isinstance(text, str) for text in texts):
        raise InputError(f"{setting(name)} must be a text or a list of texts, not {quoted(value)}.")
    return list(dict.fromkeys(texts))


def _rules(name: str, value: Any) -> tuple[Rule, ...]:
    return tuple(_rule(name, text) for text in _texts(name, value))


def _targets(name: str, value: Any) -> tuple[Target, ...]:
    return tuple(_target(name, text) for text in _texts(name, value))


@dataclass(frozen=True)
class Gates(Settings):
    TITLE = "Release gates"

    require: tuple[Rule, ...] = option(
        (),
        Kind("str | Iterable[str]", _rules, "RULE"),
        "A rule that must hold, such as 'PER.recall>=0.95'. There may be several.",
    )
    fail_under: float | None = option(
        None,
        number(lambda value: 0 <= value <= 1, "lie between 0 and 1, as 0.85 for an F1 of 85"),
        "Fail if the main score is lower than this, from 0 to 1.",
    )
    guard: tuple[Target, ...] = option(
        (),
        Kind("str | Iterable[str]", _targets, "FIGURE"),
        "Fail if a later system is significantly worse than the first in this figure, such as "
        "PER.recall. There may be several.",
    )
    fail_if_worse: bool = option(False, SWITCH, "The same for the main score.")

    @property
    def needs_redaction(self) -> bool:
        return bool(self._measures & set(SHARES))

    @property
    def needs_scores(self) -> bool:
        return bool(self._measures - set(SHARES)) or self.fail_under is not None

    @property
    def _measures(self) -> set[str]:
        return {target.measure for target in (*self.guard, *(rule.target for rule in self.require))}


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
