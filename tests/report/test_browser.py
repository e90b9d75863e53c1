"""The report in a real browser."""

from pathlib import Path

import pytest
from playwright.sync_api import expect
from support.samples import GOLD, PREDICTED, TOKENS, columns, json_lines, write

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
    expect(page.get_by_role("heading", name="Models", exact=True)).to_be_visible()
    expect(page.locator("#sentences li")).to_have_count(25)
    page.fill("#search", "acme")
    page.click("#next")
    expect(page.locator("#count")).to_have_text("26–50 of 25,000 sentences")
    page.select_option("#run", index=1)
    expect(page.locator("#count")).to_have_text("No sentence matches.")
