import io
import shutil
import tarfile

import pytest
from support.ace_documents import (
    ENGLISH,
    ENGLISH_ID,
    ENGLISH_MENTIONS,
    plain,
    write_corpus,
    write_document,
)
from support.samples import read_json_lines, write

import spanscore

OUTERMOST = [
    ("Ilse Brandt", "PER", "NAM"),
    ("The head of Moss & Fern Inc . of Vaduz", "PER", "NOM"),
    ("She", "PER", "PRO"),
    ("the Swiss - born staff", "PER", "NOM"),
    ("Yahoo ! Labs", "ORG", "NAM"),
    ("Lisbon", "GPE", "NAM"),
]
NESTED = [
    ("Moss & Fern Inc . of Vaduz", "ORG", "NAM"),
    ("Vaduz", "GPE", "NAM"),
    ("Swiss", "GPE", "NAM"),
]


@pytest.fixture
def read(cli, tmp_path):
    write_corpus(tmp_path / "ldc")

    def run(*flags, name="ace2005", folder="ldc", partition="none"):
        outcome = cli(
            "data",
            "convert",
            name,
            "out.jsonl",
            "--overwrite",
            "--data-dir",
            folder,
            "--partition",
            partition,
            *flags,
        )
        rows = read_json_lines("out.jsonl")
        found = [
            (" ".join(r["tokens"][s["start"] : s["end"]]), s["label"], s["kind"])
            for r in rows
            for s in r["spans"]
        ]
        return found, [" ".join(row["tokens"]) for row in rows], outcome.err

    return run


def test_every_trap(read):
    mentions, sentences, report = read()
    assert mentions == OUTERMOST
    assert sentences == [
        "Ilse Brandt",
        "R & D news",
        "The head of Moss & Fern Inc . of Vaduz resigned .",
        "She thanked the Swiss - born staff .",
        "Yahoo ! Labs stayed .",
        "Lisbon voted .",
    ]
    assert "1 mention outside" in report
    assert "1 mention on the same span" in report


def test_selections(read):
    mentions, sentences, report = read("--mentions", "all")
    assert (sorted(mentions), sentences) == (sorted(OUTERMOST + NESTED), read()[1])
    assert "shifted 1 mention" in report
    heads = [text for text, _, _ in read("--boundary", "head")[0]]
    assert heads == [
        "Ilse Brandt",
        "head",
        "Moss & Fern Inc .",
        "Vaduz",
        "She",
        "Swiss",
        "staff",
        "Yahoo ! Labs",
        "Lisbon",
    ]
    assert read("--kinds", "NOM,PRO")[0] == OUTERMOST[1:4]


def test_chinese_and_arabic(read, cli):
    mentions, sentences, _ = read(name="ace2005/chinese")
    assert (mentions[0][0], sentences) == ("王 小 明", ["王 小 明 去 了 北 京 。", "天 气 好 。"])
    assert read(name="ace2005/arabic")[1] == ["وصل كتاب هم وب القاهرة مطر ."]
    assert (
        "no standard split"
        in cli("data", "stats", "ace2005/arabic", "--data-dir", "ldc", status=2).err
    )


def test_a_byte_order_mark_and_windows_line_ends(read, tmp_path):
    for path in (tmp_path / "ldc").rglob("*.*"):
        path.write_bytes(path.read_text("utf-8").replace("\n", "\r\n").encode("utf-8-sig"))
    assert read()[0] == OUTERMOST


@pytest.mark.parametrize("kind", ["gztar", "zip"])
def test_archives(read, cli, tmp_path, kind):
    archive = tmp_path / shutil.make_archive("copy/LDC2006T06", kind, "ldc")
    assert read(folder=archive)[0] == read(folder="copy")[0] == OUTERMOST
    archive.write_bytes(archive.read_bytes()[:-30])
    assert "cut short" in cli("data", "stats", "ace2005", "--data-dir", archive, status=2).err


def test_partitions(read, cli):
    write("ldc/ace2005-splits/lu-roth/test.txt", f"un/adj/{ENGLISH_ID}\nbc/adj/ABSENT.1\n")
    mentions, _, report = read(partition="lu-roth")
    assert (mentions, "lacks 1 of the 2 documents" in report) == (OUTERMOST, True)
    write("own/dev", f"{ENGLISH_ID}\n")
    assert read("--split", "dev", partition="own")[0] == OUTERMOST
    data = ["ace2005", "out.jsonl", "--data-dir", "ldc", "--partition", "none"]
    result = cli("score", *data, "--mentions", "all", "--errors", "--json").json
    assert (result["micro"]["fn"], result["also"]) == (3, {"token_f1": 1})
    assert result["errors"]["slices"]["kind"]["NAM"]["recall"] == 3 / 6


def test_errors(read, cli, tmp_path):
    def refusal(folder="ldc"):
        return cli(
            "data", "stats", "ace2005", "--data-dir", folder, "--partition", "none", status=2
        ).err

    assert "LDC2006T06" in cli("data", "stats", "ace2005", status=2).err
    misplaced = [(*ENGLISH_MENTIONS[1][:4], 40)]
    path = write_document(tmp_path / "ldc", "English/un/timex2norm", ENGLISH_ID, ENGLISH, misplaced)
    assert f"{ENGLISH_ID}, mention E0-1" in refusal()
    path.write_text(
        '<!DOCTYPE a [<!ENTITY x "y">]><source_file><document>&x;</document></source_file>'
    )
    assert "entities" in refusal()
    with tarfile.open("escaping.tgz", "w:gz") as archive:
        archive.addfile(tarfile.TarInfo("../English/un/timex2norm/a.sgm"), io.BytesIO())
    assert "outside its folder" in refusal("escaping.tgz")


def test_an_unclosed_post_date_ends_with_its_line(read, tmp_path):
    sgm = plain("<POST>\n<POSTDATE> 2005 \nOslo is big.\n</POST>")
    write_document(
        tmp_path / "one", "English/un/timex2norm", "A", sgm, [("GPE", "NAM", "Oslo", "Oslo", 0)]
    )
    assert read(folder="one")[:2] == ([("Oslo", "GPE", "NAM")], ["Oslo is big ."])


def test_models_get_chinese_unwrapped_with_the_spaces_of_latin_words(tmp_path):
    def tagger(texts):
        assert texts == ["访问New York。"]
        return [[(2, 10, "GPE")]]

    mentions = [("GPE", "NAM", "New\nYork", "York", 0)]
    write_document(tmp_path, "Chinese/bn/adj", "A", plain("访\n问 New\nYork。"), mentions)
    run = spanscore.run(
        tagger,
        "ace2005/chinese",
        data_dir=tmp_path,
        partition="none",
        offsets="characters",
        types=["GPE"],
    )
    assert run.scores.f1 == 1
