"""From a system's predictions for each sentence to mentions on the sentences' tokens.

The tokens of raw text break at every edge of a reference. So a prediction that cuts one matches
nothing exactly, and scoring on them is the same as scoring characters against characters.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from spanscore.annotation.arrays import row_of
from spanscore.annotation.characters import TokenGrid, find_tokens, trim
from spanscore.annotation.corpus import Corpus
from spanscore.annotation.span_table import SpanTable
from spanscore.annotation.spans import Span, moved
from spanscore.annotation.tags import Tags
from spanscore.errors import InputError, quoted
from spanscore.evaluation.paired import Answers, Paired, Predictions, TaggedTexts
from spanscore.generated.replies import Reply
from spanscore.runs.predictions import (
    Prediction,
    TextSpans,
    TextTag,
    TextTags,
    TokenSpans,
    TokenTags,
)
from spanscore.scoring.engine import Annotation
from spanscore.scoring.options import Options
from spanscore.scoring.tag_input import check_lengths


def load_predictions(chunks: Iterable[tuple[Corpus, Sequence[Prediction]]]) -> Paired:
    """From the references, a chunk at a time, each with what was predicted for it."""
    references, predictions = [], []
    for chunk, predicted in chunks:
        references.append(chunk.packed())
        predictions.append(_gathered(references[-1], predicted))
    return Paired(Corpus.join(references), predictions)


def _gathered(sentences: Corpus, predicted: Sequence[Prediction]) -> Predictions:
    """As columns, which take a small share of the memory."""
    unannotated = replace(sentences, fields=None)
    if replies := [each for each in predicted if isinstance(each, Reply)]:
        return Predictions(unannotated, answers=Answers(sentences, replies))
    on_text = None
    if any(isinstance(each, TextTags) for each in predicted):
        blank = TextTags("", ())
        on_text = _tagged_texts([(p if isinstance(p, TextTags) else blank)[:2] for p in predicted])
    is_tagged = any(isinstance(each, TokenTags) for each in predicted)
    annotation = _tags(sentences, predicted) if is_tagged else _spans(sentences, predicted)
    corpus = replace(unannotated, annotation=annotation)
    return Predictions(corpus, on_text, aggregations=_aggregations(predicted))


def _tags(sentences: Corpus, predicted: Sequence[Prediction]) -> Tags:
    rows = []
    for each, size in zip(predicted, np.diff(sentences.offsets).tolist(), strict=True):
        if size and not isinstance(each, TokenTags):
            raise InputError("Some predictions are tags and some are spans. Give one of the two.")
        rows.append(each if isinstance(each, TokenTags) else TokenTags(()))
    tags = Tags.from_rows([row.tags for row in rows])
    check_lengths(sentences.offsets, tags.offsets)
    if not any(row.confidences for row in rows):
        return tags
    # A run that 1.0.0 began has none for its first sentences.
    known = [value for row in rows for value in row.confidences or [None] * len(row.tags)]
    return replace(tags, confidence=np.array(known, float))


def _spans(sentences: Corpus, predicted: Sequence[Prediction]) -> SpanTable:
    rows = [each if isinstance(each, TokenSpans) else TokenSpans() for each in predicted]
    if any(isinstance(each, TextSpans) for each in predicted):
        for index, (tokens, each) in enumerate(zip(sentences.tokens(), predicted, strict=True)):
            if isinstance(each, TextSpans) and each.spans:
                rows[index] = _on_tokens(each, tokens, sentences.source)
    return SpanTable.from_rows([row.spans for row in rows], [row.loose for row in rows])


def _aggregations(predicted: Sequence[Prediction]) -> dict[str, TaggedTexts]:
    others = [p.others for p in predicted if isinstance(p, (TokenTags, TextTags)) and p.others]
    if not others or len(others) < len(predicted):
        return {}
    names = [name for name in others[0].tags if all(name in other.tags for other in others)]
    return {name: _tagged_texts([(text, tags[name]) for text, tags in others]) for name in names}


def _tagged_texts(rows: Sequence[tuple[str, Sequence[TextTag]]]) -> TaggedTexts:
    units = [unit for _, row in rows for unit in row]
    tags = Tags.from_rows([[unit[2] for unit in row] for _, row in rows])
    return TaggedTexts(
        [text for text, _ in rows],
        replace(tags, confidence=np.array([unit[3] for unit in units], float)),
        np.array([unit[:2] for unit in units], np.int32).reshape(-1, 2),
    )


def decode_on_text(part: Predictions, options: Options, aggregation: str | None) -> Corpus:
    """The part's sentences, with the mentions that its tags on the texts stand for."""
    tagged = part.aggregations[aggregation] if aggregation else part.on_text
    assert tagged is not None
    texts, tags, extents = tagged

    def locate(position: int) -> str:
        text, (start, end) = texts[int(row_of(tags.offsets, position))], extents[position]
        return f"{quoted(text[start:end])} in {quoted(text, 50)}"

    spans, decoding = Annotation.of(replace(tags, locate=locate), "predictions", options).decoded()
    origin, corpus = tags.offsets[spans.sentence], part.corpus
    start, end = extents[origin + spans.start, 0], extents[origin + spans.end - 1, 1]
    in_characters = replace(spans, start=start, end=end).rows()
    # A function may answer some texts with tags and others with spans.
    given = corpus.spans.take(slice(0, 0) if aggregation else slice(None))
    placed, loose = given.placed().rows(), given.take(given.loose > 0).rows()
    for index, (tokens, text) in enumerate(zip(corpus.tokens(), texts, strict=True)):
        if mentions := _trimmed(text, in_characters[index]):
            found = _on_tokens(TextSpans(text, mentions), tokens, corpus.source)
            placed[index], loose[index] = list(found.spans), list(found.loose)
    return replace(corpus, annotation=SpanTable.from_rows(placed, loose), decoding=decoding)


def _trimmed(text: str, spans: Iterable[Span]) -> list[Span]:
    """A label on nothing but a space mark is no mention."""
    trimmed = (moved(span, [trim(text, span.start, span.end)]) for span in spans)
    return [span for span in trimmed if span.start < span.end]


def _on_tokens(predicted: TextSpans, tokens: Sequence[str], source: str) -> TokenSpans:
    text = predicted.text
    if (extents := find_tokens(text, tokens)) is None:
        raise InputError(f"{source}: the tokens do not spell {quoted(text)}. Copy the run again.")
    return TokenSpans(*TokenGrid(text, extents).place_all(predicted.spans))
