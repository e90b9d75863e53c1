"""`write_report`: one HTML file about one or more runs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spanscore.analysis.resampling import Sampling
from spanscore.api.arguments import Location
from spanscore.api.decisions import DECISIONS, Decisions, decided
from spanscore.errors import InputError, collecting, quoted, setting, text_hidden
from spanscore.evaluation.inputs import (
    INPUTS,
    ScoreSettings,
    as_name,
    is_name,
    references_among,
    score_inputs,
)
from spanscore.formats.atomic import write_text
from spanscore.formats.replacing import check_replaceable, is_report
from spanscore.inputs import spare
from spanscore.runs.folder import SUMMARY
from spanscore.runs.run import Run, evaluation_of, inputs_of, parts_of, renamed, with_sentences
from spanscore.settings import takes

if TYPE_CHECKING:
    from spanscore._keywords import ReportKeywords, Unpack


@takes(
    ScoreSettings.group(),
    Sampling.group().explained("resamples", "Resamples for intervals. Default: 1000."),
    Sampling.group(),
    *DECISIONS,
    *INPUTS,
)
def write_report(
    runs: Run | Location | Sequence[Run] | Sequence[Location] | Mapping[str, Run],
    out: Location,
    *,
    overwrite: bool = False,
    **options: Unpack[ReportKeywords],
) -> Path:
    """Write one self-contained HTML report with an error browser, as `spanscore report` does.

    Args:
        runs: A run, a list of runs, or a mapping of names to runs. Or paths, as the command takes
            them: run and benchmark folders, or the data and then files of predictions. The options
            for scoring apply only to paths.
        out: The file to write. An earlier report there is replaced.
        overwrite: Also replace a file that is no report.

    Returns:
        The path of the report.

    Example:
        >>> from pathlib import Path
        >>> _ = Path("gold.conll").write_text("Ada B-PER\\nsaw O\\nTurin B-LOC\\n")
        >>> _ = Path("predicted.conll").write_text("Ada B-PER\\nsaw O\\nTurin B-ORG\\n")
        >>> run = spanscore.score_files("gold.conll", "predicted.conll")
        >>> spanscore.write_report({"my model": run}, "report.html").exists()
        True
    """
    return written_report(runs, out, overwrite, options)[0]


def written_report(
    runs: object, out: Location, overwrite: bool, options: Mapping[str, Any]
) -> tuple[Path, list[str]]:
    """The report's path, and the reasons of any gate that failed."""
    from spanscore.benchmarks.summary import Summary
    from spanscore.report.html_report import render_report

    path, decisions = Path(out).expanduser(), Decisions.parse(options)
    given: Any = runs if isinstance(runs, Iterable) and not is_name(runs) else [runs]
    check_replaceable(path, is_report(path), overwrite)
    benchmarks = []
    with collecting() as doubts, text_hidden(decisions.no_text):
        if isinstance(given, Sequence) and given and all(map(is_name, given)):
            references, names = references_among([as_name(name, "runs") for name in given])
            scored = score_inputs(references, names, ScoreSettings.parse(options), True)
            shown = [run for _, run in scored]
            folders = [Path(name) for name in names if references is None]
            benchmarks = [Summary.read(f).tables() for f in folders if (f / SUMMARY).is_file()]
        else:
            shown = _already_scored(given, options)
    shown, sampling = [decided(run, decisions) for run in shown], decisions.sampling
    check_replaceable(path, is_report(path), overwrite)  # again, since more inputs are known by now
    write_text(path, render_report(shown, sampling.resamples, sampling.seed, benchmarks, doubts))
    return path, [why for run in shown if run.gate is not None for why in run.gate.reasons]


def _already_scored(given: Any, options: Mapping[str, Any]) -> list[Run]:
    """A run on several datasets is shown as its parts."""
    if stated := options.keys() - {
        n for group in (Sampling.group(), *DECISIONS) for n in group.names
    }:
        raise InputError(f"These runs are already scored, so {setting(min(stated))} cannot apply.")
    named = given.items() if isinstance(given, Mapping) else [(None, run) for run in given]
    shown = []
    for name, run in named:
        if not isinstance(run, Run):
            raise InputError(f"{quoted(run)} is no run. Give results of score_files or run.")
        parts = list(map(with_sentences, parts_of(run)))
        spare(*inputs_of(run))
        for evaluation in map(evaluation_of, parts):
            spare(Path(evaluation.gold.source), Path(evaluation.predicted.source))
        shown += [part if name is None else renamed(part, str(name)) for part in parts]
    if not shown:
        raise InputError("A report needs a run. Give results of score_files or run.")
    return shown
