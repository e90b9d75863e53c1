"""Scores by a field of the records, and the exit code that stops a release."""

import json
import random

import numpy as np
import pytest
from seqeval.metrics import f1_score
from support.samples import columns, counts, json_lines, random_tags, write

import spanscore

GENERATOR = random.Random(0)
LENGTHS = [GENERATOR.randint(1, 9) for _ in range(90)]
GOLD = random_tags(GENERATOR, LENGTHS, "B")
NOISE = random_tags(GENERATOR, LENGTHS, "B")
GENRES = [GENERATOR.choice(["news", "chat", "chat", None]) for _ in LENGTHS]
PREDICTED = [
    noise if genre == "chat" else gold
    for gold, noise, genre in zip(GOLD, NOISE, GENRES, strict=True)
]
ROWS = [
    {"tokens": [f"w{n}" for n in range(len(tags))], "ner_tags": tags, "genre": genre}
    for tags, genre in zip(GOLD, GENRES, strict=True)
]


def expected():
    def of(side, genre):
        return [tags for tags, its_genre in zip(side, GENRES, strict=True) if its_genre == genre]

    return {
        g or "(none)": pytest.approx(f1_score(of(GOLD, g), of(PREDICTED, g))) for g in set(GENRES)
    }


@pytest.fixture
def files(cli):
    write("g.jsonl", json_lines(ROWS))
    for name, side in (("p", PREDICTED), ("perfect", GOLD)):
        write(name, columns([row["tokens"] for row in ROWS], side))


def test_slices_of_files(cli, files):
    result = cli("score", "g.jsonl", "p", "--by", "genre", "--json").json
    slices = result["slices"]
    assert {name: part["main"]["value"] for name, part in slices.items()} == expected()
    for count in ("tp", "fp", "fn"):
        assert sum(part["micro"][count] for part in slices.values()) == result["micro"][count]
    low, high = slices["chat"]["intervals"]["main"]
    assert low < slices["chat"]["main"]["value"] < high
    assert "By genre" in cli("score", "g.jsonl", "p", "--by", "genre").out
    assert "Did you mean 'genre'" in cli("score", "g.jsonl", "p", "--by", "gerne", status=2).err


def test_slices_in_python_and_of_runs(tmp_path):
    spanscore.run(lambda sentences: PREDICTED, ROWS, out=tmp_path)
    halves = [
        spanscore.score(
            references=GOLD[part], predictions=PREDICTED[part], by=np.array(GENRES)[part]
        )
        for part in (slice(40), slice(40, None))
    ]
    for result in (
        sum(halves),
        spanscore.load_run(tmp_path, by="genre"),
        spanscore.run(lambda sentences: PREDICTED, ROWS, by="genre"),
    ):
        assert {name: part.f1 for name, part in result.slices.items()} == expected()
    with pytest.raises(spanscore.InputError, match="no field 'source'"):
        spanscore.run(lambda sentences: 1 / 0, ROWS, by="source")
    with pytest.raises(spanscore.InputError, match="2 values for 90"):
        spanscore.score(references=GOLD, predictions=GOLD, by=[1, 2])


def test_slices_by_document(cli):
    write("both", "-DOCSTART- O O\n\na B-X B-X\n\nb B-X O\n\n-DOCSTART- O O\n\nc B-X B-X\n")
    slices = cli("score", "both", "--by", "document", "--json").json["slices"]
    assert [
        (part["micro"]["tp"], part["support"], part["sentences"]) for part in slices.values()
    ] == [
        (1, 2, 2),
        (1, 1, 1),
    ]


def test_slices_are_compared(cli, files):
    slices = cli("compare", "g.jsonl", "perfect", "p", "--by", "genre", "--json").json["slices"]
    assert (
        slices["news"]["pairs"][0]["p_value"],
        slices["chat"]["pairs"][0]["p_value"] < 0.01,
    ) == (1, True)
    runs = {
        name: spanscore.run(lambda _, side=side: side, ROWS)
        for name, side in (("a", GOLD), ("b", PREDICTED))
    }
    comparison = spanscore.compare(predictions=runs, by="genre", resamples=200)
    assert {name: part.systems[1].f1 for name, part in comparison.slices.items()} == expected()
    assert counts(runs["a"].scores)[1:] == (0, 0)
    assert "By slice" in str(comparison)


def test_fail_under(cli):
    write("both", "a B-X B-X\nb B-X B-X\nc B-X O\n")  # F1 is 4/5
    assert cli("score", "both", "--fail-under", 0.8, "--json").json["gate"]["passed"]
    for form in ("table", "conlleval"):
        outcome = cli("score", "both", "--fail-under", 0.81, "--format", form, status=3)
        assert ("80.00" in outcome.out, "0.8, under 0.81" in outcome.err) == (True, True)
    assert "0.85" in cli("score", "both", "--fail-under", 85, status=2).err


def test_fail_if_worse(cli, files):
    outcome = cli("compare", "g.jsonl", "perfect", "p", "--fail-if-worse", "--json", status=3)
    assert (outcome.json["gate"]["passed"], "p is worse than perfect" in outcome.err) == (
        False,
        True,
    )
    cli("compare", "g.jsonl", "p", "perfect", "--fail-if-worse")
    write("close", columns([row["tokens"] for row in ROWS], [["O"] * LENGTHS[0], *GOLD[1:]]))
    cli("compare", "g.jsonl", "perfect", "close", "--fail-if-worse")


@pytest.mark.filterwarnings("ignore::spanscore.SpanscoreWarning")
def test_each_folder_of_seeds_has_its_own_mean(cli):
    write("gold.txt", "Bo B-X\n")
    for name, tag in (("good", "B-X"), ("bad", "O")):
        for seed in (0, 1):
            spanscore.run(lambda _, tag=tag: [[tag]], "gold.txt", out=f"{name}/{seed}", seed=seed)
    lines = cli("compare", "good", "bad", "--seeds", "--json").out.splitlines()
    assert [json.loads(line)["mean"] for line in lines] == [1, 0]
