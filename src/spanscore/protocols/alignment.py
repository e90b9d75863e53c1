"""Checks that predictions are about the same text as the references, and lines them up."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import NoReturn

import numpy as np

from spanscore.annotation.arrays import Array, offsets_of, row_of
from spanscore.annotation.corpus import Corpus, Words
from spanscore.annotation.spans import SpanTable
from spanscore.errors import InputError, counted, quoted, setting
from spanscore.scoring.engine import Annotation
from spanscore.scoring.options import Options


def align(
    references: Iterable[Corpus],
    predictions: Iterable[Corpus],
    options: Options,
    keep_text: bool = True,
    allow_different_tokens: bool = False,
) -> tuple[Corpus, Corpus]:
    """Both sides whole, over the references' tokens. Without `keep_text`, memory stays small."""
    gold_chunks, predicted_chunks = iter(references), iter(predictions)
    first_gold, first_predicted = next(gold_chunks), next(predicted_chunks)
    gold_chunks = chain([first_gold], gold_chunks)
    predicted_chunks = chain([first_predicted], predicted_chunks)
    if first_predicted.words and not (first_gold.own_tokens and first_predicted.own_tokens):
        gold, predicted = Corpus.join(list(gold_chunks)), Corpus.join(list(predicted_chunks))
        if gold.words and gold.tokens() != predicted.tokens():
            return gold, _projected(gold, predicted, options)
        gold_chunks, predicted_chunks = iter([gold]), iter([predicted])

    golds, predicteds = [], []
    for gold, predicted in _in_step(gold_chunks, predicted_chunks):
        if predicted.words is None:
            _check_order(gold, predicted)
        if predicted.words is None and isinstance(predicted.annotation, SpanTable):
            _check_spans_fit(gold, predicted)
            predicted = replace(predicted, offsets=gold.offsets, lines=None)
        _check_tokens(gold, predicted, allow_different_tokens)
        golds.append(gold if keep_text else gold.without_text())
        predicteds.append(replace(predicted.without_text(), documents=None))
    gold = Corpus.join(golds)
    golds.clear()
    return gold, Corpus.join(predicteds)


def _in_step(
    references: Iterator[Corpus], predictions: Iterator[Corpus]
) -> Iterator[tuple[Corpus, Corpus]]:
    gold, predicted = next(references, None), next(predictions, None)
    done, sources = 0, [side.source for side in (gold, predicted) if side is not None]
    while gold is not None and predicted is not None:
        size = min(len(gold), len(predicted))
        yield gold.part(0, size), predicted.part(0, size)
        done += size
        gold = gold.part(size, len(gold)) if size < len(gold) else next(references, None)
        rest = predicted.part(size, len(predicted))
        predicted = rest if len(rest) else next(predictions, None)
    if gold is not None:
        total = done + len(gold) + sum(map(len, references))
        raise InputError(
            f"{sources[1]} is cut short: it ends after {counted(done, 'sentence')} of {total:,}, "
            f"and the references go on at {_described(gold, 0)}. Predict the rest, or score the "
            f"first ones alone with {setting('limit', done)}."
        )
    if predicted is not None:
        raise InputError(
            f"The predictions go on at {_described(predicted, 0)}, but {sources[0]} ends after "
            f"{counted(done, 'sentence')}. Check that both are the same split."
        )


def _described(corpus: Corpus, position: int) -> str:
    if position >= corpus.offsets[-1]:
        return corpus.source
    if corpus.words is None:
        return corpus.place(position)
    token = corpus.words.part(position, position + 1).strings()[0]
    return f"{corpus.place(position)} ({quoted(token)})"


def _comparable(token: str) -> str:
    return unicodedata.normalize("NFKC", token).strip()


def _check_tokens(gold: Corpus, predicted: Corpus, allow_different: bool) -> None:
    uneven = np.flatnonzero(gold.offsets != predicted.offsets)
    checked = min(gold.offsets[uneven[0]], predicted.offsets[uneven[0]]) if len(uneven) else None
    if gold.words and predicted.words and not allow_different:
        if gold.words.data != predicted.words.data:
            pairs = zip(gold.words.strings()[:checked], predicted.words.strings(), strict=False)
            for position, (token, other) in enumerate(pairs):
                if token != other and _comparable(token) != _comparable(other):
                    _refuse_tokens(gold, predicted, position, position, not len(uneven))
    if checked is not None:
        sentence = int(uneven[0]) - 1
        expected, found = (int(np.diff(side.offsets)[sentence]) for side in (gold, predicted))
        gold_place = _described(gold, min(checked, gold.offsets[sentence + 1] - 1))
        place = _described(predicted, min(checked, predicted.offsets[sentence + 1] - 1))
        raise InputError(
            f"{place}: the sentence {'is cut short' if found < expected else 'goes on'} here. It "
            f"has {counted(found, 'token')}, but the reference at {gold_place} has {expected}. "
            "Give one tag per reference token, with the same sentence breaks."
        )


def _refuse_tokens(
    gold: Corpus, predicted: Corpus, gold_position: int, position: int, offer_flag: bool
) -> NoReturn:
    flag = (
        f" If only the spelling differs, pass {setting('allow_different_tokens')}."
        if offer_flag
        else ""
    )
    raise InputError(
        f"The tokens differ: {_described(predicted, position)} against "
        f"{_described(gold, gold_position)}. Check that the predictions were made from this "
        f"split, in this order.{flag}"
    )


def _check_order(gold: Corpus, predicted: Corpus) -> None:
    """Without tokens, ids are the only sign that predictions are shuffled."""
    if not gold.ids or not predicted.ids or gold.ids == predicted.ids:
        return
    shared = set(gold.ids) & set(predicted.ids)
    orders = (
        [name for name in dict.fromkeys(ids) if name in shared] for ids in (gold.ids, predicted.ids)
    )
    for expected, found in zip(*orders, strict=True):
        if expected != found:
            raise InputError(
                f"{predicted.source} has the id {found!r} where {gold.source} has {expected!r}. "
                "Sort the predictions into the order of the references."
            )


def _check_spans_fit(gold: Corpus, predicted: Corpus) -> None:
    spans = predicted.spans
    beyond = np.flatnonzero(spans.end > np.diff(gold.offsets)[spans.sentence])
    if gold.words and len(beyond):
        first = int(gold.offsets[spans.sentence[beyond[0]]])
        raise InputError(
            f"{predicted.source}: the span {tuple(spans.take(beyond[:1]).spans()[0])} lies outside "
            f"the sentence at {_described(gold, first)}. Count tokens, or add each record's text."
        )


def _characters(words: Words | None) -> tuple[str, Array]:
    """The text without whitespace, and where each token starts in it."""
    tokens = words.strings() if words else []
    solid = ["".join(unicodedata.normalize("NFKD", token).split()) for token in tokens]
    return "".join(solid), offsets_of(map(len, solid))


def _projected(gold: Corpus, predicted: Corpus, options: Options) -> Corpus:
    """Predictions on the same text, cut into other tokens, moved to the references' tokens."""
    (text, edges), (own_text, own_edges) = _characters(gold.words), _characters(predicted.words)
    if text != own_text:
        pairs = enumerate(zip(text, own_text, strict=False))
        at = next((i for i, (a, b) in pairs if a != b), min(len(text), len(own_text)))
        _refuse_tokens(gold, predicted, int(row_of(edges, at)), int(row_of(own_edges, at)), False)
    side = Annotation.of(predicted.tags or predicted.spans, "predictions", options)
    spans, reading = side.decoded()
    begin = own_edges[predicted.offsets[spans.sentence] + spans.start]
    end = own_edges[predicted.offsets[spans.sentence] + spans.end]
    first = np.minimum(row_of(edges, begin), len(edges) - 2)
    sentence = row_of(gold.offsets, first)
    stop = np.clip(np.searchsorted(edges, end), first, gold.offsets[sentence + 1])
    exact = (edges[first] == begin) & (edges[stop] == end) & (begin < end) & (spans.loose == 0)
    loose = np.where(exact, 0, np.arange(1, len(spans) + 1))
    origin = gold.offsets[sentence]
    moved = SpanTable(
        len(gold), spans.types, sentence, first - origin, stop - origin, spans.type, loose
    )
    return Corpus(predicted.source, gold.offsets, moved.normalised(), reading=reading)
