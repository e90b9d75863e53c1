"""The many ways in which models write mentions, and answers that cannot be read."""

import json
import random

import pytest
from support.samples import counts, json_lines, write

import spanscore

TOKENS = ["Elm", "Oakes", "moved", "to", "Elm"]
TAGS = ["B-PER", "I-PER", "O", "O", "B-LOC"]
RIGHT = "PER @@ Elm Oakes ## moved to LOC @@ Elm ##"


def scored(outputs, output_format="json", tokens=TOKENS, tags=TAGS, **options):
    outputs = [outputs] if isinstance(outputs, str) else outputs
    return spanscore.score_generated(
        tokens=[tokens] * len(outputs),
        references=[tags] * len(outputs),
        predictions=outputs,
        output_format=output_format,
        **options,
    )


@pytest.mark.parametrize(
    "output",
    [
        '{"LOC": ["Elm"], "PER": ["Elm Oakes"]}',
        '{"LOC": "Elm", "PER": ["Elm Oakes"]}',
        '{"LOC": [{"text": "Elm"}], "PER": [{"name": "Elm Oakes"}]}',
        '{"Elm": "LOC", "Elm Oakes": "PER"}',
        '[{"LOC": "Elm"}, {"PER": "Elm Oakes"}]',
        'PER: ["Elm Oakes"]\nLOC: ["Elm"]',
        "Here's the list (it's short): [('Elm', 'LOC'), ('Elm Oakes', 'PER')]",
        '[("PER", "Elm Oakes"), ("LOC", "Elm", "a town")]',
        '{"entities": [["Elm Oakes", "PER", 0, 9], ["Elm", "LOC", 19, 22]]}',
        '[["Elm Oakes", "PER"], ["moved", "O"], ["Elm", "LOC"]]',
        '[{"Entity Name": "Elm", "Entity Type": "LOC"}, {"entityText": "Elm Oakes", "nerLabel": "PER"}]',
        '[{"was": "Elm", "art": "LOC", "warum": "ein Ort"}, {"was": "Elm Oakes", "art": "PER"}]',
        '[{"type": "LOC", "mentions": ["Elm"]}, {"type": "PER", "mentions": ["Elm Oakes"]}]',
        '[{entity: "PER", word: "Elm Oakes"}, {entity: "LOC", word: "Elm"},]',
        "[{“text”: “Elm Oakes”, “type”: “PER”}, {“text”: “Elm”, “type”: “LOC”}]",
        '{"text": "Elm Oakes moved to Elm", "label": "news", "tokens": ["Elm", "Oakes"], "entities": [{"text": "Elm Oakes", "type": "PER", "attributes": {"name": "x"}}, {"text": "Elm", "type": "LOC"}]}',
    ],
)
def test_shapes_of_json(output):
    assert counts(scored(output)) == (2, 0, 0)


@pytest.mark.parametrize(
    ("offsets", "found"),
    [
        ({"start": 19, "end": 22}, 1),
        ({"start_char": "19", "end_char": "21"}, 1),
        ({"offset": 19, "length": 3}, 1),
        ({"span": [19, 22]}, 1),
        ({"char_interval": {"start_pos": 19, "end_pos": 22}}, 1),
        ({"start": 4, "end": 5}, 1),
        ({"start": 4, "end": 4}, 1),
        ({"start": 0, "end": 3}, 0),
        ({"start": 11, "end": 14}, 0),  # miscounted, so the first occurrence is taken
        ({"start": 900, "end": 903}, 0),
    ],
)
def test_offsets_are_used_where_they_fit(offsets, found):
    output = json.dumps([{"text": "Elm", "type": "LOC", **offsets}])
    assert counts(scored(output)) == (found, 1 - found, 2 - found)


def test_offsets_count_the_raw_text(cli):
    text = "Elm,   Oakes; (Elm)"
    write("gold.jsonl", json_lines([{"text": text, "label": [[15, 18, "LOC"]]}]))
    answer = json.dumps([{"text": "Elm", "type": "LOC", "start": 15, "end": 18}])
    write("answers.jsonl", json_lines([{"output": answer}]))
    outcome = cli("score", "gold.jsonl", "answers.jsonl", "--output-format", "json", "--json")
    assert outcome.counts == (1, 0, 0)


def test_a_name_that_is_listed_more_often_than_it_stands_alone_is_nested():
    spans = [(0, 1, "LOC"), (0, 2, "PER"), (4, 5, "LOC")]
    assert counts(scored('{"LOC": ["Elm", "Elm"], "PER": ["Elm Oakes"]}', tags=spans)) == (3, 0, 0)


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("<answer><PER>Elm Oakes</PER> moved to <LOC>Elm</LOC></answer>", (2, 0, 0)),
        ("<PER>Elm Oakes</PER> <b>moved</b> to <TOWN>Elm</TOWN>", (1, 1, 1)),
        ('<ENAMEX TYPE="PER">Elm Oakes</ENAMEX> moved to <span class="LOC">Elm</span>', (2, 0, 0)),
        ("<PER><LOC>Elm</LOC> Oakes</PER> moved to <LOC>Elm", (2, 1, 0)),
    ],
)
def test_tags_named_by_the_type(output, expected):
    assert counts(scored(output, "xml")) == expected


def test_tags_of_the_sentence_itself_are_text():
    tokens = ["<code>", "Elm", "</code>"]
    found = scored("<code> <LOC>Elm</LOC> </code>", "xml", tokens, ["O", "B-LOC", "O"])
    assert counts(found) == (1, 0, 0)


@pytest.mark.parametrize("output_format", ["markup", "xml", "json"])
@pytest.mark.parametrize(
    "output",
    [
        "[PER Elm Oakes] moved to Elm",
        "[Elm Oakes](person) moved to Elm",
        "Elm/B-PER Oakes/I-PER moved to Elm",
        "Elm Oakes moved to Elm\nPER: Elm Oakes",
        "**Elm Oakes** moved to Elm",
        "B-PER I-PER O O B-LOC",
        '[PER(span="Elm Oakes")]',
        '["Elm Oakes", "Elm"]',
        '[{"start": 0, "end": 9, "label": "PER"}]',
    ],
)
def test_one_answer_that_cannot_be_read_gives_a_warning(output, output_format):
    right = {
        "markup": RIGHT,
        "xml": "<PER>Elm Oakes</PER>",
        "json": '{"PER": ["Elm Oakes"]}',
    }[output_format]
    with pytest.warns(spanscore.SpanscoreWarning, match="of 1 output, .* could not be read"):
        assert scored([right] * 20 + [output], output_format).tallies["unread_answers"] == 1


@pytest.mark.filterwarnings("ignore::spanscore.SpanscoreWarning")
@pytest.mark.parametrize("output_format", ["markup", "xml", "json"])
def test_no_jumble_of_syntax_is_refused(output_format):
    pieces = [*"[]{}(),:'\"<>/\\ 0", '"text"', '"type"', '"start"', '"end"', '"PER"', '"Elm"', '""', "19", "<PER>", "</PER>", "</ >", "<a =>", "Elm", "@@", "##", "</think>"]  # fmt: skip
    generator = random.Random(0)
    outputs = ["".join(generator.choices(pieces, k=generator.randrange(30))) for _ in range(1500)]
    assert scored(outputs, output_format).micro.support == 3000


def test_markup_that_is_partly_read():
    with pytest.warns(spanscore.SpanscoreWarning, match="Some markup"):
        scored("PER @@ Elm Oakes ## moved to [LOC Elm]", "markup")


@pytest.mark.parametrize(
    ("output", "output_format"),
    [
        ("Sure (as asked):\n```\nElm Oakes moved to Elm.\n```", "markup"),
        ("No named entities found.", "xml"),
        ("```json\n[]\n```", "json"),
        ('{"reason": "nothing here", "PER": [], "LOC": []}', "json"),
        ("None", "json"),
    ],
)
def test_sound_ways_to_say_that_there_is_nothing(output, output_format):
    tallies = scored(output, output_format).tallies
    assert tallies == {"unaligned": 0, "unknown_type": 0, "empty_answers": 1}


@pytest.mark.parametrize("output", ["I cannot help with that.", "", " ".join(TOKENS)])
def test_many_answers_without_a_mention(output):
    assert scored([RIGHT] * 20 + [output], "markup").tallies["empty_answers"] == 1
    with pytest.warns(spanscore.SpanscoreWarning, match="no mention"):
        scored([RIGHT] + [output] * 3, "markup")


def test_answers_to_other_sentences():
    with pytest.warns(spanscore.SpanscoreWarning, match="order"):
        scored(["PER @@ Mira ## sailed"] * 2, "markup")


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("<think>", "</think>"),
        ("[THINK]", "[/THINK]"),
        ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
        ("analysis", "assistantfinal"),
    ],
)
def test_thoughts_are_not_scored(opening, closing):
    thought = f"{opening}Perhaps LOC @@ Elm ## Oakes, or PER @@ Elm Oakes ##"
    assert counts(scored(thought + closing + RIGHT, "markup")) == (2, 0, 0)
    with pytest.warns(spanscore.SpanscoreWarning, match="thinking"):
        found = scored(thought, "markup")
    assert (counts(found), found.tallies["cut_off_thinking"]) == ((0, 0, 2), 1)


def test_thoughts_without_either_tag_among_others_that_close_theirs(cli):
    write("gold.jsonl", json_lines([{"tokens": TOKENS, "ner_tags": TAGS}] * 3))
    whole, cut = {"output": f"Hm.</think>{RIGHT}"}, {"output": "Is it PER @@ Elm Oakes ##? Or"}
    write("a.jsonl", json_lines([whole, whole, {**cut, "finish_reason": "length"}]))
    assert cli("score", "gold.jsonl", "a.jsonl", "--json").counts == (4, 0, 2)
    write("a.jsonl", json_lines([whole, whole, cut]))
    assert "while thinking" in cli("score", "gold.jsonl", "a.jsonl").err


def test_type_names_are_mapped_back(cli):
    names = {"PER": "human being", "LOC": "place"}
    found = scored(
        "human being @@ Elm Oakes ## moved to Place @@ Elm ##", "markup", type_names=names
    )
    assert counts(found) == (2, 0, 0)
    assert "type_names:LOC=place,PER=human%20being" in found.signature
    assert "type_names" not in scored(RIGHT, "markup").signature
    write("gold", "Blue B-musicgenre\nInc B-organisation\n")
    write("a.jsonl", json_lines([{"output": "Music Genre @@ Blue ## organization @@ Inc ##"}]))
    for given in ("universalner", "musicgenre=music genre,organisation=organization"):
        assert cli("score", "gold", "a.jsonl", "--type-names", given, "--json").counts == (2, 0, 0)
    assert "universalner" in cli("score", "gold", "a.jsonl", "--type-names", "uni", status=2).err


def test_faults_in_type_names():
    with pytest.raises(spanscore.InputError, match="calls both"):
        scored(RIGHT, "markup", type_names={"PER": "LOC"})
    with pytest.warns(spanscore.SpanscoreWarning, match="Did you mean 'LOC'"):
        scored(RIGHT, "markup", type_names={"PER": "person", "LCO": "place"})
    swapped = {"PER": "LOC", "LOC": "PER"}
    assert counts(scored(RIGHT, "markup", type_names=swapped)) == (0, 2, 2)
