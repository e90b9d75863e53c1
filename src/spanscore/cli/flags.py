"""Turns declared options into a command's flags."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from spanscore.errors import as_flag, warn
from spanscore.formats.option_text import READERS, REPEATED
from spanscore.settings import Group, Option, declared

# The flags that were set, as keywords would be. A command parses them into settings at once.
Given = dict[str, Any]
_METAVARS: dict[object, str] = {int: "N", float: "X", Path: "PATH", str: "NAME", bool: ""}


def with_flags(*groups: Group) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Typer reads a signature, so this writes the flags into the command's, in the help's order."""

    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        flags = declared(groups)
        # Not get_type_hints: Python 3.10's hides Typer's annotations inside an Optional.
        written = inspect.signature(function, eval_str=True).parameters.values()
        parameters = [parameter for parameter in written if parameter.name != "given"]
        parameters += [_parameter(*flag) for flag in flags]

        def command(**arguments: Any) -> None:
            given = {}
            for (name, kind, _), _ in flags:
                if (value := arguments.pop(name)) is not None and value != []:
                    if isinstance(value, list) and kind.form not in REPEATED:
                        value = _last(name, value)
                    read = READERS.get(kind.form)
                    given[name] = read(name, value) if read else value
            function(**arguments, given=given)

        command.__name__, command.__doc__ = function.__name__, function.__doc__
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {p.name: p.annotation for p in parameters}
        return command

    return decorate


def groups_of(function: Any) -> tuple[Group, ...]:
    """The options that a public function takes."""
    return tuple(function.groups)


def _last(name: str, values: list[Any]) -> Any:
    if any(value != values[-1] for value in values):
        warn(f"{as_flag(name)} takes one value, so only the last counts: {values[-1]}.")
    return values[-1]


def _parameter(flag: Option, title: str) -> inspect.Parameter:
    form, spelling = flag.kind.form, as_flag(flag.name)
    # Any flag with a value may be repeated, so that one does not replace another in silence.
    kind: Any = bool if form is bool else list[str if isinstance(form, str) else form]  # type: ignore[misc]
    if form == "ON|OFF":
        kind, form, spelling = bool, bool, f"{spelling}/--no-{spelling[2:]}"
    option = typer.Option(
        spelling,
        help=flag.help,
        metavar=_METAVARS.get(form, str(form)),
        rich_help_panel=title,
        show_default=False,
    )
    annotation: Any = Annotated[kind | None, option]
    return inspect.Parameter(
        flag.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )
