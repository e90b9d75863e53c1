"""`ErrorAnalysis.to_pandas()`, on worked examples."""

import pickle

import pytest

import spanscore

TOKENS = [["Rosa", "left", "New", "York", "today"], ["we", "saw", "Oslo"]]
GOLD = [["B-PER", "O", "B-LOC", "I-LOC", "O"], ["O", "O", "B-LOC"]]
PREDICTED = [["O", "O", "O", "B-LOC", "B-PER"], ["O", "O", "B-ORG"]]


def rows(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def test_every_error_has_a_row_in_the_order_of_the_data():
    errors = spanscore.analyze_errors(references=GOLD, predictions=PREDICTED, tokens=TOKENS)
    frame = pickle.loads(pickle.dumps(errors)).to_pandas()
    assert list(frame.kind) == ["missed", "wrong_boundary", "spurious", "wrong_type"]
    assert list(frame.sentence) == [0, 0, 0, 1]
    assert rows(frame)[1] == {
        "kind": "wrong_boundary",
        "sentence": 0,
        "id": None,
        "reference_start": 2,
        "reference_end": 4,
        "reference_type": "LOC",
        "reference_text": "New York",
        "prediction_start": 3,
        "prediction_end": 4,
        "prediction_type": "LOC",
        "prediction_text": "York",
        "confidence": None,
        "context": "Rosa left New York today",
    }
    assert rows(frame)[0]["prediction_start"] is rows(frame)[2]["reference_type"] is None


@pytest.mark.filterwarnings("ignore:Of the types, only the predictions have ORG")
def test_without_text_or_without_errors_the_columns_are_the_same():
    many = spanscore.analyze_errors(references=GOLD * 50, predictions=PREDICTED * 50).to_pandas()
    none = spanscore.analyze_errors(references=GOLD, predictions=GOLD, tokens=TOKENS).to_pandas()
    assert (len(many), len(none)) == (200, 0)
    assert list(many.columns) == list(none.columns)
    assert many[["context", "reference_text"]].isna().all(axis=None)


def test_places_in_raw_text_count_characters():
    text = "x" * 70 + " in the U.S. today"
    data = [{"id": "first", "text": text, "label": [[78, 82, "LOC"]]}]
    said = [[{"start": 78, "end": 81, "label": "LOC", "score": 0.25}]]
    (row,) = rows(spanscore.run(lambda _: said, data, offsets="characters").errors().to_pandas())
    assert (row["id"], row["reference_start"], row["reference_end"]) == ("first", 78, 82)
    assert (row["reference_text"], row["prediction_text"]) == ("U.S.", "U.S")
    assert (row["confidence"], row["context"]) == (0.25, "…" + text[18:])
