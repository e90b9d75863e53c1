"""Reads the files of the HIPE shared tasks, as their scorer does."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from spanscore.annotation.corpus import Corpus
from spanscore.annotation.schemes import BARE, split_tag
from spanscore.annotation.tags import Tags
from spanscore.errors import InputError, counted, listing, warn
from spanscore.formats.columns.bulk import read_pieces
from spanscore.formats.columns.layout import Layout
from spanscore.formats.columns.markers import Markers
from spanscore.formats.columns.mentions import BLANKS
from spanscore.formats.columns.pieces import with_distinct_ids
from spanscore.formats.columns.roles import named_columns
from spanscore.formats.field_names import is_prediction_name, simplified
from spanscore.formats.infer.marks import HIPE_COARSE, HIPE_TOKEN, hipe_header
from spanscore.formats.input_file import InputFile
from spanscore.formats.plan import ReadPlan
from spanscore.formats.reading import ReadOptions
from spanscore.formats.text import read_lines

_OWN_COLUMN = re.compile(r"(?i)token|nel?[-_ ].*|misc|render|seg|ocr.*")


def read_hipe(plan: ReadPlan) -> Iterator[Corpus]:
    """A document is one sequence, so that a mention may cross the end of a line or a segment."""
    path, options = plan.file.path, plan.options
    layout = _layout(path, options)
    spelling: dict[str, str] = {}
    references = options.references() if options.references and not options.paired else None
    if references:
        tags = references.tags
        for name in (split_tag(str(n))[1] for n in tags.names) if tags else references.spans.types:
            spelling.setdefault(name.casefold(), name)
    chunks = _chunks(path, layout, options, spelling)
    if references and not layout.whole_documents:
        chunks = _in_the_documents_of(references, list(chunks))
    return with_distinct_ids(chunks)


def _layout(path: Path, options: ReadOptions) -> Layout:
    found, skip, is_quoted, markers = None, 0, False, Markers()
    for number, line in enumerate(read_lines(path, options.encoding), 1):
        if line.startswith(("#", '"#')) or not line.strip():
            markers.starts_document(line.lstrip('"'))
        elif found:
            break
        else:
            found, skip, is_quoted = hipe_header(line), number, '"' in line
    if not found:
        raise InputError(
            f"{path} has no HIPE header. Start it with TOKEN, a tab and NE-COARSE-LIT."
        )
    if options.paired and not (options.tag_column and options.other_column):
        raise InputError(f"{path} holds one annotation. Pass the predictions after it.")
    delimiter, header = found
    plain = list(map(simplified, header))
    named = named_columns(options.shared_column, header, str(path), options.tag_flag)
    if options.side == "predictions" and not options.tag_column:
        added = tuple(at for at, name in enumerate(header) if is_prediction_name(name))
        if len(added) > 1:
            raise InputError(
                f"{path} has several columns that could hold the predictions: "
                f"{listing(header[at] for at in added)}. Name one with {options.tag_flag}."
            )
        named = list(added) or named
        if options.notes_unread and not added:
            options.notes_unread({name: "" for name in header if not _OWN_COLUMN.fullmatch(name)})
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
        keeps_fields=options.keeps_fields,
    )


def _chunks(
    path: Path, layout: Layout, options: ReadOptions, spelling: dict[str, str]
) -> Iterator[Corpus]:
    def regular(tag: str) -> str:
        letter, name = split_tag(tag)
        if letter == "O" or tag.strip() in BLANKS:
            return "O"
        name = spelling.setdefault(name.casefold(), name)
        return name if letter == BARE else f"{letter}-{name}"

    tokens = unannotated = 0
    has_mentions = False
    for piece in read_pieces(InputFile(path, options.encoding).blocks(), str(path), layout):
        first = piece.layers[0]
        tokens += len(first.ids)
        unannotated += int(
            np.array([name.strip() in BLANKS for name in first.names])[first.ids].sum()
        )
        layers = [replace(tags, names=tuple(map(regular, tags.names))) for tags in piece.layers]
        has_mentions |= any(set(tags.names) != {"O"} for tags in layers)
        ids = piece.documents if layout.whole_documents else piece.ids
        yield replace(piece, layers=layers, ids=ids).corpus(str(path))
    column = layout.header[layout.tag]
    others = [] if has_mentions else _columns_with_mentions(path, layout, options)
    advice = f" {listing(others)} has mentions: choose with {options.tag_flag}." * bool(others)
    if tokens and unannotated == tokens and options.side == "references":
        raise InputError(f"{path}: {column} is not annotated, since each cell is _.{advice}")
    if unannotated:
        warn(
            f"{path}: {column} is not annotated for {counted(unannotated, 'token')} of "
            f"{tokens:,}. They are read as outside any mention.{advice}"
        )
    elif others and (options.side == "references" or not options.tag_column):
        warn(f"{path}: {column} has no mention.{advice}")


def _columns_with_mentions(path: Path, layout: Layout, options: ReadOptions) -> list[str]:
    columns = [at for at, name in enumerate(layout.header) if name.upper().startswith("NE-")]
    found: set[int] = set()
    every = replace(layout, layers=tuple(columns))
    for piece in read_pieces(InputFile(path, options.encoding).blocks(), str(path), every):
        pairs = zip(columns, piece.layers[1:], strict=True)
        found.update(at for at, tags in pairs if set(tags.names) - {"O", "o", *BLANKS})
    return [layout.header[at] for at in sorted(found)]


def _in_the_documents_of(references: Corpus, chunks: list[Corpus]) -> Iterator[Corpus]:
    """Systems often leave out the comments that start documents."""
    if not chunks:
        return
    own = Corpus.join(chunks)
    if isinstance(own.annotation, Tags) and own.offsets[-1] == references.offsets[-1]:
        tags = replace(own.annotation, offsets=references.offsets)
        own = Corpus(own.source, references.offsets, tags, own.words, lines=own.lines)
    yield own
