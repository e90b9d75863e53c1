"""`evaluate`: the only place where paired sides are decoded, counted, checked and sliced."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from spanscore.annotation.corpus import Corpus
from spanscore.annotation.decoding import Decoding
from spanscore.errors import InputError, collecting, listing, quoted, setting, suggestion
from spanscore.evaluation.checks import check
from spanscore.evaluation.paired import Paired, Predictions
from spanscore.evaluation.plan import Plan
from spanscore.evaluation.sides import Sides, reference_mentions
from spanscore.generated.policy import Policy
from spanscore.protocols.protocol import PLAIN, Protocol
from spanscore.scoring.doubts import noting
from spanscore.scoring.engine import count, mentions_of
from spanscore.scoring.evidence import Evidence
from spanscore.scoring.mentions import ComparedMentions
from spanscore.scoring.options import STRING_MATCHES, Options
from spanscore.scoring.scores import Scores, evidence_of
from spanscore.scoring.slices import DOCUMENT, sliced

if TYPE_CHECKING:
    from spanscore.analysis.calibration import Calibration
    from spanscore.analysis.error_analysis import ErrorAnalysis
    from spanscore.analysis.pairing import Pairing
    from spanscore.analysis.redaction import Redaction
    from spanscore.analysis.resampling import Sampling
    from spanscore.evaluation.conventions import Conventions
    from spanscore.evaluation.cross_check import CrossCheck
    from spanscore.generated.output_reader import OutputReader

_NO_FIELDS = (
    "Slices need records with such a field, or documents. A result keeps the fields only if it "
    "was itself scored by one."
)


def evaluate(paired: Paired, plan: Plan, doubts: Iterable[str] = ()) -> Evaluation:
    """`doubts` are those that were warned of on the way here. They become part of the result."""
    with collecting(list(doubts)) as noted:
        if not paired.predictions[0].answers:
            plan.policy.over_outputs(None, paired.predictions[0].corpus.source or "these")
        evaluation = Evaluation.of(paired, plan.protocol, plan.options, plan.policy)
        check(evaluation, plan)
    scores = sliced(noting(evaluation.scores, noted), paired.slices)
    evaluation.scores = evaluation.sliced_by(plan.by, scores)
    return evaluation


@dataclass(eq=False)
class Evaluation(Sides):
    """Decoded sides, and all that follows from them. `reader` read them, if they were generated."""

    paired: Paired
    reader: OutputReader | None = None

    @classmethod
    def of(
        cls,
        paired: Paired,
        protocol: Protocol,
        options: Options,
        policy: Policy = Policy(),
        aggregation: str | None = None,
    ) -> Evaluation:
        """Without checks, for a figure beside the result. `aggregation` is one of the others."""
        reader = None
        if paired.predictions[0].answers:
            from spanscore.generated.output_reader import OutputReader

            reader = OutputReader(policy, options)
        parts = [_decoded(p, protocol, options, reader, aggregation) for p in paired.predictions]
        if len(parts) > 1 and not paired.is_recut:
            parts = [part.without_text() for part in parts]
        gold, predicted = paired.references, _joined(parts, options)
        decoding = predicted.decoding
        if paired.order is not None:
            predicted = predicted.select(paired.order)
        if paired.is_recut:
            from spanscore.evaluation.projection import projected

            predicted = projected(predicted, gold, options)
        if paired.scored is not None:
            gold, predicted = gold.select(paired.scored), predicted.select(paired.scored)
        if decoding:
            predicted = replace(predicted, decoding=decoding)
        return cls(gold, predicted, protocol, options, paired, reader)

    def under(
        self, protocol: Protocol, options: Options, aggregation: str | None = None
    ) -> Evaluation:
        """The same sides with other settings. Generated answers stay as they were placed."""
        if self.reader:
            return replace(self, protocol=protocol, options=options)
        return Evaluation.of(self.paired, protocol, options, aggregation=aggregation)

    @cached_property
    def scores(self) -> Scores:
        """`evaluate` adds the doubts and the slices."""
        evidence = count(*self.sides)
        if self.protocol is not PLAIN:
            from spanscore.protocols.figures import with_figures

            evidence = with_figures(evidence, self.protocol, *self.sides, self.scored_offsets)
        if self.reader:
            evidence = replace(
                evidence,
                reading_settings=self.reader.policy.settings(),
                tallies=(*evidence.tallies, *self.reader.tallies.items()),
            )
        return Scores(self._described(evidence))

    def sliced_by(self, field: str | None, scores: Scores) -> Scores:
        """By a field of the references' records."""
        gold = self.gold
        if field is None:
            return scores
        check_field(field, field_names(gold), gold.source)
        if field == DOCUMENT and gold.documents:
            return sliced(scores, gold.documents, field)
        return sliced(scores, [(fields or {}).get(field) for fields in gold.fields or ()], field)

    @cached_property
    def pairing(self) -> Pairing:
        """The scored mentions, at their places among all tokens."""
        from spanscore.analysis.pairing import Pairing

        mentions = self._mentions
        if self.options.match in STRING_MATCHES:
            pairing = Pairing.by_strings(mentions)
        else:
            pairing = Pairing.of(mentions.references, mentions.predictions)
        gold, predicted = map(self.restored, (pairing.references, pairing.predictions))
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

        whole = self._without_threshold()
        return calibrate(whole._mentions, whole.scores.signature)

    def redaction(
        self,
        scores: Scores,
        sensitive: tuple[str, ...] | None,
        sampling: Sampling,
        hides_text: bool = False,
    ) -> Redaction:
        """`scores` are this evaluation's, with the doubts, documents and slices to keep."""
        from spanscore.analysis.masking import Masking
        from spanscore.analysis.redaction import Redaction

        if (wording := self.gold.wording()) is None:
            raise InputError(
                "Leaks are counted in characters, and there is no text. Pass texts= with character "
                "spans, or else tokens=. A file of references needs its tokens or texts."
            )
        sides = *self.sides, self._without_threshold().sides[1]
        with collecting(apart=True) as doubts:
            gold, masks, candidates = (self.restored(side.mentions()) for side in sides)
            masking = Masking.of(wording, self.gold.ids, gold, masks, candidates, self.ignored())
        # A mask of any type hides, so the doubts about types that do not match fall away.
        evidence = evidence_of(scores)
        untyped = Scores(replace(evidence, options=replace(evidence.options, match="boundary")))
        return Redaction(untyped, sensitive, (masking,), sampling, tuple(doubts), hides_text)

    def without_text(self) -> Evaluation:
        """With the places and types of the mentions, and nothing that was written."""
        gold, predicted = (
            replace(side.without_text(), fields=None) for side in (self.gold, self.predicted)
        )
        sides = self.pairing.references, self.pairing.predictions
        references, predictions = (spans.with_extras(written=None) for spans in sides)
        bare = Evaluation(gold, predicted, self.protocol, self.options, Paired(gold, []))
        bare.pairing = replace(self.pairing, references=references, predictions=predictions)
        return bare

    def conventions(self) -> Conventions:
        from spanscore.evaluation.conventions import under_conventions

        return under_conventions(self)

    def cross_check(self) -> CrossCheck:
        from spanscore.evaluation.cross_check import cross_check

        return cross_check(self)

    @cached_property
    def _mentions(self) -> ComparedMentions:
        return mentions_of(*self.sides)

    def _without_threshold(self) -> Evaluation:
        if self.options.threshold is None:
            return self
        return replace(self, options=self.options.without("threshold"))

    def _described(self, evidence: Evidence) -> Evidence:
        if decoding := self.predicted.decoding:
            evidence = replace(evidence, predictions=decoding)
        documents = self.gold.documents
        return replace(evidence, documents=tuple(documents)) if documents else evidence


def field_names(corpus: Corpus) -> set[str]:
    names = {name for fields in corpus.fields or () for name in fields or ()}
    return names | {DOCUMENT} if corpus.documents else names


def check_field(field: str | None, known: Collection[str], source: str, advice: str = "") -> None:
    if field is not None and field not in known:
        choices = f"Give {setting('by')} one of: {listing(sorted(known), 30)}."
        raise InputError(
            f"{source} has no field {quoted(field)}.{suggestion(field, known)} "
            + (advice or (choices if known else _NO_FIELDS))
        )


def _decoded(
    part: Predictions,
    protocol: Protocol,
    options: Options,
    reader: OutputReader | None,
    aggregation: str | None,
) -> Corpus:
    if reader and part.answers:
        asked, replies = part.answers
        mentions = reader.read(asked, replies, reference_mentions(asked, protocol, options))
        return replace(part.corpus, annotation=mentions)
    if part.on_text or aggregation:
        from spanscore.evaluation.predictions import decode_on_text

        return decode_on_text(part, options, aggregation)
    return part.corpus


def _joined(parts: list[Corpus], options: Options) -> Corpus:
    whole = Corpus.join(parts)
    if decodings := [part.decoding for part in parts if part.decoding]:
        return replace(whole, decoding=Decoding.join(decodings, "predictions", options.repair))
    return whole
