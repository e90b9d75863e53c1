"""Mentions as sets of positions, against brute force and a worked example."""

from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import spanscore
from spanscore import InputError, Span

pytestmark = pytest.mark.filterwarnings("ignore::spanscore.SpanscoreWarning")

MENTION = st.tuples(st.frozensets(st.integers(0, 5), min_size=1, max_size=4), st.sampled_from("AB"))
SIDE = st.lists(MENTION, max_size=4, unique=True)
SENTENCES = st.lists(st.tuples(SIDE, SIDE), min_size=1, max_size=3)
MATCHES = [
    {"match": "exact"},
    {"match": "boundary"},
    {"match": "partial"},
    {"match": "overlap"},
    {"match": "overlap", "min_overlap": 0.5},
    {"match": "overlap", "min_overlap": 0.5, "overlap_of": "reference"},
    {"match": "partial", "min_overlap": 0.4},
]


def record(positions, label="ADR", **more):
    return {"fragments": [[at, at + 1] for at in positions], "label": label, **more}


def sides(sentences):
    references, predictions = (
        [[record(*mention) for mention in pair[side]] for pair in sentences] for side in (0, 1)
    )
    return {"references": references, "predictions": predictions}


def credit(gold, predicted, match, min_overlap=0, overlap_of="union"):
    (wanted, wanted_type), (found, found_type) = gold, predicted
    if match in ("exact", "overlap") and wanted_type != found_type:
        return 0
    whole = wanted | found if overlap_of == "union" else wanted
    overlaps = bool(wanted & found) and len(wanted & found) / len(whole) >= min_overlap
    if wanted == found:
        return 1
    return overlaps * {"overlap": 1, "partial": Fraction(1, 2)}.get(match, 0)


def best_credit(gold, predicted, options):
    """Over every one-to-one pairing."""
    if not gold:
        return 0
    with_partner = (
        credit(gold[0], partner, **options)
        + best_credit(gold[1:], predicted[:at] + predicted[at + 1 :], options)
        for at, partner in enumerate(predicted)
    )
    return max([best_credit(gold[1:], predicted, options), *with_partner])


def expected(sentences, options):
    """The credit, and the numbers of predictions and references."""
    return (
        sum(best_credit(gold, predicted, options) for gold, predicted in sentences),
        sum(len(predicted) for _, predicted in sentences),
        sum(len(gold) for gold, _ in sentences),
    )


def found(score):
    paired = score.tp + score.partial
    return score.tp + Fraction(score.partial, 2), paired + score.fp, paired + score.fn


def has_gap(mention):
    return max(mention[0]) - min(mention[0]) >= len(mention[0])


def counts(score):
    return score.tp, score.fp, score.fn


@pytest.mark.parametrize("options", MATCHES, ids=str)
@settings(max_examples=60, deadline=None)
@given(SENTENCES)
def test_every_match_works_on_sets(options, sentences):
    scores = spanscore.score_spans(**sides(sentences), **options)
    assert found(scores.micro) == expected(sentences, options)
    alone = [tuple(list(filter(has_gap, side)) for side in pair) for pair in sentences]
    views = {
        "sentences": [pair for pair in sentences if any(map(has_gap, pair[0]))],
        "mentions": alone,
    }
    if not any(gold or predicted for gold, predicted in alone):
        assert "discontinuous" not in scores.to_dict()
        return
    for name, kept in views.items():
        assert found(scores.discontinuous[name].micro) == expected(kept, options)


def test_the_views_of_a_worked_example_add_up_and_are_sliced():
    sentences = [([{0, 3}, {2, 3}], [{0, 1, 2, 3}, {2, 3}]), ([{1}], [{1}]), ([{0, 1}], [{0, 2}])]
    sentences = [[[(mention, "ADR") for mention in side] for side in pair] for pair in sentences]
    scores = spanscore.score_spans(**sides(sentences), by=["a", "b", "c"])
    assert counts(scores.micro) == (2, 2, 2)
    assert counts(scores.discontinuous["sentences"].micro) == (1, 1, 1)
    assert counts(scores.discontinuous["mentions"].micro) == (0, 1, 1)
    assert scores.to_dict()["discontinuous"]["sentences"]["micro"]["f1"] == 0.5
    assert scores.to_metrics()["discontinuous_sentences_f1"] == 0.5
    assert "those mentions alone" in str(scores)
    added = sum(spanscore.score_spans(**sides([pair])) for pair in sentences)
    assert added.to_dict()["discontinuous"] == scores.to_dict()["discontinuous"]
    assert not scores.slices["b"].discontinuous
    assert counts(scores.slices["c"].discontinuous["mentions"].micro) == (0, 1, 0)
    assert counts(scores.slices["c"].discontinuous["sentences"].micro) == (0, 0, 0)


@pytest.mark.parametrize("options", MATCHES[::2], ids=str)
@settings(max_examples=25, deadline=None)
@given(SIDE, SIDE.filter(bool))
def test_each_threshold_keeps_the_surest_sets(options, gold, predicted):
    confidences = [1 - rank / 8 for rank in range(len(predicted))]
    rows = [record(*pair, confidence=c) for pair, c in zip(predicted, confidences, strict=True)]
    data = {**sides([(gold, [])]), "predictions": [rows], **options}
    f1s = []
    for kept, threshold in enumerate(confidences, 1):
        scores = spanscore.score_spans(**data, threshold=threshold)
        assert found(scores.micro) == expected([(gold, predicted[:kept])], options)
        f1s.append(scores.f1)
    assert spanscore.calibration(**data).best_f1 == pytest.approx(max(f1s))


@settings(max_examples=60, deadline=None)
@given(SIDE, SIDE)
def test_error_kinds_come_from_the_sets(gold, predicted):
    kinds = spanscore.analyze_errors(**sides([(gold, predicted)])).kinds
    assert kinds["correct"] == len(set(gold) & set(predicted))
    untyped = best_credit(gold, predicted, {"match": "boundary"})
    assert kinds["correct"] + kinds["wrong_type"] == untyped
    paired = sum(kinds.values()) - kinds["missed"] - kinds["spurious"]
    assert (paired + kinds["missed"], paired + kinds["spurious"]) == (len(gold), len(predicted))


def test_a_mention_in_a_gap_does_not_overlap():
    data = {"references": [[record([0, 3])]], "predictions": [[(1, 3, "ADR")]]}
    assert counts(spanscore.score_spans(**data, match="overlap").micro) == (0, 1, 1)
    kinds = spanscore.analyze_errors(**data).kinds
    assert (kinds["missed"], kinds["spurious"]) == (1, 1)


def test_the_fingerprint_tells_sets_apart():
    def signature(*mentions):
        return spanscore.score_spans(references=[mentions], predictions=[[]]).signature

    assert signature(record([2, 1])) == signature((1, 3, "ADR"))
    others = [[(0, 4, "ADR")], [(0, 1, "ADR"), (3, 4, "ADR")], [record([0, 1, 3])]]
    assert len({signature(*mentions) for mentions in [[record([0, 3])], *others]}) == 4


def test_fragments_are_trimmed_and_joined_across_whitespace():
    scores = spanscore.score_spans(
        references=[[(0, 11, "ADR"), Span(0, 23, "ADR", fragments=[(0, 6), (16, 23)])]],
        predictions=[
            [
                {"fragments": [[7, 11], [0, 6]], "type": "ADR"},
                {"fragments": [{"start": 0, "end": 7}, {"start": 15, "end": 23}], "label": "ADR"},
            ]
        ],
        texts=["muscle pain and fatigue"],
    )
    assert counts(scores.micro) == (2, 0, 0)


def test_a_string_has_the_words_of_its_fragments():
    scores = spanscore.score_spans(
        references=[[{"fragments": [[0, 6], [16, 23]], "label": "ADR"}]],
        predictions=[[(0, 23, "ADR"), (25, 39, "ADR")]],
        texts=["muscle pain and fatigue; muscle fatigue"],
        match="strings",
    )
    assert counts(scores.micro) == (1, 1, 0)


@pytest.mark.parametrize(
    ("span", "message"),
    [
        ({"start": 0, "end": 9, **record([0, 3])}, "not those of its fragments"),
        ({"start": 0, "end": 4, "label": "X", "fragments": [0, 1, 3, 4]}, "unreadable fragments"),
        ({"label": "X", "fragments": [[0, 1], [3, 3]]}, "start 3 and end 3"),
        ({"label": "X", "fragments": []}, "whole numbers"),
    ],
)
def test_bad_fragments_are_named(span, message):
    with pytest.raises(InputError, match=f"sentence 0, span 0: .*{message}"):
        spanscore.score_spans(references=[[span]], predictions=[[]])
