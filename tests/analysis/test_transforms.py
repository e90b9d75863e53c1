from collections import Counter

from hypothesis import given
from hypothesis import strategies as st
from support.samples import read_json_lines

from spanscore.analysis.transforms import TRANSFORMS, transform
from spanscore.annotation.corpus import Sentence
from spanscore.annotation.spans import Span

PIECES = st.tuples(
    st.lists(st.sampled_from(["a", "b", "cd"]), min_size=1, max_size=3),
    st.sampled_from([None, "X", "Y"]),
)


def sentence(pieces):
    row = Sentence([])
    for tokens, label in pieces:
        row.spans += [Span(len(row.tokens), len(row.tokens) + len(tokens), label)] if label else []
        row.tokens += tokens
    return row


ROWS = st.lists(st.lists(PIECES, min_size=1, max_size=4).map(sentence), min_size=1, max_size=8)
CASES = {
    "splits": st.fixed_dictionaries({"train": ROWS, "test": ROWS}),
    "seed": st.integers(0, 9),
    "share": st.floats(0.01, 1),
}


def mentions(rows):
    return [
        (" ".join(row.tokens[start:end]), label) for row in rows for start, end, label in row.spans
    ]


def contexts(rows):
    def context(row):
        tokens = list(row.tokens)
        for start, end, label in reversed(row.spans):
            tokens[start:end] = [label]
        return tuple(tokens)

    return list(map(context, rows))


def covered(splits):
    seen = {text for text, _ in mentions(splits["train"])}
    return [text in seen for text, _ in mentions(splits["test"])]


@given(**CASES)
def test_permutations(splits, seed, share):
    names, each = (transform(splits, name, seed, share) for name in TRANSFORMS[:2])
    assert covered(names) == covered(splits)
    assert not any(covered(each))
    for split, rows in splits.items():
        assert contexts(names[split]) == contexts(each[split]) == contexts(rows)
        assert not set(mentions(names[split])) & set(mentions(rows))
    assert transform(splits, TRANSFORMS[0], seed) == names


@given(**CASES)
def test_context_reduction(splits, seed, share):
    changed, train = transform(splits, "context-reduction", seed, share), splits["train"]
    assert set(mentions(changed["train"])) == set(mentions(train))
    assert set(contexts(changed["train"])) <= set(contexts(train))
    assert len(set(contexts(changed["train"]))) <= max(round(share * len(train)), 1) + 2
    assert changed["test"] == splits["test"]


@given(**CASES)
def test_mention_reduction(splits, seed, share):
    changed, train = transform(splits, "mention-reduction", seed, share), splits["train"]
    assert contexts(changed["train"]) == contexts(train)
    assert set(mentions(changed["train"])) <= set(mentions(train))
    before, after = (
        Counter(label for _, label in set(mentions(rows))) for rows in (train, changed["train"])
    )
    assert after == {label: max(round(share * count), 1) for label, count in before.items()}
    assert changed["test"] == splits["test"]


def test_the_command_writes_a_folder_of_splits(cli):
    cli("data", "transform", "demo", "permuted", "--transform", "mention-permutation")
    assert len(read_json_lines("permuted/train.jsonl")) == 30
    result = cli("score", "permuted", "permuted/test.jsonl", "--train", "permuted", "--json").json
    assert (result["errors"]["coverage"], result["micro"]["tp"]) == (0, 108)
