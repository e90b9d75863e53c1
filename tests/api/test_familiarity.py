"""Familiarity, against the values that its authors' tests work out."""

import json
import shutil

import numpy as np
import pytest
from support.samples import GOLD, TOKENS, columns, write

import spanscore
from spanscore import InputError, SpanscoreWarning


def at_angles(**cosines):
    """A model in which each name has that cosine with `target`."""
    cosines["target"] = 1

    def encode(names):
        return [[3 * cosines[name], 3 * (1 - cosines[name] ** 2) ** 0.5] for name in names]

    return encode


@pytest.mark.parametrize(
    ("mentions", "k", "expected"),
    [
        ({"b": 200, "a": 200}, 400, {"zipf": 0.93420, "linear_decay": 0.9124, "unweighted": 0.875}),
        (
            {"a": 200, "c": 100, "b": 500},
            800,
            {"zipf": 0.91957, "linear_decay": 0.8640, "unweighted": 0.825},
        ),
    ],
)
def test_worked_values(mentions, k, expected):
    model = at_angles(a=0.95, b=0.8, c=0.7)
    for weighting, value in expected.items():
        result = spanscore.familiarity(mentions, ["target"], model=model, k=k, weighting=weighting)
        assert result.value == pytest.approx(value, rel=1e-5 if weighting == "zipf" else 1e-3)
        with pytest.warns(SpanscoreWarning, match=f"has {k} mentions"):
            fewer = spanscore.familiarity(mentions, ["target"], model=model, weighting=weighting)
        assert fewer == result


def test_only_the_closest_mentions_count_and_cosines_are_clipped():
    model = at_angles(a=0.6, b=-0.8, c=1)
    train, options = {"a": 3, "b": 10**12, "c": 0}, {"k": 4, "weighting": "unweighted"}
    result = spanscore.familiarity(train, ["target", "b", "b"], model=model, **options)
    assert result.per_type == pytest.approx({"target": 3 * 0.6 / 4, "b": 1})
    assert (result.value, result.closest["target"]) == (pytest.approx(0.725), "a")
    assert json.loads(json.dumps(result.to_dict()))["model"] == "encode"


def test_datasets_give_their_training_counts_and_their_test_types(tmp_path):
    write(tmp_path / "train.txt", columns(TOKENS, GOLD)), write(tmp_path / "test.txt", "x B-target")
    model = at_angles(LOC=0.2, ORG=0.5, PER=0.9, person=0.1)
    options = {"model": model, "weighting": "unweighted"}
    rows = [{"tokens": ["x"], "ner_tags": ["B-target"]}]
    for train, test in ((tmp_path, tmp_path), ([tmp_path / "train.txt"], rows)):
        result = spanscore.familiarity(train, test, k=4, **options)
        assert result.per_type == pytest.approx({"target": (0.9 + 2 * 0.5 + 0.2) / 4})
    renames = {"PER": "person", "LOC": None}
    result = spanscore.familiarity(tmp_path, tmp_path, k=3, type_map=renames, **options)
    assert result.value == pytest.approx((2 * 0.5 + 0.1) / 3)


@pytest.mark.parametrize(
    ("train", "options", "message"),
    [
        ({"a": -1}, {}, "number of mentions"),
        ({"a": 0.5}, {}, "number of mentions"),
        ({}, {}, "no mentions"),
        ({"a": 1}, {"k": 0}, "k= must"),
        ({"a": 1}, {"weighting": "zipff"}, "Did you mean 'zipf'"),
        ({"a": 1}, {"level": "coarse"}, "neither side"),
        ({"a": 1}, {"model": lambda names: np.zeros((2, 3))}, "zero or not finite"),
        ({"a": 1}, {"model": lambda names: np.ones((1, 3))}, "one vector per name"),
    ],
)
def test_refusals(train, options, message):
    with pytest.raises(InputError, match=message):
        spanscore.familiarity(train, ["target"], **{"model": at_angles(a=1), "k": 1, **options})


@pytest.mark.hf
def test_the_command_pools_as_the_models_files_say(cli, tiny_encoder):
    import torch
    import transformers

    model = transformers.AutoModel.from_pretrained(shutil.copytree(tiny_encoder, "model")).eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained("model")
    with torch.no_grad():
        hidden = [model(**tokenizer(n, return_tensors="pt"))[0][0] for n in ("in", "music genre")]
    write("train.json", '{"in": 1000}'), write("test.json", '["music genre"]')
    command = ["data", "familiarity", "train.json", "test.json", "--model", "model"]
    for config, pool in (
        (None, lambda tokens: tokens.mean(0)),
        ({"pooling_mode_max_tokens": True, "include_prompt": True}, lambda tokens: tokens.amax(0)),
        ({"pooling_mode": "lasttoken"}, lambda tokens: tokens[-1]),
    ):
        if config:
            write("model/1_Pooling/config.json", json.dumps(config))
        result = cli(*command, "--json").json
        expected = torch.cosine_similarity(*map(pool, hidden), dim=0).clamp(0).item()
        assert (result["value"], result["model"]) == (pytest.approx(expected, abs=1e-5), "model")
    outcome = cli("data", "familiarity", "demo", "demo", "--model", "model", "--k", 1)
    assert outcome.out.count("1.0000") == 5
    write("model/modules.json", '[{"path": "2_Dense", "type": "sentence_transformers.Dense"}]')
    assert "Dense" in cli(*command, status=2).err
