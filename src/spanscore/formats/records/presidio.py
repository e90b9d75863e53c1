"""Recognises Presidio's datasets, whose keys the general reader of JSON knows."""

from __future__ import annotations

from spanscore.formats.marks import Glance


def has_marks(glance: Glance) -> bool:
    return glance.json_keys >= {"full_text", "spans"}
