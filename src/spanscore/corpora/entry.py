"""What the catalogue knows about a corpus, and the steps that all corpora share."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from spanscore.annotation.corpus import Corpus
from spanscore.corpora.download import github_file, hub_file, sha256_of
from spanscore.corpora.request import CorpusOptions, DataRequest
from spanscore.corpora.source import SPLITS, Source
from spanscore.corpora.taxonomies import Taxonomy
from spanscore.errors import InputError, choose, listing, setting, warn
from spanscore.formats.columns.layout import Layout
from spanscore.formats.files import read_file, read_fixed_columns
from spanscore.formats.reading import ReadOptions

DEFAULT = "default"


def files_like(pattern: str, validation: str = "dev") -> dict[str, str]:
    """The file of each split. `validation` is the publisher's word for that one."""
    stems = zip(SPLITS, ("train", validation, "test"), strict=True)
    return {split: pattern.replace("{split}", stem) for split, stem in stems}


@dataclass(frozen=True)
class Declaration:
    """The facts about a corpus. Column files at a pinned address need nothing more."""

    name: str
    title: str
    licence: str
    citation: str
    # The repository, at one of the two, and its commit.
    github: str = ""
    hub: str = ""
    revision: str = ""
    website: str = ""
    # Each split's path in the repository, in which `{config}` is filled in.
    files: Mapping[str, str] = field(default_factory=dict)
    hidden_splits: tuple[str, ...] = ()  # which only a local folder can have
    # A line for each file whose SHA-256 is known, with the checksum and the end of its path.
    checksums: str = ""
    layout: Layout | None = None
    scheme: str = "IOB2"
    # Each config with its types, separated by spaces, and those that the bare name stands for.
    configs: Mapping[str, str] = field(default_factory=lambda: {DEFAULT: ""})
    main_configs: tuple[str, ...] = ()
    # The options that it takes. The first choice is the default.
    choices: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    other_options: tuple[str, ...] = ()
    is_raw_text: bool = False  # if so, its tokens are cut at the mentions
    entry: type[Entry] | None = None

    @property
    def homepage(self) -> str:
        on_hub = self.hub and f"https://huggingface.co/datasets/{self.hub}"
        return self.website or on_hub or (self.github and f"https://github.com/{self.github}")

    def checksum(self, name: str) -> str | None:
        lines = map(str.split, self.checksums.strip().splitlines())
        return next((checksum for checksum, path in lines if name.endswith(path)), None)

    def hub_id(self, options: CorpusOptions) -> str | None:
        return (self.entry or Entry).hub_id(self, options)


class Entry:
    """A declared corpus with its options, in a local `folder` or else at its publisher.

    A corpus that needs more than its declaration names a subclass there.
    """

    def __init__(self, declared: Declaration, request: DataRequest) -> None:
        self.declared, self.name, self.revision = declared, declared.name, declared.revision
        self.token, self.keeps_fields = request.token, request.reading.keeps_fields
        for name, value in request.options.stated_values().items():
            if name in declared.choices:
                choose(name, value, declared.choices[name], name)
            elif name not in declared.other_options:
                raise InputError(f"{setting(name)} is not an option of {self.name}. Leave it out.")
        defaults = {name: choices[0] for name, choices in declared.choices.items()}
        self.options = request.options.unless_stated(**defaults)
        self.folder = self._local_folder(request.data_dir)
        self.public_splits = [split for split in SPLITS if split not in declared.hidden_splits]

    def configs(self) -> list[str]:
        """The configs that can be read here."""
        return [config for config in self.declared.configs if self.splits(config)]

    def select(self, config: str | None) -> list[str]:
        """The configs that a name stands for."""
        if config is None:
            return [*self.declared.main_configs] or self.configs() or [*self.declared.configs][:1]
        return [choose(f"{self.name} config", config, self.declared.configs)]

    def file_names(self, config: str, split: str) -> list[str]:
        """The split's paths, relative to the publisher's root."""
        pattern = self.declared.files.get(split)
        return [pattern.format(config=config)] if pattern else []

    @staticmethod
    def hub_id(declared: Declaration, options: CorpusOptions) -> str | None:
        """The repository, if the publisher keeps the corpus on the Hub."""
        return declared.hub or None

    def download(self, name: str) -> Path:
        if repository := self.declared.hub_id(self.options):
            return hub_file(repository, self.revision, name, self.token)
        return github_file(self.declared.github, self.revision, name, self.declared.checksum(name))

    def types(self, config: str) -> Sequence[str]:
        return sorted(self.declared.configs[config].split())

    def language(self, config: str) -> str | None:
        return None

    def expected_counts(self, config: str, split: str) -> tuple[int, int] | None:
        """Sentences and mentions, for files whose checksum is not known."""
        return None

    def read(self, config: str, split: str, files: Sequence[Path]) -> Iterator[Corpus]:
        for path in files:
            if layout := self.declared.layout:
                yield from read_fixed_columns(path, replace(layout, keeps_fields=self.keeps_fields))
            else:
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
        return self.name if config == DEFAULT else f"{self.name}/{config}"

    def local_file(self, name: str) -> Path | None:
        """The folder may be the publisher's root, or any folder on the way to the file."""
        assert self.folder is not None
        parts = name.split("/")
        for skipped in range(len(parts)):
            # A bare 'test.txt' belongs to a config only if its folder says so.
            if skipped == 0 or skipped < len(parts) - 1 or self._holds_bare_files(parts):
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
            scheme=self.declared.scheme,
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
        if any(self.declared.checksum(name) not in (None, sha) for name, sha in found.items()):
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

    def _holds_bare_files(self, parts: Sequence[str]) -> bool:
        assert self.folder is not None
        is_alone = DEFAULT in self.declared.configs
        return is_alone or self.folder.resolve().name == parts[-2] or "_" in parts[-1]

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
