"""The Python functions, beside other scorers."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import spanscore
from spanscore.annotation.encoding import iob2_labels
from timings.measuring import COPIES, Data, Row, best_time


def lists(data: Data) -> Iterator[Row]:
    from nervaluate import Evaluator
    from seqeval.metrics import classification_report, f1_score
    from seqscore.scoring import score_label_sequences

    gold, predicted = data.column(0, copies=COPIES), data.column(1, copies=COPIES)
    sides: dict[str, Any] = {"references": gold, "predictions": predicted}
    scores = spanscore.score(**sides)
    assert abs(scores.f1 - f1_score(gold, predicted)) < 1e-12
    ours = best_time(lambda: spanscore.score(**sides).to_dict(), 7)
    peers: dict[str, Callable[[], object]] = {
        "seqeval f1_score": lambda: f1_score(gold, predicted),
        "SeqScore": lambda: score_label_sequences(predicted, gold, "BIO", repair="conlleval"),
        "nervaluate": lambda: Evaluator(gold, predicted, list(scores.per_type), "list").evaluate(),
    }
    for name, peer in peers.items():
        yield "score, lists of strings", ours, name, best_time(peer)
    metric = spanscore.load_metric("span_f1")
    report = best_time(lambda: classification_report(gold, predicted))
    yield "span_f1 compute", best_time(lambda: metric.compute(**sides), 7), "seqeval report", report


def hook(data: Data) -> Iterator[Row]:
    from seqeval.metrics import classification_report

    sides = [data.column(file, copies=COPIES) for file in (0, 1)]
    labels = iob2_labels({tag[2:] for row in sides[0] for tag in row if tag != "O"})
    gold, predicted = (np.full((len(sides[0]), 128), fill) for fill in (-100, 0))
    for ids, side in zip((gold, predicted), sides, strict=True):
        for index, row in enumerate(side):
            ids[index, 1 : len(row) + 1] = list(map(labels.index, row))

    def usual_recipe() -> object:
        pairs = (
            [
                [labels[own] for own, label in zip(row, mask, strict=True) if label != -100]
                for row, mask in zip(ids, gold, strict=True)
            ]
            for ids in (gold, predicted)
        )
        return classification_report(*pairs)

    metrics = spanscore.compute_metrics(labels, per_type=True)
    ours = best_time(lambda: metrics((predicted, gold)), 7)
    yield "Trainer hook, padded ids", ours, "the usual recipe", best_time(usual_recipe, 2)


def statistics(data: Data) -> Iterator[Row]:
    from seqeval.metrics import f1_score

    gold, systems = data.column(0), {"a": data.column(1), "b": data.column(2)}
    ours = best_time(lambda: spanscore.compare(references=gold, predictions=systems))
    once = best_time(lambda: [f1_score(gold, tags) for tags in systems.values()], 5)
    yield "compare, 10,000 resamples", ours, "seqeval per resample (extrapolated)", once * 10_000


PARTS = (lists, hook, statistics)
