"""A release gate as the user writes it: rules to meet, and figures that must not fall back."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from spanscore.analysis.statistic import LEAKS, SHARES
from spanscore.errors import InputError, choose, quoted, setting
from spanscore.scoring.ratios import AVERAGES, MEASURES
from spanscore.settings import SWITCH, Kind, Settings, number, one_or_several, option

EACH_TYPE, EACH_SLICE, REDACTION = "each-type", "each-slice", "redaction"

_RULE = re.compile(r"(?P<target>.+?)\s*(?P<relation>[<>]=?)\s*(?P<bound>[\d.eE+-]+)", re.DOTALL)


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
    texts = one_or_several(value)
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
