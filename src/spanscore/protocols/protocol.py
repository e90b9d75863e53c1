"""How each benchmark is scored."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from spanscore.corpora.source import Source
from spanscore.corpora.taxonomies import LEVELS, TAXONOMIES, Taxonomy, find_taxonomy
from spanscore.errors import InputError, choose, setting
from spanscore.scoring.options import Options

PROTOCOL_OPTION_NAMES = ("protocol", "taxonomy", "level")


@dataclass(frozen=True)
class Protocol:
    """`shows` lists the further figures: "token" and "character". A taxonomy adds its own."""

    name: str = "none"
    main_average: str = "micro"
    repair: str | None = None
    removes_spaces: bool = False
    shows: tuple[str, ...] = ()
    taxonomy: Taxonomy | None = field(default=None, repr=False)
    level: str = "fine"

    def options(self, given: Mapping[str, Any], scheme_references: str = "auto") -> Options:
        """The user's options over the protocol's."""
        values = {name: value for name, value in given.items() if value is not None}
        if scheme_references != "auto":
            values.setdefault("scheme_references", scheme_references)
        if self.repair and values.setdefault("repair", self.repair) != "conlleval":
            values.setdefault("repair_references", self.repair)
        to_level = getattr(self.taxonomy, self.level) if self.taxonomy else None
        return replace(Options.parse(values), to_level=to_level)

    def settings(self) -> tuple[tuple[str, str], ...]:
        return (("taxonomy", self.taxonomy.name), ("level", self.level)) if self.taxonomy else ()

    def to_record(self) -> dict[str, Any]:
        """The arguments of `find_protocol`."""
        if self.taxonomy is None:
            return {"protocol": self.name}
        return {"protocol": self.name, "taxonomy": self.taxonomy.to_setting(), "level": self.level}


PROTOCOLS = {
    protocol.name: protocol
    for protocol in (
        Protocol(),
        Protocol("crossner"),
        Protocol("ace2005", shows=("token",)),
        Protocol("openner"),
        Protocol("klue-ner", "macro", "discard", removes_spaces=True, shows=("character", "token")),
        Protocol("multiconer2", "macro", taxonomy=TAXONOMIES["multiconer2"]),
        Protocol("fewnerd", taxonomy=TAXONOMIES["fewnerd"]),
        Protocol("demo"),
    )
}


def find_protocol(
    protocol: str = "none", taxonomy: Any = None, level: str | None = None
) -> Protocol:
    found = PROTOCOLS[choose("protocol", protocol, PROTOCOLS)]
    if taxonomy is not None:
        found = replace(found, taxonomy=find_taxonomy(taxonomy))
    if level is not None:
        if found.taxonomy is None:
            raise InputError(f"{setting('level')} needs a {setting('taxonomy')}.")
        found = replace(found, level=choose("level", level, LEVELS))
    return found


def protocol_for(source: Source, given: Mapping[str, Any]) -> Protocol:
    """A dataset brings its protocol, unless `given` names another."""
    name, taxonomy = given.get("protocol") or source.protocol, given.get("taxonomy")
    level = source.options.get("level") or given.get("level")
    if "level" in source.options and not (taxonomy or find_protocol(name).taxonomy):
        level = None  # the loader has applied it
    return find_protocol(name, taxonomy, level)
