"""Confidences: the threshold, and the curve over all thresholds."""

import random
import shlex

import numpy as np
import pytest
from support.samples import counts, json_lines, write

import spanscore
from spanscore import InputError, calibration, score_spans

GOLD = [[(0, 1, "A"), (2, 4, "B")], [(1, 2, "A")]]
SURE = [[(0, 1, "A", 0.9), (2, 3, "B", 0.6)], [(1, 2, "A", 0.6), (3, 4, "A", 0.2)]]


def random_spans(generator, sentences, confident=False, most=5):
    def span():
        start = generator.randrange(7)
        triple = (start, start + generator.randint(1, 2 if most < 5 else 4), generator.choice("AB"))
        return (*triple, generator.randint(0, 10) / 10) if confident else triple

    return [[span() for _ in range(generator.randint(0, most))] for _ in range(sentences)]


@pytest.mark.parametrize("key", ["confidence", "score"])
def test_a_threshold_keeps_equal_confidences(key):
    rows = [[dict(zip(("start", "end", "label", key), s, strict=True)) for s in r] for r in SURE]
    scores = score_spans(references=GOLD, predictions=rows, threshold=np.float64(0.6))
    assert counts(scores) == (2, 1, 1)
    assert "|threshold:0.6|" in scores.signature
    plain = score_spans(references=GOLD, predictions=rows)
    assert (counts(plain), "threshold" in plain.signature) == ((2, 2, 1), False)
    assert plain.differences(scores) == []
    assert spanscore.compare(predictions={"a": plain, "b": scores}).pairs[0].difference < 0


def test_a_repeated_span_has_its_highest_confidence():
    twice = [[(0, 1, "A", 0.1), (0, 1, "A", 0.8)], []]
    assert counts(score_spans(references=GOLD, predictions=twice, threshold=0.5)) == (1, 0, 2)


def test_a_score_that_is_no_confidence_matters_only_to_a_threshold():
    logits = [[{"start": 0, "end": 1, "label": "A", "score": 7.5}], []]
    assert counts(score_spans(references=GOLD, predictions=logits)) == (1, 0, 2)
    with pytest.raises(InputError, match=r"confidence 7\.5, but threshold= needs numbers from 0"):
        score_spans(references=GOLD, predictions=logits, threshold=0.5)


def test_missing_confidences_are_explained():
    with pytest.raises(InputError, match=r"these have none.*spanscore run"):
        spanscore.score(references=[["B-A"]], predictions=[["B-A"]], threshold=0.5)
    with pytest.raises(InputError, match="1 of 3 predictions have none, the first in sentence 1"):
        calibration(references=GOLD, predictions=[SURE[0], GOLD[1]])


def test_calibration_of_a_worked_example():
    found = calibration(references=GOLD, predictions=SURE)
    assert [(p.threshold, p.precision, p.recall) for p in found.curve] == [
        (0.9, 1, 1 / 3),
        (0.6, 2 / 3, 2 / 3),
        (0.2, 1 / 2, 2 / 3),
    ]
    assert (found.best_threshold, found.best_f1) == (0.6, pytest.approx(2 / 3))
    assert found.ece == pytest.approx((0.1 + 2 * 0.1 + 0.2) / 4)
    assert (found.precision_at(0.5).threshold, found.precision_at(0.9)) == (0.6, None)
    assert (found.recall_at(0.9).threshold, found.recall_at(0.5).threshold) == (0.9, 0.6)
    assert found.to_dict()["per_type"]["A"]["average_precision"] == 1
    assert "flatters" in str(found)
    assert calibration(references=GOLD, predictions=SURE, beta=0.1).best_threshold == 0.9
    nothing = calibration(references=GOLD, predictions=[[], []])
    assert (nothing.curve, nothing.ece, nothing.best_threshold) == ((), None, None)
    assert "micro" in str(nothing)


def test_a_shown_threshold_keeps_the_same_predictions():
    close = [[(0, 1, "A", 0.91234789), (5, 6, "A", 0.912341)], []]
    assert " 0.912347 " in str(calibration(references=GOLD, predictions=close))
    assert " 0.6000 " in str(calibration(references=GOLD, predictions=SURE))


def test_calibration_agrees_with_scikit_learn_on_ties():
    metrics = pytest.importorskip("sklearn.metrics")
    from sklearn.calibration import calibration_curve

    generator = random.Random(0)
    gold, predicted = random_spans(generator, 300, most=4), random_spans(generator, 300, True, 4)
    surest = {
        (index, *span[:3]): span[3]
        for index, row in enumerate(predicted)
        for span in sorted(row, key=lambda span: span[3])
    }
    references = {(index, *span) for index, row in enumerate(gold) for span in row}
    right, sure = [key in references for key in surest], list(surest.values())
    reached = sum(right) / len(references)
    found = calibration(references=gold, predictions=predicted)
    precision, recall, thresholds = metrics.precision_recall_curve(right, sure)
    ours = np.array([(p.precision, p.recall, p.threshold) for p in found.curve])[::-1]
    assert np.allclose(ours.T, [precision[:-1], recall[:-1] * reached, thresholds])
    expected = metrics.average_precision_score(right, sure) * reached
    assert found.average_precision == pytest.approx(expected)
    assert found.brier == pytest.approx(metrics.brier_score_loss(right, sure))
    bins = [(band.accuracy, band.confidence) for band in found.bins]
    assert np.allclose(np.transpose(bins), calibration_curve(right, sure, n_bins=10))


@pytest.mark.parametrize(
    "options",
    [
        {"match": name}
        for name in ("exact", "boundary", "overlap", "partial", "strings", "string-set")
    ]
    + [{"match": name, "min_overlap": 0.4} for name in ("overlap", "partial")],
    ids=str,
)
def test_each_point_is_the_score_at_its_threshold(options):
    generator = random.Random(1)
    sides = {
        "references": random_spans(generator, 150),
        "predictions": random_spans(generator, 150, True),
        "texts": ["".join(generator.choices("xXy", k=10)) for _ in range(150)],
    }
    found = calibration(**sides, **options)
    for point in found.curve:
        scores = score_spans(**sides, **options, threshold=point.threshold)
        assert (point.precision, point.recall) == pytest.approx((scores.precision, scores.recall))
        for name, part in found.per_type.items():
            (same,) = (p for p in part.curve if p.threshold == point.threshold)
            assert same.f1 == pytest.approx(scores.per_type[name].f1)


def test_a_threshold_per_type_leaves_other_types_alone():
    predicted = [[(0, 1, "A", 0.9), (2, 4, "B")], SURE[1]]  # the B has no confidence
    scores = score_spans(references=GOLD, predictions=predicted, threshold={"A": 0.7})
    assert (counts(scores), "|threshold:A=0.7|" in scores.signature) == ((2, 0, 1), True)
    with pytest.raises(InputError, match="needs a confidence"):
        score_spans(references=GOLD, predictions=predicted, threshold={"B": 0.7})
    with pytest.raises(InputError, match=r"lie in \[0, 1\], not 70"):
        score_spans(references=GOLD, predictions=SURE, threshold={"A": 70})
    with pytest.warns(spanscore.SpanscoreWarning, match="threshold= names 'a'.*Did you mean 'A'"):
        score_spans(references=GOLD, predictions=SURE, threshold={"a": 0.7})


def test_a_run_keeps_its_thresholds_per_type(tmp_path):
    rows = [{"tokens": list("abcd"), "spans": row} for row in GOLD]
    run = spanscore.run(lambda _: SURE, rows, out=tmp_path, threshold={"A": 0.5, "B": 0.7})
    assert counts(run.scores) == (2, 0, 1)
    assert spanscore.load_run(tmp_path).scores == run.scores
    assert counts(spanscore.load_run(tmp_path, threshold=0).scores) == (2, 2, 1)


@pytest.mark.parametrize("name", ["A", "a work, of=art"])
def test_the_calibration_prints_the_flag(cli, name):
    def records(rows):
        keys = ("start", "end", "label", "score")
        named = [[(*s[:2], name if s[2] == "A" else "B", *s[3:]) for s in row] for row in rows]
        spans = [[dict(zip(keys, span, strict=False)) for span in row] for row in named]
        return json_lines({"tokens": list("abcd"), "spans": row} for row in spans)

    write("gold.jsonl", records(GOLD))
    write("predicted.jsonl", records(SURE))
    out = cli("score", "gold.jsonl", "predicted.jsonl", "--calibration").out
    flag = shlex.split(out.partition("For each type's best: ")[2].splitlines()[0])
    assert cli("score", "gold.jsonl", "predicted.jsonl", *flag, "--json").counts == (2, 1, 1)
    mixed = cli("score", "gold.jsonl", "predicted.jsonl", "--threshold", "0.5,B=0.3", status=2)
    assert "a number for each name" in mixed.err
