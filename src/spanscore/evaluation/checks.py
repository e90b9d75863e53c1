"""Everything about an evaluation that is refused or doubted, whichever way its sides came."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from spanscore.annotation.corpus import Corpus
from spanscore.annotation.decoding import SPANS
from spanscore.errors import listing, setting, warn
from spanscore.evaluation.sense import check_sense
from spanscore.scoring.doubts import names_nothing, warn_of_doubts, warn_of_unmatched
from spanscore.scoring.evidence import Evidence
from spanscore.scoring.scores import Scores, evidence_of
from spanscore.scoring.span_input import warn_of_edges
from spanscore.scoring.tag_input import scored_positions

if TYPE_CHECKING:
    from spanscore.evaluation.evaluation import Evaluation
    from spanscore.evaluation.plan import Plan, SystemFacts


def check(evaluation: Evaluation, plan: Plan) -> None:
    gold = evaluation.gold
    check_counts(evaluation.scores, plan, gold)
    if not gold.offsets[-1] and gold.texts is None:  # spans alone, which may count characters
        warn_of_edges(gold.spans, evaluation.predicted.spans, plan.options)
    if evaluation.reader:
        evaluation.reader.warn_of_format()


def check_counts(scores: Scores, plan: Plan, gold: Corpus | None = None) -> None:
    """What the counts alone can show. Data that was counted in parts has no `gold` to look at."""
    protocol, options, system = plan.protocol, plan.options, plan.system
    evidence = evidence_of(warn_of_doubts(scores))
    is_generated = bool(evidence.reading_settings)
    check_sense(scores, are_types_matched=bool(system.only_model or system.only_data))
    if protocol.taxonomy or protocol.shows:
        from spanscore.protocols.figures import check_input

        check_input(protocol, evidence, gold)
    if evidence.views and (evidence.predictions.scheme != SPANS or is_generated):
        gapped, total = scores.discontinuous["mentions"].micro.support, scores.micro.support
        warn_of_reach(gapped, total, "Generated answers" if is_generated else "Tags")
    if options.ignored_tags:
        _check_ignored(evidence, gold)
    if options.prediction_map and not is_generated:
        _check_prediction_map(evidence, system)
    if system.only_model or system.only_data:
        _check_unmatched(evidence, system)
    if options.least_threshold is not None and options.least_threshold < system.least_confidence:
        warn(
            f"This run holds no prediction below a confidence of {system.least_confidence:g}. "
            "Run the model again with the lower threshold."
        )


def warn_of_reach(gapped: int, total: int, form: str) -> None:
    warn(
        f"{gapped:,} of {total:,} references are discontinuous. {form} cannot hold them, so an "
        "exact match is out of this system's reach there. They still count as references."
    )


def _check_ignored(evidence: Evidence, gold: Corpus | None) -> None:
    def acts(tag: int | str) -> bool:
        if gold is None or (tags := gold.tags) is None:
            return evidence.has_ignored and gold is None
        return scored_positions(tags, replace(evidence.options, ignore=(tag,))) is not None

    if absent := [tag for tag in evidence.options.ignored_tags if not acts(tag)]:
        are_spans = evidence.references.scheme == SPANS
        reason = "the references are spans" if are_spans else "no reference has that tag"
        warn(
            f"{setting('ignore')} names {listing(map(repr, absent))}, which left out nothing: "
            f"{reason}. To leave out a type, use {setting('exclude_types')}."
        )


def _check_prediction_map(evidence: Evidence, system: SystemFacts) -> None:
    known, mapped = evidence.predictions.types | system.types, dict(evidence.options.prediction_map)
    if evidence.predictions.types and known.isdisjoint(mapped):
        warn(names_nothing("prediction_map", mapped, evidence.predictions.types))


def _check_unmatched(evidence: Evidence, system: SystemFacts) -> None:
    """Of the types without a partner, those that the present options still score on one side."""
    scored_type = evidence.options.scored_type
    gold, predicted = evidence.scored_types()
    warn_of_unmatched(
        system.dataset,
        [n for n in system.only_model if scored_type(n, True) == n and n not in gold],
        [n for n in system.only_data if scored_type(n, False) == n and n not in predicted],
    )
