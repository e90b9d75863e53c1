"""A tagger's probabilities for all labels, on their way from the model to the run folder.

Only the journal holds them. The folder keeps the probability of the references' tags, which is
worked out at the end, so that neither a predictor nor a resumed journal depends on the references.
"""

from __future__ import annotations

from base64 import b64decode, b64encode
from bisect import bisect_right
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from spanscore.annotation.arrays import Array
from spanscore.annotation.characters import Extent
from spanscore.annotation.schemes import split_tag
from spanscore.annotation.spans import Span

DISTRIBUTION = "distribution"
REFERENCE_PROBABILITIES = "reference_probabilities"

_OPENING, _CLOSING = ("B", "S", "U"), ("E", "L", "S", "U")

# A token's type, and whether its tag must open a mention, must not open one, and must not close it.
_Place = tuple[str | None, bool, bool, bool]


def packed(log_probabilities: Array, ranges: Sequence[Extent]) -> dict[str, Any]:
    """A row per unit. `ranges` count what the prediction counts: tokens or characters."""
    return {"log": b64encode(log_probabilities.astype("<f2").tobytes()).decode(), "ranges": ranges}


class ReferenceProbabilities:
    """The probability that a model gives to each token's place in the references.

    The two may differ in scheme and types, so all labels count that would give the same mention.
    """

    def __init__(
        self,
        labels: Sequence[str],
        types: Collection[str],
        scored_type: Callable[[str], str | None],
    ) -> None:
        """`types` are those of the references, as `scored_type` gives the model's."""
        self._labels: list[tuple[str, str | None]] = []
        for letter, name in map(split_tag, labels):
            scored = None if letter == "O" else scored_type(name)
            self._labels.append((letter, scored if scored in types else None))
        self._can_open = any(letter == "B" for letter, _ in self._labels)
        self._fitting = cache(self._fitting_labels)

    def of(
        self, distribution: Mapping[str, Any], starts: Sequence[int], mentions: Sequence[Span]
    ) -> list[float | None]:
        """`starts` says where each token begins, and `mentions` are flat and in order.

        A token has none if it has no subword of its own, or if the model lacks its type.
        """
        found: list[float | None] = [None] * len(starts)
        ranges, places = distribution["ranges"], self._places(len(starts), mentions)
        ends = [end for _, end in ranges]
        units: list[int] = []
        tokens, fitting = [], []
        for token, (start, place) in enumerate(zip(starts, places, strict=True)):
            unit = bisect_right(ends, start)
            if unit == len(ends) or ranges[unit][0] > start:
                continue
            if units[-1:] == [unit] and place[2]:
                continue  # the subword's label is about the token before, in the same mention
            if token + 1 < len(starts) and starts[token + 1] < ends[unit]:
                place = (*place[:3], False)  # the mention may end within this subword
            if (labels := self._fitting(place)) is not None:
                tokens.append(token)
                units.append(unit)
                fitting.append(labels)
        if tokens:
            log = np.frombuffer(b64decode(distribution["log"]), "<f2").reshape(len(ends), -1)
            sums = (np.exp(log[units].astype(float)) * fitting).sum(1)
            for token, value in zip(tokens, sums.tolist(), strict=True):
                found[token] = min(float(f"{value:.4g}"), 1.0)
        return found

    def _places(self, size: int, mentions: Sequence[Span]) -> list[_Place]:
        places: list[_Place] = [(None, False, False, False)] * size
        for start, end, label in mentions:
            must_open = self._can_open and start > 0 and places[start - 1][0] == label
            for at in range(start, end):
                places[at] = (label, must_open and at == start, at > start, at + 1 < end)
        return places

    def _fitting_labels(self, place: _Place) -> Array | None:
        name, must_open, is_later, goes_on = place
        fits = np.array(
            [
                scored == name
                and (letter not in _OPENING if is_later else letter in _OPENING or not must_open)
                and not (goes_on and letter in _CLOSING)
                for letter, scored in self._labels
            ]
        )
        return fits if fits.any() else None
