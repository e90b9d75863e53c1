"""A folder or a glob is one corpus, and two folders pair by the names of their files."""

import json
from collections import Counter
from pathlib import Path

import pytest
from support.samples import json_lines, write

import spanscore

FILES = {"doc2": "Al\tB-PER\nran\tO\n\nBo\tB-PER\n", "doc10": "in\tO\nElm\tB-LOC\n"}


@pytest.fixture
def score(cli):
    for name, content in FILES.items():
        write(f"gold/{name}.tsv", content)
        write(f"predicted/{name}.txt", content.replace("B-LOC", "O"))
    write("gold/README.md", "About"), write("gold/.DS_Store", b"\0\1")
    return lambda *arguments, status=0: cli("score", *arguments, "--json", status=status)


def test_folders_globs_and_one_file_agree(score):
    write("joined", "\n".join(FILES.values()).replace("B-LOC", "O"))  # doc2 before doc10
    for gold in ("gold", "gold/*.tsv", "go*/**/doc*"):
        for predicted in ("predicted", "predicted/*", "joined"):
            assert score(gold, predicted).counts == (2, 0, 1)
    assert list(score("gold", "predicted", "--by", "document").json["slices"]) == ["doc2", "doc10"]
    assert spanscore.score_files(Path("gold"), "predicted/*.txt").scores.micro.tp == 2


def test_a_missing_or_extra_file_is_named(score):
    write("predicted/doc3.txt", "a\tO\n")
    assert "1 file that gold lacks: doc3" in score("gold", "predicted", status=2).err
    assert "lacks 1 file of predicted: doc3" in score("predicted", "gold", status=2).err


def test_a_fault_is_placed_in_its_file(score):
    write("predicted/doc10.txt", "on\tO\nElm\tO\n")
    assert "predicted/doc10.txt, line 1" in score("gold", "predicted", status=2).err


def test_no_file_is_left_out_unnoticed(score):
    write("gold/more.jsonl", "{}")
    assert "'gold/*.tsv'" in score("gold", "predicted", status=2).err
    assert "matches no file" in score("gold/*.csv", "predicted", status=2).err
    for folder in ("a", "b"):
        write(f"{folder}/blood-test.txt", "Al\tB-X\n"), write(f"{folder}/scan.txt", "Bo\tB-X\n")
    assert score("a", "b").counts == (2, 0, 0)


def test_each_file_may_hold_both_sides(score):
    write("both/a", "Al B-X B-X\nran O O\n"), write("both/b", "Bo B-X O\nran O O\n")
    assert score("both").counts == (1, 0, 1)


def test_shards_are_no_documents(score):
    for number in range(2):
        write(f"s/part-0000{number}.jsonl", json_lines([{"tokens": ["a"], "tags": ["B-X"]}] * 6))
    assert score("s", "s").json["intervals"]["unit"] == "sentences"


def test_a_copied_shard_is_doubted_and_ids_that_start_again_are_not(score):
    for name, word in (("part-0", "Al"), ("part-1", "Bo")):
        write(f"s/{name}.jsonl", json_lines([{"id": 1, "tokens": [word], "tags": ["B-X"]}]))
    assert "warning" not in score("s", "s").err
    write("s/part-2.jsonl", Path("s/part-0.jsonl").read_text())
    assert "same ids and texts as s/part-0.jsonl" in " ".join(score("s", "s").err.split())


@pytest.mark.parametrize(("name", "is_doubted"), [("part-", True), ("letter", False)])
def test_shards_that_overlap_are_doubted_and_a_shared_heading_is_not(score, name, is_doubted):
    for number, words in enumerate((["Dear", "Al", "Bo"], ["Dear", "Cy", "Di"])):
        records = ({"id": at, "tokens": [word], "tags": ["B-X"]} for at, word in enumerate(words))
        write(f"s/{name}{number}.jsonl", json_lines(records))
    assert (
        "at least 1 sentence, so they count twice" in " ".join(score("s", "s").err.split())
    ) == is_doubted


@pytest.mark.parametrize("key", [None, "predictions", "annotations"])
def test_a_file_may_have_no_mention(score, key):
    for name, spans in (("a", [{"start": 0, "end": 2, "label": "X"}]), ("b", [])):
        write(f"g/{name}.json", json.dumps({"text": "Al ran", "spans": [[0, 2, "X"]]}))
        write(f"p/{name}.json", json.dumps({"id": name, key: spans} if key else spans))
    assert score("g", "p").counts == (1, 0, 1)


def test_a_table_may_have_no_mention(score):
    for path, row in (("g/a", "0,2,X"), ("g/b", ""), ("p/a", "0,2,X"), ("p/b", "3,5,X")):
        write(f"{path}.csv", f"start,end,label\n{row}\n")
    assert score("g", "p").counts == (1, 1, 0)


def test_a_folder_of_answers(score):
    write("g.jsonl", json_lines({"id": n, "text": "Al ran", "label": [[0, 2, "X"]]} for n in "ba"))
    (
        write("said/a.txt", json.dumps([{"text": "Al", "type": "X"}], indent=1)),
        write("said/b.txt", "[]"),
    )
    assert score("g.jsonl", "said", "--output-format", "json").counts == (1, 0, 1)


def test_two_annotators_of_novels(cli, data_root):
    outcome = cli("score", data_root / "novels/first", data_root / "novels/second", "--json")
    assert round(100 * outcome.json["micro"]["f1"], 2) == 78.64
    assert "warning" not in outcome.err


RECORD = {"id": 1, "text": "Al ran", "spans": [[0, 2, "X"]], "note": "x"}
TASK = {"id": 1, "data": {"text": "Al"}, "annotations": [{"result": []}]}


@pytest.mark.parametrize(
    "content",
    [
        "Al\tB-X\nran\tO\n\n" * 100_000,
        "Al\tB-X\tO\nran\tO\tO\n\n" * 10,
        "token,gold,pred\nAl,B-X,O\n",
        "1\tAl\t_\t_\t_\t_\t0\t_\t_\tNER=B-X\n",
        json_lines(RECORD | {"id": n} for n in range(5000)),
        json.dumps([RECORD], indent=1),
        json.dumps([TASK, TASK | {"id": 2, "annotations": []}]),
    ],
    ids=["long", "layers", "csv", "conllu", "jsonl", "json", "label-studio"],
)
def test_scoring_opens_a_file_at_most_twice(cli, monkeypatch, content):
    write("g", content), write("p", content)
    opened, open_path = Counter(), Path.open

    def counting(path, *arguments, **keywords):
        opened[path.name] += 1
        return open_path(path, *arguments, **keywords)

    monkeypatch.setattr(Path, "open", counting)
    cli("score", "g", "p")
    assert {opened["g"], opened["p"]} <= {1, 2}


def test_an_empty_shard_is_no_fault(score):
    (
        write("s/part-0.jsonl", ""),
        write("s/part-1.jsonl", json_lines([{"tokens": ["Bo"], "tags": ["B-X"]}])),
    )
    assert score("s", "s").counts == (1, 0, 0)
