"""How strongly several systems contradict one sentence's references, and what they put instead."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from spanscore.annotation.characters import Extent
from spanscore.annotation.spans import Span


class Opinion(NamedTuple):
    """One system on one sentence. `probabilities` are those of the references' tags, per token.

    `lacks` holds the references' types that the system cannot predict.
    """

    mentions: Sequence[Span]
    probabilities: Sequence[float | None] | None = None
    lacks: Collection[str] = ()


def suspicion(
    references: Sequence[Span], opinions: Sequence[Opinion], tokens: Sequence[Extent]
) -> float:
    """One minus the lowest support for any token, where support is the mean over the systems.

    A system without probabilities supports a token fully, unless it is in a disputed mention.
    """
    supports = [
        _agreement(references, own, tokens) if own.probabilities is None else own.probabilities
        for own in opinions
    ]
    known = ([p for p in token if p is not None] for token in zip(*supports, strict=True))
    return 1 - min((sum(values) / len(values) for values in known if values), default=1.0)


def suggestion(references: Sequence[Span], opinions: Sequence[Opinion]) -> list[Span]:
    """Wherever mentions overlap, the version that most systems give.

    In a tie the references stay, and otherwise the more confident version wins.
    """
    versions = [_version(references, own) for own in opinions]
    gold, chosen = set(references), list[Span]()
    if all(version.keys() == gold for version in versions):
        return list(references)
    for region in _regions(gold.union(*versions)):
        given = frozenset(gold.intersection(region))
        own = [frozenset(version[s] for s in region if s in version) for version in versions]
        votes = Counter(own)
        merits = [
            (votes[v], v == given, fmean([span.confidence or 0 for span in v] or [0])) for v in own
        ]
        chosen += own[merits.index(max(merits))]
    return sorted(Span(*span) for span in chosen)


def _version(references: Sequence[Span], opinion: Opinion) -> dict[Span, Span]:
    """Its mentions, with the references that it has no way to give."""
    kept = [span for span in references if span.label in opinion.lacks]
    own = list(opinion.mentions)
    if kept:  # what it calls those is no correction
        regions = (region for region in _regions({*kept, *own}) if set(region).isdisjoint(kept))
        free = {span for region in regions for span in region}
        own = [span for span in own if span in free]
    if all(len(region) == 1 for region in _regions(set(own))):  # it may be unable to nest
        kept += _inner(references)
    return {span: span for span in (*kept, *own)}


def _inner(mentions: Sequence[Span]) -> Iterator[Span]:
    reach = 0
    for span in sorted(mentions, key=lambda span: (span.start, -span.end)):
        if span.start < reach:
            yield span
        else:
            reach = span.end


def _regions(mentions: Collection[Span]) -> list[list[Span]]:
    """Groups of mentions that overlap, directly or through others."""
    regions: list[list[Span]] = []
    reach = 0
    for span in sorted(mentions):
        if span.start >= reach:
            regions.append([])
        regions[-1].append(span)
        reach = max(reach, span.end)
    return regions


def _agreement(
    references: Sequence[Span], opinion: Opinion, tokens: Sequence[Extent]
) -> Sequence[float | None]:
    support = [1.0] * len(tokens)
    starts, ends = ([extent[side] for extent in tokens] for side in (0, 1))
    for span in _version(references, opinion).keys() ^ set(references):
        first, stop = bisect_right(ends, span.start), bisect_left(starts, span.end)
        support[first:stop] = [0.0] * (stop - first)
    return support
