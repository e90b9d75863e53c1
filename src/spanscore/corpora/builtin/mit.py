"""MIT Movie and MIT Restaurant: English search queries, with the tag before the token."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from spanscore.annotation.corpus import Corpus
from spanscore.corpora.download import github_file
from spanscore.corpora.entry import Entry
from spanscore.corpora.source import file_stem
from spanscore.formats.columns.layout import Layout
from spanscore.formats.files import read_fixed_columns

_TYPES = {
    "movie": "ACTOR CHARACTER DIRECTOR GENRE PLOT RATING RATINGS_AVERAGE REVIEW SONG TITLE "
    "TRAILER YEAR",
    "restaurant": "Amenity Cuisine Dish Hours Location Price Rating Restaurant_Name",
}
_CHECKSUMS = {
    "data/MIT/movie/train.txt": "54476e62b49a6e7d94ca90453d69d915b3ddd643f4dd1bc88e90925497e3e500",
    "data/MIT/movie/test.txt": "1ea18295608a74cde6503e4db153a0d36678fad6a1f0a590ccb447592fe87556",
    "data/MIT/restaurant/train.txt": (
        "7c7922dd4704d4a488b5704f9ca7505b5940dfe43aa13143925860dd81b4c100"
    ),
    "data/MIT/restaurant/test.txt": (
        "ad8c6816b9100e8becdaa1c29ecbe2552ee214a9dffa4f1c3ce255cfa6c72efa"
    ),
}
_LAYOUT = Layout(delimiter="\t", width=2, token=1, tag=0)


class Mit(Entry):
    name = "mit"
    title = "MIT Movie and MIT Restaurant: English search queries"
    homepage = "https://github.com/andrewzamai/SLIMER"
    licence = "none stated"
    citation = "MIT Spoken Language Systems group"
    all_configs = tuple(_TYPES)
    public_splits = ("train", "test")
    checksums = _CHECKSUMS
    revision = "cd212dc445e1b5d0c0b4ea901393fa2d0e7b8b14"

    def file_names(self, config: str, split: str) -> list[str]:
        return [f"data/MIT/{config}/{file_stem(split)}.txt"]

    def download(self, name: str) -> Path:
        return github_file("andrewzamai/SLIMER", self.revision, name, self.checksums[name])

    def types(self, config: str) -> Sequence[str]:
        return _TYPES[config].split()

    def read(self, config: str, split: str, files: Sequence[Path]) -> Iterator[Corpus]:
        return read_fixed_columns(files[0], _LAYOUT)
