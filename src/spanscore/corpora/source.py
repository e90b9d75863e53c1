"""One split of a dataset, or one file, ready to be read any number of times."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from spanscore.annotation.corpus import Corpus, Sentence, first_sentences
from spanscore.corpora.request import CorpusOptions
from spanscore.errors import choose
from spanscore.formats.plan import ReadPlan

SPLITS = ("train", "validation", "test")
_SPLIT_SPELLINGS = {"dev": "validation", "valid": "validation", "val": "validation"}


def split_name(value: str) -> str:
    return choose("split", standard_split(value), SPLITS)


def standard_split(value: str) -> str:
    return _SPLIT_SPELLINGS.get(value, value)


def file_stem(split: str) -> str:
    """Publishers call the validation file `dev`."""
    return "dev" if split == "validation" else split


@dataclass(frozen=True)
class Source:
    """`options` are the dataset's own; `provenance` says where the data came from.

    `types` are the declared ones, to which the data may add. `scheme` is set where it is known,
    and `plan` for a user's files.
    """

    name: str
    split: str | None
    chunks: Callable[[], Iterator[Corpus]]
    protocol: str = "none"
    options: CorpusOptions = CorpusOptions()
    provenance: Mapping[str, Any] = field(default_factory=dict)
    files: Sequence[Path] = ()
    types: Sequence[str] = ()
    scheme: str = "auto"
    language: str | None = None
    limit: int | None = None
    doubts: tuple[str, ...] = ()  # from opening it
    plan: ReadPlan | None = None

    @property
    def format(self) -> str | None:
        return self.plan.format.name if self.plan else None

    def read(self) -> Iterator[Corpus]:
        return first_sentences(self.chunks(), self.limit)

    def whole(self) -> Corpus:
        return Corpus.join(list(self.read()))

    def with_sentences(self, sentences: Sequence[Sentence], **changes: Any) -> Source:
        corpus = Corpus.from_sentences(self.name, sentences)
        return replace(self, chunks=lambda: iter([corpus]), limit=None, **changes)

    def is_same_data(self, other: Source | None) -> bool:
        """One file can be reached by several names, or as a split of its folder."""
        if other is None:
            return False
        shared = {path.resolve() for path in self.files} & {path.resolve() for path in other.files}
        return bool(shared) or (self.name, self.split) == (other.name, other.split) != (
            "data",
            None,
        )

    def to_record(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "split": self.split,
            "limit": self.limit,
            "language": self.language,
            "options": self.options.to_record(),
            **self.provenance,
        }
