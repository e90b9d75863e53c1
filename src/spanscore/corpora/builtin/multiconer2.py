"""MultiCoNER2: 33 fine-grained types in twelve languages."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from spanscore.annotation.corpus import Corpus
from spanscore.corpora.entry import Declaration, Entry, at_level
from spanscore.corpora.source import file_stem
from spanscore.corpora.taxonomies import LEVELS, MULTICONER2_TYPES, TAXONOMIES
from spanscore.formats.columns.layout import SPACES, Layout

_LANGUAGES = {
    "bn": "Bangla",
    "de": "German",
    "en": "English",
    "es": "Spanish",
    "fa": "Farsi",
    "fr": "French",
    "hi": "Hindi",
    "it": "Italian",
    "pt": "Portuguese",
    "sv": "Swedish",
    "uk": "Ukrainian",
    "zh": "Chinese",
    "multi": "Multilingual",
}


class MultiConer2(Entry):
    def select(self, config: str | None) -> list[str]:
        selected = super().select(config)
        # The multilingual set repeats the languages' own sentences.
        return [name for name in selected if name != "multi"] or selected

    def file_names(self, config: str, split: str) -> list[str]:
        return [f"{config.upper()}-{_LANGUAGES[config]}/{config}_{file_stem(split)}.conll"]

    def types(self, config: str) -> Sequence[str]:
        return sorted({pair[LEVELS.index(self.options.level)] for pair in MULTICONER2_TYPES})

    def read(self, config: str, split: str, files: Sequence[Path]) -> Iterator[Corpus]:
        chunks = super().read(config, split, files)
        return at_level(chunks, TAXONOMIES[self.name], self.options.level)


MULTICONER2 = Declaration(
    name="multiconer2",
    title="MultiCoNER2: 33 fine-grained types in twelve languages",
    licence="CC BY 4.0",
    citation="Fetahu et al., 2023",
    revision="4be2d62c912977ee26ed14d2553a4fe17ca3d980",
    hub="MultiCoNER/multiconer_v2",
    layout=Layout(delimiter=SPACES, width=4, token=0, tag=3),
    configs=dict.fromkeys(_LANGUAGES, ""),
    choices={"level": LEVELS},
    checksums="""
        cef0633da09ab2ee3386576818acad0aef47e124ca7c7ec557e18de6974326df  en_dev.conll
        b25fa13c93635e489da1d2f2c9895ae5642916f6cbeccd49b0a7bd76159a5e60  hi_dev.conll
    """,
    entry=MultiConer2,
)
