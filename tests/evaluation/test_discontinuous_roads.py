"""Discontinuous mentions on their way through files, runs and datasets."""

import json
import re
from pathlib import Path

import pyarrow
import pytest
from support.samples import write

import spanscore
from spanscore import Span, SpanscoreWarning
from spanscore.systems.predictor import Predictor

pytestmark = pytest.mark.usefixtures("cli")  # for its empty folder

TEXT = "muscle pain and fatigue"
TOKENS = TEXT.split()
GAPPED = {"fragments": [[0, 1], [3, 4]], "label": "ADR"}
IN_CHARACTERS = {"fragments": [[0, 6], [16, 23]], "label": "ADR", "text": "muscle ... fatigue"}
RECORDS = {
    "tokens": {"tokens": TOKENS, "spans": [{"start": 0, "end": 2, "label": "ADR"}, GAPPED]},
    "text": {"text": TEXT, "spans": [{"start": 0, "end": 11, "label": "ADR"}, IN_CHARACTERS]},
}


def counts(result):
    micro = getattr(result, "scores", result).micro
    return micro.tp, micro.fp, micro.fn


@pytest.fixture(params=["tokens", "text", "brat"])
def gold(request, cli):
    if request.param in RECORDS:
        return write("gold.jsonl", json.dumps(RECORDS[request.param]))
    write("gold/a.txt", TEXT)
    write("gold/a.ann", "T1\tADR 0 11\tmuscle pain\nT2\tADR 0 6;16 23\tmuscle fatigue\n")
    return "gold"


@pytest.mark.parametrize("kind", RECORDS)
def test_files_are_scored_on_sets_unless_gaps_are_covered(gold, kind):
    end = 4 if kind == "tokens" else len(TEXT)
    hull = {**RECORDS[kind], "spans": [{"start": 0, "end": end, "label": "ADR"}]}
    same, hulls = write("same.jsonl", json.dumps(RECORDS[kind])), write("h.jsonl", json.dumps(hull))
    assert counts(spanscore.score_files(gold, same)) == (2, 0, 0)
    assert counts(spanscore.score_files(gold, hulls)) == (0, 1, 2)
    covered = spanscore.score_files(gold, hulls, cover_gaps=True)
    assert (counts(covered), covered.scores.discontinuous) == ((1, 0, 1), {})


@pytest.mark.parametrize("suffix", ["jsonl", "json", "parquet"])
def test_converted_files_keep_the_fragments(cli, gold, suffix):
    cli("data", "convert", gold, f"copy.{suffix}")
    result = cli("score", f"copy.{suffix}", gold, "--json")
    assert (result.counts, result.json["discontinuous"]["mentions"]["micro"]["tp"]) == (
        (2, 0, 0),
        1,
    )
    assert "discontinuous" in cli("data", "convert", gold, "copy.conll", status=2).err


W2NER = {"sentence": TOKENS, "ner": [{"index": [0, 3], "type": "ADR"}]}
BIGBIO = {
    "id": "0",
    "document_id": "a",
    "passages": [{"id": "1", "type": "abstract", "text": [TEXT], "offsets": [[0, 23]]}],
    "entities": [
        {"id": "2", "type": "ADR", "text": ["muscle", "fatigue"], "offsets": [[0, 6], [16, 23]]}
    ],
}


@pytest.mark.parametrize("record", [W2NER, BIGBIO], ids=["w2ner", "bigbio"])
def test_other_tools_records_have_fragments(cli, gold, record):
    predicted = write("predicted.json", json.dumps([record]))
    assert cli("score", gold, predicted, "--json").counts == (1, 0, 1)


def test_a_prediction_that_cuts_tokens_shares_only_its_characters():
    gold = write("gold.jsonl", json.dumps({"text": TEXT, "spans": [[0, 6, "ADR"]]}))
    cutting = {"fragments": [[0, 2], [4, 6], [12, 14]], "label": "ADR"}  # shares 4 of 8
    predicted = write("predicted.jsonl", json.dumps({"text": TEXT, "spans": [cutting]}))
    spanscore.run(lambda texts: [[cutting]], gold, offsets="characters", out="run")
    for source in (predicted, "run"):
        for share, expected in ((0.5, (1, 0, 0)), (0.51, (0, 1, 1))):
            reading = {} if source == "run" else {"prediction_offsets": "characters"}
            run = spanscore.score_files(gold, source, match="overlap", min_overlap=share, **reading)
            assert counts(run) == expected, (source, share)


@pytest.mark.parametrize(
    ("span", "options"), [(GAPPED, {}), (IN_CHARACTERS, {"offsets": "characters"})]
)
def test_a_function_predicts_fragments_and_its_folder_keeps_them(gold, span, options):
    run = spanscore.run(lambda rows: [[{**span, "score": 0.7}]], gold, out="run", **options)
    stored = spanscore.score_files(gold, "run/predictions.jsonl")
    for result in (run, spanscore.load_run("run"), spanscore.score_files(gold, "run"), stored):
        assert counts(result) == (1, 0, 1)
        assert counts(result.scores.discontinuous["mentions"]) == (1, 0, 0)
        assert result.scores.signature == run.scores.signature
    assert counts(spanscore.load_run("run", threshold=0.8)) == (0, 0, 2)
    assert run.intervals().main is not None


def test_covering_the_gaps_holds_for_a_system_too(gold):
    def system(rows):
        return [[GAPPED]]

    spanscore.run(system, gold, out="whole")
    spanscore.run(system, gold, out="covered", cover_gaps=True)
    for run in (
        spanscore.load_run("covered"),
        spanscore.score_files(gold, "whole", cover_gaps=True),
    ):
        assert (counts(run), run.scores.discontinuous) == ((1, 0, 1), {})


def test_a_frame_and_a_state_keep_the_views():
    spans = [[{"start": 0, "end": 4, **GAPPED}], [{"start": 0, "end": 1, "label": "ADR"}]]
    frame = pyarrow.table({"gold": spans, "predicted": [spans[0], spans[0]]})
    for data in (frame, frame.to_pandas()):
        scores = spanscore.score_frame(data, references="gold", predictions="predicted")
        for result in (scores, spanscore.Scores.from_state(scores.to_state())):
            assert counts(result) == (1, 1, 1)
            assert counts(result.discontinuous["mentions"]) == (1, 1, 0)
            assert counts(result.discontinuous["sentences"]) == (1, 0, 0)


def test_a_tagger_hears_what_is_out_of_its_reach(gold):
    with pytest.warns(SpanscoreWarning, match="1 of 2 references are discontinuous"):
        run = spanscore.run(lambda rows: [["B-ADR", "I-ADR", "O", "B-ADR"]], gold)
    assert counts(run) == (1, 1, 1)


@pytest.mark.hf
def test_so_does_a_system_whose_spans_have_no_gaps(gold, monkeypatch):
    from spanscore.systems.gliner import Gliner

    monkeypatch.setattr(Predictor, "lacks_gaps", Gliner.lacks_gaps)
    with pytest.warns(SpanscoreWarning, match="1 of 2 references are discontinuous"):
        spanscore.run(lambda rows: [[(0, 2, "ADR")]], gold, out="run")
    with pytest.warns(SpanscoreWarning, match="1 of 2 references are discontinuous"):
        assert counts(spanscore.load_run("run")) == (1, 0, 1)


@pytest.mark.parametrize("change", ["lower", "typos", "names"])
def test_a_changed_copy_keeps_gaps_and_nesting(gold, cli, change):
    cli("data", "transform", gold, "copy", "--transform", change)
    copy = json.loads(Path("copy/train.jsonl").read_text())
    assert [span.get("fragments") for span in copy["spans"]] == [None, GAPPED["fragments"]]
    as_tags = cli("data", "transform", gold, "tags", "--transform", change, "--to", "conll")
    assert "IOB2 tags had to" in as_tags.err


def test_the_audit_shows_a_gap(gold, cli):
    gapless = write(
        "gapless.jsonl", json.dumps({"tokens": TOKENS, "spans": [[0, 2, "ADR"], [0, 4, "ADR"]]})
    )
    assert "muscle … fatigue (ADR)" in cli("audit", gold, gapless).out


def test_fragments_skip_the_ignored_positions():
    gold = write("gold.jsonl", json.dumps({"tokens": TOKENS, "tags": ["B-ADR", "X", "X", "I-ADR"]}))
    predicted = write("predicted.jsonl", json.dumps({"tokens": TOKENS, "spans": [GAPPED]}))
    assert counts(spanscore.score_files(gold, predicted, ignore="X")) == (1, 0, 0)


@pytest.mark.hf
def test_a_loaded_dataset_keeps_the_fragments(gold):
    data = spanscore.load_dataset(str(gold))
    wanted = GAPPED if "tokens" in data.features else IN_CHARACTERS
    assert data[0]["spans"][1]["fragments"] == wanted["fragments"]
    predictions = [[Span(0, wanted["fragments"][1][1], "ADR", fragments=wanted["fragments"])]]
    result = spanscore.load_metric("mention_f1").compute(
        references=data["spans"], predictions=predictions
    )
    assert (result["overall_recall"], result["discontinuous_mentions_f1"]) == (0.5, 1)
    assert counts(spanscore.run(lambda rows: [[GAPPED]], data)) == (1, 0, 1)


@pytest.mark.parametrize(
    ("flatten", "expected"),
    [
        (lambda edges: [(min(edges), max(edges))], (1574, 175, 175)),
        (lambda edges: zip(edges[::2], edges[1::2], strict=True), (1574, 329, 175)),
    ],
    ids=["hulls", "fragments"],
)
def test_what_flattening_costs_on_craft(cli, data_root, flatten, expected):
    for path in (data_root / "craft-cl").glob("*.ann"):
        fields = (
            line.split("\t")[1].split(" ", 1) for line in path.read_text("utf-8").splitlines()
        )
        lines = [
            f"T1\t{label} {start} {end}\n"
            for label, places in fields
            for start, end in flatten(list(map(int, re.findall("[0-9]+", places))))
        ]
        write(f"flat/{path.name}", "".join(lines))
    result = cli("score", data_root / "craft-cl", "flat", "--json")
    assert result.counts == expected
    assert result.json["discontinuous"]["mentions"]["micro"]["fn"] == 175


def test_the_command_and_the_report_show_the_views(cli, gold):
    assert cli("data", "stats", gold, "--json").json["discontinuous"] == 1
    cli("data", "convert", gold, "copy.jsonl")
    cli("report", gold, "copy.jsonl", "--out", "report.html")
    assert "those mentions alone" in Path("report.html").read_text("utf-8")
