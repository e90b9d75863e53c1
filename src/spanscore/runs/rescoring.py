"""Scores a run folder again, from its raw predictions. It never needs a model."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from spanscore.annotation.corpus import Corpus
from spanscore.errors import InputError, warn
from spanscore.generated.policy import Policy
from spanscore.protocols.evaluation import Evaluation
from spanscore.protocols.predictions import Raw, RawReader
from spanscore.protocols.protocol import Protocol
from spanscore.protocols.settings import SCORING, ScoringSettings
from spanscore.runs.folder import RunFolder, find_runs, warn_if_unfinished
from spanscore.runs.record import RunRecord
from spanscore.runs.run import Run, combine, is_one_system
from spanscore.scoring.options import Options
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
    protocol, options = choice.find(), scoring.options.over(record.options)
    policy = scoring.policy.over_outputs(record.policy, folder.path)

    evaluate = partial(_evaluate, folder, size, limit, protocol, protocol.options(options), policy)
    evaluation, described = evaluate(keep_text).checked(), stored["run"]
    if scoring.is_stated or limit:
        described = replace(
            record,
            data=replace(record.data, limit=limit or record.data.limit),
            scoring=protocol.as_choice(),
            options=options,
            policy=policy,
            shared_types=None,
        ).to_dict()
    elif evaluation.scores.to_dict()["micro"] != stored.get("micro"):
        warn(f"{folder.path} now scores differently from its result.json. Was it edited?")
    return Run(
        evaluation.scores,
        described,
        folder.path,
        documents=evaluation.gold.documents,
        _load_evaluation=partial(replace, evaluation) if keep_text else partial(evaluate, True),
        _training_mentions=training_mentions or folder.training_mentions(),
    )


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
