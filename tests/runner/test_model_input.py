"""However raw text is loaded or converted, a model gets the text or the user is told."""

import json
import shutil
from pathlib import Path

import pytest
from support import ace_documents
from support.samples import ROOT, read_json_lines, write

import spanscore

STORED = ROOT / "tests/fixtures/format-1"
TEXT = "Obamas aide left Rome."
WEBANNO = """#FORMAT=WebAnno TSV 3.3
#T_SP=de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity|value


#Text=Obamas left.
1-1\t0-6\tObamas\t{}
1-2\t7-11\tleft\t_
1-3\t11-12\t.\t_
"""


def inputs_of(data, **options):
    seen = []

    def tagger(sentences):
        seen.extend(sentences)
        return [[] for _ in sentences]

    spanscore.run(tagger, data, **options)
    return seen


@pytest.mark.filterwarnings("ignore::spanscore.SpanscoreWarning")
def test_a_webanno_token_reaches_the_model_whole(tmp_path):
    whole, cut = WEBANNO.format("PER"), WEBANNO.format("_\n1-1.1\t0-5\tObama\tPER")
    for number, documents in enumerate([(whole, whole), (whole, cut), (cut, whole)]):
        path = write(tmp_path / f"{number}.tsv", "".join(documents))
        assert inputs_of(path) == [["Obamas", "left", "."]] * 2
    assert inputs_of(path, offsets="characters") == ["Obamas left."] * 2


@pytest.mark.hf
@pytest.mark.filterwarnings("ignore::spanscore.SpanscoreWarning")
@pytest.mark.parametrize("language", ["english", "chinese"])
def test_the_loaded_rows_of_ace_give_a_model_their_text(tmp_path, language):
    ace_documents.write_corpus(tmp_path)
    options = {"data_dir": tmp_path, "partition": "none"}
    rows = spanscore.load_dataset("ace2005", language, split="test", **options)
    texts = inputs_of(f"ace2005/{language}", offsets="characters", **options)
    assert inputs_of(rows, offsets="characters") == texts
    assert texts != [" ".join(row["tokens"]) for row in rows]


@pytest.mark.parametrize("name", ["out.conll", "out.csv", "out.jsonl"])
@pytest.mark.parametrize("end", [5, 6])
def test_converting_says_when_the_tokens_show_a_mentions_edge(cli, name, end):
    rows = [{"text": TEXT, "label": [[0, stop, "PER"], [17, 21, "LOC"]]} for stop in (6, end)]
    write("in.jsonl", "\n".join(map(json.dumps, rows)))
    said = cli("data", "convert", "in.jsonl", name).err
    assert ("cut at the edges of 1 mention." in said) == (end == 5 and name != "out.jsonl")


@pytest.mark.filterwarnings("ignore::spanscore.SpanscoreWarning")
def test_texts_may_come_as_columns():
    assert inputs_of({"text": [TEXT], "label": [[[0, 6, "PER"]]]}, offsets="characters") == [TEXT]


def test_a_functions_tags_beside_an_empty_sentence_are_rescored(tmp_path):
    data = [{"tokens": [], "ner_tags": []}, {"tokens": ["Oslo"], "ner_tags": ["B-LOC"]}]
    spanscore.run(lambda _: [[], ["B-LOC"]], data, out=tmp_path)
    assert spanscore.load_run(tmp_path).scores.f1 == 1


def test_the_doubt_about_a_run_of_1_0_0_reaches_its_outputs(cli):
    assert "may be too high" in str(cli("score", STORED / "text-run", "--json").json["doubts"])
    cli("report", STORED / "text-run", "--out", "report.html")
    assert "may be too high" in Path("report.html").read_text()


@pytest.mark.parametrize(
    ("name", "is_catalogued", "warns"),
    [("demo", True, False), ("ace2005/english", True, True), ("demo", False, True)],
)
def test_a_corpus_of_words_is_not_doubted_for_having_spans(cli, name, is_catalogued, warns):
    """A benchmark's permutations, for one, stored their references as spans."""
    shutil.copytree(STORED / "text-run", "run")
    assert not any("reference_tags" in row for row in read_json_lines("run/predictions.jsonl"))
    result = json.loads(Path("run/result.json").read_text())
    if is_catalogued:
        result["run"]["data"] = json.loads((STORED / "run/result.json").read_text())["run"]["data"]
    result["run"]["data"]["name"] = name
    write("run/result.json", json.dumps(result))
    assert ("may be too high" in cli("score", "run").err) == warns
