"""Standard output carries results; notices, warnings and errors go to standard error."""

from __future__ import annotations

import io
import json
import logging
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from spanscore.errors import (
    InputError,
    SpanscoreWarning,
    as_flag,
    choose,
    notices_to,
    options_spelt,
)
from spanscore.settings import SWITCH, TEXT, Settings, option
from spanscore.tables import TABLE_FORMATS, Table, printable


class GateFailed(Exception):
    """The result was printed, and does not pass a release gate."""


@dataclass(frozen=True)
class Output(Settings):
    TITLE = "Output"

    format: str | None = option(
        None,
        TEXT,
        "table (default), markdown, latex, csv, json; for scores also conlleval, model-index.",
    )
    json: bool = option(False, SWITCH, "The same as --format json.")

    def name(self, *others: str) -> str:
        if self.json and self.format not in (None, "json"):
            raise InputError(f"--json and --format {self.format} conflict. Pass one of the two.")
        name = self.format or ("json" if self.json else "table")
        return choose("format", name, [*TABLE_FORMATS, "json", *others])


TABLE_OUTPUT = (
    Output.group().explained("format", "table (default), markdown, latex, csv or json."),
    Output.group(),
)


def say(message: str, kind: str = "") -> None:
    print(kind + printable(message), file=sys.stderr, flush=True)


def show(tables: Sequence[Table], values: Sequence[Any], name: str) -> None:
    """The tables, or for JSON a line per value."""
    print("\n".join(map(json.dumps, values)) if name == "json" else TABLE_FORMATS[name](tables))


@contextmanager
def reporting() -> Iterator[None]:
    """Print each notice and warning once, without Python's file and line."""
    said: set[str] = set()

    def say_once(message: str, kind: str = "") -> None:
        if message not in said:
            said.add(message)
            say(message, kind)

    def say_notice(notice: logging.LogRecord) -> None:
        # Each training reports its epochs, and two of them can say the same.
        (say if hasattr(notice, "repeats") else say_once)(notice.getMessage())

    def show_warning(message: Any, category: type[Warning], *place: Any, **details: Any) -> None:
        if issubclass(category, SpanscoreWarning):
            say_once(str(message), "warning: ")
        else:
            usual(message, category, *place, **details)

    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    usual = warnings.showwarning
    with warnings.catch_warnings(), notices_to(say_notice), options_spelt(as_flag):
        warnings.simplefilter("always", SpanscoreWarning)
        warnings.showwarning = show_warning
        yield
