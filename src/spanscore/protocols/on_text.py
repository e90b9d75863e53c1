"""Raw predictions that count the characters of a text, and their place on the references' tokens.

Those tokens break at every edge of a reference. So a prediction that cuts one matches nothing
exactly, and scoring on them is the same as scoring characters against characters.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from spanscore.annotation.arrays import row_of
from spanscore.annotation.characters import TokenGrid, find_tokens, trim
from spanscore.annotation.decoding import Decoding
from spanscore.annotation.spans import Span
from spanscore.annotation.tags import Tags
from spanscore.errors import InputError, quoted
from spanscore.scoring.engine import Annotation
from spanscore.scoring.options import Options
from spanscore.scoring.span_input import read_span_row

TEXT_TAGS = "text_tags"
TEXT_SPANS = "text_spans"
OTHER_AGGREGATIONS = "other_aggregations"


def tags_on_text(text: str, tags: Any) -> dict[str, Any]:
    return {"text": text, TEXT_TAGS: tags}


def is_on_text(raw: Mapping[str, Any]) -> bool:
    return TEXT_TAGS in raw or TEXT_SPANS in raw


def character_spans(
    raws: Sequence[Mapping[str, Any]], options: Options, source: str
) -> tuple[list[list[Span]], Decoding | None]:
    """Each row's mentions, and how their tags were read."""
    rows = [read_span_row(raw.get(TEXT_SPANS, []), source) for raw in raws]
    if not any(TEXT_TAGS in raw for raw in raws):
        return rows, None
    units = [raw.get(TEXT_TAGS, []) for raw in raws]
    flat = [unit for row in units for unit in row]
    if faulty := [unit for unit in flat if not _is_text_tag(unit)]:
        raise InputError(f"{source}: {quoted(faulty[0])} is no tag on a text. Copy the run again.")
    tags = Tags.from_rows([[unit[2] for unit in row] for row in units])

    def locate(position: int) -> str:
        text, (start, end) = raws[int(row_of(tags.offsets, position))]["text"], flat[position][:2]
        return f"{quoted(text[start:end])} in {quoted(text, 50)}"

    tags = replace(tags, locate=locate, confidence=np.array([unit[3] for unit in flat], float))
    spans, decoding = Annotation.of(tags, "predictions", options).decoded()
    for raw, row, own, mentions in zip(raws, rows, units, spans.rows(), strict=True):
        for mention in mentions:
            start, end = trim(raw["text"], own[mention.start][0], own[mention.end - 1][1])
            if start < end:  # a label on nothing but a space mark is no mention
                row.append(mention._moved(start, end))
    return rows, decoding


def placed_on(
    tokens: Sequence[str], text: Any, spans: Iterable[Span], source: str
) -> tuple[list[Span], list[Span]]:
    """The character spans that fit these tokens of the text, and the loose ones."""
    extents = find_tokens(text, tokens) if isinstance(text, str) else None
    if extents is None:
        raise InputError(f"{source}: the tokens do not spell {quoted(text)}. Copy the run again.")
    return TokenGrid(text, extents).place_all(spans)


def _is_text_tag(unit: Any) -> bool:
    if not isinstance(unit, (list, tuple)) or len(unit) != 4:
        return False
    is_number = unit[3] is None or type(unit[3]) in (int, float)
    return is_number and tuple(map(type, unit[:3])) == (int, int, str)
