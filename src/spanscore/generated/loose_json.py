"""Parses a model's JSON or Python literals, which are often neither whole nor valid."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field

# A quote in a remark opens no string, since no delimiter follows the next one.
_DELIMITED = r"""(?=\s{0,40}(?:[,:\]})\n/#]|$)|\s{1,40}["'])"""
_TOKEN = re.compile(
    rf"""(?P<string>(?:"(?:[^"\\\n]|\\.){{0,2000}}"|“[^“”\n]{{0,2000}}”
            |(?<!\w)'(?:[^'\\\n]|\\.|(?<=\w)'(?=\w)){{0,2000}}'){_DELIMITED})(?P<colon>\s{{0,9}}:)?
        |(?<![\w.])(?P<number>\d{{1,9}})(?![\w.])
        |\b(?P<key>\w{{1,40}})\s{{0,9}}:
        |[\[\]{{}}(),]""",
    re.VERBOSE,
)
_OPENERS = {"]": "[", "}": "{", ")": "("}
_DEEPEST = 32


@dataclass
class Container:
    """An object, list or tuple. Keys may repeat, and an entry of a list has the key `None`."""

    bracket: str = ""
    entries: list[tuple[str | None, str | int | Container]] = field(default_factory=list)
    is_closed: bool = False


def parse_loosely(output: str) -> Container:
    """Everything in the output, as the entries of one container without brackets."""
    opened, key = [Container()], None
    for found in _TOKEN.finditer(output):
        token = found[0]
        if found["colon"] or found["key"]:
            key = found["key"] or _string(found["string"])
            continue
        if found["string"] or found["number"]:
            opened[-1].entries.append((key, _string(token) if found["string"] else int(token)))
        elif token in _OPENERS.values():
            if len(opened) > _DEEPEST:  # a model that loops; start again at the top
                del opened[1:]
            opened[-1].entries.append((key, inner := Container(token)))
            opened.append(inner)
        elif any(outer.bracket == _OPENERS.get(token) for outer in opened):
            while opened[-1].bracket != _OPENERS[token]:
                opened.pop()
            opened.pop().is_closed = True
        key = None
    return opened[0]


def _string(literal: str) -> str:
    try:
        text = str(json.loads(literal, strict=False))
    except ValueError:
        text = literal[1:-1].replace("\\'", "'")
    return text.encode("utf-8", "replace").decode()
