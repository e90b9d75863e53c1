"""Reads one ACE 2005 document from its SGML text and its APF annotation."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from spanscore.annotation.characters import Extent, trim
from spanscore.annotation.corpus import Sentence
from spanscore.annotation.span_table import SpanTable
from spanscore.annotation.spans import Span
from spanscore.errors import InputError, quoted
from spanscore.formats.standoff.cutting import cut_sentences, tokenize_around

KINDS = ("NAM", "NOM", "PRO")

_LARGEST_SHIFT = 8
_ESCAPES = {"&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&apos;": "'"}
_ESCAPE = re.compile("|".join(_ESCAPES), re.IGNORECASE)
_BARE_AMPERSAND = re.compile(r"&(?!#?\w{1,32};)")
_WRAPPED_WORD = re.compile(r"(?<![!-~]) | (?![!-~])")  # only Latin words keep their spaces
_TAG_NAME = re.compile(r"<\s*(/?\w*)")
_SENTENCE_END = re.compile(r"""[.!?؟]["')\]]{0,3}(?=\s)|[。！？][”’」』）]{0,3}|\n[ \t]{0,80}\n""")
_ABBREVIATION = re.compile(
    r"(?:\b(?:mrs?|ms|dr|st|gen|col|lt|sgt|capt|sen|rep|gov|prof|inc|corp|co|jr|vs|[a-z]))\.\Z",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class AceSelection:
    """Which mentions to keep, and how to cut the text."""

    nested: bool = False
    boundary: str = "extent"
    kinds: Collection[str] = KINDS
    per_character: bool = False


def parse_ace(
    sgm: str, apf: str, document: str, selection: AceSelection, report: Counter[str]
) -> list[Sentence]:
    """The document's sentences. `report` counts the mentions that were moved or left out."""
    text = _Text(sgm)
    chosen: dict[Extent, tuple[str, str]] = {}
    every: list[Span] = []
    for label, mention in _mentions(apf, document):
        kind, where = mention.get("TYPE", ""), f"{document}, mention {mention.get('ID')}"
        wanted = kind in selection.kinds or set(selection.kinds) == set(KINDS)
        for part in ("extent", "head"):
            is_scored = wanted and part == selection.boundary
            try:
                extent, shifted = text.locate(mention.find(f"{part}/charseq"), f"{where}, {part}")
            except InputError:
                if is_scored:
                    raise
                continue
            # Cutting at every mention keeps the tokens the same under every selection.
            if inside := text.is_emitted(extent):
                every.append(Span(*extent, label))
            if is_scored:
                report["shifted"] += shifted
                if not inside:
                    report["outside"] += 1
                elif extent in chosen:
                    report["repeated"] += 1
                else:
                    chosen[extent] = (label, kind)
    mentions: dict[Span, str | None] = {
        Span(*extent, label): kind for extent, (label, kind) in chosen.items()
    }
    if not selection.nested:
        outermost = SpanTable.from_rows([mentions]).outermost().spans()
        mentions = {span: mentions[span] for span in outermost}
    if selection.per_character:
        extents = [found.span() for found in re.finditer(r"\S", text.emitted)]
    else:
        extents = tokenize_around(text.emitted, every)
    sentences = cut_sentences(text.emitted, extents, mentions, text.sentence_breaks(), every)
    for number, sentence in enumerate(sentences):
        sentence.id, sentence.document = f"{document}:{number}", document
        if selection.per_character and sentence.text:
            sentence.text = _WRAPPED_WORD.sub("", " ".join(sentence.text.split()))
    return sentences


def _mentions(apf: str, document: str) -> Iterator[tuple[str, Any]]:
    from defusedxml import DefusedXmlException, ElementTree

    try:
        root = ElementTree.fromstring(_BARE_AMPERSAND.sub("&amp;", apf.lstrip()))
    except DefusedXmlException:
        raise InputError(
            f"{document}.apf.xml defines XML entities, which ACE files never do and which are "
            "refused. Use the file as LDC ships it."
        ) from None
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(
            f"{document}.apf.xml is not well-formed XML: {error}. Unpack the corpus again."
        ) from None
    if root.find("document") is None:
        raise InputError(f"{document}.apf.xml has no document element. Unpack the corpus again.")
    for entity in root.iterfind("document/entity"):
        if not (label := entity.get("TYPE", "").strip()):
            raise InputError(f"{document}, entity {entity.get('ID')} has no TYPE. Add one.")
        for mention in entity.iterfind("entity_mention"):
            yield label, mention


class _Text:
    """The text without tags and with escapes decoded, and the way there from ACE's offsets."""

    def __init__(self, sgm: str) -> None:
        counted, tags = _without_tags(sgm)
        self._escape_starts: list[int] = []
        self._escape_ends: list[int] = []
        self._saved = [0]
        for found in _ESCAPE.finditer(counted):
            self._escape_starts.append(found.start())
            self._escape_ends.append(found.end())
            self._saved.append(self._saved[-1] + len(found[0]) - 1)
        self.decoded = _unescaped(counted)
        self._tags = [(self._position(offset), name) for offset, name in tags]
        pieces, inside, begin = [], False, 0
        hidden = False
        for position, name in [*self._tags, (len(self.decoded), "")]:
            piece = self.decoded[begin:position]
            left_out = len(piece) if hidden or not inside else 0
            if inside and hidden and name != "/POSTDATE":  # unclosed, it ends with its line
                left_out = len(piece) - len(piece.lstrip().partition("\n")[2])
            pieces.append(" " * left_out + piece[left_out:])
            inside = name == "TEXT" or (inside and name not in ("/TEXT", "/BODY", "ENDTIME"))
            begin, hidden = position, name == "POSTDATE"
        self.emitted = "".join(pieces)

    def locate(self, charseq: Any, where: str) -> tuple[Extent, bool]:
        """The extent of a `charseq`, and whether it had to be shifted to fit its text."""
        try:
            start, end = int(charseq.get("START")), int(charseq.get("END")) + 1
        except (AttributeError, TypeError, ValueError):
            raise InputError(f"{where} has no START and END. Unpack the corpus again.") from None
        start, end = self._position(max(start, 0)), self._position(max(end - 1, 0)) + 1
        said = _unescaped(charseq.text or "").split()
        found = self.decoded[start:end]
        if said and _unescaped(found).split() == said:
            return trim(self.decoded, start, end), False
        window = max(start - _LARGEST_SHIFT, 0)
        pattern = re.compile(r"\s+".join(map(re.escape, said)))
        attempts = range(window, min(start + _LARGEST_SHIFT + 1, len(self.decoded)))
        nearby = [match for at in attempts if said and (match := pattern.match(self.decoded, at))]
        if len(nearby) == 1:
            return nearby[0].span(), True
        raise InputError(
            f"{where}: the annotation says {quoted(charseq.text)}, but the text there is "
            f"{quoted(found)}. Check that the .sgm file is unedited and from the same folder."
        )

    def is_emitted(self, extent: Extent) -> bool:
        return not (self.emitted[extent[0]].isspace() or self.emitted[extent[1] - 1].isspace())

    def sentence_breaks(self) -> Iterator[int]:
        yield from (position for position, _ in self._tags)
        for found in _SENTENCE_END.finditer(self.emitted):
            if not _ABBREVIATION.search(self.emitted, max(found.end() - 6, 0), found.end()):
                yield found.end()

    def _position(self, offset: int) -> int:
        passed = bisect_right(self._escape_ends, offset)
        if bisect_left(self._escape_starts, offset) > passed:
            offset = self._escape_starts[passed]
        return offset - self._saved[passed]


def _without_tags(sgm: str) -> tuple[str, list[tuple[int, str]]]:
    """The characters that offsets count, and each tag's name with its place among them."""
    pieces, tags, size, begin = [], [], 0, 0
    while (opening := sgm.find("<", begin)) >= 0 and (closing := sgm.find(">", opening)) >= 0:
        pieces.append(sgm[begin:opening])
        size += opening - begin
        name = _TAG_NAME.match(sgm, opening)
        tags.append((size, name[1].upper() if name else ""))
        begin = closing + 1
    return "".join([*pieces, sgm[begin:]]), tags


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: _ESCAPES.get(found[0].lower(), "&"), text)
