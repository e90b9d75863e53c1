"""Finding wrong references. The expected values follow from the stubs' numbers."""

import itertools
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support.samples import ROOT, read_json_lines, write

import spanscore
from spanscore.runs.predictions import TokenTags
from spanscore.runs.probabilities import ReferenceProbabilities, packed
from spanscore.systems.predictor import Predictor, Setup

LABELS = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]
DATA = [
    {"tokens": tokens.split(), "ner_tags": tags.split()}
    for tokens, tags in [
        ("Rosa left Oslo", "B-PER O B-LOC"),
        ("we saw Oslo", "O O B-PER"),
        ("Rosa left Oslo", "O O B-LOC"),
        ("in Oslo", "O B-LOC"),
    ]
]


class Knowing(Predictor):
    """Gives each known word its label with a stated probability, and the rest to the others."""

    def __init__(self, name, **words):
        self.name, self.words = name, words

    def prepare(self, task):
        return Setup({"labels": LABELS}, ("LOC", "PER"), "IOB2")

    def predict(self, sentences):
        for index, tokens in enumerate(sentences):
            said = [self.words.get(token, ("O", 0.96)) for token in tokens]
            rows = [[p if label == tag else (1 - p) / 4 for label in LABELS] for tag, p in said]
            ranges = [(n, n + 1) for n in range(len(tokens))]
            tags, sure = map(list, zip(*said, strict=True))
            yield index, TokenTags(tags, sure, packed(np.log(rows), ranges))


A = Knowing("a", Rosa=("B-PER", 0.8), Oslo=("B-LOC", 0.96))
B = Knowing("b", Rosa=("B-PER", 0.96), Oslo=("B-LOC", 0.6))


def ranking(audit):
    return {suspect.sentence: suspect.suspicion for suspect in audit.suspects}


def test_sentences_are_ranked_by_their_least_likely_reference_tag(tmp_path):
    a, b = spanscore.run(A, DATA), spanscore.run(B, DATA, out=tmp_path)
    alone, both = spanscore.audit(a), spanscore.audit([a, tmp_path])
    # B-PER and I-PER would both open the reference in sentence 1.
    assert ranking(alone) == pytest.approx({1: 0.98, 2: 0.95, 0: 0.15, 3: 0.04}, abs=1e-3)
    assert ranking(both) == pytest.approx({2: 0.97, 1: 0.89, 0: 0.165, 3: 0.165}, abs=1e-3)
    assert ([*ranking(alone)][:2], [*ranking(both)][:2]) == ([1, 2], [2, 1])
    assert ranking(spanscore.audit([a, b], top=1)).keys() == {2}
    first = both.suspects[0]
    assert (first.references, first.suggestion) == ([(2, 3, "LOC")], [(0, 1, "PER"), (2, 3, "LOC")])


def test_probabilities_of_other_types_do_not_rank(tmp_path):
    spanscore.run(A, DATA, out=tmp_path)
    assert spanscore.audit(spanscore.load_run(tmp_path, beta=2)).method == "probabilities"
    with pytest.warns(spanscore.SpanscoreWarning, match="types that their run scored"):
        merged = spanscore.audit(spanscore.load_run(tmp_path, type_map={"PER": "LOC"}))
    assert ranking(merged) == {2: 1, 0: 0, 1: 0, 3: 0}  # sentence 1 only confuses the two


def test_the_command_lists_contradictions_and_imports_no_torch(cli):
    spanscore.run(A, DATA, out="run")
    found = cli("audit", "run", "--top", 0, "--json").json
    assert found["suspects"][0]["suggestion"] == [{"start": 2, "end": 3, "label": "LOC"}]
    assert found["different_types"] == [
        {"text": "Oslo", "sentences": {"LOC": [0, 2, 3], "PER": [1]}}
    ]
    assert found["sometimes_unlabelled"] == [
        {"text": "Rosa", "sentences": {"PER": [0], "(none)": [2]}}
    ]
    (repeated,) = found["repeated_sentences"]
    assert list(repeated["sentences"].values()) == [[0], [2]]
    assert "Oslo (PER)" in cli("audit", "run").out
    program = "import sys, spanscore; spanscore.audit('run'); assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("name", ["suspects.jsonl", "suspects.json"])
def test_an_export_holds_the_references_and_replaces_nothing_unasked(cli, name):
    write("gold.jsonl", "\n".join(map(json.dumps, DATA)))
    spanscore.run(A, "gold.jsonl", out="run")
    cli("audit", "run", "--top", 2, "--out", name)
    if name.endswith("l"):
        first = read_json_lines(name)[0]
        assert (first["text"], first["label"]) == ("we saw Oslo", [[7, 11, "PER"]])
    else:
        first = json.loads(Path(name).read_text())[0]
        values = [first[key][0]["result"][0]["value"] for key in ("annotations", "predictions")]
        assert values == [
            {"start": 7, "end": 11, "text": "Oslo", "labels": [t]} for t in ("PER", "LOC")
        ]
    assert "--overwrite" in cli("audit", "run", "--out", name, status=2).err
    for path in ("gold.jsonl", "run/predictions.jsonl"):
        assert "inputs" in cli("audit", "run", "--out", path, "--overwrite", status=2).err


def test_runs_without_probabilities_vote():
    text = "Obamas aide left the Bank of Oslo"
    gold = [[0, 6, "PER"], [21, 33, "ORG"], [29, 33, "LOC"]]
    data = [{"text": "nothing", "label": []}, {"text": text, "label": gold}]
    said = [
        [(0, 5, "PER"), (21, 33, "ORG")],
        [(0, 5, "PER"), (21, 25, "ORG")],
        [(0, 6, "PER"), (21, 33, "ORG")],
    ]
    with pytest.warns(spanscore.SpanscoreWarning, match="only the data has LOC"):
        runs = [
            spanscore.run(lambda _, answer=answer: [[], answer], data, offsets="characters")
            for answer in said
        ]
    with pytest.warns(spanscore.SpanscoreWarning, match="falls back on agreement"):
        audit = spanscore.audit(runs)
    assert (audit.method, audit.offsets) == ("agreement", "characters")
    assert ranking(audit) == pytest.approx({1: 2 / 3, 0: 0})
    assert audit.suspects[0].suggestion == [(0, 5, "PER"), (21, 33, "ORG"), (29, 33, "LOC")]


def test_a_run_of_1_0_0_is_audited_and_other_data_is_refused(cli):
    stored = ROOT / "tests/fixtures/format-1/run"
    outcome = cli("audit", stored, "--json")
    assert (outcome.json["method"], "agreement" in outcome.err) == ("agreement", True)
    spanscore.run(A, DATA, out="run")
    assert "same data" in cli("audit", stored, "run", status=2).err
    assert "not a run folder" in cli("audit", "missing", status=2).err


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        # The second mention follows one of its type, so only a tag that opens will do.
        ("O B-A I-A B-Z", [0.5, 0.3, 0.2, None, 0.5]),
        ("S-A B-A I-A E-A", [0.5, 0.7, 0.3, None, None]),
        ("O A Y Z", [0.2, 0.2, 0.2, None, 0.8]),
    ],
)
def test_all_labels_count_that_give_the_same_mention(labels, expected):
    distribution = packed(np.log([[0.1, 0.2, 0.3, 0.4]] * 5), [(n, n + 1) for n in range(5)])
    probabilities = ReferenceProbabilities(labels.split(), {"A", "other"}, lambda name: name)
    found = probabilities.of(distribution, range(5), [(0, 2, "A"), (2, 3, "A"), (3, 4, "other")])
    assert found == pytest.approx(expected, abs=2e-3)


@pytest.mark.hf
def test_a_model_is_not_trusted_on_its_training_data(cli, tiny_encoder):
    from support.tiny_models import easy_columns

    write("train.txt", easy_columns(12))
    write("copy.txt", easy_columns(12))
    write("other.txt", easy_columns(12, seed=1))
    cli("train", tiny_encoder, "train.txt", "--out", "model", "--epochs", 1)
    for data, is_known in (("copy", True), ("other", False)):
        cli("run", "model", f"{data}.txt", "--out", data)
        assert ("trained on" in cli("audit", data).err) == is_known


def columns(*sentences):
    """From sentences such as `Rosa/B-PER left`."""
    rows = (
        "".join(f"{word} {tag or 'O'}\n" for word, _, tag in (t.partition("/") for t in s.split()))
        for s in sentences
    )
    return "\n".join(rows)


def test_files_of_predictions_are_audited_with_each_suspects_line(cli):
    write("gold.txt", columns("Rosa/B-PER left", "we saw Oslo/B-PER"))
    write("model.txt", columns("Rosa/B-PER left", "we saw Oslo/B-LOC"))
    found = cli("audit", "gold.txt", "model.txt", "--json")
    first = found.json["suspects"][0]
    assert (first["sentence"], first["place"], first["suspicion"]) == (1, "gold.txt, line 4", 1)
    assert found.json == spanscore.audit("gold.txt", "model.txt").to_dict()
    scored = spanscore.score_files("gold.txt", "model.txt")
    assert spanscore.audit(scored, out="review.jsonl").to_dict() == found.json
    assert read_json_lines("review.jsonl")[0]["place"] == "gold.txt, line 4"
    assert "no --model" in cli("audit", "gold.txt", "model.txt", "--folds", 2, status=2).err
    with pytest.raises(spanscore.InputError, match="already scored"):
        spanscore.audit(scored, types=["PER"])


def test_a_run_keeps_its_probabilities_beside_the_data_until_that_changes(cli):
    write("gold.jsonl", "\n".join(map(json.dumps, DATA)))
    spanscore.run(A, "gold.jsonl", out="run")
    for audit in (spanscore.audit("run"), spanscore.audit("gold.jsonl", "run")):
        assert (audit.method, audit.suspects[0].place) == ("probabilities", "gold.jsonl, line 2")
    write("gold.jsonl", "\n".join(map(json.dumps, DATA)).replace('"O", "B-PER"', '"O", "B-LOC"'))
    with pytest.warns(spanscore.SpanscoreWarning, match="made on other references"):
        assert ranking(spanscore.audit("gold.jsonl", "run")) == {2: 1, 0: 0, 1: 0, 3: 0}
    Path("gold.jsonl").unlink()
    assert spanscore.audit("run").suspects[0].place is None


def test_ties_go_to_the_sentence_with_more_evidence(cli):
    write("gold.txt", columns("a/B-X b", "c d", "e f", "g h", "i j", "g/B-Y k"))
    write("one.txt", columns("a b", "c/B-X d", "e/B-Y f", "g/B-Y h", "i/B-X j/I-X", "g/B-Y k"))
    write("two.txt", columns("a b", "c/B-Y d", "e/B-Y f", "g/B-Y h", "i/B-X j/I-X", "g/B-Y k"))
    audit = spanscore.audit("gold.txt", ["one.txt", "two.txt"])
    # Two tokens; a mention with a precedent; one without; two that differ; none at all.
    assert list(ranking(audit).items()) == [(4, 1), (3, 1), (2, 1), (1, 1), (0, 1), (5, 0)]


def test_a_surer_prediction_breaks_a_tie(cli):
    def lines(*labels):
        return "\n".join(
            json.dumps({"text": t, "spans": s}) for t, s in zip("abc", labels, strict=True)
        )

    span = {"start": 0, "end": 1, "label": "X"}
    write("gold.jsonl", lines([], [], [span]))
    write("model.jsonl", lines(*([span | {"score": score}] for score in (0.6, 0.9, 1))))
    assert list(ranking(spanscore.audit("gold.jsonl", "model.jsonl"))) == [1, 0, 2]


def test_the_inconsistent_strings_are_those_that_a_plain_search_finds():
    generator = np.random.default_rng(0)
    data, labelled = [], {}
    for index in range(150):
        tokens = generator.choice(list("abc"), generator.integers(1, 7)).tolist()
        start = int(generator.integers(len(tokens)))
        end = min(start + int(generator.integers(1, 5)), len(tokens))
        label = "XY"[generator.random() < 0.1]
        data.append({"tokens": tokens, "spans": [{"start": start, "end": end, "label": label}]})
        labelled.setdefault(" ".join(tokens[start:end]), {}).setdefault(label, []).append(index)
    bare = {}
    for index, row in enumerate(data):
        (span,) = row["spans"]
        for free in (row["tokens"][: span["start"]], row["tokens"][span["end"] :]):
            for a, b in itertools.combinations(range(len(free) + 1), 2):
                if (text := " ".join(free[a:b])) in labelled:
                    bare.setdefault(text, []).append(index)
    said = [row["spans"] for row in data]
    with pytest.warns(spanscore.SpanscoreWarning, match="falls back"):
        found = spanscore.audit(spanscore.run(lambda _: said, data)).inconsistencies
    typed = {text: labels for text, labels in labelled.items() if len(labels) > 1}
    assert {one.text: one.sentences for one in found.different_types} == typed
    assert {one.text: one.sentences["(none)"] for one in found.sometimes_unlabelled} == bare
