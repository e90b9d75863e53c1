"""One small corpus, saved as different tools save it. Its counts are worked out by hand."""

import csv
import io
import json
from pathlib import Path
from typing import NamedTuple

import pytest

import spanscore


class Text(NamedTuple):
    id: str
    text: str
    mentions: list[tuple[int, int, str]]
    tags: str

    @property
    def spans(self):
        return [{"start": a, "end": b, "label": label} for a, b, label in self.mentions]

    @property
    def answer(self):
        return json.dumps([{**s, "text": self.text[s["start"] : s["end"]]} for s in self.spans])

    @property
    def record(self):
        return {"id": self.id, "tokens": self.text.split(), "ner_tags": self.tags.split()}


GOLD = [
    Text("11", "Mira saw Port Elm .", [(0, 4, "PER"), (9, 17, "LOC")], "B-PER O B-LOC I-LOC O"),
    Text("12", "Rain fell on us .", [], "O O O O O"),
    Text("13", "Osmo left the dock .", [(0, 4, "PER")], "B-PER O O O O"),
]
PREDICTED = [
    GOLD[0]._replace(mentions=[(0, 4, "PER"), (14, 17, "LOC")], tags="B-PER O O B-LOC O"),
    GOLD[1]._replace(mentions=[(0, 4, "PER")], tags="B-PER O O O O"),
    GOLD[2],
]
COUNTS = (2, 2, 1)
AS_JSON = ("--output-format", "json")


def saved(name, content):
    if name.endswith(".jsonl"):
        content = "".join(json.dumps(record) + "\n" for record in content)
    elif name.endswith(".json"):
        content = json.dumps(content)
    elif name.endswith(".csv"):
        csv.writer(stream := io.StringIO()).writerows(content)
        content = stream.getvalue()
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(content.encode())
    return name


def records(name, texts):
    return saved(f"{name}.jsonl", [doc.record for doc in texts])


def brat(name, texts):
    for doc in texts:
        saved(f"{name}/{doc.id}.txt", doc.text.replace(" .", "\n."))
        lines = (f"T{a}\t{label} {a} {b}\t{doc.text[a:b]}\n" for a, b, label in doc.mentions)
        saved(f"{name}/{doc.id}.ann", "".join(lines))
    return name


def pubtator(name, texts):
    lines = []
    for doc in texts:
        lines += [f"{doc.id}|t|{doc.text[:-2]}", f"{doc.id}|a|."]
        lines += [f"{doc.id}\t{a}\t{b}\t{doc.text[a:b]}\t{label}" for a, b, label in doc.mentions]
    return saved(f"{name}.txt", "\n".join(lines))


def bioc(name, texts):
    def passages(doc):
        found = [
            {"infons": {"type": label}, "locations": [{"offset": a, "length": b - a}]}
            for a, b, label in doc.mentions
        ]
        title = {"offset": 0, "text": doc.text[:-2], "annotations": found, "infons": {}}
        return [title, {"offset": len(doc.text) - 1, "text": "."}]

    return saved(
        f"{name}.json", {"documents": [{"id": t.id, "passages": passages(t)} for t in texts]}
    )


@pytest.fixture
def score(cli):
    return lambda *arguments, status=0: cli("score", *arguments, "--json", status=status)


@pytest.mark.parametrize("value", [[], ["Mira"], [-100, 1, 0, 0, 0, 0, -100], [["O"] * 5]])
def test_an_unknown_list_beside_a_copy_of_the_gold_is_refused(score, value):
    copy = saved("p.jsonl", [doc.record | {"bert": value} for doc in GOLD])
    assert "bert" in score(records("g", GOLD), copy, status=2).err


@pytest.mark.parametrize("value", [None, "", "Mira is a person"])
def test_unknown_text_beside_a_copy_of_the_gold_is_a_doubt(score, value):
    gold = records("g", GOLD)
    copy = saved("p.jsonl", [doc.record | {"bert": value} for doc in GOLD])
    rows = [[doc.text, doc.tags, value] for doc in GOLD]
    sheet = saved("p.csv", [["tokens", "tags", "bert"], *rows])
    answers = saved("a.jsonl", [{"output": doc.answer, "bert": value} for doc in GOLD])
    for arguments in ([copy], [sheet], [answers, *AS_JSON]):
        assert "'bert' was not read" in score(gold, *arguments).out


def test_predictions_that_begin_late_do_not_leave_the_gold_to_be_scored(score):
    rows = [{"text": doc.text, "spans": doc.spans} for doc in GOLD * 700]
    late = saved("p.jsonl", [*rows[:-1], rows[-1] | {"predictions": []}])
    assert "'predictions'" in score(saved("g.jsonl", rows), late, status=2).err


def test_a_perfect_system_may_keep_the_fields_of_the_references(score):
    rows = [doc.record | {"topics": ["sea"]} for doc in GOLD]
    perfect = saved("p.jsonl", [row | {"model": "m", "scores": [0.5] * 5} for row in rows])
    outcome = score(saved("g.jsonl", rows), perfect)
    assert (outcome.counts, outcome.err) == ((3, 0, 0), "")


@pytest.mark.parametrize("gold", [brat, pubtator, bioc, records])
@pytest.mark.parametrize("predicted", [pubtator, bioc, records])
def test_documents_pair_by_id(score, gold, predicted):
    assert score(gold("g", GOLD), predicted("p", PREDICTED[::-1])).counts == COUNTS


def test_documents_with_the_same_text_pair_by_id(score):
    twins = [GOLD[0], PREDICTED[0]._replace(id="12", mentions=[])]
    assert score(brat("g", twins), pubtator("p", twins[::-1])).counts == (2, 0, 0)


def test_ids_that_start_again_in_each_document(score):
    def rows(texts):
        return [{"doc_id": t.id, "sent_id": 0, "ner_tags": t.tags.split()} for t in texts]

    gold = saved("g.jsonl", [r | {"tokens": list("abcde")} for r in rows(GOLD)])
    assert score(gold, saved("p.jsonl", rows(PREDICTED[::-1]))).counts == COUNTS


@pytest.mark.parametrize("key", ["example_id", "guid", "sample_id"])
def test_the_id_that_the_references_have_is_used(score, key):
    gold = saved("g.jsonl", [{key: t.id, "text": t.text, "spans": t.spans} for t in GOLD])
    rows = [{"id": n, key: t.id, "spans": t.spans} for n, t in enumerate(PREDICTED[::-1])]
    assert score(gold, saved("p.jsonl", rows)).counts == COUNTS


def test_row_numbers_out_of_order_are_a_doubt(score):
    gold = saved("g.jsonl", [doc.record | {"id": None} for doc in GOLD])
    rows = [{"index": 2 - n, "tags": doc.tags.split()} for n, doc in enumerate(PREDICTED[::-1])]
    assert "out of order" in score(gold, saved("p.jsonl", rows)).err


def test_answers_about_other_sentences_are_refused(score):
    answers = saved("p.jsonl", [{"input": t.text, "output": t.answer} for t in PREDICTED[::-1]])
    assert "is about another" in score(records("g", GOLD), answers, *AS_JSON, status=2).err


@pytest.mark.parametrize(
    ("name", "content", "flags"),
    [
        ("p.json", lambda ts: {t.id: t.tags.split() for t in ts}, ()),
        ("p.json", lambda ts: {"documents": [t.record for t in ts]}, ()),
        (
            "p.json",
            lambda ts: {k: {n: t.record[k] for n, t in enumerate(ts)} for k in ts[0].record},
            (),
        ),
        ("p.csv", lambda ts: [["id", "prediction"], *([t.id, t.tags] for t in ts)], ()),
        ("p.csv", lambda ts: [["id", "text", "label"], *(t[:3] for t in ts)], ()),
        ("p.csv", lambda ts: [["id", "text", "ents"], *([*t[:2], t.answer] for t in ts)], ()),
        ("p.csv", lambda ts: [["id", "response"], *([t.id, t.answer] for t in ts)], AS_JSON),
        ("p.jsonl", lambda ts: [{"key": t.id, "response": t.answer} for t in ts], AS_JSON),
    ],
)
def test_shuffled_predictions_as_tools_save_them(score, name, content, flags):
    predicted = saved(name, content(PREDICTED[::-1]))
    assert score(records("g", GOLD), predicted, *flags).counts == COUNTS


def test_a_skipped_line_of_ner_annotator(score):
    pairs = [[doc.text, {"entities": doc.mentions}] for doc in GOLD]
    gold = saved("g.json", {"classes": ["PER", "LOC"], "annotations": [*pairs, None]})
    assert score(gold, records("p", PREDICTED)).counts == COUNTS


def test_a_copy_under_a_rarer_key_is_checked(score):
    span = {"start": 0, "end": 4, "label": "PER", "surface_form": "Port"}
    gold = saved("g.jsonl", [{"text": GOLD[0].text, "spans": [span]}])
    assert "says 'Port', but covers 'Mira'" in score(gold, gold).err


@pytest.mark.parametrize("tool", ["label-studio", "prodigy"])
def test_predictions_may_cover_tasks_that_were_left_out(score, tool):
    def task(doc):
        is_done = doc is not GOLD[1]
        if tool == "prodigy":
            verdict = "accept" if is_done else "ignore"
            return {"id": doc.id, "text": doc.text, "spans": doc.spans, "answer": verdict}
        result = [{"value": span | {"labels": [span["label"]]}} for span in doc.spans]
        return {
            "id": doc.id,
            "data": {"text": doc.text},
            "annotations": [{"result": result}] * is_done,
        }

    gold = saved("g.json", list(map(task, GOLD)))
    answers = saved("a.jsonl", [{"output": doc.answer} for doc in PREDICTED])
    for arguments in (
        [records("p", PREDICTED[::-1])],
        [answers, *AS_JSON],
        [records("q", PREDICTED[::2])],
    ):
        for limit in ([], ["--limit", 2]):
            outcome = score(gold, *arguments, *limit)
            assert outcome.counts == (2, 1, 1)
            assert "left out 1" in outcome.err


@pytest.mark.parametrize(
    ("blank", "filled"),
    [
        ({"text": "a b"}, {"label": [{"start": 0, "end": 1, "labels": ["X"]}]}),
        ({"text": "a b", "label": {}}, {"label": {"X": {"a": [[0, 0]]}}}),
        ({"sentence": ["a", "b"], "ner": []}, {"ner": [{"index": [0], "type": "X"}]}),
        ({"tokens": ["a", "b"], "ner": []}, {"ner": [[0, 0, "X"]]}),
    ],
)
def test_annotation_that_begins_late(score, blank, filled):
    gold = saved("g.jsonl", [blank] * 5000 + [blank | filled])
    predicted = saved("p.txt", "a O\nb O\n\n" * 5000 + "a B-X\nb B-X\n")
    assert score(gold, predicted).counts == (1, 1, 0)


def test_a_model_does_not_see_where_webanno_tokens_were_cut(cli):
    data = saved(
        "w.tsv",
        "#FORMAT=WebAnno TSV 3.3\n#T_SP=a.NamedEntity|value\n\n#Text=An Elmborn, rowing\n"
        "1-1\t0-2\tAn\t_\n1-2\t3-10\tElmborn\t_\n1-2.1\t3-6\tElm\tLOC\n1-3\t10-11\t,\t_\n"
        "1-4\t12-18\trowing\t_\n",
    )
    seen = []

    def model(batch):
        seen.extend(batch)
        return [[(3, 6, "LOC")] if isinstance(doc, str) else [(0, 1, "LOC")] for doc in batch]

    assert spanscore.run(model, data).scores.f1 == 0
    assert spanscore.run(model, data, offsets="characters").scores.f1 == 1
    assert seen == [["An", "Elmborn", ",", "rowing"], "An Elmborn, rowing"]


def test_brat_predictions_without_their_texts(score):
    gold, predicted = brat("g", GOLD), brat("p", PREDICTED)
    for text in Path(predicted).glob("*.txt"):
        text.unlink()
    assert score(gold, predicted).counts == COUNTS


def test_hipe_with_an_added_column(score):
    gold = saved("g.tsv", "TOKEN\tNE-COARSE-LIT\nMira\tB-pers\n")
    named = saved("p.tsv", "TOKEN\tNE-COARSE-LIT\tPRED\nMira\tB-pers\tB-loc\n")
    assert score(gold, named).counts == (0, 1, 1)
    unknown = saved("q.tsv", "TOKEN\tNE-COARSE-LIT\tBERT\nMira\tB-pers\tB-loc\n")
    assert "'BERT' was not read" in score(gold, unknown).err


@pytest.mark.parametrize(
    "record",
    [
        {"text": "Mira", "denotations": [{"span": {"begin": 0, "end": 4}, "obj": "PER"}]},
        {"text": "Mira", "label": [{"start": 0, "end": 4, "labels": ["PER"]}]},
    ],
)
def test_an_export_with_an_added_field(score, record):
    copy = saved("p.json", [record | {"bert": []}])
    assert "'bert' was not read" in score(saved("g.json", [record]), copy, status=2).err


def test_a_sheet_of_spans_whose_first_text_is_long(score):
    gold = saved("g.csv", [["text", "label"], ["Mira" + " x" * 70_000, [[0, 4, "PER"]]]])
    assert score(gold, gold).counts == (1, 0, 0)


def test_tags_are_read_from_a_sheet_that_has_token_spans_too(score):
    gold = saved("g.csv", [["tokens", "tags", "spans"], ["a bc d", "O B-X O", [(1, 2, "X")]]])
    assert score(gold, saved("p.txt", "a O\nbc B-X\nd O\n")).counts == (1, 0, 0)


def test_predictions_among_the_metadata_are_a_doubt(score):
    copy = saved("p.jsonl", [doc.record | {"meta": {"bert": "O O O O O"}} for doc in GOLD])
    assert "'meta.bert' was not read" in score(records("g", GOLD), copy).err


@pytest.mark.parametrize(
    ("name", "content"), [("l.txt", "O\r\nB-PER\r\n"), ("l.json", {"B-PER": "1", "O": "0"})]
)
def test_files_of_labels(score, name, content):
    gold, predicted = saved("g.txt", "Mira B-PER\nleft O\n"), saved("p.jsonl", [{"pred": [1, 1]}])
    assert score(gold, predicted, "--labels", saved(name, content)).counts == (1, 1, 0)
