"""Familiarity (Golde et al., NAACL 2025): how close test types are to a model's training types."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any

import numpy as np

from spanscore.annotation.arrays import Array
from spanscore.errors import InputError, counted, quoted
from spanscore.tables import Cell, Table, Tabular, decimal

# Each gives the weights of the ranks 1 to K.
WEIGHTINGS: Mapping[str, Callable[[Array], Array]] = {
    "zipf": lambda ranks: 1 / ranks,
    "linear_decay": lambda ranks: ranks[::-1] / len(ranks),
    "unweighted": lambda ranks: np.ones(len(ranks)),
}


@dataclass(frozen=True, repr=False)
class Familiarity(Tabular):
    """From 0 to 1, where 1 means that training had at least `k` mentions of every test type.

    `closest` names the most similar training type. Values compare only under one `model`, `k`
    and `weighting`. `k` is lower than was asked for if there are fewer training mentions.
    """

    value: float
    per_type: Mapping[str, float]
    closest: Mapping[str, str]
    model: str
    revision: str | None
    k: int
    weighting: str
    training_mentions: int

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def tables(self) -> list[Table]:
        rows: list[list[Cell]] = [
            [name, decimal(value), self.closest[name]] for name, value in self.per_type.items()
        ]
        note = (
            f"{self.model}{f' at {self.revision}' if self.revision else ''}, {self.weighting}, "
            f"k = {self.k:,} of {counted(self.training_mentions, 'training mention')}"
        )
        total: list[Cell] = ["mean", decimal(self.value), ""]
        return [Table(["type", "familiarity", "closest training type"], rows, [total], "", [note])]


@dataclass(frozen=True)
class Embeddings:
    """A row of `vectors` for each of `names`, and the model that made them."""

    names: Sequence[str]
    vectors: Array
    model: str
    revision: str | None = None

    def unit_vectors(self, names: Sequence[str]) -> Array:
        if self.vectors.ndim != 2 or len(self.vectors) != len(self.names):
            raise InputError(
                f"{self.model} gave an array of shape {self.vectors.shape} for "
                f"{counted(len(self.names), 'name')}. It must give one vector per name."
            )
        row_of = {name: row for row, name in enumerate(self.names)}
        vectors = self.vectors[[row_of[name] for name in names]].astype(float)
        lengths = np.linalg.norm(vectors, axis=1)
        for row in np.flatnonzero(~np.isfinite(lengths) | (lengths == 0)).tolist():
            raise InputError(
                f"{self.model} gave {quoted(names[row])} a vector that is zero or not finite. "
                "Rename the type, or use another model."
            )
        return np.asarray(vectors / lengths[:, None])


def measure(
    train: Mapping[str, int], test: Sequence[str], embeddings: Embeddings, k: int, weighting: str
) -> Familiarity:
    """`train` gives each type's mentions."""
    names, counts = list(train), np.array(list(train.values()), np.int64)
    k = min(k, int(counts.sum()))
    weight_up_to = np.append(0, np.cumsum(WEIGHTINGS[weighting](np.arange(1, k + 1))))
    cosines = embeddings.unit_vectors(test) @ embeddings.unit_vectors(names).T
    per_type, closest = {}, {}
    for name, row in zip(test, cosines, strict=True):
        order = np.argsort(-row, kind="stable")
        # A type's mentions fill a run of ranks, so it takes the sum of their weights.
        weights = np.diff(weight_up_to[np.minimum(np.cumsum(counts[order]), k)], prepend=0)
        per_type[name] = float(np.average(row[order].clip(0, 1), weights=weights))
        closest[name] = names[order[0]]
    value, origin = fmean(per_type.values()), (embeddings.model, embeddings.revision)
    return Familiarity(value, per_type, closest, *origin, k, weighting, int(counts.sum()))
