"""Reads columns and sheets whose layout has to be worked out from what they hold."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property
from itertools import islice
from pathlib import Path

from spanscore import limits
from spanscore.annotation.corpus import Corpus, Sentence
from spanscore.annotation.schemes import is_marked_tag
from spanscore.annotation.tags import Tags
from spanscore.errors import InputError, notices, quoted, setting, warn
from spanscore.formats import field_names as names
from spanscore.formats.columns import choice
from spanscore.formats.columns.bulk import read_pieces, widest_line
from spanscore.formats.columns.choice import Candidates, Choice, Mirror
from spanscore.formats.columns.layout import SPACES, Layout
from spanscore.formats.columns.layout_detection import (
    SAMPLE_LINES,
    detect_layout,
    holds_sentences_of_tags,
)
from spanscore.formats.columns.mentions import BLANKS, Mentions
from spanscore.formats.columns.pieces import Piece, with_distinct_ids
from spanscore.formats.columns.sheets import read_sentence_rows
from spanscore.formats.input_file import InputFile
from spanscore.formats.plan import ReadPlan
from spanscore.formats.reading import CHUNK_SENTENCES, ReadOptions
from spanscore.formats.text import read_lines

_SAMPLE_BYTES = 2**18


def read_plain(plan: ReadPlan) -> Iterator[Corpus]:
    path, options = plan.file.path, plan.options
    sample = _sample(path, options)
    if not (options.paired or options.tag_column) and holds_sentences_of_tags(sample):
        return _lines_of_tags(path, options)
    return _ColumnFile(path, options, sample).read()


class _ColumnFile:
    def __init__(self, path: Path, options: ReadOptions, sample: list[str]) -> None:
        self.path, self.source, self.options = path, str(path), options
        _check_lines(sample, self.source)
        self.layout, self.roles = detect_layout(sample, self.source, options)
        if self._may_gain_layers():
            sample = [*sample, "", widest_line(self._blocks(), self.source, self.layout)]
            self.layout, self.roles = detect_layout(sample, self.source, options)
        self.candidates = self._candidates()

    def read(self) -> Iterator[Corpus]:
        self._announce()
        tag, *layers = self.choice.columns
        keeps_fields = self.options.keeps_fields
        layout = replace(self.layout, tag=tag, layers=tuple(layers), keeps_fields=keeps_fields)
        self._note_unread(layout)
        pieces = self._pieces(layout)
        if layout.delimiter == SPACES:
            pieces = _with_spaced_types_checked(pieces, self.source)
        chunks = (piece.corpus(self.source) for piece in pieces)
        return with_distinct_ids(chunks, layout.sentence is not None and not layout.per_row)

    def _note_unread(self, layout: Layout) -> None:
        note, is_known = self.options.notes_unread, layout.tag in self.candidates.predicted
        if note and not is_known:
            read = (*self.layout.tag_columns, layout.sentence, layout.document)
            others = ((at, name) for at, name in layout.other_columns() if at not in read)
            note({name: self.roles.columns[at][0] for at, name in others})

    @cached_property
    def choice(self) -> Choice:
        if self.roles.asked_tags:
            return Choice(tuple(self.roles.asked_tags))
        if self.options.paired:
            return choice.of_both_sides(self.candidates, self.options.side)
        if self.options.side == "references":
            return choice.of_references(self.candidates)
        return choice.of_predictions(self.candidates, self._references, self._like_references)

    def _may_gain_layers(self) -> bool:
        """LitBank gives each book the layers that it needs, and people join the books."""
        layout = self.layout
        has_only_tags = layout.token == 0 and len(layout.tag_columns) == layout.width - 1 > 1
        return has_only_tags and not layout.is_sheet and set(self.roles.columns[-1]) == {"O"}

    def _blocks(self) -> Iterator[bytes]:
        return InputFile(self.path, self.options.encoding).blocks()

    def _candidates(self) -> Candidates:
        roles, found = self.roles, self.layout.tag_columns
        predicted = tuple(c for c in found if names.is_prediction_name(roles.header[c]))
        gold = tuple(c for c in found if names.is_reference_name(roles.header[c]))
        if other := tuple(roles.other_side):
            if self.options.side == "predictions":
                predicted, gold = tuple(c for c in predicted if c not in other), other
            else:
                predicted, gold = (*predicted, *other), tuple(c for c in gold if c not in other)
        outer_first = roles.indexed and not roles.chunks
        header, survey = tuple(roles.header), cache(self._survey)
        return Candidates(self.source, header, found, predicted, gold, outer_first, survey)

    def _pieces(self, layout: Layout) -> Iterator[Piece]:
        if layout.per_row:
            lines = read_lines(self.path, self.options.encoding)
            return read_sentence_rows(lines, self.source, layout)
        return read_pieces(self._blocks(), self.source, layout)

    def _survey(self) -> dict[int, Mentions]:
        columns = zip(*(piece.layers for piece in self._pieces(self.layout)), strict=True)
        labels = dict(self.options.labels or ())
        marked = [Mentions.of_tags(Tags.join(parts), labels) for parts in columns]
        if not marked:
            raise InputError(f"{self.source} has no sentences. Check that it is the right file.")
        return dict(zip(self.layout.tag_columns, marked, strict=True))

    def _references(self) -> Mentions | None:
        return Mentions.of_corpus(self.options.references()) if self.options.references else None

    def _like_references(self) -> Mirror | None:
        """Whether this has the tag columns of the references' file, or a copy of them and more."""
        path, options = self.options.reference_file or (self.path, ReadOptions())
        if options.input_format not in ("columns", "csv") or not path.is_file():
            return None
        if holds_sentences_of_tags(sample := _sample(path, options)) and not options.tag_column:
            return None
        twin = _ColumnFile(path, options, sample)
        own, other = self.candidates, twin.candidates
        here = {own.header[column]: column for column in own.found}
        if any(own.header) and any(other.header) and len(here) == len(own.found):
            places = {column: here.get(other.header[column], -1) for column in other.found}
        else:
            places = {column: column for column in other.found}
        if not set(places.values()) <= set(own.found) or len(set(places.values())) < len(places):
            return None
        chosen = twin.choice.columns
        if len(places) < len(own.found):
            if not all(own.survey()[places[c]].copies(other.survey()[c]) for c in chosen):
                return None
        columns = tuple(map(places.__getitem__, chosen))
        return Mirror(twin.choice._replace(columns=columns), tuple(places.values()))

    def _announce(self) -> None:
        options, roles, columns = self.options, self.roles, self.choice.columns
        if roles.asked_tags:
            return
        numbers = ", ".join(str(column + 1) for column in columns)
        what = f"column {numbers}" if len(columns) == 1 else f"the nested layers {numbers}"
        reading = f"{self.source}: reading {options.side} from {what} of {roles.width}"
        if options.paired:
            has_others = roles.width > 3
        else:
            unnamed = () if roles.indexed or any(roles.header) else roles.free
            later = (roles.columns[column] for column in unnamed if column > columns[-1])
            has_others = any(set(cells) - set(BLANKS) for cells in later)
            has_others |= len(self.candidates.found) > 1 or bool(roles.chunks)
        if doubt := self._misgiving(columns[0]) or self.choice.doubt:
            warn(f"{reading}, but {doubt}. Name the column to read with {options.tag_flag}.")
        elif has_others:
            notices.info(f"{reading}; {options.tag_flag} chooses another.")

    def _misgiving(self, column: int) -> str:
        """Why a column may be the wrong one, even where there is no other."""
        if column in self.roles.chunks and not self.options.paired:
            return "it holds chunk tags such as B-NP, which are not entities"
        if self.options.side == "references" and column in self.candidates.predicted:
            return f"{quoted(self.roles.header[column])} sounds like predictions"
        if (types := self.roles.types_beside(column)) is not None:
            return f"its tags have no types, which seem to be in column {types + 1}"
        return ""


def _sample(path: Path, options: ReadOptions) -> list[str]:
    start = b""
    for block in InputFile(path, options.encoding).blocks():
        start += block
        if len(start) >= _SAMPLE_BYTES:
            break
    blank_lines = len(start) - len(start.lstrip(b"\n"))
    return [line.decode() for line in start.split(b"\n", blank_lines + SAMPLE_LINES)[:-1]]


def _lines_of_tags(path: Path, options: ReadOptions) -> Iterator[Corpus]:
    rows = (
        Sentence([], tags=list(line.split()), line=number)
        for number, line in enumerate(read_lines(path, options.encoding), 1)
        if line.strip()
    )
    while chunk := list(islice(rows, CHUNK_SENTENCES)):
        yield Corpus.from_sentences(str(path), chunk)


def _check_lines(sample: list[str], source: str) -> None:
    for number, line in enumerate(sample, 1):
        where = f"{source}, line {number}"
        limits.check_size(len(line), limits.MAX_ROW_BYTES, where, "Write one token per line.")
        if " @@ " in line and " ##" in line:
            if not is_marked_tag(line.split()[-1]) and line[0] != "#":
                raise InputError(
                    f"{where}: {quoted(line)} looks like generated text. "
                    f"To score it, pass {setting('output_format', 'markup')}."
                )


def _with_spaced_types_checked(pieces: Iterator[Piece], source: str) -> Iterator[Piece]:
    """Where spaces separate columns, words after a tag may be its type's, or a stray remark."""
    seen: set[str] = set()
    for piece in pieces:
        seen.update(name for tags in piece.layers for name in tags.names)
        yield piece
    for name in sorted(seen):
        if SPACES in name and name.partition(SPACES)[0] in seen:
            warn(
                f"{source}: {quoted(name)} is read as one tag, of another type than "
                f"{quoted(name.partition(SPACES)[0])}. If the rest is a remark, remove it; "
                "otherwise separate the columns with tabs."
            )
            return
