"""Runs in the formats that other tools read: conlleval's report and a Hub model card's index."""

from __future__ import annotations

from collections.abc import Sequence

from spanscore.errors import InputError, setting
from spanscore.runs.run import Run, is_one_system, run_title
from spanscore.scoring.scores import Score, figure_name
from spanscore.tables import printable


def conlleval(runs: Sequence[Run]) -> str:
    def ratios(score: Score) -> str:
        return (
            f"precision: {100 * score.precision:6.2f}%; recall: {100 * score.recall:6.2f}%; "
            f"FB1: {100 * score.f1:6.2f}"
        )

    blocks = []
    for run in runs:
        scores, micro, evidence = run.scores, run.scores.micro, run.scores._evidence
        if evidence.options.match != "exact":
            raise InputError(
                f"conlleval's format stands for exact matching. Choose another {setting('format')}."
            )
        tokens = evidence.tokens or int(run._evaluation.scored_offsets[-1])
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

    if not is_one_system(runs) or any(run._record.data.is_transformed for run in runs):
        raise InputError(
            "A model card describes one model on unchanged test sets, and these runs have several "
            "models, settings or seeds, or permuted data. Name the folder of one run."
        )
    results = []
    for run in runs:
        data, scores = run._record.data, run.scores
        name = run.dataset.removeprefix("hf:")
        kind, _, config = (
            name.partition("/") if scores._evidence.protocol != "none" else (name, "", "")
        )
        split = f"{data.split or 'test'}[:{run._limit}]" if run._limit else data.split
        dataset = {
            "name": name,
            "type": kind,
            "config": config,
            "split": split,
            "revision": data.revision,
        }
        average = scores._evidence.main_average
        metrics = [
            {
                "type": measure,
                "name": figure_name(f"{average}_{measure}"),
                "value": getattr(getattr(scores, average), measure),
                "args": {"signature": scores.signature},
            }
            for measure in ("f1", "precision", "recall")
        ]
        results.append(
            {
                "task": {"type": "token-classification", "name": "Named entity recognition"},
                "dataset": {key: value for key, value in dataset.items() if value},
                "metrics": metrics,
            }
        )
    index = {"model-index": [{"name": runs[0].model, "results": results}]}
    return str(yaml.safe_dump(index, sort_keys=False, allow_unicode=True, width=1000)).rstrip("\n")
