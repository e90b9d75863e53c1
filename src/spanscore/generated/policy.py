"""How outputs are written, and what becomes of mentions without a place or a known type."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from spanscore.errors import InputError, setting
from spanscore.generated.syntax import OUTPUT_FORMATS
from spanscore.generated.type_names import TypeNames, parse_type_names
from spanscore.scoring.signature import mapping_field, names_field
from spanscore.settings import NAMES, Kind, Settings, one_of, option

_FORMAT_1 = ("output_format", "unaligned", "unknown_types")
_TYPE_NAMES = Kind("str | Mapping[str, str]", parse_type_names, "NAME|MAP")
_FATE = one_of(("penalize", "discard"))


@dataclass(frozen=True)
class Policy(Settings):
    TITLE = "Generated text"

    output_format: str = option("markup", one_of(OUTPUT_FORMATS), "How mentions are written.")
    unaligned: str = option("penalize", _FATE, "For mentions that are not in the sentence.")
    unknown_types: str = option("penalize", _FATE, "For types that the data lacks.")
    known_types: tuple[str, ...] | None = option(None, NAMES, "The types that are not unknown.")
    type_names: TypeNames = option(
        (), _TYPE_NAMES, "What the model calls each type: PER=person, or universalner or gliner."
    )

    def over_outputs(self, brought: Policy | None, what: object) -> Policy | None:
        """`brought` is the policy of the predictions, or `None` if they are not text."""
        if brought is None and self.stated:
            raise InputError(
                f"{setting(min(self.stated))} applies to generated text, not to {what}."
            )
        return brought and self.over(brought)

    def to_record(self) -> dict[str, Any]:
        values = {name: getattr(self, name) for name in _FORMAT_1}
        values |= {"type_names": dict(self.type_names)} if self.type_names else {}
        return {**values, "ontology": None if self.known_types is None else list(self.known_types)}

    def settings(self) -> tuple[tuple[str, str], ...]:
        ontology = "open" if self.known_types is None else names_field(self.known_types)
        values = {**self.to_record(), "ontology": ontology}
        values |= {"type_names": mapping_field(self.type_names)} if self.type_names else {}
        return tuple(values.items())
