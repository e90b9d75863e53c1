"""Both sides on the positions that are scored: those that `ignore` and the protocol leave."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from spanscore.annotation.arrays import Array, row_of
from spanscore.annotation.corpus import Corpus
from spanscore.annotation.span_table import SpanTable, share_types
from spanscore.annotation.tags import Tags
from spanscore.errors import InputError, setting
from spanscore.protocols.protocol import Protocol
from spanscore.scoring.engine import Annotation, read_sides
from spanscore.scoring.matching import pair_equal, unpaired
from spanscore.scoring.options import Options
from spanscore.scoring.tag_input import scored_positions


@dataclass(eq=False)
class Sides:
    """References and predictions over the same tokens, under a protocol."""

    gold: Corpus
    predicted: Corpus
    protocol: Protocol
    options: Options

    @cached_property
    def sides(self) -> tuple[Annotation, Annotation]:
        gold_tags, tags = self.gold.tags, self.predicted.tags
        if gold_tags and tags and not (self.protocol.removes_spaces or self.options.needs_text):
            return read_sides(gold_tags, tags, self.options)  # most input, and so the short way
        wording = self.gold.wording() if self.options.needs_text else None
        if wording and self._kept is not None:
            wording = wording.keep(self._kept)
        gold, predicted = (replace(side, wording=wording) for side in self._read(gold_tags, tags))
        return replace(gold, has_ignored=self._kept is not None), predicted

    @cached_property
    def scored_offsets(self) -> Array:
        offsets = self.gold.offsets
        return offsets if self._kept is None else np.searchsorted(self._kept, offsets)

    def as_written(self) -> tuple[SpanTable, SpanTable]:
        """Both sides' mentions after repairs, with their types as the input has them."""
        gold, predicted = (self.restored(side.decoded()[0]).normalised() for side in self.sides)
        return gold, predicted

    def ignored(self) -> SpanTable:
        """Each token that is not scored, as a span."""
        offsets = self.gold.offsets
        if self._kept is None:
            return SpanTable.blank(len(self.gold))
        positions = np.setdiff1d(np.arange(offsets[-1]), self._kept, assume_unique=True)
        sentence = row_of(offsets, positions)
        start, zeros = positions - offsets[sentence], np.zeros_like(positions)
        return SpanTable(len(self.gold), ("ignored",), sentence, start, start + 1, zeros, zeros)

    def restored(self, spans: SpanTable) -> SpanTable:
        """From the scored positions back to their places among all tokens."""
        return spans if self._kept is None or not len(self._kept) else spans.moved(self._restored)

    def _restored(self, spans: SpanTable) -> SpanTable:
        assert self._kept is not None
        scored, origin = self.scored_offsets[spans.sentence], self.gold.offsets[spans.sentence]
        has_extent = spans.start < spans.end
        start = self._kept.take(scored + spans.start, mode="clip") - origin
        end = self._kept.take(scored + spans.end - 1, mode="clip") + 1 - origin
        return replace(spans, start=start * has_extent, end=end * has_extent)

    def _read(self, gold_tags: Tags | None, tags: Tags | None) -> tuple[Annotation, Annotation]:
        if self.protocol.removes_spaces and gold_tags is None:
            if self.gold.spans.has_gaps:
                raise InputError(
                    f"{self.protocol.name} scores tags, which cannot hold the discontinuous "
                    f"mentions of {self.gold.source}. Choose another {setting('protocol')}."
                )
            gold_tags = replace(self.gold, annotation=self.gold.iob2()).tags
        if self._kept is not None:
            gold_tags = gold_tags and gold_tags.keep(self._kept)
            tags = tags and tags.keep(self._kept)
        if gold_tags and tags:
            return read_sides(gold_tags, tags, self.options)
        return (
            Annotation.of(gold_tags or self.gold.spans, "references", self.options),
            Annotation.of(tags or self._moved(self.predicted.spans), "predictions", self.options),
        )

    @cached_property
    def _kept(self) -> Array | None:
        tags = self.gold.tags
        kept = scored_positions(tags, self.options) if tags else None
        if not self.protocol.removes_spaces:
            return kept
        if self.gold.words is None and self.gold.offsets[-1]:
            raise InputError(f"{self.protocol.name} removes spaces, so it needs the tokens too.")
        filled = filled_positions(self.gold)
        return filled if kept is None else np.intersect1d(filled, kept)

    def _moved(self, spans: SpanTable) -> SpanTable:
        """Onto the kept positions. A span with none of them left stays a false positive."""
        kept, offsets = self._kept, self.gold.offsets
        if kept is None:
            return spans
        discards = self.protocol.removes_spaces and self.options.repair_references == "discard"
        if discards and len(spans):
            # A reference that begins on a space is discarded, and so is its exact prediction.
            gold = self.gold.spans
            lost = gold.take(~np.isin(offsets[gold.sentence] + gold.start, kept))
            _, twins = pair_equal(*share_types(lost, spans), typed=False)
            spans = spans.take(unpaired(len(spans), twins))
        return spans.moved(self._on_kept).normalised()

    def _on_kept(self, spans: SpanTable) -> SpanTable:
        kept, origin = self._kept, self.gold.offsets[spans.sentence]
        assert kept is not None
        first = np.searchsorted(kept, origin)
        start, end = (np.searchsorted(kept, origin + at) - first for at in (spans.start, spans.end))
        loose = np.where((start == end) | (spans.loose > 0), np.arange(1, len(spans) + 1), 0)
        return replace(spans, start=start, end=end, loose=loose)


def reference_mentions(gold: Corpus, protocol: Protocol, options: Options) -> SpanTable:
    """The mentions that the references have under a protocol, with their types as written."""
    nothing = Corpus("", gold.offsets, SpanTable.blank(len(gold)))
    plain = replace(options, match="exact", min_overlap=0.0, is_flat=False)  # these read the text
    return Sides(gold, nothing, protocol, plain).as_written()[0]


def filled_positions(corpus: Corpus) -> Array:
    """Those of the tokens that are more than whitespace."""
    words = corpus.words.strings() if corpus.words else []
    return np.flatnonzero(np.fromiter(map(bool, map(str.strip, words)), bool, len(words)))
