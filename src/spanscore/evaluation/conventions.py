"""The same predictions under each convention that papers use."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any

from spanscore.annotation.folding import meaning
from spanscore.evaluation.evaluation import Evaluation
from spanscore.scoring.options import Options
from spanscore.scoring.positions import count_positions
from spanscore.scoring.ratios import MEASURES, Averaging
from spanscore.scoring.scores import Average, Scores
from spanscore.tables import Table, Tabular, percent


@dataclass(frozen=True, repr=False)
class Conventions(Tabular):
    rows: tuple[tuple[str, Average], ...]

    def to_dict(self) -> dict[str, Any]:
        return {name: {m: asdict(score)[m] for m in MEASURES} for name, score in self.rows}

    def tables(self) -> list[Table]:
        first = self.rows[0][1].f1
        rows = [
            [name, *(percent(getattr(score, m)) for m in MEASURES), percent(score.f1 - first, True)]
            for name, score in self.rows
        ]
        columns = ["convention", "precision", "recall", "F1", "change"]
        note = "Each row changes only what it names from the first."
        return [Table(columns, rows, title="Conventions", notes=[note])]


def under_conventions(evaluation: Evaluation) -> Conventions:
    return Conventions(tuple(_rows(evaluation)))


def _rows(evaluation: Evaluation) -> Iterator[tuple[str, Average]]:
    base = replace(
        evaluation.options.without("min_overlap", "overlap_of", "beta"),
        repair="conlleval",
        repair_references="conlleval",
        match="exact",
    )
    protocol = replace(evaluation.protocol, shows=())

    def under(aggregation: str | None = None, **changes: Any) -> Evaluation:
        return evaluation.under(protocol, replace(base, **changes), aggregation)

    lenient = under()
    scores: Scores = lenient.scores
    strict = under(repair="discard", repair_references="discard").scores
    yield "conlleval repair, micro", scores.micro
    yield "strict repair (discard), micro", strict.micro
    yield "conlleval repair, macro", scores.macro
    yield "strict repair (discard), macro", strict.macro
    yield "weighted by support", scores.weighted
    misc = tuple(name for name in scores.per_type if meaning(name) == "misc")
    if misc and len(misc) < len(scores.per_type):
        yield "without misc", under(exclude_types=base.exclude_types + misc).scores.micro
    yield "boundaries only", under(match="boundary").scores.micro
    yield "any overlap, same type", under(match="overlap").scores.micro
    yield "partial (SemEval 2013)", under(match="partial").scores.micro
    if evaluation.gold.words is not None:
        yield "strings (multiset)", under(match="strings").scores.micro
        yield "string-set (normalised)", under(match="string-set").scores.micro
    tokens = count_positions(*lenient.sides, lenient.scored_offsets)
    ratios = Averaging(Options(zero_division=base.zero_division), tokens.types).micro(
        tokens.totals()
    )
    yield "token level", Average(*ratios.tolist())
    for name in evaluation.paired.aggregations:
        yield f"aggregation {name}", under(name).scores.micro
