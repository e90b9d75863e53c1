"""Turns whatever the user calls a model into a predictor. Each kind imports only what it needs."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from spanscore.errors import InputError, quoted, require_extra, setting
from spanscore.scoring.options import Options
from spanscore.settings import Settings
from spanscore.startup import collection_paused
from spanscore.systems.predictor import Predictor
from spanscore.systems.settings import Loading, SystemSettings

_GLINER_CONFIG = "gliner_config.json"


def is_function(model: Any) -> bool:
    weights = getattr(model, "model", model) if hasattr(model, "task") else model
    return callable(model) and not (hasattr(weights, "config") and hasattr(weights, "parameters"))


def _is_gliner(model: Any, loading: Loading) -> bool:
    if isinstance(model, str):
        return gliner_config(model, loading) is not None
    return hasattr(model, "predict_entities") and hasattr(model, "data_processor")


def gliner_config(name: str, loading: Loading) -> Path | None:
    """For a model on the Hub, the file's folder is named by the commit."""
    if Path(name).exists():
        return path if (path := Path(name, _GLINER_CONFIG)).is_file() else None
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    # Any other fault shows when the model is loaded.
    with suppress(EntryNotFoundError, OSError, ValueError):
        return Path(hf_hub_download(name, _GLINER_CONFIG, revision=loading.revision))
    return None


def make_predictor(model: Any, system: SystemSettings, options: Options) -> Predictor:
    if isinstance(model, Predictor):
        return model
    model = os.fspath(model) if isinstance(model, os.PathLike) else model
    if not isinstance(model, str) and not callable(model):
        raise InputError(
            f"model must be a name, a model, a pipeline or a function, not {quoted(model)}."
        )
    loading, tagging, prompting = system.loading, system.tagging, system.prompting
    if is_function(model):
        _refuse("a function", loading, tagging, prompting, system.connection)
        from spanscore.systems.functions import FunctionPredictor

        return FunctionPredictor(model, system.offsets or "tokens", dict(options.labels or ()))
    if system.connection.endpoint:
        _refuse("a server", loading, tagging, prompting.only("batch_size", "thinking"))
        require_extra("endpoint", setting("endpoint"))
        from spanscore.systems.llm.endpoint import EndpointModel

        return EndpointModel(str(model), system.connection, prompting)
    if prompting.llm:
        _refuse("a local language model", tagging, system.connection)
    elif _is_gliner(model, loading):
        unused = loading.only("tokenizer"), tagging.without("feed", "max_length")
        _refuse("GLiNER", *unused, prompting.without("batch_size"), system.connection)
        require_extra("gliner", "GLiNER")
        with collection_paused():
            from spanscore.systems.gliner import Gliner

            return Gliner(model, system)
    else:
        _refuse("a token classifier", prompting, system.connection)
    require_extra("models", "Running a model")
    return _local(model, system, options)


def _refuse(kind: str, *unused: Settings) -> None:
    for settings in unused:
        for name, value in settings.stated_values().items():
            if value is not False:
                raise InputError(f"{setting(name)} does not apply to {kind}. Leave it out.")


@collection_paused()
def _local(model: Any, system: SystemSettings, options: Options) -> Predictor:
    from spanscore.systems import pretrained
    from spanscore.systems.tagger.classifier import Tagger, load_crf

    loading, tokenizer, aggregation = system.loading, system.loading.tokenizer, None
    if isinstance(tokenizer, (str, os.PathLike)):
        tokenizer = pretrained.load_tokenizer(
            os.fspath(tokenizer), loading.only("trust_remote_code")
        )
    if isinstance(model, str):
        name = model
        if not system.prompting.llm:
            return Tagger.load(name, loading, system.tagging, options, tokenizer)
    else:
        if hasattr(model, "task"):
            aggregation = _aggregation_of(model)
            model, tokenizer = model.model, tokenizer or model.tokenizer
        if tokenizer is None and not model.name_or_path:
            raise InputError("This model was not loaded by name, so pass its tokenizer=.")
        name = model.name_or_path or type(model).__name__
        model = pretrained.as_requested(model, loading)
    if system.prompting.llm:
        from spanscore.systems.llm.chat import ChatModel, load_chat_model

        model = load_chat_model(name, loading) if isinstance(model, str) else model
        tokenizer = tokenizer or pretrained.load_tokenizer(name, loading)
        return ChatModel(name, model, tokenizer, system.prompting)
    tokenizer = tokenizer or pretrained.load_tokenizer(name, loading)
    crf = load_crf(model.config, name, loading)
    tagger = Tagger(name, model, tokenizer, system.tagging, options, crf)
    tagger.pipeline_aggregation = aggregation
    return tagger


def _aggregation_of(pipeline: Any) -> str | None:
    """Without one, a pipeline gives subwords and no mentions."""
    strategy = getattr(pipeline, "_postprocess_params", {}).get("aggregation_strategy")
    name = getattr(strategy, "value", strategy)
    return None if name == "none" else name
