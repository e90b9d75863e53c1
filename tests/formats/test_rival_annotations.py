"""A file has two things that could be its mentions. The right one is read, or the user hears."""

import json

import pytest
from support.samples import write

GOLD = "Ida B-PER\nleft O\nOslo B-LOC\n"
TEXT = "Ida left Oslo"
SPANS = [{"start": 0, "end": 3, "entity": "PER"}, {"start": 9, "end": 13, "entity": "LOC"}]


def said(outcome):
    return " ".join(outcome.err.split())


@pytest.fixture
def score(cli):
    def run(predicted, *options, gold=GOLD, status=0):
        files = write("g", gold), write("p", predicted)
        return cli("score", *files, "--json", *options, status=status)

    return run


def test_predictions_that_were_added_to_conll_2012(cli, score):
    rows = [("Ida", "(PER) (ARG0*) - (PER)"), ("left", "* (V*) - *"), ("Oslo", "(LOC) (ARG1*) - *")]
    text = "".join(f"x 0 {n} {w} NN * - - - - {cells}\n" for n, (w, cells) in enumerate(rows))
    assert score(text).counts == cli("score", "p", "--json").counts == (1, 0, 1)


def test_a_header_above_brackets(score):
    assert score(
        "word\tne\n" + "Ida\t(PER)\nleft\t*\nOslo\t*\n\n" * 2, gold=f"{GOLD}\n" * 2
    ).counts == (2, 0, 2)


def test_words_with_several_tags(score):
    assert score("Ida|B-PER|B-NP left|O|B-VP Oslo|O|B-NP\n").counts == (1, 0, 1)
    both = "Ida|B-PER|B-PER left|O|O Oslo|O|B-LOC\n"
    assert "each word has several tags" in said(score(both))
    assert score(both, "--prediction-column", "2").counts == (1, 0, 1)


@pytest.mark.parametrize(
    "tag", ['Entity type="PER"', 'Mention category="PER"', 'PER type="patient"']
)
def test_the_type_of_an_xml_tag(score, tag):
    xml = f'<a><TEXT><![CDATA[{TEXT}]]></TEXT><TAGS><{tag} spans="0~3"/></TAGS></a>'
    assert score(xml).counts == (1, 0, 1)


def test_predictions_that_a_dialect_has_no_place_for(score):
    example = {"text": TEXT, "entities": SPANS, "predicted_entities": SPANS[:1]}
    outcome = score(json.dumps({"rasa_nlu_data": {"common_examples": [example]}}), status=2)
    assert "'predicted_entities' was not read" in said(outcome)


@pytest.mark.parametrize("header", ["Wort\tKlasse", "token\tB-I-O"])
def test_a_header_in_unknown_words(score, header):
    text = f"{header}\nIda\tPER\nleft\tO\n" if "Wort" in header else f"{header}\nIda\tB-PER\n"
    assert "pass --header" in said(score(text, gold=text))
    assert score(text, "--header", gold=text).counts == (1, 0, 0)


def test_a_column_that_sounds_reviewed(cli, score):
    text = "word\tlabel\tcorrected\nIda\tB-PER\tB-PER\nleft\tO\tO\nOslo\tO\tB-LOC\n"
    assert "mark different mentions" in said(score(GOLD, gold=text))
    assert "sounds like references" in said(cli("score", write("b", text.replace("label", "bert"))))


def test_commas_between_the_tags_of_a_sentence(score):
    text = f'text,labels\n{TEXT},"B-PER,O,B-LOC"\n'
    assert "separate its tags with spaces" in said(score(text, gold=text, status=2))


def test_tags_that_are_joined_by_a_hash(score):
    assert "several alternative tags" in said(score("Ida B-PER#B-ORG\nleft O\nOslo O\n"))


def test_lines_of_token_positions_are_named(score):
    assert "Dai et al." in said(score(f"{TEXT}\n0,0 PER|0,0,2,2 LOC\n", status=2))
