"""The result for each value of a field of the sentences."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Set
from dataclasses import replace
from typing import Any

import numpy as np

from spanscore.annotation.arrays import Array, as_builtin, places_of
from spanscore.errors import InputError, quoted, setting
from spanscore.scoring.counts import Counts
from spanscore.scoring.evidence import Evidence
from spanscore.scoring.scores import Scores, evidence_of, figure_name
from spanscore.tables import Cell, Table, percent, percent_range

NO_VALUE = "(none)"
DOCUMENT = "document"


class SliceScores(Scores):
    """Repairs, tallies and doubts are known only for the whole."""

    doubts = ()

    @property
    def repairs(self) -> dict[str, int]:
        return {}

    def to_dict(self) -> dict[str, Any]:
        values = {key: value for key, value in super().to_dict().items() if key != "repairs"}
        return {**values, "sentences": self._evidence.sentences, "support": self.micro.support}


def sliced(scores: Scores, values: Any, field: str = "slice") -> Scores:
    """`values` has an entry per sentence. Without any, nothing changes."""
    if values is None:
        return scores
    refuse_groups(scores, "by")
    if hasattr(values, "isna"):  # pandas has a missing value that cannot be compared
        values = [None if gap else value for value, gap in zip(values, values.isna(), strict=True)]
    is_one_or_unordered = isinstance(values, (str, Mapping, Set))
    if is_one_or_unordered or not isinstance(values := as_builtin(values), Iterable):
        raise InputError(f"{setting('by')} must hold a value per sentence, not {quoted(values)}.")
    names, size = tuple(map(slice_name, values)), evidence_of(scores).size
    if len(names) != size:
        raise InputError(f"{setting('by')} has {len(names):,} values for {size:,} sentences.")
    return Scores(replace(evidence_of(scores), slicing=(field, names)))


def refuse_groups(scores: Scores, option: str) -> None:
    if evidence_of(scores).groups:
        raise InputError(
            f"The result of a frame does not keep its rows, so {setting(option)} comes too late. "
            "Name that column when you call score_frame."
        )


def members(evidence: Evidence) -> dict[str, Array]:
    """The sentences of each slice, the largest first."""
    found = places_of(evidence.slicing[1] if evidence.slicing else ())
    rows = {name: np.array(sentences) for name, sentences in found.items()}
    sizes = evidence.groups.sentences if evidence.groups else np.ones(evidence.size, int)
    return dict(sorted(rows.items(), key=lambda item: -sizes[item[1]].sum()))


def slices_of(whole: Evidence) -> dict[str, Scores]:
    groups = members(whole)
    return dict(zip(groups, map(SliceScores, _parts(whole, list(groups.values()))), strict=True))


def discontinuous_views(whole: Evidence) -> dict[str, Scores]:
    plain = replace(whole, views={}, secondary=())
    rows = {"sentences": np.unique(whole.views["sentences"].sentence)}
    views = {
        name: _parts(replace(plain, counts=counts), [rows.get(name, np.arange(whole.size))])[0]
        for name, counts in whole.views.items()
    }
    return {
        name: SliceScores(
            replace(view, protocol_settings=(*view.protocol_settings, ("view", name)))
        )
        for name, view in views.items()
    }


def _parts(whole: Evidence, groups: list[Array]) -> list[Evidence]:
    """The evidence of each group of sentences. The groups share none, and may leave some out."""
    group, position = np.full((2, whole.size), len(groups), np.int32)
    for number, sentences in enumerate(groups):
        group[sentences], position[sentences] = number, np.arange(len(sentences))

    def split(counts: Counts) -> list[Counts]:
        order = np.argsort(keys := group[counts.sentence], kind="stable")
        entries = np.split(order, np.searchsorted(keys[order], np.arange(len(groups)), "right"))
        moved = replace(counts, sentence=position[counts.sentence])
        return [
            replace(moved.take(rows), size=len(sentences))
            for sentences, rows in zip(groups, entries, strict=False)
        ]

    main, sides = split(whole.counts), [(side, split(side.counts)) for side in whole.secondary]
    views = {name: split(counts) for name, counts in whole.views.items()}
    plain = replace(whole, tokens=0, equal_tags=0, tallies=(), noted=(), slicing=None)
    return [
        replace(
            plain,
            counts=main[number],
            digests=whole.digests[sentences],
            documents=whole.documents and tuple(whole.documents[at] for at in sentences),
            secondary=tuple(side._replace(counts=counts[number]) for side, counts in sides),
            views={name: counts[number] for name, counts in views.items()}
            if views and len(views["mentions"][number].cell)
            else {},
            groups=whole.groups and whole.groups.take(sentences),
        )
        for number, sentences in enumerate(groups)
    ]


def slice_table(
    scores: Scores, intervals: Mapping[str, tuple[float, float]] | None = None
) -> Table:
    evidence = evidence_of(scores)
    assert evidence.slicing is not None
    field, average = evidence.slicing[0], evidence.main_average

    def row(name: str, part: Scores) -> list[Cell]:
        ratios = getattr(part, average)
        interval = [percent_range(*intervals[name])] if intervals else []
        figures = map(percent, (ratios.precision, ratios.recall, part.main.value))
        return [name, *figures, *interval, part.micro.support, evidence_of(part).sentences]

    columns = [field, "precision", "recall", figure_name(scores.main.name)]
    columns += ["interval"] * bool(intervals) + ["support", "sentences"]
    return Table(columns, [row(*item) for item in scores.slices.items()], title=f"By {field}")


def slice_name(value: Any) -> str:
    if (value := as_builtin(value)) is None or value != value or value == "":  # NaN is not itself
        return NO_VALUE
    if isinstance(value, float) and value.is_integer():  # as pandas holds whole numbers beside gaps
        return str(int(value))
    return json.dumps(value) if isinstance(value, bool) else str(value)
