"""A run folder against references from elsewhere."""

import pytest
from support.samples import counts, json_lines, write

import spanscore
from spanscore import InputError

ROW = {"tokens": ["Ada", "saw", "The", "Hague"], "ner_tags": ["B-PER", "O", "B-LOC", "I-LOC"]}
OTHER = ["B-PER", "O", "O", "B-LOC"]
DOUBT = "read other references"


def test_a_file_that_the_run_read_otherwise_is_doubted(cli):
    write("gold.jsonl", json_lines([ROW | {"other": OTHER}]))
    spanscore.run(lambda sentences: [OTHER], "gold.jsonl", out="run", tag_column="other")
    for flags in ([], ["--match", "overlap"]):
        assert DOUBT in cli("score", "gold.jsonl", "run", "--json", *flags).json["doubts"][0]
    again = cli("score", "gold.jsonl", "run", "--json", "--tag-column", "other")
    assert (again.counts, DOUBT in again.err) == ((2, 0, 0), False)
    write("gold.jsonl", json_lines([ROW]))  # corrected references are no cause for doubt
    assert DOUBT not in cli("score", "gold.jsonl", "run").err


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("gold.jsonl", json_lines([ROW]))
    return spanscore.run(lambda sentences: [OTHER], "gold.jsonl", out="demo")


def test_a_run_folder_may_have_the_name_of_a_dataset(run):
    assert counts(spanscore.score_files("gold.jsonl", "demo").scores) == (1, 1, 1)


def test_a_run_stands_for_its_folder_only_as_it_was_recorded(run):
    for same in (run, spanscore.load_run("demo", match="exact", no_text=True)):
        assert counts(spanscore.score_files("gold.jsonl", same).scores) == (1, 1, 1)
    people = spanscore.load_run("demo", types=["PER"])
    with pytest.raises(InputError, match="other options than demo records"):
        spanscore.compare(references="gold.jsonl", predictions={"a": people, "b": people})
    with pytest.raises(InputError, match="no folder"):
        spanscore.score_files("gold.jsonl", spanscore.score_files("gold.jsonl", run))


def test_named_references_are_not_passed_over(run):
    with pytest.raises(InputError, match="no system is a file"):
        spanscore.compare(references="gold.jsonl", predictions={"a": run.scores, "b": run.scores})
    with pytest.raises(InputError, match="as tags or spans too"):
        spanscore.compare(references="gold.jsonl", predictions={"a": run, "b": [OTHER]})


def test_a_report_needs_more_than_scores(run):
    with pytest.raises(InputError, match="is no run"):
        spanscore.write_report(run.scores, "report.html")
