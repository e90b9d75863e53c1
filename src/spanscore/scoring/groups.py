"""Sentences that are counted together, so that a result stays small and forgets their order.

Each sentence has the hash of its document, or else of itself. While there are few distinct hashes,
each is a group. Beyond that, they share a fixed number of buckets. A bucket is a random set of
whole documents, so resampling buckets estimates the same spread as resampling documents.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from spanscore.annotation.arrays import Array, distinct
from spanscore.errors import InputError, listing, setting

BUCKETS = 4096


class Groups(NamedTuple):
    """The `keys` and the number of `sentences` of each row of a result. `unit` is what was hashed.

    `sample` has the lowest hashes of the sentences' ids. A part that is counted twice shows there
    almost surely, unless it is under a thousandth of the whole. Sentences that were read in order
    keep the `fingerprint` that they would have had ungrouped.
    """

    unit: str
    keys: Array
    sentences: Array
    sample: Array
    is_bucketed: bool = False
    fingerprint: str | None = None

    @classmethod
    def of_sentences(cls, unit: str, keys: Array, ids: Array | None) -> Groups:
        sample = np.zeros(0, np.uint64) if ids is None else _lowest(ids)
        return cls(unit, keys, np.ones(len(keys), np.int64), sample)

    @classmethod
    def join(cls, parts: Sequence[Groups | None]) -> Groups | None:
        known = [part for part in parts if part is not None]
        if not known:
            return None
        units = {"sentences in their order" if part is None else part.unit for part in parts}
        if len(units) > 1:
            raise InputError(
                f"These results cannot be added: they count {listing(sorted(units))}. Score every "
                f"part with score_frame and the same {setting('id')} and {setting('document')}."
            )
        return cls(
            known[0].unit,
            np.concatenate([part.keys for part in known]),
            np.concatenate([part.sentences for part in known]),
            _lowest(np.concatenate([part.sample for part in known])),
            any(part.is_bucketed for part in known),
        )

    @property
    def name(self) -> str:
        return f"buckets of {self.unit}" if self.is_bucketed else self.unit

    def take(self, rows: Array) -> Groups:
        return self._replace(keys=self.keys[rows], sentences=self.sentences[rows], fingerprint=None)

    def merged(self, slices: Array | None) -> tuple[Groups, Array]:
        """One row per slice and key, in that order, and where each of the present rows goes."""
        is_bucketed = self.is_bucketed or _has_many(self.keys)
        if is_bucketed:
            keys = np.arange(BUCKETS, dtype=np.uint64)
            numbers = (self.keys % np.uint64(BUCKETS)).astype(np.int64)
        else:
            keys, numbers = np.unique(self.keys, return_inverse=True)
        cells, row = distinct(numbers if slices is None else slices * BUCKETS + numbers)
        sentences = np.bincount(row, self.sentences, len(cells)).astype(np.int64)
        return Groups(self.unit, keys[cells % BUCKETS], sentences, self.sample, is_bucketed), row


def _has_many(keys: Array) -> bool:
    ordered = np.sort(keys)
    return bool(np.count_nonzero(ordered[1:] != ordered[:-1]) >= BUCKETS)


def _lowest(hashes: Array) -> Array:
    lowest = np.sort(hashes)[:BUCKETS]
    if repeats := np.count_nonzero(lowest[1:] == lowest[:-1]):
        raise InputError(
            f"Some rows are counted more than once: of {len(lowest):,} ids that were checked, "
            f"{repeats:,} repeat another. Remove the copies, or the part that was added twice. If "
            f"ids start again in each document, name that column with {setting('document')}."
        )
    return lowest
