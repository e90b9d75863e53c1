"""What a user can say about a file when its marks are not enough."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spanscore.annotation.corpus import Corpus
from spanscore.errors import InputError, quoted, setting
from spanscore.formats.standoff.counts import NAMED_COUNTS
from spanscore.scoring.options import LABELS, Labels
from spanscore.settings import SWITCH, TEXT, Kind, Settings, one_of, option

CHUNK_SENTENCES = 4096
OFFSETS = one_of(("tokens", "inclusive", *NAMED_COUNTS))
_COLUMN = Kind("str | int", lambda name, value: str(value), "COLUMN")


def _three_keys(name: str, value: Any) -> tuple[str, ...]:
    keys = value.split(",") if isinstance(value, str) else value
    keys = tuple(str(key).strip() for key in keys) if isinstance(keys, Iterable) else ()
    if len(keys) != 3 or len(set(keys) - {""}) != 3:
        raise InputError(f"{setting(name)} takes three keys, START,END,LABEL, not {quoted(value)}.")
    return keys


@dataclass(frozen=True)
class ReadOptions(Settings):
    """`side` says which annotation to take from a file that holds two, and `paired` that the file
    must hold both. `other_column` is then the one that the user named for the other side.
    `references` lends its text to predicted character spans that come without one.
    `reference_file` says where and how those were read, for predictions with the same columns.
    `notes_unread` is told of the fields that are passed over, each with one of its values, unless
    the annotation was named or has the name of a prediction.
    With `keeps_unlabelled`, references include the tasks that nobody annotated.
    """

    TITLE = "Files"

    input_format: str | None = option(
        None, TEXT, "The file's format, such as conllu or json. Default: by its marks."
    )
    encoding: str | None = option(None, TEXT, "The code page of files that are not Unicode.")
    token_column: str | None = option(
        None, _COLUMN, "The column or field of the tokens: a name, or a number from 1."
    )
    tag_column: str | None = option(
        None, _COLUMN, "That of the reference tags or spans; 3,4 reads nested layers."
    )
    sentence_column: str | None = option(None, _COLUMN, "The column of sentence ids.")
    header: bool = option(False, SWITCH, "The first row is a header, whatever its names.")
    offsets: str | None = option(None, OFFSETS, "What spans count; inclusive counts tokens.")
    span_fields: tuple[str, ...] | None = option(
        None,
        Kind("str | Iterable[str | int]", _three_keys),
        "START,END,LABEL: the keys of a span, or their places from 1 if it is a list.",
    )
    cover_gaps: bool = option(False, SWITCH, "Read a discontinuous mention from start to end.")
    labels: Labels | None = option(None, LABELS, "Names for ids: O,B-PER,I-PER or a config.json.")
    alternative_tags: str | None = option(
        None, one_of(("first", "last", "all")), "Which to read where a token has several tags."
    )
    side: str = "references"
    offsets_option: str = "offsets"
    paired: bool = False
    keeps_fields: bool = False
    other_column: str | None = None
    references: Callable[[], Corpus] | None = None
    reference_file: tuple[Path, ReadOptions] | None = None
    notes_unread: Callable[[dict[str, Any]], None] | None = None
    keeps_unlabelled: bool = False

    @property
    def shared_column(self) -> str | None:
        """The named column or else, in one format with fixed names, that of the references."""
        if self.tag_column or not self.reference_file:
            return self.tag_column
        other = self.reference_file[1]
        return other.tag_column if other.input_format in (self.input_format, None) else None

    @property
    def offsets_flag(self) -> str:
        return setting("prediction_offsets" if self.side == "predictions" else self.offsets_option)

    @property
    def tag_flag(self) -> str:
        return setting("prediction_column" if self.side == "predictions" else "tag_column")


@dataclass(frozen=True)
class PredictionReading(Settings):
    """Where a file of predictions is read otherwise than the references."""

    TITLE = "Predictions"

    prediction_column: str | None = option(None, _COLUMN, "The column or field of the predictions.")
    prediction_token_column: str | None = option(None, _COLUMN, "That of their tokens.")
    prediction_offsets: str | None = option(None, OFFSETS, "What their spans count.")
    allow_different_tokens: bool = option(
        False, SWITCH, "Accept tokens that are spelt differently."
    )


READ_OPTION_NAMES = ReadOptions.group().names
