"""One self-contained HTML file for one run or several."""

from __future__ import annotations

from collections.abc import Sequence

from spanscore.analysis.masking import Leak
from spanscore.analysis.resampling import Sampling
from spanscore.errors import collecting
from spanscore.evaluation.evaluation import Evaluation
from spanscore.report.overview import Column, columns_of, costs_of, model_by_dataset, paired_test
from spanscore.report.views.names import PublicNames
from spanscore.report.views.run import RunView
from spanscore.report.views.sentences import SentenceData
from spanscore.report.views.summary import doubts_of, findings_of
from spanscore.report.views.suspects import suspects_view
from spanscore.report.views.templates import render
from spanscore.runs.run import Run, evaluation_of, record_of, run_title, without_text
from spanscore.tables import Table


def render_report(
    runs: Sequence[Run],
    resamples: int = 1000,
    seed: int = 0,
    benchmarks: Sequence[Sequence[Table]] = (),
    warnings: Sequence[str] = (),
) -> str:
    """`benchmarks` holds each benchmark's summary, and `warnings` those from loading the runs."""
    has_text = not any(run.hides_text for run in runs)
    runs = runs if has_text else list(map(without_text, runs))
    names = PublicNames(runs)
    runs = list(map(names.run, runs))
    columns = columns_of(runs)
    by_column = _views(columns, names, Sampling(resamples, seed))
    views = [view for column in by_column for view in column]
    with collecting(apart=True):  # a comparison keeps its doubts
        tests = [test for column in columns if (test := paired_test(column, 10 * resamples, seed))]
    comparisons = {test.dataset: test.comparison for test in tests}
    others = list(map(names.warning, warnings))
    others += [names.text(doubt) for test in tests for doubt in test.comparison.doubts]
    sentences, audits = SentenceData(names.text), []
    for number, column_views in enumerate(by_column if has_text else ()):
        first = column_views[0].run.scores
        comparable = [view for view in column_views if not view.run.scores.differences(first)]
        for view in column_views:
            _add_sentences(sentences, view, number if view in comparable else None)
        if audit := suspects_view([view.run for view in comparable], names):
            audits.append({**audit, "runs": [view.number for view in comparable]})
    title = run_title(runs[0]) if len(runs) == 1 else f"{len(runs)} runs"
    has_matrix = len(columns) > 1 or len(runs) > len(views)
    return render(
        "report.html",
        title=title + (f" on {columns[0].name}" if len(runs) > len(columns) == 1 else ""),
        has_shared_conditions=all(view.conditions == views[0].conditions for view in views),
        doubts=doubts_of(views, others),
        findings=findings_of(by_column, comparisons),
        matrix=model_by_dataset(columns) if has_matrix else None,
        tests=tests,
        costs={column.name: table for column in columns if (table := costs_of(column))},
        has_text=has_text,
        benchmarks=[list(map(names.table, tables)) for tables in benchmarks],
        views=views,
        audits=audits,
        data=sentences.to_json(),
    )


def render_sentences(evaluation: Evaluation) -> str:
    """A page with nothing but the sentences and their mentions."""
    sentences = SentenceData()
    sentences.add(evaluation, evaluation.errors())
    return render("sentences.html", title="Sentences", leaks=None, data=sentences.to_json())


def render_leaks(leaks: Sequence[Leak]) -> str:
    """A page with nothing but what stays readable."""
    return render("sentences.html", title="Leaks", leaks=leaks, data=SentenceData().to_json())


def _views(
    columns: Sequence[Column], names: PublicNames, sampling: Sampling
) -> list[list[RunView]]:
    """Of a system's seeds, the first is shown in detail."""
    by_column: list[list[RunView]] = []
    for column in columns:
        first, views = sum(map(len, by_column)), []
        for number, (name, (run, *seeds)) in enumerate(column.systems.items(), first):
            label = f"{name} on {column.name}" if len(columns) > 1 else name
            label += f", seed {record_of(run).seed}" if seeds else ""
            views.append(RunView(number, name, label, run, seeds, names, sampling))
        by_column.append(views)
    return by_column


def _add_sentences(sentences: SentenceData, view: RunView, group: int | None) -> None:
    """Runs of one `group` can be set against each other."""
    slicing = view.evidence.slicing
    sentences.add(
        evaluation_of(view.run),
        view.errors,
        slicing and slicing[1],
        name=view.name,
        label=view.label,
        matrix=view.confusion["types"],
        group=group,
    )
