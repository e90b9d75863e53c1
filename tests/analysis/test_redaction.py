"""Leaks, against a count over sets of characters."""

import random
import unicodedata
from collections import defaultdict

import numpy as np
import pytest
from support.samples import json_lines, write

import spanscore
from spanscore import InputError, SpanscoreWarning, redaction

pytestmark = pytest.mark.filterwarnings("ignore::spanscore.SpanscoreWarning")

TEXT = "Dr. Mira Holm, Lyon"
GOLD = [(4, 13, "PER"), (15, 19, "LOC")]


def figures(result):
    values = result if isinstance(result, dict) else result.to_dict()
    kinds = ("characters", "mentions", "documents")
    found = [(values[kind]["leaked"], values[kind]["sensitive"]) for kind in kinds]
    return *found, values["characters"].get("over_masked")


def by_sets(texts, references, predictions, documents, sensitive=None, threshold=0):
    def characters(at, span):
        positions = range(span[0], span[1])
        return {(at, p) for p in positions if unicodedata.category(texts[at][p])[0] in "LMN"}

    masks = [(at, s) for at, row in enumerate(predictions) for s in row if s[3] >= threshold]
    masked = set().union(*(characters(*mask) for mask in masks))
    mentions, in_document = [], defaultdict(set)
    for at, row in enumerate(references):
        for span in row:
            if span[2] in (sensitive or "AB") and (found := characters(at, span)):
                mentions.append(found)
                in_document[documents[at] or at] |= found
    every = set().union(*mentions)
    groups = (mentions, in_document.values())
    leaks = [(sum(bool(found - masked) for found in group), len(group)) for group in groups]
    return (len(every - masked), len(every)), *leaks, len(masked - every)


def random_case(seed, size=12):
    generator = random.Random(seed)
    texts = ["".join(generator.choices("ab1é\u0301中😀-,", k=14)) for _ in range(size)]

    def spans(most, labels):
        starts = generator.sample(range(13), generator.randint(0, most))
        return [(s, min(s + generator.randint(1, 6), 14), generator.choice(labels)) for s in starts]

    return {
        "texts": texts,
        "references": [spans(3, "AB") for _ in texts],
        "predictions": [
            [(*s, generator.randint(1, 9) / 10) for s in spans(9, "AX")] for _ in texts
        ],
        "documents": [generator.choice(["x", "y", "z", None]) for _ in texts],
    }


def part(case, rows):
    return {name: [values[at] for at in rows] for name, values in case.items()}


@pytest.mark.parametrize("seed", range(12))
def test_counts_types_slices_and_batches(seed):
    case = random_case(seed)
    result = redaction(**case, by=["odd", "even"] * 6, resamples=0)
    assert figures(result) == by_sets(**case)
    assert len(result.leaks) == result.mentions.leaked
    for name, found in result.per_type.items():
        assert figures(found) == figures(redaction(**case, sensitive=[name]))
        assert figures(found) == by_sets(**case, sensitive=name)
    assert figures(result.slices["even"]) == by_sets(**part(case, range(1, 12, 2)))
    batches = [redaction(**part(case, range(at, at + 4)), resamples=0) for at in (0, 4, 8)]
    assert sum(batches).to_dict() == redaction(**case, resamples=0).to_dict()


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("leak", range(3))
def test_the_highest_threshold_that_meets_a_target(seed, leak):
    case, name = random_case(seed), ("character_leak", "mention_leak", "document_leak")[leak]
    counts = {t / 10: by_sets(**case, threshold=t / 10)[leak] for t in range(1, 11)}
    shares = {threshold: leaked / whole for threshold, (leaked, whole) in counts.items()}
    result = redaction(**case, threshold=0.5)
    for target in (0, 0.3, shares[0.4], 0.9, 1):
        expected = max((t for t, share in shares.items() if share <= target), default=None)
        choice = result.threshold_for(**{name: target})
        assert (choice.threshold, choice.met) == (expected, expected is not None)
        assert choice.shares[name] == shares[expected or 0.1]


def test_a_target_out_of_reach_is_said():
    result = redaction(texts=[TEXT], references=[GOLD], predictions=[[(4, 13, "X", 0.4)]])
    with pytest.warns(SpanscoreWarning, match="No threshold.* mention leak of 50.00%"):
        assert not result.threshold_for(mention_leak=0.1).met
    with pytest.raises(InputError, match="needs a confidence"):
        redaction(texts=[TEXT], references=[GOLD], predictions=[GOLD]).threshold_for(mention_leak=0)


@pytest.mark.parametrize(
    "masks", [np.array([[4, 19]]), [(4, 8), (9, 13), {"start": 15, "end": 19}]]
)
def test_masks_are_not_paired(masks):
    result = redaction(texts=[TEXT], references=[GOLD], predictions=[masks])
    assert figures(result) == ((0, 12), (0, 2), (0, 1), 0)
    assert "up to 95.00% of such documents still may" in str(result)


def test_the_leaks_mark_what_is_readable():
    result = redaction(texts=[TEXT], references=[GOLD], predictions=[[(0, 10), (15, 19)]])
    (row,) = result.to_pandas().to_dict("records")
    assert (row["marked"], row["readable"], row["text"]) == ("Mira H[olm]", "olm", "Mira Holm")
    assert (row["start"], row["end"], row["leaked_characters"]) == (4, 13, 3)
    assert (result.over_masking, "Mira" in f"{result}{result.to_dict()}") == (1, False)


def test_a_gap_is_neither_sensitive_nor_masked():
    gapped = [[{"fragments": [[0, 2], [9, 13]], "label": "PER"}]]
    of_gap = redaction(texts=[TEXT], references=gapped, predictions=[[(0, 8)]])
    assert figures(of_gap) == ((4, 6), (1, 1), (1, 1), 4)
    assert of_gap.to_pandas()["marked"].tolist() == ["Dr … [Holm]"]
    in_gap = redaction(texts=[TEXT], references=[GOLD], predictions=gapped)
    assert figures(in_gap) == ((8, 12), (2, 2), (1, 1), 2)


def test_nothing_sensitive_is_doubted():
    result = redaction(texts=[TEXT], references=[[]], predictions=[[(0, 2)]], zero_division=1)
    assert (result.mention_leak, result.over_masking) == (1, 2 / 14)
    assert "No reference is sensitive" in result.doubts[-1]
    with pytest.raises(InputError, match="cannot be checked"):
        spanscore.gate(result, require="redaction.mention_leak<=1")


def test_on_words():
    tokens, gold = [["Mira", "Holm", "of", "Lyon"]], [["B-PER", "I-PER", "O", "B-LOC"]]
    result = redaction(tokens=tokens, references=gold, predictions=[["O", "B-X", "I-X", "I-X"]])
    assert figures(result) == ((4, 12), (1, 2), (1, 1), 2)
    assert not any("type" in doubt for doubt in result.doubts)
    with pytest.raises(InputError, match="there is no text"):
        redaction(references=gold, predictions=gold)


def test_an_unknown_sensitive_type_is_doubted_and_never_passes():
    with pytest.warns(SpanscoreWarning, match="'PRE'.*Did you mean 'PER'"):
        result = redaction(
            texts=[TEXT], references=[GOLD], predictions=[GOLD], sensitive=["PRE", "LOC"]
        )
    with pytest.raises(InputError, match="'PRE'"):
        spanscore.gate(result, require="redaction.mention_leak<=0")
    with pytest.raises(InputError, match="differ in sensitive="):
        result + redaction(texts=[TEXT], references=[GOLD], predictions=[GOLD])


def records(case, side):
    keys = ("start", "end", "label", "score")
    return [
        {"text": text, "spans": [dict(zip(keys, span, strict=False)) for span in row]}
        for text, row in zip(case["texts"], case[side], strict=True)
    ]


@pytest.mark.parametrize("seed", range(3))
def test_files_and_runs_count_masks_that_cut_words(cli, seed):
    case = random_case(seed) | {"documents": [None] * 12}
    write("gold.jsonl", json_lines(records(case, "references")))
    write("masks.jsonl", json_lines(records(case, "predictions")))
    masks = dict(zip(case["texts"], case["predictions"], strict=True))
    spanscore.run(
        lambda texts: list(map(masks.get, texts)), "gold.jsonl", out="run", offsets="characters"
    )
    expected = by_sets(**case, sensitive="B", threshold=0.3)
    flags = ["--sensitive", "B", "--threshold", 0.3, "--leak-target", 0.9, "--json"]
    for inputs in (["gold.jsonl", "masks.jsonl"], ["run"], ["gold.jsonl", "run"]):
        found = cli("score", *inputs, *flags).json["redaction"]
        assert (figures(found), found["choice"]["targets"]) == (expected, {"mention_leak": 0.9})
    run = spanscore.load_run("run", threshold=0.3)
    assert figures(run.redaction(sensitive=["B"])) == expected


def test_intervals_and_the_paired_comparison():
    texts, gold = [TEXT] * 100, [GOLD[:1]] * 100
    systems = {"old": gold, "new": [[]] * 30 + gold[30:]}
    results = {
        n: redaction(texts=texts, references=gold, predictions=p) for n, p in systems.items()
    }
    # The binomial's own 95% range is 21 to 39 of 100.
    assert results["new"].intervals["mention_leak"] == pytest.approx((0.21, 0.39), abs=0.015)
    comparison = spanscore.compare(predictions=results, fail_if_worse=True, resamples=999)
    (pair,) = comparison.worse
    assert pair.verdict.startswith("old is better than new by 30.00 points of mention leak")
    assert (pair.per_type, pair.p_value, comparison.gate.passed) == ({"PER": -0.3}, 0.001, False)
    of_lists = spanscore.compare(
        references=gold, predictions=systems, texts=texts, redaction=True, resamples=999
    )
    assert of_lists.redaction["mention_leak"].pairs == comparison.pairs


def test_meddocan(cli, data_root):
    folder = data_root / "meddocan"
    found = cli("score", folder / "sample", folder / "sample-baseline", "--redaction", "--json")
    assert figures(found.json["redaction"]) == ((2534, 3441), (290, 347), (15, 15), 12)
    assert found.json["redaction"]["intervals"]["units"] == 15
    whole = spanscore.score_files(folder / "test", folder / "test").redaction(resamples=0)
    assert figures(whole)[1:] == ((0, 5661), (0, 250), 0)


def test_ignored_tokens_are_no_text_to_mask():
    result = redaction(
        references=[[-100, 1, 0, -100]],
        predictions=[[1, 1, 1, 1]],
        tokens=[["[CLS]", "Ada", "in", "[SEP]"]],
        labels=["O", "B-PER"],
    )
    assert (result.characters.over_masked, result.characters.not_sensitive) == (2, 2)
