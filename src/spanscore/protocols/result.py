"""A scored run: what the runner returns, and what commands and reports start from."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from spanscore.analysis.error_analysis import ErrorAnalysis
from spanscore.analysis.intervals import Intervals, bootstrap
from spanscore.core.errors import InputError, counted, listing
from spanscore.core.scores import Scores, figure_name, pooled
from spanscore.core.table import Cell, Table, Tabular, percent, percent_range
from spanscore.protocols.evaluation import Evaluation


@dataclass(frozen=True, eq=False, repr=False)
class Run(Tabular):
    """One system on one dataset or, with `parts`, on several, whose scores are then pooled.

    `record` is what `result.json` holds under `run`. `folder` is `None` if nothing was written.
    """

    scores: Scores
    record: Mapping[str, Any]
    folder: Path | None = None
    parts: Mapping[str, Run] = field(default_factory=dict)
    documents: Sequence[str | None] | None = None
    _load_evaluation: Callable[[], Evaluation] | None = None
    _training_mentions: frozenset[str] | None = None

    @property
    def dataset(self) -> str:
        return str(self.record.get("data", {}).get("name", ""))

    @property
    def model(self) -> str:
        return str(self.record.get("model", {}).get("name", ""))

    def intervals(self, *, resamples: int = 1000, seed: int = 0) -> Intervals:
        """Bootstrap intervals for every score, over documents where they are known."""
        return bootstrap(self.scores, resamples, seed, self.documents, main_only=False)

    def errors(self) -> ErrorAnalysis:
        return self._evaluation.errors(self._training_mentions)

    def to_dict(self) -> dict[str, Any]:
        return {**self.scores.to_dict(), "run": dict(self.record)}

    def tables(self) -> list[Table]:
        return [across_datasets(list(self.parts.values()))] if self.parts else [run_table(self)]

    @cached_property
    def _evaluation(self) -> Evaluation:
        if self._load_evaluation is None:
            raise InputError(f"This run covers {listing(self.parts)}. Use one of its .parts.")
        return self._load_evaluation()


def combine(runs: Sequence[Run], folder: Path | None) -> Run:
    if len(runs) == 1:
        return runs[0]
    parts = {run.dataset: run for run in runs}
    record = {"model": runs[0].record.get("model", {}), "datasets": list(parts)}
    return Run(pooled([run.scores for run in runs]), record, folder, parts)


def run_title(run: Run) -> str:
    data = run.record.get("data", {})
    details = [data.get("split"), data.get("limit") and f"first {data['limit']:,}"]
    details.append(data.get("modified") and "modified data")
    known = ", ".join(filter(None, details))
    return f"{run.model} on {run.dataset}" + (f" ({known})" if known else "")


def run_table(run: Run, intervals: Intervals | None = None) -> Table:
    (table,), scores = run.scores.tables(), run.scores
    main = f"{figure_name(scores.main.name)} {percent(scores.main.value)}"
    notes = [f"{main} {percent_range(*intervals.main)} ({intervals.method})" if intervals else main]
    if shared := run.record.get("shared_types"):
        notes.append(
            f"{figure_name(scores.main.name)} {percent(shared['value'])} over the shared types "
            f"alone ({listing(shared['types'])})"
        )
    if mapping := scores._evidence.options.prediction_map:
        pairs = (f"{old} -> {new or '(dropped)'}" for old, new in mapping)
        notes.append(f"predicted types mapped: {listing(pairs, 40)}")
    if truncated := (run.record.get("usage") or {}).get("truncated_outputs"):
        notes.append(f"{counted(truncated, 'output')} cut off at the token limit")
    for side, repair in (("predictions", "repair"), ("references", "repair_references")):
        if count := scores.repairs[side]:
            fate = "discarded" if getattr(scores._evidence.options, repair) == "discard" else "kept"
            notes.append(f"{counted(count, 'ill-formed mention')} in the {side}, {fate}")
    return Table(table.columns, table.rows, table.totals, run_title(run), [*notes, *table.notes])


def across_datasets(runs: Sequence[Run]) -> Table:
    """A row per corpus and per language of several corpora, then the pooled score and the mean."""

    def pooled_row(name: str, group: Sequence[Run]) -> list[Cell]:
        tp, fp, fn, partial = (
            sum(getattr(run.scores.micro, count) for run in group)
            for count in ("tp", "fp", "fn", "partial")
        )
        credit, sizes = tp + partial / 2, (tp + partial + fp, tp + partial + fn)
        ratios = [credit / size if size else 0.0 for size in (*sizes, sum(sizes) / 2)]
        mean = sum(run.scores.main.value for run in group) / len(group)
        return [
            name,
            language(group[0]) if len(group) < len(runs) else "",
            *map(percent, ratios),
            percent(mean),
            sizes[1],
        ]

    def language(run: Run) -> str:
        return str(run.record.get("data", {}).get("language") or "")

    groups: dict[str, list[Run]] = {}
    for run in runs:
        groups.setdefault(language(run), []).append(run)
    rows = []
    for name, group in sorted(groups.items()):
        rows += [pooled_row(run.dataset, [run]) for run in group]
        if name and 1 < len(group) < len(runs):
            rows.append(pooled_row(f"all {name}", group))
    mains = sorted({figure_name(run.scores.main.name) for run in runs})
    total = pooled_row(f"all {len(runs)}", runs)
    columns = ["dataset", "language", "precision", "recall", "micro F1", "main score", "support"]
    if not any(groups):
        columns, total, *rows = ([row[0], *row[2:]] for row in (columns, total, *rows))  # type: ignore[assignment]
    note = (
        f"Pooled micro F1 {total[-3]}; mean over the datasets {total[-2]} ({' or '.join(mains)})."
    )
    return Table(columns, rows, [total], "All datasets", [note])
