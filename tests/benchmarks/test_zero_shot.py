import json
from pathlib import Path

import pytest
from support.servers import serve
from support.zero_shot_data import write_corpora

from spanscore.benchmarks import zero_shot
from spanscore.benchmarks.summary import Summary
from spanscore.runs.record import BenchmarkCell, DataRecord

pytestmark = pytest.mark.hf
ANSWERS = {
    "see good": "see average ratings @@ good ##",
    "at zeds": "at Restaurant Name @@ zeds ##",
    # One Ada of two, an article too many, no misc, and a name that is not in the sentence.
    "Ada met Ada at the UN fair": "person @@ Ada ## met Ada at organization @@ the UN ## fair person @@ Bob ##",
}
# From tp, fp and fn: 2, 1, 0 as sets; 1, 2, 3 as spans; 1, 1, 3 as multisets without Bob.
CROSSNER_F1 = {"universalner": 4 / 5, "gliner": 2 / 7, "gollie": 2 / 6}


@pytest.fixture
def benchmark(cli):
    def answer(request):
        prompt = json.loads(request.body)["messages"][0]["content"]
        run.asked.append(sentence := prompt.rpartition("Sentence: ")[2].partition("\n")[0])
        if sentence in run.failing:
            return 400, {}, {"error": {"message": "No.", "param": None, "code": "invalid_request"}}
        message = {"role": "assistant", "content": ANSWERS[sentence]}
        return 200, {}, {"choices": [{"index": 0, "finish_reason": "stop", "message": message}]}

    def run(*flags, status=0):
        where = ["--endpoint", url, "--data-dir", "data", "--out", "results"]
        return cli("benchmark", "zero-shot", "--model", "m", *where, *flags, status=status)

    write_corpora()
    run.asked, run.failing = [], ()
    with serve(answer) as url:
        yield run


def test_the_same_predictions_under_three_protocols_and_resuming(benchmark):
    benchmark.failing = ["at zeds"]
    partial = benchmark("--json", status=1).json["protocols"]["gliner"]
    assert (partial["mean"], len(partial["f1"])) == (None, 6)
    benchmark.failing = ()
    protocols = benchmark("--json").json["protocols"]
    assert len(benchmark.asked) == 8
    for name, f1 in CROSSNER_F1.items():
        assert list(protocols[name]["f1"].values()) == pytest.approx([1, 1, *[f1] * 5])
        assert protocols[name]["mean"] == pytest.approx((2 + 5 * f1) / 7)
    assert protocols["gliner"]["published"] == {}  # these are not the real test sets
    record = json.loads(Path("results/mit-movie/zero-shot/seed-1/result.json").read_text())["run"]
    assert record["policy"]["type_names"]["RATINGS_AVERAGE"] == "average ratings"
    assert "type_names" in benchmark("--type-names", "misc=other", status=2).err


def test_each_published_row_stands_under_its_own_protocol_alone(cli, benchmark, monkeypatch):
    monkeypatch.setattr(DataRecord, "is_modified", False)
    benchmark()
    _, *tables = Summary.read(Path("results")).tables()
    assert {table.title: [row[0] for row in table.rows] for table in tables} == {
        "Under universalner": ["UniNER-7B", "UniNER-13B"],
        "Under gliner": ["GLiNER-S", "GLiNER-M", "GLiNER-L"],
        "Under gollie": ["GoLLIE-7B"],
    }
    figures = ["57.2", "42.9", "57.2", "64.4", "69.6", "72.6", "62.6", "60.9"]
    assert tables[1].rows[2] == ["GLiNER-L", *figures]
    assert tables[1].totals == [["m", "100.00", "100.00", *["28.57"] * 5, "48.98"]]
    assert "GoLLIE-7B" in benchmark().out
    cli("report", "results", "--resamples", 10, "--out", "report.html")
    page = Path("report.html").read_text("utf-8")
    order = [
        "Under universalner",
        "UniNER-7B",
        "Under gliner",
        "GLiNER-L",
        "Under gollie",
        "GoLLIE-7B",
    ]
    assert sorted(order, key=page.index) == order


def test_a_benchmark_by_f_beta(benchmark):
    row = benchmark("--beta", 2, "--json").json["results"][-1]
    # As spans, tp, fp and fn are 1, 2 and 3.
    assert (row["main"], row["mean"]) == ("micro_f2", pytest.approx(5 / (5 + 4 * 3 + 2)))
    assert row["also"]["micro_f1"]["mean"] == pytest.approx(2 / 7)


@pytest.mark.parametrize("override", [{"limit": 5}, {"shots": 3}, {"exclude_types": ["misc"]}])
def test_no_published_row_stands_beside_another_task(override):
    assert zero_shot.under_each_protocol({}, {"per_type": True})["gollie"]["published"]
    assert not any(row["published"] for row in zero_shot.under_each_protocol({}, override).values())


@pytest.mark.parametrize(
    ("model", "overrides", "is_shown"),
    [
        ("google-bert/bert-base-cased", {}, True),
        ("bert-base-cased", {"seeds": 1}, True),
        ("bert-base-cased", {"epochs": 1}, False),
        ("my-bert-base-cased", {}, False),
    ],
)
def test_a_trained_models_published_figure(benchmark, monkeypatch, model, overrides, is_shown):
    monkeypatch.setattr(DataRecord, "is_modified", False)
    benchmark()
    cell = BenchmarkCell("crossner/ai", "direct", 1, "crossner-ai/zero-shot/seed-1")
    settings = {"model": model, "protocol": "crossner", "overrides": overrides, "ours": []}
    text = str(Summary.collect(Path("results"), [cell], settings))
    assert ("Published for crossner/ai, direct: 51.9" in text) == is_shown


def test_what_the_benchmark_refuses(cli, benchmark):
    assert "each of" in benchmark("--protocol", "gliner", status=2).err
    assert "whole benchmark" in benchmark("demo", status=2).err
    assert (
        "--endpoint" in cli("benchmark", "zero-shot", "--model", "data", "--dry-run", status=2).err
    )
