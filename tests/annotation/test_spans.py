"""A span keeps what it carries, and a table keeps it in step with its rows."""

import copy
import pickle
from dataclasses import replace

import pytest

from spanscore import InputError, Span
from spanscore.annotation.characters import TokenGrid, tokenize
from spanscore.annotation.span_table import SpanTable
from spanscore.annotation.spans import extent_of

GAPPED = Span(0, 4, "ADR", 0.5, fragments=[(3, 4), (0, 1)])


@pytest.mark.parametrize("span", [Span(0, 4, "ADR", 0.5), GAPPED])
def test_copies_keep_the_confidence_and_the_fragments(span):
    pickled = [pickle.loads(pickle.dumps(span, protocol)) for protocol in (0, 2, 5)]
    renamed = span._replace(label="X")._replace(label="ADR")
    for twin in (copy.copy(span), copy.deepcopy(span), renamed, *pickled):
        assert (twin, twin.confidence, twin.fragments) == (span, 0.5, span.fragments)
    assert span._replace(confidence=None).confidence is None
    assert span._replace(fragments=iter([(1, 2)])) == (1, 2, "ADR")
    assert span._replace(fragments=None) == (0, 4, "ADR")
    assert eval(repr(span)) == span


def test_a_span_is_its_label_and_its_positions():
    hull = Span(0, 4, "ADR")
    assert Span(0, 4, "ADR", fragments=[(2, 4), (0, 2), (1, 3)]) == hull
    assert hull.fragments == ((0, 4),)
    other = Span(0, 4, "ADR", fragments=[(0, 2), (3, 4)])
    assert len({hull, GAPPED, other, GAPPED._replace(confidence=1)}) == 3
    assert hull != GAPPED != other
    assert not GAPPED == (0, 4, "ADR")  # noqa: SIM201


@pytest.mark.parametrize("fragments", [[], [(0, 1), (2, 3)], [(0, 1), (4, 4)]])
def test_fragments_must_run_from_start_to_end(fragments):
    with pytest.raises(InputError, match="fragment"):
        Span(0, 4, "ADR", fragments=fragments)


def test_a_table_carries_its_extras():
    plain = SpanTable.from_rows([[Span(0, 4, "ADR")]])
    table = SpanTable.join([plain, SpanTable.from_rows([[GAPPED, Span(0, 4, "ADR"), GAPPED]])])
    assert table.rows() == [[(0, 4, "ADR")], [(0, 4, "ADR"), GAPPED]]
    assert [span.confidence for span in table.spans()] == [None, None, 0.5]
    assert table.hulls().rows() == [[(0, 4, "ADR")]] * 2
    doubled = table.moved(lambda spans: replace(spans, start=2 * spans.start, end=2 * spans.end))
    assert doubled.fragments() == [((0, 8),), ((0, 8),), ((0, 2), (6, 8))]
    assert table.take(slice(2, 3)).outermost().spans() == [(0, 1, "ADR"), (3, 4, "ADR")]


def test_fragments_are_placed_on_tokens_one_by_one():
    text = "muscle pain and fatigue"

    def place(*fragments):
        span = Span(fragments[0][0], fragments[-1][1], "ADR", fragments=fragments)
        placed, is_exact = TokenGrid(text, tokenize(text)).place(span)
        return placed.fragments, is_exact, extent_of(placed)

    assert place((0, 7), (16, 23)) == (((0, 1), (3, 4)), True, None)
    assert place((0, 6), (7, 11)) == (((0, 2),), True, None)
    assert place((0, 2), (4, 6)) == (((0, 1),), False, ((0, 2), (4, 6)))
