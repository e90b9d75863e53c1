"""Tells GLiNER from other models, without importing it."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import Any

from spanscore.systems.settings import Loading

_CONFIG = "gliner_config.json"


def is_gliner(model: Any, loading: Loading) -> bool:
    if isinstance(model, str):
        return find_config(model, loading) is not None
    return hasattr(model, "predict_entities") and hasattr(model, "data_processor")


def find_config(name: str, loading: Loading) -> Path | None:
    """For a model on the Hub, the file's folder is named by the commit."""
    if Path(name).exists():
        return path if (path := Path(name, _CONFIG)).is_file() else None
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    # Any other fault shows when the model is loaded.
    with suppress(EntryNotFoundError, OSError, ValueError):
        return Path(hf_hub_download(name, _CONFIG, revision=loading.revision))
    return None
