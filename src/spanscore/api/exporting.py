"""Exports a named corpus as Parquet, for the command line of its loader script."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from spanscore.corpora.catalogue import CATALOGUE, open_entry
from spanscore.corpora.request import DATASET, DataRequest
from spanscore.corpora.source import SPLITS
from spanscore.errors import InputError
from spanscore.formats.atomic import atomic_path
from spanscore.formats.replacing import check_replaceable
from spanscore.hf.loading import load_dataset
from spanscore.settings import Group


def options_of(corpus: str) -> list[Group]:
    names = (*CATALOGUE[corpus].choices, *CATALOGUE[corpus].other_options)
    return [group.only("split", "data_dir", *names) for group in DATASET]


def export_corpus(
    corpus: str, config: str | None, out: Path, overwrite: bool, **options: Any
) -> Iterator[tuple[Path, list[str]]]:
    """Each folder with its splits, as soon as it is written."""
    configs = open_entry(corpus, DataRequest.parse(options)).select(config)
    for name in configs:
        folder = out / name if len(configs) > 1 else out
        if not overwrite and any(folder.glob("*.parquet")):
            raise InputError(
                f"{folder} already holds Parquet files. Choose another, or pass --overwrite."
            )
        loaded = load_dataset(corpus, name, **options)
        splits = {str(loaded.split): loaded} if "split" in options else loaded
        for path in (folder / f"{split}.parquet" for split in SPLITS):
            check_replaceable(path, _is_export(path), (overwrite and path.stem in splits) or None)
        for split, rows in splits.items():
            with atomic_path(folder / f"{split}.parquet") as partial:
                rows.to_parquet(partial)
        for split in set(SPLITS) - splits.keys():  # of the export that this one replaces
            (folder / f"{split}.parquet").unlink(missing_ok=True)
        yield folder, list(splits)


def _is_export(path: Path) -> bool:
    from pyarrow import ArrowInvalid, parquet

    with suppress(ArrowInvalid, OSError):
        return {"id", "document", "tokens", "spans", "ner_tags"} <= set(
            parquet.read_schema(path).names
        )
    return False
