"""What all of the `evaluate` metric modules share: batches, options and several processes."""

from __future__ import annotations

import copy
import json
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import datasets
import evaluate

from spanscore.annotation.arrays import as_builtin
from spanscore.annotation.span_records import span_records
from spanscore.annotation.spans import Span
from spanscore.annotation.tags import Tags
from spanscore.errors import InputError, choose
from spanscore.hf.metric_results import METRICS, SPANS, TAGS, TEXTS, TOKENS, MetricSettings
from spanscore.scoring.tag_input import as_rows, as_sentences, check_sizes, intern, with_names

_LOADING_ARGUMENTS = (
    "config_name",
    "keep_in_memory",
    "cache_dir",
    "num_process",
    "process_id",
    "seed",
    "experiment_id",
    "hash",
    "max_concurrent_cache_files",
    "timeout",
)
_STRINGS = datasets.Sequence(datasets.Value("string"))
_SPAN = {
    "start": datasets.Value("int64"),
    "end": datasets.Value("int64"),
    "label": datasets.Value("string"),
}
_FEATURES = {TAGS: _STRINGS, TOKENS: _STRINGS, SPANS: [_SPAN], TEXTS: datasets.Value("string")}


class Metric(evaluate.Metric):
    """Keeps batches in memory as they came, since Arrow would be slow and would coerce them.

    Several processes exchange rows through evaluate's own files, each row as one JSON string.
    """

    NAME: ClassVar[str]

    def __init__(self, **arguments: Any) -> None:
        self.definition = METRICS[self.NAME]
        self._inputs = self.definition.all_inputs
        loading = {name: arguments.pop(name) for name in _LOADING_ARGUMENTS if name in arguments}
        if loading.get("config_name") not in (None, "default"):
            raise InputError(
                f"This metric has no config {loading['config_name']!r}. Pass options by name."
            )
        self.definition.parse(arguments)
        self._options = arguments
        self._batches: dict[str, list[Any]] = {name: [] for name in self._inputs}
        super().__init__(**loading)
        self.info.module_name = self.NAME

    def add(self, *, prediction: Any = None, reference: Any = None, **others: Any) -> None:
        """Add one sentence."""
        # evaluate.combine passes the plural names.
        example = {"predictions": prediction, "references": reference, **others}
        self.add_batch(**{name: None if v is None else [v] for name, v in example.items()})

    def add_batch(self, *, predictions: Any = None, references: Any = None, **others: Any) -> None:
        """Add several sentences."""
        inputs = {"predictions": predictions, "references": references, **others}
        for name in others:
            choose("input", name, self._inputs)
        if missing := [name for name in self.definition.inputs if inputs.get(name) is None]:
            raise InputError(
                f"{self.name} needs {' and '.join(missing)}, with an entry per sentence."
            )
        batch = {
            name: _snapshot(inputs[name], name, kind)
            for name, kind in self._inputs.items()
            if inputs.get(name) is not None
        }
        sizes = {name: _size(batch[name]) for name in sorted(batch, key="references".__ne__)}
        if any(sizes.values()):
            check_sizes(sizes)
        batch = {name: batch.get(name, [None] * sizes["references"]) for name in self._inputs}
        if self.num_process > 1:
            self._share(batch)
        elif any(sizes.values()):
            for name, column in batch.items():
                self._batches[name].append(column)

    def compute(self, *, predictions: Any = None, references: Any = None, **others: Any) -> Any:
        """Score everything that was added, with these sentences if any, and start afresh."""
        inputs = {"predictions": predictions, "references": references}
        inputs |= {name: others.pop(name) for name in self._inputs if name in others}
        for name in ("tokens", "texts"):  # evaluate.combine gives every module the inputs of all
            others.pop(name, None)
        settings = self.definition.parse({**self._options, **others})
        if any(value is not None for value in inputs.values()):
            self.add_batch(**inputs)
        if self.num_process > 1:
            if self.writer is None:
                self._share({name: [] for name in self._inputs})
            return super().compute(settings=settings)
        batches, self._batches = self._batches, {name: [] for name in self._inputs}
        if not batches["references"]:
            raise InputError("There are no sentences to score. Pass some, or call add_batch first.")
        try:
            return self.definition.compute(
                settings, **{name: _joined(parts) for name, parts in batches.items()}
            )
        except InputError:
            # What was added earlier stays, so that the call can be repeated with other options.
            just_added = int(references is not None)
            self._batches = {
                name: parts[: len(parts) - just_added] for name, parts in batches.items()
            }
            raise

    def __len__(self) -> int:
        return int(super().__len__()) + sum(map(_size, self._batches["references"]))

    def _info(self) -> evaluate.MetricInfo:
        summary, _, usage = (type(self).__doc__ or "").partition("\n")
        features = datasets.Features(
            {name: _FEATURES[kind] for name, kind in self.definition.inputs.items()}
        )
        return evaluate.MetricInfo(
            description=summary, citation="", inputs_description=usage, features=features
        )

    def _build_data_dir(self) -> Any:
        # One process writes nothing, so it also works where the cache is read-only.
        return super()._build_data_dir() if self.num_process > 1 else self._data_dir_root

    def _share(self, batch: Mapping[str, Any]) -> None:
        if self.writer is None:
            self.selected_feature_format = datasets.Features(
                dict.fromkeys(batch, datasets.Value("string"))
            )
            self._init_writer()
        rows = {name: c.rows() if isinstance(c, Tags) else c for name, c in batch.items()}
        encode: Callable[[Any], str] = json.JSONEncoder(default=as_builtin).encode
        self.writer.write_batch({name: list(map(encode, column)) for name, column in rows.items()})

    def _compute(self, *, settings: MetricSettings, **inputs: list[str]) -> dict[str, Any]:
        inputs |= {name: self.data[name][:] for name in self.definition.optional}
        return self.definition.compute(
            settings, **{name: list(map(json.loads, rows)) for name, rows in inputs.items()}
        )


def _snapshot(data: Any, side: str, kind: str) -> Any:
    """A copy, because callers reuse their lists and tensors between batches."""
    if kind == TAGS:
        return with_names(intern(data, side))
    if kind == TOKENS:
        return list(map(list, as_rows(data, side, "tokens")))
    rows = as_sentences(data, side, "a text" if kind == TEXTS else "a list of spans")
    return list(rows) if kind == TEXTS else list(map(_spans_as_json, copy.deepcopy(rows)))


def _spans_as_json(row: Any) -> Any:
    """Between processes, a `Span` would go as a triple without its confidence and fragments."""
    if not isinstance(row, (list, tuple)):
        return row
    return [span_records([span])[0] if isinstance(span, Span) else span for span in row]


def _size(column: Any) -> int:
    return column.size if isinstance(column, Tags) else len(column)


def _joined(parts: list[Any]) -> Any:
    return (
        Tags.join(parts) if isinstance(parts[0], Tags) else [row for part in parts for row in part]
    )
