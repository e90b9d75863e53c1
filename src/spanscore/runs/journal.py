"""Predictions, saved as they arrive, so that an interrupted run loses and repeats nothing."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from spanscore.formats.atomic import json_line

# Beside its prediction, a line has the time since the line before, and that of each request.
SECONDS, LATENCIES = "seconds", "latencies"


class Journal:
    """A JSON Lines file of records with an `index`. Memory holds only where each one starts.

    `seconds` is the time that `timed` of them took. Earlier releases noted none.
    """

    def __init__(self, path: Path, size: int) -> None:
        self.path, self._file = path, path.open("a+b")
        self._starts, self._end = np.full(size, -1, np.int64), 0
        self.seconds, self.timed = 0.0, 0
        self.latencies: list[float] = []
        self._file.seek(0)
        for record, length in _records(self._file, size):
            self._note(record, length)
        self._file.truncate(self._end)

    def close(self) -> None:
        self._file.close()

    @property
    def done(self) -> int:
        return int(np.count_nonzero(self._starts >= 0))

    def missing(self, first: int, stop: int) -> list[int]:
        return list((first + np.flatnonzero(self._starts[first:stop] < 0)).tolist())

    def add(self, index: int, prediction: Mapping[str, Any]) -> None:
        line = json_line(record := {"index": index, **prediction})
        self._file.write(line)
        self._file.flush()
        self._note(record, len(line))

    def take_in(self, job: str) -> None:
        """Adds what the other processes had saved when this job was interrupted."""
        for path in shards_of(self.path, job):
            with path.open("rb") as shard:
                for record, _ in _records(shard, len(self._starts)):
                    if self._starts[record["index"]] < 0:  # it ran while this process did
                        self.add(record["index"], {**record, SECONDS: 0.0})
            path.unlink()

    def read(self, first: int, stop: int) -> list[dict[str, Any]]:
        records = []
        for start in self._starts[first:stop].tolist():
            self._file.seek(start)
            records.append(json.loads(self._file.readline()))
        return records

    def _note(self, record: Mapping[str, Any], length: int) -> None:
        self._starts[record["index"]] = self._end
        self._end += length
        self.seconds += record.get(SECONDS, 0.0)
        self.timed += SECONDS in record
        self.latencies += record.get(LATENCIES, ())


def shard_of(journal: Path, job: str, rank: int) -> Path:
    """Where a further process saves its predictions. `job` tells one identity from another."""
    return journal.with_stem(f"{journal.stem}-{job}-{rank}")


def shards_of(journal: Path, job: str = "[0-9a-f]" * 16) -> list[Path]:
    return sorted(journal.parent.glob(f"{journal.stem}-{job}-*{journal.suffix}"))


def _records(file: BinaryIO, size: int) -> Iterator[tuple[dict[str, Any], int]]:
    """Each with its length in bytes, up to where a process died while it wrote."""
    for line in file:
        try:
            record = json.loads(line)
            if not line.endswith(b"\n") or record["index"] not in range(size):
                return
        except (ValueError, LookupError, TypeError):
            return
        yield record, len(line)
