"""Runs of 1.0.0 on raw text, whose model was given tokens that were cut at the references."""

from __future__ import annotations

from spanscore.annotation.characters import tokenize
from spanscore.corpora.catalogue import CATALOGUE
from spanscore.errors import warn
from spanscore.runs.folder import RunFolder


def may_have_seen_references(folder: RunFolder) -> bool:
    """1.0.0 did not record that data was raw text, so this goes by the marks that it left."""
    record = folder.record()
    details = record.model_details
    if record.input or details.get("offsets") == "characters":
        return False
    if details.get("feed") in ("text", "characters"):  # a token per character shows no edge
        return False
    if entry := CATALOGUE.get(record.data.corpus or ""):
        return entry.is_raw_text
    for gold, _ in folder.chunks(record.sentences or 0):
        if gold.tags or gold.words is None:
            return False
        if any(tokenize(word) != [(0, len(word))] for word in set(gold.words.strings())):
            return False  # as "U.S." is, which came as a word
    return True


def warn_of_leak(folder: RunFolder) -> None:
    if may_have_seen_references(folder):
        warn(
            f"{folder.path} was made by spanscore 1.0.0, on data that seems to be raw text. If so, "
            "its model was shown where the references begin and end, and its scores may be too "
            "high. Run the model again."
        )
