"""Agreement beyond chance: Fleiss' kappa, Krippendorff's alpha, and his unitizing alpha.

Each is taken over the sentences that at least two annotators saw.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from spanscore.analysis.panel import Panel
from spanscore.annotation.arrays import Array, offsets_of
from spanscore.annotation.encoding import encode
from spanscore.annotation.span_table import SpanTable

Units = tuple[Array, Array]  # starts and ends, in order and apart

_NO_TOKENS = "the sentences' tokens are not known"
_NO_MENTIONS = "nobody marked a mention in the sentences that several saw"


def coefficients(panel: Panel) -> dict[str, float | str]:
    """Each one's value or, where it is undefined, the reason."""
    is_shared = panel.readers > 1
    tables = {
        name: annotator.within(is_shared)
        for name, annotator in panel.annotators.items()
        if (annotator.seen & is_shared).any()
    }
    has_mentions = any(map(len, tables.values()))
    if not has_mentions or not panel.corpus.offsets[-1]:
        reason = _NO_TOKENS if has_mentions else _NO_MENTIONS
        return dict.fromkeys(("kappa", "alpha", "unitizing_alpha"), reason)
    return {**_on_tags(panel, tables), "unitizing_alpha": _unitizing_alpha(panel, tables)}


def _on_tags(panel: Panel, tables: dict[str, SpanTable]) -> dict[str, float | str]:
    """The items are tokens, and the categories are IOB2 tags."""
    for name, table in tables.items():
        if not table.is_flat():
            reason = f"{name} has mentions that overlap or have gaps, which tags cannot express"
            return {"kappa": reason, "alpha": reason}
    offsets, is_shared = panel.corpus.offsets, panel.readers > 1
    lengths = np.diff(offsets)
    tags = {name: encode(table, offsets).ids for name, table in tables.items()}
    readers = np.repeat(panel.readers, lengths)
    disagreement = 0.0
    for a, b, both in panel.pairs():
        differs = (tags[a] != tags[b]) & np.repeat(both, lengths)
        disagreement += float(np.sum(2 / (readers[differs] - 1)))
    ratings = int(lengths[is_shared] @ panel.readers[is_shared])
    inside = np.bincount(np.concatenate([ids[ids > 0] for ids in tags.values()]))
    shares = np.append(inside, ratings - inside.sum()) / ratings
    if shares.max() == 1:
        return dict.fromkeys(("kappa", "alpha"), "every token has the same tag")
    observed, by_chance = disagreement / ratings, 1 - float(shares @ shares)
    kappa: float | str = 1 - observed / by_chance
    if len(np.unique(panel.readers[is_shared])) > 1:
        kappa = "some sentences were seen by more annotators than others, which only alpha allows"
    return {"kappa": kappa, "alpha": 1 - observed / by_chance * (ratings - 1) / ratings}


def _unitizing_alpha(panel: Panel, tables: dict[str, SpanTable]) -> float | str:
    """Krippendorff (1995), as DKPro computes it, on one line of all the tokens."""
    is_shared = panel.readers > 1
    if (panel.readers[is_shared] < len(tables)).any():
        return "it needs all annotators to have seen the same sentences"
    if any(table.has_gaps for table in tables.values()):
        return "some mentions have gaps"
    origins = offsets_of(np.diff(panel.corpus.offsets) * is_shared)
    size, count = float(origins[-1]), len(tables)
    observed = expected = 0.0
    for type_id, label in enumerate(panel.types):
        units = []
        for name, table in tables.items():
            rows = np.flatnonzero(table.type == type_id)
            origin = origins[table.sentence[rows]]
            start, end = origin + table.start[rows], origin + table.end[rows]
            if (start[1:] < end[:-1]).any():
                return f"{name} has mentions of {label} that overlap"
            units.append((start, end))
        distance = sum(_distance(first, second) for first, second in combinations(units, 2))
        observed += 2 * distance / (count * (count - 1) * size**2)
        expected += _expected_disagreement(units, size)
    return 1 - observed / expected if expected else "every token is a mention"


def _distance(first: Units, second: Units) -> float:
    """The squared gaps of units that overlap, and the squared lengths of those that stand alone."""
    (starts, ends), (other_starts, other_ends) = first, second
    earliest = other_ends.searchsorted(starts, "right")
    overlaps = other_starts.searchsorted(ends) - earliest
    left = np.repeat(np.arange(len(starts)), overlaps)
    right = earliest[left] + np.arange(len(left)) - offsets_of(overlaps)[left]
    gaps = starts[left] - other_starts[right], ends[left] - other_ends[right]
    alone = (ends - starts)[overlaps == 0], np.delete(other_ends - other_starts, right)
    return float(np.sum(np.concatenate([*gaps, *alone]).astype(float) ** 2))


def _expected_disagreement(units: Sequence[Units], size: float) -> float:
    """Of one type's units, if each could lie anywhere on a line of `size` positions."""
    lengths = np.concatenate([end - start for start, end in units])
    length, times = (values.astype(float) for values in np.unique(lengths, return_counts=True))
    gaps = np.sort(np.concatenate([np.append(a, size) - np.append(0, b) for a, b in units]))
    too_short = gaps.searchsorted(length)
    room = gaps.sum() - np.append(0, gaps.cumsum())[too_short]
    places = room - (len(gaps) - too_short) * (length - 1)
    overlapping = (len(lengths) - 1) * (2 * length**3 - 3 * length**2 + length) / 3
    positions = len(units) * size
    pairs = positions * (positions - 1) - times @ (length * (length - 1))
    return float(2 / size * (times @ (overlapping + length**2 * places)) / pairs)
