"""OpenNER 1.0: 36 corpora in 52 languages, with standardised type names."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from spanscore.annotation.corpus import Corpus
from spanscore.annotation.folding import spelling
from spanscore.corpora.download import hub_listing
from spanscore.corpora.entry import Declaration, Entry
from spanscore.corpora.request import CorpusOptions, DataRequest
from spanscore.corpora.source import standard_split
from spanscore.errors import InputError, choose, listing, setting

CORE_TYPES = ("LOC", "ORG", "PER")

_REPOSITORIES = {
    "full": ("bltlab/open-ner-standardized", "725f738bf3a97ec102acfeec232fc5b2e54aa8ea"),
    "core": ("bltlab/open-ner-core-types", "59ce4c55fc54c241e45d2d2c6f1a42f5eaf69719"),
}
_FOLDERS = {
    "full": ("open-ner-standardized", "standardized"),
    "core": ("open-ner-core-types", "core_types"),
}
_FILE = re.compile(r"([^/]+)/([^/]+)/(train|dev|validation|test)(-.*\.parquet|\.txt)")
# Sentences and mentions, for the corpora whose published counts are known.
_CORE_COUNTS = {
    ("AQMAR_ara", "train"): (1328, 1959),
    ("AQMAR_ara", "validation"): (710, 552),
    ("AQMAR_ara", "test"): (605, 852),
    ("GermEval_deu", "test"): (5100, 4820),
    ("Japanese_GSD_jap", "test"): (543, 291),
    ("UNER_Chinese_GSDSIMP_cmn", "test"): (500, 763),
}
_TO_CORE = {"gpe": "LOC", "facility": "LOC", "fac": "LOC"}
_TO_CORE |= {f"{name.lower()}part": name for name in CORE_TYPES}
_NOT_CORE = {"misc", "norp", "product", "prod", "event", "evt", "date", "time", "cardinal"}
_NOT_CORE |= {"ordinal", "percent", "money", "quantity", "num", "number"}


def core_mapping(types: Iterable[str]) -> dict[str, str | None]:
    """OpenNER's rules for a model's own types. Types that they do not cover are left out."""
    return {
        name: _TO_CORE.get(key)
        for name in types
        if (key := spelling(name)) in _TO_CORE or key in _NOT_CORE or key.endswith("deriv")
    }


class OpenNer(Entry):
    def __init__(self, declared: Declaration, request: DataRequest) -> None:
        super().__init__(declared, request)
        self._ontology = str(self.options.ontology)
        self._repository, self.revision = _REPOSITORIES[self._ontology]
        if self.folder is not None:
            self.folder = self._ontology_folder(self.folder)

    def configs(self) -> list[str]:
        return sorted(self._files)

    def select(self, config: str | None) -> list[str]:
        configs = self.configs()
        if not configs:
            raise InputError(
                f"{self.folder} has no OpenNER corpus in the {self._ontology} ontology. "
                "It should hold <Corpus>/<lang>/test.txt or test-*.parquet, or have them under "
                f"{' or '.join(_FOLDERS[self._ontology])}."
            )
        chosen = [name for name in configs if config in (None, name, self.language(name))]
        languages = sorted({self.language(name) for name in configs})
        what = f"config of openner's {self._ontology} ontology"
        return chosen or [choose(what, config, [*configs, *languages])]

    def language(self, config: str) -> str:
        return config.rpartition("_")[2]

    def file_names(self, config: str, split: str) -> list[str]:
        names = self._files.get(config, {}).get(split, [])
        return [name for name in names if name.endswith(".parquet")] or names

    @staticmethod
    def hub_id(declared: Declaration, options: CorpusOptions) -> str:
        return _REPOSITORIES[options.ontology or "full"][0]

    def types(self, config: str) -> Sequence[str]:
        return CORE_TYPES if self._ontology == "core" else ()

    def expected_counts(self, config: str, split: str) -> tuple[int, int] | None:
        return _CORE_COUNTS.get((config, split)) if self._ontology == "core" else None

    def read(self, config: str, split: str, files: Sequence[Path]) -> Iterator[Corpus]:
        for chunk in super().read(config, split, files):
            if self.types(config) and (others := chunk.spans.used_types() - set(CORE_TYPES)):
                raise InputError(
                    f"{chunk.source} has the types {listing(sorted(others))}, so it is not core "
                    f"data. Point {setting('data_dir')} at the core release, or pass "
                    f"{setting('ontology', 'full')}."
                )
            yield chunk

    @cached_property
    def _files(self) -> dict[str, dict[str, list[str]]]:
        if self.folder is None:
            names = hub_listing(self._repository, self.revision, self.token)
        else:
            names = [path.relative_to(self.folder).as_posix() for path in self.folder.glob("*/*/*")]
        files: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for name in sorted(names):
            if found := _FILE.fullmatch(name):
                files[f"{found[1]}_{found[2]}"][standard_split(found[3])].append(name)
        return files

    def _ontology_folder(self, folder: Path) -> Path:
        wanted = _FOLDERS[self._ontology]
        every = [name for names in _FOLDERS.values() for name in names]
        if (held := folder.resolve().name) in every and held not in wanted:
            raise InputError(
                f"{folder} does not hold the {self._ontology} ontology. "
                f"Pass the other {setting('ontology')}, or the folder that holds both."
            )
        return next((folder / name for name in wanted if (folder / name).is_dir()), folder)


OPENNER = Declaration(
    name="openner",
    title="OpenNER 1.0: 36 corpora in 52 languages",
    licence="CC BY 4.0; each corpus keeps its own licence, and some are non-commercial",
    citation="Palen-Michel et al., EMNLP 2025, arXiv:2412.09587",
    hub=_REPOSITORIES["full"][0],
    configs=dict.fromkeys(("<Corpus>_<lang>", "<lang>"), ""),
    choices={"ontology": ("full", "core")},
    entry=OpenNer,
)
