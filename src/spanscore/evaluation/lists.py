"""Loads references and predictions that are held in Python."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from spanscore.annotation.arrays import Array, offsets_of
from spanscore.annotation.corpus import Corpus, Words
from spanscore.annotation.span_table import SpanTable
from spanscore.annotation.tags import Tags
from spanscore.errors import InputError, counted, quoted
from spanscore.evaluation.paired import Answers, Paired, Predictions
from spanscore.evaluation.plan import Plan
from spanscore.scoring.options import Options
from spanscore.scoring.span_input import read_span_pair, read_spans
from spanscore.scoring.tag_input import (
    as_rows,
    as_sentences,
    check_lengths,
    check_sizes,
    holds_tags,
    intern,
    intern_pair,
    scored_positions,
)


def load_lists(
    references: Any, predictions: Any, plan: Plan, tokens: Any = None, texts: Any = None
) -> Paired:
    """Either side may be tags or spans."""
    gold = _annotation(references, "references", plan.options)
    predicted = _annotation(predictions, "predictions", plan.options)
    if isinstance(gold, SpanTable) and isinstance(predicted, SpanTable):
        return load_spans(gold, predicted, plan, tokens, texts)
    if texts is not None:
        raise InputError("texts= is for spans that count characters. With tags, pass tokens=.")
    if isinstance(gold, Tags) and isinstance(predicted, Tags):
        return load_tags(gold, predicted, plan, tokens)
    corpus = _corpus(gold, tokens)
    if tokens is None and isinstance(gold, SpanTable) and isinstance(predicted, Tags):
        check_sizes({"references": gold.size, "predictions": predicted.size})
        _check_within(gold, predicted.offsets, "references")
        corpus = replace(corpus, offsets=predicted.offsets)
    return _checked(corpus, predicted)


def load_tags(references: Any, predictions: Any, plan: Plan, tokens: Any = None) -> Paired:
    """Each sentence has a token per tag, or one per tag that is not ignored."""
    gold, predicted = intern_pair(references, predictions)
    if tokens is not None and (kept := scored_positions(gold, plan.options)) is not None:
        tokens = as_rows(tokens, "tokens", "tokens")
        if np.array_equal(offsets_of(map(len, tokens)), np.searchsorted(kept, gold.offsets)):
            gold, predicted = gold.keep(kept), predicted.keep(kept)
    return _paired(_corpus(gold, tokens), predicted)


def check_tokens_or_texts(tokens: Any, texts: Any) -> None:
    if tokens is not None and texts is not None:
        raise InputError("Pass texts= if the spans count characters, or else tokens=, not both.")


def load_spans(
    references: Any, predictions: Any, plan: Plan, tokens: Any = None, texts: Any = None
) -> Paired:
    """The spans count `tokens` or the characters of `texts`. Both may be `None`."""
    check_tokens_or_texts(tokens, texts)
    if tokens is None:
        gold, predicted, texts = read_span_pair(references, predictions, plan.given, texts)
    else:
        gold = read_spans(references, "references", plan.options)
        predicted = read_spans(predictions, "predictions", plan.options)
    if tokens is None and plan.protocol.removes_spaces:
        if texts is None:
            raise InputError(f"{plan.protocol.name} removes spaces, so it needs texts= too.")
        tokens = list(map(list, texts))
    return _checked(replace(_corpus(gold, tokens), texts=texts), predicted)


def load_answers(references: Any, predictions: Any, plan: Plan, tokens: Any) -> Paired:
    """The predictions are generated texts."""
    from spanscore.generated.replies import Reply

    annotation = _annotation(references, "references", plan.options)
    gold = _corpus(annotation, as_rows(tokens, "tokens", "tokens"))
    outputs = as_sentences(predictions, "predictions", "a text")
    check_sizes({"references": len(gold), "predictions": len(outputs)})
    return Paired(gold, [Predictions(gold, answers=Answers(gold, list(map(Reply, outputs))))])


def load_side(data: Any, side: str, options: Options, tokens: Any = None) -> Corpus:
    """Tags or spans by themselves, without the positions that are ignored."""
    annotation = _annotation(data, side, options)
    if isinstance(annotation, SpanTable) or (kept := scored_positions(annotation, options)) is None:
        return _corpus(annotation, tokens)
    if tokens is not None:
        tokens = as_rows(tokens, "tokens", "tokens")
        if np.array_equal(offsets_of(map(len, tokens)), annotation.offsets):  # of the padding too
            words = np.fromiter(chain.from_iterable(tokens), object)[kept]
            tokens = np.split(words, np.searchsorted(kept, annotation.offsets[1:-1]))
    return _corpus(annotation.keep(kept), tokens)


def _paired(gold: Corpus, predicted: Tags | SpanTable) -> Paired:
    return Paired(gold, [Predictions(Corpus("", gold.offsets, predicted))])


def _checked(gold: Corpus, predicted: Tags | SpanTable) -> Paired:
    check_sizes({"references": len(gold), "predictions": predicted.size})
    if isinstance(predicted, Tags):
        check_lengths(gold.offsets, predicted.offsets)
    elif gold.offsets[-1]:
        _check_within(predicted, gold.offsets, "predictions")
    return _paired(gold, predicted)


def _annotation(data: Any, side: str, options: Options) -> Tags | SpanTable:
    if isinstance(data, (Tags, SpanTable)):
        return data
    data = list(data) if isinstance(data, Iterator) else data
    return intern(data, side) if holds_tags(data, side) else read_spans(data, side, options)


def _corpus(annotation: Tags | SpanTable, tokens: Any) -> Corpus:
    if tokens is None:
        unknown = np.zeros(annotation.size + 1, np.int64)
        return Corpus(
            "", annotation.offsets if isinstance(annotation, Tags) else unknown, annotation
        )
    rows = as_rows(tokens, "tokens", "tokens")
    words, offsets = list(chain.from_iterable(rows)), offsets_of(map(len, rows))
    check_sizes({"references": annotation.size, "tokens": len(rows)})
    if isinstance(annotation, Tags):
        check_lengths(annotation.offsets, offsets, "tokens")
    else:
        _check_within(annotation, offsets, "references")
    corpus = Corpus("", offsets, annotation, Words(words))
    if not all(isinstance(word, str) for word in words):
        position = next(i for i, word in enumerate(words) if not isinstance(word, str))
        raise InputError(
            f"tokens, {corpus.place(position)}: {quoted(words[position])} is not text."
        )
    return corpus


def _check_within(spans: SpanTable, offsets: Array, side: str) -> None:
    lengths = np.diff(offsets)[spans.sentence]
    for row in np.flatnonzero(spans.end > lengths)[:1]:
        raise InputError(
            f"{side}, sentence {spans.sentence[row]}: a span ends at {spans.end[row]}, but the "
            f"sentence has {counted(int(lengths[row]), 'token')}. Count tokens, not characters."
        )
