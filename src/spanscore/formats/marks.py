"""What a format is, and the look at a file by which its marks are tested."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from pkgutil import resolve_name

from spanscore.annotation.corpus import Corpus
from spanscore.annotation.schemes import is_marked_tag
from spanscore.errors import InputError
from spanscore.formats.field_names import header_cells, header_place
from spanscore.formats.reading import ReadOptions
from spanscore.formats.text import raw_blocks, read_blocks, read_start

Reader = Callable[[Path, ReadOptions], Iterator[Corpus]]

_JSON_START = re.compile(r'\s*(\{\s*("[^"\n]*"\s*:|\})|\[\s*([\[{\]]|("[^"\n]*"|-?\d+)\s*[,\]]))')
# What a failed request leaves in place of a record. It says nothing about the lines after it.
_MISSING_RECORDS = re.compile(r"\A(\s*(null|NaN)[ \t]*(\n|\Z))+")
_JSON_KEY = re.compile(r'"([^"\\\n]{1,80})"\s*:')
_ANNOTATION = re.compile(rb'"(?:O"|[BS]-|start|begin|offset)|\[\s*\d')
_BLOCKS_AHEAD, _AROUND = 32, 4096


@dataclass(frozen=True)
class Glance:
    """The start of a file, read once for all formats. That of a folder is empty."""

    path: Path
    encoding: str | None = None

    @cached_property
    def suffix(self) -> str:
        return "" if self.path.is_dir() else Path(self.path.name.lower().removesuffix(".gz")).suffix

    @cached_property
    def magic(self) -> bytes:
        return b"" if self.path.is_dir() else next(raw_blocks(self.path), b"")[:64]

    @cached_property
    def text(self) -> str:
        """Refuses a file that is not text, so binary formats are tested first."""
        start = "" if self.path.is_dir() else read_start(self.path, self.encoding)
        if _JSON_START.match(start[:4096]) and not _ANNOTATION.search(start.encode()):
            return start + self._first_annotation()
        return start

    def _first_annotation(self) -> str:
        """JSON may begin with many records that have no mention, and so none of its marks."""
        with suppress(InputError):  # the reader says so, with the place
            for block in islice(read_blocks(self.path, self.encoding), _BLOCKS_AHEAD):
                if found := _ANNOTATION.search(block):
                    first = max(found.start() - _AROUND, 0)
                    return "\n" + block[first : found.end() + _AROUND].decode(errors="ignore")
        return ""

    @cached_property
    def lines(self) -> list[str]:
        """The first lines that are not blank. The last may be cut short."""
        return [line for line in self.text.lstrip("\n").split("\n", 200)[:200] if line.strip()]

    @cached_property
    def header(self) -> list[str]:
        """The names of the columns, if this is a sheet of records."""
        return header_cells(self.lines[header_place(self.lines)] if self.lines else "")

    @cached_property
    def is_json(self) -> bool:
        start = _MISSING_RECORDS.sub("", self.text).lstrip()[:4096]
        if self.suffix in (".json", ".jsonl", ".ndjson") and start[:1] in '[{"':
            return True
        first_fields = start.partition("\n")[0].split()
        is_token_line = len(first_fields) > 1 and is_marked_tag(first_fields[-1])
        return bool(_JSON_START.match(start)) and not is_token_line

    @cached_property
    def json_keys(self) -> frozenset[str]:
        """The keys near the start of a JSON file, at any depth, found without parsing it."""
        return frozenset(_JSON_KEY.findall(self.text) if self.is_json else ())


@dataclass(frozen=True)
class Format:
    """`takes` names the options that it uses among those that only some formats use.

    `reader` is `module:function` within this package, and is imported when a file needs it.
    With `holds_both_sides`, one file may give the references and the predictions.
    """

    name: str
    has_marks: Callable[[Glance], bool]
    reader: str
    takes: tuple[str, ...] = ()
    holds_both_sides: bool = False
    other_names: tuple[str, ...] = ()

    @property
    def read(self) -> Reader:
        found: Reader = resolve_name(f"spanscore.formats.{self.reader}")
        return found
