"""Refuses a file that has the marks of no format, as what it seems to be."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NoReturn

from spanscore.annotation.schemes import is_marked_tag
from spanscore.errors import InputError, quoted, setting
from spanscore.formats.input_file import InputFile
from spanscore.formats.plan import ReadPlan

_AS_RECORDS = 'Convert it to JSON Lines such as {"text": "Al ran", "spans": [[0, 2, "PER"]]}.'
_KINDS = (
    (
        r"\A(```|//)[\s\S]{0,500}?\n\s*[\[{]\s*[\"{]",
        "has a code fence or a comment before JSON",
        "Remove it.",
    ),
    (
        r"\A\s*[\[(]*\{\s*'[^'\n]*'\s*:|\A\s*\[?\(['\"]",
        "is printed Python, and not JSON",
        "Write it with json.dump.",
    ),
    (
        r"(?m)\AT\d+\t\S+ \d+ \d+",
        "is brat annotation",
        "Give it the suffix .ann, beside its .txt file.",
    ),
    (
        r"(?m)^\d+,\d+(,\d+,\d+)* [^\s|]+(\||$)",
        "has lines of inclusive token positions, as Dai et al. write them",
        'Convert it to JSON Lines with "tokens" and "spans", whose ends are exclusive.',
    ),
    (r"<([^\W\d][\w:.-]*)[^<>\n]*>[^<>]*</\1>", "is text with inline markup", _AS_RECORDS),
    (r"\[[^\[\]\n]+\][({][^\n]+[)}]", "is text with inline markup", _AS_RECORDS),
    (r"(?m)\A(---\n|[\w-]+:( [^\n]*)?\n)[\s\S]*?^\s*- ", "is YAML", _AS_RECORDS),
)


def other_kind(file: InputFile) -> str | None:
    """What a file that is not columns seems to be, and what to do about it."""
    start = file.start[:4096]
    return next((f"{what}. {fix}" for mark, what, fix in _KINDS if re.search(mark, start)), None)


def check_not_generated(lines: Iterable[str], source: str) -> None:
    for number, line in enumerate(lines, 1):
        if (
            " @@ " in line
            and " ##" in line
            and line[0] != "#"
            and not is_marked_tag(line.split()[-1])
        ):
            raise InputError(
                f"{source}, line {number}: {quoted(line)} looks like generated text. "
                f"To score it, pass {setting('output_format', 'markup')}."
            )


def refuse(plan: ReadPlan) -> NoReturn:
    file, source = plan.file, plan.source
    next(file.blocks(), None)  # a first line beyond the limit is refused as that
    check_not_generated(file.start.split("\n"), source)
    as_answers = f" If a language model wrote it, say how with {setting('output_format')}."
    as_answers *= plan.side == "predictions"
    if file.xml_root:
        raise InputError(
            f"{source} is XML with the root <{file.xml_root}>, which is not a format that "
            f"spanscore reads. {_AS_RECORDS}{as_answers}"
        )
    if kind := other_kind(file):
        raise InputError(f"{source} {kind}{as_answers}")
    raise InputError(
        f"{source} is in no known format: found no column of tags in lines such as "
        f"{quoted(file.first_lines[0])}. Write a token and its tag on each line, or name the "
        f"column with {plan.tag_flag}.{as_answers}"
    )
