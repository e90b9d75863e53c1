"""Simulated test sets whose true scores are known. Run this file for the manual's tables."""

import warnings

import numpy as np

import spanscore
from spanscore.analysis.intervals import bootstrap
from spanscore.analysis.resampling import Sampling

# The spread of the documents' log lengths, the true F1, and how alike the documents' F1 are.
KINDS = {"even": (0, 0.8, 1e4), "uneven": (0.5, 0.85, 15), "very uneven": (1, 0.93, 10)}


def scores_with(sizes, right):
    """A record per unit. A mention that is not right has the wrong type, so F1 is accuracy."""
    gold = [[(at, at + 1, "AB"[at % 2]) for at in range(size)] for size in sizes]
    predicted = [
        row[:count] + [(start, end, "BA"[start % 2]) for start, end, _ in row[count:]]
        for row, count in zip(gold, right, strict=True)
    ]
    return spanscore.score_spans(references=gold, predictions=predicted)


def coverage(kind, documents, trials, mentions=15):
    """The share of trials in which the 95% interval holds the true F1."""
    spread, truth, likeness = KINDS[kind]
    random, held = np.random.default_rng(documents), 0
    for trial in range(trials):
        sizes = 1 + random.poisson(mentions * random.lognormal(0, spread, documents))
        chances = random.beta(truth * likeness, (1 - truth) * likeness, documents)
        scores = scores_with(sizes, random.binomial(sizes, chances))
        low, high = bootstrap(scores, Sampling(1000, trial), main_only=True).main
        held += low <= truth <= high
    return held / trials


def pair_with(random, units, mentions, difference, disagreement=0.2):
    """Two systems of which just one is right on a share `disagreement` of the mentions."""
    sizes = 1 + random.poisson(mentions - 1, units)
    only_a, only_b = (disagreement + difference) / 2, (disagreement - difference) / 2
    both, a, b, _ = random.multinomial(sizes, [0.6, only_a, only_b, 0.4 - disagreement]).T
    systems = {"a": scores_with(sizes, both + a), "b": scores_with(sizes, both + b)}
    return spanscore.compare(predictions=systems, resamples=400).pairs[0]


def power(units, mentions, trials):
    """The stated detectable difference, and the share of trials that find one of that size."""
    random = np.random.default_rng(units)
    stated = np.mean([pair_with(random, units, mentions, 0).detectable for _ in range(100)])
    found = [pair_with(random, units, mentions, stated).p_value < 0.05 for _ in range(trials)]
    return stated, np.mean(found)


def power_for_one_point(units, mentions, trials, disagreement=0.03):
    """The stated size for one point, and the share of trials of that size that find one point."""
    random = np.random.default_rng(units)
    pilots = [pair_with(random, units, mentions, 0, disagreement) for _ in range(100)]
    stated = round(np.mean([pair.units_for_one_point for pair in pilots]))
    pairs = (pair_with(random, stated, mentions, 0.01, disagreement) for _ in range(trials))
    return stated, np.mean([pair.p_value < 0.05 for pair in pairs])


if __name__ == "__main__":
    warnings.simplefilter("ignore", spanscore.SpanscoreWarning)
    for documents in (2, 5, 10, 30, 100):
        print(documents, {kind: coverage(kind, documents, 1000) for kind in KINDS}, flush=True)
    for units, mentions in ((20, 20), (300, 2)):
        print(units, power(units, mentions, 400), power_for_one_point(units, mentions, 400))
