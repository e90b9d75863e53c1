"""From tokens through subwords and windows back to one tag per token."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import transformers
from support.samples import DEMO, read_two_columns, spans_of
from support.tiny_models import LABELS

from spanscore.scoring.options import Options
from spanscore.systems.settings import Tagging
from spanscore.systems.tagger.classifier import Tagger
from spanscore.systems.tagger.crf import Crf
from spanscore.systems.tagger.fast_linear import fast_linear
from spanscore.tagging.inputs import RawText
from spanscore.tagging.label_set import LabelSet
from spanscore.tagging.subwords import Encoded, Subwords

pytestmark = pytest.mark.hf
WORDPIECE, BYTE_BPE, SENTENCEPIECE = (
    "google-bert/bert-base-multilingual-cased",
    "FacebookAI/roberta-base",
    "FacebookAI/xlm-roberta-base",
)
TYPES = [f"T{number}" for number in range(7)]


class ByIdentity(torch.nn.Module):
    """Tags each subword by its own id, so that the right answer needs no context."""

    config = SimpleNamespace(
        id2label=dict(enumerate(f"B-{name}" for name in TYPES)),
        num_labels=7,
        max_position_embeddings=32,
    )
    device, base_model = torch.device("cpu"), None

    def forward(self, input_ids, attention_mask):
        assert input_ids.shape[1] <= 32
        assert len(input_ids) == 1 or input_ids.numel() <= 100
        return (torch.nn.functional.one_hot(input_ids % 7, 7).float(),)


@pytest.mark.parametrize("name", [WORDPIECE, BYTE_BPE, SENTENCEPIECE])
def test_every_word_gets_the_tag_of_its_first_subword(name):
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    reference = transformers.AutoTokenizer.from_pretrained(
        name, **({"add_prefix_space": True} if name == BYTE_BPE else {})
    )
    demo = read_two_columns(DEMO / "test.txt")[0]
    sentences = [
        *demo[:9],
        demo[0],
        [],
        ["\u200b"],
        [*itertools.chain(*demo), "\x00", "zq-" * 90, "😀", "", "end"],
    ]
    tagger = Tagger("model", ByIdentity(), tokenizer, Tagging(batch_tokens=100), Options())
    found = sorted(tagger.predict(sentences), key=lambda pair: pair[0])
    assert [index for index, _ in found] == list(range(len(sentences)))
    for words, (_, prediction) in zip(sentences, found, strict=True):
        pieces = [
            reference([w], is_split_into_words=True, add_special_tokens=False)["input_ids"]
            if w
            else []
            for w in words
        ]
        assert prediction.tags == [f"B-T{ids[0] % 7}" if ids else "O" for ids in pieces]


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


def test_crf_against_brute_force():
    torch.manual_seed(0)
    names = ["O", "B-A", "I-A", "B-B", "I-B"]
    crf = Crf(5)
    for parameter in crf.parameters():
        torch.nn.init.normal_(parameter)
    logits = torch.randn(6, 6, 5) * 2
    labels = torch.tensor(
        [[-100, 1, -100, 2, 0, 3], [4, -100, -100, -100, -100, -100], [0, 1, 2, -100, -100, -100]]
        * 2
    )
    for row, gold, loss in zip(logits, labels, crf(logits, labels), strict=True):
        emissions = row[gold >= 0]
        scores = {
            path: crf.start[path[0]]
            + crf.end[path[-1]]
            + emissions[range(len(path)), path].sum()
            + crf.transitions[path[:-1], path[1:]].sum()
            for path in itertools.product(range(5), repeat=len(emissions))
        }
        expected = (
            torch.stack(list(scores.values())).logsumexp(0)
            - scores[tuple(gold[gold >= 0].tolist())]
        )
        assert loss.item() == pytest.approx(expected.item(), abs=1e-4)
        valid = [
            p
            for p in scores
            if all(b not in (2, 4) or a in (b - 1, b) for a, b in itertools.pairwise((0, *p)))
        ]
        steps = LabelSet("", names).allowed_steps()
        assert tuple(crf.decode(emissions.numpy(), *steps)) == max(valid, key=scores.get)
        shares = torch.stack([scores[path] for path in valid]).softmax(0).detach().numpy()
        marginals = np.einsum("p,ptl->tl", shares, np.eye(5)[np.array(valid)])
        np.testing.assert_allclose(crf.marginals(emissions.numpy(), *steps), marginals, atol=1e-5)


def test_fast_linear_layers_give_the_same_logits(monkeypatch):
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "AVX512")
    monkeypatch.setattr("spanscore.systems.tagger.fast_linear._is_amd", lambda: True)
    config = transformers.BertConfig(
        vocab_size=50,
        hidden_size=256,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=256,
        num_labels=len(LABELS),
    )
    model, ids = transformers.BertForTokenClassification(config).eval(), torch.randint(50, (3, 9))
    with torch.no_grad():
        expected = model(ids).logits
        with fast_linear(model):
            np.testing.assert_allclose(model(ids).logits, expected, atol=1e-4)


def test_characters_are_fed_with_the_spaces_of_their_raw_text():
    tokenizer = transformers.AutoTokenizer.from_pretrained(
        "google-bert/bert-base-multilingual-cased"
    )
    (encoded,) = Subwords(tokenizer, 32).encode_texts([RawText("去New York了")], "text")
    assert tokenizer.convert_ids_to_tokens(encoded.ids) == ["去", "New", "York", "了"]
    assert encoded.ranges == [(0, 1), (1, 4), (5, 9), (9, 10)]
