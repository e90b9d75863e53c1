"""The rows that `load_dataset` gives, for a corpus, several corpora as one, or a user's files."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

from spanscore.annotation.arrays import split_rows
from spanscore.annotation.corpus import Corpus
from spanscore.annotation.encoding import encode
from spanscore.annotation.spans import Span, kind_of
from spanscore.corpora.catalogue import CATALOGUE, Dataset, datasets_with, find_datasets
from spanscore.corpora.inspection import well_formed
from spanscore.corpora.request import DataRequest
from spanscore.corpora.source import SPLITS, Source, split_name
from spanscore.errors import InputError, listing
from spanscore.formats.records.rows import CUT_FROM
from spanscore.scoring.options import Options

_OF_TOKENS = ("id", "document", "tokens", "spans", "ner_tags")
# Tokens that were cut from raw text are cut at the gold's edges, so they stay out of the rows.
_OF_TEXT = ("id", "document", "text", "spans")
_OF_SPANS = ("start", "end", "label")


@dataclass(frozen=True)
class DatasetRows:
    """`types` are those of every split, so that all splits number their labels alike."""

    splits: Mapping[str, Sequence[Source]]
    types: tuple[str, ...]
    columns: tuple[str, ...] = _OF_TOKENS
    span_keys: tuple[str, ...] = _OF_SPANS

    @classmethod
    def of_catalogue(cls, name: str, wanted: Sequence[str], request: DataRequest) -> DatasetRows:
        """Without `wanted`, every split that any of the name's corpora has."""
        corpora = find_datasets(name, request)
        splits = {
            split: [d.source(split) for d in datasets_with([name], request.stating(split=split))]
            for split in map(split_name, wanted)
        }
        if not wanted:
            for corpus in (corpus for corpus in corpora if not corpus.openers):
                corpus.source()  # says what is missing
            splits = {s: [d.source(s) for d in corpora if d.has(s)] for s in SPLITS}
            splits = {split: sources for split, sources in splits.items() if sources}
        opened = {(s.name, split): s for split, sources in splits.items() for s in sources}
        types = {name for corpus in corpora for name in _types_of(corpus, opened)}
        columns: tuple[str, ...] = (*_OF_TOKENS, "corpus") if len(corpora) > 1 else _OF_TOKENS
        if CATALOGUE[name.partition("/")[0]].is_raw_text:
            columns = (*columns, CUT_FROM)  # which models get in place of the tokens
        span_keys = (*_OF_SPANS, "kind") if request.options.kinds else _OF_SPANS
        return cls(splits, tuple(sorted(types)), columns, span_keys)

    @classmethod
    def of_users_data(cls, data: Dataset, wanted: Sequence[str], options: Options) -> DatasetRows:
        """A single file has no splits, so it is whichever one is asked for."""
        if data.has(None) and len(wanted) > 1:
            raise InputError(f"{data.name} has no splits, so it cannot give {listing(wanted)}.")
        if data.has(None):
            sources = {wanted[0] if wanted else "train": data.source()}
        else:
            sources = {str(split): data.source(split) for split in wanted or data.openers}
        corpora = {split: well_formed(source, options) for split, source in sources.items()}
        every = list(corpora.values())
        for other in data.openers.keys() - {None, *sources}:
            with suppress(InputError):  # such as a test set without labels
                every.append(well_formed(data.source(other), options))
        columns: tuple[str, ...] = _OF_TEXT if any(c.texts for c in every) else _OF_TOKENS
        if columns == _OF_TOKENS and not any(corpus.words for corpus in every):
            has_lengths = any(corpus.offsets[-1] for corpus in every)
            columns = ("id", "document", "spans", *["ner_tags"] * has_lengths)
        has_kinds = any("kind" in corpus.spans.extras for corpus in every)
        has_gaps = any(corpus.spans.has_gaps for corpus in every)
        return cls(
            {
                s: [replace(sources[s], chunks=partial(iter, [c]), plan=None)]
                for s, c in corpora.items()
            },
            tuple(sorted({name for corpus in every for name in corpus.spans.used_types()})),
            columns,
            (*_OF_SPANS, *["kind"] * has_kinds, *["fragments"] * has_gaps),
        )

    def of_split(self, split: str) -> Iterator[dict[str, Any]]:
        for source in self.splits[split]:
            rows = (row for chunk in source.read() for row in self._of_chunk(chunk))
            taken: set[str] = set()
            for index, row in enumerate(rows):
                row["id"] = row["id"] or str(index)
                if "corpus" in self.columns:
                    name = f"{row['id']}:{index}" if row["id"] in taken else row["id"]
                    taken.add(name)
                    row["id"], row["corpus"] = f"{source.name}:{split}:{name}", source.name
                    row["document"] = row["document"] and f"{source.name}:{row['document']}"
                yield {column: row[column] for column in self.columns}

    def digest(self) -> str:
        """datasets keys its cache by path, so without this, edited files would give stale rows."""
        digest = hashlib.sha256(json.dumps([self.types, self.columns, self.span_keys]).encode())
        for split, sources in self.splits.items():
            content: Iterable[Any] = [source.to_record() for source in sources]
            if not all("sha256" in source.provenance for source in sources):
                content = self.of_split(split)
            for part in chain([split], content):
                digest.update(json.dumps(part).encode())
        return digest.hexdigest()

    def _of_chunk(self, chunk: Corpus) -> list[dict[str, Any]]:
        if others := chunk.spans.used_types() - set(self.types):
            raise InputError(f"{chunk.source} has the undeclared types {listing(sorted(others))}.")
        rows: list[dict[str, Any]] = [
            {
                "id": s.id,
                "document": s.document,
                "tokens": s.tokens,
                "spans": list(map(self._span, s.spans)),
            }
            for s in chunk.sentences()
        ]
        if "ner_tags" in self.columns:
            ids = encode(chunk.spans.outermost().over(self.types), chunk.offsets).ids
            for row, tags in zip(rows, split_rows(ids.tolist(), chunk.offsets), strict=True):
                row["ner_tags"] = tags
        if CUT_FROM in self.columns:
            for row, (text, _) in zip(rows, chunk.spelt(), strict=True):
                row[CUT_FROM] = text
        if "text" in self.columns:
            pairs = zip(chunk.spelt(), chunk.in_characters(chunk.spans.placed()), strict=True)
            for row, ((text, _), spans) in zip(rows, pairs, strict=True):
                row.update(text=text, spans=list(map(self._span, spans)))
        return rows

    def _span(self, span: Span) -> dict[str, Any]:
        values = span._asdict() | {
            "kind": kind_of(span),
            "fragments": list(map(list, span.fragments)),
        }
        return {key: values[key] for key in self.span_keys}


def _types_of(corpus: Dataset, opened: Mapping[tuple[str, str], Source]) -> set[str]:
    """The declared types, which spare a download, or else those in any of its splits."""

    def source(split: str | None) -> Source:
        return opened.get((corpus.name, str(split))) or corpus.source(split)

    splits = sorted(corpus.openers, key=lambda split: (corpus.name, split) not in opened)
    types: set[str] = set()
    for part in map(source, splits):
        if part.types and not part.provenance["local"]:
            return set(part.types)
        types.update(part.types, *(chunk.spans.used_types() for chunk in part.read()))
    return types
