"""Users' text stays text in every format."""

import csv
import io
import json
import re

import pytest
from huggingface_hub import ModelCard
from huggingface_hub.utils import validate_repo_id
from markdown_it import MarkdownIt
from support.samples import GOLD, PREDICTED, TOKENS, columns, json_lines, write

import spanscore

TYPES = ["=1+1", "<b>x</b>", "a|b*c*`d`", "\x1b[31m[red]", r"\input{x}_&%$"]


@pytest.fixture
def shown(cli):
    spans = [[n, n + 1, name] for n, name in enumerate(TYPES)]
    write("a.jsonl", json_lines([{"tokens": TYPES, "references": spans, "predictions": spans[1:]}]))
    return lambda name: cli("score", "a.jsonl", "--format", name, "--errors", "--intervals").out


def test_terminal(shown):
    assert "\x1b" not in (text := shown("table"))
    assert r"\x1b[31m[red]" in text


def test_markdown(shown):
    page = MarkdownIt().enable("table").render(shown("markdown"))
    for cell in ("a|b*c*`d`", "&lt;b&gt;x&lt;/b&gt;", r"\input{x}_&amp;%$"):
        assert f"<td>{cell}</td>" in page


def test_latex(shown):
    assert r"\textbackslash{}input\{x\}\_\&\%\$ & 100.00" in (text := shown("latex"))
    assert r"\input" not in text


def test_csv(shown):
    cells = [cell for row in csv.reader(io.StringIO(shown("csv"))) for cell in row]
    assert "'=1+1" in cells
    assert not [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))]


def test_json(shown):
    assert set(json.loads(shown("json"))["intervals"]["per_type"]) == set(TYPES)


def test_notebook():
    spans = [[(0, 1, "<b>x</b>")]]
    scores = spanscore.score_spans(references=spans, predictions=spans)
    comparison = spanscore.compare(predictions={"<b>": scores, "b": scores})
    for result in (scores, comparison, spanscore.confidence_intervals(scores)):
        assert re.search("<table>.*&lt;b&gt;", result._repr_html_())
        assert "<b>" not in result._repr_html_()


def test_conlleval(cli):
    assert cli(
        "score", write("a", columns(TOKENS, GOLD, PREDICTED)), "--format", "conlleval"
    ).out == (
        "processed 13 tokens with 4 phrases; found: 5 phrases; correct: 2.\n"
        "accuracy:  69.23%; precision:  40.00%; recall:  50.00%; FB1:  44.44\n"
        "              LOC: precision:   0.00%; recall:   0.00%; FB1:   0.00  1\n"
        "              ORG: precision:  33.33%; recall:  50.00%; FB1:  40.00  3\n"
        "              PER: precision: 100.00%; recall: 100.00%; FB1: 100.00  1\n"
    )


def test_model_index(cli):
    block = cli(
        "score", write("a: b", columns(TOKENS, GOLD, PREDICTED)), "--format", "model-index"
    ).out
    result = ModelCard(f"---\n{block}---\n").data.eval_results[0]
    assert (result.metric_type, result.metric_value) == ("f1", pytest.approx(4 / 9))


def test_compare_files_runs_and_seeds(cli):
    write("gold", columns(TOKENS, GOLD)), write("a", columns(TOKENS, PREDICTED))
    systems = cli("compare", "gold", "a", "gold", "a", "--json").json["systems"]
    assert [system["f1"] for system in systems] == pytest.approx([4 / 9, 1, 4 / 9])
    assert cli("compare", "gold", "a", "gold", "--seeds", "--json").json["mean"] == pytest.approx(
        13 / 18
    )
    for name, options in {"x": {}, "y": {}, "z": {"match": "overlap"}}.items():
        spanscore.run(lambda rows: PREDICTED, "gold", out=name, **options)
    assert cli("compare", "x", "y", "--json").json["pairs"][0]["p_value"] == 1
    for data in ([], ["gold"]):
        assert "match (exact against overlap)" in cli("compare", *data, "x", "z", status=2).err
    assert (
        cli("compare", "x", "z", "--match", "overlap", "--json").json["pairs"][0]["difference"] == 0
    )


@pytest.mark.parametrize(
    ("data", "flags", "expected"),
    [
        ("my data/dev set.v2.txt", ["--protocol", "crossner"], ("dev-set-v2", None)),
        ("한국어", [], ("data", None)),
        ("demo", ["--protocol", "none"], ("demo", None)),
    ],
)
def test_model_index_has_ids_of_the_hubs_form(cli, data, flags, expected):
    if data == "demo":
        cli("data", "convert", data, "predicted", "--to", "conll")
    else:
        write(data, columns(TOKENS, GOLD)), write("predicted", columns(TOKENS, PREDICTED))
    block = cli("score", data, "predicted", *flags, "--format", "model-index").out
    result = ModelCard(f"---\n{block}---\n").data.eval_results[0]
    validate_repo_id(result.dataset_type)
    assert (result.dataset_type, result.dataset_config) == expected
