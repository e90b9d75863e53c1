"""Reads any annotation file, or a folder of them, by what it holds and not by its name."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from spanscore import limits
from spanscore.annotation.corpus import Corpus
from spanscore.annotation.tags import Tags
from spanscore.errors import (
    InputError,
    collecting,
    counted,
    listing,
    notices,
    notices_to,
    setting,
    silence,
    warn,
)
from spanscore.formats.alternatives import Alternatives
from spanscore.formats.columns.bulk import read_columns
from spanscore.formats.columns.layout import Layout
from spanscore.formats.columns.pieces import with_distinct_ids
from spanscore.formats.folders import is_shard, name_in
from spanscore.formats.infer.mention_tables import is_sharded_table
from spanscore.formats.infer.planning import checked, complete, recognise
from spanscore.formats.infer.sides import part_plans
from spanscore.formats.plan import ANNOTATOR, ReadPlan
from spanscore.formats.reading import ReadOptions
from spanscore.formats.repeats import RepeatCheck
from spanscore.formats.text import TextFile


def read_file(
    path: Path, options: ReadOptions = ReadOptions(), side: str = "references"
) -> Iterator[Corpus]:
    return read(recognise(path, options, side))


def read(plan: ReadPlan) -> Iterator[Corpus]:
    """The sentences, a chunk at a time."""
    plan = complete(checked(plan))
    if plan.parts and not is_sharded_table(plan):
        chunks = with_distinct_ids(_of_parts(plan))
    else:
        chunks = plan.format.read(plan)
        for option, name in plan.named_among_fields.items():
            chunks = _named_by_field(chunks, plan, option, name)
    yield from _finished(chunks, plan.source, plan.options)


def read_parts(plan: ReadPlan) -> Iterator[Corpus]:
    """Each file of a folder. Unlike `read`, this holds on to nothing, so ids may repeat."""
    return _finished(_of_parts(checked(plan)), plan.source, plan.options)


def read_whole(plan: ReadPlan) -> Corpus:
    return Corpus.join([chunk.packed() for chunk in read(plan)])


def read_fixed_columns(path: Path, layout: Layout) -> Iterator[Corpus]:
    """A column file whose layout its publisher has fixed."""
    chunks = read_columns(TextFile(path).blocks(), str(path), layout)
    return _finished(chunks, str(path), ReadOptions())


def _finished(chunks: Iterator[Corpus], source: str, options: ReadOptions) -> Iterator[Corpus]:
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


def _named_by_field(
    chunks: Iterator[Corpus], plan: ReadPlan, option: str, name: str
) -> Iterator[Corpus]:
    """Takes the ids or the documents from a field of the sentences, such as a comment's key."""
    for number, chunk in enumerate(chunks):
        fields = [known or {} for known in chunk.fields or ()]
        values = [None if known.get(name) is None else str(known[name]) for known in fields]
        if any(values):
            is_id = option == "id_field"
            chunk = replace(chunk, ids=values) if is_id else replace(chunk, documents=values)
        elif number == 0 and plan.side == "references":
            others = listing(dict.fromkeys(key for known in fields for key in known))
            raise InputError(
                f"{plan.source} has no field or column {name!r}. Give {setting(option)} "
                + (f"one of {others}." if others else "only for a file that has named fields.")
            )
        yield chunk


def _of_parts(plan: ReadPlan) -> Iterator[Corpus]:
    """What all the files would say is said once."""
    said: Counter[str] = Counter()
    documents: set[str | None] = set()

    def is_new(message: str, part: ReadPlan) -> bool:
        said[general := message.replace(part.source, "")] += 1
        return said[general] == 1

    doubted = set()
    repeats = RepeatCheck()
    for part in part_plans(plan):
        noted: list[logging.LogRecord] = []
        with collecting(apart=True) as doubts, notices_to(noted.append):
            part = complete(part)
            corpus = read_whole(part)
            repeats.check(corpus, part)
        for notice in (record.getMessage() for record in noted):
            if is_new(notice, part):
                notices.info(notice)
        for doubt in dict.fromkeys(doubts):
            if is_new(doubt, part):
                warn(doubt)
            else:
                doubted.add(part.source)
        corpus = _as_document(corpus, part, name_in(plan.file.path, part.file.path), documents)
        if part.shape is None:  # only columns count their documents
            documents.update(corpus.documents or ())
        yield replace(corpus, source=plan.source, files=[part.source] * len(corpus))
    if doubted:
        more = counted(len(doubted), "more file")
        warn(f"{plan.source}: the same holds for {more}: {listing(sorted(doubted), 3)}.")


def _as_document(corpus: Corpus, part: ReadPlan, name: str, earlier: set[str | None]) -> Corpus:
    """A file is a document, unless it is a shard or has documents of its own."""
    if (
        corpus.ids is None
        and len(corpus) == 1
        and (corpus.lines is not None or corpus.tokens_given)
    ):
        corpus = replace(corpus, ids=[name])
    if corpus.documents is None:
        return (
            corpus if is_shard(part.file.path) else replace(corpus, documents=[name] * len(corpus))
        )
    are_counted = part.shape is None and (corpus.documents[-1] or "").isdecimal()
    if are_counted and not part.options.document_field and not earlier.isdisjoint(corpus.documents):
        return replace(corpus, documents=[f"{name}:{number}" for number in corpus.documents])
    return corpus


def annotators_of(path: Path, options: ReadOptions = ReadOptions()) -> list[str]:
    """The values of `tag_column` that each give the work of one annotator of the file."""
    with silence():
        first, *others = recognise(path, options.without("tag_column")).parts or [path]
    names = _annotators_in(first, options)
    if not "".join(names).startswith(ANNOTATOR):
        return list(names) if len(names) > 1 else []
    for part in others:  # each batch of an export may have its own team
        names += _annotators_in(part, options)
    return list(dict.fromkeys(names))


def _annotators_in(path: Path, options: ReadOptions) -> tuple[str, ...]:
    with silence():
        plan = recognise(path, options.without("tag_column"))
        return complete(replace(plan, lists_annotators=True)).annotators


def read_annotator(path: Path, options: ReadOptions) -> Corpus:
    """What the annotator in `tag_column` saw. That they did not see the rest is no doubt here."""
    plan = complete(checked(recognise(path, options)))
    if who := plan.annotator:
        theirs = tuple(part for part in plan.parts if who in _annotators_in(part, options))
        plan = replace(plan, parts=theirs or plan.parts)
    return read_whole(replace(plan, withdrawn=plan.withdrawn._replace(reason="")))
