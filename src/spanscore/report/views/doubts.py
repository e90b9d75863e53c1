"""Whatever a reader should know before trusting a run's score."""

from __future__ import annotations

from spanscore.errors import counted
from spanscore.runs.run import Run, run_caveats


def doubts_of(run: Run) -> list[str]:
    data, doubts = run._record.data, list(run.scores.doubts)
    if run._limit:
        doubts.append(f"A limit is set: only the first {counted(run._limit, 'sentence')} count.")
    if data.is_modified:
        doubts.append("The data's files differ from those that its publisher released.")
    if data.is_transformed:
        doubts.append("The test set was transformed, so this is no score on the original.")
    return doubts + [f"{caveat}." for caveat in run_caveats(run)]
