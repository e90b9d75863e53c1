"""Slices, gates and protocols, where they meet runs and each other."""

import json
from pathlib import Path

import pytest
from support.samples import ROOT, counts, json_lines, write

import spanscore
from spanscore.benchmarks.zero_shot import under_each_protocol
from spanscore.runs.folder import RunFolder

ROWS = [
    {
        "tokens": ["Ada", "saw", "The", "Hague"],
        "ner_tags": ["B-PER", "O", "B-LOC", "I-LOC"],
        "doc_id": f"d{number % 3}",
        "info": {"origin": {"language": "en" if number < 10 else "nl"}},
    }
    for number in range(30)
]
TAGS = [row["ner_tags"] for row in ROWS]


def unsure(sentences):
    return [[(0, 1, "PER", 0.2), (3, 4, "LOC", 0.9)]] * len(sentences)


def perfect(sentences):
    return TAGS[: len(sentences)]


def supports(result):
    return {name: part.micro.support for name, part in result.slices.items()}


def test_another_protocol_replaces_the_recorded_match_and_threshold(cli):
    write("gold.jsonl", json_lines(ROWS))
    spanscore.run(unsure, ROWS, out="run", threshold=0.1, match="overlap", min_overlap=0.5)
    assert cli("score", "run", "--json").counts == (60, 0, 0)
    for inputs in (["run"], ["gold.jsonl", "run"]):
        assert cli("score", *inputs, "--protocol", "gliner", "--json").counts == (0, 30, 60)
        assert cli("score", *inputs, "--protocol", "gollie", "--json").counts == (30, 30, 30)
    assert counts(spanscore.load_run("run", protocol="gliner", threshold=0).scores) == (30, 30, 30)
    assert counts(spanscore.load_run("run", protocol="crossner").scores) == (60, 0, 0)
    # A benchmark's own threshold holds under each of its protocols.
    shown = under_each_protocol({"own": [RunFolder(Path("run"))]}, {"threshold": 0.1})
    assert shown["gliner"]["f1"] == {"own": 0.5}


def test_a_runs_own_protocol_keeps_its_threshold(tmp_path):
    spanscore.run(unsure, ROWS, out=tmp_path, protocol="gliner", threshold=0.1)
    assert counts(spanscore.load_run(tmp_path, protocol="gliner").scores) == (30, 30, 30)


def test_a_protocols_threshold_below_what_the_model_gave(cli):
    write("gold.jsonl", json_lines(ROWS))
    spanscore.run(unsure, ROWS, out="run")
    stored = json.loads(Path("run/result.json").read_text())
    stored["run"]["model"]["threshold"] = 0.7  # as GLiNER records it
    write("run/result.json", json.dumps(stored))
    for inputs in (["run"], ["gold.jsonl", "run"]):
        assert "below a confidence of 0.7" in cli("score", *inputs, "--protocol", "gliner").err


def test_slices_by_a_nested_field(tmp_path):
    spanscore.run(perfect, ROWS, out=tmp_path)
    assert supports(spanscore.load_run(tmp_path, by="info.origin.language")) == {"nl": 40, "en": 20}


@pytest.mark.parametrize("kind", ["float64", "Int64", "category", "object"])
def test_slices_by_whole_numbers_with_gaps(kind):
    years = pytest.importorskip("pandas").Series([2020, 2021.0, None] * 10).astype(kind)
    scores = spanscore.score(references=TAGS, predictions=TAGS, by=years)
    assert supports(scores) == {"2020": 20, "2021": 20, "(none)": 20}


def test_slices_need_an_order():
    with pytest.raises(spanscore.InputError, match="a value per sentence"):
        spanscore.score(references=TAGS[:2], predictions=TAGS[:2], by={"news", "chat"})


def test_slices_of_generated_text():
    scores = spanscore.score_generated(
        references=[["B-PER"], ["B-PER"]],
        predictions=["PER @@ Ada ##", "Bob"],
        tokens=[["Ada"], ["Bob"]],
        by=["news", "chat"],
    )
    assert {name: part.f1 for name, part in scores.slices.items()} == {"news": 1, "chat": 0}


def test_slices_of_several_datasets(cli):
    data = [str(write(name, json_lines(ROWS))) for name in ("a.jsonl", "b.jsonl")]
    assert supports(spanscore.run(perfect, data, by="document")) == {
        f"{name}: d{number}": 20 for name in data for number in range(3)
    }
    runs = {model.__name__: spanscore.run(model, data) for model in (perfect, unsure)}
    slices = spanscore.compare(predictions=runs, by="info.origin.language", resamples=10).slices
    assert {name: part.support for name, part in slices.items()} == {"nl": 80, "en": 40}


@pytest.mark.filterwarnings("ignore:.*only the data has")
@pytest.mark.filterwarnings("ignore:The predictions have no mention")
def test_slices_of_named_datasets(real_data, tmp_path):
    def nothing(sentences):
        return [["O"] * len(tokens) for tokens in sentences]

    def sizes(run):
        return {name: part["sentences"] for name, part in run.to_dict()["slices"].items()}

    spanscore.run(nothing, "multiconer2/en", split="dev", limit=9, out=tmp_path)
    assert sizes(spanscore.load_run(tmp_path, by="domain")) == {"en": 9}
    reviews = spanscore.run(nothing, "klue-ner", by="source")
    assert sizes(reviews) == {"wikitree": 2534, "nsmc": 2466}  # by grep


def test_a_run_of_the_first_release_says_how_to_slice_it(cli):
    outcome = cli("score", ROOT / "tests/fixtures/format-1/run", "--by", "genre", status=2)
    assert "spanscore score DATA RUN" in outcome.err


def test_a_gate_that_cannot_fail_says_so(cli):
    for name, rows in (("documents", ROWS), ("sentences", [r | {"doc_id": None} for r in ROWS])):
        for model in (perfect, unsure):
            spanscore.run(model, rows, out=f"{name}/{model.__name__}")

    def gate(name, *flags, status=0):
        runs = f"{name}/perfect", f"{name}/unsure"
        return cli("compare", *runs, "--fail-if-worse", "--json", *flags, status=status)

    assert "cannot fail: with 3 documents" in gate("documents").json["doubts"][0]
    assert "cannot fail" in gate("sentences", "--resamples", 19).err
    assert "cannot fail" not in gate("sentences", "--resamples", 20, status=3).err
