"""What a user can say about a file when its marks are not enough."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

from spanscore.errors import InputError, quoted, setting
from spanscore.formats.standoff.counts import NAMED_COUNTS
from spanscore.scoring.options import LABELS, Labels
from spanscore.settings import SWITCH, TEXT, Kind, Settings, one_of, option

T = TypeVar("T")
CHUNK_SENTENCES = 4096
OFFSETS = one_of(("tokens", "inclusive", *NAMED_COUNTS))
_COLUMN = Kind("str | int", lambda name, value: str(value), "COLUMN")


def in_chunks(items: Iterable[T]) -> Iterator[list[T]]:
    rest = iter(items)
    while chunk := list(islice(rest, CHUNK_SENTENCES)):
        yield chunk


def _three_keys(name: str, value: Any) -> tuple[str, ...]:
    keys = value.split(",") if isinstance(value, str) else value
    keys = tuple(str(key).strip() for key in keys) if isinstance(keys, Iterable) else ()
    if len(keys) != 3 or len(set(keys) - {""}) != 3:
        raise InputError(f"{setting(name)} takes three keys, START,END,LABEL, not {quoted(value)}.")
    return keys


@dataclass(frozen=True)
class ReadOptions(Settings):
    """With `keeps_fields`, each sentence keeps its other values, such as its source or genre.

    `offsets_option` is the name under which the command at hand offers `offsets`.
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
    id_field: str | None = option(None, TEXT, "The field or column that pairs the records.")
    document_field: str | None = option(None, TEXT, "The one that groups them into documents.")
    select: str | None = option(
        None, TEXT, "A JMESPath expression that turns each JSON value into records."
    )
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
    keeps_fields: bool = False
    offsets_option: str = "offsets"


@dataclass(frozen=True)
class PredictionReading(Settings):
    """Where a file of predictions is read otherwise than the references."""

    TITLE = "Predictions"

    prediction_column: str | None = option(None, _COLUMN, "The column or field of the predictions.")
    prediction_token_column: str | None = option(None, _COLUMN, "That of their tokens.")
    prediction_offsets: str | None = option(None, OFFSETS, "What their spans count.")
    prediction_select: str | None = option(None, TEXT, "A JMESPath expression for their JSON.")
    allow_different_tokens: bool = option(
        False, SWITCH, "Accept tokens that are spelt differently."
    )


READ_OPTION_NAMES = ReadOptions.group().names
