"""A trained spaCy pipeline as the system, against set arithmetic on its own spans."""

import pytest
from support.samples import counts

import spanscore

NAMES = {"PERSON": "PER", "GPE": "LOC"}
TYPES = ["PER", "LOC", "ORG"]


@pytest.mark.slow
def test_en_core_web_sm(trained_spacy):
    def tagger(texts):
        return [
            [(e.start_char, e.end_char, e.label_) for e in doc.ents]
            for doc in trained_spacy.pipe(texts)
        ]

    gold, predicted, records = set(), set(), []
    for index, row in enumerate(spanscore.load_dataset("demo", split="test")):
        words = row["tokens"]
        spans = [
            (
                len(" ".join([*words[: s["start"]], ""])),
                len(" ".join(words[: s["end"]])),
                s["label"],
            )
            for s in row["spans"]
        ]
        records.append({"text": " ".join(words), "label": spans})
        gold |= {(index, *span) for span in spans if span[2] in TYPES}
        found = ((a, b, NAMES.get(name, name)) for a, b, name in tagger([" ".join(words)])[0])
        predicted |= {(index, *span) for span in found if span[2] in TYPES}
    expected = len(gold & predicted), len(predicted - gold), len(gold - predicted)
    assert expected[0] > len(gold) / 2
    for data in ("demo", records):
        run = spanscore.run(tagger, data, offsets="characters", prediction_map=NAMES, types=TYPES)
        assert counts(run.scores) == expected
