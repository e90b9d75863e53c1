"""The audit's average precision on real errors: those that CoNLL++ corrects in CoNLL-2003.

    python scripts/measure_audit.py ORIGINAL CORRECTED FOLDER

The two files hold the same sentences. Runs that FOLDER already holds are not made again.
"""

from pathlib import Path

import numpy as np
import typer
from sklearn.metrics import average_precision_score

import spanscore
from spanscore.corpora.catalogue import find_dataset
from spanscore.corpora.request import DataRequest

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
    samples = np.random.default_rng(0).integers(len(is_wrong), size=(RESAMPLES, len(is_wrong)))
    for chosen in (runs[:1], runs[1:], runs):
        suspects = spanscore.audit(chosen, top=0).suspects
        in_order = sorted(suspects, key=lambda suspect: suspect.sentence)
        values = np.array([suspect.suspicion for suspect in in_order])
        resampled = [average_precision_score(is_wrong[rows], values[rows]) for rows in samples]
        low, high = np.percentile(resampled, [2.5, 97.5])
        found = [suspect for suspect in suspects[:TOP] if is_wrong[suspect.sentence]]
        corrected = sum(suspect.suggestion == right[suspect.sentence] for suspect in found)
        print(
            f"{' + '.join(run.name for run in chosen)}: average precision "
            f"{average_precision_score(is_wrong, values):.3f} ({low:.2f} to {high:.2f}); "
            f"{len(found)} of the first {TOP} are wrong, and "
            f"{corrected} get the correction"
        )


if __name__ == "__main__":
    typer.run(main)
