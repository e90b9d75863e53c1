"""Turns whatever the user calls a model into a predictor. Each kind imports only what it needs."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import fields
from typing import Any, TypeVar

from spanscore.errors import InputError, quoted, require_extra, setting
from spanscore.scoring.options import Options
from spanscore.systems.predictor import Predictor

T = TypeVar("T")

_LOADING = ("revision", "device", "dtype", "trust_remote_code", "tokenizer")
_PROMPTING = ("llm", "prompt", "shots", "max_new_tokens")
_SERVING = ("endpoint", "api_key_env", "concurrency", "timeout", "retries", "temperature")
_OPTIONS = {
    "token classifier": (*_LOADING, "feed", "max_length", "batch_tokens"),
    "local language model": (*_LOADING, *_PROMPTING, "batch_size"),
    "server": (*_PROMPTING, *_SERVING),
    "function": (),
}
MODEL_OPTION_NAMES = tuple(dict.fromkeys(name for names in _OPTIONS.values() for name in names))


def take(group: type[T], given: Mapping[str, Any]) -> T:
    """A dataclass of options, from those of `given` that it has."""
    names = [field.name for field in fields(group)]  # type: ignore[arg-type]
    return group(**{name: given[name] for name in names if given.get(name) is not None})


def is_function(model: Any) -> bool:
    weights = getattr(model, "model", model) if hasattr(model, "task") else model
    return callable(model) and not (hasattr(weights, "config") and hasattr(weights, "parameters"))


def make_predictor(model: Any, given: Mapping[str, Any], options: Options) -> Predictor:
    if isinstance(model, Predictor):
        return model
    model = os.fspath(model) if isinstance(model, os.PathLike) else model
    if not isinstance(model, str) and not callable(model):
        raise InputError(
            f"model must be a name, a model, a pipeline or a function, not {quoted(model)}."
        )
    kind = "local language model" if given.get("llm") else "token classifier"
    kind = "function" if is_function(model) else "server" if given.get("endpoint") else kind
    for name in MODEL_OPTION_NAMES:
        if given.get(name) is not None and given[name] is not False and name not in _OPTIONS[kind]:
            raise InputError(f"{setting(name)} does not apply to a {kind}. Leave it out.")
    if kind == "function":
        from spanscore.systems.functions import FunctionPredictor

        return FunctionPredictor(
            model, given.get("offsets") or "tokens", dict(options.labels or ())
        )
    if kind == "server":
        require_extra("endpoint", "--endpoint")
        from spanscore.systems.llm.endpoint import Connection, EndpointModel
        from spanscore.systems.llm.prompting import Prompting

        return EndpointModel(str(model), take(Connection, given), take(Prompting, given))
    require_extra("models", "Running a model")
    return _local(model, given, options)


def _local(model: Any, given: Mapping[str, Any], options: Options) -> Predictor:
    from spanscore.systems import pretrained
    from spanscore.systems.tagger.classifier import Tagger, Tagging, load_crf

    loading, tokenizer = take(pretrained.Loading, given), given.get("tokenizer")
    if isinstance(tokenizer, (str, os.PathLike)):
        own = pretrained.Loading(trust_remote_code=loading.trust_remote_code)
        tokenizer = pretrained.load_tokenizer(os.fspath(tokenizer), own)
    if isinstance(model, str):
        name = model
        if not given.get("llm"):
            return Tagger.load(name, loading, take(Tagging, given), options, tokenizer)
    else:
        if hasattr(model, "task"):
            model, tokenizer = model.model, tokenizer or model.tokenizer
        if tokenizer is None and not model.name_or_path:
            raise InputError("This model was not loaded by name, so pass its tokenizer=.")
        name = model.name_or_path or type(model).__name__
        model = pretrained.as_requested(model, loading)
    if given.get("llm"):
        from spanscore.systems.llm.chat import ChatModel, load_chat_model
        from spanscore.systems.llm.prompting import Prompting

        model = load_chat_model(name, loading) if isinstance(model, str) else model
        tokenizer = tokenizer or pretrained.load_tokenizer(name, loading)
        return ChatModel(
            name, model, tokenizer, take(Prompting, given), given.get("batch_size") or 16
        )
    tokenizer = tokenizer or pretrained.load_tokenizer(name, loading)
    crf = load_crf(model.config, name, loading)
    return Tagger(name, model, tokenizer, take(Tagging, given), options, crf)
