"""Works out which column of a file holds what, from its first lines."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from spanscore.core.errors import InputError, listing, quoted
from spanscore.core.schemes import is_marked_tag, is_placeholder
from spanscore.formats import field_names as names
from spanscore.formats.reading import ReadOptions, notices

SAMPLE_LINES = 2000
DOCUMENT_START = "-DOCSTART-"
SPACES = " "

_TITLE_ROWS = 10
_TAG_NAMES = names.TAGS + names.REFERENCES + names.PREDICTIONS
_HEADER_NAMES = {*_TAG_NAMES, *names.TOKENS, *names.SENTENCE_IDS, *names.NOT_ENTITIES}
_COMMENT = re.compile(r"#+[ \t]+(?:id[ \t]+\S{2,}|[\w.-]+(?:[ \t]id)?[ \t]*=[ \t])")
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_COUNTER = re.compile(r"[0-9]{1,9}")

Row = list[str]


@dataclass(frozen=True)
class Layout:
    """Columns count from 0. `skip` is the number of lines up to and including any header."""

    delimiter: str
    width: int
    token: int | None
    tag: int
    index: int | None = None
    sentence: int | None = None
    document: int | None = None
    header: tuple[str, ...] = ()
    skip: int = 0
    bare_tags: bool = False
    is_sheet: bool = False

    def is_comment(self, line: str, fields: Row, opens_sentence: bool) -> bool:
        """Whether a line that starts with `#` is a comment, as against a token such as `#NFL`."""
        if self.token != 0:
            return self.sentence != 0 or len(fields) < self.width
        if _COMMENT.match(line) or SPACES in fields[0].strip():
            return not (len(fields) == self.width and is_marked_tag(fields[self.tag]))
        only_hashes = not fields[0].strip("#")
        if len(fields) != self.width:
            return opens_sentence or (only_hashes and len(fields) > 1)
        is_tag = self.bare_tags or is_marked_tag(fields[self.tag])
        return opens_sentence and only_hashes and not is_tag

    def fitted(self, fields: Row) -> Row | None:
        """The fields of a row of unusual width, if it is still plain which is which."""
        if len(fields) > self.tag and self.tag < self.width - 1 and self.token is not None:
            if self.token < self.tag and (self.delimiter != SPACES or self.index is not None):
                return (fields + ["_"] * self.width)[: self.width]
        return None

    def misfit(self, source: str, number: int, line: str, found: int) -> InputError:
        advice = "Add the missing field." if found < self.width else "Remove the extra field."
        if found > self.width and self.delimiter != "\t":
            advice = "If the token contains the separator, quote it or separate columns with tabs."
        return InputError(
            f"{source}, line {number}: {quoted(line)} has {found} of {self.width} columns. {advice}"
        )


def split_line(line: str, delimiter: str) -> Row:
    if delimiter == SPACES:
        return [field for field in line.replace("\t", SPACES).split(SPACES) if field]
    if delimiter == "\t":
        return line.rstrip(" \t").split("\t")
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return [line]


def unquoted(field: str) -> str:
    """A field of a TSV file without the quotes that a spreadsheet put around it."""
    found = _QUOTED.fullmatch(field) if len(field) != 2 and field.startswith('"') else None
    return found[1].replace('""', '"') if found else field


def holds_sentences_of_tags(lines: Sequence[str]) -> bool:
    """Whether each line is a whole sentence of tags, as transformers' examples write them."""
    rows = [line.split() for line in lines if line.strip()]
    fields = {field for row in rows for field in row}
    return max(map(len, rows), default=0) > 2 and all(map(is_marked_tag, fields))


def detect_layout(lines: Sequence[str], source: str, options: ReadOptions) -> Layout:
    delimiter = _delimiter(lines)
    rows = [split_line(line, delimiter) for line in lines]
    quotes = delimiter == "\t" and any(_shows_quoting(row) for row in rows)
    if quotes:
        rows = [[unquoted(field) for field in row] for row in rows]
    rows = [[field.strip() for field in row] for row in rows]
    skip = _header_end(rows, options)
    header = tuple(rows[skip - 1]) if skip else ()
    body = [row if any(row) else [] for row in rows[skip:]]
    body = [row for row in body if not row or not row[0].startswith(DOCUMENT_START)]
    widths = Counter(len(row) for row in body if row and not row[0].startswith("#"))
    widths = widths or Counter(len(row) for row in body if row and is_marked_tag(row[-1]))
    if not widths:
        raise InputError(f"{source} has no tokens. Give it a line per token, with the tag last.")
    width = max(widths, key=lambda size: (size > 1, widths[size]))
    finder = _ColumnFinder(source, options, header, width, body)
    index, sentence, document = finder.counters()
    token, tag = finder.token_and_tag({index, sentence, document}, index is not None)
    bare = not all(map(is_marked_tag, set(finder.columns[tag])))
    restarts = index is not None and not finder.has_blank_rows
    is_sheet = bool(skip or quotes or restarts or sentence is not None or delimiter in ",;|")
    return Layout(
        delimiter, width, token, tag, index, sentence, document, header, skip, bare, is_sheet
    )


def _delimiter(lines: Sequence[str]) -> str:
    filled = [line.rstrip(" \t") for line in lines if line.strip()]
    filled = [line for line in filled if not line.startswith(("#", DOCUMENT_START))] or filled

    def share(delimiter: str) -> float:
        return sum(delimiter in line for line in filled) / max(len(filled), 1)

    if share("\t") >= 0.5:
        by_tabs = {line.count("\t") for line in filled}
        aligned = len(by_tabs) > 1 and len({len(split_line(x, SPACES)) for x in filled}) == 1
        return SPACES if aligned else "\t"
    best = max(",;|", key=share)
    if share(best) < 0.6:
        return SPACES

    def tagged(delimiter: str) -> int:
        return sum(any(map(is_marked_tag, split_line(x, delimiter)[1:])) for x in filled[:200])

    return best if tagged(best) >= tagged(SPACES) else SPACES


def _shows_quoting(row: Row) -> bool:
    return '""""' in row or any(f.startswith('"') and is_marked_tag(unquoted(f)) for f in row[1:])


def _header_end(rows: Sequence[Row], options: ReadOptions) -> int:
    """The number of the header line, or 0. Lines above it are titles."""
    flags = (
        options.token_column,
        options.tag_column,
        options.sentence_column,
        options.other_column,
    )
    asked = {name for name in flags if name and not _COUNTER.fullmatch(name.removeprefix("-"))}
    for number, row in enumerate(rows[:_TITLE_ROWS], 1):
        if not any(row) or row[0].startswith(DOCUMENT_START):
            continue
        if asked & set(row):
            return number
        if row[0].startswith("#") and (len(row[0]) > 1 or len(row) < 3):
            continue
        if options.header:
            return number
        if any(map(_is_clearly_tag, row[1:])) or _is_clearly_tag(row[-1]):
            break
        simple = [names.simplified(field) for field in row]
        known = sum(name in _HEADER_NAMES for name in simple)
        below = rows[number : number + 1]
        fits = known > 1 or (known == len(row) == 1 and [len(r) for r in below] == [1])
        if fits and row[0] != "#" * bool(known < len(row) - 1):
            if any(name in _TAG_NAMES for name in simple) or known == len(row):
                return number
    return 0


def _is_clearly_tag(field: str) -> bool:
    return field == "O" or (field[1:2] == "-" and is_marked_tag(field))


class _ColumnFinder:
    def __init__(
        self, source: str, options: ReadOptions, header: Sequence[str], width: int, body: list[Row]
    ) -> None:
        self.source, self.options, self.header, self.width = source, options, header, width
        rows = [row for row in body if len(row) == width]
        rows = [row for row in rows if not row[0].startswith("#")] or rows
        self.columns = list(zip(*rows, strict=True))
        filled = [number for number, row in enumerate(body) if len(row) == width]
        self.has_blank_rows = not all(body[filled[0] : filled[-1]])

    def counters(self) -> tuple[int | None, int | None, int | None]:
        """The columns of token numbers, sentence ids and document ids."""
        sentence = self._asked(self.options.sentence_column, "--sentence-column")
        document = self._named(names.DOCUMENTS)
        token = self._asked(self.options.token_column, "--token-column")
        if sentence is None and self.width > 2:
            sentence = self._named(names.SENTENCE_IDS)
        index = None
        for column in range(min(self.width - 2, 3)):
            values = self.columns[column]
            if column in (sentence, document):
                continue
            if column == token or column == self._named(names.TOKENS):
                break
            if _counts_up(values):
                index = column
            elif sentence is None and _marks_sentences(values, self.has_blank_rows):
                sentence = column
            else:
                break
        if sentence is None and index is None and not self.has_blank_rows:
            sentence, document = document, None
        return index, sentence, document

    def token_and_tag(self, taken: set[int | None], indexed: bool) -> tuple[int | None, int]:
        tag = self._asked(self.options.tag_column, self.options.tag_flag)
        token = self._asked(self.options.token_column, "--token-column")
        free = [column for column in range(self.width) if column not in taken and column != tag]
        if token is None:
            token = self._named(names.TOKENS)
        if token is None:
            untagged = [column for column in free if not _holds_tags(self.columns[column])]
            first_is_tag = self.width - len(taken - {None}) <= 1 + self.options.paired
            if untagged and not (self.width > 2 and _holds_ids(self.columns[untagged[0]])):
                # Only a two-column file puts the tag first.
                token = untagged[0] if self.width == 2 or untagged[0] == free[0] else free[0]
            elif free and not first_is_tag:
                token = free[0]
        if tag is None:
            tag = self._tag([column for column in free if column != token], indexed)
        if tag == token:
            raise InputError(f"{self.source}: column {tag + 1} cannot hold both tokens and tags.")
        return token, tag

    def _tag(self, free: list[int], indexed: bool) -> int:
        options = self.options
        free = [c for c in free if names.simplified(self._name(c)) not in names.NOT_ENTITIES]
        found = [c for c in free if _holds_tags(self.columns[c]) or _holds_ids(self.columns[c])]
        if not found and (len(free) == 1 or self._named(_TAG_NAMES) in free):
            found = [free[0] if len(free) == 1 else self._named(_TAG_NAMES) or 0]
        if not found:
            raise InputError(
                f"{self.source}: found no column of tags in rows such as "
                f"{quoted([column[0] for column in self.columns])}. Write a token and its tag on "
                f"each line, or name the column with {options.tag_flag}."
            )
        predicted, gold = self._named(names.PREDICTIONS), self._named(names.REFERENCES + names.TAGS)
        if (other := self._asked(options.other_column, "the other side")) is not None:
            found = sorted({*found, other})
            predicted, gold = (None, other) if options.side == "predictions" else (other, None)
        if predicted in found and options.side == "predictions":
            column = predicted
        elif gold in found and (options.side == "references" or len(found) == 1):
            column = gold
        elif options.paired:
            column = self._one_of_pair(found, indexed, gold, predicted)
        else:
            others = [c for c in found if c != predicted] or found
            column = others[0] if indexed else others[-1]
        assert column is not None
        if options.paired and len(found) < 2:
            self._one_of_pair(found, indexed, gold, predicted)
        later = [c for c in free if c > column and set(self.columns[c]) - {"", "-", "_"}]
        if len(found) > 1 or (later and not indexed):
            notices.info(
                f"{self.source}: reading {options.side} from column {column + 1} of "
                f"{self.width}; {options.tag_flag} chooses another."
            )
        return column

    def _one_of_pair(
        self, found: list[int], indexed: bool, gold: int | None, predicted: int | None
    ) -> int:
        if len(found) < 2:
            raise InputError(
                f"{self.source} has one column of tags, so it cannot hold both references and "
                "predictions. Pass the predictions as a second file, or add them as a last column."
            )
        other = gold if self.options.side == "predictions" else predicted
        if other in found:
            return [column for column in found if column != other][-1]
        if indexed:
            raise InputError(
                f"{self.source} has an index column, and such files use further tag columns for "
                "nested mentions. If it does hold predictions, name both columns, as in "
                f"--tag-column {found[0] + 1} --prediction-column {found[1] + 1}."
            )
        return found[-1] if self.options.side == "predictions" else found[-2]

    def _name(self, column: int) -> str:
        return self.header[column] if column < len(self.header) else ""

    def _named(self, known: Sequence[str]) -> int | None:
        found = names.find_named(self.header[: self.width], known)
        return self.header.index(found[0]) if found else None

    def _asked(self, value: str | None, flag: str) -> int | None:
        if value is None:
            return None
        if value in self.header[: self.width]:
            return self.header.index(value)
        if _COUNTER.fullmatch(value.removeprefix("-")) and 0 < abs(int(value)) <= self.width:
            return int(value) - 1 if int(value) > 0 else self.width + int(value)
        headers = f", or one of {listing(self.header)}" if self.header else ""
        raise InputError(
            f"{self.source} has no column {quoted(value)}. Give {flag} a number from 1 to "
            f"{self.width}{headers}."
        )


def _holds_tags(values: Sequence[str]) -> bool:
    counts = Counter(values)
    marked = sum(count for value, count in counts.items() if is_marked_tag(value))
    return marked >= 0.6 * len(values) or counts["O"] >= 0.25 * len(values)


def _holds_ids(values: Sequence[str]) -> bool:
    """Label ids are not tags, but passing over them would score some other column."""
    common, count = Counter(values).most_common(1)[0]
    return is_placeholder(common) or (common.isdecimal() and count >= max(2, 0.4 * len(values)))


def _counts_up(values: Sequence[str]) -> bool:
    numbers = [int(value) for value in values if _COUNTER.fullmatch(value)]
    steps = sum(b == a + 1 or b == numbers[0] for a, b in pairwise(numbers))
    rises = sum(b == a + 1 for a, b in pairwise(numbers))
    if len(numbers) < 0.9 * len(values) or not numbers or numbers[0] > 1:
        return False
    return steps >= 0.9 * (len(numbers) - 1) and rises >= (len(numbers) - 1) / 2


def _marks_sentences(values: Sequence[str], has_blank_rows: bool) -> bool:
    """Whether values come in runs, as sentence ids do and words do not."""
    repeats = sum(b in (a, "") for a, b in pairwise(values))
    numbered = all(any(map(str.isdigit, value)) for value in set(values) if value)
    return len(values) > 1 and repeats >= len(values) / 3 and (numbered or not has_blank_rows)
