"""The functions that run a model."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spanscore.analysis.resampling import Sampling
from spanscore.api.arguments import Data, Location
from spanscore.api.decisions import RULES, Decisions, decided
from spanscore.runner.datasets import folder_name, run_each
from spanscore.runner.robustness import RobustnessSettings, measure_robustness
from spanscore.runner.settings import RUN, RunSettings
from spanscore.runs.robustness import Robustness
from spanscore.runs.run import Run, combine
from spanscore.settings import takes
from spanscore.systems.processes import Processes
from spanscore.systems.settings import Loading

if TYPE_CHECKING:
    from spanscore._keywords import RobustnessKeywords, RunKeywords, Unpack

Model = Location | Callable[..., object]

RUN_FLAGS = (RunSettings.group().only("overwrite", "distributed"), *RUN)
RUNNING = (*RUN, Loading.group(), RunSettings.group(), Sampling.group())
ROBUSTNESS = (
    RobustnessSettings.group(),
    *RUN_FLAGS,
    RunSettings.group().only("train"),
    Sampling.group(),
)


@takes(*RUNNING, Decisions.group().without("no_text"), RULES)
def run(
    model: Model,
    data: Data | Iterable[Location],
    *,
    out: Location | None = None,
    **options: Unpack[RunKeywords],
) -> Run:
    """Tag data with a model, and score it by the dataset's protocol.

    Args:
        model: A Hub name or a folder, a transformers model or pipeline, or a function from a list
            of sentences to their tags or spans.
        data: A dataset's name, a path, a `datasets.Dataset` or records. A list of names or paths
            is several datasets.
        out: The folder in which to save the run. An interrupted run resumes from it.

    Returns:
        The scored run. For several datasets its scores are pooled, and `parts` has a run for each.

    Example:
        >>> def capitals(sentences):
        ...     return [["B-PER" if word.istitle() else "O" for word in s] for s in sentences]
        >>> rows = [{"tokens": ["Then", "Ada", "left"], "ner_tags": ["O", "B-PER", "O"]}]
        >>> spanscore.run(capitals, rows).scores.precision
        0.5
    """
    folder, settings = None if out is None else Path(out), RunSettings.parse(options)
    decisions = Decisions.parse(options)
    with Processes.joined(settings.distributed) as processes:
        runs = list(run_each(model, _data_names(data), folder, settings, processes))
    return decided(combine(runs, folder), decisions)


@takes(*ROBUSTNESS, *RUNNING)
def robustness(
    model: Model, data: Data, *, out: Location | None = None, **options: Unpack[RobustnessKeywords]
) -> Robustness:
    """Run a model on data and on changed copies of it, and compare the scores.

    `changes` may also hold functions, each from a word to the text that takes its place.

    Args:
        model: As for `run`.
        data: One dataset, as for `run`.
        out: The folder in which each run gets a folder of its own.

    Returns:
        The `original` run, and in `changes` each change's score, its drop with a paired interval,
        and the mentions that were lost and gained.

    Example:
        >>> def capitals(sentences):
        ...     return [["B-PER" if w[0].isupper() else "O" for w in s] for s in sentences]
        >>> rows = [{"tokens": ["then", "Ada", "left"], "ner_tags": ["O", "B-PER", "O"]}]
        >>> result = spanscore.robustness(capitals, rows, changes=["upper"], resamples=0)
        >>> result.changes["upper"].drop, result.changes["upper"].lost
        (-0.5, 0)
    """
    folder, settings = None if out is None else Path(out), RobustnessSettings.parse(options)
    with Processes.joined(settings.run.distributed) as processes:
        return measure_robustness(model, data, folder, settings, processes)


def _data_names(data: Any) -> list[Any]:
    """A list of names is several datasets. Anything else is one."""
    is_list = isinstance(data, (list, tuple)) and data
    is_several = is_list and all(isinstance(name, (str, os.PathLike)) for name in data)
    return list(data) if is_several else [data]


def is_main_process(distributed: bool = True) -> bool:
    """Of the processes that share a job, only this one prints."""
    return not distributed or Processes.launched().is_main


def new_run_folder(model: str, data: str, distributed: bool) -> Path:
    """A name in runs/, the same in every process."""
    names = Path(model).name, Path(data).name if Path(data).exists() else data
    parts = time.strftime("%Y%m%d-%H%M%S"), *map(folder_name, names), os.urandom(2).hex()
    with Processes.joined(distributed) as processes:
        return processes.from_main(lambda: Path("runs", "-".join(parts)))
