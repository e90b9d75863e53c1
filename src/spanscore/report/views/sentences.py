"""Every sentence with its paired mentions, as the JSON that the page's scripts read."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from spanscore.analysis.pairing import KINDS
from spanscore.annotation.arrays import offsets_of, split_rows
from spanscore.annotation.corpus import Corpus
from spanscore.protocols.evaluation import Evaluation


class SentenceData:
    """Runs on the same data share one copy of its text, and of its sentences' places."""

    def __init__(self, public: Callable[[str], str] = str) -> None:
        self._public = public
        self._shared: dict[str, int] = {}
        self._runs: list[dict[str, Any]] = []

    def add(
        self, evaluation: Evaluation, slices: Mapping[str, Sequence[list[str]]], **details: Any
    ) -> None:
        """`slices` gives each mention's value, on both sides. `details` are passed on."""
        gold = evaluation.gold
        values = {name: sorted({*own[0], *own[1]}) for name, own in slices.items()}
        text = {
            "tokens": gold.tokens() if gold.words else _tags(gold),
            "separator": "" if gold.is_character_level() else " ",
        }
        self._runs.append(
            {
                "text": self._share(text),
                "places": self._share(self._places(gold)),
                "tags": None if gold.words else _tags(evaluation.predicted, gold),
                "types": evaluation.pairing.references.types,
                "slices": list(values.items()),
                "pairs": _pairs(evaluation, slices, values),
                **details,
            }
        )

    def to_json(self) -> str:
        shared, runs = ",".join(self._shared), _embedded(self._runs)
        return f'{{"kinds":{_embedded(KINDS)},"shared":[{shared}],"runs":{runs}}}'

    def _share(self, value: Any) -> int:
        return self._shared.setdefault(_embedded(value), len(self._shared))

    def _places(self, corpus: Corpus) -> dict[str, Any]:
        lines = None
        if corpus.lines is not None and corpus.source:
            first = np.append(corpus.lines, 0)[corpus.offsets[:-1]]
            lines = np.where(np.diff(corpus.offsets) > 0, first, 0).tolist()
        file = f"{self._public(corpus.source)}, {corpus.line_word}"
        return {"ids": corpus.ids, "lines": lines, "file": file}


def _tags(corpus: Corpus, gold: Corpus | None = None) -> list[list[Any]] | None:
    """Where there are no tokens, a side's tags stand in for them."""
    tags = corpus.tags
    return tags.rows() if tags and (gold is None or gold.tags) else None


def _pairs(
    evaluation: Evaluation,
    slices: Mapping[str, Sequence[list[str]]],
    values: Mapping[str, list[str]],
) -> list[list[int]]:
    """Per sentence, flat rows: a kind, then each side's start, end, type and slices, or -1."""
    pairing = evaluation.pairing
    columns, starts = [pairing.kind], []
    sides = ((pairing.references, pairing.reference), (pairing.predictions, pairing.prediction))
    for side, (spans, rows) in enumerate(sides):
        own = [spans.start, spans.end, spans.type]
        for name, known in values.items():
            named = slices[name][side]
            own.append(np.searchsorted(known, named) if named else np.full(len(spans), -1))
        columns += [np.append(column, -1)[rows] for column in own]
        starts.append(columns[-len(own)])
    sentences = pairing.sentences()
    order = np.lexsort((np.maximum(*starts), sentences))
    sizes = np.bincount(sentences, minlength=len(evaluation.gold)) * len(columns)
    return split_rows(np.stack(columns, axis=1)[order].reshape(-1).tolist(), offsets_of(sizes))


def _embedded(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)
    return text.replace("<", "\\u003c")
