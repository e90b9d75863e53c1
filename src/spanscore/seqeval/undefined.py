"""seqeval's warnings about ratios whose denominator is zero."""

from __future__ import annotations

from collections.abc import Collection
from functools import cache

from spanscore.errors import SpanscoreWarning, listing, warn
from spanscore.scoring.scores import Scores

ALL_MEASURES = ("precision", "recall", "f-score")


def warn_of_undefined(scores: Scores, average: str | None, warn_for: Collection[str]) -> None:
    """The messages open with seqeval's words, because programs filter on those too."""
    rows = {"": scores.micro} if average == "micro" else scores.per_type
    unpredicted = [name for name, score in rows.items() if not score.tp + score.partial + score.fp]
    absent = [name for name, score in rows.items() if not score.support]
    verb = " and F-score are" if "f-score" in warn_for else " is"
    cases = [
        ("precision" in warn_for, f"Precision{verb}", "predicted", unpredicted),
        ("recall" in warn_for, f"Recall{verb}", "true", absent),
        (
            tuple(warn_for) == ("f-score",),
            "F-score is",
            "true nor predicted",
            [name for name in absent if name in unpredicted],
        ),
    ]
    for is_wanted, subject, lacking, names in cases:
        if is_wanted and names:
            cause = "due to" if len(rows) == 1 else "in labels with"
            warn(
                f"{subject} ill-defined and being set to 0.0 {cause} no {lacking} samples. "
                "Use `zero_division` parameter to control this behavior."
                + (f" The types: {listing(names)}." if any(names) else ""),
                _category(),
            )


@cache
def _category() -> type[SpanscoreWarning]:
    """Made when a warning is due, since scikit-learn takes a second to import."""
    try:
        from sklearn.exceptions import UndefinedMetricWarning
    except ImportError:
        return SpanscoreWarning
    bases = (SpanscoreWarning, UndefinedMetricWarning)
    return type("UndefinedMetricWarning", bases, {"__module__": __name__})


def __getattr__(name: str) -> type[SpanscoreWarning]:
    """pickle finds a warning's class by its name."""
    if name == "UndefinedMetricWarning":
        return _category()
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
