"""From tokens to subwords and windows, and from their labels back to tags."""

import pytest
import transformers
from support.samples import read_two_columns, spans_of
from support.tiny_models import BYTE_BPE, SENTENCEPIECE, WORDPIECE

from spanscore.tagging.inputs import RawText
from spanscore.tagging.label_set import LabelSet
from spanscore.tagging.subwords import Encoded, Subwords

pytestmark = pytest.mark.hf


def test_windows_give_context_on_both_sides(tiny_tagger):
    subwords = Subwords(transformers.AutoTokenizer.from_pretrained(tiny_tagger), 18)
    windows = list(subwords.windows(Encoded(100, list(range(100, 200)), list(range(100)))))
    assert [window.ids[head] for window in windows for head in window.heads] == list(
        range(100, 200)
    )
    assert all(window.heads[0] > 4 and window.heads[-1] < 13 for window in windows[1:-1])


def test_a_tokenizer_without_a_backend():
    encoded = Subwords(transformers.ByT5Tokenizer(), 64).encode([["ab", "", "c"]], "words")[0]
    assert (encoded.ids, encoded.heads, encoded.ranges) == (
        [3 + byte for byte in b"abc"],
        [0, 2],
        [(0, 1), (2, 3)],
    )


@pytest.mark.parametrize(
    ("labels", "predicted", "expected"),
    [
        ("O B-A I-A", "B-A I-A B-A", "B-A I-A I-A I-A I-A O B-A I-A"),
        ("O B-A I-A E-A S-A", "B-A E-A S-A", "B-A I-A I-A I-A E-A O B-A E-A"),
        ("O A-B A-I A-L A-U", "A-U O A-U", "B-A L-A O O O O B-A L-A"),
        ("O A Z [PAD]", "A A [PAD]", "A A A A A O O O"),
    ],
)
def test_spreading_over_characters_and_spaces(labels, predicted, expected):
    encoded = Encoded(8, [], [0, 1, 2], [(0, 2), (3, 5), (6, 8)])
    ids = [labels.split().index(tag) for tag in predicted.split()]
    assert LabelSet("model", labels.split()).spread(encoded, ids) == expected.split()


@pytest.mark.slow
@pytest.mark.parametrize("name", [WORDPIECE, SENTENCEPIECE, BYTE_BPE])
def test_klue_gold_comes_back_wherever_the_subwords_allow(name, data_root):
    tokens, gold = read_two_columns(data_root / "klue-ner/klue-ner-v1.1_dev.tsv")
    labels = LabelSet(name, sorted({tag for row in gold for tag in row}))
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    recovered = possible = 0
    for characters, tags, encoded in zip(
        tokens, gold, Subwords(tokenizer, 512).encode(tokens, "text"), strict=True
    ):
        spread = labels.spread(
            encoded, [labels.tags.index(tags[first]) for first, _ in encoded.ranges]
        )
        offsets = tokenizer("".join(characters), return_offsets_mapping=True)["offset_mapping"]
        within = {
            at
            for start, end in offsets
            for at in range(start + 1, end)
            if characters[at - 1] != " "
        }
        for start, end, _ in spans_of(tags):
            if not within & {start, end} and " " not in (characters[start], characters[end - 1]):
                possible += 1
                recovered += spread[start:end] == tags[start:end] and spread[end : end + 1] != [
                    f"I{tags[start][1:]}"
                ]
    assert recovered == possible > 12_000


def test_characters_are_fed_with_the_spaces_of_their_raw_text():
    tokenizer = transformers.AutoTokenizer.from_pretrained(
        "google-bert/bert-base-multilingual-cased"
    )
    (encoded,) = Subwords(tokenizer, 32).encode_texts([RawText("去New York了")], "text")
    assert tokenizer.convert_ids_to_tokens(encoded.ids) == ["去", "New", "York", "了"]
    assert encoded.ranges == [(0, 1), (1, 4), (5, 9), (9, 10)]
