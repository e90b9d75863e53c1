"""A user's file or folder, with the looks at its start by which its marks are tested."""

from __future__ import annotations

import re
from functools import cached_property
from typing import TYPE_CHECKING

from spanscore.annotation.schemes import is_marked_tag
from spanscore.formats.field_names import header_cells, header_place
from spanscore.formats.folders import is_glob, suffix_of
from spanscore.formats.text import TextFile

if TYPE_CHECKING:
    from spanscore.formats.records.json_values import JsonValues

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")

_JSON_START = re.compile(r'\s*(\{\s*("[^"\n]*"\s*:|\})|\[\s*([\[{\]]|("[^"\n]*"|-?\d+)\s*[,\]]))')
# What a failed request leaves in place of a record. It says nothing about the lines after it.
_MISSING_RECORDS = re.compile(r"\A(\s*(null|NaN)[ \t]*(\n|\Z))+")
_XML_PROLOG = re.compile(r"\s*(<!--.*?-->|<!DOCTYPE[^>\[]*\[.*?\]\s*>|<[?!][^>]*>)", re.DOTALL)
_XML_ELEMENT = re.compile(r"\s*<(?:[\w.-]+:)?([^\W\d][\w.-]*)[\s/>]")
_START_BYTES = 2**16
_FIRST_LINES = 200


class InputFile(TextFile):
    """All formats share these looks, and the reader goes on from them without opening it again."""

    @cached_property
    def is_folder(self) -> bool:
        """Also for a glob."""
        return self.path.is_dir() or is_glob(self.path)

    @cached_property
    def suffix(self) -> str:
        return "" if self.is_folder else suffix_of(self.path)

    @cached_property
    def magic(self) -> bytes:
        return b"" if self.is_folder else self.first_bytes

    @cached_property
    def start(self) -> str:
        """Refuses a file that is not text, so binary formats are tested first."""
        start = b""
        for _, block in () if self.is_folder else self.decoded():
            start += block
            if len(start) >= _START_BYTES:
                break
        return start[:_START_BYTES].decode(errors="ignore")

    @cached_property
    def first_lines(self) -> list[str]:
        """Those that are not blank. The last may be cut short."""
        lines = self.start.lstrip("\n").split("\n", _FIRST_LINES)[:_FIRST_LINES]
        return [line for line in lines if line.strip()]

    @cached_property
    def header(self) -> list[str]:
        """The names of the columns, if this is a sheet."""
        lines = self.first_lines
        return header_cells(lines[header_place(lines)] if lines else "")

    @cached_property
    def is_json(self) -> bool:
        start = _MISSING_RECORDS.sub("", self.start).lstrip()[:4096]
        if self.suffix in JSON_SUFFIXES and start[:1] in '[{"':
            return True
        return bool(_JSON_START.match(start)) and not _is_token_line(start)

    @cached_property
    def json(self) -> JsonValues:
        from spanscore.formats.records.json_values import JsonValues

        return JsonValues(self)

    @cached_property
    def xml_root(self) -> str:
        """The name of the first element, without its namespace, if the file starts as XML."""
        at = 0
        while prolog := _XML_PROLOG.match(self.start, at):
            at = prolog.end()
        found = _XML_ELEMENT.match(self.start, at)
        return found[1] if found and not _is_token_line(self.start.lstrip()) else ""


def _is_token_line(start: str) -> bool:
    fields = start[:4096].partition("\n")[0].split()
    return len(fields) > 1 and is_marked_tag(fields[-1])
