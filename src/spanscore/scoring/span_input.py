"""Reads the spans that a caller passes for both sides, and the texts that they count."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from spanscore.annotation.arrays import as_builtin, sort_keys
from spanscore.annotation.characters import trimmed_fragments
from spanscore.annotation.span_records import read_span_row
from spanscore.annotation.span_table import SpanTable
from spanscore.errors import InputError, counted, quoted, warn
from spanscore.limits import check_type_count
from spanscore.scoring.matching import pair_equal, unpaired
from spanscore.scoring.options import TAG_OPTIONS, Options
from spanscore.scoring.tag_input import as_sentences, check_sizes

# Spans over tokens are mostly shorter, and for them one position off is an ordinary error.
_SHORTEST_IN_CHARACTERS = 3
_TELLING_SHARE = 0.1


def read_span_pair(
    references: Any, predictions: Any, options: Options, texts: Any = None
) -> tuple[SpanTable, SpanTable, list[str] | None]:
    """Both sides and the texts. Where those are given, no span has whitespace at its edges."""
    options.refuse(TAG_OPTIONS, "it is about tags, and these are spans")
    gold = read_spans(references, "references", options)
    known = None if texts is None else read_texts(texts, gold.size)
    predicted = read_spans(predictions, "predictions", options, known or ())
    check_sizes({"references": gold.size, "predictions": predicted.size})
    if known is None:
        return gold, predicted, None
    return trimmed(gold, known, "references"), trimmed(predicted, known, "predictions"), known


def read_spans(data: Any, side: str, options: Options, texts: Iterable[str] = ()) -> SpanTable:
    if isinstance(data, SpanTable):
        return data
    labels, each = dict(options.labels or ()), iter(texts)
    rows = [
        read_span_row(row, f"{side}, sentence {index}", labels, next(each, ""))
        for index, row in enumerate(as_sentences(data, side, "a list of spans"))
    ]
    table = SpanTable.from_rows(rows)
    check_type_count(len(table.types), side)
    return table


def read_texts(data: Any, size: int) -> list[str]:
    texts = list(map(as_builtin, as_sentences(data, "texts", "a text")))
    for index, text in enumerate(texts):
        if not isinstance(text, str):
            raise InputError(
                f"texts, sentence {index}: {quoted(text)} is not text. Give one string per "
                "sentence; lists of tokens go in tokens=."
            )
    check_sizes({"references": size, "texts": len(texts)})
    return texts


def trimmed(spans: SpanTable, texts: list[str], side: str) -> SpanTable:
    """A span of whitespace alone stays as it is, so that no mention is lost."""
    found = []
    for sentence, fragments in zip(spans.sentence.tolist(), spans.fragments(), strict=True):
        if (end := fragments[-1][1]) > len(text := texts[sentence]):
            raise InputError(
                f"{side}, sentence {sentence}: a span ends at {end}, but the text has "
                f"{counted(len(text), 'character')}. Pass the texts that the offsets count, in "
                "the same order."
            )
        found.append(trimmed_fragments(text, fragments) or fragments)
    return spans.with_fragments(found).normalised()


def warn_of_edges(gold: SpanTable, predicted: SpanTable, options: Options) -> None:
    """Many tokenizers count the space before a word as part of it."""
    if not len(gold) or (options.match == "overlap" and not options.min_overlap):
        return
    total, mean_length = len(predicted), (gold.end - gold.start).mean()
    if mean_length < _SHORTEST_IN_CHARACTERS:
        return
    found, right = pair_equal(gold, predicted, typed=False)
    gold, predicted = gold.take(unpaired(len(gold), found)), predicted.take(unpaired(total, right))
    # One that starts where a reference does is off at its end.
    starts = sort_keys(np.r_[gold.sentence, predicted.sentence], np.r_[gold.start, predicted.start])
    predicted = predicted.take(~np.isin(starts[len(gold) :], starts[: len(gold)]))
    later = predicted.moved(lambda spans: replace(spans, start=spans.start + 1))
    near = len(pair_equal(gold, later, typed=False)[0])
    if near >= max(2, _TELLING_SHARE * total):
        warn(
            f"{near:,} of {counted(total, 'prediction')} miss only because they start one position "
            "before a reference. If that is whitespace, as a pipeline's offsets often include the "
            "space before a word, pass texts= and it is trimmed."
        )
