"""Decides which columns hold the counters, the tokens and tags."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise

from spanscore.annotation.schemes import (
    are_tags,
    is_marked_tag,
    is_padding,
    is_placeholder,
    split_tag,
)
from spanscore.errors import InputError, quoted, setting
from spanscore.formats import field_names as names
from spanscore.formats.columns.layout import (
    BLANKS,
    NUMBER_LIST,
    Row,
    cell_items,
    column_named,
    is_clearly_tag,
    is_column_number,
    named_columns,
)
from spanscore.formats.infer.column_mentions import are_chunk_tags
from spanscore.formats.plan import ReadPlan

_INDEX = re.compile(r"(?:[0-9]{1,9}-)?([0-9]{1,9})")
_OFFSETS_NAME = re.compile(r"\b(start|begin|offsets?)\b")
_NO_TYPE = re.compile(r"^\d+ ?[-~:,] ?\d|.{80}|[.!?]$")
_MOST_COUNTERS = 3
_ENOUGH_CELLS = 200

Column = Sequence[str]


class ColumnRoles:
    """Flags decide first, then header names, then what the columns hold."""

    def __init__(self, plan: ReadPlan, header: Sequence[str], width: int, body: list[Row]) -> None:
        self.plan, self.source, self.width = plan, plan.source, width
        options = self.options = plan.options
        self.header = [*header, *[""] * width][:width]
        numbers = [number for number, row in enumerate(body) if len(row) == width]
        numbers = [number for number in numbers if not body[number][0].startswith("#")] or numbers
        self.columns: list[Column] = list(zip(*(body[number] for number in numbers), strict=True))
        self._breaks = [not all(body[first:second]) for first, second in pairwise(numbers)]
        self.has_blank_rows = any(self._breaks)

        self._token = self._asked(options.token_column, setting("token_column"))
        if self._token is None:
            self._token = self._named(names.TOKENS)
        self.sentence, self.document = self._sentence_column(), self._named(names.DOCUMENTS)
        if options.document_field and options.document_field in header:
            self.document = self.header.index(options.document_field)
        self.asked_tags = named_columns(
            options.tag_column, self.header, self.source, self.plan.tag_flag
        )
        self.other_side = named_columns(
            self.plan.other_column, self.header, self.source, "the other side"
        )
        self.index: int | None = None
        self.free: list[int] = []
        self.chunks: list[int] = []
        self._counters = {self.sentence, self.document}
        self._find_counters()

    @property
    def indexed(self) -> bool:
        return self.index is not None

    def token_and_tags(self) -> tuple[int | None, list[int]]:
        """The tokens' column, and each that could be the one to read tags from."""
        asked, token = self.asked_tags, self._token
        free = [c for c in range(self.width) if c not in self._counters and c not in asked]
        if token is None and any(map(holds_tag_lists, self.columns)):
            free = [c for c in free if not names.is_id_like_name(self.header[c])]
        if token is None:
            untagged = [column for column in free if not holds_tags(self.columns[column])]
            if self.width == 2 and len(untagged) == 1:
                token = untagged[0]  # only a two-column file may put the tag first
            elif free and (
                len(free) + bool(asked) > 1 + self.plan.paired or (untagged and len(free) > 1)
            ):
                token = free[0]
        if token in asked:
            raise InputError(f"{self.source}: column {token + 1} cannot hold both tokens and tags.")
        self.free = [column for column in free if column != token]
        return token, sorted({*asked, *self._tags()})

    def sparse_tags(self) -> list[int]:
        """The columns whose cells are tags or blank, as are an annotator's who saw only a part."""
        cells = {column: set(self.columns[column]) for column in self.free}
        return [
            column
            for column, values in cells.items()
            if values & set(BLANKS) and all(map(is_marked_tag, values - set(BLANKS)))
        ]

    def types_beside(self, column: int) -> int | None:
        """A column that is filled just where one of letters alone, such as `B`, marks a mention."""
        letters = self.columns[column]
        if set(letters) == {"O"} or any(len(letter) != 1 for letter in letters):
            return None
        inside = [letter != "O" for letter in letters]
        others = (c for c in self.free if c != column and max(map(len, self.columns[c])) > 1)
        filled = ((c, [cell not in (*BLANKS, "O") for cell in self.columns[c]]) for c in others)
        return next((other for other, marked in filled if marked == inside), None)

    def _sentence_column(self) -> int | None:
        wanted = self.options.sentence_column
        if wanted is None and self.options.id_field in self.header:
            wanted = self.options.id_field
        if self.plan.side == "predictions" and not self.plan.paired:
            # The flag is for DATA, and for predictions that are laid out in the same way.
            is_there = wanted in self.header or (is_column_number(wanted or "") and self.width > 2)
            wanted = wanted if is_there else None
        if wanted is not None:
            return self._asked(wanted, setting("sentence_column"))
        found = self._where(names.is_sentence_id_name) if self.width > 2 else []
        ids = [self.header.index(name) for name in names.find_named(self.header, names.IDS)]
        if any(map(holds_tag_lists, self.columns)):
            # A row is a sentence, and 'sentence' is its text.
            found = [
                c for c in found if names.simplified(self.header[c]) not in ("sent", "sentence")
            ]
            return next(iter(found + ids), None)
        if not self.has_blank_rows and self.width > 2:
            found += [column for column in ids if self._comes_in_runs(self.columns[column])]
        return found[0] if found else None

    def _find_counters(self) -> None:
        for column in range(min(self.width - 2, _MOST_COUNTERS)):
            values = self.columns[column]
            if column in self._counters:
                continue
            if column == self._token or column in self.asked_tags:
                break
            if self._counts_up(values):
                self.index = column
            elif not self._is_group_id(values):
                break
            elif not self.has_blank_rows and self.sentence is None:
                self.sentence = column
            self._counters.add(column)
        if self.sentence is None and not self.indexed and not self.has_blank_rows:
            if not any(map(holds_tag_lists, self.columns)):
                is_stated = self.options.document_field in self.header
                self.sentence, self.document = self.document, self.document if is_stated else None

    def _counts_up(self, values: Column) -> bool:
        found = [_INDEX.fullmatch(value) for value in values]
        if sum(map(bool, found)) < 0.9 * len(values):
            return False
        numbers = [int(match[1]) if match else -1 for match in found]
        steps = [
            b - a for (a, b), ends in zip(pairwise(numbers), self._breaks, strict=True) if not ends
        ]
        if not steps:
            return max(numbers) <= 1
        restarts = 0 if self.has_blank_rows else numbers.count(numbers[0]) - 1
        return 2 * steps.count(1) >= len(steps) and steps.count(1) + restarts >= 0.9 * len(steps)

    def _is_group_id(self, values: Column) -> bool:
        is_numbered = all(any(map(str.isdigit, value)) for value in set(values) if value)
        return is_numbered and self._comes_in_runs(values)

    def _comes_in_runs(self, values: Column) -> bool:
        """As the ids of sentences or documents do."""
        pairs = [
            pair for pair, ends in zip(pairwise(values), self._breaks, strict=True) if not ends
        ]
        repeats = sum(second in (first, "") for first, second in pairs)
        return bool(pairs) and repeats >= len(pairs) / (1 if self.has_blank_rows else 3)

    def _tags(self) -> list[int]:
        header, columns = self.header, self.columns
        free = [c for c in self.free if names.simplified(header[c]) not in names.NOT_ENTITIES]
        sided = self._where(names.is_prediction_name) + self._where(names.is_reference_name)
        found = [c for c in free if c in sided or self._holds_labels(columns[c])]
        if self.asked_tags:
            return [c for c in found if not are_chunk_tags(columns[c])]
        # A model's column, or the only one with mentions, is not passed over for lack of O's.
        types = {split_tag(value)[1] for column in found for value in set(columns[column])} - {""}
        if found and (self.plan.side == "predictions" or self.plan.paired or not types):
            found += [c for c in free if c not in found and _holds_some_tags(columns[c], types)]
        if not found:
            found = [c for c in free if names.is_annotation_name(header[c])]
            found = found or (free if len(free) == 1 + self.plan.paired else [])
        found = [c for c in found if c in sided or self._may_be_tags(columns[c])]
        self.chunks = [c for c in found if c not in sided and are_chunk_tags(columns[c])]
        entities = [c for c in found if c not in self.chunks]
        if entities and not set(self.other_side).intersection(self.chunks):
            found = entities
        found += [column for column in self.other_side if column not in found]
        if not found:
            raise InputError(
                f"{self.source}: found no column of tags in rows such as "
                f"{quoted([column[0] for column in columns])}. Write a token and its tag on "
                f"each line, or name the column with {self.plan.tag_flag}."
            )
        if self.plan.paired and len(found) < 2:
            raise InputError(
                f"{self.source} has one column of{' entity' * bool(self.chunks)} tags, so it "
                "cannot hold both references and predictions. Pass the predictions as a second "
                "file, or add them as a last column."
            )
        return found

    def _may_be_tags(self, values: Column) -> bool:
        """Types alone, with no mark for outside, are tags only beside single words."""
        if self._holds_labels(values) or any(map(is_marked_tag, set(values))):
            return True
        first = self.columns[self._token or 0]
        are_words = 2 * sum(" " in cell.strip() for cell in first) < len(first)
        has_offsets = any(map(_OFFSETS_NAME.search, map(names.as_words, self.header)))
        return are_words and not has_offsets and not any(map(_NO_TYPE.search, values))

    def _holds_labels(self, values: Column) -> bool:
        """Label ids are not tags, but passing over them would score some other column."""
        common, count = Counter(values).most_common(1)[0]
        is_frequent = count >= max(2, 0.4 * len(values)) or self.options.labels is not None
        return holds_tags(values) or is_placeholder(common) or (common.isdecimal() and is_frequent)

    def _where(self, test: Callable[[str], bool]) -> list[int]:
        return [column for column, name in enumerate(self.header) if test(name)]

    def _named(self, known: Sequence[str]) -> int | None:
        found = names.find_named(self.header, known)
        return self.header.index(found[0]) if found else None

    def _asked(self, value: str | None, flag: str) -> int | None:
        return column_named(value, self.header, self.source, flag) if value else None


def holds_tag_lists(values: Column) -> bool:
    """Whether most cells hold the tags of a whole sentence."""
    values = values[:: 1 + len(values) // _ENOUGH_CELLS]
    lists = [value for value in values if " " in value or value.startswith("[")]
    if 2 * len(lists) < len(values):
        return False
    lists = [cell for cell in lists if cell[0] == "[" or not re.search(r"[,;|/+] ", cell)]
    tagged = sum(bool(NUMBER_LIST.fullmatch(cell)) or are_tags(cell_items(cell)) for cell in lists)
    return 2 * tagged >= len(values)


def holds_tags(values: Column) -> bool:
    counts = Counter(values)
    marked = sum(count for value, count in counts.items() if is_marked_tag(value))
    return (
        marked >= 0.6 * len(values) or counts["O"] >= 0.25 * len(values) or holds_tag_lists(values)
    )


def _holds_some_tags(values: Column, types: set[str]) -> bool:
    """Whether its cells are mostly tags or known types, once blanks and padding are set aside."""
    cells = [value for value in values if value not in BLANKS and not is_padding(value)]
    return 2 * sum(is_clearly_tag(value) or value in types for value in cells) > len(cells)
