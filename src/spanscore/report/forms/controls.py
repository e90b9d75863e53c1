"""A page's controls, made from the same declarations as the command's flags."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from spanscore.errors import as_flag, quoted
from spanscore.formats.option_text import read_content
from spanscore.formats.table import FORMATS
from spanscore.report.forms.submission import ABSENT, check_size
from spanscore.report.serving import gr
from spanscore.settings import Group, Option, declared

Typed = dict[str, str | bool]

_EXAMPLES: dict[object, str] = {
    "MAP": "PER=person, MISC=",
    "LIST": "PER, LOC",
    "X|MAP": "0.5 or PER=0.3",
    "LABELS": "O, B-PER, I-PER",
    "NAME|JSON": "cat=animal, dog=animal",
}
_PER_ROW = 3


class Controls:
    """The `common` options are always in view, and the others are in one fold, under headings.

    With `has_command`, a message may point to a flag of the command where there is no control.
    """

    def __init__(self, groups: Iterable[Group], common: Collection[str], has_command: bool) -> None:
        self._common, self._has_command = common, has_command
        self._titles = {option.name: title for option, title in declared(groups)}
        self.options = {option.name: option for option, _ in declared(groups)}
        self._rare = [name for name in self.options if name not in common]
        self.components: dict[str, Any] = {}
        self.fold: Any = None

    def draw(self) -> None:
        self._draw_rows([name for name in self._common if name in self.options])
        titles = dict.fromkeys(self._titles[name] for name in self._rare)
        with gr.Accordion("More options", open=False) as self.fold:
            for title in titles:
                if len(titles) > 1:
                    gr.Markdown(f"### {title}")
                self._draw_rows([name for name in self._rare if self._titles[name] == title])

    def typed(self, values: Sequence[Any]) -> Typed:
        """From the values of `components`, those that the user has set."""
        trimmed = (value if value is True else str(value or "").strip() for value in values)
        return {name: value for name, value in zip(self.components, trimmed, strict=True) if value}

    def given(self, typed: Typed) -> dict[str, Any]:
        """The keywords that the text stands for."""
        given: dict[str, Any] = dict(typed)
        for name, text in typed.items():
            if isinstance(text, str):
                check_size(text, "options")
                given[name] = read_content(name, self.options[name].kind.form, text)
        return given

    def showing(self, keywords: Mapping[str, Any]) -> list[str | bool]:
        """The values of `components` that stand for these keywords."""

        def shown(option: Option) -> str | bool:
            value = keywords.get(option.keyword, "")
            if option.kind.form is bool:
                return bool(value)
            if option.kind.form == "LIST":
                return ", ".join(value)
            return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

        return [shown(self.options[name]) for name in self.components]

    def spell(self, name: str, value: object = ...) -> str:
        """An option as a message names it: by its control's label."""
        if name not in self.options:
            return f"the command's {as_flag(name, value)}" if self._has_command else ABSENT
        if value is ... or value is True:
            return f"“{_label(name)}”"
        return f"“{_label(name)}” set to {quoted(as_flag(name, value).partition(' ')[2], 200)}"

    def unfolding(self, messages: str) -> Any:
        """An update for `fold`, which opens it if an error names a control in it."""
        error = messages.partition("</p>")[0] if "error-message" in messages else ""
        is_named = any(self.spell(name) in error for name in self._rare)
        return gr.Accordion(open=True) if is_named else gr.skip()

    def _draw_rows(self, names: Sequence[str]) -> None:
        size = len(names) if len(names) == _PER_ROW + 1 else _PER_ROW  # not one alone in a row
        for first in range(0, len(names), size):
            with gr.Row():
                for name in names[first : first + size]:
                    self.components[name] = _control(self.options[name])


def as_arguments(typed: Typed) -> list[str]:
    """The flags that say the same."""
    arguments = []
    for name, value in typed.items():
        arguments += [as_flag(name), value] if isinstance(value, str) else [as_flag(name)]
    return arguments


def _label(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _control(option: Option) -> Any:
    name, kind, help = option
    described = {"label": _label(name), "info": re.sub(r" One of [^.]*\.", "", help)}
    formats = dict.fromkeys(known.name for known in FORMATS)
    choices = list(formats) if name == "input_format" else kind.choices
    if choices:
        named = [("default", ""), *((choice, choice) for choice in choices if choice != "default")]
        return gr.Dropdown(named, value="", **described)
    if kind.form is bool:
        return gr.Checkbox(**described)
    example = _EXAMPLES.get(kind.form)
    return gr.Textbox(placeholder=example and f"such as {example}", max_lines=1, **described)
