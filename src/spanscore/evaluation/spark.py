"""Counts a Spark DataFrame on its executors. Only one sum of counts comes to the driver."""

from __future__ import annotations

import pickle
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import pyarrow as pa

from spanscore.errors import InputError
from spanscore.evaluation.frames import Columns, count_batches, nothing_counted, summed
from spanscore.evaluation.plan import Plan
from spanscore.scoring.evidence import Evidence

_SCHEMA = "outcome binary"
# How many tasks add up the sums of the step before them.
_REDUCING_TASKS = (8, 1)


def count_on_spark(frame: Any, columns: Columns, plan: Plan) -> Evidence:
    """Bad input travels as a value, because Spark would retry an error and then wrap it."""
    quoted = ["`{}`".format(name.replace("`", "``")) for name in columns.names]
    # Spark cannot map a column with a dot in its name, so the names are put back in each batch.
    selected = frame.select(*quoted).toDF(*(f"column{number}" for number in range(len(quoted))))
    outcomes = selected.mapInArrow(partial(_count_partition, columns, plan), _SCHEMA)
    for tasks in _REDUCING_TASKS:
        outcomes = outcomes.repartition(tasks).mapInArrow(_add_up, _SCHEMA)
    evidence = summed(_opened(row.outcome for row in outcomes.collect()))
    return evidence or nothing_counted(columns, plan)


def _count_partition(columns: Columns, plan: Plan, batches: Iterator[Any]) -> Iterator[Any]:
    try:
        named = (batch.rename_columns(columns.names) for batch in batches)
        yield _as_batch(count_batches(named, columns, plan))
    except InputError as error:
        yield from _ending_with(error, batches)


def _add_up(batches: Iterator[Any]) -> Iterator[Any]:
    try:
        if total := summed(_opened(row.as_py() for batch in batches for row in batch["outcome"])):
            yield _as_batch(total)
    except InputError as error:
        yield from _ending_with(error, batches)


def _ending_with(error: InputError, batches: Iterator[Any]) -> Iterator[Any]:
    for _ in batches:  # Spark expects a task to read all of its input
        pass
    yield _as_batch(error)


def _as_batch(outcome: Evidence | InputError) -> Any:
    return pa.record_batch({"outcome": [pickle.dumps(outcome)]})


def _opened(outcomes: Iterable[bytes]) -> Iterator[Evidence]:
    for outcome in map(pickle.loads, outcomes):
        if isinstance(outcome, InputError):
            raise outcome
        yield outcome
