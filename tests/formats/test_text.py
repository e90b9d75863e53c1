"""Every Unicode encoding reads alike, and a code page is never guessed."""

import pytest
from support.samples import write

from spanscore import InputError
from spanscore.formats.text import TextFile

TEXTS = [
    "a O\n",
    "Köln\tB-LOC\n",
    "一 O\n二 B-X\n",
    "Москва B-LOC\n\n😀 O\n",
    '{"text": "東京都に行く"}\n',
]
UNMARKED = ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", UNMARKED)
def test_unicode(tmp_path, encoding, mark):
    for text in TEXTS:
        for end in ("\n", "\r\n", "\r", "\r\r\n"):
            path = write(tmp_path / "file", (mark + text.replace("\n", end)).encode(encoding))
            assert list(TextFile(path).lines()) == text.splitlines()


@pytest.mark.parametrize("text", ["é O", "ñu O", "Köln B-LOC\n"])
def test_a_very_short_file_in_a_code_page(tmp_path, text):
    path = write(tmp_path / "file", text.encode("cp1252"))
    with pytest.raises(InputError, match=r"line 1: the byte .* encoding='cp1252'"):
        list(TextFile(path).lines())
    assert list(TextFile(path, "cp1252").lines()) == text.splitlines()
    assert list(TextFile(write(path, text), "cp1252").lines()) == text.splitlines()
