"""`compare`: whether systems differ by more than chance."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from spanscore.analysis.comparison import Comparison, compare_scores
from spanscore.api.arguments import Location, SpanRows, TagRows, Texts, TokenRows, Values
from spanscore.api.files import one_run
from spanscore.api.lists import evaluate_lists
from spanscore.errors import InputError, setting
from spanscore.evaluation.inputs import (
    INPUTS,
    ScoreSettings,
    as_name,
    is_name,
    references_among,
    score_inputs,
    short_names,
)
from spanscore.evaluation.lists import load_lists
from spanscore.protocols.protocol import ProtocolChoice
from spanscore.runs.run import Run, record_of, sliced_run
from spanscore.scoring.options import Options
from spanscore.scoring.scores import Scores, scores_of
from spanscore.scoring.slices import sliced
from spanscore.settings import takes

if TYPE_CHECKING:
    from spanscore._keywords import CompareKeywords, Unpack

System = TagRows | SpanRows | Scores | Run | Location

_OF_LISTS = {*Options.group().names, *ProtocolChoice.group().names}
_TOO_FEW = "compare needs two or more systems. For one, use spanscore score."


@takes(*(group.without("by") for group in INPUTS))
def compare(
    *,
    references: TagRows | SpanRows | Location | None = None,
    predictions: Mapping[str, System],
    resamples: int = 10_000,
    seed: int = 0,
    documents: Values | None = None,
    by: Values | str | None = None,
    tokens: TokenRows | None = None,
    texts: Texts | None = None,
    **options: Unpack[CompareKeywords],
) -> Comparison:
    """Test whether two or more systems differ by more than chance.

    Args:
        references: Tags or spans; or a file, a folder or a dataset's name. Run folders, runs and
            scores need none.
        predictions: Each system by its name, with the baseline first. A system is its tags or
            spans, a file, a run folder, a `Run` or `Scores`.
        resamples: How many draws the tests and intervals come from.
        seed: The seed of those draws.
        documents: An id per sentence, so that whole documents are resampled. Files and runs bring
            their own.
        by: A value per sentence, or the name of a field of the records. Each slice is compared too.
        tokens: Each sentence's tokens, for string matches on tags or token spans.
        texts: The same for spans that count characters.

    Returns:
        Each system's score, and for each pair the difference with its interval and its test.

    Example:
        >>> gold = [["B-PER", "O"]] * 20
        >>> comparison = spanscore.compare(
        ...     references=gold,
        ...     predictions={"old": [["O", "O"]] * 10 + gold[10:], "new": gold},
        ... )
        >>> comparison.pairs[0].p_value < 0.05
        True
    """
    if not isinstance(predictions, Mapping) or len(predictions) < 2:
        raise InputError("predictions must name two or more systems, as in {'a': ..., 'b': ...}.")
    references, tokens, texts, by = map(_reusable, (references, tokens, texts, by))
    from_files = _scored_files(references, predictions, options, by)
    systems = {}
    for name, system in predictions.items():
        try:
            if name in from_files:
                system = from_files[name]
            elif scores_of(system) is None:
                system = _scored_lists(references, system, options, tokens=tokens, texts=texts)
            elif stated := [key for key, value in options.items() if value is not None]:
                raise InputError(f"it is already scored, so {setting(min(stated))} cannot apply.")
            systems[str(name)] = _sliced(system, by)
        except InputError as error:
            raise InputError(f"System {name!r}: {error}") from None
    return compare_scores(systems, resamples, seed, documents)


def _reusable(data: Any) -> Any:
    return list(data) if isinstance(data, Iterator) else data


def _scored_files(
    references: object, systems: Mapping[str, System], options: Mapping[str, Any], by: object
) -> dict[str, Run]:
    """Against references that are named, a run is scored afresh too."""
    names = {
        key: as_name(system, "predictions")
        for key, system in systems.items()
        if is_name(system) or (is_name(references) and isinstance(system, Run) and system.folder)
    }
    if not names:
        return {}
    data = None if references is None else as_name(references, "With files, references")
    settings = ScoreSettings.parse({**options, "by": by if isinstance(by, str) else None})
    scored = score_inputs(data, list(dict.fromkeys(names.values())), settings, must_agree=True)
    return {
        key: one_run([run for given, run in scored if given == name], name)
        for key, name in names.items()
    }


def _scored_lists(
    references: object, predictions: object, options: Mapping[str, Any], **text: object
) -> Scores:
    if references is None:
        raise InputError("tags and spans need references=.")
    for name in sorted(options.keys() - _OF_LISTS):
        raise InputError(f"{setting(name)} is for files, and these are tags or spans.")
    return evaluate_lists(load_lists, references, predictions, options, **text).scores


def _sliced(system: Any, by: object) -> Scores:
    if isinstance(by, str) and isinstance(system, Run):
        return sliced_run(system, by)
    scores = scores_of(system)
    assert scores is not None
    return sliced(scores, by)


def groups_to_compare(
    names: Sequence[str], settings: ScoreSettings, are_seeds: bool
) -> dict[str, dict[str, Run]]:
    """A command's inputs by dataset and, for the seeds of benchmark cells, by system."""
    references, predictions = references_among(names)
    if references is not None and len(predictions) < 2:
        raise InputError(_TOO_FEW)
    scored = score_inputs(references, predictions, settings, must_agree=True)
    runs = [(str(run.folder or name), run) for name, run in scored]
    if len(runs) < 2 and not are_seeds:
        raise InputError(_TOO_FEW)
    groups: dict[str, list[tuple[str, Run]]] = {}
    for path, run in runs:
        cell = record_of(run).cell if are_seeds else None
        system = f", {run.model}, {cell.setting} ({cell.benchmark[:6]})" if cell else ""
        groups.setdefault(run.dataset + system, []).append((path, run))
    # Runs on different data must meet the check of comparability, and not pass it by being apart.
    alone = [group[0][1] for group in groups.values() if len(group) == 1]
    if any(not (are_seeds and record_of(run).cell) for run in alone):
        groups = {runs[0][1].dataset: runs}
    return {title: _by_short_name(group) for title, group in groups.items()}


def _by_short_name(runs: Sequence[tuple[str, Run]]) -> dict[str, Run]:
    names = short_names([path for path, _ in runs])
    return {name: run for name, (_, run) in zip(names, runs, strict=True)}
