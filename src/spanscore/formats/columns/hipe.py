"""Reads the files of the HIPE shared tasks, as their scorer does."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from spanscore.annotation.corpus import Corpus
from spanscore.annotation.schemes import BARE, split_tag
from spanscore.annotation.tags import Tags
from spanscore.errors import InputError, counted, listing, warn
from spanscore.formats.columns.bulk import read_pieces
from spanscore.formats.columns.layout import BLANKS, Layout, named_columns
from spanscore.formats.columns.pieces import with_distinct_ids
from spanscore.formats.columns.review import Markers
from spanscore.formats.field_names import is_prediction_name, simplified
from spanscore.formats.infer.marks import HIPE_COARSE, HIPE_TOKEN, hipe_header
from spanscore.formats.plan import ReadPlan

_HIPE_COLUMN = re.compile(r"(?i)token|nel?[-_ ].*|misc|render|seg|ocr.*")


def plan(plan: ReadPlan) -> ReadPlan:
    layout = _layout(plan)
    unread = {name: "" for name in layout.header if not _HIPE_COLUMN.fullmatch(name)}
    is_certain = is_prediction_name(layout.header[layout.tag])
    plan = replace(plan, layout=layout, unread=unread, is_certain=is_certain)
    return replace(plan, layout=replace(layout, keeps_fields=plan.keeps_fields))


def read_hipe(plan: ReadPlan) -> Iterator[Corpus]:
    """A document is one sequence, so that a mention may cross the end of a line or a segment."""
    layout = plan.layout
    assert layout
    spelling: dict[str, str] = {}
    references = plan.references.corpus if plan.references and not plan.paired else None
    if references:
        tags = references.tags
        for name in (split_tag(str(n))[1] for n in tags.names) if tags else references.spans.types:
            spelling.setdefault(name.casefold(), name)
    chunks = _chunks(layout, plan, spelling)
    if references and not layout.whole_documents:
        chunks = _in_the_documents_of(references, list(chunks))
    return with_distinct_ids(chunks)


def _layout(plan: ReadPlan) -> Layout:
    found, skip, is_quoted, markers = None, 0, False, Markers()
    for number, line in enumerate(plan.file.lines(), 1):
        if line.startswith(("#", '"#')) or not line.strip():
            markers.starts_document(line.lstrip('"'))
        elif found:
            break
        else:
            found, skip, is_quoted = hipe_header(line), number, '"' in line
    if not found:
        raise InputError(
            f"{plan.source} has no HIPE header. Start it with TOKEN, a tab and NE-COARSE-LIT."
        )
    if plan.paired and not (plan.options.tag_column and plan.other_column):
        raise plan.lacks_predictions()
    delimiter, header = found
    plain = list(map(simplified, header))
    named = named_columns(plan.shared_column, header, plan.source, plan.tag_flag)
    if plan.side == "predictions" and not plan.options.tag_column:
        added = tuple(at for at, name in enumerate(header) if is_prediction_name(name))
        if len(added) > 1:
            raise InputError(
                f"{plan.source} has several columns that could hold the predictions: "
                f"{listing(header[at] for at in added)}. Name one with {plan.tag_flag}."
            )
        named = list(added) or named
    tag, *layers = named or [plain.index(HIPE_COARSE)]
    return Layout(
        delimiter,
        len(header),
        plain.index(HIPE_TOKEN),
        tag,
        header=header,
        skip=skip,
        layers=tuple(layers),
        bare_tags=True,
        is_sheet=is_quoted,
        whole_documents=markers.document is not None,
    )


def _chunks(layout: Layout, plan: ReadPlan, spelling: dict[str, str]) -> Iterator[Corpus]:
    def regular(tag: str) -> str:
        letter, name = split_tag(tag)
        if letter == "O" or tag.strip() in BLANKS:
            return "O"
        name = spelling.setdefault(name.casefold(), name)
        return name if letter == BARE else f"{letter}-{name}"

    tokens = unannotated = 0
    has_mentions = False
    for piece in read_pieces(plan.file.blocks(), plan.source, layout):
        first = piece.layers[0]
        tokens += len(first.ids)
        unannotated += int(
            np.array([name.strip() in BLANKS for name in first.names])[first.ids].sum()
        )
        layers = [replace(tags, names=tuple(map(regular, tags.names))) for tags in piece.layers]
        has_mentions |= any(set(tags.names) != {"O"} for tags in layers)
        ids = piece.documents if layout.whole_documents else piece.ids
        yield replace(piece, layers=layers, ids=ids).corpus(plan.source)
    column = layout.header[layout.tag]
    others = [] if has_mentions else _columns_with_mentions(layout, plan)
    advice = f" {listing(others)} has mentions: choose with {plan.tag_flag}." * bool(others)
    if tokens and unannotated == tokens and plan.side == "references":
        raise InputError(f"{plan.source}: {column} is not annotated, since each cell is _.{advice}")
    if unannotated:
        warn(
            f"{plan.source}: {column} is not annotated for {counted(unannotated, 'token')} of "
            f"{tokens:,}. They are read as outside any mention.{advice}"
        )
    elif others and (plan.side == "references" or not plan.options.tag_column):
        warn(f"{plan.source}: {column} has no mention.{advice}")


def _columns_with_mentions(layout: Layout, plan: ReadPlan) -> list[str]:
    columns = [at for at, name in enumerate(layout.header) if name.upper().startswith("NE-")]
    found: set[int] = set()
    every = replace(layout, layers=tuple(columns))
    for piece in read_pieces(plan.file.blocks(), plan.source, every):
        pairs = zip(columns, piece.layers[1:], strict=True)
        found.update(at for at, tags in pairs if set(tags.names) - {"O", "o", *BLANKS})
    return [layout.header[at] for at in sorted(found)]


def _in_the_documents_of(references: Corpus, chunks: list[Corpus]) -> Iterator[Corpus]:
    """Systems often leave out the comments that start documents."""
    if not chunks:
        return
    whole = Corpus.join(chunks)
    if isinstance(whole.annotation, Tags) and whole.offsets[-1] == references.offsets[-1]:
        tags = replace(whole.annotation, offsets=references.offsets)
        whole = Corpus(whole.source, references.offsets, tags, whole.words, lines=whole.lines)
    yield whole
