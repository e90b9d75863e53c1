"""The one reader of what people paste into a box, in the app and in the Spaces.

It reads the forms that only a box has: sentences of tags, and lists as Python prints them.
For anything else it gives `None`, and the text is read as a file.
"""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any, NamedTuple

from spanscore.annotation.schemes import is_marked_tag
from spanscore.annotation.span_records import is_span
from spanscore.errors import InputError, quoted
from spanscore.formats.infer.layout_marks import glued_tags

_ASSIGNMENT = re.compile(r"\A(\s*)\w+ *= *(?=[\[(])")
_NUMPY_SCALAR = re.compile(r"\bnp\.(?:float\d+|int\d+|str_)\(([^()]*)\)")
_LEXEME = re.compile(
    r"""(?P<bracket>[\[\]()\n])|(?P<string>"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')"""
    r"|[“‘](?P<curly>[^“‘”’\n]*)[”’]|(?P<word>[^\s,\[\]()]+)"
)
_OPENINGS = ("[", "(", "'", '"', "“", "‘")
_DEEPEST = 5
_SAMPLE_LINES = 200
_LONGEST_LITERAL = 2**20  # Python's parser takes a hundred times the text's size


class Box(NamedTuple):
    """What a box holds for each sentence. `lines` has the line, from 1, of each of its items."""

    rows: list[Any]
    lines: Sequence[Sequence[int]] = ()
    tokens: list[list[str]] | None = None

    def place(self, sentence: int, item: int | None = None, noun: str = "tag") -> str:
        """Where a sentence, or an item of it, stands. The arguments count from 0."""
        lines = self.lines[sentence] if sentence < len(self.lines) else ()
        if len(set(lines)) == len(lines) > 1:  # an item on each line
            return f"line {lines[min(item or 0, len(lines) - 1)]}"
        parts = [f"line {lines[0]}"] if lines else []
        if not lines or sum(lines[0] in others for others in self.lines) > 1:
            parts.append(f"sentence {sentence + 1}")
        return ", ".join(parts if item is None else [*parts, f"{noun} {item + 1}"])


class _Item(NamedTuple):
    """A word or a list of items, and the line on which it starts."""

    value: str | list[_Item]
    line: int


def numbered_lines(text: str) -> list[tuple[int, str]]:
    """The lines that are not blank."""
    return [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]


def literal(text: str) -> Any:
    """The value of JSON, or of what Python prints. `None` if it is neither."""
    text = _without_code(text).strip()
    if not text.startswith(("[", "(", "{")):
        return None
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    if len(text) <= _LONGEST_LITERAL:
        with suppress(ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
            return json.loads(json.dumps(ast.literal_eval(text)))
    return None


def as_file(text: str) -> str:
    """The text for the readers of files, which take JSON but not what Python prints."""
    with suppress(ValueError, RecursionError):
        json.loads(text)
        return text
    value = literal(text)
    return text if value is None else json.dumps(value, ensure_ascii=False)


def read_tags(text: str, name: str) -> Box | None:
    """Sentences of tags: a line for each, or lists, with or without quotes and commas."""
    if "{" in text:
        return None
    sentences = _listed_sentences(text, name) if _starts_a_list(text) else _plain_sentences(text)
    if sentences is None:
        return None
    rows = [[str(item.value) for item in sentence] for sentence in sentences]
    if not _are_sentences([row for row in rows if row]):
        return None
    lines = [[item.line for item in sentence] for sentence in sentences]
    # Among names, a 0 is a misprint for O, which scoring points out.
    are_ids = all(_is_id(tag) for row in rows for tag in row)
    return Box([list(map(int, row)) for row in rows] if are_ids else rows, lines)


def read_spans(text: str, name: str) -> Box | None:
    """Lists of spans, one sentence's spans or a lone span: as the whole text, or on each line."""
    if (whole := literal(text)) is not None:
        parts = [(numbered_lines(text)[0][0], whole)]
    else:
        parts = [(number, literal(line.rstrip(", \r"))) for number, line in numbered_lines(text)]
    if any(value is None for _, value in parts):
        if "{" in text or not (_starts_a_list(text) or re.match(r"\s*\d+[, ]+\d+[, ]", text)):
            return None
        items = _parse(text, name)
        by_line = groupby(items, lambda item: item.line)
        parts = [(line, [_value_of(item) for item in group]) for line, group in by_line]
    if _holds_records([value for _, value in parts]):
        return None
    rows = [(line, row) for line, value in parts for row in _span_rows(value)]
    is_spread = len(rows) > len(parts) and len(numbered_lines(text)) > len(parts)
    return Box([row for _, row in rows], () if is_spread else [[line] for line, _ in rows])


def read_tags_or_spans(text: str, name: str) -> Box | None:
    """For a box that takes either."""
    if (box := read_tags(text, name)) or "{" in text or not _starts_a_list(text):
        return box
    box = read_spans(text, name)
    return box if box and all(is_span(span) for row in box.rows for span in row) else None


def _without_code(text: str) -> str:
    """Without `y_true =` before it, and with NumPy's scalars as plain values."""
    return _NUMPY_SCALAR.sub(r"\1", _ASSIGNMENT.sub(r"\1", text))


def _starts_a_list(text: str) -> bool:
    """A file of columns may start with a bracket or a quote too, as its first token."""
    first_line = _without_code(text).strip().partition("\n")[0]
    token, *others = first_line.split() or [""]
    ends_in_tag = others and _is_tag(others[-1]) and others[-1][-1].isalnum()
    return token.startswith(_OPENINGS) and not (ends_in_tag and token[-1] != ",")


def _parse(text: str, name: str) -> list[_Item]:
    """Commas count as spaces, since NumPy prints none."""
    open_lists: list[list[_Item]] = [[]]
    line = 1
    for found in _LEXEME.finditer(_without_code(text)):
        if found[0] == "\n":
            line += 1
        elif found[0] in ("[", "(") and len(open_lists) <= _DEEPEST:
            open_lists.append([])
            open_lists[-2].append(_Item(open_lists[-1], line))
        elif found[0] in ("]", ")") and len(open_lists) > 1:
            open_lists.pop()
        elif found["bracket"] or (found["word"] and found[0].strip("'\"") != found[0]):
            raise _broken_list(text, name, line)
        else:
            open_lists[-1].append(_Item(_unquoted(found), line))
    if len(open_lists) > 1:
        raise _broken_list(text, name, open_lists[-2][-1].line)
    return open_lists[0]


def _unquoted(found: re.Match[str]) -> str:
    if not found["string"]:
        return found["word"] or found["curly"]
    with suppress(ValueError, SyntaxError):
        return str(ast.literal_eval(found[0])) if "\\" in found[0] else found[0][1:-1]
    return found[0][1:-1]


def _broken_list(text: str, name: str, line: int) -> InputError:
    shown = quoted(text.split("\n")[line - 1].strip())
    return InputError(
        f"“{name.title()}”, line {line}: the list in {shown} is neither JSON nor Python. "
        "Check its brackets and quotes."
    )


def _plain_sentences(text: str) -> list[list[_Item]] | None:
    if "@@" in text or "</" in text:  # a language model's answers
        return None
    if glued_tags(text.split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES]):  # word/TAG is a file's format
        return None
    if ";" in text and all(map(_is_tag, set(text.replace(";", " ").split()))):
        text = text.replace(";", " ")
    sentences = []
    for number, line in numbered_lines(text):
        comma = [","] if line.lstrip().startswith(",") else []  # as a token
        sentences.append([_Item(word, number) for word in comma + line.replace(",", " ").split()])
    is_one_column = len(sentences) > 1 and all(len(sentence) == 1 for sentence in sentences)
    return None if is_one_column else sentences


def _listed_sentences(text: str, name: str) -> list[list[_Item]] | None:
    items = _parse(text, name)
    if len(items) == 1 and isinstance(inner := items[0].value, list):
        is_one_sentence = all(isinstance(item.value, str) for item in inner)
        items = items if is_one_sentence else inner
    if all(isinstance(item.value, str) for item in items):  # in quotes, without brackets
        lines = [list(group) for _, group in groupby(items, lambda item: item.line)]
        sentences = [items] if len(lines) == len(items) else lines
    elif stray := next((item for item in items if isinstance(item.value, str)), None):
        raise _broken_list(text, name, stray.line)
    else:
        sentences = [item.value for item in items if isinstance(item.value, list)]
    if any(map(_is_no_sentence, sentences)):
        return None
    # Each string may be a whole sentence, as in ['B-PER O', 'O B-LOC'].
    split = [[_Item(tag, item.line) for tag in str(item.value).split()] for item in sentences[0]]
    if len(sentences) == 1 and any(len(tags) > 1 for tags in split):
        words = [str(item.value) for tags in split for item in tags]
        if 2 * sum(map(_is_tag, words)) > len(words):
            return split
        if len(words) > 2 * len(split):  # texts
            return None
    return sentences


def _is_no_sentence(items: list[_Item]) -> bool:
    """Whether these are lists, or the parts of a span."""
    words = [item.value for item in items if isinstance(item.value, str)]
    is_span = len(words) in (3, 4) and list(map(_is_id, words[:3])) == [True, True, False]
    return len(words) < len(items) or (is_span and not _is_tag(words[2]))


def _are_sentences(rows: list[list[str]]) -> bool:
    """Whether the rows are sentences of tags, and not a token with its tags each.

    A column of tokens is mostly words, and one word among tags is a bad tag.
    """
    fields = {field for row in rows for field in row}
    if all(map(_is_tag, fields)):
        return True
    later = {field for row in rows for field in row[1:]}
    has_prefixes = any(map(_is_prefixed, later))

    def starts_with_a_tag(row: list[str]) -> bool:
        if not has_prefixes and "O" in row[:-1]:  # bare type names are known by the O among them
            return True
        return row[0] == "O" or row[0] in later or _is_prefixed(row[0])

    others = [row for row in rows if not starts_with_a_tag(row)]
    if len(others) != 1:
        return 2 * len(others) < len(rows)
    word = others[0][0]
    are_pairs = all(len(row) == 2 and row[0] in (word, "O") for row in rows)
    return not (are_pairs and has_prefixes and word.isalpha() and not word.isupper())


def _is_prefixed(field: str) -> bool:
    return len(field) > 1 and is_marked_tag(field)


def _is_id(field: str) -> bool:
    return field.removeprefix("-").isdecimal() and len(field) < 10


def _is_tag(field: str) -> bool:
    return is_marked_tag(field) or _is_id(field)


def _value_of(item: _Item) -> Any:
    if isinstance(item.value, list):
        return list(map(_value_of, item.value))
    if _is_id(item.value):
        return int(item.value)
    return float(item.value) if re.fullmatch(r"\d*\.\d+", item.value) else item.value


def _holds_records(value: Any) -> bool:
    """A record has its sentence's tokens, tags or spans in a list. A span has only fragments."""
    if isinstance(value, dict):
        return any(isinstance(inner, list) for key, inner in value.items() if key != "fragments")
    return isinstance(value, list) and any(map(_holds_records, value))


def _span_rows(value: Any) -> list[Any]:
    def is_one(part: Any) -> bool:
        return not isinstance(part, list) or (bool(part) and not isinstance(part[0], (list, dict)))

    if is_one(value):
        return [[value]]
    if not value or is_one(value[0]):
        return [value]
    return [row for part in value for row in _span_rows(part)]
