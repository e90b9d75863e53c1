import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import fuzz_targets as targets

from spanscore.annotation.corpus import Corpus, Sentence
from spanscore.annotation.spans import Span
from spanscore.formats.writing import write_corpus

FRAGMENTS = st.sampled_from(
    [
        *(c.encode() for c in "\t\n\r #\"',;-0<>&@[]{}:\\é\u2028\x85"),
        b"\n\n",
        b"O",
        b"B-",
        b"null",
        b"\xff",
        b"99999",
    ]
)
EDITS = st.lists(
    st.tuples(st.integers(0, 9999), st.integers(0, 8), FRAGMENTS | st.binary(max_size=3)),
    max_size=5,
)
KEYS = st.sampled_from(
    [
        "tokens",
        "text",
        "tags",
        "spans",
        "ner",
        "label",
        "start",
        "end",
        "sentences",
        "id",
        "references",
        "predictions",
        "unplaced",
        "data",
        "kind",
        "answer",
    ]
)
SCALARS = (
    st.none()
    | st.booleans()
    | st.integers(-1, 3)
    | st.floats()
    | st.sampled_from(["", "a b", "O", "B-X"])
)
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=12,
)


@pytest.mark.parametrize("target", targets.SEEDS, ids=lambda target: target.__name__)
@settings(max_examples=400)
@given(choice=st.integers(0, 39), edits=EDITS)
def test_damaged_input_gives_only_input_errors(target, choice, edits):
    data = targets.SEEDS[target][choice % len(targets.SEEDS[target])]
    for position, removed, inserted in edits:
        position %= len(data) + 1
        data = data[:position] + inserted + data[position + removed :]
    targets.attempt(target, data)


@settings(max_examples=1000)
@given(st.lists(st.dictionaries(KEYS, VALUES, max_size=4) | VALUES, min_size=1, max_size=3))
def test_any_json_gives_only_input_errors(records):
    targets.attempt(targets.json_records, "\n".join(map(json.dumps, records)).encode())


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.parquet"])
@given(st.lists(st.lists(st.text(max_size=4), min_size=1, max_size=4), min_size=1, max_size=3))
def test_any_text_reads_back_equal(name, sentences):
    rows = [Sentence(tokens, [Span(0, 1, "X"), Span(0, len(tokens), "Y")]) for tokens in sentences]
    write_corpus(Corpus.from_sentences("", rows), targets.FOLDER / name)
    found = Corpus.join(
        list(targets.read_file(targets.FOLDER / name, targets.ReadOptions()))
    ).sentences()
    assert [(row.tokens, row.spans) for row in found] == [(row.tokens, row.spans) for row in rows]
