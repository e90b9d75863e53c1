"""What the runner learns about a source before any system sees it."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable
from typing import NamedTuple

from spanscore.annotation.corpus import Corpus
from spanscore.annotation.text_arrays import is_unspaced
from spanscore.corpora.source import Source
from spanscore.errors import InputError
from spanscore.evaluation.evaluation import check_field, field_names
from spanscore.evaluation.plan import Plan
from spanscore.evaluation.sides import reference_mentions
from spanscore.generated.type_names import names_for, warn_of_unused
from spanscore.runner.settings import RunSettings
from spanscore.systems.predictor import Task


class Survey(NamedTuple):
    """`digest` is that of the tokens and texts, by which an unfinished run knows its data."""

    size: int
    digest: str
    task: Task


def survey(
    source: Source, settings: RunSettings, plan: Plan, examples: Callable[[], Corpus]
) -> Survey:
    """Read the references once, so that a fault in them costs no model time."""
    scoring, protocol, options = settings.scoring, plan.protocol, plan.options
    types, digest, size = set(source.types), hashlib.sha256(), 0
    fields: set[str] = set()
    has_words = has_characters = raw_text = unspaced = False
    for chunk in source.read():
        if chunk.words is None and chunk.offsets[-1]:
            raise InputError(f"{source.name} has no tokens for a model to read.")
        types |= reference_mentions(chunk, protocol, options).used_types()
        raw_text |= chunk.texts is not None
        unspaced |= is_unspaced(chunk.texts or ())
        has_characters |= chunk.is_character_level()
        for tokens in chunk.tokens():
            has_words = has_words or any(len(token) > 1 for token in tokens)
            digest.update(json.dumps(tokens).encode())
        for text in chunk.texts or ():
            digest.update(json.dumps(text).encode())
        size += len(chunk)
        fields |= field_names(chunk)
    check_field(scoring.by, fields, source.name)
    if source.limit and not source.types and source.protocol != "none":
        types.update(name for chunk in source.chunks() for name in chunk.spans.used_types())
    asked, type_names = sorted(types), scoring.policy.type_names
    if protocol.misc == "left-out":
        asked = list(filter(protocol.scored_name, asked))
    warn_of_unused(types, type_names)
    task = Task(
        tuple(sorted(types)),
        has_characters and not has_words and not raw_text,
        examples,
        settings.sampling.seed,
        scoring.policy.output_format,
        names=names_for(asked, type_names),
        threshold=options.threshold,
        raw_text=raw_text,
        unspaced=unspaced,
        all_aggregations=settings.all_aggregations,
        covers_gaps=settings.data.reading.cover_gaps,
    )
    return Survey(size, digest.hexdigest()[:16], task)
