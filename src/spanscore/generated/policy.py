"""How outputs are written, and what becomes of mentions without a place or a known type."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from spanscore.errors import InputError, setting
from spanscore.generated.syntax import OUTPUT_FORMATS
from spanscore.scoring.signature import names_field
from spanscore.settings import NAMES, Settings, one_of, option

_FATE = one_of(("penalize", "discard"))


@dataclass(frozen=True)
class Policy(Settings):
    TITLE = "Generated text"

    output_format: str = option("markup", one_of(OUTPUT_FORMATS), "How mentions are written.")
    unaligned: str = option("penalize", _FATE, "For mentions that are not in the sentence.")
    unknown_types: str = option("penalize", _FATE, "For types that the data lacks.")
    known_types: tuple[str, ...] | None = option(None, NAMES, "The types that are not unknown.")

    def over_outputs(self, own: Policy | None, what: object) -> Policy | None:
        """`own` is the policy that the predictions bring, or `None` if they are not text."""
        if own is None and self.stated:
            raise InputError(
                f"{setting(min(self.stated))} applies to generated text, not to {what}."
            )
        return own and self.over(own)

    def to_record(self) -> dict[str, Any]:
        values = {name: getattr(self, name) for name in self.group().without("known_types").names}
        return {**values, "ontology": None if self.known_types is None else list(self.known_types)}

    def settings(self) -> tuple[tuple[str, str], ...]:
        ontology = "open" if self.known_types is None else names_field(self.known_types)
        return tuple({**self.to_record(), "ontology": ontology}.items())
