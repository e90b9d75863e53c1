"""Which text each row of a table of mentions is about, where no usual column says it all."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from spanscore.errors import notices, setting, warn
from spanscore.formats.field_names import as_words, is_id_like_name, is_record_id_name
from spanscore.formats.infer.mention_columns import (
    Cells,
    MentionColumns,
    filled_cells,
    named_for,
    type_columns,
)
from spanscore.formats.infer.verdicts import span_marks
from spanscore.formats.plan import ReadPlan

# The words of a column's name that show it to be about a row's mention, and not about its text.
_ABOUT_MENTION = re.compile(
    r"\b(mention|entity|ent|span|ann|annotation|concept|cui|code|term|label|type|class|tag|token|"
    r"word|kb|wiki\w*|mesh|umls|snomed|norm\w*|link|cluster|coref|unnamed|"
    r"gene|protein|taxon|species|chemical|disease|drug|entrez|ncbi|uniprot|rxnorm|icd|ontology|"
    r"geo\w*|place|dbpedia|freebase|qid)\b|^(id|idx|index|no)\s*$"
)


def names_texts(header: list[str]) -> bool:
    if named_for(header, "document", "sentence", "id"):
        return True
    return any(is_record_id_name(name) and _may_be_about_text(name) for name in header)


def with_texts_apart(
    columns: MentionColumns, header: list[str], rows: list[Cells], plan: ReadPlan
) -> MentionColumns:
    """Without any name for its texts, a table may get another column as its document."""
    read = {*columns.place, *columns.naming, columns.type, columns.copy}
    read |= {columns.confidence, columns.annotator, *type_columns(header)}
    read |= {*named_for(header, "start", "end", "extents", "copy", "text")}
    unread = [name for name in header if name not in read and _may_be_about_text(name)]
    if not columns.naming:
        columns = replace(columns, document=_other_document(unread, rows, columns.place, plan))
    _check_texts_are_apart(unread, rows, columns, plan)
    for name in named_for(header, "mention"):
        _check_shared_mentions(name, rows, columns, plan)
    return columns


def _may_be_about_text(name: str) -> bool:
    return not _ABOUT_MENTION.search(as_words(name))


def _other_document(
    unread: list[str], rows: list[Cells], place: Sequence[str], plan: ReadPlan
) -> str | None:
    """An id that its name, the references' ids or the offsets show to be a text's.

    Mentions that start at one place under two ids are in two texts. The finest id wins.
    """
    known = set(plan.references.corpus.ids or ()) if plan.references else set()
    found = {}
    for name in filter(is_id_like_name, unread):
        values = set(filled := filled_cells(rows, name))
        is_source = len(values) > 1 and named_for([name], "source")
        is_known = 2 * len(known & values) > len(values)
        starts_again = is_record_id_name(name) and _differs_within(rows, place[:1], name)
        is_shown = is_known if plan.references else starts_again
        if len(filled) == len(rows) and (is_source or is_shown):
            found[name] = len(values)
    if name := max(found, key=found.__getitem__, default=""):
        notices.info(f"{plan.source}: {name!r} is read as the id of each row's text.")
    return name or None


def _check_texts_are_apart(
    unread: list[str], rows: list[Cells], columns: MentionColumns, plan: ReadPlan
) -> None:
    """Rows of several texts that are taken for one would match each other's mentions."""
    if plan.options.document_field or plan.options.id_field:
        return
    mention = [*columns.naming, *columns.place, columns.type, columns.annotator or ""]
    for name in unread:
        may_name_texts = is_id_like_name(name) or named_for([name], "part")
        keys = columns.naming if may_name_texts and not columns.text else mention
        if not span_marks((name,)) and _differs_within(rows, keys, name):
            warn(
                f"{plan.source}: rows that differ in {name!r} are read as mentions of one text. If "
                f"it tells texts apart, pass {setting('id_field', name)}. If not, remove it."
            )
            return


def _differs_within(rows: list[Cells], keys: Sequence[str], name: str) -> bool:
    """Whether rows that agree in the columns `keys` differ in `name`."""
    first: dict[tuple[str | None, ...], str] = {}
    values = ((tuple(map(row.get, keys)), row.get(name, "").strip()) for row in rows)
    return any(value and first.setdefault(key, value) != value for key, value in values)


def _check_shared_mentions(
    name: str, rows: list[Cells], columns: MentionColumns, plan: ReadPlan
) -> None:
    """Such rows may be fragments, or mentions of one entity, or from sources that count apart."""
    keys = [name, *columns.naming, columns.type, columns.annotator or ""]
    found = [tuple(map(row.get, keys)) for row in rows if row.get(name, "").strip()]
    if len(set(found)) < len(found):
        warn(
            f"{plan.source}: rows that share a {name!r} are read as separate mentions. If they are "
            "fragments of one, write them in one cell under spans, such as 0-6,16-23."
        )
