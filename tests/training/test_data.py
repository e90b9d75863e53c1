"""Which data a training sees."""

from dataclasses import replace

import pytest

from spanscore.corpora.catalogue import find_dataset
from spanscore.corpora.request import DataRequest
from spanscore.errors import SpanscoreWarning
from spanscore.training.data import TargetDataset
from spanscore.training.recipes import Recipe


def test_every_seed_is_checked_for_leaks_from_one_reading_of_the_test_split():
    dataset, readings = find_dataset("demo", DataRequest()), []
    train = dataset.source("train")

    def chunks():
        readings.append(1)
        return train.read()

    target = TargetDataset(
        dataset, replace(train, name="copy", split="test", files=(), chunks=chunks)
    )
    for seed in (1, 2):
        with pytest.warns(SpanscoreWarning, match="also in the training data"):
            target.load(Recipe(), seed)
    assert len(readings) == 1
