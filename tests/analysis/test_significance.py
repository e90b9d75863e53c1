import pytest
from support.simulated import power, power_for_one_point, scores_with

from spanscore import compare

pytestmark = pytest.mark.filterwarnings("ignore::spanscore.SpanscoreWarning")


def compared(old, new, size=1, **options):
    systems = {"old": old, "new": new}
    scores = {name: scores_with([size] * len(old), right) for name, right in systems.items()}
    return compare(predictions=scores, **options)


def test_the_verdict_names_the_better_system_and_ends_the_output():
    result = compared([0] * 20 + [1] * 80, [1] * 100)
    assert result.pairs[0].verdict.startswith("new is better than old by 20.00 points of micro F1")
    assert str(result).splitlines()[-1] == result.pairs[0].verdict


def test_the_test_decides_where_the_interval_disagrees():
    (pair,) = compared([0] * 5 + [1] * 195, [1] * 200).pairs  # the exact p is 2 / 2**5
    assert pair.interval[1] < 0
    assert "could be chance" in pair.verdict
    assert "the interval leaves out zero, but the test decides" in pair.verdict


def test_too_little_to_tell():
    (pair,) = compared([0] * 50, [1] * 50, documents=[at // 10 for at in range(50)]).pairs
    assert (pair.verdict.endswith("too few documents to tell."), pair.detectable) == (True, None)
    assert "too few resamples" in compared([0] * 50, [1] * 50, resamples=10).pairs[0].verdict


def test_the_difference_per_type():
    result = compared([2] * 20, [2] * 10 + [1] * 10, size=2)
    # The new system calls half of the B an A: A has tp 20 and fp 10, and B has tp 10 and fn 10.
    assert result.pairs[0].per_type == pytest.approx({"A": 1 - 4 / 5, "B": 1 - 2 / 3})
    assert list(result.tables()[2].rows[1]) == ["B", "old", "new", "+0.00", "+50.00", "+33.33", 20]
    row = result.to_pandas().iloc[0]
    assert (row["b"], row["difference"], row["low"] < 0.25 < row["high"]) == ("new", 0.25, True)


@pytest.mark.parametrize(
    ("units", "mentions"), [(20, 20), pytest.param(300, 2, marks=pytest.mark.slow)]
)
def test_the_detectable_difference_is_found_four_times_in_five(units, mentions):
    assert 0.72 <= power(units, mentions, 200)[1] <= 0.9


@pytest.mark.slow
def test_the_stated_size_finds_one_point_four_times_in_five():
    assert 0.72 <= power_for_one_point(20, 20, 200)[1] <= 0.9
