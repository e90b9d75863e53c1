"""Matches the types of a model with those of a dataset."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from spanscore.annotation.aliases import match_types
from spanscore.corpora.builtin.openner import core_mapping
from spanscore.corpora.source import Source
from spanscore.protocols.evaluation import Evaluation
from spanscore.runs.record import SharedTypes
from spanscore.scoring.options import Options


@dataclass(frozen=True)
class TypeMatch:
    """The other fields hold types as they are scored, after every map."""

    mapping: Mapping[str, str | None]
    shared: tuple[str, ...]
    only_model: tuple[str, ...]
    only_data: tuple[str, ...]

    @classmethod
    def find(
        cls,
        model: Collection[str],
        data: Collection[str],
        source: Source,
        options: Options,
        overrides: Mapping[str, str | None],
    ) -> TypeMatch:
        """`overrides` is the user's map. Mapping a type to itself turns its alias off."""
        gold = {name for own in data if (name := options.mapped_type(own, predicted=False))}
        plain = replace(options, prediction_map=())
        # A type that the taxonomy or `type_map` already brings onto the data needs no alias.
        free = {n for n in model if n in data or plain.mapped_type(n, True) not in gold}
        mapping: dict[str, str | None] = {
            **match_types(free - set(data), gold - set(model)),
            **match_types(free, data),
        }
        if source.options.ontology == "core":
            mapping |= core_mapping(free - set(data))
        mapping = {old: new for old, new in sorted({**mapping, **overrides}.items()) if old != new}
        options = replace(options, prediction_map=tuple(mapping.items()))
        own, wanted = (
            {name for written in names if (name := options.scored_type(written, predicted))}
            for names, predicted in ((model, True), (data, False))
        )
        return cls(mapping, *(tuple(sorted(s)) for s in (own & wanted, own - wanted, wanted - own)))

    def shared_score(self, evaluation: Evaluation) -> SharedTypes | None:
        if not self.shared or not (self.only_model or self.only_data):
            return None
        others = (*evaluation.options.exclude_types, *self.only_model, *self.only_data)
        scores = replace(
            evaluation, options=replace(evaluation.options, exclude_types=others)
        ).scores
        return SharedTypes(list(self.shared), *scores.main, scores.to_dict()["micro"])

    @property
    def unmatched(self) -> dict[str, list[str]]:
        return {"model": list(self.only_model), "data": list(self.only_data)}
