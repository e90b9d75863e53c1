"""Where a system fails: kinds of error, confused types, and scores on slices of the mentions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from itertools import compress
from typing import Any

import numpy as np

from spanscore.analysis.pairing import CORRECT, KINDS, Pairing
from spanscore.annotation.corpus import Corpus
from spanscore.annotation.spans import SpanTable
from spanscore.tables import Cell, Table, Tabular, percent

_LENGTHS = ("unplaced", "1", "2", "3", "4", "5+")
_FREQUENT = 20
_QUOTED_TOKENS = 100  # whole texts of many long, overlapping mentions would fill the memory
_MATRIX_TYPES = 20


@dataclass(frozen=True)
class Slice:
    """Recall is over the slice's references, and precision over its predictions."""

    references: int
    found: int
    predictions: int
    correct: int

    @property
    def precision(self) -> float | None:
        return self.correct / self.predictions if self.predictions else None

    @property
    def recall(self) -> float | None:
        return self.found / self.references if self.references else None

    @property
    def f1(self) -> float | None:
        if self.precision is None or self.recall is None:
            return None
        total = self.precision + self.recall
        return 2 * self.precision * self.recall / total if total else 0.0

    def to_dict(self) -> dict[str, Any]:
        return {"precision": self.precision, "recall": self.recall, "f1": self.f1, **asdict(self)}


@dataclass(frozen=True)
class FrequentError:
    count: int
    kind: str
    reference: str | None
    reference_type: str | None
    prediction: str | None
    prediction_type: str | None


@dataclass(frozen=True, repr=False)
class ErrorAnalysis(Tabular):
    """Errors under `match`, which is exact matching or a string match.

    `confusion` counts (reference type, predicted type), with `None` for missed and spurious.
    `slices` holds "length", and where the data allows it "seen" and "kind".
    """

    kinds: Mapping[str, int]
    confusion: Mapping[tuple[str | None, str | None], int]
    frequent: Sequence[FrequentError]
    slices: Mapping[str, Mapping[str, Slice]]
    # For each of the slices, every reference's value and, if it has one, every prediction's.
    _values: Mapping[str, Sequence[list[str]]] = field(default_factory=dict, compare=False)
    match: str = "exact"

    @property
    def coverage(self) -> float | None:
        """The share of reference mentions whose exact text is a training mention."""
        seen = self.slices.get("seen", {})
        total = sum(part.references for part in seen.values())
        return seen["seen"].references / total if total else None

    def to_dict(self) -> dict[str, Any]:
        return {
            "kinds": dict(self.kinds),
            "confusion": [
                {"reference": reference, "prediction": prediction, "count": count}
                for (reference, prediction), count in self.confusion.items()
            ],
            "frequent": [asdict(error) for error in self.frequent],
            "coverage": self.coverage,
            "slices": {
                name: {value: part.to_dict() for value, part in parts.items()}
                for name, parts in self.slices.items()
            },
        }

    def tables(self) -> list[Table]:
        kinds: list[list[Cell]] = [[n.replace("_", " "), count] for n, count in self.kinds.items()]
        title = f"Kinds of error ({self.match} matching)"
        tables = [Table(["kind", "mentions"], kinds, title=title)]
        tables += [self.confusion_table(), *self.slice_tables()]
        return [*tables, self.frequent_table()] if self.frequent else tables

    def confusion_table(self, most_types: int = _MATRIX_TYPES) -> Table:
        weight: Counter[str] = Counter()
        for pair, count in self.confusion.items():
            weight.update({name: count for name in pair if name is not None})
        shown = sorted(name for name, _ in weight.most_common(most_types))
        headings = [*shown, "(others)"] if len(weight) > len(shown) else shown
        index: dict[str | None, int] = {name: position for position, name in enumerate(shown)}
        index[None] = len(headings)
        matrix = np.zeros((len(headings) + 1,) * 2, int)
        for (reference, prediction), count in self.confusion.items():
            matrix[index.get(reference, len(shown)), index.get(prediction, len(shown))] += count
        rows = [[name, *row] for name, row in zip(headings, matrix.tolist(), strict=False)]
        return Table(
            ["reference", *headings, "(missed)"],
            rows,
            [["(spurious)", *matrix[-1, :-1].tolist(), ""]],
            title="Confusion: reference types in rows, predicted types in columns",
            notes=["The diagonal includes mentions with the right type and wrong boundaries."],
        )

    def slice_tables(self) -> Iterator[Table]:
        titles = {"seen": "Seen and unseen mentions", "length": "By length", "kind": "By kind"}
        for name, parts in self.slices.items():
            rows: list[list[Cell]] = [
                [value, *map(percent, (p.precision, p.recall, p.f1)), p.references, p.predictions]
                for value, p in parts.items()
            ]
            notes = [f"Mention coverage: {percent(self.coverage)}%"] if name == "seen" else []
            columns = ["tokens" if name == "length" else "mentions", "precision", "recall", "F1"]
            yield Table([*columns, "references", "predictions"], rows, (), titles[name], notes)

    def frequent_table(self) -> Table:
        rows: list[list[Cell]] = [
            [
                e.count,
                e.kind.replace("_", " "),
                *(cell or "" for cell in list(asdict(e).values())[2:]),
            ]
            for e in self.frequent
        ]
        columns = ["count", "kind", "reference", "type", "prediction", "type"]
        return Table(columns, rows, title="Most frequent errors")


def analyse(
    pairing: Pairing,
    corpus: Corpus | None,
    training_mentions: Collection[str] | None = None,
    texts: Sequence[list[str]] | None = None,
    match: str = "exact",
) -> ErrorAnalysis:
    """`texts` are each side's, if not the `corpus`'s tokens. Whatever lacks text is left out."""
    sides = (pairing.references, pairing.predictions)
    names = [*pairing.references.types, None]
    gold_types, predicted_types = ([names[i] for i in ids.tolist()] for ids in pairing.types())
    values, frequent = {}, []
    if texts is None and corpus is not None and corpus.words is not None:
        # A mention with more tokens than any training mention has characters is unseen anyway.
        longest = _QUOTED_TOKENS + max(map(len, training_mentions or ()), default=0)
        texts = [corpus.mention_texts(side, longest) for side in sides]
    if texts is not None:
        if training_mentions is not None:
            values["seen"] = [
                ["seen" if t in training_mentions else "unseen" for t in side] for side in texts
            ]
        gold, predicted = ([*side, None] for side in texts)
        errors = Counter(
            (
                KINDS[pairing.kind[row]],
                gold[pairing.reference[row]],
                gold_types[row],
                predicted[pairing.prediction[row]],
                predicted_types[row],
            )
            for row in np.flatnonzero(pairing.kind != CORRECT).tolist()
        )
        frequent = [FrequentError(count, *error) for error, count in errors.most_common(_FREQUENT)]
    values["length"] = [
        [_LENGTHS[n] for n in np.minimum(s.end - s.start, 5).tolist()] for s in sides
    ]
    if corpus is not None and corpus.kinds:
        values["kind"] = [_kinds(corpus.kinds, pairing.references), []]
    slices = {
        name: _slices(pairing, own[0], own[1], ("seen", "unseen") if name == "seen" else ())
        for name, own in values.items()
    }
    kinds = np.bincount(pairing.kind, minlength=len(KINDS)).tolist()
    confusion = Counter(zip(gold_types, predicted_types, strict=True))
    return ErrorAnalysis(
        dict(zip(KINDS, kinds, strict=True)), dict(confusion), frequent, slices, values, match
    )


def _kinds(kinds: Sequence[Any], references: SpanTable) -> list[str]:
    # By position alone, because a type map may have renamed the mention.
    by_position = {
        (sentence, span.start, span.end): kind
        for sentence, own in enumerate(kinds)
        for span, kind in (own or {}).items()
    }
    columns = (references.sentence.tolist(), references.start.tolist(), references.end.tolist())
    return [by_position.get(position, "unknown") for position in zip(*columns, strict=True)]


def _slices(
    pairing: Pairing, gold: list[str], predicted: list[str], always: Sequence[str]
) -> dict[str, Slice]:
    is_found, is_correct = pairing.correct()
    references, found = Counter(gold), Counter(compress(gold, is_found))
    predictions, correct = Counter(predicted), Counter(compress(predicted, is_correct))
    return {
        value: Slice(references[value], found[value], predictions[value], correct[value])
        for value in sorted({*always, *references, *predictions})
    }
