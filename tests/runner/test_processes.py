"""Several processes on one job. Each test starts two, without a model."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.samples import counts, read_json_lines, write
from support.servers import free_port

import spanscore
from spanscore.systems import processes

LOOPBACK = "lo0" if sys.platform == "darwin" else "lo"
PROLOGUE = """
import json, os, time
import spanscore

RANK = int(os.environ["RANK"])
ROWS = [{"tokens": [f"N{n}", "left"], "ner_tags": ["B-PER", "O"]} for n in range(1200)]

def tagger(tag):
    return lambda sentences: [[tag, "O"] for _ in sentences]

def note(name, call):
    try:
        outcome = call()
    except (spanscore.InputError, spanscore.IncompleteRunError) as error:
        outcome = str(error)
    with open(f"{name}-{RANK}.json", "w") as file:
        json.dump(outcome, file)
"""


@contextmanager
def two_processes(script):
    """With the variables that a launcher sets. The first process serves the store."""
    write("script.py", PROLOGUE + script)
    shared = {"WORLD_SIZE": "2", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free_port())}
    shared["GLOO_SOCKET_IFNAME"] = LOOPBACK
    started = []
    for rank in "01":
        with open(f"errors-{rank}", "w") as errors:
            environment = os.environ | shared | {"RANK": rank}
            started.append(subprocess.Popen([sys.executable, "script.py"], env=environment, stderr=errors))  # fmt: skip
    try:
        yield started
    finally:
        for process in started:
            process.kill()
            process.wait()


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, Path("errors-0").read_text()
        time.sleep(0.05)


def outcomes(name):
    return [json.loads(Path(f"{name}-{rank}.json").read_text()) for rank in "01"]


@pytest.mark.slow
def test_only_the_same_job_is_shared_out(cli):
    script = """
right, by_rank = tagger("B-PER"), tagger("O" if RANK else "B-PER")
other = [{**row, "ner_tags": ["B-PER", "B-LOC"]} for row in ROWS] if RANK else ROWS

def failing(sentences):
    return right(sentences)[: None if len(sentences) < 100 or not RANK else 1]

note("system", lambda: spanscore.run(by_rank, ROWS).scores.f1)
note("text", lambda: spanscore.run(right, ROWS[RANK::2]).scores.f1)
note("references", lambda: spanscore.run(right, other).scores.f1)
note("failing", lambda: spanscore.run(failing, ROWS).scores.f1)
note("alone", lambda: spanscore.run(by_rank, ROWS, distributed=False).scores.f1)
spanscore.systems.processes._PIECE_BYTES = 5000
run = spanscore.run(right, ROWS, out="run")
note("same", lambda: [run.scores.micro.tp, run.cost.processes, run.errors().kinds["correct"]])
note("changed", lambda: spanscore.robustness(right, ROWS[:40], changes="lower").changes["lower"].changed)

import torch.distributed
torch.distributed.init_process_group("gloo")
if RANK == 0:
    spanscore.run(right, ROWS, distributed=False)
torch.distributed.barrier()
note("in a group", lambda: spanscore.run(right, ROWS).cost.processes)
torch.distributed.barrier()
"""
    with two_processes(script) as started:
        assert [process.wait(120) for process in started] == [0, 0], Path("errors-0").read_text()
    for name, cause in (("system", "the prediction"), ("text", "text"), ("references", "references")):  # fmt: skip
        assert all(cause in said and "distributed=False" in said for said in outcomes(name))
    assert all("returned 1 result" in said for said in outcomes("failing"))
    assert outcomes("alone") == [1, 0]
    assert outcomes("same") == [[1200, 2, 1200]] * 2
    assert (outcomes("changed"), outcomes("in a group")) == ([40, 40], [2, 2])
    assert sorted(os.listdir("run")) == [".lock", "predictions.jsonl", "result.json"]


@pytest.mark.slow
def test_a_slow_process_meets_no_time_out(cli):
    script = """
from datetime import timedelta
import torch.distributed

torch.distributed.init_process_group("gloo")
torch.distributed.barrier()
torch.distributed.distributed_c10d._set_pg_timeout(timedelta(seconds=1))
torch.distributed.distributed_c10d._get_default_store().set_timeout(timedelta(seconds=1))
asked = []

def slow(sentences):
    asked.extend(sentences)
    time.sleep(3 if RANK and len(asked) > 600 else 0)  # over its last batch
    return tagger("B-PER")(sentences)

note("slow", lambda: spanscore.run(slow, ROWS).scores.micro.tp)
note("asked", lambda: len(asked) > 600)
"""
    with two_processes(script) as started:
        assert [process.wait(120) for process in started] == [0, 0], Path("errors-0").read_text()
    assert (outcomes("slow"), outcomes("asked")) == ([1200, 1200], [True, True])


@pytest.mark.slow
def test_a_process_that_waits_says_why(cli):
    script = """
from spanscore.systems import processes
processes._SECONDS_TO_NOTICE = 0.2
if RANK == 0:
    spanscore.run(tagger("O"), ROWS)
"""
    with two_processes(script):
        until(lambda: "distributed=False" in Path("errors-0").read_text())
    assert "Process 0 of 2 is waiting" in Path("errors-0").read_text()


@pytest.mark.slow
def test_ctrl_c_keeps_what_each_process_has_predicted(cli, monkeypatch):
    write(
        "slow.py",
        """
import os, time
asked = []

def tag(sentences):
    asked.extend(sentences)
    if "RANK" in os.environ and len(asked) > 300:  # the probe and one batch are done
        open("busy-" + os.environ["RANK"], "w").close()
        time.sleep(600)
    return [["B-PER", "O"] for _ in sentences]
""",
    )
    with two_processes("from slow import tag\nspanscore.run(tag, ROWS, out='run')") as started:
        until(lambda: Path("busy-0").exists() and Path("busy-1").exists())
        for process in started:
            process.send_signal(signal.SIGINT)
        assert all(process.wait(60) for process in started)
    assert [len(read_json_lines(path)) for path in Path("run").glob("*.jsonl")] == [256, 256]

    monkeypatch.syspath_prepend(".")
    import slow

    rows = [{"tokens": [f"N{n}", "left"], "ner_tags": ["B-PER", "O"]} for n in range(1200)]
    assert counts(spanscore.run(slow.tag, rows, out="run").scores) == (1200, 0, 0)
    assert len(slow.asked) == 1200 - 512


def test_a_launcher_without_an_address(cli, monkeypatch, tiny_tagger):
    monkeypatch.setenv("RANK", "1")
    monkeypatch.setenv("WORLD_SIZE", "2")
    monkeypatch.delenv("MASTER_ADDR", raising=False)
    said = cli("run", tiny_tagger, "demo", status=2).err
    assert "$MASTER_ADDR is not set" in said
    assert "--no-distributed" in said
    assert cli("run", tiny_tagger, "demo", "--no-distributed", "--json").json["dataset"] == "demo"


def test_training_on_the_cpu_does_not_take_nccl_beside_a_gpu(monkeypatch):
    import torch

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", LOOPBACK)
    exchange = SimpleNamespace(gather=lambda value: [value], new_store=torch.distributed.HashStore)
    with processes.Processes(0, 1, exchange).gradient_group(torch.device("cpu")) as group:
        assert torch.distributed.get_backend(group) == "gloo"
    assert not torch.distributed.is_initialized()
