"""`spanscore report`."""

from pathlib import Path
from typing import Annotated

import typer

from spanscore.cli import flags
from spanscore.cli.console import say
from spanscore.cli.inputs import is_run_folder, rescore_folders, score_files
from spanscore.errors import InputError
from spanscore.formats.atomic import write_text


@flags.with_flags(*flags.STORED_PREDICTIONS, flags.ANALYSIS.only("train", "resamples", "seed"))
def report(
    inputs: Annotated[
        list[str],
        typer.Argument(help="Run or benchmark folders; or DATA, then files of predictions."),
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The HTML file to write.")],
    *,
    given: flags.Given,
) -> None:
    """Write one self-contained HTML report with an error browser."""
    from spanscore.report.html_report import render_report

    if out.is_dir() or any(Path(name).resolve() == out.resolve() for name in inputs):
        raise InputError(f"{out} is a folder or one of the inputs. Give --out a new .html file.")
    if is_run_folder(inputs[0]):
        for name in inputs:
            if not is_run_folder(name):
                raise InputError(
                    f"{name} is not a run folder. With files of predictions, name DATA first."
                )
        runs = rescore_folders(inputs, given, keep_text=False, skip_unfinished=True)
    else:
        runs = score_files(inputs[0], inputs[1:], given, keep_text=True)
    write_text(out, render_report(runs, given.get("resamples", 1000), given.get("seed", 0)))
    say(f"Wrote {out}")
