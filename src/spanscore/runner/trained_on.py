"""Whether a model that `train` saved is being run on its own training data."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from spanscore.corpora.source import Source
from spanscore.corpora.user_data import file_checksums
from spanscore.formats.records.json_values import read_json_object
from spanscore.formats.replacing import has_keys

TRAINING_RECORD = "training.json"


def was_trained_on(model: str, source: Source) -> bool | None:
    """`None` where nothing is known about the model's training."""
    path = Path(model, TRAINING_RECORD)
    if not has_keys(path, "recipe", "data"):
        return None
    if not isinstance(data := read_json_object(path)["data"], Mapping):
        return None
    if None not in (data.get("split"), source.split) and data.get("split") != source.split:
        return False  # one file can hold several splits
    if (trained := data.get("sha256")) and (tested := file_checksums(source)):
        return not set(tested.values()).isdisjoint(trained.values())
    return (data.get("name"), data.get("split")) == (source.name, source.split)
