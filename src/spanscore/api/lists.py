"""The public functions that score or analyse predictions held in Python."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from spanscore.annotation.arrays import as_builtin
from spanscore.api.arguments import SpanRows, TagRows, Texts, TokenRows, Values
from spanscore.errors import InputError, collecting
from spanscore.evaluation.evaluation import Evaluation, evaluate
from spanscore.evaluation.lists import load_answers, load_lists, load_spans, load_tags
from spanscore.evaluation.paired import Paired
from spanscore.evaluation.plan import Plan, ScoringSettings, resolve
from spanscore.generated.policy import Policy
from spanscore.protocols.protocol import ProtocolChoice
from spanscore.scoring.options import STRING_MATCHES, Options
from spanscore.scoring.scores import Scores
from spanscore.settings import takes

if TYPE_CHECKING:
    from spanscore._keywords import CalibrationKeywords, GeneratedKeywords, ScoreKeywords, Unpack
    from spanscore.analysis.calibration import Calibration
    from spanscore.analysis.error_analysis import ErrorAnalysis

_WITHOUT_OPTIONS = Plan()


@takes(Options.group(), ProtocolChoice.group())
def score(
    *,
    references: TagRows,
    predictions: TagRows,
    tokens: TokenRows | None = None,
    by: Values | None = None,
    **options: Unpack[ScoreKeywords],
) -> Scores:
    """Score predicted tags against reference tags.

    Args:
        references: A list of tags per sentence, in lists, arrays, tensors or `datasets` columns.
            Tags are strings, or ids with `labels`.
        predictions: The same for the predictions, with one tag for each reference tag.
        tokens: Each sentence's tokens. String matches and protocols that read the text need them.
        by: A value per sentence, such as its genre. The result then has `slices`.

    Returns:
        The scores, overall and per type.

    Example:
        >>> scores = spanscore.score(
        ...     references=[["B-PER", "I-PER", "O", "B-LOC"]],
        ...     predictions=[["B-PER", "I-PER", "O", "B-ORG"]],
        ... )
        >>> scores.f1, scores.per_type["PER"].recall
        (0.5, 1.0)
    """
    return evaluate_lists(load_tags, references, predictions, options, by, tokens=tokens).scores


@takes(Options.group(), ProtocolChoice.group())
def score_spans(
    *,
    references: SpanRows,
    predictions: SpanRows,
    texts: Texts | None = None,
    tokens: TokenRows | None = None,
    by: Values | None = None,
    **options: Unpack[ScoreKeywords],
) -> Scores:
    """Score predicted spans against reference spans.

    Options that are about tags must keep their defaults.

    Args:
        references: A list of spans per sentence or document. A span is `(start, end, label)` or a
            mapping with those keys. It is half-open, and spans may nest.
        predictions: The same for the predictions, which may have a `confidence`.
        texts: The texts that character spans count. With them, whitespace at a span's edges is
            trimmed, and strings can be matched.
        tokens: The tokens that token spans count.
        by: A value per sentence. The result then has `slices`.

    Returns:
        The scores, overall and per type.

    Example:
        >>> spanscore.score_spans(
        ...     references=[[(0, 3, "PER"), (8, 13, "LOC")]],
        ...     predictions=[[{"start": 0, "end": 3, "label": "PER"}]],
        ... ).recall
        0.5
    """
    text = {"tokens": tokens, "texts": texts}
    return evaluate_lists(load_spans, references, predictions, options, by, **text).scores


@takes(Policy.group(), Options.group(), ProtocolChoice.group())
def score_generated(
    *,
    references: TagRows | SpanRows,
    predictions: Texts,
    tokens: TokenRows,
    by: Values | None = None,
    **options: Unpack[GeneratedKeywords],
) -> Scores:
    """Score a language model's answers against reference tags or spans.

    Args:
        references: A list of tags or of token spans per sentence.
        predictions: The generated text for each sentence.
        tokens: The tokens of each sentence that the model was asked about.
        by: A value per sentence. The result then has `slices`.

    Returns:
        The scores. Their `tallies` count the mentions that could not be used.

    Example:
        >>> spanscore.score_generated(
        ...     references=[["B-PER", "O", "B-LOC"]],
        ...     predictions=['[{"text": "Ada", "type": "PER"}]'],
        ...     tokens=[["Ada", "saw", "Turin"]],
        ...     output_format="json",
        ... ).recall
        0.5
    """
    return evaluate_lists(load_answers, references, predictions, options, by, tokens=tokens).scores


@takes(Options.group(), ProtocolChoice.group())
def analyze_errors(
    *,
    references: TagRows | SpanRows,
    predictions: TagRows | SpanRows,
    tokens: TokenRows | None = None,
    texts: Texts | None = None,
    training_mentions: Iterable[str] | None = None,
    **options: Unpack[ScoreKeywords],
) -> ErrorAnalysis:
    """Sort every mention into a kind of error. For files, use `score_files(...).errors()`.

    Args:
        references: A list of tags or of spans per sentence.
        predictions: The same for the predictions.
        tokens: Each sentence's tokens. With them, the errors have their text.
        texts: The same for spans that count characters.
        training_mentions: The texts of the mentions in the training data. With them, seen and
            unseen mentions are scored apart.

    Returns:
        The errors by kind. Its `to_pandas()` has a row for each.

    Example:
        >>> errors = spanscore.analyze_errors(
        ...     references=[["B-PER", "O", "B-LOC"]],
        ...     predictions=[["B-PER", "O", "B-ORG"]],
        ...     tokens=[["Ada", "saw", "Turin"]],
        ... )
        >>> len(errors.to_pandas())
        1
    """
    if options.get("match") not in STRING_MATCHES:
        reason = "kinds of error start from exact matches or equal strings"
        Options.parse({"match": options.get("match")}).refuse(["match"], reason)
    known = None
    if training_mentions is not None:
        if tokens is None and texts is None:
            raise InputError("training_mentions needs tokens= or texts=, to look the mentions up.")
        known = set(as_builtin(training_mentions))
    text = {"tokens": tokens, "texts": texts}
    return evaluate_lists(load_lists, references, predictions, options, **text).errors(known)


@takes(Options.group().without("threshold"), ProtocolChoice.group())
def calibration(
    *,
    references: TagRows | SpanRows,
    predictions: SpanRows,
    tokens: TokenRows | None = None,
    texts: Texts | None = None,
    **options: Unpack[CalibrationKeywords],
) -> Calibration:
    """Find the best threshold, and how far the confidences can be trusted.

    A threshold that is chosen on the scored data flatters it.

    Args:
        references: A list of tags or of spans per sentence.
        predictions: A list of spans per sentence, each with a `confidence` or `score`.
        tokens: The tokens that token spans count.
        texts: The texts that character spans count.

    Returns:
        The precision-recall curve with its best point, and the calibration.

    Example:
        >>> spanscore.calibration(
        ...     references=[[(0, 1, "PER")]],
        ...     predictions=[[(0, 1, "PER", 0.9), (2, 3, "LOC", 0.4)]],
        ... ).best.threshold
        0.9
    """
    text = {"tokens": tokens, "texts": texts}
    return evaluate_lists(load_lists, references, predictions, options, **text).calibration()


def evaluate_lists(
    load: Callable[..., Paired],
    references: object,
    predictions: object,
    options: Mapping[str, Any],
    by: object = None,
    **text: object,
) -> Evaluation:
    """`text` has the tokens or texts that `load` takes."""
    with collecting() as doubts:
        plan = resolve(ScoringSettings.parse(options)) if options else _WITHOUT_OPTIONS
        paired = load(references, predictions, plan, **text)
    return evaluate(paired if by is None else replace(paired, slices=by), plan, doubts)
