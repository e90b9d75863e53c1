import shutil

import pytest
from support.samples import json_lines, write

import spanscore
from spanscore import InputError, compare, gate, score

pytestmark = pytest.mark.filterwarnings("ignore::spanscore.SpanscoreWarning")

# The new system loses 12 of 100 persons, and gains 60 of 100 places.
TOKENS = [["Ada", "in", "Turin"]] * 100
GOLD = [["B-PER", "O", "B-LOC"]] * 100
OLD = [["B-PER", "O", "O"]] * 60 + GOLD[60:]
NEW = [["O", "O", "B-LOC"]] * 12 + GOLD[12:]
GENRES = ["chat"] * 20 + ["news"] * 80
SCORES = score(references=GOLD, predictions=NEW, by=GENRES)


@pytest.fixture
def files(cli):
    for name, tags in {"gold": GOLD, "old": OLD, "new": NEW}.items():
        rows = zip(TOKENS, tags, GENRES, strict=True)
        keys = ("tokens", "ner_tags", "genre")
        write(f"{name}.jsonl", json_lines(dict(zip(keys, row, strict=True)) for row in rows))


@pytest.mark.parametrize(
    ("rule", "reasons"),
    [
        ("PER.recall>=0.88", []),
        ("PER.recall > .88", ["PER.recall is 0.88, not above 0.88."]),
        ("micro.recall<=0.9", ["micro.recall is 0.94, over 0.9."]),
        ("macro.precision>=1", []),
        ("each-type.recall>=0.95", ["PER.recall is 0.88, under 0.95."]),
        ("each-slice.recall>=0.95", ["recall in the slice chat is 0.7, under 0.95."]),
    ],
)
def test_rules(rule, reasons):
    outcome = gate(SCORES, require=rule)
    assert (outcome.reasons, bool(outcome), outcome.passed) == (reasons, not reasons, not reasons)


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        ("PRE.recall>=0", "Unknown type 'PRE'. Did you mean 'PER'"),
        ("PER.recal>=0", "Did you mean 'recall'"),
        ("redaction.recall>=0", "Unknown figure"),
        ("micro.mention_leak<=1", "Unknown figure"),
        ("PER.f_beta>=0", "needs beta="),
        ("PER.recall>=95", "between 0 and 1"),
        ("PER.recall>=nan", "is not a rule"),
        ("PER.recall", "shell takes >"),
        ("recall>=0", "is not a figure"),
        ("redaction.mention_leak<=1", "need the text"),
        ([], "needs a rule"),
    ],
)
def test_a_bad_rule_never_passes(rule, said):
    with pytest.raises(InputError, match=said):
        gate(SCORES, require=rule)


def test_a_figure_with_nothing_to_count_never_passes():
    sides = {"references": [["B-a.b", "O"]], "predictions": [["B-a.b", "B-X"]]}
    scores = score(**sides, zero_division=1)
    assert gate(scores, require=["a.b.recall>=1", "each-type.recall>=1"])
    assert not gate(scores, require="each-type.precision>=1")
    for rule, said in (("X.recall>=1", "cannot be checked"), ("each-slice.f1>=0", "needs slices")):
        with pytest.raises(InputError, match=said):
            gate(scores, require=rule)


def test_the_command_and_python_agree(cli, files):
    rules = ["PER.recall>=0.95", "redaction.mention_leak<=0.06", "each-slice.mention_leak<=0.1"]
    flags = [part for rule in rules for part in ("--require", rule)]
    outcome = cli("score", "gold.jsonl", "new.jsonl", *flags, "--by", "genre", "--json", status=3)
    assert [check["passed"] for check in outcome.json["gate"]["checks"]] == [
        False,
        True,
        True,
        False,
    ]
    assert "PER.recall is 0.88, under 0.95" in outcome.err
    run = spanscore.score_files("gold.jsonl", "new.jsonl", require=rules, by="genre")
    assert run.to_dict()["gate"] == outcome.json["gate"]
    assert len(gate(run, require=rules).reasons) == 2
    cli("score", "gold.jsonl", "new.jsonl", "--require", "LOC.f1>=1")
    cli("score", "gold.jsonl", "new.jsonl", "--require", "ORG.f1>=0", status=2)


def test_a_guard_stops_what_the_main_score_lets_through(cli, files):
    inputs = ("compare", "gold.jsonl", "old.jsonl", "new.jsonl", "--resamples", 2000)
    assert cli(*inputs, "--fail-if-worse").out.splitlines()[-1].startswith("new.jsonl is better")
    assert "PER.recall: 0.88 against 1" in cli(*inputs, "--guard", "PER.recall", status=3).err
    cli(*inputs, "--guard", "each-type.f1", status=3)
    cli(*inputs, "--guard", "PER.mention_leak", status=3)
    cli(*inputs, "--guard", "LOC.recall", "--guard", "redaction.mention_leak")
    cli(*inputs, "--require", "LOC.recall>=1")  # the baseline is not held to it
    cli(*inputs, "--guard", "ORG.recall", status=2)


def test_guards_are_corrected_for_their_number():
    def passes(*guards):
        systems = {"old": GOLD, "new": NEW[6:] + GOLD[:6]}  # the exact p is 2 / 2**6, or 0.031
        return compare(references=GOLD, predictions=systems, guard=guards).gate.passed

    assert (passes("PER.recall"), passes("PER.recall", "LOC.recall")) == (False, True)


def test_a_guard_that_cannot_fail_says_so():
    gold = [["B-ORG"]] * 3 + [["B-PER"]] * 50
    systems = {"old": gold, "new": [["O"]] * 3 + gold[3:]}
    with pytest.warns(spanscore.SpanscoreWarning, match="cannot fail for ORG.recall:"):
        result = compare(references=gold, predictions=systems, guard="each-type.recall")
    assert (result.gate.passed, result.gate.doubts[0] in result.doubts) == (True, True)


def test_seeds_are_not_held_against_each_other(cli, files):
    for seed, tags in enumerate((GOLD, OLD), 1):
        spanscore.run(lambda _, tags=tags: tags, "gold.jsonl", out=f"released/seed-{seed}")
    shutil.copytree("released", "copy")
    for flags in (["--fail-if-worse"], ["--guard", "LOC.recall"]):
        assert "several seeds" in cli("compare", "released", "copy", *flags, status=2).err
    cli("compare", "released/seed-1", "copy/seed-1", "--fail-if-worse")
