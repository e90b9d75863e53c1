"""The report, the app and the Spaces in a real browser."""

import json
import runpy
import urllib.error
import urllib.request
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support.samples import COMMAND, GOLD, PREDICTED, ROOT, TOKENS, columns, json_lines, write
from support.servers import free_port, started

HOSTILE = "</script><img src=x onerror=alert(1)><!--"


def test_report(cli, page):
    rows = [
        {
            "tokens": [HOSTILE, "of", "York"],
            "references": [[0, 3, HOSTILE], [2, 3, "LOC"]],
            "predictions": [[0, 2, "LOC"], [1, 3, "LOC"]],
        },
        {
            "tokens": ["BBC", "زار", "القاهرة"],
            "references": [[2, 3, "LOC"]],
            "predictions": [[2, 3, "ORG"]],
        },
        {
            "tokens": ["北京", "很", "大"],
            "references": [[0, 1, "LOC"]],
            "predictions": [[0, 1, "LOC"]],
        },
    ]
    write("a.jsonl", json_lines(rows)), write("train", "北京\tB-LOC\n")
    cli("report", "a.jsonl", "--out", "report.html", "--train", "train")
    assert "<img" not in Path("report.html").read_text("utf-8")
    page.goto(Path("report.html").absolute().as_uri())
    sentences = page.locator("#sentences li")
    expect(sentences).to_have_count(2)
    expect(sentences.first.locator(".text").first).to_contain_text(f"{HOSTILE} of York")
    expect(sentences.first.locator(".text").first.locator("mark mark")).to_have_text("YorkLOC")
    expect(sentences.last.locator(".text").first).to_have_attribute("dir", "rtl")
    expect(page.get_by_text("Mention coverage: 25.00%")).to_be_visible()
    page.get_by_role("button", name="wrong type").click()
    expect(sentences).to_have_count(1)
    page.select_option("#kind", "all")
    page.select_option("#type", "ORG")
    expect(sentences).to_contain_text("القاهرة")
    page.select_option("#type", "")
    page.fill("#search", "北京")
    expect(sentences.locator("mark.correct")).to_have_count(2)
    assert page.outside == []


@pytest.mark.slow
def test_a_report_of_several_systems_on_50000_sentences(cli, page):
    for name, tags in {"gold": GOLD, "system": PREDICTED}.items():
        write(name, columns(TOKENS[:2] * 25_000, tags[:2] * 25_000))
    cli("report", "gold", "system", "gold", "--out", "report.html", "--resamples", 100)
    page.goto(Path("report.html").absolute().as_uri())
    expect(page.get_by_role("heading", name="Models by dataset")).to_be_visible()
    expect(page.locator("#sentences li")).to_have_count(25)
    page.fill("#search", "acme")
    page.click("#next")
    expect(page.locator("#count")).to_have_text("26–50 of 25,000 sentences")
    page.select_option("#run", index=1)
    expect(page.locator("#count")).to_have_text("No sentence matches.")


def test_app(page, tmp_path):
    url = f"http://127.0.0.1:{(port := free_port())}"
    private = write(tmp_path / "private.txt", "secret\tB-SECRET\tB-SECRET\n")
    with started([*COMMAND, "app", "--port", port], url, cwd=tmp_path):
        page.goto(url)
        references, score = (
            page.get_by_label("References", exact=True),
            page.get_by_role("button", name="Score"),
        )
        references.fill(str(private))
        score.click()
        expect(page.get_by_role("alert")).to_contain_text("Error: references")
        references.fill("a O\nb 0\n")
        page.locator("input[type=file]").last.set_input_files(
            write(tmp_path / "b.txt", "a O\nb O\n")
        )
        expect(page.get_by_text("b .txt").or_(page.get_by_label("b.txt")).first).to_be_visible()
        score.click()
        expect(page.get_by_role("alert")).to_contain_text("references, line 2: '0' is a number")
        references.fill("a O\nb B-PER\n")
        score.click()
        expect(page.frame_locator("#report iframe").locator("#sentences mark.missed")).to_have_text(
            "bPER"
        )

        with pytest.raises(urllib.error.HTTPError, match="403"):
            urllib.request.urlopen(f"{url}/gradio_api/file={private}")
        named = {"path": str(private), "meta": {"_type": "gradio.FileData"}}
        body = json.dumps(
            {"data": ["", named, "", None, "exact", "default", "auto", "none", "", ""]}
        ).encode()
        call = urllib.request.Request(
            f"{url}/gradio_api/call/score", body, {"Content-Type": "application/json"}
        )
        answer = urllib.request.urlopen(
            f"{call.full_url}/{json.load(urllib.request.urlopen(call))['event_id']}"
        ).read()
        assert (b"event: error" in answer, b"SECRET" in answer) == (True, False)
        config = json.load(urllib.request.urlopen(f"{url}/config"))
        assert (config["analytics_enabled"], config["max_file_size"]) == (False, 20 * 2**20)


@pytest.mark.parametrize(
    "folder", sorted(ROOT.glob("metrics/*/app.py")), ids=lambda path: path.parent.name
)
def test_spaces(page, folder):
    from spanscore.report.serving import launch

    space = runpy.run_path(str(folder))["demo"]
    launch(space, port=free_port(), prevent_thread_lock=True, quiet=True)
    try:
        page.goto(space.local_url)
        page.get_by_role("button", name="Compute").click()
        expect(page.locator("#result")).to_contain_text("protocol:")
        page.get_by_label("predictions (JSON)").fill("[")
        page.get_by_role("button", name="Compute").click()
        expect(page.get_by_role("alert")).to_contain_text("predictions, line 1")
    finally:
        space.close()
