"""Both sides' mentions, in the terms in which a match compares them."""

from __future__ import annotations

import re
import string
from dataclasses import dataclass, replace

import numpy as np

from spanscore.annotation.arrays import Array, run_starts, sort_keys
from spanscore.annotation.span_table import SpanTable, share_types
from spanscore.annotation.wording import Wording
from spanscore.errors import InputError, setting
from spanscore.scoring.options import STRING_MATCHES, Options

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLES = re.compile(r"\b(?:a|an|the)\b")

Strings = list[str | None]


@dataclass(frozen=True, eq=False)
class ComparedMentions:
    """The mentions that count. `compared` has the same rows, where the match needs them.

    That is over characters for a share of raw text. For a string match, each distinct string is
    one position, and `strings` has the rows' texts.
    """

    references: SpanTable
    predictions: SpanTable
    options: Options
    compared: tuple[SpanTable, SpanTable]
    strings: tuple[Strings, Strings] | None = None

    @classmethod
    def of(
        cls, gold: SpanTable, predicted: SpanTable, options: Options, wording: Wording | None
    ) -> ComparedMentions:
        gold, predicted = compared = share_types(gold, predicted)
        if options.match in STRING_MATCHES:
            return _by_strings(gold, predicted, options, wording)
        if options.min_overlap and wording and wording.is_raw:
            compared = wording.in_characters(gold), wording.in_characters(predicted)
        return cls(gold, predicted, options, compared)


def _lowered(text: str) -> str:
    return " ".join(text.lower().split())


def _normalised(text: str) -> str:
    """UniversalNER's form of a string, which is SQuAD's."""
    return " ".join(_ARTICLES.sub(" ", text.lower().translate(_NO_PUNCTUATION)).split())


def _by_strings(
    gold: SpanTable, predicted: SpanTable, options: Options, wording: Wording | None
) -> ComparedMentions:
    if wording is None:
        raise InputError(
            f"{setting('match', options.match)} compares the mentions' text, and there is none. "
            "Pass tokens= to spanscore.score, or texts= with character spans. A file of "
            "references needs its tokens or texts."
        )
    is_set = options.match == "string-set"
    form = _normalised if is_set else _lowered
    numbers: dict[object, int] = {}
    sides = []
    for spans in (gold, predicted):
        spans, strings = _as_written(spans, wording)
        rows = np.arange(len(spans))
        if spans is not gold and options.drops_absent_strings:
            rows = _present(spans, strings, wording)
        keys = (object() if text is None else form(text) for text in strings)
        ids = np.fromiter((numbers.setdefault(key, len(numbers)) for key in keys), np.int64)
        compared = replace(spans, start=ids, end=ids + 1, loose=np.zeros_like(ids))
        compared = compared.with_extras(fragments=None, extent=None)
        if is_set:
            rows = rows[_distinct(compared.take(rows))]
        sides.append((spans.take(rows), compared.take(rows), [strings[r] for r in rows.tolist()]))
    first, second = sides
    return ComparedMentions(
        first[0], second[0], options, (first[1], second[1]), (first[2], second[2])
    )


def _as_written(spans: SpanTable, wording: Wording) -> tuple[SpanTable, Strings]:
    """A generated mention has a row for each time that the model wrote it, in its own words."""
    strings = wording.strings(spans)
    if "written" not in spans.extras:
        return spans, strings
    pairs = zip(spans.extras["written"], strings, strict=True)
    written = [times or (text,) for times, text in pairs]
    rows = np.repeat(np.arange(len(spans)), np.fromiter(map(len, written), np.int64))
    return spans.take(rows), [text for times in written for text in times]


def _present(spans: SpanTable, strings: Strings, wording: Wording) -> Array:
    texts = list(map(_lowered, wording.texts))
    pairs = zip(spans.sentence.tolist(), strings, strict=True)
    return np.flatnonzero([text is None or _lowered(text) in texts[at] for at, text in pairs])


def _distinct(compared: SpanTable) -> Array:
    """The surest row of each string, per sentence and type."""
    keys = sort_keys(compared.sentence, compared.type, compared.start)
    doubt = np.zeros(len(keys)) if compared.confidence is None else -compared.confidence
    order = np.lexsort((doubt, keys))
    return np.sort(order[run_starts(keys[order])])
