"""Which field of a record is read, and what else the record says about itself."""

import json
from pathlib import Path

import pytest
from support.samples import json_lines, read_json_lines, write

from spanscore import limits
from spanscore.annotation.corpus import Corpus
from spanscore.corpora.user_data import open_object
from spanscore.formats.files import read_file
from spanscore.formats.reading import ReadOptions

WORDS, TAGS, NONE = ["Ann", "Lee", "ran"], ["B-PER", "I-PER", "O"], ["O"] * 3
GOLD = {"tokens": WORDS, "ner_tags": TAGS}
FOUND, MISSED = (1, 0, 0), (0, 0, 1)


def read(path, **options):
    return Corpus.join(list(read_file(Path(path), ReadOptions(**options))))


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"pred_tags": "O O O"}, MISSED),
        ({"predicted": str(NONE)}, MISSED),
        ({"prediction": {"tags": NONE}}, MISSED),
        ({"pred_entities": []}, MISSED),
        ({"result": {"tags": NONE}}, "result.tags"),
        ({"bert": "O O O"}, "bert"),
        ({"bert": [["Ann", "PER"]]}, "bert"),
        ({"extracted": {"PER": ["Ann"]}}, "extracted"),
        ({"gpt4": '[["Ann", "PER"]]'}, "gpt4"),
        ({"bert": [0, 0, 0]}, "bert"),
        ({"bert": ["PER", "O", "O"]}, "bert"),
        ({"token_predictions": ["LABEL_0"] * 3}, "token_predictions"),
        ({"llm": [{"text": "Ann", "type": "PER"}]}, "llm"),
        ({"bert": [{"from": 0, "to": 1, "kind": "PER"}]}, "bert"),
        ({"model": "bert", "predicted_at": "May", "input_ids": [5, 6, 7]}, FOUND),
        ({"model": {"name": "bert"}, "pos_tags": [1, 1, 2], "langs": ["en"] * 3}, FOUND),
    ],
)
def test_the_gold_beside_the_predictions_is_not_scored(cli, fields, expected):
    arguments = "score", write("g", json.dumps(GOLD)), write("p", json.dumps(GOLD | fields))
    if isinstance(expected, str):
        assert f"{expected}. Name one with --prediction-column" in cli(*arguments, status=2).err
    else:
        assert cli(*arguments, "--json").counts == expected


def test_predictions_beside_a_list_of_records_are_not_dropped(cli):
    write("g", json.dumps(GOLD)), write("p", json.dumps({"examples": [GOLD], "preds": [NONE]}))
    assert cli("score", "g", "p", "--json").counts == MISSED
    write("p", json.dumps({"tokens": [WORDS], "tags": [TAGS], "preds": [NONE, NONE]}))
    assert "2 in 'preds'" in cli("score", "g", "p", status=2).err


@pytest.mark.parametrize(
    ("span", "flag"),
    [
        ({"startOffset": 0, "endOffset": 7, "type": "PER"}, None),
        ({"BeginOffset": 0, "EndOffset": 7, "Type": "PER", "Text": "Ann Lee"}, None),
        ({"offset": 0, "length": 7, "category": "PER"}, None),
        ({"span": {"begin": 0, "end": 7}, "label": "PER"}, None),
        ({"start": 0, "end": 7, "entity": "PER", "value": "Ann Lee"}, None),
        (["PER", 0, 7], None),
        ({"from": 0, "to": 7, "class": "PER"}, "from,to,class"),
        ({"at": [0, 7], "type": "PER"}, "at.1,at.2,type"),
        (["Ann Lee", "PER", 0, 7], "3,4,2"),
    ],
)
def test_the_keys_of_a_span(cli, span, flag):
    write("g", json.dumps({"text": "Ann Lee ran", "annotations": [span], "id": 1}))
    write("p", json.dumps({"text": "Ann Lee ran", "label": [[0, 7, "PER"]]}))
    if flag:
        refusal = cli("score", "g", "p", "--tag-column", "annotations", status=2).err
        assert "--span-fields" in refusal
    flags = ["--span-fields", flag] if flag else []
    assert cli("score", "g", "p", *flags, "--json").counts == FOUND


def test_annotation_in_another_field_is_not_passed_over_in_silence(cli):
    write("g", json.dumps({"text": "Ann ran", "entities": [], "marks": [[0, 3, "PER"]]}))
    assert "marks is not read" in cli("data", "stats", "g").err


def test_spans_as_json_text(cli):
    records = [{"text": "Ann ran", "entities": written} for written in ("[]", '[[0, 3, "PER"]]')]
    assert read(write("g", json_lines(records))).mention_texts() == ["Ann"]


def test_a_text_under_an_unknown_name(cli):
    write("g", json.dumps({"lang": "en", "body": "Ann Lee ran", "spans": [[0, 7, "PER"]]}))
    assert read("g").mention_texts() == ["Ann Lee"]


@pytest.mark.parametrize(
    ("spans", "says"),
    [([[0, 0, "X"], [1, 2, "X"]], ""), ([[0, 1, "X"]], "--offsets tokens")],
)
def test_gliner_ends_that_may_be_exclusive_are_doubted(cli, spans, says):
    write("g", json.dumps([{"tokenized_text": WORDS, "ner": spans}]))
    err = cli("data", "stats", "g").err
    assert says in err if says else not err


@pytest.mark.parametrize(
    ("fields", "ids", "documents"),
    [
        *(([{key: 0}, {key: 1}], ["0", "1"], None) for key in ("id", "idx", "example_id")),
        ([{"id": "x", "custom_id": "a"}, {"id": "y", "custom_id": "b"}], ["a", "b"], None),
        ([{"doc_id": "a"}, {"doc_id": "b"}], ["a", "b"], ["a", "b"]),
        ([{"doc_id": "a"}, {"doc_id": "a"}], None, ["a", "a"]),
        ([{"doc_id": "a", "id": 7.0}, {"doc_id": "b", "id": 8.0}], ["7", "8"], ["a", "b"]),
    ],
)
def test_ids(tmp_path, fields, ids, documents):
    for base in (GOLD, {"text": "Ann", "label": []}, {"tokens": WORDS, "spans": []}):
        corpus = read(write(tmp_path / "a", json_lines(base | extra for extra in fields)))
        assert (corpus.ids, corpus.documents) == (ids, documents)


def test_other_fields(tmp_path):
    import pyarrow as pa
    import pyarrow.parquet as pq

    records = [GOLD | {"genre": "news", "meta": {"year": 2020, "lists": [1]}}]
    pq.write_table(pa.Table.from_pylist(records), tmp_path / "a.parquet")
    expected = [{"genre": "news", "year": 2020, "meta.year": 2020}]
    for path in (tmp_path / "a.parquet", write(tmp_path / "a", json_lines(records))):
        assert (read(path).fields, read(path, keeps_fields=True).fields) == (None, expected)
    assert open_object(records, ReadOptions(keeps_fields=True))[None]().whole().fields == expected


def test_text_is_borrowed_by_id(cli):
    gold = [
        {"id": "a", "text": "Ann ran", "label": [[0, 3, "PER"]]},
        {"id": "b", "text": "We saw Osmo", "label": [[7, 11, "PER"]]},
    ]
    predicted = [{"id": record["id"], "spans": record["label"]} for record in reversed(gold)]
    write("g", json_lines(gold)), write("p", json_lines(predicted))
    assert cli("score", "g", "p", "--json").counts == (2, 0, 0)
    write("p", json_lines([predicted[0], {"id": "c", "spans": []}]))
    assert "'c'" in cli("score", "g", "p", status=2).err
    write("p", json_lines([{"id": "y", "spans": []}, {"id": "x", "spans": []}]))
    assert "paired by position" in cli("score", "g", "p").err


@pytest.mark.parametrize("name", ["b.jsonl", "b.parquet"])
def test_confidences_and_the_raw_text_survive_conversion(cli, name):
    sure = {"entity_group": "PER", "score": 0.75, "word": "ann", "start": 0, "end": 3}
    write("a", json.dumps({"text": "Anns  dog", "entities": [sure, [6, 9, "X"]]}))
    cli("data", "convert", "a", name)
    for corpus in (read("a"), read(name)):
        assert [span.confidence for span in corpus.spans.spans()] == [0.75, None]
        assert corpus.texts == ["Anns  dog"]
    if name == "b.jsonl":
        assert read_json_lines(name)[0]["tokens"] == ["Ann", "s", "dog"]


@pytest.mark.parametrize("position", [0, 1, 2])
def test_a_record_beyond_the_limit_of_a_line(cli, monkeypatch, position):
    monkeypatch.setattr(limits, "MAX_LINE_BYTES", limits.MIB)
    large = {"tokens": ["a" * 2 * limits.MIB], "tags": ["B-X"]}
    records = [{"tokens": ["a"], "tags": ["O"]}] * 2
    write("a.jsonl", json_lines([*records[:position], large, *records[position:]]))
    assert "1 MiB" in cli("data", "stats", write("b", Path("a.jsonl").read_bytes()), status=2).err
    assert (
        f"line {position + 1} is larger than 1 MiB" in cli("data", "stats", "a.jsonl", status=2).err
    )
    write("a.json", json.dumps([large, *records]))
    assert cli("data", "stats", "a.json", "--json").json["mentions"] == 1
