import numpy as np
import pytest
from scipy import stats
from support.samples import write
from support.simulated import coverage, scores_with

from spanscore import confidence_intervals, score_spans
from spanscore.analysis.intervals import standard_errors


@pytest.mark.parametrize("kind", ["even", "uneven"])
def test_ten_documents_are_covered(kind):
    assert 0.92 <= coverage(kind, 10, 600) <= 0.98


@pytest.mark.slow
def test_large_data_is_not_covered_too_often():
    assert 0.93 <= coverage("uneven", 300, 1000, mentions=1) <= 0.97


@pytest.mark.parametrize("units", [6, 10, 30, 5000])
def test_the_expansion_is_hesterbergs(units):
    expected = stats.t.ppf(0.975, units - 1) * (units / (units - 1)) ** 0.5
    assert standard_errors(0.975, np.full(units, 7.0)) == pytest.approx(expected, rel=2e-3)


@pytest.mark.filterwarnings("ignore::spanscore.SpanscoreWarning")
@pytest.mark.parametrize("types", [["A", "rare", "rarer"], ["rare"], None])
def test_a_perfect_system_is_perfect_in_every_resample(types):
    gold = [[(0, 1, "rare")], [(0, 1, "rarer")]] + [[(0, 1, "A")]] * 200
    intervals = confidence_intervals(score_spans(references=gold, predictions=gold, types=types))
    assert {ends for found in intervals.averages.values() for ends in found.values()} == {(1, 1)}


@pytest.mark.filterwarnings("ignore::spanscore.SpanscoreWarning")
def test_a_listed_type_that_never_occurs_counts_as_in_the_score():
    gold = [[(0, 1, "rare")]] + [[(0, 1, "A")]] * 200
    scores = score_spans(references=gold, predictions=gold, types=["A", "rare", "absent"])
    assert confidence_intervals(scores).averages["macro"]["f1"] == pytest.approx((2 / 3, 2 / 3))


@pytest.mark.filterwarnings("ignore::spanscore.SpanscoreWarning")
def test_precision_is_not_averaged_over_a_type_without_predictions():
    gold = [[(0, 1, "rare")]] * 2 + [[(0, 1, "A")]] * 200
    intervals = confidence_intervals(score_spans(references=gold, predictions=[[], *gold[1:]]))
    assert {found["precision"] for found in intervals.averages.values()} == {(1, 1)}


def test_few_documents_are_doubted():
    scores = scores_with([4] * 50, [3, 4] * 25)
    intervals = confidence_intervals(scores, documents=np.arange(50) // 10)
    assert intervals.doubts[0].startswith("Too few documents have a mention (5)")
    assert intervals.to_dict()["doubts"] == list(intervals.doubts)
    assert intervals.doubts[0] in str(intervals)
    assert confidence_intervals(scores, documents=np.arange(50) // 5).doubts == ()


def test_no_width_is_doubted_unless_the_data_is_large():
    (doubt,) = confidence_intervals(scores_with([2] * 20, [2] * 20)).doubts
    assert ("no width" in doubt, "up to 14%" in doubt) == (True, True)  # 0.86 ** 20 is 0.05
    assert confidence_intervals(scores_with([2] * 100, [2] * 100)).doubts == ()


@pytest.mark.parametrize("command", [["score", "both"], ["compare", "gold", "gold", "gold"]])
def test_the_command_warns_of_few_documents(cli, command):
    write("both", ("-DOCSTART- O O\n\n" + "a B-X B-X\nb B-X O\n\n" * 4) * 5)
    write("gold", ("-DOCSTART- O\n\n" + "a B-X\nb B-X\n\n" * 4) * 5)
    outcome = cli(*command, "--json")
    assert "Too few documents have a mention (5)" in outcome.json["doubts"][0]
    assert outcome.json["doubts"][0] in outcome.err
    assert outcome.json["doubts"][0] in cli(*command).out


def test_rare_types_and_small_slices_are_named():
    gold = [[(0, 1, "rare")]] + [[(0, 1, "A")]] * 199
    by = ["small"] * 3 + ["large"] * 197
    scores = score_spans(references=gold, predictions=[*gold[:150], *[[]] * 50], by=by)
    intervals = confidence_intervals(scores)
    assert (intervals.doubts, intervals.rare_types) == ((), ("rare",))
    assert "too little data to trust the intervals of rare." in str(intervals)
    assert [name for name, part in intervals.slices.items() if part.doubts] == ["small"]
