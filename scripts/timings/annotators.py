"""Agreement and the audit on a million tokens, each beside one score of the same data."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import spanscore
from timings.measuring import COPIES, Data, Row, Tags, best_time


def five_annotators(data: Data) -> dict[str, Tags]:
    """Each takes every sentence from the references or from one of two models, at random."""
    generator, annotators = np.random.default_rng(0), {}
    for name in "abcde":
        versions = [data.column(file, copies=COPIES) for file in range(3)]
        chosen = generator.integers(3, size=len(versions[0])).tolist()
        annotators[name] = [versions[file][index] for index, file in enumerate(chosen)]
    return annotators


def agreement(data: Data) -> Iterator[Row]:
    tags = five_annotators(data)
    ours = best_time(lambda: spanscore.agreement(tags).to_dict(), 5)
    score = best_time(
        lambda: spanscore.score(references=tags["a"], predictions=tags["b"]).to_dict(), 7
    )
    yield "agreement of five, lists of strings", ours, "ten times one score", 10 * score

    tokens = data.column(0, 0, COPIES)
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(scratch, name) for name in tags]
        for path, rows in zip(paths, tags.values(), strict=True):
            sentences = (map("{}\t{}\n".format, *pair) for pair in zip(tokens, rows, strict=True))
            path.write_text("\n".join(map("".join, sentences)), "utf-8")
        ours = best_time(lambda: spanscore.agreement(paths).to_dict())
        score = best_time(lambda: spanscore.score_files(paths[0], paths[1]).to_dict(), 5)
    yield "agreement of five, files", ours, "ten times one score_files", 10 * score


def audit(data: Data) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        gold, predicted = Path(scratch, "gold"), Path(scratch, "predicted")
        for path, file in zip((gold, predicted), data.files, strict=False):
            path.write_bytes((file.read_bytes().strip() + b"\n\n") * COPIES)
        ours = best_time(lambda: spanscore.audit(gold, predicted).to_dict())
        score = best_time(lambda: spanscore.score_files(gold, predicted).to_dict(), 5)
    yield "audit of two files", ours, "five times score_files", 5 * score


PARTS = (agreement, audit)
