"""A metric's inputs, from the boxes of its Space."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from spanscore.annotation.arrays import split_rows
from spanscore.annotation.corpus import Corpus
from spanscore.annotation.decoding import decode_leniently
from spanscore.annotation.schemes import is_marked_tag, split_tag
from spanscore.annotation.tags import Tags
from spanscore.corpora.builtin.klue import KLUE_TYPES
from spanscore.errors import InputError, listing, quoted, warn
from spanscore.formats.files import read_file
from spanscore.report.forms.pasted import (
    Box,
    as_file,
    literal,
    numbered_lines,
    read_spans,
    read_tags,
)
from spanscore.report.forms.submission import Submission, check_size

_KLUE_MARK = re.compile(r"<([^<>]+): ?([A-Z]{2,}|[a-z]{2})>")
_BROKEN_KLUE_MARK = re.compile(
    r"<[^<>]*: ?(?:[A-Z]{2,3}(?![A-Za-z])|>)"  # not closed, or without a type
    r"|[^\s<>]{0,40}: ?[A-Z]{2,3} ?>"  # not opened
)


def read_inputs(
    texts: Mapping[str, str], kinds: Mapping[str, str], by_character: bool, submission: Submission
) -> dict[str, Any]:
    """The inputs of these kinds, and `tokens` wherever the boxes give them away."""
    boxes: dict[str, Box] = {}
    for name in sorted(kinds, key="references".__ne__):
        text, kind = texts[name].replace("\r\n", "\n"), kinds[name]
        check_size(text, name)
        if kind == "texts" and (text.strip() or name == "predictions"):
            boxes[name] = _texts(text, name, len(boxes["references"].rows))
        elif text.strip() and kind == "tokens":
            boxes[name] = _tokens(text, by_character)
        elif text.strip():
            boxes[name] = _annotation(text, name, kind, by_character, submission)
        elif name in ("references", "predictions"):
            raise InputError(f"There are no {name}. Paste them, or choose an example.")
    submission.boxes |= boxes
    inputs = {name: box.rows for name, box in boxes.items()}
    if tokens := _shared_tokens(boxes):
        inputs["tokens"] = tokens
    elif "tokens" in kinds:
        raise InputError("There are no tokens. Paste the sentences into “Tokens”, one per line.")
    if by_character:
        _warn_of_unknown_types(boxes)
    return inputs


def with_marks(characters: list[str], tags: list[str]) -> str:
    """A sentence as KLUE writes it."""
    text = list(characters)
    for start, end, label in decode_leniently(Tags.from_rows([tags]), "tags").spans():
        text[start] = "<" + text[start]
        text[end - 1] += f":{label}>"
    return "".join(text)


def _tokens(text: str, by_character: bool) -> Box:
    lines = numbered_lines(text)
    listed = [literal(line.rstrip(", ")) for _, line in lines]
    if isinstance(whole := literal(text), list) and whole:
        rows = whole if isinstance(whole[0], list) else [whole]
        return Box(rows, (), rows)
    if all(isinstance(row, list) for row in listed):
        rows = listed
    else:
        rows = [_from_marks(line)[1] if by_character else line.split() for _, line in lines]
    return Box(rows, [[number] for number, _ in lines], rows)


def _texts(text: str, name: str, sentences: int) -> Box:
    """A list of strings, or a line or a paragraph for each sentence."""
    value = literal(text)
    is_list = isinstance(value, list) and all(isinstance(item, (str, type(None))) for item in value)
    if is_list and value and (sentences > 1 or len(value) == 1):
        box = Box(value)
    elif sentences == 1:
        box = Box([text], [[1]])
    elif len(paragraphs := re.split(r"\n\s*\n", text.strip())) == sentences:
        box = Box(paragraphs)
    else:
        lines = text.split("\n")
        lines = lines if len(lines) == sentences else text.rstrip("\n").split("\n")
        box = Box(lines, [[number] for number in range(1, len(lines) + 1)])
    for index, answer in enumerate(box.rows if name == "predictions" else ()):
        if answer and answer.count("@@") > answer.count("##"):
            warn(f"“Predictions”, {box.place(index)}: a mark @@ in {quoted(answer)} has no ##.")
            break
    return box


def _annotation(text: str, name: str, kind: str, by_character: bool, submission: Submission) -> Box:
    if by_character and _is_marked_text(text):
        return _marked_sentences(text, name)
    if box := (read_spans if kind == "spans" else read_tags)(text, name):
        return box
    path = submission.save(name, as_file(text).encode("utf-8", "replace"))
    corpus = Corpus.join(list(read_file(path, side=name)))
    tokens = corpus.tokens() if corpus.words else None
    lines = () if corpus.lines is None else split_rows(corpus.lines.tolist(), corpus.offsets)
    if kind == "spans":
        return Box(corpus.spans.rows(), [row[:1] for row in lines], tokens)
    if not (corpus.tags or (tokens and corpus.spans.is_flat() and not corpus.spans.loose.any())):
        raise InputError(f"The {name} have spans that tags cannot hold. Use mention_f1.")
    return Box((corpus.tags or corpus.iob2()).rows(), lines, tokens)


def _is_marked_text(text: str) -> bool:
    """Whether these are KLUE's sentences, and not tags or a file."""
    start = text.lstrip()
    is_news = start.startswith("[") and not start[1:2].isascii()  # such as [속보]
    if start.startswith(("[", "{", "##", "'", '"')) and not is_news:
        is_data = literal(text) is not None or start.startswith(("{", "##"))
        if is_data or text.isascii():
            return False
    ends = (line.replace(",", " ").split()[-1:] for _, line in numbered_lines(text))
    has_tags = any(is_marked_tag(word) or word.isdecimal() for end in ends for word in end)
    return bool(_KLUE_MARK.search(text) or _BROKEN_KLUE_MARK.search(text)) or not has_tags


def _marked_sentences(text: str, name: str) -> Box:
    lines = numbered_lines(text)
    for number, line in lines:
        if broken := _BROKEN_KLUE_MARK.search(_KLUE_MARK.sub(r"\1", line)):
            raise InputError(
                f"“{name.title()}”, line {number}: the mark {quoted(broken[0])} is broken. "
                "Write a mention as <부산:LC>."
            )
    tags, characters = zip(*(_from_marks(line) for _, line in lines), strict=True)
    return Box(list(tags), [[number] for number, _ in lines], list(characters))


def _from_marks(line: str) -> tuple[list[str], list[str]]:
    """The tags and characters of a sentence in which a mention is written as `<부산:LC>`."""
    tags: list[str] = []
    pieces = _KLUE_MARK.split(line.strip())
    for plain, mention, label in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=False):
        tags += ["O"] * len(plain) + [f"B-{label}"] + [f"I-{label}"] * (len(mention) - 1)
    return tags + ["O"] * len(pieces[-1]), list(_KLUE_MARK.sub(r"\1", line.strip()))


def _warn_of_unknown_types(boxes: Mapping[str, Box]) -> None:
    for name in ("references", "predictions"):
        for index, row in enumerate(boxes[name].rows):
            types = {split_tag(tag)[1] for tag in map(str, row) if is_marked_tag(tag)}
            if unknown := sorted(types - {"", *KLUE_TYPES}):
                warn(
                    f"“{name.title()}”, {boxes[name].place(index)}: KLUE has no type "
                    f"{listing(unknown)}. Its types are {listing(KLUE_TYPES)}."
                )
                break


def _shared_tokens(boxes: Mapping[str, Box]) -> list[list[str]] | None:
    """The tokens, which must be the same in each box that has them."""
    known = [(name, box, box.tokens) for name, box in boxes.items() if box.tokens]
    if not known:
        return None
    first_name, _, first = known[0]
    for name, box, rows in known[1:]:
        for index, (ours, theirs) in enumerate(zip(first, rows, strict=False)):
            if ours != theirs:
                raise InputError(
                    f"“{name.title()}”, {box.place(index)}: the text is {_shown(theirs)}, but in "
                    f"“{first_name.title()}” it is {_shown(ours)}. Give both the same text"
                    + (", or empty “Tokens”." if "tokens" in (name, first_name) else ".")
                )
    return boxes["tokens"].rows if "tokens" in boxes else first


def _shown(tokens: Any) -> str:
    if not isinstance(tokens, list):
        return quoted(tokens)
    words = list(map(str, tokens))
    return quoted(("" if all(len(word) == 1 for word in words) else " ").join(words))
