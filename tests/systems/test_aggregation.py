"""Each aggregation gives the mentions and scores of the transformers pipeline."""

from functools import cache

import numpy as np
import pytest
import torch
import transformers
from seqeval.metrics.sequence_labeling import get_entities
from support.samples import DEMO, read_json_lines, read_two_columns
from support.tiny_models import LABELS

import spanscore

pytestmark = [pytest.mark.hf, pytest.mark.filterwarnings("ignore:Tokenizer does not support")]
STRATEGIES = ("first", "simple", "average", "max")
TEXTS = [
    "Obamas aide toured the U.S.-based Googleplex, e-mailing a@b.org (twice).",
    "  Zoë  Ångström\nleft São Paulo\tfor 北京 😀 and 서울에 갔다. ",
    "A <s>struck</s> [SEP] word\u00a0and ½ a cafe\u0301's ǅ",
    "Kowalczykowska Tchaikovskyesque Nygaardsvold Quetzalcoatlus Xochimilco Przybyszewski",
    "x",
]
DATA = [
    {"text": text, "label": [[at, at + 1, name] for name in ("PER", "LOC", "ORG", "MISC")]}
    for text in TEXTS
    for at in [len(text) - len(text.lstrip())]
]


@cache
def random_model(name):
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    torch.manual_seed(0)
    config = transformers.BertConfig(
        vocab_size=len(tokenizer),
        hidden_size=8,
        num_hidden_layers=1,
        num_attention_heads=1,
        intermediate_size=8,
        initializer_range=0.5,
        id2label=dict(enumerate(LABELS)),
    )
    return transformers.BertForTokenClassification(config).eval(), tokenizer


def pipeline(model, tokenizer, strategy):
    return transformers.pipeline("ner", model, tokenizer=tokenizer, aggregation_strategy=strategy)


def mentions(text, entities):
    """Without edge whitespace, and the surest of those that are then equal."""
    found = {}
    for entity in sorted(entities, key=lambda entity: entity["score"]):
        piece = text[entity["start"] : entity["end"]]
        start = entity["end"] - len(piece.lstrip())
        if piece.strip():
            found[start, start + len(piece.strip()), entity["entity_group"]] = float(
                entity["score"]
            )
    return found


@pytest.mark.filterwarnings("ignore::spanscore.SpanscoreWarning")
@pytest.mark.parametrize(
    "name",
    [
        "google-bert/bert-base-uncased",
        pytest.param("FacebookAI/roberta-base", marks=pytest.mark.slow),
        pytest.param("FacebookAI/xlm-roberta-base", marks=pytest.mark.slow),
    ],
)
def test_each_aggregation_is_the_pipelines(name, tmp_path):
    model, tokenizer = random_model(name)
    distinct = set()
    for strategy in STRATEGIES:
        out = tmp_path / strategy
        spanscore.run(model, DATA, tokenizer=tokenizer, aggregation=strategy, out=out, resamples=0)
        rows = read_json_lines(out / "predictions.jsonl")
        expected = list(map(mentions, TEXTS, pipeline(model, tokenizer, strategy)(TEXTS)))
        for row, wanted in zip(rows, expected, strict=True):
            found = {
                (s["start"], s["end"], s["label"]): s["confidence"] for s in row["character_spans"]
            }
            assert found == pytest.approx(wanted, abs=1e-4)
        distinct.add(repr([sorted(wanted) for wanted in expected]))
    assert len(distinct) == 4


@pytest.mark.filterwarnings("ignore::spanscore.SpanscoreWarning")
def test_conventions_show_the_other_aggregations(cli):
    model, tokenizer = random_model("google-bert/bert-base-uncased")
    found = {
        s: [list(m) for m in map(mentions, TEXTS, pipeline(model, tokenizer, s)(TEXTS))]
        for s in STRATEGIES
    }
    data = [
        {"text": t, "label": list(map(list, row))}
        for t, row in zip(TEXTS, found["max"], strict=True)
    ]
    spanscore.run(model, data, tokenizer=tokenizer, out="run")
    rows = cli("score", "run", "--conventions", "--json").json["conventions"]
    for strategy, predicted in found.items():
        row = rows["conlleval repair, micro" if strategy == "first" else f"aggregation {strategy}"]
        assert row["f1"] == spanscore.score_spans(references=found["max"], predictions=predicted).f1


def test_a_run_on_words_keeps_the_other_aggregations_on_request(cli, tiny_tagger):
    def run(*flags):
        return cli("run", tiny_tagger, "demo", "--json", "--resamples", 0, *flags).json

    shown = run("--conventions", "--repair", "discard", "--out", "run")
    assert shown["micro"] == run("--repair", "discard")["micro"]
    assert (
        cli("score", "run", "--conventions", "--json").json["conventions"] == shown["conventions"]
    )
    for name in STRATEGIES[1:]:
        assert (
            shown["conventions"][f"aggregation {name}"]["f1"]
            == run("--aggregation", name)["micro"]["f1"]
        )


def test_a_pipeline_object_is_scored_as_it_is_set_only_on_request():
    tagger = pipeline(*random_model("google-bert/bert-base-uncased"), "simple")
    with pytest.warns(spanscore.SpanscoreWarning, match="aggregation='simple'"):
        plain = spanscore.run(tagger, "demo")
    assert plain.scores.micro == spanscore.run(tagger, "demo", aggregation="first").scores.micro
    of_pipeline = spanscore.run(
        lambda texts: tagger(texts), "demo", offsets="characters"
    ).scores.micro
    assert (
        spanscore.run(tagger, "demo", aggregation="simple").scores.micro
        == of_pipeline
        != plain.scores.micro
    )


@pytest.mark.filterwarnings("ignore::spanscore.SpanscoreWarning")
def test_a_long_text_is_tagged_to_its_end(tiny_tagger, tmp_path):
    text = " ".join(["Oslo zqzqzq,"] * 60)
    data = [{"text": text, "label": [[0, 4, "LOC"]]}]
    spanscore.run(tiny_tagger, data, aggregation="average", max_length=8, out=tmp_path)
    (row,) = read_json_lines(tmp_path / "predictions.jsonl")
    assert row["text_tags"][-1][1] == len(text)
    assert all(
        (text[start] in "Oz," and text[start - 1] not in "zq") or text[start] == ","
        for start, *_ in row["text_tags"]
    )


def test_probabilities_on_words_are_the_models_own(tmp_path):
    model, tokenizer = random_model("google-bert/bert-base-uncased")
    spanscore.run(model, "demo", tokenizer=tokenizer, out=tmp_path, repair="discard")
    rows = read_json_lines(tmp_path / "predictions.jsonl")
    lenient = spanscore.load_run(tmp_path, repair="conlleval")._evaluation.as_written()[1].rows()
    for words, gold, row, spans in zip(
        *read_two_columns(DEMO / "test.txt"), rows[:8], lenient, strict=False
    ):
        encoding = tokenizer(words, is_split_into_words=True, return_tensors="pt")
        heads = [encoding.word_ids().index(word) for word in range(len(words))]
        scores = model(**encoding).logits[0, heads].softmax(-1).detach().numpy()
        assert set(spans) == {(a, b + 1, name) for name, a, b in get_entities(row["tags"])}
        for span in spans:
            assert span.confidence == pytest.approx(
                scores.max(1)[span.start : span.end].mean(), abs=1e-4
            )
        # After a token of another type, I- opens a mention as B- does.
        fitting = [
            [
                label == tag or (tag[0] == "B" and label[2:] == tag[2:] != before[2:])
                for label in LABELS
            ]
            for before, tag in zip(["O", *gold], gold, strict=False)
        ]
        np.testing.assert_allclose(
            row["reference_probabilities"], (scores * fitting).sum(1), rtol=0.01
        )
