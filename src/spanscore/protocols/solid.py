"""Positions in a text without its whitespace, on which two tokenizations of it agree."""

from __future__ import annotations

import unicodedata
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import replace
from itertools import accumulate

import numpy as np

from spanscore.annotation.arrays import Array
from spanscore.annotation.spans import SpanTable
from spanscore.annotation.wording import Wording


def solid_text(tokens: Iterable[str]) -> str:
    return "".join(unicodedata.normalize("NFKD", "".join(tokens)).split())


def narrow_to_extents(begin: Array, end: Array, spans: SpanTable, wording: Wording) -> Array:
    """Moves the solid edges of mentions that cut a token, and says whose edges are now exact."""
    touched = wording.in_characters(replace(spans, extent=None))
    located, is_known = wording.located(spans)
    for row in np.flatnonzero(is_known & (spans.loose > 0)).tolist():
        text = wording.texts[spans.sentence[row]]
        begin[row] += len(solid_text(text[touched.start[row] : located.start[row]]))
        end[row] -= len(solid_text(text[located.end[row] : touched.end[row]]))
    return is_known


def with_extents(
    spans: SpanTable, rows: Array, margins: tuple[Array, Array], wording: Wording
) -> SpanTable:
    """Gives `rows` their characters: those of their tokens, less the solid `margins`."""
    touched, extent = wording.in_characters(spans), np.full((len(spans), 2), -1)
    for row in rows.tolist():
        text, left, right = wording.texts[spans.sentence[row]], touched.start[row], touched.end[row]
        before, after = (max(int(margin[row]), 0) for margin in margins)
        extent[row] = (
            left + _characters_in(text[left : left + before], before),
            right - _characters_in(text[max(right - after, 0) : right][::-1], after),
        )
    return replace(spans, extent=extent)


def _characters_in(text: str, solid: int) -> int:
    """How many characters at the start of the text make up so many solid ones."""
    return bisect_right(list(accumulate(map(len, map(solid_text, text)))), solid)
