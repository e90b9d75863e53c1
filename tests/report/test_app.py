"""`spanscore app` in a real browser, and through its API. One server serves all of these."""

import json
import os
import shlex
import urllib.error
import urllib.request
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect
from support.samples import COMMAND, write
from support.servers import call_route, free_port, started

pytestmark = pytest.mark.slow
HOSTILE = "{{7}}${8}<img/src=x/onerror=alert(1)>&amp;"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder, url = tmp_path_factory.mktemp("app"), f"http://127.0.0.1:{(port := free_port())}"
    (temporary := folder / "temporary").mkdir()
    environment = {**os.environ, "TMPDIR": str(temporary)}
    environment.pop("GRADIO_TEMP_DIR", None)
    with started([*COMMAND, "app", "--port", port], url, cwd=folder, env=environment) as process:
        yield SimpleNamespace(url=url, folder=folder, temporary=temporary, process=process)


@pytest.fixture
def app(server, page):
    def upload(*paths):
        page.locator("input[type=file]").last.set_input_files(paths)
        expect(page.get_by_label(paths[-1].name).first).to_be_visible()

    page.goto(server.url)
    return SimpleNamespace(
        control=lambda label: (
            page.locator("label", has_text=label).locator("input, textarea").first
        ),
        references=page.get_by_label("References", exact=True),
        predictions=page.get_by_label("Predictions", exact=True),
        score=page.get_by_role("button", name="Score", exact=True).click,
        alert=page.get_by_role("alert").first,
        report=page.frame_locator("#report iframe"),
        upload=upload,
    )


def download(page, name):
    with page.expect_download() as saved:
        page.get_by_role("link", name=f"Download the {name}").click()
    return Path(saved.value.path()).read_text("utf-8")


def test_from_a_message_to_a_result_to_take_away(app, page, cli):
    gold, predicted = f"Ada B-person\n{HOSTILE} B-place\n", f"Ada 1\n{HOSTILE} 0\n"
    app.references.fill(gold), app.predictions.fill(predicted), app.score()
    expect(app.alert).to_contain_text("“Labels”")
    expect(app.alert).not_to_contain_text("--")
    app.control("Labels").fill("O, B-PER")  # the message has unfolded it
    app.score()
    expect(app.alert).to_contain_text("rename them with “Prediction map”")
    page.get_by_role("button", name="Set “Prediction map” to PER=person").click()
    expect(page.locator("#scores b")).to_have_text("66.67")
    expect(app.control("Prediction map")).to_have_value("PER=person")
    expect(app.report.locator(".lead b")).to_have_text("66.67")
    expect(app.report.locator("#sentences mark.missed")).to_have_text(f"{HOSTILE}place")
    expect(page.get_by_text("out of date")).to_be_hidden()

    page.get_by_text("The same with the command").click()
    for name in ("references", "predictions"):
        write(name, download(page, name))
    scoring, reporting = (shlex.split(line)[1:] for line in download(page, "command").splitlines())
    assert json.loads(download(page, "JSON")) == cli(*scoring).json
    for form in ("CSV", "Markdown", "LaTeX"):
        assert download(page, form) == cli(*scoring[:-1], "--format", form.lower()).out
    cli(*reporting)
    assert download(page, "report") == Path("report.html").read_text("utf-8")

    app.control("Prediction map").fill("PER=place")
    expect(page.get_by_text("out of date")).to_be_visible()
    expect(page.get_by_role("link", name="Download the JSON")).to_be_hidden()
    app.score()
    expect(app.report.locator(".lead b")).to_have_text("0.00")
    expect(page.get_by_text("out of date")).to_be_hidden()
    assert page.outside == []


def test_several_files_and_generated_answers(app, page, tmp_path):
    app.references.fill("Ada B-PER\nin O\nRome B-LOC\n")
    app.upload(
        write(tmp_path / "tagger.txt", "Ada B-PER\nin O\nRome O\n"),
        write(tmp_path / "llm.jsonl", '{"output": "Ada in LOC @@ Rome ##"}\n'),
    )
    app.score()
    expect(app.report.locator("#pair-counts b")).to_have_text(["1", "1", "0"])
    expect(app.report.locator("#pair-sentences .who").last).to_have_text("B: llm.jsonl")
    app.report.get_by_role("button", name="missed 1").click()
    expect(app.report.locator("#found")).to_be_in_viewport()
    models = [json.loads(line)["model"] for line in download(page, "JSON").splitlines()]
    assert models == ["tagger.txt", "llm.jsonl"]


def test_typed_text_is_never_a_path(app, server):
    private = write(server.folder / "private.txt", "secret\tB-SECRET\tB-SECRET\n")
    app.references.fill(str(private)), app.score()
    expect(app.alert).to_contain_text("Error: references")
    app.references.fill("a B-X B-X\nb O O\n")
    app.control("Prediction map").fill(str(write(server.folder / "map.json", '{"X": "SECRET"}')))
    app.score()
    expect(app.alert).to_contain_text("“Prediction map” cannot open")

    with pytest.raises(urllib.error.HTTPError, match="403"):
        urllib.request.urlopen(f"{server.url}/gradio_api/file={private}")
    named = {"path": str(private), "meta": {"_type": "gradio.FileData"}}
    answer = call_route(
        server.url, "score", "", named, "", None, "exact", "default", "auto", "none", "", ""
    )
    assert ("event: error" in answer, "SECRET" in answer) == (True, False)


def test_the_routes_of_the_first_release(server):
    gold, predicted = json.loads(call_route(server.url, "example").split("data: ")[-1])
    options = ("overlap", "default", "auto", "none", "LOC", "")
    answer = call_route(server.url, "score", gold, None, predicted, None, *options)
    _, report = json.loads(answer.split("data: ")[-1])
    assert ("match:overlap" in report, "exclude_types:LOC" in report, "80.00" in report) == (
        True,
    ) * 3
    config = json.load(urllib.request.urlopen(f"{server.url}/config"))
    assert (config["analytics_enabled"], config["max_file_size"]) == (False, 20 * 2**20)


def test_sigterm_deletes_uploads_while_a_visitor_is_connected(app, server, tmp_path):
    """This one ends the server, so it comes last."""
    app.references.fill("a O\nb B-PER\n")
    app.upload(write(tmp_path / "mine.txt", "a O\nb O\n"))
    app.score()
    expect(app.report.locator("#sentences mark.missed")).to_have_text("bPER")
    assert list(server.temporary.rglob("mine.txt"))
    server.process.terminate()
    server.process.wait(60)
    assert [path for path in server.temporary.rglob("*") if path.is_file()] == []
