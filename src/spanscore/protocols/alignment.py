"""Checks that predictions are about the same text as the references, and lines them up."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NoReturn

import numpy as np

from spanscore.annotation.arrays import Array, offsets_of, row_of
from spanscore.annotation.corpus import Corpus, Words
from spanscore.annotation.spans import SpanTable
from spanscore.errors import InputError, counted, notices, quoted, setting
from spanscore.protocols.ids import Identified, document_order, own_ids, reference_order
from spanscore.protocols.solid import narrow_to_extents, solid_text, with_extents
from spanscore.scoring.engine import Annotation
from spanscore.scoring.options import Options

Chunks = Callable[[], Iterator[Corpus]]


class _Mismatch(InputError):
    """The sides do not run in step. Their ids or their characters may still line them up."""


def align(
    references: Chunks,
    predictions: Callable[[int | None], Iterator[Corpus]],
    options: Options,
    limit: int | None = None,
    keep_text: bool = True,
    allow_different_tokens: bool = False,
) -> tuple[Corpus, Corpus]:
    """Both sides whole, over the references' tokens. `predictions` reads up to a limit.

    Sides that run in step are streamed, so that without `keep_text` memory stays small.
    """
    with suppress(_Mismatch):
        chunks = _in_step(references(), predictions(limit))
        return _joined(map(_unshuffled, chunks), keep_text, allow_different_tokens)
    gold = Corpus.join(list(references()))
    predicted = Corpus.join(list(predictions(None if gold.ids else limit)))
    sides = identified(gold), identified(predicted), limit is not None
    order = document_order(*sides) or reference_order(*sides)
    predicted = predicted if order is None else predicted.select(order)
    predicted = predicted.part(0, limit or len(predicted))
    if gold.words and predicted.words and gold.tokens() != predicted.tokens():
        is_ours = not (gold.tokens_given and predicted.tokens_given)
        is_recut = gold.words.strings() != predicted.words.strings()
        if is_ours or (is_recut and _characters(gold.words)[0] == _characters(predicted.words)[0]):
            moved = _projected(gold, predicted, options, keep_text)
            if not is_ours:
                notices.info(
                    f"{predicted.source} cuts the same text into other tokens, so its mentions "
                    "are aligned by their characters."
                )
            return gold, moved
    return _joined(_in_step(iter([gold]), iter([predicted])), keep_text, allow_different_tokens)


def identified(corpus: Corpus) -> Identified:
    def texts() -> list[str] | None:
        return list(map(solid_text, corpus.tokens())) if corpus.words else None

    return Identified(corpus.source, own_ids(corpus), texts, corpus.documents)


def _unshuffled(pair: tuple[Corpus, Corpus]) -> tuple[Corpus, Corpus]:
    """Ids are judged as a whole wherever the tokens cannot vouch for the order."""
    gold, predicted = pair
    if (ids := own_ids(predicted)) and (not predicted.words or own_ids(gold) not in (None, ids)):
        raise _Mismatch
    if gold.documents and predicted.documents and gold.documents != predicted.documents:
        if set(gold.documents) == set(predicted.documents):
            raise _Mismatch
    if predicted.words and not (gold.tokens_given and predicted.tokens_given):
        if (
            gold.words
            and gold.words.data != predicted.words.data
            and gold.tokens() != predicted.tokens()
        ):
            raise _Mismatch
    return pair


def _joined(
    pairs: Iterable[tuple[Corpus, Corpus]], keep_text: bool, allow_different_tokens: bool
) -> tuple[Corpus, Corpus]:
    golds, predicteds = [], []
    for gold, predicted in pairs:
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
        raise _Mismatch(
            f"{sources[1]} is cut short: it ends after {counted(done, 'sentence')} of {total:,}, "
            f"and the references go on at {_described(gold, 0)}. Predict the rest, or score the "
            f"first ones alone with {setting('limit', done)}."
        )
    if predicted is not None:
        raise _Mismatch(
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
        raise _Mismatch(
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
    raise _Mismatch(
        f"The tokens differ: {_described(predicted, position)} against "
        f"{_described(gold, gold_position)}. Check that the predictions were made from this "
        f"split, in this order.{flag}"
    )


def _check_spans_fit(gold: Corpus, predicted: Corpus) -> None:
    spans = predicted.spans
    beyond = np.flatnonzero(spans.end > np.diff(gold.offsets)[spans.sentence])
    if gold.words and len(beyond):
        first = int(gold.offsets[spans.sentence[beyond[0]]])
        raise _Mismatch(
            f"{predicted.source}: the span {tuple(spans.take(beyond[:1]).spans()[0])} lies outside "
            f"the sentence at {_described(gold, first)}. Count tokens, or add each record's text."
        )


def _characters(words: Words | None) -> tuple[str, Array]:
    """The text without whitespace, and where each token starts in it."""
    tokens = words.strings() if words else []
    solid = [solid_text([token]) for token in tokens]
    return "".join(solid), offsets_of(map(len, solid))


def _projected(gold: Corpus, predicted: Corpus, options: Options, keep_text: bool) -> Corpus:
    """Predictions on the same text, cut into other tokens, moved to the references' tokens."""
    (text, edges), (own_text, own_edges) = _characters(gold.words), _characters(predicted.words)
    if text != own_text:
        pairs = enumerate(zip(text, own_text, strict=False))
        at = next((i for i, (a, b) in pairs if a != b), min(len(text), len(own_text)))
        _refuse_tokens(gold, predicted, int(row_of(edges, at)), int(row_of(own_edges, at)), False)
    side = Annotation.of(predicted.tags or predicted.spans, "predictions", options)
    spans, decoding = side.decoded()
    begin = own_edges[predicted.offsets[spans.sentence] + spans.start]
    end = own_edges[predicted.offsets[spans.sentence] + spans.end]
    is_known = spans.loose == 0
    if spans.extent is not None and (wording := predicted.wording()):
        # These cut a token of the run's references, which other references may cut there too.
        is_known = narrow_to_extents(begin, end, spans, wording)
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
        extent=None,
    )
    cutting = np.flatnonzero(is_known & ~exact & (first < stop))
    if keep_text and len(cutting) and (wording := gold.wording()):
        margins = begin - edges[first], edges[stop] - end
        moved = with_extents(moved, cutting, margins, wording)
    return Corpus(predicted.source, gold.offsets, moved.normalised(), decoding=decoding)
