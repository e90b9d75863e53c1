"""One press of a page's button: what the visitor gave, and the messages in the page's terms."""

from __future__ import annotations

import json
import os
import re
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from spanscore.errors import InputError, SpanscoreWarning, notices_to, options_spelt
from spanscore.limits import MIB
from spanscore.report.forms.pasted import Box
from spanscore.report.views.templates import fill

T = TypeVar("T")

MAX_UPLOAD_BYTES = 20 * MIB
# Stands in a message for an option that the page has no control for.
ABSENT = "\0"

_BOX_PLACE = re.compile(
    r"\b(?:(?:references|predictions), )?(?P<box>references|predictions|tokens|texts), "
    r"(?P<unit>sentence|line) (?P<number>\d+)(?:, (?P<noun>position|span) (?P<item>\d+))?"
)
_CLAUSE = re.compile(r"(?<=[.;]) (?=[A-Za-z\0“])")


class Submission:
    """`boxes` holds what was pasted, so that a message can name a place in it."""

    def __init__(self, spell: Callable[[str, object], str]) -> None:
        self.boxes: dict[str, Box] = {}
        self._spell = spell
        self._folder = tempfile.TemporaryDirectory()

    def save(self, name: str, content: bytes) -> Path:
        """A file for the command's readers. A second one of the same name gets a number."""
        path, number = Path(self._folder.name, name), 1
        while path.exists():
            number += 1
            path = path.with_name(f"{number}-{name}")
        path.write_bytes(content)
        return path

    def without_folder(self, text: str) -> str:
        """No visitor should see where the files were saved, in a message or in JSON."""
        folder = self._folder.name + os.sep
        return text.replace(folder, "").replace(json.dumps(folder)[1:-1], "")

    def answer(self, action: Callable[[], T]) -> tuple[T | None, str]:
        """The action's result, or `None`, and its error, warnings and notices as HTML."""
        result, messages = None, []
        noticed: list[str] = []
        with (
            self._folder,
            options_spelt(self._spell),
            warnings.catch_warnings(record=True) as caught,
            notices_to(lambda notice: noticed.append(notice.getMessage())),
        ):
            warnings.simplefilter("always", SpanscoreWarning)
            try:
                result = action()
            except InputError as error:
                messages.append(("Error", str(error)))
        ours = (warning for warning in caught if issubclass(warning.category, SpanscoreWarning))
        messages += [("Warning", str(warning.message)) for warning in ours]
        messages += [("Note", message) for message in noticed]
        shown = [(kind, self._reworded(message)) for kind, message in dict.fromkeys(messages)]
        return result, fill("messages.html", messages=shown).strip()

    def _reworded(self, message: str) -> str:
        message = _BOX_PLACE.sub(self._place, self.without_folder(message))
        cause, *advice = _CLAUSE.split(message)
        followable = [clause for clause in advice if not re.search(r"\0|\bspanscore\.run", clause)]
        if len(followable) < len(advice) and followable[-1:] == ["otherwise correct it."]:
            followable[-1] = "otherwise correct it." if len(followable) > 1 else "Correct it."
        text = " ".join([cause.replace(ABSENT, "an option that this page lacks"), *followable])
        return re.sub(r";$", ".", text)

    def _place(self, found: re.Match[str]) -> str:
        """The library counts sentences from 0. A box that was saved has one on each line."""
        name, is_line = found["box"], found["unit"] == "line"
        box = self.boxes.get(name)
        if box is None:
            return found.string[found.start("box") : found.end()]
        item = None if found["item"] is None else int(found["item"])
        noun = "span" if found["noun"] == "span" else "token" if name == "tokens" else "tag"
        return f"“{name.title()}”, {box.place(int(found['number']) - is_line, item, noun)}"


def check_size(text: str, what: str) -> None:
    if len(text) > MAX_UPLOAD_BYTES:
        raise InputError(
            f"The {what} are over {MAX_UPLOAD_BYTES // MIB} MiB. Use the spanscore command."
        )
