"""The report's opening: the doubts, and then the answers, in words."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from spanscore.analysis.calibration import curve_columns, threshold_figure
from spanscore.analysis.comparison import Comparison
from spanscore.analysis.redaction import Redaction
from spanscore.errors import counted
from spanscore.report.views.confidence import ConfidenceView
from spanscore.report.views.run import RunView
from spanscore.report.views.scores import Row, weakest_first
from spanscore.tables import percent, percent_range

_MOST_DESCRIBED = 3
_MOST_VERDICTS = 5
_TELLING_SUPPORT = 30
_LEAST_GAIN = 0.00005  # which two decimals of a percentage can show
_ON_DEV = "Choose a threshold on dev data, and then apply it to the test data."
_KINDS = {
    "wrong_type": "a wrong type",
    "wrong_boundary": "a wrong boundary",
    "wrong_both": "a wrong type and boundary",
    "missed": "a missed mention",
    "spurious": "a spurious mention",
}


class Finding(NamedTuple):
    """A sentence, which is about one `run` if it has one.

    It may lead on: by a `query` of the error browser, to a `part` of the page, or to a `command`.
    """

    text: str
    run: RunView | None = None
    query: dict[str, Any] | None = None
    part: str | None = None
    command: str | None = None
    is_alarming: bool = False


def doubts_of(views: Sequence[RunView], others: Iterable[str]) -> dict[str, list[str]]:
    """Each doubt once, with the runs that have it unless all do. `others` may repeat some."""
    doubts: dict[str, list[str]] = {}
    for view in views:
        for doubt in view.doubts:
            doubts.setdefault(doubt, []).append(view.label)
    further = [doubt for doubt in others if not doubt.endswith(tuple(doubts))]
    return {doubt: [] for doubt in further} | {
        doubt: labels if len(labels) < len(views) else [] for doubt, labels in doubts.items()
    }


def findings_of(
    columns: Sequence[Sequence[RunView]], comparisons: dict[str, Comparison]
) -> dict[str, list[Finding]]:
    """By topic. Of many runs, each has its gate, but only the best on a dataset is described."""
    views = [view for column in columns for view in column]
    gates = list(map(_gate, views))
    if len(views) > _MOST_DESCRIBED:
        best = [max(column, key=lambda view: view.run.scores.main.value) for column in columns]
        views = best if len(best) <= _MOST_DESCRIBED else []
    topics: dict[str, Iterable[Finding | None]] = {
        "Gate": gates,
        "Comparison": _verdicts(comparisons, names_dataset=len(columns) > 1),
        "Leaks": map(_leaks, views),
        "Weakest slice": map(_weakest_slice, views),
        "Weakest type": map(_weakest_type, views),
        "Errors": map(_commonest_error, views),
        "Threshold": map(_threshold, views),
    }
    found = {topic: list(filter(None, findings)) for topic, findings in topics.items()}
    return {topic: findings for topic, findings in found.items() if findings}


def _verdicts(comparisons: dict[str, Comparison], names_dataset: bool) -> Iterator[Finding]:
    """The best system against its nearest rivals."""
    for dataset, of_scores in comparisons.items():
        for comparison in (of_scores, *of_scores.redaction.values()):
            choose = max if comparison is of_scores else min  # of leaks, fewer are better
            best = choose(comparison.systems, key=lambda system: system.f1).name
            pairs = [pair for pair in comparison.pairs if best in (pair.a, pair.b)]
            for pair in sorted(pairs, key=lambda pair: abs(pair.difference))[:_MOST_VERDICTS]:
                yield Finding(f"On {dataset}, {pair.verdict}" if names_dataset else pair.verdict)


def _gate(view: RunView) -> Finding | None:
    if (gate := view.run.gate) is None:
        return None
    reasons = [
        f"{check.figure} is {percent(check.value)}, and must be {check.bound}"
        for check in gate.checks
        if not check.passed
    ]
    more = len(reasons) - _MOST_DESCRIBED
    listed = "; ".join(reasons[:_MOST_DESCRIBED]) + (f"; and {more} more" if more > 0 else "")
    outcome = f"Failed: {listed}." if reasons else "Passed."
    return Finding(outcome, view, part=f"gate-{view.number}", is_alarming=not gate.passed)


def _leaks(view: RunView) -> Finding | None:
    if (leaks := view.leaks) is None:
        return None
    mentions, documents = leaks.mentions, leaks.documents
    text = f"None of {counted(mentions.sensitive, 'sensitive mention')} stays readable."
    if mentions.leaked:
        text = (
            f"{mentions.leaked:,} of {counted(mentions.sensitive, 'sensitive mention')} can be "
            f"read, wholly or in part, in {counted(documents.leaked, 'document')}."
        )
    return Finding(text, view, part=f"leaks-{view.number}")


def _weakest_slice(view: RunView) -> Finding | None:
    field = view.evidence.slicing[0] if view.evidence.slicing else ""
    return _weakest(view, view.slice_rows, f"{field} = ", view.figure)


def _weakest_type(view: RunView) -> Finding | None:
    rows = [row for row in view.type_rows if not row.is_average]
    return _weakest(view, rows, "", view.evidence.f_name)


def _weakest(view: RunView, rows: list[Row], prefix: str, figure: str) -> Finding | None:
    def described(row: Row) -> str:
        score = f"{figure} {percent(row.score.f_beta)} {percent_range(*row.interval)}"
        return f"{prefix}{row.name}, with {score} on {counted(row.support or 0, 'reference')}."

    ranked = [row for row in weakest_first(rows) if row.support]
    if len(ranked) < 2 or ranked[0].score.f_beta == 1:
        return None
    text = described(ranked[0])
    telling = [row for row in ranked if (row.support or 0) >= _TELLING_SUPPORT]
    if len(telling) > 1 and telling[0] is not ranked[0]:
        text += f" Of those with {_TELLING_SUPPORT} or more, it is {described(telling[0])}"
    return Finding(text, view, ranked[0].query)


def _commonest_error(view: RunView) -> Finding:
    counts = {kind: view.errors.kinds[kind] for kind in _KINDS}
    if not (total := sum(counts.values())):
        return Finding("There is no error.", view)
    kind = max(counts, key=counts.__getitem__)
    text = f"The commonest is {_KINDS[kind]}: {counts[kind]:,} of {total:,} errors."
    return Finding(text if total > 1 else f"There is one: {_KINDS[kind]}.", view, {"kind": kind})


def _threshold(view: RunView) -> Finding | None:
    if not isinstance(confidence := view.confidence, ConfidenceView):
        return None
    if view.leaks:  # the best F1 may well leak more
        return _threshold_for_leaks(view, view.leaks, confidence)
    figure, part = f"micro {view.evidence.f_name}", f"confidence-{view.number}"
    gain = confidence.best_score - view.run.scores.micro.f_beta
    if gain < _LEAST_GAIN:
        return Finding(f"No other threshold for all types raises {figure}.", view, part=part)
    text = f"{confidence.best} would raise {figure} by {percent(gain)} points here. {_ON_DEV}"
    return Finding(text, view, part=part, command=f"{confidence.command} {confidence.best}")


def _threshold_for_leaks(
    view: RunView, leaks: Redaction, confidence: ConfidenceView
) -> Finding | None:
    if (choice := leaks.choice) is None:
        return None
    if choice.threshold is None:
        return Finding(choice.verdict, view, is_alarming=True)
    shown = threshold_figure(choice.threshold, curve_columns(confidence.calibration)["threshold"])
    text = f"{shown} is the highest that meets the target for leaks here. {_ON_DEV}"
    flags = [shown, "--redaction", *(f"--sensitive={name}" for name in leaks.sensitive or ())]
    command = f"{confidence.command} {shlex.join(flags)}"
    return Finding(text, view, part=f"leaks-{view.number}", command=command)
