"""Several annotators, however their work comes, and what is written from it."""

import json
from pathlib import Path

import pytest
from support.samples import read_json_lines, write

import spanscore
from spanscore import InputError, SpanscoreWarning

TEXTS = ["Rosa left Oslo", "Yes", "we saw Vienna", "Yes", "Mateo stayed"]
ADA = ["B-PER O B-LOC", "O", "O O B-LOC", "B-PER", "B-PER O"]
BEN = ["B-PER O B-ORG", "O", "O O B-LOC", "B-PER", "O O"]
NESTED = [[(0, 2, "X"), (0, 1, "Y")]]


def columns(*annotators, texts=TEXTS):
    sentences = zip(texts, *annotators, strict=True)
    lines = (zip(*map(str.split, sentence), strict=True) for sentence in sentences)
    return "\n".join("".join("\t".join(cells) + "\n" for cells in rows) for rows in lines)


def spans(text, tags):
    words = zip(text.split(), tags.split(), strict=True)
    return [[text.index(w), text.index(w) + len(w), tag[2:]] for w, tag in words if tag != "O"]


def records(tags, texts=TEXTS, first_id=1):
    rows = enumerate(zip(texts, tags, strict=True), first_id)
    return [{"id": n, "text": text, "label": spans(text, row)} for n, (text, row) in rows]


def json_lines(rows):
    return "\n".join(map(json.dumps, rows))


def label_studio(**annotators):
    def annotation(who, text, tags):
        values = [{"start": a, "end": b, "labels": [label]} for a, b, label in spans(text, tags)]
        control = {"from_name": "label", "to_name": "text", "type": "labels"}
        return {"completed_by": who, "result": [{**control, "value": value} for value in values]}

    return json.dumps(
        [
            {
                "id": 10 + n,
                "data": {"text": text},
                "annotations": [
                    annotation(who, text, rows[n])
                    for who, rows in enumerate(annotators.values(), 1)
                    if rows[n]
                ],
            }
            for n, text in enumerate(TEXTS)
        ]
    )


def figures(result):
    (pair,) = result.pairs
    return pair.f1, pair.sentences, pair.mentions_a, pair.mentions_b


def test_every_way_in_gives_the_same_figures(cli):
    tags = {"ada": list(map(str.split, ADA)), "ben": list(map(str.split, BEN))}
    in_text = {"ada": list(map(spans, TEXTS, ADA)), "ben": list(map(spans, TEXTS, BEN))}
    results = [
        spanscore.agreement(tags),
        spanscore.agreement(in_text, texts=TEXTS),
        spanscore.agreement({"ada": records(ADA), "ben": records(BEN)}),
        spanscore.agreement([write("ada.txt", columns(ADA)), write("ben.txt", columns(BEN))]),
        spanscore.agreement(["ada.txt", write("ben.jsonl", json_lines(records(BEN)[::-1]))]),
        spanscore.agreement(write("both.txt", columns(ADA, BEN))),
        spanscore.agreement(write("named.tsv", "token\tada\tben\n" + columns(ADA, BEN))),
        spanscore.agreement(write("three.txt", columns(ADA, ADA, BEN)), tag_column="3,4"),
        spanscore.agreement(write("export.json", label_studio(ada=ADA, ben=BEN))),
    ]
    for result in results:
        assert figures(result) == pytest.approx((2 * 3 / (5 + 4), 5, 5, 4))
        # 8 of 10 tags are equal. The 20 tags are 11 O, 5 B-PER, 3 B-LOC and a B-ORG.
        assert result.kappa == pytest.approx((0.8 - 156 / 400) / (1 - 156 / 400))
    assert list(results[6].annotators) == ["ada", "ben"]
    assert cli("agree", "ada.txt", "ben.txt", "--json").json == results[3].to_dict()


def test_an_annotator_is_missing_where_they_did_not_look(cli):
    write("ada.txt", columns(ADA))
    write("ben.txt", columns(BEN[2:4], texts=TEXTS[2:4]))  # the second "Yes", and not the first
    write("ben.jsonl", json_lines(records(BEN[2:4], TEXTS[2:4], first_id=70)))
    write("export.json", label_studio(ada=ADA, ben=[None, None, *BEN[2:4], None]))
    write("both.tsv", columns(ADA, ["_ _ _", "_", *BEN[2:4], "_ _"]))
    both = [{"text": t, "ada": spans(t, a), "ben": None} for t, a in zip(TEXTS, ADA, strict=True)]
    prodigy = [(n, who) for n in range(5) for who in ("ada", "ben") if who == "ada" or n in (2, 3)]
    both[2]["ben"], both[3]["ben"] = both[2]["ada"], both[3]["ada"]
    write("both.jsonl", json_lines(both))
    keys = "start", "end", "label"
    write(
        "prodigy.jsonl",
        json_lines(
            {"text": TEXTS[n], "_input_hash": n, "_annotator_id": who, "answer": "accept"}
            | {"spans": [dict(zip(keys, span, strict=True)) for span in both[n][who]]}
            for n, who in prodigy
        ),
    )
    rows = [
        ",".join(map(str, [f"d{n}", TEXTS[n], who, *span]))
        for n, who in prodigy
        for span in both[n][who] or [["", "", ""]]
    ]
    write("rows.csv", "\n".join(["document_id,text,annotator,start,end,label", *rows]))
    single = ["export.json", "both.tsv", "both.jsonl", "prodigy.jsonl", "rows.csv"]
    for data in (["ada.txt", "ben.txt"], ["ada.txt", "ben.jsonl"], *single):
        result = spanscore.agreement(data)
        assert (figures(result), result.sentences) == ((1, 2, 2, 2), 5), data
    sides = ("--tag-column", "annotator:1", "--prediction-column", "annotator:2")
    assert cli("score", "export.json", *sides, "--json").counts == (2, 0, 0)


def test_sentences_that_only_one_has_are_kept_and_doubted(cli):
    write("ada.txt", columns(ADA))
    write("ben.txt", columns(BEN).replace("Vienna", "Wien"))
    with pytest.warns(SpanscoreWarning, match="ada.txt, line 7 .* ben.txt, line 7"):
        result = spanscore.agreement(["ada.txt", "ben.txt"])
    assert (result.pairs[0].sentences, result.sentences, len(result.doubts)) == (4, 6, 1)


def test_a_mention_across_lines_joins_them_for_everybody(cli):
    for name, end in (("ada", 10), ("ben", 4)):
        write(f"{name}/a.txt", "Nova\nScotia\nOslo\n")
        mention = "Nova Scotia" if name == "ada" else "Nova"
        write(f"{name}/a.ann", f"T1\tLOC 0 {end + (end > 4)}\t{mention}\nT2\tLOC 12 16\tOslo\n")
    write("ada/b.txt", "Rosa\n")
    write("ada/b.ann", "T1\tPER 0 4\tRosa\n")
    assert figures(spanscore.agreement(["ben", "ada"])) == (0.5, 2, 2, 2)


def test_mentions_that_cut_a_word_alike_agree():
    said = {"a": [[(0, 6, "PER")]], "b": [[(0, 5, "PER")]], "c": [[(0, 5, "PER")]]}
    result = spanscore.agreement(said, texts=["Obamas aide"])
    assert ([pair.f1 for pair in result.pairs], result.majority()) == ([0, 0, 1], [[(0, 5, "PER")]])


@pytest.mark.parametrize(
    ("data", "options", "says"),
    [
        ({"a": [["B-PER"]], "b": [["B-person"]]}, {}, "count as different"),
        ({"a": [["B-X"]], "b": [["B-X"]]}, {"types": ["X", "Z"]}, "names 'Z'"),
        (
            {"a": [["B-X"]] * 21, "b": [["B-X"]] + [["O"]] * 20},
            {},
            "b marked nothing in the last 20",
        ),
        ({"a": [["O"], ["B-X"]], "b": [["O"], None], "c": [None, ["B-X"]]}, {}, "a and b"),
    ],
)
def test_doubts(data, options, says):
    with pytest.warns(SpanscoreWarning, match=says):
        assert says in spanscore.agreement(data, **options).to_dict()["doubts"][0]


@pytest.mark.parametrize(
    ("data", "options", "says"),
    [
        ({"a": [["O"]]}, {}, "needs two"),
        ({"a": [["O"], None], "b": [None, ["O"]]}, {}, "No two of a, b"),
        ({"a": [["O"]], "b": [["O"], ["O"]]}, {}, "1 sentence but b have 2"),
        ({"a": [["O"]], "b": [["O", "O"]]}, {}, "cut short"),
        ({"a": [["O"]], "b": [[(0, 2, "X")]]}, {}, "does not fit"),
        ({"a": [["O"]], "b": [["O"]]}, {"merge": "gold.txt"}, "needs the text"),
        ({"a": [["O"]], "b": [["O"]]}, {"tag_column": "2"}, "about files"),
        ({"a": [["O"]], "b": [["O"]]}, {"out": "gold.txt"}, "end it in .html"),
        ({"a": [["I-X"]], "b": [["B-X"]]}, {"repair": "error", "scheme": "IOB2"}, "I-X"),
        ({"a": records(ADA), "b": [["O"]]}, {}, "Give all alike"),
        ([["O"]], {}, "mapping"),
        ({}, {}, "has none"),
        ({"a": [[(0, 1, "X")]], "b": [[]]}, {"scheme": "IOB2"}, "about tags"),
        (
            dict.fromkeys("ab", NESTED),
            {"tokens": [["x", "y"]], "merge": "m.conll"},
            "a .jsonl file",
        ),
    ],
)
def test_refusals(data, options, says):
    with pytest.raises(InputError, match=says):
        spanscore.agreement(data, **options)


@pytest.mark.parametrize(
    "tokens", [["Rosa", "left", "Oslo"], ["[CLS]", "Rosa", "left", "Oslo", "[SEP]"]]
)
def test_padding_is_left_out(tokens, tmp_path):
    padded = {"ada": [[-100, 1, 0, 2, -100], None], "ben": [[-100, 1, 0, 0, -100], [-100, 2]]}
    tokens = [tokens, ["[CLS]", "Rome"] if len(tokens) > 3 else ["Rome"]]
    merged = tmp_path / "gold.conll"
    result = spanscore.agreement(
        padded, labels=["O", "B-PER", "B-LOC"], tokens=tokens, merge=merged
    )
    assert (result.f1, result.pairs[0].tokens) == (pytest.approx(2 / 3), 3)
    assert merged.read_text() == "Rosa\tB-PER\nleft\tO\nOslo\tO\n\nRome\tB-LOC\n\n"


def prodigy(number, text, work):
    for who, row in work.items():
        found = [{"start": a, "end": b, "label": label} for a, b, label in row or ()]
        about = {"_input_hash": number, "_task_hash": -number, "_annotator_id": who}
        yield {
            "text": text,
            "spans": found,
            "answer": "ignore" if row is None else "accept",
            **about,
        }


def argilla(number, text, work):
    rows = [
        [{"start": a, "end": b, "label": label} for a, b, label in row or ()]
        for row in work.values()
    ]
    states = ["discarded" if row is None else "submitted" for row in work.values()]
    responses = {
        "ner.responses": rows,
        "ner.responses.users": list(work),
        "ner.responses.status": states,
    }
    yield {"id": str(number), "text": text, **responses}


def tab(number, text, work):
    def mention(start, end, label):
        place = {"start_offset": start, "end_offset": end, "span_text": text[start:end]}
        return {**place, "entity_type": label, "identifier_type": "DIRECT"}

    seen = {who: row for who, row in work.items() if row is not None}
    annotations = {
        who: {"entity_mentions": [mention(*span) for span in row]} for who, row in seen.items()
    }
    yield {"doc_id": str(number), "text": text, "annotations": annotations}


@pytest.mark.parametrize("export", [prodigy, argilla, tab])
def test_an_export_with_several_annotators(cli, export):
    work = {
        "Rosa left Oslo": {"ada": [(0, 4, "PER"), (10, 14, "LOC")], "ben": [(0, 4, "PER")]},
        "Mateo stayed": {"ada": [(0, 5, "PER")], "ben": []},
        "Vienna won": {"ada": [(0, 6, "ORG")], "ben": None},
    }
    rows = [row for n, task in enumerate(work.items(), 1) for row in export(n, *task)]
    path = write("export.json", json.dumps(rows))
    (pair,) = cli("agree", path, "--json").json["pairs"]
    assert (pair["a"], pair["b"], pair["sentences"], pair["f1"]) == ("ada", "ben", 2, 2 / (3 + 1))
    sides = "--tag-column", "annotator:ada", "--prediction-column", "annotator:ben"
    assert cli("score", path, *sides, "--json").counts == (1, 0, 2)


def test_a_data_frame_with_a_sentence_that_nobody_saw_is_merged(tmp_path):
    import pandas as pd

    frame = pd.DataFrame({"ada": [["B-X"], float("nan")], "ben": [["B-X"], None]})
    spanscore.agreement(frame, tokens=[["x"], ["y"]], merge=tmp_path / "gold.conll")
    assert (tmp_path / "gold.conll").read_text() == "x\tB-X\n\ny\tO\n\n"


def test_merging_says_what_it_left_and_replaces_nothing_unasked(cli):
    inputs = write("ada.txt", columns(ADA)), write("ben.txt", columns(BEN))
    outcome = cli("agree", *inputs, "--merge", "gold.txt")
    assert "Left 3 disputed mentions in 2 sentences to a person. --disputes" in outcome.err
    merged = ["B-PER O O", "O", "O O B-LOC", "B-PER", "O O"]
    assert Path("gold.txt").read_text().strip() == columns(merged).strip()
    assert "--overwrite" in cli("agree", *inputs, "--merge", "gold.txt", status=2).err
    assert "inputs" in cli("agree", *inputs, "--merge", "ada.txt", "--overwrite", status=2).err
    cli("agree", *inputs, "--disputes", "disputes.jsonl")
    first, second = read_json_lines("disputes.jsonl")
    assert (first["sentence"], first["label"], second["sentence"]) == (0, [[0, 4, "PER"]], 4)
    assert first["by ben.txt"] == "Rosa [0:4] PER; Oslo [10:14] ORG"


@pytest.mark.parametrize("merged", ["merged.jsonl", "merged.conll"])
@pytest.mark.parametrize("disputes", ["disputes.jsonl", "disputes.json"])
def test_a_decided_dispute_goes_back_into_the_merged_file(cli, merged, disputes):
    texts = ["Mateo stayed", "🎉 Rosa left Oslo"]
    tags = {"ada": ["B-PER O", "O B-PER O B-LOC"], "ben": ["B-PER O", "O B-PER O B-ORG"]}
    for name, rows in tags.items():
        write(f"{name}.jsonl", json_lines(records(rows, texts)))
    given = ("--offsets", "characters")
    cli("agree", "ada.jsonl", "ben.jsonl", "--merge", merged, "--disputes", disputes, *given)
    if disputes.endswith("l"):
        (reviewed,) = read_json_lines(disputes)
        reviewed["label"].append([13, 17, "LOC"])  # in UTF-16 units, as doccano counts
        as_data = spanscore.agreement(
            {"ada": "ada.jsonl", "review": write("as.jsonl", json.dumps(reviewed))}
        )
        assert as_data.f1 == 1
    else:
        (reviewed,) = json.loads(Path(disputes).read_text("utf-8"))
        reviewed["annotations"].append(reviewed["predictions"][0])  # Ada's version is taken
    cli("data", "patch", merged, write(disputes, json.dumps(reviewed)), "--out", f"gold-{merged}")
    assert spanscore.agreement([f"gold-{merged}", "ada.jsonl"]).pairs[0].f1 == 1


@pytest.mark.filterwarnings("ignore::spanscore.SpanscoreWarning")
def test_equal_sentences_of_different_documents_are_no_pair(cli):
    for path, tag in (("ada/one.txt", "B-PER"), ("ben/three.txt", "B-LOC")):
        write(path, f"Jordan {tag}\n\n{Path(path).stem} O\n")
    for name in ("ada", "ben"):
        write(f"{name}/two.txt", columns(ADA[::2], texts=TEXTS[::2]))
    spanscore.agreement(["ada", "ben"], merge="merged.jsonl")
    merged = [row for row in read_json_lines("merged.jsonl") if row["tokens"] == ["Jordan"]]
    assert sorted(row["spans"][0]["label"] for row in merged) == ["LOC", "PER"]


def label_studio_task(number, text, *people):
    region = {"type": "labels", "value": {"start": 0, "end": 4, "labels": ["PER"]}}
    annotations = [{"completed_by": who, "result": [region]} for who in people]
    return {"id": number, "data": {"text": text}, "annotations": annotations}


def test_each_batch_of_an_export_may_have_its_own_team(cli):
    write("e/1.json", json.dumps([label_studio_task(1, "Rosa left", 1, 2)]))
    write("e/2.json", json.dumps([label_studio_task(2, "Ines came", 2, 3)]))
    pairs = cli("agree", "e", "--json").json["pairs"]
    assert {(pair["a"], pair["b"]) for pair in pairs} >= {("1", "2"), ("2", "3")}


def test_a_text_that_each_annotator_has_in_another_task_is_doubted(cli):
    copies = (label_studio_task(who, "Rosa left for Oslo", who) for who in (1, 2))
    write("e.json", json.dumps([*copies, label_studio_task(3, "Ines came", 1, 2)]))
    assert "1 text in several tasks" in cli("agree", "e.json").err


def test_one_text_under_two_ids_is_doubted(cli):
    texts = ["Rosa left", "Ines came", "Mateo stayed", "Yes"]
    for name, ids, extra in (("a", "1234", []), ("b", "1239", [{"id": "5", "text": "No"}])):
        rows = [{"id": key, "text": text} for key, text in zip(ids, texts, strict=True)] + extra
        write(
            name,
            "".join(
                json.dumps(row | {"spans": [[0, 2, "X"]], "text": "Al " + row["text"]}) + "\n"
                for row in rows
            ),
        )
    assert "under another id" in " ".join(cli("agree", "a", "b").err.split())
