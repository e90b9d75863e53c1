import itertools
import random
import tracemalloc

import numpy as np
import pytest
from scipy import stats
from support.samples import GOLD, PREDICTED, random_flat_spans, spans_of

import spanscore
from spanscore import InputError, compare, confidence_intervals, score_spans
from spanscore.analysis import resampling
from spanscore.analysis.comparison import compare_scores
from spanscore.analysis.significance import holm

pytestmark = pytest.mark.filterwarnings("ignore::spanscore.SpanscoreWarning")


def f1(gold, predicted, average="micro"):
    gold, predicted = (
        {(i, *s) for i, row in enumerate(side) for s in row} for side in (gold, predicted)
    )
    groups = [{s[-1] for s in gold | predicted}]
    groups = groups if average == "micro" else [{name} for name in groups[0]]
    counted = [
        ({s for s in gold if s[-1] in names}, {s for s in predicted if s[-1] in names})
        for names in groups
    ]
    return np.mean([2 * len(g & p) / max(len(g) + len(p), 1) for g, p in counted] or [0])


def noisy(generator, gold, accuracy):
    return [
        [s if generator.random() < accuracy else (s[0], s[1] + 1, s[2]) for s in row]
        for row in gold
    ]


def systems(seed, size, *accuracies):
    generator = random.Random(seed)
    gold = [random_flat_spans(generator, 8) for _ in range(size)]
    return gold, *(noisy(generator, gold, accuracy) for accuracy in accuracies)


@pytest.mark.parametrize("average", ["micro", "macro"])
@pytest.mark.parametrize("seed", range(3))
def test_p_value_matches_enumeration(seed, average):
    gold, a, b = systems(seed, 8, 0.9, 0.6)
    observed = abs(f1(gold, a, average) - f1(gold, b, average))
    swaps = itertools.product(*(((x, y), (y, x)) for x, y in zip(a, b, strict=True)))
    differences = [
        abs(np.subtract(*(f1(gold, side, average) for side in zip(*swap, strict=True))))
        for swap in swaps
    ]
    scores = {n: score_spans(references=gold, predictions=p) for n, p in {"a": a, "b": b}.items()}
    for system in scores.values():
        object.__setattr__(system._evidence, "main_average", average)
    pair = compare_scores(scores, resampling.Sampling(40_000)).pairs[0]
    assert pair.p_value == pytest.approx(
        np.mean(np.array(differences) >= observed - 1e-12), abs=0.01
    )
    assert abs(pair.difference) == pytest.approx(observed)


@pytest.mark.parametrize("dense_cells", [2**22, 0])
def test_intervals_match_enumeration(dense_cells, monkeypatch):
    monkeypatch.setattr(resampling, "_DENSE_CELLS", dense_cells)
    gold, predicted = systems(4, 5, 0.6)
    # The expanded interval's tails are too thin to enumerate here, so take the plain percentiles.
    monkeypatch.setattr("spanscore.analysis.intervals.standard_errors", lambda *_: 1.959964)
    intervals = confidence_intervals(
        score_spans(references=gold, predictions=predicted), resamples=60_000
    )
    for average in ("micro", "macro"):
        draws = [
            f1([gold[i] for i in d], [predicted[i] for i in d], average)
            for d in itertools.product(range(5), repeat=5)
        ]
        for found, level in zip(intervals.averages[average]["f1"], (0.025, 0.975), strict=True):
            low, high = np.quantile(draws, [level - 0.004, level + 0.004])
            assert low - 1e-9 <= found <= high + 1e-9


def test_calibration():
    covered, rejected, trials = 0, 0, 300
    for seed in range(trials):
        gold, a, b = systems(seed, 80, 0.7, 0.7)
        result = compare(references=gold, predictions={"a": a, "b": b}, resamples=400, seed=seed)
        low, high = result.systems[0].interval
        covered += low <= 0.7 <= high
        rejected += result.pairs[0].p_value <= 0.05
    assert 0.91 <= covered / trials <= 0.98
    assert 0.015 <= rejected / trials <= 0.08


def test_identical_systems_and_mixed_forms():
    result = compare(
        references=GOLD, predictions={"tags": PREDICTED, "spans": list(map(spans_of, PREDICTED))}
    )
    (pair,) = result.to_dict()["pairs"]
    expected = {"difference": 0, "interval": [0, 0], "p_value": 1, "p_holm": 1, "detectable": None}
    assert {key: pair[key] for key in expected} == expected
    assert (pair["a"], pair["b"], set(pair["per_type"].values())) == ("tags", "spans", {0})


def test_seeded_and_corrected():
    gold, *rest = systems(0, 40, 0.9, 0.7, 0.65)
    arguments = {
        "references": gold,
        "predictions": dict(zip("abc", rest, strict=True)),
        "resamples": 999,
    }
    result = compare(**arguments)
    assert result == compare(**arguments) != compare(**arguments, seed=1)
    assert result.pairs[0].p_value >= 1 / 1000
    assert [pair.p_holm for pair in result.pairs] == holm([pair.p_value for pair in result.pairs])
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_documents_are_resampled_whole():
    gold = [[(0, 1, "A")]] * 200
    scores = score_spans(references=gold, predictions=gold[:100] + [[(0, 2, "A")]] * 100)
    by_document = confidence_intervals(scores, documents=[index // 100 for index in range(200)])
    assert (by_document.unit, by_document.main) == ("documents", (0, 1))
    assert confidence_intervals(scores).main == pytest.approx(
        stats.binom.interval(0.95, 200, 0.5) / np.array(200), abs=0.011
    )


def test_a_rare_type_is_not_scored_where_it_is_absent():
    gold = [[(0, 1, "rare")]] + [[(0, 1, "A")]] * 20
    assert confidence_intervals(score_spans(references=gold, predictions=gold)).per_type["rare"][
        "f1"
    ] == (1, 1)


def test_no_mentions_at_all():
    assert confidence_intervals(score_spans(references=[[], []], predictions=[[], []])).main == (
        0,
        0,
    )


@pytest.mark.parametrize(
    ("other", "named"),
    [
        ({"match": "overlap"}, "match"),
        ({"references": PREDICTED}, "data"),
        ({"repair": "discard"}, "repair"),
    ],
)
def test_results_that_are_not_comparable_are_refused(other, named):
    arguments = {"references": GOLD, "predictions": PREDICTED}
    results = {"a": spanscore.score(**arguments), "b": spanscore.score(**arguments | other)}
    with pytest.raises(InputError, match=f"not comparable.*{named}"):
        compare(predictions=results)


def test_seed_summary():
    gold, *rest = systems(0, 30, 0.5, 0.6, 0.8)
    summary = spanscore.summarize_seeds([score_spans(references=gold, predictions=p) for p in rest])
    values = [f1(gold, predicted) for predicted in rest]
    assert (summary.mean, summary.standard_error) == pytest.approx(
        (np.mean(values), stats.sem(values))
    )


def test_memory_holds_one_number_per_resample():
    gold, a, b = systems(0, 2000, 0.7, 0.6)
    peaks = []
    for resamples in (20_000, 80_000):
        tracemalloc.start()
        compare(references=gold, predictions={"a": a, "b": b}, resamples=resamples)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 60_000 * 64


def test_error_analysis_worked_example():
    errors = spanscore.analyze_errors(
        tokens=[[*"abcdefghijk", "ll"]],
        references=[[(0, 1, "A"), (1, 2, "A"), (2, 4, "A"), (5, 7, "A"), (8, 9, "B")]],
        predictions=[[(0, 1, "A"), (1, 2, "B"), (2, 3, "A"), (6, 8, "B"), (10, 11, "B")]],
        training_mentions=["a", "c d", "k"],
    )
    assert set(errors.kinds.values()) == {1}
    assert errors.confusion == {("A", "A"): 2, ("A", "B"): 2, ("B", None): 1, (None, "B"): 1}
    seen, unseen = errors.slices["seen"].values()
    assert (errors.coverage, seen.precision, seen.recall, unseen.f1) == (2 / 5, 1 / 2, 1 / 2, 0)
    assert errors.slices["length"]["1"].recall == 1 / 3
    assert ("c d", "c") in [(error.reference, error.prediction) for error in errors.frequent]
