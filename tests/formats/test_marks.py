"""A file is read by its marks, and one without any is refused as what it is."""

import csv
import io

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from support.samples import write

from spanscore.annotation.corpus import Corpus
from spanscore.formats import text
from spanscore.formats.files import read_file


@pytest.mark.parametrize(
    ("content", "says"),
    [
        ('<?xml version="1.0"?>\n<corpus>\n<s> O </s>\n</corpus>\n', "XML with the root <corpus>"),
        ("<!DOCTYPE html>\n<html>\n<b>Al</b> O\n</html>\n", "XML with the root <html>"),
        ("We met <PER>Al</PER> today\nIt was <DAY>Monday</DAY>\n", "inline markup"),
        ("{'text': 'Al ran', 'label': [(0, 2, 'X')]}\n", "printed Python"),
        ("version: 2\nexamples:\n  - text: Al ran\n", "YAML"),
        ("T1\tPER 0 2\tAl\nT2\tPER 3 5\tBo\n", "brat"),
        ("It was a dark night.\nRain fell on the town.\n", "no known format"),
        ("text,label\nWhat a fine film,positive\nA dull one,negative\n", "no column of tags"),
        ("d1\t10-12\tAl\nd2\t30-32\tBo\n", "no column of tags"),
        ('{"a": {"b": 1}}\n{"a": {"b": 2}}\n', "Its shape is '{a: {b: number}}'"),
    ],
)
def test_what_is_not_read_is_named(cli, content, says):
    assert says in cli("score", write("file", content), "file", status=2).err


@pytest.mark.parametrize("header", ["Wort\tm_ner", "surface\tgold_2", "w\tNER\tM_NER"])
def test_a_header_is_never_a_mention(cli, header):
    more = "\tO" * (header.count("\t") - 1)
    write("g", f"{header}\nAl\tB-PER{more}\nran\tO{more}\n")
    stats = cli("data", "stats", "g", "--json").json
    assert (stats["tokens"], stats["mentions"]) == (2, 1)


def test_a_text_that_looks_like_tags_does_not_change_the_format(cli):
    write("g.csv", 'text,spans\n"Al sang, O O sole mio","[[0, 2, ""PER""]]"\n')
    stats = cli("data", "stats", "g.csv", "--json").json
    assert (stats["format"], stats["mentions"]) == ("span-csv", 1)


CELLS = st.sampled_from(["a", "a\tb", "a\nb", 'a"\n\n"b', '"', '"a"', "a b"])


@given(
    rows=st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=5),
    block=st.sampled_from([7, 2**20]),
)
@example(rows=[("a", "a\nb"), ("a", '"')], block=2**20)
@example(rows=[('"a"', "a\nb")], block=2**20)
def test_quoted_tabs_and_line_breaks(tmp_path_factory, rows, block):
    buffer = io.StringIO()
    cells = [("token", "tag", "note"), *((token, "B-X", note) for token, note in rows)]
    csv.writer(buffer, delimiter="\t").writerows(cells)
    path = write(tmp_path_factory.getbasetemp() / "quoted.tsv", buffer.getvalue())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "_BLOCK_BYTES", block)
        assert Corpus.join(list(read_file(path))).tokens() == [[token for token, _ in rows]]


def test_a_quotation_mark_as_a_token_opens_no_cell(cli):
    content = '"\tO\nAl\tB-X\n"\tO\n\n# a comment\n"Bo\tB-X\n\n# another\nran"\tO\n'
    assert cli("data", "stats", write("g", content), "--json").json["tokens"] == 5
