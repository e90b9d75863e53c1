"""The ways in which a model can write mentions: parsing the inline ones, and writing each."""

from __future__ import annotations

import html
import json
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from spanscore.annotation.folding import fold, separator_for
from spanscore.annotation.schemes import UNTYPED
from spanscore.annotation.spans import Span
from spanscore.generated.source_text import SourceText

OUTPUT_FORMATS = ("markup", "xml", "json")

_LONGEST_TYPE = 200
_MARKER = re.compile(r"@@|#{2,}")
# Letters of the scripts that put spaces between words. In the others, a type may touch the text.
_TYPE_RUN = re.compile(r"[A-Za-z0-9_/\u00c0-\u024f\u0370-\u052f-]*")
_AFTER_TYPE = " \t\n*`:"
_XML_TAG = re.compile(r"<(/?)\s{0,9}([^\W\d][^<>]{0,500})>")
# Tags that models put around an answer or use for its layout.
_LAYOUT = re.compile(
    r"answer|output|response|result|sentence|text|root|xml|doc\w*|entities|ner|div|span|[pbis]|em"
)
_XML_TYPE = re.compile(
    r"""(?:type|label|class|category)\s*=\s*\\?(?:["“”]([^"“”\\]*)|'([^']*)|([^\s"']+))""",
    re.IGNORECASE,
)
_XML_ESCAPE = re.compile(r"&(?:amp|lt|gt|quot|apos|#[0-9]{1,6}|#x[0-9a-fA-F]{1,5});")


@dataclass
class Marked:
    """Generated text without its markers, and the mentions as character spans of it."""

    pieces: list[str] = field(default_factory=list)
    mentions: list[Span] = field(default_factory=list)
    size: int = 0
    _open: list[tuple[int, str]] = field(default_factory=list)
    _starts: list[int] = field(default_factory=list)

    @property
    def is_open(self) -> bool:
        return bool(self._open)

    def write(self, text: str) -> None:
        self.pieces.append(text)
        self.size += len(text)

    def open(self, label: str) -> None:
        self._open.append((len(self._starts), label.strip() or UNTYPED))
        self._starts.append(self.size)

    def close(self) -> None:
        serial, label = self._open.pop()
        self.mentions.append(Span(self._starts[serial], self.size, label))

    def finish(self) -> tuple[str, list[Span]]:
        """A mention that was never closed ends at the next mention or with its line."""
        text = "".join(self.pieces)
        for serial, label in self._open:
            start, limit = [*self._starts[serial : serial + 2], self.size][:2]
            line_end = text.find("\n", start, limit)
            end = limit if line_end < 0 else line_end
            if text[start:end].strip():
                self.mentions.append(Span(start, end, label))
        return text, sorted(self.mentions)


def parse_markup(output: str, source: SourceText, types: Collection[str]) -> tuple[str, list[Span]]:
    marked, begin = Marked(), 0
    for found in _MARKER.finditer(output):
        before = output[max(begin, found.start() - _LONGEST_TYPE) : found.start()]
        after = output[found.end() : found.end() + _LONGEST_TYPE]
        if found[0] == "@@":
            label = _type_before(before.rstrip(_AFTER_TYPE), after, source, types)
            if label not in types and _is_in_text(before, "@@", source):
                continue
            marked.write(
                output[
                    begin : found.start()
                    - len(before)
                    + len(before.rstrip(_AFTER_TYPE))
                    - len(label)
                ]
            )
            marked.open(label)
            begin = found.end()
        elif marked.is_open and (kept := _hashes_kept(before, found[0], after, source)) is not None:
            marked.write(output[begin : found.start() + kept])
            marked.close()
            begin = found.start() + kept + 2
    marked.write(output[begin:])
    return marked.finish()


def _type_before(before: str, after: str, source: SourceText, types: Collection[str]) -> str:
    """The type at the end of `before`, which may be joined to the text in front of it."""
    run = _ending_run(before)
    for size in range(len(before), 0, -1):
        if before[-size:] in types:
            joined = _ending_run(before[:-size])
            if not joined or fold(joined) + fold(after)[:1] in source.folded:
                return before[-size:]
    return run or "".join(before.split()[-1:])


def _ending_run(text: str) -> str:
    found = _TYPE_RUN.match(text[::-1])
    return found[0][::-1] if found else ""


def _is_in_text(before: str, marker: str, source: SourceText) -> bool:
    return marker in source.text and fold(before)[-6:] + marker in source.folded


def _hashes_kept(before: str, run: str, after: str, source: SourceText) -> int | None:
    """How many of a run of `#` are text before the closing pair, or `None` if all are text."""
    next_marker = _MARKER.search(after)
    closes_later = next_marker is not None and next_marker[0] != "@@"
    if closes_later and _is_in_text(before, run, source):
        if not before.strip() or not before[-1].isspace() or not after.lstrip().startswith("##"):
            return None
    word = "" if before[-1:].isspace() else "".join(before.split()[-1:])
    most = min(len(run) - 2, _LONGEST_TYPE) if word or not before else 0
    return next((size for size in range(most, 0, -1) if word + "#" * size in source.text), 0)


def parse_xml(
    output: str, source: SourceText, types: Collection[str], unescape: bool
) -> tuple[str, list[Span]]:
    """A tag states its type in an attribute, or is named by it."""

    def text(piece: str) -> str:
        return _XML_ESCAPE.sub(lambda found: html.unescape(found[0]), piece) if unescape else piece

    marked, begin = Marked(), 0
    tags = list(_XML_TAG.finditer(output))
    closed = {tag[2].strip().lower() for tag in tags if tag[1]}
    names = {"entity"}  # of the tags that have opened a mention
    for found in tags:
        inside, stated = found[2].strip(), _XML_TYPE.search(found[2])
        name = (inside.split()[0] if stated or "=" in inside else inside).lower()
        is_named = inside in types or (name in closed and not _LAYOUT.fullmatch(name))
        is_ours = name in names or (not found[1] and (stated or is_named))
        if not is_ours or (name != "entity" and found[0] in source.text):
            continue
        marked.write(text(output[begin : found.start()]))
        begin = found.end()
        if not found[1]:
            names.add(name)
            as_tag = "" if name == "entity" else inside[: len(name)]
            marked.open(html.unescape(stated[stated.lastindex or 0]) if stated else as_tag)
        elif marked.is_open:
            marked.close()
    marked.write(text(output[begin:]))
    return marked.finish()


def render(tokens: Sequence[str], spans: Sequence[Span], output_format: str) -> str:
    """The answer that a perfect model would give. Inline formats need flat spans."""
    join = separator_for(tokens).join
    if output_format == "json":
        items = [{"text": join(tokens[s.start : s.end]), "type": s.label} for s in sorted(spans)]
        return json.dumps(items, ensure_ascii=False)
    is_xml = output_format == "xml"
    pieces = [html.escape(token, quote=False) if is_xml else token for token in tokens]
    for start, end, label in spans:
        opening = f'<entity type="{html.escape(label)}">' if is_xml else f"{label} @@ "
        closing = "</entity>" if is_xml else " ##"
        if not is_xml and not separator_for(tokens):
            opening = " " * bool(start and tokens[start - 1].strip()) + opening
            closing += " " * any(token.strip() for token in tokens[end : end + 1])
        pieces[start] = opening + pieces[start]
        pieces[end - 1] += closing
    return join(pieces)
