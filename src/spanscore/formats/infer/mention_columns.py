"""Whether a table has a row per mention, and which of its columns holds what."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from spanscore.errors import InputError, choose, listing, setting, warn
from spanscore.formats.columns.layout import is_clearly_tag, split_line, unquoted
from spanscore.formats.columns.sheets import csv_rows
from spanscore.formats.field_names import is_prediction_name, is_reference_name, simplified
from spanscore.formats.folders import is_shard
from spanscore.formats.infer.marks import is_parquet
from spanscore.formats.input_file import InputFile
from spanscore.formats.plan import ReadPlan

Cells = dict[str, str]

_OF = r"(?:char|character|span|token|word|entity|ent|mention|text|offset|pos|position)?"
_UNIT = r"(?:offset|char|pos|position|idx|index|span|token|word)?"
_MENTION = r"(?:entity|ent|mention|span|ner|ne|annotation)"
_NUMBER = r"(?:id|key|idx|index|no|nr|num|number)"
# The patterns of each role's names, most specific first.
_NAMES = {
    "start": (f"{_OF}(?:start|begin){_UNIT}", "off0|from|offset"),
    "end": (f"{_OF}(?:end|stop){_UNIT}", "off1|to", "length|len"),
    "extents": ("offsets?|(?:entity)?spans?|positions?|locations?|range|fragments",),
    "type": (
        f"{_MENTION}(?:label|type|group|class|category|tag)",
        "label",
        "type|category|class|tag|ner",
        "entity",
    ),
    "document": (
        f"(?:doc|document|note|file|text|article|record|task|example|report|abstract){_NUMBER}",
        "doc|document|file|filename|docname|documentname|pmid|pmcid",
    ),
    "sentence": (f"sent(?:ence)?{_NUMBER}|line",),
    "id": ("id",),
    "text": ("(?:full|doc|document|note|sentence)text|sentence|content|context|text",),
    "copy": (
        f"{_MENTION}(?:text|string)|coveredtext|text",
        f"{_MENTION}|surface|word|phrase|chunk|quote",
    ),
    "confidence": ("score|confidence|prob|probability",),
    "annotator": ("annotator|annotatorid|user|userid|username",),
}
_POSITION = re.compile(r"-?[0-9][0-9.,\sE+]*")  # the reader refuses any that is not whole
_EXTENTS = re.compile(r"[\[( ]*[0-9]+ ?[-~–:, ] ?[0-9][-~–:,; 0-9()\[\]]*")
_TITLE_LINES, _SAMPLE_ROWS = 10, 200


@dataclass(frozen=True)
class MentionColumns:
    """`place` is a start with an end or a length, or else one cell with all the fragments.

    `text` holds the whole text, and `copy` the mention's. `sentence` names a part of a `document`.
    """

    place: tuple[str, ...]
    type: str
    document: str | None
    sentence: str | None
    text: str | None
    copy: str | None
    confidence: str | None
    annotator: str | None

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


def has_parquet_mention_rows(file: InputFile) -> bool:
    if not is_parquet(file):
        return False
    from spanscore.formats.records.parquet import flat_columns

    return _could_be_header(flat_columns(file)) and has_mention_rows(file)


def has_mention_rows(file: InputFile) -> bool:
    """A table of tokens may have offsets too, but it has tags in place of types."""
    try:
        header, rows = _record_table(file) or _sheet(file.first_lines, "", None)
        sample = [cells for _, cells in islice(rows, _SAMPLE_ROWS)]
    except InputError:
        return False
    if not (_place(header, sample) and (types := _types(header))):
        return False
    if not is_parquet(file) and file.is_json and not _named(header, "document", "sentence", "id"):
        return False  # a list of spans is the annotation of one sentence
    return not any(3 * sum(map(_is_tag, _filled(sample, name))) > len(sample) for name in types)


def _is_tag(cell: str) -> bool:
    """Also the id of `O`, or the tags of a sentence."""
    first = cell.split()[0].strip("[]'\",")
    return first in ("O", "0") or (first[1:2] == "-" and is_clearly_tag(first))


def is_sharded_table(plan: ReadPlan) -> bool:
    """Whether a folder's files are stretches of one table, so that a text's rows may be in any."""
    if plan.format.name != "mention-rows" or not all(map(is_shard, plan.parts)):
        return False
    header, _ = _table(InputFile(plan.parts[0], plan.options.encoding), plan)
    return bool(plan.options.document_field or _named(header, "document"))


def read_table(plan: ReadPlan) -> tuple[MentionColumns, list[tuple[int, Cells]]]:
    """The columns' roles, and each row with its number. In shards, rows count through them all."""
    if plan.parts:
        tables = [_table(InputFile(part, plan.options.encoding), plan) for part in plan.parts]
        header = tables[0][0]
        rows = list(enumerate((cells for _, numbered in tables for _, cells in numbered), 1))
    else:
        header, numbered = _table(plan.file, plan)
        rows = list(numbered)
    return _columns(header, [cells for _, cells in rows], plan), rows


def _table(file: InputFile, plan: ReadPlan) -> tuple[list[str], Iterator[tuple[int, Cells]]]:
    if table := _record_table(file):
        return table
    text = file.text(keep_line_ends=True).rstrip("\x1a")
    lines = text.split("\n" if "\n" in text else "\r")
    return _sheet(lines, str(file.path), plan.options.span_fields)


def _record_table(file: InputFile) -> tuple[list[str], Iterator[tuple[int, Cells]]] | None:
    """`None` for a sheet. Objects are rows where they hold no list, such as of their mentions."""
    rows: Iterable[tuple[int, dict[str, object]]]
    if is_parquet(file):
        from spanscore.formats.records.parquet import flat_columns, parquet_records

        header, rows = flat_columns(file), parquet_records(file)
    elif file.is_json:
        from spanscore.formats.records.json_values import read_objects

        fields = file.json.fields
        if any(isinstance(value, list) for value in fields.values()) or not _could_be_header(
            fields
        ):
            raise InputError(f"{file.path} does not have an object with plain values per mention.")
        header, rows = list(fields), read_objects(file)[1]
    else:
        return None
    return header, (
        (number, {key: "" if value is None else str(value) for key, value in row.items()})
        for number, row in rows
    )


def _sheet(
    lines: Sequence[str], source: str, stated: Sequence[str] | None
) -> tuple[list[str], Iterator[tuple[int, Cells]]]:
    """Without a `source` to name in errors, the lines are a sample that may be cut anywhere."""
    for above, line in enumerate(lines[:_TITLE_LINES]):
        delimiter = max("\t,;|", key=line.count)
        header = [unquoted(cell.strip()) for cell in split_line(line.strip("\r"), delimiter)]
        if set(stated) <= set(header) if stated else _could_be_header(header):
            return header, _rows(lines, above + 1, header, delimiter, source)
    raise InputError(
        f"{source} has no header that names a start, an end and a type. Add one, or name them "
        f"with {setting('span_fields', 'START,END,LABEL')}."
    )


def _rows(
    lines: Sequence[str], skip: int, header: list[str], delimiter: str, source: str
) -> Iterator[tuple[int, Cells]]:
    below, width = lines[skip:], len(header)
    rows: Iterable[tuple[int, list[str]]]
    # Between tabs a quotation mark may be part of the text, unless a cell has several lines.
    if delimiter == "\t" and all(line.count("\t") == width - 1 for line in below if line.strip()):
        cells = (map(unquoted, line.rstrip("\r").split("\t")) for line in below)
        rows = enumerate(map(list, cells), skip + 1)
    else:
        is_spaced = f"{delimiter} " in lines[skip - 1]
        rows = csv_rows(below, source, delimiter, skip + 1, not source, is_spaced)
    for number, row in rows:
        if source and any(map(str.strip, row[width:])):
            raise InputError(
                f"{source}, line {number} has {len(row)} cells for {width} columns. "
                "Quote the cells that hold the separator, or export it again."
            )
        if any(map(str.strip, row)) and list(map(str.strip, row[:width])) != header:
            yield number, dict(zip(header, row, strict=False))


def _columns(header: list[str], rows: list[Cells], plan: ReadPlan) -> MentionColumns:
    options = plan.options

    def column(stated: str | None, role: str, *used: str | None) -> str | None:
        if stated:
            return choose(f"column of {plan.source}", stated, header)
        return next((name for name in _named(header, role) if name not in used), None)

    stated = options.span_fields or ()
    if not (place := tuple(stated[:2]) or _place(header, rows[:_SAMPLE_ROWS])):
        raise InputError(
            f"{plan.source} has no columns of whole numbers for a start and an end. Name them "
            f"with {setting('span_fields', 'START,END,LABEL')}."
        )
    asked = None if (options.tag_column or "").startswith("annotator:") else options.tag_column
    asked = asked or (stated[2] if stated else None)
    kind = choose(f"column of {plan.source}", asked, header) if asked else _type(header, plan)
    texts = (name for name in _named(header, "text") if _holds_texts(rows, name, place))
    text = column(options.token_column, "text") if options.token_column else next(texts, None)
    document = column(options.document_field, "document")
    sentence = column(options.sentence_column or options.id_field, "sentence")
    if not (document or sentence) and (sentence := column(None, "id")):
        if not (text or plan.references) and len(set(_filled(rows, sentence))) == len(rows) > 1:
            warn(
                f"{plan.source}: {sentence!r} differs in each row, and is read as the id of the "
                "row's text. If it numbers the mentions of one text, remove it."
            )
    copy = column(None, "copy", *place, kind, text)
    others = column(None, "confidence"), column(None, "annotator")
    return MentionColumns(place, kind, document, sentence, text, copy, *others)


def _could_be_header(names: Iterable[str]) -> bool:
    names = list(names)
    has_ends = _named(names, "start") and _named(names, "end")
    return bool(_types(names) and (has_ends or _named(names, "extents")))


def _named(header: Iterable[str], *roles: str) -> list[str]:
    plain = {name: simplified(name[:100]) for name in header}
    patterns = (pattern for role in roles for pattern in _NAMES[role])
    return [name for pattern in patterns for name in plain if re.fullmatch(pattern, plain[name])]


def _filled(rows: Iterable[Cells], name: str) -> list[str]:
    return [cell for row in rows if (cell := row.get(name, "").strip())]


def _place(header: Sequence[str], rows: Sequence[Cells]) -> tuple[str, ...]:
    def holding(role: str, pattern: re.Pattern[str]) -> str | None:
        # Where a table counts both tokens and characters, the characters are read.
        for name in sorted(_named(header, role), key=lambda name: "token" in name.lower()):
            cells = _filled(rows, name)
            if 2 * sum(bool(pattern.fullmatch(cell)) for cell in cells) > len(cells) or not rows:
                return name
        return None

    start, end = holding("start", _POSITION), holding("end", _POSITION)
    return (start, end) if start and end else tuple(filter(None, [holding("extents", _EXTENTS)]))


def _types(header: Iterable[str]) -> list[str]:
    sides = [name for name in header if is_prediction_name(name) or is_reference_name(name)]
    return [*_named(header, "type"), *(name for name in sides if _names_a_type(name))]


def _names_a_type(name: str) -> bool:
    """`model` and `source` name who marked a mention, and `pred_start` its place."""
    return bool(re.fullmatch(r".*(label|type|tag|class)|pred\w*(ion|ed)|pred|gold", name.lower()))


def _type(header: list[str], plan: ReadPlan) -> str:
    types = _types(header)
    predicted = list(filter(is_prediction_name, types))
    gold = list(filter(is_reference_name, types)) or [n for n in types if n not in predicted][:1]
    found = (predicted if plan.side == "predictions" else gold) or gold or predicted
    if len(found) > 1:
        raise InputError(
            f"{plan.source} has several columns that could hold the types of the {plan.side}: "
            f"{listing(found)}. Name one with {plan.tag_flag}."
        )
    if others := [name for name in _named(header, "type") if name not in (*found, "entity")]:
        if not predicted:
            warn(
                f"{plan.source}: reading the types from {found[0]!r}, and not from "
                f"{listing(map(repr, others))}. Name the column to read with {plan.tag_flag}."
            )
    return found[0]


def _holds_texts(rows: Sequence[Cells], name: str, place: Sequence[str]) -> bool:
    """Whether most cells reach to their mention's end, and are more than the mention."""
    votes = []
    for row in rows[:_SAMPLE_ROWS]:
        text, cells = row.get(name, ""), " ".join(row.get(key, "").split(".")[0] for key in place)
        if text.strip() and (numbers := list(map(int, re.findall(r"[0-9]{1,15}", cells)))):
            start, end = numbers[0], numbers[-1] + numbers[0] * _is_length(place[-1])
            size = end - start  # in characters or words, with an end that may be inclusive
            is_mention = not {len(text.strip()), len(text.split())}.isdisjoint({size, size + 1})
            votes.append(len(text) >= end and not is_mention)
    return 2 * sum(votes) > len(votes)


def _is_length(name: str) -> bool:
    return simplified(name) in ("length", "len")
