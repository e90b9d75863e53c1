"""`audit`: which references are likeliest to be wrong?"""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spanscore.analysis.audit import Audit
from spanscore.api.arguments import Location
from spanscore.corpora.catalogue import find_dataset, is_catalogued
from spanscore.errors import InputError, collecting, quoted, setting
from spanscore.evaluation.auditing import (
    AuditSettings,
    audit_folds,
    audit_inputs,
    audit_runs,
    recorded_data,
)
from spanscore.evaluation.inputs import (
    INPUTS,
    ScoreSettings,
    as_name,
    is_name,
    references_among,
    score_inputs,
)
from spanscore.formats.reading import PredictionReading
from spanscore.formats.replacing import check_replaceable
from spanscore.formats.review_files import tool_of, write_review
from spanscore.generated.policy import Policy
from spanscore.inputs import spare
from spanscore.runner.settings import RunSettings
from spanscore.runs.folder import find_runs
from spanscore.runs.run import Run, evaluation_of, parts_of
from spanscore.scoring.options import Options
from spanscore.settings import Group, takes
from spanscore.systems.settings import MODEL
from spanscore.training.folds import FoldSettings, cross_validate
from spanscore.training.recipes import SETTING_OPTIONS, Recipe

if TYPE_CHECKING:
    from spanscore._keywords import AuditKeywords, Unpack

Heard = Run | Location

# These change how mentions are counted, and an audit counts none.
_ABOUT_FIGURES = ("match", "min_overlap", "overlap_of", "macro_over", "zero_division", "beta", "by")
_READING = [group.without(*_ABOUT_FIGURES, "threshold") for group in INPUTS]
_TRAINING = [
    FoldSettings.group(),
    Recipe.group().without(*SETTING_OPTIONS),
    *(group.without("onnx") for group in MODEL),
]
AUDITING = (AuditSettings.group(), *_READING, *_TRAINING)


@takes(*AUDITING, RunSettings.group().only("progress"))
def audit(
    runs: Heard | Iterable[Heard],
    predictions: Heard | Iterable[Heard] = (),
    *,
    model: Location | None = None,
    out: Location | None = None,
    overwrite: bool = False,
    **options: Unpack[AuditKeywords],
) -> Audit:
    """Rank sentences by how likely their references are wrong, and suggest corrections.

    Args:
        runs: Runs or run folders on the same data, which strengthen each other. Or the data, as a
            path or a dataset's name, with `predictions` or `model`.
        predictions: Files of predictions or run folders, for that data.
        model: An encoder, to audit training data by cross-validation in `folds`. The same call
            goes on after an interruption.
        out: A file for the suspects: `.jsonl` for doccano, or `.json` for Label Studio.
        overwrite: Replace that file if it exists.

    Returns:
        The suspects, worst first, and the places where the references contradict themselves.

    Example:
        >>> from pathlib import Path
        >>> _ = Path("gold.conll").write_text("Ada B-PER\\nleft O\\n\\nin O\\nTurin O\\n")
        >>> _ = Path("model.conll").write_text("Ada B-PER\\nleft O\\n\\nin O\\nTurin B-LOC\\n")
        >>> worst = spanscore.audit("gold.conll", "model.conll").suspects[0]
        >>> worst.place, worst.suggestion
        ('gold.conll, line 4', [Span(start=1, end=2, label='LOC')])
    """
    given = [*_listed(runs), *_listed(predictions)]
    if not given:
        raise InputError("An audit needs a run. Give results of run, or their folders.")
    path = None if out is None else Path(out).expanduser()
    if path:
        tool_of(path)
        _spare_data_of(given)
        # An earlier export may hold an annotator's corrections by now, so it is never just ours.
        check_replaceable(path, is_ours=False, named=overwrite)
    with collecting() as doubts:
        result = _heard(given, options) if model is None else _in_folds(given, model, options)
    if path:
        write_review(path, result.to_records(tool_of(path)))
    return replace(result, doubts=tuple(dict.fromkeys(doubts)))


def _listed(given: Any) -> list[Heard]:
    values = [given] if is_name(given) or not isinstance(given, Iterable) else list(given)
    for value in values:
        if not (is_name(value) or isinstance(value, Run)):
            raise InputError(f"{quoted(value)} is no run. Give results of run, or paths.")
    return values


def _spare_data_of(given: list[Heard]) -> None:
    for value in given:
        if isinstance(value, Run):
            for run in parts_of(value):
                spare(Path(run.dataset), Path(evaluation_of(run).predicted.source))
        else:
            finished = (folder for folder in find_runs(Path(value)) if folder.is_finished)
            spare(*(Path(folder.record().data.name) for folder in finished))


def _refuse(options: Mapping[str, Any], groups: Iterable[Group], reason: str) -> None:
    for name in (name for group in groups for name in group.names):
        if options.get(name) is not None:
            raise InputError(f"{setting(name)} does not apply: {reason}.")


def _heard(given: list[Heard], options: Mapping[str, Any]) -> Audit:
    _refuse(options, _TRAINING, f"there is no {setting('model')} to train")
    settings, reading = AuditSettings.parse(options), ScoreSettings.parse(options)
    if any(isinstance(value, Run) for value in given):
        _refuse(options, _READING, "the runs are already scored")
        runs = [run for value in given for run in _runs_of(value)]
        return audit_runs(runs, settings, recorded_data(runs[0]))
    names = [as_name(value, "runs") for value in given]
    if not (names[1:] or is_catalogued(names[0]) or os.path.isfile(names[0])):
        return audit_inputs(None, names, reading, settings)
    return audit_inputs(*references_among(names), reading, settings)


def _runs_of(value: Heard) -> list[Run]:
    if isinstance(value, Run):
        return parts_of(value)
    return [run for _, run in score_inputs(None, [as_name(value, "runs")], ScoreSettings())]


def _in_folds(given: list[Heard], model: Location, options: Mapping[str, Any]) -> Audit:
    if len(given) > 1 or not is_name(given[0]):
        raise InputError(f"{setting('model')} makes its own predictions. Name only the data.")
    about_files = PredictionReading.group(), Policy.group(), Options.group().only("prediction_map")
    _refuse(options, about_files, f"{setting('model')} makes its own predictions")
    settings = FoldSettings.parse(options)
    request = settings.run.data
    dataset = find_dataset(as_name(given[0], "runs"), request)
    source = dataset.source(request.split) if request.split else dataset.training_source()
    corpus = source.whole()
    folds = list(cross_validate(os.fspath(model), source, corpus, settings))
    return audit_folds(corpus, folds, AuditSettings.parse(options))
