"""A small sample that ships in the package."""

from __future__ import annotations

from pathlib import Path

from spanscore.corpora.entry import DEFAULT, Declaration, Entry, files_like
from spanscore.corpora.request import DataRequest


class Demo(Entry):
    def __init__(self, declared: Declaration, request: DataRequest) -> None:
        super().__init__(declared, request)
        if self.folder is not None and not self.splits(DEFAULT):
            self.folder = None  # --data-dir was meant for another dataset of the same command

    def download(self, name: str) -> Path:
        return Path(__file__).parent / "demo_data" / name


DEMO = Declaration(
    name="demo",
    title="A small English sample: original sentences, model-written and model-labelled",
    licence="Apache-2.0",
    citation="",
    files=files_like("{split}.txt"),
    configs={DEFAULT: "LOC MISC ORG PER"},
    entry=Demo,
)
