"""Corpora and models from a stand-in for the Hub, through the Hub's real client."""

import importlib.util
import io
import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import datasets
import pytest
from huggingface_hub import ModelCard
from support.hub_client import command, hub_client, loaded_rows
from support.samples import GOLD, PREDICTED, ROOT, TOKENS, columns, write
from support.servers import hub, serve

from spanscore import InputError
from spanscore.corpora.builtin.fewnerd import FEWNERD
from spanscore.corpora.builtin.multiconer2 import MULTICONER2

pytestmark = pytest.mark.hf
MULTICONER = b"\n# id a-1\tdomain=en\n# _ _ O\nada _ _ B-Artist\nbo _ _ B-Athlete\n\n\n"
LABELS = ["B-ORG", "O", "I-ORG", "B-LOC", "I-PER", "B-PER", "B-UNUSED"]
OPENNER = "725f738bf3a97ec102acfeec232fc5b2e54aa8ea"
MAIN, COPY, OLD = (letter * 40 for letter in "abc")
GOLD_TYPES, OTHER_TYPES = {"LOC": 1, "ORG": 2, "PER": 1}, {"LOC": 1, "ORG": 3, "PER": 1}
CARD = b"""---
configs:
- {config_name: swa, data_files: [{split: test, path: a/test.parquet}]}
- {config_name: yor, data_files: [{split: test, path: b/test.parquet}]}
---
"""


def parquet(names=(LABELS,), **tags):
    features = {"tokens": datasets.Sequence(datasets.Value("string"))}
    for column, class_names in zip(tags, names, strict=True):
        features[column] = datasets.Sequence(datasets.ClassLabel(names=class_names))
    data, sink = {"tokens": TOKENS, **tags}, io.BytesIO()
    datasets.Dataset.from_dict(data, datasets.Features(features)).to_parquet(sink)
    return sink.getvalue()


def repositories():
    gold, other = parquet(ner_tags=GOLD), parquet(ner_tags=PREDICTED)
    fine = [["person-actor", "person-other"] + ["O"] * (len(row) - 2) for row in TOKENS]
    few = parquet(
        [["O", "person"], ["O", "person-actor", "person-other"]],
        ner_tags=[[tag.partition("-")[0] for tag in row] for row in fine],
        fine_ner_tags=fine,
    )
    corpora = ("MasakhaNER_2/swa", "B/swa", "C/zul")
    found = {
        "bltlab/open-ner-standardized": (
            OPENNER,
            {f"{name}/test-00000-of-00001.parquet": gold for name in corpora},
        ),
        "MultiCoNER/multiconer_v2": (MULTICONER2.revision, {"DE-German/de_test.conll": MULTICONER}),
        "DFKI-SLT/few-nerd": (FEWNERD.revision, {"supervised/test-00000-of-00001.parquet": few}),
        "someone/plain": (MAIN, {"test.parquet": gold}),
        "someone/plain@v1": (OLD, {"test.parquet": other}),
        "someone/carded": (
            MAIN,
            {"README.md": CARD, "a/test.parquet": gold, "b/test.parquet": other},
        ),
        "someone/secret": (MAIN, {"test.parquet": gold}),
        "someone/one@refs/convert/parquet": (
            COPY,
            {".gitattributes": b"", "one/test/0000.parquet": gold, "one/test/0001.parquet": gold},
        ),
        "someone/many@refs/convert/parquet": (
            COPY,
            {
                "swa/test/0000.parquet": gold,
                "swa/train/0000.parquet": b"never read",
                "yor/test/0000.parquet": other,
            },
        ),
    }
    for name in ("one", "many", "unconverted"):
        script = {"README.md": b"", f"{name}.py": b"raise SystemExit('a script ran')"}
        found |= {f"someone/{name}": (MAIN, script), f"someone/{name}@v1": (OLD, script)}
    return {f"datasets/{name}": value for name, value in found.items()}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    home, log, known = tmp_path_factory.mktemp("home"), [], repositories()
    answer, tampered = hub(known, log, {"datasets/someone/secret": "hf_key"}), []

    def tampering(request):
        status, headers, body = answer(request)
        is_hit = tampered and request.command == "GET" and body == tampered[0]
        return status, headers, body[::-1] if is_hit else body

    with ExitStack() as stack:
        url = stack.enter_context(serve(tampering))
        yield SimpleNamespace(
            url=url,
            home=home,
            log=log,
            repositories=known,
            tampered=tampered,
            online=stack.enter_context(hub_client(url, home)),
            offline=stack.enter_context(hub_client(url, home, HF_HUB_OFFLINE="1")),
        )


def output(call, *arguments):
    status, out, err = call(command, *arguments)
    assert status == 0, err
    return out


def types(call, *arguments):
    lines = output(call, "data", "stats", *arguments, "--json").splitlines()
    found = {row["dataset"]: row["types"] for row in map(json.loads, lines)}
    return found if len(found) > 1 else found.popitem()[1]


def refusal(call, name):
    status, _, err = call(command, "data", "stats", name)
    assert status == 2
    return " ".join(err.split())


def indexed(call, name, folder):
    """The dataset's entry in a model card, as the Hub's own classes read it."""
    path = write(folder / "predicted", columns(TOKENS, PREDICTED))
    block = output(call, "score", name, path, "--format", "model-index")
    result = ModelCard(f"---\n{block}---\n").data.eval_results[0]
    return result.dataset_type, result.dataset_config, result.dataset_split, result.dataset_revision


def test_the_catalogue_downloads_through_xet(site, tmp_path):
    swahili = dict.fromkeys(["openner/B_swa", "openner/MasakhaNER_2_swa"], GOLD_TYPES)
    assert types(site.online, "openner/swa") == swahili
    assert types(site.online, "fewnerd", "--level", "coarse") == {"person": 6}
    if importlib.util.find_spec("hf_xet"):  # the oldest client has none
        assert any(path.startswith("xet/") for _, path in site.log)
    expected = ("bltlab/open-ner-standardized", "B_swa", "test", OPENNER)
    assert indexed(site.online, "openner/B_swa", tmp_path) == expected
    requests = len(site.log)
    assert types(site.offline, "openner/swa") == swahili
    assert "--data-dir" in refusal(site.offline, "multiconer2/fr")
    assert len(site.log) == requests


def test_a_bad_transfer_is_refused_and_a_damaged_cache_is_replaced(site):
    site.tampered.append(MULTICONER)
    assert "checksum" in refusal(site.online, "multiconer2/de")
    site.tampered.clear()
    assert types(site.online, "multiconer2/de", "--level", "coarse") == {"PER": 2}
    blob = next(site.home.glob("hub/*multiconer*/snapshots/*/*/*.conll")).resolve()
    blob.chmod(0o644)
    blob.write_bytes(MULTICONER.replace(b"B-Athlete", b"O        "))
    assert types(site.online, "multiconer2/de") == {"Artist": 1, "Athlete": 1}


def test_a_script_dataset_loads_again_and_offline(site, tmp_path):
    twice = {name: 2 * count for name, count in GOLD_TYPES.items()}
    for call in (site.online, site.online, site.offline):
        assert types(call, "hf:someone/one") == twice
        assert types(call, "hf:someone/many/yor") == OTHER_TYPES
        assert types(call, "hf:someone/many/swa") == GOLD_TYPES
        assert "swa, yor" in refusal(call, "hf:someone/many")
        assert indexed(call, "hf:someone/many/swa", tmp_path) == (
            "someone/many",
            "swa",
            "test",
            COPY,
        )
    assert not any(
        path.endswith((".py", "train/0000.parquet")) and "many" in path for _, path in site.log
    )
    assert "Did you mean 'yor'" in refusal(site.online, "hf:someone/many/yoru")
    assert "Parquet copy" in refusal(site.online, "hf:someone/unconverted")


def test_revisions_of_a_script_dataset(site):
    for revision in (COPY, MAIN, "refs/convert/parquet"):
        assert types(site.online, f"hf:someone/many/yor@{revision}") == OTHER_TYPES
        assert "swa, yor" in refusal(site.online, f"hf:someone/many@{revision}")
    assert COPY in refusal(site.online, "hf:someone/many/yor@v1")


def test_other_datasets_record_the_commit_that_was_read(site, tmp_path):
    assert types(site.online, "hf:someone/plain@v1") == OTHER_TYPES
    for call in (site.online, site.offline):
        assert types(call, "hf:someone/plain") == GOLD_TYPES
        assert indexed(call, "hf:someone/plain", tmp_path) == ("someone/plain", None, "test", MAIN)
        assert types(call, "hf:someone/carded/yor") == OTHER_TYPES
        assert "swa, yor" in refusal(call, "hf:someone/carded")
    assert MAIN in refusal(site.offline, "hf:someone/plain@v1")
    assert "Could not get" in refusal(site.online, "hf:someone/else")


def test_load_dataset_takes_a_token_and_a_config_as_name(site):
    with pytest.raises(InputError, match="log in"):
        site.online(loaded_rows, "hf:someone/secret", split="test")
    rows = site.online(loaded_rows, "hf:someone/secret", split="test", token="hf_key")
    assert [row["tokens"] for row in rows] == TOKENS
    rows = site.online(loaded_rows, "hf:someone/many", name="yor", split="test")
    assert sum(len(row["spans"]) for row in rows) == 5
    rows = site.online(loaded_rows, "openner", split="test", token="hf_key")
    assert len({row["corpus"] for row in rows}) == 3
    assert not any(b"hf_key" in path.read_bytes() for path in site.home.rglob("*.json"))


@pytest.mark.slow
def test_evaluate_loads_a_module_from_its_space(site):
    files = {"span_f1.py": (ROOT / "metrics/span_f1/span_f1.py").read_bytes()}
    site.repositories["spaces/someone/span_f1"] = (MAIN, files)
    code = "import evaluate; print(evaluate.load('someone/span_f1').compute(references=[['B-A']], predictions=[['B-A']])['overall_f1'])"
    environment = os.environ | {"HF_ENDPOINT": site.url, "HF_HOME": str(site.home)}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment) == b"1.0\n"


@pytest.mark.slow
def test_a_models_commit_is_recorded_and_null_still_resumes(site, tmp_path, request):
    pytest.importorskip("torch")
    files = {p.name: p.read_bytes() for p in Path(request.getfixturevalue("tiny_tagger")).iterdir()}
    site.repositories |= {
        "models/someone/ner": (MAIN, files),
        "models/someone/ner@v1": (OLD, files),
    }
    data = ["demo", "--limit", 4, "--json"]
    for flags, commit in (([], MAIN), (["--revision", "v1"], OLD)):
        output(site.online, "run", "someone/ner", *data, *flags, "--out", tmp_path / commit)
        result = json.loads((tmp_path / commit / "result.json").read_text())
        assert result["run"]["model"]["revision"] == commit

    def benchmark(name):
        flags = ["--setting", "zero-shot", "--seeds", 2, "--out", tmp_path / name]
        return ["benchmark", *data, "--model", "someone/ner", *flags]

    def digests(name):
        records = (json.loads(p.read_text())["run"] for p in (tmp_path / name).rglob("result.json"))
        return [record["cell"]["benchmark"] for record in records]

    # Of several datasets, those that are finished must be recognised.
    several = ["run", "someone/ner", write(tmp_path / "a", columns(TOKENS, GOLD)), *data]
    several += ["--out", tmp_path / "runs"]
    assert site.online(without_commits, *benchmark("old"))[0] == 0
    assert site.online(without_commits, *several, stops_at="demo")[0] != 0
    before = digests("old")
    shutil.rmtree(next((tmp_path / "old").rglob("seed-2")))
    output(site.online, *benchmark("old"))
    assert digests("old") == before
    status, _, err = site.online(command, *several)
    assert (status, "already finished" in err, "resuming after" in err) == (0, True, True), err

    output(site.online, *benchmark("new"))
    site.repositories["models/someone/ner"] = (COPY, files)
    status, _, err = site.online(command, *benchmark("new"))
    assert (status, "model_revision" in err) == (2, True)


def without_commits(*arguments, stops_at=None):
    """A command as 1.0.0 ran it, with null for the commit. It may fail before a run's result."""
    from spanscore.runs.folder import RunFolder
    from spanscore.systems import pretrained

    finish = RunFolder.write

    def interrupted(folder, *others, **keywords):
        if folder.path.name == stops_at:
            raise InputError("Interrupted.")
        finish(folder, *others, **keywords)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pretrained, "commit_of", lambda *_: None)
        patch.setattr(RunFolder, "write", interrupted)
        return command(*arguments)
