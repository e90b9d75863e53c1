"""A small sample that ships in the package."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from spanscore.corpora.entry import Entry
from spanscore.corpora.request import CorpusOptions
from spanscore.corpora.source import file_stem


class Demo(Entry):
    name = "demo"
    title = "A small English sample: original sentences, model-written and model-labelled"
    homepage = ""
    licence = "Apache-2.0"
    citation = ""

    def __init__(self, data_dir: Any, options: CorpusOptions) -> None:
        super().__init__(data_dir, options)
        if self.folder is not None and not self.splits("default"):
            self.folder = None  # --data-dir was meant for another dataset of the same command

    def file_names(self, config: str, split: str) -> list[str]:
        return [f"{file_stem(split)}.txt"]

    def download(self, name: str) -> Path:
        return Path(__file__).parent / "demo_data" / name

    def types(self, config: str) -> Sequence[str]:
        return ("LOC", "MISC", "ORG", "PER")
