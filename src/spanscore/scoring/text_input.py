"""The texts that character spans count, and whitespace at the spans' edges."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from spanscore.annotation.arrays import sort_keys
from spanscore.annotation.characters import trimmed_fragments
from spanscore.annotation.spans import SpanTable
from spanscore.errors import InputError, counted, quoted, warn
from spanscore.scoring.matching import pair_equal, unpaired
from spanscore.scoring.options import Options
from spanscore.scoring.tag_input import as_builtin, as_sentences, check_sizes

# Spans over tokens are mostly shorter, and for them one position off is an ordinary error.
_SHORTEST_IN_CHARACTERS = 3
_TELLING_SHARE = 0.1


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
