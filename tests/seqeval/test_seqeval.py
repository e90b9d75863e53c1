import random

import numpy as np
import pytest
import seqeval.metrics as theirs
import seqeval.scheme
from support.samples import GOLD, PREDICTED, random_tags

from spanscore import InputError, SpanscoreWarning
from spanscore.seqeval import metrics as ours
from spanscore.seqeval import scheme

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("name", [None, "IOB2", "IOBES", "BILOU"])
def test_same_values_and_text(name, seed):
    generator = random.Random(seed)
    lengths = [generator.randint(1, 9) for _ in range(40)]
    letters = {"IOBES": "BIES", "BILOU": "BILU"}.get(name, "BI")
    gold = random_tags(generator, lengths, letters, ("A", "a-very-long-type-name", "G"))
    predicted = random_tags(generator, lengths, letters, ("A", "a-very-long-type-name", "P"))
    shared = {"zero_division": ["warn", 0, 1][seed % 3], "mode": name and "strict"}
    our_options, other = (
        {**shared, "scheme": name and getattr(module, name)} for module in (scheme, seqeval.scheme)
    )
    for function in ("f1_score", "precision_score", "recall_score"):
        for average in (None, "micro", "macro", "weighted"):
            expected = getattr(theirs, function)(gold, predicted, average=average, **other)
            assert np.array_equal(
                getattr(ours, function)(gold, predicted, average=average, **our_options), expected
            )
    for arguments in ({}, {"digits": 4}, {"output_dict": True}):
        expected = theirs.classification_report(gold, predicted, **arguments, **other)
        assert ours.classification_report(gold, predicted, **arguments, **our_options) == expected
        assert ours.classification_report(gold, predicted, **arguments, **other) == expected
    for function in ("accuracy_score", "performance_measure"):
        assert getattr(ours, function)(gold, predicted) == getattr(theirs, function)(
            gold, predicted
        )
        assert getattr(ours, function)(gold[0], predicted[0]) == getattr(theirs, function)(
            gold[0], predicted[0]
        )


def test_right_where_seqeval_is_silently_wrong():
    assert ours.f1_score([["U-PER", "U-PER"]], [["B-PER", "L-PER"]]) == 0
    assert ours.recall_score([["ORG", "O", "PER"]], [["O", "O", "PER"]]) == 0.5
    assert ours.f1_score([["B-A"]], [["I-A"]], mode="strict") == 0
    with pytest.warns(SpanscoreWarning, match="1 ill-formed reference"):
        ours.f1_score([["I-A", "B-A"]], [["O", "B-A"]], mode="strict", scheme=scheme.IOB2)


@pytest.mark.parametrize(
    "arguments",
    [
        {"sample_weight": [1, 2, 3]},
        {"mode": "Strict"},
        {"average": "mean"},
        {"scheme": scheme.IOE2},
    ],
)
def test_refuses_what_seqeval_ignores(arguments):
    with pytest.raises(InputError):
        ours.f1_score(GOLD, PREDICTED, **arguments)


def test_accuracy_refuses_unequal_lengths():
    with pytest.raises(InputError, match="sentence 0"):
        ours.accuracy_score([["O", "O"]], [["O"]])
