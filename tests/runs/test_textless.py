"""With no_text, no token of the data is in any output. Every token here has "zq" in it."""

import json
import re
import warnings
from pathlib import Path

import pytest
from support.samples import json_lines, write

import spanscore
from spanscore.errors import quoted, without_quotes

pytestmark = pytest.mark.filterwarnings("ignore::spanscore.SpanscoreWarning")

TEXTS = [f"Zqann{n} Zqholm zqmet{n} O'Zqneil zqin Zqville{n}" for n in range(12)]
ANALYSES = ["--errors", "--redaction", "--intervals", "--conventions", "--by", "patient"]
FORMATS = ["table", "json", "markdown", "latex", "csv"]


def span(text, words, label, **more):
    start = text.index(words)
    return {"start": start, "end": start + len(words), "label": label, **more}


def gold_record(number, text):
    name = " ".join(text.split()[:2])
    spans = [span(text, name, "PER"), span(text, text.split()[-1], "LOC")]
    return {"id": f"zqid{number}", "text": text, "spans": spans, "patient": name}


def masks(texts):
    return [
        [span(text, "Zqholm", "PER", score=0.9), span(text, "Zqneil", "LOC", score=0.4)]
        for text in texts
    ]


def has_text(output):
    without_digests = re.sub(r"[A-Za-z0-9+/=]{40,}", "", output)
    return "zq" in without_digests.lower()


@pytest.fixture
def outputs(cli):
    """Gives everything that a command writes, with the text and without it."""
    records = [gold_record(*numbered) for numbered in enumerate(TEXTS)]
    write("gold.jsonl", json_lines(records))
    predicted = [{**r, "spans": row} for r, row in zip(records, masks(TEXTS), strict=True)]
    write("masks.jsonl", json_lines(predicted))
    answer = json.dumps([{"text": "Zqholm", "type": "PER"}, {"text": "Zqabsent", "type": "LOC"}])
    answers = [
        {"id": r["id"], "output": a} for r, a in zip(records, [answer, "zqno"] * 6, strict=True)
    ]
    write("answers.jsonl", json_lines(answers))
    tokens, place = ["Zqann", "Zqholm"], {"start": 0, "end": 1, "label": "PER"}
    copies = [*["Zqann"] * 9, "Zqother"]
    write(
        "miscopied.jsonl",
        json_lines({"tokens": tokens, "spans": [place | {"text": copy}]} for copy in copies),
    )
    write("tags.conll", "Zqann B-PER\nZqholm I-PER\n")
    write("other.conll", "Zqann B-PER\nZqother I-PER\n")
    write("swapped.conll", "Zqann B-PER\nB-PER Zqholm\n")
    write("keys.jsonl", json_lines([{"Zqann": "Zqholm", "Zqville": 1}]))

    def run(*arguments):
        for hiding in ([], ["--no-text"]):
            Path("report.html").unlink(missing_ok=True)
            outcome = cli(*arguments, *hiding, status=(0, 2, 3))
            page = "".join(path.read_text("utf-8") for path in Path().glob("report.html"))
            yield outcome.status, outcome.out + outcome.err + page

    return run


@pytest.mark.parametrize(
    ("status", "command"),
    [
        *((0, f"score gold.jsonl masks.jsonl {' '.join(ANALYSES)} --format {n}") for n in FORMATS),
        (0, "score gold.jsonl masks.jsonl --errors --match strings --calibration"),
        (0, "score gold.jsonl answers.jsonl --errors --match strings --json"),
        (3, "score gold.jsonl masks.jsonl --by patient --require each-slice.f1>0"),
        (0, "score gold.jsonl masks.jsonl --by id"),
        (0, "score miscopied.jsonl miscopied.jsonl --json"),
        (2, "score tags.conll other.conll"),
        (2, "score tags.conll swapped.conll"),
        (2, "score keys.jsonl keys.jsonl"),
        (0, "compare gold.jsonl masks.jsonl answers.jsonl --redaction --json"),
        (0, "compare gold.jsonl gold.jsonl masks.jsonl --by patient --resamples 100"),
        (0, "report gold.jsonl masks.jsonl answers.jsonl --out report.html"),
        (0, "report gold.jsonl masks.jsonl --redaction --out report.html"),
        (0, "report gold.jsonl answers.jsonl --match strings --out report.html"),
        (0, "report gold.jsonl masks.jsonl --by patient --out report.html"),
    ],
)
def test_no_token_is_in_the_output(outputs, status, command):
    (shown_status, shown), (hidden_status, hidden) = outputs(*command.split())
    assert (shown_status, hidden_status) == (status, status), hidden
    assert has_text(shown)
    assert not has_text(hidden), re.findall(r".{0,80}[zZ]q.{0,40}", hidden)[:3]


def test_the_doubts_that_a_run_stored_are_hidden_too(outputs):
    spanscore.run(lambda rows: [["B-PER", "O"] for _ in rows], "miscopied.jsonl", out="run")
    for command in ("score run --json", "compare run run --json", "report run --out report.html"):
        (_, shown), (status, hidden) = outputs(*command.split())
        assert (has_text(shown), has_text(hidden), status) == (True, False, 0)
        assert "a span says [hidden]" in hidden


def test_python_keeps_the_figures_and_not_the_text(outputs):
    inputs = ("gold.jsonl", "masks.jsonl")
    shown = spanscore.score_files(*inputs, redaction=True, by="patient")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        run = spanscore.score_files(*inputs, redaction=True, by="patient", no_text=True)
        doubted = spanscore.score_files("miscopied.jsonl", "miscopied.jsonl", no_text=True)
    of_lists = spanscore.redaction(
        texts=TEXTS, references=masks(TEXTS), predictions=[[]] * 12, by=TEXTS, no_text=True
    )
    for result in (run, run.errors(), run.redaction(), run.intervals(), doubted, of_lists):
        forms = (result, result.to_dict(), result.to_pandas().to_csv(), result._repr_html_())
        assert not has_text(" ".join(map(str, forms)))
    assert caught
    assert not has_text(" ".join(str(warning.message) for warning in caught))
    assert (run.errors().kinds, run.scores.micro) == (shown.errors().kinds, shown.scores.micro)
    assert len(run.redaction().leaks) == len(shown.redaction().leaks) == 24
    assert not has_text(spanscore.write_report(shown, "page.html", no_text=True).read_text("utf-8"))


def test_a_type_that_is_a_mention_is_refused(outputs):
    records = [gold_record(*numbered) for numbered in enumerate(TEXTS)]
    write("invented.jsonl", json_lines({**r, "spans": [[0, 5, "Zqville3"]]} for r in records))
    (_, shown), (status, hidden) = outputs("score", "gold.jsonl", "invented.jsonl")
    assert (has_text(shown), has_text(hidden), status) == (True, False, 2)


def test_tokens_that_were_read_as_the_references_types_are_refused(outputs):
    (_, shown), (status, hidden) = outputs(
        "score", "gold.jsonl", "masks.jsonl", "--tag-column", "text"
    )
    assert (has_text(shown), has_text(hidden), status) == (True, False, 2)


@pytest.mark.parametrize("text", ["Zq", "O'Zq", 'a "Zq" b\'zq', "Zq\\", "zq' (zq " * 20, "zq...zq"])
def test_quotes_of_every_shape_are_hidden(text):
    message = f"The references' span says {quoted(text)}, and not {quoted(['(zq)', text])}."
    assert not has_text(without_quotes(message))
    assert without_quotes(message).startswith("The references' span says [hidden]")


@pytest.mark.filterwarnings("ignore::spanscore.SpanscoreWarning")
def test_a_finished_result_says_that_its_slices_keep_their_names():
    tags = [["B-PER"], ["O"]] * 10
    scores = spanscore.score(references=tags, predictions=tags, by=["x", "y"] * 10)
    with pytest.warns(spanscore.SpanscoreWarning, match="no text to check its slices"):
        spanscore.compare(predictions={"a": scores, "b": scores}, no_text=True)
