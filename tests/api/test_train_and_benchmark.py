"""Python does what the commands `train` and `benchmark` do."""

from pathlib import Path

import numpy as np
import pytest
from support.samples import write
from support.tiny_models import easy_columns, easy_sentences

import spanscore

pytestmark = [pytest.mark.hf, pytest.mark.filterwarnings("ignore:.*distinct test sentences")]


@pytest.fixture
def splits(cli):
    for seed, split in enumerate(("train", "dev", "test")):
        write(f"data/{split}.txt", easy_columns(8, seed))


def records(count, seed):
    return [{"tokens": t, "ner_tags": g} for t, g in zip(*easy_sentences(count, seed), strict=True)]


def test_train_gives_what_the_command_gives(cli, splits, tiny_encoder):
    printed = cli("train", tiny_encoder, "data", "--out", "a", "--epochs", 2, "--json").json
    trained = spanscore.train(Path(tiny_encoder), Path("data"), out="b", epochs=2)
    assert trained.to_dict()["per_type"] == printed["per_type"]
    assert (trained.folder, len(trained.record["dev_scores"])) == (Path("b"), 2)
    assert Path("a/model.safetensors").read_bytes() == Path("b/model.safetensors").read_bytes()


@pytest.mark.filterwarnings("ignore::spanscore.SpanscoreWarning")
def test_train_on_records(cli, tiny_encoder):
    alone = spanscore.train(tiny_encoder, records(10, 0), out="a", epochs=1)
    assert (alone.run, alone.to_dict()["train_sentences"]) == (None, 9)
    assert "not a test score" in str(alone)
    others = {"validation": records(3, 1), "test": records(4, 2)}
    tested = spanscore.train(tiny_encoder, records(10, 0), out="b", epochs=1, **others)
    assert (tested.run.scores.micro.support, tested.record["train_sentences"]) == (8, 10)
    with pytest.raises(spanscore.InputError, match="save_pretrained"):
        spanscore.train(object(), "demo", out="c")


def test_a_call_goes_on_with_the_folder_of_a_command(cli, splits, tiny_encoder):
    flags = ["--seeds", 1, "--epochs", 1, "--types", "PER", "--train-size", 4, "--limit", 5]
    printed = cli("benchmark", "data", "--model", tiny_encoder, "--out", "b", *flags, "--json").json
    options = {"seeds": 1, "epochs": 1, "types": "PER", "train_size": 4, "limit": np.int64(5)}
    unset = {"llm": False, "device": None, "setting": "direct"}
    summary = spanscore.benchmark("data", model=tiny_encoder, out="b", **options, **unset)
    assert summary.to_dict() == printed
    planned = spanscore.benchmark(["data"], model=tiny_encoder, out="b", dry_run=True, **options)
    assert [cell["state"] for cell in planned.to_dict()["cells"]] == ["finished"]
    with pytest.raises(spanscore.InputError, match="out="):
        spanscore.benchmark("data", model=tiny_encoder)
