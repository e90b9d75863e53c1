import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
import transformers
from support.samples import (
    DEMO,
    GOLD,
    ROOT,
    TOKENS,
    columns,
    counts,
    read_json_lines,
    read_two_columns,
    spans_of,
    write,
)
from support.tiny_models import LABELS

import spanscore
from spanscore import InputError, SpanscoreWarning
from spanscore.runner import one_source as runner

pytestmark = pytest.mark.hf
DEMO_TOKENS, DEMO_TAGS = read_two_columns(DEMO / "test.txt")
ANSWERS = dict(zip(map(tuple, DEMO_TOKENS), DEMO_TAGS, strict=True))
MENTIONS = sum(len(spans_of(row)) for row in DEMO_TAGS)


def oracle(sentences):
    return [ANSWERS[tuple(tokens)] for tokens in sentences]


def test_a_run_folder_is_self_contained(cli, tiny_tagger):
    write(
        "data.txt",
        (DEMO / "test.txt").read_text().replace("-PER", "-person").replace("-LOC", "-Location"),
    )
    result = cli("run", tiny_tagger, "data.txt", "--json").json
    (folder,) = Path("runs").iterdir()
    shutil.move(folder, "moved")
    stored, rows = (
        json.loads(Path("moved/result.json").read_text()),
        read_json_lines("moved/predictions.jsonl"),
    )
    assert stored["run"]["type_mapping"] == {"LOC": "Location", "PER": "person"}
    assert rows[0].keys() >= {"id", "document", "tokens", "references", "spans", "unplaced", "tags"}
    spans = spanscore.score_spans(
        references=[r["references"] for r in rows], predictions=[r["spans"] for r in rows]
    )
    assert spans.to_dict()["per_type"] == result["per_type"] == stored["per_type"]
    for arguments in (["data.txt", "moved"], ["moved/predictions.jsonl"]):
        assert cli("score", *arguments, "--json").json["per_type"] == result["per_type"]
    Path("data.txt").unlink()
    assert cli("score", "moved", "--json").json == result
    assert cli("score", "moved", "--repair", "discard", "--json").counts[1] < result["micro"]["fp"]
    write("moved/predictions.jsonl", "".join(json.dumps(row) + "\n" for row in rows[:-1]))
    assert "cut short" in cli("score", "moved", status=2).err


def test_predictions_are_those_of_the_plain_model(tiny_tagger, tmp_path):
    model = transformers.AutoModelForTokenClassification.from_pretrained(tiny_tagger).eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_tagger)
    expected = []
    for tokens in DEMO_TOKENS:
        inputs = tokenizer(tokens, is_split_into_words=True, return_tensors="pt")
        best = model(**inputs).logits[0].argmax(-1)
        expected.append(
            [LABELS[best[inputs.word_ids().index(word)]] for word in range(len(tokens))]
        )
    pipeline = transformers.pipeline("token-classification", tiny_tagger)
    for number, system in enumerate([Path(tiny_tagger), model.train(), pipeline]):
        run = spanscore.run(system, "demo", out=tmp_path / str(number))
        assert [
            row["tags"] for row in read_json_lines(run.folder / "predictions.jsonl")
        ] == expected
    assert spanscore.run(model, "demo", dtype="bfloat16").record["model"]["dtype"] == "bfloat16"
    assert (model.training, model.dtype) == (True, torch.float32)


def test_types_that_one_side_lacks(tmp_path):
    path = write(tmp_path / "a", "a\tB-person\nb\tB-song\nc\tO\n")

    def model(sentences):
        return [["B-PER", "O", "B-MISC"]]

    with pytest.warns(SpanscoreWarning, match="only the model has MISC; only the data has song"):
        run = spanscore.run(model, path)
    assert (counts(run.scores), run.record["shared_types"]["value"]) == ((1, 1, 1), 1)
    assert "100.00 over the shared types" in str(run)
    with pytest.warns(SpanscoreWarning):
        assert counts(
            spanscore.run(model, path, prediction_map={"MISC": None, "PER": "PER"}).scores
        ) == (0, 1, 2)


def test_models_that_cannot_be_scored_are_refused(cli, tiny_tagger, tiny_encoder):
    shutil.copytree(tiny_tagger, "unnamed")
    config = json.loads(Path("unnamed/config.json").read_text())
    write(
        "unnamed/config.json",
        json.dumps(config | {"id2label": {i: f"LABEL_{i}" for i in range(9)}, "label2id": None}),
    )
    assert "--labels" in cli("run", "unnamed", "demo", status=2).err
    assert (
        cli("run", "unnamed", "demo", "--labels", ",".join(LABELS), "--json").counts
        == cli("run", tiny_tagger, "demo", "--json").counts
    )
    assert "random" in cli("run", tiny_encoder, "demo", "--labels", "O,B-PER", status=2).err
    assert "does not exist" in cli("run", "./absent", "demo", status=2).err
    assert "--shots does not apply" in cli("run", tiny_tagger, "demo", "--shots", 2, status=2).err
    write("unnamed/own.py", "open('ran', 'w')")
    write(
        "unnamed/config.json",
        json.dumps(config | {"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}),
    )
    assert "--trust-remote-code" in cli("run", "unnamed", "demo", status=2).err
    assert not Path("ran").exists()


def test_a_run_is_not_overwritten_without_the_flag(cli, tiny_tagger):
    cli("run", tiny_tagger, "demo", "--out", "run", "--limit", 9)
    assert "--overwrite" in cli("run", tiny_tagger, "demo", "--out", "run", status=2).err
    assert len(read_json_lines("run/predictions.jsonl")) == 9
    assert "the first 9 sentences" in cli("score", "demo", "run").err
    cli("run", tiny_tagger, "demo", "--out", "run", "--overwrite")
    assert len(read_json_lines("run/predictions.jsonl")) == 60


def test_an_interrupted_run_resumes(tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "_CHUNK_SENTENCES", 25)
    asked = []

    def model(sentences):
        asked.append(len(sentences))
        if len(asked) == 2:
            raise KeyboardInterrupt
        return oracle(sentences)

    with pytest.raises(KeyboardInterrupt):
        spanscore.run(model, "demo", out=tmp_path)
    with (tmp_path / "incomplete.jsonl").open("a") as journal:
        journal.write('{"index": 25, "tags": ["O", ')
    with pytest.raises(InputError, match="incomplete"):
        spanscore.load_run(tmp_path)
    with pytest.raises(InputError, match="unfinished run with another model"):
        spanscore.run(oracle, "demo", out=tmp_path)
    run = spanscore.run(model, "demo", out=tmp_path)
    assert (asked, counts(run.scores)) == ([25, 25, 25, 10], (MENTIONS, 0, 0))
    assert spanscore.load_run(tmp_path).scores == run.scores
    assert not list(tmp_path.glob("incomplete*"))


def test_several_datasets_get_a_subfolder_each(cli, tiny_tagger):
    write("a/x.txt", columns(TOKENS, GOLD))
    first = cli("run", tiny_tagger, "demo", "a/x.txt", "--out", "run", "--json").out
    assert [json.loads(line)["dataset"] for line in first.splitlines()] == ["demo", "a/x.txt"]
    shutil.rmtree("run/a-x.txt")
    again = cli("run", tiny_tagger, "demo", "a/x.txt", "--out", "run", "--json")
    assert "already finished" in again.err
    (kept, before), (kept_again, after) = (
        map(json.loads, o.splitlines()) for o in (first, again.out)
    )
    assert (kept_again, after | {"cost": None}) == (kept, before | {"cost": None})


def test_functions_with_token_or_character_offsets(tmp_path):
    def in_tokens(sentences):
        return list(map(spans_of, oracle(sentences)))

    assert counts(spanscore.run(in_tokens, "demo").scores) == (MENTIONS, 0, 0)

    def in_characters(texts):
        assert texts == ["Parisian Rome ."]
        return [[(0, 5, "A"), (0, 4, "A"), {"start": 8, "end": 13, "label": "B"}]]

    data = [{"tokens": ["Parisian", "Rome", "."], "tags": ["B-A", "B-B", "O"]}]
    run = spanscore.run(
        in_characters, data, offsets="characters", out=tmp_path, prediction_map={"B": "B"}
    )
    assert counts(run.scores) == counts(spanscore.load_run(tmp_path).scores) == (1, 2, 1)
    assert len(read_json_lines(tmp_path / "predictions.jsonl")[0]["unplaced"]) == 2
    assert run.errors().kinds["spurious"] == 1


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda rows: rows[1:], "59 results"),
        (lambda rows: [["O"]] * 60, "1 tag for"),
        (lambda rows: [[(0, 99, "A")]] * 60, "offsets="),
    ],
)
def test_bad_functions(function, message):
    with pytest.raises(InputError, match=message):
        spanscore.run(function, "demo")


def test_the_script_runs_a_real_model(tmp_path):
    command = [
        sys.executable,
        ROOT / "scripts/run_ner.py",
        "dslim/bert-base-NER",
        "demo",
        "--json",
        "--cross-check",
    ]
    result = json.loads(subprocess.check_output(command, cwd=tmp_path))
    assert result["cross_check"]["agrees"]
    assert result["micro"]["f1"] > 0.75


def test_a_real_model_gives_the_independent_predictions(real_data, tmp_path):
    run = spanscore.run("dslim/bert-base-NER", "crossner/conll2003", limit=150, out=tmp_path)
    expected = read_two_columns(real_data / "predictions/bert-base-NER.conll2003.test.txt")[1][:150]
    names = run.record["type_mapping"]
    rows = read_json_lines(tmp_path / "predictions.jsonl")
    assert [[tag[:2] + names.get(tag[2:], "") for tag in row["tags"]] for row in rows] == expected


def test_an_interrupted_overwrite_never_lends_its_old_score(tmp_path):
    def stop(sentences):
        raise KeyboardInterrupt

    spanscore.run(oracle, "demo", out=tmp_path)
    with pytest.raises(KeyboardInterrupt):
        spanscore.run(stop, "demo", out=tmp_path, overwrite=True)
    with pytest.raises(InputError, match="already holds a run"):
        spanscore.run(lambda rows: [[]] * len(rows), "demo", out=tmp_path)
    with pytest.warns(SpanscoreWarning, match="the earlier run"):
        assert spanscore.load_run(tmp_path).scores.f1 == 1


def test_finished_datasets_are_kept_only_for_the_same_inputs(tmp_path):
    files = [write(tmp_path / name, (DEMO / "test.txt").read_text()) for name in "abc"]
    spanscore.run(oracle, files[:2], out=tmp_path / "run")
    with pytest.raises(InputError, match="already holds a run"):
        spanscore.run(oracle, files, out=tmp_path / "run", exclude_types=["LOC"])
    write(files[0], files[0].read_text().replace("-PER", "-ORG"))
    with pytest.raises(InputError, match="already holds a run"):
        spanscore.run(oracle, files, out=tmp_path / "run")


def test_overwriting_forgets_what_a_function_gave_before(tmp_path):
    def answering(tag):
        return lambda rows: [[tag] * len(row) for row in rows]

    with pytest.raises(InputError, match="'0'"):
        spanscore.run(answering("0"), "demo", out=tmp_path, types=["LOC"])
    with pytest.warns(SpanscoreWarning, match="only the data"):
        run = spanscore.run(answering("O"), "demo", out=tmp_path, overwrite=True)
    assert counts(run.scores) == (0, 0, MENTIONS)


def test_aliases_reach_the_types_that_are_scored():
    data = [{"tokens": ["Ann", "Oslo"], "tags": ["B-Artist", "B-HumanSettlement"]}]
    run = spanscore.run(
        lambda rows: [["B-person", "B-location"]], data, taxonomy="multiconer2", level="coarse"
    )
    assert run.scores.f1 == 1


def test_a_function_gets_the_raw_text_where_the_data_has_one(tmp_path):
    text, spans = "O'Neil  left AT&T.", [(0, 6, "PER"), (13, 17, "ORG")]
    write(tmp_path / "a.txt", f"\n{text}\n")
    write(tmp_path / "a.ann", "T1\tPER 1 7\tO'Neil\nT2\tORG 14 18\tAT&T\n")
    for data in ([{"text": text, "label": list(map(list, spans))}], tmp_path):
        run = spanscore.run(lambda texts: [spans * (texts == [text])], data, offsets="characters")
        assert run.scores.f1 == 1


@pytest.mark.filterwarnings("ignore:.*only the data has")
def test_rows_whose_tags_were_edited_apart_from_their_spans():
    rows = spanscore.load_dataset("demo", split="test")
    rows = rows.map(lambda row: {"ner_tags": [0] * len(row["tokens"])})
    with pytest.warns(spanscore.SpanscoreWarning, match="row 0: 'spans' and 'ner_tags'"):
        spanscore.run(lambda batch: [[]] * len(batch), rows)
    with pytest.warns(spanscore.SpanscoreWarning, match="Neither side has a mention"):
        run = spanscore.run(lambda batch: [[]] * len(batch), rows, tag_column="ner_tags")
    assert run.scores.micro.fn == 0


@pytest.mark.filterwarnings("ignore:.*only the data has")
def test_rows_do_not_lose_their_official_score_silently(real_data):
    rows = spanscore.load_dataset("klue-ner", split="validation")
    with pytest.warns(spanscore.SpanscoreWarning, match="protocol='klue-ner'"):
        spanscore.run(lambda batch: [[]] * len(batch), rows, limit=5)
    run = spanscore.run(lambda batch: [[]] * len(batch), rows, limit=5, protocol="klue-ner")
    assert run.scores.main.name == "macro_f1"


def test_runs_of_several_models_are_never_pooled(cli):
    def other(sentences):
        return oracle(sentences)

    files = [write(name, (DEMO / "test.txt").read_text()) for name in "abcd"]
    spanscore.run(oracle, files[:2], out="run")
    assert "all 2" in cli("score", "run").out
    with pytest.warns(SpanscoreWarning, match="also holds other runs"):
        spanscore.run(other, files[2:], out="run")
    assert "All datasets" not in cli("score", "run").out
    assert "one model" in cli("score", "run", "--format", "model-index", status=2).err
    with pytest.raises(InputError, match="several models"):
        spanscore.load_run("run")
