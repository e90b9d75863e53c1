"""Seeded random input against independent scorers."""

import random
from collections import Counter

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from seqeval import scheme as seqeval_schemes
from seqeval.metrics.sequence_labeling import get_entities
from seqscore.encoding import get_encoding
from seqscore.model import Mention, Span
from seqscore.scoring import score_label_sequences
from support.samples import counts, random_flat_spans, random_tags

import spanscore
from spanscore.annotation.arrays import offsets_of
from spanscore.annotation.encoding import encode
from spanscore.annotation.span_table import SpanTable

pytestmark = pytest.mark.filterwarnings("ignore::spanscore.SpanscoreWarning")
SEQSCORE_NAMES = {
    "IOB2": "BIO",
    "IOB1": "IOB",
    "IOBES": "BIOES",
    "BILOU": "BILOU",
    "BMES": "BMES",
    "IO": "IO",
}


def set_counts(gold, predicted):
    gold, predicted = (
        {(i, *span) for i, row in enumerate(side) for span in row} for side in (gold, predicted)
    )
    return len(gold & predicted), len(predicted - gold), len(gold - predicted)


def valid_sides(seed, scheme):
    generator = random.Random(seed)
    lengths = [generator.randint(1, 9) for _ in range(60)]
    spans = [[random_flat_spans(generator, length) for length in lengths] for _ in range(2)]
    encoding = get_encoding(SEQSCORE_NAMES[scheme])
    tags = [
        [
            list(encoding.encode_mentions([Mention(Span(s, e), t) for s, e, t in row], n))
            for row, n in zip(side, lengths, strict=True)
        ]
        for side in spans
    ]
    return spans, tags


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("scheme", SEQSCORE_NAMES)
def test_valid_tags_score_as_in_seqscore(scheme, seed):
    spans, (gold, predicted) = valid_sides(seed, scheme)
    expected, accuracy = score_label_sequences(predicted, gold, SEQSCORE_NAMES[scheme], repair=None)
    for options in (
        {},
        *({"scheme": scheme, "repair": r} for r in ("conlleval", "discard", "error")),
    ):
        scores = spanscore.score(references=gold, predictions=predicted, **options)
        found = {name: (s.tp, s.fp, s.fn) for name, s in scores.per_type.items()}
        assert found == {
            n: (s.true_pos, s.false_pos, s.false_neg) for n, s in expected.type_scores.items()
        }
        assert scores.accuracy == pytest.approx(accuracy.accuracy)
    assert encode(SpanTable.from_rows(spans[0]), offsets_of(map(len, gold)), scheme).rows() == gold


@pytest.mark.parametrize(("scheme", "mirror"), [("IOE2", "IOB2"), ("IOE1", "IOB1")])
def test_ioe_is_iob_backwards(scheme, mirror):
    spans, tags = valid_sides(0, mirror)
    gold, predicted = (
        [["E" + t[1:] if t[0] == "B" else t for t in row[::-1]] for row in side] for side in tags
    )
    scores = spanscore.score(references=gold, predictions=predicted, scheme=scheme, repair="error")
    assert counts(scores) == set_counts(*spans)
    mirrored = [
        [(len(g) - e, len(g) - s, t) for s, e, t in row]
        for row, g in zip(spans[0], gold, strict=True)
    ]
    assert encode(SpanTable.from_rows(mirrored), offsets_of(map(len, gold)), scheme).rows() == gold


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(("scheme", "letters"), [("IOB2", "BI"), ("IOBES", "BIES"), ("IOE2", "IE")])
def test_ill_formed_tags_score_as_in_seqeval(scheme, letters, seed):
    generator = random.Random(seed)
    lengths = [generator.randint(0, 8) for _ in range(150)]
    gold, predicted = (random_tags(generator, lengths, letters) for _ in range(2))
    lenient = spanscore.score(references=gold, predictions=predicted, scheme=scheme)
    assert counts(lenient) == set_counts(
        *([get_entities(row) for row in side] for side in (gold, predicted))
    )

    def strict_spans(side):
        rows = seqeval_schemes.Entities(side, getattr(seqeval_schemes, scheme)).entities
        return [[(entity.start, entity.end, entity.tag) for entity in row] for row in rows]

    strict = spanscore.score(
        references=gold,
        predictions=predicted,
        scheme=scheme,
        repair="discard",
        repair_references="discard",
    )
    assert counts(strict) == set_counts(strict_spans(gold), strict_spans(predicted))
    assert strict.repairs["predictions"] == sum(counts(lenient)[:2]) - sum(counts(strict)[:2])


def random_nested(generator):
    starts = generator.choices(range(10), k=generator.randint(0, 7))
    return list(
        {(start, start + generator.randint(1, 5), generator.choice("AB")) for start in starts}
    )


def credit(match, a, b):
    same, overlaps, same_type = a[:2] == b[:2], a[0] < b[1] and b[0] < a[1], a[2] == b[2]
    partial = (same + overlaps) / 2
    return {
        "exact": same and same_type,
        "boundary": same,
        "overlap": overlaps and same_type,
        "partial": partial,
    }[match]


@pytest.mark.parametrize("match", ["exact", "boundary", "overlap", "partial"])
def test_matching_is_the_best_assignment(match):
    generator = random.Random(0)
    gold, predicted = ([random_nested(generator) for _ in range(1500)] for _ in range(2))
    best = 0
    for references, other in zip(gold, predicted, strict=True):
        matrix = np.array(
            [[credit(match, a, b) for b in other] for a in references], float
        ).reshape(len(references), len(other))
        best += matrix[linear_sum_assignment(matrix, maximize=True)].sum()
    scores = spanscore.score_spans(references=gold, predictions=predicted, match=match)
    assert scores.precision == pytest.approx(best / sum(map(len, predicted)))
    assert scores.recall == pytest.approx(best / sum(map(len, gold)))
    backwards = [row[::-1] for row in predicted]
    assert spanscore.score_spans(references=gold, predictions=backwards, match=match) == scores


def test_error_kinds_reconcile_with_the_counts():
    generator = random.Random(1)
    gold, predicted = ([random_nested(generator) for _ in range(500)] for _ in range(2))
    errors = spanscore.analyze_errors(references=gold, predictions=predicted)
    kinds = errors.kinds
    paired = kinds["wrong_type"] + kinds["wrong_boundary"] + kinds["wrong_both"]
    assert (kinds["correct"], paired + kinds["spurious"], paired + kinds["missed"]) == set_counts(
        gold, predicted
    )
    for side, spans in enumerate((gold, predicted)):
        margins = Counter()
        for pair, count in errors.confusion.items():
            margins[pair[side]] += count
        del margins[None]
        assert margins == Counter(label for row in spans for _, _, label in row)
