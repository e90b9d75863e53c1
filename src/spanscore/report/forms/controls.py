"""A page's controls, made from the same declarations as the command's flags."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from spanscore.errors import as_flag, quoted
from spanscore.formats.option_text import read_content
from spanscore.formats.table import FORMATS
from spanscore.report.forms.files import check_pasted
from spanscore.report.serving import gr
from spanscore.settings import Group, Option, declared

Typed = dict[str, str | bool]

_EXAMPLES: dict[object, str] = {
    "MAP": "PER=person, MISC=",
    "LIST": "PER, LOC",
    "LABELS": "O, B-PER, I-PER",
}
_PER_ROW = 3


class Controls:
    """The `common` options are always in view, and the others are folded under their headings."""

    def __init__(self, groups: Iterable[Group], common: Collection[str]) -> None:
        self._common = common
        self._titles = {own.name: title for own, title in declared(groups)}
        self.options = {own.name: own for own, _ in declared(groups)}
        self.components: dict[str, Any] = {}
        self.folds: dict[str, Any] = {}

    def draw(self) -> None:
        self._draw_rows([name for name in self._common if name in self.options])
        others = [name for name in self.options if name not in self._common]
        for title in dict.fromkeys(self._titles[name] for name in others):
            with gr.Accordion(f"More options: {title.lower()}", open=False) as self.folds[title]:
                self._draw_rows([name for name in others if self._titles[name] == title])

    def typed(self, values: Sequence[Any]) -> Typed:
        """From the values of `components`, those that the user has set."""
        pairs = zip(self.components, values, strict=True)
        trimmed = ((name, own if own is True else str(own or "").strip()) for name, own in pairs)
        return {name: value for name, value in trimmed if value}

    def given(self, typed: Typed) -> dict[str, Any]:
        """The keywords that the text stands for."""
        given: dict[str, Any] = dict(typed)
        for name, text in typed.items():
            if isinstance(text, str):
                check_pasted(text, "options")
                given[name] = read_content(name, self.options[name].kind.form, text)
        return given

    def showing(self, keywords: Mapping[str, Any]) -> list[str | bool]:
        """The values of `components` that stand for these keywords."""

        def shown(own: Option) -> str | bool:
            value = keywords.get(own.keyword, "")
            if own.kind.form is bool:
                return bool(value)
            if own.kind.form == "LIST":
                return ", ".join(value)
            return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

        return [shown(self.options[name]) for name in self.components]

    def spell(self, name: str, value: object = ...) -> str:
        """An option as a message names it: by its control's label."""
        if name not in self.options:
            return f"the command's {as_flag(name, value)}"
        if value is ... or value is True:
            return f"“{_label(name)}”"
        return f"“{_label(name)}” set to {quoted(as_flag(name, value).partition(' ')[2], 200)}"

    def unfolding(self, messages: str) -> list[Any]:
        """An update for each of `folds`, which opens those with a control that is named."""
        folded = (name for name in self.options if name not in self._common)
        named = {self._titles[name] for name in folded if self.spell(name) in messages}
        return [gr.Accordion(open=True) if title in named else gr.skip() for title in self.folds]

    def _draw_rows(self, names: Sequence[str]) -> None:
        for first in range(0, len(names), _PER_ROW):
            with gr.Row():
                for name in names[first : first + _PER_ROW]:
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
    choices = [own.name for own in FORMATS] if name == "input_format" else kind.choices
    if choices:
        named = [("default", ""), *((own, own) for own in choices if own != "default")]
        return gr.Dropdown(named, value="", **described)
    if kind.form is bool:
        return gr.Checkbox(**described)
    example = _EXAMPLES.get(kind.form)
    return gr.Textbox(placeholder=example and f"such as {example}", max_lines=1, **described)
