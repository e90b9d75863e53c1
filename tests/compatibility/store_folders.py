"""Stores folders as the installed release writes them, for later releases to open and resume.

Run it once at a release: `python tests/compatibility/store_folders.py tests/fixtures/VERSION`.
"""

import contextlib
import io
import json
import os
import re
import shutil
import sys
from pathlib import Path
from unittest import mock

sys.path.insert(0, str(Path(__file__).parents[1]))

import pytest
from support.samples import ROOT
from support.servers import serve

from spanscore.cli.main import main
from spanscore.runs.journal import Journal

TEXTS, WORDS = "texts/test.jsonl", "words/test.txt"
ASK = "--endpoint {url} --concurrency 1"
TRAINING = "train encoder demo --epochs 30 --patience 0 --learning-rate 0.01 --limit 12"
FINISHED = {
    "run": "run model demo --limit 12 --types PER,LOC,ORG --repair discard",
    "text-run": f"run model {TEXTS} --aggregation simple",
    "threshold-run": f"run model {WORDS} --threshold 0.6 --match overlap",
    "llm-run": f"run chat demo --limit 6 --shots 2 --type-names PER=person {ASK}",
    "llm-text-run": f"run chat {TEXTS} {ASK}",
    "benchmark": "benchmark texts --model model --seeds 2 --epochs 1",
}
# Each is interrupted after this many sentences.
UNFINISHED = {
    "unfinished-run": ("run model demo --limit 12 --exclude-types MISC", 5),
    "unfinished-text-run": (f"run model {TEXTS}", 5),
    "unfinished-llm-run": (f"run chat demo --limit 6 --shots 2 {ASK}", 3),
    "unfinished-benchmark": ("benchmark demo --model model --seeds 2 --epochs 1 --limit 8", 8),
    "unfinished-text-benchmark": ("benchmark texts --model model --seeds 2 --epochs 1", 8),
}
RESCORING = ["", "--repair conlleval", "--match boundary", "--types PER"]
KEPT = ("signature", "main", "micro", "macro", "per_type", "repairs", "results", "recipe")


def capitals_as_people(request):
    """A chat service that marks each capitalised name in the prompt's last sentence."""
    prompt = json.loads(request.body)["messages"][-1]["content"]
    sentence = prompt.rpartition("Sentence: ")[2].partition("\n")[0]
    label = "person" if "person" in prompt.partition("\n")[0] else "PER"
    answer = re.sub(r"[A-Z]\w+( [A-Z]\w+)*", rf"{label} @@ \g<0> ##", sentence)
    return 200, {}, {"choices": [{"finish_reason": "stop", "message": {"content": answer}}]}


def spanscore(command, status=0):
    with contextlib.redirect_stdout(io.StringIO()) as out, pytest.raises(SystemExit) as ended:
        main([*command.split(), "--json"])
    assert (ended.value.code or 0) == status, command
    result = json.loads(out.getvalue().splitlines()[-1]) if status == 0 else {}
    return {key: result[key] for key in KEPT if key in result}


def interrupt(command, sentences):
    add, saved = Journal.add, []

    def add_until_interrupted(*arguments):
        if len(saved) == sentences:
            raise KeyboardInterrupt
        saved.append(add(*arguments))

    with mock.patch.object(Journal, "add", add_until_interrupted):
        spanscore(command, status=130)


def store(url):
    from support.tiny_models import save_encoder

    for data in ("texts", "words"):
        shutil.copytree(ROOT / "tests/fixtures/format-1" / data, data)
    save_encoder("encoder")
    spanscore(f"{TRAINING} --out model")
    shutil.rmtree("encoder")

    results = {"url": url}
    for name, command in FINISHED.items():
        result = spanscore(f"{command} --out {name}".format(url=url))
        results[name] = {"command": command, "result": result}
        if command.startswith("run"):
            rescorings = [
                flags for flags in RESCORING if "llm" not in name or "repair" not in flags
            ]
            results[name]["rescored"] = {f: spanscore(f"score {name} {f}") for f in rescorings}
    for name, (command, sentences) in UNFINISHED.items():
        interrupt(f"{command} --out {name}".format(url=url), sentences)
        shutil.copytree(name, "resumed")
        result = spanscore(f"{command} --out resumed".format(url=url))
        results[name] = {"command": command, "result": result}
        shutil.rmtree("resumed")
    for lock in list(Path().rglob(".lock")):
        lock.unlink()
    rows = (f"{json.dumps(name)}: {json.dumps(value)}" for name, value in results.items())
    Path("results.json").write_text("{\n" + ",\n".join(rows) + "\n}\n")


if __name__ == "__main__":
    os.makedirs(sys.argv[1])
    os.chdir(sys.argv[1])
    with serve(capitals_as_people) as served:
        store(f"{served}/v1")
