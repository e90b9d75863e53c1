"""The library's errors, warning and notices, and the phrases that their messages share."""

from __future__ import annotations

import importlib.util
import logging
import os
import re
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_PACKAGE_FOLDER = os.path.dirname(__file__) + os.sep
_EXTRA_MODULES = {
    "models": ("torch", "transformers", "accelerate"),
    "onnx": ("onnxruntime",),
    "peft": ("peft",),
    "gliner": ("gliner", "torch", "transformers"),
    "endpoint": ("openai",),
    "app": ("gradio",),
    "seqeval": ("seqeval",),
    "spacy": ("spacy",),
}


# Options whose keyword is not their name.
KEYWORDS = {"known_types": "ontology"}
# Choices that were made for the user. The command prints them on standard error.
notices = logging.getLogger("spanscore")


class InputError(ValueError):
    """Input that cannot be scored. The message names the cause, the place and the fix."""


class IncompleteRunError(RuntimeError):
    """Some sentences got no prediction, so there is no score. The others are saved."""


class SpanscoreWarning(UserWarning):
    """The result stands, but the input may not be what was meant."""


_doubts: ContextVar[tuple[tuple[list[str], ...], bool]] = ContextVar("doubts", default=((), False))


@contextmanager
def collecting(into: list[str] | None = None, apart: bool = False) -> Iterator[list[str]]:
    """The warnings of a block, for its result. With `apart`, nobody else hears of them."""
    doubts = [] if into is None else into
    outer, is_quiet = _doubts.get()
    token = _doubts.set(((doubts,), True) if apart else ((*outer, doubts), is_quiet))
    try:
        yield doubts
    finally:
        _doubts.reset(token)


def warn(message: str, category: type[SpanscoreWarning] = SpanscoreWarning) -> None:
    """Warn from the first frame outside the package, which is the line the user can change."""
    message = without_quotes(message) if _hides_text.get() else message
    collected, is_quiet = _doubts.get()
    for doubts in collected:
        doubts.append(message)
    if is_quiet:
        return
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE_FOLDER):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


@contextmanager
def notices_to(receive: Callable[[logging.LogRecord], object]) -> Iterator[None]:
    handler = logging.NullHandler()
    handler.handle = receive  # type: ignore[assignment]
    before = notices.handlers, notices.level, notices.propagate
    notices.handlers, notices.propagate = [handler], False
    notices.setLevel(logging.INFO)
    try:
        yield
    finally:
        notices.handlers, level, notices.propagate = before
        notices.setLevel(level)


@contextmanager
def silence() -> Iterator[None]:
    """No warning or notice of the block is heard."""
    with collecting(apart=True), notices_to(lambda notice: None):
        yield


_hides_text = ContextVar("hides_text", default=False)
_HIDDEN = "[hidden]"
# A string as Python writes it. One that was cut short has no end, so it takes the rest along.
_QUOTE = r"""(?<!\w)b?(['"])(?:(?:\\.|(?!\1|\.\.\.)[^\\])*\1(?!\w)|.*)"""


@contextmanager
def text_hidden(is_hidden: bool = True) -> Iterator[None]:
    """No error, warning or notice of the block shows the data.

    A message takes in data through `quoted`, `listing` or `repr`, and all three are hidden.
    """

    def hide(notice: logging.LogRecord) -> bool:
        notice.msg, notice.args = without_quotes(notice.getMessage()), ()
        return True

    if not is_hidden:
        yield
        return
    token = _hides_text.set(True)
    notices.addFilter(hide)
    try:
        yield
    except InputError as error:
        raise InputError(without_quotes(str(error))) from None
    finally:
        notices.removeFilter(hide)
        _hides_text.reset(token)


def without_quotes(message: str) -> str:
    return re.sub(_QUOTE, _HIDDEN, message, flags=re.DOTALL)


def as_keyword(name: str, value: object = ...) -> str:
    return f"{KEYWORDS.get(name, name)}={'' if value is ... else repr(value)}"


def as_flag(name: str, value: object = ...) -> str:
    if value is False:
        return as_flag(f"no_{name}")
    flag = "--" + name.replace("_", "-")
    if isinstance(value, dict):
        value = ",".join(f"{old}={new or ''}" for old, new in value.items())
    return flag if value is ... or value is True else f"{flag} {value}"


_spelling: ContextVar[Callable[[str, object], str]] = ContextVar("spelling", default=as_keyword)


@contextmanager
def options_spelt(spell: Callable[[str, object], str]) -> Iterator[None]:
    token = _spelling.set(spell)
    try:
        yield
    finally:
        _spelling.reset(token)


def setting(name: str, value: object = ...) -> str:
    """An option as the user would write it: a keyword in Python, and a flag in the command."""
    return _spelling.get()(name, value)


def quoted(value: object, limit: int = 80) -> str:
    text = _HIDDEN if _hides_text.get() else repr(value)
    return text if len(text) <= limit else text[: limit - 3] + "..."


def listing(names: Iterable[object], limit: int = 12) -> str:
    shown = [str(name)[: None if isinstance(name, os.PathLike) else 80] for name in names]
    if shown and _hides_text.get():
        return _HIDDEN
    if len(shown) > limit:
        return f"{', '.join(shown[:limit])} and {len(shown) - limit:,} more"
    return ", ".join(shown)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def suggestion(value: object, choices: Iterable[str]) -> str:
    import difflib

    by_lower_case = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(str(value).lower()[:100], by_lower_case, n=1)
    return f" Did you mean {by_lower_case[close[0]]!r}?" if close else ""


def choose(what: str, value: object, choices: Iterable[str], option: str = "") -> str:
    """`value` if it is one of `choices`. `option` names the option that it was given for."""
    known = list(choices)
    if isinstance(value, str) and value in known:
        return value
    advice = f"Give {setting(option)} one of" if option else "Choose from"
    raise InputError(
        f"Unknown {what} {quoted(value)}.{suggestion(value, known)} "
        f"{advice}: {listing(known, 40) or 'none'}."
    )


def at_least(name: str, value: object, minimum: int) -> int:
    """`value` if it is a whole number of at least `minimum`."""
    if isinstance(value, bool) or not hasattr(value, "__index__") or value.__index__() < minimum:
        raise InputError(
            f"{setting(name)} must be a whole number of at least {minimum}, not {quoted(value)}."
        )
    return int(value.__index__())


def require_extra(extra: str, purpose: str) -> None:
    for module in _EXTRA_MODULES[extra]:
        try:
            found = importlib.util.find_spec(module) is not None
        except ImportError:
            found = False
        if not found:
            raise InputError(
                f"{purpose} needs {module}, which is not installed. Install spanscore[{extra}]: "
                f'in a clone of spanscore, run pip install ".[{extra}]".'
            )
