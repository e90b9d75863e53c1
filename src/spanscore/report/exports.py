"""Runs in the formats that other tools read: conlleval's report and a Hub model card's index."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import PurePath
from typing import Any

from spanscore.analysis.intervals import Intervals
from spanscore.corpora.catalogue import CATALOGUE, is_catalogued
from spanscore.corpora.download import COMMIT
from spanscore.errors import InputError, setting
from spanscore.runs.run import Run, evaluation_of, is_one_system, limit_of, record_of, run_title
from spanscore.scoring.scores import Score, evidence_of, figure_name
from spanscore.tables import printable


def run_json(run: Run, intervals: Intervals | None, names_model: bool) -> dict[str, Any]:
    """What `--json` prints of a run, apart from the analyses that were asked for."""
    record = record_of(run)
    value = {**run.scores.to_dict(), "dataset": run.dataset, "split": record.data.split}
    value |= {"model": run.model} if names_model else {}
    value |= {"setting": record.cell.setting, "seed": record.cell.seed} if record.cell else {}
    value |= {"cost": run.cost.to_dict()} if run.cost else {}
    value |= {"intervals": intervals.to_dict()} if intervals else {}
    value |= {"shared_types": asdict(record.shared_types)} if record.shared_types else {}
    for key, part in intervals.slices.items() if intervals else ():
        value["slices"][key]["intervals"] = part.to_dict()
    return value


def conlleval(runs: Sequence[Run]) -> str:
    def ratios(score: Score) -> str:
        return (
            f"precision: {100 * score.precision:6.2f}%; recall: {100 * score.recall:6.2f}%; "
            f"FB1: {100 * score.f1:6.2f}"
        )

    blocks = []
    for run in runs:
        scores, micro, evidence = run.scores, run.scores.micro, evidence_of(run.scores)
        if evidence.options.match != "exact":
            raise InputError(
                f"conlleval's format stands for exact matching. Choose another {setting('format')}."
            )
        tokens = evidence.tokens or int(evaluation_of(run).scored_offsets[-1])
        accuracy = "" if scores.accuracy is None else f"accuracy: {100 * scores.accuracy:6.2f}%; "
        lines = [printable(run_title(run))] if len(runs) > 1 else []
        lines += [
            f"processed {tokens} tokens with {micro.support} phrases; "
            f"found: {micro.tp + micro.fp} phrases; correct: {micro.tp}.",
            accuracy + ratios(micro),
        ]
        for name, score in scores.per_type.items():
            lines.append(f"{printable(name):>17}: {ratios(score)}  {score.tp + score.fp}")
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks)


def model_index(runs: Sequence[Run]) -> str:
    import yaml

    if not is_one_system(runs) or any(record_of(run).data.is_transformed for run in runs):
        raise InputError(
            "A model card describes one model on unchanged test sets, and these runs have several "
            "models, settings or seeds, or permuted data. Name the folder of one run."
        )
    results = []
    for run in runs:
        scores = run.scores
        average = evidence_of(scores).main_average
        measures = {evidence_of(scores).f_name.lower(): "f_beta"} | {
            m: m for m in ("f1", "precision", "recall")
        }
        metrics = [
            {
                "type": name,
                "name": figure_name(f"{average}_{name}"),
                "value": getattr(getattr(scores, average), measure),
                "args": {"signature": scores.signature},
            }
            for name, measure in measures.items()
        ]
        results.append(
            {
                "task": {"type": "token-classification", "name": "Named entity recognition"},
                "dataset": {key: value for key, value in _hub_dataset(run).items() if value},
                "metrics": metrics,
            }
        )
    index = {"model-index": [{"name": runs[0].model, "results": results}]}
    return str(yaml.safe_dump(index, sort_keys=False, allow_unicode=True, width=1000)).rstrip("\n")


def _hub_dataset(run: Run) -> dict[str, str | None]:
    """`type` is the dataset's Hub id or, where it has none, a name in the form of one."""
    data, name = record_of(run).data, run.dataset
    if name.startswith("hf:"):
        from spanscore.corpora.hub_datasets import HubName

        kind, config, _ = HubName.parse(name)
        name = f"{kind}/{config}" if config else kind
    elif is_catalogued(name) and "revision" in data.provenance:
        corpus, _, config = name.partition("/")
        kind = CATALOGUE[corpus].hub_id(data.options) or corpus
    else:
        words = re.findall(r"\w+", PurePath(name).stem[:96], re.ASCII)
        kind, config = "-".join(words) or "data", None
    is_pinned = COMMIT.fullmatch(data.revision or "") and not data.is_modified
    return {
        "name": name,
        "type": kind,
        "config": config,
        "split": f"{data.split or 'test'}[:{limit_of(run)}]" if limit_of(run) else data.split,
        "revision": data.revision if is_pinned else None,
    }
