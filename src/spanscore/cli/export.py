"""The command line of a loader script, which exports its corpus as Parquet."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from spanscore.cli.console import say
from spanscore.cli.flags import Given, with_flags
from spanscore.cli.main import Command, guarded
from spanscore.corpora.catalogue import CATALOGUE, open_entry
from spanscore.corpora.request import DATASET, DataRequest
from spanscore.corpora.source import SPLITS
from spanscore.errors import InputError
from spanscore.formats.atomic import atomic_path
from spanscore.formats.replacing import check_replaceable
from spanscore.hf.loading import load_dataset


def export_parquet(corpus: str, arguments: Sequence[str] | None = None) -> None:
    entry_options = (*CATALOGUE[corpus].choices, *CATALOGUE[corpus].other_options)

    @with_flags(*(group.only("split", "data_dir", *entry_options) for group in DATASET))
    def export(
        out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write.")],
        config: Annotated[
            str | None, typer.Argument(help="Default: all, in a subfolder each.")
        ] = None,
        overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace an export.")] = False,
        *,
        given: Given,
    ) -> None:
        """Export Parquet files that datasets.load_dataset(DIR) opens."""
        configs = open_entry(corpus, DataRequest.parse(given)).select(config)
        for name in configs:
            folder = out / name if len(configs) > 1 else out
            if not overwrite and any(folder.glob("*.parquet")):
                raise InputError(
                    f"{folder} already holds Parquet files. Choose another, or pass --overwrite."
                )
            loaded = load_dataset(corpus, name, **given)
            splits = {str(loaded.split): loaded} if "split" in given else loaded
            for path in (folder / f"{split}.parquet" for split in SPLITS):
                check_replaceable(
                    path, _is_export(path), (overwrite and path.stem in splits) or None
                )
            for split, rows in splits.items():
                with atomic_path(folder / f"{split}.parquet") as partial:
                    rows.to_parquet(partial)
            for split in set(SPLITS) - splits.keys():  # of the export that this one replaces
                (folder / f"{split}.parquet").unlink(missing_ok=True)
            say(f"Wrote {', '.join(splits)} to {folder}")

    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.command(cls=Command)(guarded(export))
    app(args=arguments)


def _is_export(path: Path) -> bool:
    from pyarrow import ArrowInvalid, parquet

    with suppress(ArrowInvalid, OSError):
        return {"id", "document", "tokens", "spans", "ner_tags"} <= set(
            parquet.read_schema(path).names
        )
    return False
