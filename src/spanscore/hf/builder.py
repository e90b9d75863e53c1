"""`datasets` builders: one for any rows, and the base of the scripts in `loaders/`."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import datasets

from spanscore._version import __version__
from spanscore.annotation.encoding import iob2_labels
from spanscore.corpora.catalogue import CATALOGUE
from spanscore.corpora.entry import DEFAULT, Declaration
from spanscore.corpora.request import CorpusOptions, DataRequest
from spanscore.errors import choose
from spanscore.hf.rows import DatasetRows


class RowsBuilder(datasets.GeneratorBasedBuilder):
    """`entry` describes the rows, if they are a corpus of the catalogue."""

    VERSION = datasets.Version("1.0.0")

    def __init__(self, rows: DatasetRows, entry: Declaration | None, **arguments: Any) -> None:
        self._rows, self._entry = rows, entry
        # Older versions of datasets cannot read a newer one's cache.
        content = f"{__version__} {datasets.__version__.partition('.')[0]} {rows.digest()}"
        arguments["hash"] = hashlib.sha256(content.encode()).hexdigest()[:16]
        arguments["dataset_name"] = entry.name.replace("-", "_") if entry else "spanscore"
        first = next(iter(rows.splits.values()))[0]
        config = first.name.partition("/")[2] if entry else None
        arguments["config_name"] = "all" if "corpus" in rows.columns else config or "default"
        if type(self).__module__ == __name__ and datasets.__version__.startswith("3."):
            # datasets 3 writes a lock file beside the package of any builder that is not its own,
            # and an installed package may be read-only.
            self.__module__ = "datasets.packaged_modules.generator.generator"
        super().__init__(**arguments)

    def _info(self) -> datasets.DatasetInfo:
        text, number, rows = datasets.Value("string"), datasets.Value("int32"), self._rows
        span = {"start": number, "end": number, "fragments": [[number]]}
        lists = {
            "tokens": datasets.Sequence(text),
            "spans": [{key: span.get(key, text) for key in rows.span_keys}],
            "ner_tags": datasets.Sequence(datasets.ClassLabel(names=iob2_labels(rows.types))),
        }
        features = datasets.Features({column: lists.get(column, text) for column in rows.columns})
        if (entry := self._entry) is None:
            return datasets.DatasetInfo(features=features)
        return datasets.DatasetInfo(
            description=entry.title,
            citation=entry.citation,
            homepage=entry.homepage,
            license=entry.licence,
            features=features,
        )

    def _split_generators(self, dl_manager: Any) -> list[datasets.SplitGenerator]:
        return [datasets.SplitGenerator(split, {"split": split}) for split in self._rows.splits]

    def _generate_examples(self, split: str) -> Iterator[tuple[int, dict[str, Any]]]:
        yield from enumerate(self._rows.of_split(split))


class CorpusBuilder(RowsBuilder):
    """Takes `config_name`, `data_dir`, the corpus's options, and `splits` to build only some."""

    CORPUS: ClassVar[str] = ""

    def __init__(
        self,
        cache_dir: str | None = None,
        config_name: str | None = None,
        data_dir: str | os.PathLike[str] | None = None,
        splits: Sequence[str] | None = None,
        corpus: str | None = None,
        **arguments: Any,
    ) -> None:
        options = {n: arguments.pop(n) for n in CorpusOptions.group().names if n in arguments}
        request = DataRequest.parse({**options, "data_dir": data_dir})
        request = replace(request, token=arguments.get("token"))
        name = choose("dataset", corpus or self.CORPUS, CATALOGUE)
        config_name = config_name or (DEFAULT if DEFAULT in CATALOGUE[name].configs else None)
        rows = DatasetRows.of_catalogue(
            f"{name}/{config_name}" if config_name else name, splits or (), request
        )
        super().__init__(rows, CATALOGUE[name], cache_dir=cache_dir, **arguments)
