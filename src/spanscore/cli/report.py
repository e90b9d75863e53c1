"""`spanscore report`."""

from pathlib import Path
from typing import Annotated

import typer

from spanscore.analysis.resampling import Sampling
from spanscore.cli.console import say
from spanscore.cli.flags import Given, with_flags
from spanscore.errors import InputError
from spanscore.formats.atomic import write_text
from spanscore.formats.replacing import check_replaceable, starts_with_marks
from spanscore.runs.folder import SUMMARY
from spanscore.runs.inputs import is_run_folder, rescore_folders, score_files
from spanscore.runs.settings import INPUTS, ScoreSettings


@with_flags(
    ScoreSettings.group(),
    Sampling.group().explained("resamples", "Resamples for intervals. Default: 1000."),
    Sampling.group(),
    *INPUTS,
)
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
    from spanscore.benchmarks.summary import Summary
    from spanscore.report.html_report import render_report

    settings, sampling = ScoreSettings.parse(given), Sampling.parse(given)
    is_report = starts_with_marks(out, b"<!doctype html>", " · spanscore</title>".encode())
    check_replaceable(out, is_report, overwrite)
    if is_run_folder(inputs[0]):
        for name in inputs:
            if not is_run_folder(name):
                raise InputError(
                    f"{name} is not a run folder. With files of predictions, name DATA first."
                )
        runs = rescore_folders(inputs, settings, keep_text=False, skip_unfinished=True)
    else:
        runs = score_files(inputs[0], inputs[1:], settings, keep_text=True)
    folders = [Path(name) for name in inputs if is_run_folder(inputs[0])]
    benchmarks = [Summary.read(own).tables() for own in folders if (own / SUMMARY).is_file()]
    write_text(out, render_report(runs, sampling.resamples, sampling.seed, benchmarks))
    say(f"Wrote {out}")
