"""A tiny GLiNER with random weights, against the package's own functions. `make test-gliner`."""

import json
import shutil
from pathlib import Path

import gliner
import pytest
import torch
from support.samples import DEMO, json_lines, read_json_lines, read_two_columns, write
from support.zero_shot_data import write_corpora

import spanscore

pytestmark = pytest.mark.filterwarnings("ignore::spanscore.SpanscoreWarning")
TOKENS = read_two_columns(DEMO / "test.txt")[0]
NAMES = {"LOC": "place", "MISC": "MISC", "ORG": "ORG", "PER": "person"}
ENCODER_CODE = """
from transformers import BertModel

class Model(BertModel):
    def __init__(self, config):
        super().__init__(config)
        open("ran", "w").close()
"""


@pytest.fixture(scope="module", params=["markerV0", "token_level"])
def folder(request, tiny_encoder, tmp_path_factory):
    config = gliner.GLiNERConfig(
        model_name=tiny_encoder, hidden_size=32, max_width=3, max_len=40, span_mode=request.param
    )
    torch.manual_seed(1)
    model = gliner.GLiNER.from_config(config)
    with torch.no_grad():  # so that confidences differ
        for name, weight in model.named_parameters():
            weight *= 3 if weight.dim() > 1 and "token_rep_layer" not in name else 1
    model.save_pretrained(path := tmp_path_factory.mktemp("gliner"))
    return path


@pytest.fixture(scope="module")
def model(folder):
    return gliner.GLiNER.from_pretrained(str(folder))


def predicted(row):
    """Each span with its confidence, in characters of the joined tokens."""
    starts = [len(" ".join([*row["tokens"][:n], ""])) for n in range(len(row["tokens"]) + 1)]
    return {
        (starts[s["start"]], starts[s["end"]] - 1, s["label"]): s["confidence"]
        for s in row["raw_spans"]
    }


@pytest.mark.parametrize("threshold", [None, 0.3])
def test_spans_and_confidences_are_its_own(cli, folder, model, threshold):
    flags = ["--threshold", threshold] if threshold else []
    cli("run", folder, "demo", "--out", "run", "--type-names", "LOC=place,PER=person", *flags)
    types, total = {name: label for label, name in NAMES.items()}, 0
    for row in read_json_lines("run/predictions.jsonl"):
        entities = model.predict_entities(
            " ".join(row["tokens"]), list(types), threshold=threshold or 0.5
        )
        expected = {(e["start"], e["end"], types[e["label"]]): e["score"] for e in entities}
        found = predicted(row)
        found |= {(*s["characters"], s["label"]): s["confidence"] for s in row["raw_unplaced"]}
        assert found == pytest.approx(expected, abs=1e-4)
        total += len(expected)
    assert total > 10
    assert spanscore.load_run("run").record["model"]["type_names"] == NAMES
    assert "no prediction below" in cli("score", "run", "--threshold", 0.1).err
    assert "average_precision" in cli("score", "run", "--calibration", "--json").json["calibration"]


def test_an_object_on_raw_text(model):
    text = "Rosa  (Oslo's mayor) left."
    entities = model.predict_entities(text, ["PER"], threshold=0.0)
    rows = [{"text": text, "label": [[e["start"], e["end"], "PER"] for e in entities]}]
    scores = spanscore.run(model, rows, threshold=0.0).scores
    assert (scores.micro.tp, scores.f1) == (len(entities), 1)
    assert model.predict_entities(text, ["PER"], threshold=0.0) == entities


def test_the_corpus_tokens_can_be_its_words(tmp_path, model):
    rows = [
        {"tokens": ["U.S.", "Co-op", "'s", "Rosa"], "ner_tags": ["B-LOC", "O", "O", "O"]},
        {"tokens": [], "ner_tags": []},
    ]
    spanscore.run(model, rows, feed="words", threshold=0.0, out=tmp_path)
    row, _ = read_json_lines(tmp_path / "predictions.jsonl")
    assert (row["unplaced"], bool(row["spans"])) == ([], True)


@pytest.mark.filterwarnings("error:Sentence of length")
@pytest.mark.parametrize("word", ["Rosa", "qzqzqz"], ids=["too many words", "too many subwords"])
def test_a_long_text_is_tagged_to_its_end(tmp_path, model, word):
    tokens = [word] * (200 if word == "Rosa" else 30)
    rows = [{"tokens": tokens, "spans": [(len(tokens) - 1, len(tokens), "PER")]}]
    run = spanscore.run(model, rows, threshold=0.0, out=tmp_path)
    spans = read_json_lines(tmp_path / "predictions.jsonl")[0]["spans"]
    covered = [at for span in spans for at in range(span["start"], span["end"])]
    assert (run.scores.micro.support, len(covered)) == (1, len(set(covered)))
    assert len(covered) > 0.7 * len(tokens)
    assert max(covered) >= len(tokens) - 3


def test_options_that_do_not_apply_and_an_encoders_own_code(cli, folder):
    assert "GLiNER" in cli("run", folder, "demo", "--shots", 2, status=2).err
    write("none.jsonl", json_lines([{"tokens": ["a"], "ner_tags": ["O"]}]))
    assert "has none" in cli("run", folder, "none.jsonl", status=2).err
    shutil.copytree(folder, "copy")
    config = json.loads((folder / "gliner_config.json").read_text())
    config["encoder_config"]["auto_map"] = {"AutoModel": "own.Model"}
    write("copy/gliner_config.json", json.dumps(config))
    assert "--trust-remote-code" in cli("run", "copy", "demo", status=2).err


def test_the_zero_shot_benchmark(cli, folder, monkeypatch):
    write_corpora()
    # The tiny encoder spells most of the types' names letter by letter.
    monkeypatch.setattr(
        "spanscore.corpora.entry.Entry.types",
        lambda entry, _: ["misc", "person"] if entry.name == "crossner" else [],
    )
    summary = cli(
        "benchmark", "zero-shot", "--model", folder, "--data-dir", "data", "--out", "b", "--json"
    ).json
    assert summary["complete"]
    assert summary["protocols"]["gliner"]["f1"] == {
        r["dataset"]: r["mean"] for r in summary["results"]
    }
    details = spanscore.load_run("b/crossner-ai").record["model"]
    assert (details["type_names"]["misc"], details["feed"]) == ("else", "words")


def edited(folder, **changes):
    """A copy of the model, with these values in its config."""
    shutil.copytree(folder, "copy")
    config = json.loads((folder / "gliner_config.json").read_text())
    write("copy/gliner_config.json", json.dumps(config | changes))
    return "copy"


@pytest.fixture
def encoder_with_code(cli, tiny_encoder):
    """Its code leaves a file behind."""
    shutil.copytree(tiny_encoder, "encoder")
    config = json.loads(Path("encoder/config.json").read_text())
    write("encoder/config.json", json.dumps(config | {"auto_map": {"AutoModel": "code.Model"}}))
    write("encoder/code.py", ENCODER_CODE)
    return str(Path("encoder").resolve())


@pytest.mark.parametrize("part", ["model_name", "labels_encoder", "labels_decoder"])
def test_the_code_of_a_model_that_is_only_named(cli, folder, encoder_with_code, part):
    stored = {"encoder_config": None} if part == "model_name" else {}
    model = edited(folder, **{part: encoder_with_code}, **stored)
    assert "--trust-remote-code" in cli("run", model, "demo", status=2).err
    assert not Path("ran").exists()
    if part == "model_name":
        cli("run", model, "demo", "--limit", 2, "--trust-remote-code")
        assert Path("ran").exists()


def test_missing_weights_are_refused_and_spare_ones_are_not(cli, folder, model):
    expected = cli("run", folder, "demo", "--limit", 9, "--json").counts
    weights, copy = dict(model.model.state_dict()), Path(edited(folder))
    (copy / "model.safetensors").unlink(missing_ok=True)
    torch.save(weights | {"spare": torch.zeros(1)}, copy / "pytorch_model.bin")
    assert cli("run", copy, "demo", "--limit", 9, "--json").counts == expected
    missing, _ = weights.popitem()
    torch.save(weights | {"spare": torch.zeros(1)}, copy / "pytorch_model.bin")
    assert f"no trained weights for {missing}" in cli("run", copy, "demo", status=2).err


def test_a_relation_model_gives_its_entities(tiny_encoder):
    config = gliner.GLiNERConfig(
        model_name=tiny_encoder, hidden_size=32, max_width=3, max_len=40, relations_layer="dot"
    )
    model, text = gliner.GLiNER.from_config(config).eval(), "Rosa left Oslo"
    entities = model.predict_entities(text, ["PER"], threshold=0.0)
    rows = [{"text": text, "label": [[e["start"], e["end"], "PER"] for e in entities]}]
    assert spanscore.run(model, rows, threshold=0.0).scores.micro.tp == len(entities) > 0


def test_a_full_gpu_names_the_option_to_lower(cli, folder, monkeypatch):
    def fail(*arguments):
        raise torch.OutOfMemoryError("CUDA out of memory.")

    monkeypatch.setattr(torch.nn.Linear, "forward", fail)
    assert "Lower --batch-size from 16" in cli("run", folder, "demo", status=2).err
