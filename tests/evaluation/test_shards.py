"""A large folder of Parquet shards is counted as it streams past."""

import subprocess
import sys

import pyarrow as pa
import pytest
from pyarrow import parquet
from support.frames import tagged_table

import spanscore

SIDES = {"tag_column": "gold", "prediction_column": "old"}


def write_shards(folder, table, shards):
    folder.mkdir()
    words = pa.array([["word"] * len(row) for row in table["gold"].to_pylist()])
    table, size = table.append_column("tokens", words), len(table)
    for number in range(shards):
        ids = pa.array([f"row {number * size + row}" for row in range(size)])
        parquet.write_table(table.append_column("id", ids), folder / f"part-{number}.parquet")
    return folder


@pytest.mark.parametrize(
    "options", [{}, {"document_field": "doc"}, {"by": "genre", "repair": "discard"}], ids=repr
)
@pytest.mark.parametrize("folders", [1, 2])
def test_it_gives_what_the_whole_gives(tmp_path, monkeypatch, folders, options):
    def figures(run):
        slices = {name: part.micro for name, part in run.slices.items()}
        return run.scores.to_dict() | {"slices": slices}, run.intervals(resamples=50).main

    paths = [write_shards(tmp_path / "shards", tagged_table(20), 3)] * folders
    whole = spanscore.score_files(*paths, **SIDES, **options)
    monkeypatch.setattr("spanscore.evaluation.shards._HELD_ROWS", 10)
    streamed = spanscore.score_files(*paths, **SIDES, **options)
    assert (streamed.scores.to_state()["groups"] is not None, figures(streamed)) == (
        True,
        figures(whole),
    )
    assert streamed.errors().to_dict() == whole.errors().to_dict()
    assert streamed.redaction().to_dict() == whole.redaction().to_dict()
    pages = [
        spanscore.write_report(run, tmp_path / "r.html").read_text() for run in (streamed, whole)
    ]
    assert pages[0] == pages[1]


def shards_of(folder, *shards):
    folder.mkdir()
    for number, rows in enumerate(shards):
        parquet.write_table(pa.Table.from_pylist(rows), folder / f"part-{number}.parquet")
    return folder


@pytest.fixture
def streaming(monkeypatch):
    monkeypatch.setattr("spanscore.evaluation.shards._HELD_ROWS", 1)


PERSON = {"tokens": ["Ada"], "ner_tags": ["B-PER"]}
NOBODY = {"tokens": ["ran"], "ner_tags": ["O"]}


def test_rows_in_other_shards_pair_by_id(tmp_path, streaming):
    gold = shards_of(tmp_path / "gold", [PERSON | {"id": 0}], [NOBODY | {"id": 1}])
    rows = [{"id": 1, "ner_tags": ["O"]}], [{"id": 0, "ner_tags": ["B-PER"]}]
    assert spanscore.score_files(gold, shards_of(tmp_path / "model", *rows)).scores.f1 == 1


def test_a_copy_of_the_references_is_noticed(tmp_path, streaming):
    gold = shards_of(tmp_path / "gold", [PERSON], [NOBODY])
    model = shards_of(tmp_path / "model", [PERSON | {"mine": "Bo"}], [NOBODY | {"mine": "Bo"}])
    with pytest.warns(spanscore.SpanscoreWarning, match="may be a copy"):
        assert "may be a copy" in spanscore.score_files(gold, model).scores.doubts[0]
    with pytest.raises(spanscore.InputError, match="applies to generated text"):
        spanscore.score_files(gold, gold, unaligned="discard")


def test_a_shard_may_be_empty_or_lack_the_slices(tmp_path, streaming):
    row = PERSON | {"predictions": ["B-PER"]}
    folder = shards_of(tmp_path / "shards", [], [row | {"genre": None}], [row | {"genre": "web"}])
    assert set(spanscore.score_files(folder, by="genre").slices) == {"web", "(none)"}
    with pytest.raises(spanscore.InputError, match="Did you mean 'genre'"):
        spanscore.score_files(folder, by="genres")


@pytest.mark.slow
def test_memory_stays_level(tmp_path):
    def peak(shards):
        folder = write_shards(tmp_path / str(shards), tagged_table(2000), shards)
        command = [sys.executable, "-m", "spanscore", "score", str(folder)]
        program = (
            "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
            "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
        )
        flags = ["--tag-column", "gold", "--prediction-column", "old"]
        return int(
            subprocess.check_output([sys.executable, "-c", program, *command, *flags]).split()[-1]
        )

    small, large = peak(20), peak(80)
    print(small, large)
    assert large < 1.1 * small
