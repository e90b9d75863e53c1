"""From the report's numbers to their sentences, and the page on any screen."""

import json
import random
import re
import shlex
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support.samples import GOLD, PREDICTED, ROOT, TOKENS, columns, json_lines, write

TYPES = ["LOC", "PER", "<b>it's</b>", "__proto__"]
CLICK_EACH_NUMBER = """() => [...document.querySelectorAll("article:not([hidden]) [data-show]")]
  .filter((button) => /\\d$/.test(button.textContent.trim())).map((button) => {
    const search = document.getElementById("search");
    search.value = "left over";
    search.dispatchEvent(new Event("input"));
    button.click();
    return [button.dataset.show, button.textContent.match(/\\d+/)[0], document.getElementById("found").textContent];
  })"""
# WCAG's ratio for each text, over the backgrounds of everything behind it.
LOWEST_CONTRAST = """() => {
  const parse = (colour) => [...colour.match(/[\\d.]+/g).map(Number), 1].slice(0, 4);
  const behind = (node) => {
    if (!node) return [255, 255, 255];
    const [r, g, b, a] = parse(getComputedStyle(node).backgroundColor);
    return a === 1 ? [r, g, b] : behind(node.parentElement).map((under, at) => [r, g, b][at] * a + under * (1 - a));
  };
  const light = (rgb) => [.2126, .7152, .0722].reduce((sum, weight, at) =>
    sum + weight * (rgb[at] <= 10 ? rgb[at] / 255 / 12.92 : ((rgb[at] / 255 + .055) / 1.055) ** 2.4), .05);
  return [...document.querySelectorAll("main *:not(:disabled)")]
    .filter((node) => node.checkVisibility() && [...node.childNodes].some((child) => child.nodeType === 3 && child.data.trim()))
    .map((node) => [light(parse(getComputedStyle(node)[node.ownerSVGElement ? "fill" : "color"])) / light(behind(node)), node.outerHTML])
    .map(([ratio, html]) => [Math.max(ratio, 1 / ratio), html]).sort((a, b) => a[0] - b[0])[0];
}"""


def span_of(side, sentence, start, end, label):
    sureness = {} if side == "gold" else {"confidence": (7 * sentence + 13 * start) % 100 / 100}
    return {"start": start, "end": end, "label": label, **sureness}


def random_sides(types=TYPES, size=40):
    """Gold and two models, with nested and crossing mentions."""
    draw = random.Random(0)

    def spans(count):
        starts = [draw.randrange(8) for _ in range(count)]
        return {(start, start + draw.randint(1, 3), draw.choice(types)) for start in starts}

    gold = [spans(3) for _ in range(size)]
    shared = [spans(1) for _ in range(size)]
    sides = {"gold": gold}
    for name in "ab":
        kept = [{span for span in sorted(row) if draw.random() < 0.6} for row in gold]
        sides[name] = [row | both | spans(1) for row, both in zip(kept, shared, strict=True)]
    for name, rows in sides.items():
        records = [
            {
                "id": f"s{n}",
                "tokens": ["aa", "bb", "cc", "aa", "bb", "dd", "ee", "ff", "gg", "hh"],
                "genre": ["news", "<i>blog</i>", None][n % 3],
                "spans": [span_of(name, n, *span) for span in sorted(row)],
            }
            for n, row in enumerate(rows)
        ]
        write(f"{name}.jsonl", json_lines(records))
    return [{(n, *span) for n, row in enumerate(rows) for span in row} for rows in sides.values()]


@pytest.fixture
def report(cli, page):
    def open_report(*arguments, status=0):
        cli("report", *arguments, "--out", "report.html", "--resamples", 20, status=status)
        page.goto(Path("report.html").absolute().as_uri())
        return page

    return open_report


@pytest.mark.parametrize(
    ("types", "match"),
    [
        (TYPES, "exact"),
        pytest.param([f"T{n}x" for n in range(45)], "overlap", marks=pytest.mark.slow),
    ],
)
def test_each_number_opens_that_many_mentions(report, types, match):
    random_sides(types)
    write("train", "aa\tB-LOC\nbb\tI-LOC\n\ncc\tB-PER\n")
    page = report("gold.jsonl", "a.jsonl", "--train", "train", "--match", match, "--by", "genre")
    page.evaluate(
        "for (const name of document.querySelectorAll('[data-show] bdi')) name.parentElement.remove()"
    )
    clicked = page.evaluate(CLICK_EACH_NUMBER)
    for key in ('"cell"', '"seen"', '"length"', '"mentions"', '"type"', '"group"'):
        assert any(key in query for query, _, _ in clicked), key
    assert [row for row in clicked if not row[2].startswith(f"{row[1]} mention")] == []


@pytest.mark.slow
def test_two_models(report):
    gold, a, b = random_sides()
    page = report("gold.jsonl", "a.jsonl", "b.jsonl")
    expected = {"fixed": gold & b - a, "broken": gold & a - b, "both_wrong": gold - a - b}
    for name, references in expected.items():
        card = page.locator(f"#pair-counts .{name}")
        expect(card).to_contain_text(f"{len(references)} references")
        card.click()
        expect(page.locator("#pair-found")).to_contain_text(
            f"{card.locator('b').inner_text()} mentions"
        )
    lines = page.locator("#pair-sentences li").first.locator(".who")
    expect(lines).to_have_text(["gold", "A: a.jsonl", "B: b.jsonl"])
    page.select_option("#pair-a", "1")
    expect(page.locator("#pair-counts .fixed")).to_contain_text(f"{len(expected['broken'])} ref")


def test_the_filters_of_two_models(report):
    write("gold", "Ada B-PER\nin O\nRome B-LOC\n\nThe O\nBBC B-ORG\n\nIt O\nrained O\n")
    write("a", "Ada B-LOC\nin B-ORG\nRome B-LOC\n\nThe O\nBBC O\n\nIt B-PER\nrained O\n")
    write("b", "Ada B-PER\nin O\nRome O\n\nThe B-ORG\nBBC I-ORG\n\nIt B-PER\nrained O\n")
    page = report("gold", "a", "b")
    expect(page.locator("#pair-counts b")).to_have_text(["2", "1", "2"])
    expect(page.locator("#pair-found")).to_have_text("3 mentions in 1 sentence")
    page.select_option("#pair-kind", "missed")
    expect(page.locator("#pair-sentences .wanted")).to_have_text(["RomeLOC"] * 2)
    page.select_option("#pair-change", "both_wrong")
    expect(page.locator("#pair-sentences .about")).to_have_text("gold, line 5 · both wrong")
    page.select_option("#pair-type", "PER")
    expect(page.locator("#pair-found")).to_have_text("0 mentions in 0 sentences")


@pytest.mark.slow
@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_contrast_keyboard_and_phone(report, page, scheme):
    random_sides()
    page.emulate_media(color_scheme=scheme)
    report("gold.jsonl", "a.jsonl", "b.jsonl", "--limit", 30, "--by", "genre")
    page.evaluate("for (const fold of document.querySelectorAll('details')) fold.open = true")
    ratio, where = page.evaluate(LOWEST_CONTRAST)
    assert ratio >= 4.5, where

    page.locator(".heat button").first.focus()
    page.keyboard.press("Enter")
    expect(page.locator("#found")).to_be_focused()
    expect(page.locator("#found")).to_be_in_viewport()
    expect(page.locator("#sentences .about").first).to_contain_text(
        re.compile(r"id s\d+ · gold.jsonl, line \d+")
    )
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#scope")).to_be_hidden()

    page.set_viewport_size({"width": 360, "height": 700})
    too_wide = "[...document.querySelectorAll('html, .scroll')].filter((box) => box.scrollWidth > box.clientWidth)"
    assert page.evaluate(f"{too_wide}.map((box) => box.ariaLabel)") == []
    assert page.outside == []


def test_the_threshold_moves_and_gives_its_command(report, cli):
    random_sides()
    page = report("gold.jsonl", "a.jsonl", "--threshold", 0.25, "--beta", 2, "--types", "LOC,PER")
    cells, typed = page.locator(".threshold td"), page.get_by_role("spinbutton", name="Threshold")

    def expect_what_the_command_gives():
        command = shlex.split(page.locator(".charts .command code").inner_text())
        assert float(command[-1]) == float(typed.input_value())
        micro = cli(*command[1:], "--json").json["micro"]
        figures = [f"{100 * micro[name]:.2f}" for name in ("precision", "recall", "f_beta")]
        expect(cells).to_have_text([*figures, str(micro["tp"] + micro["fp"])])
        return figures[-1]

    expect(page.locator("header")).to_contain_text("exact matching · threshold 0.25")
    expect(page.locator(".lead b")).to_have_text(expect_what_the_command_gives())
    typed.fill("0.571")
    expect_what_the_command_gives()
    page.get_by_role("slider").press("ArrowRight")
    expect_what_the_command_gives()
    page.get_by_role("button", name="Go to the best F2").click()
    best = expect_what_the_command_gives()
    suggested = shlex.split(page.locator("#summary .command code").inner_text())
    assert f"{100 * cli(*suggested[1:], '--json').json['micro']['f_beta']:.2f}" == best
    typed.fill("1")
    expect(cells.last).to_have_text("0")


def raw_record(text, *spans, **fields):
    keys = ("start", "end", "label", "confidence")
    return {"text": text, "spans": [dict(zip(keys, s, strict=False)) for s in spans], **fields}


def test_the_slider_reaches_every_point(report):
    confidences = [0.5, 0.9991, 0.99991, 0.999911, 1]
    write("gold.jsonl", json_lines([raw_record("Ada ran", (0, 3, "PER"))] * 5))
    write("a.jsonl", json_lines([raw_record("Ada ran", (0, 3, "PER", c)) for c in confidences]))
    page = report("gold.jsonl", "a.jsonl")
    for kept in "4321":
        page.get_by_role("slider").press("ArrowRight")
        expect(page.locator(".threshold td").last).to_have_text(kept)


def test_raw_text_is_shown_as_written(report):
    text = "😀 AT&T's C.E.O. left."
    write("gold.jsonl", json_lines([raw_record(text, (2, 6, "ORG")), raw_record("No.")]))
    write("a.jsonl", json_lines([raw_record(text, (2, 8, "ORG", 0.625)), raw_record("No.")]))
    page = report("gold.jsonl", "a.jsonl")
    page.fill("#search", "AT&T's c.e.o.")
    lines = ["😀 AT&TORG's C.E.O. left.", "😀 AT&T'sORG0.625 C.E.O. left."]
    expect(page.locator("#sentences .text")).to_have_text(lines)
    page.get_by_text("Most frequent errors").click()
    expect(page.get_by_role("cell", name="AT&T", exact=True)).to_be_visible()


def test_the_view_is_in_the_address(report):
    random_sides()
    page = report("gold.jsonl", "a.jsonl", "b.jsonl", "--by", "genre")
    found, everything = page.locator("#found"), page.locator("#found").inner_text()
    count = page.get_by_title("Show these: references not found, genre: news").locator(
        "visible=true"
    )
    count.click()
    filtered = found.inner_text()
    assert filtered.startswith(f"{count.inner_text()} mentions")
    assert filtered != everything
    page.reload()
    expect(found).to_have_text(filtered)
    page.select_option("#run", "1")
    expect(page.locator("#scope")).to_contain_text("genre: news")
    expect(found).to_contain_text(f"{count.inner_text()} mentions")
    page.go_back()
    expect(page.locator("#run")).to_have_value("0")
    expect(found).to_have_text(filtered)
    page.go_back()
    expect(found).to_have_text(everything)


@pytest.mark.slow
def test_the_weakest_of_many_slices_is_there_and_they_sort(report):
    sources = [f"s{n}" for n in range(510)] * 2 + ["rare"]
    gold = [raw_record("Ada ran", (0, 3, "PER"), source=source) for source in sources]
    write("gold.jsonl", json_lines(gold))
    write("a.jsonl", json_lines([*gold[:-1], raw_record("Ada ran", source="rare")]))
    page = report("gold.jsonl", "a.jsonl", "--by", "source")
    expect(page.locator("#summary")).to_contain_text("source = rare, with micro F1 0.00")
    table = page.get_by_role("group", name="Scores by source")
    names = table.locator("td:first-child")
    expect(names.first).to_have_text("rare")
    table.get_by_role("button", name="support").dblclick()
    expect(names.last).to_have_text("rare")


def test_the_summary_answers_in_words(report, cli):
    gold = [raw_record("Ada ran", (0, 3, "PER"), genre="ab"[n % 2]) for n in range(40)]
    write("gold.jsonl", json_lines(gold))
    write("good.jsonl", json_lines([*gold[:-1], raw_record("Ada ran", genre="b")]))
    write(
        "poor.jsonl",
        json_lines([row if row["genre"] == "b" else {**row, "spans": []} for row in gold]),
    )
    files = ("gold.jsonl", "poor.jsonl", "good.jsonl")
    page = report(*files, "--by", "genre")
    verdict = cli("compare", *files, "--resamples", 200, "--json").json["pairs"][0]["verdict"]
    assert verdict.startswith("good.jsonl is better")
    expect(page.locator(".findings dd").first).to_have_text(verdict)
    expect(page.get_by_text("98.73", exact=True).locator("visible=true")).to_have_count(1)
    expect(page.get_by_text("protocol:").first).to_be_hidden()
    expect(page.get_by_role("group", name="By slice").locator("tbody tr")).to_have_count(2)
    page.locator("[data-topic='Weakest slice']").get_by_role("button").last.click()
    expect(page.locator("#run")).to_have_value("1")
    expect(page.locator("#found")).to_have_text("1 mention in 1 sentence")


def test_suspects_are_reviewed_and_taken_away(report, cli):
    write("gold", "Ada B-PER\nran O\n\n" + "in O\n<Rome> B-PER\n\n" * 12)
    predicted = "Ada B-PER\nran O\n\n" + "in O\n<Rome> B-LOC\n\n" * 12
    page = report("gold", write("a", predicted), write("b", predicted))
    suspects = page.locator(".review li")
    expect(suspects.first.locator(".about")).to_contain_text("gold, line 4 · suspicion")
    expect(suspects.first.locator("mark.doubted")).to_have_text("<Rome>PER")
    expect(suspects.first.locator("mark.suggested")).to_have_text("<Rome>LOC")
    expect(page.get_by_text("falls back on agreement")).to_be_visible()
    page.get_by_role("button", name="Show more").click()
    suspects.first.get_by_role("button", name="Reject").click()
    suspects.nth(11).get_by_role("button", name="Accept").click()
    page.reload()
    expect(page.locator(".tally")).to_have_text("1 accepted, 1 rejected, 10 to review")
    with page.expect_download() as saved:
        page.get_by_role("button", name="Download the accepted changes").click()
    saved.value.save_as("reviewed.json")
    command = page.locator(".review .command code").inner_text()
    cli(*command.replace("DATA", "gold").split()[1:])
    before, _, after = Path("gold").read_text("utf-8").rpartition("B-PER")
    assert Path("CORRECTED").read_text("utf-8") == f"{before}B-LOC{after}"


def test_the_audit_of_raw_text(report):
    import spanscore

    write("raw.jsonl", json_lines([raw_record("😀 Ada ran.", (2, 5, "PER"))]))
    spans = [{"start": 2, "end": 9, "label": "PER"}]
    spanscore.run(lambda rows: [spans], "raw.jsonl", out="run", offsets="characters")
    expect(report("run").locator(".review mark")).to_have_text(["AdaPER", "Ada ranPER"])


def html_of(cli, *arguments):
    cli("report", *arguments, "--out", "report.html", "--resamples", 20)
    return Path("report.html").read_text("utf-8")


def test_many_models_are_tested_against_the_best(cli):
    write("gold", columns(TOKENS, GOLD))
    names = [write(f"m{n}", columns(TOKENS, GOLD if n == 3 else PREDICTED)) for n in range(7)]
    html = html_of(cli, "gold", *names)
    pairs = html.partition("<h2>Paired tests")[2].partition("</table>")[0]
    assert re.findall(r'data-label="a"><bdi>(\w+)', pairs) == ["m3"] * 6
    assert "each is tested against the best" in html


@pytest.mark.parametrize("match", ["partial", "boundary"])
def test_untyped_matching_shows_no_macro_average(cli, match):
    html = html_of(cli, write("a", columns(TOKENS, GOLD, PREDICTED)), "--match", match)
    shown = html.partition("<main>")[2].partition("<code>")[0]
    assert ("macro" in shown, "weighted" in shown, "0 types" in shown) == (False,) * 3
    assert ("1 for half credit" in shown) == (match == "partial")


def test_doubts_come_first_and_routine_notes_are_folded(cli):
    write("a", "Ada B-person I-PER\n\nBob B-person B-PER\n\nran O O\n")
    html = html_of(cli, "a", "--limit", 2)
    doubts = html.partition("Doubts about this score")[2].partition("</section>")[0]
    assert ("count as different" in doubts, "only the first 2 sentences" in doubts) == (True, True)
    assert "1 ill-formed mention" in html.partition("Notes and signature")[2]


def test_a_benchmark_has_its_table(cli):
    html = html_of(cli, ROOT / "tests/fixtures/format-1/benchmark")
    section = html.partition("<h2>Benchmark")[2].partition("</section>")[0]
    summary = json.loads(
        (ROOT / "tests/fixtures/format-1/benchmark/summary.json").read_text("utf-8")
    )
    mean = f"{100 * summary['results'][0]['mean']:.2f}"
    assert (f"<bdi>{mean}</bdi>" in section, f'width="{mean}%"' in section) == (True, True)


def test_no_local_path_is_shown(cli, tmp_path):
    import spanscore

    tmp_path /= "long" * 20  # messages shorten long names
    gold = write(tmp_path / "private/gold.txt", columns(TOKENS, GOLD))
    files = [write(tmp_path / f"private/{n}/out.txt", columns(TOKENS, PREDICTED)) for n in "xy"]
    html = html_of(cli, gold, *files)
    assert ("x/out.txt" in html, "private" in html) == (True, False)
    for name in "xy":
        spanscore.run(lambda rows: PREDICTED, str(gold), out=tmp_path / "private/runs" / name)
    edited = tmp_path / "private/runs/x/predictions.jsonl"
    edited.write_text(
        edited.read_text("utf-8").replace('"tags": ["B-PER"', '"tags": ["O"'), "utf-8"
    )
    html = html_of(cli, *(tmp_path / "private/runs" / name for name in "xy"))
    assert ("edited" in html, "private" in html) == (True, False)


def test_every_warning_of_the_terminal_reaches_the_page(cli, tmp_path):
    import spanscore

    write("gold", columns(TOKENS, GOLD))
    folders = [tmp_path / "private" / name for name in ("done", "unfinished")]
    spanscore.run(lambda rows: PREDICTED, "gold", out=folders[0])
    with pytest.raises(ZeroDivisionError):
        spanscore.run(lambda rows: 1 / 0, "gold", out=folders[1])
    assert "Left out" in cli("report", *folders, "--out", "report.html").err
    html = Path("report.html").read_text("utf-8")
    assert ("Left out the incomplete runs unfinished." in html, "private" in html) == (True, False)


def test_a_mention_with_gaps_is_one_mention(report):
    gapped = {"fragments": [[0, 4], [15, 18]], "label": "PART"}
    write("gold.jsonl", json_lines([{"text": "left and right arm", "spans": [gapped]}]))
    write("a.jsonl", json_lines([raw_record("left and right arm", (0, 18, "PART"))]))
    page = report("gold.jsonl", "a.jsonl")
    expect(page.locator("#found")).to_have_text("1 mention in 1 sentence")
    gold = page.locator("#sentences .text").first
    expect(gold.locator(".gapped .fragment")).to_have_text(["left", "arm"])
    expect(gold.locator(".label")).to_have_count(1)
    assert "Discontinuous mentions" in page.locator("article").inner_text()


def redactor_files():
    """The first name leaks in one record of two. The better redactor hides both."""
    text = "Seen: Ada <Lovelace>."
    write("gold.jsonl", json_lines([raw_record(text, (6, 20, "PER"))] * 2))
    masks = [raw_record(text, (start, 20, "PER", start / 20)) for start in (10, 6)]
    write("a.jsonl", json_lines(masks))
    write("b.jsonl", json_lines([masks[1]] * 2))


def test_gates_and_leaks_are_in_the_summary(report):
    redactor_files()
    rule = ("--require", "redaction.mention_leak<=0.1", "--leak-target", 0)
    page = report("gold.jsonl", "a.jsonl", "b.jsonl", *rule, status=3)
    gates = page.locator("[data-topic=Gate] p")
    expect(gates).to_have_text([re.compile("Failed: .*leak is 50.00"), re.compile("Passed")])
    expect(page.locator("[data-topic=Leaks] p").first).to_contain_text("1 of 2 sensitive mentions")
    expect(page.locator("[data-topic=Comparison]")).to_contain_text("mention leak")
    expect(page.locator("#summary .command code")).to_contain_text("--threshold 0.3000 --redaction")
    leak = page.locator("#leaks-0 .excerpt")
    expect(leak).to_have_text("Seen: Ada <Lovelace>.")
    expect(leak.locator(".readable")).to_have_text("Ada")


def test_a_report_without_text_has_only_figures(report):
    redactor_files()
    page = report("gold.jsonl", "a.jsonl", "b.jsonl", "--redaction", "--no-text")
    assert "Lovelace" not in Path("report.html").read_text("utf-8")
    expect(page.locator("[data-topic=Leaks] p").first).to_contain_text("1 of 2 sensitive mentions")
    expect(page.locator("#browser, #differences, .review, [data-show]:enabled")).to_have_count(0)
    page.select_option("#run", "1")
    expect(page.locator("#leaks-1")).to_be_visible()


def test_time_and_cost_stand_beside_the_score(cli):
    import spanscore

    run = spanscore.run(lambda rows: PREDICTED, write("gold", columns(TOKENS, GOLD)), out="run")
    table = html_of(cli, "run").partition("<h2>Time and cost")[2].partition("</table>")[0]
    assert ("44.44" in table, "sentences/s" in table, run.cost.date[:10] in table) == (True,) * 3
