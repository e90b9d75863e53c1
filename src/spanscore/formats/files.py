"""Reads any annotation file, or a folder of them, by what it holds and not by its name."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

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
from spanscore.formats.text import TextFile

_REMEMBERED = 32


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
    originals: dict[int | str, str] = {}
    for part in part_plans(plan):
        noted: list[logging.LogRecord] = []
        with collecting(apart=True) as doubts, notices_to(noted.append):
            part = complete(part)
            corpus = read_whole(part)
            _check_not_repeated(corpus, part, originals)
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


def _check_not_repeated(corpus: Corpus, part: ReadPlan, originals: dict[int | str, str]) -> None:
    """Ids may start again in each file, but not with the same texts. Adds to `originals`."""
    source = part.source
    if part.format.name == "mention-rows" and not (corpus.words or part.references):
        names = filter(None, corpus.ids or ())
        if shared := [name for name in names if originals.setdefault(name, source) != source]:
            warn(
                f"{source} has ids of {originals[shared[0]]} ({listing(shared, 3)}), which are "
                "read as other texts. If they are the same ones, join the tables."
            )
    elif corpus.ids and corpus.words:
        # Shards stream in bounded memory, so only a few sentences of each are remembered.
        sample = set(np.linspace(0, len(corpus) - 1, _REMEMBERED, dtype=int).tolist())
        rows = [at for at, name in enumerate(corpus.ids) if at in sample or name in originals]
        chosen, earlier = corpus.select(rows), Counter[str]()
        documents = chosen.documents or [None] * len(rows)
        sentences = zip(rows, chosen.ids or (), documents, chosen.tokens(), strict=True)
        for at, name, document, tokens in sentences:
            key = hash((name, document, *tokens))
            if (original := originals.get(key, source)) != source:
                earlier[original] += 1
            elif at in sample:
                originals[key] = originals[name or ""] = source
        # Documents that number their own sentences may well begin with the same heading.
        if earlier.total() > (0 if is_shard(part.file.path) else len(sample) / 2):
            warn(
                f"{source} has the same ids and texts as {earlier.most_common(1)[0][0]} in at "
                f"least {counted(earlier.total(), 'sentence')}, so they count twice. If they are "
                "copies, remove them."
            )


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
        plan = recognise(path, options.without("tag_column"))
        names = _annotators_in(plan.parts[0] if plan.parts else path, plan.options)
        if "".join(names).startswith(ANNOTATOR):  # each batch of an export may have its own team
            others = (
                name for part in plan.parts[1:] for name in _annotators_in(part, plan.options)
            )
            names = tuple(dict.fromkeys((*names, *others)))
    return list(names) if len(names) > 1 or "".join(names).startswith(ANNOTATOR) else []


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
