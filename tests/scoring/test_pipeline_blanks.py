"""A pipeline's label on nothing but a space mark is no mention, by whichever way it is scored."""

import json

import pytest
from support.samples import write

import spanscore

TEXT = "Rosa  left\nOslo"
GOLD = [[0, 4, "PER"], [11, 15, "LOC"]]


def found(*mentions):
    keys = ("start", "end", "word", "entity_group")
    return [dict(zip(keys, mention, strict=True), score=0.9) for mention in mentions]


def counts(scores):
    return scores.micro.tp, scores.micro.fp, scores.micro.fn


# As RoBERTa gives a second space and a line break, and XLM-R a lone space mark.
@pytest.mark.parametrize("blank", [(5, 5, " ", "PER"), (10, 11, "\n", "LOC"), (4, 5, "", "PER")])
def test_every_route_drops_it(cli, blank):
    predicted = found((0, 4, "Rosa", "PER"), blank, (11, 15, "Oslo", "LOC"))
    scores = spanscore.score_spans(references=[GOLD], predictions=[predicted], texts=[TEXT])
    assert counts(scores) == (2, 0, 0)
    write("gold.jsonl", json.dumps({"text": TEXT, "label": GOLD}))
    run = spanscore.run(lambda _: [predicted], "gold.jsonl", offsets="characters")
    assert counts(run.scores) == (2, 0, 0)
    for record in ({"text": TEXT, "entities": predicted}, predicted):
        write("found.jsonl", json.dumps(record))
        assert cli("score", "gold.jsonl", "found.jsonl", "--json").counts == (2, 0, 0)


def test_only_what_is_known_to_be_blank_is_dropped():
    predicted = [found((0, 4, "Rosa", "PER"), (5, 5, " ", "PER"), (6, 7, "", "LOC"))]
    for texts in (None, [TEXT]):
        scores = spanscore.score_spans(references=[GOLD], predictions=predicted, texts=texts)
        assert counts(scores) == (1, 1, 1)
    with pytest.raises(spanscore.InputError, match="inclusive"):
        spanscore.score_spans(references=[GOLD], predictions=[found((0, 0, "R", "PER"))])
