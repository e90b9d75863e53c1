"""What each prediction adds to the score, as the threshold falls."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from spanscore.annotation.arrays import Array
from spanscore.annotation.spans import SpanTable
from spanscore.scoring.matching import GrowingPairing, links, pair_alike, pair_linked, split_couples
from spanscore.scoring.options import UNTYPED_MATCHES, Options


class Gains(NamedTuple):
    """The first n of `added` sum to the credit of the best pairing of the first n predictions.

    `credit` is what each earns once all are in. They differ where one takes another's partner.
    """

    added: Array
    credit: Array


def gains(references: SpanTable, surest_first: SpanTable, options: Options) -> Gains:
    if options.match == "partial":
        return _partial_gains(references, surest_first, options)
    typed, credit = options.match not in UNTYPED_MATCHES, np.zeros(len(surest_first))
    if options.match == "overlap":
        credit[pair_linked(*links(references, surest_first, typed, options))[1]] = 1
    else:
        credit[pair_alike(references, surest_first, typed)[1]] = 1
    return Gains(credit, credit)


def _partial_gains(references: SpanTable, predictions: SpanTable, options: Options) -> Gains:
    equal_gold, equal = pair_alike(references, predictions, typed=False)
    couples, tangled = split_couples(*links(references, predictions, False, options))
    added = np.zeros(len(predictions))
    added[couples[1]] = 0.5
    added[equal] = 1
    credit = added.copy()
    growing = GrowingPairing(*tangled)
    twin = dict(zip(equal.tolist(), equal_gold.tolist(), strict=True))
    for row in sorted(growing.candidates):
        if row in twin:
            added[row] -= growing.withdraw(twin[row]) / 2
        else:
            added[row] = growing.add(row) / 2
    credit[list(growing.holder.values())] = 0.5
    return Gains(added, credit)
