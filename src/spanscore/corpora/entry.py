"""What the catalogue knows about a corpus, and the steps that all corpora share."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import ClassVar

from spanscore.annotation.corpus import Corpus
from spanscore.corpora.download import Token, hub_file, sha256_of
from spanscore.corpora.request import CorpusOptions
from spanscore.corpora.source import SPLITS, Source
from spanscore.corpora.taxonomies import Taxonomy
from spanscore.errors import InputError, choose, listing, setting, warn
from spanscore.formats.files import read_file
from spanscore.formats.reading import ReadOptions


class Entry:
    """A corpus with its options, in a local `folder` or else at its publisher.

    A subclass states the facts, and implements `file_names`, and `hub_id` or `download`.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    homepage: ClassVar[str]
    licence: ClassVar[str]
    citation: ClassVar[str]
    all_configs: ClassVar[tuple[str, ...]] = ("default",)
    public_splits: ClassVar[tuple[str, ...]] = SPLITS
    choices: ClassVar[Mapping[str, tuple[str, ...]]] = {}  # the first choice is the default
    is_raw_text: ClassVar[bool] = False  # if so, its tokens are cut at the mentions
    other_options: ClassVar[tuple[str, ...]] = ()
    checksums: ClassVar[Mapping[str, str]] = {}
    scheme: ClassVar[str] = "IOB2"
    revision: str = ""
    token: Token = None
    keeps_fields: bool = False  # for slices

    def __init__(self, data_dir: str | os.PathLike[str] | None, options: CorpusOptions) -> None:
        for name, value in options.stated_values().items():
            if name in self.choices:
                choose(name, value, self.choices[name], name)
            elif name not in self.other_options:
                raise InputError(f"{setting(name)} is not an option of {self.name}. Leave it out.")
        self.options = options.unless_stated(**{n: own[0] for n, own in self.choices.items()})
        self.folder = self._local_folder(data_dir)

    def configs(self) -> list[str]:
        """The configs that can be read here."""
        return [config for config in self.all_configs if self.splits(config)]

    def select(self, config: str | None) -> list[str]:
        """The configs that a name stands for."""
        if config is None:
            return self.configs() or list(self.all_configs[:1])
        return [choose(f"{self.name} config", config, self.all_configs)]

    def file_names(self, config: str, split: str) -> list[str]:
        """The split's paths, relative to the publisher's root."""
        raise NotImplementedError

    @classmethod
    def hub_id(cls, options: CorpusOptions) -> str | None:
        """The repository, if the publisher keeps the corpus on the Hub."""
        return None

    def download(self, name: str) -> Path:
        return hub_file(str(self.hub_id(self.options)), self.revision, name, self.token)

    def types(self, config: str) -> Sequence[str]:
        return ()

    def language(self, config: str) -> str | None:
        return None

    def expected_counts(self, config: str, split: str) -> tuple[int, int] | None:
        """Sentences and mentions, for files whose checksum is not known."""
        return None

    def read(self, config: str, split: str, files: Sequence[Path]) -> Iterator[Corpus]:
        for path in files:
            yield from read_file(path, ReadOptions())

    def splits(self, config: str) -> list[str]:
        def is_there(split: str) -> bool:
            names = self.file_names(config, split)
            return bool(names) and (self.folder is None or all(map(self.local_file, names)))

        return [
            split for split in (SPLITS if self.folder else self.public_splits) if is_there(split)
        ]

    @property
    def default_split(self) -> str:
        return self.public_splits[-1]

    def label(self, config: str) -> str:
        return self.name if config == "default" else f"{self.name}/{config}"

    def local_file(self, name: str) -> Path | None:
        """The folder may be the publisher's root, or any folder on the way to the file."""
        assert self.folder is not None
        parts = name.split("/")
        for skipped in range(len(parts)):
            # A bare 'test.txt' belongs to a config only if its folder says so.
            if skipped == 0 or skipped < len(parts) - 1 or self._holds_own_files(parts):
                path = self.folder.joinpath(*parts[skipped:])
                for candidate in (path, path.with_name(path.name + ".gz")):
                    if candidate.is_file():
                        return candidate
        return None

    def files(self, config: str, split: str) -> dict[str, Path]:
        available = self.splits(config)
        if split not in available:
            raise self.missing(config, split, available)
        find = self.download if self.folder is None else self.local_file
        return {name: Path(find(name) or name) for name in self.file_names(config, split)}

    def missing(self, config: str, split: str, available: Sequence[str]) -> InputError:
        others = (
            f" It has {listing(available)}; choose with {setting('split')}." if available else ""
        )
        if self.folder is None or split not in self.public_splits:
            return InputError(f"{self.label(config)} has no public {split} split.{others}")
        expected = listing(self.file_names(config, split)) or "no file"
        return InputError(
            f"{self.folder} has no {split} split of {self.label(config)} (looked for {expected})."
            f"{others} Files missing from a local folder are not downloaded."
        )

    def source(self, config: str, split: str) -> Source:
        files = self.files(config, split)
        paths = list(files.values())
        source = Source(
            self.label(config),
            split,
            partial(self.read, config, split, paths),
            protocol=self.name,
            options=self.options,
            files=paths,
            types=self.types(config),
            scheme=self.scheme,
            language=self.language(config),
        )
        found = {name: sha256_of(path) for name, path in files.items()}
        provenance = {
            "revision": self.revision or None,
            "local": self.folder is not None,
            "sha256": found,
            "modified": self.folder is not None and self._differs(source, config, found),
        }
        return replace(source, provenance=provenance)

    def _differs(self, source: Source, config: str, found: Mapping[str, str]) -> bool:
        difference = None
        if any(self.checksums.get(name, digest) != digest for name, digest in found.items()):
            difference = "the checksum differs"
        elif expected := self.expected_counts(config, source.split or ""):
            corpus = source.whole()
            if (counts := (len(corpus), len(corpus.spans))) != expected:
                difference = f"it has {counts} sentences and mentions, not {expected}"
        if difference:
            warn(
                f"{source.files[0]} is not the published {source.name} {source.split} data: "
                f"{difference}. Scores may not be comparable with published ones."
            )
        return bool(difference)

    def _holds_own_files(self, parts: Sequence[str]) -> bool:
        assert self.folder is not None
        return self.folder.resolve().name == parts[-2] or "_" in parts[-1]

    def _local_folder(self, data_dir: str | os.PathLike[str] | None) -> Path | None:
        if data_dir is None:
            root = os.environ.get("SPANSCORE_DATA")
            folder = Path(root or "", self.name).expanduser()
            return folder if root and folder.exists() else None
        folder = Path(data_dir).expanduser()
        if not folder.exists():
            raise InputError(
                f"The data folder {folder} does not exist. Check {setting('data_dir')}."
            )
        return folder / self.name if (folder / self.name).is_dir() else folder


def at_level(chunks: Iterator[Corpus], taxonomy: Taxonomy, level: str | None) -> Iterator[Corpus]:
    """Coarse types come from decoded fine spans; mapping tags would merge neighbours."""
    for chunk in chunks:
        yield (
            chunk
            if level == "fine"
            else replace(chunk, annotation=chunk.spans.renamed(taxonomy.coarse))
        )
