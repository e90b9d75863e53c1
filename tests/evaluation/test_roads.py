"""The same sentences and options give the same counts, settings and doubts on every road."""

import html
import re
import warnings
from pathlib import Path

import pyarrow
import pytest
from support.samples import counts, json_lines, write

import spanscore
from spanscore.errors import as_flag, options_spelt

TOKENS = [
    ["Ada", "Byron", "saw", "Turin", "."],
    ["The", "BBC", "hired", "Bo", "."],
    ["Oslo", "won"],
]
GOLD = [["B-PER", "I-PER", "O", "B-LOC", "O"], ["O", "B-ORG", "O", "B-PER", "O"], ["B-LOC", "O"]]
PREDICTED = [["B-PER", "O", "O", "I-LOC", "O"], ["O", "B-ORG", "O", "B-PER", "O"], ["B-ORG", "O"]]
LABELS = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC", "B-ORG"]

# The options, the counts that were worked out by hand, and a part of the doubt that is due.
CASES = [
    ({}, (3, 2, 2), None),
    ({"repair": "discard"}, (2, 2, 3), None),
    ({"match": "overlap"}, (4, 1, 1), None),
    ({"match": "boundary"}, (4, 1, 1), None),
    ({"match": "strings"}, (3, 2, 2), None),
    ({"match": "overlap", "min_overlap": 0.6}, (3, 2, 2), None),
    ({"types": ["PER"]}, (1, 1, 1), None),
    ({"exclude_types": ["PER"]}, (2, 1, 1), None),
    ({"type_map": {"ORG": "LOC"}}, (4, 1, 1), None),
    ({"prediction_map": {"ORG": "LOC"}, "types": ["PER", "LOC"]}, (3, 2, 1), None),
    ({"beta": 2, "macro_over": "references", "zero_division": 1}, (3, 2, 2), None),
    ({"protocol": "ace2005"}, (3, 2, 2), None),
    ({"ignore": "I-PER"}, (4, 1, 1), None),
    ({"ignore": "PER"}, (3, 2, 2), "left out nothing"),
    ({"type_map": {"GPE": "LOC"}}, (3, 2, 2), "'GPE', which the input does not have"),
    ({"prediction_map": {"GPE": "LOC"}}, (3, 2, 2), "'GPE', which the input does not have"),
    ({"exclude_types": ["PRE"]}, (3, 2, 2), "Did you mean 'PER'"),
]
each_case = pytest.mark.parametrize(("options", "expected", "doubt"), CASES, ids=repr)
pytestmark = pytest.mark.filterwarnings("ignore::spanscore.SpanscoreWarning")


def system(sentences):
    return [PREDICTED[TOKENS.index(sentence)] for sentence in sentences]


def records(tags):
    return json_lines([{"tokens": t, "ner_tags": row} for t, row in zip(TOKENS, tags, strict=True)])


def flags(options):
    def text(value):
        if isinstance(value, dict):
            return ",".join(map("=".join, value.items()))
        return ",".join(value) if isinstance(value, list) else value

    return [part for name, value in options.items() for part in (as_flag(name), text(value))]


def from_lists(options):
    return spanscore.score(references=GOLD, predictions=PREDICTED, tokens=TOKENS, **options)


def warned(function, *arguments, **keywords):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = function(*arguments, **keywords)
    return result, {str(w.message) for w in caught if w.category is spanscore.SpanscoreWarning}


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("gold.jsonl", records(GOLD))
    write("predicted.jsonl", records(PREDICTED))


@each_case
def test_lists_give_what_was_worked_out(options, expected, doubt):
    scores, heard = warned(from_lists, options)
    assert counts(scores) == expected
    assert [doubt in message for message in scores.doubts] == ([True] if doubt else [])
    assert heard == set(scores.doubts)


@each_case
def test_files_and_runs_give_what_lists_do(options, expected, doubt):
    spanscore.run(system, "gold.jsonl", out="plain")
    roads = {
        "files": spanscore.score_files("gold.jsonl", "predicted.jsonl", **options),
        "run": spanscore.run(system, "gold.jsonl", **options),
        "run with a folder": spanscore.run(system, "gold.jsonl", out="recorded", **options),
        "folder": spanscore.load_run("recorded"),
        "folder with options": spanscore.score_files("plain", **options),
        "data and run": spanscore.score_files("gold.jsonl", "recorded"),
        "data and run with options": spanscore.score_files("gold.jsonl", "plain", **options),
    }
    wanted = from_lists(options).to_dict()
    assert {name: run.scores.to_dict() for name, run in roads.items()} == dict.fromkeys(
        roads, wanted
    )


@each_case
def test_the_command_gives_what_lists_do(cli, options, expected, doubt):
    spanscore.run(system, "gold.jsonl", out="recorded", **options)
    with options_spelt(as_flag):
        wanted = from_lists(options).to_dict()
    files = ["gold.jsonl", "predicted.jsonl", *flags(options)]
    for arguments in (files, ["recorded"], ["gold.jsonl", "recorded"]):
        outcome = cli("score", *arguments, "--json")
        assert {key: outcome.json.get(key) for key in {*wanted, "doubts"}} == {
            "doubts": None
        } | wanted
        assert all(message in outcome.err for message in wanted.get("doubts", ()))


@each_case
def test_a_frame_gives_what_lists_do(options, expected, doubt):
    def apart_from_order(scores):
        return scores.to_dict() | {"signature": re.sub(r"data:\w+", "", scores.signature)}

    frame = pyarrow.table({"references": GOLD, "predictions": PREDICTED, "words": TOKENS})
    scores = spanscore.score_frame(frame, tokens="words", **options)
    assert apart_from_order(scores) == apart_from_order(from_lists(options))
    assert spanscore.Scores.from_state(scores.to_state()).to_dict() == scores.to_dict()


@each_case
def test_a_comparison_gives_what_lists_do(options, expected, doubt):
    spanscore.run(system, "gold.jsonl", out="plain")
    of_lists, of_files = (
        spanscore.compare(**inputs, resamples=50, **options).to_dict()
        for inputs in (
            {"references": GOLD, "predictions": {"a": PREDICTED, "b": PREDICTED}, "tokens": TOKENS},
            {
                "references": "gold.jsonl",
                "predictions": {"a": Path("predicted.jsonl"), "b": "plain"},
            },
        )
    )
    del of_files["costs"]  # only a run has a time
    assert of_files == of_lists


@pytest.mark.hf
@each_case
def test_the_module_and_the_hook_give_what_lists_do(options, expected, doubt):
    if options.get("match") == "strings":
        return  # neither is given the text
    scores = from_lists(options)
    ids = [[[LABELS.index(tag) for tag in row] for row in side] for side in (PREDICTED, GOLD)]
    metrics, heard = warned(spanscore.compute_metrics(LABELS, per_type=True, **options), ids)
    assert (scores.to_metrics().items() <= metrics.items(), heard) == (True, set(scores.doubts))
    if "protocol" not in options:
        module = spanscore.load_metric("span_f1", **options)
        result, heard = warned(module.compute, references=GOLD, predictions=PREDICTED)
        assert (result["signature"], result["overall_f1"]) == (scores.signature, scores.f1)
        assert heard == set(scores.doubts)


@pytest.mark.parametrize(
    "options",
    [{}, {"match": "overlap"}, {"repair": "discard"}, {"exclude_types": ["PRE"]}],
    ids=repr,
)
def test_the_app_gives_what_lists_do(options):
    pytest.importorskip("gradio")
    from spanscore.report.app import score_form

    typed = (
        options.get("match"),
        options.get("repair"),
        None,
        None,
        *options.get("exclude_types", [""]),
        "",
    )
    sides = None, records(GOLD).encode(), None, records(PREDICTED).encode()
    page, scores = (
        html.unescape(html.unescape("".join(score_form(*sides, *typed)))),
        from_lists(options),
    )
    assert (scores.signature in page, f"{100 * scores.f1:.2f}" in page) == (True, True)
    assert ("Did you mean 'PER'" in page) == bool(scores.doubts)
