"""Loads a token classifier as it is shipped: whole, as an adapter, or as an ONNX export."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import transformers

from spanscore.errors import InputError, setting
from spanscore.systems import pretrained
from spanscore.systems.settings import Loading, Tagging
from spanscore.systems.tagger.adapter import Adapter
from spanscore.systems.tagger.forward import Padding, TorchForward
from spanscore.systems.tagger.onnx_model import OnnxForward, OnnxModel, only_export


def load_classifier(
    name: str,
    loading: Loading,
    tagging: Tagging,
    tokenizer: Any,
    has_labels: bool,
    check: Callable[[Any], object],
) -> tuple[Any, Any]:
    """The model and its tokenizer. `check` sees the config before the weights are downloaded."""
    export = None if tagging.onnx is None else Path(tagging.onnx).as_posix()
    if name.endswith(".onnx") and Path(name).is_file():
        raise InputError(
            f"Give the model's folder, {Path(name).parent}, and {setting('onnx', Path(name).name)}."
        )
    if export is None and (adapter := Adapter.find(name, loading)):
        if not has_labels:
            adapter.check_names()
        check(adapter.config)
        return adapter.load_model(), tokenizer or adapter.load_tokenizer()
    config = pretrained.load_config(name, loading)
    if any("CausalLM" in architecture for architecture in config.architectures or ()):
        raise InputError(f"{name} generates text. To prompt it, pass {setting('llm', True)}.")
    check(config)
    tokenizer = tokenizer or pretrained.load_tokenizer(name, loading)
    if export is None:
        try:
            auto_class = transformers.AutoModelForTokenClassification
            return pretrained.load_trained(auto_class, name, loading), tokenizer
        except InputError:
            if (export := only_export(name, loading)) is None:
                raise
    return OnnxModel(name, export, config, loading), tokenizer


def forward_pass(
    name: str, model: Any, padding: Padding, tagging: Tagging
) -> TorchForward | OnnxForward:
    if isinstance(model, OnnxModel):
        return OnnxForward(name, model, padding)
    tagging.refuse(["onnx"], "it names a file of a trained model that is given by name")
    return TorchForward(name, model, padding, tagging.batch_tokens)
