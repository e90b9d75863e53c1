"""One run's scores: the cards at the top, and the plot of each type's and slice's interval."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from spanscore.analysis.intervals import Intervals
from spanscore.analysis.pairing import Pairing
from spanscore.annotation.arrays import Array
from spanscore.errors import counted
from spanscore.scoring.scores import Average, Scores, evidence_of, figure_name
from spanscore.scoring.slices import members
from spanscore.tables import percent, percent_range

REFERENCES, PREDICTIONS = 0, 1
_MOST_ROWS = 500


class Link(int):
    """A count of mentions, and the query that finds them. scripts/errors.js defines its keys."""

    query: dict[str, Any]

    def __new__(cls, count: int, label: str, kind: str = "errors", **query: Any) -> Link:
        link = super().__new__(cls, count)
        link.query = {"label": label, "kind": kind, **query}
        return link


class Card(NamedTuple):
    name: str
    value: str
    detail: str


class Row(NamedTuple):
    """`counts` are of the references, those not found, and the false predictions.

    `query` finds all the errors of the row.
    """

    name: str
    score: Average
    interval: tuple[float, float]
    support: int | None
    counts: tuple[Link, ...] = ()
    query: dict[str, Any] | None = None
    is_average: bool = False


def cards(scores: Scores, intervals: Intervals) -> list[Card]:
    """The main average, and the protocol's further figures."""
    evidence, micro = evidence_of(scores), scores.micro
    average, is_micro = evidence.main_average, evidence.main_average == "micro"
    main, halves = (
        getattr(scores, average),
        f"{micro.partial:,} for half credit, " * bool(micro.partial),
    )
    mean = f"the mean of {counted(len(scores.per_type), 'type')}"
    details = {
        "precision": f"{micro.tp:,} right, {halves}{micro.fp:,} false" if is_micro else mean,
        "recall": f"{micro.fn:,} of {micro.support:,} not found" if is_micro else mean,
    }
    interval = f"95% interval {percent_range(*intervals.main)}"
    return [
        Card(figure_name(scores.main.name), percent(scores.main.value), interval),
        *(Card(f"{average} {m}", percent(getattr(main, m)), text) for m, text in details.items()),
        *(Card(figure_name(name), percent(value), "") for name, value in scores.also.items()),
    ]


def main_row(name: str, scores: Scores, intervals: Intervals) -> Row:
    main = getattr(scores, evidence_of(scores).main_average)
    return Row(name, main, intervals.main, scores.micro.support)


def type_rows(scores: Scores, intervals: Intervals, pairing: Pairing) -> list[Row]:
    """The types by name, then the averages that the cards do not show."""
    evidence = evidence_of(scores)
    types, measure = pairing.references.types, evidence.averaging.measures[-1]
    counts = _counts(pairing, pairing.references.type, pairing.predictions.type, len(types))
    of_type, rows = dict(zip(types, counts, strict=True)), []
    for name, score in scores.per_type.items():
        links = _links(of_type.get(name, (0, 0, 0)), "", type=name)
        query = {"kind": "errors", "type": name} if name in of_type else None
        interval = intervals.per_type[name][measure]
        rows.append(Row(name, score, interval, score.support, links, query))
    averages = [
        Row(name, getattr(scores, name), by_measure[measure], None, is_average=True)
        for name, by_measure in intervals.averages.items()
        if rows and name != evidence.main_average
    ]
    return sorted(_listed(rows), key=lambda row: row.name) + averages


def slice_rows(scores: Scores, intervals: Intervals, pairing: Pairing) -> list[Row]:
    evidence = evidence_of(scores)
    if evidence.slicing is None:
        return []
    numbers = np.zeros(evidence.size, np.int64)
    for number, sentences in enumerate(members(evidence).values()):
        numbers[sentences] = number
    gold, predicted = (numbers[side.sentence] for side in (pairing.references, pairing.predictions))
    counts, rows = _counts(pairing, gold, predicted, len(scores.slices)), []
    for (name, part), part_counts in zip(scores.slices.items(), counts, strict=True):
        label = f"{evidence.slicing[0]}: {name}"
        links = _links(part_counts, f", {label}", group=name)
        query = {"kind": "errors", "group": name, "label": label}
        rows.append(
            main_row(name, part, intervals.slices[name])._replace(counts=links, query=query)
        )
    return weakest_first(_listed(rows))


def weakest_first(rows: Iterable[Row]) -> list[Row]:
    """Without references a score says nothing, so such rows come last."""
    return sorted(rows, key=lambda row: (not row.support, row.score.f_beta, -(row.support or 0)))


def _listed(rows: list[Row]) -> list[Row]:
    """Of too many rows, the weakest and then the largest."""
    ranked, half = weakest_first(rows), _MOST_ROWS // 2
    return ranked[:half] + sorted(ranked[half:], key=lambda row: -(row.support or 0))[:half]


def on_axis(rows: list[Row], measure: str) -> dict[str, Any]:
    """Rows with the positions of their marks, in percent of an axis that fits them."""
    values = np.array([[*row.interval, row.score.f_beta] for row in rows])
    low = min(np.floor(10 * values.min()) / 10, 0.9)
    marks = (100 * (values - low) / (1 - low)).round(2).tolist()
    return {
        "measure": measure,
        "rows": list(zip(rows, marks, strict=True)),
        "ticks": [f"{100 * value:g}" for value in np.linspace(low, 1, 3).round(3)],
        "has_counts": any(row.counts for row in rows),
    }


def _counts(pairing: Pairing, of_references: Array, of_predictions: Array, size: int) -> Array:
    """For each of `size` groups of the mentions, the three counts of a `Row`."""
    is_found, is_right = pairing.correct()
    groups = (of_references, of_references[~is_found], of_predictions[~is_right])
    return np.stack([np.bincount(group, minlength=size) for group in groups], axis=1)


def _links(counts: Iterable[int], where: str, **query: Any) -> tuple[Link, ...]:
    references, missed, false = counts
    return (
        Link(references, f"references{where}", "all", side=REFERENCES, **query),
        Link(missed, f"references not found{where}", side=REFERENCES, **query),
        Link(false, f"false predictions{where}", side=PREDICTIONS, **query),
    )
