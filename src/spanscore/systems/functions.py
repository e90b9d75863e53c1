"""Any Python callable as a predictor."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from itertools import repeat
from typing import Any

from spanscore.annotation.arrays import as_builtin
from spanscore.annotation.characters import TokenGrid, in_characters
from spanscore.annotation.span_records import read_span_row
from spanscore.annotation.spans import Span, moved
from spanscore.errors import InputError, choose, counted, quoted
from spanscore.runs.folder import digest_of
from spanscore.runs.predictions import (
    Prediction,
    TextSpans,
    TextTags,
    TokenSpans,
    TokenTags,
    text_tags,
)
from spanscore.scoring.tag_input import as_sentences
from spanscore.systems.predictor import Predictor, Setup, Task
from spanscore.tagging.inputs import RawText, Sentences, text_of

_BATCH_SENTENCES = 256


def prediction_from_characters(tokens: list[str], separator: str, spans: list[Span]) -> Prediction:
    """For spans that count the characters of the text which the system was given."""
    text, extents = text_of(tokens, separator)
    if isinstance(tokens, RawText):
        return TextSpans(text, spans)
    return TokenSpans(*TokenGrid(text, extents).place_all(spans))


class FunctionPredictor(Predictor):
    """The function takes lists of tokens or, with `offsets="characters"`, texts."""

    is_identified = False

    def __init__(
        self, function: Callable[..., Any], offsets: str, labels: Mapping[int, str]
    ) -> None:
        self.name = getattr(function, "__name__", type(function).__name__)
        self._function, self._labels = function, labels
        self._takes_text = choose("offsets", offsets, ("tokens", "characters")) == "characters"
        self._separator, self._covers_gaps = " ", False

    def prepare(self, task: Task) -> Setup:
        self._separator = task.separator
        self._covers_gaps = task.covers_gaps
        details = {"offsets": "characters" if self._takes_text else "tokens"}
        if task.raw_text and not self._takes_text:
            details["feed"] = "words"  # 1.0.0 gave it other tokens
        if code := getattr(self._function, "__code__", None):
            # An edited function must not resume the run of its earlier self.
            constants = [repr(c) for c in code.co_consts if isinstance(c, (str, int, float, tuple))]
            details["code"] = digest_of([code.co_code.hex(), code.co_names, constants])
        return Setup(details)

    def predict(self, sentences: Sentences) -> Iterator[tuple[int, Prediction]]:
        for first in range(0, len(sentences), _BATCH_SENTENCES):
            batch = sentences[first : first + _BATCH_SENTENCES]
            inputs = [
                text_of(row, self._separator)[0] if self._takes_text else list(row) for row in batch
            ]
            results = as_sentences(self._function(inputs), f"The result of {self.name}", "a list")
            if len(results) != len(batch):
                raise InputError(
                    f"{self.name} got {counted(len(batch), 'sentence')} and returned "
                    f"{counted(len(results), 'result')}. Return a list of tags or spans for each."
                )
            yield from enumerate(map(self._prediction, batch, map(as_builtin, results)), first)

    def _prediction(self, tokens: list[str], result: Any) -> Prediction:
        text, extents = text_of(tokens, self._separator)
        where = f"{self.name}, on {quoted(text, 50)}"
        result = list(result) if isinstance(result, (Iterator, tuple)) else result
        if isinstance(result, list) and result and isinstance(as_builtin(result[0]), (str, int)):
            if len(result) != len(tokens):
                raise InputError(
                    f"{where}: {counted(len(result), 'tag')} for {counted(len(tokens), 'token')}. "
                    "Return one tag per token."
                )
            tags = list(map(as_builtin, result))
            for tag in tags:
                if not isinstance(tag, str) and not (isinstance(tag, int) and tag in self._labels):
                    raise InputError(f"{where}: {quoted(tag)} is not a tag. For ids, pass labels=.")
            tags = [self._labels.get(tag, tag) for tag in tags]
            if isinstance(tokens, RawText):
                return TextTags(text, text_tags(extents, tags, repeat(None)))
            return TokenTags(tags)
        spans = read_span_row(result, where, self._labels, text)
        if self._covers_gaps:
            spans = [moved(span, [span[:2]]) for span in spans]
        if not tokens and not spans:
            return TokenSpans()
        if self._takes_text:
            for span in spans:
                if span.end > len(text):
                    raise InputError(
                        f"{where}: the span from {span.start} to {span.end} ends beyond the text, "
                        f"which has {len(text)} characters. Count characters, not bytes, and make "
                        "the end exclusive."
                    )
            return prediction_from_characters(tokens, self._separator, spans)
        for span in spans:
            if span.end > len(tokens):
                raise InputError(
                    f"{where}: a span ends at {span.end}, "
                    f"beyond its {counted(len(tokens), 'token')}. "
                    "If spans count characters, pass offsets='characters'."
                )
        if isinstance(tokens, RawText):
            return TextSpans(text, [in_characters(span, extents) for span in spans])
        return TokenSpans(spans)
