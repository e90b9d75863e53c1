"""A `datasets` builder for any corpus in the catalogue."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import datasets

from spanscore._version import __version__
from spanscore.annotation.arrays import split_rows
from spanscore.annotation.encoding import encode, iob2_labels
from spanscore.corpora.catalogue import open_entry
from spanscore.corpora.request import CorpusOptions, DataRequest
from spanscore.corpora.source import Source, split_name
from spanscore.errors import InputError, listing
from spanscore.formats.writing import span_records


class CorpusBuilder(datasets.GeneratorBasedBuilder):
    """Takes `config_name`, `data_dir`, the corpus's options, and `splits` to build only some."""

    CORPUS: ClassVar[str] = ""
    VERSION = datasets.Version("1.0.0")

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
        entry = self._entry = open_entry(corpus or self.CORPUS, request)
        configs = entry.select(config_name)
        if len(configs) > 1:
            raise InputError(f"Choose one config of {entry.name}: {listing(configs, 80)}.")
        (config,) = configs
        available = entry.splits(config) or [entry.default_split]
        wanted = [split_name(split) for split in splits] if splits else available
        self._sources = {split: entry.source(config, split) for split in wanted}
        declared = set(self._sources[wanted[0]].types)
        # Every split must number the labels alike, also when only one is asked for.
        needs_all = entry.folder is not None or not declared
        others = (
            [entry.source(config, s) for s in available if s not in wanted] if needs_all else []
        )
        sources = [*self._sources.values(), *others]
        self._types = tuple(sorted(declared.union(*map(_types_in, sources if needs_all else ()))))

        # datasets keys its cache by path, so edited files would give stale rows.
        content = [
            __version__,
            datasets.__version__.partition(".")[0],  # older ones cannot read a newer one's cache
            self._types,
            *(source.to_record() for source in self._sources.values()),
        ]
        arguments["hash"] = hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]
        arguments["dataset_name"] = entry.name.replace("-", "_")
        if type(self) is CorpusBuilder and datasets.__version__.startswith("3."):
            # datasets 3 writes a lock file beside the package of any builder that is not its own,
            # and an installed package may be read-only.
            self.__module__ = "datasets.packaged_modules.generator.generator"
        super().__init__(cache_dir=cache_dir, config_name=config, **arguments)

    def _info(self) -> datasets.DatasetInfo:
        text, number = datasets.Value("string"), datasets.Value("int32")
        span = {"start": number, "end": number, "label": text}
        features = {
            "id": text,
            "document": text,
            "tokens": datasets.Sequence(text),
            "spans": [{**span, "kind": text} if self._entry.options.kinds else span],
            "ner_tags": datasets.Sequence(datasets.ClassLabel(names=iob2_labels(self._types))),
        }
        entry = self._entry
        return datasets.DatasetInfo(
            description=entry.title,
            citation=entry.citation,
            homepage=entry.homepage,
            license=entry.licence,
            features=datasets.Features(features),
        )

    def _split_generators(self, dl_manager: Any) -> list[datasets.SplitGenerator]:
        return [datasets.SplitGenerator(split, {"split": split}) for split in self._sources]

    def _generate_examples(self, split: str) -> Iterator[tuple[int, dict[str, Any]]]:
        index = 0
        for chunk in self._sources[split].read():
            spans = chunk.spans
            if others := spans.used_types() - set(self._types):
                raise InputError(
                    f"{chunk.source} has the undeclared types {listing(sorted(others))}."
                )
            tags = encode(spans.outermost().over(self._types), chunk.offsets)
            ids = split_rows(tags.ids.tolist(), chunk.offsets)
            for sentence, ner_tags in zip(chunk.sentences(), ids, strict=True):
                row = {"id": sentence.id or str(index), "document": sentence.document}
                row_spans = span_records(sentence.spans, sentence.kinds)
                yield (
                    index,
                    {**row, "tokens": sentence.tokens, "spans": row_spans, "ner_tags": ner_tags},
                )
                index += 1


def _types_in(source: Source) -> set[str]:
    return {name for chunk in source.read() for name in chunk.spans.used_types()}
