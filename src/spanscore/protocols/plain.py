"""`score` and `score_spans`. They import a protocol's machinery only where one is asked for."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from spanscore.protocols.protocol import ProtocolChoice
from spanscore.scoring.doubts import keeping_doubts, warn_of_doubts
from spanscore.scoring.engine import count, read_sides, read_span_sides
from spanscore.scoring.options import Options
from spanscore.scoring.scores import Scores
from spanscore.scoring.slices import sliced
from spanscore.settings import takes

if TYPE_CHECKING:
    from spanscore._keywords import ScoreKeywords, Unpack


@takes(Options.group(), ProtocolChoice.group())
@keeping_doubts
def score(
    *,
    references: Any,
    predictions: Any,
    tokens: Any = None,
    by: Any = None,
    **options: Unpack[ScoreKeywords],
) -> Scores:
    """Score predicted tags against reference tags, one list per sentence.

    Tags are strings, or ids with `labels`, in lists, arrays, tensors or `datasets` columns.
    String matches, and protocols that read the text, need each sentence's `tokens`.
    With a value per sentence in `by`, such as its genre, the result has `slices`.
    """
    parsed = Options.parse(options)
    if tokens is None and options.keys().isdisjoint(ProtocolChoice.group().names):
        return sliced(
            warn_of_doubts(Scores(count(*read_sides(references, predictions, parsed)))), by
        )
    from spanscore.protocols.in_memory import evaluate_tags

    protocol = ProtocolChoice.parse(options).find()
    return sliced(
        evaluate_tags(references, predictions, tokens, protocol, parsed).checked().scores, by
    )


@takes(Options.group(), ProtocolChoice.group())
@keeping_doubts
def score_spans(
    *,
    references: Any,
    predictions: Any,
    texts: Any = None,
    tokens: Any = None,
    by: Any = None,
    **options: Unpack[ScoreKeywords],
) -> Scores:
    """Score predicted spans against reference spans, one list per sentence or document.

    A span is `(start, end, label)` or a mapping with those keys, half-open, and may nest. A
    prediction may have a `confidence`. Pass the `texts` that character spans count, so that edge
    whitespace is trimmed and strings can be matched, or the `tokens` that token spans count.
    Options that are about tags must keep their defaults. `by` is as in `score`.
    """
    parsed = Options.parse(options)
    if tokens is None and options.keys().isdisjoint(ProtocolChoice.group().names):
        sides = read_span_sides(references, predictions, parsed, texts)
        return sliced(warn_of_doubts(Scores(count(*sides))), by)
    from spanscore.protocols.in_memory import evaluate_spans

    protocol = ProtocolChoice.parse(options).find()
    return sliced(
        evaluate_spans(references, predictions, tokens, texts, protocol, parsed).checked().scores,
        by,
    )
