"""Auditing training data by cross-validation."""

from pathlib import Path

import pytest
from support.samples import read_json_lines, write

from spanscore import InputError
from spanscore.annotation.corpus import Sentence
from spanscore.training.folds import split_into_folds


def test_documents_stay_whole_and_folds_are_even():
    documents = [
        name for name, size in zip("abcde", (4, 3, 3, 1, 1), strict=True) for name in name * size
    ]
    rows = [Sentence([str(n)], document=name) for n, name in enumerate(documents)]
    folds = split_into_folds(rows, 3, seed=0)
    assert sorted(index for fold in folds for index in fold) == list(range(12))
    assert [len(fold) for fold in folds] == [4, 4, 4]
    assert sum(len({documents[index] for index in fold}) for fold in folds) == 5
    with pytest.raises(InputError, match="5 documents, which cannot fill 6 folds"):
        split_into_folds(rows, 6, seed=0)


def test_without_documents_equal_sentences_stay_together():
    rows = [Sentence([word]) for word in "abcabc"]
    assert sorted(split_into_folds(rows, 3, seed=0)) == [[0, 3], [1, 4], [2, 5]]


@pytest.mark.hf
def test_a_planted_error_is_found_and_an_interrupted_audit_goes_on(cli, tiny_encoder, monkeypatch):
    from support.tiny_models import easy_columns

    from spanscore.training.fine_tuning import Training

    lines = easy_columns(120).split("\n")
    wrong = [n for n, line in enumerate(lines) if line == "Oslo\tB-LOC"][20]
    lines[wrong] = lines[wrong].replace("B-LOC", "B-PER")
    write("train.txt", "\n".join(lines))
    first_line = max(n for n in range(wrong) if not lines[n]) + 2

    fit, trained_on = Training.fit, []

    def interrupted_once(self):
        trained_on.append({tuple(row.tokens) for row in self.data.train + self.data.validation})
        if len(trained_on) == 2:
            raise KeyboardInterrupt
        return fit(self)

    monkeypatch.setattr(Training, "fit", interrupted_once)
    recipe = ("--epochs", 8, "--learning-rate", 0.01, "--batch-size", 4, "--held-out", 0.3)
    command = ("audit", "train.txt", "--model", tiny_encoder, "--folds", 2, "--folds-dir", "f")
    cli(*command, *recipe, status=130)
    outcome = cli(*command, *recipe, "--json")
    assert "Fold 1 of 2 is already finished" in outcome.err
    assert len(trained_on) == 3
    assert (outcome.json["method"], outcome.json["sentences"]) == ("probabilities", 120)
    worst = outcome.json["suspects"][0]
    assert worst["place"] == f"train.txt, line {first_line}"
    assert "LOC" in [span["label"] for span in worst["suggestion"]]
    for seen, path in zip(
        trained_on[::2], sorted(Path("f").rglob("predictions.jsonl")), strict=True
    ):
        assert seen.isdisjoint(tuple(row["tokens"]) for row in read_json_lines(path))
    assert "already finished" not in cli(*command, "--epochs", 1).err
