import json
import shutil
from pathlib import Path

import pytest
from support.samples import counts, json_lines, read_json_lines, write
from support.servers import serve

import spanscore

pytestmark = pytest.mark.filterwarnings("ignore::spanscore.SpanscoreWarning")

# A tagger of capitals finds each Ada and no bell. In upper case it finds bell, and HELPED too.
ROWS = [
    {"tokens": [name, "helped"], "ner_tags": ["B-PER", "O"]}
    for name in ["Ada"] * 30 + ["bell"] * 10
]


def capitals(sentences):
    return [["B-PER" if word[0].isupper() else "O" for word in row] for row in sentences]


def figures(result):
    return counts(result.run.scores), result.changed, result.lost, result.gained


def test_scores_and_the_mentions_lost_and_gained():
    result = spanscore.robustness(capitals, ROWS)
    lower, upper, typos, names = result.changes.values()
    assert counts(result.original.scores) == (30, 0, 10)
    assert figures(lower) == ((0, 0, 40), 30, 30, 0)
    assert figures(upper) == ((40, 40, 0), 40, 0, 10)
    assert figures(typos) == ((30, 0, 10), 40, 0, 0)
    assert figures(names) == ((10, 0, 30), 40, 30, 10)
    assert result.doubts[0].startswith("After lower: The predictions have no mention")
    assert not any("only the data has" in doubt for doubt in result.doubts)
    assert (upper.drop, typos.drop) == (pytest.approx(2 / 3 - 6 / 7), 0)
    assert (typos.interval, typos.p_value) == ((0, 0), 1)
    assert lower.interval[0] < lower.drop < lower.interval[1] < -0.7
    frame = result.to_pandas()
    assert list(frame["change"]) == ["original", "lower", "upper", "typos", "names"]
    assert frame["drop"][1] == pytest.approx(-6 / 7)


def test_the_interval_is_that_of_comparing_the_two_predictions():
    upper = spanscore.robustness(capitals, ROWS, changes="upper", seed=3).changes["upper"]
    systems = {"after": [["B-PER", "B-PER"]] * 40, "before": capitals(r["tokens"] for r in ROWS)}
    gold = [row["ner_tags"] for row in ROWS]
    (pair,) = spanscore.compare(references=gold, predictions=systems, resamples=1000, seed=3).pairs
    assert (upper.interval, upper.p_value) == (pair.interval, pair.p_value)


def test_raw_text_with_a_function_and_listed_names():
    seen = []

    def bonn(texts):
        seen.extend(texts)
        return [[(t.index("onn") - 1, len(t), "LOC")] if "onn" in t else [] for t in texts]

    rows = [{"text": "Große  Str. in Bonn", "label": [[0, 11, "LOC"], [15, 19, "LOC"]]}]
    changes = {"loud": "upper", "names": "names", "short": lambda word: word.replace("ß", "")}
    result = spanscore.robustness(
        bonn, rows, changes=changes, names={"LOC": ["Neu-Bonn"]}, offsets="characters"
    )
    assert seen[1:] == ["GROSSE  STR. IN BONN", "Neu-Bonn in Neu-Bonn", "Groe  Str. in Bonn"]
    found = [figures(change) for change in result.changes.values()]
    assert found == [((0, 0, 2), 1, 1, 0), ((0, 1, 2), 1, 1, 0), ((1, 0, 1), 1, 0, 0)]


def test_a_change_that_changes_nothing_is_not_applicable():
    rows = [{"tokens": list("我在北京"), "ner_tags": ["O", "O", "B-LOC", "I-LOC"]}]
    result = spanscore.robustness(lambda s: [[(2, 4, "LOC")]] * len(s), rows, changes=["lower"])
    lower = result.to_dict()["changes"]["lower"]
    assert (lower["applicable"], lower["changed"], lower["micro"], lower["drop"]) == (False, 0, None, None)  # fmt: skip
    assert "lower: not applicable" in str(result)


@pytest.mark.parametrize("options", [{"match": "string-set"}, {"types": ["PER"]}, {"protocol": "klue-ner"}, {"by": "document"}])  # fmt: skip
def test_under_other_ways_of_scoring(options):
    rows = [
        {"tokens": ["Ada", "ada", "Bo", "Ek"], "ner_tags": ["B-PER", "B-PER", "B-PER", "I-PER"], "document": n}
        for n in "ab"
    ]  # fmt: skip
    lower = spanscore.robustness(capitals, rows, **options).changes["lower"]
    assert (lower.lost, lower.gained) == (2, 0)


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"changes": ["lowr"]}, "Did you mean 'lower'"),
        ({"changes": [lambda w: w, lambda w: w]}, "pass a mapping"),
        ({"changes": []}, "one or more"),
        ({"names": {"PERSON": ["Li"]}}, "Unknown type in names= 'PERSON'"),
        ({"names": {"PER": "Li"}}, "a list of names"),
        ({"names": ["Li"]}, "a list of names"),
        ({"names": {"PER": ["Li"]}, "changes": "lower"}, "does not include names"),
    ],
)
def test_a_fault_shows_before_the_model_is_asked(options, says):
    with pytest.raises(spanscore.InputError, match=says):
        spanscore.robustness(lambda _: pytest.fail("it was asked"), ROWS, **options)


@pytest.mark.hf
def test_the_command_writes_ordinary_run_folders(cli, tiny_tagger):
    write("names.json", json.dumps({"PER": ["Li Na"]}))
    command = ["robustness", tiny_tagger, "demo", "--limit", 25, "--names", "names.json"]
    printed = cli(*command, "--out", "r", "--json").json
    for name, result in printed["changes"].items():
        assert cli("score", f"r/{name}", "--json").json["micro"] == result["micro"]
        assert result["micro"]["tp"] - printed["original"]["micro"]["tp"] == result["gained"] - result["lost"]  # fmt: skip
    assert "Li" in read_json_lines("r/names/predictions.jsonl")[0]["tokens"]
    cli("report", "r", "--out", "r.html")
    assert "demo (typos)" in Path("r.html").read_text()
    assert "All datasets" not in cli("score", "r").out + Path("r.html").read_text()
    assert "--overwrite" in cli(*command, "--out", "r", status=2).err

    shutil.rmtree("r/upper")
    assert cli(*command, "--out", "r", "--json").json == printed
    shutil.rmtree("r/names")
    assert "r/typos already holds" in cli(*command, "--out", "r", "--seed", 1, status=2).err


@pytest.mark.hf
def test_a_language_model(cli):
    def answer(request):
        sentence = json.loads(request.body)["messages"][0]["content"].rpartition("Sentence: ")[2]
        text = sentence.splitlines()[0].replace("Ada", "PER @@ Ada ##")
        return 200, {}, {"choices": [{"finish_reason": "stop", "message": {"content": text}}]}

    write("data.jsonl", json_lines(ROWS[28:32]))
    with serve(answer) as url:
        flags = ["--endpoint", f"{url}/v1", "--changes", "upper", "--json"]
        upper = cli("robustness", "m", "data.jsonl", *flags).json["changes"]["upper"]
    assert (upper["changed"], upper["lost"], upper["micro"]["f1"]) == (4, 2, 0)


@pytest.mark.hf
@pytest.mark.slow
def test_bert_on_universal_ner(data_root):
    """The expected figures are from transformers and seqeval alone."""
    changes = {"lower": "lower", "upper": "upper", "first": lambda word: word[0].upper() + word[1:]}
    data = data_root / "uner/en_pud-ud-test.iob2"
    result = spanscore.robustness(
        "dslim/bert-base-NER", data, changes=changes, limit=250, prediction_map={"MISC": None}
    )
    assert counts(result.original.scores) == (178, 43, 36)
    assert list(map(figures, result.changes.values())) == [
        ((30, 11, 184), 249, 149, 1),
        ((48, 191, 166), 250, 136, 6),
        ((149, 134, 65), 250, 32, 3),
    ]


def test_an_older_run_of_a_change_that_no_longer_applies_is_pointed_out(tmp_path):
    def run(word):
        rows = [{"tokens": [word, "ran"], "ner_tags": ["B-PER", "O"]}]
        spanscore.robustness(capitals, rows, changes=["lower"], out=tmp_path, overwrite=True)

    run("Ada")
    with pytest.warns(spanscore.SpanscoreWarning, match="is an older run"):
        run("ada")
