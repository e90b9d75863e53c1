"""seqeval's arguments, translated to spanscore's options, and the warnings that they ask for."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from spanscore.errors import InputError, SpanscoreWarning, counted, listing, warn
from spanscore.scoring.options import Options
from spanscore.scoring.scores import Scores
from spanscore.settings import Kind, Settings, one_of, option

ALL_MEASURES = ("precision", "recall", "f-score")


@dataclass(frozen=True)
class SeqevalOptions(Settings):
    mode: str | None = option(None, one_of(("strict", "default")), "seqeval's mode.")
    sample_weight: None = option(None, Kind("None"), "Refused, since seqeval ignores it.")
    zero_division: object = option(
        None,
        Kind("float | str", form=float),
        "The value of an undefined ratio; 'warn' is 0 with a warning.",
    )
    options: Options = field(default_factory=Options)

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> SeqevalOptions:
        parsed = super().parse(given)
        if parsed.sample_weight is not None:
            raise InputError(
                "sample_weight is not supported. seqeval accepts it and ignores it, so leaving it "
                "out gives the number that seqeval gave."
            )
        options = Options.parse({**given, "zero_division": 0} if parsed.warns else given)
        for name in ("repair", "repair_references") if parsed.mode == "strict" else ():
            if name in options.stated and (value := getattr(options, name)) != "discard":
                raise InputError(
                    f"mode='strict' discards ill-formed mentions, but {name}={value!r} "
                    "says otherwise. Pass one of the two."
                )
            options = options.stating(**{name: "discard"})
        return replace(parsed, options=options)

    @property
    def warns(self) -> bool:
        return self.zero_division == "warn"

    def warn_as_seqeval(
        self, scores: Scores, average: str | None = None, warn_for: Collection[str] | None = None
    ) -> Scores:
        """Gives the warnings that its arguments call for; without `warn_for`, those of a report."""
        if self.mode == "strict" and (lost := scores.repairs["references"]):
            warn(
                f"mode='strict' discarded {counted(lost, 'ill-formed reference mention')}. "
                "Check that the scheme is the one that the references use."
            )
        if self.warns and warn_for is not None:
            _warn_of_undefined(scores, average, warn_for)
        elif self.warns:
            _warn_of_undefined(scores, None if scores.per_type else "micro", ALL_MEASURES)
        return scores


def _warn_of_undefined(scores: Scores, average: str | None, warn_for: Collection[str]) -> None:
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
