"""Decides which columns hold the counters, the tokens and the tags of each side."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise

from spanscore.annotation.schemes import are_tags, is_marked_tag, is_placeholder
from spanscore.errors import InputError, listing, notices, quoted, setting
from spanscore.formats import field_names as names
from spanscore.formats.columns.layout import Row, cell_items
from spanscore.formats.reading import ReadOptions

_INDEX = re.compile(r"(?:[0-9]{1,9}-)?([0-9]{1,9})")
_MOST_COUNTERS = 3

Column = Sequence[str]


class ColumnRoles:
    """Flags decide first, then header names, then what the columns hold."""

    def __init__(
        self, source: str, options: ReadOptions, header: Sequence[str], width: int, body: list[Row]
    ) -> None:
        self.source, self.options, self.width = source, options, width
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
        self.index: int | None = None
        self._counters = {self.sentence, self.document}
        self._find_counters()

    @property
    def indexed(self) -> bool:
        return self.index is not None

    def token_and_tag(self) -> tuple[int | None, int]:
        token, tag = self._token, self._asked(self.options.tag_column, self.options.tag_flag)
        free = [c for c in range(self.width) if c not in self._counters and c != tag]
        if token is None:
            untagged = [column for column in free if not _holds_tags(self.columns[column])]
            if self.width == 2 and len(untagged) == 1:
                token = untagged[0]  # only a two-column file may put the tag first
            elif free and (
                len(free) + (tag is not None) > 1 + self.options.paired
                or (untagged and len(free) > 1)
            ):
                token = free[0]
        if tag is None:
            tag = self._tag([column for column in free if column != token])
        if tag == token:
            raise InputError(f"{self.source}: column {tag + 1} cannot hold both tokens and tags.")
        return token, tag

    def _sentence_column(self) -> int | None:
        wanted = self.options.sentence_column
        if self.options.side == "predictions" and not self.options.paired:
            # The flag is for DATA, and for predictions that are laid out in the same way.
            is_there = wanted in self.header or (is_column_number(wanted or "") and self.width > 2)
            wanted = wanted if is_there else None
        if wanted is not None:
            return self._asked(wanted, setting("sentence_column"))
        found = self._where(names.is_sentence_id_name) if self.width > 2 else []
        if any(map(holds_tag_lists, self.columns)):
            return None  # a row is a sentence, and 'sentence' is its text
        return found[0] if found else None

    def _find_counters(self) -> None:
        for column in range(min(self.width - 2, _MOST_COUNTERS)):
            values = self.columns[column]
            if column in self._counters:
                continue
            if column == self._token:
                break
            if self._counts_up(values):
                self.index = column
            elif not self._is_group_id(values):
                break
            elif not self.has_blank_rows and self.sentence is None:
                self.sentence = column
            self._counters.add(column)
        if self.sentence is None and not self.indexed and not self.has_blank_rows:
            self.sentence, self.document = self.document, None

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
        """Whether values are numbered and come in runs, as the ids of sentences or documents do."""
        pairs = [
            pair for pair, ends in zip(pairwise(values), self._breaks, strict=True) if not ends
        ]
        repeats = sum(second in (first, "") for first, second in pairs)
        is_numbered = all(any(map(str.isdigit, value)) for value in set(values) if value)
        return (
            is_numbered
            and bool(pairs)
            and repeats >= len(pairs) / (1 if self.has_blank_rows else 3)
        )

    def _tag(self, free: list[int]) -> int:
        options = self.options
        free = [c for c in free if names.simplified(self.header[c]) not in names.NOT_ENTITIES]
        predicted = [c for c in self._where(names.is_prediction_name) if c in free]
        gold = [c for c in self._where(names.is_reference_name) if c in free]
        found = [c for c in free if c in predicted + gold or self._holds_labels(self.columns[c])]
        if not found:
            found = [c for c in free if names.is_annotation_name(self.header[c])]
            found = found or (free if len(free) == 1 + options.paired else [])
        if (other := self._asked(options.other_column, "the other side")) is not None:
            found = sorted({*found, other})
            predicted, gold = ([], [other]) if options.side == "predictions" else ([other], [])
        if not found:
            raise InputError(
                f"{self.source}: found no column of tags in rows such as "
                f"{quoted([column[0] for column in self.columns])}. Write a token and its tag on "
                f"each line, or name the column with {options.tag_flag}."
            )
        if options.paired and len(found) < 2:
            raise InputError(
                f"{self.source} has one column of tags, so it cannot hold both references and "
                "predictions. Pass the predictions as a second file, or add them as a last column."
            )
        column = self._choose(found, predicted, gold)
        later = [c for c in free if c > column and set(self.columns[c]) - {"", "-", "_"}]
        if len(found) > 1 or (later and not self.indexed):
            notices.info(
                f"{self.source}: reading {options.side} from column {column + 1} of "
                f"{self.width}; {options.tag_flag} chooses another."
            )
        return column

    def _choose(self, found: list[int], predicted: list[int], gold: list[int]) -> int:
        if len(found) == 1:
            return found[0]
        if not gold:
            # Beside other tag columns, one that is called 'label' or 'ner' holds the references.
            usual = [c for c in found if names.simplified(self.header[c]) in names.TAGS]
            gold = [c for c in usual if c not in predicted][:1]
        wants_gold = self.options.side == "references"
        own, others = (gold, predicted) if wants_gold else (predicted, gold)
        candidates = own or [column for column in found if column not in others] or found
        if any(self.header) and len(candidates) > 1 and not wants_gold and (own or others):
            raise InputError(
                f"{self.source} has several columns that could hold the predictions: "
                f"{listing(self.header[c] for c in candidates)}. Name one with "
                f"{setting('prediction_column')}."
            )
        if self.options.paired and not (own or others):
            if self.indexed:
                raise InputError(
                    f"{self.source} has an index column, and such files use further tag columns "
                    "for nested mentions. If it does hold predictions, name both columns, as in "
                    f"{setting('tag_column')} {found[0] + 1} {setting('prediction_column')} "
                    f"{found[1] + 1}."
                )
            return found[-2] if wants_gold else found[-1]
        return candidates[0] if self.indexed or own else candidates[-1]

    def _holds_labels(self, values: Column) -> bool:
        """Label ids are not tags, but passing over them would score some other column."""
        common, count = Counter(values).most_common(1)[0]
        is_frequent = count >= max(2, 0.4 * len(values)) or self.options.labels is not None
        return _holds_tags(values) or is_placeholder(common) or (common.isdecimal() and is_frequent)

    def _where(self, test: Callable[[str], bool]) -> list[int]:
        return [column for column, name in enumerate(self.header) if test(name)]

    def _named(self, known: Sequence[str]) -> int | None:
        found = names.find_named(self.header, known)
        return self.header.index(found[0]) if found else None

    def _asked(self, value: str | None, flag: str) -> int | None:
        if not value:
            return None
        if value in self.header:
            return self.header.index(value)
        if is_column_number(value) and 0 < abs(int(value)) <= self.width:
            return int(value) - 1 if int(value) > 0 else self.width + int(value)
        headers = f", or one of {listing(self.header)}" if any(self.header) else ""
        raise InputError(
            f"{self.source} has no column {quoted(value)}. Give {flag} a number from 1 to "
            f"{self.width}{headers}."
        )


def is_column_number(value: str) -> bool:
    return bool(re.fullmatch(r"-?[0-9]{1,9}", value))


def holds_tag_lists(values: Column) -> bool:
    """Whether most cells hold the tags of a whole sentence."""
    lists = [cell_items(value) for value in values if " " in value or value.startswith("[")]
    return 2 * sum(map(are_tags, lists)) >= len(values)


def _holds_tags(values: Column) -> bool:
    counts = Counter(values)
    marked = sum(count for value, count in counts.items() if is_marked_tag(value))
    return (
        marked >= 0.6 * len(values) or counts["O"] >= 0.25 * len(values) or holds_tag_lists(values)
    )
