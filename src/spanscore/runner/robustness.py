"""Runs one model on a dataset and on changed copies of it, and compares the runs."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

from spanscore.analysis.changes import CHANGES, WordChange, changed
from spanscore.annotation.corpus import Sentence
from spanscore.corpora.catalogue import find_dataset
from spanscore.corpora.source import Source
from spanscore.errors import InputError, choose, collecting, quoted, setting, warn
from spanscore.formats.records.json_values import read_json_object
from spanscore.runner.datasets import examples_for, folders_for, run_all, warn_of_lost_protocol
from spanscore.runner.one_source import Runner
from spanscore.runner.settings import RunSettings
from spanscore.runs.folder import digest_of
from spanscore.runs.robustness import ORIGINAL, Robustness, compare_changes
from spanscore.runs.run import evaluation_of
from spanscore.settings import Kind, Settings, one_or_several, option
from spanscore.systems.kinds import is_function
from spanscore.systems.processes import Processes

Changes = Mapping[str, str | WordChange]


def _changes(name: str, value: Any) -> Changes:
    """Each change by the name that its result and its folder get."""
    if isinstance(value, Mapping):
        named = list(value.items())
    else:
        named = [(getattr(change, "__name__", change), change) for change in one_or_several(value)]
    for _, change in named:
        if not callable(change):
            choose("change", change, CHANGES, name)
    changes = {str(key): change for key, change in named}
    if not changes or len(changes) < len(named) or ORIGINAL in changes:
        raise InputError(
            f"{setting(name)} needs one or more changes, each once and none called {ORIGINAL}. "
            "To name functions, pass a mapping from names to them."
        )
    return changes


def _names(name: str, value: Any) -> Mapping[str, list[str]]:
    value = read_json_object(Path(value)) if isinstance(value, (str, Path)) else value
    names = {
        label: list(texts) if isinstance(texts, Iterable) and not isinstance(texts, str) else []
        for label, texts in (value.items() if isinstance(value, Mapping) else ())
    }
    are_names = (isinstance(text, str) and text.strip() for text in chain(*names.values()))
    if not (names and all(names.values()) and all(are_names)):
        example = '{"PER": ["Li Na"]}'
        raise InputError(
            f"{setting(name)} must map each type to a list of names, as in {example}, "
            f"not {quoted(value)}."
        )
    return names


@dataclass(frozen=True)
class RobustnessSettings(Settings):
    TITLE = "Changes"

    changes: Changes | None = option(
        None,
        Kind("Iterable[str | Callable[[str], str]] | Callable[[str], str]", _changes, "LIST"),
        f"Any of {', '.join(CHANGES)}. Default: all.",
    )
    names: Mapping[str, list[str]] | None = option(
        None,
        Kind("Mapping[str, Iterable[str]] | str | PathLike[str]", _names, "NAME|JSON"),
        "The names to put in for each type, as JSON or its file. Default: the data's own.",
    )
    run: RunSettings = RunSettings()

    def completed(self) -> RobustnessSettings:
        if self.changes and "names" not in self.changes.values():
            self.refuse(["names"], f"{setting('changes')} does not include names")
        return self


def measure_robustness(
    model: Any, data: Any, out: Path | None, given: RobustnessSettings, processes: Processes
) -> Robustness:
    """The data is changed before the model loads, so that a fault in a change costs no time.

    The changed runs mostly repeat the original's warnings, so the comparison gives only the rest.
    """
    settings = given.run.for_model(is_function(model))
    changes = given.changes or {name: name for name in CHANGES}
    with collecting() as doubts:
        warn_of_lost_protocol(data, settings)
        dataset = find_dataset(data, settings.data)
    source = dataset.source(settings.data.split)
    first, *folders = folders_for([ORIGINAL, *changes], out)
    examples = examples_for(dataset, source, settings)
    original = Runner(source, settings, first, examples, processes, out=out)
    sentences, runners, counts = original.references(), {}, {}
    for (name, change), folder in zip(changes.items(), folders, strict=True):
        with collecting(apart=True) as of_change:
            new = changed(sentences, change, settings.sampling.seed, given.names)
        counts[name] = sum(map(operator.is_not, sentences, new))
        if counts[name]:
            copy = _changed_source(source, name, new, original.types)
            runners[name] = replace(original, source=copy, folder=folder, doubts=of_change)
        elif folder and folder.is_finished:
            warn(f"{name} changed nothing, so {folder.path} is an older run. Remove it.")
    processes.require_same({"changed sentences": counts})
    running = run_all(model, [original, *runners.values()], doubts)
    first_run, runs = next(running), {}
    predicted = frozenset(evaluation_of(first_run).as_written()[1].used_types())
    for name, runner in runners.items():
        runner.predicted_before = predicted
        with collecting(apart=True):
            runs[name] = next(running)
    return compare_changes(first_run, runs, counts, settings.sampling)


def _changed_source(
    source: Source, change: str, sentences: list[Sentence], types: tuple[str, ...]
) -> Source:
    """A system is asked for the same types. The digest tells one changed text from another."""
    digest = digest_of([(sentence.tokens, sentence.text) for sentence in sentences])
    provenance = {**source.provenance, "transform": change, "change": digest, "limit": source.limit}
    name = f"{source.name} ({change})"
    return source.with_sentences(sentences, name=name, provenance=provenance, types=types)
