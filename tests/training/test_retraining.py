"""What `train` calls its dev score, and what it leaves of the model that it replaces."""

import json
import shutil
from pathlib import Path

import pytest
from support.samples import ROOT, write
from support.tiny_models import easy_columns, easy_korean

import spanscore

pytestmark = pytest.mark.hf


@pytest.mark.parametrize(
    ("flags", "key", "heading"),
    [
        ([], "micro_f1", "dev F1"),
        (["--beta", 2], "micro_f2", "dev F2"),
        (["--protocol", "klue-ner"], "char_macro_f1", "dev char macro F1"),
    ],
)
def test_the_dev_score_has_its_own_name(cli, tiny_encoder, flags, key, heading):
    write("train.tsv", easy_korean(8))
    trained = cli("train", tiny_encoder, "train.tsv", "--out", "a", "--epochs", 1, *flags)
    assert heading in trained.out
    assert f"epoch 1: {heading} " in trained.err
    assert json.loads(Path("a/training.json").read_text())["selected_by"] == key


def test_a_model_of_1_0_0_is_replaced_whole(cli, tiny_encoder):
    shutil.copytree(ROOT / "tests/fixtures/format-1/model", "a")
    write("a/added_tokens.json", '{"Oslo": 9000}')  # as transformers 4 saves them
    write("a/notes.txt", "mine")
    write("train.txt", easy_columns(8))
    command = ["train.txt", "--out", "a", "--epochs", 1]
    assert "already holds a model" in cli("train", tiny_encoder, *command, status=2).err
    assert "one of the inputs" in cli("train", "a", *command, "--overwrite", status=2).err
    cli("train", tiny_encoder, *command, "--overwrite")
    left = {path.name for path in Path("a").iterdir()}
    assert left & {"added_tokens.json", "crf.safetensors", "notes.txt"} == {"notes.txt"}
    assert spanscore.run("a", "train.txt").record["model"]["crf"] is False
