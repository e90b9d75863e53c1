"""Runs every cell of a benchmark. Finished cells are never redone, and a failure stops no other."""

from __future__ import annotations

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from spanscore.benchmarks.jobs import Job
from spanscore.benchmarks.plan import BenchmarkPlan
from spanscore.benchmarks.summary import FAILURE, Summary
from spanscore.errors import (
    IncompleteRunError,
    InputError,
    collecting,
    listing,
    notices,
    setting,
    warn,
)
from spanscore.evaluation.stored import may_have_seen_references, warn_of_leak
from spanscore.formats.atomic import write_json
from spanscore.formats.records.json_values import read_json_object
from spanscore.formats.replacing import check_replaceable, has_keys
from spanscore.runner.one_source import Runner
from spanscore.runner.progress import time_left
from spanscore.runs.folder import (
    SETTINGS,
    SUMMARY,
    RunFolder,
    check_format,
    differing_keys,
    digest_of,
    locked,
    mixed_inputs,
)
from spanscore.runs.record import BenchmarkCell
from spanscore.systems.kinds import make_predictor
from spanscore.systems.predictor import Predictor
from spanscore.systems.processes import Processes, working_alone
from spanscore.training.model_folder import runner_after, save_model


class BenchmarkRun:
    def __init__(self, plan: BenchmarkPlan) -> None:
        self.plan, self.out = plan, plan.out

    def run(self) -> Summary:
        """Processes share the folder. Each takes free jobs, and the first waits for the rest."""
        processes = Processes.launched()
        self._claim_folder()
        every = [cell for job in self.plan.jobs for cell in self.plan.cells(job)]
        self._check_old_cells(every)
        began, before = time.monotonic(), sum(map(self.plan.is_finished, every))
        numbers = range(len(self.plan.jobs))
        assigned = processes.share(numbers)
        # The first process ends with the others' jobs: it waits for each, or takes it over.
        others = [n for n in reversed(numbers) if processes.is_main and n not in assigned]
        with working_alone():
            for number in (*assigned, *others):
                with locked(self.out / ".locks" / str(number), timeout=-1):
                    todo = [
                        c
                        for c in self.plan.cells(self.plan.jobs[number])
                        if not self.plan.is_finished(c)
                    ]
                    if not todo:
                        continue
                    self._attempt(self.plan.jobs[number], todo)
                done = sum(map(self.plan.is_finished, every))
                left = time_left(time.monotonic() - began, done - before, len(every) - done)
                notices.info(
                    f"{done} of {len(every)} cells done"
                    + f", {left}" * (before < done < len(every))
                )
                self._summarise(every)
        return self._summarise(every)

    def _check_old_cells(self, cells: Sequence[BenchmarkCell]) -> None:
        """Cells that 1.0.0 made on raw text may be summarised, but never joined by new ones."""
        tests = {target.name: target.test for target in self.plan.targets}
        finished = list(filter(self.plan.is_finished, cells))
        for dataset, cell in {cell.dataset: cell for cell in finished}.items():
            folder, test = RunFolder(self.out / cell.folder), tests[dataset]
            if test and may_have_seen_references(folder) and next(test.read()).texts:
                if len(finished) < len(cells):
                    raise mixed_inputs(self.out)
                warn_of_leak(folder)

    def _attempt(self, job: Job, todo: list[BenchmarkCell]) -> None:
        notices.info(f"{listing((cell.dataset for cell in todo), 3)}, {job.label}, seed {job.seed}")
        try:
            with collecting() as doubts:
                runners, predictor = self._prepare(job, todo)
        except Exception as error:
            runners = {}
            for cell in todo:
                self._record_failure(cell, error)
        for cell, runner in runners.items():
            runner.out, runner.cell = (
                self.out,
                replace(cell, benchmark=digest_of(self.plan.identity)),
            )
            runner.doubts += doubts
            try:
                runner.run(predictor)
                (self.out / cell.folder / FAILURE).unlink(missing_ok=True)
            except Exception as error:
                self._record_failure(cell, error)

    def _prepare(
        self, job: Job, todo: list[BenchmarkCell]
    ) -> tuple[dict[BenchmarkCell, Runner], Predictor]:
        data, settings = job.load(), self.plan.run.with_seed(job.seed)
        runners = {}
        if job.recipe is None:
            examples = {target.name: target.examples for target in job.targets}
            for cell in todo:
                test, folder = data.tests[cell.dataset], RunFolder(self.out / cell.folder)
                runners[cell] = Runner(test, settings, folder, examples[cell.dataset])
            return runners, self._untrained
        from spanscore.training.fine_tuning import Training

        plan = self.plan
        tagger, record = Training(
            plan.model, data, job.recipe, job.seed, plan.protocol, settings
        ).fit()
        if plan.given.keep_models:
            save_model(tagger, record, self.out / plan.cells(job)[0].folder / "model")
        for cell in todo:
            runners[cell] = runner_after(
                data, data.tests[cell.dataset], settings, self.out / cell.folder
            )
            runners[cell].training = record
        return runners, tagger

    @cached_property
    def _untrained(self) -> Predictor:
        return make_predictor(self.plan.model, self.plan.run.system, self.plan.run.scoring.options)

    def _record_failure(self, cell: BenchmarkCell, error: Exception) -> None:
        is_ours = isinstance(error, (InputError, IncompleteRunError))
        message = str(error) if is_ours else f"{type(error).__name__}: {error}"
        warn(f"{cell.dataset}, {cell.setting}, seed {cell.seed} failed: {message}")
        with suppress(OSError):  # the disk may be full
            write_json(self.out / cell.folder / FAILURE, {"error": message})

    def _summarise(self, cells: Sequence[BenchmarkCell]) -> Summary:
        with locked(self.out / ".locks", timeout=-1):
            summary = Summary.collect(self.out, cells, self.plan.description)
            write_json(self.out / SUMMARY, summary.to_dict())
        return summary

    def _claim_folder(self) -> None:
        settings = self.plan.identity
        path = self.out / SETTINGS
        if self.out.is_file() or RunFolder(self.out).is_finished:
            raise InputError(
                f"{self.out} is a file or a single run. Give {setting('out')} a new folder."
            )
        for name, key in ((SETTINGS, "datasets"), (SUMMARY, "unfinished")):
            check_replaceable(self.out / name, has_keys(self.out / name, "format", key))
        with locked(self.out / ".locks", timeout=-1):
            if not path.exists():
                write_json(path, settings)
            check_format(earlier := read_json_object(path), path)
        if found := differing_keys({**earlier, "ours": None}, {**settings, "ours": None}):
            raise InputError(
                f"{self.out} was made with other settings: {listing(found, 6)}. "
                "Repeat the original command, or choose another folder."
            )
