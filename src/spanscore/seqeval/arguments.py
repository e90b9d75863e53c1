"""seqeval's arguments, translated to spanscore's options."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from spanscore.errors import InputError, choose, counted, warn
from spanscore.scoring.engine import score
from spanscore.scoring.scores import Scores

SEQEVAL_OPTION_NAMES = ("mode", "sample_weight")


def translate(given: Mapping[str, Any]) -> dict[str, Any]:
    options = dict(given)
    if options.pop("sample_weight", None) is not None:
        raise InputError(
            "sample_weight is not supported. seqeval accepts it and ignores it, so leaving it out "
            "gives the number that seqeval gave."
        )
    if (mode := options.pop("mode", None)) is not None and mode != "default":
        choose("mode", mode, ["strict", "default"])
        for name in ("repair", "repair_references"):
            if options.get(name) not in (None, "discard"):
                raise InputError(
                    f"mode='strict' discards ill-formed mentions, but {name}={options[name]!r} "
                    "says otherwise. Pass one of the two."
                )
            options[name] = "discard"
    if options.get("zero_division") == "warn":
        options["zero_division"] = 0.0
    return options


def score_like_seqeval(references: Any, predictions: Any, given: Mapping[str, Any]) -> Scores:
    scores = score(references=references, predictions=predictions, **translate(given))
    return warn_like_seqeval(scores, given)


def warn_like_seqeval(scores: Scores, given: Mapping[str, Any]) -> Scores:
    if given.get("mode") == "strict" and (lost := scores.repairs["references"]):
        warn(
            f"mode='strict' discarded {counted(lost, 'ill-formed reference mention')}. "
            "Check that the scheme is the one that the references use."
        )
    micro = scores.micro
    if given.get("zero_division") == "warn" and not (micro.support and micro.tp + micro.fp):
        side = "predictions" if micro.support else "references"
        warn(f"The {side} have no mentions, so a ratio is undefined and counts as 0.")
    return scores
