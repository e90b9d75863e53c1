"""Matching by text, and the zero-shot protocols."""

import json

import pytest
from support.samples import columns, counts, write

import spanscore
from spanscore import InputError, SpanscoreWarning, score, score_spans

TOKENS = [["The", "Hague", ",", "Paris", "and", "PARIS", "Dutch"]]
GOLD = [["B-loc", "I-loc", "O", "B-loc", "O", "B-loc", "B-misc"]]
PREDICTED = [["O", "B-loc", "I-loc", "O", "O", "B-loc", "O"]]
SIDES = {"references": GOLD, "predictions": PREDICTED, "tokens": TOKENS}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"match": "strings"}, (1, 1, 3)),
        ({"match": "string-set"}, (2, 0, 1)),
        ({"protocol": "gollie"}, (1, 1, 3)),
        ({"protocol": "universalner"}, (2, 0, 0)),
        ({"protocol": "gliner"}, (1, 1, 3)),
    ],
    ids=str,
)
def test_tags_spans_files_and_errors_agree(cli, options, expected):
    assert counts(score(**SIDES, **options)) == expected
    spans = {
        "references": [[(0, 9, "loc"), (12, 17, "loc"), (22, 27, "loc"), (28, 33, "misc")]],
        "predictions": [[(4, 11, "loc"), (21, 27, "loc")]],
        "texts": [" ".join(TOKENS[0])],
    }
    assert counts(score_spans(**spans, **options)) == expected
    for sides in (SIDES, spans):
        kinds = spanscore.analyze_errors(**sides, **options).kinds
        wrong = sum(count for kind, count in kinds.items() if kind.startswith("wrong"))
        assert (kinds["correct"], wrong + kinds["spurious"], wrong + kinds["missed"]) == expected
    write("gold", columns(TOKENS, GOLD)), write("own", columns(TOKENS, PREDICTED))
    ((name, value),) = options.items()
    assert cli("score", "gold", "own", f"--{name}", value, "--json").counts == expected


@pytest.mark.parametrize(
    ("predictions", "options", "as_set", "as_multiset"),
    [
        ("predictions/bert-base-NER.conll2003.test.txt", [], (5135, 527, 431), (5191, 536, 437)),
        ("wnut17/uh_ritual", [], (354, 246, 691), (356, 261, 723)),
        (
            "wnut17/spinningbytes.txt",
            ["--allow-different-tokens"],
            (383, 415, 662),
            (391, 433, 688),
        ),
    ],
)
def test_real_predictions(cli, real_data, predictions, options, as_set, as_multiset):
    is_wnut = "wnut" in predictions
    gold = real_data / "wnut17/emerging.test.annotated" if is_wnut else "crossner/conll2003"
    command = ["score", gold, real_data / predictions, *options, "--json", "--resamples", 0]
    assert cli(*command, "--match", "string-set").counts == as_set
    assert cli(*command, "--protocol", "gollie").counts == as_multiset
    if not is_wnut:
        assert cli(*command, "--protocol", "universalner").counts == (4567, 368, 318)


def test_generated_strings_count_as_the_model_wrote_them():
    def scored(*texts, **options):
        answer = json.dumps([{"text": text, "type": "loc"} for text in texts])
        sides = {**SIDES, "predictions": [answer], "output_format": "json"}
        return counts(spanscore.score_generated(**sides, **options))

    # "the Paris" and "Rome" are not in the sentence.
    assert scored("the Paris", "Rome", "ROME!", "Hague", protocol="universalner") == (2, 1, 0)
    assert scored("the Paris", "Rome", "Par", "paris", protocol="gollie") == (1, 1, 3)
    assert scored("the Paris", "Rome", "Par", "paris", match="strings") == (1, 3, 3)
    assert scored("Paris", "Paris", "Paris", match="strings") == (2, 1, 2)
    assert scored("Paris", "Paris", "Paris")[1] == 0  # by position, a repeat counts once


def test_gliner_cuts_at_a_half_and_keeps_the_surest_of_overlapping_spans():
    gold = [[(0, 2, "loc"), (4, 5, "misc"), (6, 7, "loc")]]
    predicted = [[(0, 3, "loc", 0.6), (0, 2, "loc", 0.9), (2, 4, "loc", 0.5), (4, 5, "else", 0.7)]]
    predicted[0].append((6, 7, "loc", 0.4))
    scores = score_spans(references=gold, predictions=predicted, protocol="gliner")
    assert (counts(scores), "threshold:0.5" in scores.signature) == ((2, 1, 1), True)
    lower = score_spans(references=gold, predictions=predicted, protocol="gliner", threshold=0.3)
    assert counts(lower) == (3, 1, 0)
    curve = spanscore.calibration(references=gold, predictions=predicted, protocol="gliner").curve
    assert curve[-1].f1 == lower.f1


def test_left_out_references_are_counted():
    assert score(**SIDES, protocol="universalner").tallies == {"misc_references_left_out": 1}
    with pytest.warns(SpanscoreWarning, match="No reference mention is left"):
        score(references=[["B-MISC"]], predictions=[["O"]], tokens=[["x"]], protocol="universalner")


@pytest.mark.filterwarnings("ignore:Of the types, only the references have misc")
def test_paired_tests_take_tokens_and_protocols():
    systems = {"a": PREDICTED * 20, "b": GOLD * 20}
    sides = {"references": GOLD * 20, "predictions": systems, "tokens": TOKENS * 20}
    assert spanscore.compare(**sides, protocol="universalner").pairs[0].p_value == 1
    assert spanscore.compare(**sides, match="strings").pairs[0].p_value < 0.01


def test_strings_need_the_text():
    with pytest.raises(InputError, match=r"Pass tokens= .* or texts="):
        score(references=GOLD, predictions=PREDICTED, match="strings")


def test_ignored_positions_need_no_token():
    ids = {"references": [[-100, 1, -100, 0, 1]], "predictions": [[0, 0, 0, 1, 0]]}
    scores = score(**ids, tokens=[["a", "b", "B"]], labels=["O", "B-X"], match="strings")
    assert counts(scores) == (1, 0, 1)


def test_conventions_show_the_string_matches(cli):
    write("gold", columns(TOKENS, GOLD)), write("own", columns(TOKENS, PREDICTED))
    rows = cli("score", "gold", "own", "--conventions", "--json").json["conventions"]
    assert rows["strings (multiset)"]["recall"] == 1 / 4
    assert rows["string-set (normalised)"]["recall"] == 2 / 3
