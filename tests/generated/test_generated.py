import json
import random

import pytest
from support.samples import (
    DEMO,
    GOLD,
    TOKENS,
    columns,
    counts,
    json_lines,
    read_two_columns,
    spans_of,
    write,
)

import spanscore
from spanscore import InputError, SpanscoreWarning
from spanscore.generated.placing import read_answer
from spanscore.generated.source_text import SourceText
from spanscore.generated.syntax import render
from spanscore.generated.thinking import without_thinking

SENTENCE = [
    "Paris",
    "said",
    '"',
    "Paris",
    "is",
    "dear",
    '"',
    "to",
    "Ada",
    "King",
    "in",
    "Paris",
    ".",
]


def placed(output, tokens=SENTENCE, output_format="markup"):
    source = SourceText(tokens)
    answer, _ = without_thinking(output, source.text)
    found = read_answer(answer, source, output_format, {"PER", "LOC", "work of art"})
    return [tuple(mention.span) if mention.placed else mention.text for mention in found]


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ('Paris said " LOC @@ Paris ## is dear " to Ada King in Paris .', [(3, 4, "LOC")]),
        (
            "Sure, Paris is here:\n```\nparis said “LOC @@PARIS## is dear” to Ada King in Paris.\n```\nBye",
            [(3, 4, "LOC")],
        ),
        (
            "<think>PER @@ Paris ##?</think>to PER @@ Ada King ## in LOC @@ Paris ##",
            [(8, 10, "PER"), (11, 12, "LOC")],
        ),
        ("<think>PER @@ Paris ## and", []),
        (" ".join(SENTENCE) + "\nPER @@ Paris ## said", [(0, 1, "PER")]),
        ("Here it is: PER @@ Paris ## said", [(0, 1, "PER")]),
        ("Paris really said that LOC @@ Paris ## is very dear", [(3, 4, "LOC")]),
        (
            "PER @@ Paris ## LOC @@ Paris ## LOC @@ Paris ##",
            [(0, 1, "PER"), (3, 4, "LOC"), (11, 12, "LOC")],
        ),
        ("to PER @@ Ada King in LOC @@ Paris ## .", [(8, 11, "PER"), (11, 12, "LOC")]),
        ("dear ## to PER @@ Ada King", [(8, 10, "PER")]),
        ("to PER @@ Ada Ki", ["Ada Ki"]),
        ("to PER @@ Ada Lovelace King ## in LOC @@ Rome ##", ["Ada Lovelace King", "Rome"]),
        ("to work of art @@ PER @@ Ada ## King ##", [(8, 10, "work of art"), (8, 9, "PER")]),
        ("to OtherPER @@ Ada King ##", [(8, 10, "OtherPER")]),
        ("I cannot help with that.", []),
        ("", []),
    ],
)
def test_what_models_really_write(output, expected):
    assert placed(output) == expected


@pytest.mark.parametrize(
    ("tokens", "output", "expected"),
    [
        (list("北京和北京"), "北京和LOC@@北京##", [(3, 5, "LOC")]),
        (
            ["C#", "#tag", "@me"],
            "PER@@C###LOC @@ #tag ## PER@@@me##",
            [(0, 1, "PER"), (1, 2, "LOC"), (2, 3, "PER")],
        ),
        (["a", "@@", "b", "##", "c", "d"], "a @@ PER @@ b ## c ## d", [(2, 5, "PER")]),
        (["b", "##", "c"], "PER @@ b ## ## c", [(0, 1, "PER")]),
        (["##", "x"], "PER @@ ## ## x", [(0, 1, "PER")]),
    ],
)
def test_markers_in_the_text(tokens, output, expected):
    assert placed(output, tokens) == expected


def test_xml():
    assert placed(
        "<Entity type='PER'>A &amp; B</entity> <entity type=LOC>C", ["A", "&", "B", "C"], "xml"
    ) == [(0, 3, "PER"), (3, 4, "LOC")]
    assert placed('x <entity type="PER">&amp;</entity>', ["x", "&amp;"], "xml") == [(1, 2, "PER")]


def test_json_takes_occurrences_in_order():
    items = [
        {"type": "PER", "text": "Ada King"},
        {"text": "Paris", "label": "LOC"},
        {"text": "Paris", "type": "PER"},
    ]
    output = (
        "```json\n"
        + json.dumps(items, indent=1)[:-1]
        + ", {'text': 'Rome', 'type': 'LOC'}, {\"text\": \"de"
    )
    assert placed(output, output_format="json") == [
        (8, 10, "PER"),
        (11, 12, "LOC"),
        (0, 1, "PER"),
        "Rome",
    ]


@pytest.mark.parametrize("output_format", ["markup", "xml"])
@pytest.mark.parametrize("seed", range(5))
def test_noise_outside_mentions_changes_nothing(output_format, seed):
    generator = random.Random(seed)
    tokens, tags = read_two_columns(DEMO / "test.txt")
    outputs = []
    for words, row in zip(tokens, tags, strict=True):
        noisy = []
        for word, tag in zip(words, row, strict=True):
            word = generator.choice([word, word, word.upper(), word.lower()])
            noisy.append(
                generator.choice([word] * 8 + ["", f"{word} indeed"]) if tag == "O" else word
            )
        text = render(noisy, spans_of(row), output_format).replace(" .", ".")
        outputs.append(
            generator.choice(
                ["{}", "Sure! Here you go:\n{}", "```\n{}\n```\nDone.", "{0}\n{0}"]
            ).format(text)
        )
    scores = spanscore.score_generated(
        references=tags, predictions=outputs, tokens=tokens, output_format=output_format
    )
    assert counts(scores) == (108, 0, 0)


@pytest.mark.parametrize(
    ("policies", "false_positives"),
    [
        ({}, 3),
        ({"unaligned": "discard"}, 1),
        ({"unknown_types": "discard"}, 2),
        ({"prediction_map": {"FOO": None}}, 1),
    ],
)
def test_policies(policies, false_positives):
    scores = spanscore.score_generated(
        references=[["B-PER", "O", "O"]],
        predictions=["human @@ Ada ## FOO @@ met ## PER @@ Bob ## PER @@ Bob ## FOO @@ Eve ## us"],
        tokens=[["Ada", "met", "us"]],
        ontology=["PER"],
        **{**policies, "prediction_map": {"human": "PER", **policies.get("prediction_map", {})}},
    )
    assert counts(scores) == (1, false_positives, 0)
    assert (scores.to_dict()["unaligned"], scores.to_dict()["unknown_type"]) == (
        (1, 0) if "prediction_map" in policies else (2, 1)
    )
    assert f"unaligned:{policies.get('unaligned', 'penalize')}|unknown_types:" in scores.signature


@pytest.mark.parametrize("output_format", ["markup", "xml", "json"])
@pytest.mark.parametrize(
    "piece",
    [
        "LOC @@ Paris ## is ",
        "@@ ",
        "#",
        '<entity type="A">',
        '{"text": "Paris", "type": "A"},',
        '"a":"',
        " ",
    ],
)
def test_a_model_that_loops(piece, output_format):
    assert len(placed(piece * (100_000 // len(piece)), output_format=output_format)) <= 4


def test_missing_outputs_and_the_wrong_format_are_not_silent():
    arguments = {"references": [["B-A"]], "tokens": [["x"]]}
    with pytest.raises(InputError, match="sentence 0: None"):
        spanscore.score_generated(predictions=[None], **arguments)
    with pytest.warns(SpanscoreWarning, match="xml"):
        spanscore.score_generated(predictions=['<entity type="A">x</entity>'], **arguments)


def test_files_of_outputs(cli):
    write("gold", columns(TOKENS, GOLD))
    outputs = [
        render(tokens, spans_of(tags), "markup") for tokens, tags in zip(TOKENS, GOLD, strict=True)
    ]
    for content in (json_lines({"output": text} for text in outputs), json.dumps(outputs)):
        assert cli("score", "gold", write("a.jsonl", content), "--json").counts == (4, 0, 0)
    write("a.txt", "\n".join(outputs))
    assert "--output-format" in cli("score", "gold", "a.txt", status=2).err
    assert cli("score", "gold", "a.txt", "--output-format", "markup", "--json").counts == (4, 0, 0)
    assert (
        "2 outputs"
        in cli("score", "gold", write("a.txt", "a\nb\n"), "--output-format", "markup", status=2).err
    )


ADA = {"tokens": [["Ada", "visited", "Turin"]], "references": [["B-PER", "O", "B-LOC"]]}


def test_a_mention_of_an_unknown_type_keeps_its_place():
    given = {**ADA, "predictions": ["poet @@ Ada ## visited LOC @@ Turin ##"]}
    assert counts(spanscore.score_generated(**given, ontology=["PER", "LOC"])) == (1, 1, 1)
    untyped = spanscore.score_generated(**given, ontology=["PER", "LOC"], match="boundary")
    assert (counts(untyped), untyped.tallies["unknown_type"]) == ((2, 0, 0), 1)
    assert counts(spanscore.score_generated(**given, ontology=["PER"])) == (0, 2, 2)


def test_json_items_do_not_vanish():
    def scored(output):
        return counts(spanscore.score_generated(**ADA, predictions=[output], output_format="json"))

    assert scored('[{"text": "Turin", "type": "LOC"}, {"text": "visited"}]') == (1, 1, 1)
    assert scored('[{"text": "Turin", "type": "LOC"}, {"text": "visited"') == (1, 0, 1)
    assert scored('{"text": "Ada visited Turin", "entities": []}') == (0, 0, 2)
    with pytest.warns(spanscore.SpanscoreWarning, match="no mention in the JSON of 1 output"):
        assert scored('[{"what": "Turin", "sort": "city"}]') == (0, 0, 2)
