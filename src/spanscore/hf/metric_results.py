"""What each metric module computes, and which options it takes. It does not import `evaluate`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from spanscore.analysis.resampling import Sampling
from spanscore.errors import InputError, setting
from spanscore.evaluation.evaluation import Evaluation, evaluate
from spanscore.evaluation.lists import load_answers, load_spans, load_tags
from spanscore.evaluation.masks import ANY_TYPE, MASKING, load_masks
from spanscore.evaluation.paired import Paired
from spanscore.evaluation.plan import Plan, sensitive_option
from spanscore.generated.policy import Policy
from spanscore.protocols.protocol import PROTOCOLS, Protocol, ProtocolChoice
from spanscore.scoring.options import Options
from spanscore.scoring.ratios import MEASURES
from spanscore.scoring.scores import Scores, discontinuous_metrics, evidence_of, ratios_of
from spanscore.seqeval.arguments import SeqevalOptions
from spanscore.settings import Group, Settings, by_name, declared

TAGS, SPANS, TEXTS, TOKENS = "tags", "spans", "texts", "tokens"

Result = dict[str, Any]

_LOADERS: Mapping[str, Callable[..., Paired]] = {
    TAGS: load_tags,
    SPANS: load_spans,
    TEXTS: load_answers,
}


@dataclass(frozen=True)
class MetricSettings(Settings):
    sensitive: tuple[str, ...] | None = sensitive_option()
    seqeval: SeqevalOptions = SeqevalOptions()
    choice: ProtocolChoice = ProtocolChoice()
    policy: Policy = Policy()


@dataclass(frozen=True)
class Definition:
    """`inputs` gives the kind of each input, and `result` the module's dictionary.

    The `optional` inputs hold `None` for each sentence where they were left out. `load` reads
    the inputs, if not by their kind, and `fixed` are options that the user cannot set.
    """

    inputs: Mapping[str, str]
    groups: tuple[Group, ...]
    result: Callable[[Evaluation, MetricSettings], Result]
    optional: Mapping[str, str] = field(default_factory=dict)
    protocol: Protocol | None = None
    load: Callable[..., Paired] | None = None
    fixed: Mapping[str, str] = field(default_factory=dict)

    @property
    def all_inputs(self) -> dict[str, str]:
        return {**self.inputs, **self.optional}

    @property
    def options(self) -> list[str]:
        return [option.keyword for option, _ in declared(self.groups)]

    def parse(self, keywords: Mapping[str, Any]) -> MetricSettings:
        given = by_name(keywords, [option for option, _ in declared(self.groups)])
        return MetricSettings.parse({**given, **self.fixed})

    def evaluate(
        self, settings: MetricSettings, references: Any, predictions: Any, **text: Any
    ) -> Evaluation:
        """`text` has the tokens or the texts."""
        protocol = self.protocol or settings.choice.find()
        plan = Plan(protocol, settings.seqeval.options, settings.policy)
        given = {
            name: rows for name, rows in text.items() if any(row is not None for row in rows or ())
        }
        load = self.load or _LOADERS[self.inputs["predictions"]]
        return evaluate(load(references, predictions, plan, **given), plan)

    def compute(self, settings: MetricSettings, **inputs: Any) -> Result:
        return self.result(self.evaluate(settings, **inputs), settings)


def _span_f1(evaluation: Evaluation, settings: MetricSettings) -> Result:
    scores = settings.seqeval.warn_as_seqeval(evaluation.scores)
    return _result(scores, **_overall(scores), overall_accuracy=evidence_of(scores).accuracy)


def _seqeval(evaluation: Evaluation, settings: MetricSettings) -> Result:
    scores = settings.seqeval.unless_stated(zero_division="warn").warn_as_seqeval(evaluation.scores)
    overall = {f"overall_{measure}": getattr(scores.micro, measure) for measure in MEASURES}
    return _with_types(scores, overall | {"overall_accuracy": evidence_of(scores).accuracy})


def _overall_f1(evaluation: Evaluation, settings: MetricSettings) -> Result:
    return _result(evaluation.scores, **_overall(evaluation.scores), **evaluation.scores.tallies)


def _klue_ner(evaluation: Evaluation, settings: MetricSettings) -> Result:
    scores = evaluation.scores
    entities = {"entity_macro_f1": scores.macro.f1, "entity_micro_f1": scores.f1}
    return _result(scores, **entities, **scores.also)


def _fine_grained_f1(evaluation: Evaluation, settings: MetricSettings) -> Result:
    if settings.choice.taxonomy is None:
        raise InputError(
            f"fine_grained_f1 needs {setting('taxonomy')}: 'multiconer2', 'fewnerd', or a mapping "
            "of fine to coarse types."
        )
    scores = evaluation.scores
    fine = {"fine_micro_f1": scores.f1, "fine_macro_f1": scores.macro.f1}
    return _result(scores, **fine, **scores.also, **scores.tallies)


def _redaction(evaluation: Evaluation, settings: MetricSettings) -> Result:
    from spanscore.analysis.redaction import warn_of_leaks

    leaks = evaluation.redaction(evaluation.scores, settings.sensitive, Sampling(resamples=0))
    return warn_of_leaks(leaks).to_dict()


def _overall(scores: Scores) -> Result:
    overall = {f"overall_{measure}": getattr(scores.micro, measure) for measure in MEASURES}
    return {**overall, "macro_f1": scores.macro.f1, **discontinuous_metrics(scores)}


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
        dict.fromkeys(_TWO_TAGS, SPANS), (_OPTIONS,), _overall_f1, {"texts": TEXTS}
    ),
    "redaction": Definition(
        {**dict.fromkeys(_TWO_TAGS, SPANS), "texts": TEXTS},
        (MetricSettings.group(), MASKING),
        _redaction,
        {"documents": TEXTS},
        load=load_masks,
        fixed=ANY_TYPE,
    ),
    "token_f1": Definition(_TWO_TAGS, (_OF_TOKENS,), _overall_f1, protocol=Protocol(unit="token")),
    "klue_ner": Definition(
        {**_TWO_TAGS, "tokens": TOKENS}, (_OPTIONS,), _klue_ner, protocol=PROTOCOLS["klue-ner"]
    ),
    "fine_grained_f1": Definition(
        _TWO_TAGS, (ProtocolChoice.group().only("taxonomy"), _OPTIONS), _fine_grained_f1
    ),
    "llm_f1": Definition(
        {"predictions": TEXTS, "references": TAGS, "tokens": TOKENS},
        (Policy.group(), _OPTIONS),
        _overall_f1,
    ),
}
