"""`spanscore audit`."""

from pathlib import Path
from typing import Annotated

import typer

from spanscore.cli.console import Output, say, show
from spanscore.cli.flags import Given, with_flags
from spanscore.errors import InputError
from spanscore.evaluation.auditing import AuditSettings, audit_runs
from spanscore.formats.atomic import atomic_path, json_line, write_json
from spanscore.formats.replacing import check_replaceable
from spanscore.inputs import spare
from spanscore.runs.folder import find_runs


@with_flags(
    AuditSettings.group(),
    Output.group().explained("format", "table (default), markdown, latex, csv or json."),
    Output.group(),
)
def audit(
    runs: Annotated[list[str], typer.Argument(help="Run folders on the same data.")],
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
    spanscore audit runs/bert --out suspects.jsonl
    """
    settings, name = AuditSettings.parse(given), Output.parse(given).name()
    if out:
        if out.suffix not in (".jsonl", ".json"):
            raise InputError(f"End {out} in .jsonl for doccano, or in .json for Label Studio.")
        found = [folder for run in runs for folder in find_runs(Path(run)) if folder.is_finished]
        spare(*(Path(folder.record().data.name) for folder in found))
        # An earlier export may hold an annotator's corrections by now, so it is never just ours.
        check_replaceable(out, is_ours=False, named=overwrite)
    result = audit_runs(runs, settings)
    if out:
        if out.suffix == ".json":
            write_json(out, result.to_records("label-studio"))
        else:
            with atomic_path(out) as partial:
                partial.write_bytes(b"".join(map(json_line, result.to_records("doccano"))))
        say(f"Wrote {out}")
    show(result.tables(), [result.to_dict()], name)
