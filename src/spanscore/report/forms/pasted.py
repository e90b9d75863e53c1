"""Reads a metric's inputs from whatever people paste into a Space's boxes."""

from __future__ import annotations

import ast
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from spanscore.annotation.corpus import Corpus
from spanscore.annotation.decoding import decode_leniently
from spanscore.annotation.schemes import is_marked_tag
from spanscore.annotation.tags import Tags
from spanscore.errors import InputError, quoted
from spanscore.formats.files import read_file
from spanscore.formats.reading import ReadOptions
from spanscore.formats.records.json_values import parse_json
from spanscore.report.forms.files import pasted, save

_ASSIGNMENT = re.compile(r"\s*\w+\s*=\s*(?=[\[(])")
_NUMPY_NUMBER = re.compile(r"\bnp\.(?:float|int)\d+\(([-+.\de]+)\)")
_KLUE_MARK = re.compile(r"<([^<>]+):([A-Z]{2})>")
_LONGEST_LITERAL = 2**20  # Python's parser takes a hundred times the text's size


def read_inputs(
    texts: Mapping[str, str], kinds: Mapping[str, str], by_character: bool
) -> dict[str, Any]:
    """The inputs of these kinds, and `tokens` wherever the boxes give them away."""
    inputs: dict[str, Any] = {}
    tokens_given: dict[str, list[list[str]]] = {}
    for name in sorted(kinds, key="references".__ne__):
        text, kind = texts[name], kinds[name]
        if kind == "texts" and (text.strip() or name == "predictions"):
            inputs[name] = _answers(text, len(inputs["references"]))
        elif text.strip() and kind == "tokens":
            inputs[name] = _tokens(text, by_character)
        elif text.strip():
            inputs[name], tokens = _annotation(text, name, kind, by_character)
            tokens_given |= {name: tokens} if tokens else {}
        elif name in ("references", "predictions"):
            raise InputError(f"There are no {name}. Paste them, or choose an example.")
    if tokens_given:
        _check_same_tokens(
            {**tokens_given, **({"tokens": t} if (t := inputs.get("tokens")) else {})}
        )
        inputs.setdefault("tokens", next(iter(tokens_given.values())))
    if "tokens" in kinds and "tokens" not in inputs:
        raise InputError("There are no tokens. Paste the sentences into “Tokens”, one per line.")
    return inputs


def _literal(text: str) -> Any:
    """JSON, or what Python prints. `None` if it is neither."""
    text = _ASSIGNMENT.sub("", text, 1).strip() if _ASSIGNMENT.match(text) else text.strip()
    if not text.startswith(("[", "(")):
        return None
    try:
        return parse_json(text, "")
    except InputError:
        if len(text) > _LONGEST_LITERAL:
            return None
    try:
        return list(ast.literal_eval(_NUMPY_NUMBER.sub(r"\1", text)))
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return None


def _lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").strip("\n").split("\n")


def _rows(text: str, kind: str) -> list[Any] | None:
    """A list of sentences, one sentence's list, or a list on each line."""
    if (value := _literal(text)) is None:
        rows = [_literal(line.rstrip(", ")) for line in _lines(text) if line.strip()]
        return None if None in rows else rows
    first = value[0] if value else None
    if kind == "spans" and isinstance(first, (list, tuple)) and first:
        return value if isinstance(first[0], (list, tuple, dict)) else [value]
    if kind == "tags" and all(isinstance(row, str) for row in value):
        rows = [row.split() for row in value]
        if max(map(len, rows), default=0) > 1 and all(all(map(_is_tag, row)) for row in rows):
            return rows
    return value if isinstance(first, (list, tuple)) else [value]


def _tokens(text: str, by_character: bool) -> list[Any]:
    lines = (line for line in _lines(text) if line.strip())
    return _rows(text, "tokens") or [
        _from_marks(line)[1] if by_character else line.split() for line in lines
    ]


def _answers(text: str, sentences: int) -> list[Any]:
    """An answer in JSON is a list too, but not one of strings."""
    value = _literal(text)
    if value and all(item is None or isinstance(item, str) for item in value):
        return list(value)
    if sentences == 1:
        return [text]
    lines = text.replace("\r\n", "\n").split("\n")
    paragraphs = re.split(r"\n\s*\n", text.strip())
    return next((own for own in (lines, paragraphs) if len(own) == sentences), _lines(text))


def _annotation(text: str, name: str, kind: str, by_character: bool) -> tuple[list[Any], Any]:
    """Each sentence's tags or spans, and its tokens if the text has them."""
    rows = _rows(text, kind)
    holds_records = bool(rows) and all(
        isinstance(item, dict) and "start" not in item for item in (rows or [])[0] or [0]
    )
    if rows is not None and not holds_records:
        return rows, None
    lines = [line for line in _lines(text) if line.strip()]
    fields = [line.replace(",", " ").split() or [","] for line in lines]
    if by_character and (_KLUE_MARK.search(text) or not any(_is_tag(own[-1]) for own in fields)):
        if not text.lstrip().startswith(("[", "{", "##")) or _is_prose(lines[0]):
            tags, characters = zip(*map(_from_marks, lines), strict=True)
            return list(tags), list(characters)
    if kind == "tags" and _are_sentences_of_tags(fields):
        return [[int(tag) if _is_id(tag) else tag for tag in own] for own in fields], None
    if rows is None and (text.lstrip().startswith("[") or _ASSIGNMENT.match(text)):
        if not _is_tag(fields[0][-1]):
            raise InputError(
                f"{name}, line 1: {quoted(lines[0])} starts a list that is neither JSON nor "
                "Python. Check its brackets, quotes and commas."
            )
    corpus = _as_file(text, name)
    tokens = corpus.tokens() if corpus.words else None
    if kind == "spans":
        return [list(map(tuple, row)) for row in corpus.spans.rows()], tokens
    if corpus.tags is None and not (corpus.spans.is_flat() and not corpus.spans.loose.any()):
        raise InputError(f"The {name} have spans that tags cannot hold. Use mention_f1.")
    return (corpus.tags or corpus.iob2()).rows(), tokens


def _is_prose(line: str) -> bool:
    """News often starts with a bracket, as a list does."""
    return line.startswith("[") and line[1:2].isalpha()


def _is_id(field: str) -> bool:
    return field.removeprefix("-").isdecimal() and len(field) < 10


def _is_tag(field: str) -> bool:
    return is_marked_tag(field) or _is_id(field)


def _are_sentences_of_tags(fields: list[list[str]]) -> bool:
    """In columns, the first field is a word. Tags without prefixes are known by their `O`."""
    if any(own[0].startswith(("[", "{", "#")) for own in fields):
        return False
    is_columns = len(fields) > 1 and len(set(map(len, fields))) == 1
    if all(_is_tag(field) for own in fields for field in own):
        return not (is_columns and len(fields[0]) == 1)
    has_prefixes = any(own[-1] != "O" and is_marked_tag(own[-1]) for own in fields)
    has_inner_tag = any("O" in own[:-1] for own in fields)
    return (
        len(fields) == 1
        or (has_inner_tag and not has_prefixes)
        or (not is_columns and all(_is_tag(own[0]) for own in fields))
    )


def _as_file(text: str, name: str) -> Corpus:
    with tempfile.TemporaryDirectory() as scratch:
        path = save(pasted(text, name)[0], Path(scratch))
        try:
            return Corpus.join(list(read_file(path, ReadOptions(side=name))))
        except InputError as error:
            raise InputError(str(error).replace(str(path), name)) from None


def _from_marks(line: str) -> tuple[list[str], list[str]]:
    """KLUE writes a mention as `<부산:LC>`."""
    tags: list[str] = []
    pieces = _KLUE_MARK.split(line.strip())
    for plain, mention, label in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=False):
        tags += ["O"] * len(plain) + [f"B-{label}"] + [f"I-{label}"] * (len(mention) - 1)
    return tags + ["O"] * len(pieces[-1]), list(_KLUE_MARK.sub(r"\1", line.strip()))


def with_marks(characters: list[str], tags: list[str]) -> str:
    text = list(characters)
    for start, end, label in decode_leniently(Tags.from_rows([tags]), "tags").spans():
        text[start] = "<" + text[start]
        text[end - 1] += f":{label}>"
    return "".join(text)


def _check_same_tokens(sides: Mapping[str, list[Any]]) -> None:
    (first_name, first), *others = sides.items()
    for name, rows in others:
        for index, (ours, theirs) in enumerate(zip(first, rows, strict=False)):
            if list(ours) != list(theirs):
                raise InputError(
                    f"Sentence {index} is {quoted(ours)} in the {first_name}, but "
                    f"{quoted(theirs)} in the {name}. Give both the same text"
                    + (", or empty “Tokens”." if name == "tokens" else ".")
                )
