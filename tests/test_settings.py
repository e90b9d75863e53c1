"""Options have one declaration, and the faults that came from passing them as dictionaries."""

import inspect
import json
import sys

import pytest
from support.samples import GOLD, PREDICTED, ROOT, TOKENS, counts, json_lines, write
from support.servers import serve

import spanscore

ROWS = [{"tokens": tokens, "ner_tags": tags} for tokens, tags in zip(TOKENS, GOLD, strict=True)]


def outside(sentences):
    return [["O"] * len(sentence) for sentence in sentences]


def first_word(sentences):
    return [[(0, 1, "PER")] for _ in sentences]


def test_keywords_are_named_and_explained():
    for function in (spanscore.score, spanscore.run, spanscore.load_run, spanscore.compare):
        assert "match" in inspect.signature(function).parameters
        assert "match: When two mentions match." in function.__doc__
    with pytest.raises(spanscore.InputError, match="Did you mean 'limit'"):
        spanscore.run(outside, "demo", limt=3)


def test_the_types_of_keywords_are_current():
    sys.path.insert(0, str(ROOT / "scripts"))
    from write_keywords import STUB, stub

    assert STUB.read_text() == stub(), "run make keywords"


def test_an_error_names_the_keyword_or_the_flag(cli):
    with pytest.raises(spanscore.InputError, match=r"^zero_division= must"):
        spanscore.score(references=GOLD, predictions=GOLD, zero_division=2)
    assert "--zero-division must" in cli("score", "demo", "p", "--zero-division", 2, status=2).err


def test_examples_come_from_the_data_that_was_passed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("data/train.jsonl", json_lines([{"tokens": ["Secret"], "ner_tags": ["B-PER"]}]))
    prompts = []

    def answer(request):
        prompts.append(json.loads(request.body)["messages"][0]["content"])
        message = {"role": "assistant", "content": "PER @@ Ann ## ran"}
        return 200, {}, {"choices": [{"index": 0, "finish_reason": "stop", "message": message}]}

    splits = {
        "train": [{"tokens": ["Bea", "sang"], "ner_tags": ["B-PER", "O"]}],
        "test": [{"tokens": ["Ann", "ran"], "ner_tags": ["B-PER", "O"]}],
    }
    with serve(answer) as url:
        assert counts(spanscore.run("m", splits, endpoint=url, shots=1).scores) == (1, 0, 0)
    assert ("Bea" in prompts[0], "Secret" in prompts[0]) == (True, False)


@pytest.mark.filterwarnings("ignore::spanscore.SpanscoreWarning")
def test_two_protocols_pool_alike_in_either_order(real_data):
    names = ["demo", "klue-ner"]
    first, second = (
        spanscore.run(first_word, ordered, limit=20) for ordered in (names, names[::-1])
    )
    assert (first.scores.main, first.scores.signature) == (
        second.scores.main,
        second.scores.signature,
    )
    assert first.scores.micro.support == sum(p.scores.micro.support for p in first.parts.values())
    assert [part.scores.main.name for part in first.parts.values()] == ["micro_f1", "macro_f1"]


def test_a_limit_beyond_the_data_is_not_a_heading(cli):
    folder = ROOT / "tests/fixtures/format-1/run"
    assert "first 500" not in cli("score", folder, "--limit", 500).out
    assert "first 3" in cli("score", folder, "--limit", 3).out
    write("both", "Ann B-PER B-PER\n")
    for form in ("table", "model-index"):
        assert (
            "500"
            not in cli("score", "both", "--limit", 500, "--format", form)
            .out.replace("data:", "")
            .partition("protocol")[0]
        )


@pytest.mark.parametrize("tokens", [None, [["Ann", "##a", "Lee", "ran"]]])
def test_error_analysis_skips_ignored_references(tokens):
    sides = {"references": [[1, -100, 2, 0]], "predictions": [[1, 0, 2, 0]]}
    errors = spanscore.analyze_errors(**sides, tokens=tokens, labels=["O", "B-PER", "I-PER"])
    assert {kind: n for kind, n in errors.kinds.items() if n} == {"correct": 1}


@pytest.mark.filterwarnings("ignore::spanscore.SpanscoreWarning")
def test_whatever_takes_scores_takes_a_run():
    run = spanscore.run(lambda sentences: PREDICTED, ROWS)
    assert spanscore.confidence_intervals(run).main == run.intervals().main
    assert counts(run.scores + run) == (4, 6, 4)
    assert run.scores.differences(run) == []


@pytest.mark.filterwarnings("ignore::spanscore.SpanscoreWarning")
def test_records_in_memory_take_tuples_and_ignore_takes_none():
    rows = [{"tokens": ("Ann", "ran"), "spans": [(0, 1, "PER")]}]
    run = spanscore.run(first_word, rows, ignore=None)
    assert (counts(run.scores), run.record["options"]["ignore"]) == ((1, 0, 0), [])
