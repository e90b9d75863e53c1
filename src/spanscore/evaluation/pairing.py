"""`pair`: checks that predictions are about the references' text, and lines the two up."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from operator import ne
from typing import NoReturn

import numpy as np

from spanscore.annotation.arrays import row_of
from spanscore.annotation.corpus import Corpus
from spanscore.annotation.folding import without_whitespace
from spanscore.annotation.span_table import SpanTable
from spanscore.errors import InputError, counted, notices, quoted, setting
from spanscore.evaluation.ids import Identified, document_order, given_ids, reference_order
from spanscore.evaluation.paired import Paired, Predictions
from spanscore.evaluation.projection import bare_characters


def pair(
    references: Corpus,
    predictions: Sequence[Predictions],
    limit: int | None = None,
    allow_different_tokens: bool = False,
) -> Paired:
    """Under a `limit`, the references are already cut, and the predictions may go on."""
    predicted = Corpus.join([part.corpus for part in predictions])
    order = None
    if not is_in_step(references, predicted.part(0, limit or len(predicted))):
        sides = identified(references), identified(predicted), limit is not None
        order = document_order(*sides) or reference_order(*sides)
    if limit and len(order or predicted) > limit:
        order = (order or list(range(limit)))[:limit]
    predicted = predicted if order is None else predicted.select(order)
    try:
        if _is_recut(references, predicted):
            _check_characters(references, predicted)
            return Paired(references, predictions, order, is_recut=True)
        _check_sentences(references, predicted, allow_different_tokens)
    except InputError as error:
        raise InputError(_explained(str(error), references, predicted)) from None
    if all(part.is_decoded for part in predictions):  # so their text has done its work
        if predicted.words is None and isinstance(predicted.annotation, SpanTable):
            predicted = replace(predicted, offsets=references.offsets, lines=None)
        return Paired(references, [Predictions(predicted.without_text())])
    return Paired(references, predictions, order)


def is_in_step(gold: Corpus, predicted: Corpus) -> bool:
    """Whether the sides evidently pair by position. Only tokens can vouch for an order."""
    if len(gold) != len(predicted):
        return False
    if (ids := given_ids(predicted)) and (
        not predicted.words or given_ids(gold) not in (None, ids)
    ):
        return False
    if gold.documents and predicted.documents and gold.documents != predicted.documents:
        if set(gold.documents) == set(predicted.documents):
            return False
    return not (gold.words and predicted.words) or has_same_tokens(gold, predicted)


def identified(corpus: Corpus) -> Identified:
    def texts() -> list[str] | None:
        return list(map(without_whitespace, corpus.tokens())) if corpus.words else None

    return Identified(corpus.source, given_ids(corpus), texts, corpus.documents)


def has_same_tokens(gold: Corpus, predicted: Corpus) -> bool:
    return gold.words == predicted.words and np.array_equal(gold.offsets, predicted.offsets)


def _is_recut(gold: Corpus, predicted: Corpus) -> bool:
    if not (gold.words and predicted.words) or has_same_tokens(gold, predicted):
        return False
    if not (gold.tokens_given and predicted.tokens_given):
        return True
    if gold.words == predicted.words:
        return False
    if bare_characters(gold)[0] != bare_characters(predicted)[0]:
        return False
    notices.info(
        f"{predicted.source} cuts the same text into other tokens, so its mentions are aligned by "
        "their characters."
    )
    return True


def _check_characters(gold: Corpus, predicted: Corpus) -> None:
    (text, gold_edges), (other, edges) = bare_characters(gold), bare_characters(predicted)
    if text != other:
        pairs = enumerate(zip(text, other, strict=False))
        at = next((i for i, (a, b) in pairs if a != b), min(len(text), len(other)))
        _refuse_tokens(gold, predicted, int(row_of(gold_edges, at)), int(row_of(edges, at)), False)


def _check_sentences(gold: Corpus, predicted: Corpus, allow_different_tokens: bool) -> None:
    size = min(len(gold), len(predicted))
    if predicted.words is None and isinstance(predicted.annotation, SpanTable):
        _check_spans_fit(gold, predicted.part(0, size))
    else:
        _check_tokens(gold.part(0, size), predicted.part(0, size), allow_different_tokens)
    if size < len(gold):
        raise InputError(
            f"{predicted.source} is cut short: it ends after {counted(size, 'sentence')} of "
            f"{len(gold):,}, and the references go on at {_described(gold, gold.offsets[size])}. "
            f"Predict the rest, or score the first ones alone with {setting('limit', size)}."
        )
    if size < len(predicted):
        raise InputError(
            f"The predictions go on at {_described(predicted, predicted.offsets[size])}, but "
            f"{gold.source} ends after {counted(size, 'sentence')}, so {len(predicted) - size:,} "
            f"of their {len(predicted):,} are extra. Check that both are the same split."
        )


def _explained(first_fault: str, gold: Corpus, predicted: Corpus) -> str:
    """What is wrong with the sentences as a whole, of which the first fault is only a sign."""
    has_texts = bool(gold.words and predicted.words)
    if not predicted.offsets[-1]:
        return first_fault
    wanted, found = (_sentence_keys(side, has_texts) for side in (gold, predicted))
    differing = [at for at, keys in enumerate(zip(wanted, found, strict=False)) if ne(*keys)]
    if not differing:
        return first_fault
    at, sizes = differing[0], f"has {counted(len(found), 'sentence')}, and {gold.source}"
    sizes += f" has {len(wanted):,}"
    missing, extra = Counter(wanted) - Counter(found), Counter(found) - Counter(wanted)
    surely = "" if has_texts else "To judge by their lengths, "
    if missing and not extra:
        return (
            f"{predicted.source} {sizes}. {surely}{counted(missing.total(), 'sentence')} "
            f"{'is' if missing.total() == 1 else 'are'} missing, first the one at "
            f"{_described(gold, gold.offsets[at])}. Predict each, even one without a mention."
        )
    if extra and not missing:
        return (
            f"{predicted.source} {sizes}. {surely}{counted(extra.total(), 'sentence')} "
            f"{'is' if extra.total() == 1 else 'are'} extra, first the one at "
            f"{_described(predicted, predicted.offsets[at])}. Remove what the references lack."
        )
    if len(wanted) != len(found):
        return f"{first_fault} {predicted.source} {sizes}."
    if has_texts and not missing:
        return (
            f"{first_fault} Both have the same sentences in another order: sort them, or add ids."
        )
    what = "texts" if has_texts else "lengths"
    share = f"{len(differing):,} of {counted(len(wanted), 'sentence')}"
    return f"{first_fault} The {what} differ in {share}."


def _sentence_keys(corpus: Corpus, has_texts: bool) -> Sequence[object]:
    if not has_texts:
        return list(np.diff(corpus.offsets))
    return [_comparable(without_whitespace(tokens)) for tokens in corpus.tokens()]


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
        if gold.words != predicted.words:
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


def _check_spans_fit(gold: Corpus, predicted: Corpus) -> None:
    spans = predicted.spans
    beyond = np.flatnonzero(spans.end > np.diff(gold.offsets)[spans.sentence])
    if gold.words and len(beyond):
        first = int(gold.offsets[spans.sentence[beyond[0]]])
        raise InputError(
            f"{predicted.source}: the span {tuple(spans.take(beyond[:1]).spans()[0])} lies outside "
            f"the sentence at {_described(gold, first)}. Count tokens, or add each record's text."
        )
