"""What each metric module computes, and which options it takes. It does not import `evaluate`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from spanscore.annotation.tags import Tags
from spanscore.errors import InputError
from spanscore.generated.output_reader import POLICY_OPTION_NAMES
from spanscore.protocols.in_memory import evaluate_tags, score_generated
from spanscore.protocols.protocol import find_protocol
from spanscore.scoring.doubts import warn_of_doubts
from spanscore.scoring.engine import count, read_sides, score_spans
from spanscore.scoring.options import OPTION_NAMES, Options
from spanscore.scoring.positions import count_positions
from spanscore.scoring.ratios import MEASURES
from spanscore.scoring.scores import Scores
from spanscore.seqeval.arguments import SEQEVAL_OPTION_NAMES, score_like_seqeval

TAGS, SPANS, TEXTS, TOKENS = "tags", "spans", "texts", "tokens"

Result = dict[str, Any]


@dataclass(frozen=True)
class Definition:
    """`inputs` gives the kind of each input; `compute` takes the options and those inputs."""

    inputs: Mapping[str, str]
    options: tuple[str, ...]
    compute: Callable[..., Result]


def _span_f1(options: Result, predictions: Any, references: Any) -> Result:
    scores = score_like_seqeval(references, predictions, options)
    return _result(scores, **_overall(scores), overall_accuracy=scores._evidence.accuracy)


def _mention_f1(options: Result, predictions: Any, references: Any) -> Result:
    scores = score_spans(references=references, predictions=predictions, **options)
    return _result(scores, **_overall(scores))


def _token_f1(options: Result, predictions: Any, references: Any) -> Result:
    gold, predicted = read_sides(references, predictions, Options.parse(options))
    assert isinstance(gold.data, Tags)
    counts = count_positions(gold, predicted, gold.data.offsets)
    evidence = replace(
        count(gold, predicted), counts=counts, protocol_settings=(("unit", "token"),)
    )
    scores = warn_of_doubts(Scores(evidence))
    return _result(scores, **_overall(scores))


def _klue_ner(options: Result, predictions: Any, references: Any, tokens: Any) -> Result:
    protocol = find_protocol("klue-ner")
    scores = evaluate_tags(references, predictions, tokens, protocol, options).checked().scores
    return _result(
        scores, entity_macro_f1=scores.macro.f1, entity_micro_f1=scores.f1, **scores.also
    )


def _fine_grained_f1(options: Result, predictions: Any, references: Any) -> Result:
    given = dict(options)
    if (taxonomy := given.pop("taxonomy", None)) is None:
        raise InputError(
            "fine_grained_f1 needs taxonomy=: 'multiconer2', 'fewnerd', or a mapping of fine to "
            "coarse types."
        )
    protocol = find_protocol(taxonomy=taxonomy)
    scores = evaluate_tags(references, predictions, None, protocol, given).checked().scores
    fine = {"fine_micro_f1": scores.f1, "fine_macro_f1": scores.macro.f1}
    return _result(scores, **fine, **scores.also, **scores.tallies)


def _llm_f1(options: Result, predictions: Any, references: Any, tokens: Any) -> Result:
    scores = score_generated(
        references=references, predictions=predictions, tokens=tokens, **options
    )
    return _result(scores, **_overall(scores), **scores.tallies)


def _overall(scores: Scores) -> Result:
    return {f"overall_{m}": getattr(scores.micro, m) for m in MEASURES} | {
        "macro_f1": scores.macro.f1
    }


def _result(scores: Scores, **figures: Any) -> Result:
    figures["signature"] = scores.signature
    per_type = {
        # A type may be called 'signature'; its scores must not be lost under that key.
        f"type_{name}" if name in figures else name: {m: getattr(score, m) for m in MEASURES}
        | {"number": score.support}
        for name, score in scores.per_type.items()
    }
    return per_type | figures


def _without(*names: str) -> tuple[str, ...]:
    return tuple(name for name in OPTION_NAMES if name not in names)


_TWO_TAGS = {"predictions": TAGS, "references": TAGS}
METRICS = {
    "span_f1": Definition(_TWO_TAGS, (*OPTION_NAMES, *SEQEVAL_OPTION_NAMES), _span_f1),
    "mention_f1": Definition(dict.fromkeys(_TWO_TAGS, SPANS), OPTION_NAMES, _mention_f1),
    "token_f1": Definition(_TWO_TAGS, _without("match", "repair", "repair_references"), _token_f1),
    "klue_ner": Definition({**_TWO_TAGS, "tokens": TOKENS}, OPTION_NAMES, _klue_ner),
    "fine_grained_f1": Definition(_TWO_TAGS, (*OPTION_NAMES, "taxonomy"), _fine_grained_f1),
    "llm_f1": Definition(
        {"predictions": TEXTS, "references": TAGS, "tokens": TOKENS},
        (*OPTION_NAMES, *POLICY_OPTION_NAMES),
        _llm_f1,
    ),
}
