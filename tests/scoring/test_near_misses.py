"""`min_overlap`, `beta`, and whitespace at a span's edge."""

import random

import pytest
from support.samples import counts, random_flat_spans, write

import spanscore
from spanscore import InputError, SpanscoreWarning, score_spans


def best_credit(gold, predicted, credit):
    if not gold:
        return 0
    first, rest = gold[0], gold[1:]
    paired = (
        credit(first, found) + best_credit(rest, predicted - {found}, credit)
        for found in predicted
        if credit(first, found)
    )
    return max([best_credit(rest, predicted, credit), *paired])


@pytest.mark.parametrize("match", ["overlap", "partial"])
@pytest.mark.parametrize("whole", ["union", "reference"])
@pytest.mark.parametrize("least", [0.3, 0.5, 1])
def test_the_pairing_is_the_best_possible(match, whole, least):
    def credit(gold, found):
        shared = set(range(*gold[:2])) & set(range(*found[:2]))
        total = set(range(*gold[:2])) | set(range(*found[:2]) if whole == "union" else ())
        if len(shared) / len(total) < least:
            return 0
        return gold[2] == found[2] if match == "overlap" else 1 if gold[:2] == found[:2] else 0.5

    generator = random.Random(0)

    def row():
        starts = generator.choices(range(6), k=generator.randint(0, 5))
        return sorted({(s, s + generator.randint(1, 5), generator.choice("AAB")) for s in starts})

    gold, predicted = ([row() for _ in range(80)] for _ in range(2))
    options = {"match": match, "min_overlap": least, "overlap_of": whole}
    micro = score_spans(
        references=gold, predictions=predicted, tokens=[["x"] * 10] * 80, **options
    ).micro
    expected = sum(best_credit(g, set(p), credit) for g, p in zip(gold, predicted, strict=True))
    assert micro.tp + micro.partial / 2 == expected


@pytest.mark.parametrize("percent", [34, 50, 67, 100])
def test_a_share_of_the_reference_is_nervaluates(percent):
    nervaluate = pytest.importorskip("nervaluate")
    generator = random.Random(percent)
    # nervaluate pairs greedily, so each sentence has one prediction, and there is one type.
    gold = [random_flat_spans(generator, 6, "A") for _ in range(200)]
    predicted = [random_flat_spans(generator, 6, "A")[-1:] for _ in range(200)]
    inclusive = (
        [[{"start": s, "end": e - 1, "label": t} for s, e, t in row] for row in side]
        for side in (gold, predicted)
    )
    evaluator = nervaluate.Evaluator(*inclusive, ["A"], "dict", min_overlap_percentage=percent)
    theirs = evaluator.evaluate()["overall"]
    for match, name in (("overlap", "ent_type"), ("partial", "partial")):
        options = {"match": match, "min_overlap": percent / 100, "overlap_of": "reference"}
        ours = score_spans(references=gold, predictions=predicted, **options)
        assert (ours.micro.tp, ours.micro.partial) == (theirs[name].correct, theirs[name].partial)
        assert ours.f1 == pytest.approx(theirs[name].f1)


@pytest.mark.parametrize("options", [{"min_overlap": 0.5}, {"overlap_of": "reference"}])
def test_a_share_needs_its_match(options):
    with pytest.raises(InputError, match="does not apply"):
        spanscore.score(references=[["B-A"]], predictions=[["B-A"]], **options)


def test_f_beta_is_the_main_score_everywhere():
    metrics = pytest.importorskip("sklearn.metrics")
    generator = random.Random(0)
    gold, a, b = (generator.choices(tags, k=200) for tags in ("OAB", "OOOAB", "OAABB"))
    rows = [[[tag if tag == "O" else f"B-{tag}"] for tag in side] for side in (gold, a, b)]
    first, second = (spanscore.score(references=rows[0], predictions=p, beta=2) for p in rows[1:])
    for average in ("micro", "macro", "weighted"):
        for beta, name in ((1, "f1"), (2, "f_beta")):
            expected = metrics.fbeta_score(gold, a, beta=beta, labels=["A", "B"], average=average)
            assert first.to_dict()[average][name] == pytest.approx(expected)
    assert first.main == ("micro_f2", first.micro.f_beta)
    assert "|beta:2|" in first.signature
    intervals = spanscore.confidence_intervals(first, resamples=200)
    assert (
        intervals.main == intervals.averages["micro"]["f_beta"] != intervals.averages["micro"]["f1"]
    )
    comparison = spanscore.compare(predictions={"a": first, "b": second}, resamples=200)
    assert comparison.pairs[0].difference == first.micro.f_beta - second.micro.f_beta
    seeds = spanscore.summarize_seeds([first, first])
    assert seeds.mean == first.to_metrics()["f_beta"]
    assert all("F2" in str(result) for result in (first, intervals, comparison, seeds))
    assert first.differences(spanscore.score(references=rows[0], predictions=rows[1]))


def test_the_command_reports_f_beta(cli):
    write("both", "a B-A B-A\nb B-A O\n")
    assert "micro F0.5 83.33" in cli("score", "both", "--beta", 0.5).out
    card = cli("score", "both", "--beta", 2, "--format", "model-index").out
    assert card.index("name: micro F2") < card.index("value: 0.555") < card.index("name: micro F1")


TEXTS = ["Ask Mira Holm now", "In Lyon today"]
GOLD, WIDE = [[(4, 13, "PER")], [(3, 7, "LOC")]], [[(3, 13, "PER")], [(2, 7, "LOC")]]


def test_texts_trim_both_sides():
    for gold, predicted in ((GOLD, WIDE), (WIDE, GOLD)):
        assert counts(score_spans(references=gold, predictions=predicted, texts=TEXTS)) == (2, 0, 0)
    blank = [[(3, 4, "PER")], []]
    assert counts(score_spans(references=blank, predictions=GOLD, texts=TEXTS, types="PER")) == (
        0,
        1,
        1,
    )
    with pytest.raises(InputError, match="sentence 0: a span ends at 13, but the text has 3"):
        score_spans(references=GOLD, predictions=WIDE, texts=["Ask", "In"])


def test_without_texts_a_leading_position_is_doubted():
    with pytest.warns(SpanscoreWarning, match="2 of 2 predictions .* pass texts="):
        assert counts(score_spans(references=GOLD, predictions=WIDE)) == (0, 2, 2)
    with pytest.warns(SpanscoreWarning, match="pass texts="):
        spanscore.compare(references=GOLD, predictions={"a": WIDE, "b": GOLD}, resamples=10)
