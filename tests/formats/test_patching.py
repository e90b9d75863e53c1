"""A review goes back into the user's file, and every other byte stays."""

import gzip
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.samples import json_lines, read_json_lines, write

import spanscore

TEXT = "Nela Varga saw Port Quill"
# The first mention grows, the second changes its type, and a third is new.
REVIEW = {"sentence": 1, "text": TEXT, "label": [[0, 10, "PER"], [11, 14, "ACT"], [15, 25, "LOC"]]}


@pytest.fixture
def patch(cli):
    def run(name, content, *options, review=REVIEW, status=0):
        write(name, content), write("review.jsonl", json_lines([review]))
        arguments = "data", "patch", name, "review.jsonl", "--out", f"new-{name}", *options
        outcome = cli(*arguments, status=status)
        return outcome.err if status else Path(f"new-{name}").read_bytes()

    return run


def versions(marked):
    """The text before and after, where it has each change as «old→new»."""
    parts = [part.split("→") for part in marked.replace("»", "«").split("«")]
    return ["".join(part[side] for part in parts) for side in (0, -1)]


FILES = {
    "conll.txt": "-DOCSTART- -X- O\r\n\r\n# id = a\r\nIda  NNP  B-PER \r\n\r\n# id = b\r\n"
    "Nela  NNP  B-PER\r\nVarga  NNP  «O→I-PER»\r\nsaw  VBD  «O→B-ACT» \r\n"
    "Port  NNP  B-«ORG→LOC»\r\nQuill  NNP  I-«ORG→LOC»",
    "iob1.txt": "Ida\tI-PER\n\nNela\tI-PER\nVarga\t«O→I-PER»\nsaw\t«O→I-ACT»\n"
    "Port\tI-«ORG→LOC»\nQuill\tI-«ORG→LOC»\n",
    "bilou.txt": "Ida\tU-PER\n\nNela\t«U→B»-PER\nVarga\t«O→L-PER»\nsaw\t«O→U-ACT»\n"
    "Port\tB-«ORG→LOC»\nQuill\tL-«ORG→LOC»\n",
    "suffix.txt": "Ida PER_B\n\nNela PER_B\nVarga «O→PER_I»\nsaw «O→ACT_B»\n"
    "Port «ORG→LOC»_B\nQuill «ORG→LOC»_I\n",
    "plain.txt": "Ida PER\n\nNela PER\nVarga «O→PER»\nsaw «O→ACT»\nPort «ORG→LOC»\nQuill «ORG→LOC»\n",
    "both.tsv": "word\tpred\tgold\nIda\tB-PER\tB-PER\n\nNela\tB-PER\tB-PER\nVarga\tO\t«O→I-PER»\n"
    "saw\tO\t«O→B-ACT»\nPort\tB-ORG\tB-«ORG→LOC»\nQuill\tI-ORG\tI-«ORG→LOC»\n",
    "hipe.tsv": "TOKEN\tNE-COARSE-LIT\tMISC\n# document_id = a\nIda\tB-PER\t_\n# document_id = b\n"
    "Nela\tB-PER\t_\nVarga\t«O→I-PER»\t_\nsaw\t«O→B-ACT»\t_\nPort\tB-«ORG→LOC»\t_\n"
    "Quill\tI-«ORG→LOC»\t_\n",
    "sheet.csv": 'My export\nsentence_id;note;token;tag\n1;;Ida;"B-PER"\n2;"a;\nb";Nela;"B-PER"\n'
    '2;;Varga;"«O→I-PER»"\n2;"""";saw;«O→B-ACT»\n2;;Port;B-«ORG→LOC»\n2;;Quill;I-«ORG→LOC»\n',
    "lists.csv": "id,tokens,tags\n1,['Ida'],['B-PER']\n"
    "2,\"['Nela', 'Varga', 'saw', 'Port', 'Quill']\","
    "\"['B-PER', '«O→I-PER»', '«O→B-ACT»', 'B-«ORG→LOC»', 'I-«ORG→LOC»']\"\n",
    "spans.csv": "id,text,label,by\r\n1,Ida,\"[(0, 3, 'PER')]\",a\r\n"
    f"2,{TEXT},\"[(0, «4→10», 'PER'), «→(11, 14, 'ACT'), »(15, 25, '«ORG→LOC»')]\",b\r\n",
    "tags.jsonl": '{"tokens":["Ida"],"ner_tags":["B-PER"],"x":1.50}\n\n'
    '{ "note":"\\u00e9 \\"ner_tags\\": [", "tokens":["Nela","Varga","saw","Port","Quill"],'
    '"ner_tags":["B-PER","«O→I-PER»","«O→B-ACT»",  "B-«ORG→LOC»","I-«ORG→LOC»"],"x":1e3}\r\n',
    "spans.jsonl": '{"text": "Ida", "spans": [{"start": 0, "end": 3, "label": "PER"}]}\n'
    f'{{"text": "{TEXT}", "spans": [{{"start": 0, "end": «4→10», "label": "PER", '
    '"text": "Nela«→ Varga»", "by": 7}, «→{"start": 11, "end": 14, "label": "ACT", "text": "saw"}, »'
    '{"start": 15, "end": 25, "label": "«ORG→LOC»", "kb": "Q1"}], "meta": {"a": [1]}}\n',
    "inclusive.jsonl": '{"tokenized_text": ["Ida"], "ner": [[0, 0, "PER"]]}\n'
    '{"tokenized_text": ["Nela", "Varga", "saw", "Port", "Quill"], '
    '"ner": [[0, «0→1», "PER"], «→[2, 2, "ACT"], »[3, 4, "«ORG→LOC»"]]}\n',
    "prodigy.jsonl": '{"text": "Ida", "_input_hash": 1, "answer": "accept", "spans": '
    '[{"start": 0, "end": 3, "label": "PER"}]}\n'
    f'{{"text": "{TEXT}", "_input_hash": 2, "answer": "accept"«→, "spans": ['
    '{"start": 0, "end": 10, "label": "PER"}, {"start": 11, "end": 14, "label": "ACT"}, '
    '{"start": 15, "end": 25, "label": "LOC"}]»}\n',
    "pairs.json": f'[\n ["Ida", {{"entities": [[0, 3, "PER"]]}}],\n ["{TEXT}", {{"entities": [\n'
    '  [0, «4→10», "PER"],\n  «→[11, 14, "ACT"],\n  »[15, 25, "«ORG→LOC»"]\n ]}]\n]',
}


@pytest.mark.parametrize("name", FILES)
def test_only_the_mentions_change(patch, name):
    old, new = versions(FILES[name])
    assert patch(name, old).decode() == new


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_the_encoding_stays(patch, encoding):
    old, new = (text.replace("Ida", "Zoë").encode(encoding) for text in versions(FILES["iob1.txt"]))
    assert patch("a.txt", old, *["--encoding", encoding] * (encoding == "cp1252")) == new


def test_gzip(patch):
    old, new = (text.encode() for text in versions(FILES["iob1.txt"]))
    assert gzip.decompress(patch("a.txt.gz", gzip.compress(old))) == new


def test_ids_stay_ids(patch):
    old, new = versions(
        '{"tokens": ["Nela", "Varga", "saw", "Port", "Quill"], "ner_tags": [1, «0→2», «0→3», 4, 5]}'
    )
    labels = "O,B-PER,I-PER,B-ACT,B-LOC,I-LOC"
    assert patch("a.jsonl", old, "--labels", labels).decode() == new
    lacking = labels.replace("B-ACT", "B-X")
    assert "'B-ACT'. Add it to --labels" in patch("b.jsonl", old, "--labels", lacking, status=2)


def test_layers(patch):
    old, new = versions(
        "Nela\tB-PER\tO\tO\nVarga\tI-PER\t«O→B-FAM»\tO\nsaw\tO\tO\tO\n"
        "Port\tB-LOC\tO\tO\nQuill\tI-LOC\t«B-PER→O»\tO\n"
    )
    review = {"text": TEXT, "label": [[0, 10, "PER"], [5, 10, "FAM"], [15, 25, "LOC"]]}
    assert patch("a.tsv", old, review=review).decode() == new


def test_tags_beside_spans_are_corrected_too(patch):
    old, new = versions(
        '{"tokens": ["Ida", "left"], "spans": [[0, 1, "«LOC→PER»"]], "ner_tags": ["B-«LOC→PER»", "O"]}'
    )
    assert (
        patch("a.jsonl", old, review={"text": "Ida left", "label": [[0, 3, "PER"]]}) == new.encode()
    )


def test_offsets_count_what_they_counted(patch):
    old, new = versions('{"text": "🎉 Ida left", "label": [[3, 6, "PER"]«→, [7, 11, "ACT"]»]}')
    review = {"text": "🎉 Ida left", "label": [[3, 6, "PER"], [7, 11, "ACT"]]}
    assert patch("a.jsonl", old, "--offsets", "utf-16", review=review).decode() == new


def test_tokens_of_our_cutting_are_cut_again(cli, patch):
    write("raw.jsonl", '{"text": "서울에서 Ida", "label": [[5, 8, "PER"]]}')
    cli("data", "convert", "raw.jsonl", "cut.jsonl")
    review = {"text": "서울에서 Ida", "label": [[0, 2, "LOC"], [5, 8, "PER"]]}
    record = json.loads(patch("a.jsonl", Path("cut.jsonl").read_bytes(), review=review))
    assert record["tokens"] == ["서울", "에서", "Ida"]
    assert [list(span.values()) for span in record["spans"]] == [[0, 1, "LOC"], [2, 3, "PER"]]


ANNOTATION = (
    "T1\tPER 7 «11→17»\tNela«→ Varga»\r\nT7\t«ORG→LOC» 22 32\tPort Quill\r\n"
    "«T2\tPER 34 39\tOrrin\r\nR1\tSaw Arg1:T1 Arg2:T2\r\nA1\tSure R1\r\n→»"
    "R2\tIn Arg1:T1 Arg2:T7\r\nT3\t«X→Y» 34 39;45 49\tOrrin home\r\n#1\tAnnotatorNotes T1\tas T2"
    "«→\r\nT8\tACT 18 21\tsaw\r\n»"
)


def test_brat(cli):
    old, new = versions(ANNOTATION)
    kept = {
        "sub/a.txt": f"Ida\r\n  {TEXT}\r\nOrrin went home",
        "b.txt": "x",
        "b.ann": "",
        "annotation.conf": "[entities]",
    }
    for name, content in (kept | {"sub/a.ann": old}).items():
        write(f"br/{name}", content)
    write("r.jsonl", json_lines([REVIEW, {"text": "Orrin went home", "label": [[0, 15, "Y"]]}]))
    assert "A1, R1 referred to" in cli("data", "patch", "br", "r.jsonl", "--out", "new").err
    for name, content in (kept | {"sub/a.ann": new}).items():
        assert Path("new", name).read_bytes() == content.encode()
    cli("data", "patch", "br/sub/a.ann", "r.jsonl", "--out", "one.ann")
    assert Path("one.ann").read_bytes() == new.encode()
    assert Path("one.txt").read_bytes() == kept["sub/a.txt"].encode()
    for out in ("br", "br/new"):
        assert (
            "input"
            in cli("data", "patch", "br", "r.jsonl", "--out", out, "--overwrite", status=2).err
        )


def test_a_folder_of_columns(cli):
    old, new = versions(FILES["iob1.txt"])
    write("in/1.txt", "Bram I-PER"), write("in/2.txt", old), write("r.jsonl", json_lines([REVIEW]))
    cli("data", "patch", "in", "r.jsonl", "--out", "new")
    assert [path.read_text() for path in sorted(Path("new").iterdir())] == ["Bram I-PER", new]


def test_another_format_is_converted(cli):
    (
        write("a.txt", "Nela/B-PER Varga/O saw/O Port/O Quill/O"),
        write("r.jsonl", json_lines([REVIEW])),
    )
    assert (
        "End b.xml in" in cli("data", "patch", "a.txt", "r.jsonl", "--out", "b.xml", status=2).err
    )
    assert "not in the layout" in cli("data", "patch", "a.txt", "r.jsonl", "--out", "b.jsonl").err
    assert [span["label"] for span in read_json_lines("b.jsonl")[0]["spans"]] == [
        "PER",
        "ACT",
        "LOC",
    ]


def test_it_says_what_changed(cli):
    write("a.txt", versions(FILES["conll.txt"])[0])
    write("r.jsonl", json_lines([REVIEW, {"sentence": 0, "text": "Ida", "label": [[0, 3, "PER"]]}]))
    result = spanscore.data.patch("a.txt", "r.jsonl", out="b.txt")
    assert result.to_pandas().to_numpy().tolist() == [
        [1, "b", "Nela (PER)", "Nela Varga (PER)"],
        [1, "b", "", "saw (ACT)"],
        [1, "b", "Port Quill (ORG)", "Port Quill (LOC)"],
    ]
    assert "Changed 1 of 2 reviewed sentences." in str(result)
    printed = cli("data", "patch", "a.txt", "r.jsonl", "--out", "c.txt", "--json").json
    assert printed == result.to_dict()


def test_the_number_chooses_among_equal_sentences(patch):
    old, new = versions("Ida B-X\n\nIda B-«X→Y»\n\nIda B-X\n")
    review = {"sentence": 1, "text": "Ida", "label": [[0, 3, "Y"]]}
    assert patch("a.txt", old, review=review).decode() == new
    assert "3 times" in patch("b.txt", old, review=review | {"sentence": 5}, status=2)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"text": TEXT.replace("saw", "met")}, "no longer fits a.txt, whose sentence 1 is"),
        ({"label": [[0, 2, "PER"]]}, "'Ne' cuts a token"),
        ({"label": [[0, 10, "PER"], [5, 10, "FAM"]]}, "'Varga' overlaps another"),
    ],
)
def test_a_review_that_does_not_fit_writes_nothing(patch, changes, message):
    old = versions(FILES["iob1.txt"])[0]
    assert message in patch("a.txt", old, review=REVIEW | changes, status=2)
    assert not Path("new-a.txt").exists()


def test_neighbours_that_bare_tags_would_merge(patch):
    review = REVIEW | {"label": [[0, 4, "PER"], [5, 10, "PER"]]}
    assert "read back" in patch("a.txt", versions(FILES["plain.txt"])[0], review=review, status=2)


@pytest.mark.parametrize("tool", ["suspects.jsonl", "suspects.json"])
def test_audit_export_edit_patch_score(cli, tool):
    sentences = ["🎉 O\nIda B-LOC\nsang O\n", "Bram B-PER\nleft O\n"]
    write("gold.txt", "\n".join(sentences))
    write("model.txt", "\n".join(sentences).replace("B-LOC", "B-PER"))
    cli("audit", "gold.txt", "model.txt", "--top", 1, "--out", tool)
    Path(tool).write_text(Path(tool).read_text("utf-8").replace('"LOC"', '"PER"'), "utf-8")
    cli("data", "patch", "gold.txt", tool, "--out", "fixed.txt")
    assert Path("fixed.txt").read_bytes() == Path("model.txt").read_bytes()
    assert cli("score", "fixed.txt", "model.txt", "--json").counts == (2, 0, 0)


@settings(max_examples=30)
@given(
    st.lists(st.sampled_from(["", "A", "B"]), min_size=5, max_size=5),
    st.sampled_from(sorted(FILES.keys() - {"both.tsv"})),
)
@pytest.mark.filterwarnings("ignore")
def test_a_patch_and_its_reverse_give_the_mentions_back(tmp_path_factory, types, name):
    folder, words = (
        tmp_path_factory.mktemp("patch"),
        [(0, 4), (5, 10), (11, 14), (15, 19), (20, 25)],
    )
    labels = [
        [*word, kind + str(at)]
        for at, (word, kind) in enumerate(zip(words, types, strict=True))
        if kind
    ]
    old, new = versions(FILES[name])
    write(folder / name, old), write(folder / "r.jsonl", json_lines([REVIEW | {"label": labels}]))
    spanscore.data.patch(folder / name, folder / "r.jsonl", out=folder / f"1{name}")
    write(folder / "r.jsonl", json_lines([REVIEW]))
    spanscore.data.patch(folder / f"1{name}", folder / "r.jsonl", out=folder / f"2{name}")
    assert (
        spanscore.score_files(write(folder / f"3{name}", new), folder / f"2{name}").scores.f1 == 1
    )


def test_prodigy_s_token_numbers_move_with_a_span(patch):
    words = [(TEXT.index(word), word) for word in TEXT.split()]
    tokens = [{"text": word, "start": at, "end": at + len(word)} for at, word in words]
    span = {"start": 0, "end": 4, "token_start": 0, "token_end": 0, "label": "PER"}
    new = patch("d.jsonl", json_lines([{"text": TEXT, "tokens": tokens, "spans": [span]}]))
    numbers = [(span["token_start"], span["token_end"]) for span in json.loads(new)["spans"]]
    assert numbers == [(0, 1), (2, 2), (3, 4)]


@pytest.mark.parametrize("relations", [[], [{"head": 0, "tail": 0}]])
def test_relations_of_a_corrected_record_are_doubted(cli, relations):
    write("d.jsonl", json_lines([{"text": TEXT, "spans": [[0, 4, "PER"]], "relations": relations}]))
    outcome = cli(
        "data", "patch", "d.jsonl", write("r.jsonl", json_lines([REVIEW])), "--out", "n.jsonl"
    )
    assert ("The relations" in outcome.err) == bool(relations)


def test_a_type_that_the_data_lacks_is_doubted(cli):
    write("d.jsonl", json_lines([{"text": TEXT, "spans": [[0, 4, "PER"], [15, 25, "LOC"]]}]))
    review = write("r.jsonl", json_lines([REVIEW]))
    assert "adds 'ACT' to" in cli("data", "patch", "d.jsonl", review, "--out", "n.jsonl").err
