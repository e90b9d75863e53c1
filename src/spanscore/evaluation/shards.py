"""Scores a large folder of Parquet shards one shard at a time, so that memory stays level."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from spanscore.annotation.corpus import Corpus
from spanscore.errors import InputError, collecting, silence
from spanscore.evaluation.evaluation import Evaluation, check_field, field_names
from spanscore.evaluation.files import pair_under
from spanscore.evaluation.frames import hashes_of, score_in_parts, summed
from spanscore.evaluation.paired import Predictions
from spanscore.evaluation.plan import Plan
from spanscore.formats.files import read_parts
from spanscore.formats.infer.copied_gold import check_perfect_score
from spanscore.formats.plan import ReadPlan
from spanscore.formats.records.parquet import row_count
from spanscore.scoring.doubts import noting
from spanscore.scoring.evidence import Evidence
from spanscore.scoring.groups import Groups
from spanscore.scoring.scores import Scores, evidence_of
from spanscore.scoring.signature import FINGERPRINT_DIGITS, mix
from spanscore.scoring.slices import sliced

# Up to this many sentences are held whole, which makes their analysis quick.
_HELD_ROWS = 100_000


def can_stream(gold: ReadPlan, predicted: ReadPlan, plan: Plan) -> bool:
    """Whether these are many rows, in shards that have the same sizes on both sides."""
    if predicted.format is not gold.format or plan.protocol.removes_spaces or plan.policy.stated:
        return False
    sizes, predicted_sizes = (list(map(row_count, side.parts)) for side in (gold, predicted))
    return sum(sizes) > _HELD_ROWS and sizes == predicted_sizes


def score_shards(sides: tuple[ReadPlan, ReadPlan], plan: Plan, allows_other_tokens: bool) -> Scores:
    def count(plan: Plan) -> Evidence:
        fingerprint, fields = hashlib.sha256(), set[str]()

        def counted() -> Iterator[Evidence]:
            done = 0
            for gold, predicted in zip(*map(read_parts, sides), strict=True):
                evidence = _counted(gold, predicted, plan, allows_other_tokens)
                fingerprint.update(evidence.digests.astype("<u8").tobytes())
                fields.update(field_names(gold))
                yield replace(evidence, groups=_groups(gold, done), documents=None).merged()
                done += len(gold)

        evidence = summed(counted())
        check_field(plan.by, fields, sides[0].source)
        assert evidence is not None and evidence.groups is not None
        in_order = fingerprint.hexdigest()[:FINGERPRINT_DIGITS]
        return replace(evidence, groups=evidence.groups._replace(fingerprint=in_order))

    with collecting() as doubts:
        scores = score_in_parts(count, plan)
        if scores.f1 == 1:
            check_perfect_score(sides[1])
    return noting(scores, doubts)


def _counted(gold: Corpus, predicted: Corpus, plan: Plan, allows_other_tokens: bool) -> Evidence:
    """One shard. It may lack the field of the slices, which others have."""
    names = [set(side.ids or side.documents or ()) for side in (gold, predicted)]
    if all(names) and names[0] != names[1] and not (gold.words and predicted.words):
        raise InputError(f"The shards of {predicted.source} hold other rows than the references'.")
    paired = pair_under(plan, gold, [Predictions(predicted)], None, allows_other_tokens)
    with silence():
        evaluation = Evaluation.of(paired, plan.protocol, plan.options)
        if plan.by and plan.by not in field_names(gold):
            return evidence_of(sliced(evaluation.scores, [None] * len(gold), plan.by))
        return evidence_of(evaluation.sliced_by(plan.by, evaluation.scores))


def _groups(gold: Corpus, first: int) -> Groups:
    keys = mix(np.arange(first, first + len(gold), dtype=np.uint64))
    if not gold.documents:
        return Groups.of_sentences("sentences", keys, None)
    documents = pa.array(gold.documents, pa.string())
    keys = np.where(np.asarray(documents.is_valid()), hashes_of(documents), keys)
    return Groups.of_sentences("documents", keys, None)
