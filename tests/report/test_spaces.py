"""Each metric's Space, and those that read the most forms in a real browser."""

import html
import json
import re
import runpy
from functools import partial

import pytest
from playwright.sync_api import expect
from support.samples import ROOT
from support.servers import call_route, free_port

import spanscore

pytestmark = pytest.mark.slow
# What is pasted, the main score worked out by hand, and the first mention in the sentences.
PASTED = {
    "span_f1": ({"References": "['B-<i>x</i>', 'O', 'B-LOC']", "Predictions": "B-<i>x</i> O O"}, "66.67", "B-<i>x</i>"),
    "klue_ner": ({"References": "<민수:PS>는 <부산:LC>에", "Predictions": "<민수:PS>는 부산에"}, "50.00", "민수"),
    "llm_f1": ({"Tokens": "", "References": "Ada B-PER\nran O\n", "Predictions": "Sure!\nPER @@ Ada ## ran"}, "100.00", "Ada"),
    "redaction": ({"Texts": "Ada Lovelace", "References": "0, 12, PER", "Predictions": "(0, 4)"}, "100.00", "Lovelace"),
}  # fmt: skip


def space_of(name):
    return runpy.run_path(str(ROOT / "metrics" / name / "app.py"))["demo"]


def examples_of(name):
    """Each one's inputs and options, and the metric's own result."""
    metric = spanscore.load_metric(name)
    for inputs in json.loads((ROOT / "metrics" / name / "examples.json").read_text("utf-8")):
        options = inputs.pop("options", {})
        yield inputs, options, metric.compute(**inputs, **options)


@pytest.mark.parametrize("name", sorted(path.parent.name for path in ROOT.glob("metrics/*/app.py")))
def test_each_example_and_its_snippet_give_the_metrics_result(name):
    functions = [listener.fn for listener in space_of(name).fns.values()]
    fillers = [fn for fn in functions if isinstance(fn, partial)]
    compute = next(fn for fn in functions if getattr(fn, "__name__", "") == "compute_page")
    for fill, (_, _, expected) in zip(fillers, examples_of(name), strict=True):
        messages, summary, result, *_ = compute(*fill())
        assert (messages, result) == ("", expected)
        exec(html.unescape(re.search("<pre>(.*)</pre>", summary, re.S)[1]), snippet := {})
        assert snippet["result"] == expected


@pytest.fixture
def url(name):
    from spanscore.report.serving import launch

    launch(space := space_of(name), port=free_port(), prevent_thread_lock=True, quiet=True)
    yield space.local_url.rstrip("/")
    space.close()


@pytest.mark.parametrize("name", PASTED)
def test_in_a_browser(url, page, name):
    examples, (texts, score, mention) = list(examples_of(name)), PASTED[name]
    compute, main = page.get_by_role("button", name="Compute"), page.locator(".figures b").first
    page.goto(url)
    for label, text in texts.items():
        page.get_by_role("textbox", name=re.compile(f"^{label}")).fill(text)
    compute.click()
    expect(main).to_have_text(score)
    expect(page.frame_locator("#summary iframe").locator("li mark").first).to_contain_text(mention)
    page.get_by_role("textbox", name=re.compile("^References")).fill("[[0,")
    expect(page.get_by_text("out of date")).to_be_visible()
    compute.click()
    expect(page.get_by_role("alert")).to_contain_text("“References”, line 1")

    inputs, options, expected = examples[-1]
    page.get_by_role("button", name=f"Example {len(examples)}").click()
    figure = next(value for key, value in expected.items() if key.endswith(("_f1", "mention_leak")))
    expect(main).to_have_text(f"{100 * figure:.2f}")
    expect(page.get_by_text("out of date")).to_be_hidden()
    expect(page.locator("#result")).to_contain_text("protocol:")
    assert page.outside == []

    order = ("texts", "tokens", "references", "predictions")
    values = [inputs[key] for key in order if key in inputs]
    answer = call_route(url, "compute", *map(json.dumps, [*values, options]))
    assert json.loads(answer.split("data: ")[-1])[0] == expected
