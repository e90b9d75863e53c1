"""Tools' JSON, read by a row of the table of dialects or by the user's own expression."""

import json
import re

import pytest
from support.samples import json_lines, write

import spanscore
from spanscore.formats.files import annotators_of

TEXTS = ["🎉 Zoë Ávila left Köln", "Rain fell", "Bo met Bo"]
SPANS = [[(2, 11, "PER"), (17, 21, "LOC")], [], [(0, 2, "PER"), (7, 9, "PER")]]
PAIRS = list(zip(TEXTS, SPANS, strict=True))


@pytest.fixture
def score(cli):
    write("gold.jsonl", json_lines({"text": text, "label": spans} for text, spans in PAIRS))
    return lambda *arguments, status=0: cli("score", *arguments, "--json", status=status)


def units(text, codec, width):
    return len(text.encode(codec)) // width


def objects(spans):
    return [{"start": start, "end": end, "label": label} for start, end, label in spans]


def flair(text, spans):
    entities = [
        {"text": text[s:e], "start_pos": s, "end_pos": e, "labels": [{"value": x, "confidence": 1}]}
        for s, e, x in spans
    ]
    return {"text": text, "labels": [{"value": "POSITIVE"}], "entities": entities, "tokens": []}


def stanza(text, spans):
    tokens = []
    for number, word in enumerate(re.finditer(r"\S+", text), 1):
        tag = "O"
        for start, end, label in spans:
            if start <= word.start() < end:
                tag = f"{'IEBS'[2 * (word.start() == start) + (word.end() == end)]}-{label}"
        tokens += [{"id": [number, number], "text": word[0], "ner": tag}, {"id": 1, "text": "x"}]
    return tokens


def spark(text, spans):
    def annotation(kind, start, end, **metadata):
        begin, stop = (units(text[:at], "utf-16-le", 2) for at in (start, end))
        place = {"begin": begin, "end": stop - 1, "result": text[start:end]}
        return {"annotatorType": kind, **place, "metadata": metadata}

    return {
        "document": [annotation("document", 0, len(text))],
        "ner": [annotation("named_entity", 0, 1)],
        "ner_chunk": [annotation("chunk", s, e, entity=x) for s, e, x in spans],
    }


def azure(text, spans):
    found = [
        {"text": text[s:e], "category": x, "offset": s, "length": e - s, "confidenceScore": 0.9}
        for s, e, x in spans
    ]
    return {"entities": found, "warnings": []}


def google(codec, width):
    def reply(text, spans):
        entities = {}
        for start, end, label in spans:
            offset = {"beginOffset": units(text[:start], codec, width)} if start else {}
            entity = entities.setdefault(text[start:end], {"type": label, "mentions": []})
            entity["mentions"].append({"text": {"content": text[start:end], **offset}, "type": "X"})
        return {"entities": list(entities.values())} if entities else {"language": "en"}

    return reply


def aws(text, spans):
    return {"Entities": [{"BeginOffset": s, "EndOffset": e, "Type": x} for s, e, x in spans]}


def dataturks(text, spans):
    marks = [
        {"label": [x], "points": [{"start": s, "end": e - 1, "text": text[s:e]}]}
        for s, e, x in spans
    ]
    return {"content": text, "annotation": marks or None}


def bigbio(text, spans):
    first, rest = text.split(" ", 1)
    passages = [
        {"text": [rest], "offsets": [[len(first) + 1, len(text)]]},
        {"text": [first], "offsets": [[0, len(first)]]},
    ]
    entities = [{"type": x, "text": [text[s:e]], "offsets": [[s, e]]} for s, e, x in spans]
    return {"passages": passages, "entities": entities, "relations": []}


def argilla(text, spans):
    return {
        "text": text,
        "q.responses": [[], objects(spans)],
        "q.responses.users": ["a", "b"],
        "q.responses.status": ["draft", "submitted"],
        "mood.responses": ["fine"],
    }


def nested_argilla(text, spans):
    responses = {"q": [{"value": objects(spans), "user_id": "a"}]}
    return {"fields": {"text": text}, "responses": responses, "suggestions": {}}


RECORDS = {
    "flair": flair,
    "stanza": stanza,
    "spark-nlp": spark,
    "azure": azure,
    "google utf-8": google("utf-8", 1),
    "google utf-16": google("utf-16-le", 2),
    "google utf-32": google("utf-32-le", 4),
    "aws": aws,
    "dataturks": dataturks,
    "bigbio": bigbio,
    "argilla": argilla,
    "argilla nested": nested_argilla,
}


@pytest.mark.parametrize("name", RECORDS)
def test_a_record_per_line_per_item_or_per_file(score, name):
    records = [RECORDS[name](text, spans) for text, spans in PAIRS]
    write("lines", json_lines(records)), write("whole", json.dumps(records, indent=1))
    write("windows", b"\xff\xfe" + json_lines(records).replace("\n", "\r\n").encode("utf-16-le"))
    for path in ("lines", "whole", "windows"):
        assert score("gold.jsonl", path).counts == (4, 0, 0)
    named = [{"id": f"d{n}", "text": text, "label": spans} for n, (text, spans) in enumerate(PAIRS)]
    for number, record in enumerate(records):
        write(f"each/d{number}.json", json.dumps([record] if name == "stanza" else record))
    assert score(write("named.jsonl", json_lines(named[::-1])), "each").counts == (4, 0, 0)


@pytest.mark.parametrize("name", ["bigbio", "argilla", "spark-nlp"])
def test_a_dialect_in_parquet_or_in_memory(score, name):
    import pyarrow as pa
    import pyarrow.parquet as pq

    records = [RECORDS[name](text, spans) for text, spans in PAIRS]
    assert spanscore.data.stats(records).to_dict()["mentions"] == 4
    if name != "spark-nlp":  # Parquet cannot hold its empty objects
        pq.write_table(pa.Table.from_pylist(records), "g.parquet")
        assert score("g.parquet", "gold.jsonl").counts == (4, 0, 0)


def test_whole_documents(score):
    replies = [azure(*pair) | {"id": str(number)} for number, pair in enumerate(PAIRS, 1)]
    examples = [
        {
            "text": t,
            "entities": [{"start": s, "end": e, "entity": x, "value": "Bo"} for s, e, x in p],
        }
        for t, p in PAIRS
    ]
    del examples[1]["entities"]
    documents = [
        {"id": n, "text": t, "annotations": [{"start": s, "end": e, "cui": x} for s, e, x in p]}
        for n, (t, p) in enumerate(PAIRS)
    ]
    documents[1]["annotations"].append({"start": 0, "end": 4, "cui": "X", "killed": True})
    for whole in (
        {"results": {"documents": replies}},
        {"documents": replies, "errors": []},
        {"tasks": {"items": [{"results": {"documents": replies}}]}},
        {"ResultList": [aws(*PAIRS[n]) | {"Index": n} for n in (2, 0, 1)]},
        {"rasa_nlu_data": {"common_examples": examples}},
        {"projects": [{"documents": documents[:1]}, {"documents": documents[1:]}]},
    ):
        assert score("gold.jsonl", write("p.json", json.dumps(whole))).counts == (4, 0, 0)


def test_aws_names_its_texts_by_their_files(score):
    named = [{"id": n, "text": text, "label": s} for n, (text, s) in zip("cab", PAIRS, strict=True)]
    replies = [aws(*pair) | {"File": f"{n}.txt"} for n, pair in zip("cab", PAIRS, strict=True)]
    outcome = score(write("g", json_lines(named)), write("p", json_lines(replies[::-1])))
    assert outcome.counts == (4, 0, 0)


def test_replies_count_through_brat_documents(score):
    write("brat/a.txt", "Rain\nAl ran"), write("brat/a.ann", "T1\tPER 5 7\tAl\n")
    write("brat/b.txt", "Bo ran"), write("brat/b.ann", "T1\tPER 0 2\tBo\n")
    replies = {"b": aws("", []), "a": aws("", [(5, 7, "PER")])}
    write("p", json_lines(reply | {"File": f"{name}.txt"} for name, reply in replies.items()))
    for name, reply in replies.items():
        write(f"replies/{name}.json", json.dumps(reply))
    assert score("brat", "p").counts == score("brat", "replies").counts == (1, 0, 1)


def test_one_sentence_of_stanza(cli):
    tokens = [token | {"start_char": 0} for token in stanza(*PAIRS[0])]
    stats = cli("data", "stats", write("p.json", json.dumps(tokens)), "--json").json
    assert (stats["sentences"], stats["mentions"]) == (1, 2)


@pytest.mark.parametrize("field", ["label", "entities"])
def test_doccano_counts_an_emoji_as_two(cli, field):
    """In Chinese, no cut word would give a wrong count away."""
    span = {"id": 7, "label": "LOC", "start_offset": 4, "end_offset": 6}
    marked = {field: [[4, 6, "LOC"] if field == "label" else span]}
    record = {"id": 1, "text": "😀我在北京工作", **marked, "Comments": []}
    export = write("export.jsonl", json_lines([record | {"predicted": [[3, 5, "LOC"]]}]))
    plain = write("plain.jsonl", json_lines([{"text": record["text"], "spans": [[3, 5, "LOC"]]}]))
    assert cli("score", export, plain, "--json").counts == (1, 0, 0)
    assert cli("score", export, "--prediction-column", "predicted", "--json").counts == (1, 0, 0)
    copied = write("copied.jsonl", json_lines([record]))
    assert "If a program wrote its spans" in cli("score", plain, copied).err
    as_stated = "--offsets", "characters"
    assert cli("score", export, plain, *as_stated, "--json").counts == (0, 1, 1)

    review = {"sentence": 0, "text": record["text"], "label": [[6, 8, "LOC"]]}
    reviewed = write("reviewed.jsonl", json_lines([review]))
    spanscore.data.patch(export, reviewed, out="patched.jsonl")
    assert (
        spanscore.score_files("patched.jsonl", reviewed, prediction_offsets="utf-16").scores.f1 == 1
    )


def test_google_without_offsets_or_with_an_error(score):
    replies = [google("utf-8", 1)(*pair) for pair in PAIRS]
    write("p", json_lines([replies[0], {"error": {"code": 429}}, replies[2]]))
    assert "Repeat the request" in score("gold.jsonl", "p", status=2).err
    write("p", re.sub(r'(?<="beginOffset": )\d+', "-1", json_lines(replies)))
    assert "encodingType" in score("gold.jsonl", "p", status=2).err


def test_tab_says_how_many_need_no_mask(score):
    def document(text, spans):
        mentions = [span | {"identifier_type": "QUASI"} for span in objects(spans)]
        free = [{"start": 2, "end": 3, "label": "X", "identifier_type": "NO_MASK"}]
        by = {"one": {"entity_mentions": mentions + free}, "two": {"entity_mentions": mentions[:1]}}
        return {"doc_id": text, "text": text, "annotations": by}

    path = write("tab.json", json.dumps([document(*pair) for pair in PAIRS]))
    outcome = score(path, "gold.jsonl")
    assert outcome.counts == (4, 0, 0)
    assert "3 mentions marked NO_MASK" in outcome.err
    assert "annotator:two" in outcome.err
    assert score(path, "gold.jsonl", "--tag-column", "annotator:two").counts == (2, 2, 0)
    assert annotators_of(path) == ["annotator:one", "annotator:two"]


def test_two_annotators_are_scored_on_what_both_saw(score):
    def row(who, number, spans, answer="accept"):
        task = {"text": TEXTS[number], "_input_hash": number, "_annotator_id": who}
        return task | {"answer": answer} | ({"spans": objects(spans)} if spans else {})

    rows = [row("a", n, SPANS[n]) for n in range(3)]
    rows += [row("b", 2, SPANS[2][:1]), row("b", 0, [], "ignore"), row("b", 1, [])]
    path = write("prodigy.jsonl", json_lines(rows))
    outcome = score(path, "--tag-column", "annotator:a", "--prediction-column", "annotator:b")
    assert outcome.counts == (1, 0, 1)
    assert "1 text that only one" in outcome.err
    assert "several annotators" in score(path, path).err
    assert (
        "annotator:a, annotator:b" in score(path, path, "--tag-column", "annotator:c", status=2).err
    )


@pytest.mark.parametrize(
    "mark",
    [
        {"answer": "reject"},
        {"deleted": True},
        {"status": "rejected"},
        {"is_deleted": 1},
        {"accepted": False},
        {"isDiscarded": "true"},
        {"review_status": "Rejected"},
        {"deleted_at": "2024-01-02"},
        {"deleted_at": "3/5/24 10:30"},
    ],
)
def test_a_withdrawn_span_is_no_reference(score, mark):
    records = [{"text": text, "spans": objects(spans)} for text, spans in PAIRS]
    records[2]["spans"].append({"start": 3, "end": 6, "label": "PER"} | mark)
    outcome = score(write("g", json_lines(records)), "gold.jsonl")
    assert outcome.counts == (4, 0, 0)
    assert "left out 1 span marked as withdrawn" in outcome.err


@pytest.mark.parametrize(
    "mark",
    [{"accepted": True}, {"deleted": None}, {"status": "withdrawn"}, {"deleted_at": "9999-12-31"}],
)
def test_a_span_stands_unless_a_mark_withdraws_it(score, mark):
    records = [{"text": text, "spans": [s | mark for s in objects(spans)]} for text, spans in PAIRS]
    assert score(write("g", json_lines(records)), "gold.jsonl").counts == (4, 0, 0)


def test_spans_that_are_stored_as_columns_are_withdrawn_too(score):
    spans = {"start": [0, 3], "end": [2, 6], "label": ["PER", "PER"], "deleted": [False, True]}
    path = write("g", json_lines([{"text": "Bo met Al", "spans": spans}]))
    assert score(path, path).counts == (1, 0, 0)


@pytest.mark.parametrize(
    ("of_record", "of_span"), [({"status": "discarded"}, {}), ({}, {"deleted": True})]
)
def test_the_first_withdrawal_may_come_late_in_a_file(score, of_record, of_span):
    span = {"start": 0, "end": 2, "label": "PER"}
    record = {"text": "Bo ran", "status": "done", "spans": [span]}
    last = record | of_record | {"spans": [span | of_span]}
    path = write("g", json_lines([record] * 5000 + [last]))
    assert score(path, path).counts == (5000, 0, 0)


def in_house(text, spans):
    hits = [{"from": s, "to": e, "kind": x} for s, e, x in spans]
    return {"page": {"body": text, "found": {"hits": hits}}}


@pytest.mark.parametrize(
    "save", [json_lines, json.dumps, lambda records: json.dumps({"job": {"out": records}})]
)
def test_the_error_offers_an_expression_that_works(score, save):
    write("p.json", save([{"result": in_house(*pair)} for pair in PAIRS]))
    said = score("gold.jsonl", "p.json", status=2).err
    assert "body: text" in said
    expression = re.search(r"--prediction-select '(.*)'", said)[1]
    assert score("gold.jsonl", "p.json", "--prediction-select", expression).counts == (4, 0, 0)
    assert score("p.json", "gold.jsonl", "--select", expression).counts == (4, 0, 0)


def test_expressions(score):
    write("p.json", json.dumps([in_house(*pair) for pair in PAIRS]))
    spans = "page.found.hits[].[from, to, kind]"
    each = f"{{text: page.body, spans: {spans}}}"
    for expression in (each, f"[].{each}", f"map(&{spans}, @)"):
        assert score("gold.jsonl", "p.json", "--prediction-select", expression).counts == (4, 0, 0)
    write("p.jsonl", json_lines(in_house(*pair) for pair in PAIRS))
    assert score("gold.jsonl", "p.jsonl", "--prediction-select", spans).counts == (4, 0, 0)
    first = f"{{text: page.body, spans: {spans} | [:1]}}"
    assert score("p.json", "--select", each, "--prediction-select", first).counts == (2, 0, 2)
    scored = spanscore.score_files("p.json", "gold.jsonl", select=each)
    assert scored.scores.f1 == 1


def test_an_expression_may_select_answers(score):
    answers = [json.dumps([{"text": t[s:e], "type": x} for s, e, x in p]) for t, p in PAIRS]
    write("p.jsonl", json_lines({"log": {"said": answer}} for answer in answers))
    flags = "--prediction-select", "{output: log.said}", "--output-format", "json"
    assert score("gold.jsonl", "p.jsonl", *flags).counts == (4, 0, 0)


@pytest.mark.parametrize(
    ("expression", "says"),
    [
        ("a[", "not a JMESPath expression"),
        ("nothing", "finds nothing in"),
        ("length(`1`)", "does not fit"),
        ("{a: text}", "--select gave"),
    ],
)
def test_an_expression_that_fails(score, expression, says):
    assert says in score("gold.jsonl", "gold.jsonl", "--select", expression, status=2).err


def test_an_expression_needs_records(score):
    write("c", "Al\tB-X\n")
    assert (
        "--prediction-select does not" in score("c", "c", "--prediction-select", "a", status=2).err
    )


@pytest.mark.parametrize(
    "mark", [{"is_deleted": True}, {"status": "skipped"}, {"state": "rejected"}]
)
def test_a_withdrawn_record_is_left_out_with_a_warning(score, mark):
    record = {"text": "Bo ran", "spans": [[0, 2, "PER"]]}
    gold = write("g", json_lines([record, record | {"spans": []} | mark]))
    outcome = score(gold, write("p", json_lines([record, record])))
    assert (outcome.counts, "left out 1 task" in outcome.err) == ((1, 0, 0), True)


def test_one_annotator_who_answered_twice_is_doubted(score):
    task = {
        "text": "Bo ran",
        "spans": [],
        "answer": "accept",
        "_input_hash": 1,
        "_annotator_id": "a",
    }
    path = write("g", json_lines([task, task]))
    assert "answered more than once" in " ".join(score(path, path).err.split())


def test_what_a_model_skipped_still_counts(cli):
    record = {"tokens": ["Bo"], "gold": ["B-X"], "prediction": ["B-X"], "status": "done"}
    path = write("both", json_lines([record, record | {"prediction": ["O"], "status": "skipped"}]))
    assert cli("score", path, "--json").counts == (1, 0, 1)
    write(path, json_lines([record, record | {"prediction": ["O"], "status": "rejected"}]))
    assert cli("score", path, "--json").counts == (1, 0, 0)


def test_a_withdrawn_span_does_not_say_what_offsets_count(score):
    spans = [
        {"start": 0, "end": 1, "label": "X"},
        {"start": 3, "end": 6, "label": "X", "deleted": True},
    ]
    gold = write("g", json_lines([{"text": "Bob ran", "tokens": ["Bob", "ran"], "spans": spans}]))
    assert score(gold, write("p", "Bob B-X\nran O\n")).counts == (1, 0, 0)
