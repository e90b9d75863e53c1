"""The faster ways to logits and gradients give what the model's own padded pass gives."""

import copy
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import transformers
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from spanscore.systems.processes import Processes
from spanscore.systems.tagger import fast_linear
from spanscore.systems.tagger.forward import Padding, TorchForward
from spanscore.systems.tagger.unpadded import unpadded
from spanscore.tagging.labelling import UNLABELLED
from spanscore.training.gradients import Example, Gradients, split_by_length
from spanscore.training.optimisation import Optimisation
from spanscore.training.recipes import Recipe

pytestmark = pytest.mark.hf
KNOWN = ["bert", "distilbert", "roberta", "xlm-roberta", "camembert"]
LENGTHS = [100, 98, 9, 9, 7, 4, 3, 3]
CPU = torch.device("cpu")


def build(kind, width=256, **more):
    torch.manual_seed(0)
    sizes = {"hidden_size": width, "num_hidden_layers": 2, "num_attention_heads": 2}
    sizes["hidden_dim" if kind == "distilbert" else "intermediate_size"] = width
    config = transformers.AutoConfig.for_model(kind, vocab_size=256, num_labels=5, **sizes, **more)
    return transformers.AutoModelForTokenClassification.from_config(config)


def forward_of(model):
    return TorchForward("model", model, Padding(model.config.pad_token_id))


def examples(lengths=LENGTHS):
    generator = np.random.default_rng(0)
    return [
        Example(
            tuple(generator.integers(3, 256, length).tolist()),
            [UNLABELLED, *generator.integers(0, 5, length - 1).tolist()],
        )
        for length in lengths
    ]


def padded(model, batch):
    rows = [torch.tensor(example.labels) for example in batch]
    labels = torch.nn.utils.rnn.pad_sequence(rows, True, UNLABELLED)
    return {**forward_of(model).inputs([example.ids for example in batch]), "labels": labels}


@pytest.fixture(params=[False, True], ids=["mkl", "onednn"])
def _library(request, monkeypatch):
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "AVX512")
    monkeypatch.setattr(fast_linear, "_is_amd", lambda: request.param)


def assert_same_logits(model):
    rows = [example.ids for example in examples()]
    found = dict(forward_of(model).logits(rows))
    with torch.no_grad():
        for row in rows:
            np.testing.assert_allclose(
                found[row], model.eval()(torch.tensor([row]))[0][0], atol=2e-5
            )


@pytest.mark.usefixtures("_library")
@pytest.mark.parametrize("kind", [*KNOWN, "electra"])
def test_logits(kind):
    model = build(kind)
    assert (unpadded(model) is not None) == (kind in KNOWN)
    assert_same_logits(model)


def test_an_altered_model_runs_by_itself(monkeypatch):
    hooked = build("bert")
    hooked.bert.encoder.register_forward_pre_hook(lambda module, given: None)
    relative = build("bert", position_embedding_type="relative_key")
    assert (
        unpadded(hooked) is unpadded(relative) is unpadded(build("bert", is_decoder=True)) is None
    )
    output = type(hooked.bert.encoder.layer[0].output)
    monkeypatch.setattr(output, "forward", lambda self, states, before: self.dense(states))
    changed = build("bert")
    assert unpadded(changed) is None
    assert_same_logits(changed)


class SteadyDropout(TorchFunctionMode):
    """Scales in place of dropping, so that two passes agree only if they drop at the same places."""

    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        if func is functional.dropout:
            return args[0] * (1 - kwargs["p"] * kwargs["training"])
        if func is functional.scaled_dot_product_attention:
            return (1 - kwargs.pop("dropout_p")) * func(*args, **kwargs)
        return func(*args, **kwargs)


@pytest.mark.usefixtures("_library")
@pytest.mark.parametrize("kind", ["bert", "distilbert", "roberta", "electra"])
def test_gradients(kind):
    plain, batch = build(kind).train(), examples()
    model = copy.deepcopy(plain)
    gradients = Gradients(forward_of(model), None, CPU, torch.float32, Processes())
    with SteadyDropout():
        plain(**padded(plain, batch)).loss.backward()
        gradients.compute(batch[:3])  # a step must leave nothing to the next
        gradients.compute(batch)
    for expected, found in zip(plain.parameters(), model.parameters(), strict=True):
        torch.testing.assert_close(found.grad, expected.grad, atol=1e-6, rtol=1e-3)


def test_a_step_is_cut_by_length():
    parts = split_by_length(examples(), 20)
    assert [[len(example.ids) for example in part] for part in parts] == [LENGTHS[:2], LENGTHS[2:]]


def test_training_ends_with_the_weights_of_a_trainer(tmp_path):
    plain = build("bert", 32, hidden_dropout_prob=0, attention_probs_dropout_prob=0)
    model, rows = copy.deepcopy(plain), examples([*LENGTHS, 5, 6, 80])
    recipe = Recipe(epochs=2, batch_size=4, learning_rate=1e-3, weight_decay=0.5, warmup=0.34)
    arguments = transformers.TrainingArguments(
        tmp_path,
        num_train_epochs=2,
        per_device_train_batch_size=4,
        learning_rate=1e-3,
        weight_decay=0.5,
        warmup_steps=2,
        seed=7,
        use_cpu=True,
        save_strategy="no",
        report_to=[],
        remove_unused_columns=False,
    )
    transformers.Trainer(plain, arguments, lambda batch: padded(plain, batch), rows).train()
    tagger = SimpleNamespace(name="model", model=model, forward=forward_of(model), crf=None)
    scores = iter([("micro_f1", 0), ("micro_f1", 1)])
    assert Optimisation(tagger, recipe, 7, CPU).fit(rows, scores.__next__).best_epoch == 2
    for (name, expected), found in zip(plain.named_parameters(), model.parameters(), strict=True):
        if "key.bias" not in name:  # its gradient is only rounding noise, which Adam magnifies
            torch.testing.assert_close(found, expected, atol=2e-5, rtol=0)


@pytest.mark.parametrize(
    ("patience", "line"), [(0, "training: 2/2"), (3, "training (may stop early): 2/2")]
)
def test_progress_says_when_its_total_is_only_a_limit(capsys, patience, line):
    model = build("bert", 32)
    tagger = SimpleNamespace(name="model", model=model, forward=forward_of(model), crf=None)
    recipe = Recipe(epochs=2, batch_size=2, patience=patience)
    optimisation = Optimisation(tagger, recipe, 7, CPU, progress=True)
    optimisation.fit(examples([3, 4]), lambda: ("micro_f1", 0))
    assert line in capsys.readouterr().err.splitlines()
