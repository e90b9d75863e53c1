"""References and predictions side by side, as far as they can be read without any option."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from spanscore.annotation.arrays import Array
from spanscore.annotation.corpus import Corpus
from spanscore.annotation.tags import Tags

if TYPE_CHECKING:
    from spanscore.generated.replies import Reply


class TaggedTexts(NamedTuple):
    """Tags on stretches of each text. `extents` has the start and end of each tag's stretch."""

    texts: list[str]
    tags: Tags
    extents: Array


class Answers(NamedTuple):
    """A reply for each sentence of `asked`."""

    asked: Corpus
    replies: Sequence[Reply]


@dataclass(frozen=True, eq=False)
class Predictions:
    """Those for some sentences. `corpus` has the sentences with their tags or spans.

    What `on_text` and `answers` add depends on the options, so only an evaluation decodes them.
    `aggregations` holds what a tagger would have predicted with each of its other ones.
    """

    corpus: Corpus
    on_text: TaggedTexts | None = None
    answers: Answers | None = None
    aggregations: Mapping[str, TaggedTexts] = field(default_factory=dict)

    @property
    def is_decoded(self) -> bool:
        return not (self.on_text or self.answers or self.aggregations)


@dataclass(frozen=True, eq=False)
class Paired:
    """`predictions` are consecutive parts.

    `order` has the predicted sentence for each reference, if they are not in step. With
    `is_recut`, the predictions cut the same text into other tokens or sentences. `scored` lists
    the references to score, if not all are. `slices` has a value per sentence, if they came apart.
    """

    references: Corpus
    predictions: Sequence[Predictions]
    order: list[int] | None = None
    is_recut: bool = False
    scored: list[int] | None = None
    slices: object = None

    @property
    def aggregations(self) -> list[str]:
        """Those that every sentence has."""
        first, *others = (part.aggregations for part in self.predictions)
        return [name for name in first if all(name in other for other in others)]
