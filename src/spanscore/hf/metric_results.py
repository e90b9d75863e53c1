"""What each metric module computes, and which options it takes. It does not import `evaluate`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from spanscore.annotation.tags import Tags
from spanscore.errors import InputError
from spanscore.generated.policy import Policy
from spanscore.protocols.in_memory import evaluate_outputs, evaluate_tags
from spanscore.protocols.protocol import PROTOCOLS, ProtocolChoice
from spanscore.scoring.doubts import warn_of_doubts
from spanscore.scoring.engine import count, read_sides, read_span_sides
from spanscore.scoring.options import Options
from spanscore.scoring.positions import count_positions
from spanscore.scoring.ratios import MEASURES
from spanscore.scoring.scores import Scores, evidence_of, ratios_of
from spanscore.seqeval.arguments import SeqevalOptions
from spanscore.settings import Group, Settings, by_name, declared

TAGS, SPANS, TEXTS, TOKENS = "tags", "spans", "texts", "tokens"

Result = dict[str, Any]


@dataclass(frozen=True)
class MetricSettings(Settings):
    seqeval: SeqevalOptions = SeqevalOptions()
    choice: ProtocolChoice = ProtocolChoice()
    policy: Policy = Policy()

    @property
    def options(self) -> Options:
        return self.seqeval.options


@dataclass(frozen=True)
class Definition:
    """`inputs` gives the kind of each input; `compute` takes the settings and those inputs.

    It also gets the `optional` ones, which hold `None` for each sentence where they were left out.
    """

    inputs: Mapping[str, str]
    groups: tuple[Group, ...]
    compute: Callable[..., Result]
    optional: Mapping[str, str] = field(default_factory=dict)

    @property
    def options(self) -> list[str]:
        return [own.keyword for own, _ in declared(self.groups)]

    def parse(self, keywords: Mapping[str, Any]) -> MetricSettings:
        return MetricSettings.parse(by_name(keywords, [own for own, _ in declared(self.groups)]))


def _span_f1(settings: MetricSettings, predictions: Any, references: Any) -> Result:
    scores = settings.seqeval.score(references, predictions)
    return _result(scores, **_overall(scores), overall_accuracy=evidence_of(scores).accuracy)


def _seqeval(settings: MetricSettings, predictions: Any, references: Any) -> Result:
    scores = settings.seqeval.unless_stated(zero_division="warn").score(references, predictions)
    overall = {f"overall_{measure}": getattr(scores.micro, measure) for measure in MEASURES}
    return _with_types(scores, overall | {"overall_accuracy": evidence_of(scores).accuracy})


def _mention_f1(
    settings: MetricSettings, predictions: Any, references: Any, texts: Any = None
) -> Result:
    if texts is not None and all(text is None for text in texts):
        texts = None
    sides = read_span_sides(references, predictions, settings.options, texts)
    scores = warn_of_doubts(Scores(count(*sides)))
    return _result(scores, **_overall(scores))


def _token_f1(settings: MetricSettings, predictions: Any, references: Any) -> Result:
    gold, predicted = read_sides(references, predictions, settings.options)
    assert isinstance(gold.data, Tags)
    counts = count_positions(gold, predicted, gold.data.offsets)
    evidence = replace(
        count(gold, predicted), counts=counts, protocol_settings=(("unit", "token"),)
    )
    scores = warn_of_doubts(Scores(evidence))
    return _result(scores, **_overall(scores))


def _klue_ner(settings: MetricSettings, predictions: Any, references: Any, tokens: Any) -> Result:
    evaluation = evaluate_tags(
        references, predictions, tokens, PROTOCOLS["klue-ner"], settings.options
    )
    scores = evaluation.checked().scores
    return _result(
        scores, entity_macro_f1=scores.macro.f1, entity_micro_f1=scores.f1, **scores.also
    )


def _fine_grained_f1(settings: MetricSettings, predictions: Any, references: Any) -> Result:
    if settings.choice.taxonomy is None:
        raise InputError(
            "fine_grained_f1 needs taxonomy=: 'multiconer2', 'fewnerd', or a mapping of fine to "
            "coarse types."
        )
    evaluation = evaluate_tags(
        references, predictions, None, settings.choice.find(), settings.options
    )
    scores = evaluation.checked().scores
    fine = {"fine_micro_f1": scores.f1, "fine_macro_f1": scores.macro.f1}
    return _result(scores, **fine, **scores.also, **scores.tallies)


def _llm_f1(settings: MetricSettings, predictions: Any, references: Any, tokens: Any) -> Result:
    evaluation = evaluate_outputs(
        references, predictions, tokens, settings.policy, settings.options
    )
    scores = evaluation.checked().scores
    return _result(scores, **_overall(scores), **scores.tallies)


def _overall(scores: Scores) -> Result:
    return {f"overall_{m}": getattr(scores.micro, m) for m in MEASURES} | {
        "macro_f1": scores.macro.f1
    }


def _result(scores: Scores, **figures: Any) -> Result:
    if evidence_of(scores).options.beta != 1:
        figures |= {"overall_f_beta": scores.micro.f_beta, "macro_f_beta": scores.macro.f_beta}
    return _with_types(scores, {**figures, "signature": scores.signature})


def _with_types(scores: Scores, figures: Result) -> Result:
    per_type = {
        # A type may be called 'signature'; its scores must not be lost under that key.
        f"type_{name}" if name in figures else name: ratios_of(scores, score)
        | {"number": score.support}
        for name, score in scores.per_type.items()
    }
    return per_type | figures


_TWO_TAGS, _OPTIONS = {"predictions": TAGS, "references": TAGS}, Options.group()
_OF_TOKENS = _OPTIONS.without("match", "min_overlap", "overlap_of", "repair", "repair_references")
METRICS = {
    "seqeval": Definition(
        _TWO_TAGS, (SeqevalOptions.group(), _OPTIONS.only("suffix", "scheme")), _seqeval
    ),
    "span_f1": Definition(_TWO_TAGS, (SeqevalOptions.group(), _OPTIONS), _span_f1),
    "mention_f1": Definition(
        dict.fromkeys(_TWO_TAGS, SPANS), (_OPTIONS,), _mention_f1, {"texts": TEXTS}
    ),
    "token_f1": Definition(_TWO_TAGS, (_OF_TOKENS,), _token_f1),
    "klue_ner": Definition({**_TWO_TAGS, "tokens": TOKENS}, (_OPTIONS,), _klue_ner),
    "fine_grained_f1": Definition(
        _TWO_TAGS, (ProtocolChoice.group().only("taxonomy"), _OPTIONS), _fine_grained_f1
    ),
    "llm_f1": Definition(
        {"predictions": TEXTS, "references": TAGS, "tokens": TOKENS},
        (Policy.group(), _OPTIONS),
        _llm_f1,
    ),
}
