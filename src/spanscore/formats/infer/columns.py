"""Plans the reading of columns and sheets, whose layout is worked out from what they hold."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from spanscore import limits
from spanscore.errors import InputError, notices, quoted, setting, warn
from spanscore.formats import field_names as names
from spanscore.formats.columns.bulk import widest_line
from spanscore.formats.columns.layout import BLANKS, Layout, is_clearly_tag
from spanscore.formats.columns.plain import whole_columns
from spanscore.formats.infer import tag_columns
from spanscore.formats.infer.column_layout import (
    SAMPLE_LINES,
    detect_layout,
    holds_sentences_of_tags,
)
from spanscore.formats.infer.column_mentions import ColumnMentions
from spanscore.formats.infer.column_roles import ColumnRoles
from spanscore.formats.infer.tag_columns import Candidates, Choice, Mirror
from spanscore.formats.infer.unknown import check_not_generated
from spanscore.formats.plan import ReadPlan

_SAMPLE_BYTES = 2**18


class ChosenColumns(NamedTuple):
    """The choice for the references, by which that for the predictions goes.

    `first_rows` are those of a sheet with a row per sentence, by the names of its columns.
    """

    candidates: Candidates
    choice: Choice
    first_rows: list[dict[str, str]]


def plan_columns(plan: ReadPlan) -> ReadPlan:
    """A file with a sentence of tags on each line gets no layout."""
    sample = _sample(plan)
    if not (plan.paired or plan.options.tag_column) and holds_sentences_of_tags(sample):
        return plan
    layout, roles = detect_layout(sample, plan)
    if _may_gain_layers(layout, roles):
        sample = [*sample, "", widest_line(plan.file.blocks(), plan.source, layout)]
        layout, roles = detect_layout(sample, plan)
    candidates = _candidates(plan, layout, roles)
    if plan.lists_annotators:
        people = sorted({*candidates.found, *roles.sparse_tags()}.difference(candidates.predicted))
        return replace(plan, annotators=tuple(roles.header[c] or str(c + 1) for c in people))
    choice = _choice(plan, candidates, roles)
    if not roles.asked_tags:
        _announce(plan, candidates, choice, roles)
    _check_first_row(plan, layout, roles.columns, choice.columns[0])
    used = (*layout.tag_columns, layout.sentence, layout.document)
    unread = {name: roles.columns[at][0] for at, name in layout.other_columns() if at not in used}
    tag, *layers = choice.columns
    rows = zip(*roles.columns, strict=True) if layout.per_row else ()
    plan = replace(
        plan,
        layout=replace(layout, tag=tag, layers=tuple(layers)),
        columns=ChosenColumns(
            candidates, choice, [dict(zip(roles.header, r, strict=True)) for r in rows]
        ),
        unread=unread,
        is_certain=tag in candidates.predicted,
    )
    assert plan.layout
    return replace(plan, layout=replace(plan.layout, keeps_fields=plan.keeps_fields))


def _sample(plan: ReadPlan) -> list[str]:
    start = b""
    for block in plan.file.blocks():
        start += block
        if len(start) >= _SAMPLE_BYTES:
            break
    blank_lines = len(start) - len(start.lstrip(b"\n"))
    sample = [line.decode() for line in start.split(b"\n", blank_lines + SAMPLE_LINES)[:-1]]
    for number, line in enumerate(sample, 1):
        where = f"{plan.source}, line {number}"
        limits.check_size(len(line), limits.MAX_ROW_BYTES, where, "Write one token per line.")
    check_not_generated(sample, plan.source)
    return sample


def _may_gain_layers(layout: Layout, roles: ColumnRoles) -> bool:
    """LitBank gives each book the layers that it needs, and people join the books."""
    has_only_tags = layout.token == 0 and len(layout.tag_columns) == layout.width - 1 > 1
    return has_only_tags and not layout.is_sheet and set(roles.columns[-1]) == {"O"}


def _candidates(plan: ReadPlan, layout: Layout, roles: ColumnRoles) -> Candidates:
    found = layout.tag_columns
    predicted = tuple(c for c in found if names.is_prediction_name(roles.header[c]))
    gold = tuple(c for c in found if names.is_reference_name(roles.header[c]))
    if other := tuple(roles.other_side):
        if plan.side == "predictions":
            predicted, gold = tuple(c for c in predicted if c not in other), other
        else:
            predicted, gold = (*predicted, *other), tuple(c for c in gold if c not in other)
    outer_first = roles.indexed and not roles.chunks
    survey = cache(partial(_survey, plan, layout))
    return Candidates(plan.source, tuple(roles.header), found, predicted, gold, outer_first, survey)


def _survey(plan: ReadPlan, layout: Layout) -> dict[int, ColumnMentions]:
    labels = dict(plan.options.labels or ())
    marked = [ColumnMentions.of_tags(tags, labels) for tags in whole_columns(plan, layout)]
    if not marked:
        raise InputError(f"{plan.source} has no sentences. Check that it is the right file.")
    return dict(zip(layout.tag_columns, marked, strict=True))


def _choice(plan: ReadPlan, candidates: Candidates, roles: ColumnRoles) -> Choice:
    if roles.asked_tags:
        return Choice(tuple(roles.asked_tags))
    if plan.paired:
        return tag_columns.of_both_sides(candidates, plan.side)
    if plan.side == "references":
        return tag_columns.of_references(candidates)
    if candidates.predicted or len(candidates.found) == 1:
        return candidates.only_prediction(candidates.predicted or candidates.found)
    if (references := plan.references) is None:
        return tag_columns.of_predictions(candidates, None, None)
    chosen = references.plan.columns if references.plan else None
    mirror = _like_references(candidates, chosen) if chosen else None
    return tag_columns.of_predictions(
        candidates, ColumnMentions.of_corpus(references.corpus), mirror
    )


def _like_references(here: Candidates, chosen: ChosenColumns) -> Mirror | None:
    """Whether this has the tag columns of the references' file, or a copy of them and more."""
    gold, choice, _ = chosen
    by_name = {here.header[column]: column for column in here.found}
    if any(here.header) and any(gold.header) and len(by_name) == len(here.found):
        places = {column: by_name.get(gold.header[column], -1) for column in gold.found}
    else:
        places = {column: column for column in gold.found}
    if not set(places.values()) <= set(here.found) or len(set(places.values())) < len(places):
        return None
    if len(places) < len(here.found):
        if not all(here.survey()[places[c]].copies(gold.survey()[c]) for c in choice.columns):
            return None
    columns = tuple(map(places.__getitem__, choice.columns))
    return Mirror(choice._replace(columns=columns), tuple(places.values()))


def _announce(plan: ReadPlan, candidates: Candidates, choice: Choice, roles: ColumnRoles) -> None:
    columns = choice.columns
    numbers = ", ".join(str(column + 1) for column in columns)
    what = f"column {numbers}" if len(columns) == 1 else f"the nested layers {numbers}"
    reading = f"{plan.source}: reading {plan.side} from {what} of {roles.width}"
    if plan.paired:
        is_named = candidates.usual or candidates.predicted
        has_others = roles.width > 3 or (any(roles.header) and not is_named)
    else:
        unnamed = () if roles.indexed or any(roles.header) else roles.free
        later = (roles.columns[column] for column in unnamed if column > columns[-1])
        has_others = any(set(cells) - set(BLANKS) for cells in later)
        has_others |= len(candidates.found) > 1 or bool(roles.chunks)
    if doubt := _misgiving(plan, candidates, columns[0], roles) or choice.doubt:
        warn(f"{reading}, but {doubt}. Name the column to read with {plan.tag_flag}.")
    elif has_others:
        notices.info(f"{reading}; {plan.tag_flag} chooses another.")


def _check_first_row(
    plan: ReadPlan, layout: Layout, columns: Sequence[Sequence[str]], tag: int
) -> None:
    """A header in words that we do not know would be read as a token with its tag."""
    if layout.header or layout.per_row or layout.token is None or len(columns[tag]) < 2:
        return
    token, (first, *others) = columns[layout.token][0], columns[tag]

    def is_usual(cell: str) -> bool:
        return cell.isupper() or is_clearly_tag(cell)

    is_named = names.simplified(token) in names.TOKENS and bool(re.fullmatch(r"\w(-\w){2,}", first))
    stands_out = not is_usual(first) and set(others) != {"O"} and all(map(is_usual, others))
    if first not in others and (is_named or stands_out):
        warn(
            f"{plan.source}: {quoted(token)} and {quoted(first)} in the first row are read as a "
            f"token and its tag. If they name the columns, pass {setting('header', True)}."
        )


def _misgiving(plan: ReadPlan, candidates: Candidates, column: int, roles: ColumnRoles) -> str:
    """Why a column may be the wrong one, even where there is no other."""
    if column in roles.chunks and not plan.paired:
        return "it holds chunk tags such as B-NP, which are not entities"
    if plan.side == "references" and column in candidates.predicted:
        return f"{quoted(roles.header[column])} sounds like predictions"
    if plan.paired and plan.side == "predictions" and names.is_reviewed_name(roles.header[column]):
        return f"{quoted(roles.header[column])} sounds like references"
    if (types := roles.types_beside(column)) is not None:
        return f"its tags have no types, which seem to be in column {types + 1}"
    return ""
