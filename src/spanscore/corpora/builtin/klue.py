"""KLUE-NER: Korean, tagged per character, with spaces as tokens."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from spanscore.annotation.corpus import Corpus
from spanscore.corpora.download import github_file
from spanscore.corpora.entry import Entry
from spanscore.corpora.source import file_stem
from spanscore.formats.columns.layout import Layout
from spanscore.formats.files import read_fixed_columns

KLUE_TYPES = ("DT", "LC", "OG", "PS", "QT", "TI")
LAYOUT = Layout(delimiter="\t", width=2, token=0, tag=1)

_STEM = "klue_benchmark/klue-ner-v1.1/klue-ner-v1.1"
_SOURCE = re.compile(r"_\d+-(?P<source>[a-z]+)$")


class KlueNer(Entry):
    name = "klue-ner"
    title = "KLUE-NER: Korean news and reviews, tagged per character"
    homepage = "https://github.com/KLUE-benchmark/KLUE"
    licence = "CC BY-SA 4.0"
    citation = "Park et al., 2021, arXiv:2105.09680"
    public_splits = ("train", "validation")
    checksums: ClassVar[Mapping[str, str]] = {
        f"{_STEM}_dev.tsv": "0f4d5e818f7b82d299c3a87856fc40a706f5943207580ddb252397e387050a54"
    }
    revision = "3efd98708a40ff49251fddde35453f8fbb11f536"

    def file_names(self, config: str, split: str) -> list[str]:
        return [f"{_STEM}_{file_stem(split)}.tsv"]

    def download(self, name: str) -> Path:
        return github_file("KLUE-benchmark/KLUE", self.revision, name, self.checksums.get(name))

    def types(self, config: str) -> Sequence[str]:
        return KLUE_TYPES

    def read(self, config: str, split: str, files: Sequence[Path]) -> Iterator[Corpus]:
        chunks = read_fixed_columns(files[0], LAYOUT)
        return map(_with_sources, chunks) if self.keeps_fields else chunks


def _with_sources(chunk: Corpus) -> Corpus:
    """An id ends in its sentence's source: wikitree for news, or nsmc for film reviews."""
    found = [_SOURCE.search(name or "") for name in chunk.ids or ()]
    return replace(chunk, fields=[own and own.groupdict() for own in found] if any(found) else None)
