"""Applies a protocol to references and predictions over the same tokens."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from spanscore.annotation.arrays import Array
from spanscore.annotation.corpus import Corpus
from spanscore.annotation.spans import SpanTable, share_types
from spanscore.errors import InputError
from spanscore.protocols import figures
from spanscore.protocols.protocol import Protocol
from spanscore.scoring.doubts import warn_of_doubts
from spanscore.scoring.engine import Annotation, count, mentions_of, read_sides
from spanscore.scoring.evidence import Evidence, Side
from spanscore.scoring.matching import pair_equal, unpaired
from spanscore.scoring.mentions import ComparedMentions
from spanscore.scoring.options import STRING_MATCHES, Options
from spanscore.scoring.scores import Scores, evidence_of
from spanscore.scoring.tag_input import scored_positions
from spanscore.scoring.text_input import warn_of_edges

if TYPE_CHECKING:
    from spanscore.analysis.calibration import Calibration
    from spanscore.analysis.error_analysis import ErrorAnalysis
    from spanscore.analysis.pairing import Pairing
    from spanscore.generated.output_reader import OutputReader


class Variants(NamedTuple):
    """Tags on a text become spans as they are read, so another repair must read them again.

    `under` does that, and for one of the stored `aggregations` if it is given one.
    """

    aggregations: Callable[[], list[str]]
    under: Callable[[Protocol, Options, str | None], Evaluation]


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Two sides under a protocol. `reader` is the one that read them, if they were generated."""

    gold: Corpus
    predicted: Corpus
    protocol: Protocol
    options: Options
    reader: OutputReader | None = None
    variants: Variants | None = None

    @cached_property
    def scores(self) -> Scores:
        gold, predicted = self.sides
        sides: list[Side] = []
        tallies: dict[str, int] = {}
        if "character" in self.protocol.shows:
            sides += figures.character_figures(gold, predicted, self.scored_offsets)
        if "token" in self.protocol.shows:
            sides.append(figures.token_figure(gold, predicted, self.scored_offsets))
        if self.protocol.taxonomy and self.protocol.level == "fine":
            coarse, tallies = figures.coarse_figures(gold, predicted, self.protocol.taxonomy)
            sides += coarse
        if self.protocol.misc == "left-out":
            written = gold.decoded()[0]
            kept = written.renamed(lambda name: self.protocol.scored_name(name) and name)
            tallies["misc_references_left_out"] = len(written) - len(kept)
        evidence: Evidence = replace(
            count(gold, predicted),
            protocol=self.protocol.name,
            main_average=self.protocol.main_average,
            protocol_settings=self.protocol.settings(),
            reading_settings=self.reader.policy.settings() if self.reader else (),
            sides=tuple(sides),
            tallies=tuple({**tallies, **(self.reader.tallies if self.reader else {})}.items()),
        )
        return Scores(
            replace(evidence, predictions=self.predicted.decoding or evidence.predictions)
        )

    def checked(self) -> Evaluation:
        """Score, and warn of what is doubtful about the whole."""
        scores = warn_of_doubts(self.scores)
        gold, predicted = self.gold, self.predicted
        if not gold.offsets[-1] and gold.texts is None:  # spans alone, which may count characters
            warn_of_edges(gold.spans, predicted.spans, self.options)
        if self.reader:
            self.reader.warn_of_format()
        if self.protocol.taxonomy:
            readings = (evidence_of(scores).references, evidence_of(scores).predictions)
            types = [
                {name for name in map(side.scored_type, reading.types) if name is not None}
                for side, reading in zip(self.sides, readings, strict=True)
            ]
            figures.check_taxonomy(self.protocol.taxonomy, *types)
            figures.warn_of_unusual_types(self.protocol.taxonomy, types[0] | types[1])
        if "character" in self.protocol.shows and gold.words:
            figures.warn_of_words(self.protocol.name, gold.words.strings())
        return self

    @cached_property
    def pairing(self) -> Pairing:
        """The scored mentions, at their places among all tokens."""
        from spanscore.analysis.pairing import Pairing

        mentions = self._mentions
        if self.options.match in STRING_MATCHES:
            pairing = Pairing.by_strings(mentions)
        else:
            pairing = Pairing.of(mentions.references, mentions.predictions)
        gold, predicted = map(self._restored, (pairing.references, pairing.predictions))
        return replace(pairing, references=gold, predictions=predicted)

    def errors(self, training_mentions: Collection[str] | None = None) -> ErrorAnalysis:
        from spanscore.analysis.error_analysis import analyse

        mentions = self._mentions
        match, strings = self.options.match if mentions.strings else "exact", mentions.strings
        if strings is None and self.gold.words is None and (wording := self.gold.wording()):
            strings = wording.strings(mentions.references), wording.strings(mentions.predictions)
        texts = None if strings is None else [[text or "" for text in side] for side in strings]
        return analyse(self.pairing, self.gold, training_mentions, texts, match)

    def calibration(self) -> Calibration:
        """Over all predictions, whatever the threshold is."""
        from spanscore.analysis.calibration import calibrate

        whole = self
        if self.options.threshold is not None:
            whole = replace(self, options=self.options.without("threshold"))
        return calibrate(whole._mentions, whole.scores.signature)

    @cached_property
    def _mentions(self) -> ComparedMentions:
        return mentions_of(*self.sides)

    def as_written(self) -> tuple[SpanTable, SpanTable]:
        """Both sides' mentions after repairs, with their types as the input has them."""
        gold, predicted = (self._restored(side.decoded()[0]).normalised() for side in self.sides)
        return gold, predicted

    @cached_property
    def scored_offsets(self) -> Array:
        offsets = self.gold.offsets
        return offsets if self._kept is None else np.searchsorted(self._kept, offsets)

    @cached_property
    def sides(self) -> tuple[Annotation, Annotation]:
        """Both sides without the positions that the protocol or `ignore` removes."""
        wording = self.gold.wording() if self.options.needs_text else None
        if wording and self._kept is not None:
            wording = wording.keep(self._kept)
        gold, predicted = (replace(side, wording=wording) for side in self._read_sides())
        return replace(gold, has_ignored=self._kept is not None), predicted

    def _read_sides(self) -> tuple[Annotation, Annotation]:
        gold, options = self.gold, self.options
        if self.protocol.removes_spaces and gold.tags is None:
            gold = replace(gold, annotation=gold.iob2())
        gold_tags, tags = gold.tags, self.predicted.tags
        if self._kept is not None:
            gold_tags, tags = (
                gold_tags and gold_tags.keep(self._kept),
                tags and tags.keep(self._kept),
            )
        if gold_tags and tags:
            return read_sides(gold_tags, tags, options)
        return (
            Annotation.of(gold_tags or gold.spans, "references", options),
            Annotation.of(tags or self._moved(self.predicted.spans), "predictions", options),
        )

    @cached_property
    def _kept(self) -> Array | None:
        tags = self.gold.tags
        kept = scored_positions(tags, self.options) if tags else None
        if not self.protocol.removes_spaces:
            return kept
        if self.gold.words is None and self.gold.offsets[-1]:
            raise InputError(f"{self.protocol.name} removes spaces, so it needs the tokens too.")
        solid = _solid_positions(self.gold)
        return solid if kept is None else np.intersect1d(solid, kept)

    def _moved(self, spans: SpanTable) -> SpanTable:
        if self._kept is None:
            return spans
        discards = self.protocol.removes_spaces and self.options.repair_references == "discard"
        if discards and len(spans):
            # A reference that begins on a space is discarded, and so is its exact prediction.
            gold = self.gold.spans
            lost = gold.take(~np.isin(self.gold.offsets[gold.sentence] + gold.start, self._kept))
            _, twins = pair_equal(*share_types(lost, spans), typed=False)
            spans = spans.take(unpaired(len(spans), twins))
        return _on_positions(spans, self.gold.offsets, self._kept)

    def _restored(self, spans: SpanTable) -> SpanTable:
        if self._kept is None or not len(self._kept):
            return spans
        scored, origin = self.scored_offsets[spans.sentence], self.gold.offsets[spans.sentence]
        has_extent = spans.start < spans.end
        start = self._kept.take(scored + spans.start, mode="clip") - origin
        end = self._kept.take(scored + spans.end - 1, mode="clip") + 1 - origin
        return replace(spans, start=start * has_extent, end=end * has_extent)


def reference_mentions(gold: Corpus, protocol: Protocol, options: Options) -> SpanTable:
    """The mentions that the references have under a protocol, with their types as written."""
    nothing = Corpus("", gold.offsets, SpanTable.from_rows([[]] * len(gold)))
    plain = replace(options, match="exact", min_overlap=0.0, is_flat=False)  # these read the text
    return Evaluation(gold, nothing, protocol, plain).as_written()[0]


def without_spaces(chunks: Iterator[Corpus]) -> Iterator[Corpus]:
    """For references whose predictions came without the spaces that the protocol removes."""
    return (chunk.keep(_solid_positions(chunk)) for chunk in chunks)


def has_spaces(corpus: Corpus) -> bool:
    return len(_solid_positions(corpus)) < int(corpus.offsets[-1])


def _solid_positions(corpus: Corpus) -> Array:
    words = corpus.words.strings() if corpus.words else []
    return np.flatnonzero(np.fromiter(map(bool, map(str.strip, words)), bool, len(words)))


def _on_positions(spans: SpanTable, offsets: Array, kept: Array) -> SpanTable:
    """Spans over the kept positions. One with none of them left stays a false positive."""
    origin = offsets[spans.sentence]
    first = np.searchsorted(kept, origin)
    start, end = (np.searchsorted(kept, origin + edge) - first for edge in (spans.start, spans.end))
    loose = np.where((start == end) | (spans.loose > 0), np.arange(1, len(spans) + 1), 0)
    return replace(spans, start=start, end=end, loose=loose).normalised()
