import copy
import dataclasses
import json
import pickle
import random
import subprocess
import sys

import numpy as np
import pytest
from support.samples import COUNTS, GOLD, PREDICTED, counts, random_tags, spans_of

import spanscore
from spanscore import InputError, SpanscoreWarning, score, score_spans
from spanscore.scoring import engine as scoring

LABELS = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]


def test_worked_example():
    scores = score(references=GOLD, predictions=PREDICTED)
    values = json.loads(json.dumps(scores.to_dict()))
    assert values["micro"] == pytest.approx(
        {"precision": 2 / 5, "recall": 2 / 4, "f1": 4 / 9, "tp": 2, "fp": 3, "fn": 2}
    )
    assert values["main"] == {"name": "micro_f1", "value": pytest.approx(4 / 9)}
    assert [score.f1 for score in scores.per_type.values()] == pytest.approx([0, 2 / 5, 1])
    assert scores.macro.f1 == pytest.approx(1.4 / 3)
    assert scores.weighted.f1 == pytest.approx((2 * 2 / 5 + 1) / 4)
    assert scores.accuracy == 9 / 13
    assert "44.44" in str(scores)
    assert scores.signature.startswith("protocol:none|match:exact|scheme:IOB2|repair:conlleval|")


def test_scores_are_immutable_and_picklable_and_leave_the_input_alone():
    gold = copy.deepcopy(GOLD)
    scores = score(references=gold, predictions=PREDICTED)
    with pytest.raises(dataclasses.FrozenInstanceError):
        scores.micro = None
    with pytest.raises(TypeError):
        scores.per_type["PER"] = None
    assert pickle.loads(pickle.dumps(scores)) == scores
    assert gold == GOLD


@pytest.mark.filterwarnings("ignore::spanscore.SpanscoreWarning")
@pytest.mark.parametrize("letters", ["BI", "BIES", "BILU"])
@pytest.mark.parametrize("match", ["exact", "partial"])
def test_batches_and_chunks_add_up_to_the_whole(letters, match, monkeypatch):
    generator = random.Random(0)
    lengths = [generator.randint(0, 4) for _ in range(80)]
    gold, predicted = (random_tags(generator, lengths, letters) for _ in range(2))
    whole = score(references=gold, predictions=predicted, match=match)
    # Single sentences detect other schemes than the whole does.
    parts = [
        score(references=[g], predictions=[p], match=match)
        for g, p in zip(gold, predicted, strict=True)
    ]
    assert sum(parts).to_dict() == whole.to_dict()
    monkeypatch.setattr(scoring, "_CHUNK_TOKENS", 7)
    assert score(references=gold, predictions=predicted, match=match) == whole


def test_batches_that_were_read_differently_do_not_add():
    first = score(references=[["B-A", "I-A"]], predictions=[["B-A", "I-A"]], repair="discard")
    second = score(references=[["S-A"]], predictions=[["S-A"]], repair="discard")
    with pytest.raises(InputError, match="explicit scheme"):
        first + second
    with pytest.raises(InputError, match="match"):
        first + score(
            references=[["B-A"]], predictions=[["B-A"]], repair="discard", match="overlap"
        )


def test_fingerprint_covers_the_references_in_order_and_not_their_form():
    def fingerprint(scores):
        return scores.signature.split("|data:")[1]

    tags = score(references=GOLD, predictions=PREDICTED)
    spans = score_spans(references=list(map(spans_of, GOLD)), predictions=[[], [], []])
    assert fingerprint(tags) == fingerprint(spans)
    assert tags.differences(spans) == []
    assert fingerprint(tags) != fingerprint(
        score(references=GOLD[::-1], predictions=PREDICTED[::-1])
    )


@pytest.mark.parametrize(
    "container",
    [
        np.array,
        tuple,
        iter,
        lambda rows: list(map(np.array, rows)),
        lambda rows: np.array(rows, float),
    ],
)
def test_ids_in_any_container(container):
    gold, predicted = (
        [[-100, 1, -100, 2, 3], [0, 3, -100, -100, -100]],
        [[9, 1, 0, 2, 0], [0, 3, 4, -100, 77]],
    )
    for labels in (LABELS, {str(i): name for i, name in enumerate(LABELS)}):
        assert counts(
            score(references=container(gold), predictions=container(predicted), labels=labels)
        ) == (2, 0, 1)


def test_labels_decide_the_scheme_of_a_small_batch():
    scores = score(
        references=[[0, 0]],
        predictions=[[1, 2]],
        labels=["O", "B-A", "I-A", "E-A", "S-A"],
        repair="discard",
    )
    assert (counts(scores), scores.repairs["predictions"]) == ((0, 0, 0), 1)


def test_suffix_is_detected_per_side():
    assert counts(score(references=[["PER-B", "PER-I"]], predictions=[["B-PER", "E-PER"]])) == (
        1,
        0,
        0,
    )


def test_maps_apply_after_decoding_and_in_order():
    scores = score(
        references=[["B-A", "B-B", "B-C"]],
        predictions=[["B-x", "I-y", "B-z"]],
        prediction_map={"x": "A", "y": "A", "z": None},
        type_map={"A": "T", "B": "T"},
    )
    assert {name: (s.tp, s.fp, s.fn) for name, s in scores.per_type.items()} == {
        "C": (0, 0, 1),
        "T": (2, 0, 0),
    }


def test_macro_over_references_and_zero_division():
    arguments = {"references": [["B-A", "O", "B-C"]], "predictions": [["B-A", "B-B", "O"]]}
    assert score(**arguments, macro_over="references").macro.f1 == 1 / 2
    scores = score(**arguments, zero_division=1)
    assert (scores.per_type["C"].precision, scores.per_type["C"].f1) == (1, 0)


def test_partial_matching_gives_half_credit():
    scores = score_spans(
        references=[[(0, 2, "A"), (4, 6, "A"), (8, 9, "A")]],
        predictions=[[(0, 2, "B"), (5, 7, "A")]],
        match="partial",
    )
    assert scores.to_dict()["micro"] == pytest.approx(
        {"precision": 0.75, "recall": 0.5, "f1": 0.6, "tp": 1, "partial": 1, "fp": 0, "fn": 1}
    )
    assert not scores.per_type


def test_huge_offsets_do_not_collide():
    far = 2**52
    gold = [[(far, far + 2, "A")], [(far - 5, far, "A")]]
    predicted = [[(far + 1, far + 2, "A")], [(far - 5, far, "A")]]
    assert counts(score_spans(references=gold, predictions=predicted)) == (1, 1, 1)
    assert counts(score_spans(references=gold, predictions=predicted, match="overlap")) == (2, 0, 0)


@pytest.mark.parametrize(
    ("predictions", "options", "message"),
    [
        (
            [["O"], ["O", "O", "I-A"]],
            {"repair": "error"},
            "predictions, sentence 1, position 2: 'I-A'.*repair=",
        ),
        ([["O"], ["O", "O", ""]], {}, "predictions, sentence 1, position 2: ''"),
        ([["O"], ["O", "O", "PER"]], {"scheme": "BIO"}, "position 2: 'PER'.*plain"),
        ([[0], [0, 0, 7]], {"labels": LABELS}, "position 2: the id 7"),
        ([[0], [0, 0, -100]], {"labels": LABELS}, "position 2: the id -100"),
        ([[0], [0, 0, 0.3]], {"labels": LABELS}, "0.3 is neither"),
        ([["O"], ["O", "O", [0.1, 0.9]]], {}, "position 2.*argmax"),
        ([["O"], ["O", "B-A", "I-A"]], {"scheme": "plain"}, "has a prefix"),
        ([["O"], ["O", "L-A", "S-A"]], {}, "letters L, S"),
        ([["O"], ["O"] * 3], {"sheme": "BIO"}, "Did you mean 'scheme'"),
        ([["O"], ["O"] * 3], {"types": []}, "no type"),
        ([["O"], ["O"] * 3], {"labels": {"O": 0}}, "id2label"),
        ([["O"], ["O"] * 3], {"zero_division": 2}, "zero_division"),
    ],
)
def test_errors_name_the_place_and_the_fix(predictions, options, message):
    with pytest.raises(InputError, match=message):
        score(
            references=[["O"], ["O", -100, "O"] if "repair" in options else ["O"] * 3],
            predictions=predictions,
            **options,
        )


@pytest.mark.parametrize(
    "span", [(1, 1, "A"), (-1, 2, "A"), (0.5, 2, "A"), (0, 1), (0, 1, None), {"start": 0}, "A"]
)
def test_bad_spans_are_refused(span):
    with pytest.raises(InputError, match="predictions, sentence 0, span 0"):
        score_spans(references=[[]], predictions=[[span]])


def test_options_about_tags_are_refused_for_spans():
    with pytest.raises(InputError, match="repair"):
        score_spans(references=[[]], predictions=[[]], repair="discard")


@pytest.mark.parametrize(
    "options",
    [{"exclude_types": ["org"]}, {"type_map": {"org": "X"}}, {"prediction_map": {"B-ORG": "X"}}],
)
def test_an_option_that_names_no_type_warns_at_the_callers_line(options):
    with pytest.warns(SpanscoreWarning, match="does not have") as caught:
        assert counts(score(references=GOLD, predictions=PREDICTED, **options)) == COUNTS
    assert caught[0].filename == __file__


def test_types_that_only_look_alike_warn_and_padding_does_not_count():
    spans = [[(0, 1, "Cafe\u0301"), (1, 2, "Caf\u00e9")]]
    with pytest.warns(SpanscoreWarning, match="count as different"):
        score_spans(references=spans, predictions=spans)
    assert score_spans(references=[[(0, 1, " A ")]], predictions=[[(0, 1, "A")]]).f1 == 1


def test_large_shapes():
    size = 1_000_000
    assert counts(
        score(
            references=[["B-A", "I-A"] * (size // 2)], predictions=[["B-A"] * size], match="overlap"
        )
    ) == (size // 2, size // 2, 0)
    tags = [[f"B-T{number}"] for number in range(5000)]
    scores = score(references=tags, predictions=tags)
    assert len(spanscore.confidence_intervals(scores, resamples=20).per_type) == 5000
    gold, predicted = ([[(i, 20_000 + i + shift, "A") for i in range(10_000)]] for shift in (0, 1))
    assert counts(score_spans(references=gold, predictions=predicted, match="overlap")) == (
        10_000,
        0,
        0,
    )
    assert (
        spanscore.analyze_errors(references=gold, predictions=predicted).kinds["wrong_boundary"]
        == 10_000
    )


def test_scoring_imports_nothing_heavy():
    code = (
        "import sys, spanscore; from spanscore.cli.main import build_app; build_app();"
        "spanscore.score(references=[['O']], predictions=[['O']]); spanscore.compute_metrics(['O']);"
        "print({'torch', 'transformers', 'datasets', 'evaluate', 'pandas', 'scipy', 'gradio'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
