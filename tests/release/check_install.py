"""Installs the project as a user would, in clean environments outside the checkout."""

import json
import os
import subprocess
import sys
import zipfile

import pytest
from support.samples import ROOT
from support.servers import call_route, free_port, started

BASE_PROGRAM = """
import importlib.util, evaluate, spanscore
assert importlib.util.find_spec("torch") is None
assert "site-packages" in spanscore.metric_path("span_f1")
assert len(spanscore.load_dataset("demo", split="test")) == 60
for metric in (spanscore.load_metric("span_f1"), evaluate.load(spanscore.metric_path("span_f1"))):
    assert metric.compute(references=[["B-A", "B-B"]], predictions=[["B-A", "O"]])["overall_recall"] == 0.5
"""


class Environment:
    def __init__(self, folder):
        self.folder, self.bin = folder, folder / "venv/bin"
        subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)

    def run(self, program, *arguments, status=0, cwd=None, **variables):
        command, environment = [self.bin / program, *arguments], os.environ | variables
        done = subprocess.run(
            command, cwd=cwd or self.folder, env=environment, capture_output=True, text=True
        )
        assert done.returncode == status, done.stderr
        return done

    def install(self, *arguments, cwd=None):
        self.run(
            "pip",
            "install",
            "--constraint",
            ROOT / "constraints/development.txt",
            *arguments,
            cwd=cwd,
        )


@pytest.fixture(scope="module")
def space(tmp_path_factory):
    folder = tmp_path_factory.mktemp("space") / "span_f1"
    subprocess.run(
        [sys.executable, ROOT / "scripts/build_space.py", "span_f1", "--out", folder], check=True
    )
    return folder


def test_the_wheel_holds_one_package(space):
    names = zipfile.ZipFile(next(space.glob("*.whl"))).namelist()
    assert {name.partition("/")[0] for name in names if ".dist-info" not in name} == {"spanscore"}
    assert {"spanscore/py.typed", "spanscore/_metrics/llm_f1/llm_f1.py"} <= set(names)


def test_the_wheel_without_torch(space, tmp_path):
    environment = Environment(tmp_path)
    environment.install(next(space.glob("*.whl")))
    environment.run("python", "-c", BASE_PROGRAM, HF_HUB_OFFLINE="1")
    environment.run(
        "spanscore", "report", ROOT / "tests/fixtures/format-1/run", "--out", "report.html"
    )
    for extra, arguments in {
        "models": ["run", "a/b", "demo"],
        "endpoint": ["run", "a", "demo", "--endpoint", "http://127.0.0.1:1/v1"],
        "app": ["app"],
        "seqeval": ["score", ROOT / "tests/fixtures/format-1/run", "--cross-check"],
    }.items():
        assert f"spanscore[{extra}]" in environment.run("spanscore", *arguments, status=2).stderr


def test_a_space_starts_from_its_own_requirements(space, tmp_path):
    environment = Environment(tmp_path)
    environment.install("--requirement", "requirements.txt", cwd=space)
    url = f"http://127.0.0.1:{(port := free_port())}"
    with started(
        [environment.bin / "python", "app.py"],
        url,
        cwd=space,
        env=os.environ | {"GRADIO_SERVER_PORT": str(port)},
    ):
        assert '"overall_f1": 1.0' in call_route(url, "compute", '[["B-A"]]', '[["B-A"]]', "{}")


def test_the_main_job_from_a_git_url(tmp_path, data_root):
    environment = Environment(tmp_path)
    environment.install("torch")
    # pip before 24 refuses a named URL without a host.
    environment.install(f"spanscore[models] @ git+file://localhost{ROOT}")
    arguments = ["run", "dslim/bert-base-NER", "crossner/conll2003", "--json"]
    done = environment.run(
        "spanscore", *arguments, SPANSCORE_DATA=str(data_root), OMP_NUM_THREADS="2"
    )
    micro = json.loads(done.stdout)["micro"]
    assert (micro["tp"], micro["fp"], micro["fn"]) == pytest.approx((5191, 536, 437), abs=2)
