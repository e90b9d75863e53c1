"""One run's scores: the cards at the top, and the plot of each type's and slice's interval."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from spanscore.analysis.intervals import Intervals
from spanscore.analysis.pairing import Pairing
from spanscore.annotation.arrays import Array
from spanscore.errors import counted
from spanscore.report.views.links import PREDICTIONS, REFERENCES, Link
from spanscore.scoring.options import UNTYPED_MATCHES
from spanscore.scoring.scores import Average, Scores, evidence_of, figure_name
from spanscore.scoring.slices import members
from spanscore.tables import percent, percent_range

_MOST_ROWS = 200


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
    micro, match = scores.micro, evidence_of(scores).options.match
    halves = f"{micro.partial:,} for half credit, " if match == "partial" else ""
    found = [
        Card(
            figure_name(scores.main.name),
            percent(scores.main.value),
            f"95% interval {percent_range(*intervals.main)}",
        ),
        Card(
            "micro precision",
            percent(scores.precision),
            f"{micro.tp:,} right, {halves}{micro.fp:,} false",
        ),
        Card(
            "micro recall", percent(scores.recall), f"{micro.fn:,} of {micro.support:,} not found"
        ),
    ]
    if match in UNTYPED_MATCHES:
        return [*found, Card("matching", match, "types are ignored")]
    other = "micro" if evidence_of(scores).main_average == "macro" else "macro"
    types = counted(len(scores.per_type), "type")
    found.append(
        Card(f"{other} {evidence_of(scores).f_name}", percent(getattr(scores, other).f_beta), types)
    )
    return found if match == "exact" else [*found, Card("matching", match, "")]


def main_row(name: str, scores: Scores, intervals: Intervals) -> Row:
    main = getattr(scores, evidence_of(scores).main_average)
    return Row(name, main, intervals.main, scores.micro.support)


def type_rows(scores: Scores, intervals: Intervals, pairing: Pairing) -> list[Row]:
    """The most frequent types by name, then the averages."""
    types, measure = pairing.references.types, evidence_of(scores).averaging.measures[-1]
    counts = _counts(pairing, pairing.references.type, pairing.predictions.type, len(types))
    of_type = dict(zip(types, counts, strict=True))
    frequent = sorted(scores.per_type, key=lambda name: -scores.per_type[name].support)
    rows = []
    for name in sorted(frequent[:_MOST_ROWS]):
        score, links = scores.per_type[name], _links(of_type.get(name, (0, 0, 0)), "", type=name)
        query = {"kind": "errors", "type": name} if name in of_type else None
        rows.append(
            Row(name, score, intervals.per_type[name][measure], score.support, links, query)
        )
    for name, own in intervals.averages.items():
        row = Row(name, getattr(scores, name), own[measure], None, is_average=True)
        if name == "micro":
            rows.append(
                row._replace(support=scores.micro.support, counts=_links(counts.sum(0), ""))
            )
        elif scores.per_type:
            rows.append(row)
    return rows


def slice_rows(scores: Scores, intervals: Intervals, pairing: Pairing) -> list[Row]:
    """The largest slices, in the order of `slice_numbers`."""
    assert evidence_of(scores).slicing is not None
    numbers = slice_numbers(scores)
    sides = (numbers[side.sentence] for side in (pairing.references, pairing.predictions))
    counts, rows = _counts(pairing, next(sides), next(sides), len(scores.slices)), []
    for number, (name, own) in enumerate(list(scores.slices.items())[:_MOST_ROWS]):
        label = f"{evidence_of(scores).slicing[0]}: {name}"
        row = main_row(name, own, intervals.slices[name])
        query = {"kind": "errors", "group": number, "label": label}
        rows.append(
            row._replace(counts=_links(counts[number], f", {label}", group=number), query=query)
        )
    return rows


def slice_numbers(scores: Scores) -> Array:
    numbers = np.zeros(evidence_of(scores).size, np.int64)
    for number, sentences in enumerate(members(evidence_of(scores)).values()):
        numbers[sentences] = number
    return numbers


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
    return np.stack([np.bincount(own, minlength=size) for own in groups], axis=1)


def _links(counts: Iterable[int], where: str, **query: Any) -> tuple[Link, ...]:
    references, missed, false = counts
    return (
        Link(references, f"references{where}", "all", side=REFERENCES, **query),
        Link(missed, f"references not found{where}", side=REFERENCES, **query),
        Link(false, f"false predictions{where}", side=PREDICTIONS, **query),
    )
