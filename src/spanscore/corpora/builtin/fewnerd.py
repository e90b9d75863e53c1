"""Few-NERD: 66 fine-grained types in English Wikipedia, tagged without prefixes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from spanscore.annotation.corpus import Corpus
from spanscore.corpora.entry import Entry, at_level
from spanscore.corpora.request import CorpusOptions
from spanscore.corpora.source import Source, file_stem
from spanscore.corpora.taxonomies import LEVELS, TAXONOMIES
from spanscore.formats.files import read_file
from spanscore.formats.reading import ReadOptions


class FewNerd(Entry):
    name = "fewnerd"
    title = "Few-NERD: 66 fine-grained types in English Wikipedia"
    homepage = "https://huggingface.co/datasets/DFKI-SLT/few-nerd"
    licence = "CC BY-SA 4.0"
    citation = "Ding et al., 2021"
    all_configs = ("supervised", "intra", "inter")
    choices: ClassVar[Mapping[str, tuple[str, ...]]] = {"level": LEVELS}
    scheme = "plain"
    revision = "205f3e9c9f3577ea2561d43f2f62dc249ab92d5b"

    def select(self, config: str | None) -> list[str]:
        return super().select(config or "supervised")

    def file_names(self, config: str, split: str) -> list[str]:
        original = f"{config}/{file_stem(split)}.txt"
        if self.folder and self.local_file(original):
            return [original]
        return [f"{config}/{split}-00000-of-00001.parquet"]

    @classmethod
    def hub_id(cls, options: CorpusOptions) -> str:
        return "DFKI-SLT/few-nerd"

    def read(self, config: str, split: str, files: Sequence[Path]) -> Iterator[Corpus]:
        column = "fine_ner_tags" if ".parquet" in files[0].name else None
        chunks = read_file(files[0], ReadOptions(tag_column=column))
        return at_level(chunks, TAXONOMIES[self.name], self.options.level)

    def source(self, config: str, split: str) -> Source:
        source = super().source(config, split)
        if source.files[0].suffix != ".parquet":
            return source
        from spanscore.formats.records.parquet import declared_labels

        column = "fine_ner_tags" if self.options.level == "fine" else "ner_tags"
        return replace(source, types=sorted(set(declared_labels(source.files[0], column)) - {"O"}))
