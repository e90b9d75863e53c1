"""Sheets read as Python's csv module wrote them, wherever the blocks end."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.samples import write

from spanscore import InputError
from spanscore.annotation.corpus import Corpus
from spanscore.formats import text
from spanscore.formats.files import read_file
from spanscore.formats.reading import ReadOptions


def sheet(rows, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **dialect).writerows(rows)
    return buffer.getvalue()


def read(path, **options):
    return Corpus.join(list(read_file(Path(path), ReadOptions(**options))))


@settings(max_examples=120)
@given(
    sentences=st.lists(
        st.lists(st.text("aé,;\"'#\t", min_size=1, max_size=3), min_size=1, max_size=4),
        min_size=1,
        max_size=4,
    ),
    note=st.text('a,"\n ', max_size=4),
    delimiter=st.sampled_from(",;|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    block=st.sampled_from([7, 40, 2**20]),
)
def test_any_cells_read_back(tmp_path_factory, sentences, note, delimiter, quoting, block):
    rows = [["sentence_id", "token", "note", "tag"]]
    rows += [
        [f"sentence {n}", word, note, "B-X"] for n, row in enumerate(sentences) for word in row
    ]
    content = sheet(rows, delimiter=delimiter, quoting=quoting)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "_BLOCK_BYTES", block)
        corpus = read(write(tmp_path_factory.getbasetemp() / "sheet", content))
    assert corpus.tokens() == sentences
    assert corpus.ids == [f"sentence {n}" for n in range(len(sentences))]
    assert corpus.lines.tolist() == [2 + n * (1 + note.count("\n")) for n in range(len(rows) - 1)]


def test_long_ids_that_differ_late(tmp_path):
    ids = [f"corpus/part-one/{number:012}" for number in range(60)]
    rows = [["sent_id", "word", "ner"], *([name, "a", "O"] for name in ids for _ in range(3))]
    assert read(write(tmp_path / "a", sheet(rows))).ids == ids


@pytest.mark.parametrize("block", [9, 2**20])
@pytest.mark.parametrize(
    ("content", "ids", "fields"),
    [
        (
            "id,word,pos,tag,genre\na,Ann,N,B-X,news\na,ran,V,O,\nb,Go,V,O,web\nb,on,P,O,web\n",
            ["a", "b"],
            [{"id": "a", "genre": "news"}, {"id": "b", "genre": "web"}],
        ),
        (
            "# sent_id = a 1\n# genre = news\n# text = Ann\nAnn B-X\n\n# sent_id = b\nGo O\n",
            ["a 1", "b"],
            [{"sent_id": "a 1", "genre": "news"}, {"sent_id": "b"}],
        ),
        ("# id 1a\tdomain=en\nAnn _ _ B-X\n\nGo _ _ O\n", ["1a", None], [{"domain": "en"}, None]),
        ("1\tAnn\tB-X\n2\tran\tO\n1\tGo\tO\n2\ton\tO\n", None, None),
        (
            "id,genre,text,tags\n7,news,Ann ran,B-X O\n3,,Go on,O O\n",
            ["7", "3"],
            [{"id": "7", "genre": "news"}, {"id": "3"}],
        ),
    ],
)
def test_ids_and_fields(tmp_path, monkeypatch, block, content, ids, fields):
    monkeypatch.setattr(text, "_BLOCK_BYTES", block)
    corpus = read(write(tmp_path / "a", content), keeps_fields=True)
    assert (len(corpus), corpus.ids, corpus.fields) == (2, ids, fields)
    assert read(tmp_path / "a").fields is None


def numbered(ids):
    return sheet([["sentence_id", "token", "tag"], *([name, "a", "O"] for name in ids)])


def test_a_sentence_id_that_returns(cli):
    for ids in ("010101", "11223322"):
        assert "--sentence-column" in cli("data", "stats", write("a", numbered(ids)), status=2).err
    joined = cli("data", "stats", write("a", numbered("1122") * 2), "--json")
    assert joined.json["sentences"] == 4
    assert "line 7: the sentence id '1' returns" in joined.err
    rows = [
        ["doc_id", "sentence_id", "token", "tag"],
        *([d, s, "a", "O"] for d in "xy" for s in "56"),
    ]
    assert read(write("a", sheet(rows))).ids == ["x:5", "x:6", "y:5", "y:6"]


@pytest.mark.parametrize("delimiter", [",", "\t"])
@pytest.mark.parametrize("printed", [str, json.dumps, lambda row: str(np.array(row))])
def test_lists_in_cells(tmp_path, printed, delimiter):
    words, ids = ["Zoë", "it's", '"', "a\u200bb"] * 20, [1, 0, 0, 0] * 20
    rows = [["id", "tokens", "ner_tags"], *([n, printed(words), printed(ids)] for n in range(3))]
    path = write(tmp_path / "a", sheet(rows, delimiter=delimiter))
    corpus = read(path, labels=((0, "O"), (1, "B-X")))
    assert (corpus.tokens(), len(corpus.spans)) == ([words] * 3, 60)


def test_a_space_after_each_separator(tmp_path):
    path = write(tmp_path / "a", 'sid, token, tag\n1, "a,b", B-X\n1, """", O\n')
    assert read(path).tokens() == [["a,b", '"']]


def test_long_cells(cli):
    def with_cell(size):
        rows = [["text", "tags"], ["Ann, " + "ran " * size, "B-X " + "O " * size]]
        return write("a", sheet(rows))

    assert cli("data", "stats", with_cell(50_000), "--json").json["tokens"] == 50_001
    assert "1 MiB" in cli("data", "stats", with_cell(300_000), status=2).err
    rows = [["sid", "token", "tag", "note"], [1, "Ann", "B-X", "a,\n" * 70_000], [1, "b", "O", ""]]
    assert cli("data", "stats", write("a", sheet(rows)), "--json").json["tokens"] == 2


def test_a_quote_that_is_a_token_must_be_quoted(cli):
    write("a", 'sid,token,tag\n1,Ann,B-X\n1,",O\n1,Bo,B-X\n1,",O\n')
    assert "line 3 is not valid CSV" in cli("data", "stats", "a", status=2).err
    write("a", 'token\ttag\nAnn\tB-X\n"\tO\nBo\tB-X\n"\tO\n""\tO\n')
    assert read("a").tokens() == [["Ann", '"', "Bo", '"', '""']]


def test_the_format_is_shown_and_can_be_named(cli):
    write("a", "1,000 B-X\n2,5,B-Y O\n")
    assert (
        cli("data", "stats", "a", "--input-format", "CoNLL", "--json").json["format"] == "columns"
    )
    assert "csv" in cli("data", "stats", write("b", numbered("11"))).out
    assert (
        "Did you mean 'conllu'"
        in cli("data", "stats", "a", "--input-format", "conlu", status=2).err
    )
    write("c", '{"tokens": ["a", "a"], "tags": ["B-X", "O"]}')
    assert cli("score", "b", "c", "--input-format", "csv", "--json").counts == (0, 1, 0)


SPAN_ROWS = [
    ["id", "text", "spans"],
    ["1", "label", "[]"],
    ["2", "Ana Li, of Porto", '[[0, 6, "PER"], [11, 16, "LOC"]]'],
]


@pytest.mark.parametrize(
    "content",
    [
        "My model's export\n\n" + sheet(SPAN_ROWS),
        "sep=;\n" + sheet(SPAN_ROWS, delimiter=";"),
        sheet([["id", "export 7"], ["date", "Monday"], [], *SPAN_ROWS]),
        sheet([["record", "", "annotation"], *SPAN_ROWS]),
        'id, text, spans\n1, label, []\n2, "Ana Li, of Porto", "[[0, 6, ""PER""], [11, 16, ""LOC""]]"\n',
    ],
    ids=["title", "separator line", "metadata", "two header rows", "spaces after commas"],
)
def test_a_sheet_of_spans_is_read_from_its_header(tmp_path, content):
    corpus = read(write(tmp_path / "spans.csv", content))
    assert corpus.texts == ["label", "Ana Li, of Porto"]
    assert [sentence.spans for sentence in corpus.sentences()] == [
        [],
        [(0, 2, "PER"), (4, 5, "LOC")],
    ]


@pytest.mark.parametrize("line", [2, 4])
def test_an_empty_cell_of_spans_is_refused_with_its_line(tmp_path, line):
    rows = [*SPAN_ROWS[: line - 1], ["3", "Not yet read", ""], *SPAN_ROWS[line - 1 :]]
    with pytest.raises(InputError, match=f"line {line} has no 'spans'.*an empty list"):
        read(write(tmp_path / "spans.csv", sheet(rows)))
