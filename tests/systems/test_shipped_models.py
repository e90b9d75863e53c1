"""PEFT adapters and ONNX exports predict what the torch model that they came from predicts."""

import json
import shutil
import sys
from pathlib import Path

import onnxruntime
import peft
import pytest
import torch
import transformers
from support.samples import read_json_lines
from support.tiny_models import LABELS

import spanscore
from spanscore import InputError

pytestmark = pytest.mark.filterwarnings("ignore")
COMMITS = {"own/base": "b" * 40, "own/lora": "a" * 40}


@pytest.fixture
def tags(tmp_path):
    def run(model, **options):
        out = tmp_path / "tags"
        spanscore.run(model, "demo", limit=12, out=out, overwrite=True, resamples=0, **options)
        run.record = json.loads((out / "result.json").read_text())["run"]["model"]
        return [row["tags"] for row in read_json_lines(out / "predictions.jsonl")]

    return run


def adapted(base, task_type="TOKEN_CLS", **config):
    torch.manual_seed(1)
    model = transformers.AutoModelForTokenClassification.from_pretrained(base, **config)
    lora = peft.LoraConfig(task_type=task_type, target_modules=["query", "value"])
    model = peft.get_peft_model(model, lora)
    for weight in model.parameters():
        if weight.requires_grad:
            torch.nn.init.normal_(weight)
    return model


def test_an_adapter_on_a_bare_encoder(tags, tiny_encoder, tmp_path):
    names, folder = LABELS[::-1], tmp_path / "lora"
    model = adapted(tiny_encoder, id2label=dict(enumerate(names)))
    model.save_pretrained(folder)
    from_object = tags(model)
    assert tags.record["base_model"] == {"name": tiny_encoder, "revision": None}
    with pytest.raises(InputError, match=r"9 classes.*labels="):
        tags(folder)
    from_folder = tags(folder, labels=names)
    model.config.save_pretrained(folder)
    assert tags(folder) == from_folder == from_object == tags(model.merge_and_unload())


def test_an_adapter_on_a_tagger_has_its_labels(cli, tags, tiny_tagger):
    model = adapted(tiny_tagger)
    model.save_pretrained("lora")
    assert tags("lora") == tags(model.merge_and_unload()) != tags(tiny_tagger)
    assert "its labels are those of" in cli("run", "lora", "demo", "--limit", 2).err
    cli("benchmark", "demo", "--model", "lora", "--setting", "zero-shot", "--out", "grid")
    assert "merge_and_unload" in cli("train", "lora", "demo", "--out", "new", status=2).err


def test_an_adapter_in_a_repository_records_both_commits(tags, tiny_tagger, tmp_path, monkeypatch):
    folders = {name: tmp_path / f"models--{name.replace('/', '--')}" for name in COMMITS}
    base, lora = (folders[name] / "snapshots" / commit for name, commit in COMMITS.items())
    shutil.copytree(tiny_tagger, base)
    model = adapted(tiny_tagger)
    model.save_pretrained(lora)
    stored = json.loads((lora / "adapter_config.json").read_text())
    stored |= {"base_model_name_or_path": "own/base", "revision": "v1"}
    (lora / "adapter_config.json").write_text(json.dumps(stored))
    for name, ref in (("own/base", "v1"), ("own/lora", "main")):
        (folders[name] / "refs").mkdir()
        (folders[name] / "refs" / ref).write_text(COMMITS[name])
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert tags(model) == tags("own/lora")
    assert tags.record["revision"] == COMMITS["own/lora"]
    assert tags.record["base_model"] == {"name": "own/base", "revision": COMMITS["own/base"]}


def test_adapters_that_cannot_tag_are_refused(tags, tiny_encoder, tmp_path, monkeypatch):
    model = adapted(tiny_encoder, None, id2label=dict(enumerate(LABELS)))
    model.save_pretrained(folder := tmp_path / "headless")
    model.config.save_pretrained(folder)
    with pytest.raises(InputError, match=r"classifier.*modules_to_save"):
        tags(folder)
    plain = transformers.AutoModelForTokenClassification.from_config(model.config)
    prompts = peft.PromptTuningConfig(task_type="TOKEN_CLS", num_virtual_tokens=2)
    with pytest.raises(InputError, match="a label per token"):
        tags(peft.get_peft_model(plain, prompts))
    monkeypatch.setitem(sys.modules, "peft", None)
    with pytest.raises(InputError, match=r"pip install.*peft"):
        tags(folder)


def export(folder, path, inputs=("input_ids", "attention_mask", "token_type_ids"), axes=(0, 1)):
    class Positional(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.model = transformers.AutoModelForTokenClassification.from_pretrained(
                folder, attn_implementation="eager"
            )

        def forward(self, *tensors):
            return self.model(**dict(zip(inputs, tensors, strict=True))).logits

    mask = (torch.arange(16) < torch.tensor([[16], [9]])).long()
    path.parent.mkdir(exist_ok=True)
    torch.onnx.export(
        Positional().eval(),
        tuple(mask.clone() for _ in inputs),
        path,
        input_names=list(inputs),
        output_names=["logits"],
        dynamic_axes={name: {axis: f"size{axis}" for axis in axes} for name in (*inputs, "logits")},
        dynamo=False,
    )


@pytest.fixture(scope="module")
def exported(tiny_tagger, tmp_path_factory):
    from onnxruntime.quantization import quantize_dynamic

    folder = Path(shutil.copytree(tiny_tagger, tmp_path_factory.mktemp("onnx") / "model"))
    export(tiny_tagger, folder / "onnx/model.onnx")
    quantize_dynamic(folder / "onnx/model.onnx", folder / "onnx/int8.onnx")
    return folder


@pytest.mark.parametrize("options", [{}, {"max_length": 8}])
def test_an_export_predicts_as_torch_does(tags, exported, options):
    assert tags(exported, **options) == tags(exported, onnx="onnx/model.onnx", **options)
    assert tags.record["onnx"] == "onnx/model.onnx"


def test_an_export_has_the_confidences_of_torch(cli, exported):
    cli("run", exported, "demo", "--limit", 10, "--out", "torch")
    cli("run", exported, "demo", "--limit", 10, "--onnx", "onnx/model.onnx", "--out", "onnx")
    expected, found = (
        [
            value
            for row in read_json_lines(f"{name}/predictions.jsonl")
            for value in row["confidences"]
        ]
        for name in ("torch", "onnx")
    )
    assert len(set(expected)) > 1
    assert found == pytest.approx(expected, abs=1e-4)


def test_an_export_with_a_fixed_shape(tags, exported, tmp_path):
    export(exported, tmp_path / "fixed.onnx", ("input_ids", "attention_mask"), axes=())
    assert tags(exported, max_length=16) == tags(exported, onnx=tmp_path / "fixed.onnx")


def test_a_quantised_export_is_compared_with_the_original(cli, exported):
    for name in ("model", "int8"):
        cli("run", exported, "demo", "--onnx", f"onnx/{name}.onnx", "--out", name)
    cli("compare", "model", "int8", "--resamples", 20)
    rows = read_json_lines("int8/predictions.jsonl")
    session = onnxruntime.InferenceSession(exported / "onnx/int8.onnx")
    tokenizer = transformers.AutoTokenizer.from_pretrained(exported)
    for row in rows[:10]:
        given = tokenizer(
            [row["tokens"]],
            is_split_into_words=True,
            return_token_type_ids=True,
            return_tensors="np",
        )
        best = session.run(None, dict(given))[0][0].argmax(-1)
        heads = [given.word_to_tokens(word).start for word in range(len(row["tokens"]))]
        assert row["tags"] == [LABELS[best[head]] for head in heads]


def test_a_folder_with_one_export_needs_no_option(tags, exported, tmp_path, monkeypatch):
    folder = shutil.copytree(exported, tmp_path / "only")
    (folder / "model.safetensors").unlink()
    with pytest.raises(InputError, match=r"onnx/int8.onnx, onnx/model.onnx.*onnx="):
        tags(folder)
    (folder / "onnx/int8.onnx").unlink()
    assert tags(folder) == tags(exported)
    with pytest.raises(InputError, match=r"no file other.onnx.*onnx/model.onnx"):
        tags(folder, onnx="other.onnx")
    with pytest.raises(InputError, match="dtype= does not apply"):
        tags(folder, dtype="float16")
    with pytest.raises(InputError, match="onnx= does not apply"):
        tags(transformers.AutoModelForTokenClassification.from_pretrained(exported), onnx="a.onnx")
    (folder / "onnx/model.onnx").write_text("not a model")
    with pytest.raises(InputError, match="Could not load"):
        tags(folder)
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(InputError, match=r"spanscore\[onnx\]"):
        tags(folder)
