"""seqeval's arguments, translated to spanscore's options."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from spanscore.errors import InputError, counted, warn
from spanscore.scoring.options import Options
from spanscore.scoring.scores import Scores
from spanscore.seqeval.undefined import ALL_MEASURES, warn_of_undefined
from spanscore.settings import Kind, Settings, one_of, option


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
            warn_of_undefined(scores, average, warn_for)
        elif self.warns:
            warn_of_undefined(scores, None if scores.per_type else "micro", ALL_MEASURES)
        return scores
