"""A report is sent to other people, so it names files and folders without their local paths."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from spanscore.corpora.catalogue import is_catalogued
from spanscore.runs.folder import PREDICTIONS
from spanscore.runs.run import Run, evaluation_of, record_of
from spanscore.tables import Table

_HUB_NAME = re.compile(r"\w[\w.-]*/[\w.-]+")
_FOLDERS = re.compile(r"""(?<![^\s'"(])(?:[A-Z]:)?[/\\](?:[^\s/\\]+[/\\])+""")
_SEPARATOR = re.compile(r"[/\\]")


class PublicNames:
    def __init__(self, runs: Sequence[Run]) -> None:
        models = (run.model for run in runs if not _HUB_NAME.fullmatch(run.model))
        datasets = (
            run.dataset
            for run in runs
            if not (is_catalogued(run.dataset) or run.dataset.startswith("hf:"))
        )
        folders = (str(run.folder) for run in runs if run.folder)
        files = (path for run in runs for path in _files_of(run))
        self._models, self._datasets = last_parts(models), last_parts(datasets)
        self._all = last_parts(files) | last_parts(folders) | self._models | self._datasets
        paths = sorted(filter(_SEPARATOR.search, self._all), key=len, reverse=True)
        self._pattern = re.compile("|".join(map(re.escape, paths)) or "(?!)")

    def run(self, run: Run) -> Run:
        record = record_of(run)
        data = replace(record.data, name=self._datasets.get(run.dataset, run.dataset))
        record = replace(record, model=self._models.get(run.model, run.model), data=data)
        return replace(run, record=record.to_dict())

    def inputs(self, run: Run) -> list[str]:
        """What to name in a command that scores the run again."""
        if run.folder:
            return [self.text(str(run.folder))]
        gold, predicted = _files_of(run)
        return [run.dataset] if gold == predicted else [run.dataset, self.text(predicted)]

    def text(self, message: str) -> str:
        return self._pattern.sub(lambda found: self._all[found[0]], message)

    def warning(self, message: str) -> str:
        """It may be about a file that is no part of any run."""
        return _FOLDERS.sub("", self.text(message))

    def table(self, table: Table) -> Table:
        """Its title, its notes and the names of its rows."""
        rows, totals = (
            [[self.text(str(name)), *cells] for name, *cells in part]
            for part in (table.rows, table.totals)
        )
        notes = list(map(self.text, table.notes))
        return Table(table.columns, rows, totals, self.text(table.title), notes)


def _files_of(run: Run) -> list[str]:
    if run.folder:  # its text is loaded only if it is shown
        return [str(run.folder / PREDICTIONS)]
    return [evaluation_of(run).gold.source, evaluation_of(run).predicted.source]


def last_parts(paths: Iterable[str]) -> dict[str, str]:
    """For each path, as little of its end as tells it from the others."""
    parts = {path: _SEPARATOR.split(path.rstrip("/\\")) for path in paths}
    names: dict[str, str] = {}
    for size in range(1, max(map(len, parts.values()), default=0) + 1):
        ends = {path: "/".join(steps[-size:]) for path, steps in parts.items()}
        uses = Counter(ends.values())
        names = {path: end for path, end in ends.items() if end and uses[end] == 1} | names
    return {path: names.get(path, path) for path in parts}
