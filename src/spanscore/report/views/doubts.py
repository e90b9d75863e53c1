"""Whatever a reader should know before trusting a run's score."""

from __future__ import annotations

from collections.abc import Sequence

from spanscore.errors import counted
from spanscore.runs.run import Run, limit_of, record_of, run_caveats


def doubts_of(run: Run, other_seeds: Sequence[Run]) -> list[str]:
    warnings = (doubt for own in (run, *other_seeds) for doubt in own.scores.doubts)
    data, doubts = record_of(run).data, list(dict.fromkeys(warnings))
    if limit_of(run):
        doubts.append(f"A limit is set: only the first {counted(limit_of(run), 'sentence')} count.")
    if data.is_modified:
        doubts.append("The data's files differ from those that its publisher released.")
    if data.is_transformed:
        doubts.append("The test set was transformed, so this is no score on the original.")
    return doubts + [f"{caveat}." for caveat in run_caveats(run)]
