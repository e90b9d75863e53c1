"""Judging a result for a release: its leaks, its gate, and whether it may show text."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from spanscore.analysis.resampling import Sampling
from spanscore.analysis.rules import Gates
from spanscore.analysis.statistic import LEAKS
from spanscore.errors import choose
from spanscore.evaluation.plan import sensitive_option
from spanscore.runs.run import Run, run_title, with_outcomes, without_text
from spanscore.settings import SHARE, SWITCH, Kind, Settings, option


def _leak_targets(name: str, value: Any) -> dict[str, float]:
    targets = value if isinstance(value, Mapping) else {"mention_leak": value}
    return {choose("leak", key, LEAKS, name): SHARE.check(name, targets[key]) for key in targets}


@dataclass(frozen=True)
class Decisions(Settings):
    TITLE = "Redaction"

    redaction: bool = option(
        False, SWITCH, "Take the predictions as masks, and measure what stays readable."
    )
    sensitive: tuple[str, ...] | None = sensitive_option()
    leak_target: Mapping[str, float] | None = option(
        None,
        Kind("float | Mapping[str, float]", _leak_targets, "X|MAP"),
        "Find the highest threshold at which at most this share of mentions leaks. Other leaks "
        "are named, as in character_leak=0.01,document_leak=0.05.",
    )
    no_text: bool = option(
        False, SWITCH, "Keep every token and mention of the data out of results and messages."
    )
    gates: Gates = Gates()
    sampling: Sampling = Sampling()

    @property
    def measures_leaks(self) -> bool:
        """The options that are about leaks need no `redaction` beside them."""
        is_asked = self.redaction or self.sensitive is not None or self.leak_target is not None
        return is_asked or self.gates.needs_redaction


RULES = Gates.group().only("require", "fail_under")
DECISIONS = (Decisions.group(), RULES)


def decided(run: Run, decisions: Decisions) -> Run:
    """The run with the leaks and the gate that were asked for. Each of its parts must pass."""
    run = without_text(run) if decisions.no_text else run
    if not (decisions.measures_leaks or decisions.gates.stated):
        return run
    from spanscore.analysis.gates import Judged, gate_of_one, joined

    if run.parts:
        parts = {name: decided(part, decisions) for name, part in run.parts.items()}
        outcomes = [part.gate for part in parts.values() if part.gate is not None]
        return replace(run, parts=parts, gate=joined(outcomes) if outcomes else None)
    leaks = None
    if decisions.measures_leaks:
        leaks = run.redaction(sensitive=decisions.sensitive, **decisions.sampling.stated_values())
    if leaks and decisions.leak_target is not None:
        leaks = replace(leaks, choice=leaks.threshold_for(**decisions.leak_target))
    system = Judged(run_title(run), run.scores, leaks)
    outcome = gate_of_one(decisions.gates, system) if decisions.gates.stated else None
    return with_outcomes(run, leaks, outcome)
