import random

import pytest
from support.samples import read_json_lines

import spanscore
from spanscore import Span
from spanscore.analysis.changes import CHANGES, changed
from spanscore.annotation.characters import find_tokens, tokenize
from spanscore.annotation.corpus import Sentence


def raw(text, *mentions, document=None):
    """As a reader gives raw text: its tokens are cut at the mentions too."""
    extents = tokenize(text, [edge for mention in mentions for edge in mention[:2]])
    starts, ends = ([extent[side] for extent in extents] for side in (0, 1))
    spans = [Span(starts.index(a), ends.index(b) + 1, label) for a, b, label in mentions]
    return Sentence([text[a:b] for a, b in extents], spans, text=text, document=document)


def characters(sentence):
    extents = find_tokens(sentence.text, sentence.tokens)
    return [(extents[span.start][0], extents[span.end - 1][1]) for span in sentence.spans]


def strings(sentence):
    return [" ".join(sentence.tokens[start:end]) for start, end, _ in sentence.spans]


def test_case_can_change_the_length():
    (upper,) = changed([raw("Große Str. in Bonn", (0, 10, "LOC"), (14, 18, "LOC"))], "upper")
    assert (upper.text, characters(upper)) == ("GROSSE STR. IN BONN", [(0, 11), (15, 19)])


def test_a_change_does_not_show_where_a_mention_ends_in_a_word():
    sentence = raw("the  strauß's\nstraußes", (14, 20, "PER"))
    (titled,) = changed([sentence], str.capitalize)
    assert (titled.text, characters(titled)) == ("The  Strauß'S\nStraußes", [(14, 20)])
    (upper,) = changed([sentence], "upper")
    assert (upper.text, characters(upper)) == ("THE  STRAUSS'S\nSTRAUSSES", [(15, 22)])


def test_tags_stay_as_they_were_written():
    sentence = Sentence(["Ada", "LEFT"], [Span(0, 1, "PER")], ["I-PER", "O"], id="a")
    assert changed([sentence], "lower") == [Sentence(["ada", "left"], [(0, 1, "PER")], ["I-PER", "O"], id="a")]  # fmt: skip


def test_data_keeps_a_token_per_character():
    sentence = Sentence(list("Maß 서울에"), [Span(4, 6, "LC")])
    assert changed([sentence], "upper")[0].tokens == list("MAß 서울에")
    assert changed([sentence], "names", names={"LC": ["부산 역"]})[0] == Sentence(list("Maß 부산 역에"), [(4, 8, "LC")])  # fmt: skip


@pytest.mark.parametrize("seed", range(10))
def test_a_typo_stays_on_one_side_of_a_mentions_edge(seed):
    sentence = Sentence(list("가나다라마바"), [Span(1, 4, "LC")])
    (typo,) = changed([sentence], "typos", seed)
    assert "".join(typo.tokens) in ("가다나라마바", "가나라다마바", "가나다라바마")


def test_typos_are_seeded_and_hit_one_word_in_ten():
    sentence = Sentence(["Lovelace"] * 25 + ["is", "1815"])
    (first,), (again,), (other,) = (changed([sentence], "typos", seed) for seed in (1, 1, 2))
    assert first == again != other
    wrong = [new for old, new in zip(sentence.tokens, first.tokens, strict=True) if new != old]
    assert [(word[0], sorted(word)) for word in wrong] == [("L", sorted("Lovelace"))] * 3


@pytest.mark.parametrize("seed", range(5))
def test_equal_names_stay_equal_within_a_document(seed):
    people = ["Ada", "Bo van Dam", "Cy", "Di", "Ada", "Ada"]
    rows = [raw(f"{n} saw Rome.", (0, len(n), "PER"), document="one") for n in people]
    swapped = changed(rows, "names", seed)
    names = [strings(row)[0] for row in swapped]
    assert names[0] == names[4] == names[5]
    for old, new, row in zip(people, names, swapped, strict=True):
        assert new in set(people) - {old}
        assert row.text == f"{new} saw Rome."


def test_listed_names_and_mentions_that_cannot_be_swapped():
    gapped = Span(6, 9, "PER", fragments=[(6, 7), (8, 9)])
    spans = [Span(0, 1, "PER"), Span(1, 2, "LOC"), Span(3, 6, "ORG"), Span(5, 6, "PER"), gapped]
    sentence = Sentence("Ada Rome at Bank of Bo Mr and X".split(), spans)  # noqa: SIM905
    with pytest.warns(spanscore.SpanscoreWarning, match="3 mentions are not swapped"):
        (swapped,) = changed([sentence], "names", names={"PER": ["Li  Na"]})
    assert strings(swapped) == ["Li Na", "Rome", "Bank of Bo", "Bo", "Mr and X"]
    assert swapped.spans[-1].fragments == ((7, 8), (9, 10))


@pytest.mark.parametrize("change", CHANGES)
def test_every_span_covers_its_changed_string(change):
    generator, rows = random.Random(0), []
    for _ in range(50):
        before, name = ("".join(generator.choices("abßİŉ .東", k=8)) + "x" for _ in range(2))
        rows.append(raw(f"{before}<x{name}>end", (10, 20, "PER")))
    for row in changed(rows, change):
        assert characters(row) == [(row.text.index("<") + 1, row.text.index(">"))]


def test_a_function_must_return_a_word():
    with pytest.raises(spanscore.InputError, match="turned 'Ada' into None"):
        changed([Sentence(["Ada"])], lambda word: None)


def test_data_transform_takes_the_changes(cli):
    cli("data", "transform", "demo", "lower", "--transform", "lower")
    assert all(t == t.lower() for row in read_json_lines("lower/test.jsonl") for t in row["tokens"])
