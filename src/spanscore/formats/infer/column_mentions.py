"""What a column of tags marks, in just enough detail to tell how two columns are related."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from spanscore.annotation.arrays import Array
from spanscore.annotation.corpus import Corpus
from spanscore.annotation.decoding import decode_leniently
from spanscore.annotation.schemes import BARE, is_padding, split_tag
from spanscore.annotation.span_table import SpanTable
from spanscore.annotation.tags import Tags
from spanscore.formats.columns.layout import BLANKS

_AS_IOBES = {BARE: "I", "M": "I", "L": "E", "U": "S"}
_CORE_PHRASES = {"NP", "VP", "NC", "VC"}
_PHRASES = _CORE_PHRASES | {
    "PP",
    "PC",
    "ADJP",
    "ADVP",
    "SBAR",
    "PRT",
    "CONJP",
    "INTJ",
    "LST",
    "UCP",
}
# Real layers have a few slips, such as a mention that is entered twice.
_NEARLY_ALL = 0.9


def are_chunk_tags(values: Iterable[str]) -> bool:
    """Whether tags such as `B-NP` mark phrases, as the third column of CoNLL-2003 does."""
    types: Counter[str] = Counter()
    for value, count in Counter(values).items():
        letter, name = split_tag(value)
        types[name] += count * (letter not in ("O", BARE))
    phrases = sum(types[name] for name in _PHRASES)
    return any(types[name] for name in _CORE_PHRASES) and phrases >= _NEARLY_ALL * types.total()


@dataclass(frozen=True, eq=False)
class ColumnMentions:
    """Positions count through all of the file's `tokens`."""

    tokens: int
    start: Array
    end: Array
    type: Array

    @classmethod
    def of_tags(cls, tags: Tags, labels: Mapping[int, str]) -> ColumnMentions:
        """Whatever is not a tag counts as outside: it is refused only if the column is read."""
        known = {
            f"{prefix}{key}": name for key, name in labels.items() for prefix in ("", "LABEL_")
        }

        def regular(name: object) -> str:
            text = "".join(known.get(str(name).strip(), str(name)).split())
            letter, kind = split_tag(text)
            is_outside = letter == "O" or text in (*BLANKS, "0", "-100") or is_padding(text)
            return "O" if is_outside else f"{_AS_IOBES.get(letter, letter)}-{kind}"

        tags = replace(tags, names=tuple(map(regular, tags.names)))
        return cls._of(decode_leniently(tags, "tags", "IOBES"), tags.offsets)

    @classmethod
    def of_corpus(cls, corpus: Corpus) -> ColumnMentions:
        tags = corpus.tags
        return cls.of_tags(tags, {}) if tags else cls._of(corpus.spans, corpus.offsets)

    @classmethod
    def _of(cls, spans: SpanTable, offsets: Array) -> ColumnMentions:
        origin = offsets[spans.sentence]
        types = np.array(["".join(name.split()) for name in spans.types], object)
        return cls(int(offsets[-1]), origin + spans.start, origin + spans.end, types[spans.type])

    def __len__(self) -> int:
        return len(self.start)

    @cached_property
    def types(self) -> frozenset[str]:
        return frozenset(self.type.tolist())

    def copies(self, whole: ColumnMentions) -> bool:
        """Whether these are those of `whole`, which may go on further or have other tokens."""
        if self.tokens != whole.tokens and np.array_equal(self.type, whole.type):
            return bool(len(self))
        kept = whole.start < self.tokens
        sides = (self.start, whole.start), (self.end, whole.end), (self.type, whole.type)
        return bool(len(self)) and all(np.array_equal(part, other[kept]) for part, other in sides)

    def has_other_types(self, other: ColumnMentions) -> bool:
        return 2 * sum(map(other.types.__contains__, self.type.tolist())) < len(self)

    def relation(self, other: ColumnMentions) -> Relation:
        before = np.searchsorted(other.start, self.start, "right") - 1
        after = np.searchsorted(other.start, self.start)
        ends = np.append(other.end, -1)
        inside = ends[before] >= self.end
        around = (ends[after] <= self.end) & (after < len(other))
        level = inside & around
        equal = self.type[level] == other.type[after[level]]
        counts = inside | around, (inside | around) & ~level, equal
        return Relation(*(np.count_nonzero(found) / max(len(self), 1) for found in counts))


@dataclass(frozen=True)
class Relation:
    """The shares of a column's mentions that nest with another's, do so strictly, or equal them."""

    nested: float
    strictly: float
    equal: float

    @property
    def is_distinct(self) -> bool:
        return self.equal <= 1 - _NEARLY_ALL

    @property
    def is_layer(self) -> bool:
        return self.is_distinct and self.nested >= _NEARLY_ALL


def is_inner_layer(later: ColumnMentions, earlier: ColumnMentions) -> bool:
    """As GermEval's second column is, whose mentions often have the extent of the outer one."""
    relation = later.relation(earlier)
    is_sparser = len(later) < len(earlier) or relation.strictly >= 0.5
    return relation.nested >= _NEARLY_ALL and relation.equal < 0.5 and is_sparser


def are_layers(columns: Sequence[ColumnMentions]) -> bool:
    """Whether each column nests with the one before, or at least all thin out to an empty one."""
    for earlier, later in pairwise(columns):
        relation = later.relation(earlier)
        thins_out = not len(columns[-1]) and len(later) <= len(earlier) and relation.is_distinct
        if not (thins_out or (relation.is_layer and relation.strictly >= 0.5)):
            return False
    return True
