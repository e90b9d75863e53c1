"""What 1.0.0 stored opens. What it left unfinished ends as 1.0.0 ended it (unfinished.json)."""

import json
import shutil
from pathlib import Path

import pytest
from support.samples import ROOT, read_json_lines, write

import spanscore

STORED = ROOT / "tests/fixtures/format-1"
UNFINISHED = json.loads((STORED / "unfinished.json").read_text())


@pytest.fixture
def resume(cli, tmp_path):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)

    def run(name, status=0):
        return cli(*UNFINISHED[name]["command"].split(), "--out", name, "--json", status=status)

    return run


def scored(result):
    settings = result["signature"].partition("|version")[0]
    method = [result["intervals"][key] for key in ("resamples", "seed", "unit", "units")]
    return settings, method, *(result[key] for key in ("main", "micro", "macro", "per_type"))


@pytest.mark.parametrize("name", ["unfinished-run", "unfinished-runs"])
def test_an_unfinished_run_resumes(resume, name):
    outcome = resume(name)
    assert "resuming after" in outcome.err
    results = list(map(json.loads, outcome.out.splitlines()))
    assert list(map(scored, results)) == list(map(scored, UNFINISHED[name]["finished"]))
    # The same draws now give a wider interval.
    for result, stored in zip(results, UNFINISHED[name]["finished"], strict=True):
        (low, high), (old_low, old_high) = result["intervals"]["main"], stored["intervals"]["main"]
        assert low <= old_low < old_high <= high


@pytest.mark.parametrize("name", ["unfinished-benchmark", "unfinished-klue-benchmark"])
def test_an_unfinished_benchmark_resumes(resume, name):
    (expected,) = UNFINISHED[name]["finished"]
    outcome = resume(name)
    assert ("seed 1" in outcome.err, "seed 2" in outcome.err) == (False, True)
    for key in ("complete", "recipe", "overrides", "ours", "seeds"):
        assert outcome.json[key] == expected[key]
    assert outcome.json["results"][0]["values"][0] == expected["results"][0]["values"][0]
    records = [json.loads(path.read_text())["run"] for path in Path(name).rglob("result.json")]
    assert len(records) == 2
    assert records[0]["cell"]["benchmark"] == records[1]["cell"]["benchmark"]
    assert records[0]["training"]["recipe"] == records[1]["training"]["recipe"]


def test_what_1_0_0_left_unfinished_on_raw_text_is_not_resumed(cli, tmp_path):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    unfinished = json.loads(Path("unfinished.json").read_text())
    for name in ("unfinished-text-benchmark", "unfinished-text-run"):
        command = [*unfinished[name]["command"].split(), "--out", name]
        assert "cannot be mixed" in cli(*command, status=2).err
    again = cli(*command, "--overwrite", "--json")
    assert "resuming" not in again.err
    assert all("text_tags" in row for row in read_json_lines(f"{name}/predictions.jsonl"))
    # Words that end at the references' edges anyway give what 1.0.0 itself ended with.
    assert again.json["per_type"] == unfinished[name]["finished"][0]["per_type"]


@pytest.mark.parametrize("name", ["run", "llm-run", "benchmark/demo/direct/seed-1"])
def test_run_folders_of_format_1(cli, name):
    folder = STORED / name
    stored, run = json.loads((folder / "result.json").read_text()), spanscore.load_run(folder)
    for key in ("main", "micro", "macro", "per_type", "repairs"):
        assert run.to_dict()[key] == stored[key]
    assert (
        run.scores.signature.partition("|version")[0]
        == stored["signature"].partition("|version")[0]
    )
    assert run.record == stored["run"]
    cli("report", folder, "--out", "report.html", "--resamples", 20)
    assert "Kowalczyk" in Path("report.html").read_text("utf-8")


def test_a_benchmark_folder_and_a_model_of_format_1(cli, monkeypatch):
    shutil.copytree(STORED, "stored")
    monkeypatch.chdir("stored")
    stored = json.loads(Path("benchmark/summary.json").read_text())
    flags = "--seeds 2 --epochs 40 --patience 0 --learning-rate 0.01 --limit 12 --crf --json"
    outcome = cli("benchmark", "demo", "--model", "model", "--out", "benchmark", *flags.split())
    assert (outcome.json, "epoch" in outcome.err) == (stored, False)
    cli("run", "model", "demo", "--limit", 12, "--out", "again")
    rows = read_json_lines("again/predictions.jsonl")
    for row in rows:  # format 1 has gained these optional keys
        del row["confidences"], row["reference_probabilities"]
        assert all(0 < span.pop("confidence") <= 1 for span in row["spans"])
    assert rows == read_json_lines("model/run/predictions.jsonl")


def test_a_later_format_is_refused(cli):
    shutil.copytree(STORED / "run", "run")
    Path("run/result.json").write_text('{"format": 2}')
    assert "Upgrade" in cli("score", "run", status=2).err


def test_cells_are_named_and_missing_ones_are_noticed(cli):
    folder = shutil.copytree(STORED / "benchmark", Path("benchmark"))
    whole = cli("score", folder)
    assert ("direct, seed 2" in whole.out, "unfinished" in whole.err) == (True, False)
    shutil.rmtree(folder / "demo/direct/seed-2")
    write(folder / "summary.json", '{"format": 1, "complete": false}')
    outcome = cli("score", folder, "--json")
    assert (outcome.json["setting"], outcome.json["seed"]) == ("direct", 1)
    assert "unfinished benchmark" in outcome.err
    assert "unfinished benchmark" in cli("report", folder, "--out", "report.html").err
