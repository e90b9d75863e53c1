"""The right predictions meet the right references."""

import json
import random
import shutil

import pytest
from support.samples import ROOT, json_lines, write

NAMES = ["Ann", "Bo", "Cy"]


def rows(size, key="id"):
    """Sentence n has its one mention at n modulo 3, so that a shift loses every match."""
    return [
        {
            key: f"s{n}",
            "tokens": NAMES,
            "ner_tags": ["B-PER" if at == n % 3 else "O" for at in range(3)],
        }
        for n in range(size)
    ]


def without_tokens(records):
    return [{key: value for key, value in record.items() if key != "tokens"} for record in records]


@pytest.mark.parametrize("strip", [list, without_tokens])
def test_shards_joined_in_another_order(cli, strip):
    gold = rows(9001)
    (
        write("g.jsonl", json_lines(gold)),
        write("p.jsonl", json_lines(strip(gold[4501:] + gold[:4501]))),
    )
    assert cli("score", "g.jsonl", "p.jsonl", "--json").counts == (9001, 0, 0)
    assert cli("score", "g.jsonl", "p.jsonl", "--json", "--limit", 10).counts == (10, 0, 0)


@pytest.mark.parametrize("key", ["id", "idx", "example_id", "custom_id", "doc_id"])
@pytest.mark.parametrize("shape", ["tags", "spans", "characters", "answers"])
def test_shuffled_predictions(cli, key, shape):
    gold = rows(12, key)
    shapes = {
        "tags": lambda n: {"ner_tags": gold[n]["ner_tags"]},
        "spans": lambda n: {
            "tokens": NAMES,
            "spans": [{"start": n % 3, "end": n % 3 + 1, "label": "PER"}],
        },
        "characters": lambda n: {
            "text": "Ann Bo Cy",
            "label": [[[0, 3, "PER"], [4, 6, "PER"], [7, 9, "PER"]][n % 3]],
        },
        "answers": lambda n: {
            "output": "Ann Bo Cy".replace(NAMES[n % 3], f"PER @@ {NAMES[n % 3]} ##")
        },
    }
    predicted = [{key: f"s{n}", **shapes[shape](n)} for n in random.Random(0).sample(range(12), 12)]
    write("g.jsonl", json_lines(gold)), write("p.jsonl", json_lines(predicted))
    assert cli("score", "g.jsonl", "p.jsonl", "--json").counts == (12, 0, 0)


@pytest.mark.parametrize("strip", [list, without_tokens])
@pytest.mark.parametrize(
    ("ids", "says"),
    [
        ("s0 s2", "'s1'"),
        ("s0 s1 s1", "repeated ids: 's1'"),
        ("s0 x s2", "'s1'"),
        ("s2 s1 s0 s9", "'s9'"),
    ],
)
def test_missing_and_repeated_ids_are_refused(cli, strip, ids, says):
    predicted = [{**row, "id": name} for row, name in zip(rows(4), ids.split(), strict=False)]
    write("g.jsonl", json_lines(rows(3))), write("p.jsonl", json_lines(strip(predicted)))
    assert says in cli("score", "g.jsonl", "p.jsonl", status=2).err


def test_ids_that_only_count(cli):
    counted = [{**row, "id": n} for n, row in enumerate(rows(3))]
    write("g.jsonl", json_lines(rows(3))), write("p.jsonl", json_lines(counted))
    assert cli("score", "g.jsonl", "p.jsonl").err == ""
    write("p.jsonl", json_lines(without_tokens(counted)))
    assert "paired by position" in cli("score", "g.jsonl", "p.jsonl").err
    (
        write("g.conll", "Ann B-PER\nBo O\nCy O\n\n" * 3),
        write("p.jsonl", json_lines(without_tokens(counted[::-1]))),
    )
    assert "out of order" in cli("score", "g.conll", "p.jsonl").err


def test_other_tokens_over_the_same_text(cli):
    write("g", "New-York B-LOC\n's O\n\nAl B-PER\nBo I-PER\nran O\n")
    write("p", "New B-LOC\n- I-LOC\nYork I-LOC\n's O\n\nA B-PER\nlBo O\nran O\n")
    outcome = cli("score", "g", "p", "--json")
    assert (outcome.counts, "aligned by their characters" in outcome.err) == ((1, 1, 1), True)
    write("p", "New B-LOC\nYork I-LOC\n's O\n\nAl B-PER\nBo I-PER\nran O\n")
    assert "tokens differ" in cli("score", "g", "p", status=2).err


def test_the_scheme_applies_to_both_sides_of_a_run(cli):
    import spanscore

    tags = [["I-PER", "I-PER", "B-PER"]]
    spanscore.run(lambda _: tags, [{"tokens": NAMES, "ner_tags": tags[0]}], out="run")
    outcome = cli("score", "run", "--scheme", "IOB1", "--repair", "discard", "--json")
    assert (outcome.counts, "scheme_references:IOB1" in outcome.json["signature"]) == (
        (2, 0, 0),
        True,
    )


@pytest.mark.parametrize(
    "labels",
    [
        {"O": 0, "B-PER": 1},
        {"label2id": {"O": 0, "B-PER": 1}},
        {"id2label": {"1": "B-PER", "0": "O"}},
        ["O", "B-PER"],
    ],
)
def test_labels_from_a_file(cli, labels):
    (
        write("labels.json", json.dumps(labels)),
        write("g", "Ann B-PER\nran O\n"),
        write("p.json", "[[1, 0]]"),
    )
    assert cli("score", "g", "p.json", "--labels", "labels.json", "--json").counts == (1, 0, 0)


def test_unknown_keys_in_a_result(cli):
    folder = shutil.copytree(ROOT / "tests/fixtures/format-1/llm-run", "run")
    with open(f"{folder}/result.json") as file:
        stored = json.load(file)
    expected = cli("score", "run", "--json").counts
    for part in (
        stored,
        stored["run"],
        *(entry for entry in stored["run"].values() if isinstance(entry, dict)),
    ):
        part["from_a_later_version"] = 1
    write("run/result.json", json.dumps(stored))
    assert cli("score", "run", "--json").counts == expected
    write("run/result.json", json.dumps({**stored, "run": {**stored["run"], "cell": {"seed": 1}}}))
    assert "cannot be read" in cli("score", "run", status=2).err


@pytest.mark.parametrize("key", ["task_id", "noteKey", "file"])
def test_a_field_that_both_sides_share_pairs_them(cli, key):
    gold = rows(4, key)
    write("g", json_lines(gold)), write("p", json_lines(without_tokens(gold[1:] + gold[:1])))
    outcome = cli("score", "g", "p", "--json")
    assert (outcome.counts, key in outcome.err) == ((4, 0, 0), True)


def test_a_shared_id_may_be_nested_or_in_a_sheet(cli):
    gold = [row | {"meta": {"row_id": row["task_id"]}} for row in rows(3, "task_id")]
    write("g", json_lines(gold))
    write("p", json_lines({key: row[key] for key in ("meta", "ner_tags")} for row in gold[::-1]))
    lines = [f"{row['task_id']},{' '.join(row['ner_tags'])}\n" for row in gold[::-1]]
    write("p.csv", "".join(["task_id,tags\n", *lines]))
    for predicted in ("p", "p.csv"):
        assert cli("score", "g", predicted, "--json").counts == (3, 0, 0)


def test_a_field_that_is_no_id_by_its_name_is_pointed_out(cli):
    gold = rows(4, "case")
    write("g", json_lines(gold)), write("p", json_lines(without_tokens(gold[1:] + gold[:1])))
    assert "--id-field case" in cli("score", "g", "p").err
    assert cli("score", "g", "p", "--id-field", "case", "--json").counts == (4, 0, 0)
    assert "one of case" in cli("score", "g", "p", "--id-field", "other", status=2).err
    write("p", json_lines({"ner_tags": row["ner_tags"]} for row in gold))
    assert "by position" in cli("score", "g", "p", "--id-field", "case").err


def test_named_ids_and_documents_in_records_columns_and_comments(cli):
    order = [(f"s{n}", f"n{n // 2}", "B-X" if n % 2 else "O") for n in range(6)]
    forms = {
        "info.": lambda found: json_lines(
            {"tokens": ["a"], "tags": [tag], "info": {"row": row, "note": note}}
            for row, note, tag in found
        ),
        "": lambda found: "row,note,token,tag\n" + "".join(f"{r},{n},a,{t}\n" for r, n, t in found),
        "c:": lambda found: "".join(
            f"# c:row = {r}\n# c:note = {n}\na\t{t}\n\n" for r, n, t in found
        ),
    }
    for prefix, save in forms.items():
        write("g", save(order)), write("p", save(order[::-1]))
        flags = "--id-field", f"{prefix}row", "--document-field", f"{prefix}note"
        outcome = cli("score", "g", "p", *flags, "--by", "document", "--json")
        assert (outcome.counts, list(outcome.json["slices"])) == ((3, 0, 0), ["n0", "n1", "n2"])
        assert outcome.json["intervals"]["unit"] == "documents"


def test_a_stray_document_id_makes_no_documents(cli):
    gold = rows(400)
    gold[7]["doc_id"] = "d"
    write("g", json_lines(gold))
    assert cli("score", "g", "g", "--json").json["intervals"]["unit"] == "sentences"


@pytest.mark.parametrize(
    ("order", "says"),
    [
        (
            "a cc d",
            "p has 3 sentences, and g has 4. 1 sentence is missing, first the one at g, line 3",
        ),
        (
            "a x bbb cc d",
            "has 5 sentences, and g has 4. 1 sentence is extra, first the one at p, line 3",
        ),
        ("a xxx yy d", "texts differ in 2 of 4 sentences"),
        ("d bbb cc a", "same sentences in another order"),
    ],
)
def test_what_is_wrong_with_the_sentences_is_named(cli, order, says):
    for name, sentences in (("g", "a bbb cc d"), ("p", order)):
        write(name, "\n".join("".join(f"{c}\tB-X\n" for c in row) for row in sentences.split()))
    assert says in cli("score", "g", "p", status=2).err


@pytest.mark.parametrize(
    ("key", "other"), [("id", "task_id"), ("note_id", "noteId"), ("task_id", "ref_key")]
)
def test_the_sides_may_name_the_id_differently(cli, key, other):
    gold = rows(4, key)
    write("g", json_lines(gold))
    write("p", json_lines({other: row[key], "ner_tags": row["ner_tags"]} for row in gold[::-1]))
    assert cli("score", "g", "p", "--json").counts == (4, 0, 0)


@pytest.mark.parametrize("suffix", ["", ".json"])
def test_predictions_may_name_the_files_of_the_references(cli, suffix):
    spans = {"a": [[0, 2, "X"]], "b": [[3, 6, "X"]]}
    for name, found in spans.items():
        write(f"g/{name}.json", json.dumps({"text": f"Bo ran {name}", "spans": found}))
    write("p", json_lines({"file": name + suffix, "spans": spans[name]} for name in "ba"))
    assert cli("score", "g", "p", "--json").counts == (2, 0, 0)


@pytest.mark.parametrize("shares_ids", [True, False])
def test_a_count_of_the_predictions_pairs_nothing(cli, shares_ids):
    gold = [row | {"source_id": (at + 1) % 4} for at, row in enumerate(rows(4, "id"))]
    kept = ("id", "ner_tags") if shares_ids else ("ner_tags",)
    predicted = (
        {key: row[key] for key in kept} | {"request_id": at} for at, row in enumerate(gold)
    )
    outcome = cli(
        "score", write("g", json_lines(gold)), write("p", json_lines(predicted)), "--json"
    )
    assert (outcome.counts, "request_id" in outcome.err) == ((4, 0, 0), not shares_ids)


def test_ids_under_two_names_pair_files_beyond_their_samples(cli):
    gold = [
        {"note_id": f"n{n}", "text": "a b", "spans": [[0, 1, f"T{n % 7}"]]} for n in range(5000)
    ]
    predicted = ({"source_id": row["note_id"], "spans": row["spans"]} for row in gold[::-1])
    files = write("g", json_lines(gold)), write("p", json_lines(predicted))
    assert cli("score", *files, "--json").counts == (5000, 0, 0)
