"""`spanscore agree`."""

from pathlib import Path
from typing import Annotated

import typer

from spanscore.api.agreeing import AGREEING, agreement
from spanscore.cli.console import TABLE_OUTPUT, Output, show
from spanscore.cli.flags import Given, with_flags
from spanscore.settings import among


@with_flags(*AGREEING, *TABLE_OUTPUT)
def agree(
    data: Annotated[
        list[str],
        typer.Argument(help="A file or folder for each annotator, or one file with several."),
    ],
    merge: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the majority's mentions.")
    ] = None,
    disputes: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Write the sentences to decide: .jsonl for doccano, .json for Label Studio.",
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write an HTML report with each dispute.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace those files.")] = False,
    *,
    given: Given,
) -> None:
    """Measure how far annotators agree, and merge their work.

    spanscore agree ada.conll ben.conll cy.conll --out agreement.html
    spanscore agree export.json --merge gold.jsonl --disputes disputes.json
    """
    name, options = Output.parse(given).name(), among(AGREEING, given)
    result = agreement(
        data, merge=merge, disputes=disputes, out=out, overwrite=overwrite, **options
    )
    show(result.tables(), [result.to_dict()], name)
