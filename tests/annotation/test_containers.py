"""The quick ways of reading tags give what the plain way gives, and ids come in any container."""

import copy
import pickle
import random

import numpy as np
import pytest
from support.samples import GOLD, PREDICTED, counts, random_tags

import spanscore
from spanscore import InputError, SpanscoreWarning, score

LABELS = ["O", "B-A", "I-A", "B-B-C", "I-B-C"]


def sides(size=60):
    generator = random.Random(0)
    lengths = [generator.randrange(6) for _ in range(size)]
    gold, other = random_tags(generator, lengths), random_tags(generator, lengths)
    return gold, [list(generator.choice(rows)) for rows in zip(gold, other, strict=True)]


def test_rows_that_equal_the_gold_score_as_any_other():
    gold, predicted = sides()
    gold += [["B-ONLY-GOLD"], ["O"] * 300]
    predicted += [["O"], [f"B-T{number}" for number in range(300)]]
    expected = score(references=tuple(gold), predictions=tuple(predicted))
    assert score(references=gold, predictions=predicted) == expected
    assert score(references=gold, predictions=list(map(np.array, predicted))) == expected
    with pytest.raises(InputError, match="predictions, sentence 1: 2 given"):
        score(references=[["O"], ["O"], ["O", "O"]], predictions=[["O"], ["O", "O"], ["O"]])
    with pytest.raises(InputError, match="sentence 1: 'O' is not a list"):
        score(references=[["O"], ["O"]], predictions=[["O"], "O"])


def test_a_long_sum_is_the_whole():
    gold, predicted = sides(1500)
    rows = [([*g, "B-A"], [*p, "B-A"]) for g, p in zip(gold, predicted, strict=True)]
    parts = [score(references=[g], predictions=[p]) for g, p in rows[:30]]
    whole = score(
        references=[g for g, _ in rows[:30]] * 50, predictions=[p for _, p in rows[:30]] * 50
    )
    assert pickle.loads(pickle.dumps(sum(parts * 50))) == whole
    half = sum(parts * 25)
    assert copy.deepcopy(half) + half == whole
    assert counts(half) == tuple(count // 2 for count in counts(whole))
    with pytest.raises(InputError, match="cannot be added"):
        sum(parts) + score(references=GOLD, predictions=GOLD, match="overlap")


@pytest.mark.hf
@pytest.mark.parametrize("as_ids", [False, True])
def test_datasets_columns_after_selections_and_transforms(as_ids):
    datasets = pytest.importorskip("datasets")
    data = datasets.Dataset.from_dict(dict(zip("gp", sides(), strict=True)))
    if as_ids:
        data = data.cast_column("g", datasets.Sequence(datasets.ClassLabel(names=LABELS)))
    views = [
        data,
        data.select(range(7, 30)),
        data.shuffle(seed=0).select([5, 5, 1, 9, 20, 33]),
        datasets.concatenate_datasets([data.select(range(30, 50)), data]).with_format("numpy"),
        data.with_transform(lambda rows: {n: [row[::-1] for row in c] for n, c in rows.items()}),
    ]
    for view in views:
        gold, predicted = ([list(row[name]) for row in view] for name in "gp")
        expected = score(references=gold, predictions=predicted, labels=LABELS)
        assert score(references=view["g"], predictions=view["p"], labels=LABELS) == expected
    holed = datasets.Dataset.from_dict({"g": [["O", None]]})["g"]
    with pytest.raises(InputError, match="sentence 0, position 1: None is not a tag"):
        score(references=holed, predictions=holed)


def container(kind, values):
    if kind == "array":
        return np.array(values)
    if kind == "series":
        return pytest.importorskip("pandas").Series(values)
    if kind == "arrow":
        return pytest.importorskip("pyarrow").array(values)
    if kind == "column":
        return pytest.importorskip("datasets").Dataset.from_dict({"x": values})["x"]
    tensor = pytest.importorskip("torch").tensor(values)
    return tensor if kind == "tensor" else list(tensor)


@pytest.mark.parametrize("kind", ["array", "series", "arrow", "column", "tensor", "tensors"])
def test_ids_and_labels_in_any_container(kind):
    ids, systems = [0, 0, 0, 1, 1, 1], {"a": GOLD * 2, "b": PREDICTED * 2}
    arguments = {"references": GOLD * 2, "predictions": systems, "resamples": 50}
    found = spanscore.compare(**arguments, documents=container(kind, ids))
    assert (found.units, found) == (2, spanscore.compare(**arguments, documents=ids))
    scores = score(references=GOLD * 2, predictions=PREDICTED * 2)
    assert spanscore.confidence_intervals(scores, documents=container(kind, ids)).units == 2
    names = LABELS if kind.startswith("tensor") else container(kind, LABELS)
    types = ["A"] if kind.startswith("tensor") else container(kind, ["A"])
    scores = score(
        references=container(kind, [[1, -1, 2, 3, -2]]),
        predictions=container(kind, [[1, 0, 2, 0, 1]]),
        labels=names,
        types=types,
        ignore=container(kind, [-1, -2]),
    )
    assert counts(scores) == (1, 0, 0)


def test_documents_must_be_flat_and_missing_ids_are_one():
    scores = score(references=GOLD, predictions=PREDICTED)
    with pytest.raises(InputError, match=r"documents, sentence 0: \[0\] is not an id"):
        spanscore.confidence_intervals(scores, documents=np.zeros((3, 1), int))
    assert (
        spanscore.confidence_intervals(scores, documents=np.array([1, np.nan, np.nan])).units == 2
    )


def test_labels_in_a_series_with_its_own_index_are_doubted():
    labels = pytest.importorskip("pandas").Series({1: "B-A", 0: "O"})
    with pytest.warns(SpanscoreWarning, match="to_dict"):
        score(references=[[0, 1]], predictions=[[0, 1]], labels=labels)
