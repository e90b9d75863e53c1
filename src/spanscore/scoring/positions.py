"""Position-wise counts, which compare tags token by token and ignore mentions."""

from __future__ import annotations

import numpy as np

from spanscore.annotation.arrays import Array, looked_up, row_of
from spanscore.annotation.encoding import encode
from spanscore.annotation.schemes import SCHEMES
from spanscore.annotation.span_table import renumbering
from spanscore.annotation.tags import Tags
from spanscore.scoring.counts import FN, FP, TP, Counts
from spanscore.scoring.engine import Annotation, shared_tag_codes
from spanscore.scoring.options import Options
from spanscore.scoring.tag_input import NamedTags


def count_positions(
    gold: Annotation, predicted: Annotation, offsets: Array, per_tag: bool = False
) -> Counts:
    """Outcomes per type without O or, if `per_tag`, per tag with O as one of them.

    Tags are compared as written. A side in spans or in another scheme is first written in the
    references' scheme, because otherwise equal mentions would not have equal tags.
    """
    if gold.alphabet is None:
        gold = _as_tags(gold, offsets, "IOB2")
    assert gold.alphabet is not None
    if not _written_alike(predicted, gold):
        predicted = _as_tags(predicted, offsets, gold.alphabet.scheme)
    assert isinstance(gold.data, Tags) and isinstance(predicted.data, Tags)

    tags, gold_codes, predicted_codes = shared_tag_codes(gold, predicted)
    if per_tag:
        names: list[str | None] = ["-".join(tag) if tag else "O" for tag in tags]
    else:
        names = [tag[1] if tag else None for tag in tags]
    classes = tuple(sorted({name for name in names if name is not None}))
    class_of = renumbering(names, classes)
    expected, found = (
        looked_up(gold_codes, gold.data.ids),
        looked_up(predicted_codes, predicted.data.ids),
    )

    def outcomes(outcome: int, codes: Array, where: Array) -> tuple[int, Array, Array]:
        positions = np.flatnonzero(where & (class_of >= 0)[codes])
        return outcome, row_of(offsets, positions), class_of[codes[positions]]

    equal = expected == found
    groups = outcomes(TP, found, equal), outcomes(FP, found, ~equal), outcomes(FN, expected, ~equal)
    return Counts.collect(len(offsets) - 1, classes, *groups)


def _written_alike(predicted: Annotation, gold: Annotation) -> bool:
    if predicted.alphabet is None or gold.alphabet is None or predicted.is_cut:
        return False
    if predicted.alphabet.detected is None:
        return predicted.alphabet.scheme == gold.alphabet.scheme
    # Letters cannot tell IOB1 or IO from IOB2, but B and I alone are not IOBES.
    scheme = SCHEMES[gold.alphabet.scheme]
    if scheme.grammar == "IOBES" != SCHEMES[predicted.alphabet.scheme].grammar:
        return False
    return predicted.alphabet.detected <= set(scheme.letters)


def _as_tags(side: Annotation, offsets: Array, scheme: str) -> Annotation:
    tags = encode(side.mentions().placed().outermost(), offsets, scheme)
    options = Options(scheme=scheme, scheme_references=scheme)
    return Annotation.of_tags(NamedTags(tags), side.side, options)
