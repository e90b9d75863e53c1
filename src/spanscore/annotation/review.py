"""Sentences for a person to review, as the records that doccano and Label Studio import."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from spanscore.annotation.corpus import Corpus
from spanscore.annotation.span_table import SpanTable
from spanscore.annotation.spans import Span
from spanscore.annotation.wording import Wording
from spanscore.errors import choose

DOCCANO, LABEL_STUDIO = TOOLS = ("doccano", "label-studio")
# What finds a sentence again. Both tools keep `id` for their own numbers.
INDEX_KEY, ID_KEY = "sentence", "sentence_id"


class Excerpt:
    """Some sentences of a corpus, spelt as in the whole, at the cost of those alone."""

    def __init__(self, corpus: Corpus, sentences: list[int]) -> None:
        part = corpus.select(sentences)
        self.sentences, self.tokens = sentences, part.tokens()
        self.ids = part.ids or [None] * len(sentences)
        separator = corpus.separator()
        spelt = replace(part, texts=part.texts or list(map(separator.join, self.tokens))).spelt()
        self.texts = [text for text, _ in spelt]
        self._corpus, self._wording = corpus, Wording.of_tokens(spelt, part.offsets, True)

    def places(self) -> list[str | None]:
        """Where each sentence begins in its file."""
        corpus = self._corpus
        return [
            corpus.place(corpus.offsets[index]).removesuffix(", position 0")
            if tokens and corpus.source
            else None
            for index, tokens in zip(self.sentences, self.tokens, strict=True)
        ]

    def in_tokens(self, spans: SpanTable) -> list[list[Span]]:
        """Each sentence's mentions, from a table over the whole corpus."""
        return self._selected(spans).rows()

    def in_characters(self, spans: SpanTable) -> list[list[Span]]:
        return self._wording.in_characters(self._selected(spans)).rows()

    def _selected(self, spans: SpanTable) -> SpanTable:
        return Corpus("", self._corpus.offsets, spans).select(self.sentences).spans


@dataclass(frozen=True)
class Question:
    """One sentence to review. All spans count characters of `text`.

    The reviewer edits `mentions`, and is shown the named `versions` and the `notes` beside them.
    Label Studio can sort its tasks by `score`.
    """

    sentence: int
    id: str | None
    text: str
    mentions: Sequence[Span]
    versions: Mapping[str, Sequence[Span]]
    notes: Mapping[str, Any]
    score: float | None = None

    def about(self) -> dict[str, Any]:
        return {"text": self.text, INDEX_KEY: self.sentence, ID_KEY: self.id, **self.notes}


def review_records(questions: Iterable[Question], tool: str) -> list[dict[str, Any]]:
    write = _doccano if choose("tool", tool, TOOLS) == DOCCANO else _label_studio
    return list(map(write, questions))


def words_of(text: str, span: Span, gap: str = " … ") -> str:
    return gap.join(text[start:end] for start, end in span.fragments)


def described(text: str, spans: Iterable[Span]) -> list[str]:
    return [f"{words_of(text, span)} [{span.start}:{span.end}] {span.label}" for span in spans]


def _doccano(question: Question) -> dict[str, Any]:
    """doccano counts UTF-16 units. It shows the keys that it does not know, and exports them."""

    def units(position: int) -> int:
        return len(question.text[:position].encode("utf-16-le", "surrogatepass")) // 2

    labels = [[units(start), units(end), label] for start, end, label in question.mentions]
    versions = {
        name: "; ".join(described(question.text, spans))
        for name, spans in question.versions.items()
    }
    return {**question.about(), "label": labels, **versions}


def _label_studio(question: Question) -> dict[str, Any]:
    """Label Studio counts characters as Python does. It shows each version as a prediction."""

    def result(spans: Sequence[Span]) -> list[dict[str, Any]]:
        values = (
            {"start": start, "end": end, "text": question.text[start:end], "labels": [label]}
            for start, end, label in spans
        )
        control = {"from_name": "label", "to_name": "text", "type": "labels"}
        return [{**control, "value": value} for value in values]

    return {
        "data": question.about(),
        "annotations": [{"result": result(question.mentions)}],
        "predictions": [
            {"model_version": name, "score": question.score, "result": result(spans)}
            for name, spans in question.versions.items()
        ],
    }
