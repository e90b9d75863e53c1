"""What 1.0.0 left unfinished resumes, and ends as 1.0.0 itself ended it (unfinished.json)."""

import json
import shutil
from pathlib import Path

import pytest
from support.samples import ROOT, read_json_lines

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
    return settings, *(result[key] for key in ("main", "micro", "macro", "per_type", "intervals"))


@pytest.mark.parametrize("name", ["unfinished-run", "unfinished-runs"])
def test_an_unfinished_run_resumes(resume, name):
    outcome = resume(name)
    assert "resuming after" in outcome.err
    found = [scored(json.loads(line)) for line in outcome.out.splitlines()]
    assert found == list(map(scored, UNFINISHED[name]["finished"]))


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
