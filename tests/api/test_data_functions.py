"""`spanscore.data` gives what the `data` commands print."""

import json
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest
from support.samples import json_lines, write

import spanscore
from spanscore import InputError, SpanscoreWarning

RECORDS = [
    {
        "id": "k7",
        "tokens": ["Ida", "=", "Quill"],
        "ner_tags": ["B-PER", "O", "B-LOC"],
        "genre": "news",
        "meta": {"year": "MMXX"},
    },
    {
        "id": "k3",
        "tokens": ["Bram"],
        "ner_tags": ["B-PER"],
        "genre": "mail",
        "meta": {"year": "MMX"},
    },
]


def test_both_ways_to_import_it():
    for code in ("import spanscore.data as d; d.stats", "import spanscore; spanscore.data.stats"):
        subprocess.run([sys.executable, "-c", code], check=True)


def test_statistics(cli):
    write("a.jsonl", json_lines(RECORDS))
    result = spanscore.data.stats(Path("a.jsonl"))
    assert result.to_dict() == cli("data", "stats", "a.jsonl", "--json").json
    assert result.to_dict()["types"] == {"LOC": 1, "PER": 2}
    assert result.to_pandas().loc[0, ["sentences", "tokens", "mentions"]].tolist() == [2, 4, 3]
    assert str(result) == cli("data", "stats", "a.jsonl").out.rstrip("\n")


def test_validation_returns_the_problems(cli):
    write("a.txt", "Ida\tB-PER\nin\tO\nQuill\tI-LOC\n")
    result = spanscore.data.validate("a.txt", scheme="IOB2")
    printed = cli("data", "validate", "a.txt", "--scheme", "IOB2", "--json", status=2).json
    assert result.to_dict() == printed
    assert not result.valid
    assert result.to_pandas()["problem"][0].startswith("a.txt, line 3")
    assert spanscore.data.validate(RECORDS).valid


def test_catalogue(cli):
    printed = list(map(json.loads, cli("data", "list", "--json").out.splitlines()))
    assert spanscore.data.catalogue().to_dict() == {"datasets": printed}
    assert "demo" in spanscore.data.catalogue().to_pandas()["name"].tolist()


def test_python_spares_its_inputs(cli):
    write("br/a.txt", "Ida left"), write("br/a.ann", "T1\tPER 0 3\tIda\n")
    with pytest.raises(InputError, match="one of the inputs"):
        spanscore.data.convert("br/a.ann", "br/a.txt", overwrite=True)
    assert Path("br/a.txt").read_text() == "Ida left"


@pytest.mark.parametrize("name", ["b.jsonl", "b.json", "b.csv", "b.parquet", "b.parquet.gz"])
def test_conversion_keeps_ids_and_fields(cli, name):
    assert spanscore.data.convert(RECORDS, name).to_dict() == {
        "sentences": {name: 2},
        "dropped": [],
    }
    spanscore.data.convert(name, "again.jsonl", scheme="IOB2")
    again = list(map(json.loads, Path("again.jsonl").read_text().splitlines()))
    for old, new in zip(RECORDS, again, strict=True):
        assert new["meta"] == old["meta"]
        assert all(new[key] == old[key] for key in ("id", "tokens", "ner_tags", "genre"))


def test_conversion_says_what_it_drops(cli):
    with pytest.warns(SpanscoreWarning, match="dropped: the ids, the field 'genre'"):
        spanscore.data.convert(RECORDS, "b.conll")
    repeated = [record | {"id": "same"} for record in RECORDS]
    with pytest.warns(SpanscoreWarning, match="dropped: the ids"):
        assert spanscore.data.convert(repeated, "b.csv").sentences == {"b.csv": 2}


def test_conversion_names_what_has_a_value_per_token(cli):
    write("a.txt", "Ida NNP B-PER\nleft VBD O\n")
    assert "dropped: the column 2." in cli("data", "convert", "a.txt", "b.jsonl").err
    write("a.jsonl", json_lines([RECORDS[1] | {"pos": ["NNP"], "text": "Bram"}]))
    heard = cli("data", "convert", "a.jsonl", "b.json").err
    assert "dropped: the field 'pos', the field 'text'." in heard


@pytest.mark.parametrize("key", ["label", "text", "answer", "output", "prediction", "start", "a.b"])
@pytest.mark.parametrize("name", ["b.jsonl", "b.csv", "b.parquet"])
@pytest.mark.filterwarnings("ignore")
def test_no_field_changes_how_the_copy_is_read(cli, key, name):
    spanscore.data.convert([record | {key: "O"} for record in RECORDS], name)
    assert spanscore.data.stats(name).to_dict()["types"] == {"LOC": 1, "PER": 2}


@pytest.mark.parametrize("value", ["O", "B-12", 2020])
def test_a_sheet_gets_no_column_that_could_pass_for_tags(cli, value):
    write("a.jsonl", json_lines([record | {"group": value} for record in RECORDS]))
    assert "dropped: the field 'group'." in cli("data", "convert", "a.jsonl", "b.csv").err
    assert cli("score", "a.jsonl", "b.csv", "--json").counts == (3, 0, 0)


def test_the_scheme_is_that_of_the_whole_file(cli):
    write("a.txt", "Ida\tB-PER\n\n" * 5000 + "Ida\tS-PER\n")
    with pytest.warns(SpanscoreWarning, match="5,000 ill-formed mentions as IOBES") as heard:
        spanscore.data.convert("a.txt", "b.txt", repair="discard")
    assert len(heard) == 1
    assert Path("b.txt").read_text() == "Ida\tO\n\n" * 5000 + "Ida\tB-PER\n\n"


@pytest.mark.slow
def test_conversion_holds_no_more_text_as_the_file_grows(cli):
    def peak(sentences):
        write("a.txt", ("Nela\tB-PER\n" + "somewhere\tO\n" * 19 + "\n") * sentences)
        tracemalloc.start()
        spanscore.data.convert("a.txt", "b.jsonl", overwrite=True)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(40_000) < 1.5 * peak(10_000)
