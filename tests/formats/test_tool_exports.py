"""What annotation tools and corpora write. Where a tool has a library, that writes the file."""

import csv
import io
import json

import pytest
from support.samples import json_lines, write

TEXTS = ["Mira sailed to Port Elm.", "Rain  fell.", "Zoë left."]
SPANS = [[(0, 4, "PER"), (15, 23, "LOC")], [], [(0, 3, "PER")]]
COUNTS = (2, 1, 1)


@pytest.fixture
def scored(cli):
    """Scores a file against predictions with one wrong type, and against itself."""
    wrong = [[(0, 4, "PER"), (15, 23, "ORG")], *SPANS[1:]]
    write("p", json_lines({"text": t, "label": s} for t, s in zip(TEXTS, wrong, strict=True)))

    def check(path, name):
        stats = cli("data", "stats", path, "--json").json
        assert (stats["format"], stats["mentions"]) == (name, 3)
        assert cli("score", path, "p", "--json").counts == COUNTS
        assert cli("score", "p", path, "--json").counts == COUNTS
        assert cli("score", path, path, "--input-format", name, "--json").counts == (3, 0, 0)

    return check


def regions(text, spans):
    return [{"start": s, "end": e, "text": text[s:e], "labels": [x]} for s, e, x in spans]


def opinion(text, spans, control="label", **more):
    result = [
        {"value": value, "from_name": control, "to_name": "text", "type": "labels"}
        for value in regions(text, spans)
    ]
    return {"completed_by": 1, "result": result, **more}


def task(number, annotations=(), predictions=(), key="text"):
    data = {key: TEXTS[number], "genre": "ab"[number % 2]}
    return {"id": number + 1, "annotations": annotations, "predictions": predictions, "data": data}


def flat_rows(key="label"):
    for number, (text, spans) in enumerate(zip(TEXTS, SPANS, strict=True), 1):
        marked = {key: regions(text, spans)} if spans else {}
        yield {"text": text, "id": number, **marked, "annotator": 1, "annotation_id": number}


def as_csv(rows):
    buffer = io.StringIO()
    writer = csv.DictWriter(buffer, ["annotation_id", "annotator", "id", "label", "text"])
    writer.writeheader()
    for row in rows:
        writer.writerow({k: json.dumps(v) if k == "label" else v for k, v in row.items()})
    return buffer.getvalue()


@pytest.mark.parametrize("key", ["text", "body"])
def test_label_studio_tasks(scored, key):
    tasks = [task(n, [opinion(TEXTS[n], SPANS[n])], key=key) for n in range(3)]
    scored(write("g.json", json.dumps(tasks)), "label-studio")


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(list(flat_rows())),
        json.dumps(list(flat_rows("my_tags"))),
        as_csv(flat_rows()),
        "sep=,\nMy export,,\n\n" + as_csv(flat_rows()),
    ],
    ids=["min", "own name", "csv", "titles"],
)
def test_label_studio_flat(scored, content):
    scored(write("g", content), "label-studio")


def test_label_studio_leaves_out_what_nobody_annotated(cli):
    predicted = [[opinion(TEXTS[n], [(0, 3 + (n < 2), "PER")], score=0.5)] for n in range(3)]
    annotated = [
        [opinion(TEXTS[0], SPANS[0])],
        [],
        [opinion(TEXTS[2], SPANS[2], was_cancelled=True)],
    ]
    write("g.json", json.dumps([task(n, annotated[n], predicted[n]) for n in range(3)]))
    for files in (["g.json"], ["g.json", "g.json"]):
        done = cli("score", *files, "--json")
        assert done.counts == (1, 0, 1)
        assert "left out 2 tasks" in done.err
    assert cli("score", "g.json", "--threshold", 0.6, "--json").counts == (0, 0, 2)
    assert list(cli("score", "g.json", "--by", "genre", "--json").json["slices"]) == ["a"]


def test_label_studio_with_several_opinions(cli):
    first, second = opinion(TEXTS[0], SPANS[0]), opinion(TEXTS[0], SPANS[0][:1], completed_by=2)
    rows = [
        {
            "id": 1,
            "text": TEXTS[0],
            "label": regions(TEXTS[0], SPANS[0][:n]),
            "annotator": 3 - n,
            "annotation_id": n,
        }
        for n in (2, 1)
    ]
    for content in (json.dumps([task(0, [first, second])]), json.dumps(rows), as_csv(rows)):
        done = cli("data", "stats", write("g", content), "--json")
        assert (done.json["sentences"], done.json["mentions"]) == (1, 2)
        assert "--tag-column annotator:2" in done.err
        flags = "--tag-column", "annotator:1", "--prediction-column", "annotator:2"
        assert cli("score", "g", *flags, "--json").counts == (1, 0, 1)
    models = [first | {"model_version": "a"}, second | {"model_version": "b"}]
    write("g", json.dumps([task(0, [first], models)]))
    assert "--prediction-column model:b" in cli("score", "g", status=2).err
    assert cli("score", "g", "--prediction-column", "model:b", "--json").counts == (1, 0, 1)


def test_label_studio_never_scores_the_annotations_for_missing_predictions(cli):
    gold = [opinion(TEXTS[0], SPANS[0])]
    assert (
        "has no predictions" in cli("score", write("g", json.dumps([task(0, gold)])), status=2).err
    )
    write("p", json.dumps([task(0, gold, [17])]))
    assert "only the ids" in cli("score", "g", "p", status=2).err


def test_label_studio_with_two_sets_of_labels(cli):
    both = opinion(TEXTS[0], SPANS[0])
    both["result"] += opinion(TEXTS[0], [(5, 11, "VERB")], "pos")["result"]
    both["result"].append({"type": "relation", "from_id": "a", "to_id": "b"})
    write("g", json.dumps([task(0, [both])]))
    assert "label, pos" in cli("data", "stats", "g").err
    assert cli("data", "stats", "g", "--tag-column", "label", "--json").json["mentions"] == 2


@pytest.mark.slow
@pytest.mark.parametrize("layer", ["ents", "spans"])
def test_spacy(cli, scored, layer):
    spacy = pytest.importorskip("spacy")
    docs = list(spacy.blank("en").pipe(TEXTS))
    for doc, spans in zip(docs, SPANS, strict=True):
        found = [doc.char_span(*span) for span in spans]
        if found and layer == "ents":
            doc.ents = found
        elif found:
            doc.spans["sc"] = found
    scored(write("g.jsonl", json_lines(doc.to_json() for doc in docs)), "spacy")
    data = spacy.tokens.DocBin(docs=docs).to_bytes()
    scored(write("g.spacy", data), "docbin")
    assert "whole spaCy DocBin" in cli("data", "stats", write("g.spacy", data[:-9]), status=2).err


@pytest.mark.hf
def test_save_to_disk(cli):
    datasets = pytest.importorskip("datasets")
    tags = datasets.Sequence(datasets.ClassLabel(names=["O", "B-PER"]))
    features = datasets.Features(tokens=datasets.Sequence(datasets.Value("string")), ner_tags=tags)
    rows = {"tokens": [["Al", "ran"], ["Bo"]], "ner_tags": [[1, 0], [1]]}
    data = datasets.Dataset.from_dict(rows, features)
    data.save_to_disk("one", num_shards=2)
    datasets.DatasetDict(train=data.select([1]), test=data).save_to_disk("all")
    write("p", "Al B-PER\nran O\n\nBo O\n")
    for name in ("one", "all", "all/test"):
        assert cli("score", name, "p", "--json").counts == (1, 0, 1)
    assert cli("score", "p", "one", "--json").counts == (1, 1, 0)
    stats = cli("data", "stats", "all", "--split", "train", "--json").json
    assert (stats["format"], stats["sentences"]) == ("datasets", 1)
    assert "several splits" in cli("score", "p", "all", status=2).err


def test_presidio(scored):
    keys = "start_position", "end_position", "entity_type", "entity_value"
    records = [
        {
            "full_text": t,
            "masked": "{{x}} y",
            "spans": [dict(zip(keys, (s, e, x, t[s:e]), strict=True)) for s, e, x in spans],
        }
        for t, spans in zip(TEXTS, SPANS, strict=True)
    ]
    scored(write("g.json", json.dumps(records)), "presidio")


def test_pubtator(cli, scored):
    content = (
        "1|t|Mira sailed\n1|a|to Port Elm.\n1\t0\t4\tMira\tPER\t-\n1\t15\t23\tPort Elm\tLOC\n"
        "1\tCID\tD1\tD2\n\n2|t|Rain  fell.\n2|a|\n\n3|t|Zoë\n3|a|left.\n3\t0\t3\tZoë\tPER\tD3\n"
    )
    scored(write("g.txt", content), "pubtator")
    write("g.txt", content.replace("15\t23", "12\t20"))
    assert (
        "g.txt, line 4: the span from 12 to 20 says" in cli("data", "stats", "g.txt", status=2).err
    )


@pytest.mark.parametrize("syntax", ["biocxml", "biocjson"])
def test_bioc(cli, scored, syntax):
    bioc = pytest.importorskip("bioc")
    document, origin = bioc.BioCDocument(), 0
    document.id = "d"
    for number, (text, spans) in enumerate(zip(TEXTS, SPANS, strict=True)):
        passage = bioc.BioCPassage.of_text(text, origin)
        if number == 2:
            passage = bioc.BioCPassage.of_sentences(bioc.BioCSentence.of_text(text, origin))
        document.add_passage(passage)
        for start, end, label in spans:
            mention = bioc.BioCAnnotation()
            mention.id, mention.text, mention.infons = f"T{start}", text[start:end], {"type": label}
            mention.add_location(bioc.BioCLocation(origin + start, end - start))
            (document if start else passage).add_annotation(mention)
        origin += len(text) + 1
    dumps = pytest.importorskip(f"bioc.{syntax}").dumps
    scored(write("g", dumps(bioc.BioCCollection.of_documents(document))), "bioc")
    mention.add_location(bioc.BioCLocation(origin - 2, 1))
    mention.text = "Zoë ."
    write("g", dumps(bioc.BioCCollection.of_documents(document)))
    assert "1 discontinuous" in cli("data", "convert", "g", "g.conll", status=2).err
    assert cli("score", "g", "p", "--cover-gaps", "--json").counts == (1, 2, 2)


def test_bioc_refuses_entity_definitions(cli):
    write("g.xml", '<!DOCTYPE c [<!ENTITY a "b">]><collection>&a;</collection>')
    assert "XML entities" in cli("data", "stats", "g.xml", "--input-format", "bioc", status=2).err


def denotation(start, end, label):
    return {"id": f"T{start}", "span": {"begin": start, "end": end}, "obj": label}


def test_pubannotation(cli, scored):
    records = [
        {
            "sourceid": str(n),
            "text": t,
            **({"denotations": [denotation(*s) for s in spans]} if spans else {}),
        }
        for n, (t, spans) in enumerate(zip(TEXTS, SPANS, strict=True))
    ]
    scored(write("g.json", json.dumps(records)), "pubannotation")
    records[0]["denotations"][1:] = [denotation(15, 19, "_FRAGMENT"), denotation(20, 23, "LOC")]
    records[0]["relations"] = [{"pred": "_lexicallyChainedTo", "subj": "T20", "obj": "T15"}]
    scored(write("g.json", json.dumps(records)), "pubannotation")
    tracks = [{"project": name, "denotations": [denotation(0, 4, name)]} for name in "AB"]
    write("g.json", json.dumps({"text": TEXTS[0], "tracks": tracks}))
    assert "tracks A, B" in cli("data", "stats", "g.json", status=2).err
    flags = "--tag-column", "A", "--prediction-column", "B", "--json"
    assert cli("score", "g.json", "g.json", *flags).counts == (0, 1, 1)


def test_cluener(cli, scored):
    records = [
        {"text": t, "label": {x: {t[s:e]: [[s, e - 1]]} for s, e, x in spans}}
        for t, spans in zip(TEXTS, SPANS, strict=True)
    ]
    scored(write("g.json", json_lines(records)), "cluener")
    write("submitted", json_lines({"id": n, "label": r["label"]} for n, r in enumerate(records)))
    assert cli("score", "g.json", "submitted", "--json").counts == (3, 0, 0)


def test_w2ner(cli, scored):
    records = [
        {
            "sentence": ["Mira", "sailed", "to", "Port", "Elm", "."],
            "word": [[0], [1, 2]],
            "ner": [{"index": [0], "type": "PER"}, {"index": [3, 4], "type": "LOC"}],
        },
        {"sentence": ["Rain", "fell", "."], "word": [], "ner": []},
        {"sentence": ["Zoë", "left", "."], "word": [], "ner": [{"index": [0], "type": "PER"}]},
    ]
    scored(write("g.json", json.dumps(records)), "w2ner")
    write("g.json", json.dumps(records).replace("[3, 4]", "[2, 4]"))
    assert cli("score", "g.json", "g.json", "--json").json["discontinuous"]
    assert cli("score", "g.json", "p", "--cover-gaps", "--json").counts == COUNTS
