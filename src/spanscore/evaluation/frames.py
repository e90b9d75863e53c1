"""Counts the columns of a data frame, whole or a batch at a time, into groups of sentences."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spanscore.annotation.arrays import Array, offsets_of
from spanscore.annotation.decoding import SPANS, Decoding
from spanscore.errors import InputError, choose, collecting, quoted, setting, silence
from spanscore.evaluation.checks import check_counts
from spanscore.evaluation.evaluation import Evaluation, evaluate
from spanscore.evaluation.lists import load_lists
from spanscore.evaluation.paired import Paired
from spanscore.evaluation.plan import Plan
from spanscore.formats.records.parquet import schema_label_names
from spanscore.scoring.doubts import noting
from spanscore.scoring.evidence import Evidence
from spanscore.scoring.groups import Groups
from spanscore.scoring.options import parse_labels
from spanscore.scoring.scores import Scores, evidence_of
from spanscore.scoring.signature import mix
from spanscore.scoring.slices import slice_name
from spanscore.scoring.tag_input import holds_tags, intern

# Anything that gives a column by its name: a pandas frame, or an Arrow table or batch.
Batch = Any

_BATCHES_PER_SUM = 16
_SIDES = ("references", "predictions")


@dataclass(frozen=True)
class Columns:
    """The name of the column that plays each part."""

    references: str
    predictions: str
    id: str | None = None
    document: str | None = None
    by: str | None = None
    tokens: str | None = None
    texts: str | None = None

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for name in vars(self).values() if name is not None))

    def check_among(self, known: Iterable[str]) -> None:
        names = [name for name in known if isinstance(name, str)]
        for part, name in vars(self).items():
            if name is not None and names.count(choose("column", name, names, part)) > 1:
                raise InputError(f"The frame has several columns called {name!r}. Rename them.")


def score_whole(frame: Batch, columns: Columns, plan: Plan) -> Scores:
    if not len(frame):
        return Scores(nothing_counted(columns, plan))
    with _naming_rows(frame, columns, is_whole=True):
        with collecting() as doubts:
            paired = _paired(frame, columns, plan)
        evaluation = evaluate(paired, plan, doubts)
    return Scores(_in_groups(evaluation, frame, columns))


def count_batches(batches: Iterable[Batch], columns: Columns, plan: Plan) -> Evidence:
    """Without the checks, which are about the whole."""

    def counted(batch: Batch) -> Evidence:
        with silence(), _naming_rows(batch, columns, is_whole=False):
            evaluation = Evaluation.of(_paired(batch, columns, plan), plan.protocol, plan.options)
            return _in_groups(evaluation, batch, columns)

    parts = (counted(batch) for batch in batches if len(batch))
    return summed(parts) or nothing_counted(columns, plan)


def summed(parts: Iterable[Evidence]) -> Evidence | None:
    held: list[Evidence] = []
    for part in parts:
        held.append(part)
        if len(held) > _BATCHES_PER_SUM:
            held = [Evidence.join(held)]
    return Evidence.join(held) if held else None


def score_in_parts(count: Callable[[Plan], Evidence], plan: Plan) -> Scores:
    """`count` goes through all of the data under a plan.

    One batch may lack the letters that tell a scheme. Where the scheme matters and is not named,
    a first pass finds it for the whole.
    """
    options = plan.options
    is_strict = (options.repair, options.repair_references) != ("conlleval", "conlleval")
    is_unnamed = "auto" in (options.scheme, options.scheme_references)
    if is_unnamed and (is_strict or plan.protocol.shows):
        lenient = plan.given.stating(repair="conlleval", repair_references="conlleval")
        found = count(replace(plan, given=lenient))
        sides = {"scheme_references": found.references, "scheme": found.predictions}
        schemes = {name: side.scheme for name, side in sides.items() if side.scheme != SPANS}
        evidence = count(replace(plan, given=plan.given.stating(**schemes)))
        evidence = replace(
            evidence,
            options=options,
            references=replace(evidence.references, detected=found.references.detected),
            predictions=replace(evidence.predictions, detected=found.predictions.detected),
        )
    else:
        evidence = count(plan)
    scores = Scores(evidence)
    with collecting() as doubts:
        check_counts(scores, plan)
    return noting(scores, doubts)


def nothing_counted(columns: Columns, plan: Plan) -> Evidence:
    """What an empty part adds to a sum: its settings."""
    with silence():
        paired = load_lists([["O"]], [["O"]], plan, tokens=[["."]])
        evidence = evidence_of(Evaluation.of(paired, plan.protocol, plan.options).scores)
    unread, none = Decoding(SPANS, frozenset()), np.zeros(0, np.uint64)
    return evidence.with_counts(
        lambda counts: replace(counts, size=0),
        digests=none,
        references=unread,
        predictions=unread,
        tokens=0,
        equal_tags=0,
        groups=Groups.of_sentences(_unit(columns), none, None),
    )


def _paired(batch: Batch, columns: Columns, plan: Plan) -> Paired:
    gold, predicted = (_side(batch, side, getattr(columns, side)) for side in _SIDES)
    tokens, texts = (name and batch[name] for name in (columns.tokens, columns.texts))
    return load_lists(gold, predicted, plan, tokens, texts)


def _side(batch: Batch, side: str, name: str) -> Any:
    labels = _class_labels(batch, name)
    if not (labels and holds_tags(batch[name], side)):
        return batch[name]
    return replace(intern(batch[name], side), column_labels=parse_labels("labels", labels))


def _class_labels(batch: Batch, column: str) -> dict[int, str]:
    """The names of a column's ids, which `datasets` keeps in an Arrow schema."""
    is_arrow = isinstance(batch, (pa.Table, pa.RecordBatch))
    return dict(enumerate(schema_label_names(batch.schema).get(column, ()))) if is_arrow else {}


@contextmanager
def _naming_rows(batch: Batch, columns: Columns, is_whole: bool) -> Iterator[None]:
    """The engine counts sentences, which tells nobody where a row of a frame is."""

    def row(found: re.Match[str]) -> str:
        index = int(found[1])
        names = [name for name in (columns.document, columns.id) if name]
        values = [f"{name} {quoted(_arrow(batch[name])[index].as_py())}" for name in names]
        if columns.id:
            return f"the row with {' and '.join(values)}"
        place = f"row {index}" if is_whole else f"a row (pass {setting('id')} to know which)"
        return " of ".join([place, *values])

    try:
        yield
    except InputError as error:
        raise InputError(re.sub(r"\bsentence (\d+)", row, str(error), count=1)) from None


def _unit(columns: Columns) -> str:
    if columns.document:
        return "documents"
    return "sentences" if columns.id else "sets of rows with equal references"


def _in_groups(evaluation: Evaluation, batch: Batch, columns: Columns) -> Evidence:
    """Nothing that decides a row's group may depend on its predictions, or on its place."""
    evidence, ids = evidence_of(evaluation.scores), None
    if columns.id:
        if (column := _keys(batch[columns.id])).null_count:
            raise InputError(f"Some rows have no {columns.id!r}. Give each row an id of its own.")
        keys = ids = hashes_of(column)
    else:
        keys = mix(evidence.digests + np.diff(evaluation.gold.offsets).astype(np.uint64))
        if name := columns.texts or columns.tokens:
            keys = keys + hashes_of(_arrow(batch[name]))
    if columns.document:
        documents = _keys(batch[columns.document])
        hashes, is_known = mix(hashes_of(documents)), np.asarray(documents.is_valid())
        ids = None if ids is None else ids + hashes
        keys = np.where(is_known, hashes, keys)  # a row without a document is one by itself
    digests = mix(evidence.digests + mix(keys if ids is None else keys + mix(ids)))
    groups = Groups.of_sentences(_unit(columns), keys, ids)
    evidence = replace(evidence, digests=digests, groups=groups)
    if not columns.by:
        return evidence.merged()
    coded = _keys(batch[columns.by]).dictionary_encode(null_encoding="encode")
    labels = _class_labels(batch, columns.by)
    names = [slice_name(labels.get(value, value)) for value in coded.dictionary.to_pylist()]
    return evidence.merged((columns.by, names, np.asarray(coded.indices)))


def _arrow(column: Any) -> Any:
    """One Arrow array, in which a pandas column of mixed or special kinds has become text."""
    if not isinstance(column, (pa.Array, pa.ChunkedArray)):
        column = _from_pandas(column)
    column = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    return column.dictionary_decode() if pa.types.is_dictionary(column.type) else column


def _from_pandas(column: Any) -> Any:
    with suppress(pa.ArrowException, OverflowError):
        converted = pa.array(column, from_pandas=True)
        if "extension<pandas." not in str(converted.type):  # periods and intervals
            return converted
    return pa.array(column.map(str, na_action="ignore"), from_pandas=True)


def _keys(column: Any) -> Any:
    """Ids, documents or slices as flat values. Lists, structs and UUIDs become text."""
    column = _arrow(column)
    if pa.types.is_floating(column.type):  # as pandas holds whole numbers beside gaps
        with suppress(pa.ArrowInvalid):
            return column.cast(pa.int64())
    if pa.types.is_nested(column.type) or isinstance(column.type, pa.BaseExtensionType):
        values = column.to_pylist()
        return pa.array([None if value is None else str(value) for value in values], pa.string())
    return column


def hashes_of(column: Any) -> Array:
    """Of each value's text, so that every library's type for it gives the same hash.

    Results in stored states are added and compared by these, so they must never change.
    """
    if hasattr(column, "value_lengths") and hasattr(column, "flatten"):  # a row's tokens
        column = pc.binary_join(column.cast(pa.list_(pa.string())), " ")
    if not (pa.types.is_binary(column.type) or pa.types.is_fixed_size_binary(column.type)):
        column = column.cast(pa.large_string())
    column = column.cast(pa.large_binary()).fill_null(b"")
    _, offset_buffer, data = column.buffers()
    edges = np.frombuffer(offset_buffer, np.int64)[column.offset :][: len(column) + 1]
    lengths = np.diff(edges)
    values = np.frombuffer(data or b"", np.uint8)[edges[0] : edges[-1]]
    offsets = offsets_of(lengths)
    weights = mix(np.arange(1, lengths.max() + 2, dtype=np.uint64))
    terms = weights[np.arange(len(values)) - np.repeat(offsets[:-1], lengths)] * values
    sums = np.append(np.uint64(0), np.cumsum(terms))
    return mix(np.diff(sums[offsets]) + lengths.astype(np.uint64))
