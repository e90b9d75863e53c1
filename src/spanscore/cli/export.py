"""The command line of a loader script, which exports its corpus as Parquet."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from spanscore.api.exporting import export_corpus, options_of
from spanscore.cli.console import say
from spanscore.cli.flags import Given, with_flags
from spanscore.cli.main import Command, guarded


def export_parquet(corpus: str, arguments: Sequence[str] | None = None) -> None:
    @with_flags(*options_of(corpus))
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
        for folder, splits in export_corpus(corpus, config, out, overwrite, **given):
            say(f"Wrote {', '.join(splits)} to {folder}")

    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.command(cls=Command)(guarded(export))
    app(args=arguments)
