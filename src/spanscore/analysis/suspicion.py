"""How strongly several systems contradict each sentence's references, and what they put instead."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from spanscore.analysis.pairing import covered, is_among, regions
from spanscore.annotation.arrays import Array, run_starts, sort_keys
from spanscore.annotation.corpus import Corpus
from spanscore.annotation.span_table import SpanTable, gap_keys, overlaid
from spanscore.annotation.spans import Span


class SystemOpinion(NamedTuple):
    """One system's mentions, and its probability of each token's reference tag, or NaN."""

    mentions: SpanTable
    probabilities: Array | None = None


def completed(predicted: SpanTable, references: SpanTable, lacks: Collection[str]) -> SpanTable:
    """A system's mentions, with the references that it has no way to give.

    Those are of the types that it `lacks`, or nested where it nests nothing.
    """
    kept = [references.renamed(lambda name: name if name in lacks else None)]
    if len(kept[0]):  # what it calls those is no correction
        numbers = regions(overlaid([predicted, kept[0]]))
        predicted = predicted.take(~np.isin(numbers[: len(predicted)], numbers[len(predicted) :]))
    if not references.is_flat():
        nests = predicted.sentence[~run_starts(regions(predicted))]
        is_inner = ~is_among(references, references.outermost().normalised())  # or has a gap
        kept.append(references.take(is_inner & ~np.isin(references.sentence, nests)))
    return overlaid([predicted, *kept]).normalised() if any(map(len, kept)) else predicted


def suspicions(offsets: Array, references: SpanTable, opinions: Sequence[SystemOpinion]) -> Array:
    """For each sentence, one minus the lowest support for a token, as a mean over the systems.

    A system without probabilities supports a token fully, unless it is in a disputed mention.
    """
    total, systems = np.zeros(offsets[-1]), np.zeros(offsets[-1])
    for mentions, support in opinions:
        if support is None:
            disputed = overlaid([_without(mentions, references), _without(references, mentions)])
            support = ~covered(disputed, offsets)
        total += np.nan_to_num(support)
        systems += ~np.isnan(support)
    mean = np.divide(total, systems, out=np.ones(len(total)), where=systems > 0)
    lowest, has_tokens = np.ones(len(offsets) - 1), np.diff(offsets) > 0
    lowest[has_tokens] = np.minimum.reduceat(mean, offsets[:-1][has_tokens])
    return np.round(1 - lowest, 12)


def ranking(
    corpus: Corpus, references: SpanTable, opinions: Sequence[SystemOpinion], suspicion: Array
) -> Array:
    """The sentences, worst first. Among equals, the mentions that systems propose decide.

    First goes their weight: each one's tokens, times the square of the systems that give it, where
    a system counts for its confidence. Then goes how often the references have such a mention.
    """
    proposed = overlaid([_without(opinion.mentions, references) for opinion in opinions])
    keys = sort_keys(
        proposed.sentence, proposed.start, proposed.end, proposed.type, *gap_keys(proposed)
    )
    _, first, mention = np.unique(keys, return_index=True, return_inverse=True)
    sureness = None if proposed.confidence is None else np.nan_to_num(proposed.confidence, nan=1)
    votes, proposed = np.bincount(mention, sureness), proposed.take(first)
    weights = votes**2 * (proposed.end - proposed.start)
    labelled = Counter(_typed_texts(corpus, references))
    precedents = np.array([labelled[typed] for typed in _typed_texts(corpus, proposed)], float)
    weight, precedent = (
        np.bincount(proposed.sentence, values, len(corpus)) for values in (weights, precedents)
    )
    return np.lexsort((-precedent, -weight, -suspicion))


def suggestion(references: Sequence[Span], versions: Sequence[Sequence[Span]]) -> list[Span]:
    """One sentence with, wherever mentions overlap, the version that most systems give.

    In a tie the references stay, and otherwise the more confident version wins.
    """
    gold, chosen = set(references), list[Span]()
    if all(set(version) == gold for version in versions):
        return list(references)
    as_given = [{span: span for span in version} for version in versions]  # with its confidence
    for region in _overlapping(gold.union(*versions)):
        reference = frozenset(gold.intersection(region))
        said = [frozenset(given[span] for span in region if span in given) for given in as_given]
        votes = Counter(said)
        merits = [
            (votes[spans], spans == reference, fmean([s.confidence or 0 for s in spans] or [0]))
            for spans in said
        ]
        chosen += said[merits.index(max(merits))]
    return sorted(chosen)


def _without(spans: SpanTable, others: SpanTable) -> SpanTable:
    return spans.take(~is_among(spans, others))


def _typed_texts(corpus: Corpus, spans: SpanTable) -> list[tuple[str, str]]:
    labels = map(spans.types.__getitem__, spans.type.tolist())
    return list(zip(corpus.mention_texts(spans), labels, strict=True))


def _overlapping(mentions: Collection[Span]) -> list[list[Span]]:
    groups: list[list[Span]] = []
    reach = 0
    for span in sorted(mentions):
        if span.start >= reach:
            groups.append([])
        groups[-1].append(span)
        reach = max(reach, span.end)
    return groups
