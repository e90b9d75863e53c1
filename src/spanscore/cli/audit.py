"""`spanscore audit`."""

from pathlib import Path
from typing import Annotated

import typer

from spanscore.api import auditing as api
from spanscore.cli.console import TABLE_OUTPUT, Output, say, show
from spanscore.cli.flags import Given, with_flags
from spanscore.settings import among


@with_flags(*api.AUDITING, *TABLE_OUTPUT)
def audit(
    runs: Annotated[
        list[str],
        typer.Argument(help="Run folders; or DATA, then predictions; or DATA alone, with --model."),
    ],
    model: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="An encoder to train in folds, to audit training data."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Write the suspects: .jsonl for doccano, .json for Label Studio."
        ),
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace that file.")] = False,
    *,
    given: Given,
) -> None:
    """Find the references that are likeliest to be wrong, and suggest corrections.

    spanscore audit runs/bert runs/roberta --top 50
    spanscore audit gold.conll predicted.conll --out suspects.jsonl
    spanscore audit train.conll --model bert-base-cased --folds 5
    """
    name, options = Output.parse(given).name(), among(api.AUDITING, given)
    result = api.audit(runs, model=model, out=out, overwrite=overwrite, progress=True, **options)
    if out:
        say(f"Wrote {out}")
    show(result.tables(), [result.to_dict()], name)
