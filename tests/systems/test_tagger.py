"""A token classifier gives one tag per token, by any of its paths."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import transformers
from support.samples import DEMO, read_two_columns
from support.tiny_models import BYTE_BPE, LABELS, SENTENCEPIECE, WORDPIECE

from spanscore.scoring.options import Options
from spanscore.systems.settings import Tagging
from spanscore.systems.tagger.classifier import Tagger
from spanscore.systems.tagger.crf import Crf
from spanscore.systems.tagger.fast_linear import fast_linear
from spanscore.tagging.label_set import LabelSet

pytestmark = pytest.mark.hf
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
