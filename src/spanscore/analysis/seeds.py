"""How much a score depends on the training seed, which no test-set interval shows."""

from __future__ import annotations

import statistics
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from spanscore.analysis.comparison import check_comparable
from spanscore.errors import InputError
from spanscore.scoring.scores import Scored, Scores, evidence_of, scores_of
from spanscore.tables import Table, Tabular, percent


@dataclass(frozen=True, repr=False)
class SeedSummary(Tabular):
    """The main score of each seed in `values`, and that score's name in `measure`."""

    values: tuple[float, ...]
    measure: str = "F1"

    @property
    def mean(self) -> float:
        """The mean over the seeds."""
        return statistics.fmean(self.values)

    @property
    def standard_error(self) -> float | None:
        """The sample standard deviation over the root of n. One seed has none."""
        count = len(self.values)
        return float(statistics.stdev(self.values) / count**0.5) if count > 1 else None

    def to_dict(self) -> dict[str, Any]:
        """What `spanscore compare --seeds --json` prints."""
        return {
            "values": list(self.values),
            "mean": self.mean,
            "standard_error": self.standard_error,
        }

    def tables(self) -> list[Table]:
        """One table, of one row."""
        row = (len(self.values), percent(self.mean), percent(self.standard_error))
        note = "The standard error is over training seeds. It is not a test-set interval."
        return [Table(["seeds", f"mean {self.measure}", "standard error"], [row], notes=[note])]


def summarize_seeds(results: Iterable[Scores | Scored]) -> SeedSummary:
    """Give the mean and the standard error of one system's main score over training seeds.

    Args:
        results: A `Scores` or a `Run` for each seed, all on the same data with the same options.

    Returns:
        The `values`, their `mean` and its `standard_error`.

    Example:
        >>> gold = [["B-PER"], ["B-PER"]]
        >>> seeds = [gold, [["B-PER"], ["B-LOC"]]]
        >>> results = [spanscore.score(references=gold, predictions=tags) for tags in seeds]
        >>> spanscore.summarize_seeds(results).mean
        0.75
    """
    found = list(map(scores_of, results))
    seeds = [scores for scores in found if scores is not None]
    if not seeds or len(seeds) < len(found):
        raise InputError("Pass a list with the Scores or the run of each seed.")
    check_comparable({f"result {index}": scores for index, scores in enumerate(seeds)})
    return SeedSummary(tuple(scores.main.value for scores in seeds), evidence_of(seeds[0]).f_name)
