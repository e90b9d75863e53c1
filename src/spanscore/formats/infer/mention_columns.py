"""Which column holds what, in a table with a row per mention."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from spanscore.annotation.span_records import are_fragments
from spanscore.errors import InputError, choose, listing, setting, warn
from spanscore.formats.field_names import (
    is_prediction_name,
    is_reference_name,
    simplified,
)
from spanscore.formats.plan import ReadPlan

Cells = dict[str, str]

_OF = r"(?:char|character|span|token|word|entity|ent|mention|text|offset|pos|position)?"
_UNIT = r"(?:offset|char|pos|position|idx|index|span|token|word)?"
_MENTION = r"(?:entity|ent|mention|span|ner|ne|annotation)"
_NUMBER = r"(?:id|key|idx|index|no|nr|num|number)"
_SIDE = r"(?:gold|true|ref|reference|pred|predicted|prediction|sys|system)?"
# The patterns of each role's names, most specific first.
_NAMES = {
    "start": (f"{_SIDE}{_OF}(?:start|begin){_UNIT}{_SIDE}", "off0|from|offset"),
    "end": (f"{_SIDE}{_OF}(?:end|stop){_UNIT}{_SIDE}", "off1|to", "length|len"),
    "extents": ("offsets?|(?:entity)?spans?|positions?|locations?|range|fragments",),
    "type": (
        f"{_MENTION}(?:label|type|group|class|category|tag)",
        "label",
        "type|category|class|tag|ner",
        "entity",
    ),
    "document": (
        f"(?:doc|document|note|file|text|article|record|task|example|report|abstract){_NUMBER}",
        "doc|document|file|filename|docname|documentname|pmid|pmcid|article",
    ),
    "sentence": (f"sent(?:ence)?{_NUMBER}|line",),
    "id": ("id",),
    "text": ("(?:full|doc|document|note|sentence)text|sentence|content|context|text",),
    "copy": (
        f"{_MENTION}(?:text|string)|coveredtext|text",
        f"{_MENTION}|surface|word|phrase|chunk|quote",
    ),
    "confidence": ("score|confidence|prob|probability",),
    "annotator": ("(?:annotator|user|coder|rater|labell?er|worker|model|system)(?:id|name)?",),
    "mention": ("mentionid",),
    "source": (
        "(?:encounter|visit|admission|hadm|case|patient|subject|tweet|post|message|email|ticket|"
        f"review|question|query|conversation|dialogue?|utterance|sample|item|paper){_NUMBER}",
        "ur[il]|(?:file)?path",
    ),
    "part": (f"(?:section|paragraph|para|passage|page|segment|turn)(?:name|{_NUMBER})?",),
}
_POSITION = re.compile(r"-?[0-9][0-9.,\sE+]*")  # the reader refuses any that is not whole
_EXTENTS = re.compile(r"[\[( ]*[0-9]+ ?[-~–:, ] ?[0-9][-~–:,; 0-9()\[\]]*")
SAMPLE_ROWS = 200


@dataclass(frozen=True)
class MentionColumns:
    """`place` is a start with an end or a length, or else one cell with all the fragments.

    `text` holds the whole text, and `copy` the mention's. `sentence` names a part of a `document`.
    `other_types` are those of the other side.
    """

    place: tuple[str, ...]
    type: str
    document: str | None
    sentence: str | None
    text: str | None
    copy: str | None
    confidence: str | None
    annotator: str | None
    other_types: tuple[str, ...]

    @property
    def has_length(self) -> bool:
        return _is_length(self.place[-1])

    @property
    def naming(self) -> list[str]:
        """The columns that tell one text from another."""
        return [name for name in (self.document, self.sentence, self.text) if name]

    @property
    def names_tokens(self) -> bool:
        return bool(re.search("token|word", simplified(self.place[0])))

    @property
    def has_lines(self) -> bool:
        """AWS numbers the lines of each file from 0."""
        return simplified(self.sentence or "") == "line"


def columns_of(header: list[str], rows: list[Cells], plan: ReadPlan) -> MentionColumns:
    options = plan.options

    def column(stated: str | None, role: str, *used: str | None) -> str | None:
        if stated:
            return choose(f"column of {plan.source}", stated, header)
        return next((name for name in named_for(header, role) if name not in used), None)

    stated = options.span_fields or ()
    if not (place := tuple(stated[:2]) or _whole_place(header, rows, plan.side)):
        raise InputError(
            f"{plan.source} has no columns of whole numbers for a start and an end. Name them "
            f"with {setting('span_fields', 'START,END,LABEL')}."
        )
    asked = None if (options.tag_column or "").startswith("annotator:") else options.tag_column
    asked = asked or (stated[2] if stated else None)
    kind = choose(f"column of {plan.source}", asked, header) if asked else _type(header, plan)
    texts = (name for name in named_for(header, "text") if _holds_texts(rows, name, place))
    text = column(options.token_column, "text") if options.token_column else next(texts, None)
    document = column(options.document_field, "document")
    sentence = column(options.sentence_column or options.id_field, "sentence")
    if not (document or sentence) and (sentence := column(None, "id")):
        is_unique = len(set(filled_cells(rows, sentence))) == len(rows) > 1
        if is_unique and not (text or plan.references):
            warn(
                f"{plan.source}: {sentence!r} differs in each row, and is read as the id of the "
                "row's text. If it numbers the mentions of one text, remove it."
            )
    # Where each side has its own offsets, a mention's text may be the other side's.
    has_two_places = len(set(map(_side_of, named_for(header, "start")))) > 1
    copy = None if has_two_places else column(None, "copy", *place, kind, text)
    is_coded = any(simplified(name) == "code" for name in header)  # by a system such as SNOMED
    others = column(None, "confidence"), column(None, "annotator", "system" if is_coded else None)
    other_types = tuple(name for name in type_columns(header) if name != kind and _side_of(name))
    return MentionColumns(place, kind, document, sentence, text, copy, *others, other_types)


def could_be_header(names: Iterable[str]) -> bool:
    names = list(names)
    has_ends = named_for(names, "start") and named_for(names, "end")
    return bool(type_columns(names) and (has_ends or named_for(names, "extents")))


def named_for(header: Iterable[str], *roles: str) -> list[str]:
    plain = {name: simplified(name[:100]) for name in header}
    patterns = (pattern for role in roles for pattern in _NAMES[role])
    return [name for pattern in patterns for name in plain if re.fullmatch(pattern, plain[name])]


def filled_cells(rows: Iterable[Cells], name: str) -> list[str]:
    return [cell for row in rows if (cell := row.get(name, "").strip())]


def _side_of(name: str) -> str | None:
    if is_prediction_name(name):
        return "predictions"
    return "references" if is_reference_name(name) else None


def _whole_place(header: Sequence[str], rows: Sequence[Cells], side: str) -> tuple[str, ...]:
    """This side's own offsets come first, and a cell of fragments before the ends around them."""
    sample = rows[:SAMPLE_ROWS]
    place = place_columns([name for name in header if _side_of(name) == side], sample)
    place = place or place_columns([name for name in header if not _side_of(name)], sample)
    for name in named_for(header, "extents") if len(place) == 2 else ():
        for row in rows:
            edges = list(map(int, re.findall(r"[0-9]{1,15}", row.get(name, ""))))
            ends = [row.get(key, "").strip().removesuffix(".0") for key in place]
            pairs = sorted(zip(edges[::2], edges[1::2], strict=False))
            is_gapped = are_fragments(pairs, simplified(name))
            if is_gapped and ends == [str(min(edges)), str(max(edges))]:
                return (name,)
    return place or place_columns(header, sample)


def place_columns(header: Sequence[str], rows: Sequence[Cells]) -> tuple[str, ...]:
    def holding(role: str, pattern: re.Pattern[str]) -> str | None:
        # Where a table counts both tokens and characters, the characters are read.
        for name in sorted(named_for(header, role), key=lambda name: "token" in name.lower()):
            cells = filled_cells(rows, name)
            if 2 * sum(bool(pattern.fullmatch(cell)) for cell in cells) > len(cells) or not rows:
                return name
        return None

    start, end = holding("start", _POSITION), holding("end", _POSITION)
    return (start, end) if start and end else tuple(filter(None, [holding("extents", _EXTENTS)]))


def type_columns(header: Iterable[str]) -> list[str]:
    sides = [name for name in header if is_prediction_name(name) or is_reference_name(name)]
    return [*named_for(header, "type"), *(name for name in sides if _names_a_type(name))]


def _names_a_type(name: str) -> bool:
    """`model` and `source` name who marked a mention, and `pred_start` its place."""
    return bool(re.fullmatch(r".*(label|type|tag|class)|pred\w*(ion|ed)|pred|gold", name.lower()))


def _type(header: list[str], plan: ReadPlan) -> str:
    types = type_columns(header)
    predicted = list(filter(is_prediction_name, types))
    gold = list(filter(is_reference_name, types)) or [n for n in types if n not in predicted][:1]
    if plan.paired and not (gold and predicted):
        raise plan.lacks_predictions()
    found = (predicted if plan.side == "predictions" else gold) or gold or predicted
    if len(found) > 1:
        raise InputError(
            f"{plan.source} has several columns that could hold the types of the {plan.side}: "
            f"{listing(found)}. Name one with {plan.tag_flag}."
        )
    if others := [name for name in named_for(header, "type") if name not in (*found, "entity")]:
        if not predicted:
            warn(
                f"{plan.source}: reading the types from {found[0]!r}, and not from "
                f"{listing(map(repr, others))}. Name the column to read with {plan.tag_flag}."
            )
    return found[0]


def _holds_texts(rows: Sequence[Cells], name: str, place: Sequence[str]) -> bool:
    """Whether most cells reach to their mention's end, and are more than the mention."""
    votes = []
    for row in rows[:SAMPLE_ROWS]:
        text, cells = row.get(name, ""), " ".join(row.get(key, "").split(".")[0] for key in place)
        if text.strip() and (numbers := list(map(int, re.findall(r"[0-9]{1,15}", cells)))):
            start, end = numbers[0], numbers[-1] + numbers[0] * _is_length(place[-1])
            size = end - start  # in characters or words, with an end that may be inclusive
            sizes = [len(text.strip())]
            if not _are_word_edges(text, start, end):
                sizes.append(len(text.split()))
            is_mention = size in sizes or size + 1 in sizes
            votes.append(len(text) >= end and not is_mention)
    return 2 * sum(votes) > len(votes)


def _are_word_edges(text: str, start: int, end: int) -> bool:
    edges = {edge for word in re.finditer(r"\w+", text[: end + 1]) for edge in word.span()}
    return {start, end} <= edges and text[start:end] == text[start:end].strip()


def _is_length(name: str) -> bool:
    return simplified(name) in ("length", "len")
