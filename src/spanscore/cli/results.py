"""Prints a result. If it fails a release gate, the reasons follow, and the exit code is 3."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from spanscore.api.printouts import ANALYSES, RUN_FORMATS, Analyses, Printout, printout_of
from spanscore.cli.console import GateFailed, Output, show
from spanscore.settings import Settings

if TYPE_CHECKING:
    from spanscore.runs.run import Run

ANALYSIS = (*ANALYSES, Output.group())


@dataclass(frozen=True)
class Shown(Settings):
    analyses: Analyses = Analyses()
    output: Output = Output()

    @property
    def format(self) -> str:
        return self.output.name(*RUN_FORMATS)

    def completed(self) -> Shown:
        self.analyses.check_format(self.format)
        return self


def show_runs(runs: Sequence[Run], shown: Shown, knows_training: bool = False) -> None:
    show_printout(printout_of(runs, shown.analyses, shown.format, knows_training), shown.format)


def show_printout(printout: Printout, format_name: str) -> None:
    if printout.text is None:
        show(printout.tables, printout.values, format_name)
    else:
        print(printout.text)
    if printout.failures:
        sys.stdout.flush()
        raise GateFailed(" ".join(printout.failures))
