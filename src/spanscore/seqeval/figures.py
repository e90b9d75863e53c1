"""Scores in the shapes that seqeval's functions return."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from spanscore.annotation.arrays import offsets_of
from spanscore.errors import InputError, choose, quoted, setting
from spanscore.scoring.doubts import warn_of_doubts
from spanscore.scoring.engine import count, read_sides, read_span_sides
from spanscore.scoring.ratios import AVERAGES
from spanscore.scoring.scores import Score, Scores
from spanscore.scoring.tag_input import as_rows, check_lengths
from spanscore.seqeval.arguments import SeqevalOptions
from spanscore.seqeval.reporters import DictReporter, StringReporter
from spanscore.seqeval.scheme import is_custom, strict_spans


@dataclass(frozen=True)
class Figures:
    """The scores of one call, before any warning about them."""

    scores: Scores
    settings: SeqevalOptions

    @classmethod
    def of_tags(cls, y_true: Any, y_pred: Any, **keywords: Any) -> Figures:
        scheme = keywords.get("scheme")
        if keywords.get("mode") == "strict" and is_custom(scheme):
            rows = as_rows(y_true, "references"), as_rows(y_pred, "predictions")
            check_lengths(offsets_of(map(len, rows[0])), offsets_of(map(len, rows[1])))
            spans = (strict_spans(side, keywords["scheme"], keywords["suffix"]) for side in rows)
            return cls.of_spans(*spans, **keywords)
        settings = SeqevalOptions.parse(keywords)
        return cls(Scores(count(*read_sides(y_true, y_pred, settings.options))), settings)

    @classmethod
    def of_spans(cls, references: Any, predictions: Any, /, **keywords: Any) -> Figures:
        settings = SeqevalOptions.parse({**keywords, "scheme": None})
        options = settings.options.only("zero_division")
        return cls(Scores(count(*read_span_sides(references, predictions, options))), settings)

    def averaged(
        self, average: str | None, warn_for: Collection[str], beta: float = 1
    ) -> tuple[Any, Any, Any, Any]:
        """Precision, recall, F-beta and support; without an average, an array of each."""
        if average is not None:
            choose("average", average, AVERAGES)
        if not beta >= 0:
            raise InputError(f"{setting('beta')} must be at least 0, not {quoted(beta)}.")
        scores = self.settings.warn_as_seqeval(warn_of_doubts(self.scores), average, warn_for)
        rows = scores.per_type.values()
        f_scores = np.array([_f_beta(score, beta) for score in rows], float)
        supports = np.array([score.support for score in rows], np.int64)
        if average is None:
            precisions = np.array([score.precision for score in rows], float)
            return precisions, np.array([score.recall for score in rows], float), f_scores, supports
        weights = supports if average == "weighted" else np.ones_like(supports)
        is_pooled = average == "micro" or not weights.any()
        f_score = _f_beta(scores.micro, beta) if is_pooled else np.average(f_scores, None, weights)
        mean = getattr(scores, average)
        precision, recall, f_score = np.array([mean.precision, mean.recall, f_score])
        return precision, recall, f_score, supports.sum()

    def report(self, digits: int, output_dict: bool) -> Any:
        scores = self.settings.warn_as_seqeval(warn_of_doubts(self.scores))
        width = max(digits, *map(len, [*scores.per_type, "weighted avg"]))
        reporter = DictReporter() if output_dict else StringReporter(width=width, digits=digits)
        for name, score in scores.per_type.items():
            reporter.write(name, score.precision, score.recall, score.f1, score.support)
        if scores.per_type:
            reporter.write_blank()
        for name in AVERAGES:
            mean = getattr(scores, name)
            support = scores.micro.support
            reporter.write(f"{name} avg", mean.precision, mean.recall, mean.f1, support)
        reporter.write_blank()
        return reporter.report()


def _f_beta(score: Score, beta: float) -> float:
    if np.isposinf(beta):
        return score.recall
    weight = beta**2
    whole = weight * score.precision + score.recall
    return (1 + weight) * score.precision * score.recall / (whole or 1)
