"""Tables with a row per mention, with their texts here, there or nowhere."""

import pyarrow.csv
import pyarrow.parquet
import pytest
from support.layout_samples import ROWS, SENTENCES, TEXT, TEXT_AND_TAGS
from support.samples import json_lines, read_json_lines, write

HEADER = "doc_id,start,end,text,label\n"
GOLD = HEADER + "a,0,10,Nela Varga,PER\nb,0,5,Orrin,PER\na,19,29,Port Quill,LOC\n"
PREDICTED = HEADER + "a,24,29,Quill,LOC\na,0,10,Nela Varga,PER\n"
COUNTS = (1, 1, 2)
RECORDS = [
    {"id": "b", "text": SENTENCES[1], "spans": [[0, 5, "PER"]]},
    {"id": "a", "text": SENTENCES[0], "spans": [[0, 10, "PER"], [19, 29, "LOC"]]},
]
COLUMNS = (
    "# id = a\nNela B-PER\nVarga I-PER\nflew O\nto O\nPort B-LOC\nQuill I-LOC\n\n"
    "# id = b\nOrrin B-PER\nsang O\n"
)


@pytest.fixture
def score(cli):
    def run(gold, predicted, *options, status=0):
        return cli(
            "score", write("g", gold), write("p", predicted), "--json", *options, status=status
        )

    return run


@pytest.mark.parametrize(
    "predicted",
    [
        PREDICTED,
        "File;Type;Begin Offset;End Offset\na;LOC;24.0;29.0\na;PER;0.0;10.0\n",
        'filename\tmark\tlabel\toff0\toff1\tspan\na\tT1\tLOC\t24\t29\t"Quill\na\tT2\tPER\t0\t10\tNela Varga\n',
        "document_id,entity_type,spans\na,LOC,24-29\na,PER,0-10\n",
        "note_id,offset,length,category\na,24,5,LOC\na,0,10,PER\n",
        "doc,start,end,label,pred_label\na,24,29,X,LOC\na,0,10,X,PER\n",
        "id,start,end,entity,type\na,24,29,Quill,LOC\na,0,10,Nela Varga,PER\n",
        '{"doc_id": "a", "start": 24, "end": 29, "label": "LOC"}\n'
        '{"doc_id": "a", "start": 0, "end": 10, "label": "PER"}\n',
    ],
    ids=range(8),
)
@pytest.mark.parametrize("gold", [GOLD, ROWS, json_lines(RECORDS)], ids=["bare", "texts", "json"])
def test_any_header_beside_any_references(score, gold, predicted):
    outcome = score(gold, predicted)
    assert outcome.counts == COUNTS
    assert "warning" not in outcome.err


def test_every_type_changed_scores_nothing(score):
    assert score(GOLD, GOLD.replace("PER", "X").replace("LOC", "Y")).counts == (0, 3, 3)


def test_no_predictions(score):
    assert score(GOLD, HEADER).counts == (0, 0, 3)


@pytest.mark.parametrize("gold", [GOLD, ROWS])
def test_a_text_that_only_the_predictions_name(score, gold):
    outcome = score(gold, PREDICTED + "c,0,3,Ida,PER\nc,5,9,Bram,PER\n")
    assert outcome.counts == (1, 3, 2)
    assert "counts as wrong: 2 mentions" in outcome.err


def test_references_that_list_every_text_lack_none(score):
    assert (
        "'c' is not one text" in score(json_lines(RECORDS), GOLD + "c,0,3,Ida,PER\n", status=2).err
    )


def test_a_row_without_a_mention_names_a_text(cli):
    write("g", ROWS + "c,Rain fell,,,,\n")
    assert cli("data", "stats", "g", "--json").json["sentences"] == 3


def test_beside_tokens(score):
    assert score(COLUMNS, "id,start,end,label\na,0,2,PER\na,5,6,LOC\n").counts == COUNTS
    inclusive = "id,start,end,label\na,0,1,PER\na,5,5,LOC\n"
    assert score(COLUMNS, inclusive, "--prediction-offsets", "inclusive").counts == COUNTS
    assert score(COLUMNS, PREDICTED).counts == COUNTS
    assert "6 tokens" in score(COLUMNS, "id,start,end,label\na,0,10,PER\na,24,29,X\n", status=2).err


def test_beside_brat(cli):
    write("g/d.txt", "\n" + TEXT), write("g/e.txt", "Ida left")
    write("g/d.ann", "T1\tPER 1 11\tNela Varga\nT2\tPER 31 36\tOrrin\n")
    write("g/e.ann", "T1\tPER 0 3\tIda\n")
    write("p.csv", HEADER + "d.txt,31,36,Orrin,PER\nd.txt,25,30,Quill,LOC\n")
    assert cli("score", "g", "p.csv", "--json").counts == COUNTS


def test_beside_xml(cli):
    write("g/a.xml", TEXT_AND_TAGS), write("g/b.xml", TEXT_AND_TAGS)
    write("p.csv", PREDICTED + "b,30,35,Orrin,PER\n")
    assert cli("score", "g", "p.csv", "--json").counts == (2, 1, 4)


@pytest.mark.parametrize("has_texts", [True, False])
def test_references_without_texts_beside_records(score, has_texts):
    records = [
        {"id": "c", "text": "Ida left", "spans": [[0, 3, "PER"]]},
        {"id": "a", "text": SENTENCES[0], "spans": [[0, 10, "PER"], [24, 29, "LOC"]]},
    ]
    kept = [{key: r[key] for key in r if has_texts or key != "text"} for r in records]
    assert score(GOLD, json_lines(kept)).counts == (1, 2, 2)


def test_references_without_texts_cannot_meet_tags(score):
    assert "g has no texts" in score(GOLD, COLUMNS, status=2).err


AWS = "File,Line,Begin Offset,End Offset,Type\n"


def test_lines_of_a_file(cli, score):
    predicted = AWS + "notes.txt,0,24,29,LOC\nnotes.txt,0,0,10,PER\n"
    assert score(json_lines(RECORDS[::-1]), predicted).counts == COUNTS
    gold = AWS + "notes.txt,2,0,5,PER\nnotes.txt,0,0,10,PER\nnotes.txt,0,19,29,LOC\n"
    assert score(gold, predicted).counts == COUNTS
    write("notes.txt", f"{SENTENCES[0]}\r\nRain fell\r\n{SENTENCES[1]}\r\n")
    outcome = score(gold, predicted + "notes.txt,1,0,4,PER\n", "--match", "overlap")
    assert outcome.counts == (2, 1, 1)
    assert "warning" not in outcome.err


def test_texts_in_files_beside_the_table(cli):
    write("texts/a.txt", SENTENCES[0]), write("b.txt", SENTENCES[1])
    assert cli("data", "stats", write("g.csv", GOLD), "--json").json["tokens"] == 8
    write("b.txt", "Ida sang")
    assert "line 3" in cli("data", "stats", "g.csv", status=2).err


def test_a_table_opens_no_file_elsewhere(cli):
    write("secret.txt", SENTENCES[0])
    write("tables/g.csv", HEADER + "../secret,0,10,Nela Varga,PER\n")
    assert cli("data", "stats", "tables/g.csv", "--json").json["tokens"] == 0


def test_fragments(cli, score):
    gold = 'doc_id,spans,type\na,"0-4,24-29",X\n'
    assert score(gold, "doc_id,spans,type\na,24-29;0-4,X\na,0-29,X\n").counts == (1, 1, 0)
    assert score(gold, "doc_id,spans,type\na,0-29,X\n", "--cover-gaps").counts == (1, 0, 0)
    write("a.txt", SENTENCES[0])
    cli("data", "convert", write("g", gold), "g.jsonl")
    assert read_json_lines("g.jsonl")[0]["spans"][0]["fragments"] == [[0, 1], [5, 6]]


def test_copies_show_an_inclusive_end(score):
    outcome = score(GOLD, HEADER + "a,24,28,Quill,LOC\na,0,9,Nela Varga,PER\n")
    assert (outcome.counts, "inclusive end" in outcome.err) == (COUNTS, True)


def test_confidences_and_fields(score):
    gold = "doc_id,start,end,label,ward\na,0,10,PER,east\nb,0,5,PER,west\n"
    predicted = "doc_id,start,end,label,score\na,0,10,PER,0.9\na,24,29,LOC,0.2\n"
    outcome = score(gold, predicted, "--threshold", 0.5, "--by", "ward")
    assert (outcome.counts, "west" in outcome.out) == ((1, 0, 1), True)


def test_annotators_are_not_mixed(score):
    both = "doc_id,start,end,label,annotator\na,0,10,PER,ann\na,0,4,PER,bo\n"
    assert "annotator:ann, annotator:bo" in score(both, PREDICTED, status=2).err
    assert score(both, PREDICTED, "--tag-column", "annotator:ann").counts == (1, 1, 0)


def test_columns_of_other_names(score):
    table = "doc,von,bis,art\na,0,10,PER\n"
    options = "--input-format", "mention-rows", "--span-fields", "von,bis,art"
    assert score(table, table, *options).counts == (1, 0, 0)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("a,x,4,Nela,PER", "line 5: 'start' is 'x'"),
        ("a,0,4,Nela,", "line 5 lacks a type"),
        (",0,4,Nela,PER", "line 5 has no 'doc_id'"),
        ("a,4,4,,PER", "line 5: the span from 4 to 4 is empty"),
        ("a,0,4,Nela, Varga,PER", "line 5 has 6 cells"),
    ],
)
def test_a_faulty_row(cli, row, message):
    assert message in cli("data", "stats", write("g", GOLD + row), status=2).err


@pytest.mark.parametrize(
    ("column", "kept", "withdrawn"), [("Status", "ok", "Rejected"), ("is_deleted", "f", "t")]
)
def test_a_withdrawn_row_is_no_mention_and_still_names_its_text(score, column, kept, withdrawn):
    gold = f"doc_id,start,end,label,{column}\na,0,10,PER,{kept}\nb,0,5,PER,{withdrawn}\n"
    outcome = score(gold, GOLD)
    assert (outcome.counts, "warning" in outcome.err) == ((1, 2, 0), False)


@pytest.mark.parametrize("gold", [GOLD, json_lines(RECORDS)])
def test_rows_in_parquet(cli, gold):
    rows = pyarrow.csv.read_csv(write("p.csv", PREDICTED))
    pyarrow.parquet.write_table(rows, "p.parquet")
    assert cli("score", write("g", gold), "p.parquet", "--json").counts == COUNTS


@pytest.mark.parametrize("name", ["part-", "week"])
def test_a_text_with_rows_in_two_files(cli, name):
    *first, last = GOLD.splitlines(keepends=True)
    write(f"g/{name}0.csv", "".join(first)), write(f"g/{name}1.csv", HEADER + last)
    outcome = cli("score", "g", write("p", GOLD), "--json")
    if name == "week":
        assert "join the tables" in " ".join(outcome.err.split())
    else:
        assert (outcome.counts, outcome.err) == ((3, 0, 0), "")
        assert cli("score", write("r", json_lines(RECORDS)), "g", "--json").counts == (3, 0, 0)


@pytest.mark.parametrize("name", ["encounter_id", "tweetId", "url", "article"])
@pytest.mark.parametrize("is_json", [False, True])
def test_any_id_tells_the_texts_apart(score, name, is_json):
    def table(*ids):
        rows = [{name: key, "start": 5 * at, "end": 5 * at + 3, "label": "X"} for at, key in ids]
        lines = [",".join(map(str, cells)) for cells in (rows[0], *map(dict.values, rows))]
        return json_lines(rows) if is_json else "\n".join(lines)

    gold, predicted = table((0, "a"), (1, "b"), (2, "b")), table((0, "b"), (1, "a"), (2, "b"))
    assert score(gold, predicted).counts == (1, 2, 2)


@pytest.mark.parametrize("name", ["section", "page", "patient_id"])
def test_a_second_column_that_may_name_the_text_is_doubted(score, name):
    header = f"doc_id,{name},start,end,label\n"
    gold, predicted = header + "a,1,0,3,X\na,2,5,8,X\n", header + "a,2,0,3,X\na,1,5,8,X\n"
    assert f"--id-field {name}" in " ".join(score(gold, predicted).err.split())
    assert score(gold, predicted, "--id-field", name).counts == (0, 2, 2)


def test_any_column_is_doubted_that_alone_tells_two_rows_apart(score):
    table = "doc_id,field,cui,start,end,label\na,title,C1,0,3,X\na,body,C2,{},9,X\n"
    assert "warning" not in score(table.format(5), table.format(5)).err
    twins = table.format(0).replace(",9,", ",3,")
    assert "differ in 'field'" in " ".join(score(twins, twins).err.split())


def test_a_text_with_as_many_words_as_its_mention_has_letters(score):
    header, rows = "text,start,end,label\n", ["Ann met Acme Bank,0,3,X\n", "Bob ran home,0,3,X\n"]
    assert score(header + "".join(rows), header + rows[0]).counts == (1, 0, 1)


@pytest.mark.parametrize("name", ["model", "coder"])
def test_the_rows_of_several_markers_are_not_pooled(score, name):
    predicted = f"doc_id,{name},start,end,label\na,one,0,10,PER\na,two,19,29,LOC\n"
    assert "annotator:one" in score(GOLD, predicted, status=2).err
    assert score(GOLD, predicted, "--prediction-column", "annotator:one").counts == (1, 0, 2)


def test_each_side_has_its_own_offsets(score):
    header = "doc_id,start,end,label,pred_start,pred_end,pred_label\n"
    predicted = header + "a,0,10,PER,0,10,PER\na,19,29,LOC,24,29,LOC\n"
    assert score(GOLD, predicted).counts == COUNTS


def test_one_table_with_both_sides(cli):
    write("t", "doc_id,start,end,gold_label,pred_label\na,0,3,X,X\na,5,8,X,\nb,0,3,,X\nb,5,8,X,Y\n")
    assert cli("score", "t", "--json").counts == (1, 2, 2)
    assert "holds one annotation" in cli("score", write("g", GOLD), status=2).err


@pytest.mark.parametrize(
    "predicted",
    [
        'doc_id,start,end,spans,label\na,0,23,"0-6,16-23",ADR\n',
        'doc_id,start,end,fragments,label\na,0,23,"[[0, 6], [16, 23]]",ADR\n',
    ],
)
def test_fragments_come_before_the_ends_around_them(score, predicted):
    gold = 'doc_id,spans,label\na,"0-6,16-23",ADR\na,0-23,OTHER\n'
    assert score(gold, predicted).counts == (1, 0, 1)


@pytest.mark.parametrize("ids", [("009", "9"), ("a.txt", "a")])
def test_an_id_as_a_sheet_or_a_script_leaves_it(score, ids):
    gold, predicted = (f"doc_id,start,end,label\n{name},0,3,X\n10,4,8,X\n" for name in ids)
    assert score(gold, predicted).counts == (2, 0, 0)


def test_rows_that_share_a_mention_s_id_stay_apart_and_are_doubted(score):
    table = "doc_id,mention_id,start,end,label\na,m1,0,6,X\na,m1,16,23,X\n"
    outcome = score(table, table)
    assert (outcome.counts, "share a 'mention_id'" in outcome.err) == ((2, 0, 0), True)


def test_a_link_to_a_knowledge_base_names_no_text(score):
    table = "start,end,label,gene_id\n0,5,GENE,{}\n9,13,GENE,{}\n"
    assert score(table.format(672, 7157), table.format(1, 2)).counts == (2, 0, 0)
    named = "doc_id,start,end,label,gene_id\na,0,5,GENE,1\na,9,13,GENE,2\n"
    assert "warning" not in score(named, named).err


def test_the_offsets_of_a_mention_s_words_are_no_fragments(score):
    predicted = 'doc_id,start,end,label,offsets\na,0,10,PER,"[(0, 4), (5, 10)]"\n'
    assert score(GOLD, predicted).counts == (1, 0, 2)


def test_an_id_under_which_the_offsets_start_again_names_the_text(score):
    table = "contract_id,start,end,label\na,0,3,{}\nb,0,3,{}\n"
    assert score(table.format("X", "Y"), table.format("Y", "X")).counts == (0, 2, 2)
