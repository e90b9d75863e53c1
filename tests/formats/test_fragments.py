"""Discontinuous mentions through the standoff readers and the writers."""

from pathlib import Path

import pytest
from support.samples import counts, json_lines, read_json_lines, write

import spanscore

TEXT = "muscle pain and\nfatigue today\nnothing else\n"
ANNOTATION = "T1\tADR 0 6;16 23\tmuscle fatigue\nT2\tADR 0 6;7 9;9 11\tmuscle pa in\n"
TOKENS = ["muscle", "pain", "and", "fatigue", "today"]


@pytest.fixture
def corpus(cli):
    write("br/a.txt", TEXT), write("br/a.ann", ANNOTATION)
    return "br"


def test_only_a_gap_with_text_in_it_is_one(cli, corpus):
    cli("data", "convert", corpus, "a.jsonl")
    first, second = read_json_lines("a.jsonl")
    assert (first["tokens"], second["tokens"]) == (TOKENS, ["nothing", "else"])
    assert first["spans"] == [
        {"start": 0, "end": 2, "label": "ADR"},
        {"start": 0, "end": 4, "label": "ADR", "fragments": [[0, 1], [3, 4]]},
    ]


def test_covering_the_gaps(cli, corpus):
    cli("data", "convert", corpus, "a.jsonl", "--cover-gaps")
    assert read_json_lines("a.jsonl")[0]["spans"][1] == {"start": 0, "end": 4, "label": "ADR"}


@pytest.mark.parametrize("name", ["a.json", "a.parquet"])
def test_fragments_survive_a_conversion(cli, corpus, name):
    spanscore.data.convert(corpus, name)
    spanscore.data.convert(name, "a.jsonl")
    assert read_json_lines("a.jsonl")[0]["spans"][1]["fragments"] == [[0, 1], [3, 4]]


def test_tags_refuse_them_unless_the_loss_is_accepted(cli, corpus):
    write("br/a.ann", ANNOTATION.splitlines()[0])
    message = cli("data", "convert", corpus, "a.conll", status=2).err
    assert "each fragment of 1 discontinuous mention" in message
    assert "1 discontinuous" in cli("data", "convert", corpus, "a.conll", "--lossy").err
    assert "muscle\tB-ADR\npain\tO\nand\tO\nfatigue\tB-ADR\n" in Path("a.conll").read_text()


def test_craft(data_root, tmp_path):
    spanscore.data.convert(data_root / "craft-cl", tmp_path / "a.jsonl")
    spans = [span for row in read_json_lines(tmp_path / "a.jsonl") for span in row["spans"]]
    assert (len(spans), sum("fragments" in span for span in spans)) == (1749, 175)


@pytest.mark.filterwarnings("ignore::spanscore.SpanscoreWarning")
@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ({"offsets": [[0, 6], [16, 23]]}, (1, 0, 0)),
        ({"start": 0, "end": 23, "spans": [[0, 6], [16, 23]]}, (1, 0, 0)),
        (
            {"start": 0, "end": 23, "segments": [{"start": 0, "end": 6}, {"start": 16, "end": 23}]},
            (1, 0, 0),
        ),
        ({"start": 0, "end": 23, "offsets": [[0, 1], [3, 4]]}, (0, 1, 1)),
    ],
)
def test_other_keys_for_fragments(cli, written, expected):
    text, label = "muscle pain and fatigue", {"label": "ADR"}
    gold, predicted = [{"fragments": [[0, 6], [16, 23]]} | label], [written | label]
    write("g", json_lines([{"text": text, "spans": gold}]))
    write("p", json_lines([{"text": text, "spans": predicted}]))
    assert cli("score", "g", "p", "--json").counts == expected
    assert counts(spanscore.score_spans(references=[gold], predictions=[predicted])) == expected


def test_brat_may_list_fragments_and_their_texts_in_another_order(cli, corpus):
    write("p/a.ann", "T1\tADR 16 23;0 6\tfatigue muscle\n")
    assert cli("score", corpus, "p", "--json").counts == (1, 0, 1)


def test_convert_names_the_details_that_a_mention_loses(cli):
    span = {"start": 0, "end": 2, "label": "X", "text": "Bo", "cui": "C1"}
    write("g", json_lines([{"text": "Bo ran", "spans": [span]}]))
    said = " ".join(cli("data", "convert", "g", "o.jsonl").err.split())
    assert ("the mentions' 'cui'" in said, "'text'" in said) == (True, False)
