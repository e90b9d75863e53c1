"""Protocols applied to Python lists, for the public functions and the metric modules."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

import numpy as np

from spanscore.analysis.error_analysis import ErrorAnalysis, analyse
from spanscore.analysis.pairing import Pairing
from spanscore.annotation.arrays import Array, offsets_of
from spanscore.annotation.corpus import Corpus, Words
from spanscore.annotation.spans import SpanTable
from spanscore.annotation.tags import Tags
from spanscore.errors import InputError, counted, quoted
from spanscore.generated.output_reader import POLICY_OPTION_NAMES, Policy
from spanscore.protocols.evaluation import Evaluation
from spanscore.protocols.predictions import RawReader
from spanscore.protocols.protocol import Protocol
from spanscore.scoring.engine import read_any_sides
from spanscore.scoring.options import Options, refuse_options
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


def score_generated(*, references: Any, predictions: Any, tokens: Any, **options: Any) -> Scores:
    """Score generated text, one string per sentence, against reference tags or spans.

    Beside the options of `score`, it takes `output_format` (`markup`, `xml` or `json`),
    `ontology` (the known types), and the policies `unaligned` and `unknown_types`, each
    `penalize` or `discard`.
    """
    policy = Policy.parse(options)
    given = {name: value for name, value in options.items() if name not in POLICY_OPTION_NAMES}
    parsed = Options.parse(given)
    if not isinstance(references, (Tags, SpanTable)):
        references = list(references) if isinstance(references, Iterator) else references
        if not holds_tags(references, "references"):
            references = read_spans(references, "references", parsed)
    gold = _corpus(references, tokens)
    outputs = as_sentences(predictions, "predictions", "a text")
    check_sizes({"references": len(gold), "predictions": len(outputs)})
    chunk = gold, [{"output": output} for output in outputs]
    return RawReader(Protocol(), parsed, policy).evaluate([chunk], keep_text=False).checked().scores


def evaluate_tags(
    references: Any, predictions: Any, tokens: Any, protocol: Protocol, given: Mapping[str, Any]
) -> Evaluation:
    gold, tags = _corpus(references, tokens), intern(predictions, "predictions")
    check_lengths(gold.offsets, tags.offsets)
    return Evaluation(gold, Corpus("", tags.offsets, tags), protocol, protocol.options(given))


def analyze_errors(
    *,
    references: Any,
    predictions: Any,
    tokens: Any = None,
    training_mentions: Iterable[str] | None = None,
    **options: Any,
) -> ErrorAnalysis:
    """Sort every mention into a kind of error. Either side may be tags or spans.

    With `tokens`, it lists the most frequent errors. With `training_mentions` too, which are the
    mentions' tokens joined by spaces, it scores seen and unseen mentions.
    """
    refuse_options(options, ["match"], "kinds of error start from exact matches")
    if tokens is None:
        if training_mentions is not None:
            raise InputError("training_mentions needs tokens=, to look the mentions up.")
        sides = read_any_sides(references, predictions, options)
        return analyse(Pairing.of(*(side.mentions() for side in sides)), None)
    parsed, tokens = Options.parse(options), as_rows(tokens, "tokens", "tokens")
    gold, predicted = (
        _corpus(data if holds_tags(data, side) else read_spans(data, side, parsed), tokens, side)
        for side, data in (("references", references), ("predictions", predictions))
    )
    known: Collection[str] | None = None if training_mentions is None else set(training_mentions)
    return Evaluation(gold, predicted, Protocol(), parsed).errors(known)


def _corpus(annotation: Any, tokens: Any, side: str = "references") -> Corpus:
    if not isinstance(annotation, SpanTable):
        annotation = intern(annotation, side)
    if tokens is None and isinstance(annotation, Tags):
        return Corpus("", annotation.offsets, annotation)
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
