"""A doubt is part of the result, and is shown again."""

import json
from pathlib import Path

import pytest
from support.samples import GOLD, PREDICTED, TOKENS, columns, write

import spanscore
from spanscore.errors import warn

ROWS = [{"tokens": tokens, "ner_tags": tags} for tokens, tags in zip(TOKENS, GOLD, strict=True)]


def test_in_python_and_in_json(cli):
    with pytest.warns(spanscore.SpanscoreWarning) as caught:
        scores = spanscore.score(references=[["B-PER"]], predictions=[["B-per"]])
    assert scores.to_dict()["doubts"] == list(scores.doubts) == [str(caught[0].message)]
    assert "doubts" not in spanscore.score(references=GOLD, predictions=PREDICTED).to_dict()
    write("g", "a B-PER\n"), write("p", "a B-per\n")
    for command in (["score", "g", "p"], ["compare", "g", "g", "p"]):
        assert "'per' and 'PER'" in cli(*command, "--json").json["doubts"][0]


def test_a_doubt_about_one_batch_is_none_about_the_sum():
    with pytest.warns(spanscore.SpanscoreWarning, match="no reference mention"):
        empty = spanscore.score(references=[["O"]], predictions=[["B-PER"]])
    assert (empty + spanscore.score(references=GOLD, predictions=GOLD)).doubts == ()


def test_a_run_keeps_its_doubts(cli):
    def model(sentences):
        warn("The model was unsure.")
        return [[tag.replace("LOC", "TOWN") for tag in tags] for tags in GOLD]

    with pytest.warns(spanscore.SpanscoreWarning) as caught:
        run = spanscore.run(model, ROWS, out="run")
    said = [str(warning.message) for warning in caught]
    assert (
        json.loads(Path("run/result.json").read_text())["doubts"] == run.to_dict()["doubts"] == said
    )
    assert run.errors().kinds["correct"] == 3  # and warns of nothing again
    outcome = cli("score", "run", "--json")
    assert all(part in outcome.err for part in ("unsure", "only the model has TOWN"))
    assert len(outcome.json["doubts"]) == len(said) == 2
    assert cli("score", "run", "--json", "--prediction-map", "TOWN=LOC").json["doubts"] == said[:1]


@pytest.mark.parametrize("arguments", ["run", "run --match overlap", "run --limit 1", "gold run"])
def test_an_edited_run_is_noticed_under_any_option(cli, arguments):
    spanscore.run(lambda sentences: PREDICTED, ROWS, out="run")
    write("gold", columns(TOKENS, GOLD))
    assert cli("score", *arguments.split()).err == ""
    path = Path("run/predictions.jsonl")
    write(path, path.read_text("utf-8").replace('"O", "B-LOC"]}', '"O", "O"]}'))
    assert "edited" in cli("score", *arguments.split(), "--json").json["doubts"][0]
