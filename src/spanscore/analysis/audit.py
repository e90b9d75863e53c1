"""The result of an audit: the sentences whose references are likeliest to be wrong."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from spanscore.analysis.inconsistencies import Inconsistencies, Inconsistency
from spanscore.annotation.characters import Extent
from spanscore.annotation.spans import Span
from spanscore.errors import choose, counted, listing, setting
from spanscore.tables import Cell, Table, Tabular, decimal

TOOLS = ("doccano", "label-studio")

_LISTS = {
    "different_types": "Strings with different types",
    "sometimes_unlabelled": "Strings that are labelled in one place and not in another",
    "repeated_sentences": "Repeated sentences with different references",
}
_METHODS = {
    "probabilities": "the lowest probability of a reference tag",
    "agreement": "the share of runs that contradict a token, as they have no probabilities",
    "mixed": "the lowest probability of a reference tag, or agreement for runs that have none",
}


@dataclass(frozen=True)
class Suspect:
    """`sentence` is its index. Spans count `tokens`, or in raw text, which has none, `text`."""

    sentence: int
    suspicion: float
    references: list[Span]
    suggestion: list[Span]
    id: str | None
    text: str
    tokens: list[str] | None
    _extents: Sequence[Extent] | None

    def to_dict(self) -> dict[str, Any]:
        return {
            "sentence": self.sentence,
            "id": self.id,
            "suspicion": self.suspicion,
            "text": self.text,
            **({} if self.tokens is None else {"tokens": self.tokens}),
            "references": [span._asdict() for span in self.references],
            "suggestion": [span._asdict() for span in self.suggestion],
        }

    def _in_characters(self, spans: Sequence[Span]) -> list[Span]:
        if (extents := self._extents) is None:
            return list(spans)
        return [Span(extents[start][0], extents[end - 1][1], label) for start, end, label in spans]

    def _only_in(self, spans: Sequence[Span], others: Sequence[Span]) -> str:
        own = self._in_characters(sorted(set(spans).difference(others)))
        return listing((f"{self.text[start:end]} ({label})" for start, end, label in own), 4)


@dataclass(frozen=True, repr=False)
class Audit(Tabular):
    """`suspects` are the `top` worst of `sentences`, or all of them if that is 0.

    `method` is `probabilities`, `agreement` or `mixed`, and `offsets` is what the spans count.
    """

    suspects: list[Suspect]
    inconsistencies: Inconsistencies
    sentences: int
    runs: list[str]
    method: str
    offsets: str
    top: int
    doubts: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        lists = {name: [found.to_dict() for found in self._listed(name)] for name in _LISTS}
        return {
            **{name: getattr(self, name) for name in ("runs", "sentences", "method", "offsets")},
            "suspects": [suspect.to_dict() for suspect in self.suspects],
            **lists,
            **({"doubts": list(self.doubts)} if self.doubts else {}),
        }

    def to_records(self, tool: str = "doccano") -> list[dict[str, Any]]:
        """The suspects as `doccano` or `label-studio` imports them, with the references as is."""
        write = _doccano if choose("tool", tool, TOOLS) == "doccano" else _label_studio
        return list(map(write, self.suspects))

    def tables(self) -> list[Table]:
        rows: list[list[Cell]] = [
            [
                own.sentence,
                decimal(own.suspicion),
                own._only_in(own.references, own.suggestion),
                own._only_in(own.suggestion, own.references),
                _shortened(own.text),
            ]
            for own in self.suspects
        ]
        columns = ["sentence", "suspicion", "the references have", "suggested instead", "text"]
        notes = [
            f"{len(rows):,} of {counted(self.sentences, 'sentence')}, from "
            f"{counted(len(self.runs), 'run')}, by {_METHODS[self.method]}.",
            "A suspect may be a model's error. Read it before you change a reference.",
        ]
        lists = [self._table(name, title) for name, title in _LISTS.items() if self._listed(name)]
        return [Table(columns, rows, title="Suspects", notes=notes), *lists]

    def _listed(self, name: str) -> list[Inconsistency]:
        return list(getattr(self.inconsistencies, name))

    def _table(self, name: str, title: str) -> Table:
        every, rows = self._listed(name), []
        for found in every[: self.top or None]:
            for n, (label, at) in enumerate(found.sentences.items()):
                text = "" if n else _shortened(found.text)
                row: list[Cell] = [text, _shortened(label), len(at), listing(at, 5)]
                rows.append(row)
        more = f"{self.top:,} of {len(every):,}; {setting('top', 0)} shows all."
        notes = [more] if 0 < self.top < len(every) else []
        return Table(["text", "label", "times", "sentences"], rows, title=title, notes=notes)


def _shortened(text: str, longest: int = 60) -> str:
    text = " ".join(text.split())
    return text if len(text) <= longest else text[: longest - 1] + "…"


def _about(suspect: Suspect) -> dict[str, Any]:
    """No key is `id`, which both tools keep for their own numbers."""
    names = {"sentence": suspect.sentence, "sentence_id": suspect.id}
    return {"text": suspect.text, **names, "suspicion": suspect.suspicion}


def _doccano(suspect: Suspect) -> dict[str, Any]:
    """doccano shows the keys that it does not know beside the text."""
    return {
        **_about(suspect),
        "label": list(map(list, suspect._in_characters(suspect.references))),
        "suggestion": "; ".join(
            f"{suspect.text[start:end]} [{start}:{end}] {label}"
            for start, end, label in suspect._in_characters(suspect.suggestion)
        ),
    }


def _label_studio(suspect: Suspect) -> dict[str, Any]:
    def result(spans: Sequence[Span]) -> list[dict[str, Any]]:
        return [
            {
                "from_name": "label",
                "to_name": "text",
                "type": "labels",
                "value": {"start": a, "end": b, "text": suspect.text[a:b], "labels": [label]},
            }
            for a, b, label in suspect._in_characters(spans)
        ]

    suggested = {"model_version": "spanscore audit", "score": suspect.suspicion}
    return {
        "data": _about(suspect),
        "annotations": [{"result": result(suspect.references)}],
        "predictions": [{**suggested, "result": result(suspect.suggestion)}],
    }
