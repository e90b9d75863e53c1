"""What a user can say about a file when detection is not enough."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, fields
from typing import Any

from spanscore.annotation.corpus import Corpus
from spanscore.errors import choose
from spanscore.scoring.options import parse_labels

# Choices that were made for the user. The command prints them on standard error.
notices = logging.getLogger("spanscore")

OFFSETS = ("tokens", "inclusive", "characters")
CHUNK_SENTENCES = 4096


@contextmanager
def notices_to(receive: Callable[[str], object]) -> Iterator[None]:
    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            receive(record.getMessage())

    before = notices.handlers, notices.level, notices.propagate
    notices.handlers, notices.propagate = [Handler()], False
    notices.setLevel(logging.INFO)
    try:
        yield
    finally:
        notices.handlers, level, notices.propagate = before
        notices.setLevel(level)


@dataclass(frozen=True)
class ReadOptions:
    """Columns are named by header or field name, or by number from 1.

    `side` says which annotation to take from a file that holds two, and `paired` that the file
    must hold both. `other_column` is then the one that the user named for the other side.
    `references` lends its text to predicted character spans that come without one.
    """

    encoding: str | None = None
    token_column: str | None = None
    tag_column: str | None = None
    sentence_column: str | None = None
    header: bool = False
    offsets: str | None = None
    cover_gaps: bool = False
    labels: tuple[tuple[int, str], ...] | None = None
    side: str = "references"
    paired: bool = False
    other_column: str | None = None
    references: Callable[[], Corpus] | None = None

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> ReadOptions:
        values = {name: value for name, value in given.items() if value is not None}
        for name in ("token_column", "tag_column", "sentence_column"):
            if name in values:
                values[name] = str(values[name])
        if "offsets" in values:
            choose("offsets", values["offsets"], OFFSETS)
        if "labels" in values:
            values["labels"] = parse_labels(values["labels"])
        return cls(**values)

    @property
    def offsets_flag(self) -> str:
        return "--prediction-offsets" if self.side == "predictions" else "--offsets"

    @property
    def tag_flag(self) -> str:
        return "--prediction-column" if self.side == "predictions" else "--tag-column"


_SET_BY_CALLER = ("side", "paired", "other_column", "references")
READ_OPTION_NAMES = tuple(f.name for f in fields(ReadOptions) if f.name not in _SET_BY_CALLER)
