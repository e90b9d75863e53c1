"""Protocols applied to Python lists, for the public functions and the metric modules."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from spanscore.analysis.error_analysis import ErrorAnalysis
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
from spanscore.scoring.scores import Scores
from spanscore.scoring.span_input import read_spans
from spanscore.scoring.tag_input import (
    as_rows,
    as_sentences,
    check_lengths,
    check_sizes,
    holds_tags,
    intern,
)
from spanscore.settings import takes

if TYPE_CHECKING:
    from spanscore._keywords import GeneratedKeywords, ScoreKeywords, Unpack


@takes(Policy.group(), Options.group())
def score_generated(
    *, references: Any, predictions: Any, tokens: Any, **options: Unpack[GeneratedKeywords]
) -> Scores:
    """Score generated text, one string per sentence, against reference tags or spans.

    `tokens` holds the tokens of each sentence that the model was asked about.
    """
    return score_outputs(
        references, predictions, tokens, Policy.parse(options), Options.parse(options)
    )


def score_outputs(
    references: Any, predictions: Any, tokens: Any, policy: Policy, parsed: Options
) -> Scores:
    gold = _corpus(
        _annotation(references, "references", parsed), as_rows(tokens, "tokens", "tokens")
    )
    outputs = as_sentences(predictions, "predictions", "a text")
    check_sizes({"references": len(gold), "predictions": len(outputs)})
    chunk = gold, [{"output": output} for output in outputs]
    return RawReader(Protocol(), parsed, policy).evaluate([chunk], keep_text=False).checked().scores


def evaluate_tags(
    references: Any, predictions: Any, tokens: Any, protocol: Protocol, options: Options
) -> Evaluation:
    gold, tags = (
        _corpus(intern(references, "references"), tokens),
        intern(predictions, "predictions"),
    )
    check_lengths(gold.offsets, tags.offsets)
    return Evaluation(gold, Corpus("", tags.offsets, tags), protocol, protocol.options(options))


@takes(Options.group())
def analyze_errors(
    *,
    references: Any,
    predictions: Any,
    tokens: Any = None,
    training_mentions: Iterable[str] | None = None,
    **options: Unpack[ScoreKeywords],
) -> ErrorAnalysis:
    """Sort every mention into a kind of error. Either side may be tags or spans.

    With `tokens`, it lists the most frequent errors. With `training_mentions` too, which are the
    mentions' tokens joined by spaces, it scores seen and unseen mentions.
    """
    parsed = Options.parse(options)
    parsed.refuse(["match"], "kinds of error start from exact matches")
    if tokens is None and training_mentions is not None:
        raise InputError("training_mentions needs tokens=, to look the mentions up.")
    tokens = None if tokens is None else as_rows(tokens, "tokens", "tokens")
    gold = _corpus(_annotation(references, "references", parsed), tokens)
    predicted = _corpus(_annotation(predictions, "predictions", parsed), tokens, "predictions")
    check_sizes({"references": len(gold), "predictions": len(predicted)})
    known = None if training_mentions is None else set(training_mentions)
    return Evaluation(gold, predicted, Protocol(), parsed).errors(known)


def _annotation(data: Any, side: str, options: Options) -> Tags | SpanTable:
    if isinstance(data, (Tags, SpanTable)):
        return data
    data = list(data) if isinstance(data, Iterator) else data
    return intern(data, side) if holds_tags(data, side) else read_spans(data, side, options)


def _corpus(annotation: Tags | SpanTable, tokens: Any, side: str = "references") -> Corpus:
    if tokens is None:
        unknown = np.zeros(annotation.size + 1, np.int64)
        return Corpus(
            "", annotation.offsets if isinstance(annotation, Tags) else unknown, annotation
        )
    rows = as_rows(tokens, "tokens", "tokens")
    words, offsets = list(chain.from_iterable(rows)), offsets_of(map(len, rows))
    check_sizes({side: annotation.size, "tokens": len(rows)})
    if isinstance(annotation, Tags):
        check_lengths(annotation.offsets, offsets, "tokens")
    else:
        _check_within(annotation, offsets, side)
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
