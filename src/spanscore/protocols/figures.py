"""The figures that a protocol reports beside its main score."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from spanscore.analysis.pairing import WRONG_TYPE, Pairing
from spanscore.annotation.arrays import Array
from spanscore.annotation.corpus import Corpus
from spanscore.annotation.schemes import SCHEMES
from spanscore.corpora.builtin.klue import KLUE_TYPES
from spanscore.corpora.taxonomies import Taxonomy
from spanscore.errors import InputError, counted, listing, quoted, setting, suggestion, warn
from spanscore.protocols.protocol import Protocol
from spanscore.scoring.counts import count_matches
from spanscore.scoring.engine import Annotation
from spanscore.scoring.evidence import Evidence, SecondaryScore
from spanscore.scoring.mentions import ComparedMentions
from spanscore.scoring.options import Options
from spanscore.scoring.positions import count_positions

_TELLING_SHARE = 0.02


def with_figures(
    evidence: Evidence, protocol: Protocol, gold: Annotation, predicted: Annotation, offsets: Array
) -> Evidence:
    """The counts as the protocol reports them. `offsets` are those of the scored positions."""
    secondary: list[SecondaryScore] = []
    tallies: dict[str, int] = {}
    shows = protocol.shows if gold.alphabet or offsets[-1] else ()  # spans alone have no tokens
    if "character" in shows:
        secondary += _character_figures(gold, predicted, offsets)
    if "token" in shows:
        secondary.append(_token_figure(gold, predicted, offsets))
    if protocol.taxonomy and protocol.level == "fine":
        coarse, tallies = _coarse_figures(gold, predicted, protocol.taxonomy)
        secondary += coarse
    if protocol.misc == "left-out":
        written = gold.decoded()[0]
        kept = written.renamed(lambda name: protocol.scored_name(name) and name)
        tallies["misc_references_left_out"] = len(written) - len(kept)
    if protocol.unit == "token":
        evidence = replace(evidence, counts=count_positions(gold, predicted, offsets))
    return replace(
        evidence,
        protocol=protocol.name,
        main_average=protocol.main_average,
        protocol_settings=protocol.settings(),
        secondary=tuple(secondary),
        tallies=tuple(tallies.items()),
    )


def check_input(protocol: Protocol, evidence: Evidence, gold: Corpus | None) -> None:
    """Whether the input is of the kind that the protocol is for."""
    if protocol.taxonomy:
        gold_types, predicted_types = evidence.scored_types()
        _check_taxonomy(protocol.taxonomy, gold_types, predicted_types)
        _warn_of_unusual_types(protocol.taxonomy, gold_types | predicted_types)
    if "character" in protocol.shows and gold and gold.words:
        _warn_of_words(protocol.name, gold.words.strings())


def _token_figure(gold: Annotation, predicted: Annotation, offsets: Array) -> SecondaryScore:
    options = Options(zero_division=gold.options.zero_division)
    return SecondaryScore("token_f1", "micro", count_positions(gold, predicted, offsets), options)


def _character_figures(
    gold: Annotation, predicted: Annotation, offsets: Array
) -> list[SecondaryScore]:
    """KLUE's macro F1 over all of its tags, where a tag that neither side has scores 1."""
    assert gold.alphabet is not None
    used = set(gold.alphabet.types)
    written = used | set(KLUE_TYPES) if used <= set(KLUE_TYPES) else used
    types = {name for name in map(gold.scored_type, written) if name is not None}
    letters = set(SCHEMES[gold.alphabet.scheme].letters)
    tags = tuple(sorted(f"{letter}-{name}" for name in types for letter in letters))
    counts = count_positions(gold, predicted, offsets, per_tag=True)
    return [
        SecondaryScore(
            "char_macro_f1", "macro", counts, Options(types=(*tags, "O"), zero_division=1.0)
        ),
        SecondaryScore(
            "char_macro_f1_without_o", "macro", counts, Options(types=tags, zero_division=1.0)
        ),
    ]


def _coarse_figures(
    gold: Annotation, predicted: Annotation, taxonomy: Taxonomy
) -> tuple[list[SecondaryScore], dict[str, int]]:
    """Coarse scores, and the wrong types on right boundaries within and across coarse types."""
    references, predictions, options = gold.mentions(), predicted.mentions(), gold.options
    coarse = taxonomy.coarse
    renamed = references.renamed(coarse), predictions.renamed(coarse)
    counts = count_matches(ComparedMentions.of(*renamed, options, gold.wording))
    listed = (
        None if options.types is None else tuple(sorted(set(map(coarse, options.listed_types))))
    )
    options = replace(options, types=listed, exclude_types=())
    scores = [
        SecondaryScore(f"coarse_{average}_f1", average, counts, options)
        for average in ("micro", "macro")
    ]

    pairing = Pairing.of(references, predictions)
    parents = np.array([*map(coarse, pairing.references.types)], object)
    expected, found = (parents[ids[pairing.kind == WRONG_TYPE]] for ids in pairing.types())
    within = int(np.count_nonzero(expected == found))
    return scores, {"within_coarse_errors": within, "across_coarse_errors": len(found) - within}


def _warn_of_unusual_types(taxonomy: Taxonomy, names: Iterable[str]) -> None:
    usual = {*taxonomy.usual, *dict(taxonomy.parents)}
    unusual = sorted(name for name in set(names) - usual if taxonomy.knows(name))
    if taxonomy.usual and unusual:
        warn(
            f"{taxonomy.name} has no fine type {listing(map(repr, unusual))}; each such name is "
            f"scored as a type of its own.{suggestion(unusual[0], taxonomy.usual)} Rename it with "
            f"{setting('type_map')}, or give {setting('taxonomy')} a mapping of your own types."
        )


def _warn_of_words(protocol: str, tokens: Sequence[str]) -> None:
    """A few characters have several code points, so single long tokens prove nothing."""
    words = [token for token in tokens if len(token.strip()) > 1]
    if len(words) > _TELLING_SHARE * len(tokens):
        warn(
            f"{protocol} counts characters, but {len(words):,} of {counted(len(tokens), 'token')} "
            f"are longer, such as {quoted(words[0])}, so these are not its official scores. Give "
            "one token and one tag per character, spaces included."
        )


def _check_taxonomy(taxonomy: Taxonomy, gold: Iterable[str], predicted: Iterable[str]) -> None:
    if unknown := sorted(name for name in gold if not taxonomy.knows(name)):
        raise InputError(
            f"references: the taxonomy has no type {listing(map(repr, unknown))}."
            f"{suggestion(unknown[0], dict(taxonomy.parents))} Pass the right "
            f"{setting('taxonomy')}, or rename the type with {setting('type_map')}."
        )
    if unknown := sorted(name for name in predicted if not taxonomy.knows(name)):
        warn(f"Predicted types outside the taxonomy are errors at both levels: {listing(unknown)}.")
