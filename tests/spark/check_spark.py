"""`score_frame` on Spark in local mode. `make test-spark` runs this, since it needs Java."""

import os
import re
import sys

import pytest
from support.frames import tagged_table
from support.samples import ROOT, counts

import spanscore
from spanscore import InputError, SpanscoreWarning, score_frame

TAGS = "key string, gold array<string>, old array<string>"


@pytest.fixture(scope="module")
def spark():
    from pyspark.sql import SparkSession

    os.environ |= {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.sql.execution.arrow.maxRecordsPerBatch": "100",
    }
    session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    yield session
    session.stop()


def whole(scores):
    return scores.to_dict(), spanscore.confidence_intervals(scores, resamples=50).to_dict()


def apart(spark, rows):
    """Each row in a partition of its own."""
    return spark.createDataFrame(spark.sparkContext.parallelize(rows, len(rows)), TAGS)


@pytest.mark.parametrize("keys", [{}, {"id": "key", "by": "genre"}, {"document": "doc"}], ids=repr)
def test_the_result_is_that_of_one_table_however_it_is_cut(spark, keys):
    table = tagged_table(1000)
    frame = spark.createDataFrame(
        table.to_pandas().map(lambda v: getattr(v, "tolist", lambda: v)())
    )
    expected = whole(score_frame(table, "gold", "old", **keys))
    for cut in (frame.coalesce(1), frame.repartition(5, "genre"), frame.repartition(7)):
        assert whole(score_frame(cut, "gold", "old", **keys)) == expected


def test_the_scheme_is_decided_for_the_whole(spark):
    """Alone, the second row would pass for IOB2, and its prediction would be kept."""
    rows = [("a", ["S-PER"], ["S-PER"]), ("b", ["B-LOC", "E-LOC"], ["B-LOC", "I-LOC"])]
    scores = score_frame(apart(spark, rows), "gold", "old", repair="discard")
    assert (counts(scores), "scheme:IOBES" in scores.signature) == ((1, 0, 1), True)


def test_a_bad_row_gives_our_error_with_its_id(spark):
    rows = [("a", ["O"], ["O"]), ("b", ["O", "O"], ["O"])]
    with pytest.raises(InputError, match="the row with key 'b': 1 given"):
        score_frame(apart(spark, rows), "gold", "old", id="key")
    with pytest.raises(InputError, match="counted more than once"):
        score_frame(apart(spark, rows[:1] * 2), "gold", "old", id="key")


def test_doubts_are_about_the_whole(spark):
    rows = [("a", ["B-PER"], ["O"]), ("b", ["O"], ["B-person"])]
    with pytest.warns(SpanscoreWarning, match="count as different") as heard:
        scores = score_frame(apart(spark, rows), "gold", "old")
    assert len(scores.doubts) == len([w for w in heard if w.category is SpanscoreWarning]) == 1
    with pytest.warns(SpanscoreWarning, match="no rows"):
        assert counts(score_frame(apart(spark, rows).limit(0), "gold", "old")) == (0, 0, 0)


def test_columns_of_spans_and_of_ids(spark):
    span = "array<struct<start: int, end: int, label: string>>"
    rows = [([(0, 2, "PER")], [(0, 2, "PER"), (3, 4, "PER")], [1, 0], [1, 1]), ([], [], [0], [0])]
    frame = spark.createDataFrame(rows, f"`a.b` {span}, c {span}, d array<int>, e array<int>")
    assert counts(score_frame(frame, "a.b", "c")) == (1, 1, 0)
    assert counts(score_frame(frame, "d", "e", labels=["O", "B-PER"])) == (1, 1, 0)


def test_the_example_in_the_guide(spark):
    guide = (ROOT / "docs/guides/scale.md").read_text().partition("### How long")[0]
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", guide, re.DOTALL)), names)
    assert counts(names["on_spark"]) == (1750, 0, 250)
