"""Every ordinary file scores exactly like the clean one; an ambiguous one names its flag."""

import csv
import gzip
import inspect
import io
import json
import subprocess
import sys
import unicodedata
from pathlib import Path

import pytest
from support.samples import (
    COMMAND,
    COUNTS,
    GOLD,
    PREDICTED,
    TOKENS,
    columns,
    json_lines,
    read_json_lines,
    spans_of,
    write,
)

from spanscore.formats import text
from spanscore.formats.table import FORMATS

CLEAN = columns(TOKENS, GOLD)
INDEX = [[str(n + 1) for n in range(len(row))] for row in TOKENS]
SENTENCE = [[f"{n + 1}"] * len(row) for n, row in enumerate(TOKENS)]


def filler(value):
    return [[value] * len(row) for row in TOKENS]


def sheet(header, *sides, **dialect):
    buffer = io.StringIO()
    rows = [row for sentence in zip(*sides, strict=True) for row in zip(*sentence, strict=True)]
    csv.writer(buffer, **dialect).writerows([header, *rows] if header else rows)
    return buffer.getvalue()


def records(build, tags=GOLD):
    return [build(tokens, row) for tokens, row in zip(TOKENS, tags, strict=True)]


def by_characters(tokens, tags):
    return [
        [len(" ".join([*tokens[:s], ""])), len(" ".join(tokens[:e])), t]
        for s, e, t in spans_of(tags)
    ]


def named(spans, *keys):
    return [dict(zip(keys, span, strict=True)) for span in spans]


def dygie():
    ner, before = [], 0
    for tags in GOLD:
        ner.append([[before + s, before + e - 1, t] for s, e, t in spans_of(tags)])
        before += len(tags)
    return {"doc_key": "d", "sentences": TOKENS, "ner": ner}


FORMS = {
    "spaces": columns(TOKENS, GOLD, separator=" "),
    "aligned": columns(TOKENS, GOLD, separator="   "),
    "mixed separators": CLEAN.replace("met\t", "met "),
    "conll2003": "-DOCSTART- -X- -X- O\n\n"
    + columns(TOKENS, filler("NN"), filler("B-NP"), GOLD, separator=" "),
    "confidence": columns(TOKENS, GOLD, filler("0.93")),
    "tag first": columns(GOLD, TOKENS),
    "indexed": "# newdoc id = a\n# text = Zoë\n" + columns(INDEX, TOKENS, GOLD, PREDICTED),
    "comments": "# a note\n# sent_id = 1\n" + CLEAN.replace("\n\n", "\n\n# text = Vitamin B\n"),
    "multiconer": "# id 12ab\tdomain=en\n"
    + columns(TOKENS, filler("_"), filler("_"), GOLD, separator=" "),
    "header": "word\tner\n" + CLEAN,
    "whitespace separators": CLEAN.replace("\n\n", "\n \t\n\u00a0\n\n"),
    "trailing spaces": CLEAN.replace("\n", " \t \n"),
    "no final newline": CLEAN.rstrip(),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "doubled cr": CLEAN.replace("\n", "\r\r\n"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-be"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "decomposed": unicodedata.normalize("NFD", CLEAN),
    "csv": sheet(["sentence_id", "token", "tag"], SENTENCE, TOKENS, GOLD),
    "csv without a header": sheet(None, SENTENCE, TOKENS, GOLD),
    "semicolons and a title": "My data\n\n"
    + sheet(["Sentence", "Word", "Label"], SENTENCE, TOKENS, GOLD, delimiter=";"),
    "quoted tsv": sheet(
        ["id", "token", "gold", "pred"], SENTENCE, TOKENS, GOLD, PREDICTED, delimiter="\t"
    ),
    "all quoted": sheet(["Tag", "Token", "sent_id"], GOLD, TOKENS, SENTENCE, quoting=csv.QUOTE_ALL),
    "kaggle": sheet(
        ["Sentence #", "Word", "POS", "Tag"],
        [[f"Sentence: {r[0]}"] + [""] * (len(r) - 1) for r in SENTENCE],
        TOKENS,
        filler("NN"),
        GOLD,
    ),
    "index without blank lines": columns(INDEX, TOKENS, GOLD).replace("\n\n", "\n"),
    "tags alone": columns(GOLD),
    "a sentence of tags per line": "\n".join(map(" ".join, GOLD)),
    "json lines": json_lines(records(lambda w, t: {"tokens": w, "ner_tags": t})),
    "json array": json.dumps(records(lambda w, t: {"words": w, "labels": t}), indent=2),
    "json wrapped": json.dumps({"data": records(lambda w, t: {"tokens": w, "tags": t})}),
    "json columns": json.dumps({"tokens": TOKENS, "tags": GOLD}),
    "json tags alone": json.dumps(GOLD),
    "json lines of tags": json_lines(GOLD),
    "token spans": json_lines(records(lambda w, t: {"tokens": w, "spans": spans_of(t)})),
    "gliner": json.dumps(
        records(
            lambda w, t: {"tokenized_text": w, "ner": [[s, e - 1, x] for s, e, x in spans_of(t)]}
        )
    ),
    "doccano": json_lines(
        records(lambda w, t: {"text": " ".join(w), "label": by_characters(w, t)})
    ),
    "doccano entities": json_lines(
        records(
            lambda w, t: {
                "text": " ".join(w),
                "entities": named(by_characters(w, t), "start_offset", "end_offset", "label"),
            }
        )
    ),
    "prodigy": json_lines(
        records(
            lambda w, t: {
                "text": " ".join(w),
                "tokens": [{"text": x} for x in w],
                "spans": named(by_characters(w, t), "start", "end", "label"),
                "answer": "accept",
            }
        )
    ),
    "dygie": json.dumps(dygie()),
    "oneie": json_lines(
        records(
            lambda w, t: {
                "sentence": " ".join(w),
                "tokens": w,
                "entity_mentions": named(spans_of(t), "start", "end", "entity_type"),
            }
        )
    ),
    "piqn": json.dumps(
        records(lambda w, t: {"tokens": w, "entities": named(spans_of(t), "start", "end", "type")})
    ),
}


@pytest.mark.parametrize("name", FORMS)
def test_forms_score_like_the_clean_file(cli, name):
    (
        write("form", FORMS[name]),
        write("clean", CLEAN),
        write("predicted", columns(TOKENS, PREDICTED)),
    )
    found, expected = (cli("score", gold, "predicted", "--json") for gold in ("form", "clean"))
    assert found.counts == COUNTS
    if name != "doccano" and name != "doccano entities":  # their tokens are cut from the text
        assert (
            found.json["signature"].split("data:")[1]
            == expected.json["signature"].split("data:")[1]
        )
    if name != "quoted tsv":
        assert cli("score", "clean", "form", "--json").counts == (4, 0, 0)


@pytest.mark.parametrize("name", ["crlf", "cr", "doubled cr", "utf-16", "comments", "indexed"])
def test_block_boundaries_do_not_matter(cli, name, monkeypatch):
    write("form", FORMS[name]), write("predicted", columns(TOKENS, PREDICTED))
    for size in (5, 7, 16):
        monkeypatch.setattr(text, "_BLOCK_BYTES", size)
        assert cli("score", "form", "predicted", "--json").counts == COUNTS


@pytest.mark.parametrize(
    "content",
    [
        columns(TOKENS, filler("NN"), GOLD, PREDICTED, separator=" "),
        columns(GOLD, PREDICTED),
        sheet(["sentence_id", "token", "pred", "gold"], SENTENCE, TOKENS, PREDICTED, GOLD),
        json_lines(
            {"tokens": w, "references": g, "predictions": p}
            for w, g, p in zip(TOKENS, GOLD, PREDICTED, strict=True)
        ),
    ],
)
def test_one_file_with_both_sides(cli, content):
    assert cli("score", write("both", content), "--json").counts == COUNTS


def test_one_file_needs_two_plain_columns(cli):
    assert "second file" in cli("score", write("a", CLEAN), status=2).err
    indexed = write("b", columns(INDEX, TOKENS, GOLD, PREDICTED))
    assert "--tag-column 3 --prediction-column 4" in cli("score", indexed, status=2).err
    assert (
        cli("score", indexed, "--tag-column", 3, "--prediction-column", 4, "--json").counts
        == COUNTS
    )


def test_the_chosen_column_is_printed(cli):
    assert "column 4 of 4" in cli("data", "stats", write("a", FORMS["conll2003"])).err


def test_a_column_of_ids_is_not_passed_over(cli):
    write("gold", CLEAN), write("ids", columns(TOKENS, GOLD, filler("0")))
    assert "--labels" in cli("score", "gold", "ids", status=2).err
    assert cli("score", "gold", "ids", "--labels", "O,B-PER", "--json").counts == (0, 0, 4)


@pytest.mark.parametrize(
    ("encoding", "word"), [("cp1252", "Köln"), ("cp1251", "Москва является столицей")]
)
def test_legacy_encodings_are_named(cli, encoding, word):
    content = "".join(f"{part}\tB-LOC\n" for part in word.split() * 30)
    write("old", content.encode(encoding)), write("new", content)
    assert "line 1: the byte" in (message := cli("score", "old", "new", status=2).err)
    assert f"--encoding {encoding}" in message
    assert cli("score", "old", "new", "--encoding", encoding, "--json").json["micro"]["f1"] == 1


def test_differing_tokens(cli):
    write("gold", CLEAN), write("other", columns(TOKENS, PREDICTED).replace("Acme", "Apex"))
    assert (
        "other, line 10 ('Apex') against gold, line 10 ('Acme')"
        in cli("score", "gold", "other", status=2).err
    )
    assert cli("score", "gold", "other", "--allow-different-tokens", "--json").counts == COUNTS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (columns(TOKENS[:2], GOLD[:2]), "cut short: it ends after 2 sentences of 3"),
        (CLEAN[: CLEAN.index("Inc")], "line 11 (','): the sentence is cut short"),
        (CLEAN + "\nmore\tO\n", "go on at other, line 17 ('more')"),
        (CLEAN.replace("met\tO", "met"), "other, line 3: 'met' has 1 of 2 columns"),
        (CLEAN.replace("met\tO", "met\t0"), "other, line 3: '0'"),
        (CLEAN.replace("#NFL\tB-ORG", "#NFL\tORG"), "other, line 4: 'ORG'"),
        ("", "no tokens"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "cut short or damaged"),
        (FORMS["json lines"][:-20], "line 3, column"),
        (json_lines([{"tokens": ["a"], "tags": ["O", "O"]}] * 2), "line 1 has 1 token but 2 tags"),
        ("```json\n" + FORMS["json lines"], "code fence"),
        (b"PK\x03\x04", "save the sheet as CSV"),
    ],
)
def test_broken_predictions_are_refused_with_their_place(cli, content, message):
    write("gold", CLEAN), write("other", content)
    assert message in cli("score", "gold", "other", "--allow-different-tokens", status=2).err


def test_ambiguous_offsets_need_the_flag(cli):
    write("a.jsonl", json_lines([{"tokens": ["a", "b", "c"], "ner": [[0, 1, "X"]]}] * 2))
    assert "--offsets" in cli("data", "stats", "a.jsonl", status=2).err
    cli("data", "convert", "a.jsonl", "b.txt", "--offsets", "inclusive")
    assert Path("b.txt").read_text().startswith("a\tB-X\nb\tI-X\nc\tO\n")


def test_a_predicted_span_that_cuts_a_token_is_a_false_positive(cli):
    write(
        "gold",
        json_lines([{"text": "Parisian cafés in Lyon", "label": [[0, 8, "X"], [18, 22, "X"]]}]),
    )
    write(
        "other",
        json_lines([{"text": "Parisian cafés in Lyon", "label": [[0, 5, "X"], [17, 22, "X"]]}]),
    )
    assert cli("score", "gold", "other", "--json").counts == (1, 1, 1)
    assert cli("score", "gold", "other", "--json", "--match", "overlap").counts == (2, 0, 0)


BRAT = "T1\tORG 4 20\tBank of New York\nT2\tLOC 12 15;16 20\tNew York\nR1\tIn Arg1:T1 Arg2:T2\nT3\tPER 27 30\tAnn\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_brat(cli, line_end):
    write("corpus/a.txt", "The Bank of New\nYork shut.\nAnna left.\n".replace("\n", line_end))
    write("corpus/a.ann", BRAT.replace("\n", line_end))
    cli("data", "convert", "corpus", "a.jsonl")
    rows = read_json_lines("a.jsonl")
    texts = [[" ".join(row["tokens"][s["start"] : s["end"]]) for s in row["spans"]] for row in rows]
    assert texts == [["Bank of New York", "New York"], ["Ann"]]
    assert "1 nested" in cli("data", "convert", "corpus", "a.conll", status=2).err
    assert "warning" in cli("data", "convert", "corpus", "a.conll", "--lossy").err
    write("corpus/a.ann", "T1\tORG 0 3;12 15\tThe New\n")
    assert "1 discontinuous" in cli("data", "convert", "corpus", "b.conll", status=2).err
    write("corpus/a.ann", "T1\tORG 0 3\tBank\n")
    assert "a.ann, line 1" in cli("data", "stats", "corpus", status=2).err


@pytest.mark.parametrize(
    "scheme", ["IOB1", "IOE1", "IOE2", "BIOES", "BILOU", "BMES", "IO", "plain", None]
)
@pytest.mark.parametrize("name", ["out.tsv", "out.csv", "out.json", "out.jsonl.gz", "out.parquet"])
def test_convert_round_trips(cli, name, scheme):
    cli("data", "convert", write("clean", CLEAN), name, *(["--scheme", scheme] if scheme else []))
    cli("data", "convert", name, "back.conll")
    assert Path("back.conll").read_text("utf-8") == CLEAN + "\n"


def test_convert_loses_nothing_silently(cli):
    assert (
        "merge 1 mention"
        in cli(
            "data", "convert", write("a", "x\tB-A\ny\tB-A\n"), "b.txt", "--scheme", "IO", status=2
        ).err
    )
    write("tab.jsonl", json_lines([{"tokens": ["a\nb"], "tags": ["O"]}]))
    assert "read back" in cli("data", "convert", "tab.jsonl", "b.txt", status=2).err
    assert "--overwrite" in cli("data", "convert", "a", "tab.jsonl", status=2).err


def test_validate_lists_every_fault(cli):
    write("a", "a\tO\nb\tI-A\n\nc\tB-A\nd\tI-B\ne\tPER\nf\tS-A\ng\tB-A\nh\tB-B\ni\t0\n")
    lines = cli("data", "validate", "a", status=2).out.splitlines()
    assert [line.partition(":")[0] for line in lines] == [f"a, line {n}" for n in (2, 5, 6, 7, 10)]
    assert "valid" in cli("data", "validate", write("b", CLEAN)).out


def test_standard_input_and_a_closed_pipe(tmp_path):
    both = columns(TOKENS, GOLD, PREDICTED).encode()
    assert b"44.44" in subprocess.check_output([*COMMAND, "score", "-"], input=both)
    process = subprocess.Popen(
        [*COMMAND, "score", write(tmp_path / "a", columns(GOLD, PREDICTED))],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )
    process.stdout.close()
    assert b"Error" not in process.stderr.read()
    assert process.wait() == 141


def test_a_dataset_name_wins_over_a_file(cli):
    write("demo", CLEAN)
    assert cli("data", "stats", "demo", "--json").json["sentences"] == 60
    assert cli("data", "stats", "./demo", "--json").json["sentences"] == 3
    assert "Did you mean 'crossner'" in cli("data", "stats", "crosner/ai", status=2).err


@pytest.mark.parametrize("form", FORMATS, ids=lambda form: form.name)
def test_each_format_names_a_reader_of_a_plan(form):
    assert list(inspect.signature(form.read).parameters) == ["plan"]


def test_scoring_columns_loads_no_other_reader_and_collects_garbage(tmp_path):
    (tmp_path / "a").write_text("Al\tB-X\nsat\tO\n")
    code = (
        "import gc, sys; from spanscore.cli.main import main;"
        "from spanscore.cli import score; from spanscore.formats.table import FORMATS;"
        "readers = {row.reader.partition(':')[0] for row in FORMATS};"
        "score.show_runs = lambda *shown: print("
        "gc.isenabled(), [name for name in readers if f'spanscore.formats.{name}' in sys.modules]);"
        "main(['score', 'a', 'a'])"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert printed == "True ['columns.plain']\n"
