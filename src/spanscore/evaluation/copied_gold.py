"""Notices a perfect score that comes from the predictions' own copy of the references.

No reader knows every name and shape of a prediction, so what it passed over is judged afterwards.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from spanscore.errors import InputError, collecting, listing, setting, warn
from spanscore.formats import field_names as names
from spanscore.formats.files import read_file
from spanscore.formats.reading import ReadOptions

_NO_PREDICTION = re.compile(
    r"\b(ids?|idx|index|masks?|offsets?|scores?|prob\w*|conf\w*|logits?|tokens?|words?|lemmas?|"
    r"[ux]?pos|chunks?|deps?|heads?|sents?|sentences?|relations?|events?|comments?|errors?|"
    r"warnings?|meta\w*|usage|instruction|input|prompt|lang\w*|source|split|name|version|reason\w*|"
    r"time\w*|date|at|by|expected|annotator|agreement|types|classes|document)\b"
    r"|^(model|system|text|answer|status|object|url)$"
)


def check_perfect_score(path: Path, unread: Mapping[str, Any], reading: ReadOptions) -> None:
    """`unread` has a value of each field of the predictions that was passed over."""
    if {"references", "unplaced"} <= unread.keys():  # a run's own rows, whose spans are predicted
        return
    unread = _with_metadata(unread)
    suspects = [key for key, value in unread.items() if _may_be_prediction(key, value)]
    if suspects and reading.reference_file:
        shared = _with_metadata(_unread_in(*reading.reference_file))
        suspects = [k for k in suspects if k not in shared or names.is_prediction_name(k)]
    if not suspects:
        return
    problem = (
        f"What was read from {path} equals the references, and may be a copy of them, since "
        f"{listing(map(repr, suspects))} was not read. Name the field of the predictions with "
        f"{setting('prediction_column')}."
    )
    if any(isinstance(unread[key], list) or names.is_prediction_name(key) for key in suspects):
        raise InputError(problem)
    warn(problem)


def _with_metadata(unread: Mapping[str, Any]) -> dict[str, Any]:
    """What is under `meta` counts as text, since a list there is more often a setting."""
    found = dict(unread)
    for holder in ("meta", "metadata"):
        if isinstance(held := unread.get(holder), Mapping):
            found |= {f"{holder}.{k}": str(v) if type(v) is list else v for k, v in held.items()}
    return found


def _may_be_prediction(key: str, value: Any) -> bool:
    if isinstance(value, (int, float)) or not key.strip() or names.is_reference_name(key):
        return False
    return not _NO_PREDICTION.search(names.as_words(key.rpartition(".")[2]))


def _unread_in(path: Path, reading: ReadOptions) -> dict[str, Any]:
    found: dict[str, Any] = {}
    if path.is_file() or reading.input_format:
        with collecting(apart=True):
            list(read_file(path, replace(reading, notes_unread=found.update)))
    return found
