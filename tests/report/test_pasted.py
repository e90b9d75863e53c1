"""What people paste into a Space's boxes."""

import pytest

from spanscore import InputError
from spanscore.report.forms.pasted import read_inputs

TWO = [["B-PER", "O"], ["O", "B-LOC"]]


def read(text, kind="tags", by_character=False, predictions=None):
    texts = {"references": text, "predictions": predictions or text}
    return read_inputs(texts, dict.fromkeys(texts, kind), by_character)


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
        ("1 0 -100\n0 2 0", [[1, 0, -100], [0, 2, 0]]),
    ],
)
def test_tags(text, expected):
    assert read(text)["references"] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[(0, 1, 'A')]", [[(0, 1, "A")]]),
        ("[[], [(0, 1, 'A')]]", [[], [(0, 1, "A")]]),
        ("[(0, 1, 'A')]\n[]", [[(0, 1, "A")], []]),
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
        ("O O\nO O", "['a', 'b']", ["a", "b"]),
        ("O O\nO O", "a\nb\n", ["a", "b"]),
        ("O O\nO O", "\nb", ["", "b"]),
        ("O O\nO O", "Sure!\na\n\nSure!\nb", ["Sure!\na", "Sure!\nb"]),
    ],
)
def test_answers(tags, text, expected):
    kinds = {"predictions": "texts", "references": "tags"}
    assert (
        read_inputs({"references": tags, "predictions": text}, kinds, False)["predictions"]
        == expected
    )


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
