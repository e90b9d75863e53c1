import contextlib
import io
import json
import os
import signal
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

# Tests choose their data explicitly, keep their caches apart, and send no telemetry.
REAL_DATA = os.environ.pop("SPANSCORE_DATA", None)
if REAL_DATA:
    os.environ["SPANSCORE_TEST_DATA"] = str(Path(REAL_DATA).resolve())
SCRATCH = tempfile.TemporaryDirectory(prefix="spanscore-tests-")
for variable in ("HF_DATASETS_CACHE", "HF_METRICS_CACHE", "HF_MODULES_CACHE", "SPANSCORE_CACHE"):
    os.environ[variable] = os.path.join(SCRATCH.name, variable)
os.environ |= {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_UPDATE_DOWNLOAD_COUNTS": "0",
    "GRADIO_ANALYTICS_ENABLED": "False",
    "TOKENIZERS_PARALLELISM": "false",
    "OMP_NUM_THREADS": "1",
}

# A shell starts background jobs with Ctrl-C ignored, and some tests send it.
signal.signal(signal.SIGINT, signal.default_int_handler)

with contextlib.suppress(ImportError):
    from hypothesis import HealthCheck, settings

    settings.register_profile(
        "seeded",
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    settings.load_profile("seeded")


def unavailable(reason):
    (pytest.fail if os.environ.get("SPANSCORE_NO_SKIPS") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def data_root():
    if "SPANSCORE_TEST_DATA" not in os.environ:
        unavailable("SPANSCORE_DATA does not name the folder of real corpora")
    return Path(os.environ["SPANSCORE_TEST_DATA"])


@pytest.fixture
def real_data(data_root, monkeypatch):
    monkeypatch.setenv("SPANSCORE_DATA", str(data_root))
    return data_root


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def counts(self):
        return tuple(self.json["micro"][name] for name in ("tp", "fp", "fn"))


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs the command in this process, in an empty folder, and checks its exit status."""
    from spanscore.cli.main import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        out, err = io.StringIO(), io.StringIO()
        with (
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
            pytest.raises(SystemExit) as ended,
        ):
            main(list(map(str, arguments)))
        outcome = Outcome(ended.value.code or 0, out.getvalue(), err.getvalue())
        assert outcome.status in (status if isinstance(status, tuple) else [status]), outcome.err
        return outcome

    return run


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    from support.tiny_models import save_encoder

    return save_encoder(tmp_path_factory.mktemp("models") / "encoder")


@pytest.fixture(scope="session")
def tiny_tagger(tmp_path_factory):
    from support.tiny_models import LABELS, save_encoder

    return save_encoder(tmp_path_factory.mktemp("models") / "tagger", LABELS)


@pytest.fixture(scope="session")
def browser():
    import shutil

    from playwright.sync_api import sync_playwright

    path = (
        shutil.which("chromium")
        or shutil.which("chromium-browser")
        or shutil.which("google-chrome")
    )
    if path is None:
        unavailable("Chromium is not on the PATH")
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=[*flags, "--disable-quic"])


@pytest.fixture(scope="session")
def trained_spacy():
    import spacy

    if not (folder := os.environ.get("SPANSCORE_SPACY_MODEL")):
        unavailable("SPANSCORE_SPACY_MODEL does not name a folder with en_core_web_sm")
    return spacy.load(next(Path(folder).rglob("config.cfg")).parent, enable="ner")
