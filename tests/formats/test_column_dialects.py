"""CoNLL-U, HIPE and WebAnno TSV 3."""

from pathlib import Path

import pytest
from support.samples import write

from spanscore.annotation.corpus import Corpus
from spanscore.formats.files import read_file
from spanscore.formats.reading import ReadOptions


def read(path, **options):
    return Corpus.join(list(read_file(Path(path), ReadOptions(**options))))


def mentions(corpus):
    return list(zip(corpus.mention_texts(), (s.label for s in corpus.spans.spans()), strict=True))


def treebank(*rows):
    return "".join(f"{n}\t{word}\t_\tX\t_\t_\t0\tdep\t_\t{misc}\n" for n, word, misc in rows) + "\n"


@pytest.mark.parametrize("key", ["name", "NER", "NE", "Mention"])
def test_what_the_conllu_package_writes(tmp_path, key):
    conllu = pytest.importorskip("conllu")
    rows = [
        (1, "#", None),
        (2, "Port Elm", {"SpaceAfter": "No", key: "B-LOC"}),
        ((3, "-", 4), "du", None),
        (3, "de", {key: "I-LOC", "Translit": "de"}),
        (4, "le", {key: "O"}),
        ((4, ".", 1), "gone", None),
        (5, "_", {key: "B-PER"}),
    ]
    blank = dict.fromkeys(conllu.parser.DEFAULT_FIELDS)
    tokens = [blank | {"id": n, "form": word, "misc": misc} for n, word, misc in rows]
    metadata = [{"newdoc id": "d", "sent_id": "a", "genre": "web"}, {"sent_id": "b"}]
    content = "".join(conllu.TokenList(tokens, comments).serialize() for comments in metadata)
    corpus = read(write(tmp_path / "a", content), keeps_fields=True)
    words = [[t["form"] for t in row if isinstance(t["id"], int)] for row in conllu.parse(content)]
    assert (corpus.tokens(), corpus.ids, corpus.documents) == (words, ["a", "b"], ["d", "d"])
    assert mentions(corpus) == [("Port Elm de", "LOC"), ("_", "PER")] * 2
    assert corpus.fields[0]["genre"] == "web"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (treebank(("1-2", "du", "ner=S-LOC"), (1, "de", "_"), (2, "le", "_")), [("de le", "LOC")]),
        (treebank((1, "Ann", "B-PER"), (2, "ran", "O")), [("Ann", "PER")]),
        (treebank((1, "Ann", "Chunk=B-NP\tB-PER"), (2, "ran", "Chunk=B-VP\tO")), [("Ann", "PER")]),
        (
            treebank((1, "Elm", "NE=ORG_1-LOC_2"), (2, "Bank", "NE=ORG_1"), (3, "Co", "NE=ORG_3")),
            [("Elm", "LOC"), ("Elm Bank", "ORG"), ("Co", "ORG")],
        ),
        ("# global.columns = ID FORM NE\n1\tAnn\tB-PER\n2\tran\t*\n", [("Ann", "PER")]),
    ],
)
def test_where_a_treebank_keeps_its_entities(tmp_path, content, expected):
    assert mentions(read(write(tmp_path / "a", content))) == expected


def test_a_treebank_with_no_key_or_several(cli):
    write("none", treebank((1, "Ann", "SpaceAfter=No")))
    assert "SpaceAfter" in cli("data", "stats", "none", status=2).err
    write("two", treebank((1, "Ann", "NE=B-PER|Fine=B-name")))
    assert "NE, Fine. NE is read" in cli("data", "stats", "two").err
    write("usual", treebank((1, "Ann", "NE=B-PER|NER=O|Gloss=the-B")))
    assert "NE, NER. Name one" in cli("data", "stats", "usual", status=2).err
    write("other", treebank((1, "Ann", "NE=B-PER|Fine=B-job")))
    assert cli("score", "two", "other", "--tag-column", "Fine", "--json").counts == (0, 1, 1)
    nothing = cli("score", "two", "none", "--tag-column", "NE", "--json")
    assert (nothing.counts, "warning" in nothing.err) == ((0, 0, 1), True)
    write("both", treebank((1, "Ann", "NER=B-PER|PredNER=O")))
    assert cli("score", "both", "--json").counts == (0, 0, 1)
    assert cli("score", "both", "both", "--json").counts == (0, 0, 1)


HIPE = """TOKEN NE-COARSE-LIT NE-FINE-LIT NE-NESTED MISC
#~hipe2022:document_id~=~d1
#~hipe2022:language~=~fr
Bank B-org B-org.com _ EndOfLine

#~segment_iiif_link~=~_
Elm I-org I-org.com _ _
# O O _ _
#1 B-loc B-loc.adm _ _
#~hipe2022:language~=~de
#~hipe2022:document_id~=~d2
Ulm I-loc I-loc.adm _ _
""".translate(str.maketrans(" ~", "\t "))


def test_hipe_documents_are_sequences(tmp_path):
    corpus = read(write(tmp_path / "a", HIPE), keeps_fields=True)
    assert (corpus.tokens(), corpus.ids) == ([["Bank", "Elm", "#", "#1"], ["Ulm"]], ["d1", "d2"])
    assert mentions(corpus) == [("Bank Elm", "org"), ("#1", "loc"), ("Ulm", "loc")]
    assert [fields["language"] for fields in corpus.fields] == ["fr", "de"]


@pytest.mark.parametrize("delimiter", "\t;")
def test_hipe_as_a_spreadsheet_saves_it(tmp_path, delimiter):
    rows = ((line.split("\t") + [""] * 4)[:5] for line in HIPE.splitlines())
    content = "".join(delimiter.join(f'"{c}"' * bool(c) for c in row) + "\n" for row in rows)
    saved, original = (
        read(write(tmp_path / "a", "Title\n" + content)),
        read(write(tmp_path / "b", HIPE)),
    )
    assert (saved.sentences(), saved.ids) == (original.sentences(), ["d1", "d2"])


def test_hipe_predictions(cli):
    write("gold", HIPE), write("upper", HIPE.replace("B-org\t", "b-ORG\t").replace("loc.adm", "X"))
    assert cli("score", "gold", "upper", "--json").counts == (3, 0, 0)
    assert cli("score", "gold", "upper", "--tag-column", "NE-FINE-LIT", "--json").counts == (
        1,
        2,
        2,
    )
    write("bare", "\n".join(line for line in HIPE.split("\n") if not line.startswith("# ")))
    assert cli("score", "gold", "bare", "--json").counts == (3, 0, 0)


def test_hipe_columns_that_are_not_annotated(cli):
    refusal = cli("data", "stats", write("a", HIPE), "--tag-column", "NE-NESTED", status=2).err
    assert "NE-COARSE-LIT, NE-FINE-LIT has mentions" in refusal
    outcome = cli("data", "stats", write("a", HIPE.replace("B-loc\t", "_\t")), "--json")
    assert (outcome.json["mentions"], "1 token of 5" in outcome.err) == (2, True)


NAMED = "#T_SP=de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity|identifier|value"
TAGGED = "#T_SP=de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS|PosValue"


def export(layers, body):
    rows = "".join(line.replace(" ", "\t") + "\t\n" for line in body.split("\n"))
    return "#FORMAT=WebAnno TSV 3.3\n" + "\n".join(layers) + "\n\n\n#Text=-\n" + rows


def test_webanno(tmp_path):
    body = r"""1-1 0-4 Bank NN *[1] ORG[1]
1-2 5-8 Elm NN *[1]|Q1[2] ORG[1]|LOC[2]
1-3 9-12 a\_b NN * A\|B\_C
1-4 13-16 Ann NN * PER
1-5 17-19 Bo NN * PER
1-6 20-27 🎉Ulmer NN _ _
1-6.1 22-25 Ulm _ * LOC
1-7 28-31 St. NN *[3] LOC[3]

2-1 32-35 Ive NN *[3] LOC[3]

3-1 36-39 End NN _ _"""
    corpus = read(write(tmp_path / "a", export([TAGGED, NAMED], body)))
    assert corpus.tokens() == [
        ["Bank", "Elm", "a_b", "Ann", "Bo", "🎉", "Ulm", "er", "St.", "Ive"],
        ["End"],
    ]
    assert mentions(corpus) == [
        ("Bank Elm", "ORG"),
        ("Elm", "LOC"),
        ("a_b", "A|B_C"),
        ("Ann", "PER"),
        ("Bo", "PER"),
        ("Ulm", "LOC"),
        ("St. Ive", "LOC"),
    ]


def test_webanno_predictions_need_not_cut_the_same_tokens(cli):
    write("gold", export([NAMED], "1-1 0-5 Ulmer _ _\n1-1.1 0-3 Ulm * LOC\n1-2 6-8 Bo * PER"))
    write("other", export([NAMED], "1-1 0-5 Ulmer * LOC\n1-2 6-8 Bo * PER"))
    assert cli("score", "gold", "other", "--json").counts == (1, 1, 1)


def test_webanno_layers_and_missing_values(cli):
    def stats(layers, body, *flags, status=0):
        return cli(
            "data", "stats", write("a", export(layers, body)), "--json", *flags, status=status
        )

    drug, dose = "#T_SP=webanno.custom.Drug|kind|note", "#T_SP=webanno.custom.Dose|"
    relation = "#T_RL=webanno.custom.Of|label|BT_webanno.custom.Drug"
    assert stats([drug, relation], "1-1 0-1 a pill * of 1-1").json["types"] == {"pill": 1}
    assert "Drug.kind, Dose" in stats([drug, dose], "1-1 0-1 a pill * *", status=2).err
    assert stats([drug, dose], "1-1 0-1 a pill * *", "--tag-column", "Dose").json["types"] == {
        "Dose": 1
    }
    assert "Drug.kind is annotated too" in stats([NAMED, drug], "1-1 0-1 a * PER pill *").err
    assert "no layer of named entities" in stats([TAGGED], "1-1 0-1 a NN").err
    untyped = stats([NAMED], "1-1 0-1 a * *")
    assert (untyped.json["mentions"], "no value for 1 mention" in untyped.err) == (1, True)
    joined = write("b", export([NAMED], "1-1 0-1 a *[1] X[1]") * 2)
    assert cli("data", "stats", joined, "--json").json["mentions"] == 2
