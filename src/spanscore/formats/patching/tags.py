"""Writes a sentence's new mentions as tags, in the scheme and the spelling of its file."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from spanscore.annotation.arrays import Array
from spanscore.annotation.decoding import Chunks
from spanscore.annotation.encoding import encode
from spanscore.annotation.schemes import BARE, SCHEMES, UNTYPED, read_alphabet, split_tag
from spanscore.annotation.span_table import SpanTable
from spanscore.annotation.spans import Span
from spanscore.annotation.tags import Tags
from spanscore.errors import InputError, quoted, setting
from spanscore.formats.columns.layout import BLANKS, SPACES, Layout
from spanscore.formats.columns.plain import whole_columns
from spanscore.formats.patching.corrections import Correction
from spanscore.formats.patching.edits import Edit, ExactText, cells_at, edited, requote, unquote
from spanscore.formats.plan import ReadPlan

_LISTED = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|-?[0-9]+""")
_SPACED = re.compile(r"\S+")
_ID = re.compile(r"(LABEL_)?([0-9]{1,9})")


class TagWriter:
    """`layers` are all the tags of a file, and `labels` the names of its ids."""

    def __init__(self, layers: Sequence[Tags], labels: Mapping[int, str]) -> None:
        self._labels, self._ids = labels, {name: number for number, name in labels.items()}
        tags = Tags.join(layers)
        tags = replace(tags, names=tuple(self._name(str(name)) for name in tags.names))
        self._suffix = read_alphabet(tags, "tags", "auto", suffix=False).suffix
        self._spellings = {self._meaning(name): name for name in (*labels.values(), *tags.names)}
        # Reading takes IOB1 for IOB2 with faults, so the scheme is the one that writes these tags.
        spans, letters = self._decoded(tags), _letters(tags, self._suffix)
        self._scheme = max(
            SCHEMES,
            key=lambda scheme: (_letters(encode(spans, tags.offsets, scheme)) == letters).sum(),
        )

    def corrected(
        self, written: Sequence[Sequence[str]], correction: Correction
    ) -> list[list[str]]:
        """Each layer of a sentence. A mention stays in its layer, or takes the first with room."""
        wanted = correction.on_tokens(correction.after)
        tables = (self._decoded(Tags.from_rows([list(map(self._name, row))])) for row in written)
        layers = [[span for span in table.spans() if span in wanted] for table in tables]
        for span in sorted(wanted, key=lambda span: span.start - span.end):
            if not any(span in layer for layer in layers):
                _layer_with_room(layers, span, correction).append(span)
        return [self._layer(row, spans) for row, spans in zip(written, layers, strict=True)]

    def corrected_lists(self, written: Sequence[str], correction: Correction) -> list[str]:
        """As `corrected`, where a layer is one text: tags with spaces, or a printed list."""
        found = [list((_LISTED if text[:1] == "[" else _SPACED).finditer(text)) for text in written]
        old = [[_value(item[0]) for item in items] for items in found]
        return list(map(_with_tags, written, found, self.corrected(old, correction)))

    def _layer(self, written: Sequence[str], spans: list[Span]) -> list[str]:
        offsets = np.array([0, len(written)])
        (tags,) = encode(SpanTable.from_rows([spans]), offsets, self._scheme).rows()
        meanings = [
            (BARE, tag) if self._scheme == "plain" and tag != "O" else split_tag(tag)
            for tag in tags
        ]
        return [
            old if self._meaning(self._name(old)) == meaning else self._written(meaning, old)
            for old, meaning in zip(written, meanings, strict=True)
        ]

    def _written(self, meaning: tuple[str, str], old: str) -> str:
        name = self._spellings.get(meaning) or self._new_name(*meaning)
        if not (is_id := _ID.fullmatch(old)) or self._name(old) == old:
            return name
        if name not in self._ids:
            raise InputError(f"The review needs the tag {name!r}. Add it to {setting('labels')}.")
        return f"{is_id[1] or ''}{self._ids[name]}"

    def _new_name(self, letter: str, kind: str) -> str:
        if letter in ("O", BARE) or kind == UNTYPED:
            return letter or kind
        marked = (name for (mark, _), name in self._spellings.items() if mark not in ("O", BARE))
        sample = next((name for name in marked if len(name) > 2), "B-X")
        mark, joiner = (sample[-1], sample[-2]) if self._suffix else (sample[0], sample[1])
        letter = letter.lower() if mark.islower() else letter
        return f"{kind}{joiner}{letter}" if self._suffix else f"{letter}{joiner}{kind}"

    def _name(self, written: str) -> str:
        found = _ID.fullmatch(written := written.strip())
        if found:
            return self._labels.get(int(found[2]), written)
        return "O" if written in BLANKS else written

    def _meaning(self, name: str) -> tuple[str, str]:
        return split_tag(name, self._suffix)

    def _decoded(self, tags: Tags) -> SpanTable:
        return Chunks(tags, read_alphabet(tags, "tags", "auto", self._suffix)).spans()


def _letters(tags: Tags, suffix: bool = False) -> Array:
    return np.array([split_tag(name, suffix)[0] for name in tags.names], "U1")[tags.ids]


def _layer_with_room(layers: list[list[Span]], span: Span, correction: Correction) -> list[Span]:
    for layer in layers:
        if all(other.end <= span.start or span.end <= other.start for other in layer):
            return layer
    words = correction.text[correction.tokens[span.start][0] : correction.tokens[span.end - 1][1]]
    raise InputError(
        f"{correction.place}: the mention {quoted(words)} overlaps another, which the data's tags "
        "cannot hold. Keep one of them, or convert the data to a .jsonl file of spans first."
    )


def _with_tags(text: str, items: list[re.Match[str]], tags: list[str]) -> str:
    changed = (pair for pair in zip(items, tags, strict=True) if _value(pair[0][0]) != pair[1])
    return edited(text, ((*item.span(), _like(item[0], tag)) for item, tag in changed))


def _value(item: str) -> str:
    if item[0] == item[-1] == '"' and "\\u" in item:
        return str(json.loads(item))
    return item[1:-1] if len(item) > 1 and item[0] == item[-1] in "'\"" else item


def _like(item: str, tag: str) -> str:
    if item == _value(item):
        return tag
    return json.dumps(tag, ensure_ascii=False) if item[0] == '"' else repr(tag)


def column_edits(
    file: ExactText, plan: ReadPlan, layout: Layout, corrections: Sequence[Correction]
) -> Iterator[Edit]:
    writer = TagWriter(list(whole_columns(plan, layout)), dict(plan.options.labels or ()))
    for correction in corrections:
        lines = correction.lines[:1] if layout.per_row else correction.lines
        cells = list(zip(*(_tag_cells(file, line, layout) for line in lines), strict=True))
        old = [[unquote(file.text[start:end]) for start, end, _ in layer] for layer in cells]
        if layout.per_row:
            new = [[cell] for cell in writer.corrected_lists([c for (c,) in old], correction)]
        else:
            new = writer.corrected(old, correction)
        for layer in zip(cells, old, new, strict=True):
            for (start, end, missing), was, tag in zip(*layer, strict=True):
                if tag != was:
                    yield start, end, missing + requote(tag, file.text[start:end], layout.delimiter)


def _tag_cells(file: ExactText, line: int, layout: Layout) -> list[Edit]:
    """Where each layer's cell is, and the separators that a short row lacks before it."""
    is_quoted = layout.is_quoted or layout.per_row or not layout.delimiter.isspace()
    start, delimiter = file.line_starts[line], layout.delimiter
    cells = cells_at(file.text, start, delimiter, is_quoted)
    if len(cells) < layout.width and delimiter == "\t" and not layout.header:
        spaced = cells_at(file.text, start, SPACES, is_quoted)  # a line that was edited by hand
        cells = spaced if len(spaced) == layout.width else cells
    if len(cells) > layout.width and delimiter == SPACES and layout.tag == layout.width - 1:
        cells[layout.tag] = cells[layout.tag][0], cells[-1][1]  # a type of several words
    end = cells[-1][1]
    return [
        (*cells[column], "") if column < len(cells) else (end, end, delimiter)
        for column in layout.tag_columns
    ]
