"""What people paste into a box, in a Space and in the app."""

import json
import re
import runpy
from functools import cache
from html import unescape
from itertools import product

import pytest
from support.samples import ROOT

from spanscore import InputError
from spanscore.errors import as_keyword
from spanscore.report.forms.metric_inputs import read_inputs
from spanscore.report.forms.submission import Submission

TWO = [["B-PER", "O"], ["O", "B-LOC"]]


def read(text, kind="tags", by_character=False, predictions=None):
    texts = {"references": text, "predictions": predictions or text}
    return read_inputs(texts, dict.fromkeys(texts, kind), by_character, Submission(as_keyword))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('[["B-PER", "O"], ["O", "B-LOC"]]', TWO),
        ("y_true = [['B-PER', 'O'],\n  ['O', 'B-LOC'],]", TWO),
        ("['B-PER', 'O']\n['O', 'B-LOC']\n", TWO),
        ("['B-PER', 'O'],\n['O', 'B-LOC']\n", TWO),
        ("B-PER O\r\nO B-LOC\r\n", TWO),
        ("B-PER, O\nO, B-LOC", TWO),
        ("B-PER\nO\n\nO\nB-LOC", TWO),
        ("Ada B-PER\n, O\n\nin O\nRome B-LOC", TWO),
        ("[ O\nAda B-PER", [["O", "B-PER"]]),
        ("O B-PER\nran O", [["B-PER", "O"]]),
        ('{"tokens": ["a", "b"], "tags": ["B-PER", "O"]}', TWO[:1]),
        ('[{"tokens": ["a", "b"], "tags": ["B-PER", "O"]}]', TWO[:1]),
        ("['B-PER', 'O']", TWO[:1]),
        ("['B-PER O', 'O B-LOC']", TWO),
        ("person-actor O\nO O location-park", [["person-actor", "O"], ["O", "O", "location-park"]]),
        ("'B-PER', 'O'", TWO[:1]),
        ("'B-PER', 'O'\n'O', 'B-LOC'", TWO),
        ('"B-PER",\n"O",', TWO[:1]),
        ("[“B-PER”, “O”]", TWO[:1]),
        ("[[B-PER, O], [O, B-LOC]]", TWO),
        ("[B-PER, O]\n[O, B-LOC]", TWO),
        ("[['B-PER' 'O']\n ['O' 'B-LOC']]", TWO),
        ("[np.str_('B-PER'), np.str_('O')]", TWO[:1]),
        ("[['B-PER', 'O'], []]", [TWO[0], []]),
        ("{'tokens': ['a', 'b'], 'tags': ['B-PER', 'O']}", TWO[:1]),
        ("Ada B-PER", [["B-PER"]]),
        ('" O\nAda B-PER\n" O', [["O", "B-PER", "O"]]),
        ("I PRP O\nsaw VBD O\nRome NNP B-LOC\n. . O", [["O", "O", "B-LOC", "O"]]),
        ("Ada person-actor\nand O\nO O\nsang O", [["person-actor", "O", "O", "O"]]),
        ("1 0 -100\n0 2 0", [[1, 0, -100], [0, 2, 0]]),
    ],
)
def test_tags(text, expected):
    assert read(text)["references"] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[(0, 1, 'A')]", [[[0, 1, "A"]]]),
        ("(0, 1, 'A')", [[[0, 1, "A"]]]),
        ("0, 1, A", [[[0, 1, "A"]]]),
        ("(0, 1, A), (2, 3, B)", [[[0, 1, "A"], [2, 3, "B"]]]),
        ('{"start": 0, "end": 1, "label": "A"}', [[{"start": 0, "end": 1, "label": "A"}]]),
        ("[[], [(0, 1, 'A')]]", [[], [[0, 1, "A"]]]),
        ("[(0, 1, 'A')]\n[]", [[[0, 1, "A"]], []]),
        ("[{'start': 0, 'score': np.float32(0.5)}]", [[{"start": 0, "score": 0.5}]]),
        ("Ada B-PER\nran O", [[(0, 1, "PER")]]),
    ],
)
def test_spans(text, expected):
    assert read(text, "spans")["references"] == expected


@pytest.mark.parametrize(
    ("tags", "text", "expected"),
    [
        ("O O", 'Sure:\n[{"text": "a"}]', ['Sure:\n[{"text": "a"}]']),
        ("O O", '[{"text": "a", "type": "X"}]', ['[{"text": "a", "type": "X"}]']),
        ("O O", "[]", ["[]"]),
        ("O O", '["Ada", "Rome"]', ['["Ada", "Rome"]']),
        ("O O\nO O", "['a', 'b']", ["a", "b"]),
        ("O O\nO O", "a\nb\n", ["a", "b"]),
        ("O O\nO O", "\nb", ["", "b"]),
        ("O O\nO O", "Sure!\na\n\nSure!\nb", ["Sure!\na", "Sure!\nb"]),
    ],
)
def test_answers(tags, text, expected):
    kinds = {"predictions": "texts", "references": "tags"}
    texts = {"references": tags, "predictions": text}
    assert read_inputs(texts, kinds, False, Submission(as_keyword))["predictions"] == expected


def test_klue_marks():
    assert read("[속보] <부산 역:LC>에", by_character=True, predictions="[속보] 부산 역에") == {
        "references": [["O"] * 5 + ["B-LC", "I-LC", "I-LC", "I-LC", "O"]],
        "predictions": [["O"] * 10],
        "tokens": [list("[속보] 부산 역에")],
    }
    with pytest.raises(InputError, match="Give both the same text"):
        read("<부산:LC>에", by_character=True, predictions="<서울:LC>에")


@pytest.mark.parametrize("text", ["[['O', 'O']", "[open('x')]", "[" * 5000])
def test_a_broken_list(text):
    with pytest.raises(InputError, match="neither JSON nor Python"):
        read(text)


@pytest.mark.parametrize("bad", ["IPER", "0", "person", "B_", "Foo"])
@pytest.mark.parametrize("rows", [[["B-PER", "I-PER", "O", "B-LOC"]] * 2, [["B-PER", "B-LOC"]] * 2])
def test_one_bad_tag_never_makes_columns_of_sentences(rows, bad):
    for line, position in product(range(len(rows)), range(len(rows[0]))):
        typed = [list(row) for row in rows]
        typed[line][position] = bad
        assert read("\n".join(map(" ".join, typed)))["references"] == typed


def text_of(html):
    return " ".join(unescape(re.sub("<[^>]+>", " ", html)).split())


@cache
def space(name):
    return runpy.run_path(str(ROOT / "metrics" / name / "app.py"))["demo"]


def compute(name, **typed):
    """The messages and the result of a Space, by the labels of its boxes and controls."""
    listeners = space(name).fns.values()
    listener = next(x for x in listeners if getattr(x.fn, "__name__", "") == "compute_page")
    messages, _, result, _ = listener.fn(*(typed.get(box.label, "") for box in listener.inputs))
    return text_of(messages), result


def score_in_the_app(references, predictions):
    from spanscore.report.app import score_form

    messages, report = score_form(references, None, predictions, None, *[""] * 6)
    json_text = re.search('<pre class="json" hidden>(.*?)</pre>', report, re.S)
    return text_of(messages), json_text and json.loads(unescape(json_text[1]))["main"]["value"]


TAGS = "B-PER I-PER O B-LOC"


@pytest.mark.slow
def test_no_download_names_the_folder_of_the_uploads(tmp_path, monkeypatch):
    from spanscore.report.app import score_form

    (folder := tmp_path / "to_be_escaped").mkdir()  # by Markdown and LaTeX
    monkeypatch.setattr("tempfile.tempdir", str(folder))
    shown = "".join(score_form(TAGS, None, "O O O O", None, *[""] * 6))
    assert "**predictions on references**" in shown
    assert str(tmp_path.parent) not in shown


@pytest.mark.slow
@pytest.mark.parametrize("form", ["'{}', '{}', '{}', '{}'", "[{}, {}, {}, {}]", "[['{}', '{}', '{}', '{}']]", "{} {} {} {}", "{};{};{};{}", "Ada/{} Lo/{} in/{} Oslo/{}"])  # fmt: skip
def test_the_app_and_a_space_read_alike(form):
    """One of two predictions is right, and it finds one of two references."""
    gold, predicted = form.format(*TAGS.split()), form.format("B-PER", "O", "O", "B-LOC")
    messages, result = compute("span_f1", References=gold, Predictions=predicted)
    assert (messages, result["overall_f1"]) == ("", 0.5)
    assert score_in_the_app(gold, predicted) == ("", 0.5)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("predicted", "expected"),
    [
        (f"\n{TAGS}\n\nB-PER IPER O B-LOC", "“Predictions”, line 4, tag 2: 'IPER'"),
        (f"B-PER I-PER 0 B-LOC\n{TAGS}", "line 1, tag 3: '0' is a number written as text"),
        (str([TAGS.split(), ["O", "O", "O", "BLOC"]]), "line 1, sentence 2, tag 4: 'BLOC'"),
    ],
)
def test_a_bad_tag_is_named_with_its_line(predicted, expected):
    gold = f"{TAGS}\n{TAGS}"
    answers = [
        compute(name, References=gold, Predictions=predicted) for name in ("span_f1", "seqeval")
    ]
    for messages, result in [*answers, score_in_the_app(gold, predicted)]:
        assert (expected in messages, "/" in messages, result) == (True, False, None), messages
    assert not re.search("--|Ignore|Labels", answers[1][0])  # seqeval's Space has neither


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "references", "predictions", "expected"),
    [
        ("span_f1", "Ada B-PER\nran O\n\nin O\nRome BLOC", "B-PER O\nO O", "“References”, line 5: 'BLOC'"),
        ("span_f1", f"{TAGS}\n{TAGS}", f"{TAGS}\nO O", "“Predictions”, line 2: 2 given, but the references have 4 tags. Give one per token.$"),
        ("klue_ner", "<민수:PS>는", "\n<민수:PS는", "“Predictions”, line 2: the mark '<민수:PS' is broken"),
        ("klue_ner", "민수:PS>는", "민수는", "“References”, line 1: the mark '민수:PS>' is broken"),
        ("klue_ner", "<민수:PS>는", "<민수:PER>는", "“Predictions”, line 1: KLUE has no type PER"),
        ("klue_ner", "<민수:PS>는", "민호는", "the text is '민호는', but in “References” it is '민수는'"),
        ("mention_f1", "(0, 1, 'A')", '[{"from": 0, "to": 1, "tag": "A"}]', "“Predictions”, line 1, span 1: .* as a mapping with those keys"),
        ("span_f1", '{"spans": [[0, 1, "A"]]}', "O", "spans that tags cannot hold"),
        ("llm_f1", "Ada B-PER\nran O", "PER @@ Ada # ran", "“Predictions”, line 1: a mark @@"),
        ("llm_f1", "Ada B-PER\nran O", '[{"who": "Ada"}]', "could not be read"),
    ],
)  # fmt: skip
def test_a_space_names_what_it_cannot_read(name, references, predictions, expected):
    messages, _ = compute(name, References=references, Predictions=predictions)
    assert re.search(expected, messages), messages


@pytest.mark.slow
def test_a_taxonomy_is_typed_as_a_map():
    taxonomy = "cat=animal, dog=animal"
    _, result = compute(
        "fine_grained_f1", References="B-cat O", Predictions="B-dog O", Taxonomy=taxonomy
    )
    assert (result["fine_micro_f1"], result["coarse_micro_f1"]) == (0, 1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("gold", "predicted", "expected"),
    [
        ("[(0,2,'PER')]\n[(3,4,'LOC')]", "[]\n[(3,4,'LOC')]", 2 / 3),
        ("(0, 2, 'PER')", "(0, 2, 'PER')", 1),
        ("[(0,3,PER)]", "[(0,3,PER),(4,5,LOC)]", 2 / 3),
    ],
)
def test_the_app_reads_spans_as_a_space_does(gold, predicted, expected):
    assert score_in_the_app(gold, predicted)[1] == pytest.approx(expected)
