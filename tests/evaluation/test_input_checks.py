"""Input that scores, or once did, although it cannot mean what its author meant."""

import pytest

import spanscore
from spanscore import InputError, SpanscoreWarning, analyze_errors, score

LABELS = ["O", "B-PER", "I-PER"]


@pytest.mark.parametrize(
    ("gold", "options"),
    [
        (["B-PER", "O"], {"exclude_types": ["PER"]}),
        (["B-PER", "O"], {"type_map": {"PER": None}}),
        (["B-PER", "O"], {"ignore": "B-PER"}),
        (["I-PER", "O"], {"repair_references": "discard"}),
        ([-100, -100], {}),
        (["O", "O"], {}),
    ],
)
def test_no_reference_mention_left(gold, options):
    with pytest.warns(SpanscoreWarning, match="[Nn]o reference mention"):
        score(references=[gold], predictions=[["B-PER", "O"]], **options)


@pytest.mark.parametrize("side", ["references", "predictions"])
def test_a_misspelt_fine_type(side):
    sides = {"references": [["person-actor"]], "predictions": [["person-actor"]]}
    assert score(**sides, taxonomy="fewnerd").f1 == 1
    with pytest.warns(SpanscoreWarning, match="'person-actr'.*Did you mean 'person-actor'"):
        score(**{**sides, side: [["person-actr"]]}, taxonomy="fewnerd")


def test_the_fine_types_are_the_corpus_own(real_data):
    from spanscore.corpora.taxonomies import TAXONOMIES
    from spanscore.formats.records.parquet import declared_labels

    path = real_data / "fewnerd/supervised/test-00000-of-00001.parquet"
    assert {"O", *TAXONOMIES["fewnerd"].usual} == set(declared_labels(path, "fine_ner_tags"))


def test_klue_counts_characters():
    tags = [["B-PS", "I-PS", "O", "B-LC"]]
    sides = {
        "references": tags,
        "predictions": [["B-PS", "I-PS", "O", "O"]],
        "protocol": "klue-ner",
    }
    scores = score(**sides, tokens=[list("민수 집")])
    assert (scores.main, "char_macro_f1" in scores.also) == (("macro_f1", 0.5), True)
    with pytest.warns(SpanscoreWarning, match="counts characters.*'민수'"):
        score(**sides, tokens=[["김", "민수", "는", "서울"]])
    spans = {"references": [[(0, 2, "PS"), (3, 4, "LC")]], "predictions": [[(0, 2, "PS")]]}
    assert (
        spanscore.score_spans(**spans, texts=["민수 집"], protocol="klue-ner").also == scores.also
    )


def test_errors_of_spans_beside_ignored_references():
    found = analyze_errors(
        references=[[-100, 1, -100, 2, 0], [-100, 1]],
        predictions=[[(1, 4, "PER")], [(0, 1, "PER")]],
        labels=LABELS,
    )
    assert {k: n for k, n in found.kinds.items() if n} == {"correct": 1, "missed": 1, "spurious": 1}


@pytest.mark.parametrize(
    ("gold", "predicted", "message"),
    [
        ([[1, -100, 0]], [[1]], "predictions, sentence 0: 1 given"),
        ([[1, -100], [0]], [[(0, 3, "PER")], []], "predictions, sentence 0: a span ends at 3"),
        ([[(0, 9, "PER")]], [[1, 0]], "references, sentence 0: a span ends at 9"),
        ([[(0, 1, "PER")]], [[], []], "1 sentence but predictions have 2"),
    ],
)
def test_errors_need_sides_that_fit(gold, predicted, message):
    with pytest.raises(InputError, match=message):
        analyze_errors(references=gold, predictions=predicted, labels=LABELS)


def test_errors_of_spans_without_tokens():
    sides = {"references": [[(0, 4, "A")], []], "predictions": [[(0, 9, "A")], [(2, 3, "B")]]}
    kinds = analyze_errors(**sides).kinds
    assert (kinds["wrong_boundary"], kinds["spurious"]) == (1, 1)
    assert analyze_errors(**sides, texts=["Mira Holm", "a b"]).frequent[0].prediction == "Mira Holm"
    with pytest.raises(InputError, match="it is about tags"):
        analyze_errors(**sides, repair="discard")


@pytest.mark.hf
def test_mention_f1_takes_texts():
    pytest.importorskip("evaluate")
    metric, gold, wide = spanscore.load_metric("mention_f1"), [[(3, 7, "A")]], [[(2, 7, "A")]]
    metric.add_batch(references=gold, predictions=wide, texts=["In Lyon"])
    assert metric.compute(references=gold, predictions=wide, texts=["To Nice"])["overall_f1"] == 1
    result = metric.compute(references=gold, predictions=[[*gold[0], (0, 1, "A")]], beta=2)
    assert result["overall_f_beta"] == pytest.approx(5 / 6)
    metric.add_batch(references=gold, predictions=wide)
    with pytest.raises(InputError, match="texts, sentence 0: None is not text"):
        metric.compute(references=gold, predictions=wide, texts=["In Lyon"])
