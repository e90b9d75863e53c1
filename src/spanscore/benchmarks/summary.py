"""A benchmark folder's `summary.json`: each dataset and setting, averaged over seeds."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from spanscore.analysis.seeds import SeedSummary
from spanscore.benchmarks.zero_shot import protocol_tables, under_each_protocol
from spanscore.errors import listing
from spanscore.formats.records.json_values import read_json_object
from spanscore.runs.folder import SUMMARY, RunFolder, check_format
from spanscore.runs.record import BenchmarkCell, RunRecord
from spanscore.runs.run import pooled_micro
from spanscore.scoring.scores import FORMAT, figure_name
from spanscore.tables import Cell, Table, Tabular, percent
from spanscore.training.recipes import ZERO_SHOT, published_figure

FAILURE = "failure.json"


class Result(NamedTuple):
    """A cell's stored scores, and its record."""

    scores: Mapping[str, Any]
    record: RunRecord


@dataclass(frozen=True, repr=False)
class Summary(Tabular):
    values: Mapping[str, Any]

    @classmethod
    def read(cls, folder: Path) -> Summary:
        values = read_json_object(folder / SUMMARY)
        check_format(values, folder / SUMMARY)
        return cls(values)

    @classmethod
    def collect(
        cls, folder: Path, cells: Sequence[BenchmarkCell], settings: Mapping[str, Any]
    ) -> Summary:
        """From the cells that are finished. A mean over datasets needs every one of its cells."""
        groups: dict[str, dict[str, dict[int, Result]]] = defaultdict(lambda: defaultdict(dict))
        unfinished = []
        for cell in cells:
            if (run := RunFolder(folder / cell.folder)).is_finished:
                groups[cell.setting][cell.dataset][cell.seed] = Result(*run.open()[1:])
            else:
                failure = run.path / FAILURE
                error = read_json_object(failure).get("error") if failure.exists() else None
                named = {key: value for key, value in vars(cell).items() if key != "benchmark"}
                unfinished.append({**named, "error": error})
        is_standard = settings["overrides"].keys() <= {"seeds"}
        rows, means = [], []
        for setting, datasets in groups.items():
            for dataset, seeds in datasets.items():
                is_same = is_standard and not any(r.record.data.is_modified for r in seeds.values())
                published = (
                    published_figure(settings["model"], dataset, setting) if is_same else None
                )
                rows.append(
                    {
                        "dataset": dataset,
                        "setting": setting,
                        **_over_seeds(seeds),
                        "published": published,
                    }
                )
            if len(datasets) > 1 and not any(cell["setting"] == setting for cell in unfinished):
                means += _over_datasets(setting, datasets)
        values = {"format": FORMAT, "complete": not unfinished, **settings}
        if settings["protocol"] == ZERO_SHOT:
            folders: dict[str, list[RunFolder]] = defaultdict(list)
            for cell in cells:
                if all(cell.dataset != other["dataset"] for other in unfinished):
                    folders[cell.dataset].append(RunFolder(folder / cell.folder))
            values["protocols"] = under_each_protocol(folders, settings["overrides"])
        return cls({**values, "results": rows, "means": means, "unfinished": unfinished})

    def to_dict(self) -> dict[str, Any]:
        return dict(self.values)

    def tables(self) -> list[Table]:
        if "results" not in self.values:  # the runs can be reported without it
            return []
        values, rows = self.values, self.values["results"]
        figures = list(dict.fromkeys(name for row in rows for name in row["also"]))
        mains = sorted({row["main"] for row in rows}) or ["micro_f1"]

        def cells(row: Mapping[str, Any]) -> list[Cell]:
            also = [percent(row.get("also", {}).get(name, {}).get("mean")) for name in figures]
            spread = [percent(row["mean"]), percent(row["standard_error"])]
            return [row["dataset"], row["setting"], len(row["values"]), *spread, *also]

        overrides = ", ".join(f"{name}={value}" for name, value in values["overrides"].items())
        notes = ["± is the standard error over seeds, not a test-set interval."]
        notes += [f"Overrides of the protocol: {overrides}"] if overrides else []
        notes += (
            [f"Defaults that are ours, not the paper's: {', '.join(values['ours'])}"]
            if values["ours"]
            else []
        )
        if selections := dict.fromkeys(row["selected_on"] for row in rows if row["selected_on"]):
            notes.append(f"Epochs were selected on: {listing(selections, 8)}")
        notes += [
            f"Published for {r['dataset']}, {r['setting']}: {r['published']}"
            for r in rows
            if r["published"]
        ]
        notes += [
            f"Unfinished: {cell['dataset']}, {cell['setting']}, seed {cell['seed']}: "
            f"{cell['error'] or 'not run yet'}"
            for cell in values["unfinished"]
        ]
        if "protocols" in values:
            return protocol_tables(values["model"], values["protocols"], notes[1:])
        columns = [
            "dataset",
            "setting",
            "seeds",
            " or ".join(map(figure_name, mains)),
            "±",
            *map(figure_name, figures),
        ]
        return [
            Table(
                columns,
                list(map(cells, rows)),
                list(map(cells, values["means"])),
                values["model"],
                notes,
            )
        ]


def _spread(values: Sequence[float]) -> dict[str, Any]:
    return SeedSummary(tuple(values)).to_dict()


def _figures(result: Result) -> dict[str, float]:
    scores, record = result
    figures = dict(scores.get("also", {}))
    if record.scoring.taxonomy or scores["main"]["name"] != "micro_f1":
        figures = {f"{name}_f1": scores[name]["f1"] for name in ("micro", "macro")} | figures
        figures.pop(scores["main"]["name"], None)
    seen = record.seen or {}
    return figures | {name: value for name, value in seen.items() if value is not None}


def _over_seeds(seeds: Mapping[int, Result]) -> dict[str, Any]:
    results = list(seeds.values())

    def by_name(named: Sequence[Mapping[str, float]]) -> dict[str, Any]:
        names = dict.fromkeys(name for values in named for name in values)
        return {name: _spread([row[name] for row in named if name in row]) for name in names}

    return {
        "main": results[0].scores["main"]["name"],
        "seeds": list(seeds),
        **_spread([result.scores["main"]["value"] for result in results]),
        "also": by_name(list(map(_figures, results))),
        "per_type": by_name(
            [{n: s["f1"] for n, s in r.scores["per_type"].items()} for r in results]
        ),
        "selected_on": results[0].record.selected_on,
    }


def _over_datasets(
    setting: str, datasets: Mapping[str, Mapping[int, Result]]
) -> list[dict[str, Any]]:
    """Means are taken within each seed first, so that their standard error is over seeds too."""

    def pooled_f1(results: Sequence[Result]) -> float:
        return pooled_micro([result.scores["micro"] for result in results]).f1

    def rows(name: str, members: Sequence[Mapping[int, Result]]) -> list[dict[str, Any]]:
        by_seed = [[member[seed] for member in members] for seed in members[0]]
        mean = [fmean(result.scores["main"]["value"] for result in results) for results in by_seed]
        return [
            {"dataset": f"mean of {name}", "setting": setting, **_spread(mean)},
            {
                "dataset": f"pooled micro F1 of {name}",
                "setting": setting,
                **_spread(list(map(pooled_f1, by_seed))),
            },
        ]

    languages = defaultdict(list)
    for seeds in datasets.values():
        languages[next(iter(seeds.values())).record.data.language].append(seeds)
    groups = {
        name: members
        for name, members in languages.items()
        if name and 1 < len(members) < len(datasets)
    }
    groups[f"all {len(datasets)}"] = list(datasets.values())
    return [row for name, members in groups.items() for row in rows(name, members)]
