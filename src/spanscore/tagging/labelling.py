"""The labels that a model is trained on: IOB2 ids on its subwords, window by window."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from spanscore.annotation.characters import trim
from spanscore.annotation.corpus import Corpus
from spanscore.annotation.decoding import decode_leniently
from spanscore.annotation.encoding import encode, iob2_labels
from spanscore.annotation.spans import Span
from spanscore.annotation.tags import Tags
from spanscore.errors import warn
from spanscore.tagging.label_set import LabelSet
from spanscore.tagging.subwords import Encoded, Subwords, Window

UNLABELLED = -100

# A few mentions inside words, such as "Obama" in "Obamas", do not outweigh what words give.
_RARE = 0.05


@dataclass(frozen=True)
class Labelled:
    """Sentences with a label per unit. `misfits` counts the mentions that cut a subword."""

    encoded: Sequence[Encoded]
    labels: list[list[int]]
    misfits: int = 0

    def under(self, labels: LabelSet) -> Labelled:
        """With the ids and the scheme of a model that has its own labels for these types."""
        names = iob2_labels(labels.types)
        tags = Tags.from_rows([[names[n] for n in row if n != UNLABELLED] for row in self.labels])
        tags = encode(decode_leniently(tags, "labels"), tags.offsets, labels.scheme)
        table = {tag_id: labels.id_of(tags.names[tag_id]) for tag_id in tags.used()}
        ids = map(table.__getitem__, tags.ids.tolist())
        rows = [[n if n == UNLABELLED else next(ids) for n in row] for row in self.labels]
        return replace(self, labels=rows)

    def windows(self, subwords: Subwords) -> Iterator[tuple[int, Window, list[int]]]:
        """Each window with its sentence and a label per id. A unit is labelled in exactly one."""
        for index, (encoded, unit_labels) in enumerate(zip(self.encoded, self.labels, strict=True)):
            for window in subwords.windows(encoded):
                labels = [UNLABELLED] * len(window.ids)
                for unit, head in enumerate(window.heads, window.first_unit):
                    labels[head] = unit_labels[unit]
                yield index, window, labels

    def warn_of_misfits(self, mentions: int) -> None:
        if self.misfits:
            warn(
                f"{self.misfits:,} of the {mentions:,} training mentions begin or end inside a "
                "subword, so this model cannot mark them exactly. They are trained on as the "
                "subwords that they touch."
            )


def label_units(
    corpus: Corpus,
    encoded: Sequence[Encoded],
    types: tuple[str, ...],
    aggregation: str | None = None,
    only_first: bool = False,
) -> Labelled:
    """The corpus's mentions must be flat, and the ids follow `iob2_labels(types)`.

    On tokens, a unit takes the tag of its first token. On a text, subwords are labelled by
    their offsets, in the way that `aggregation` will read them. `only_first` leaves all but each
    word's first unlabelled.
    """
    if not encoded or encoded[0].text is None:
        tag_ids = encode(corpus.spans.over(types), corpus.offsets).ids.tolist()
        rows = zip(corpus.offsets.tolist(), encoded, strict=False)
        return Labelled(encoded, [[tag_ids[at + n] for n, _ in row.ranges] for at, row in rows])
    begins = {name: 1 + 2 * index for index, name in enumerate(types)}
    labels, misfits = [], 0
    for sentence, mentions in zip(encoded, corpus.in_characters(corpus.spans), strict=True):
        row, edges = [0] * len(sentence.heads), _Edges(sentence, "simple")
        for mention in mentions:
            misfits += not edges.fits(mention)
            first, stop = edges.touched(mention)
            while first < stop and row[first]:
                first += 1  # it shares a subword with the mention before
            if first < stop:
                begin = begins[mention.label]
                row[first:stop] = [begin, *[begin + 1] * (stop - first - 1)]
        for first, stop in pairwise([*(sentence.words or ()), len(row)]):
            if aggregation in ("average", "max"):  # each subword votes on the word's label
                row[first + 1 : stop] = [row[first]] * (stop - first - 1)
            elif only_first:
                row[first + 1 : stop] = [UNLABELLED] * (stop - first - 1)
        labels.append(row)
    return Labelled(encoded, labels, misfits)


def fitting_aggregation(corpus: Corpus, encoded: Sequence[Encoded]) -> str:
    """`first`, unless mentions often end inside words, as in Korean. Only `simple` finds those."""
    inside = 0
    for sentence, mentions in zip(encoded, corpus.in_characters(corpus.spans), strict=True):
        subwords, words = _Edges(sentence, "simple"), _Edges(sentence, "first")
        inside += sum(subwords.fits(mention) and not words.fits(mention) for mention in mentions)
    return "simple" if inside > _RARE * len(corpus.spans) else "first"


class _Edges:
    """Where the words or subwords of a text begin and end, without whitespace."""

    def __init__(self, encoded: Encoded, aggregation: str) -> None:
        blanks = encoded.blanks if aggregation == "simple" else ()
        trimmed = [trim(encoded.text or "", *extent) for extent in encoded.extents(aggregation)]
        self._units = [n for n, (a, b) in enumerate(trimmed) if a < b and n not in blanks]
        self._starts, self._ends = ([trimmed[n][side] for n in self._units] for side in (0, 1))

    def _range(self, mention: Span) -> tuple[int, int]:
        return bisect_right(self._ends, mention.start), bisect_left(self._starts, mention.end) - 1

    def touched(self, mention: Span) -> tuple[int, int]:
        first, last = self._range(mention)
        return (self._units[first], self._units[last] + 1) if first <= last else (0, 0)

    def fits(self, mention: Span) -> bool:
        first, last = self._range(mention)
        return first <= last and (self._starts[first], self._ends[last]) == mention[:2]
