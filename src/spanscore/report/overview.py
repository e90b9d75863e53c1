"""Several runs side by side: systems in rows, and datasets in columns."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from spanscore.analysis.comparison import Comparison, compare_leaks, compare_scores
from spanscore.analysis.cost import cost_table
from spanscore.analysis.redaction import MAIN
from spanscore.analysis.resampling import Sampling
from spanscore.analysis.seeds import SeedSummary
from spanscore.errors import listing
from spanscore.report.views.names import last_parts
from spanscore.runs.run import Run, leaks_of, record_of
from spanscore.scoring.scores import figure_name
from spanscore.tables import Cell, Figure, Table, percent

_MOST_COMPARED = 6


@dataclass
class Column:
    """Runs that may stand under one heading, by system. A system has several if it has seeds."""

    name: str
    first: Run
    systems: dict[str, list[Run]] = field(default_factory=lambda: defaultdict(list))


class PairedTest(NamedTuple):
    """`method` has the routine notes on `pairs`. `breakdowns` are by type and by slice."""

    dataset: str
    comparison: Comparison
    pairs: Table
    method: Sequence[str]
    breakdowns: list[Table]


def columns_of(runs: Sequence[Run]) -> list[Column]:
    """Runs that are not comparable never share a column, even on a dataset of one name."""
    columns: list[Column] = []
    folders = last_parts(str(run.folder) for run in runs if run.folder)
    for run in runs:
        namesakes = [column for column in columns if column.first.dataset == run.dataset]
        cell, benchmark = record_of(run).cell, _benchmark_of(run)
        # Each seed of a permutation has its own test set, but a benchmark's cells belong together.
        fitting = (
            column
            for column in namesakes
            if (benchmark and benchmark == _benchmark_of(column.first))
            or not column.first.scores.differences(run.scores)
        )
        column = next(fitting, None)
        if column is None:
            suffix = f" ({len(namesakes) + 1})" if namesakes else ""
            columns.append(column := Column(run.dataset + suffix, run))
        name = f"{run.model}, {cell.setting}" if cell else run.model
        earlier = column.systems.get(name)
        if earlier and not (benchmark and benchmark == _benchmark_of(earlier[0])):
            mark = benchmark[:6] if benchmark else folders.get(str(run.folder))
            name = f"{name} ({mark or len(column.systems) + 1})"
        if cell and cell in [record_of(other).cell for other in column.systems.get(name, ())]:
            continue  # a copy of a cell is not a further seed
        column.systems[name].append(run)
    return columns


def model_by_dataset(columns: Sequence[Column]) -> Table:
    def cell(runs: Sequence[Run]) -> Figure:
        if not runs:
            return percent(None)
        summary = SeedSummary(tuple(run.scores.main.value for run in runs))
        spread = f" ± {percent(summary.standard_error)}" if len(runs) > 1 else ""
        return Figure(percent(summary.mean) + spread, summary.mean)

    systems = list(dict.fromkeys(name for column in columns for name in column.systems))
    rows: list[list[Cell]] = [
        [name, *(cell(c.systems.get(name, ())) for c in columns)] for name in systems
    ]
    notes = []
    if any(len(runs) > 1 for column in columns for runs in column.systems.values()):
        notes.append("± is the standard error over seeds, not a test-set interval.")
    for column in columns:
        original = next(other for other in columns if other.first.dataset == column.first.dataset)
        if original is not column:
            differences = ", ".join(original.first.scores.differences(column.first.scores))
            notes.append(f"{column.name} is not comparable with {original.name}: {differences}.")
    headings = [
        f"{column.name}, {figure_name(column.first.scores.main.name)}" for column in columns
    ]
    return Table(["model", *headings], rows, notes=notes)


def costs_of(column: Column) -> Table | None:
    """Each system's time and cost beside its score. Of several seeds, those of the first."""
    rows = [(name, run.scores.main.value, run.cost) for name, (run, *_) in column.systems.items()]
    return cost_table(figure_name(column.first.scores.main.name), rows)


def paired_test(column: Column, resamples: int, seed: int) -> PairedTest | None:
    """Of the systems that have one run each."""
    alone = {name: runs[0].scores for name, runs in column.systems.items() if len(runs) == 1}
    systems = {name: s for name, s in alone.items() if not s.differences(column.first.scores)}
    if len(systems) < 2:
        return None
    notes = []
    if are_many := len(systems) > _MOST_COMPARED:
        systems = dict(sorted(systems.items(), key=lambda item: -item[1].main.value))
        notes.append(
            f"With {len(systems)} models, each is tested against the best. The best was "
            "chosen on this data, which flatters it."
        )
    if untested := [name for name in column.systems if name not in systems]:
        notes.append(f"Not tested, since they have several seeds: {listing(untested)}.")
    comparison = compare_scores(systems, Sampling(resamples, seed), are_many)
    leaks = {name: found for name in systems if (found := leaks_of(column.systems[name][0]))}
    if len(leaks) == len(systems) and len({found.sensitive for found in leaks.values()}) == 1:
        of_leaks = compare_leaks(leaks, Sampling(resamples, seed), MAIN)
        comparison = replace(comparison, redaction={MAIN: of_leaks})
    tested = (comparison, *comparison.redaction.values())
    said_elsewhere = {comparison.signature, *(pair.verdict for c in tested for pair in c.pairs)}
    pairs, *breakdowns = (
        replace(table, notes=[note for note in table.notes if note not in said_elsewhere])
        for table in comparison.tables()[1:]
    )
    return PairedTest(column.name, comparison, replace(pairs, notes=notes), pairs.notes, breakdowns)


def _benchmark_of(run: Run) -> str | None:
    return cell.benchmark if (cell := record_of(run).cell) else None
