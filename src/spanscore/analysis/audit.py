"""An audit: the sentences whose references are likeliest to be wrong."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from spanscore.analysis.inconsistencies import Inconsistencies, Inconsistency
from spanscore.analysis.suspicion import SystemOpinion, ranking, suggestion, suspicions
from spanscore.annotation.corpus import Corpus
from spanscore.annotation.review import DOCCANO, Excerpt, Question, review_records, words_of
from spanscore.annotation.spans import Span
from spanscore.errors import counted, listing, setting
from spanscore.tables import Cell, Table, Tabular, decimal, shortened

_LISTS = {
    "different_types": "Strings with different types",
    "sometimes_unlabelled": "Strings that are labelled in one place and not in another",
    "repeated_sentences": "Repeated sentences with different references",
}
_METHODS = {
    "probabilities": "the lowest probability of a reference tag",
    "agreement": "the share of runs that contradict a token, then by what they propose",
    "mixed": "the lowest probability of a reference tag, or agreement for runs that have none",
}
_COARSE = (
    "Without probabilities the ranking falls back on agreement. A tagger's run folder has them."
)


@dataclass(frozen=True)
class Suspect:
    """A sentence whose `references` may be wrong, with a `suggestion` for them.

    `sentence` is its index, and `place` its file and line. Spans count `tokens` or, in raw text,
    which has none, the characters of `text`.
    """

    sentence: int
    suspicion: float
    references: list[Span]
    suggestion: list[Span]
    id: str | None
    text: str
    tokens: list[str] | None
    place: str | None
    _in_characters: tuple[list[Span], list[Span]] = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        return {
            "sentence": self.sentence,
            "id": self.id,
            "place": self.place,
            "suspicion": self.suspicion,
            "text": self.text,
            **({} if self.tokens is None else {"tokens": self.tokens}),
            "references": [span._asdict() for span in self.references],
            "suggestion": [span._asdict() for span in self.suggestion],
        }

    def _question(self, version: str) -> Question:
        references, suggested = self._in_characters
        notes = {"place": self.place, "suspicion": self.suspicion}
        versions = {version: suggested}
        return Question(
            self.sentence, self.id, self.text, references, versions, notes, self.suspicion
        )

    def _row(self) -> list[Cell]:
        def only_in(spans: Sequence[Span], others: Sequence[Span]) -> str:
            found = sorted(set(spans).difference(others))
            return listing((f"{words_of(self.text, span)} ({span.label})" for span in found), 4)

        references, suggested = self._in_characters
        changes = only_in(references, suggested), only_in(suggested, references)
        text = shortened(self.text)
        return [self.sentence, decimal(self.suspicion), *changes, text, self.place or ""]


@dataclass(frozen=True, repr=False)
class Audit(Tabular):
    """The references that are likeliest to be wrong, as `audit` finds them.

    Attributes:
        suspects: The worst sentences first. Each has `sentence` (its index), `id`, `place`,
            `suspicion` from 0 to 1, `text`, `tokens`, `references` and `suggestion`.
        inconsistencies: Where the references contradict themselves: `different_types`,
            `sometimes_unlabelled` and `repeated_sentences`.
        sentences: How many sentences were audited.
        runs: The names of the runs or files that were heard.
        method: What the suspicion rests on: `probabilities`, `agreement` or `mixed`.
        offsets: What the spans count: `tokens`, or `characters` in raw text.
        top: How many suspects were asked for; 0 stands for all.
        doubts: Everything that was warned of on the way.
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
        """Built-in values, as `spanscore audit --json` prints them."""
        lists = {name: [found.to_dict() for found in self._listed(name)] for name in _LISTS}
        return {
            **{name: getattr(self, name) for name in ("runs", "sentences", "method", "offsets")},
            "suspects": [suspect.to_dict() for suspect in self.suspects],
            **lists,
            **({"doubts": list(self.doubts)} if self.doubts else {}),
        }

    def to_records(self, tool: str = "doccano") -> list[dict[str, Any]]:
        """The suspects as `doccano` or `label-studio` imports them, with the references as is."""
        version = "suggestion" if tool == DOCCANO else "spanscore audit"
        return review_records((suspect._question(version) for suspect in self.suspects), tool)

    def tables(self) -> list[Table]:
        """The suspects, then each kind of inconsistency that was found."""
        rows = [suspect._row() for suspect in self.suspects]
        changes = ["the references have", "suggested instead"]
        columns = ["sentence", "suspicion", *changes, "text", "place"]
        notes = [
            f"{len(rows):,} of {counted(self.sentences, 'sentence')}, from "
            f"{counted(len(self.runs), 'run')}, by {_METHODS[self.method]}.",
            *([] if self.method == "probabilities" else [_COARSE]),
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
                text = "" if n else shortened(found.text)
                row: list[Cell] = [text, shortened(label), len(at), listing(at, 5)]
                rows.append(row)
        more = f"{self.top:,} of {len(every):,}; {setting('top', 0)} shows all."
        notes = [more] if 0 < self.top < len(every) else []
        return Table(["text", "label", "times", "sentences"], rows, title=title, notes=notes)


def find_suspects(
    corpus: Corpus,
    scored_type: Callable[[str], str | None],
    opinions: Sequence[SystemOpinion],
    top: int,
) -> Iterator[Suspect]:
    """The `top` worst sentences of a corpus whose spans are the references as written."""
    references, is_text = corpus.spans.renamed(scored_type), bool(corpus.texts)
    suspicion = suspicions(corpus.offsets, references, opinions)
    worst = ranking(corpus, references, opinions, suspicion)[: top or None].tolist()
    excerpt = Excerpt(corpus, worst)
    tables = [corpus.spans, references, *(opinion.mentions for opinion in opinions)]
    in_characters = zip(*map(excerpt.in_characters, tables), strict=True)
    shown = zip(*map(excerpt.in_characters if is_text else excerpt.in_tokens, tables), strict=True)

    def corrected(rows: Sequence[list[Span]]) -> tuple[list[Span], list[Span]]:
        """References keep their type names, and those that are not scored are not judged."""
        written, scored, *versions = rows
        better = set(suggestion(scored, versions))
        kept = [
            span
            for span in written
            if (name := scored_type(span.label)) is None or span._replace(label=name) in better
        ]
        return written, sorted({*kept, *better.difference(scored)})

    columns = (worst, shown, excerpt.ids, excerpt.texts, excerpt.tokens, excerpt.places())
    for index, rows, name, text, tokens, place, spelt in zip(*columns, in_characters, strict=True):
        about = name, text, None if is_text else tokens, place
        yield Suspect(index, float(suspicion[index]), *corrected(rows), *about, corrected(spelt))
