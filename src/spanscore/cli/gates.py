"""Release gates: the result is printed, then the reason, and the command exits with 3."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from spanscore.cli.console import GateFailed
from spanscore.scoring.scores import figure_name
from spanscore.settings import SWITCH, Settings, number, option
from spanscore.tables import percent

if TYPE_CHECKING:
    from spanscore.analysis.comparison import Comparison

# A score that equals the bar passes, whatever its last bit.
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Gates(Settings):
    TITLE = "Release gates"

    fail_under: float | None = option(
        None,
        number(lambda value: 0 <= value <= 1, "lie between 0 and 1, as 0.85 for an F1 of 85"),
        "Exit with 3 if the main score is lower than this, from 0 to 1.",
    )
    fail_if_worse: bool = option(
        False, SWITCH, "Exit with 3 if a later system is significantly worse than the first."
    )

    def of_score(self, subject: str, figure: str, value: float) -> list[str]:
        if self.fail_under is None or value >= self.fail_under - _ROUNDING:
            return []
        return [f"{subject}: {figure_name(figure)} is {value:.6g}, under {self.fail_under:g}."]

    def doubts_about(self, comparison: Comparison) -> tuple[str, ...]:
        if not self.fail_if_worse or comparison._can_tell:
            return ()
        return (
            f"--fail-if-worse cannot fail: with {comparison.units:,} {comparison.unit} and "
            f"{comparison.resamples:,} resamples, no difference is significant. Use more of "
            "them, or --fail-under.",
        )

    def of_comparison(self, comparison: Comparison) -> list[str]:
        """The first system is the baseline, so the bar is for the others."""
        later = comparison.systems[1:]
        reasons = [why for own in later for why in self.of_score(own.name, comparison.main, own.f1)]
        return reasons + [
            f"{pair.b} is worse than {pair.a} by {percent(pair.difference)} points "
            f"(p = {pair.p_holm:.4f} after Holm's correction)."
            for pair in (comparison.worse if self.fail_if_worse else ())
        ]

    def to_dict(self, reasons: Sequence[str]) -> dict[str, Any]:
        return {"gate": {"passed": not reasons, "reasons": list(reasons)}} if self.stated else {}


def stop_for(reasons: Sequence[str]) -> None:
    if reasons:
        sys.stdout.flush()
        raise GateFailed(" ".join(reasons))
