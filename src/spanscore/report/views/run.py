"""What the report shows of one run."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from spanscore.analysis.error_analysis import ErrorAnalysis
from spanscore.analysis.intervals import Intervals
from spanscore.analysis.pairing import Pairing
from spanscore.analysis.redaction import Redaction
from spanscore.analysis.resampling import Sampling
from spanscore.errors import collecting, counted
from spanscore.report.views import errors as error_views
from spanscore.report.views import scores as score_views
from spanscore.report.views.confidence import ConfidenceView, confidence_view
from spanscore.report.views.names import PublicNames
from spanscore.runs.run import (
    Run,
    evaluation_of,
    leaks_of,
    limit_of,
    record_of,
    run_caveats,
    run_table,
)
from spanscore.scoring.evidence import Evidence
from spanscore.scoring.scores import evidence_of, figure_name
from spanscore.tables import Table

_MATCH_SETTINGS = ("min_overlap", "overlap_of")


@dataclass(frozen=True, eq=False)
class RunView:
    """`number` is its place on the page. `other_seeds` count in the overview, without details."""

    number: int
    name: str
    label: str
    run: Run
    other_seeds: Sequence[Run]
    names: PublicNames
    sampling: Sampling

    @property
    def evidence(self) -> Evidence:
        return evidence_of(self.run.scores)

    @property
    def figure(self) -> str:
        return figure_name(self.run.scores.main.name)

    @cached_property
    def intervals(self) -> Intervals:
        with collecting(apart=True):  # its doubts are shown with the others
            return self.run.intervals(resamples=self.sampling.resamples, seed=self.sampling.seed)

    @cached_property
    def errors(self) -> ErrorAnalysis:
        return self.run.errors()

    @cached_property
    def confidence(self) -> ConfidenceView | str | None:
        return confidence_view(self.run, self.names)

    @property
    def leaks(self) -> Redaction | None:
        return leaks_of(self.run)

    @property
    def leak_tables(self) -> list[Table]:
        """Without the signature, which is folded away."""
        assert self.leaks is not None
        main, *others = self.leaks.tables()
        notes = [note for note in main.notes if note != self.leaks.signature]
        return [replace(main, title="", notes=notes), *others]

    @property
    def discontinuous(self) -> Table | None:
        return self.run.scores.tables()[1] if self.run.scores.discontinuous else None

    @property
    def conditions(self) -> list[str]:
        """The data and the settings that decide what the score means."""
        settings, split = self.evidence.settings, record_of(self.run).data.split
        details = [f"{name} {settings[name]}" for name in _MATCH_SETTINGS if name in settings]
        found = [
            split and f"{split} split",
            counted(self.evidence.size, "sentence"),
            counted(self.run.scores.micro.support, "reference"),
            f"{settings['match']} matching" + (f" ({', '.join(details)})" if details else ""),
            f"threshold {settings['threshold']}" if "threshold" in settings else "no threshold",
            settings["protocol"] != "none" and f"{settings['protocol']} protocol",
        ]
        return [condition for condition in found if condition]

    @property
    def doubts(self) -> list[str]:
        """Whatever a reader should know before trusting the score."""
        record, runs = record_of(self.run), (self.run, *self.other_seeds)
        doubts = [doubt for run in runs for doubt in run.scores.doubts]
        for outcome in (self.leaks, self.run.gate):
            doubts += () if outcome is None else outcome.doubts
        if limit := limit_of(self.run):
            doubts.append(f"A limit is set: only the first {counted(limit, 'sentence')} count.")
        if record.data.is_modified:
            doubts.append("The data's files differ from those that its publisher released.")
        if record.data.is_transformed:
            doubts.append("The test set was transformed, so this is no score on the original.")
        if record.truncated_outputs:
            doubts.append(f"{run_caveats(self.run)[0]}.")
        return list(map(self.names.text, dict.fromkeys([*doubts, *self.intervals.doubts])))

    @property
    def notes(self) -> list[str]:
        """What the terminal prints under the scores, without the main score and the signature."""
        notes = run_table(self.run).notes[1:]
        return [self.names.text(note) for note in notes if note != self.run.scores.signature]

    @property
    def cards(self) -> list[score_views.Card]:
        return score_views.cards(self.run.scores, self.intervals)

    @property
    def main_row(self) -> score_views.Row:
        return score_views.main_row(self.label, self.run.scores, self.intervals)

    @cached_property
    def type_rows(self) -> list[score_views.Row]:
        return score_views.type_rows(self.run.scores, self.intervals, self._pairing)

    @cached_property
    def slice_rows(self) -> list[score_views.Row]:
        return score_views.slice_rows(self.run.scores, self.intervals, self._pairing)

    @cached_property
    def confusion(self) -> dict[str, Any]:
        return error_views.heat_map(self.errors)

    @property
    def error_slices(self) -> list[Table]:
        return list(error_views.slice_tables(self.errors))

    @property
    def frequent(self) -> Table:
        return error_views.frequent_table(self.errors)

    @property
    def _pairing(self) -> Pairing:
        return evaluation_of(self.run).pairing
