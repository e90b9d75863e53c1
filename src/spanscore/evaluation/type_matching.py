"""Matches the types of a model with those of a dataset."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from spanscore.annotation.folding import match_types
from spanscore.corpora.builtin.openner import core_mapping
from spanscore.evaluation.evaluation import Evaluation
from spanscore.evaluation.plan import Plan, SystemFacts
from spanscore.runs.record import SharedTypes


@dataclass(frozen=True)
class TypeMatch:
    """`shared`, `only_model` and `only_data` hold types as they are scored, after every map."""

    mapping: Mapping[str, str | None]
    shared: list[str]
    only_model: list[str]
    only_data: list[str]
    model_types: frozenset[str]

    @classmethod
    def find(
        cls, model: Collection[str], data: Collection[str], plan: Plan, is_core: bool = False
    ) -> TypeMatch:
        """With `is_core`, the data has OpenNER's core types.

        The user's map goes first. Mapping a type to itself turns its alias off.
        """
        options, overrides = plan.options, plan.given.stated_renames
        gold = {name for written in data if (name := options.mapped_type(written, predicted=False))}
        plain = replace(options, prediction_map=())
        # A type that the taxonomy or `type_map` already brings onto the data needs no alias.
        free = {n for n in model if n in data or plain.mapped_type(n, True) not in gold}
        mapping: dict[str, str | None] = {
            **match_types(free - set(data), gold - set(model)),
            **match_types(free, data),
        }
        if is_core:
            mapping |= core_mapping(free - set(data))
        mapping = {old: new for old, new in sorted({**mapping, **overrides}.items()) if old != new}
        options = replace(options, prediction_map=tuple(mapping.items()))
        has, wants = (
            {name for written in names if (name := options.scored_type(written, predicted))}
            for names, predicted in ((model, True), (data, False))
        )
        shared, only_model, only_data = map(sorted, (has & wants, has - wants, wants - has))
        return cls(mapping, shared, only_model, only_data, frozenset(model))

    def applied_to(self, plan: Plan, dataset: str) -> Plan:
        facts = SystemFacts(self.model_types, dataset, self.only_model, self.only_data)
        return replace(plan.renaming(self.mapping), system=facts)

    def shared_score(self, evaluation: Evaluation) -> SharedTypes | None:
        if not self.shared or not (self.only_model or self.only_data):
            return None
        others = (*evaluation.options.exclude_types, *self.only_model, *self.only_data)
        scores = replace(
            evaluation, options=replace(evaluation.options, exclude_types=others)
        ).scores
        return SharedTypes(self.shared, *scores.main, scores.to_dict()["micro"])

    @property
    def unmatched(self) -> dict[str, list[str]]:
        return {"model": self.only_model, "data": self.only_data}
