"""Reads any annotation file, by what it holds and not by its name."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from spanscore import limits
from spanscore.annotation.corpus import Corpus
from spanscore.annotation.tags import Tags
from spanscore.errors import InputError, choose, setting
from spanscore.formats.alternatives import Alternatives
from spanscore.formats.columns.bulk import read_columns
from spanscore.formats.columns.layout import Layout
from spanscore.formats.field_names import simplified
from spanscore.formats.input_file import InputFile
from spanscore.formats.plan import Format, ReadPlan, References
from spanscore.formats.reading import ReadOptions
from spanscore.formats.table import FORMATS
from spanscore.formats.text import TextFile

_BY_NAME = {simplified(name): own for own in FORMATS for name in (own.name, *own.other_names)}
_FORMAT_OPTIONS = tuple(dict.fromkeys(name for own in FORMATS for name in own.takes))


def format_of(path: Path, options: ReadOptions) -> Format:
    """The format that the options name, or else the one whose marks the file has."""
    if (name := options.input_format) is not None:
        if simplified(name) not in _BY_NAME:
            choose("format", name, [own.name for own in FORMATS], "input_format")
        return _BY_NAME[simplified(name)]
    glance = InputFile(path, options.encoding)
    for own in FORMATS:
        if own.has_marks(glance):
            return own
    raise InputError(
        f"{path} is a folder without brat .ann files. Name one file in it or, for a "
        f"benchmark, give the dataset's name and pass the folder as {setting('data_dir')}."
    )


def applicable_options(path: Path, options: ReadOptions, keep: tuple[str, ...] = ()) -> ReadOptions:
    """The options with the format decided, and without those that it does not take or `keep`."""
    own = format_of(path, options)
    unused = set(_FORMAT_OPTIONS).difference(own.takes, keep)
    defaults = {name: getattr(ReadOptions, name) for name in unused}
    return replace(options, input_format=own.name, **defaults)


def check_options_apply(path: Path, options: ReadOptions) -> ReadOptions:
    """The options with the format decided, so that no later reading looks for marks again."""
    own = format_of(path, options)
    for name in _FORMAT_OPTIONS:
        if name not in own.takes and getattr(options, name):
            raise InputError(
                f"{setting(name)} does not apply to {path} ({own.name}). Leave it out."
            )
    return replace(options, input_format=own.name)


def read_fixed_columns(path: Path, layout: Layout) -> Iterator[Corpus]:
    """A column file whose layout its publisher has fixed."""
    return finished(
        read_columns(TextFile(path).blocks(), str(path), layout), str(path), ReadOptions()
    )


def read_file(path: Path, options: ReadOptions) -> Iterator[Corpus]:
    """The sentences of a file, or of a folder in some format, a chunk at a time."""
    own = format_of(path, options)
    if options.paired and not own.holds_both_sides:
        raise InputError(f"{path} holds one annotation. Pass the predictions after it.")
    gold = options.reference_file and options.reference_file[0]
    references = options.references and References(options.references, gold)
    options = replace(options, input_format=own.name)
    plan = ReadPlan(InputFile(path, options.encoding), own, options, options.side, references)
    return finished(own.read(plan), str(path), options)


def finished(chunks: Iterator[Corpus], source: str, options: ReadOptions) -> Iterator[Corpus]:
    """The chunks with alternative tags settled, ids named and limits checked."""
    labels = {str(key): name for key, name in options.labels or ()}
    labels |= {f"LABEL_{key}": name for key, name in labels.items()}
    seen: set[str] = set()
    is_empty = True
    for chunk in map(Alternatives(options.alternative_tags).settled, chunks):
        if isinstance(tags := chunk.annotation, Tags):
            names = tuple(labels.get(str(name).strip(), name) for name in tags.names)
            chunk = replace(chunk, annotation=replace(tags, names=names))
            seen.update(names)
            limits.check_type_count(len(seen), source, limits.MAX_TAGS)
        else:
            seen.update(tags.types)
            limits.check_type_count(len(seen), source)
        is_empty = False
        yield chunk
    if is_empty:
        raise InputError(f"{source} has no sentences. Check that it is the right file.")
