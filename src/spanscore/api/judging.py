"""`redaction` and `gate`: judging what is already in Python."""

from __future__ import annotations

from typing import TYPE_CHECKING

from spanscore.analysis.gates import Gate, Judged, gate_of_one, joined
from spanscore.analysis.redaction import Redaction, scores_behind, warn_of_leaks
from spanscore.analysis.resampling import Sampling
from spanscore.analysis.rules import Gates
from spanscore.api.arguments import SpanRows, TagRows, Texts, TokenRows, Values
from spanscore.api.decisions import RULES, Decisions
from spanscore.api.lists import evaluate_lists
from spanscore.errors import InputError, quoted, setting, text_hidden
from spanscore.evaluation.masks import ANY_TYPE, MASKING, load_masks
from spanscore.protocols.protocol import ProtocolChoice
from spanscore.runs.run import Run, run_title
from spanscore.runs.textless import scores_without_text
from spanscore.scoring.scores import Scores
from spanscore.settings import takes

if TYPE_CHECKING:
    from spanscore._keywords import GateKeywords, RedactionKeywords, Unpack


@takes(
    Decisions.group().only("sensitive", "no_text"),
    Sampling.group(),
    MASKING,
    ProtocolChoice.group(),
)
def redaction(
    *,
    references: TagRows | SpanRows,
    predictions: TagRows | SpanRows,
    texts: Texts | None = None,
    tokens: TokenRows | None = None,
    documents: Values | None = None,
    by: Values | None = None,
    **options: Unpack[RedactionKeywords],
) -> Redaction:
    """Measure what a redactor leaves readable. For files, use `score_files(...).redaction()`.

    A mask of any type hides, one mask may hide several mentions, and several masks may hide one.

    Args:
        references: A list of spans or of tags per record.
        predictions: The masks, in the same forms. A mask may also be just `(start, end)`.
        texts: The texts that character spans count.
        tokens: The tokens that tags and token spans count. Pass these or `texts`.
        documents: The id of each record's document. A record without one is a document.
        by: A value per record. The result then has `slices`.

    Returns:
        The leaked characters, mentions and documents, the over-masking, and the leaks themselves.

    Example:
        >>> result = spanscore.redaction(
        ...     texts=["Mira Holm of Lyon"],
        ...     references=[[(0, 9, "PER"), (13, 17, "LOC")]],
        ...     predictions=[[(0, 4), (10, 17)]],
        ... )
        >>> result.mention_leak, result.characters.leaked, result.characters.over_masked
        (0.5, 4, 2)
        >>> result.to_pandas()["marked"].tolist()
        ['Mira[ Holm]']
    """
    decisions, untyped = Decisions.parse(options), {**options, **ANY_TYPE}
    inputs = {"tokens": tokens, "texts": texts, "documents": documents}
    with text_hidden(decisions.no_text):
        evaluation = evaluate_lists(load_masks, references, predictions, untyped, by, **inputs)
        scores = evaluation.scores
        if decisions.no_text:
            scores = scores_without_text(scores, evaluation.gold)
        result = evaluation.redaction(
            scores, decisions.sensitive, decisions.sampling, decisions.no_text
        )
    return warn_of_leaks(result)


@takes(RULES)
def gate(result: Scores | Run | Redaction, **options: Unpack[GateKeywords]) -> Gate:
    """Check a result against rules, as `--require` does. For guards, see `compare`.

    A rule is a figure, one of `>=`, `>`, `<=` and `<`, and a bound from 0 to 1. The figure is
    `precision`, `recall` or `f1` of a type, `micro`, `macro`, `each-type` or `each-slice`, or a
    share of `redaction`. An unknown type or figure raises `InputError`.

    Args:
        result: `Scores`, a run or a `Redaction`. Rules about leaks need one of the last two.

    Returns:
        The outcome, with `passed` and the `reasons` for a failure.

    Example:
        >>> scores = spanscore.score(references=[["B-PER", "B-PER"]], predictions=[["B-PER", "O"]])
        >>> spanscore.gate(scores, require=["PER.precision>=0.9", "PER.recall>=0.9"]).reasons
        ['PER.recall is 0.5, under 0.9.']
    """
    gates = Gates.parse(options)
    if not (gates.require or gates.fail_under is not None):
        raise InputError("A gate needs a rule, such as require='PER.recall>=0.95'.")
    decisions = Decisions(gates=gates)
    systems: list[tuple[str, object]] = [("", result)]
    if isinstance(result, Run) and result.parts:
        systems = [(run_title(part), part) for part in result.parts.values()]
    return joined([gate_of_one(gates, judged(name, s, decisions)) for name, s in systems])


def judged(name: str, result: object, decisions: Decisions) -> Judged:
    if isinstance(result, Run):
        leaks = None
        if decisions.measures_leaks:
            leaks = result.redaction(sensitive=decisions.sensitive, resamples=0)
        return Judged(name, result.scores, leaks, result.cost)
    if isinstance(result, Scores):
        if decisions.measures_leaks:
            raise InputError("Leaks need the text, which Scores lack. Pass a run or a Redaction.")
        return Judged(name, result)
    if not isinstance(result, Redaction):
        raise InputError(f"Pass Scores, a run or a Redaction, not {quoted(result)}.")
    if decisions.sensitive is not None:
        raise InputError(
            f"This Redaction is already counted, so {setting('sensitive')} cannot apply."
        )
    if decisions.gates.needs_scores:
        raise InputError(
            "A Redaction has only figures such as redaction.mention_leak. For scores, and for "
            f"{setting('fail_under')}, pass Scores or a run."
        )
    return Judged(name, scores_behind(result), result)
