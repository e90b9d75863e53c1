"""Review files, against the shapes in the sources of doccano 1.8.4 and Label Studio 1.23."""

import csv
import json

import pytest

from spanscore import InputError, Span, SpanscoreWarning
from spanscore.annotation.review import Question, review_records
from spanscore.formats.review_files import read_review, write_review

TEXT = "🎉🎉 Rosa left Oslo"
ROSA, OSLO = Span(3, 7, "PER"), Span(13, 17, "LOC")
QUESTION = Question(4, "s4", TEXT, [ROSA], {"ada": [OSLO]}, {})
ABOUT = {"text": TEXT, "sentence": 4, "sentence_id": "s4"}


def region(span):
    return {"start": span[0], "end": span[1], "text": TEXT[span[0] : span[1]], "labels": [span[2]]}


def read(path, value):
    path.write_text(json.dumps(value), "utf-8")
    return read_review(path)


def test_each_tool_gets_the_offsets_that_it_counts():
    (example,) = review_records([QUESTION], "doccano")
    assert example == {**ABOUT, "label": [[5, 9, "PER"]], "ada": "Oslo [13:17] LOC"}
    (task,) = review_records([QUESTION], "label-studio")
    assert task["annotations"][0]["result"][0]["value"] == region(ROSA)
    assert task["predictions"][0]["result"][0]["value"] == region(OSLO)


@pytest.mark.parametrize(("tool", "name"), [("doccano", "a.jsonl"), ("label-studio", "a.json")])
def test_what_is_written_reads_back(tmp_path, tool, name):
    write_review(tmp_path / name, review_records([QUESTION], tool))
    (found,) = read_review(tmp_path / name)
    assert (found.sentence, found.id, found.text, found.mentions) == (4, "s4", TEXT, [ROSA])


@pytest.mark.parametrize(
    "marked",
    [
        {"label": [[5, 10, "PER"], [15, 19, "LOC"]], "sentence": 4.0},
        {
            "label": [],
            "relations": [],
            "entities": [
                {"id": 1, "label": "LOC", "start_offset": 15, "end_offset": 19},
                {"id": 2, "label": "PER", "start_offset": 5, "end_offset": 9},
            ],
        },
    ],
)
def test_doccanos_export(tmp_path, marked):
    (found,) = read(tmp_path / "admin.jsonl", {"id": 71, **ABOUT, **marked, "Comments": []})
    assert (found.sentence, found.mentions) == (4, [ROSA, OSLO])


def test_a_task_has_its_newest_annotation_that_was_not_cancelled(tmp_path):
    def annotation(day, span, **more):
        return {"updated_at": f"2026-01-0{day}", "result": [{"value": region(span)}], **more}

    given = [annotation(1, ROSA), annotation(2, OSLO), annotation(3, ROSA, was_cancelled=True)]
    tasks = [{"data": ABOUT, "annotations": given}, {"data": ABOUT, "annotations": []}]
    with pytest.warns(SpanscoreWarning, match="left out 1 task"):
        (found,) = read(tmp_path / "a.json", tasks)
    assert found.mentions == [OSLO]


def test_label_studios_flat_exports(tmp_path):
    rows = [
        {**ABOUT, "id": 1, "annotation_id": 3, "updated_at": "2026-02", "label": [region(OSLO)]},
        {**ABOUT, "id": 1, "annotation_id": 1, "updated_at": "2026-01", "label": [region(ROSA)]},
        {**ABOUT, "id": 2, "annotation_id": 2, "updated_at": "2026-01"},
    ]
    with (tmp_path / "a.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(r | {"label": json.dumps(r["label"])} if "label" in r else r for r in rows)
    for found in (read(tmp_path / "a.json", rows), read_review(tmp_path / "a.csv")):
        assert [(row.sentence, row.mentions) for row in found] == [(4, [OSLO]), (4, [])]


@pytest.mark.parametrize(
    ("record", "says"),
    [
        ({**ABOUT, "label": [[1, 9, "PER"]]}, "not the start, end and type"),  # half an emoji
        ({**ABOUT, "label": [[5, 99, "PER"]]}, "not the start, end and type"),
        ({**ABOUT, "label": ["PER"]}, "not the start, end and type"),
        (ABOUT, "no list under 'label'"),
        ({"label": []}, "no 'text'"),
        ({**ABOUT, "annotation_id": 1, "label": [region(ROSA) | {"start": 4}]}, "offsets of 'osa'"),
    ],
)
def test_a_review_that_cannot_be_right_is_refused(tmp_path, record, says):
    with pytest.raises(InputError, match=says):
        read(tmp_path / "a.jsonl", record)
