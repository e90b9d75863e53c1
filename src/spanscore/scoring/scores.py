"""The result of scoring."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeVar

from spanscore.annotation.decoding import SPANS, Decoding
from spanscore.scoring.counts import FN, FP, PARTIAL, TP
from spanscore.scoring.evidence import Evidence, Sum, added, check_addable, differing
from spanscore.scoring.options import UNTYPED_MATCHES, Options
from spanscore.scoring.ratios import AVERAGES, F1
from spanscore.scoring.signature import DESCRIPTIVE, signature_line
from spanscore.tables import Cell, Table, Tabular, percent

if TYPE_CHECKING:
    import pandas

FORMAT = 1
_VIEWS = {"sentences": "sentences that have one", "mentions": "those mentions alone"}
_DECIDE_AVERAGES = {"match", "types", "exclude_types", "macro_over", "zero_division", "beta"}


@dataclass(frozen=True)
class Average:
    precision: float
    recall: float
    f1: float

    @cached_property
    def f_beta(self) -> float:
        """F-beta for the `beta` that was asked for, and otherwise F1."""
        return self.f1  # not a field, because programs unpack the three


A = TypeVar("A", bound=Average)


@dataclass(frozen=True)
class Score(Average):
    """`precision`, `recall` and `f1`, each from 0 to 1, with the counts behind them.

    Attributes:
        tp: The predictions that match a reference.
        fp: The predictions that match none.
        fn: The references that no prediction matches.
        partial: The pairs that earned half credit, under the match `partial`.
    """

    tp: int
    fp: int
    fn: int
    partial: int = 0

    @property
    def support(self) -> int:
        """The number of reference mentions."""
        return self.tp + self.partial + self.fn


class Main(NamedTuple):
    """The figure that the protocol reports."""

    name: str
    value: float


@dataclass(frozen=True, eq=False, repr=False)
class Scores(Tabular):
    """Precision, recall and F1 with their counts. Results with the same settings add with `+`."""

    _counted: Evidence | Sum

    @property
    def precision(self) -> float:
        """Micro precision, from 0 to 1."""
        return self.micro.precision

    @property
    def recall(self) -> float:
        """Micro recall, from 0 to 1."""
        return self.micro.recall

    @property
    def f1(self) -> float:
        """Micro F1. `main` is the figure that the protocol reports."""
        return self.micro.f1

    @property
    def main(self) -> Main:
        """The `name` and `value` of the figure that the protocol reports."""
        average = self._evidence.main_average
        return Main(f"{average}_{self._evidence.f_name.lower()}", getattr(self, average).f_beta)

    @cached_property
    def micro(self) -> Score:
        """The score of all mentions together."""
        return self._score(self._evidence.totals.sum(axis=0).tolist())

    @cached_property
    def macro(self) -> Average:
        """The mean over types of `precision`, `recall` and `f1`."""
        return _from_ratios(Average, self._evidence.averaging.macro(self._evidence.totals).tolist())

    @cached_property
    def weighted(self) -> Average:
        """The same mean, with each type weighted by its references."""
        return _from_ratios(
            Average, self._evidence.averaging.weighted(self._evidence.totals).tolist()
        )

    @property
    def per_type(self) -> Mapping[str, Score]:
        """The score of each type. It is empty for a match that ignores types."""
        return MappingProxyType(self._per_type)

    @property
    def accuracy(self) -> float | None:
        """The share of equal tags, or `None` unless both sides are tags of one scheme."""
        evidence = self._evidence
        sides = (evidence.references, evidence.predictions)
        if not evidence.tokens or len({side.grammar for side in sides if side.types}) > 1:
            return None
        return evidence.accuracy

    @property
    def repairs(self) -> dict[str, int]:
        """How many mentions were ill-formed on each side."""
        evidence = self._evidence
        return {
            "references": evidence.references.repairs,
            "predictions": evidence.predictions.repairs,
        }

    @property
    def also(self) -> dict[str, float]:
        """The protocol's further figures, such as character F1."""
        return {side.name: side.value for side in self._evidence.secondary}

    @property
    def tallies(self) -> dict[str, int]:
        """Further counts, such as generated mentions that could not be aligned."""
        return dict(self._evidence.tallies)

    @cached_property
    def doubts(self) -> tuple[str, ...]:
        """Everything that was warned of on the way to this result."""
        from spanscore.scoring.doubts import doubts_about

        return tuple(dict.fromkeys((*self._evidence.noted, *doubts_about(self))))

    @property
    def slices(self) -> Mapping[str, Scores]:
        """The result for each value of `by`, the largest first. Their counts add up to these."""
        return MappingProxyType(self._slices)

    @property
    def discontinuous(self) -> Mapping[str, Scores]:
        """Two further results, which are there only if either side has a discontinuous mention.

        `sentences` has all mentions of the sentences with a discontinuous reference. `mentions` has
        only the discontinuous mentions of each side.
        """
        if not self._evidence.views:
            return {}
        from spanscore.scoring.slices import discontinuous_views

        return discontinuous_views(self._evidence)

    @property
    def signature(self) -> str:
        """Every setting and a fingerprint of the references, in one line to cite."""
        return signature_line(self._evidence.settings)

    def differences(self, other: Scores | Scored) -> list[str]:
        """What keeps two results from being comparable. Empty if they are."""
        other = other if isinstance(other, Scores) else other.scores
        reading = dict(self._evidence.reading_settings + evidence_of(other).reading_settings)
        return differing(
            self._evidence.settings, evidence_of(other).settings, DESCRIPTIVE | reading.keys()
        )

    def to_dict(self) -> dict[str, Any]:
        """All figures and counts, in values that JSON can hold. It is what `--json` prints."""
        is_partial = self._evidence.options.match == "partial"

        def counted(score: Score) -> dict[str, Any]:
            names = ("tp", "fp", "fn", "partial") if is_partial else ("tp", "fp", "fn")
            return ratios_of(self, score) | {name: getattr(score, name) for name in names}

        optional: dict[str, Any] = {"accuracy": self.accuracy, "also": self.also, **self.tallies}
        optional["slices"] = {name: part.to_dict() for name, part in self._slices.items()}
        optional["discontinuous"] = {
            name: {key: view.to_dict()[key] for key in ("micro", "macro", "per_type")}
            for name, view in self.discontinuous.items()
        }
        optional["doubts"] = list(self.doubts) or None
        return {
            "format": FORMAT,
            "signature": self.signature,
            "main": self.main._asdict(),
            "micro": counted(self.micro),
            "macro": ratios_of(self, self.macro),
            "weighted": ratios_of(self, self.weighted),
            "per_type": {name: counted(score) for name, score in self.per_type.items()},
            "repairs": self.repairs,
            **{name: value for name, value in optional.items() if value not in (None, {})},
        }

    def to_state(self) -> dict[str, Any]:
        """A versioned value that JSON can hold, from which `from_state` gives the result back.

        Unlike `to_dict`, it keeps the counts that sums, intervals and comparisons need.
        """
        from spanscore.scoring.state import state_of

        return state_of(self._evidence)

    @staticmethod
    def from_state(state: Mapping[str, Any]) -> Scores:
        """The result that `to_state` was called on, in this release or an earlier one."""
        from spanscore.scoring.state import evidence_in

        return Scores(evidence_in(state))

    def to_pandas(self) -> pandas.DataFrame:
        """A row per type, indexed by type, with the ratios and the integers behind them.

        A match that ignores types has the one row `micro`.
        """
        import pandas

        columns = [*self._evidence.averaging.measures, *self._counted_columns]
        is_untyped = self._evidence.options.match in UNTYPED_MATCHES
        scores = {"micro": self.micro} if is_untyped else self.per_type
        rows = [[getattr(score, column) for column in columns] for score in scores.values()]
        frame = pandas.DataFrame(rows, pandas.Index(list(scores), name="type"), columns, float)
        return frame.astype(dict.fromkeys(self._counted_columns, int))

    def to_metrics(self, prefix: str = "") -> dict[str, float]:
        """Only numbers, in one flat dictionary, for a tracker. `prefix` starts every key.

        The keys are those of `compute_metrics(per_type=True)`, such as `f1` and `PER_f1`.
        """
        flat = summary_metrics(self)
        for name, score in self.per_type.items():
            for key, value in {**ratios_of(self, score), "number": score.support}.items():
                flat.setdefault(f"{name}_{key}", value)
        return {prefix + key: value for key, value in flat.items()}

    def tables(self) -> list[Table]:
        """The tables that it prints as: the types, the discontinuous mentions and the slices."""
        counts = self._counted_columns

        def row(name: str, score: Average) -> list[Cell]:
            ratios = map(percent, ratios_of(self, score).values())
            return [name, *ratios, *(getattr(score, count, "") for count in counts)]

        averages = AVERAGES if self.per_type else ("micro",)
        figures = [f"{figure_name(name)} {percent(value)}" for name, value in self.also.items()]
        figures += [f"{figure_name(name)} {count:,}" for name, count in self.tallies.items()]
        table = Table(
            columns=["type", *self._evidence.headings, *counts],
            rows=[row(name, score) for name, score in self.per_type.items()],
            totals=[row(name, getattr(self, name)) for name in averages],
            notes=["; ".join(figures), self.signature] if figures else [self.signature],
        )
        tables = [table]
        if views := [row(_VIEWS[name], view.micro) for name, view in self.discontinuous.items()]:
            tables.append(
                Table(["view", *table.columns[1:]], views, title="Discontinuous mentions")
            )
        if self.slices:
            from spanscore.scoring.slices import slice_table

            tables.append(slice_table(self))
        return tables

    def __add__(self, other: Scores | Scored) -> Scores:
        if (scores := scores_of(other)) is None:
            return NotImplemented
        terms = self._counted, scores._counted
        heads = [term.head if isinstance(term, Sum) else term for term in terms]
        check_addable(heads)
        # The results of frames stay small, and their ids are checked at once.
        if any(head.groups for head in heads):
            return Scores(added([self._evidence, evidence_of(scores)]))
        return Scores(Sum(Evidence.with_readings_of(heads), terms))

    def __getstate__(self) -> dict[str, Any]:
        return {"_counted": self._evidence}  # a long sum is nested too deeply to pickle

    def __radd__(self, other: int) -> Scores:
        return self if other == 0 else NotImplemented  # lets sum() start from 0

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Scores) and {**self.to_dict(), "doubts": None} == {
            **other.to_dict(),
            "doubts": None,
        }

    def __hash__(self) -> int:
        return hash((self.signature, self.micro))

    @property
    def _counted_columns(self) -> list[str]:
        partial = ["partial"] if self._evidence.options.match == "partial" else []
        return ["tp", *partial, "fp", "fn", "support"]

    @cached_property
    def _slices(self) -> dict[str, Scores]:
        from spanscore.scoring.slices import slices_of

        return slices_of(self._evidence) if self._evidence.slicing else {}

    @cached_property
    def _evidence(self) -> Evidence:
        if isinstance(counted := self._counted, Sum):
            counted = vars(self)["_counted"] = counted.joined()
        return counted

    @cached_property
    def _per_type(self) -> dict[str, Score]:
        options = self._evidence.options
        if options.match in UNTYPED_MATCHES:
            return {}
        return {
            name: self._score(outcomes)
            for name, outcomes in zip(
                self._evidence.listed_counts.types, self._evidence.totals.tolist(), strict=True
            )
            if any(outcomes) or name in options.listed_types
        }

    def _score(self, outcomes: list[int]) -> Score:
        counts = (outcomes[kind] for kind in (TP, FP, FN, PARTIAL))
        return _from_ratios(Score, self._evidence.averaging.ratios(outcomes), *counts)


class Scored(Protocol):
    """A run."""

    @property
    def scores(self) -> Scores: ...


def evidence_of(scores: Scores) -> Evidence:
    """The counts and settings behind a result, which are no part of the public interface."""
    return scores._evidence


def ratios_of(scores: Scores, figures: Average) -> dict[str, float]:
    """Precision, recall, F1 and, if the result has one, F-beta, by name."""
    return {name: getattr(figures, name) for name in evidence_of(scores).averaging.measures}


def discontinuous_metrics(scores: Scores) -> dict[str, float]:
    return {f"discontinuous_{name}_f1": view.f1 for name, view in scores.discontinuous.items()}


def summary_metrics(scores: Scores) -> dict[str, float]:
    flat = ratios_of(scores, scores.micro)
    flat |= {} if scores.accuracy is None else {"accuracy": scores.accuracy}
    flat |= {"macro_f_beta": scores.macro.f_beta} if "f_beta" in flat else {}
    views = discontinuous_metrics(scores)
    return {**flat, "macro_f1": scores.macro.f1, **views, **scores.also, **scores.tallies}


def pooled(parts: Sequence[Scores]) -> Scores:
    """Several corpora as one. Each may have its own schemes and its own names for types.

    Corpora that are scored in different ways pool by plain micro F1; the signature lists the ways.
    """

    def as_spans(reading: Decoding) -> Decoding:
        return Decoding(SPANS, reading.types, ill_formed={SPANS: reading.repairs})

    ignored = {
        *DESCRIPTIVE,
        "data",
        *(k for part in parts for k, _ in evidence_of(part).reading_settings),
    }
    names = sorted(
        {name for part in parts for name in evidence_of(part).settings} - (ignored - {"threshold"})
    )
    ways = {
        name: sorted({evidence_of(part).settings.get(name, "none") for part in parts})
        for name in names
    }
    shared: dict[str, Any] = {"options": replace(evidence_of(parts[0]).options, prediction_map=())}
    if differing := {name for name, values in ways.items() if len(values) > 1}:
        parts = sorted(parts, key=lambda part: (evidence_of(part).settings["data"], part.signature))
        stated = [(name, "+".join(values)) for name, values in ways.items()]
        shared |= {"options": Options()} if differing & _DECIDE_AVERAGES else {}
        shared |= {"main_average": "micro", "secondary": ()}
        shared["protocol_settings"] = (*stated, ("protocol", f"pooled({dict(stated)['protocol']})"))
    alike = [
        replace(e, references=as_spans(e.references), predictions=as_spans(e.predictions), **shared)
        for e in (evidence_of(part) for part in parts)
    ]
    for number, evidence in enumerate(alike):
        if evidence.documents:  # those of different corpora stay apart, though they share a name
            documents = tuple(name and f"{number}: {name}" for name in evidence.documents)
            alike[number] = replace(evidence, documents=documents)
    return Scores(replace(Evidence.join(alike), tokens=0, reading_settings=()))


def figure_name(key: str) -> str:
    return re.sub(r"_f(?=\d)", " F", key).replace("without_o", "without O").replace("_", " ")


def scores_of(result: Any) -> Scores | None:
    """Whatever takes `Scores` takes a run."""
    scores = getattr(result, "scores", result)
    return scores if isinstance(scores, Scores) else None


def _from_ratios(kind: type[A], ratios: list[float], *counts: int) -> A:
    score = kind(*ratios[: F1 + 1], *counts)
    vars(score)["f_beta"] = ratios[-1]
    return score
