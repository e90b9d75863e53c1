"""The test sentences that are also in the training data."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from itertools import accumulate, chain
from typing import TYPE_CHECKING, Any

from spanscore.annotation.corpus import Corpus
from spanscore.annotation.folding import fold, match_types
from spanscore.annotation.spans import Span
from spanscore.errors import counted, warn
from spanscore.tables import Cell, Table, Tabular, percent, shortened

if TYPE_CHECKING:
    import pandas as pd

# Real corpora repeat a few sentences across splits, such as datelines.
_MUCH = 0.2
_SHOWN = 20
_LONGEST_SHOWN = 80


@dataclass(frozen=True)
class Repeat:
    """A test sentence, and its closest copy in the training data. Both are counted from 0."""

    sentence: int
    id: str | None
    train_sentence: int
    word_for_word: bool
    labels_differ: bool
    text: str
    mentions: list[tuple[str, str]]
    train_mentions: list[tuple[str, str]]


@dataclass(frozen=True, repr=False)
class Overlap(Tabular):
    """`repeats` lists each test sentence that is in the training data."""

    test_sentences: int
    train_sentences: int
    repeats: tuple[Repeat, ...]

    @property
    def sentences(self) -> int:
        """The test sentences that are in the training data word for word."""
        return sum(repeat.word_for_word for repeat in self.repeats)

    @property
    def folded(self) -> int:
        """Those, and the ones that differ only in case, spaces, quotes or dashes."""
        return len(self.repeats)

    @property
    def labels_differ(self) -> int:
        """Those of `folded` that the training data annotates differently."""
        return sum(repeat.labels_differ for repeat in self.repeats)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        counts = ("test_sentences", "train_sentences", "sentences", "folded", "labels_differ")
        repeats = list(map(asdict, self.repeats))
        return {**{name: getattr(self, name) for name in counts}, "repeats": repeats}

    def to_pandas(self) -> pd.DataFrame:
        """A row for each repeated test sentence."""
        import pandas as pd

        return pd.DataFrame(map(asdict, self.repeats), columns=[f.name for f in fields(Repeat)])

    def tables(self) -> list[Table]:
        """The counts, and the first of the sentences. Those whose labels differ come first."""
        counts = {
            "word for word": self.sentences,
            "after folding": self.folded,
            "of those, labelled differently": self.labels_differ,
        }
        rows: list[list[Cell]] = [
            [name, count, percent(count / max(self.test_sentences, 1))]
            for name, count in counts.items()
        ]
        title = (
            f"Of {counted(self.test_sentences, 'test sentence')}, "
            f"those among the {self.train_sentences:,} of the training data"
        )
        shown = sorted(self.repeats, key=lambda repeat: not repeat.labels_differ)[:_SHOWN]
        notes = [f"And {rest:,} more. JSON has all."] if (rest := self.folded - len(shown)) else []
        listed = Table(
            ["test", "train", "copy", "labels", "text"], list(map(_row, shown)), notes=notes
        )
        return [Table(["found", "sentences", "%"], rows, title=title), *([listed] if shown else [])]


def _row(repeat: Repeat) -> list[Cell]:
    return [
        repeat.sentence,
        repeat.train_sentence,
        "exact" if repeat.word_for_word else "folded",
        "differ" if repeat.labels_differ else "same",
        shortened(repeat.text, _LONGEST_SHOWN),
    ]


@dataclass(frozen=True)
class _Annotated:
    """A sentence, whose mentions count the characters of its text."""

    index: int
    text: str
    spans: list[Span]

    def labels(self, renames: Mapping[str, str]) -> frozenset[object]:
        """Places in the folded text, which are the same in every copy."""
        before = list(accumulate(map(len, map(fold, self.text)), initial=0))
        return frozenset(
            (renames.get(span.label, span.label), *(before[at] for at in chain(*span.fragments)))
            for span in self.spans
        )

    def mentions(self) -> list[tuple[str, str]]:
        return [(self.text[start:end], label) for start, end, label in self.spans]


def _annotated(corpus: Corpus, first: int = 0) -> list[_Annotated]:
    rows = zip(corpus.spelt(), corpus.in_characters(corpus.spans), strict=True)
    return [_Annotated(n, text, spans) for n, ((text, _), spans) in enumerate(rows, first)]


def find_overlap(train: Iterable[Corpus], test: Corpus) -> Overlap:
    """Only the test data, and the copies of its sentences, are held in memory."""
    tested = _annotated(test)
    wanted = {fold(row.text) for row in tested} - {""}
    copies: dict[str, list[_Annotated]] = defaultdict(list)
    size, types = 0, set[str]()
    for chunk in train:
        for row in _annotated(chunk, size):
            if (key := fold(row.text)) in wanted:
                copies[key].append(row)
        size += len(chunk)
        types |= chunk.spans.used_types()
    renames = match_types(types, test.spans.used_types())
    closest: dict[tuple[str, frozenset[object]], tuple[bool, bool, _Annotated]] = {}
    repeats = []
    for row in tested:
        if candidates := copies.get(fold(row.text)):
            labels = row.labels({})
            if (row.text, labels) not in closest:
                closest[row.text, labels] = _closest(row.text, labels, candidates, renames)
            is_folded, differs, copy = closest[row.text, labels]
            name = test.ids[row.index] if test.ids else None
            found = row.text, row.mentions(), copy.mentions()
            repeats.append(Repeat(row.index, name, copy.index, not is_folded, differs, *found))
    return Overlap(len(test), size, tuple(repeats))


def _closest(
    text: str, labels: frozenset[object], copies: Iterable[_Annotated], renames: Mapping[str, str]
) -> tuple[bool, bool, _Annotated]:
    """Whether its words differ, whether its labels do, and the copy. The words count first."""
    ranked = ((c.text.split() != text.split(), c.labels(renames) != labels, c) for c in copies)
    return min(ranked, key=lambda candidate: candidate[:2])


def sentence_hashes(sentences: Iterable[Sequence[str]]) -> frozenset[int]:
    """Of the distinct folded sentences. They take little memory, and hold in this process."""
    return frozenset(hash(text) for tokens in sentences if (text := fold("".join(tokens))))


def warn_of_overlap(
    test_name: str, tested: frozenset[int], seen: frozenset[int], split: str = "training"
) -> None:
    if (shared := len(tested & seen)) > _MUCH * len(tested):
        warn(
            f"{test_name}: {shared:,} of the {len(tested):,} distinct test sentences are also in "
            f"the {split} data, so the score of a model that saw them is inflated. "
            "`spanscore data overlap` lists them."
        )
