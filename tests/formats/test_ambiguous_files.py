"""Small or unusual files, where a wrong guess at the layout would give a wrong score silently."""

import json

import pytest
from support.samples import write

GOLD = "Ann\tB-PER\nLee\tI-PER\nran\tO\n"
WORDS, TAGS, NONE = ["Ann", "Lee", "ran"], ["B-PER", "I-PER", "O"], ["O"] * 3
SPAN = {"start": 0, "end": 2, "label": "PER"}
FOUND, MISSED = (1, 0, 0), (0, 0, 1)


def record(**fields):
    return json.dumps({"tokens": WORDS, **fields})


@pytest.mark.parametrize(
    ("predictions", "expected"),
    [
        *(
            (record(ner_tags=TAGS, **{key: NONE}), MISSED)
            for key in ("pred_ner", "true_predictions", "y_hat", "output")
        ),
        (record(ner_tags=TAGS, bert=NONE), "--prediction-column"),
        (record(ner_tags=TAGS, tags=NONE), "--prediction-column"),
        (record(ner_tags=TAGS, entities=[]), "--prediction-column"),
        (record(pred_a=TAGS, pred_b=NONE), "--prediction-column"),
        (record(spans=[SPAN], ner_tags=TAGS), FOUND),
        (record(spans=[SPAN], ner_tags=[3, 4, 0]), FOUND),
        (record(spans=[SPAN], ner_tags=NONE), "line 1: 'spans' and 'ner_tags' mark different"),
        (record(spans=[SPAN], ner_tags=[0, 0, 0]), "--prediction-column"),
        (record(spans=[SPAN], output="Ann Lee ran"), MISSED),
        (record(entities=[{**SPAN, "end": 1, "text": "Ann Lee"}]), FOUND),
        (json.dumps({"tokenized_text": WORDS, "spans": [SPAN]}), FOUND),
        (json.dumps([SPAN]), FOUND),
        (json.dumps([{"entity_group": "PER", "start": 0, "end": 7}]), FOUND),
        ("token,gold,pred\nAnn,B-PER,\nLee,I-PER,\nran,O,\n", "line 2: ''"),
        ("token,bert,gold\nAnn,O,B-PER\nLee,O,I-PER\nran,O,O\n", MISSED),
        ("idx,token,label,bert\n0,Ann,B-PER,O\n1,Lee,I-PER,O\n2,ran,O,O\n", MISSED),
        ("token,label,a,b\nAnn,B-PER,O,O\nLee,I-PER,O,O\nran,O,O,O\n", "--prediction-column"),
        (",word,true_ner,pred_ner,pred_score\n0,Ann,O,PER,1\n1,Lee,O,PER,1\n2,ran,O,O,1\n", FOUND),
        ("text,labels\nAnn Lee ran,B-PER I-PER O\n", FOUND),
        (f'tokens,ner_tags\n"{WORDS}","{TAGS}"\n', FOUND),
        ("# Appendix B\nAnn NNP B-PER\nLee NNP I-PER\nran V O\n", FOUND),
        ("# doc1\nAnn\tPER\nLee\tPER\nran\tO\n", FOUND),
        ("5\tAnn\tB-PER\tO\n6\tLee\tI-PER\tO\n7\tran\tO\tO\n", FOUND),
        ("1-1\tAnn\tB-PER\tO\n1-2\tLee\tI-PER\tO\n1-3\tran\tO\tO\n", FOUND),
        ("Ann\tO B-PER\nLee\tO I-PER\nran\tO O\n", FOUND),
    ],
)
def test_predictions(cli, predictions, expected):
    arguments = ["score", write("gold", GOLD), write("predicted", predictions), "--json"]
    if isinstance(expected, str):
        assert expected in cli(*arguments, status=2).err
    else:
        assert cli(*arguments).counts == expected


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("d1 saw O\nd1 Ann I-PER\n\nd1 Al I-PER\nd1 ran O\n", (2, 4, 2)),
        ("bc/cnn/00 0 0 Ann B-PER\nbc/cnn/00 0 1 ran O\n\nbc/cnn/00 0 0 Al I-PER\n", (2, 3, 2)),
        ("1\tRome\tB-LOC\tO\n\n1\tAl\tB-PER\tO\n\n1\tBo\tB-PER\tO\n2\tran\tO\tO\n", (3, 4, 3)),
        ("Bora NNP B-LOC\nBora NNP I-LOC\nrocks V O\n", (1, 3, 1)),
        ("token,tag,sentence_nr\nAnn,I-PER,1\nAl,I-PER,2\n", (2, 2, 2)),
        ("a B-PER\n  I-PER\nb I-PER\n", (1, 3, 1)),
        ("B-PER I-PER\nO\n", (2, 3, 1)),
        ("B12\tB-Vitamin B\nhelps\tO\n", (1, 2, 1)),
        ("B12\tB-Vitamin B\n", (1, 1, 1)),
        ('{"tokens": ["a", "b"], "labels": ["B-PER", -100]}', (1, 1, 1)),
    ],
)
def test_sentences_tokens_and_mentions(cli, content, expected):
    stats = cli("data", "stats", write("data", content), "--json").json
    assert (stats["sentences"], stats["tokens"], stats["mentions"]) == expected


def test_spans_without_text_count_what_the_references_count(cli):
    write("gold", '{"text": "Bob is a guy", "label": [[0, 3, "PER"]]}\n' * 2)
    assert cli(
        "score", "gold", write("a", '{"spans": [[0, 3, "PER"]]}\n' * 2), "--json"
    ).counts == (2, 0, 0)
    write("a", '{"spans": [[0, 1, "PER"]]}\n' * 2)
    assert cli("score", "gold", "a", "--json", "--prediction-offsets", "tokens").counts == (2, 0, 0)
    write(
        "a", '{"text": "Bob is a guy", "label": []}\n{"text": "Bob is a guy", "error": "timeout"}\n'
    )
    assert "line 2 has no 'label'" in cli("score", "gold", "a", status=2).err


def test_spans_without_text_are_refused_against_brat(cli):
    write("gold/a.txt", "Bob is a guy"), write("gold/a.ann", "T1\tPER 0 3\tBob\n")
    write("a", '{"spans": [[0, 1, "PER"]]}')
    assert "--prediction-offsets" in cli("score", "gold", "a", status=2).err


def test_offsets_of_the_references_do_not_apply_to_the_predictions(cli):
    write("gold", record(ner=[[0, 1, "PER"]])), write("a", record(spans=[SPAN]))
    assert cli("score", "gold", "a", "--offsets", "inclusive", "--json").counts == FOUND


@pytest.mark.parametrize("first", ["{}", "null", '{"text": "PER @@ Ann Lee ## ran"}'])
def test_records_are_never_taken_for_lines_of_generated_text(cli, first):
    write("gold", f"{GOLD}\n{GOLD}"), write("a.jsonl", first + '\n{"output": ""}')
    refusal = cli("score", "gold", "a.jsonl", "--output-format", "markup", status=2).err
    assert "generated text" in refusal


def test_flags_for_both_files(cli):
    write("a", "w,t\nAnn,B-PER\nLee,I-PER\nran,O\n"), write("b", GOLD)
    for other in "ab":
        assert cli("score", "a", other, "--header", "--json").counts == FOUND
    assert (
        cli(
            "score",
            write("ids", "Ann 1 1\nLee 2 2\nran 0 0\n"),
            "--labels",
            "O,B-PER,I-PER",
            "--json",
        ).counts
        == FOUND
    )


def test_repairs_are_counted_when_tags_move_to_other_tokens(cli):
    write("gold", json.dumps({"text": "Bob's dog", "label": [[6, 9, "X"]]}))
    result = cli("score", "gold", write("a", "Bob's O\ndog I-X\n"), "--json").json
    assert (result["micro"]["tp"], result["repairs"]["predictions"]) == (1, 1)


@pytest.mark.parametrize(
    ("output", "flags"),
    [
        ("person @@ Ann Lee ## ran", ["--type-map", "person=PER", "--unknown-types", "penalize"]),
        ("ORG @@ Ann Lee ## ran", ["--match", "boundary"]),
        ("**PER**: @@ Ann Lee ## ran", []),
        ("Persön @@ Ann Lee ## ran", ["--type-map", "PER=Persön"]),
        *(
            (json.dumps(answer), ["--output-format", "json"])
            for answer in (
                [{"text": "Ann Lee", "span": {"start": 0}, "type": "PER"}],
                [{"text": "Ann Lee", "entity": "PER"}],
                {"entities": [{"entity_text": "Ann Lee", "entity_type": "PER"}]},
                [{"entity_name": "Ann Lee", "entity_type": "PER"}],
                [{"surface": "Ann Lee", "type": "PER"}],
                {"text": "Ann Lee ran", "entities": [{"text": "Ann Lee", "type": "PER"}]},
                {"Ann Lee": "PER"},
                {"PER": "Ann Lee"},
                [["Ann Lee", "PER"]],
                {"PER": ["Ann Lee"], "LOC": []},
            )
        ),
    ],
)
def test_generated_text(cli, output, flags):
    write("gold", GOLD), write("a", json.dumps({"label": [[0, 1, "X"]], "prediction": output}))
    assert cli("score", "gold", "a", *flags, "--json").counts == FOUND
