"""Training on raw text labels subwords by their offsets, and scores the model as it is deployed."""

import json
import random
from pathlib import Path

import pytest
import transformers
from support.samples import write

import spanscore
from spanscore.analysis.transforms import TRANSFORMS, transform
from spanscore.annotation.corpus import Corpus, Sentence
from spanscore.annotation.spans import Span
from spanscore.tagging.feeding import Feeding
from spanscore.tagging.inputs import sentences_of
from spanscore.tagging.labelling import label_units
from spanscore.tagging.subwords import Subwords

pytestmark = pytest.mark.hf
QUICK = ["--learning-rate", 0.01, "--epochs", 8, "--batch-size", 8, "--json"]
KOREAN = (["민수", "영희"], ["은 ", "는 "], ["서울", "부산"], ["에 갔다", "에 왔다"])
ENGLISH = (["Rosa", "Mateo"], [" left ", " joined "], ["Oslo", "Vienna"], [", too.", "."])


def write_texts(choices):
    generator = random.Random(0)
    for split, size in (("train", 48), ("dev", 8), ("test", 8)):
        rows = []
        for _ in range(size):
            person, middle, place, end = map(generator.choice, choices)
            at = len(person + middle)
            spans = [[0, len(person), "PER"], [at, at + len(place), "LOC"]]
            rows.append({"text": person + middle + place + end, "label": spans})
        write(f"data/{split}.jsonl", "\n".join(map(json.dumps, rows)))
    return rows


@pytest.mark.parametrize(
    ("choices", "head", "aggregation"),
    [(KOREAN, [], "simple"), (ENGLISH, ["--crf"], "first")],
    ids=["korean", "english with a crf"],
)
def test_a_model_is_decoded_as_it_was_labelled(cli, tiny_encoder, choices, head, aggregation):
    rows = write_texts(choices)
    trained = cli("train", tiny_encoder, "data", "--out", "a", *QUICK, *head)
    record = json.loads(Path("a/training.json").read_text())
    assert (trained.counts, max(record["dev_scores"])) == ((16, 0, 0), 1)
    assert record["mentions_off_subwords"] == 0
    again = spanscore.run("a", "data/test.jsonl")
    assert (again.scores.f1, again.record["model"]["aggregation"]) == (1, aggregation)
    assert again.calibration().to_dict()["average_precision"] == 1
    if not head:
        deployed = transformers.pipeline("ner", "a", aggregation_strategy=aggregation)
        found = deployed([row["text"] for row in rows])
        assert (
            spanscore.score_spans(references=[r["label"] for r in rows], predictions=found).f1 == 1
        )


def test_mentions_that_cut_a_subword_are_counted_and_never_found(cli, tiny_encoder):
    write_texts((["민수"], ["는 "], ["서"], ["울"]))  # 서울 is one subword
    trained = cli("train", tiny_encoder, "data", "--out", "a", *QUICK)
    assert "48 of the 96 training mentions" in trained.err
    assert json.loads(Path("a/training.json").read_text())["mentions_off_subwords"] == 48
    assert trained.counts == (8, 8, 8)


def test_each_byte_of_a_character_is_labelled_and_a_space_mark_is_not():
    tokenizer = transformers.AutoTokenizer.from_pretrained("FacebookAI/roberta-base")
    corpus = Corpus.from_sentences(
        "", [Sentence(["in", "ʘ", "!"], [Span(1, 2, "A")], text="in ʘ!")]
    )
    encoded = Feeding("text", "simple").encode(Subwords(tokenizer, 16), sentences_of(corpus))
    assert tokenizer.convert_ids_to_tokens(encoded[0].ids) == ["in", "Ġ", "Ê", "ĺ", "!"]
    assert label_units(corpus, encoded, ("A",)).labels == [[0, 0, 1, 2, 0]]


@pytest.mark.parametrize(
    ("aggregation", "only_first", "expected"),
    [
        ("first", False, [1, 2, 2, 0]),
        ("first", True, [1, -100, 2, 0]),
        ("max", False, [1, 1, 2, 0]),
    ],
)
def test_labels_follow_the_aggregation(tiny_encoder, aggregation, only_first, expected):
    corpus = Corpus.from_sentences(
        "", [Sentence(["zq", "x", "y"], [Span(0, 2, "A")], text="zq x y")]
    )
    subwords = Subwords(transformers.AutoTokenizer.from_pretrained(tiny_encoder), 16)
    encoded = Feeding("text", aggregation).encode(subwords, sentences_of(corpus))
    assert label_units(corpus, encoded, ("A",), aggregation, only_first).labels == [expected]


@pytest.mark.parametrize("name", TRANSFORMS)
def test_transforms_keep_the_raw_text_around_names(name):
    rows = [
        Sentence(["(", *tokens, "s", ")"], [Span(1, 1 + len(tokens), "A")], text=f"({text}s)")
        for text, tokens in (("U.S.", list("U.S.")), ("AT&T", ["AT", "&", "T"]), ("Rome", ["Rome"]))
    ]
    changed = Corpus.from_sentences("", transform({"train": rows}, name)["train"])
    assert len(changed) == 3
    for text, (span,) in zip(changed.texts, changed.in_characters(changed.spans), strict=True):
        assert (text[: span.start], text[span.end :]) == ("(", "s)")
        assert (text[span.start : span.end] in ("U.S.", "AT&T", "Rome")) == ("reduction" in name)


def test_fragments_are_learnt_one_by_one_and_scored_whole(cli, tiny_encoder):
    rows = write_texts(ENGLISH)
    for row in rows:
        row["label"] = [{"fragments": [span[:2] for span in row["label"]], "label": "PAIR"}]
    for split in ("train", "dev", "test"):
        write(
            f"data/{split}.jsonl", "\n".join(map(json.dumps, rows * (1 + 5 * (split == "train"))))
        )
    trained = cli("train", tiny_encoder, "data", "--out", "a", *QUICK)
    assert "48 discontinuous mentions, which tags cannot hold. Each fragment" in trained.err
    assert "8 of 8 references are discontinuous" in trained.err
    assert trained.counts == (0, 16, 8)
