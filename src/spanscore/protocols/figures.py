"""The figures that a protocol reports beside its main score."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from spanscore.analysis.pairing import WRONG_TYPE, Pairing
from spanscore.annotation.arrays import Array
from spanscore.annotation.schemes import SCHEMES
from spanscore.corpora.builtin.klue import KLUE_TYPES
from spanscore.corpora.taxonomies import Taxonomy
from spanscore.errors import InputError, counted, listing, quoted, setting, suggestion, warn
from spanscore.scoring.counts import count_matches
from spanscore.scoring.engine import Annotation
from spanscore.scoring.evidence import Side
from spanscore.scoring.mentions import ComparedMentions
from spanscore.scoring.options import Options
from spanscore.scoring.positions import count_positions

_TELLING_SHARE = 0.02


def token_figure(gold: Annotation, predicted: Annotation, offsets: Array) -> Side:
    options = Options(zero_division=gold.options.zero_division)
    return Side("token_f1", "micro", count_positions(gold, predicted, offsets), options)


def character_figures(gold: Annotation, predicted: Annotation, offsets: Array) -> list[Side]:
    """KLUE's macro F1 over all of its tags, where a tag that neither side has scores 1."""
    assert gold.alphabet is not None
    own = set(gold.alphabet.types)
    written = own | set(KLUE_TYPES) if own <= set(KLUE_TYPES) else own
    types = {name for name in map(gold.scored_type, written) if name is not None}
    letters = set(SCHEMES[gold.alphabet.scheme].letters)
    tags = tuple(sorted(f"{letter}-{name}" for name in types for letter in letters))
    counts = count_positions(gold, predicted, offsets, per_tag=True)
    return [
        Side("char_macro_f1", "macro", counts, Options(types=(*tags, "O"), zero_division=1.0)),
        Side("char_macro_f1_without_o", "macro", counts, Options(types=tags, zero_division=1.0)),
    ]


def coarse_figures(
    gold: Annotation, predicted: Annotation, taxonomy: Taxonomy
) -> tuple[list[Side], dict[str, int]]:
    """Coarse scores, and the wrong types on right boundaries within and across coarse types."""
    references, predictions, options = gold.mentions(), predicted.mentions(), gold.options
    coarse = taxonomy.coarse
    renamed = references.renamed(coarse), predictions.renamed(coarse)
    counts = count_matches(ComparedMentions.of(*renamed, options, gold.wording))
    listed = (
        None if options.types is None else tuple(sorted(set(map(coarse, options.listed_types))))
    )
    options = replace(options, types=listed, exclude_types=())
    sides = [
        Side(f"coarse_{average}_f1", average, counts, options) for average in ("micro", "macro")
    ]

    pairing = Pairing.of(references, predictions)
    parents = np.array([*map(coarse, pairing.references.types)], object)
    expected, found = (parents[ids[pairing.kind == WRONG_TYPE]] for ids in pairing.types())
    within = int(np.count_nonzero(expected == found))
    return sides, {"within_coarse_errors": within, "across_coarse_errors": len(found) - within}


def warn_of_unusual_types(taxonomy: Taxonomy, names: Iterable[str]) -> None:
    usual = {*taxonomy.usual, *dict(taxonomy.parents)}
    unusual = sorted(name for name in set(names) - usual if taxonomy.knows(name))
    if taxonomy.usual and unusual:
        warn(
            f"{taxonomy.name} has no fine type {listing(map(repr, unusual))}; each such name is "
            f"scored as a type of its own.{suggestion(unusual[0], taxonomy.usual)} Rename it with "
            f"{setting('type_map')}, or give {setting('taxonomy')} a mapping of your own types."
        )


def warn_of_words(protocol: str, tokens: Sequence[str]) -> None:
    """A few characters have several code points, so single long tokens prove nothing."""
    words = [token for token in tokens if len(token.strip()) > 1]
    if len(words) > _TELLING_SHARE * len(tokens):
        warn(
            f"{protocol} counts characters, but {len(words):,} of {counted(len(tokens), 'token')} "
            f"are longer, such as {quoted(words[0])}, so these are not its official scores. Give "
            "one token and one tag per character, spaces included."
        )


def check_taxonomy(taxonomy: Taxonomy, gold: Iterable[str], predicted: Iterable[str]) -> None:
    if unknown := sorted(name for name in gold if not taxonomy.knows(name)):
        raise InputError(
            f"references: the taxonomy has no type {listing(map(repr, unknown))}."
            f"{suggestion(unknown[0], dict(taxonomy.parents))} Pass the right "
            f"{setting('taxonomy')}, or rename the type with {setting('type_map')}."
        )
    if unknown := sorted(name for name in predicted if not taxonomy.knows(name)):
        warn(f"Predicted types outside the taxonomy are errors at both levels: {listing(unknown)}.")
