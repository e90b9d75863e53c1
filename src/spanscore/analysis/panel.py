"""Several annotators' mentions over the same sentences, and their vote on each mention."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from spanscore.analysis.pairing import is_among
from spanscore.annotation.arrays import Array
from spanscore.annotation.corpus import Corpus
from spanscore.annotation.review import Excerpt, Question
from spanscore.annotation.span_table import SpanTable, overlaid


class Annotator(NamedTuple):
    """`seen` says for each sentence whether they saw it. In the others they are missing."""

    mentions: SpanTable
    seen: Array

    def within(self, sentences: Array) -> SpanTable:
        """Their mentions in the sentences that a mask selects."""
        mentions = self.mentions
        return mentions if sentences.all() else mentions.take(sentences[mentions.sentence])


@dataclass(frozen=True, eq=False)
class Panel:
    """`corpus` has every sentence that anybody saw. All mentions are numbered by the same types."""

    corpus: Corpus
    annotators: Mapping[str, Annotator]
    repairs: Mapping[str, int] = field(default_factory=dict)  # each one's ill-formed mentions

    @classmethod
    def of(cls, corpus: Corpus, annotators: Mapping[str, Annotator]) -> Panel:
        types = tuple(sorted({name for one in annotators.values() for name in one.mentions.types}))
        renumbered = {
            name: Annotator(mentions.over(types), seen)
            for name, (mentions, seen) in annotators.items()
        }
        return cls(corpus, renumbered)

    @property
    def types(self) -> tuple[str, ...]:
        return next(iter(self.annotators.values())).mentions.types

    @cached_property
    def readers(self) -> Array:
        """How many annotators saw each sentence."""
        return np.asarray(np.sum([seen for _, seen in self.annotators.values()], axis=0))

    def pairs(self) -> Iterator[tuple[str, str, Array]]:
        """Each two annotators who have a sentence in common, with a mask of those sentences."""
        for (a, first), (b, second) in combinations(self.annotators.items(), 2):
            if (both := first.seen & second.seen).any():
                yield a, b, both

    @cached_property
    def vote(self) -> Vote:
        tables = [mentions for mentions, _ in self.annotators.values()]
        proposed = overlaid(tables).with_extras(confidence=None, kind=None).normalised()
        votes = np.sum([is_among(proposed, table) for table in tables], axis=0)
        share = votes / self.readers[proposed.sentence]
        return Vote(*map(proposed.take, (share == 1, share > 0.5, share <= 0.5)))

    def without_unanimous(self) -> Panel:
        contested = {
            name: Annotator(mentions.take(~is_among(mentions, self.vote.unanimous)), seen)
            for name, (mentions, seen) in self.annotators.items()
        }
        return Panel(self.corpus, contested)

    def merged(self) -> Corpus:
        """The sentences with the majority's mentions."""
        return replace(self.corpus, annotation=self.vote.majority)

    def disputes(self) -> list[Question]:
        """The sentences with a mention that has no majority, each with everybody's version."""
        excerpt = Excerpt(self.corpus, np.unique(self.vote.disputed.sentence).tolist())
        majority = excerpt.in_characters(self.vote.majority)
        rows = {name: excerpt.in_characters(one.mentions) for name, one in self.annotators.items()}
        questions = []
        for at, (index, place) in enumerate(zip(excerpt.sentences, excerpt.places(), strict=True)):
            versions = {
                name: rows[name][at] for name, one in self.annotators.items() if one.seen[index]
            }
            about = index, excerpt.ids[at], excerpt.texts[at]
            questions.append(Question(*about, majority[at], versions, {"place": place}))
        return questions


class Vote(NamedTuple):
    """The mentions of all, of more than half, and of at most half of those who saw a sentence."""

    unanimous: SpanTable
    majority: SpanTable
    disputed: SpanTable
