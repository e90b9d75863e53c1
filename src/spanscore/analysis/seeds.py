"""How much a score depends on the training seed, which no test-set interval shows."""

from __future__ import annotations

import statistics
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from spanscore.analysis.comparison import check_comparable
from spanscore.errors import InputError
from spanscore.scoring.scores import Scores, evidence_of
from spanscore.tables import Table, Tabular, percent


@dataclass(frozen=True, repr=False)
class SeedSummary(Tabular):
    values: tuple[float, ...]
    measure: str = "F1"

    @property
    def mean(self) -> float:
        return statistics.fmean(self.values)

    @property
    def standard_error(self) -> float | None:
        """The sample standard deviation over the root of n. One seed has none."""
        count = len(self.values)
        return float(statistics.stdev(self.values) / count**0.5) if count > 1 else None

    def to_dict(self) -> dict[str, Any]:
        return {
            "values": list(self.values),
            "mean": self.mean,
            "standard_error": self.standard_error,
        }

    def tables(self) -> list[Table]:
        row = (len(self.values), percent(self.mean), percent(self.standard_error))
        note = "The standard error is over training seeds. It is not a test-set interval."
        return [Table(["seeds", f"mean {self.measure}", "standard error"], [row], notes=[note])]


def summarize_seeds(results: Iterable[Any]) -> SeedSummary:
    """The mean and standard error of the main score of one system's `Scores` or runs."""
    scores = {f"result {i}": getattr(result, "scores", result) for i, result in enumerate(results)}
    if not scores or not all(isinstance(result, Scores) for result in scores.values()):
        raise InputError("Pass a list with the Scores or the run of each seed.")
    check_comparable(scores)
    values = tuple(result.main.value for result in scores.values())
    return SeedSummary(values, evidence_of(scores["result 0"]).f_name)
