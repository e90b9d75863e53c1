"""We replace only what we wrote or were told to, and never an input."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support.samples import COMMAND, GOLD, ROOT, TOKENS, columns, json_lines, write

import spanscore
from spanscore.runs.folder import locked

ROWS = [{"tokens": tokens, "ner_tags": tags} for tokens, tags in zip(TOKENS, GOLD, strict=True)]
TEXT = columns(TOKENS, GOLD)


def perfect(sentences):
    return GOLD


def contents():
    return {
        path: path.read_bytes()
        for path in Path().rglob("*")
        if path.is_file() and path.name != ".lock"
    }


@pytest.mark.parametrize(
    "arguments",
    [
        "report data p --out data/test.txt --overwrite",
        "report run --out run/predictions.jsonl --overwrite",
        "report data p --train notes --out notes --overwrite",
        "report data p --out link --overwrite",
        "report data p --out notes",
        "data convert p p --to conll --overwrite",
        "data convert br br/a.txt --overwrite",
        "data convert br/a.ann br/a.txt --overwrite",
        "data convert p labels.txt --labels labels.txt --overwrite",
        "data convert data data/train.txt --overwrite",
        "report br/a.ann br/a.ann --out br/a.txt --overwrite",
        "report p p --taxonomy map.json --out map.json --overwrite",
        "report p p --type-map A=B --type-map map.json --out map.json --overwrite",
        "report p p --labels labels.txt --out labels.txt --overwrite",
        "audit run --out run/result.json --overwrite",
        "data transform data data --transform name-permutation --to txt --overwrite",
        "train encoder mine/training.json --out mine --overwrite",
        "train encoder p --out mine --overwrite",
        "benchmark demo --model m --endpoint http://127.0.0.1:9/v1 --out mine",
    ],
)
def test_users_files_stay(cli, arguments):
    for name in ("data/test.txt", "data/train.txt", "p", "notes"):
        write(name, TEXT)
    write("br/a.txt", "Ida left"), write("br/a.ann", "T1\tPER 0 3\tIda\n")
    write("labels.txt", "O\nB-PER\n"), write("map.json", '{"PER": "person"}')
    write("mine/training.json", json_lines(ROWS)), write("mine/summary.json", '{"mine": 1}')
    Path("link").symlink_to("p")
    shutil.copytree(ROOT / "tests/fixtures/format-1/run", "run")
    before = contents()
    message = cli(*arguments.split(), status=2).err
    assert "inputs, which are never replaced" in message or "own output" in message
    assert contents() == before


def test_our_own_report_is_replaced(cli):
    write("p", TEXT), write("empty.html", ""), write("page.html", "<p>")
    for out in (["empty.html"], ["empty.html"], ["page.html", "--overwrite"]):
        cli("report", "p", "p", "--resamples", 10, "--out", *out)
        assert "Ávila" in Path(out[0]).read_text("utf-8")


@pytest.mark.parametrize(
    "name",
    [
        "result.json",
        "predictions.jsonl",
        "training_mentions.json",
        "incomplete.json",
        "incomplete.jsonl",
        ".lock",
    ],
)
def test_a_file_that_merely_has_our_name(tmp_path, name):
    mine = write(tmp_path / name, '{"format": 1, "mine": true}')
    with pytest.raises(spanscore.InputError, match="own output"):
        spanscore.run(perfect, ROWS, out=tmp_path, overwrite=True)
    assert mine.read_text() == '{"format": 1, "mine": true}'


def test_a_run_replaces_a_run_but_not_its_own_data(tmp_path):
    mine = write(tmp_path / ".partial-draft", "mine")
    for _ in range(2):
        assert spanscore.run(perfect, ROWS, out=tmp_path, overwrite=True).scores.f1 == 1
    with pytest.raises(spanscore.InputError, match="one of the inputs"):
        spanscore.run(perfect, tmp_path / "predictions.jsonl", out=tmp_path, overwrite=True)
    assert mine.read_text() == "mine"


def test_a_replaced_file_keeps_its_mode(cli):
    write("p", TEXT), write("copy.jsonl", "old")
    spanscore.run(perfect, ROWS, out="run")
    private = [Path("copy.jsonl"), Path("run/result.json"), Path("run/predictions.jsonl")]
    for path in private:
        path.chmod(0o640)
    cli("data", "convert", "p", "copy.jsonl", "--overwrite")
    spanscore.run(perfect, ROWS, out="run", overwrite=True)
    assert Path("copy.jsonl").read_text() != "old"
    assert {path.stat().st_mode & 0o777 for path in private} == {0o640}


def test_a_name_that_is_also_the_output_folder_is_no_input(cli):
    for _ in range(2):
        cli("data", "transform", "demo", "demo", "--transform", "name-permutation", "--overwrite")
    assert Path("demo/test.jsonl").is_file()


def test_two_trainings_do_not_share_a_folder(cli):
    with locked(Path("model")):
        assert "Another process" in cli("train", "encoder", "demo", "--out", "model", status=2).err


@pytest.mark.slow
def test_a_full_disk_while_saving_a_model(cli, tiny_encoder, monkeypatch):
    import safetensors
    import transformers

    def full(*arguments, **keywords):
        raise safetensors.SafetensorError("I/O error: No space left on device (os error 28)")

    monkeypatch.setattr(transformers.PreTrainedModel, "save_pretrained", full)
    outcome = cli(
        "train", tiny_encoder, "demo", "--epochs", 1, "--limit", 8, "--out", "model", status=2
    )
    assert "No space left" in outcome.err


def test_redirected_output_is_utf8(tmp_path):
    path = write(tmp_path / "both", "a B-人名 B-人名\n")
    environment = {**os.environ, "PYTHONIOENCODING": "cp1252"}
    assert (
        "人名".encode()
        in subprocess.run([*COMMAND, "score", path], capture_output=True, env=environment).stdout
    )


@pytest.mark.filterwarnings("ignore::spanscore.SpanscoreWarning")
def test_a_run_s_report_spares_all_that_the_run_read(cli):
    gold, train = write("gold.txt", TEXT), write("train.txt", TEXT)
    run = spanscore.score_files(gold, gold, train=train)
    with pytest.raises(spanscore.InputError, match="one of the inputs"):
        spanscore.write_report(run, train, overwrite=True)
