"""`score_files`, `compare` and `write_report`: Python does what the commands do."""

import json
from pathlib import Path

import pytest
from support.samples import counts, json_lines, write

import spanscore
from spanscore import InputError, SpanscoreWarning

TOKENS, GOLD = ["Ada", "saw", "Turin"], ["B-PER", "O", "B-LOC"]
quiet = pytest.mark.filterwarnings("ignore::spanscore.SpanscoreWarning")


def always(*tags):
    return lambda sentences: [list(tags) for _ in sentences]


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("gold.jsonl", json_lines([{"tokens": TOKENS, "ner_tags": GOLD}] * 30))
    write("predicted.txt", "Ada B-PER\nsaw B-LOC\nTurin O\n\n" * 30)


def test_a_path_given_to_score_points_to_score_files():
    for path in ("gold.jsonl", Path("gold.jsonl")):
        for function in (spanscore.score, spanscore.score_spans, spanscore.analyze_errors):
            with pytest.raises(InputError, match="score_files"):
                function(references=path, predictions=path)
    with pytest.raises(InputError, match="use score or score_spans"):
        spanscore.score_files([GOLD], [GOLD])


def test_a_run_of_files_has_every_analysis():
    run = spanscore.score_files(Path("gold.jsonl"), Path("predicted.txt"))
    frame = run.to_pandas()
    assert list(frame.columns) == ["precision", "recall", "f1", "tp", "fp", "fn", "support"]
    assert frame.loc["LOC"].tolist() == [0, 0, 0, 0, 30, 30, 30]
    assert (frame.index.name, frame["tp"].dtype.kind) == ("type", "i")
    Path("gold.jsonl").unlink()  # the run holds its text
    assert len(run.errors().to_pandas()) == 60
    assert run.conventions().to_dict()["conlleval repair, micro"]["f1"] == 0.5
    assert run.cross_check().agrees


@quiet
def test_recorded_options_hold_beside_data(cli):
    spanscore.run(always("B-PER", "O", "O"), "gold.jsonl", out="old", types=["PER"])
    spanscore.run(always("O", "O", "B-LOC"), "gold.jsonl", out="new", types=["PER"])
    for data in ([], ["gold.jsonl"]):
        cli("compare", *data, "old", "new", "--fail-if-worse", status=3)
        cli("compare", *data, "old", "new", "--fail-if-worse", "--types", "PER,LOC")


@quiet
def test_a_recorded_limit_holds_beside_data():
    spanscore.run(always(*GOLD), "gold.jsonl", out="run", limit=4)
    assert counts(spanscore.score_files("gold.jsonl", "run").scores) == (8, 0, 0)


@quiet
def test_options_that_not_all_systems_have_are_set_aside_aloud(cli):
    spanscore.run(always("B-PER", "O", "O"), "gold.jsonl", out="run", types=["PER"])
    outcome = cli("compare", "gold.jsonl", "run", "predicted.txt", "--json")
    assert "set aside: types (PER against all)" in outcome.err
    assert "types:all" in outcome.json["signature"]


def test_a_runs_doubts_hold_beside_data():
    with pytest.warns(SpanscoreWarning):
        made = spanscore.run(always("B-PER", "B-ORG", "O"), "gold.jsonl", out="run")
    with pytest.warns(SpanscoreWarning, match="only the model has ORG"):
        assert spanscore.score_files("gold.jsonl", "run").scores.doubts == made.scores.doubts


@pytest.mark.parametrize("is_named", [True, False])
def test_a_sum_keeps_its_documents(is_named):
    def document(number):
        start = f"# newdoc id = d{number}\n" if is_named else "-DOCSTART- O O\n\n"
        return start + f"Ada B-PER {'B-PER' if number % 4 else 'O'}\n\n" * 10

    for name, numbers in {"first": range(8), "second": range(8, 16), "whole": range(16)}.items():
        write(name, "".join(map(document, numbers)))
    first, second, whole = (spanscore.score_files(n) for n in ("first", "second", "whole"))
    summed = spanscore.confidence_intervals(first.scores + second.scores).to_dict()
    assert summed == whole.intervals().to_dict()
    assert (summed["unit"], summed["units"]) == ("documents", 16)


def test_an_ignored_tag_is_signed():
    sides = {"references": [["B-PER", "O"]], "predictions": [["B-PER", "B-PER"]]}
    plain, ignoring = spanscore.score(**sides), spanscore.score(**sides, ignore="O")
    assert (plain.precision, ignoring.precision) == (0.5, 1)
    assert plain.differences(ignoring) == ["ignore (none against O)"]
    assert spanscore.score(**sides, ignore=-1).signature == plain.signature


def test_an_option_that_cannot_act_says_so(cli):
    write("spans.jsonl", json_lines([{"tokens": TOKENS, "spans": [[0, 1, "PER"]]}]))
    assert "are spans" in cli("score", "spans.jsonl", "spans.jsonl", "--ignore", "O").err
    assert "--suffix" in cli("score", "gold.jsonl", "predicted.txt", "--suffix", status=2).err
    rows = [{"tokens": TOKENS, "ner_tags": GOLD, "genre": "news", "year": 1999}]
    write("fields.jsonl", json_lines(rows))
    twice = cli("score", "fields.jsonl", "fields.jsonl", "--by", "genre", "--by", "year")
    assert "--by takes one value, so only the last counts: year" in twice.err


@pytest.mark.hf
def test_a_column_keeps_its_own_names():
    import datasets

    feature = datasets.Sequence(datasets.ClassLabel(names=["O", "B-PER", "B-LOC"]))
    rows = datasets.Dataset.from_dict({"tags": [[1, 0, 2]]}, datasets.Features(tags=feature))
    if isinstance(rows["tags"], list):
        pytest.skip("this version of datasets gives a column without its names")
    labels = ["O", "B-LOC", "B-ORG", "B-PER"]
    with pytest.warns(SpanscoreWarning, match="names its own ids"):
        scores = spanscore.score(references=rows["tags"], predictions=[[3, 0, 1]], labels=labels)
    assert counts(scores) == (2, 0, 0)


def test_load_dataset_points_to_score_files():
    write("loose.txt", "Ada I-PER\nsaw O\nTurin B-LOC\n")
    with pytest.warns(SpanscoreWarning, match="score_files"):
        spanscore.load_dataset("loose.txt")


def test_a_comparison_of_files_is_the_commands(cli):
    printed = cli("compare", "gold.jsonl", "predicted.txt", "gold.jsonl", "--json").json
    systems = {name: name for name in ("predicted.txt", "gold.jsonl")}
    returned = spanscore.compare(references="gold.jsonl", predictions=systems).to_dict()
    assert json.loads(json.dumps(returned)).items() <= printed.items()


def test_a_report_takes_runs_by_name_and_spares_other_files():
    run = spanscore.score_files("gold.jsonl", "predicted.txt")
    for runs in (run, [run], ["gold.jsonl", "predicted.txt"]):
        assert "50.00" in spanscore.write_report(runs, "report.html").read_text()
    assert "tuned" in spanscore.write_report({"base": run, "tuned": run}, "report.html").read_text()
    with pytest.raises(InputError, match="overwrite"):
        spanscore.write_report(run, write("notes.html", "mine"))
    with pytest.raises(InputError, match="inputs"):
        spanscore.write_report(run, "gold.jsonl", overwrite=True)
    with pytest.raises(InputError, match="already scored"):
        spanscore.write_report(run, "report.html", match="overlap")
