"""The command line of a loader script, which exports its corpus as Parquet."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from spanscore.cli import flags
from spanscore.cli.console import say
from spanscore.cli.main import guarded
from spanscore.corpora.catalogue import DATASET_OPTION_NAMES, open_entry
from spanscore.corpora.source import SPLITS
from spanscore.errors import InputError
from spanscore.formats.atomic import atomic_path
from spanscore.hf.loading import load_dataset


def export_parquet(corpus: str, arguments: Sequence[str] | None = None) -> None:
    entry_options = (*open_entry(corpus).choices, *open_entry(corpus).other_options)

    @flags.with_flags(flags.DATA.only("split", "data_dir", *entry_options))
    def export(
        out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write.")],
        config: Annotated[
            str | None, typer.Argument(help="Default: all, in a subfolder each.")
        ] = None,
        overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace an export.")] = False,
        *,
        given: flags.Given,
    ) -> None:
        """Export Parquet files that datasets.load_dataset(DIR) opens."""
        options = {name: given[name] for name in DATASET_OPTION_NAMES if name in given}
        configs = open_entry(corpus, given.get("data_dir"), **options).select(config)
        for name in configs:
            folder = out / name if len(configs) > 1 else out
            if not overwrite and any(folder.glob("*.parquet")):
                raise InputError(
                    f"{folder} already holds Parquet files. Choose another, or pass --overwrite."
                )
            loaded = load_dataset(
                corpus, name, split=given.get("split"), data_dir=given.get("data_dir"), **options
            )
            splits = {str(loaded.split): loaded} if "split" in given else loaded
            for split, rows in splits.items():
                with atomic_path(folder / f"{split}.parquet") as partial:
                    rows.to_parquet(partial)
            for split in set(SPLITS) - splits.keys():  # of the export that this one replaces
                (folder / f"{split}.parquet").unlink(missing_ok=True)
            say(f"Wrote {', '.join(splits)} to {folder}")

    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.command()(guarded(export))
    app(args=arguments)
