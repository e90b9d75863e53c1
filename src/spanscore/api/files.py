"""The public functions that score files and run folders."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spanscore.api.arguments import Location
from spanscore.api.decisions import DECISIONS, Decisions, decided
from spanscore.errors import InputError, text_hidden
from spanscore.evaluation.inputs import (
    INPUTS,
    ScoreSettings,
    as_name,
    references_among,
    score_inputs,
)
from spanscore.evaluation.plan import SCORING
from spanscore.runs.run import Run, combine, is_one_system
from spanscore.settings import takes

if TYPE_CHECKING:
    from spanscore._keywords import LoadRunKeywords, ScoreFilesKeywords, Unpack


@takes(*INPUTS, ScoreSettings.group(), *DECISIONS)
def score_files(
    references: Location | Run,
    predictions: Location | Run | None = None,
    **options: Unpack[ScoreFilesKeywords],
) -> Run:
    """Score files, datasets and run folders, as `spanscore score` does.

    The options that a run recorded hold unless others are passed.

    Args:
        references: A file, a folder or a dataset's name. Or a run folder, to score it again.
        predictions: A file or a run folder. Leave it out if `references` holds both sides.

    Returns:
        The run, with its `scores`, `errors()` and `intervals()`. For a name that stands for several
        corpora, it has a run for each in `parts`.

    Example:
        >>> from pathlib import Path
        >>> _ = Path("gold.conll").write_text("Ada B-PER\\nsaw O\\nTurin B-LOC\\n")
        >>> _ = Path("predicted.conll").write_text("Ada B-PER\\nsaw O\\nTurin B-ORG\\n")
        >>> spanscore.score_files("gold.conll", "predicted.conll").scores.f1
        0.5
    """
    name = as_name(references, "references")
    other = None if predictions is None else as_name(predictions, "predictions")
    decisions = Decisions.parse(options)
    runs = score_each(name, other, options)
    return decided(one_run(runs, other or name), decisions)


@takes(*SCORING, *DECISIONS)
def load_run(folder: Location, **options: Unpack[LoadRunKeywords]) -> Run:
    """Open a run folder, and score it again from the predictions that it holds.

    Args:
        folder: What `run` or a command wrote. Options replace the ones that it recorded.

    Returns:
        The run. It needs neither the model nor the data.

    Example:
        >>> def first_word(sentences):
        ...     return [[(0, 1, "PER")] for _ in sentences]
        >>> data = [{"tokens": ["Ada", "Lovelace"], "ner_tags": ["B-PER", "I-PER"]}]
        >>> spanscore.run(first_word, data, out="run").scores.f1
        0.0
        >>> spanscore.load_run("run", match="overlap").scores.f1
        1.0
    """
    name, decisions = as_name(folder, "folder"), Decisions.parse(options)
    settings = ScoreSettings.parse(options)
    with text_hidden(decisions.no_text):
        runs = [scored.run for scored in score_inputs(None, [name], settings)]
    return decided(one_run(runs, name), decisions)


def score_each(references: str, predictions: str | None, options: Mapping[str, Any]) -> list[Run]:
    """A run for each corpus and, in a benchmark's folder, for each setting and seed."""
    inputs = references_among([references]) if predictions is None else (references, [predictions])
    settings = ScoreSettings.parse(options)
    with text_hidden(Decisions.parse(options).no_text):
        return [scored.run for scored in score_inputs(*inputs, settings, may_stream=True)]


def one_run(runs: Sequence[Run], name: str) -> Run:
    if not is_one_system(runs):
        raise InputError(
            f"{name} holds several models, or several runs of one dataset. "
            "Open one of its subfolders."
        )
    return combine(runs, Path(name) if runs[0].folder else None)
