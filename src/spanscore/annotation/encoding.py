"""From flat spans to tags."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from spanscore.annotation.arrays import Array, offsets_of, smallest_id_type
from spanscore.annotation.schemes import BARE, SCHEMES
from spanscore.annotation.span_table import SpanTable
from spanscore.annotation.tags import Tags
from spanscore.errors import counted, warn


def iob2_labels(types: Iterable[str]) -> list[str]:
    """`O`, then `B-` and `I-` for each type in sorted order."""
    return ["O", *(f"{letter}-{name}" for name in sorted(types) for letter in "BI")]


def flatten(spans: SpanTable, source: str) -> SpanTable:
    """The mentions that a tagger can learn, with a warning for each kind that it cannot."""
    if count := int(spans.is_discontinuous().sum()):
        warn(
            f"{source} has {counted(count, 'discontinuous mention')}, which tags cannot hold. Each "
            "fragment is taken as a mention by itself."
        )
        spans = spans.pieces()[0].normalised()
    if nested := len(spans) - len(flat := spans.outermost()):
        warn(f"{source}: using the outermost mentions, without {nested:,} nested ones.")
    return flat


def follows_twin(spans: SpanTable) -> Array:
    """Whether each mention directly follows one of its own type."""
    follows = np.zeros(len(spans), bool)
    follows[1:] = (
        (spans.sentence[1:] == spans.sentence[:-1])
        & (spans.start[1:] == spans.end[:-1])
        & (spans.type[1:] == spans.type[:-1])
    )
    return follows


def encode(spans: SpanTable, offsets: Array, scheme: str = "IOB2") -> Tags:
    """Tags for mentions that do not overlap. In IOB2 the ids follow `iob2_labels`."""
    letters = list(dict.fromkeys(SCHEMES[scheme].letters))
    begin, inside, end, single = (letters.index(letter) for letter in SCHEMES[scheme].letters)
    names = ["O"]
    names += [t if letter == BARE else f"{letter}-{t}" for t in spans.types for letter in letters]

    length = spans.end - spans.start
    edges = offsets_of(length)
    letter = np.full(edges[-1], inside)
    letter[edges[1:] - 1] = end
    letter[edges[:-1]] = np.where(length == 1, single, begin)
    if scheme == "IOB1":
        letter[edges[:-1][~follows_twin(spans)]] = inside
    elif scheme == "IOE1":
        letter[edges[1:][~np.roll(follows_twin(spans), -1)] - 1] = inside

    first = offsets[spans.sentence] + spans.start
    positions = np.repeat(first - edges[:-1], length) + np.arange(edges[-1])
    ids = np.zeros(offsets[-1], smallest_id_type(len(names)))
    ids[positions] = 1 + np.repeat(spans.type, length) * len(letters) + letter
    return Tags(ids, tuple(names), offsets)
