"""Reads files in which a line is a sentence with its tags."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import groupby

from spanscore.annotation.corpus import Corpus, Sentence
from spanscore.errors import InputError, counted, quoted
from spanscore.formats.columns.layout import unquoted
from spanscore.formats.infer.layout_marks import PADDLE_JOINER, glued_tags, is_comment
from spanscore.formats.infer.line_columns import glued_column
from spanscore.formats.plan import ReadPlan
from spanscore.formats.reading import in_chunks

_PADDLE_HEADER = re.compile(r'"?text\w*"?\t"?(?:label|tag)s?"?\s*', re.IGNORECASE)
_ATIS_LINE = re.compile(r"\s*BOS\s(.*)\bEOS\s+(\S.*)")


def read_glued(plan: ReadPlan) -> Iterator[Corpus]:
    """`word/TAG`, or `word|POS|TAG`. With one on each line, a blank line ends the sentence."""
    separator, marks, is_one_per_line = glued_tags(plan.file.first_lines) or ("/", 1, False)
    column = glued_column(plan, separator, marks)

    def sentence(lines: list[tuple[int, str]]) -> Sentence:
        tokens, tags = [], []
        for number, line in lines:
            for item in line.split():
                token, *rest = item.rsplit(separator, marks)
                if not (token and len(rest) == marks and rest[column - 1]):
                    raise InputError(
                        f"{plan.source}, line {number}: {quoted(item)} is not a token with its "
                        f"tag. Write each as word{separator}{f'POS{separator}' * (marks - 1)}TAG."
                    )
                tokens.append(token)
                tags.append(rest[column - 1])
        return Sentence(tokens, tags=tags, line=lines[0][0])

    lines = (row for row in enumerate(plan.file.lines(), 1) if not is_comment(row[1], separator))
    runs = (run for is_filled, run in groupby(lines, lambda row: bool(row[1].strip())) if is_filled)
    groups = map(list, runs) if is_one_per_line else ([row] for run in runs for row in run)
    return _chunks(map(sentence, groups), plan.source)


def read_atis(plan: ReadPlan) -> Iterator[Corpus]:
    """`BOS` has the tag `O`, and `EOS` the intent. Neither is a token."""

    def sentence(number: int, line: str) -> Sentence:
        if not (found := _ATIS_LINE.fullmatch(line)):
            raise InputError(
                f"{plan.source}, line {number}: {quoted(line)} is not a line of ATIS. Write BOS, "
                "the tokens and EOS, then a tab, O, the tags and the intent."
            )
        *tags, intent = found[2].split()
        row = _paired(found[1].split(), tags[1:], number, plan.source)
        row.fields = {"intent": intent} if plan.keeps_fields else None
        return row

    return _chunks((sentence(*row) for row in plan.file.filled_lines()), plan.source)


def read_paddle(plan: ReadPlan) -> Iterator[Corpus]:
    """The tokens, a tab and the tags, each joined by U+0002."""

    def sentence(number: int, line: str) -> Sentence:
        cells = [unquoted(cell).split(PADDLE_JOINER) for cell in line.rstrip().split("\t")]
        if len(cells) != 2:
            raise InputError(
                f"{plan.source}, line {number}: {quoted(line)} does not have two columns. "
                "Write the tokens, a tab and the tags."
            )
        return _paired(cells[0], cells[1], number, plan.source)

    rows = (row for row in plan.file.filled_lines() if not _PADDLE_HEADER.fullmatch(row[1]))
    return _chunks((sentence(*row) for row in rows), plan.source)


def _paired(tokens: list[str], tags: list[str], number: int, source: str) -> Sentence:
    if len(tokens) != len(tags):
        raise InputError(
            f"{source}, line {number} has {counted(len(tokens), 'token')} but "
            f"{counted(len(tags), 'tag')} for them. Give one tag per token."
        )
    return Sentence(tokens, tags=tags, line=number)


def _chunks(sentences: Iterator[Sentence], source: str) -> Iterator[Corpus]:
    return (Corpus.from_sentences(source, chunk) for chunk in in_chunks(sentences))
