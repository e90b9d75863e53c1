"""`score_frame` on Arrow and on Spark."""

import os
import sys
import tempfile
import tracemalloc
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import parquet

import spanscore
from timings.measuring import COPIES, Data, Row, best_time

_SHARDS = 100  # of a million tokens each


def arrow(data: Data) -> Iterator[Row]:
    from seqeval.metrics import f1_score

    gold, predicted = data.column(0, copies=COPIES), data.column(1, copies=COPIES)
    table, peer = _table(gold, predicted), best_time(lambda: f1_score(gold, predicted), 2)
    for name, key in (("score_frame on Arrow", None), ("the same, with ids", "id")):
        ours = best_time(partial(_scored, table, key), 7)
        yield name, ours, "seqeval f1_score on lists", peer


def spark(data: Data) -> Iterator[Row]:
    from pyspark.sql import SparkSession

    os.environ |= {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    settings = {"spark.driver.host": "127.0.0.1", "spark.ui.enabled": "false"}
    settings |= {"spark.ui.showConsoleProgress": "false"}
    session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    table = _table(data.column(0, copies=COPIES), data.column(1, copies=COPIES))

    def measured(frame: Any) -> tuple[float, str]:
        seconds = best_time(partial(_scored, frame, "id"), 2)
        tracemalloc.start()
        _scored(frame, "id")
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return seconds, f"driver {peak / 2**20:.1f} MiB"

    with tempfile.TemporaryDirectory() as scratch:
        paths = [str(Path(scratch, f"{shard}.parquet")) for shard in range(_SHARDS)]
        for shard, path in enumerate(paths):
            ids = pa.array(np.arange(len(table)) + shard * len(table))
            parquet.write_table(table.set_column(0, "id", ids), path)
        small, small_memory = measured(session.read.parquet(*paths[: _SHARDS // 10]))
        ours, memory = measured(session.read.parquet(*paths))
        peer = best_time(partial(_seqeval_in_udf, session.read.parquet(*paths[:10])), 1)
    session.stop()
    task = f"score_frame on Spark, 100 million tokens ({memory})"
    yield task, ours, "seqeval in a UDF (ten times 10 million)", peer * _SHARDS / 10
    yield task, ours, f"ten times 10 million ({small_memory})", 10 * small


def _table(gold: Any, predicted: Any) -> Any:
    ids = np.arange(len(gold))
    return pa.table({"id": ids, "references": gold, "predictions": predicted})


def _scored(frame: Any, key: str | None) -> object:
    return spanscore.score_frame(frame, id=key).to_dict()


def _seqeval_in_udf(frame: Any) -> object:
    """The least that gives F1: one call for each Arrow batch, and no result per type."""

    def scored(batches: Iterator[Any]) -> Iterator[Any]:
        from seqeval.metrics import f1_score

        for batch in batches:
            sides = batch["references"].to_pylist(), batch["predictions"].to_pylist()
            yield pa.record_batch({"f1": [f1_score(*sides)]})

    return frame.select("references", "predictions").mapInArrow(scored, "f1 double").collect()


PARTS = (arrow, spark)
