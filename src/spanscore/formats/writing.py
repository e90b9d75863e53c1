"""Writes a corpus as columns, CSV, JSON, JSON Lines or Parquet, and proves that it reads back."""

from __future__ import annotations

import csv
import gzip
import json
from array import array
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from io import StringIO
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import numpy as np

from spanscore.annotation.corpus import Corpus, Sentence, rechunk
from spanscore.annotation.encoding import encode, follows_twin, iob2_labels
from spanscore.annotation.schemes import SCHEMES, is_marked_tag
from spanscore.annotation.span_records import span_records
from spanscore.annotation.span_table import SpanTable
from spanscore.annotation.text_arrays import Texts
from spanscore.errors import InputError, choose, counted, quoted, setting, silence, warn
from spanscore.formats.atomic import atomic_path, json_line
from spanscore.formats.columns.layout import DOCUMENT_START
from spanscore.formats.columns.sheets import FORMULA, WRITTEN_HEADER
from spanscore.formats.field_names import is_header_name
from spanscore.formats.files import read_file
from spanscore.formats.folders import suffix_of
from spanscore.formats.infer.planning import complete
from spanscore.formats.infer.sides import part_plans
from spanscore.formats.plan import ReadPlan
from spanscore.formats.reading import CHUNK_SENTENCES, ReadOptions
from spanscore.formats.records.metadata import HOLDERS
from spanscore.formats.records.rows import CUT_FROM
from spanscore.formats.records.span_fields import unread_keys
from spanscore.formats.records.stream import items_of
from spanscore.scoring.engine import Annotation
from spanscore.scoring.options import Options
from spanscore.startup import collection_paused

FORMATS = ("conll", "csv", "json", "jsonl", "parquet")
_COLUMN_SUFFIXES = ("txt", "tsv", "bio", "iob", "iob1", "iob2", "bioes", "iobes", "bilou", "bmes")
_TOKEN_PER_LINE = ("conll", "csv")
_RECORD_KEYS = ("id", "document", "tokens", CUT_FROM, "spans", "ner_tags")
_LOSSES = {
    "nested": ("drop {}", "nested or overlapping mention"),
    "split": ("make a mention of each fragment of {}", "discontinuous mention"),
    "merged": ("merge {} into a neighbour of the same type", "mention"),
}

Chunks = Callable[[], Iterator[Corpus]]
Batches = Iterator[list[Sentence]]


def format_by_ending(path: Path) -> str | None:
    suffix = suffix_of(path)[1:]
    return "conll" if suffix in _COLUMN_SUFFIXES else suffix if suffix in FORMATS else None


def write_corpus(
    corpus: Corpus,
    path: Path,
    to: str | None = None,
    scheme: str | None = None,
    lossy: bool = False,
) -> None:
    write_chunks(lambda: iter([corpus]), path, to, scheme, lossy)


def write_chunks(
    read: Chunks,
    path: Path,
    to: str | None = None,
    scheme: str | None = None,
    lossy: bool = False,
    plan: ReadPlan | None = None,
) -> tuple[int, list[str]]:
    """The number of sentences, and what the format had no place for. It holds a chunk at a time.

    `lossy` allows changing or dropping the mentions that the format or scheme cannot hold.
    With the `plan` of the file that is read, what its reader passes over is named too.
    """
    name = choose("output format", to or format_by_ending(path) or suffix_of(path)[1:], FORMATS)
    outline = _Outline(name, scheme or ("IOB2" if name in _TOKEN_PER_LINE else None))
    for chunk in read():
        outline.add(chunk)
    outline.announce_losses(lossy)
    digests = array("q")

    def batches() -> Batches:
        for chunk in rechunk(read(), CHUNK_SENTENCES):
            rows = _rows(chunk, outline.scheme, len(digests))
            digests.extend(map(_digest, rows))
            yield rows

    with atomic_path(path) as partial, collection_paused():
        with ExitStack() as stack:
            stream: Any = stack.enter_context(partial.open("wb"))
            if path.suffix == ".gz":
                stream = stack.enter_context(gzip.GzipFile("", "wb", fileobj=stream, mtime=0))
            _WRITERS[name](stream, batches(), outline)
        _check_reads_back(partial, digests, read, outline)
    return len(digests), outline.dropped() + (_passed_over(plan, outline) if plan else [])


def _passed_over(plan: ReadPlan, outline: _Outline) -> list[str]:
    """The fields and columns that have a value for each token, or are lists of something else."""
    with silence():
        plan = complete(next(part_plans(plan)) if plan.parts else plan)
    if layout := plan.layout:
        used = (layout.token, layout.index, layout.sentence, layout.document, *layout.tag_columns)
        names = dict(enumerate(layout.header))
        left = (at for at in range(layout.width) if at not in used)
        return [
            f"the column {names.get(at) or at + 1!r}"
            for at in left
            if names.get(at) not in outline.field_types
        ]
    if not (plan.records and (shape := plan.shape)):
        return []
    read = shape.annotation, shape.twin, shape.tokens, CUT_FROM
    spans = (span for record in plan.records.sample for span in items_of(record, shape.annotation))
    details = {key: None for span in spans for key in unread_keys(span, plan.options.span_fields)}
    return [f"the mentions' {key!r}" for key in details] + [
        f"the field {key!r}"
        for key, value in plan.records.fields.items()
        if key not in read and value and _is_lost(key == shape.text, value, outline)
    ]


def _is_lost(is_text: bool, value: object, outline: _Outline) -> bool:
    if isinstance(value, Mapping):
        return any(_is_lost(False, held, outline) for held in value.values())
    return "texts" not in outline.has if is_text else isinstance(value, list)


@dataclass
class _Outline:
    """What a writer must know of the whole corpus before it writes the first sentence."""

    format: str
    scheme: str | None
    source: str = ""
    types: set[str] = field(default_factory=set)
    field_types: dict[str, set[type]] = field(default_factory=dict)
    has: set[str] = field(default_factory=set)  # ids, texts, kinds, confidences, gaps
    has_distinct_ids: bool = True
    losses: Counter[str] = field(default_factory=Counter)
    cut_words: int = 0
    _like_tags: set[str] = field(default_factory=set)
    _ids: set[str | None] = field(default_factory=lambda: {None})

    def add(self, chunk: Corpus) -> None:
        if chunk.words is None:
            raise InputError(
                f"{chunk.source} has no tokens to write. Convert a file that has them."
            )
        self.source = chunk.source
        self.types.update(chunk.spans.types)
        self.has.update(name for name in ("ids", "texts") if getattr(chunk, name))
        self.has.update(f"{name}s" for name in chunk.spans.extras.keys() & {"kind", "confidence"})
        if chunk.spans.has_gaps:
            self.has.add("gaps")
        for index, fields in enumerate(chunk.fields or ()):
            names = [column[index] for column in (chunk.ids, chunk.documents) if column]
            for key, value in (fields or {}).items():
                # The field that gave the id or the document is written as that.
                if not (self._is_reserved(key) and str(value) in names):
                    self.field_types.setdefault(key, set()).add(_type_of(value))
                if self.format == "csv" and _could_be_tag(str(value)):
                    self._like_tags.add(key)
        if self.scheme:
            self.losses += _as_tags_can_hold(chunk, self.scheme)[1]
        if self.format in _TOKEN_PER_LINE and chunk.texts:
            self.cut_words += _count_cut_words(chunk)
        if self.format == "csv":
            before = len(self._ids)
            self._ids.update(chunk.ids or ())
            self.has_distinct_ids &= len(self._ids) == before + len(chunk)

    def _is_reserved(self, key: str) -> bool:
        """Whether a field of this name would be read back as something else."""
        if self.format == "csv":
            return is_header_name(key) or key in self._like_tags
        return self.format == "conll" or key in _RECORD_KEYS

    @property
    def fields(self) -> list[str]:
        return [key for key in self.field_types if not self._is_reserved(key)]

    def dropped(self) -> list[str]:
        lacks = {
            "ids": self.format == "conll" or not self.has_distinct_ids,
            "texts": self.format in _TOKEN_PER_LINE,
            "kinds": self.scheme is not None,
            "confidences": self.scheme is not None,
        }
        parts = [f"the {name}" for name, is_lost in lacks.items() if is_lost and name in self.has]
        return parts + [f"the field {key!r}" for key in self.field_types if self._is_reserved(key)]

    def announce_losses(self, lossy: bool) -> None:
        losses = " and ".join(
            action.format(counted(self.losses[kind], noun))
            for kind, (action, noun) in _LOSSES.items()
            if self.losses[kind]
        )
        if losses and not lossy:
            raise InputError(
                f"Writing {self.source} as {self.scheme} tags would {losses}. Write spans to a "
                f".jsonl or .parquet file instead, or accept the loss with {setting('lossy')}."
            )
        if losses:
            warn(f"{self.scheme} tags had to {losses}.")
        if self.cut_words:
            warn(
                f"{self.format} cannot hold the raw text, so words were cut at the edges of "
                f"{counted(self.cut_words, 'mention')}. A model that reads these tokens is shown "
                "those edges, and scores too high. To run or train one, use the original or write "
                "a .jsonl file."
            )


def _could_be_tag(cell: str) -> bool:
    return is_marked_tag(cell) or cell.removeprefix("-").isdecimal()


def _type_of(value: object) -> type:
    return str if isinstance(value, int) and abs(value) >= 2**53 else type(value)


def _as_tags_can_hold(corpus: Corpus, scheme: str) -> tuple[SpanTable, Counter[str]]:
    spans = corpus.spans.placed().outermost()
    losses = Counter(
        nested=len(corpus.spans.pieces()[0]) - len(spans),
        split=int(corpus.spans.is_discontinuous().sum()),
    )
    if SCHEMES[scheme].grammar == "IO" and (merged := int(follows_twin(spans).sum())):
        losses["merged"] = merged
        spans = Corpus("", corpus.offsets, encode(spans, corpus.offsets, "IO")).spans
    return spans, losses


def _count_cut_words(corpus: Corpus) -> int:
    texts = Texts([text for text, _ in corpus.spelt()])
    edges = set(np.concatenate(texts.tokens(np.zeros(0, np.int64))).tolist())
    rows = zip(texts.origins.tolist(), corpus.in_characters(corpus.spans), strict=False)
    return sum(
        any(at + edge not in edges for edge in chain(*span.fragments))
        for at, row in rows
        for span in row
    )


def _rows(chunk: Corpus, scheme: str | None, before: int) -> list[Sentence]:
    spans = _as_tags_can_hold(chunk, scheme)[0] if scheme else chunk.spans
    annotation = encode(spans, chunk.offsets, scheme) if scheme else spans
    rows = replace(chunk, annotation=annotation).sentences(spans)
    for index, row in enumerate(rows, before):
        row.id = row.id or str(index)
    return rows


def _digest(row: Sentence) -> int:
    return hash((*row.tokens, *row.spans))


def _check_reads_back(path: Path, digests: array[int], read: Chunks, outline: _Outline) -> None:
    found, options = array("q"), Options(scheme_references=outline.scheme or "auto")
    with silence(), suppress(InputError):
        for chunk in rechunk(read_file(path, ReadOptions()), CHUNK_SENTENCES):
            spans = Annotation.of(chunk.annotation, "references", options).mentions()
            found.extend(map(_digest, chunk.sentences(spans)))
    if found == digests:
        return
    which = "This corpus"
    pairs = enumerate(zip(found, digests, strict=False))
    if (index := next((at for at, (new, old) in pairs if new != old), None)) is not None:
        tokens = next(islice(chain.from_iterable(chunk.tokens() for chunk in read()), index, None))
        which = f"Sentence {index} ({quoted(tokens)})"
    raise InputError(
        f"{which} would not read back unchanged from {outline.format}: it is empty, or has a token "
        "or type that the format cannot hold. Write spans to a .jsonl file instead."
    )


def _columns(stream: IO[bytes], batches: Batches, outline: _Outline) -> None:
    document = None
    for row in chain.from_iterable(batches):
        start = f"{DOCUMENT_START}\tO\n\n" if row.document != document else ""
        lines = (f"{token}\t{tag}\n" for token, tag in zip(row.tokens, row.tags or (), strict=True))
        stream.write(f"{start}{''.join(lines)}\n".encode())
        document = row.document


def _csv(stream: IO[bytes], batches: Batches, outline: _Outline) -> None:
    def as_text(value: Any) -> Any:
        return "'" + value if isinstance(value, str) and FORMULA.match(value) else value

    def write(lines: list[list[Any]]) -> None:
        text = StringIO()
        csv.writer(text, lineterminator="\n").writerows(lines)
        stream.write(text.getvalue().encode())

    keys = outline.fields
    write([[*WRITTEN_HEADER, *map(as_text, keys)]])
    for number, row in enumerate(chain.from_iterable(batches), 1):
        names = as_text(row.document), as_text(row.id) if outline.has_distinct_ids else number
        fields = [as_text((row.fields or {}).get(key)) for key in keys]
        pairs = zip(row.tokens, row.tags or (), strict=True)
        write([[*names, as_text(token), as_text(tag), *fields] for token, tag in pairs])


def _record(row: Sentence) -> dict[str, Any]:
    record = {"id": row.id, "document": row.document, "tokens": row.tokens}
    if row.text is not None:
        record[CUT_FROM] = row.text
    if row.tags is not None:
        return {**record, "ner_tags": row.tags}
    return {**record, "spans": span_records(row.spans)}


def _json_records(batches: Batches, outline: _Outline) -> Iterator[bytes]:
    keys = outline.fields
    for row in chain.from_iterable(batches):
        fields = {key: row.fields[key] for key in keys if key in row.fields} if row.fields else {}
        yield json_line(_nested(fields) | _record(row))


def _nested(fields: dict[str, Any]) -> dict[str, Any]:
    """The fields as their record had them. Readers give `meta.genre` also as `genre`."""
    nested: dict[str, Any] = {}
    for key, value in fields.items():
        if any(fields.get(f"{holder}.{key}") == value for holder in HOLDERS):
            continue
        *parents, last = key.split(".")
        if any(".".join(parents[:depth]) in fields for depth in range(1, len(parents) + 1)):
            parents, last = [], key
        holder = nested
        for parent in parents:
            holder = holder.setdefault(parent, {})
        holder[last] = value
    return nested


def _json_lines(stream: IO[bytes], batches: Batches, outline: _Outline) -> None:
    stream.writelines(_json_records(batches, outline))


def _json(stream: IO[bytes], batches: Batches, outline: _Outline) -> None:
    stream.write(b"[")
    for index, line in enumerate(_json_records(batches, outline)):
        stream.write((b",\n" if index else b"\n") + line[:-1])
    stream.write(b"\n]\n")


def _parquet(stream: IO[bytes], batches: Batches, outline: _Outline) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    schema, types = _parquet_schema(outline), tuple(sorted(outline.types))
    as_text = {key: pa.types.is_string(schema.field(key).type) for key in outline.fields}
    with pq.ParquetWriter(stream, schema) as writer:
        for rows in batches:
            records = [_record(row) for row in rows]
            for record, row in zip(records, rows, strict=True):
                for key, value in (row.fields or {}).items():
                    if key in as_text:
                        record[key] = str(value) if as_text[key] else value
            if not outline.scheme:
                chunk = Corpus.from_sentences("", rows)
                tags = replace(chunk, annotation=chunk.spans.over(types)).iob2()
                for record, ids in zip(records, np.split(tags.ids, tags.offsets[1:]), strict=False):
                    record["ner_tags"] = ids.tolist()
            writer.write_table(pa.Table.from_pylist(records, schema))


def _parquet_schema(outline: _Outline) -> Any:
    """Spans stand beside the ids of their IOB2 tags, which `datasets` reads as a `ClassLabel`."""
    import pyarrow as pa

    text, whole = pa.string(), pa.int64()
    columns = {"id": text, "document": text, "tokens": pa.list_(text)}
    columns |= {CUT_FROM: text} if "texts" in outline.has else {}
    plain = {(bool,): pa.bool_(), (int,): whole, (float,): pa.float64(), (float, int): pa.float64()}
    fields = {
        key: plain.get(tuple(sorted(outline.field_types[key], key=str)), text)
        for key in outline.fields
    }
    if outline.scheme:
        return pa.schema(columns | {"ner_tags": pa.list_(text)} | fields)
    span = {"start": whole, "end": whole, "label": text}
    span |= {"fragments": pa.list_(pa.list_(whole))} if "gaps" in outline.has else {}
    span |= {"kind": text} if "kinds" in outline.has else {}
    span |= {"confidence": pa.float64()} if "confidences" in outline.has else {}
    columns |= {"spans": pa.list_(pa.struct(span)), "ner_tags": pa.list_(whole)}
    label = {"names": iob2_labels(outline.types), "_type": "ClassLabel"}
    features = {"ner_tags": {"feature": label, "_type": "Sequence"}}
    return pa.schema(
        columns | fields, {"huggingface": json.dumps({"info": {"features": features}})}
    )


_WRITERS = {
    "conll": _columns,
    "csv": _csv,
    "json": _json,
    "jsonl": _json_lines,
    "parquet": _parquet,
}
