"""What a format is, and how one file of it is to be read."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name

from spanscore.annotation.corpus import Corpus
from spanscore.errors import setting
from spanscore.formats.input_file import InputFile
from spanscore.formats.reading import ReadOptions


@dataclass(frozen=True)
class Format:
    """A row of the format table. Its functions are named as `module:function` in this package, so
    that only those of the file at hand are imported.

    Attributes:
        reader: Takes a `ReadPlan`, and yields the sentences in chunks.
        takes: The options that it uses, among those that only some formats use.
        holds_both_sides: Whether one file may give the references and the predictions.
        offsets: What its character offsets count, unless the user or a span's own text says.
    """

    name: str
    has_marks: Callable[[InputFile], bool]
    reader: str
    takes: tuple[str, ...] = ()
    holds_both_sides: bool = False
    other_names: tuple[str, ...] = ()
    offsets: str = "characters"

    @property
    def read(self) -> Callable[[ReadPlan], Iterator[Corpus]]:
        found: Callable[[ReadPlan], Iterator[Corpus]]
        found = resolve_name(f"spanscore.formats.{self.reader}")
        return found


@dataclass(frozen=True)
class References:
    """What predictions are read beside. `path` is that of a user's file or folder."""

    read: Callable[[], Corpus]
    path: Path | None = None

    @cached_property
    def corpus(self) -> Corpus:
        """All of them. They are loaded only for predictions that cannot be read without."""
        return self.read()


@dataclass(frozen=True)
class ReadPlan:
    """How to read one side from one file."""

    file: InputFile
    format: Format
    options: ReadOptions
    side: str = "references"
    references: References | None = None

    @property
    def source(self) -> str:
        return str(self.file.path)

    @property
    def keeps_fields(self) -> bool:
        return self.options.keeps_fields

    @property
    def offsets_flag(self) -> str:
        return self.options.offsets_flag

    @property
    def tag_flag(self) -> str:
        return setting("prediction_column" if self.side == "predictions" else "tag_column")
