"""Where a system fails: kinds of error, confused types, and scores on slices of the mentions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np

from spanscore.analysis.pairing import CORRECT, KINDS, Pairing
from spanscore.annotation.arrays import Array
from spanscore.annotation.corpus import Corpus
from spanscore.annotation.span_table import SpanTable
from spanscore.annotation.wording import Wording
from spanscore.scoring.ratios import f_score
from spanscore.tables import Cell, Table, Tabular, percent

if TYPE_CHECKING:
    import pandas as pd

_LENGTHS = ("unplaced", "1", "2", "3", "4", "5+")
_FREQUENT = 20
_QUOTED_TOKENS = 100  # whole texts of many long, overlapping mentions would fill the memory
_MATRIX_TYPES = 20
_CONTEXT_CHARACTERS = 60


@dataclass(frozen=True)
class Slice:
    """Recall is over the slice's references, and precision over its predictions."""

    references: int
    found: int
    predictions: int
    correct: int

    @property
    def precision(self) -> float | None:
        return self.correct / self.predictions if self.predictions else None

    @property
    def recall(self) -> float | None:
        return self.found / self.references if self.references else None

    @property
    def f1(self) -> float | None:
        if self.precision is None or self.recall is None:
            return None
        return float(f_score(self.precision, self.recall))

    def to_dict(self) -> dict[str, Any]:
        return {"precision": self.precision, "recall": self.recall, "f1": self.f1, **asdict(self)}


@dataclass(frozen=True)
class FrequentError:
    """An error that was made `count` times, with each side's text and type, or `None`."""

    count: int
    kind: str
    reference: str | None
    reference_type: str | None
    prediction: str | None
    prediction_type: str | None


@dataclass(frozen=True, eq=False)
class _Analysed:
    """What an analysis was made from. `texts` and each of `slice_values` hold a list per side."""

    pairing: Pairing
    corpus: Corpus | None
    texts: Sequence[list[str]] | None
    slice_values: Mapping[str, Sequence[list[str]]]


@dataclass(frozen=True, repr=False)
class ErrorAnalysis(Tabular):
    """Where a system fails, as `analyze_errors` and `Run.errors()` give it.

    Attributes:
        kinds: How many mentions are `correct`, `wrong_type`, `wrong_boundary`, `wrong_both`,
            `missed` and `spurious`.
        confusion: A count for each (reference type, predicted type). `None` stands for the side
            that has no mention.
        frequent: The twenty most frequent errors, if the text is known.
        slices: Scores by the mentions' `length` and, where the data allows it, by whether they
            were `seen` in training and by their `kind`.
        match: How mentions were paired: `exact`, or the string match that was asked for.
    """

    kinds: Mapping[str, int]
    confusion: Mapping[tuple[str | None, str | None], int]
    frequent: Sequence[FrequentError]
    slices: Mapping[str, Mapping[str, Slice]]
    _analysed: _Analysed = field(compare=False)
    match: str = "exact"

    @property
    def coverage(self) -> float | None:
        """The share of reference mentions whose exact text is a training mention."""
        seen = self.slices.get("seen", {})
        total = sum(part.references for part in seen.values())
        return seen["seen"].references / total if total else None

    def to_pandas(self) -> pd.DataFrame:
        """A row for every error, in the order of the data.

        The columns are `kind`, `sentence` (its index), `id`, then `reference_start`,
        `reference_end`, `reference_type` and `reference_text`, the same four for `prediction`,
        its `confidence`, and the `context` around both. Places count characters in raw text, and
        otherwise tokens. What a row lacks, or the data does not tell, is missing.
        """
        return _error_frame(self._analysed)

    def to_dict(self) -> dict[str, Any]:
        """The counts as built-in values, which JSON can hold."""
        return {
            "kinds": dict(self.kinds),
            "confusion": [
                {"reference": reference, "prediction": prediction, "count": count}
                for (reference, prediction), count in self.confusion.items()
            ],
            "frequent": [asdict(error) for error in self.frequent],
            "coverage": self.coverage,
            "slices": {
                name: {value: part.to_dict() for value, part in parts.items()}
                for name, parts in self.slices.items()
            },
        }

    def tables(self) -> list[Table]:
        """The kinds of error, the confusion matrix, the slices and the most frequent errors."""
        kinds: list[list[Cell]] = [[n.replace("_", " "), count] for n, count in self.kinds.items()]
        title = f"Kinds of error ({self.match} matching)"
        tables = [Table(["kind", "mentions"], kinds, title=title)]
        tables += [self.confusion_table(), *self.slice_tables()]
        return [*tables, self.frequent_table()] if self.frequent else tables

    def confusion_table(self, most_types: int = _MATRIX_TYPES) -> Table:
        """The confusion matrix of the `most_types` commonest types, with the others pooled."""
        weight: Counter[str] = Counter()
        for pair, count in self.confusion.items():
            weight.update({name: count for name in pair if name is not None})
        shown = sorted(name for name, _ in weight.most_common(most_types))
        headings = [*shown, "(others)"] if len(weight) > len(shown) else shown
        index: dict[str | None, int] = {name: position for position, name in enumerate(shown)}
        index[None] = len(headings)
        matrix = np.zeros((len(headings) + 1,) * 2, int)
        for (reference, prediction), count in self.confusion.items():
            matrix[index.get(reference, len(shown)), index.get(prediction, len(shown))] += count
        rows = [[name, *row] for name, row in zip(headings, matrix.tolist(), strict=False)]
        return Table(
            ["reference", *headings, "(missed)"],
            rows,
            [["(spurious)", *matrix[-1, :-1].tolist(), ""]],
            title="Confusion: reference types in rows, predicted types in columns",
            notes=["The diagonal includes mentions with the right type and wrong boundaries."],
        )

    def slice_tables(self) -> Iterator[Table]:
        """A table for each of `slices`."""
        titles = {"seen": "Seen and unseen mentions", "length": "By length", "kind": "By kind"}
        for name, parts in self.slices.items():
            rows: list[list[Cell]] = [
                [value, *map(percent, (p.precision, p.recall, p.f1)), p.references, p.predictions]
                for value, p in parts.items()
            ]
            notes = [f"Mention coverage: {percent(self.coverage)}%"] if name == "seen" else []
            columns = ["tokens" if name == "length" else "mentions", "precision", "recall", "F1"]
            yield Table([*columns, "references", "predictions"], rows, (), titles[name], notes)

    def frequent_table(self) -> Table:
        """The table of `frequent`."""
        rows: list[list[Cell]] = [
            [
                e.count,
                e.kind.replace("_", " "),
                *(cell or "" for cell in list(asdict(e).values())[2:]),
            ]
            for e in self.frequent
        ]
        columns = ["count", "kind", "reference", "type", "prediction", "type"]
        return Table(columns, rows, title="Most frequent errors")


def analyse(
    pairing: Pairing,
    corpus: Corpus | None,
    training_mentions: Collection[str] | None = None,
    texts: Sequence[list[str]] | None = None,
    match: str = "exact",
) -> ErrorAnalysis:
    """`texts` are each side's, if not the `corpus`'s tokens. Whatever lacks text is left out."""
    sides = (pairing.references, pairing.predictions)
    names = [*pairing.references.types, None]
    gold_types, predicted_types = ([names[i] for i in ids.tolist()] for ids in pairing.types())
    values, frequent = {}, []
    is_of_tokens = texts is None
    if texts is None and corpus is not None and corpus.words is not None:
        # A mention with more tokens than any training mention has characters is unseen anyway.
        longest = _QUOTED_TOKENS + max(map(len, training_mentions or ()), default=0)
        texts = [corpus.mention_texts(side, longest) for side in sides]
    if texts is not None:
        if training_mentions is not None:
            values["seen"] = [
                ["seen" if t in training_mentions else "unseen" for t in side] for side in texts
            ]
        if is_of_tokens and corpus and corpus.texts and (wording := corpus.wording()):
            texts = [_as_written(wording, side) for side in sides]
        gold, predicted = ([*side, None] for side in texts)
        errors = Counter(
            (
                KINDS[pairing.kind[row]],
                gold[pairing.reference[row]],
                gold_types[row],
                predicted[pairing.prediction[row]],
                predicted_types[row],
            )
            for row in np.flatnonzero(pairing.kind != CORRECT).tolist()
        )
        frequent = [FrequentError(count, *error) for error, count in errors.most_common(_FREQUENT)]
    values["length"] = [[_LENGTHS[n] for n in np.minimum(s.lengths(), 5).tolist()] for s in sides]
    if "kind" in pairing.references.extras:
        values["kind"] = [[kind or "unknown" for kind in pairing.references.column("kind")], []]
    slices = {
        name: _slices(pairing, by_side, ("seen", "unseen") if name == "seen" else ())
        for name, by_side in values.items()
    }
    kinds = np.bincount(pairing.kind, minlength=len(KINDS)).tolist()
    confusion = Counter(zip(gold_types, predicted_types, strict=True))
    analysed = _Analysed(pairing, corpus, texts, values)
    return ErrorAnalysis(
        dict(zip(KINDS, kinds, strict=True)), dict(confusion), frequent, slices, analysed, match
    )


def errors_without_text(errors: ErrorAnalysis) -> ErrorAnalysis:
    """The same counts and places."""
    analysed = replace(errors._analysed, corpus=None, texts=None)
    return replace(errors, frequent=(), _analysed=analysed)


def slice_values(errors: ErrorAnalysis) -> Mapping[str, Sequence[list[str]]]:
    """For each of the slices, every reference's value and, if it has one, every prediction's."""
    return errors._analysed.slice_values


def mention_names(errors: ErrorAnalysis) -> Sequence[list[str]]:
    """Every reference's and every prediction's text, as the frequent errors quote it, if known."""
    return errors._analysed.texts or ([], [])


def _as_written(wording: Wording, spans: SpanTable) -> list[str]:
    located, longest = wording.in_characters(spans), 10 * _QUOTED_TOKENS

    def quote(sentence: int, start: int, end: int) -> str:
        text = wording.texts[sentence]
        return text[start:end] if end - start <= longest else text[start : start + longest] + "…"

    return [
        " … ".join(quote(sentence, *fragment) for fragment in fragments)
        for sentence, fragments in zip(located.sentence.tolist(), located.fragments(), strict=True)
    ]


def _slices(
    pairing: Pairing, values: Sequence[list[str]], always: Sequence[str]
) -> dict[str, Slice]:
    gold, predicted = values
    is_found, is_correct = pairing.correct()
    references, found = Counter(gold), Counter(compress(gold, is_found))
    predictions, correct = Counter(predicted), Counter(compress(predicted, is_correct))
    return {
        value: Slice(references[value], found[value], predictions[value], correct[value])
        for value in sorted({*always, *references, *predictions})
    }


def _error_frame(analysed: _Analysed) -> pd.DataFrame:
    import pandas as pd

    pairing, corpus = analysed.pairing, analysed.corpus
    wording = None if corpus is None else corpus.wording()
    errors = np.flatnonzero(pairing.kind != CORRECT)
    sentences = pairing.sentences()[errors]

    def side(number: int, spans: SpanTable, rows: Array) -> pd.DataFrame:
        """Its mention in each error. The row -1 does not exist, so its values are missing."""
        located = wording.in_characters(spans) if wording else spans
        places = located if wording and wording.is_raw else spans
        texts: Sequence[str | None] = analysed.texts[number] if analysed.texts else []
        columns = {"start": places.start, "end": places.end}
        frame = pd.DataFrame({**columns, "left": located.start, "right": located.end})
        frame = frame.astype("Int64")[spans.start < spans.end].reindex(range(len(spans)))
        frame["type"] = pd.Series([spans.types[index] for index in spans.type], dtype=object)
        frame["text"] = pd.Series(texts, dtype=object)
        frame["confidence"] = np.nan if spans.confidence is None else spans.confidence
        return frame.reindex(rows[errors]).reset_index(drop=True)

    gold = side(0, pairing.references, pairing.reference)
    predicted = side(1, pairing.predictions, pairing.prediction)
    left = pd.concat([gold["left"], predicted["left"]], axis=1).min(axis=1).fillna(0)
    right = pd.concat([gold["right"], predicted["right"]], axis=1).max(axis=1).fillna(0)
    shown = ["start", "end", "type", "text"]
    frame = pd.DataFrame({"kind": np.array(KINDS)[pairing.kind[errors]], "sentence": sentences})
    frame["id"] = [corpus.ids[index] for index in sentences] if corpus and corpus.ids else None
    frame = frame.join(gold[shown].add_prefix("reference_"))
    frame = frame.join(predicted[shown].add_prefix("prediction_"))
    frame["confidence"] = predicted["confidence"]
    frame["context"] = wording and [
        _excerpt(wording.texts[sentence], start, end)
        for sentence, start, end in zip(sentences, left.tolist(), right.tolist(), strict=True)
    ]
    return frame.iloc[np.lexsort((left.to_numpy(int), sentences))].reset_index(drop=True)


def _excerpt(text: str, start: int, end: int) -> str:
    """The characters from `start` to `end`, with some on either side."""
    start, end = max(start - _CONTEXT_CHARACTERS, 0), end + _CONTEXT_CHARACTERS
    return "…" * (start > 0) + text[start:end] + "…" * (end < len(text))
