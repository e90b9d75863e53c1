"""Scores a run folder again, from its raw predictions. It never needs a model."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from spanscore._version import __version__
from spanscore.annotation.corpus import Corpus
from spanscore.errors import InputError, collecting, warn
from spanscore.generated.policy import Policy
from spanscore.protocols.evaluation import Evaluation
from spanscore.protocols.fields import check_field, field_names, sliced_by
from spanscore.protocols.predictions import Raw, RawReader
from spanscore.protocols.protocol import Protocol
from spanscore.protocols.settings import SCORING, ScoringSettings
from spanscore.runs.folder import RunFolder, find_runs, warn_if_unfinished
from spanscore.runs.leaks import warn_of_leak
from spanscore.runs.record import RunRecord
from spanscore.runs.run import Run, combine, is_one_system
from spanscore.scoring.doubts import noting, warn_of_unmatched
from spanscore.scoring.options import Options
from spanscore.scoring.scores import Scores, evidence_of
from spanscore.settings import takes

if TYPE_CHECKING:
    from spanscore._keywords import LoadRunKeywords, Unpack


@takes(*SCORING)
def load_run(folder: str | os.PathLike[str], **options: Unpack[LoadRunKeywords]) -> Run:
    """Open a run folder, and score it again from its raw predictions.

    Options replace the recorded ones.
    """
    scoring = ScoringSettings.parse(options)
    warn_if_unfinished(Path(folder))
    runs = [rescore(run, scoring) for run in find_runs(Path(folder)) or [RunFolder(Path(folder))]]
    if not is_one_system(runs):
        raise InputError(
            f"{folder} holds several models, or several runs of one dataset. "
            "Open one of its subfolders."
        )
    return combine(runs, Path(folder))


def rescore(
    folder: RunFolder,
    scoring: ScoringSettings = ScoringSettings(),
    limit: int | None = None,
    keep_text: bool = False,
    training_mentions: frozenset[str] | None = None,
) -> Run:
    stored = folder.result()
    record = RunRecord.from_dict(stored["run"])
    if record.data.options.level == "coarse" and scoring.choice.level == "fine":
        raise InputError(f"{folder.path} holds coarse references, so it has no fine level.")
    size = record.sentences or 0
    limit = limit if limit and limit < size else None
    choice = scoring.choice if scoring.choice.protocol else scoring.choice.over(record.scoring)
    protocol = choice.find()
    options = scoring.options.over(protocol.in_place_of(record.scoring, record.options))
    policy = scoring.policy.over_outputs(record.policy, folder.path)

    evaluate = partial(_evaluate, folder, size, limit, protocol, protocol.options(options), policy)
    with collecting() as doubts:
        warn_of_leak(folder)
        evaluation, described = evaluate(keep_text).checked(), stored["run"]
        for doubt in record.doubts or ():
            warn(doubt)
        warn_if_cut_higher(folder.path, record, evaluation.options)
        if record.doubts is not None and record.unmatched_types:
            _warn_of_unmatched(record.data.name, record.unmatched_types, evaluation.scores)
        warn_if_edited(folder, None if scoring.is_stated or limit else evaluation.scores)
    if record.doubts is None:  # made by 1.0.0
        advice = "Runs of spanscore 1.0.0 keep only documents: use spanscore score DATA RUN."
        check_field(scoring.by, field_names(evaluation.gold), str(folder.path), advice)
    if scoring.is_stated or limit:
        described = replace(
            record,
            data=replace(record.data, limit=limit or record.data.limit),
            scoring=protocol.as_choice(),
            options=options,
            policy=policy,
            shared_types=None,
        ).to_dict()
    has_its_types = _same_types(evaluation.scores, record.scoring.find().options(record.options))
    return Run(
        sliced_by(scoring.by, noting(evaluation.scores, doubts), evaluation.gold),
        described,
        folder.path,
        documents=evaluation.gold.documents,
        _load_evaluation=partial(replace, evaluation) if keep_text else partial(evaluate, True),
        _training_mentions=training_mentions or folder.training_mentions(),
        _load_probabilities=folder.probabilities if has_its_types else None,
    )


def _same_types(scores: Scores, recorded: Options) -> bool:
    """Stored probabilities are those of the types as the run scored them."""
    evidence = evidence_of(scores)
    return all(
        evidence.options.scored_type(name, predicted) == recorded.scored_type(name, predicted)
        for reading, predicted in ((evidence.references, False), (evidence.predictions, True))
        for name in reading.types
    )


def warn_if_cut_higher(path: Path, record: RunRecord, options: Options) -> None:
    if options.threshold is not None and options.threshold < record.least_confidence:
        warn(
            f"{path} holds no prediction below a confidence of {record.least_confidence:g}. "
            "Run the model again with the lower threshold."
        )


def warn_if_edited(folder: RunFolder, as_recorded: Scores | None = None) -> None:
    """`as_recorded` is its score under its own settings, if that is at hand."""
    with collecting(apart=True):
        stored = folder.result()
        record = RunRecord.from_dict(stored["run"])
        if as_recorded is None:
            protocol, size = record.scoring.find(), record.sentences or 0
            options = protocol.options(record.options)
            as_recorded = _evaluate(
                folder, size, None, protocol, options, record.policy, False
            ).scores
    micro, version = stored.get("micro"), (record.packages or {}).get("spanscore")
    if not isinstance(micro, dict) or not as_recorded.to_dict()["micro"].items() <= micro.items():
        is_older = record.policy and version != __version__
        reread = f" Or spanscore {version} read its answers otherwise." if is_older else ""
        warn(f"{folder.path} now scores differently from its result.json. Was it edited?{reread}")


def _warn_of_unmatched(dataset: str, unmatched: Mapping[str, list[str]], scores: Scores) -> None:
    """Of the recorded types, those that the present options still score on one side alone."""
    evidence = evidence_of(scores)
    options, sides = evidence.options, ((evidence.references, False), (evidence.predictions, True))
    gold, predicted = ({options.scored_type(n, side) for n in own.types} for own, side in sides)
    only_model = [
        n for n in unmatched.get("model", ()) if options.scored_type(n, True) == n and n not in gold
    ]
    only_data = [
        n
        for n in unmatched.get("data", ())
        if options.scored_type(n, False) == n and n not in predicted
    ]
    warn_of_unmatched(dataset, only_model, only_data)


def first_raws(
    chunks: Iterator[tuple[Corpus, list[Raw]]], limit: int | None
) -> Iterator[tuple[Corpus, list[Raw]]]:
    for gold, raws in chunks:
        yield gold.part(0, limit or len(gold)), raws[:limit]
        if limit is not None and (limit := limit - len(gold)) <= 0:
            return


def _evaluate(
    folder: RunFolder,
    size: int,
    limit: int | None,
    protocol: Protocol,
    options: Options,
    policy: Policy | None,
    keep_text: bool,
) -> Evaluation:
    chunks = first_raws(folder.chunks(size), limit)
    return RawReader(protocol, options, policy).evaluate(chunks, keep_text)
