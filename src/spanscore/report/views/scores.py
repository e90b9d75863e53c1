"""One run's scores: the cards at the top, and the plot of each type's interval."""

from __future__ import annotations

from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from spanscore.analysis.intervals import Intervals
from spanscore.analysis.pairing import Pairing
from spanscore.errors import counted
from spanscore.report.views.links import PREDICTIONS, REFERENCES, Link
from spanscore.scoring.options import UNTYPED_MATCHES
from spanscore.scoring.scores import Average, Scores, figure_name
from spanscore.tables import percent, percent_range

_MOST_TYPE_ROWS = 200


class Card(NamedTuple):
    name: str
    value: str
    detail: str


class Row(NamedTuple):
    """`errors` are the references that were not found and the false predictions."""

    name: str
    score: Average
    interval: tuple[float, float]
    errors: tuple[Link, Link] | None = None
    is_average: bool = False


def cards(scores: Scores, intervals: Intervals) -> list[Card]:
    micro, match = scores.micro, scores._evidence.options.match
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
    other = "micro" if scores._evidence.main_average == "macro" else "macro"
    types = counted(len(scores.per_type), "type")
    found.append(Card(f"{other} F1", percent(getattr(scores, other).f1), types))
    return found if match == "exact" else [*found, Card("matching", match, "")]


def main_row(name: str, scores: Scores, intervals: Intervals) -> Row:
    return Row(name, getattr(scores, scores._evidence.main_average), intervals.main)


def type_rows(scores: Scores, intervals: Intervals, pairing: Pairing) -> list[Row]:
    """The most frequent types by name, then the averages."""
    sides = (pairing.references, pairing.predictions)
    wrong = [
        Counter(side.types[index] for index in side.type[~is_right].tolist())
        for side, is_right in zip(sides, pairing.correct(), strict=True)
    ]

    def errors(name: str | None) -> tuple[Link, Link]:
        missed, false = (own.total() if name is None else own[name] for own in wrong)
        return (
            Link(missed, "references not found", type=name, side=REFERENCES),
            Link(false, "false predictions", type=name, side=PREDICTIONS),
        )

    frequent = sorted(scores.per_type, key=lambda name: -scores.per_type[name].support)
    rows = [
        Row(name, scores.per_type[name], intervals.per_type[name]["f1"], errors(name))
        for name in sorted(frequent[:_MOST_TYPE_ROWS])
    ]
    return rows + [
        Row(name, getattr(scores, name), own["f1"], errors(None) if name == "micro" else None, True)
        for name, own in intervals.averages.items()
        if scores.per_type or name == "micro"
    ]


def on_axis(rows: list[Row]) -> dict[str, Any]:
    """Rows with the positions of their marks, in percent of an axis that fits them."""
    values = np.array([[*row.interval, row.score.f1] for row in rows])
    low = min(np.floor(10 * values.min()) / 10, 0.9)
    marks = (100 * (values - low) / (1 - low)).round(2).tolist()
    return {
        "rows": list(zip(rows, marks, strict=True)),
        "ticks": [f"{100 * value:g}" for value in np.linspace(low, 1, 3).round(3)],
        "has_errors": any(row.errors for row in rows),
    }
