"""The Python functions, beside other scorers."""

from collections.abc import Callable, Iterator
from functools import partial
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


def columns(data: Data) -> Iterator[Row]:
    from datasets import Dataset
    from seqeval.metrics import f1_score

    gold, predicted = data.column(0, copies=COPIES), data.column(1, copies=COPIES)
    peer, table = best_time(lambda: f1_score(gold, predicted), 2), {"a": gold, "b": predicted}
    whole = Dataset.from_dict(table)
    for name, rows in (("columns", whole), ("columns, shuffled", whole.shuffle(seed=0))):
        ours = best_time(partial(spanscore.score, references=rows["a"], predictions=rows["b"]), 7)
        yield f"score, datasets {name}", ours, "seqeval f1_score on lists", peer


def batches(data: Data) -> Iterator[Row]:
    from seqeval.metrics import f1_score

    gold, predicted = data.column(0), data.column(1)
    pairs = [(gold[at : at + 32], predicted[at : at + 32]) for at in range(0, 3200, 32)]
    ours = best_time(lambda: [spanscore.score(references=g, predictions=p).f1 for g, p in pairs], 7)
    peer = best_time(lambda: [f1_score(*pair) for pair in pairs], 7)
    yield "score, 100 batches of 32 sentences", ours, "seqeval f1_score", peer

    parts = [spanscore.score(references=g, predictions=p) for g, p in pairs]

    def added(copies: int) -> float:
        return best_time(lambda: sum(parts * copies, parts[0]).f1, 2)

    yield "sum of 10,000 Scores", added(100), "ten times the sum of 1,000", 10 * added(10)


def entities(data: Data) -> Iterator[Row]:
    from seqeval import scheme as their_scheme
    from seqeval.metrics.sequence_labeling import get_entities as theirs

    from spanscore.seqeval import scheme
    from spanscore.seqeval.metrics.sequence_labeling import get_entities

    rows = data.column(0)
    ours = best_time(lambda: list(map(get_entities, rows)))
    yield "get_entities per sentence", ours, "seqeval", best_time(lambda: list(map(theirs, rows)))
    ours = best_time(lambda: scheme.Entities(rows, scheme.IOB2))
    peer = best_time(lambda: their_scheme.Entities(rows, their_scheme.IOB2))
    yield "Entities", ours, "seqeval", peer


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
                [labels[index] for index, label in zip(row, mask, strict=True) if label != -100]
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


PARTS = (lists, entities, columns, batches, hook, statistics)
