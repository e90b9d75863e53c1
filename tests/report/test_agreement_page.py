"""The page of annotators' agreement, in a browser."""

import spanscore


def test_each_dispute_has_the_versions_one_above_the_other(browser, tmp_path):
    texts = ["<b>Rosa</b> left" + " and so on" * 50 + " to Oslo", "Mateo"]
    oslo = len(texts[0]) - 4, len(texts[0])
    data = {
        "<i>ada": [[(3, 7, "PER"), (*oslo, "LOC")], [(0, 5, "PER")]],
        "ben": [[(3, 7, "<ORG>")], [(0, 5, "PER")]],
        "cy": [None, [(0, 5, "PER")]],
    }
    spanscore.agreement(data, texts=texts, out=tmp_path / "page.html")
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.goto((tmp_path / "page.html").as_uri())
    pairs = page.locator("table").first.locator("tbody tr")
    assert pairs.first.locator("td").all_inner_texts()[:3] == ["<i>ada", "ben", "40.00"]
    first, second = page.locator("#disputes li").all()
    assert first.locator(".who").all_inner_texts() == ["<i>ada", "ben"]
    assert first.locator("mark.wanted").all_text_contents() == ["RosaPER", "Rosa<ORG>"]
    assert second.locator("mark.wanted").all_text_contents() == ["OsloLOC"]
    upper, lower = (line.bounding_box() for line in first.locator(".text").all())
    assert (upper["x"], upper["y"] < lower["y"], faults) == (lower["x"], True, [])
    assert first.locator(".text").first.inner_text().startswith("<b>Rosa")
