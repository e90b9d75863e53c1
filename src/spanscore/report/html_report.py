"""One self-contained HTML file for one run or several."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from spanscore.analysis.error_analysis import ErrorAnalysis
from spanscore.protocols.evaluation import Evaluation
from spanscore.report.overview import columns_of, model_by_dataset, paired_tests
from spanscore.report.views import errors as error_views
from spanscore.report.views import scores as score_views
from spanscore.report.views.confidence import confidence_view
from spanscore.report.views.doubts import doubts_of
from spanscore.report.views.names import PublicNames
from spanscore.report.views.sentences import SentenceData
from spanscore.report.views.suspects import suspects_view
from spanscore.report.views.templates import render
from spanscore.runs.run import Run, evaluation_of, record_of, run_caveats, run_table, run_title
from spanscore.scoring.scores import evidence_of, figure_name
from spanscore.tables import Table


def render_report(
    runs: Sequence[Run],
    resamples: int = 1000,
    seed: int = 0,
    benchmarks: Sequence[Sequence[Table]] = (),
) -> str:
    """`benchmarks` holds the tables of each benchmark's summary."""
    names = PublicNames(runs)
    runs = list(map(names.run, runs))
    columns, sentences = columns_of(runs), SentenceData(names.text)
    sections: list[dict[str, Any]] = []
    audits = []
    for number, column in enumerate(columns):
        comparable: dict[int, Run] = {}
        # Of a system's seeds, the first is shown in detail and all count in the overview.
        for name, (run, *seeds) in column.systems.items():
            label = f"{name} on {column.name}" if len(columns) > 1 else name
            label += f", seed {record_of(run).seed}" if seeds else ""
            if is_comparable := not run.scores.differences(column.first.scores):
                comparable[len(sections)] = run
            errors = run.errors()
            section = _section(run, label, errors, names, resamples, seed)
            sections.append({**section, "doubts": list(map(names.text, doubts_of(run, seeds)))})
            sentences.add(
                evaluation_of(run),
                errors._values,
                name=name,
                label=label,
                groups=score_views.slice_numbers(run.scores).tolist() if run.slices else None,
                matrix=section["confusion"]["types"],
                group=number if is_comparable else None,
            )
        if audit := suspects_view(list(comparable.values()), names):
            audits.append({**audit, "runs": list(comparable)})
    title = run_title(runs[0]) if len(runs) == 1 else f"{len(runs)} runs"
    return render(
        "report.html",
        title=title + (f" on {columns[0].name}" if len(runs) > len(columns) == 1 else ""),
        overview=model_by_dataset(columns) if len(runs) > 1 else None,
        tests=list(paired_tests(columns, 10 * resamples, seed)),
        mains=score_views.on_axis(
            [section["main"] for section in sections],
            " or ".join(sorted({evidence_of(run.scores).f_name for run in runs})),
        ),
        benchmarks=[list(map(names.table, tables)) for tables in benchmarks],
        sections=sections,
        audits=audits,
        data=sentences.to_json(),
    )


def render_sentences(evaluation: Evaluation) -> str:
    """A page with nothing but the sentences and their mentions."""
    sentences = SentenceData()
    sentences.add(evaluation, {})
    return render("sentences.html", title="Sentences", data=sentences.to_json())


def _section(
    run: Run, label: str, errors: ErrorAnalysis, names: PublicNames, resamples: int, seed: int
) -> dict[str, Any]:
    scores, intervals = run.scores, run.intervals(resamples=resamples, seed=seed)
    pairing, caveats = evaluation_of(run).pairing, run_caveats(run)
    rows = score_views.type_rows(scores, intervals, pairing)
    slices = score_views.slice_rows(scores, intervals, pairing) if scores.slices else None
    notes = [note for note in run_table(run).notes[1:] if note not in (*caveats, scores.signature)]
    return {
        "label": label,
        "scores": scores,
        "match": evidence_of(scores).options.match,
        "cards": score_views.cards(scores, intervals),
        "errors_match": errors.match,
        "confidence": confidence_view(run),
        "main": score_views.main_row(label, scores, intervals),
        "method": intervals.method,
        "plot": score_views.on_axis(rows, evidence_of(scores).f_name),
        "by": slices and score_views.on_axis(slices, figure_name(scores.main.name)),
        "hidden_types": len(scores.per_type) - sum(not row.is_average for row in rows),
        "notes": list(map(names.text, notes)),
        "kinds": errors.kinds,
        "confusion": error_views.heat_map(errors),
        "slices": list(error_views.slice_tables(errors)),
        "frequent": error_views.frequent_table(errors, evaluation_of(run).gold.words is not None),
    }
