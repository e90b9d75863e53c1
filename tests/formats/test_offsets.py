"""Offsets that count something else are noticed, and tokenising agrees with a plain definition."""

import json
import re
import unicodedata
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.samples import json_lines, write

from spanscore.annotation.characters import tokenize
from spanscore.annotation.corpus import Corpus
from spanscore.formats.files import read_file
from spanscore.formats.reading import ReadOptions

TEXT = "🎉🎉 Zoë said:\r\n\r\nMira Oakes met\nOsmo at Port Elm today"
NAMES = {"Mira Oakes": "PER", "Osmo": "PER", "Port Elm": "LOC"}
LENGTHS = {
    "characters": len,
    "utf-16": lambda text: len(text.encode("utf-16-le")) // 2,
    "crlf-as-one": lambda text: len(text.replace("\r\n", "\n")),
    "lf-as-two": lambda text: len(re.sub("\r?\n", "\r\n", text)),
    "utf-16-crlf-as-one": lambda text: len(text.replace("\r\n", "\n").encode("utf-16-le")) // 2,
    "bytes": lambda text: len(text.encode()),
    "characters-inclusive": len,
}
OTHERS = list(LENGTHS)[1:]


def counted(count, text=TEXT):
    for name, label in NAMES.items():
        start = LENGTHS[count](text[: text.index(name)])
        yield start, start + len(name) - count.endswith("inclusive"), label, name


def text_for(count):
    return TEXT.replace("🎉🎉", "🎉🎉🎉") if "utf-16-crlf" in count else TEXT


def save(name, count, text, copy=None):
    keys = ["start", "end", "label", copy][: 4 if copy else 3]
    spans = [dict(zip(keys, span, strict=False)) for span in counted(count, text)]
    return write(name, json_lines([{"text": text, "spans": spans}] * 2))


@pytest.mark.parametrize("copy", ["text", "entity", "word"])
@pytest.mark.parametrize("count", OTHERS)
def test_a_copy_settles_the_count(cli, count, copy):
    save("a", count, text_for(count), copy), save("b", "characters", text_for(count))
    done = cli("score", "a", "b", "--json")
    assert done.counts == (6, 0, 0)
    assert f"--offsets {count} " in done.err


@pytest.mark.parametrize("count", OTHERS)
def test_word_edges_show_the_count_and_a_flag_reads_it(cli, count):
    save("a", count, text_for(count)), save("b", "characters", text_for(count))
    assert f"--prediction-offsets {count} " in cli("score", "b", "a", status=2).err
    done = cli("score", "b", "a", "--prediction-offsets", count, "--json")
    assert (done.counts, done.err) == ((6, 0, 0), "")


@pytest.mark.parametrize("count", OTHERS)
def test_brat(cli, count):
    text = text_for(count)
    lines = [f"T{s}\t{label} {s} {e}\t{name}\n" for s, e, label, name in counted(count, text)]
    write("a/d.ann", "".join(lines)), write("a/d.txt", text)
    spans = [span[:3] for span in counted("characters", text)]
    write("b", json.dumps({"text": text, "label": spans}))
    assert f"--offsets {count} " in cli("score", "a", "b").err
    done = cli("score", "a", "b", "--offsets", count, "--json")
    assert (done.counts, done.err) == ((3, 0, 0), "")


@pytest.mark.parametrize("copy", [{}, {"text": "Zoë"}])
def test_text_that_was_decomposed_after_it_was_annotated(cli, copy):
    span = {"start": 0, "end": 3, "label": "PER", **copy}
    write("a", json.dumps({"text": "Zoe\u0308 ran", "spans": [span]}))
    write("b", "Zoë B-PER\nran O\n")
    assert "--offsets composed" in cli("score", "a", "b").err
    assert cli("score", "a", "b", "--offsets", "composed", "--json").counts == (1, 0, 0)


def test_records_from_two_tools_are_each_read_by_their_copies(cli):
    parts = [save("a", count, TEXT, "text").read_bytes() for count in ("utf-16", "characters")]
    write("a", b"".join(parts)), write("b", save("b", "characters", TEXT).read_bytes() * 2)
    assert cli("score", "a", "b", "--json").counts == (12, 0, 0)


@pytest.mark.parametrize(
    ("text", "spans"),
    [
        ("서울에 부산은 대구가 있다", [(0, 2), (4, 6), (8, 10)]),
        ("米拉去了榆港看海 和 北京", [(0, 2), (4, 6), (11, 13)]),
        ("وباريس ولندن وروما", [(1, 6), (8, 12), (14, 18)]),
        ("ไปกรุงเทพวันนี้", [(2, 9)]),
        ("Annas Hund 🎉 sah Otto und Elm", [(0, 4), (17, 21), (26, 29)]),
        ("Mira saw Port Elm now", [(0, 5), (8, 17)]),
    ],
)
def test_legitimate_cuts_raise_no_doubt(cli, text, spans):
    write("a", json.dumps({"text": text, "label": [[*span, "X"] for span in spans]}))
    done = cli("score", "a", "a", "--json")
    assert (done.counts, done.err) == ((len(spans), 0, 0), "")


def test_a_copy_that_no_count_explains(cli):
    span = {"start": 0, "end": 4, "label": "X"}
    write("a", json.dumps({"text": "Mira met Osmo", "spans": [span | {"text": "Osmo"}]}))
    assert "says 'Osmo', but covers 'Mira'" in cli("data", "stats", "a", status=2).err
    write("a", json.dumps({"text": "Mira met Osmo", "spans": [span | {"word": "osmo"}]}))
    assert "says 'osmo', but covers 'Mira'" in cli("data", "stats", "a").err
    harmless = [{"word": "mi ##ra"}, {"word": "[UNK]"}, {"entity": "Q42"}]
    write("a", json.dumps({"text": "Míra met Osmo", "spans": [span | extra for extra in harmless]}))
    assert cli("data", "stats", "a").err == ""
    spans = [{"start": n, "end": n + 1, "label": "X", "text": "a"} for n in range(3)]
    write("a", json.dumps({"tokens": ["a", "a", "b"], "spans": spans}))
    assert "says 'a', but its tokens are 'b'" in cli("data", "stats", "a").err


def test_spans_that_mostly_cut_words_are_doubted(cli):
    write("a", json.dumps({"text": "Miranda sailed home", "label": [[1, 3, "X"], [9, 11, "X"]]}))
    assert "cut a word" in cli("data", "stats", "a").err
    assert cli("data", "stats", "a", "--offsets", "characters").err == ""


UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
TEXTS = st.text(
    st.sampled_from("ab1_ .\n\r\x1c\xa0é\u0301\u093f\u200d\u0e01\u0e31米、서🎉²")
    | st.characters(exclude_categories=["Cs"]),
    max_size=12,
)


def plain_tokens(text, breaks=()):
    words, after_mark = [], False
    for piece in re.finditer(rf"[{UNSPACED}]|[^\W{UNSPACED}]+|\S", text):
        first = piece[0][0]
        is_mark = first in "\u200c\u200d" or unicodedata.category(first)[0] == "M"
        if (
            words
            and piece.start() == words[-1][1]
            and (is_mark or (after_mark and first.isalnum()))
        ):
            words[-1][1] = piece.end()
        else:
            words.append(list(piece.span()))
        after_mark = is_mark
    return [
        token
        for start, end in words
        for token in pairwise(sorted({start, end, *(b for b in breaks if start < b < end)}))
    ]


@given(TEXTS, st.lists(st.integers(0, 12), max_size=3))
def test_tokens_follow_the_plain_definition(text, breaks):
    assert tokenize(text, breaks) == plain_tokens(text, breaks)


@given(texts=st.lists(TEXTS, min_size=2, max_size=4))
def test_a_chunk_is_cut_like_each_of_its_texts(tmp_path_factory, texts):
    texts = ["Al's", *texts]
    records = [{"text": text, "label": [[1, 2, "X"]] * (text == "Al's")} for text in texts]
    path = write(Path(tmp_path_factory.getbasetemp(), "chunk.jsonl"), json_lines(records))
    corpus = Corpus.join(list(read_file(path, ReadOptions(offsets="characters"))))
    expected = [[t[s:e] for s, e in plain_tokens(t, [1] * (t == "Al's"))] for t in texts]
    assert (corpus.tokens(), corpus.texts) == (expected, texts)
    assert corpus.spans.rows()[0] == [(1, 2, "X")]


@pytest.mark.parametrize(
    ("text", "name", "start", "end"),
    [
        ("👨‍👩‍👧 🇵🇹 Mira Oakes left", "Mira Oakes", 4, 14),
        ("मैं नीला से मिला", "नीला", 2, 4),  # मैं, a space, नी and ला
        ("a\r\nMira left", "Mira", 2, 6),
    ],
)
def test_graphemes(tmp_path, text, name, start, end):
    path = write(
        tmp_path / "a.jsonl", json_lines([{"text": text, "spans": [[start, end, "X"]]}] * 2)
    )
    corpus = Corpus.join(list(read_file(path, ReadOptions(offsets="graphemes"))))
    found = [text[span.start : span.end] for (span,) in corpus.in_characters(corpus.spans)]
    assert found == [name, name]
