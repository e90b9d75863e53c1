"""Padding, device maps and full GPUs. What needs a GPU is tested with stand-ins."""

import json
import random
from pathlib import Path

import accelerate
import numpy as np
import pytest
import torch
import transformers
from support.samples import counts, write
from support.tiny_models import easy_columns

import spanscore
from spanscore.systems import pretrained
from spanscore.systems.llm.chat import load_chat_model
from spanscore.systems.settings import Loading
from spanscore.systems.tagger.forward import Padding, TorchForward

pytestmark = [pytest.mark.hf, pytest.mark.filterwarnings("ignore::spanscore.SpanscoreWarning")]

SIZES = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}  # fmt: skip
ARCHITECTURES = {
    "bert": SIZES,
    "fnet": SIZES,
    "nystromformer": SIZES,
    "canine": {**SIZES, "num_hash_buckets": 128, "max_position_embeddings": 128},
    "big_bird": {**SIZES, "block_size": 2, "num_random_blocks": 1},
    "convbert": {**SIZES, "embedding_size": 32},
    "funnel": {"d_model": 32, "n_head": 2, "d_head": 16, "d_inner": 32, "block_sizes": [1, 1, 1]},
}


def classifier(kind):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, vocab_size=50, **ARCHITECTURES[kind])
    return transformers.AutoModelForTokenClassification.from_config(config).eval()


def rows_of(*lengths):
    generator = random.Random(0)
    return [tuple(generator.choices(range(5, 50), k=length)) for length in lengths]


@pytest.mark.parametrize("kind", ARCHITECTURES)
def test_each_row_has_the_logits_that_it_has_alone(kind):
    rows = rows_of(9, 40, 23, 23, 8, 31, 12)
    forward = TorchForward(kind, classifier(kind), Padding(0), batch_tokens=1000)
    for found in (dict(forward.logits(rows)), dict(forward.logits(rows))):
        for row in rows:
            with torch.no_grad():
                alone = classifier(kind)(torch.tensor([row]))[0][0].numpy()
            np.testing.assert_allclose(found[row], alone, atol=2e-6)


@pytest.mark.parametrize("kind", ["canine", "funnel"])
def test_a_row_that_is_too_short_to_pool(kind):
    model, rows = classifier(kind), rows_of(3, 4, 20)
    alone = dict(TorchForward(kind, model, Padding(0)).logits(rows[:1]))[rows[0]]
    together = dict(TorchForward(kind, model, Padding(0)).logits(rows))[rows[0]]
    np.testing.assert_allclose(together, alone, atol=2e-6)


def test_a_model_that_ignores_padding_keeps_its_batches():
    model, sizes = classifier("bert"), []
    model.register_forward_hook(lambda _, inputs, output: sizes.append(len(output[0])))
    list(TorchForward("bert", model, Padding(0)).logits(rows_of(9, 40, 23, 8)))
    assert sizes[-1] == 4


@pytest.fixture(scope="module")
def chat_folder(tiny_encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("chat")
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_encoder)
    config = transformers.LlamaConfig(vocab_size=len(tokenizer), **SIZES)
    transformers.LlamaForCausalLM(config).bfloat16().save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize("first", ["cpu", "disk"])
def test_a_tagger_with_offloaded_layers(tiny_tagger, tmp_path, first):
    model = transformers.AutoModelForTokenClassification.from_pretrained(tiny_tagger)
    whole = spanscore.run(model, "demo", limit=20)
    places = {"bert.embeddings": first, "bert.encoder": "disk", "classifier": "cpu"}
    accelerate.dispatch_model(model, places, offload_dir=tmp_path)
    spread = spanscore.run(model, "demo", limit=20)
    assert counts(spread.scores) == counts(whole.scores)
    assert spread.record["model"] == whole.record["model"]
    with pytest.raises(spanscore.InputError, match="device_map"):
        spanscore.run(model, "demo", dtype="bfloat16")


def test_a_language_model_with_offloaded_layers(chat_folder, tmp_path):
    def outputs(name):
        spanscore.run(model, "demo", llm=True, limit=2, max_new_tokens=3, out=tmp_path / name)
        return (tmp_path / name / "predictions.jsonl").read_text()

    model = transformers.AutoModelForCausalLM.from_pretrained(chat_folder)
    whole = outputs("whole")
    accelerate.dispatch_model(model, {"model": "disk", "lm_head": "cpu"}, offload_dir=tmp_path)
    assert outputs("spread") == whole


def raising(error):
    def fail(*arguments, **keywords):
        raise error

    return fail


@pytest.mark.parametrize(
    "error",
    [torch.OutOfMemoryError("CUDA out of memory."), RuntimeError("MPS backend out of memory (MPS")],
)
def test_a_full_gpu_names_the_option_to_lower(cli, monkeypatch, chat_folder, tiny_tagger, error):
    write("train.txt", easy_columns(10))
    monkeypatch.setattr(torch.nn.Linear, "forward", raising(error))
    assert "Lower --batch-size from 16" in cli("run", chat_folder, "demo", "--llm", status=2).err
    assert "Lower --batch-tokens" in cli("run", tiny_tagger, "demo", status=2).err
    assert (
        "Lower --batch-size" in cli("train", tiny_tagger, "train.txt", "--out", "m", status=2).err
    )
    monkeypatch.setattr(torch.nn.Module, "to", raising(error))
    assert "--dtype" in cli("run", chat_folder, "demo", "--llm", status=2).err


@pytest.fixture
def two_gpus(monkeypatch):
    """A model stays where it is, and notes where it was sent."""

    def move(model, device):
        model.sent_to = device
        return model

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 0)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(transformers.PreTrainedModel, "to", move)


@pytest.mark.parametrize(
    ("options", "device", "dtype"),
    [
        ({}, "cuda:0", torch.bfloat16),
        ({"dtype": "float32"}, "cuda:0", torch.float32),
        ({"device": "cpu"}, "cpu", torch.float32),
    ],
)
def test_the_precision_of_a_language_model(chat_folder, two_gpus, options, device, dtype):
    model = load_chat_model(chat_folder, Loading.parse(options))
    assert (model.sent_to, model.dtype) == (torch.device(device), dtype)


@pytest.mark.parametrize("name", [None, "cuda"])
def test_each_process_takes_its_own_gpu(two_gpus, monkeypatch, name):
    monkeypatch.setenv("LOCAL_RANK", "3")
    assert pretrained.choose_device(name) == torch.device("cuda:1")


def test_training_records_its_precision(cli, tiny_encoder):
    write("train.txt", easy_columns(10))
    cli("train", tiny_encoder, "train.txt", "--out", "m", "--epochs", 1, "--dtype", "bfloat16")
    record = json.loads(Path("m/training.json").read_text())
    assert (record["dtype"], record["device"]) == ("bfloat16", "cpu")
