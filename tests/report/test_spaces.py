"""Each metric's Space in a real browser."""

import json
import re
import runpy
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect
from support.samples import ROOT
from support.servers import call_route, free_port

pytestmark = pytest.mark.slow
# What is pasted, the main score worked out by hand, and the first mention in the sentences.
PASTED = {
    "span_f1": ({"References": "['B-<i>x</i>', 'O', 'B-LOC']", "Predictions": "B-<i>x</i> O O"}, "66.67", "B-<i>x</i>"),
    "klue_ner": ({"References": "<민수:PS>는 <부산:LC>에", "Predictions": "<민수:PS>는 부산에"}, "50.00", "민수"),
    "llm_f1": ({"Tokens": "", "References": "Ada B-PER\nran O\n", "Predictions": "Sure!\nPER @@ Ada ## ran"}, "100.00", "Ada"),
}  # fmt: skip


@contextmanager
def serving(name):
    from spanscore.report.serving import launch

    space = runpy.run_path(str(ROOT / "metrics" / name / "app.py"))["demo"]
    launch(space, port=free_port(), prevent_thread_lock=True, quiet=True)
    try:
        yield space.local_url.rstrip("/")
    finally:
        space.close()


@pytest.mark.parametrize("name", sorted(path.parent.name for path in ROOT.glob("metrics/*/app.py")))
def test_space(page, name):
    import spanscore

    examples = json.loads((ROOT / "metrics" / name / "examples.json").read_text("utf-8"))
    metric, example = spanscore.load_metric(name), examples[-1]
    options = example.pop("options", {})
    expected = metric.compute(**example, **options)
    compute, main = page.get_by_role("button", name="Compute"), page.locator(".figures b").first

    def box(label):
        return page.get_by_role("textbox", name=re.compile(f"^{label}"))

    with serving(name) as url:
        page.goto(url)
        compute.click()
        expect(page.locator("#summary table")).to_be_visible()
        if name in PASTED:
            texts, score, mention = PASTED[name]
            for label, text in texts.items():
                box(label).fill(text)
            expect(page.get_by_text("out of date")).to_be_visible()
            compute.click()
            expect(main).to_have_text(score)
            expect(page.frame_locator("#summary iframe").locator("mark").first).to_contain_text(
                mention
            )
        box("References").fill("[[0,")
        compute.click()
        expect(page.get_by_role("alert")).to_contain_text("references, line 1")

        page.get_by_role("button", name=f"Example {len(examples)}").click()
        first_f1 = next(value for key, value in expected.items() if key.endswith("_f1"))
        expect(main).to_have_text(f"{100 * first_f1:.2f}")
        expect(page.get_by_text("out of date")).to_be_hidden()
        expect(page.locator("#result")).to_contain_text("precision")
        exec(page.locator("#summary pre").text_content(), snippet := {})
        assert snippet["result"] == expected

        inputs = [example[key] for key in ("tokens", "references", "predictions") if key in example]
        answer = call_route(url, "compute", *map(json.dumps, [*inputs, options]))
        assert json.loads(answer.split("data: ")[-1])[0] == expected
    assert page.outside == []
