"""What was read is doubted where it makes no sense as mentions."""

import pytest

from spanscore import SpanscoreWarning, score, score_spans


@pytest.mark.parametrize(
    ("types", "says"),
    [
        (["0-10", "15-25"], "look like offsets"),
        ([str(number) for number in range(60)], "look like offsets"),
        (["B-PER", "I-PER"], "look like tags"),
        (["PER", "O"], "the type 'O'"),
        (["It was a dark and stormy night."], "look like whole sentences"),
    ],
)
def test_types_that_are_something_else(types, says):
    spans = [[(at, at + 1, name) for at, name in enumerate(types)]]
    with pytest.warns(SpanscoreWarning, match=says):
        assert any(
            says in doubt for doubt in score_spans(references=spans, predictions=spans).doubts
        )


def test_ordinary_types_raise_no_doubt():
    spans = [[(0, 1, "1"), (1, 2, "place of birth"), (2, 3, "B-cell")]]
    assert not score_spans(references=spans, predictions=spans).doubts


def test_a_type_of_one_side_is_doubted_where_it_costs_much():
    gold, predicted = [["B-LOC", "B-PER"]], [["B-GPE", "B-PER"]]
    with pytest.warns(SpanscoreWarning, match=r"LOC \(12 mentions\).*GPE \(12 mentions\)"):
        score(references=gold * 12, predictions=predicted * 12)
    assert not score(references=gold * 300, predictions=predicted * 12 + gold * 288).doubts
    mapped = score(references=gold * 12, predictions=predicted * 12, prediction_map={"GPE": "LOC"})
    assert not mapped.doubts


def test_a_side_without_mentions():
    marked, bare = [["B-PER"]] * 5, [["O"]] * 5
    with pytest.warns(SpanscoreWarning, match="predictions have no mention"):
        score(references=marked, predictions=bare)
    with pytest.warns(SpanscoreWarning, match="Neither side"):
        score(references=bare, predictions=bare)
    assert not score(references=marked, predictions=bare, zero_division=0).doubts
