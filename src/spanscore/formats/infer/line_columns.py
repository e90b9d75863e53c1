"""Which cell of a line holds the mentions, where they are brackets or tags glued to words."""

from __future__ import annotations

import re

from spanscore.errors import InputError, listing, notices, setting, warn
from spanscore.formats.columns.layout import Row, column_named, is_clearly_tag
from spanscore.formats.field_names import is_header_name
from spanscore.formats.infer.column_mentions import are_chunk_tags
from spanscore.formats.infer.layout_marks import BRACKETS, bracket_columns, cells_of, token_rows
from spanscore.formats.plan import ReadPlan

OPENING = re.compile(r"\(([^()*]+)")

_CONLL_2012_WORD, _CONLL_2012_MENTIONS = 3, 10
_PHRASES = {"TOP", "ROOT", "NP", "VP"}
_ROLE_OR_CHAIN = re.compile(r"[Vv]|([CR]-)?A(RG|[0-9M]\b).*|[0-9|]+")


def is_header(cells: Row) -> bool:
    has_mention = any(is_clearly_tag(cell) or BRACKETS.fullmatch(cell) for cell in cells)
    return sum(map(is_header_name, cells)) > 1 and not has_mention


def bracket_layout(plan: ReadPlan) -> tuple[int, int]:
    """The columns of the words and of the mentions. Syntax and roles have brackets too."""
    options, rows = plan.options, token_rows(plan.file.first_lines)
    opened = {at: OPENING.findall("".join(cells_of(rows, at))) for at in bracket_columns(rows)}
    is_conll_2012 = _CONLL_2012_MENTIONS in opened and _counts(rows, 2)
    header = [""] * max(map(len, rows), default=0)
    if options.token_column:
        word = column_named(options.token_column, header, plan.source, setting("token_column"))
    elif is_conll_2012:
        word = _CONLL_2012_WORD
    else:
        word = int(len(header) > 2 and _counts(rows, 0))
    if asked := plan.shared_column:
        return word, column_named(asked, header, plan.source, plan.tag_flag)
    return word, _in_conll_2012(opened, plan) if is_conll_2012 else _only_mentions(opened, plan)


def _in_conll_2012(opened: dict[int, list[str]], plan: ReadPlan) -> int:
    """`opened` has the labels in each column of brackets. Predictions may have been added."""

    def is_added(column: int) -> bool:
        if opened[column]:
            return not any(map(_ROLE_OR_CHAIN.fullmatch, opened[column]))
        return column - 1 not in opened  # roles stand before coreference, which is no such column

    added = [column for column in opened if column > _CONLL_2012_MENTIONS and is_added(column)]
    if not added:
        if plan.paired:
            raise plan.lacks_predictions()
        return _CONLL_2012_MENTIONS
    column = added[-1] if plan.side == "predictions" else _CONLL_2012_MENTIONS
    reading = f"reading {plan.side} from column {column + 1}"
    notices.info(f"{plan.source}: {reading}; {plan.tag_flag} chooses another.")
    return column


def _only_mentions(opened: dict[int, list[str]], plan: ReadPlan) -> int:
    if plan.paired:
        raise plan.lacks_predictions()
    found = [column for column, labels in opened.items() if _PHRASES.isdisjoint(labels)]
    if len(found) != 1:
        numbers = listing(column + 1 for column in found)
        what = f"brackets in the columns {numbers}" if found else "no column of mentions' brackets"
        raise InputError(f"{plan.source} has {what}. Name the one to read with {plan.tag_flag}.")
    return found[0]


def _counts(rows: list[Row], column: int) -> bool:
    return "".join(cells_of(rows, column)).isdecimal()


def glued_column(plan: ReadPlan, separator: str, marks: int) -> int:
    """The place of the tag in `word|TAG|TAG`, counted from 0."""
    if asked := plan.shared_column:
        return column_named(asked, [""] * (marks + 1), plan.source, plan.tag_flag) or marks
    items = (item for line in plan.file.first_lines for item in line.split())
    rows = [item.rsplit(separator, marks) for item in items]
    found = []
    for column in range(1, marks + 1):
        cells = cells_of(rows, column)
        if 2 * sum(map(is_clearly_tag, cells)) > len(cells) and not are_chunk_tags(cells):
            found.append(column)
    if len(found) > 1:
        warn(
            f"{plan.source}: each word has several tags, and the {plan.side} are read from place "
            f"{found[-1] + 1}. Name the place to read with {plan.tag_flag}; the word is 1."
        )
    return found[-1] if found else marks
