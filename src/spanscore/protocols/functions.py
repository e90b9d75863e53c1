"""The public functions that analyse or compare predictions held in Python."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from spanscore.analysis.calibration import Calibration
from spanscore.analysis.comparison import Comparison, compare_scores
from spanscore.analysis.error_analysis import ErrorAnalysis
from spanscore.errors import InputError, collecting, setting
from spanscore.generated.policy import Policy
from spanscore.protocols.in_memory import evaluate, evaluate_outputs
from spanscore.protocols.protocol import ProtocolChoice
from spanscore.scoring.doubts import keeping_doubts, noting
from spanscore.scoring.options import STRING_MATCHES, Options
from spanscore.scoring.scores import Scores, scores_of
from spanscore.scoring.slices import sliced
from spanscore.scoring.tag_input import as_builtin
from spanscore.settings import takes

if TYPE_CHECKING:
    from spanscore._keywords import CalibrationKeywords, GeneratedKeywords, ScoreKeywords, Unpack


@takes(Policy.group(), Options.group(), ProtocolChoice.group())
@keeping_doubts
def score_generated(
    *,
    references: Any,
    predictions: Any,
    tokens: Any,
    by: Any = None,
    **options: Unpack[GeneratedKeywords],
) -> Scores:
    """Score generated text, one string per sentence, against reference tags or spans.

    `tokens` holds the tokens of each sentence that the model was asked about.
    `by` is as in `score`.
    """
    settings = Policy.parse(options), Options.parse(options), ProtocolChoice.parse(options).find()
    return sliced(evaluate_outputs(references, predictions, tokens, *settings).checked().scores, by)


@takes(Options.group(), ProtocolChoice.group())
def analyze_errors(
    *,
    references: Any,
    predictions: Any,
    tokens: Any = None,
    texts: Any = None,
    training_mentions: Iterable[str] | None = None,
    **options: Unpack[ScoreKeywords],
) -> ErrorAnalysis:
    """Sort every mention into a kind of error. Either side may be tags or spans.

    With `tokens`, or the `texts` of character spans, it lists the most frequent errors. With
    `training_mentions` too, which are the mentions' texts, it scores seen and unseen mentions.
    """
    parsed, protocol = Options.parse(options), ProtocolChoice.parse(options).find()
    if parsed.match not in STRING_MATCHES:
        parsed.refuse(["match"], "kinds of error start from exact matches or equal strings")
    known = None
    if training_mentions is not None:
        if tokens is None and texts is None:
            raise InputError("training_mentions needs tokens= or texts=, to look the mentions up.")
        known = set(as_builtin(training_mentions))
    return evaluate(references, predictions, tokens, texts, protocol, parsed).errors(known)


@takes(Options.group().without("threshold"), ProtocolChoice.group())
def calibration(
    *,
    references: Any,
    predictions: Any,
    tokens: Any = None,
    texts: Any = None,
    **options: Unpack[CalibrationKeywords],
) -> Calibration:
    """The precision-recall curve, the best threshold, and how far confidences can be trusted.

    The predictions are spans that each have a `confidence` or `score`; the references are spans
    or tags. A threshold that is chosen on the scored data flatters it.
    """
    settings = ProtocolChoice.parse(options).find(), Options.parse(options)
    return evaluate(references, predictions, tokens, texts, *settings).checked().calibration()


@takes(Options.group(), ProtocolChoice.group())
def compare(
    *,
    references: Any = None,
    predictions: Mapping[str, Any],
    resamples: int = 10_000,
    seed: int = 0,
    documents: Iterable[Any] | None = None,
    by: Any = None,
    tokens: Any = None,
    texts: Any = None,
    **options: Unpack[ScoreKeywords],
) -> Comparison:
    """Compare two or more systems, given by name as tags, spans, `Scores` or runs.

    Tags and spans need `references`, and for string matches `tokens` or `texts`. Tests and
    intervals come from `resamples` draws with `seed`. With an id per sentence in `documents`,
    whole documents are resampled; runs bring their own. With a value per sentence in `by`, or the
    name of a field of the runs' records, each slice is compared too.
    """
    if not isinstance(predictions, Mapping) or len(predictions) < 2:
        raise InputError("predictions must name two or more systems, as in {'a': ..., 'b': ...}.")
    references, tokens, texts, by = (
        list(data) if isinstance(data, Iterator) else data
        for data in (references, tokens, texts, by)
    )
    parsed, choice = Options.parse(options), ProtocolChoice.parse(options)

    def scored(system: Any) -> Scores:
        if (scores := scores_of(system)) is None:
            if references is None:
                raise InputError("tags and spans need references=.")
            evaluation = evaluate(references, system, tokens, texts, choice.find(), parsed)
            return evaluation.checked().scores
        if stated := parsed.stated | choice.stated:
            raise InputError(f"it is already scored, so {setting(min(stated))} cannot apply.")
        return scores

    systems = {}
    for name, system in predictions.items():
        if documents is None:
            documents = getattr(system, "documents", None)
        try:
            with collecting() as doubts:
                scores = noting(scored(system), doubts)
            if isinstance(by, str) and hasattr(system, "_sliced_by"):
                systems[str(name)] = system._sliced_by(by)
            else:
                systems[str(name)] = sliced(scores, by)
        except InputError as error:
            raise InputError(f"System {name!r}: {error}") from None
    return compare_scores(systems, resamples, seed, documents)
