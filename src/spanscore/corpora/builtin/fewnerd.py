"""Few-NERD: 66 fine-grained types in English Wikipedia, tagged without prefixes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from spanscore.annotation.corpus import Corpus
from spanscore.corpora.entry import Declaration, Entry, at_level
from spanscore.corpora.source import Source, file_stem
from spanscore.corpora.taxonomies import LEVELS, TAXONOMIES
from spanscore.formats.files import read_file
from spanscore.formats.reading import ReadOptions


class FewNerd(Entry):
    def file_names(self, config: str, split: str) -> list[str]:
        original = f"{config}/{file_stem(split)}.txt"
        if self.folder and self.local_file(original):
            return [original]
        return [f"{config}/{split}-00000-of-00001.parquet"]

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


FEWNERD = Declaration(
    name="fewnerd",
    title="Few-NERD: 66 fine-grained types in English Wikipedia",
    licence="CC BY-SA 4.0",
    citation="Ding et al., 2021",
    scheme="plain",
    revision="205f3e9c9f3577ea2561d43f2f62dc249ab92d5b",
    hub="DFKI-SLT/few-nerd",
    configs=dict.fromkeys(("supervised", "intra", "inter"), ""),
    main_configs=("supervised",),
    choices={"level": LEVELS},
    entry=FewNerd,
)
