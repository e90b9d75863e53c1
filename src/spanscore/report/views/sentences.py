"""Every sentence with its paired mentions, as the JSON that the page's scripts read."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from spanscore.analysis.error_analysis import ErrorAnalysis, mention_names, slice_values
from spanscore.analysis.pairing import CORRECT, KINDS, Pairing
from spanscore.annotation.arrays import offsets_of, split_rows
from spanscore.annotation.corpus import Corpus, Words
from spanscore.annotation.span_table import SpanTable
from spanscore.annotation.wording import Wording
from spanscore.evaluation.evaluation import Evaluation

_MOST_POSITIONS = 5000  # that are written out for a sentence with neither text nor tags


class SentenceData:
    """Runs on the same data share one copy of its text, and of its sentences' places."""

    def __init__(self, public: Callable[[str], str] = str) -> None:
        self._public = public
        self._shared: dict[str, int] = {}
        self._runs: list[dict[str, Any]] = []

    def add(
        self,
        evaluation: Evaluation,
        errors: ErrorAnalysis,
        groups: Sequence[str] | None = None,
        **details: Any,
    ) -> None:
        """`groups` names each sentence's slice. `details` are passed on."""
        pairing, gold = evaluation.pairing, evaluation.gold
        wordings = _wordings(evaluation)
        slices = {name: sorted(set(chain(*sides))) for name, sides in slice_values(errors).items()}
        mentions = [
            _mentions(spans, wordings, side, errors, slices)
            for side, spans in enumerate((pairing.references, pairing.predictions))
        ]
        self._runs.append(
            {
                "text": self._share(wordings[0].texts),
                "tags": None if wordings[1] is wordings[0] else wordings[1].texts,
                "places": self._share(self._places(gold)),
                "groups": groups and self._share(groups),
                "types": pairing.references.types,
                "slices": list(slices.items()),
                "pairs": _pairs(pairing, mentions, len(gold)),
                **details,
            }
        )

    def to_json(self) -> str:
        shared, runs = ",".join(self._shared), embedded(self._runs)
        return f'{{"kinds":{embedded(KINDS)},"shared":[{shared}],"runs":{runs}}}'

    def _share(self, value: Any) -> int:
        return self._shared.setdefault(embedded(value), len(self._shared))

    def _places(self, corpus: Corpus) -> dict[str, Any]:
        lines = None
        if corpus.lines is not None and corpus.source:
            first = np.append(corpus.lines, 0)[corpus.offsets[:-1]]
            lines = np.where(np.diff(corpus.offsets) > 0, first, 0).tolist()
        file = f"{self._public(corpus.source)}, {corpus.line_word}"
        return {"ids": corpus.ids, "lines": lines, "file": file}


def embedded(value: Any) -> str:
    """JSON that cannot end the element that holds it."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)
    return text.replace("<", "\\u003c")


def _wordings(evaluation: Evaluation) -> tuple[Wording, Wording]:
    """The text under each side. Without one, its tags stand in, or else its positions."""
    gold, pairing = evaluation.gold, evaluation.pairing
    if (gold.words or gold.texts) and (wording := gold.wording()):
        return wording, wording
    if gold.tags:
        written = _stand_in(gold, gold.tags.rows())
        tags = evaluation.predicted.tags
        return written, _stand_in(gold, tags.rows()) if tags else written

    def positions(*sides: SpanTable) -> Wording:
        lengths = np.diff(gold.offsets)
        for spans in sides:
            np.maximum.at(lengths, spans.sentence, np.minimum(spans.end, _MOST_POSITIONS))
        return _stand_in(gold, [range(length) for length in lengths.tolist()])

    return positions(pairing.references), positions(pairing.references, pairing.predictions)


def _stand_in(gold: Corpus, rows: Sequence[Sequence[Any]]) -> Wording:
    offsets, words = offsets_of(map(len, rows)), Words(list(map(str, chain(*rows))))
    spelt = replace(gold, offsets=offsets, words=words, texts=None).spelt()
    return Wording.of_tokens(spelt, offsets, is_raw=False)


def _mentions(
    spans: SpanTable,
    wordings: Sequence[Wording],
    side: int,
    errors: ErrorAnalysis,
    slices: dict[str, list[str]],
) -> list[list[Any]]:
    """Each one's type, key, pieces, slices, confidence and name, as scripts/data.js reads them."""
    located = wordings[side].in_characters(spans).spans()
    pieces = [span.fragments if span.start < span.end else () for span in located]
    # Characters identify a mention only where all sides have the same text.
    keys = [None if wordings[0] is wordings[1] else span.fragments for span in spans.spans()]
    numbers = [
        np.searchsorted(known, slice_values(errors)[name][side]).tolist() or [-1] * len(spans)
        for name, known in slices.items()
    ]
    confidences = [span.confidence and round(span.confidence, 4) for span in located]
    names: Sequence[str | None] = mention_names(errors)[side] or [None] * len(spans)
    columns = spans.type.tolist(), keys, pieces, zip(*numbers, strict=True), confidences, names
    return list(map(list, zip(*columns, strict=True)))


def _pairs(pairing: Pairing, mentions: Sequence[list[list[Any]]], size: int) -> list[list[Any]]:
    """For each sentence its pairs in order: a kind, and a mention or `None` for each side."""
    sides = (pairing.references, pairing.reference), (pairing.predictions, pairing.prediction)
    starts = np.maximum(*(np.append(spans.start, -1)[rows] for spans, rows in sides))
    sentences = pairing.sentences()
    order = np.lexsort((starts, sentences))
    columns = (column[order].tolist() for column in (pairing.reference, pairing.prediction))
    pairs = []
    for kind, *rows in zip(pairing.kind[order].tolist(), *columns, strict=True):
        pair = [side[row] if row >= 0 else None for side, row in zip(mentions, rows, strict=True)]
        # Only errors are looked up by name.
        pairs.append(
            [kind, *(mention and mention[: 5 if kind == CORRECT else 6] for mention in pair)]
        )
    return split_rows(pairs, offsets_of(np.bincount(sentences, minlength=size)))
