"""Scoring tags and spans: the path that every function, metric module and command takes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from spanscore.annotation.arrays import looked_up
from spanscore.annotation.decoding import SPANS, Decoding, decode
from spanscore.annotation.schemes import Alphabet, read_alphabet
from spanscore.annotation.span_table import SpanTable
from spanscore.annotation.tags import Tags
from spanscore.annotation.wording import Wording
from spanscore.scoring.counts import count_matches, count_views
from spanscore.scoring.evidence import Evidence
from spanscore.scoring.mentions import ComparedMentions
from spanscore.scoring.options import Options
from spanscore.scoring.selection import selected
from spanscore.scoring.signature import sentence_digests
from spanscore.scoring.span_input import read_span_pair
from spanscore.scoring.tag_input import NamedTags, read_tag_pair, read_tags

# Decoding this many tokens at a time bounds memory and keeps the arrays in cache.
_CHUNK_TOKENS = 2**18


@dataclass(frozen=True, eq=False)
class Annotation:
    """One side, ready to count: spans, or tags with their meaning.

    `wording` is the text under its positions, where that is known and the options need it.
    """

    side: str
    options: Options
    data: SpanTable | Tags
    alphabet: Alphabet | None = None
    wording: Wording | None = None
    has_ignored: bool = False

    @classmethod
    def of_tags(cls, named: NamedTags, side: str, options: Options) -> Annotation:
        scheme = options.scheme if side == "predictions" else options.scheme_references
        alphabet = read_alphabet(named.tags, side, scheme, options.suffix, named.declared)
        return cls(side, options, named.tags, alphabet, has_ignored=named.has_ignored)

    @classmethod
    def of(cls, data: Tags | SpanTable, side: str, options: Options) -> Annotation:
        """One side by itself, with all of its positions."""
        if isinstance(data, SpanTable):
            return cls(side, options, data)
        return cls.of_tags(read_tags(data, side, options), side, options)

    def decoded(self, first: int = 0, stop: int | None = None) -> tuple[SpanTable, Decoding]:
        """The mentions of a range of sentences, with their types as written."""
        part = self.data.part(first, self.data.size if stop is None else stop)
        if isinstance(part, SpanTable):
            return part, Decoding(SPANS, part.used_types())
        assert self.alphabet is not None
        predicted = self.side == "predictions"
        repair = self.options.repair if predicted else self.options.repair_references
        return decode(part, self.alphabet, self.side, repair)

    def scored_type(self, name: str) -> str | None:
        return self.options.scored_type(name, self.side == "predictions")

    def mentions(self) -> SpanTable:
        """The mentions that are scored, after repairs, maps, filters and the threshold."""
        return self.scored(self.decoded()[0])

    def scored(self, decoded: SpanTable) -> SpanTable:
        spans = decoded.renamed(self.scored_type) if self.options.changes_types else decoded
        return selected(spans, self.options, self.wording) if self.side == "predictions" else spans

    @property
    def is_cut(self) -> bool:
        """Whether a threshold may leave out mentions that the tags still show."""
        return self.side == "predictions" and bool(self.options.threshold)

    def scored_tags(self) -> list[tuple[str, str] | None]:
        """The letter and scored type of each tag id, or `None` where it counts as outside."""
        assert self.alphabet is not None
        types = self.alphabet.types
        names = [*(map(self.scored_type, types) if self.options.changes_types else types), None]
        return [
            None if (name := names[type_id]) is None else (letter, name)
            for letter, type_id in zip(
                self.alphabet.letters, self.alphabet.type.tolist(), strict=True
            )
        ]


def read_sides(
    references: Any, predictions: Any, options: Options
) -> tuple[Annotation, Annotation]:
    gold, predicted = read_tag_pair(references, predictions, options)
    return (
        Annotation.of_tags(gold, "references", options),
        Annotation.of_tags(predicted, "predictions", options),
    )


def read_span_sides(
    references: Any, predictions: Any, options: Options
) -> tuple[Annotation, Annotation]:
    gold, predicted, _ = read_span_pair(references, predictions, options)
    return Annotation("references", options, gold), Annotation("predictions", options, predicted)


def mentions_of(gold: Annotation, predicted: Annotation) -> ComparedMentions:
    gold.options.check_match()
    return ComparedMentions.of(gold.mentions(), predicted.mentions(), gold.options, gold.wording)


def count(gold: Annotation, predicted: Annotation) -> Evidence:
    """Match two sides of equal shape."""
    gold.options.check_match()
    has_tags = gold.alphabet and predicted.alphabet and not predicted.is_cut
    tag_codes = shared_tag_codes(gold, predicted) if has_tags else None
    count_range = partial(_count_range, gold, predicted, tag_codes)
    # Texts, and the messages about confidences, go by a sentence's index in the whole.
    is_whole = gold.wording is not None or predicted.is_cut
    ranges = [(0, gold.data.size)] if is_whole else _ranges(gold, predicted)
    return Evidence.join([count_range(first, stop) for first, stop in ranges])


def shared_tag_codes(
    gold: Annotation, predicted: Annotation
) -> tuple[list[tuple[str, str] | None], list[int], list[int]]:
    """The distinct scored tags, with outside first, and each side's ids as indices into them."""
    sides = gold.scored_tags(), predicted.scored_tags()
    distinct = list(dict.fromkeys([None, *sides[0], *sides[1]]))
    code = {tag: index for index, tag in enumerate(distinct)}
    first, second = ([code[tag] for tag in side] for side in sides)
    return distinct, first, second


def _ranges(*sides: Annotation) -> Iterator[tuple[int, int]]:
    size = sides[0].data.size
    edges = {0, size}
    for side in sides:
        if isinstance(side.data, Tags) and len(side.data.ids) > _CHUNK_TOKENS:
            marks = np.arange(_CHUNK_TOKENS, len(side.data.ids), _CHUNK_TOKENS)
            edges.update(np.searchsorted(side.data.offsets, marks).tolist())
    return pairwise(sorted(edges))


def _count_range(
    gold: Annotation,
    predicted: Annotation,
    tag_codes: tuple[Any, list[int], list[int]] | None,
    first: int,
    stop: int,
) -> Evidence:
    gold_spans, gold_reading = gold.decoded(first, stop)
    predicted_spans, predicted_reading = predicted.decoded(first, stop)
    scored = gold.scored(gold_spans), predicted.scored(predicted_spans)
    mentions = ComparedMentions.of(*scored, gold.options, gold.wording)
    counts, tokens, equal_tags = count_matches(mentions), 0, 0
    if tag_codes and isinstance(gold.data, Tags) and isinstance(predicted.data, Tags):
        positions = slice(gold.data.offsets[first], gold.data.offsets[stop])
        gold_codes = looked_up(tag_codes[1], gold.data.ids[positions])
        equal = gold_codes == looked_up(tag_codes[2], predicted.data.ids[positions])
        tokens, equal_tags = len(equal), int(np.count_nonzero(equal))
    digests = sentence_digests(gold_spans)
    readings = gold_reading, predicted_reading
    return Evidence(
        gold.options,
        counts,
        digests,
        *readings,
        tokens,
        equal_tags,
        has_ignored=gold.has_ignored,
        views=count_views(mentions, counts),
    )
