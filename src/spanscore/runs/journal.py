"""Raw predictions, saved as they arrive, so that an interrupted run loses and repeats nothing."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from spanscore.formats.atomic import json_line


class Journal:
    """A JSON Lines file of records with an `index`. Memory holds only where each one starts."""

    def __init__(self, path: Path, size: int) -> None:
        self._file = path.open("a+b")
        self._starts = np.full(size, -1, np.int64)
        self._file.seek(0)
        self._end = 0
        for line in self._file:
            try:
                if not line.endswith(b"\n"):
                    break
                self._starts[json.loads(line)["index"]] = self._end
            except (ValueError, LookupError, TypeError):
                break  # the process died while writing; predict the rest again
            self._end += len(line)
        self._file.truncate(self._end)

    def close(self) -> None:
        self._file.close()

    @property
    def done(self) -> int:
        return int(np.count_nonzero(self._starts >= 0))

    def missing(self, first: int, stop: int) -> list[int]:
        return list((first + np.flatnonzero(self._starts[first:stop] < 0)).tolist())

    def add(self, index: int, prediction: Mapping[str, Any]) -> None:
        line = json_line({"index": index, **prediction})
        self._file.write(line)
        self._file.flush()
        self._starts[index] = self._end
        self._end += len(line)

    def read(self, first: int, stop: int) -> list[dict[str, Any]]:
        records = []
        for start in self._starts[first:stop].tolist():
            self._file.seek(start)
            records.append(json.loads(self._file.readline()))
            del records[-1]["index"]
        return records
