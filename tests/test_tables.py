"""Every result as a data frame, and in the command's formats."""

import copy

import pytest
from support.samples import GOLD, PREDICTED, TOKENS, columns, write

import spanscore
from spanscore.tables import Table, percent, percent_range


@pytest.fixture
def scores():
    """2 of 5 predictions are right, and they find 2 of 4 references."""
    return spanscore.score(references=GOLD, predictions=PREDICTED)


def test_a_frame_holds_exact_numbers():
    rows = [["=A", percent(1 / 3), percent_range(0.25, 0.5), 7, 2, percent(None)]]
    totals = [["macro", percent(0), "", "", 3, percent(None)]]
    frame = Table(["type", "F1", "interval", "tp", "seeds", "±"], rows, totals).to_pandas()
    assert list(frame) == ["type", "F1", "F1 low", "F1 high", "tp", "seeds", "±"]
    assert frame.iloc[0, :6].tolist() == ["=A", 1 / 3, 0.25, 0.5, 7, 2]
    assert frame.iloc[1].isna().tolist() == [False, False, True, True, True, False, True]
    assert [dtype.kind for dtype in frame.dtypes[1:]] == list("fffiif")


def test_columns_of_one_name_are_told_apart():
    frame = Table(["reference", "type", "prediction", "type"], []).to_pandas()
    assert list(frame) == ["reference", "reference type", "prediction", "prediction type"]


def test_a_result_gives_its_main_table(scores):
    intervals = spanscore.confidence_intervals(scores)
    micro = intervals.to_pandas().set_index("type").loc["micro"]
    assert (micro["precision"], micro["F1"]) == pytest.approx((2 / 5, 4 / 9))
    assert (micro["F1 low"], micro["F1 high"]) == intervals.main


@pytest.mark.parametrize("form", ["markdown", "latex", "csv"])
def test_python_and_the_command_give_the_same_text(cli, scores, form):
    write("gold", columns(TOKENS, GOLD)), write("a", columns(TOKENS, PREDICTED))
    printed = cli("score", "gold", "a", "--format", form).out
    text = getattr(scores, f"to_{form}")()
    assert "44.44" in text
    assert set(text.splitlines()) <= set(printed.splitlines())  # the command adds a title


def test_a_figure_can_be_copied():
    assert copy.deepcopy(percent(1 / 3)).value == 1 / 3
