import pytest
from support.samples import json_lines, write

import spanscore


def row(sentence):
    pairs = [word.partition("/") for word in sentence.split()]
    return {"tokens": [w for w, _, _ in pairs], "ner_tags": [t or "O" for _, _, t in pairs]}


TRAIN = list(map(row, ["Ada/B-PER left .", "Rome/B-LOC won", "Rome/B-ORG won", 'Say " hi "', "Bo/B-PER ran"]))  # fmt: skip
TEST = list(map(row, ["Ada/B-PER left .", "New words", "Rome/B-ORG won", "say “hi”", "Bo ran", "Bo ran"]))  # fmt: skip


def test_counts_and_list(cli):
    write("train.jsonl", json_lines(TRAIN)), write("test.jsonl", json_lines(TEST))
    found = cli("data", "overlap", "train.jsonl", "test.jsonl", "--json").json
    counts = [found[key] for key in ("test_sentences", "sentences", "folded", "labels_differ")]
    assert counts == [6, 4, 5, 2]
    pairs = [(r["sentence"], r["train_sentence"]) for r in found["repeats"]]
    assert pairs == [(0, 0), (2, 2), (3, 3), (4, 4), (5, 4)]
    assert found["repeats"][3]["train_mentions"] == [["Bo", "PER"]]
    assert "differ  Bo ran" in cli("data", "overlap", "train.jsonl", "test.jsonl").out
    assert len(spanscore.data.overlap(TRAIN, TEST).to_pandas()) == 5


def test_raw_text_against_tokens_with_other_names_for_the_types():
    texts = [
        {"text": "Ada left.", "label": [[0, 3, "person"]]},
        {"text": "Ada left .", "label": [[0, 8, "person"]]},
    ]
    repeats = spanscore.data.overlap(TRAIN, texts).repeats
    assert [(r.word_for_word, r.labels_differ) for r in repeats] == [(False, False), (True, True)]


def test_a_folder_gives_its_splits_and_a_limit_is_about_the_test_data(cli):
    write("corpus/train.jsonl", json_lines(TRAIN)), write("corpus/test.jsonl", json_lines(TEST))
    found = spanscore.data.overlap("corpus", "corpus", limit=3)
    assert (found.train_sentences, found.test_sentences, found.sentences) == (5, 3, 2)
    assert spanscore.data.overlap("corpus", "corpus", split="train").sentences == 5
    assert spanscore.data.overlap(TRAIN, TEST[1:2]).to_pandas().shape == (0, 8)


@pytest.mark.filterwarnings("ignore::spanscore.SpanscoreWarning")
def test_conll_2003_against_a_count_of_its_own_lines(real_data):
    def sentences(split):
        (path,) = real_data.glob(f"crossner/**/conll2003/{split}.txt")
        blocks = path.read_text().strip().split("\n\n")
        return [tuple(line.split()[0] for line in block.splitlines() if line) for block in blocks]

    seen = set(sentences("train"))
    found = spanscore.data.overlap("crossner/conll2003", "crossner/conll2003")
    assert found.sentences == sum(s in seen and s != ("-DOCSTART-",) for s in sentences("test")) > 0


def nothing(sentences):
    return [[] for _ in sentences]


def test_train_doubts_test_data_that_it_holds(cli):
    write("test.jsonl", json_lines(TEST)), write("copy.jsonl", json_lines(TEST))
    write("other.jsonl", json_lines([TEST[0], row("Something else")]))
    says = "5 of the 5 distinct test sentences are also in the training data"
    outcome = cli("score", "test.jsonl", "copy.jsonl", "--train", "test.jsonl", "--json")
    assert says in outcome.err
    assert says in " ".join(outcome.json["doubts"])
    assert "distinct" not in cli("score", "test.jsonl", "copy.jsonl", "--train", "other.jsonl").err

    with pytest.warns(spanscore.SpanscoreWarning) as heard:
        spanscore.run(nothing, "test.jsonl", train="copy.jsonl", out="run")
    assert any(says in str(warning.message) for warning in heard)
    assert says in cli("score", "run").err
