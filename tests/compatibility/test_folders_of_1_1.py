"""What 1.1.0 stored opens, rescores and resumes, with the results that 1.1.0 gave (results.json)."""

import json
import shutil
from pathlib import Path

import pytest
from store_folders import capitals_as_people
from support.samples import ROOT, read_json_lines
from support.servers import serve

import spanscore

STORED = ROOT / "tests/fixtures/1.1.0"
RESULTS = json.loads((STORED / "results.json").read_text())
RUNS = ["run", "text-run", "threshold-run", "llm-run", "llm-text-run"]


@pytest.fixture
def repeat(cli, tmp_path):
    """Gives the command that made a folder again, in a copy of all the folders."""
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)

    def run(name, out=None, url=None):
        command = RESULTS[name]["command"].format(url=url)
        return cli(*command.split(), "--out", out or name, "--json")

    return run


def assert_same_scores(found, expected):
    assert (
        found["signature"].partition("|version")[0]
        == expected["signature"].partition("|version")[0]
    )
    for key in ("main", "micro", "macro", "per_type", "repairs"):
        assert found[key] == expected[key]


@pytest.mark.parametrize("name", [*RUNS, "model/run", "benchmark/texts/direct/seed-1"])
def test_a_run_opens(cli, name):
    stored = json.loads((STORED / name / "result.json").read_text())
    run = spanscore.load_run(STORED / name)
    assert_same_scores(run.to_dict(), stored)
    assert run.record == stored["run"]
    assert list(run.scores.doubts) == stored.get("doubts", [])
    cli("report", STORED / name, "--out", "report.html", "--resamples", 20)
    first_word = read_json_lines(STORED / name / "predictions.jsonl")[0]["tokens"][0]
    assert first_word in Path("report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("name", "flags"), [(name, flags) for name in RUNS for flags in RESULTS[name]["rescored"]]
)
def test_a_run_is_rescored(cli, name, flags):
    outcome = cli("score", STORED / name, *flags.split(), "--json")
    assert_same_scores(outcome.json, RESULTS[name]["rescored"][flags])


@pytest.mark.parametrize("name", ["run", "text-run", "threshold-run"])
def test_the_trained_model_predicts_as_it_did(repeat, name):
    assert_same_scores(repeat(name, out="again").json, RESULTS[name]["result"])


@pytest.mark.parametrize("name", ["unfinished-run", "unfinished-text-run"])
def test_an_unfinished_run_resumes(repeat, name):
    outcome = repeat(name)
    assert "resuming after 5" in outcome.err
    assert_same_scores(outcome.json, RESULTS[name]["result"])


def test_an_unfinished_llm_run_asks_only_for_what_is_missing(repeat):
    name, asked = "unfinished-llm-run", []

    def answer(request):
        asked.append(request.body)
        return capitals_as_people(request)

    with serve(answer) as served:
        url, identity = f"{served}/v1", Path(name, "incomplete.json")
        identity.write_text(identity.read_text().replace(RESULTS["url"], url))  # another free port
        outcome = repeat(name, url=url)
    assert len(asked) == 3
    assert_same_scores(outcome.json, RESULTS[name]["result"])


def test_a_finished_benchmark_is_not_trained_again(repeat):
    outcome = repeat("benchmark")
    assert "seed" not in outcome.err
    assert outcome.json == json.loads((STORED / "benchmark/summary.json").read_text())


@pytest.mark.parametrize("name", ["unfinished-benchmark", "unfinished-text-benchmark"])
def test_an_unfinished_benchmark_resumes(repeat, name):
    outcome, expected = repeat(name), RESULTS[name]["result"]
    assert ("seed 1" in outcome.err, "seed 2" in outcome.err) == (False, True)
    assert (outcome.json["complete"], outcome.json["recipe"]) == (True, expected["recipe"])
    # The second seed is trained here, and training differs between machines.
    assert outcome.json["results"][0]["values"][0] == expected["results"][0]["values"][0]
    records = [json.loads(path.read_text())["run"] for path in Path(name).rglob("result.json")]
    assert len(records) == 2
    assert records[0]["cell"]["benchmark"] == records[1]["cell"]["benchmark"]
