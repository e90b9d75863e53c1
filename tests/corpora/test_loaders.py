"""Builders, local folders, and downloads from servers on loopback."""

import copy
import hashlib
import json
import os
import runpy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import datasets
import pytest
from support import ace_documents
from support.samples import COMMAND, GOLD, ROOT, TOKENS, columns, write
from support.servers import hub, serve

import spanscore
from spanscore import InputError, SpanscoreWarning
from spanscore.corpora import download
from spanscore.corpora.builtin import crossner
from spanscore.corpora.builtin.fewnerd import FewNerd
from spanscore.corpora.builtin.multiconer2 import MultiConer2

pytestmark = pytest.mark.hf
CONTENT = b"Ada\tB-person\nLovelace\tI-person\n#\tO\n\nLisp\tB-programlang"
MULTICONER = b"\n# id a-1\tdomain=en\n# _ _ O\nada _ _ B-Artist\nbo _ _ B-Athlete\n\n\n"


def parquet_bytes(tmp_path, names, **tags):
    features = {"tokens": datasets.Sequence(datasets.Value("string"))}
    features |= {
        column: datasets.Sequence(datasets.ClassLabel(names=own))
        for column, own in zip(tags, names, strict=True)
    }
    datasets.Dataset.from_dict({"tokens": TOKENS, **tags}, datasets.Features(features)).to_parquet(
        tmp_path / "x.parquet"
    )
    return (tmp_path / "x.parquet").read_bytes()


@pytest.fixture
def github(monkeypatch, tmp_path):
    """Replies are taken from the list, and the last one repeats."""
    replies, paths = [(200, {}, CONTENT)], []

    def answer(request):
        paths.append(request.path)
        return replies.pop(0) if len(replies) > 1 else replies[0]

    checksum = hashlib.sha256(CONTENT).hexdigest()
    monkeypatch.setattr(
        crossner.CrossNer, "checksums", dict.fromkeys(crossner.CrossNer.checksums, checksum)
    )
    monkeypatch.setattr(download, "RETRY_DELAYS", (0, 0, 0))
    monkeypatch.setenv("SPANSCORE_CACHE", str(tmp_path / "cache"))
    with serve(answer) as url:
        monkeypatch.setenv("SPANSCORE_GITHUB_MIRROR", url)
        yield replies, paths


def cached_files(tmp_path):
    return [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_rows_and_label_order(github):
    data = spanscore.load_dataset("crossner", "ai", split="dev")
    assert github[1] == [f"/zliucr/CrossNER/{crossner.CrossNer.revision}/ner_data/ai/dev.txt"]
    names = data.features["ner_tags"].feature.names
    assert (names[:4], len(names)) == (["O", "B-algorithm", "I-algorithm", "B-conference"], 29)
    assert data[0] == {
        "id": "0",
        "document": None,
        "tokens": ["Ada", "Lovelace", "#"],
        "spans": [{"start": 0, "end": 2, "label": "person"}],
        "ner_tags": [names.index("B-person"), names.index("I-person"), 0],
    }
    assert list(spanscore.load_dataset("crossner/ai", split="validation", streaming=True)) == list(
        data
    )
    assert len(spanscore.load_dataset("crossner", "ai", split="dev[:1]")) == 1
    assert len(github[1]) == 1
    assert list(spanscore.load_dataset("crossner", "ai")) == ["train", "validation", "test"]


def test_downloads_are_retried_and_a_damaged_cache_is_replaced(cli, github, tmp_path):
    github[0][:0] = [(503, {}, b""), (200, {"Content-Length": 500}, CONTENT), (200, {}, b"corrupt")]
    assert cli("data", "stats", "crossner/ai", "--json").json["mentions"] == 2
    (path,) = cached_files(tmp_path)
    path.write_bytes(CONTENT[:12])
    assert cli("data", "stats", "crossner/ai", "--json").json["mentions"] == 2
    assert len(github[1]) == 5


@pytest.mark.parametrize(
    ("name", "reply", "message"),
    [
        (["crossner/ai"], (200, {}, b"corrupt"), "SHA-256"),
        (["crossner/ai"], (404, {}, b""), "404"),
        (["klue-ner", "--split", "train"], (200, {"Content-Length": 99}, b"a\tO\n"), "was cut"),
    ],
)
def test_a_failed_download_leaves_nothing(cli, github, tmp_path, name, reply, message):
    github[0][:] = [reply]
    assert message in cli("data", "stats", *name, status=2).err
    assert cached_files(tmp_path) == []


def test_offline_read_only_and_shared_caches(cli, github, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert "--data-dir" in cli("data", "stats", "crossner/ai", status=2).err
    monkeypatch.delenv("HF_HUB_OFFLINE")
    with ThreadPoolExecutor(4) as pool:
        found = list(
            pool.map(lambda _: download.github_file("a/b", "c", "d", None).read_bytes(), range(4))
        )
    assert (found, len(cached_files(tmp_path))) == ([CONTENT] * 4, 1)
    monkeypatch.setenv("SPANSCORE_CACHE", str(write(tmp_path / "file", "") / "cache"))
    outcome = cli("data", "stats", "crossner/ai", "--json")
    assert (outcome.json["mentions"], "cannot be written" in outcome.err) == (2, True)


def test_loading_writes_nothing_beside_the_package():
    parent = Path(spanscore.__file__).parents[1]
    assert len(spanscore.load_dataset("demo", split="test")) == 60
    streamed = spanscore.load_dataset("demo", split="test", streaming=True)
    assert len(list(copy.deepcopy(streamed))) == 60
    assert not list(parent.glob("*.lock"))


def test_edited_local_files_give_fresh_rows_and_a_mark(tmp_path):
    for word in ("Ada", "Eve"):
        write(tmp_path / "ner_data/ai/test.txt", f"{word}\tB-robot\n")
        with pytest.warns(SpanscoreWarning, match="checksum differs"):
            data = spanscore.load_dataset("crossner", "ai", data_dir=tmp_path)
        assert (list(data), data["test"][0]["tokens"]) == (["test"], [word])
    with pytest.warns(SpanscoreWarning):
        run = spanscore.run(lambda rows: [["B-robot"]], "crossner/ai", data_dir=tmp_path)
    assert run.record["data"]["modified"] is True
    with pytest.raises(InputError, match="not downloaded"):
        spanscore.load_dataset("crossner", "ai", split="train", data_dir=tmp_path)


@pytest.mark.filterwarnings("ignore::spanscore.SpanscoreWarning")
@pytest.mark.parametrize(
    ("name", "config", "file", "content"),
    [
        ("crossner", "ai", "ner_data/ai/test.txt", CONTENT),
        (
            "klue_ner",
            None,
            "klue-ner-v1.1_dev.tsv",
            "## a\tb\n## id-1\t<가:PS>\n가\tB-PS\n \tO\n#\tO\n",
        ),
        ("multiconer2", "en", "EN-English/en_test.conll", MULTICONER),
        ("fewnerd", "intra", "intra/dev.txt", "a\tperson-actor\nb\tperson-other\n"),
        (
            "openner",
            "UNER_Portuguese-Bosque_por",
            "standardized/UNER_Portuguese-Bosque/por/test.txt",
            "a B-LOC-DERIV\n",
        ),
        (
            "ace2005",
            "english",
            "ace2005-splits/lu-roth/test.txt",
            f"un/adj/{ace_documents.ENGLISH_ID}\n",
        ),
    ],
)
def test_each_script_is_a_builder_and_exports_parquet(
    tmp_path, monkeypatch, name, config, file, content
):
    data, script = tmp_path / "data", ROOT / "loaders" / name / f"{name}.py"
    write(data / file, content)
    options = (
        {"partition": "none"} if name == "ace2005" and ace_documents.write_corpus(data) else {}
    )
    flags = [f"--{key}={value}" for key, value in options.items()] + ["--overwrite"]
    for split in ("train", "validation", "test"):
        write(tmp_path / f"out/{split}.parquet", "an earlier export")
    monkeypatch.setattr(
        sys,
        "argv",
        ["x", *filter(None, [config]), f"--data-dir={data}", f"--out={tmp_path}/out", *flags],
    )
    with pytest.raises(SystemExit, match="0"):
        runpy.run_path(str(script), run_name="__main__")
    ((split, exported),) = datasets.load_dataset(str(tmp_path / "out")).items()
    expected = spanscore.load_dataset(
        name.replace("_", "-"), config, split=split, data_dir=data, **options
    )
    assert (list(exported), exported.features) == (list(expected), expected.features)
    assert exported[0]["spans"]
    if datasets.__version__.startswith("3."):
        for streaming in (False, True):
            loaded = datasets.load_dataset(
                str(script.parent),
                config,
                data_dir=str(data),
                split=split,
                streaming=streaming,
                trust_remote_code=True,
                **options,
            )
            assert list(loaded) == list(expected)


def test_hub_corpora(tmp_path):
    labels = ["B-ORG", "O", "I-ORG", "B-LOC", "I-PER", "B-PER", "B-UNUSED"]
    tagged = parquet_bytes(tmp_path, [labels], ner_tags=GOLD)
    fine = [["person-actor", "person-other"] + ["O"] * (len(row) - 2) for row in TOKENS]
    coarse = [[tag.partition("-")[0] for tag in row] for row in fine]
    few = parquet_bytes(
        tmp_path,
        [["O", "person"], ["O", "person-actor", "person-other"]],
        ner_tags=coarse,
        fine_ner_tags=fine,
    )
    corpora = {
        f"{name}/test-00000-of-00001.parquet": tagged
        for name in ("MasakhaNER_2/swa", "B/swa", "C/zul")
    }
    repositories = {
        "datasets/bltlab/open-ner-standardized": (
            "725f738bf3a97ec102acfeec232fc5b2e54aa8ea",
            corpora,
        ),
        "datasets/MultiCoNER/multiconer_v2": (
            MultiConer2.revision,
            {"DE-German/de_test.conll": MULTICONER},
        ),
        "datasets/DFKI-SLT/few-nerd": (
            FewNerd.revision,
            {"supervised/test-00000-of-00001.parquet": few},
        ),
        "datasets/someone/names": ("a" * 40, {"test.parquet": tagged}),
    }
    log = []

    def stats(*arguments, status=0, **variables):
        environment = os.environ | {
            "HF_ENDPOINT": url,
            "HF_HOME": str(tmp_path / "home"),
            "HF_HUB_CACHE": str(tmp_path / "hub"),
        }
        done = subprocess.run(
            [*COMMAND, "data", "stats", *arguments, "--json"],
            env=environment | variables,
            capture_output=True,
            text=True,
        )
        assert (done.returncode, "Traceback" in done.stderr) == (status, False), done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()] or done.stderr

    with serve(hub(repositories, log)) as url:
        swahili = stats("openner/swa")
        assert [row["dataset"] for row in swahili] == ["openner/B_swa", "openner/MasakhaNER_2_swa"]
        assert (
            swahili[0]["types"]
            == stats("hf:someone/names")[0]["types"]
            == {"LOC": 1, "ORG": 2, "PER": 1}
        )
        assert stats("multiconer2/de", "--level", "coarse")[0]["types"] == {"PER": 2}
        assert stats("fewnerd", "--level", "coarse")[0]["types"] == {"person": 6}
        assert "Could not get" in stats("hf:someone/else", status=2)
        next((tmp_path / "hub").glob("*multiconer*/snapshots/*/*/*.conll")).resolve().write_bytes(
            MULTICONER[:-17]
        )
        assert stats("multiconer2/de")[0]["mentions"] == 2
        requests = len(log)
        assert stats("openner/swa", HF_HUB_OFFLINE="1") == swahili
        assert "--data-dir" in stats("multiconer2/fr", status=2, HF_HUB_OFFLINE="1")
        assert len(log) == requests

        files = {"span_f1.py": (ROOT / "metrics/span_f1/span_f1.py").read_bytes()}
        repositories["spaces/someone/span_f1"] = ("b" * 40, files)
        code = "import evaluate; print(evaluate.load('someone/span_f1').compute(references=[['B-A']], predictions=[['B-A']])['overall_f1'])"
        environment = os.environ | {"HF_ENDPOINT": url, "HF_HOME": str(tmp_path / "home")}
        assert subprocess.check_output([sys.executable, "-c", code], env=environment) == b"1.0\n"


def test_openner_takes_types_from_rows_and_checks_the_ontology(tmp_path):
    write(tmp_path / "A/eng/train.txt", "a B-MISC\n")
    write(tmp_path / "A/eng/test.txt", columns(TOKENS, GOLD, separator=" "))
    data = spanscore.load_dataset("openner", "A_eng", split="test", data_dir=tmp_path)
    assert data.features["ner_tags"].feature.names[1::2] == ["B-LOC", "B-MISC", "B-ORG", "B-PER"]
    with pytest.raises(InputError, match="not core"):
        spanscore.load_dataset("openner", "A_eng", data_dir=tmp_path, ontology="core")
