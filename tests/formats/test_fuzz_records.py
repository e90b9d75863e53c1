"""Each value in each tool's record is replaced in turn. Only InputError may come out."""

import contextlib
import json
import warnings

import pytest
from support import fuzz_targets as targets
from support.tool_samples import RECORDS

from spanscore import InputError
from spanscore.annotation.corpus import Corpus
from spanscore.formats.files import read_file
from spanscore.formats.reading import ReadOptions

ODD = [None, "", "a b", -1, 99, 10**30, 1.5, True, [], [None], [[0]], [{}], {}, {"a": [1]}]


def damaged(value):
    yield from ODD
    if isinstance(value, dict):
        for key, held in value.items():
            yield {other: inner for other, inner in value.items() if other != key}
            yield from (value | {key: inner} for inner in damaged(held))
    elif isinstance(value, list):
        for index, held in enumerate(value):
            yield from ([*value[:index], inner, *value[index + 1 :]] for inner in damaged(held))


@pytest.mark.slow
@pytest.mark.parametrize("name", RECORDS)
def test_any_value_anywhere(name):
    for number, record in enumerate(damaged(RECORDS[name])):
        for records in ([record], [RECORDS[name], record]):
            path = targets.saved("damaged.json", json.dumps(records).encode())
            side = ("references", "predictions")[number % 3 == 0]
            options = ReadOptions(input_format=name.split()[0], keeps_fields=True)
            with warnings.catch_warnings(), contextlib.suppress(InputError):
                warnings.simplefilter("ignore")
                for row in Corpus.join(list(read_file(path, options, side))).sentences():
                    size = len(row.tokens) or 2**53
                    assert all(0 <= span.start < span.end <= size for span in row.spans), records
