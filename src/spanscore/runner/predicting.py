"""Asks a system for the sentences that a run's journal lacks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import cast

from spanscore.annotation.corpus import Corpus
from spanscore.errors import IncompleteRunError, counted
from spanscore.runs.journal import Journal
from spanscore.runs.predictions import (
    Failure,
    Prediction,
    to_row,
)
from spanscore.systems.predictor import Predictor
from spanscore.systems.processes import Processes
from spanscore.tagging.inputs import sentences_of


def predict_missing(
    predictor: Predictor,
    chunks: Iterable[Corpus],
    journals: Sequence[Journal],
    processes: Processes,
    advance: Callable[[int], object],
) -> None:
    """Every process calls this, and only the main one has a journal."""
    failures: Counter[str] = Counter()
    first = 0
    for chunk in chunks:
        stop, tokens = first + len(chunk), sentences_of(chunk)
        todo = processes.gather(journals[0].missing(first, stop) if journals else [])[0]
        sentences = [tokens[index - first] for index in todo]
        for position, prediction in processes.predict(predictor, sentences) if todo else ():
            if isinstance(prediction, Failure):
                failures[prediction.reason] += 1
            elif journals:
                journals[0].add(todo[position], to_row(prediction))
                advance(1)
        first = stop
    if failures:
        raise IncompleteRunError(
            f"{counted(failures.total(), 'request')} failed: {failures.most_common(1)[0][0]}."
        )


def predict_all(predictor: Predictor, corpus: Corpus, processes: Processes) -> list[Prediction]:
    """In order and without a journal, for a system whose predictions cannot fail."""
    found = dict(processes.predict(predictor, sentences_of(corpus)))
    return [cast(Prediction, found[index]) for index in range(len(corpus))]
