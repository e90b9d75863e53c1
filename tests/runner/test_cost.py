"""The time, tokens and cost of a run, wherever they are shown."""

import json
import re
import shutil
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.samples import ROOT, json_lines, write
from support.servers import serve

import spanscore
from spanscore.runner import predicting
from spanscore.systems.llm import endpoint

pytestmark = pytest.mark.filterwarnings("ignore::spanscore.SpanscoreWarning")


def rows(count):
    return [{"tokens": [f"N{n}", "left"], "ner_tags": ["B-PER", "O"]} for n in range(count)]


@pytest.fixture
def clock(monkeypatch):
    """It moves only when a system moves it."""
    clock = SimpleNamespace(now=0.0, perf_counter=lambda: clock.now)
    monkeypatch.setattr(predicting, "time", clock)
    monkeypatch.setattr(endpoint, "time", clock)
    return clock


def test_a_resumed_run_adds_up_its_parts(cli, clock):
    answers = iter([3, KeyboardInterrupt, 2])

    def tag(sentences):
        if (seconds := next(answers)) is KeyboardInterrupt:
            raise KeyboardInterrupt
        clock.now += seconds
        return [["B-PER", "O"] for _ in sentences]

    with pytest.raises(KeyboardInterrupt):
        spanscore.run(tag, rows(300), out="run")
    clock.now += 1000
    cost = spanscore.run(tag, rows(300), out="run").cost
    assert (cost.seconds, cost.sentences_per_second, cost.latency_median) == (5, 60, None)
    assert spanscore.load_run("run").cost == cost
    assert "predicted in 5.00 s, 60.0 sentences/s" in cli("score", "run").out
    assert "seconds" not in Path("run/predictions.jsonl").read_text()


@pytest.fixture
def served(cli, clock):
    """The answer for the sentence N4 takes 4 seconds. Each has 100 and 20 tokens."""

    def answer(request):
        name = json.loads(request.body)["messages"][0]["content"].rpartition("Sentence: ")[2]
        clock.now += int(name.split()[0][1:])
        choice = {
            "finish_reason": "stop",
            "message": {"content": f"PER @@ {name.split()[0]} ## left"},
        }
        usage = None if name.startswith(run.uncounted) else run.usage
        return 200, {}, {"choices": [choice], "usage": usage}

    def run(out, *flags):
        options = ["--endpoint", f"{url}/v1", "--concurrency", 1, "--out", out, *flags]
        return cli("run", out, "data.jsonl", *options)

    write("data.jsonl", json_lines(rows(21)))
    run.usage = {"prompt_tokens": 100, "completion_tokens": 20}
    run.uncounted = ()
    with serve(answer) as url:
        yield run


@pytest.mark.hf
def test_latency_tokens_and_cost(cli, served):
    cost = served("llm", "--price", "2,10", "--json").json["cost"]
    assert (cost["latency_median"], cost["latency_p95"], cost["seconds"]) == (10, 19, 210)
    assert (cost["prompt_tokens"], cost["completion_tokens"]) == (2100, 420)
    assert cost["per_thousand_sentences"] == pytest.approx(0.1 * 2 + 0.02 * 10)
    for inputs in (["llm"], ["data.jsonl", "llm"], ["llm", "--limit", 5]):
        assert "cost 0.400 per 1,000 sentences" in cli("score", *inputs).out
        assert "cost 0.0200 per" in cli("score", *inputs, "--price", "0,1").out


@pytest.mark.hf
def test_a_comparison_and_the_report_show_them_beside_f1(cli, served, clock, tiny_tagger):
    served("llm", "--price", "2,10")
    clock.perf_counter = time.perf_counter
    printed = cli("run", tiny_tagger, "data.jsonl", "--out", "encoder").out
    assert re.search(r"predicted in [\d.]+ s on cpu \(\d+ threads?\)", printed), printed
    table = cli("compare", "encoder", "llm").out.partition("Time and cost")[2]
    line = next(line for line in table.splitlines() if line.startswith("llm"))
    assert line.split()[:9] == ["llm", "100.00", "0.100", "210", "10.0", "19.0", "2,100", "420", "0.400"]  # fmt: skip
    costs = cli("compare", "encoder", "llm", "--price", "1,0", "--json").json["costs"]
    assert costs["llm"]["per_thousand_sentences"] == pytest.approx(0.1)
    assert "price" not in costs["encoder"]
    comparison = spanscore.compare(predictions={"a": "encoder", "b": "llm"}, price=(1, 0))
    assert comparison.costs["b"].to_dict() == costs["llm"]
    cli("report", "encoder", "llm", "--price", "7,0", "--out", "r.html")
    assert "0.700" in Path("r.html").read_text().partition("Time and cost")[2]


@pytest.mark.hf
def test_a_price_without_tokens(cli, served, tiny_tagger):
    served.usage = None
    outcome = served("llm", "--price", "2,10", "--json")
    assert "counted no tokens" in outcome.err
    assert "per_thousand_sentences" not in outcome.json["cost"]
    assert "No tokens were counted" in cli("score", "llm", "--price", "1,1").err
    assert (
        "only a language model" in cli("run", tiny_tagger, "demo", "--price", "1,1", status=2).err
    )


@pytest.mark.parametrize("price", ["1", "1,2,3", "a,b", "-1,2", "nan,1", "1,inf"])
def test_a_price_is_two_numbers(cli, price):
    assert "two numbers" in cli("score", "run", f"--price={price}", status=2).err


def test_an_earlier_releases_run_has_a_cost_but_no_time(cli):
    shutil.copytree(ROOT / "tests/fixtures/1.1.0/llm-run", "run")
    result = json.loads(Path("run/result.json").read_text())
    result["run"]["usage"]["prompt_tokens"] = 50 * result["run"]["sentences"]
    write("run/result.json", json.dumps(result))
    cost = spanscore.score_files("run", price=(1000, 0)).cost
    assert (cost.seconds, cost.per_thousand_sentences) == (None, pytest.approx(50))


@pytest.mark.hf
def test_answers_without_tokens_among_others(served):
    served.uncounted = ("N3 ", "N4 ")
    assert "no tokens for 2 of 21 answers" in served("llm", "--price", "2,10").err
