"""The audit's average precision on real errors: those that CoNLL++ corrects in CoNLL-2003.

    python scripts/measure_audit.py ORIGINAL CORRECTED FOLDER

The two files hold the same sentences. Runs that FOLDER already holds are not made again.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import typer
from sklearn.metrics import average_precision_score

import spanscore
from spanscore.analysis.audit import Suspect
from spanscore.annotation.arrays import Array
from spanscore.annotation.spans import Span
from spanscore.corpora.catalogue import find_dataset
from spanscore.corpora.request import DataRequest
from spanscore.formats.writing import write_corpus
from spanscore.runs.run import evaluation_of

MODELS = ("dslim/bert-base-NER", "dslim/distilbert-NER")
RESAMPLES, TOP = 1000, 50


def main(original: str, corrected: str, folder: Path) -> None:
    before, after = (
        find_dataset(name, DataRequest()).source().whole() for name in (original, corrected)
    )
    right = after.spans.rows()
    is_wrong = np.array([a != b for a, b in zip(before.spans.rows(), right, strict=True)])
    runs = [folder / Path(model).name for model in MODELS]
    for model, out in zip(MODELS, runs, strict=True):
        if not (out / "result.json").exists():
            spanscore.run(model, original, out=out)
    print(f"{is_wrong.sum()} of {len(is_wrong):,} sentences are wrong")
    for chosen in (runs[:1], runs[1:], runs):
        name = " + ".join(run.name for run in chosen)
        suspects = spanscore.audit(chosen, top=0).suspects
        print(f"{name}: {measured(suspects, is_wrong, right)}")
        suspects = spanscore.audit(original, list(map(as_tags, chosen)), top=0).suspects
        print(f"  as tags: {measured(suspects, is_wrong, right)}")
        suspects.sort(key=lambda suspect: (-suspect.suspicion, suspect.sentence))
        print(f"  as tags, ties in file order: {measured(suspects, is_wrong, right)}")


def as_tags(run: Path) -> Path:
    """The run's predictions, without probabilities or confidences."""
    evaluation = evaluation_of(spanscore.load_run(run))
    path = run.with_name(f"{run.name}.conll")
    write_corpus(replace(evaluation.gold, annotation=evaluation.sides[1].mentions()), path)
    return path


def measured(suspects: list[Suspect], is_wrong: Array, right: list[list[Span]]) -> str:
    values = -np.argsort([suspect.sentence for suspect in suspects])  # each one's rank
    samples = np.random.default_rng(0).integers(len(is_wrong), size=(RESAMPLES, len(is_wrong)))
    resampled = [average_precision_score(is_wrong[rows], values[rows]) for rows in samples]
    low, high = np.percentile(resampled, [2.5, 97.5])
    found = [suspect for suspect in suspects[:TOP] if is_wrong[suspect.sentence]]
    mended = sum(suspect.suggestion == right[suspect.sentence] for suspect in found)
    return (
        f"average precision {average_precision_score(is_wrong, values):.3f} ({low:.2f} to "
        f"{high:.2f}); {len(found)} of the first {TOP} are wrong, and {mended} get the correction"
    )


if __name__ == "__main__":
    typer.run(main)
