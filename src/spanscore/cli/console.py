"""Standard output carries results; notices, warnings and errors go to standard error."""

from __future__ import annotations

import io
import json
import re
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from spanscore.cli.flags import Given
from spanscore.errors import InputError, SpanscoreWarning, choose
from spanscore.formats.reading import notices_to
from spanscore.report.documents import TABLE_FORMATS
from spanscore.tables import Table, printable

# Messages name an option as Python and the command spell it; here only the flag is of use.
_BOTH_SPELLINGS = re.compile(r"\b\w+=(?:'[^']*'|True|\{[^}]*\})? \((--[^()]*)\)")


def say(message: str, kind: str = "") -> None:
    print(kind + printable(_BOTH_SPELLINGS.sub(r"\1", message)), file=sys.stderr, flush=True)


def output_format(given: Given, *others: str) -> str:
    """Takes the format's flags out of `given`."""
    name, is_json = given.pop("format", None), given.pop("json", None)
    if is_json and name not in (None, "json"):
        raise InputError(f"--json and --format {name} conflict. Pass one of the two.")
    return choose(
        "format", name or ("json" if is_json else "table"), [*TABLE_FORMATS, "json", *others]
    )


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

    def say_notice(message: str) -> None:
        # Each training reports its epochs, and two of them can say the same.
        (say if message.startswith("epoch") else say_once)(message)

    def show_warning(message: Any, category: type[Warning], *place: Any, **details: Any) -> None:
        if issubclass(category, SpanscoreWarning):
            say_once(str(message), "warning: ")
        else:
            usual(message, category, *place, **details)

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    usual = warnings.showwarning
    with warnings.catch_warnings(), notices_to(say_notice):
        warnings.simplefilter("always", SpanscoreWarning)
        warnings.showwarning = show_warning
        yield
