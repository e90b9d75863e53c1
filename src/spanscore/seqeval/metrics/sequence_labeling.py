"""The functions of `seqeval.metrics.sequence_labeling`, which are lenient unless told otherwise."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from spanscore.annotation.schemes import read_alphabet
from spanscore.annotation.tags import Tags
from spanscore.scoring.tag_input import as_rows, as_sentences, check_lengths, intern
from spanscore.seqeval.arguments import ALL_MEASURES
from spanscore.seqeval.figures import Figures

__all__ = [
    "accuracy_score",
    "classification_report",
    "end_of_chunk",
    "f1_score",
    "get_entities",
    "performance_measure",
    "precision_recall_fscore_support",
    "precision_score",
    "recall_score",
    "start_of_chunk",
]

_OUTSIDE = ("O", ".")  # conlleval takes a full stop for outside too
_OPEN, _CLOSED = ("B", "I", "M"), ("E", "S", "L", "U")
_FIRST, _LATER = ("B", "S", "U"), ("I", "E", "M", "L")


def _measure(name: str, function_name: str) -> Any:
    def function(
        y_true: Any,
        y_pred: Any,
        *,
        average: str | None = "micro",
        suffix: bool = False,
        mode: str | None = None,
        sample_weight: None = None,
        zero_division: str | float = "warn",
        scheme: Any = None,
    ) -> Any:
        figures = _figures(y_true, y_pred, suffix, mode, sample_weight, zero_division, scheme)
        return figures.averaged(average, (name,))[ALL_MEASURES.index(name)]

    function.__name__ = function.__qualname__ = function_name
    function.__doc__ = f"""Mention-level {name} from a list of tags per sentence on each side.

    With `average=None`, it is an array over the types in sorted order.

    >>> float({function_name}([["B-PER", "B-LOC"]], [["B-PER", "B-ORG"]]))
    0.5
    """
    return function


f1_score = _measure("f-score", "f1_score")
precision_score = _measure("precision", "precision_score")
recall_score = _measure("recall", "recall_score")


def accuracy_score(y_true: Any, y_pred: Any) -> float:
    """The share of positions with equal tags. They may be of any kind, such as parts of speech.

    >>> accuracy_score([["B-PER", "O"]], [["B-LOC", "O"]])
    0.5
    """
    gold, predicted = _flat_tags(y_true, y_pred)
    return int(np.count_nonzero(gold == predicted)) / len(gold) if len(gold) else 0.0


def performance_measure(y_true: Any, y_pred: Any) -> dict[str, int]:
    """Position-wise counts, in which a wrong tag other than O is a false positive alone.

    >>> performance_measure([["B-PER", "O"]], [["B-LOC", "O"]])
    {'TP': 0, 'FP': 1, 'FN': 0, 'TN': 1}
    """
    gold, predicted = _flat_tags(y_true, y_pred)
    equal, outside = gold == predicted, predicted == 0
    masks = {
        "TP": equal & ~outside,
        "FP": ~equal & ~outside,
        "FN": ~equal & outside,
        "TN": equal & outside,
    }
    return {name: int(np.count_nonzero(mask)) for name, mask in masks.items()}


def classification_report(
    y_true: Any,
    y_pred: Any,
    digits: int = 2,
    suffix: bool = False,
    output_dict: bool = False,
    mode: str | None = None,
    sample_weight: None = None,
    zero_division: str | float = "warn",
    scheme: Any = None,
) -> Any:
    """Scores per type and their averages, as text or, with `output_dict`, as a dictionary.

    >>> classification_report([["B-PER", "O"]], [["B-PER", "O"]], output_dict=True)["PER"]
    {'precision': 1.0, 'recall': 1.0, 'f1-score': 1.0, 'support': 1}
    """
    figures = _figures(y_true, y_pred, suffix, mode, sample_weight, zero_division, scheme)
    return figures.report(digits, output_dict)


def precision_recall_fscore_support(
    y_true: Any,
    y_pred: Any,
    *,
    average: str | None = None,
    warn_for: Collection[str] = ALL_MEASURES,
    beta: float = 1.0,
    sample_weight: None = None,
    zero_division: str | float = "warn",
    suffix: bool = False,
) -> tuple[Any, Any, Any, Any]:
    """With `average=None`, each is an array over the types in sorted order."""
    figures = _figures(y_true, y_pred, suffix, None, sample_weight, zero_division, None)
    return figures.averaged(average, warn_for, beta)


def get_entities(seq: Any, suffix: bool = False) -> list[tuple[str, int, int]]:
    """The type, first position and last position of each mention.

    A list of sentences counts as one sequence, with an extra position after each sentence.
    """
    tags = as_sentences(seq, "seq")
    if tags and not isinstance(tags[0], str):
        tags = [tag for row in as_rows(tags, "seq") for tag in (*row, "O")]
    # Programs call this once per sentence, where setting up arrays would cost more than the loop.
    parts = _letters_and_types(frozenset([*tags, "O"]), suffix)
    found, first, before, type_before = [], 0, "O", ""
    for position, tag in enumerate([*tags, "O"]):
        letter, name = parts[tag]
        if letter != "O" or before != "O":
            if end_of_chunk(before, letter, type_before, name):
                found.append((type_before, first, position - 1))
            if start_of_chunk(before, letter, type_before, name):
                first = position
            before, type_before = letter, name
    return found


@lru_cache(4096)
def _letters_and_types(names: frozenset[str], suffix: bool) -> dict[str, tuple[str, str]]:
    tags = replace(Tags.from_rows([sorted(names, key=str)]), locate=lambda position: "a tag")
    alphabet = read_alphabet(tags, "seq", "auto", suffix)
    return {
        name: (letter or "I", "" if letter == "O" else alphabet.types[code])
        for name, letter, code in zip(tags.names, alphabet.letters, alphabet.type, strict=True)
    }


def end_of_chunk(prev_tag: str, tag: str, prev_type: str, type_: str) -> bool:
    """Whether a mention ends with the previous token, given both letters and both types."""
    by_letters = prev_tag in _CLOSED or (prev_tag in _OPEN and tag in (*_FIRST, "O"))
    return by_letters or (prev_tag not in _OUTSIDE and prev_type != type_)


def start_of_chunk(prev_tag: str, tag: str, prev_type: str, type_: str) -> bool:
    """Whether a mention starts at this token, given both letters and both types."""
    by_letters = tag in _FIRST or (tag in _LATER and prev_tag in (*_CLOSED, "O"))
    return by_letters or (tag not in _OUTSIDE and prev_type != type_)


def _figures(y_true: Any, y_pred: Any, *arguments: Any) -> Figures:
    names = ("suffix", "mode", "sample_weight", "zero_division", "scheme")
    return Figures.of_tags(y_true, y_pred, **dict(zip(names, arguments, strict=True)))


def _flat_tags(y_true: Any, y_pred: Any) -> tuple[Any, Any]:
    """Both sides as codes, with 0 for O. As in seqeval, a side may be one flat list."""
    sides = []
    for side, data in (("references", y_true), ("predictions", y_pred)):
        rows = as_sentences(data, side)
        sides.append(intern([rows] if rows and isinstance(rows[0], (str, int)) else rows, side))
    check_lengths(sides[0].offsets, sides[1].offsets)
    codes: dict[Any, int] = {"O": 0}
    gold, predicted = (
        np.array([codes.setdefault(name, len(codes)) for name in tags.names], int)[tags.ids]
        for tags in sides
    )
    return gold, predicted
