"""Reads WebAnno TSV 3, which WebAnno and INCEpTION export."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from spanscore.annotation.corpus import Corpus, Sentence
from spanscore.annotation.schemes import UNTYPED
from spanscore.annotation.spans import Span
from spanscore.errors import InputError, counted, listing, quoted, warn
from spanscore.formats.columns.pieces import with_distinct_ids
from spanscore.formats.infer.marks import WEBANNO_FORMAT
from spanscore.formats.plan import ReadPlan

_LAYER = re.compile(r"#T_(SP|CH|RL)=(.*)")
_TOKEN = re.compile(r"([0-9]{1,9})-[0-9]{1,9}(\.[0-9]{1,9})?\t([0-9]{1,12})-([0-9]{1,12})\t(.*)")
_STACKED = re.compile(r"(?:\\.?|[^|\\])+")
_NUMBERED = re.compile(r"((?:\\.|[^\\])*?)\[([0-9]+)\]")
_ESCAPE = re.compile(r"\\(->|[\[\]|_;*\\tnr])")
_CONTROLS = {"t": "\t", "n": "\n", "r": "\r"}
_BUILT_IN = "de.tudarmstadt.ukp."
_FIRST_COLUMN = 4


class _Feature(NamedTuple):
    """`name` is empty for a layer that has no features."""

    layer: str
    name: str
    is_span: bool

    @property
    def short_layer(self) -> str:
        return self.layer.rpartition(".")[2]

    def __str__(self) -> str:
        return f"{self.short_layer}.{self.name}".rstrip(".")


class _TokenLine(NamedTuple):
    line: int
    sentence: int
    is_part: bool
    begin: int
    end: int
    text: str
    cells: list[str]


@dataclass
class _Export:
    features: list[_Feature] = field(default_factory=list)
    tokens: list[_TokenLine] = field(default_factory=list)
    ids: dict[int, str] = field(default_factory=dict)

    def uses(self, column: int) -> bool:
        return any(token.cells[column] not in ("_", "") for token in self.tokens)

    def has_values(self, column: int) -> bool:
        cells = {token.cells[column] for token in self.tokens} - {"_", ""}
        is_bare = not self.features[column].name
        return any(is_bare or value != "*" for cell in cells for value, _ in _annotations(cell))


def read_webanno(plan: ReadPlan) -> Iterator[Corpus]:
    """Exports that were joined into one file are its documents."""
    documents = [document for document in _documents(plan) if document.tokens]

    def chunks() -> Iterator[Corpus]:
        source = plan.source
        parts = [
            _sentences(
                document, _mentions(document, _column(document, source, plan), source), source
            )
            for document in documents
        ]
        whole = sum(not token.is_part for document in documents for token in document.tokens)
        is_cut = sum(len(sentence.tokens) for part in parts for sentence in part) > whole
        for number, sentences in enumerate(parts, 1):
            for sentence in sentences:
                sentence.document = str(number) if len(parts) > 1 else None
                # Cut tokens would show a model where the mentions end, so it gets the text.
                sentence.text = sentence.text if is_cut else None
            yield Corpus.from_sentences(source, sentences, tokens_given=not is_cut)

    return with_distinct_ids(chunks())


def _documents(plan: ReadPlan) -> list[_Export]:
    documents, name = [_Export()], None
    for number, line in enumerate(plan.file.lines(), 1):
        document = documents[-1]
        if found := _TOKEN.fullmatch(line):
            text, *cells = found[5].split("\t")
            if len(cells) < len(document.features):
                raise InputError(
                    f"{plan.source}, line {number}: {quoted(line)} has {len(cells)} of the "
                    f"{counted(len(document.features), 'feature')} in the header. Export it again."
                )
            sentence, begin, end = int(found[1]), int(found[3]), int(found[4])
            cells = list(map(str.strip, cells))
            document.tokens.append(
                _TokenLine(number, sentence, bool(found[2]), begin, end, text, cells)
            )
            if name:
                document.ids[sentence], name = name, None
        elif line.lstrip("\ufeff").startswith(WEBANNO_FORMAT):
            documents.append(_Export())
        elif (layer := _LAYER.match(line.rstrip())) and not document.tokens:
            title, *features = layer[2].split("|")
            names = list(filter(None, features)) or [""]
            document.features += [_Feature(title, feature, layer[1] == "SP") for feature in names]
        elif line.startswith("#Sentence.id="):
            name = line.partition("=")[2].strip()
        elif line.strip() and not line.startswith("#"):
            raise InputError(
                f"{plan.source}, line {number}: {quoted(line)} is not a line of WebAnno TSV 3. "
                "Give each token 1-1, its offsets, its text and its features, with tabs between."
            )
    return documents


def _column(document: _Export, source: str, plan: ReadPlan) -> int | None:
    """The named entity layer's value, or else the one feature of a custom layer that has any."""
    spans = {column: feature for column, feature in enumerate(document.features) if feature.is_span}
    if asked := plan.shared_column:
        found = [
            column
            for column, feature in spans.items()
            if asked
            in (
                str(feature),
                feature.name,
                feature.layer,
                feature.short_layer,
                str(column + _FIRST_COLUMN),
            )
        ]
        found = [column for column in found if spans[column].name == "value"] or found
        if len(found) == 1:
            return found[0]
        if plan.options.tag_column:
            raise InputError(
                f"{source}: {quoted(asked)} does not name one feature. Give {plan.tag_flag} "
                f"one of: {listing(spans.values()) or 'none'}."
            )
        if not found:  # an export leaves out the layers that have no annotation
            warn(f"{source} has no {quoted(asked)}, so it is read as having no mention.")
            return None
    custom = [c for c, feature in spans.items() if not feature.layer.startswith(_BUILT_IN)]
    custom = [c for c in custom if document.has_values(c)] or list(filter(document.uses, custom))
    usual = [
        c
        for c, feature in spans.items()
        if (feature.short_layer, feature.name) == ("NamedEntity", "value")
    ]
    found = list(filter(document.uses, usual)) or custom or usual
    if len(found) > 1:
        raise InputError(
            f"{source} has several annotated features: {listing(spans[c] for c in found)}. "
            f"Name the one with the types of mentions with {plan.tag_flag}."
        )
    if not found:
        warn(
            f"{source} has no layer of named entities, so it is read as having no mention. "
            f"{plan.tag_flag} names another: {listing(spans.values()) or 'it has none'}."
        )
        return None
    if others := [spans[c] for c in custom if spans[c].layer != spans[found[0]].layer]:
        warn(
            f"{source}: reading {spans[found[0]]}, but {listing(others)} is annotated too. "
            f"Name the one to read with {plan.tag_flag}."
        )
    return found[0]


def _annotations(cell: str) -> Iterator[tuple[str, str | None]]:
    """Each value that is stacked in a cell, with the number that joins it to other tokens."""
    for item in _STACKED.findall(cell):
        found = _NUMBERED.fullmatch(item)
        if item != "_":
            yield (found[1], found[2]) if found else (item, None)


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: _CONTROLS.get(found[1], found[1]), text)


def _mentions(document: _Export, column: int | None, source: str) -> list[Span]:
    """In the file's own offsets."""
    if column is None:
        return []
    groups: dict[object, list[_TokenLine]] = {}
    values: dict[object, str] = {}
    for token in document.tokens:
        for serial, (value, number) in enumerate(_annotations(token.cells[column])):
            key = (number, value) if number else (token.line, serial)
            group, values[key] = groups.setdefault(key, []), value
            if token.is_part and group and not group[-1].is_part and token.begin < group[-1].end:
                group.pop()  # the part says which of the token is meant
            group.append(token)
    feature = document.features[column]
    untyped = UNTYPED if feature.name else feature.short_layer
    mentions = [
        Span(
            group[0].begin,
            group[-1].end,
            untyped if values[key] == "*" else _unescaped(values[key]),
        )
        for key, group in groups.items()
    ]
    if feature.name and (count := list(values.values()).count("*")):
        warn(
            f"{source}: {feature} has no value for {counted(count, 'mention')}, read with the "
            f"type {UNTYPED!r}. Give each a value, or leave that type out."
        )
    return mentions


def _sentences(document: _Export, mentions: list[Span], source: str) -> list[Sentence]:
    """Tokens are cut at the edges of mentions, and sentences that a mention crosses are joined."""
    edges = sorted({edge for span in mentions if span.start < span.end for edge in span[:2]})
    tokens = [
        part
        for token in document.tokens
        if not token.is_part
        for part in _cut(token, edges, source)
    ]
    for before, token in pairwise(tokens):
        if token.begin < before.end or token.end < token.begin:
            raise InputError(
                f"{source}, line {token.line}: the offsets {token.begin}-{token.end} do not follow "
                "those above. Export the file again, or keep each document's #FORMAT line."
            )
    begins, ends = [token.begin for token in tokens], [token.end for token in tokens]
    placed = (
        Span(bisect_right(ends, s.start), bisect_left(begins, s.end), s.label) for s in mentions
    )
    spans = sorted(
        s
        for s, stated in zip(placed, mentions, strict=True)
        if s.start < s.end and stated.start < stated.end
    )
    if lost := len(mentions) - len(spans):
        warn(f"{source}: left out {counted(lost, 'annotation')} that covers no text.")
    sentences: list[Sentence] = []
    first = reach = taken = 0
    for at, token in enumerate(tokens):
        if not at or (token.sentence != tokens[at - 1].sentence and at >= reach):
            sentences.append(Sentence([], id=document.ids.get(token.sentence), line=token.line))
            first = at
        gap = " " * (at > first and token.begin > tokens[at - 1].end)
        sentences[-1].text = f"{sentences[-1].text or ''}{gap}{token.text}"
        sentences[-1].tokens.append(token.text)
        while taken < len(spans) and (span := spans[taken]).start == at:
            sentences[-1].spans.append(Span(at - first, span.end - first, span.label))
            reach, taken = max(reach, span.end), taken + 1
    return sentences


def _cut(token: _TokenLine, edges: list[int], source: str) -> list[_TokenLine]:
    """Offsets count UTF-16 units."""
    is_escaped = len(token.text.encode("utf-16-le")) != 2 * (token.end - token.begin)
    text = _unescaped(token.text) if is_escaped else token.text
    if not (cuts := edges[bisect_right(edges, token.begin) : bisect_left(edges, token.end)]):
        return [token._replace(text=text)]
    units, parts = text.encode("utf-16-le"), []
    for begin, end in pairwise([token.begin, *cuts, token.end]):
        piece = units[2 * (begin - token.begin) : 2 * (end - token.begin)]
        part = piece.decode("utf-16-le", "ignore")
        if len(part.encode("utf-16-le")) != 2 * (end - begin):
            raise InputError(
                f"{source}, line {token.line}: the offsets {begin}-{end} do not fit "
                f"{quoted(text)}, in UTF-16 units. Export the file again."
            )
        parts.append(token._replace(begin=begin, end=end, text=part))
    return parts
