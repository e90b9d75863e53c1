"""Finds the mentions in the JSON that a model wrote, whatever its shape and its keys."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from spanscore.annotation.folding import fold, simplified
from spanscore.annotation.schemes import UNTYPED
from spanscore.formats.field_names import SPANS, TAGS, TOKENS
from spanscore.generated.loose_json import Container, parse_loosely
from spanscore.generated.source_text import SourceText

# The likeliest first. A key may also end with one of these, as `extraction_text` does.
_TEXT_KEYS = (
    *("text", "entitytext", "entityname", "mention", "span", "word", "name", "value", "phrase"),
    *("surface", "surfaceform", "string", "term", "entity"),
)
_TYPE_KEYS = ("type", "label", "entitytype", "entitygroup", "tag", "category", "class", "entity")
_START = re.compile(r"(char|span|token)?(start|begin)(char|pos|position|index|idx|offset)?|offset")
_END = re.compile(r"(char|span|token)?(end|stop)(char|pos|position|index|idx|offset)?")
_LIST_KEYS = (*SPANS, "namedentities", "extractions", "results", "items", "answer", "output")
_OTHER_LISTS = (*TOKENS, *TAGS, "types", "entitytypes")


class Listed(NamedTuple):
    """`start` and `end` are what the model claims, in whatever it counted."""

    text: str
    label: str
    start: int | None = None
    end: int | None = None


def parse_json_list(
    output: str, source: SourceText, types: Collection[str], asked: str | None = None
) -> list[Listed]:
    """`asked` is the type of a bare list of names, if the model was asked for one type alone."""
    finder = _Finder(source, types)
    for _, value in (top := parse_loosely(output)).entries:
        if asked and isinstance(value, Container) and value.bracket == "[":
            finder.walk(value, asked)
    if not finder.found:
        finder = _Finder(source, types)
        finder.walk(top, None)
    return [
        item._replace(label=item.label.strip() or UNTYPED)
        for item in finder.mentions()
        if item.label != "O" or "O" in types
    ]


class _Finder:
    """`found` holds what is surely a mention, `guessed` what is one if nothing else is."""

    def __init__(self, source: SourceText, types: Collection[str]) -> None:
        self.source, self.types = source, {name.casefold() for name in types}
        self.found: list[Listed] = []
        self.guessed: list[Listed] = []
        self.fields: list[tuple[str, str]] = []

    def mentions(self) -> list[Listed]:
        """Where some entry of a mapping has a known type on one side, all have theirs there."""
        if any(self._is_type(value) for _, value in self.fields) and not self.found:
            pairs = [(k, v) for k, v in self.fields if simplified(k) not in _TYPE_KEYS]
            return [*self.guessed, *(Listed(*pair) for pair in pairs)]
        by_key = [Listed(value, key) for key, value in self.fields if value]
        known = [item for item in by_key if self._is_type(item.label)]
        if self.found:
            return [*self.found, *known, *(i for i in self.guessed if self._is_type(i.label))]
        return [*self.guessed, *(by_key if known else [])]

    def walk(self, container: Container, key: str | None) -> None:
        """`key` is the one that the container, or the list around it, is the value of."""
        entries = container.entries
        strings = {k: v for k, v in entries if k is not None and isinstance(v, str)}
        is_item = container.bracket == "{" and self._read_object(container, strings, key)
        if not is_item:
            self.fields += [(k, v) for k, v in entries if k is not None and isinstance(v, str)]
        # `{"type": "PER", "mentions": [...]}`
        stated = None if is_item else _named(strings, _TYPE_KEYS)
        for name, value in entries:
            if not isinstance(value, Container):
                continue
            if is_item and simplified(name or "") not in (*_LIST_KEYS, "children", "nested"):
                continue
            if name is None or not (container.bracket or self._is_type(name)):  # or after "Answer:"
                if not self._read_tuple(value, key):
                    self.walk(value, key)
            else:
                self.walk(value, strings[stated] if stated else name)
        if container.bracket in ("[", "(") and key is not None:
            label = UNTYPED if simplified(key) in _LIST_KEYS and not self._is_type(key) else key
            if self._is_type(key) or simplified(key) not in _OTHER_LISTS:
                names = [Listed(v, label) for k, v in entries if k is None and isinstance(v, str)]
                (self.found if self._is_type(key) else self.guessed).extend(names)

    def _read_object(self, container: Container, strings: dict[str, str], key: str | None) -> bool:
        if strings and all(map(self._is_type, strings)):
            return False  # `{"name": "Ada"}`, where "name" is a type
        typed = [k for k, value in strings.items() if self._is_type(value)]
        if len(typed) == len(strings) and all(map(self._occurs, strings)):
            return False  # `{"Big Name": "ORG"}`
        text_key = _named(strings, _TEXT_KEYS)
        others = [k for k in strings if k != text_key]
        type_key = _named(others, _TYPE_KEYS) or next((k for k in typed if k != text_key), None)
        if text_key in typed and not type_key and others:  # `{"entity": "PER", "what": "Ada"}`
            text_key, type_key = None, text_key
        if type_key and not text_key:
            rest = [k for k in strings if k != type_key]
            in_sentence = [k for k in rest if self._occurs(strings[k]) and k not in typed]
            is_alone = len(rest) == 1 and _named([type_key], _TYPE_KEYS)
            text_key = next(iter(rest if is_alone else in_sentence), None)
        if text_key is None:
            return False
        text, offsets = strings[text_key], _offsets(container)
        holds_lists = any(
            isinstance(value, Container) and not _offsets(value) for _, value in container.entries
        )
        if type_key:
            # A sentence with its class and its mentions is not a mention itself.
            if holds_lists and fold(text) == self.source.folded and type_key not in typed:
                return False
            self.found.append(Listed(text, strings[type_key], *offsets))
        elif key is not None and (self._is_type(key) or simplified(key) not in _LIST_KEYS):
            if holds_lists:
                return False
            (self.found if self._is_type(key) else self.guessed).append(Listed(text, key, *offsets))
        elif container.is_closed and len(strings) == 1 and not holds_lists:
            self.found.append(Listed(text, UNTYPED, *offsets))
        else:
            return False
        return True

    def _read_tuple(self, container: Container, key: str | None) -> bool:
        """`("Ada", "PER")`, in either order, perhaps with offsets or a remark."""
        values = [value for name, value in container.entries if name is None]
        strings = [value for value in values if isinstance(value, str)]
        if container.bracket == "{" or len(strings) < 2:
            return False
        text, label = strings[:2]
        if self._is_type(text) and not self._is_type(label):
            text, label = label, text
        if not self._is_type(label):
            is_list_of_names = self._occurs(label) and label != "O"
            if len(strings) > 2 or is_list_of_names or (key and self._is_type(key)):
                return False
        self.guessed.append(Listed(text, label, *_offsets(container)))
        return True

    def _is_type(self, name: str) -> bool:
        return name.strip().casefold() in self.types

    def _occurs(self, text: str) -> bool:
        folded = fold(text)
        return any(
            self.source.is_whole_tokens(at, at + len(folded))
            for at in self.source.occurrences(folded)
        )


def _named(keys: Iterable[str], known: tuple[str, ...]) -> str | None:
    simple = {simplified(key): key for key in keys}
    exact = (simple[name] for name in known if name in simple)
    words = {re.split(r"[\W_]+|(?<=[a-z])(?=[A-Z])", key)[-1].lower(): key for key in keys}
    return next(exact, None) or next((words[name] for name in known if name in words), None)


def _offsets(container: Container) -> tuple[int, ...]:
    """Named numbers, or else two in a row. Either may be one level down."""
    inner = [value for _, value in container.entries if isinstance(value, Container)]
    for holder in (container, *inner):
        named = {
            simplified(key): int(value)
            for key, value in holder.entries
            if key and not isinstance(value, Container) and re.fullmatch(r"\d{1,9}", str(value))
        }
        starts, ends = ([v for k, v in named.items() if p.fullmatch(k)] for p in (_START, _END))
        if starts:
            return (starts[0], *ends[:1])
        numbers = [value for key, value in holder.entries if key is None and isinstance(value, int)]
        if len(numbers) == 2:
            return tuple(numbers)
    return ()
