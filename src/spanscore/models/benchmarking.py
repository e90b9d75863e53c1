"""Runs every cell of a benchmark. Finished cells are never redone, and a failure stops no other."""

from __future__ import annotations

import hashlib
import json
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from spanscore.core.errors import (
    IncompleteRunError,
    InputError,
    at_least,
    choose,
    listing,
    require_extra,
    setting,
    warn,
)
from spanscore.core.options import Options
from spanscore.core.schemes import is_placeholder
from spanscore.core.scores import FORMAT
from spanscore.core.table import Cell, Table
from spanscore.corpora.catalogue import DataRequest, find_dataset, find_datasets
from spanscore.corpora.crossner import SOURCE_DOMAIN
from spanscore.corpora.source import standard_split
from spanscore.corpora.user_data import file_checksums
from spanscore.formats.atomic import write_json
from spanscore.formats.json_values import read_json_object
from spanscore.formats.reading import notices
from spanscore.formats.text import read_text
from spanscore.models.model_folder import runner_after, save_model
from spanscore.models.predictor import Predictor
from spanscore.models.processes import Processes, working_alone
from spanscore.models.progress import time_left
from spanscore.models.running import Runner, distinct_names
from spanscore.models.systems import make_predictor, take
from spanscore.protocols.plans import Job, Target, plan_jobs
from spanscore.protocols.protocol import protocol_for
from spanscore.protocols.recipes import (
    RECIPE_OPTION_NAMES,
    SETTING_OPTIONS,
    ZERO_SHOT,
    benchmark_for,
)
from spanscore.protocols.run_folder import RunFolder, check_format, differing_keys, locked
from spanscore.protocols.stored import Scoring
from spanscore.protocols.summary import FAILURE, SETTINGS, SUMMARY, BenchmarkCell, Summary

# These change how fast or where the work is done, and not what is measured.
_OPERATIONAL = {"progress", "device", "batch_tokens", "keep_models", "data_dir", "resamples"}
_OPERATIONAL |= {
    "api_key_env",
    "concurrency",
    "timeout",
    "retries",
    "trust_remote_code",
    "endpoint",
}
_LLM_OPTIONS = (
    "prompt",
    "shots",
    "max_new_tokens",
    "output_format",
    "unaligned",
    "unknown_types",
    "api_key_env",
    "concurrency",
    "timeout",
    "retries",
)


class BenchmarkRun:
    """`given` holds the options that the user set."""

    def __init__(
        self, names: Sequence[str], model: str, out: Path, given: Mapping[str, Any]
    ) -> None:
        self.model, self.out = model, out
        self.given = {
            k: v for k, v in given.items() if v is not None and (v is not False or k == "crf")
        }
        self.is_llm = bool(given.get("llm") or given.get("endpoint"))
        Options.parse(Scoring(self.given).options_over({}))
        self.targets = self._targets(names)
        protocols = {t.name: protocol_for(t.test, self.given) for t in self.targets if t.test}
        if len(kinds := {protocol.name for protocol in protocols.values()}) > 1:
            raise InputError(
                f"{listing(sorted(kinds))} train differently. Give each its own --out."
            )
        self.protocol = next(iter(protocols.values()))
        self.benchmark = benchmark_for(self.protocol.name, self.protocol.taxonomy is not None)
        default = (ZERO_SHOT,) if self.is_llm else self.benchmark.default_settings
        wanted = dict.fromkeys(given.get("setting") or default)
        self.settings = [choose("setting", name, self.benchmark.all_settings) for name in wanted]
        self.recipe = self.benchmark.recipe_with(self.given)
        self.jobs = self._jobs()
        if not self.jobs:
            raise InputError(
                "None of this data has a training split. Give a folder with train and test files, "
                "or score a trained model with --setting zero-shot."
            )
        self._check_options_apply()
        self._folders = dict(zip(protocols, distinct_names(list(protocols)), strict=True))
        self._shared_predictor: Predictor | None = None

    def cells(self, job: Job) -> list[BenchmarkCell]:
        return [
            BenchmarkCell(
                t.name, job.label, job.seed, f"{self._folders[t.name]}/{job.label}/seed-{job.seed}"
            )
            for t in job.targets
        ]

    def dry_run(self) -> Table:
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
                state = "finished" if self._is_finished(cell) else "to do"
                rows.append(
                    [
                        cell.dataset,
                        cell.setting,
                        cell.seed,
                        *sizes[cell.dataset, cell.setting],
                        state,
                    ]
                )
        columns = ["dataset", "setting", "seed", "train", "validation", "test", "state"]
        return Table(columns, rows, notes=[f"{len(rows)} cells. Sizes are in sentences."])

    def run(self) -> Summary | None:
        """Processes share the folder. Each takes jobs that are free, and only the first reports."""
        processes = Processes.launched()
        self._claim_folder()
        every = [cell for job in self.jobs for cell in self.cells(job)]
        began, before = time.monotonic(), sum(map(self._is_finished, every))
        own = range(processes.rank, len(self.jobs), processes.count)
        # The first process ends with the others' jobs: it waits for each, or takes it over.
        others = [n for n in reversed(range(len(self.jobs))) if processes.is_main and n not in own]
        with working_alone():
            for number in (*own, *others):
                with locked(self.out / ".locks" / str(number), timeout=-1):
                    todo = [c for c in self.cells(self.jobs[number]) if not self._is_finished(c)]
                    if not todo:
                        continue
                    self._attempt(self.jobs[number], todo)
                done = sum(map(self._is_finished, every))
                left = time_left(time.monotonic() - began, done - before, len(every) - done)
                notices.info(
                    f"{done} of {len(every)} cells done"
                    + f", {left}" * (before < done < len(every))
                )
                self._summarise(every)
        return self._summarise(every) if processes.is_main else None

    def _attempt(self, job: Job, todo: list[BenchmarkCell]) -> None:
        notices.info(f"{listing((cell.dataset for cell in todo), 3)}, {job.label}, seed {job.seed}")
        try:
            runners, predictor = self._prepare(job, todo)
        except Exception as error:
            runners = {}
            for cell in todo:
                self._record_failure(cell, error)
        for cell, runner in runners.items():
            try:
                runner.run(predictor)
                (self.out / cell.folder / FAILURE).unlink(missing_ok=True)
            except Exception as error:
                self._record_failure(cell, error)

    def _prepare(
        self, job: Job, todo: list[BenchmarkCell]
    ) -> tuple[dict[BenchmarkCell, Runner], Predictor]:
        data, given = job.load(), {**self.given, "seed": job.seed}
        targets = {target.name: target for target in job.targets}
        if job.recipe is None:
            scoring = Scoring({**given, "ontology": None})
            runners = {
                cell: Runner(
                    data.tests[cell.dataset],
                    scoring,
                    RunFolder(self.out / cell.folder),
                    targets[cell.dataset].examples,
                    extra={"cell": vars(cell)},
                )
                for cell in todo
            }
            return runners, self._untrained(job.seed)
        from spanscore.models.training import Training

        tagger, record = Training(
            self.model, data, job.recipe, job.seed, self.protocol, given
        ).fit()
        if self.given.get("keep_models"):
            save_model(tagger, record, self.out / self.cells(job)[0].folder / "model")
        runners = {
            cell: runner_after(data, data.tests[cell.dataset], given, self.out / cell.folder)
            for cell in todo
        }
        for cell, runner in runners.items():
            runner.extra = {"training": record, "cell": vars(cell)}
        return runners, tagger

    def _untrained(self, seed: int) -> Predictor:
        if self._shared_predictor is None:
            options = Options.parse(Scoring(self.given).options_over({}))
            self._shared_predictor = make_predictor(self.model, self.given, options)
        if prompting := getattr(self._shared_predictor, "prompting", None):
            self._shared_predictor.prompting = replace(prompting, seed=seed)  # type: ignore[attr-defined]
        return self._shared_predictor

    def _record_failure(self, cell: BenchmarkCell, error: Exception) -> None:
        is_ours = isinstance(error, (InputError, IncompleteRunError))
        message = str(error) if is_ours else f"{type(error).__name__}: {error}"
        message = message.replace(f"--out {self.out / cell.folder}", f"--out {self.out}")
        warn(f"{cell.dataset}, {cell.setting}, seed {cell.seed} failed: {message}")
        with suppress(OSError):  # the disk may be full
            write_json(self.out / cell.folder / FAILURE, {"error": message})

    def _is_finished(self, cell: BenchmarkCell) -> bool:
        return RunFolder(self.out / cell.folder).is_finished

    def _summarise(self, cells: Sequence[BenchmarkCell]) -> Summary:
        with locked(self.out / ".locks", timeout=-1):
            summary = Summary.collect(self.out, cells, self._description)
            write_json(self.out / SUMMARY, summary.to_dict())
        return summary

    def _targets(self, names: Sequence[str]) -> list[Target]:
        request, split = DataRequest.parse(self.given), self.given.get("split")
        datasets = list(
            {d.name: d for name in names for d in find_datasets(name, request)}.values()
        )
        having = [d for d in datasets if d.has(standard_split(split) if split else d.default_split)]
        if having and len(having) < len(datasets) and "crossner" not in names:
            warn(
                f"Left out {listing(d.name for d in datasets if d not in having)}, for lack of the split."
            )
            datasets = having
        news = f"crossner/{SOURCE_DOMAIN}"
        return [
            Target(
                d,
                d.source(split),
                find_dataset(news, request)
                if d.name.startswith("crossner/") and d.name != news
                else None,
            )
            for d in datasets
        ]

    def _jobs(self) -> list[Job]:
        given, jobs = self.given, []
        sizes = [at_least("train_size", size, 1) for size in given.get("train_size", ())]
        for name in self.settings:
            if self.is_llm and name != ZERO_SHOT:
                raise InputError(
                    f"A language model is prompted, not trained: use --setting {ZERO_SHOT}."
                )
            has_source = all(target.source_domain for target in self.targets)
            if name in ("pretrain", "joint") and not has_source:
                raise InputError(
                    f"{name} adds the source domain to a target domain. Name only targets."
                )
            trains = name != ZERO_SHOT or (has_source and not self.is_llm and not self._is_tagger)
            # Without training or examples, every seed would give the same run.
            varies = trains or given.get("shots") or "seeds" in given
            seeds = self.benchmark.first_seeds(given.get("seeds") if varies else 1)
            recipe = self.recipe if trains else None
            jobs += plan_jobs(
                self.targets, [name], seeds, sizes or [None], recipe, "batch_size" in given
            )
        return jobs

    @cached_property
    def _config(self) -> Any:
        require_extra("models", "This benchmark")
        from spanscore.models import pretrained

        return pretrained.load_config(self.model, take(pretrained.Loading, self.given))

    @property
    def _is_tagger(self) -> bool:
        return "labels" in self.given or not any(
            map(is_placeholder, self._config.id2label.values())
        )

    def _check_options_apply(self) -> None:
        trained = {job.setting for job in self.jobs if job.recipe}
        for name in self.given:
            applies = True
            if name in SETTING_OPTIONS:
                applies = bool(trained & set(SETTING_OPTIONS[name]))
            elif name == "train_size":
                applies = any(job.train_size for job in self.jobs)
            elif name in (*RECIPE_OPTION_NAMES, "keep_models"):
                applies = bool(trained) or (name == "batch_size" and self.is_llm)
            elif name in _LLM_OPTIONS:
                applies = self.is_llm
            if not applies:
                raise InputError(
                    f"{setting(name)} has no effect in {listing(self.settings)} here. Leave it out."
                )

    @cached_property
    def _description(self) -> dict[str, Any]:
        given, benchmark = self.given, self.benchmark
        trained = {job.setting for job in self.jobs if job.recipe}
        recipe = {
            name: value
            for name, value in asdict(self.recipe).items()
            if trained & set(SETTING_OPTIONS.get(name, trained))
        }
        chosen = _OPERATIONAL | {*RECIPE_OPTION_NAMES, "setting", "seeds", "llm", "train_size"}
        overrides = {name: value for name, value in given.items() if name not in chosen}
        if isinstance(overrides.get("prompt"), Path):
            overrides["prompt"] = (
                "#" + hashlib.sha256(read_text(given["prompt"]).encode()).hexdigest()[:12]
            )
        overrides |= benchmark.overrides(self.recipe) if trained else {}
        ours = [
            name for name in (*recipe, "seeds") if name not in (*benchmark.published, *overrides)
        ]
        description = {
            "model": self.model,
            "protocol": self.protocol.name,
            "datasets": [target.name for target in self.targets],
            "settings": list(dict.fromkeys(job.label for job in self.jobs)),
            "seeds": sorted({job.seed for job in self.jobs}),
            "recipe": recipe,
            "overrides": overrides,
            "ours": ours if trained else ["prompt"] * self.is_llm,
        }
        return dict(json.loads(json.dumps(description, default=str)))

    def _claim_folder(self) -> None:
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
        # Loading the config first turns a wrong model name into one error and not one per cell.
        revision = (
            None if self.given.get("endpoint") else getattr(self._config, "_commit_hash", None)
        )
        settings = {
            "format": FORMAT,
            **self._description,
            "data": checksums,
            "model_revision": revision,
        }
        path = self.out / SETTINGS
        if self.out.is_file() or RunFolder(self.out).is_finished:
            raise InputError(f"{self.out} is a file or a single run. Give --out a new folder.")
        with locked(self.out / ".locks", timeout=-1):
            if not path.exists():
                write_json(path, settings)
            check_format(earlier := read_json_object(path), path)
        if found := differing_keys({**earlier, "ours": None}, {**settings, "ours": None}):
            raise InputError(
                f"{self.out} was made with other settings: {listing(found, 6)}. "
                "Repeat the original command, or choose another folder."
            )
