"""What a format is, and how one side is to be read from one file."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple

from spanscore.annotation.corpus import Corpus
from spanscore.errors import InputError, listing, setting
from spanscore.formats.input_file import InputFile
from spanscore.formats.reading import ReadOptions

if TYPE_CHECKING:
    from spanscore.formats.columns.layout import Layout
    from spanscore.formats.infer.columns import ChosenColumns
    from spanscore.formats.records.stream import Stream

ANNOTATOR = "annotator:"


def function_named(name: str) -> Any:
    """`module:function` in this package. Only the modules of the file at hand are imported."""
    return resolve_name(f"spanscore.formats.{name}")


@dataclass(frozen=True)
class Format:
    """A row of the format table. Its functions are names for `function_named`.

    Attributes:
        reader: Takes a `ReadPlan`, and yields the sentences in chunks.
        takes: The options that it uses, among those that only some formats use.
        holds_both_sides: Whether one file may give the references and the predictions.
        offsets: What its character offsets count, unless the user or a span's own text says.
        names_records: Whether its reader itself takes `id_field` and `document_field`.
        documents: For a format of whole texts, takes a `ReadPlan` and yields each `Document`.
        planner: Completes a `ReadPlan`, where the format leaves something to be inferred.
    """

    name: str
    has_marks: Callable[[InputFile], bool]
    reader: str
    takes: tuple[str, ...] = ()
    holds_both_sides: bool = False
    other_names: tuple[str, ...] = ()
    offsets: str = "characters"
    names_records: bool = False
    documents: str | None = None
    planner: str | None = None

    @property
    def read(self) -> Callable[[ReadPlan], Iterator[Corpus]]:
        found: Callable[[ReadPlan], Iterator[Corpus]] = function_named(self.reader)
        return found


@dataclass(frozen=True)
class Shape:
    """Which field of a record holds what.

    Attributes:
        offsets: What spans count: tokens, inclusive or characters. It is `None` for tags.
        per_document: Whether a record holds a list of sentences.
        twin: A field of tags that was passed over for the spans, and so must say the same.
        has_rough_starts: Whether a span's copy alone shows what its start counts.
        borrows_text: Whether the spans count in the text of the references.
    """

    annotation: str
    tokens: str | None
    text: str | None
    offsets: str | None
    per_document: bool
    id: str | None
    document: str | None
    twin: str | None
    has_rough_starts: bool = False
    borrows_text: bool = False


class Withdrawn(NamedTuple):
    """The records that are not read, by their places from 0 among `total`, and a clause for why."""

    places: frozenset[int] = frozenset()
    total: int = 0
    reason: str = ""


@dataclass(frozen=True)
class References:
    """What predictions are read beside. Only a user's file or folder has a `plan`.

    `options` are those of the user's that they were read with.
    """

    read: Callable[[], Corpus]
    plan: ReadPlan | None = None
    options: ReadOptions = ReadOptions()

    @cached_property
    def corpus(self) -> Corpus:
        """All of them, whatever the limit. Few predictions need that, so they load when asked."""
        return self.read()

    @property
    def path(self) -> Path | None:
        return self.plan.file.path if self.plan else None


@dataclass(frozen=True)
class ReadPlan:
    """How to read one side from one file. What a planner infers follows `is_complete`.

    Attributes:
        paired: Whether the file must hold both sides.
        other_column: In such a file, the column that the user named for the other side.
        parts: The files of a folder or a glob, which are planned one by one.
        lists_annotators: Whether the plan is only made for its `annotators`.
        unread: The fields that are passed over, each with one of its values.
        is_certain: Whether the field that is read has a name that only predictions have.
        annotators: The names of those whose annotations the file keeps apart.
    """

    file: InputFile
    format: Format
    options: ReadOptions
    side: str = "references"
    references: References | None = None
    paired: bool = False
    other_column: str | None = None
    parts: tuple[Path, ...] = ()
    lists_annotators: bool = False
    is_complete: bool = False
    records: Stream | None = None
    shape: Shape | None = None
    layout: Layout | None = None
    columns: ChosenColumns | None = None
    withdrawn: Withdrawn = Withdrawn()
    unread: Mapping[str, Any] = field(default_factory=dict)
    is_certain: bool = False
    annotators: tuple[str, ...] = ()

    @property
    def source(self) -> str:
        return str(self.file.path)

    @property
    def keeps_fields(self) -> bool:
        return self.options.keeps_fields or bool(self.named_among_fields)

    @property
    def named_among_fields(self) -> dict[str, str]:
        """`id_field` and `document_field`, unless they are read as a record's field or a column."""
        named = {name: getattr(self.options, name) for name in ("id_field", "document_field")}
        header = self.layout.header if self.layout else ()
        if self.shape or self.format.names_records:
            return {}
        return {option: name for option, name in named.items() if name and name not in header}

    @property
    def annotator(self) -> str | None:
        """The one whom the user named."""
        named = self.options.tag_column or ""
        return named if named.startswith(ANNOTATOR) else None

    @property
    def shared_column(self) -> str | None:
        """The named column or else, in one format with fixed names, that of the references."""
        gold = self.references.plan if self.references else None
        if (
            self.options.tag_column
            or self.paired
            or not gold
            or gold.format.name != self.format.name
        ):
            return self.options.tag_column
        return gold.options.tag_column

    def lacks_predictions(self) -> InputError:
        return InputError(f"{self.source} holds one annotation. Pass the predictions after it.")

    def lacks_field(self, key: str, flag: str, known: Iterable[object]) -> InputError:
        return InputError(
            f"{self.source} has no field {key!r}. Give {flag} one of {listing(known)}."
        )

    @property
    def offsets_flag(self) -> str:
        is_predicted = self.side == "predictions"
        return setting("prediction_offsets" if is_predicted else self.options.offsets_option)

    @property
    def tag_flag(self) -> str:
        return setting("prediction_column" if self.side == "predictions" else "tag_column")

    @property
    def select_flag(self) -> str:
        return setting("prediction_select" if self.side == "predictions" else "select")
