"""KLUE-NER: Korean, tagged per character, with spaces as tokens."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from spanscore.annotation.corpus import Corpus
from spanscore.corpora.builtin.declared import TOKEN_TAB_TAG
from spanscore.corpora.entry import DEFAULT, Declaration, Entry, files_like

KLUE_TYPES = ("DT", "LC", "OG", "PS", "QT", "TI")
_SOURCE = re.compile(r"_\d+-(?P<source>[a-z]+)$")


class KlueNer(Entry):
    def read(self, config: str, split: str, files: Sequence[Path]) -> Iterator[Corpus]:
        chunks = super().read(config, split, files)
        return map(_with_sources, chunks) if self.keeps_fields else chunks


def _with_sources(chunk: Corpus) -> Corpus:
    """An id ends in its sentence's source: wikitree for news, or nsmc for film reviews."""
    found = [_SOURCE.search(name or "") for name in chunk.ids or ()]
    return replace(
        chunk, fields=[match and match.groupdict() for match in found] if any(found) else None
    )


KLUE = Declaration(
    name="klue-ner",
    title="KLUE-NER: Korean news and reviews, tagged per character",
    licence="CC BY-SA 4.0",
    citation="Park et al., 2021, arXiv:2105.09680",
    revision="3efd98708a40ff49251fddde35453f8fbb11f536",
    github="KLUE-benchmark/KLUE",
    files=files_like("klue_benchmark/klue-ner-v1.1/klue-ner-v1.1_{split}.tsv"),
    hidden_splits=("test",),
    layout=TOKEN_TAB_TAG,
    configs={DEFAULT: " ".join(KLUE_TYPES)},
    checksums="0f4d5e818f7b82d299c3a87856fc40a706f5943207580ddb252397e387050a54  dev.tsv",
    entry=KlueNer,
)
