"""Pairs a file's generated answers with the sentences that they are about."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

from spanscore.annotation.corpus import Corpus, Sentence
from spanscore.errors import InputError, counted, quoted
from spanscore.formats.reading import ReadOptions
from spanscore.generated.files import read_outputs
from spanscore.protocols.alignment import align, identified
from spanscore.protocols.ids import Identified, reference_order
from spanscore.protocols.predictions import Raw
from spanscore.protocols.solid import solid_text
from spanscore.scoring.options import Options


def answers_in_order(
    gold: Corpus, path: Path, reading: ReadOptions, limit: int | None
) -> list[Raw]:
    outputs = read_outputs(path, replace(reading, references=lambda: gold))

    def texts() -> list[str] | None:
        rows = [answer.tokens for answer in outputs]
        return (
            [solid_text(map(str, row)) for row in rows if isinstance(row, list)]
            if all(isinstance(row, list) for row in rows)
            else None
        )

    answered = Identified(str(path), [answer.id for answer in outputs], texts)
    order = reference_order(identified(gold), answered, limit is not None)
    outputs = outputs[:limit] if order is None else [outputs[index] for index in order]
    while len(outputs) > len(gold) and not outputs[-1].raw["output"].strip():
        del outputs[-1]
    tokens = [answer.tokens for answer in outputs]
    if len(outputs) != len(gold):
        raise InputError(
            f"{path} has {counted(len(outputs), 'output')} for the {len(gold):,} sentences of "
            f"{gold.source}. Give one each, in order; outputs of several lines need JSON Lines."
        )
    if all(isinstance(row, list) for row in tokens):
        own = [Sentence(list(map(str, row)), line=number) for number, row in enumerate(tokens, 1)]
        text = Corpus.from_sentences(str(path), own, line_word="record")
        align(lambda: iter([gold]), lambda limit: iter([text]), Options())
    else:
        _check_order(gold, [answer.text for answer in outputs], path)
    return [answer.raw for answer in outputs]


def _check_order(gold: Corpus, texts: list[Any], path: Path) -> None:
    """A record's text may be a prompt, so it objects only where it is another reference's."""
    if not any(texts):
        return
    wanted = list(map(solid_text, gold.tokens()))
    known = set(wanted) - {""}
    for number, (text, own) in enumerate(zip(texts, wanted, strict=True), 1):
        if isinstance(text, str) and (found := solid_text([text])) != own and found in known:
            raise InputError(
                f"{path}: the answer for sentence {number} of {gold.source} is about another, "
                f"{quoted(text)}. Put the answers in its order, or give both the same ids."
            )
