"""Writes a corpus as columns, CSV, JSON, JSON Lines or Parquet, and proves that it reads back."""

from __future__ import annotations

import csv
import gzip
import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from spanscore.annotation.corpus import Corpus, Sentence
from spanscore.annotation.encoding import encode, follows_twin, iob2_labels
from spanscore.annotation.schemes import SCHEMES
from spanscore.annotation.spans import Span, SpanTable
from spanscore.annotation.text_arrays import Texts
from spanscore.errors import InputError, choose, counted, notices_to, quoted, setting, warn
from spanscore.formats.atomic import atomic_path, json_line
from spanscore.formats.columns.layout import DOCUMENT_START
from spanscore.formats.columns.sheets import FORMULA, OWN_HEADER
from spanscore.formats.files import read_file
from spanscore.formats.reading import ReadOptions
from spanscore.formats.records.rows import CUT_FROM
from spanscore.scoring.engine import Annotation
from spanscore.scoring.options import Options

FORMATS = ("conll", "csv", "json", "jsonl", "parquet")
_COLUMN_SUFFIXES = ("txt", "tsv", "bio", "iob", "iob1", "iob2", "bioes", "iobes", "bilou", "bmes")


def span_records(spans: list[Span], kinds: dict[Span, str] | None = None) -> list[dict[str, Any]]:
    if not kinds:
        return [span._asdict() for span in spans]
    return [{**span._asdict(), "kind": kinds.get(span)} for span in spans]


def write_corpus(
    corpus: Corpus,
    path: Path,
    to: str | None = None,
    scheme: str | None = None,
    lossy: bool = False,
) -> None:
    """`lossy` allows dropping the mentions that the format or scheme cannot hold."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix.removeprefix(".")
    name = choose(
        "output format", to or ("conll" if suffix in _COLUMN_SUFFIXES else suffix), FORMATS
    )
    if corpus.words is None:
        raise InputError(f"{corpus.source} has no tokens to write. Convert a file that has them.")
    spans = corpus.spans
    if scheme is not None or name in ("conll", "csv"):
        scheme = scheme or "IOB2"
        spans = _as_tags_can_hold(corpus, scheme, lossy)
    rows = corpus.sentences(spans)
    tags = encode(spans, corpus.offsets, scheme).rows() if scheme else [None] * len(rows)
    for row, own in zip(rows, tags, strict=True):
        row.tags = own
    if corpus.texts and name in ("conll", "csv"):
        _warn_of_cut_words(corpus, name)
    data = _WRITERS[name](rows)
    with atomic_path(path) as partial:
        partial.write_bytes(gzip.compress(data, mtime=0) if path.suffix == ".gz" else data)
        _check_reads_back(partial, rows, name, scheme)


def _as_tags_can_hold(corpus: Corpus, scheme: str, lossy: bool) -> SpanTable:
    spans = corpus.spans.placed().outermost()
    losses = []
    if nested := len(corpus.spans) - len(spans):
        losses.append(f"drop {counted(nested, 'nested or overlapping mention')}")
    if SCHEMES[scheme].grammar == "IO" and (merged := int(follows_twin(spans).sum())):
        losses.append(f"merge {counted(merged, 'mention')} into a neighbour of the same type")
        spans = Corpus("", corpus.offsets, encode(spans, corpus.offsets, "IO")).spans
    if losses and not lossy:
        raise InputError(
            f"Writing {corpus.source} as {scheme} tags would {' and '.join(losses)}. Write spans "
            f"to a .jsonl or .parquet file instead, or accept the loss with {setting('lossy')}."
        )
    if losses:
        warn(f"{scheme} tags had to {' and '.join(losses)}.")
    return spans


def _warn_of_cut_words(corpus: Corpus, name: str) -> None:
    texts = Texts([text for text, _ in corpus.spelt()])
    edges = set(np.concatenate(texts.tokens(np.zeros(0, np.int64))).tolist())
    rows = zip(texts.origins.tolist(), corpus.in_characters(corpus.spans), strict=False)
    if count := sum(not {at + s.start, at + s.end} <= edges for at, row in rows for s in row):
        warn(
            f"{name} cannot hold the raw text, so words were cut at the edges of "
            f"{counted(count, 'mention')}. A model that reads these tokens is shown those edges, "
            "and scores too high. To run or train one, use the original or write a .jsonl file."
        )


def _check_reads_back(path: Path, rows: list[Sentence], name: str, scheme: str | None) -> None:
    try:
        with notices_to(lambda notice: None):
            corpus = Corpus.join(list(read_file(path, ReadOptions())))
        options = Options(scheme_references=scheme or "auto")
        spans = Annotation.of(corpus.annotation, "references", options).mentions()
        found = [(row.tokens, row.spans) for row in corpus.sentences(spans)]
    except InputError:
        found = []
    for index, row in enumerate(rows):
        if found[index : index + 1] != [(row.tokens, row.spans)]:
            which = f"Sentence {index} ({quoted(row.tokens)})" if found else "This corpus"
            raise InputError(
                f"{which} would not read back unchanged from {name}: it is empty, or has a token "
                "or type that the format cannot hold. Write spans to a .jsonl file instead."
            )


def _columns(rows: list[Sentence]) -> bytes:
    lines, document = [], None
    for row in rows:
        if row.document != document:
            lines.append(f"{DOCUMENT_START}\tO\n\n")
            document = row.document
        lines += [
            f"{token}\t{tag}\n" for token, tag in zip(row.tokens, row.tags or (), strict=True)
        ]
        lines.append("\n")
    return "".join(lines).encode()


def _csv(rows: list[Sentence]) -> bytes:
    def as_text(value: str) -> str:
        return "'" + value if FORMULA.match(value) else value

    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(OWN_HEADER)
    for number, row in enumerate(rows, 1):
        for token, tag in zip(row.tokens, row.tags or (), strict=True):
            writer.writerow([as_text(row.document or ""), number, as_text(token), as_text(tag)])
    return text.getvalue().encode()


def _records(rows: list[Sentence]) -> Iterator[dict[str, Any]]:
    has_confidence = any(span.confidence is not None for row in rows for span in row.spans)
    for index, row in enumerate(rows):
        record = {"id": row.id or str(index), "document": row.document, "tokens": row.tokens}
        if row.text is not None:
            record[CUT_FROM] = row.text
        if row.tags is None:
            spans = span_records(row.spans, row.kinds)
            for own, span in zip(spans, row.spans if has_confidence else (), strict=False):
                own["confidence"] = span.confidence
            yield {**record, "spans": spans}
        else:
            yield {**record, "ner_tags": row.tags}


def _json_lines(rows: list[Sentence]) -> bytes:
    return b"".join(map(json_line, _records(rows)))


def _json(rows: list[Sentence]) -> bytes:
    return b"[\n" + b",\n".join(json_line(record)[:-1] for record in _records(rows)) + b"\n]\n"


def _parquet(rows: list[Sentence]) -> bytes:
    import pyarrow as pa
    import pyarrow.parquet as pq

    table = pa.Table.from_pylist(list(_records(rows)))
    if rows[0].tags is None:
        corpus = Corpus.from_sentences("", rows)
        tags = corpus.iob2()
        ids = pa.ListArray.from_arrays(tags.offsets.astype("int32"), tags.ids.astype("int64"))
        label = {"names": iob2_labels(corpus.spans.types), "_type": "ClassLabel"}
        features = {"ner_tags": {"feature": label, "_type": "Sequence"}}
        metadata = {"huggingface": json.dumps({"info": {"features": features}})}
        table = table.append_column("ner_tags", ids).replace_schema_metadata(metadata)
    sink = io.BytesIO()
    pq.write_table(table, sink)
    return sink.getvalue()


_WRITERS = {
    "conll": _columns,
    "csv": _csv,
    "json": _json,
    "jsonl": _json_lines,
    "parquet": _parquet,
}
