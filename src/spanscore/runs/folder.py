"""The run folder: everything needed to rescore and report a run, without the data or the model."""

from __future__ import annotations

import hashlib
import json
import platform
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from spanscore._version import __version__
from spanscore.annotation.corpus import Corpus
from spanscore.errors import InputError, listing, quoted, setting, warn
from spanscore.formats.atomic import atomic_path, json_line, write_json
from spanscore.formats.reading import in_chunks
from spanscore.formats.records.json_values import parse_json, read_json_object
from spanscore.formats.replacing import check_replaceable, has_keys, starts_with_marks
from spanscore.formats.text import TextFile
from spanscore.runs.journal import shards_of
from spanscore.runs.predictions import Prediction
from spanscore.runs.probabilities import REFERENCE_PROBABILITIES
from spanscore.runs.record import RunRecord, is_whole_record, without_commit
from spanscore.runs.rows import Probabilities, read_row, stored_rows
from spanscore.scoring.scores import FORMAT

if TYPE_CHECKING:
    from spanscore.evaluation.evaluation import Evaluation

RESULT = "result.json"
PREDICTIONS = "predictions.jsonl"
TRAINING_MENTIONS = "training_mentions.json"
INCOMPLETE = "incomplete.json"
JOURNAL = "incomplete.jsonl"
# In a benchmark folder, above its runs.
SUMMARY = "summary.json"
SETTINGS = "benchmark.json"

_PACKAGES = (
    "numpy",
    "torch",
    "transformers",
    "tokenizers",
    "datasets",
    "accelerate",
    "openai",
    "gliner",
)


class StoredRun(NamedTuple):
    """A finished run. `result` is its result.json, and `record` the run's entry in that."""

    folder: RunFolder
    result: dict[str, Any]
    record: RunRecord


@dataclass(frozen=True)
class RunFolder:
    """A run is finished once `result.json` exists, so that file is written last."""

    path: Path

    @property
    def is_finished(self) -> bool:
        return (self.path / RESULT).is_file()

    @property
    def is_interrupted(self) -> bool:
        return (self.path / INCOMPLETE).exists()

    def check_free(self, overwrite: bool) -> None:
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file. Give {setting('out')} a folder.")
        marks = {RESULT: "run", INCOMPLETE: "identity"}
        ours = {name: has_keys(self.path / name, "format", key) for name, key in marks.items()}
        has_rows = starts_with_marks(self.path / PREDICTIONS, b'"references": [', b'"unplaced": [')
        ours |= dict.fromkeys(
            (PREDICTIONS, TRAINING_MENTIONS, JOURNAL), has_rows or any(ours.values())
        )
        for name, is_ours in ours.items():
            check_replaceable(self.path / name, is_ours)
        is_taken = self.is_finished or (self.path / PREDICTIONS).exists()
        if is_taken and not overwrite and not self.is_interrupted:
            raise self.taken()

    def taken(self) -> InputError:
        return InputError(
            f"{self.path} already holds a run. Choose another folder, or pass "
            f"{setting('overwrite', True)} to replace it."
        )

    @contextmanager
    def writing(
        self, identity: Mapping[str, Any], overwrite: bool, restart: bool, raw_text: bool
    ) -> Iterator[Path]:
        """Hold the folder, and give the journal of the unfinished run with this identity."""
        with locked(self.path):
            self.check_free(overwrite)
            marker, journal = self.path / INCOMPLETE, self.path / JOURNAL
            begun = read_json_object(marker) if marker.exists() else {}
            earlier = begun.get("identity")
            older = {**identity, "model": without_commit(identity["model"])}
            if earlier not in (identity, older) or restart:
                if self.is_finished and not overwrite:
                    raise self.taken()
                saved = [path for path in (journal, *shards_of(journal)) if path.exists()]
                if earlier and not overwrite and any(path.stat().st_size for path in saved):
                    if raw_text and "input" not in begun and earlier["text"] == identity["text"]:
                        raise mixed_inputs(self.path)
                    raise InputError(
                        f"{self.path} holds an unfinished run with another "
                        f"{listing(differing_keys(earlier, identity))}. Finish it with the same "
                        f"command, choose another folder, or pass {setting('overwrite', True)}."
                    )
                for path in saved:
                    path.unlink()
                begun = {"format": FORMAT, "complete": False, "identity": identity}
                write_json(marker, begun | ({"input": "text"} if raw_text else {}))
            yield journal
            for path in (marker, journal, *shards_of(journal)):
                path.unlink(missing_ok=True)

    def write(
        self,
        chunks: Iterable[tuple[Corpus, Sequence[Prediction]]],
        evaluation: Evaluation,
        result: Mapping[str, Any],
        training_mentions: frozenset[str] | None,
    ) -> None:
        labels = RunRecord.from_dict(result["run"]).model_details.get("labels", ())
        with atomic_path(self.path / RESULT) as new_result:
            with atomic_path(self.path / PREDICTIONS) as partial:
                with partial.open("wb") as stream:
                    stream.writelines(map(json_line, stored_rows(chunks, evaluation, labels)))
                # An older result must never stand beside newer predictions.
                (self.path / RESULT).unlink(missing_ok=True)
            if training_mentions is None:
                (self.path / TRAINING_MENTIONS).unlink(missing_ok=True)
            else:
                write_json(self.path / TRAINING_MENTIONS, {"mentions": sorted(training_mentions)})
            write_json(new_result, result)

    def open(self) -> StoredRun:
        if self.is_interrupted and self.is_finished:
            warn(f"A run that was to replace {self.path} is incomplete. This is the earlier run.")
        elif self.is_interrupted:
            raise InputError(
                f"{self.path} is an incomplete run, so it has no score. "
                f"Repeat the command that started it, with this folder as {setting('out')}."
            )
        if not self.is_finished:
            raise InputError(f"{self.path} is not a run folder: it has no {RESULT}.")
        result = read_json_object(self.path / RESULT)
        check_format(result, self.path / RESULT)
        if not is_whole_record(result.get("run")):
            raise InputError(f"{self.path / RESULT} has no whole run record. Run the model again.")
        try:
            return StoredRun(self, result, RunRecord.from_dict(result["run"]))
        except (InputError, TypeError, ValueError, AttributeError) as error:
            raise InputError(
                f"{self.path / RESULT} has a run record that cannot be read: {error} "
                "Copy the folder again, or upgrade spanscore."
            ) from None

    def record(self) -> RunRecord:
        return self.open().record

    def training_mentions(self) -> frozenset[str] | None:
        path = self.path / TRAINING_MENTIONS
        return frozenset(read_json_object(path).get("mentions", ())) if path.exists() else None

    def probabilities(self) -> Probabilities:
        rows = (row for batch in self._rows(self.record().sentences or 0) for _, row in batch)
        return [row.get(REFERENCE_PROBABILITIES) for row in rows]

    def chunks(self, sentences: int) -> Iterator[tuple[Corpus, list[Prediction]]]:
        """The references, and what was predicted for them."""
        path = self.path / PREDICTIONS
        for batch in self._rows(sentences):
            gold, predictions = zip(*(read_row(row, path, n) for n, row in batch), strict=True)
            yield Corpus.from_sentences(str(path), gold), list(predictions)

    def _rows(self, sentences: int) -> Iterator[list[tuple[int, Any]]]:
        path, count = self.path / PREDICTIONS, 0
        for batch in in_chunks(TextFile(path).filled_lines()):
            count += len(batch)
            yield [(number, parse_json(line, str(path), number)) for number, line in batch]
        if count != sentences:
            raise InputError(
                f"{path} has {count:,} sentences, but the run had {sentences:,}. "
                "It was cut short or edited; copy the folder again."
            )


def find_runs(path: Path) -> list[RunFolder]:
    """The run folders at or below a path, finished or not."""
    if not path.is_dir():
        return []
    if (path / RESULT).exists() or (path / INCOMPLETE).exists():
        return [RunFolder(path)]
    found = {file.parent for name in (RESULT, INCOMPLETE) for file in path.rglob(name)}
    return list(map(RunFolder, sorted(found)))


def warn_if_unfinished(folder: Path) -> None:
    """Benchmark cells that never started have no folder, so `find_runs` cannot show them."""
    if not (folder / SETTINGS).is_file():
        return
    if (path := folder / SUMMARY).is_file():
        check_format(summary := read_json_object(path), path)
        if summary.get("complete"):
            return
    warn(f"{folder} is an unfinished benchmark. Repeat its command to run the other cells.")


def mixed_inputs(folder: Path) -> InputError:
    return InputError(
        f"{folder} holds predictions that spanscore 1.0.0 made on raw text, which it first cut at "
        "the references' edges. They cannot be mixed with predictions on the text itself. Choose "
        f"another folder, or for a run pass {setting('overwrite', True)} to start it again."
    )


def check_format(stored: Mapping[str, Any], path: Path) -> None:
    if stored.get("format") != FORMAT:
        raise InputError(
            f"{path} has the format {quoted(stored.get('format'))}, and this version of spanscore "
            f"reads format {FORMAT}. Upgrade spanscore."
        )


def differing_keys(
    first: Mapping[str, Any], second: Mapping[str, Any], link: str = ", now "
) -> list[str]:
    found = []
    for key in {**first, **second}:
        old, new = first.get(key), second.get(key)
        if isinstance(old, dict) and isinstance(new, dict):
            found += [f"{key} {inner}" for inner in differing_keys(old, new, link)]
        elif old != new:
            found.append(f"{key} ({quoted(old, 40)}{link}{quoted(new, 40)})")
    return found


@contextmanager
def locked(folder: Path, timeout: float = 0) -> Iterator[None]:
    """The system releases the lock if the process dies."""
    from filelock import FileLock, Timeout

    folder.mkdir(parents=True, exist_ok=True)
    check_replaceable(folder / ".lock", is_ours=False)  # taking the lock empties the file
    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(timeout=timeout)
    except Timeout:
        raise InputError(
            f"Another process is writing {folder}. Wait for it, or choose another folder."
        ) from None
    try:
        for leftover in folder.glob(f".partial-{'[0-9a-f]' * 8}-*"):
            leftover.unlink(missing_ok=True)
        yield
    finally:
        lock.release()


def digest_of(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def package_versions() -> dict[str, str]:
    import importlib.metadata  # slow, and scoring has no use for it

    versions = {"spanscore": __version__, "python": platform.python_version()}
    for name in _PACKAGES:
        with suppress(importlib.metadata.PackageNotFoundError):
            versions[name] = importlib.metadata.version(name)
    return versions
