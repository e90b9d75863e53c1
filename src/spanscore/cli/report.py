"""`spanscore report`."""

from pathlib import Path
from typing import Annotated

import typer

from spanscore.api.reporting import write_report, written_report
from spanscore.cli.console import GateFailed, say
from spanscore.cli.flags import Given, groups_of, with_flags


@with_flags(*groups_of(write_report))
def report(
    inputs: Annotated[
        list[str],
        typer.Argument(help="Run or benchmark folders; or DATA, then files of predictions."),
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The HTML file to write.")],
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a file that is no report.")
    ] = False,
    *,
    given: Given,
) -> None:
    """Write one self-contained HTML report with an error browser.

    spanscore report runs/bert runs/roberta --out report.html
    spanscore report gold.conll predicted.conll --out report.html
    """
    path, failures = written_report(inputs, out, overwrite, given)
    say(f"Wrote {path}")
    if failures:
        raise GateFailed(" ".join(failures))
