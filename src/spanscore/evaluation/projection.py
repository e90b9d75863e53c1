"""Moves predictions from their own tokens onto another tokenization of the same text.

The two agree on the text without its whitespace, so positions are counted there.
"""

from __future__ import annotations

from bisect import bisect_right
from dataclasses import replace
from itertools import accumulate

import numpy as np

from spanscore.annotation.arrays import Array, objects, offsets_of, row_of
from spanscore.annotation.corpus import Corpus
from spanscore.annotation.folding import without_whitespace
from spanscore.annotation.span_table import SpanTable
from spanscore.annotation.wording import Wording
from spanscore.scoring.engine import Annotation
from spanscore.scoring.options import Options


def bare_characters(corpus: Corpus) -> tuple[str, Array]:
    """The text without whitespace, and where each token starts in it."""
    bare = list(map(without_whitespace, corpus.words.strings() if corpus.words else []))
    return "".join(bare), offsets_of(map(len, bare))


def projected(predicted: Corpus, gold: Corpus, options: Options) -> Corpus:
    edges, predicted_edges = bare_characters(gold)[1], bare_characters(predicted)[1]
    side = Annotation.of(predicted.tags or predicted.spans, "predictions", options)
    mentions, decoding = side.decoded()
    spans, owner = mentions.pieces()
    begin = predicted_edges[predicted.offsets[spans.sentence] + spans.start]
    end = predicted_edges[predicted.offsets[spans.sentence] + spans.end]
    is_known = spans.loose == 0
    if "extent" in spans.extras and (wording := predicted.wording()):
        # These cut a token of the run's references, which other references may cut there too.
        is_known = _narrow_to_extents(begin, end, spans, wording)
    first = np.minimum(row_of(edges, begin), len(edges) - 2)
    sentence = row_of(gold.offsets, first)
    stop = np.clip(np.searchsorted(edges, end), first, gold.offsets[sentence + 1])
    exact = (edges[first] == begin) & (edges[stop] == end) & (begin < end) & is_known
    loose = np.where(exact, 0, np.arange(1, len(spans) + 1))
    origin = gold.offsets[sentence]
    moved = replace(
        spans,
        size=len(gold),
        sentence=sentence,
        start=first - origin,
        end=stop - origin,
        loose=loose,
    ).with_extras(extent=None)
    cutting = np.flatnonzero(is_known & np.isin(owner, owner[~exact]) & (first < stop))
    if len(cutting) and (wording := gold.wording()):
        margins = begin - edges[first], edges[stop] - end
        moved = _with_extents(moved, cutting, margins, wording)
    if len(spans) > len(mentions):
        moved = moved.assembled(owner)
    return Corpus(predicted.source, gold.offsets, moved.normalised(), decoding=decoding)


def _narrow_to_extents(begin: Array, end: Array, spans: SpanTable, wording: Wording) -> Array:
    """Moves the edges of mentions that cut a token, and says whose edges are now exact."""
    touched = wording.in_characters(spans.with_extras(extent=None))
    located, is_known = wording.located(spans)
    for row in np.flatnonzero(is_known & (spans.loose > 0)).tolist():
        text = wording.texts[spans.sentence[row]]
        begin[row] += len(without_whitespace(text[touched.start[row] : located.start[row]]))
        end[row] -= len(without_whitespace(text[located.end[row] : touched.end[row]]))
    return is_known


def _with_extents(
    spans: SpanTable, rows: Array, margins: tuple[Array, Array], wording: Wording
) -> SpanTable:
    """Gives `rows` their characters: those of their tokens, less the `margins`."""
    touched, extent = wording.in_characters(spans), objects([None] * len(spans))
    for row in rows.tolist():
        text, left, right = wording.texts[spans.sentence[row]], touched.start[row], touched.end[row]
        before, after = (max(int(margin[row]), 0) for margin in margins)
        start = left + _characters_in(text[left : left + before], before)
        end = right - _characters_in(text[max(right - after, 0) : right][::-1], after)
        extent[row] = ((int(start), int(end)),)
    return spans.with_extras(extent=extent)


def _characters_in(text: str, count: int) -> int:
    """How many characters at the start of the text make up so many without whitespace."""
    return bisect_right(list(accumulate(map(len, map(without_whitespace, text)))), count)
