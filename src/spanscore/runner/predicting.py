"""Asks a system for the sentences that a run's journal lacks, in one process or several."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from typing import Any, cast

from spanscore.annotation.corpus import Corpus
from spanscore.errors import IncompleteRunError, collecting, counted, warn
from spanscore.generated.replies import Reply
from spanscore.runs.journal import LATENCIES, SECONDS, Journal, shard_of
from spanscore.runs.predictions import Failure, Prediction, TextTags, TokenTags, to_row
from spanscore.systems.predictor import Predictor
from spanscore.systems.processes import Processes
from spanscore.tagging.inputs import Sentences, sentences_of

_PROBES = 16  # of the longest sentences, and as many again from all over the data

Entry = tuple[int, dict[str, Any]]


@dataclass
class Predicting:
    """Every process predicts its share, and saves it as it goes. The main one has the `journal`.

    `job` is a digest of the run's identity. `advance` hears of each sentence that is done.
    """

    predictor: Predictor
    processes: Processes
    journal: Journal | None
    job: str
    advance: Callable[[int], object]
    _failures: Counter[str] = field(default_factory=Counter)
    _last_saved: float = 0.0

    def fill(self, chunks: Iterable[Corpus], size: int) -> None:
        journal, processes = self.journal, self.processes
        main_path = processes.gather(journal and journal.path)[0]
        with ExitStack() as stack:
            saved = journal
            if not journal and main_path and main_path.exists():  # or it is on another machine
                path = shard_of(main_path, self.job, processes.rank)
                saved = stack.enter_context(closing(Journal(path, size)))
            first = 0
            for chunk in chunks:
                self._fill_chunk(sentences_of(chunk), first, saved)
                first += len(chunk)
        if failures := sum(processes.gather(self._failures), Counter[str]()):
            raise IncompleteRunError(
                f"{counted(failures.total(), 'request')} failed: {failures.most_common(1)[0][0]}."
            )

    def _fill_chunk(self, sentences: Sentences, first: int, saved: Journal | None) -> None:
        journal, processes = self.journal, self.processes
        todo = processes.gather(journal.missing(first, first + len(sentences)) if journal else [])
        share, for_main = processes.share(todo[0]), []
        self._last_saved = time.perf_counter()
        with collecting() as doubts:
            for entry in self._entries([sentences[index - first] for index in share], share):
                if saved:
                    self._save(saved, *entry)
                if not journal:
                    for_main.append(entry)
        for entries, their_doubts in processes.gather((for_main, doubts))[1:]:
            if journal:
                for entry in entries:
                    self._save(journal, *entry)
                for doubt in their_doubts:
                    warn(doubt)

    def _entries(self, sentences: Sentences, indices: Sequence[int]) -> Iterator[Entry]:
        for position, prediction in self.predictor.predict(sentences) if sentences else ():
            if isinstance(prediction, Failure):
                self._failures[prediction.reason] += 1
            elif isinstance(prediction, Reply) and prediction.latencies:
                yield indices[position], to_row(prediction) | {LATENCIES: prediction.latencies}
            else:
                yield indices[position], to_row(prediction)

    def _save(self, journal: Journal, index: int, row: dict[str, Any]) -> None:
        before, self._last_saved = self._last_saved, time.perf_counter()
        journal.add(index, row | {SECONDS: round(self._last_saved - before, 7)})
        self.advance(1)


def probe(predictor: Predictor, corpus: Corpus) -> dict[str, object]:
    """What a system makes of a few sentences. It tells apart two that have no identity."""
    sentences = sentences_of(corpus)
    longest = sorted(range(len(sentences)), key=lambda index: -len(sentences[index]))[:_PROBES]
    spread = range(0, len(sentences), len(sentences) // _PROBES + 1)
    chosen = sorted({*longest, *spread})
    return {
        f"the prediction for sentence {chosen[position]}": _without_confidences(prediction)
        for position, prediction in predictor.predict([sentences[index] for index in chosen])
    }


def _without_confidences(prediction: Any) -> Sequence[object]:
    """Two GPUs need not agree in the last digits."""
    is_tagged = isinstance(prediction, (TokenTags, TextTags))
    return list(prediction.tags) if is_tagged else sorted(map(tuple, prediction.spans))


def predict_all(predictor: Predictor, corpus: Corpus, processes: Processes) -> list[Prediction]:
    """In order and without a journal, for a system whose predictions cannot fail."""
    sentences = sentences_of(corpus)
    indices = processes.share(range(len(sentences)))
    share = {indices[n]: answer for n, answer in predictor.predict(processes.share(sentences))}
    found = {index: answer for part in processes.gather(share) for index, answer in part.items()}
    return [cast(Prediction, found[index]) for index in range(len(corpus))]
