"""`score_frame`: scores the columns of a pandas, Arrow or Spark frame."""

from __future__ import annotations

import sys
from functools import partial
from typing import TYPE_CHECKING

from spanscore.errors import InputError, setting
from spanscore.evaluation.frames import Columns, score_in_parts, score_whole
from spanscore.evaluation.plan import ScoringSettings, resolve
from spanscore.protocols.protocol import ProtocolChoice
from spanscore.scoring.options import Options
from spanscore.scoring.scores import Scores
from spanscore.settings import takes

if TYPE_CHECKING:
    import pandas
    import pyarrow
    import pyspark.sql

    from spanscore._keywords import ScoreKeywords, Unpack


@takes(Options.group(), ProtocolChoice.group())
def score_frame(
    frame: pandas.DataFrame | pyarrow.Table | pyspark.sql.DataFrame,
    references: str = "references",
    predictions: str = "predictions",
    *,
    id: str | None = None,
    document: str | None = None,
    by: str | None = None,
    tokens: str | None = None,
    texts: str | None = None,
    **options: Unpack[ScoreKeywords],
) -> Scores:
    """Score two columns of a frame that has a row per sentence.

    The result does not depend on the order of the rows or on how they are partitioned, and its
    size does not grow with their number. The results of a table's parts add up to its own.

    Args:
        frame: A pandas frame, an Arrow table or a Spark DataFrame. Spark's executors do the
            counting, so they need spanscore installed.
        references: The column with each row's list of tags or spans.
        predictions: The same for the predictions.
        id: A column with a unique value per row. It names a bad row, reveals rows that are counted
            twice, and makes intervals and tests as sharp as those of `score`.
        document: A column that groups rows into documents, which are then resampled whole.
        by: A column to slice the result by.
        tokens: The column of tokens, which string matches need.
        texts: The column of the texts that character spans count.

    Returns:
        The scores, overall, per type and per slice.

    Example:
        >>> import pandas
        >>> frame = pandas.DataFrame(
        ...     {"key": [1, 2], "gold": [["B-PER"], ["B-LOC"]], "model": [["B-PER"], ["O"]]}
        ... )
        >>> spanscore.score_frame(frame, references="gold", predictions="model", id="key").recall
        0.5
    """
    columns = Columns(references, predictions, id, document, by, tokens, texts)
    plan = resolve(ScoringSettings.parse(options))
    if plan.protocol.removes_spaces:
        raise InputError(
            f"{setting('protocol', plan.protocol.name)} averages over the tags of the whole data, "
            "so it cannot be counted in parts. Pass the columns to score."
        )
    if hasattr(frame, "mapInArrow"):
        from spanscore.evaluation.spark import count_on_spark

        columns.check_among(frame.columns)
        return score_in_parts(partial(count_on_spark, frame, columns), plan)
    if _is_instance(frame, "datasets", "Dataset"):
        frame = frame.with_format("arrow")[:]
    if _is_instance(frame, "pyarrow", "Table", "RecordBatch"):
        columns.check_among(frame.column_names)
    elif _is_instance(frame, "pandas", "DataFrame"):
        columns.check_among(frame.columns)
    else:
        raise InputError(
            "frame must be a pandas frame, an Arrow table or a Spark DataFrame, not "
            f"{type(frame).__name__}. Convert it, or score each of its parts and add the results."
        )
    return score_whole(frame, columns, plan)


def _is_instance(value: object, library: str, *classes: str) -> bool:
    """Without importing the library, which its caller has done if the value is from there."""
    module = sys.modules.get(library)
    return module is not None and any(isinstance(value, getattr(module, n)) for n in classes)
