"""XML with one text, marks in the text, brackets, ragged tags, and a sentence per line."""

import gzip
from pathlib import Path

import pytest
from support import layout_samples as samples
from support.samples import json_lines, read_json_lines, write

PREDICTIONS = [
    {"text": samples.SENTENCES[0], "spans": [[0, 10, "PER"], [24, 29, "LOC"]]},
    {"text": samples.SENTENCES[1], "spans": []},
]
SAVED = {
    "plain": str.encode,
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "no-last-line-end": lambda text: text.rstrip("\n").encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.fixture
def mentions(cli):
    """The words and the type of each mention in a file."""

    def read(content, *options):
        cli("data", "convert", write("data", content), "out.jsonl", "--overwrite", *options)
        return [
            (" ".join(row["tokens"][span["start"] : span["end"]]), span["label"])
            for row in read_json_lines("out.jsonl")
            for span in row["spans"]
        ]

    return read


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", samples.SAMPLES)
def test_each_layout_however_it_is_saved(cli, name, saved):
    expected, content = samples.SAMPLES[name]
    write("g", SAVED[saved](content)), write("p.jsonl", json_lines(PREDICTIONS))
    found = cli("data", "stats", "g", "--json").json
    assert (found["format"], found["sentences"], found["tokens"]) == (expected, 2, 8)
    outcome = cli("score", "g", "p.jsonl", "--json")
    assert outcome.counts == (1, 1, 2)
    assert "warning" not in outcome.err


@pytest.mark.parametrize("name", samples.SAMPLES)
def test_each_layout_as_predictions(cli, name):
    write("p", samples.SAMPLES[name][1]), write("g.jsonl", json_lines(PREDICTIONS))
    assert cli("score", "g.jsonl", "p", "--json").counts == (1, 2, 1)


@pytest.fixture(scope="module")
def new_cas():
    cassis = pytest.importorskip("cassis")
    types = cassis.load_dkpro_core_typesystem()
    custom = types.create_type("webanno.custom.Finding")
    for feature in ("kind", "note"):
        types.create_feature(custom, feature, "uima.cas.String")

    def new(*annotations):
        cas = cassis.Cas(types, sofa_string="🎉🎉 Nela met\nOrrin & Ida")
        for layer, begin, end, features in annotations:
            cas.add(types.get_type(layer)(begin=begin, end=end, **features))
        return cas

    return new


ENTITY = "de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity"
TOKEN = "de.tudarmstadt.ukp.dkpro.core.api.segmentation.type.Token"
FINDING = "webanno.custom.Finding"


@pytest.mark.parametrize("export", ["to_xmi", "to_json"])
def test_uima_as_cassis_writes_it(cli, mentions, new_cas, export):
    def written(*annotations):
        return getattr(new_cas((TOKEN, 3, 7, {}), *annotations), export)()

    entities = [
        (ENTITY, 3, 7, {"value": "PER", "identifier": "Q1"}),
        (ENTITY, 12, 23, {"value": "GROUP"}),
        (ENTITY.replace("NamedEntity", "Person"), 20, 23, {}),
    ]
    expected = [("Nela", "PER"), ("Orrin & Ida", "GROUP"), ("Ida", "Person")]
    assert mentions(written(*entities)) == expected
    assert mentions(written()) == []

    finding = (FINDING, 8, 11, {"kind": "ACT"})
    assert mentions(written(finding)) == [("met", "ACT")]
    assert "its layer Finding.kind is read" in cli("data", "stats", "data").err
    assert mentions(written(*entities, finding), "--tag-column", "Finding") == [("met", "ACT")]
    assert "Finding.kind is annotated too" in cli("data", "stats", "data").err
    write("data", written((FINDING, 8, 11, {"kind": "ACT", "note": "unsure"})))
    assert "Finding.kind, Finding.note" in cli("data", "stats", "data", status=2).err


def test_xml_1_1_may_hold_control_characters(mentions):
    content = samples.XMI.replace('"1.0"', '"1.1"').replace("flew to", "flew&#12;to")
    assert mentions(content) == samples.MENTIONS


def test_text_and_tags(cli, mentions):
    assert mentions(samples.TEXT_AND_TAGS, "--tag-column", "element")[0] == ("Nela Varga", "NAME")
    gapped = samples.TEXT_AND_TAGS.replace('19~29" text="Port', '0~4,24~29" text="Nela ...')
    mentions(gapped)
    assert read_json_lines("out.jsonl")[0]["spans"][1]["fragments"] == [[0, 1], [5, 6]]
    write("data", samples.TEXT_AND_TAGS.replace("30~35", "-1~-1"))
    assert "1 tag without a place" in cli("data", "stats", "data").err


def test_offsets_that_counted_the_line_ends_of_windows(cli):
    content = samples.TEXT_AND_TAGS.replace("30~35", "31~36").replace("\n", "\r\n")
    outcome = cli("score", write("g", content), write("p", samples.TEXT_AND_TAGS), "--json")
    assert outcome.counts == (3, 0, 0)


@pytest.mark.parametrize(("annotation", "counts"), [("PER", (1, 0, 2)), ("Token", (0, 0, 3))])
def test_gate_holds_both_sides(cli, annotation, counts):
    answer = f'<Annotation Id="9" Type="{annotation}" StartNode="0" EndNode="10"/>'
    end = "</GateDocument>"
    write("both", samples.GATE.replace(end, f"<AnnotationSet>{answer}</AnnotationSet>{end}"))
    assert cli("score", "both", "--json").counts == counts
    assert cli("score", write("g", samples.GATE), "both", "--json").counts == counts


def test_gate_with_one_set_is_not_scored_against_itself(cli):
    assert "holds one annotation" in cli("score", write("g", samples.GATE), status=2).err


def test_nested_marks_in_the_text(mentions):
    content = '<ENAMEX TYPE="ORG">A&amp;B of <ENAMEX TYPE=LOC>Quill</ENAMEX></ENAMEX> at <TIMEX\n TYPE="TIME">noon</TIMEX>'
    assert mentions(content) == [("A & B of Quill", "ORG"), ("Quill", "LOC"), ("noon", "TIME")]


def test_nested_brackets(mentions):
    content = "1 Quill (ORG(LOC*)\n2 # *\n3 Bank *)\n"
    assert mentions(content) == [("Quill", "LOC"), ("Quill # Bank", "ORG")]


def test_ragged_tags(mentions):
    expected = [("Bank of Quill", "ORG"), ("Quill", "LOC"), ("Orrin", "PER")]
    assert mentions(samples.RAGGED) == expected
    same_type = "#Bank\tB-ORG\nof\tI-ORG\nQuill\tB-ORG I-ORG\nMills\tI-ORG I-ORG\n"
    assert mentions(same_type) == [("#Bank of Quill Mills", "ORG"), ("Quill Mills", "ORG")]


@pytest.mark.parametrize("row", ["Elm I-ORG B-LOC", "Elm\tI-ORG B-LOC", "Elm\tI-ORG\tB-LOC"])
def test_ragged_tags_that_begin_late_are_refused_with_the_option(cli, row):
    flat = "Al B-PER\nran O\n\n" * 5000 + "Bank B-ORG\n"
    write("data", flat.replace(" ", row[3]) + row)
    assert "--input-format ragged" in cli("score", "data", "data", status=2).err
    outcome = cli("score", "data", "data", "--input-format", "ragged", "--json")
    assert outcome.counts == (5002, 0, 0)


def test_a_ragged_mention_ends_with_its_sentence(cli, mentions):
    with_fault = "a O\nb B-X B-Y\n\nc I-X\nd O\ne B-X\n"
    assert mentions(with_fault) == [("b", "X"), ("b", "Y"), ("c", "X"), ("e", "X")]
    assert "data, line 4" in cli("data", "stats", "data").err


def test_a_token_may_hold_the_separator(mentions):
    assert mentions("1/2/B-NUM //O #/O\n") == [("1/2", "NUM")]
    assert mentions("a|b|X|B-Y ||X|O c|X|O d|X|O e|X|O\n") == [("a|b", "Y")]


def test_the_intent_of_atis_is_a_field(cli):
    write("g", samples.ATIS)
    assert "tell" in cli("score", "g", "g", "--by", "intent").out


@pytest.mark.parametrize(
    "content",
    [
        "Nela NNP (TOP(S(NP*) B-PER\nsang VBD (VP*))) O\n",
        "a/O B-X\nb/O O\n",
        "[Quill](LOC) B-LOC\nsang O\n",
        "token,start,end,label\nNela,0,4,B-PER\nsang,5,9,O\n",
        "Nela|B-PER\nsang|O\n",
    ],
)
def test_columns_stay_columns(cli, content):
    found = cli("data", "stats", write("g", content), "--json").json
    assert (found["format"] in ("columns", "csv"), found["mentions"]) == (True, 1)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (samples.BRACKETS.replace("Varga\t*)", "Varga\t*"), "line 1: the mention of 'PER' is not"),
        (samples.BRACKETS.replace("(LOC*", "*"), "line 6: '*)' closes no mention"),
        (samples.BRACKETS.replace("sang\t*", "sang"), "line 9"),
        (samples.SLASHES.replace("sang/O", "sang"), "line 2: 'sang' is not a token with its tag"),
        (samples.ATIS.replace(" O tell", " tell"), "line 2 has 2 tokens but 1 tag"),
        (samples.ENAMEX.replace("Orrin</ENAMEX>", "Orrin"), "line 3: a mention is never closed"),
        (samples.XMI.replace('end="35"', 'end="99"'), "annotation 4: the span from 30 to 99"),
        (samples.XMI[:-20], "not valid XML"),
        (samples.GATE.replace('<Node id="35"/>', ""), "annotation 3 starts or ends at a node"),
        (samples.TEXT_AND_TAGS.replace("19~29", "19~25"), "tag 2"),
    ],
    ids=range(10),
)
def test_a_fault_is_named_with_its_place(cli, content, message):
    assert message in cli("data", "stats", write("g", content), status=2).err


@pytest.mark.parametrize("name", ["xmi", "gate", "text-and-tags"])
def test_xml_may_define_no_entities(cli, name):
    expected, content = samples.SAMPLES[name]
    write("g", content.replace("?>", '?><!DOCTYPE a [<!ENTITY b "c">]>', 1))
    assert "XML entities" in cli("data", "stats", "g", "--input-format", expected, status=2).err


def test_brat_warns_of_triggers(cli):
    write("g/a.txt", "ZOR1 raises QIL2")
    Path("g/a.ann").write_text(
        "T1\tGene 0 4\tZOR1\nT2\tRise 5 11\traises\nE1\tRise:T2\nE2\tRise:T2\n"
    )
    assert "1 event trigger, " in (heard := cli("data", "stats", "g").err)
    assert "--exclude-types Rise" in heard
