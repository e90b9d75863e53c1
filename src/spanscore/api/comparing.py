"""`compare`: whether systems differ by more than chance."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spanscore.analysis.comparison import (
    Comparison,
    check_comparable,
    compare_leaks,
    compare_scores,
)
from spanscore.analysis.gates import Judged, gate_of_several
from spanscore.analysis.redaction import MAIN, Redaction, input_doubts, regrouped, scores_behind
from spanscore.analysis.resampling import Sampling, with_documents
from spanscore.analysis.rules import Gates
from spanscore.analysis.seeds import SeedSummary, summarize_seeds
from spanscore.analysis.statistic import SHARES
from spanscore.api.arguments import Location, SpanRows, TagRows, Texts, TokenRows, Values
from spanscore.api.decisions import Decisions
from spanscore.api.files import one_run
from spanscore.api.judging import judged
from spanscore.api.lists import evaluate_lists
from spanscore.api.printouts import Printout, warn_of_size
from spanscore.errors import InputError, listing, setting, text_hidden
from spanscore.evaluation.inputs import (
    INPUTS,
    ScoredInput,
    ScoreSettings,
    as_name,
    is_name,
    references_among,
    score_inputs,
    short_names,
)
from spanscore.evaluation.lists import load_lists
from spanscore.protocols.protocol import ProtocolChoice
from spanscore.runs.record import RunRecord
from spanscore.runs.run import Run, new_run, record_of, sliced_run, without_text
from spanscore.runs.textless import scores_without_text
from spanscore.scoring.options import Options
from spanscore.scoring.scores import Scores, evidence_of, scores_of
from spanscore.scoring.slices import sliced
from spanscore.settings import among, takes

if TYPE_CHECKING:
    from spanscore._keywords import CompareKeywords, Unpack

System = TagRows | SpanRows | Scores | Run | Redaction | Location

DECIDING = (Gates.group(), Decisions.group().without("leak_target"))
RESAMPLES = 10_000
COMPARING = (
    Sampling.group().explained("resamples", f"Resamples for the tests. Default: {RESAMPLES}."),
    Sampling.group(),
    *DECIDING,
    *INPUTS,
)
_OF_LISTS = {*Options.group().names, *ProtocolChoice.group().names}
_TOO_FEW = "compare needs two or more systems. For one, use spanscore score."


@takes(*(group.without("by") for group in INPUTS), *DECIDING)
def compare(
    *,
    references: TagRows | SpanRows | Location | None = None,
    predictions: Mapping[str, System],
    resamples: int = RESAMPLES,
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
            spans, a file, a run folder, a `Run`, `Scores` or a `Redaction`.
        resamples: How many draws the tests and intervals come from.
        seed: The seed of those draws.
        documents: An id per sentence, so that whole documents are resampled. Files and runs bring
            their own.
        by: A value per sentence, or the name of a field of the records. Each slice is compared too.
        tokens: Each sentence's tokens, for string matches on tags or token spans.
        texts: The same for spans that count characters.

    Returns:
        Each system's score, and for each pair the difference, its test and a `verdict`. With a
        rule or a guard, `gate` says whether the later systems pass.

    Example:
        >>> gold = [["B-PER", "O"]] * 20
        >>> comparison = spanscore.compare(
        ...     references=gold,
        ...     predictions={"old": [["O", "O"]] * 10 + gold[10:], "new": gold},
        ... )
        >>> comparison.pairs[0].verdict.split(" (")[0]
        'new is better than old by 33.33 points of micro F1'
    """
    if not isinstance(predictions, Mapping) or len(predictions) < 2:
        raise InputError("predictions must name two or more systems, as in {'a': ..., 'b': ...}.")
    references, tokens, texts, by = map(_reusable, (references, tokens, texts, by))
    documents, deciding = _reusable(documents), among(DECIDING, options)
    decisions = Decisions.parse(deciding | {"resamples": resamples, "seed": seed})
    scoring = {name: value for name, value in options.items() if name not in deciding}
    with text_hidden(decisions.no_text):
        from_files = _scored_files(references, predictions, scoring, by)
    systems = []
    for name, system in predictions.items():
        try:
            if name in from_files:
                system = from_files[name]
            elif not isinstance(system, Redaction) and scores_of(system) is None:
                with text_hidden(decisions.no_text):
                    system = _scored_lists(references, system, scoring, tokens=tokens, texts=texts)
            elif stated := [key for key, value in scoring.items() if value is not None]:
                raise InputError(f"it is already scored, so {setting(min(stated))} cannot apply.")
            systems.append(_judged(str(name), system, by, documents, decisions))
        except InputError as error:
            raise InputError(f"System {name!r}: {error}") from None
    are_leaks = [isinstance(system, Redaction) for system in predictions.values()]
    if any(are_leaks) and not all(are_leaks):
        raise InputError("A Redaction can be compared only with others. Pass one for each system.")
    return _compared(systems, decisions, all(are_leaks))


def _compared(systems: Sequence[Judged], decisions: Decisions, only_leaks: bool) -> Comparison:
    sampling, scores = decisions.sampling, {system.name: system.scores for system in systems}
    check_comparable(scores)
    leaks = {system.name: system.redaction for system in systems if system.redaction}
    shares = {name: compare_leaks(leaks, sampling, name) for name in SHARES if leaks}
    result = shares[MAIN] if only_leaks else compare_scores(scores, sampling)
    gate = gate_of_several(decisions.gates, systems, result) if decisions.gates.stated else None
    doubts = [
        f"{name}: {doubt}"
        for name, system in scores.items()
        for doubt in (*system.doubts, *(input_doubts(leaks[name]) if leaks else ()))
    ]
    doubts += [*(() if gate is None else gate.doubts), *result.interval_doubts]
    costs = {system.name: system.cost for system in systems if system.cost}
    return replace(result, costs=costs, redaction=shares, gate=gate, doubts=tuple(doubts))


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
    if not names and is_name(references):
        raise InputError(
            "references= names data, but no system is a file or a run folder. Tags and spans need "
            "the references as lists, and results that are already scored need none."
        )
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
) -> Run:
    if references is None or is_name(references):
        raise InputError("tags and spans need references=, as tags or spans too.")
    for name in sorted(options.keys() - _OF_LISTS):
        raise InputError(f"{setting(name)} is for files, and these are tags or spans.")
    evaluation = evaluate_lists(load_lists, references, predictions, options, **text)
    return new_run(evaluation, RunRecord().to_dict())


def _judged(name: str, system: Any, by: object, documents: Any, decisions: Decisions) -> Judged:
    """The system with the slices and documents that were given for the comparison."""

    def grouped(scores: Scores) -> Scores:
        return with_documents(sliced(scores, by), documents)

    if isinstance(system, Redaction):
        scores = grouped(scores_behind(system))
        system = regrouped(
            system, scores_without_text(scores, None) if decisions.no_text else scores
        )
    elif isinstance(system, Run):
        scores = sliced_run(system, by) if isinstance(by, str) else sliced(system.scores, by)
        system = replace(system, scores=with_documents(scores, documents))
        system = without_text(system) if decisions.no_text else system
    else:
        system = grouped(getattr(system, "scores", system))
        system = scores_without_text(system, None) if decisions.no_text else system
    return judged(name, system, decisions)


def compare_inputs(names: Sequence[str], options: Mapping[str, Any], are_seeds: bool) -> Printout:
    """What `spanscore compare` prints: a comparison, or a mean of seeds, for each dataset."""
    settings, decisions = ScoreSettings.parse(options), Decisions.parse(options)
    gates = decisions.gates
    unused = gates.stated | (decisions.stated - {"no_text"}) | settings.scoring.stated
    if are_seeds and unused:
        raise InputError(
            f"{setting(min(unused))} does not apply to the mean of --seeds. Leave it out."
        )
    sampling = decisions.sampling.unless_stated(resamples=RESAMPLES)
    decisions = replace(decisions, sampling=sampling)
    references, predictions = references_among(names)
    if references is not None and len(predictions) < 2:
        raise InputError(_TOO_FEW)
    with text_hidden(decisions.no_text):
        scored = score_inputs(references, predictions, settings, must_agree=True)
    if len(scored) < 2 and not are_seeds:
        raise InputError(_TOO_FEW)

    printout, groups = Printout(), _groups(scored, are_seeds)
    for title, group in groups.items():
        result: SeedSummary | Comparison
        if are_seeds:
            result = _mean_of_seeds([run for _, run in group])
        else:
            if gates.stated:
                _refuse_seeds(group)
            labels = short_names([str(run.folder or name) for name, run in group])
            systems = [
                _judged(label, run, None, None, decisions)
                for label, (_, run) in zip(labels, group, strict=True)
            ]
            result = _compared(systems, decisions, only_leaks=False)
            warn_of_size(result.interval_doubts, result.support)
            for why in () if result.gate is None else result.gate.reasons:
                printout.failures.append(f"On {title}, {why}" if len(groups) > 1 else why)
        first, *others = result.tables()
        printout.tables += [replace(first, title=title), *others]
        printout.values.append(result.to_dict() | {"dataset": group[0].run.dataset, "name": title})
    return printout


def _groups(scored: list[ScoredInput], are_seeds: bool) -> dict[str, list[ScoredInput]]:
    """By dataset and, for seeds, by system: a benchmark's cell, or a folder of several runs."""
    groups: dict[str, list[ScoredInput]] = {}
    sizes = Counter((name, run.dataset) for name, run in scored)
    are_folders = min(sizes.values()) > 1 and len({name for name, _ in sizes}) > 1
    for entry in scored:
        name, run = entry
        cell = record_of(run).cell if are_seeds else None
        if cell:
            system = f", {run.model}, {cell.setting} ({cell.benchmark[:6]})"
        else:
            system = f", {name}" if are_seeds and are_folders else ""
        groups.setdefault(run.dataset + system, []).append(entry)
    # Runs on different data must meet the check of comparability, and not pass it by being apart.
    alone = [group[0].run for group in groups.values() if len(group) == 1]
    if any(not (are_seeds and record_of(run).cell) for run in alone):
        return {scored[0].run.dataset: scored}
    return groups


def _mean_of_seeds(runs: Sequence[Run]) -> SeedSummary:
    if all(record_of(run).cell for run in runs):  # a permutation's seeds differ in their data
        values = tuple(run.scores.main.value for run in runs)
        return SeedSummary(values, evidence_of(runs[0].scores).f_name)
    return summarize_seeds(runs)


def _refuse_seeds(group: Sequence[ScoredInput]) -> None:
    """A gate would hold one seed against another. A test on sentences cannot weigh seeds."""
    folders: dict[str, set[Path | None]] = defaultdict(set)
    seeds: dict[tuple[str, str], set[int]] = defaultdict(set)
    for name, run in group:
        folders[name].add(run.folder)
        if cell := record_of(run).cell:
            seeds[cell.benchmark, cell.setting].add(cell.seed)
    is_one_folder_of_models = len(folders) == 1 and len({r.model for _, r in group}) == len(group)
    has_seeds = any(len(found) > 1 for found in folders.values()) and not is_one_folder_of_models
    if has_seeds or (len(group) > 2 and any(len(found) > 1 for found in seeds.values())):
        raise InputError(
            f"The {len(group)} runs in {listing(folders)} include several seeds of a system, and a "
            "gate would hold them against each other. Name the one run of each system that is "
            f"released, such as {group[0].run.folder}. For a system's mean, use --seeds."
        )
