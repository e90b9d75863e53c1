"""`load_dataset` on users' files, and on several corpora as one."""

import datasets
import pytest
from support.samples import GOLD, PREDICTED, TOKENS, columns, counts, json_lines, spans_of, write

import spanscore
from spanscore import InputError, SpanscoreWarning

pytestmark = pytest.mark.hf
TEXT = "  Zoë  flew to NewYork-based\tAcme. "
MENTIONS = [(2, 5, "PER"), (18, 22, "LOC"), (15, 33, "ORG")]


def tags_of(data):
    names = data.features["ner_tags"].feature.names
    return [[names[tag] for tag in row["ner_tags"]] for row in data]


def triples(row):
    return [(span["start"], span["end"], span["label"]) for span in row["spans"]]


@pytest.mark.parametrize("ending", ["conll", "csv", "json", "parquet"])
def test_any_file_that_the_commands_read(cli, ending):
    cli("data", "convert", write("source", columns(TOKENS, GOLD)), f"data.{ending}")
    data = spanscore.load_dataset(f"data.{ending}")
    assert ([row["tokens"] for row in data], tags_of(data)) == (TOKENS, GOLD)
    assert list(map(triples, data)) == list(map(spans_of, GOLD))


def test_reading_options_splits_and_edits(tmp_path):
    path = write(tmp_path / "both", columns(TOKENS, GOLD, PREDICTED))
    for column, expected in ((2, GOLD), (3, PREDICTED)):
        assert tags_of(spanscore.load_dataset(path, tag_column=column)) == expected
    assert len(spanscore.load_dataset(path, tag_column=2, split="train[:2]")) == 2
    write(path, "Köln\t1\nleft\t0\n".encode("cp1252"))
    options = {"encoding": "cp1252", "labels": ["O", "B-LOC"]}
    (row,) = spanscore.load_dataset(path, streaming=True, **options)
    assert (row["tokens"], triples(row)) == (["Köln", "left"], [(0, 1, "LOC")])
    for word in ("Bonn", "Ulm"):
        assert spanscore.load_dataset(write(path, f"{word} S-LOC\n"))[0]["tokens"] == [word]
    tags_alone = spanscore.load_dataset(write(path, "B-PER I-PER O\nO B-LOC\n"))
    assert (tags_of(tags_alone)[1], "tokens" in tags_alone.features) == (["O", "B-LOC"], False)


def test_the_splits_of_a_folder_share_their_labels(tmp_path):
    write(tmp_path / "train.txt", "Ann B-PER\n"), write(tmp_path / "dev.txt", "Oslo B-LOC\n")
    data = spanscore.load_dataset(tmp_path)
    assert (set(data), tags_of(data["train"])) == ({"train", "validation"}, [["B-PER"]])
    assert spanscore.load_dataset(tmp_path, split="dev").features == data["train"].features


@pytest.mark.parametrize("form", ["jsonl", "brat"])
def test_raw_text_keeps_its_text_and_characters(tmp_path, form):
    if form == "brat":
        write(tmp_path / "a.txt", TEXT)
        lines = (f"T{n} {kind} {a} {b}\t{TEXT[a:b]}\n" for n, (a, b, kind) in enumerate(MENTIONS))
        path = write(tmp_path / "a.ann", "".join(line.replace(" ", "\t", 1) for line in lines))
    else:
        path = write(tmp_path / "a.jsonl", json_lines([{"text": TEXT, "spans": MENTIONS}]))
    data = spanscore.load_dataset(path)
    assert data.column_names == ["id", "document", "text", "spans"]
    text = data[0]["text"]
    assert text == (TEXT if form == "jsonl" else TEXT.strip())
    found = {(text[start:end], label) for start, end, label in triples(data[0])}
    assert found == {(TEXT[start:end], label) for start, end, label in MENTIONS}
    seen = []

    def first_word(sentences):
        seen.append(list(sentences[0]))
        return [[(0, 1, "PER"), (1, 2, "LOC"), (1, 2, "ORG")]]

    assert counts(spanscore.run(first_word, data).scores) == (1, 2, 2)
    assert counts(spanscore.run(first_word, path).scores) == (1, 2, 2)
    assert seen[0] == seen[1]


def test_several_corpora_as_one(tmp_path):
    write(tmp_path / "A/eng/train.txt", "-DOCSTART- O\n\na B-MISC\n")
    write(tmp_path / "A/eng/test.txt", "-DOCSTART- O\n\nb B-PER\n")
    write(tmp_path / "B/deu/test.txt", "-DOCSTART- O\n\nc B-LOC\n\nd B-PER\n")
    data = spanscore.load_dataset("openner", data_dir=tmp_path)
    test = data["test"].to_dict()
    assert test["corpus"] == ["openner/A_eng", "openner/B_deu", "openner/B_deu"]
    assert tags_of(data["test"]) == [["B-PER"], ["B-LOC"], ["B-PER"]]
    assert len({*test["id"], *data["train"]["id"]}) == 4
    assert test["document"][0] != test["document"][1] == test["document"][2]
    with pytest.warns(SpanscoreWarning, match="Left out openner/B_deu"):
        train = spanscore.load_dataset("openner", split="train", data_dir=tmp_path)
    assert (list(train), train.features) == (list(data["train"]), data["test"].features)


def test_crossner_as_one(real_data):
    data = spanscore.load_dataset("crossner", split="train")
    assert (len(data), len(set(data["id"])), sum(map(len, data["spans"]))) == (700, 700, 4100)
    music = spanscore.load_dataset("crossner", name="music", split="train")
    assert tags_of(data.select(range(200, 300))) == tags_of(music)
    assert data[200]["corpus"] == "crossner/music"


@pytest.mark.parametrize(
    ("config", "counted"), [("movie", (2443, 5339, 12)), ("restaurant", (1521, 3151, 8))]
)
def test_mit(cli, real_data, config, counted):
    outcome = cli("data", "stats", f"mit/{config}", "--json")
    found = outcome.json["sentences"], outcome.json["mentions"], len(outcome.json["types"])
    assert (found, outcome.err) == (counted, "")


def test_name_is_the_config_only_beside_the_data(tmp_path):
    write(tmp_path / "intra/test.txt", "a\tperson-actor\n")
    local = {"data_dir": tmp_path, "split": "test", "token": "unused"}
    for data in (
        spanscore.load_dataset("fewnerd", name="intra", **local),
        spanscore.load_dataset(path="fewnerd", name="intra", **local),
        spanscore.load_dataset("fewnerd", "intra", name=None, **local),
        spanscore.load_dataset(name="fewnerd", config="intra", **local),
        spanscore.load_dataset(name="fewnerd/intra", **local),
    ):
        assert isinstance(data, datasets.Dataset)
        assert (data.config_name, triples(data[0])) == ("intra", [(0, 1, "person-actor")])


@pytest.mark.parametrize(
    ("arguments", "keywords", "message"),
    [
        (["crossner", "ai"], {"name": "music"}, "one of the two"),
        (["crosner"], {}, "Did you mean 'crossner'"),
        (["crosner", "ai"], {}, "Did you mean 'crossner'"),
        (["demo"], {"encoding": "cp1252"}, "encoding= does not apply"),
        (["file", "ai"], {}, "takes no config"),
        (["file"], {"level": "coarse"}, "level= does not apply"),
        (["file"], {"split": "train+test"}, "has no splits"),
    ],
)
def test_refusals(cli, arguments, keywords, message):
    write("file", "a B-PER\n")
    with pytest.raises(InputError, match=message):
        spanscore.load_dataset(*arguments, **keywords)
