"""Cross-validation: each sentence is tagged by a model that was trained on the other folds."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from spanscore.annotation.arrays import places_of
from spanscore.annotation.corpus import Corpus, Sentence
from spanscore.corpora.download import cache_folder
from spanscore.corpora.source import Source
from spanscore.errors import (
    InputError,
    collecting,
    counted,
    notices,
    require_extra,
    setting,
    silence,
)
from spanscore.evaluation.stored import rescore
from spanscore.runner.one_source import Runner
from spanscore.runner.settings import RunSettings
from spanscore.runs.folder import RunFolder, digest_of
from spanscore.runs.run import Run
from spanscore.settings import PATH, Settings, option, whole
from spanscore.startup import collection_paused
from spanscore.training.data import TrainingData, flattened, hold_out
from spanscore.training.recipes import Recipe, benchmark_for


@dataclass(frozen=True)
class FoldSettings(Settings):
    TITLE = "Cross-validation"

    folds: int = option(5, whole(2), "How many models to train, each without one part of the data.")
    folds_dir: Path | None = option(
        None, PATH, "Where to keep each fold's run, to resume from. Default: in the cache."
    )
    seed: int = option(0, whole(0), "The seed of the folds and of the training.")
    recipe: Recipe = Recipe()
    run: RunSettings = RunSettings()


def cross_validate(
    model: str, source: Source, corpus: Corpus, settings: FoldSettings
) -> Iterator[tuple[list[int], Run]]:
    """Each fold's sentences, with the run on them. A fold that is finished is not trained again."""
    require_extra("models", "Training")
    protocol = settings.run.scoring.choice.for_source(source)
    benchmark = benchmark_for(protocol.name, protocol.taxonomy is not None, model)
    recipe, run = settings.recipe.over(benchmark.recipe), settings.run.with_seed(settings.seed)
    run = replace(run, sampling=run.sampling.stating(resamples=0), overwrite=True)
    sentences, flat = corpus.sentences(), flattened(corpus)
    types = tuple(sorted({*source.types, *corpus.spans.used_types()}))
    folds = split_into_folds(sentences, settings.folds, settings.seed)
    root = Path(settings.folds_dir or cache_folder() / "folds").expanduser()
    root /= _identity(model, sentences, recipe, settings)
    notices.info(f"Each fold's run is kept in {root}.")
    for number, fold in enumerate(folds, 1):
        folder, title = RunFolder(root / f"fold-{number}"), f"Fold {number} of {len(folds)}"
        if folder.is_finished:
            notices.info(f"{title} is already finished.")
        else:
            with collection_paused():
                from spanscore.training.fine_tuning import Training

            held = set(fold)
            others = [row for index, row in enumerate(flat) if index not in held]
            notices.info(f"{title}: training on {counted(len(others), 'sentence')}.")
            train, validation = hold_out(others, recipe.held_out, settings.seed)
            data = TrainingData(train, validation, "the other folds", frozenset(types))
            tagger, record = Training(model, data, recipe, settings.seed, protocol, run).fit()
            tested = source.with_sentences([sentences[index] for index in fold], types=types)
            runner = Runner(tested, run, folder, tested.whole, training=record)
            with collecting(apart=True):  # doubts about a fold's score say nothing here
                runner.check()
                runner.run(tagger)
        with silence():
            finished = rescore(folder)
        yield fold, finished


def split_into_folds(sentences: Sequence[Sentence], count: int, seed: int) -> list[list[int]]:
    """Folds of about equal size. Documents stay whole; without them, equal sentences stay together.

    Either would otherwise teach a model the very references that it is to doubt.
    """
    has_documents = len({row.document for row in sentences}) > 1
    groups = places_of(
        row.document if has_documents and row.document is not None else tuple(row.tokens)
        for row in sentences
    )
    if len(groups) < count:
        units = counted(len(groups), "document" if has_documents else "distinct sentence")
        raise InputError(
            f"The data has {units}, which cannot fill {count} folds. Give more data, or fewer "
            f"{setting('folds')}."
        )
    shuffled = random.Random(seed).sample(list(groups.values()), len(groups))
    folds: list[list[int]] = [[] for _ in range(count)]
    for group in sorted(shuffled, key=len, reverse=True):
        min(folds, key=len).extend(group)
    return list(map(sorted, folds))


def _identity(
    model: str, sentences: Sequence[Sentence], recipe: Recipe, settings: FoldSettings
) -> str:
    """A digest of everything that decides the folds' runs, so that no other audit finds them."""
    system, scoring = settings.run.system, settings.run.scoring
    stated = (system.loading.without("device"), system.tagging, scoring.choice, scoring.options)
    files = sorted(Path(model).glob("*")) if Path(model).is_dir() else []
    return digest_of(
        [
            model,
            [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files],
            [(row.tokens, row.text, row.tags, repr(row.spans), row.document) for row in sentences],
            [settings.folds, settings.seed, recipe.to_record()],
            repr([options.stated_values() for options in stated]),
        ]
    )
