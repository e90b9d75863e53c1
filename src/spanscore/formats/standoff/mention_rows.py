"""Reads a table with a row per mention. Each text that it names is one sentence.

The texts may be in a column, in files beside the table, with the references, or nowhere.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from spanscore.annotation.characters import Extent
from spanscore.annotation.corpus import Corpus
from spanscore.annotation.span_table import SpanTable
from spanscore.annotation.spans import Span
from spanscore.errors import InputError, counted, listing, quoted, setting, silence, warn
from spanscore.formats.infer.marks import is_parquet
from spanscore.formats.infer.mention_columns import Cells, MentionColumns
from spanscore.formats.infer.mention_tables import read_table
from spanscore.formats.infer.sides import part_plans
from spanscore.formats.infer.verdicts import is_withdrawn, note_withdrawn
from spanscore.formats.plan import ANNOTATOR, ReadPlan, References
from spanscore.formats.standoff.documents import (
    Document,
    documents_of,
    extents_in,
    read_documents,
    stated_mentions,
)
from spanscore.formats.standoff.text_index import TextIndex, TextKey
from spanscore.formats.text import read_text

_WHOLE = re.compile(r"([0-9]{1,15})(?:[.,]0{1,2})?")  # a data frame makes floats beside a gap
_TEXT_FOLDERS = ("", "texts", "txt")


Documents = dict[TextKey, Document]


def read(plan: ReadPlan) -> Iterator[Corpus]:
    columns, rows = read_table(plan)
    documents = _grouped(_of_one_annotator(rows, columns, plan), columns, plan)
    if plan.references:
        return iter([_beside(plan.references, documents, columns, plan)])
    if not (documents or columns.naming):  # the table is about one text, which has no mention
        documents[TextKey("", "")] = Document("", "", None)
    counts_tokens = _counts_tokens(documents, columns, plan, by_default=False)
    if not columns.text:
        documents = _with_texts_of_files(documents, columns, plan)
    _name(documents)
    if any(document.text for document in documents.values()):
        return _on_texts(list(documents.values()), counts_tokens, plan)
    return iter([_without_texts(list(documents.values()), plan)] if documents else [])


def with_annotators(plan: ReadPlan) -> ReadPlan:
    if not plan.lists_annotators:
        return plan
    columns, rows = read_table(plan)
    names = dict.fromkeys(cells.get(columns.annotator or "", "").strip() for _, cells in rows)
    return replace(plan, annotators=tuple(ANNOTATOR + name for name in names if name))


def _of_one_annotator(
    rows: list[tuple[int, Cells]], columns: MentionColumns, plan: ReadPlan
) -> list[tuple[int, Cells]]:
    names = [cells.get(columns.annotator or "", "").strip() for _, cells in rows]
    word, _, asked = (plan.options.tag_column or "").partition(":")
    if word == "annotator" and asked in names:
        return [row for row, name in zip(rows, names, strict=True) if name == asked]
    known = listing(f"annotator:{name}" for name in dict.fromkeys(names) if name)
    if word == "annotator" and asked:
        raise InputError(f"{plan.source} has no {asked!r}. It has {known or 'no annotators'}.")
    texts = [tuple(map(cells.get, columns.naming)) for _, cells in rows]
    if len(set(zip(texts, names, strict=True))) > len(set(texts)):
        raise InputError(
            f"{plan.source} has several annotators' mentions of one text. Give {plan.tag_flag} "
            f"one of {known}, or remove the column {columns.annotator!r} to read them all."
        )
    return rows


def _grouped(rows: list[tuple[int, Cells]], columns: MentionColumns, plan: ReadPlan) -> Documents:
    """In the order of their first rows. A row without a mention names a text that has none."""
    place, documents = _place(plan), Documents()
    key, withdrawn = TextKey("", ""), 0
    for number, cells in rows:
        where, text = f"{place} {number}", cells.get(columns.text or "", "")
        filled = {name: cell.strip() for name, cell in cells.items() if cell.strip()}
        names = [_id(filled, column, where) for column in (columns.document, columns.sentence)]
        if text.strip() or names != list(key[:2]):  # a text may stand in its first row only
            key = TextKey(names[0], names[1], text)
        filled.pop(columns.text or "", None)
        edges = [filled.pop(name, "") for name in columns.place]
        label, copy = filled.pop(columns.type, ""), filled.pop(columns.copy or "", None)
        confidence = _confidence(filled.pop(columns.confidence or "", ""))
        if key not in documents:
            documents[key] = Document(key.text, place, None, None, number, filled)
        document = documents[key]
        if document.fields:  # only what all its rows share is about the text
            document.fields = {k: v for k, v in document.fields.items() if filled.get(k) == v}
        if is_withdrawn(cells):
            withdrawn += 1
        elif label or (any(edges) and filled.keys().isdisjoint(columns.other_types)):
            document.add(_extents(edges, columns, where), label, copy, number, confidence)
    note_withdrawn(withdrawn, plan)
    return documents


def _place(plan: ReadPlan) -> str:
    if plan.parts or is_parquet(plan.file):
        return f"{plan.source}, row"
    return f"{plan.source}, {'record' if plan.file.is_json else 'line'}"


def _id(cells: Cells, column: str | None, where: str) -> str:
    if column and column not in cells:
        raise InputError(f"{where} has no {column!r}. Fill it in for each row.")
    name = cells[column] if column else ""
    return name[:-2] if name.endswith(".0") and name[:-2].isdecimal() else name


def _extents(cells: list[str], columns: MentionColumns, where: str) -> list[Extent]:
    if len(cells) == 1:
        return extents_in(cells[0], where)
    numbers = []
    for name, cell in zip(columns.place, cells, strict=True):
        if not (found := _WHOLE.fullmatch(cell)):
            raise InputError(f"{where}: {name!r} is {quoted(cell)}. Give it a whole number.")
        numbers.append(int(found[1]))
    return [(numbers[0], numbers[1] + numbers[0] * columns.has_length)]


def _confidence(cell: str) -> float | None:
    is_share = re.fullmatch(r"0?[.,][0-9]+|[01](?:[.,]0*)?|[0-9](?:\.[0-9]+)?[eE]-[0-9]+", cell)
    return float(cell.replace(",", ".")) if is_share else None


def _name(documents: Documents) -> None:
    """Where one id has several texts, it names their document."""
    sizes, seen = Counter(key.name for key in documents), Counter[str]()
    for key, document in documents.items():
        is_shared = sizes[key.name] > 1
        if key.name:
            document.id = f"{key.name}:{seen[key.name]}" if is_shared else key.name
        if key.document and (key.sentence or is_shared):
            document.name = key.document
        seen[key.name] += 1


def _counts_tokens(
    documents: Documents, columns: MentionColumns, plan: ReadPlan, by_default: bool
) -> bool:
    """Where the references have only tokens, a copy that is as long as its span overrules them."""
    if plan.options.offsets:
        return plan.options.offsets in ("tokens", "inclusive")
    pieces = (piece for document in documents.values() for piece in document.pieces)
    counts_characters = any(
        1 < end - start == len(copy or "") for start, end, _, copy, *_ in pieces
    )
    return columns.names_tokens or (by_default and not (counts_characters or columns.text))


def _text_of_file(name: str, plan: ReadPlan) -> str:
    """Only the name counts, so that a table cannot point at a file elsewhere."""
    file = re.split(r"[/\\]", name)[-1][:200].removesuffix(".txt") + ".txt"
    paths = (plan.file.path.parent / below / file for below in _TEXT_FOLDERS)
    path = next((path for path in paths if path != plan.file.path and path.is_file()), None)
    return read_text(path, plan.options.encoding, keep_line_ends=True) if path and name else ""


def _with_texts_of_files(
    documents: Documents, columns: MentionColumns, plan: ReadPlan
) -> Documents:
    if columns.sentence and not columns.has_lines:
        return documents
    found = Documents()
    for name in dict.fromkeys(key.document for key in documents):
        text = _text_of_file(name, plan)
        for line, part in enumerate(text.split("\n") if columns.has_lines else [text]):
            key = TextKey(name, str(line) if columns.has_lines else "")
            if part.strip():
                found[key] = replace(documents.get(key) or Document("", "", None), text=part)
    return found | {key: document for key, document in documents.items() if key not in found}


def _on_texts(
    documents: list[Document],
    counts_tokens: bool,
    plan: ReadPlan,
    tokens: Sequence[Sequence[Extent]] = (),
) -> Iterator[Corpus]:
    """`tokens` are those of each text. Otherwise spaces separate them."""
    for index, document in enumerate(documents):
        if document.line and not document.text:
            raise InputError(
                f"{document.place} {document.line} has no text, though other rows have. "
                "Add it, in its column or as a .txt file beside the table."
            )
        if counts_tokens:
            words = (found.span() for found in re.finditer(r"\S+", document.text))
            _move_to_characters(document, tokens[index] if tokens else list(words), plan)
    if counts_tokens:
        plan = replace(plan, options=replace(plan.options, offsets="characters"))
    return read_documents(documents, plan, _place(plan).rpartition(" ")[2])


def _move_to_characters(document: Document, tokens: Sequence[Extent], plan: ReadPlan) -> None:
    for index, (start, end, label, copy, continues, number) in enumerate(document.pieces):
        stop = end + (plan.options.offsets == "inclusive")
        if not start < stop <= len(tokens):
            raise InputError(
                f"{document.place} {number}: the span from {start} to {end} is no part of the "
                f"sentence's {counted(len(tokens), 'token')}. Say what the offsets count with "
                f"{plan.offsets_flag}, such as characters or inclusive."
            )
        piece = tokens[start][0], tokens[stop - 1][1], label, copy, continues, number
        document.pieces[index] = piece


def _without_texts(documents: list[Document], plan: ReadPlan) -> Corpus:
    """The positions are taken as they stand. Only a copy's length can show an inclusive end."""
    stated, offsets = stated_mentions(documents), plan.options.offsets
    if offsets not in (None, "characters", "tokens", "inclusive", "characters-inclusive"):
        raise InputError(
            f"{plan.source} has no texts, so {plan.offsets_flag} {offsets} cannot be applied. Add "
            "them in a column or as .txt files, or leave it out if both sides count alike."
        )
    sizes = zip((stated.end - stated.start).tolist(), stated.copies or (), strict=False)
    surplus = [len(copy) - size for size, copy in sizes if copy]
    if is_inclusive := not offsets and 2 * surplus.count(1) > len(surplus):
        doubt = (
            f"{plan.source}: the mentions' texts show that the offsets have an inclusive end, so "
            f"they are read that way. {plan.offsets_flag} characters-inclusive confirms it."
        )
        if stated.start.min():
            doubt += " If they count from 1 instead, take 1 from each start."
        warn(doubt)
    stated = stated.at(stated.start, stated.end + (is_inclusive or "inclusive" in (offsets or "")))
    for index in np.flatnonzero(stated.start >= stated.end)[:1].tolist():
        raise InputError(
            f"{stated.where(index)}: the span from {stated.start[index]} to {stated.end[index]} is "
            f"empty. If ends are inclusive, pass {plan.offsets_flag} inclusive."
        )
    table = stated.table(len(documents))
    ids, names = [d.id for d in documents], [d.name for d in documents]
    return Corpus(
        plan.source,
        np.zeros(len(documents) + 1, np.int64),
        table.hulls() if plan.options.cover_gaps else table,
        ids=ids if any(ids) else None,
        documents=names if any(names) else None,
        fields=[document.fields for document in documents] if plan.keeps_fields else None,
    )


def _beside(
    references: References, documents: Documents, columns: MentionColumns, plan: ReadPlan
) -> Corpus:
    """In the order of the references. A text of theirs that no row names has no mention."""
    gold = references.corpus
    is_table = references.plan is not None and references.plan.format.name == plan.format.name
    index = TextIndex(gold, list(documents), columns.has_lines and not is_table)
    ordered, strangers = _in_order(documents, index, gold, is_table)
    if gold.words is None:
        return _with_unplaced(_without_texts(ordered, plan), strangers, gold)
    whole = _whole_texts(references.plan) if index.needs_whole_texts else {}
    for document, (name, rows) in zip(ordered, index.groups, strict=True):
        if index.needs_whole_texts and document.pieces and not document.text:
            document.text = whole.get(name) or _text_of_file(name or "", plan)
            if not document.text:
                raise InputError(
                    f"{document.place} {document.line}: the offsets count through all of "
                    f"{quoted(name)}, which {gold.source} has only as sentences. Put its text "
                    "beside the table, in a .txt file of that name."
                )
        document.text = document.text or "\n".join(index.spelt[row][0] for row in rows)
    has_tokens = gold.tokens_given and not (gold.texts or index.needs_whole_texts)
    counts_tokens = _counts_tokens(documents, columns, plan, by_default=has_tokens)
    tokens = [extents for _, extents in index.spelt] if has_tokens and not columns.text else ()
    corpus = Corpus.join(list(_on_texts(ordered, counts_tokens, plan, tokens)))
    return _with_unplaced(corpus, strangers, gold)


def beside_table(corpus: Corpus, gold: Corpus, plan: ReadPlan) -> Corpus:
    """Predictions of another format, as the rows that references without texts can meet."""
    is_raw = corpus.texts is not None and corpus.lines is not None
    if not (corpus.ids and gold.ids and (is_raw or corpus.words is None)):
        raise InputError(
            f"{gold.source} has no texts, so its offsets cannot be found in {plan.source}. Give it "
            "a column with each text, or put the texts beside it as .txt files named by their ids."
        )
    documents = Documents()
    rows = corpus.in_characters(corpus.spans) if is_raw else corpus.spans.rows()
    for number, (name, spans) in enumerate(zip(corpus.ids, rows, strict=True), 1):
        if (key := TextKey(name or "", "")) in documents:
            raise InputError(f"{plan.source} has the id {quoted(name)} twice. Remove one.")
        documents[key] = Document("", f"{plan.source}, record", None, line=number)
        for span in spans:
            documents[key].add(span.fragments, span.label, None, number, span.confidence)
    ordered, strangers = _in_order(documents, TextIndex(gold, list(documents), False), gold, True)
    plan = replace(plan, options=plan.options.without("offsets"))  # its reader has applied them
    return _with_unplaced(_without_texts(ordered, plan), strangers, gold)


def _in_order(
    documents: Documents, index: TextIndex, gold: Corpus, may_lack_texts: bool
) -> tuple[list[Document], Documents]:
    """A document for each text of the references, and those that the references lack."""
    ordered, strangers = [Document("", "", None) for _ in index.groups], Documents()
    for key, document in documents.items():
        if (found := index.take(key)) is None:
            strangers[key] = document
        else:
            ordered[found] = document
    if strangers and (not may_lack_texts or len(strangers) == len(documents) > 1):
        first = next(iter(strangers.values()))
        known = [name for name, _ in index.groups if name] or gold.documents
        advice = "It has no ids. Add them, or give the rows a column with their text."
        if known:
            ids = listing(map(repr, dict.fromkeys(known)), 4)
            advice = (
                f"Its ids are {ids}. Give both sides the same distinct ids, or name their column "
                f"with {setting('id_field')}."
            )
        raise InputError(
            f"{first.place} {first.line}: {_listed(strangers)} is not one text of {gold.source}. "
            + advice
        )
    return ordered, strangers


def _whole_texts(gold: ReadPlan | None) -> dict[str | None, str]:
    if not (gold and gold.format.documents):
        return {}
    with silence():
        parts = part_plans(gold) if gold.parts else [gold]
        return {found.name: found.text for part in parts for found in documents_of(part)}


def _listed(documents: Documents) -> str:
    return listing((quoted(key.name or key.text, 30) for key in documents), 4)


def _with_unplaced(corpus: Corpus, strangers: Documents, gold: Corpus) -> Corpus:
    """A table of references has no row for a text without mentions. Predictions there are wrong."""
    stated = stated_mentions(list(strangers.values())).table(len(strangers))
    if not len(stated):
        return corpus
    warn(
        f"{gold.source} has no row for {counted(len(strangers), 'text')} of {corpus.source} "
        f"({_listed(strangers)}). What is predicted there counts as wrong: "
        f"{counted(len(stated), 'mention')}. If those texts were not annotated, leave them out."
    )
    unplaced = [Span(0, 0, span.label, span.confidence) for span in stated.spans()]
    loose: list[list[Span]] = [[]] * (len(corpus) - 1) + [unplaced]
    return replace(corpus, annotation=SpanTable.from_rows(corpus.spans.rows(), loose))
