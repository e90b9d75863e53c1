"""The result of scoring."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from types import MappingProxyType
from typing import Any, NamedTuple, Protocol, TypeVar

from spanscore._version import __version__
from spanscore.annotation.arrays import Array
from spanscore.annotation.decoding import SPANS, Decoding
from spanscore.scoring.counts import FN, FP, PARTIAL, TP, Counts
from spanscore.scoring.evidence import Evidence, Sum, check_addable, differing
from spanscore.scoring.options import UNTYPED_MATCHES, Options
from spanscore.scoring.ratios import F1, Averaging, f_name
from spanscore.scoring.signature import DESCRIPTIVE, describe, fingerprint
from spanscore.tables import Cell, Table, Tabular, percent

FORMAT = 1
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
    """Ratios with the counts behind them. `partial` counts pairs that earned half credit."""

    tp: int
    fp: int
    fn: int
    partial: int = 0

    @property
    def support(self) -> int:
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
        return self.micro.precision

    @property
    def recall(self) -> float:
        return self.micro.recall

    @property
    def f1(self) -> float:
        """Micro F1. `main` is the figure that the protocol reports."""
        return self.micro.f1

    @property
    def main(self) -> Main:
        average = self._evidence.main_average
        return Main(f"{average}_{self._f_name.lower()}", getattr(self, average).f_beta)

    @cached_property
    def micro(self) -> Score:
        return self._score(self._totals.sum(axis=0).tolist())

    @cached_property
    def macro(self) -> Average:
        return _from_ratios(Average, self._averaging.macro(self._totals).tolist())

    @cached_property
    def weighted(self) -> Average:
        return _from_ratios(Average, self._averaging.weighted(self._totals).tolist())

    @property
    def per_type(self) -> Mapping[str, Score]:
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
        return {side.name: side.value for side in self._evidence.sides}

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
    def signature(self) -> str:
        return "|".join(f"{name}:{value}" for name, value in self._settings.items())

    def differences(self, other: Scores | Scored) -> list[str]:
        """What keeps two results from being comparable. Empty if they are."""
        other = other if isinstance(other, Scores) else other.scores
        reading = dict(self._evidence.reading_settings + other._evidence.reading_settings)
        return differing(self._settings, other._settings, DESCRIPTIVE | reading.keys())

    def to_dict(self) -> dict[str, Any]:
        def counted(score: Score) -> dict[str, Any]:
            values = self._ratios(score) | asdict(score)
            if self._evidence.options.match != "partial":
                del values["partial"]
            return values

        optional: dict[str, Any] = {"accuracy": self.accuracy, "also": self.also, **self.tallies}
        optional["slices"] = {name: own.to_dict() for name, own in self._slices.items()}
        optional["doubts"] = list(self.doubts) or None
        return {
            "format": FORMAT,
            "signature": self.signature,
            "main": self.main._asdict(),
            "micro": counted(self.micro),
            "macro": self._ratios(self.macro),
            "weighted": self._ratios(self.weighted),
            "per_type": {name: counted(score) for name, score in self.per_type.items()},
            "repairs": self.repairs,
            **{name: value for name, value in optional.items() if value not in (None, {})},
        }

    def to_metrics(self, prefix: str = "") -> dict[str, float]:
        """Only numbers, in one flat dictionary, for a tracker. `prefix` starts every key.

        The keys are those of `compute_metrics(per_type=True)`, such as `f1` and `PER_f1`.
        """
        flat = self._summary_metrics()
        for name, score in self.per_type.items():
            for key, value in {**self._ratios(score), "number": score.support}.items():
                flat.setdefault(f"{name}_{key}", value)
        return {prefix + key: value for key, value in flat.items()}

    def _summary_metrics(self) -> dict[str, float]:
        flat = self._ratios(self.micro)
        flat |= {} if self.accuracy is None else {"accuracy": self.accuracy}
        flat |= {"macro_f_beta": self.macro.f_beta} if "f_beta" in flat else {}
        return {**flat, "macro_f1": self.macro.f1, **self.also, **self.tallies}

    def tables(self) -> list[Table]:
        counts = ["tp", "fp", "fn", "support"]
        if self._evidence.options.match == "partial":
            counts.insert(1, "partial")

        def row(name: str, score: Average) -> list[Cell]:
            ratios = map(percent, self._ratios(score).values())
            return [name, *ratios, *(getattr(score, count, "") for count in counts)]

        averages = ("micro", "macro", "weighted") if self.per_type else ("micro",)
        figures = [f"{figure_name(name)} {percent(value)}" for name, value in self.also.items()]
        figures += [f"{figure_name(name)} {count:,}" for name, count in self.tallies.items()]
        table = Table(
            columns=["type", *self._headings, *counts],
            rows=[row(name, score) for name, score in self.per_type.items()],
            totals=[row(name, getattr(self, name)) for name in averages],
            notes=["; ".join(figures), self.signature] if figures else [self.signature],
        )
        if not self.slices:
            return [table]
        from spanscore.scoring.slices import slice_table

        return [table, slice_table(self)]

    def __add__(self, other: Scores | Scored) -> Scores:
        if (scores := scores_of(other)) is None:
            return NotImplemented
        terms = self._counted, scores._counted
        heads = [term.head if isinstance(term, Sum) else term for term in terms]
        check_addable(heads)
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

    @cached_property
    def _slices(self) -> dict[str, Scores]:
        from spanscore.scoring.slices import slices_of

        return slices_of(self._evidence) if self._evidence.slicing else {}

    @cached_property
    def _evidence(self) -> Evidence:
        if isinstance(counted := self._counted, Sum):
            counted = vars(self)["_counted"] = counted.joined()
        return counted

    def _ratios(self, score: Average) -> dict[str, float]:
        return {measure: getattr(score, measure) for measure in self._averaging.measures}

    @property
    def _f_name(self) -> str:
        return f_name(self._evidence.options.beta)

    @property
    def _headings(self) -> list[str]:
        return ["precision", "recall", "F1", self._f_name][: len(self._averaging.measures)]

    @cached_property
    def _counts(self) -> Counts:
        """Counts over the types that occur and those that `types` lists."""
        return self._evidence.counts.including(self._evidence.options.listed_types)

    @cached_property
    def _totals(self) -> Array:
        return self._counts.totals()

    @cached_property
    def _averaging(self) -> Averaging:
        return Averaging(self._evidence.options, self._counts.types)

    @cached_property
    def _per_type(self) -> dict[str, Score]:
        options = self._evidence.options
        if options.match in UNTYPED_MATCHES:
            return {}
        return {
            name: self._score(outcomes)
            for name, outcomes in zip(self._counts.types, self._totals.tolist(), strict=True)
            if any(outcomes) or name in options.listed_types
        }

    def _score(self, outcomes: list[int]) -> Score:
        counts = (outcomes[kind] for kind in (TP, FP, FN, PARTIAL))
        return _from_ratios(Score, self._averaging.ratios(outcomes), *counts)

    @cached_property
    def _settings(self) -> dict[str, str]:
        evidence = self._evidence
        return {
            "protocol": evidence.protocol,
            "match": evidence.options.match,
            "scheme": evidence.predictions.scheme,
            "repair": evidence.options.repair,
            "scheme_references": evidence.references.scheme,
            **describe(evidence.options),
            **dict(evidence.protocol_settings),
            **dict(evidence.reading_settings),
            "data": fingerprint(evidence.digests),
            "version": __version__,
        }


class Scored(Protocol):
    """A run."""

    @property
    def scores(self) -> Scores: ...


def total(parts: Sequence[Scores]) -> Scores:
    """The result of all the batches together."""
    counted = [part._evidence for part in parts]
    check_addable(counted)
    return Scores(Evidence.join(counted))


def pooled(parts: Sequence[Scores]) -> Scores:
    """Several corpora as one. Each may have its own schemes and its own names for types.

    Corpora that are scored in different ways pool by plain micro F1; the signature lists the ways.
    """

    def as_spans(reading: Decoding) -> Decoding:
        return Decoding(SPANS, reading.types, ill_formed={SPANS: reading.repairs})

    own = {*DESCRIPTIVE, "data", *(k for part in parts for k, _ in part._evidence.reading_settings)}
    names = sorted({name for part in parts for name in part._settings} - (own - {"threshold"}))
    ways = {name: sorted({part._settings.get(name, "none") for part in parts}) for name in names}
    shared: dict[str, Any] = {"options": replace(parts[0]._evidence.options, prediction_map=())}
    if differing := {name for name, values in ways.items() if len(values) > 1}:
        parts = sorted(parts, key=lambda part: (part._settings["data"], part.signature))
        stated = [(name, "+".join(values)) for name, values in ways.items()]
        shared |= {"options": Options()} if differing & _DECIDE_AVERAGES else {}
        shared |= {"main_average": "micro", "sides": ()}
        shared["protocol_settings"] = (*stated, ("protocol", f"pooled({dict(stated)['protocol']})"))
    alike = [
        replace(e, references=as_spans(e.references), predictions=as_spans(e.predictions), **shared)
        for e in (part._evidence for part in parts)
    ]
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
