"""The cells that a benchmark command stands for, and the settings that they share."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from spanscore.annotation.schemes import is_placeholder
from spanscore.benchmarks.jobs import Job, plan_jobs
from spanscore.benchmarks.settings import BenchmarkSettings
from spanscore.benchmarks.zero_shot import CORPORA, as_in_the_papers
from spanscore.corpora.builtin.declared import SOURCE_DOMAIN
from spanscore.corpora.catalogue import datasets_with, find_dataset
from spanscore.corpora.download import sha256_of
from spanscore.corpora.user_data import file_checksums
from spanscore.errors import InputError, choose, listing, require_extra, setting
from spanscore.formats.records.json_values import read_json_object
from spanscore.formats.text import read_text
from spanscore.generated.policy import Policy
from spanscore.runner.datasets import distinct_names
from spanscore.runs.folder import SETTINGS, RunFolder, digest_of
from spanscore.runs.record import BenchmarkCell
from spanscore.scoring.scores import FORMAT
from spanscore.systems.kinds import gliner_config
from spanscore.systems.settings import Connection, Prompting
from spanscore.tables import Cell, Table, Tabular
from spanscore.training.data import TargetDataset
from spanscore.training.recipes import SETTING_OPTIONS, ZERO_SHOT, Recipe, benchmark_for

# These change how fast or where the work is done, and not what is measured.
_CONNECTION = Connection.group().without("temperature").names
_OPERATIONAL = {
    "device",
    "batch_tokens",
    "keep_models",
    "price",
    "data_dir",
    "trust_remote_code",
    *_CONNECTION,
}
_LLM_OPTIONS = {*Prompting.group().names, *Connection.group().names, *Policy.group().names}
_RECIPE_OPTIONS = Recipe.group().names
_MODEL_FILES = (".safetensors", ".bin", "config.json", "tokenizer.json")
_CELL_COLUMNS = ("dataset", "setting", "seed", "train", "validation", "test", "state")


@dataclass(frozen=True, repr=False)
class PlannedCells(Tabular):
    """What a dry run gives: a row for each cell."""

    rows: Sequence[Sequence[Cell]]

    def to_dict(self) -> dict[str, Any]:
        return {"cells": [dict(zip(_CELL_COLUMNS, row, strict=True)) for row in self.rows]}

    def tables(self) -> list[Table]:
        note = f"{len(self.rows)} cells. Sizes are in sentences."
        return [Table(_CELL_COLUMNS, self.rows, notes=[note])]


class BenchmarkPlan:
    def __init__(
        self, names: Sequence[str], model: str, out: Path, given: BenchmarkSettings
    ) -> None:
        self.model, self.out, self.given, self.run = model, out, given, given.run.for_model()
        system, choice = self.run.system, self.run.scoring.choice
        self.is_llm = system.is_prompted
        self.is_zero_shot_table = list(names) == [ZERO_SHOT]
        if ZERO_SHOT in names and not self.is_zero_shot_table:
            raise InputError(f"{ZERO_SHOT} is a whole benchmark. Name no other data beside it.")
        # Planning to train asks the Hub nothing.
        may_be_gliner = ZERO_SHOT in (*names, *given.setting) or Path(model).is_dir()
        self._gliner = (
            gliner_config(model, system.loading) if may_be_gliner and not self.is_llm else None
        )
        self.is_told_types = self.is_llm or self._gliner is not None
        if self._gliner:
            require_extra("gliner", "GLiNER")
        if self.is_zero_shot_table:
            names, self.run = CORPORA, as_in_the_papers(self.run, self._gliner is not None)
        if not self.is_told_types:  # the batch size is then the recipe's
            system = replace(system, prompting=system.prompting.without("batch_size"))
            self.run = replace(self.run, system=system)
        self.targets = self._targets(names)
        protocols = {t.name: choice.for_source(t.test) for t in self.targets if t.test}
        kinds = {protocol.name for protocol in protocols.values()}
        if len(kinds) > 1 and not self.is_zero_shot_table:
            raise InputError(
                f"{listing(sorted(kinds))} train differently. Give each its own {setting('out')}."
            )
        self.protocol = next(iter(protocols.values()))
        begun = read_json_object(out / SETTINGS) if (out / SETTINGS).is_file() else {}
        self.benchmark = benchmark_for(
            self.protocol.name, self.protocol.taxonomy is not None, model, begun.get("seeds") or ()
        )
        default = (ZERO_SHOT,) if self.is_told_types else self.benchmark.default_settings
        self.settings = [
            choose("setting", name, self.benchmark.all_settings)
            for name in given.setting or default
        ]
        self.recipe = given.recipe.over(self.benchmark.recipe)
        self.jobs = self._jobs()
        if not self.jobs:
            raise InputError(
                "None of this data has a training split. Give a folder with train and test files, "
                f"or score a trained model with {setting('setting', 'zero-shot')}."
            )
        self._check_options_apply()
        self._folders = dict(zip(protocols, distinct_names(list(protocols)), strict=True))

    def cells(self, job: Job) -> list[BenchmarkCell]:
        return [
            BenchmarkCell(
                t.name, job.label, job.seed, f"{self._folders[t.name]}/{job.label}/seed-{job.seed}"
            )
            for t in job.targets
        ]

    def dry_run(self) -> PlannedCells:
        rows: list[list[Cell]] = []
        sizes: dict[tuple[str, str], list[int]] = {}
        for job in self.jobs:
            cells = self.cells(job)
            if (cells[0].dataset, job.label) not in sizes:
                data = job.load()
                for name, test in data.tests.items():
                    train = len(data.pretraining) + len(data.train)
                    sizes[name, job.label] = [
                        train,
                        len(data.validation),
                        sum(map(len, test.read())),
                    ]
            for cell in cells:
                state = "finished" if self.is_finished(cell) else "to do"
                sentences = sizes[cell.dataset, cell.setting]
                rows.append([cell.dataset, cell.setting, cell.seed, *sentences, state])
        return PlannedCells(rows)

    def is_finished(self, cell: BenchmarkCell) -> bool:
        return RunFolder(self.out / cell.folder).is_finished

    @cached_property
    def identity(self) -> dict[str, Any]:
        """Everything that decides the results. A folder takes cells of one identity only."""
        datasets = {t.name: t.dataset for t in self.targets}
        if any(job.recipe and job.setting in ("pretrain", "joint", ZERO_SHOT) for job in self.jobs):
            datasets |= {
                t.source_domain.name: t.source_domain for t in self.targets if t.source_domain
            }
        checksums = {
            f"{name} {split}": sorted(file_checksums(source).values())
            or source.provenance.get("revision")
            for name, dataset in datasets.items()
            for split in dataset.openers
            for source in [dataset.openers[split]()]
        }
        return {
            "format": FORMAT,
            **self.description,
            "data": checksums,
            "model_revision": self._revision(),
        }

    def _revision(self) -> str | None:
        if self.run.system.connection.endpoint:
            return None
        # Loading the config first turns a wrong model name into one error and not one per cell.
        if self._gliner is None:
            self._config  # noqa: B018
        elif not Path(self.model).is_dir():
            return self._gliner.parent.name
        if not Path(self.model).is_dir():
            from spanscore.systems.pretrained import commit_of

            # A benchmark that began without a commit keeps the identity that its cells have.
            stored = self.out / SETTINGS
            if stored.is_file() and read_json_object(stored).get("model_revision") is None:
                return None
            return commit_of(self.model, self.run.system.loading)
        files = sorted(
            path for path in Path(self.model).iterdir() if path.name.endswith(_MODEL_FILES)
        )
        if self.run.system.tagging.onnx or all(path.suffix == ".json" for path in files):
            files += sorted(Path(self.model).rglob("*.onnx*"))
        return digest_of(list(map(sha256_of, files)))

    def _targets(self, names: Sequence[str]) -> list[TargetDataset]:
        request = self.run.data
        news, targets = f"crossner/{SOURCE_DOMAIN}", []
        for dataset in datasets_with(names, request):
            is_target_domain = dataset.name.startswith("crossner/") and dataset.name != news
            source_domain = find_dataset(news, request) if is_target_domain else None
            targets.append(TargetDataset(dataset, dataset.source(request.split), source_domain))
        return targets

    def _jobs(self) -> list[Job]:
        given, jobs = self.given, []
        sizes, keeps_batch_size = given.train_size or [None], "batch_size" in given.recipe.stated
        for name in self.settings:
            if self.is_told_types and name != ZERO_SHOT:
                raise InputError(
                    f"{'GLiNER' if self._gliner else 'A language model'} is prompted, not trained: "
                    f"use {setting('setting')} {ZERO_SHOT}."
                )
            has_source = all(target.source_domain for target in self.targets)
            if name in ("pretrain", "joint") and not has_source:
                raise InputError(
                    f"{name} adds the source domain to a target domain. Name only targets."
                )
            trains = name != ZERO_SHOT or (
                has_source and not self.is_told_types and not self._is_tagger
            )
            # Without training or examples, every seed would give the same run.
            varies = trains or self.run.system.prompting.shots or given.seeds
            seeds = self.benchmark.first_seeds(given.seeds if varies else 1)
            recipe = self.recipe if trains else None
            jobs += plan_jobs(self.targets, [name], seeds, sizes, recipe, keeps_batch_size)
        return jobs

    @cached_property
    def _config(self) -> Any:
        require_extra("models", "This benchmark")
        from spanscore.systems import pretrained
        from spanscore.systems.tagger.adapter import Adapter

        loading = self.run.system.loading
        adapter = None if self.is_llm else Adapter.find(self.model, loading)
        return adapter.config if adapter else pretrained.load_config(self.model, loading)

    @property
    def _is_tagger(self) -> bool:
        return bool(self.run.scoring.options.labels) or not any(
            map(is_placeholder, self._config.id2label.values())
        )

    def _check_options_apply(self) -> None:
        trained = {job.setting for job in self.jobs if job.recipe}
        for name in self.given.written:
            applies = True
            if name in SETTING_OPTIONS:
                applies = bool(trained & set(SETTING_OPTIONS[name]))
            elif name == "train_size":
                applies = any(job.train_size for job in self.jobs)
            elif name in (*_RECIPE_OPTIONS, "keep_models"):
                applies = bool(trained) or (name == "batch_size" and self.is_told_types)
            elif name in ("labels", "onnx"):
                applies = not trained and not self.is_told_types
            elif name == "type_names":
                applies = self.is_told_types
            elif name in _LLM_OPTIONS:
                applies = self.is_llm
            if not applies:
                raise InputError(
                    f"{setting(name)} has no effect in {listing(self.settings)} here. Leave it out."
                )

    @cached_property
    def description(self) -> dict[str, Any]:
        given, benchmark = self.given, self.benchmark
        trained = {job.setting for job in self.jobs if job.recipe}
        recipe = {
            name: value
            for name, value in self.recipe.to_record().items()
            if trained & set(SETTING_OPTIONS.get(name, trained))
        }
        chosen = _OPERATIONAL | {*_RECIPE_OPTIONS, "setting", "seeds", "llm", "train_size"}
        overrides = {name: value for name, value in given.written.items() if name not in chosen}
        if isinstance(prompt := self.run.system.prompting.prompt, Path):
            overrides["prompt"] = "#" + hashlib.sha256(read_text(prompt).encode()).hexdigest()[:12]
        overrides |= benchmark.overrides(self.recipe) if trained else {}
        if "joint" in trained and "batch_size" in given.recipe.stated:
            overrides["batch_size"] = self.recipe.batch_size  # one domain has a default of its own
        if given.seeds not in (None, len(benchmark.seeds)):
            overrides["seeds"] = given.seeds
        ours = [
            name for name in (*recipe, "seeds") if name not in (*benchmark.published, *overrides)
        ]
        description = {
            "model": self.model,
            "protocol": ZERO_SHOT if self.is_zero_shot_table else self.protocol.name,
            "datasets": [target.name for target in self.targets],
            "settings": list(dict.fromkeys(job.label for job in self.jobs)),
            "seeds": sorted({job.seed for job in self.jobs}),
            "recipe": recipe,
            "overrides": overrides,
            "ours": ours if trained else ["prompt"] * self.is_llm,
        }
        return dict(json.loads(json.dumps(description, default=str)))
