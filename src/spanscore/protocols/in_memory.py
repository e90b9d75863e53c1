"""Protocols applied to Python lists, for the public functions, the hook and the metric modules."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from spanscore.annotation.arrays import Array, offsets_of
from spanscore.annotation.corpus import Corpus, Words
from spanscore.annotation.spans import SpanTable
from spanscore.annotation.tags import Tags
from spanscore.errors import InputError, counted, quoted
from spanscore.generated.policy import Policy
from spanscore.protocols.evaluation import Evaluation
from spanscore.protocols.predictions import RawReader
from spanscore.protocols.protocol import Protocol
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


def evaluate_outputs(
    references: Any,
    predictions: Any,
    tokens: Any,
    policy: Policy,
    options: Options,
    protocol: Protocol = Protocol(),
) -> Evaluation:
    gold = _corpus(
        _annotation(references, "references", options), as_rows(tokens, "tokens", "tokens")
    )
    outputs = as_sentences(predictions, "predictions", "a text")
    check_sizes({"references": len(gold), "predictions": len(outputs)})
    chunk = gold, [{"output": output} for output in outputs]
    reader = RawReader(protocol, protocol.options(options), policy)
    return reader.evaluate([chunk], keep_text=True)


def evaluate_tags(
    references: Any, predictions: Any, tokens: Any, protocol: Protocol, options: Options
) -> Evaluation:
    """`tokens` may be `None`. Each sentence has one per tag, or one per tag that is not ignored."""
    gold, predicted = intern_pair(references, predictions)
    if tokens is not None and (kept := scored_positions(gold, options)) is not None:
        tokens = as_rows(tokens, "tokens", "tokens")
        if np.array_equal(offsets_of(map(len, tokens)), np.searchsorted(kept, gold.offsets)):
            gold, predicted = gold.keep(kept), predicted.keep(kept)
    sides = _corpus(gold, tokens), Corpus("", predicted.offsets, predicted)
    return Evaluation(*sides, protocol, protocol.options(options))


def evaluate_spans(
    references: Any, predictions: Any, tokens: Any, texts: Any, protocol: Protocol, options: Options
) -> Evaluation:
    """The spans count `tokens` or the characters of `texts`. Both may be `None`."""
    if tokens is not None and texts is not None:
        raise InputError("Pass texts= if the spans count characters, or else tokens=, not both.")
    if tokens is None:
        gold, predicted, texts = read_span_pair(references, predictions, options, texts)
    else:
        gold = read_spans(references, "references", options)
        predicted = read_spans(predictions, "predictions", options)
    if tokens is None and protocol.removes_spaces:
        if texts is None:
            raise InputError(f"{protocol.name} removes spaces, so it needs texts= too.")
        tokens = list(map(list, texts))
    if tokens is None:
        protocol = replace(protocol, shows=())  # those figures count tokens
    return _evaluation(replace(_corpus(gold, tokens), texts=texts), predicted, protocol, options)


def evaluate(
    references: Any, predictions: Any, tokens: Any, texts: Any, protocol: Protocol, options: Options
) -> Evaluation:
    """Either side may be tags or spans."""
    gold = _annotation(references, "references", options)
    predicted = _annotation(predictions, "predictions", options)
    if isinstance(gold, SpanTable) and isinstance(predicted, SpanTable):
        return evaluate_spans(gold, predicted, tokens, texts, protocol, options)
    if texts is not None:
        raise InputError("texts= is for spans that count characters. With tags, pass tokens=.")
    if isinstance(gold, Tags) and isinstance(predicted, Tags):
        return evaluate_tags(gold, predicted, tokens, protocol, options)
    corpus = _corpus(gold, tokens)
    if tokens is None and isinstance(gold, SpanTable) and isinstance(predicted, Tags):
        check_sizes({"references": gold.size, "predictions": predicted.size})
        _check_within(gold, predicted.offsets, "references")
        corpus = replace(corpus, offsets=predicted.offsets)
    return _evaluation(corpus, predicted, protocol, options)


def _evaluation(
    gold: Corpus, predicted: Tags | SpanTable, protocol: Protocol, options: Options
) -> Evaluation:
    check_sizes({"references": len(gold), "predictions": predicted.size})
    if isinstance(predicted, Tags):
        check_lengths(gold.offsets, predicted.offsets)
    elif gold.offsets[-1]:
        _check_within(predicted, gold.offsets, "predictions")
    sides = gold, Corpus("", gold.offsets, predicted)
    return Evaluation(*sides, protocol, protocol.options(options))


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
