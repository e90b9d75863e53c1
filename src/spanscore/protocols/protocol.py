"""How each benchmark is scored."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from spanscore.corpora.request import level_option
from spanscore.corpora.source import Source
from spanscore.corpora.taxonomies import TAXONOMIES, Taxonomy, find_taxonomy
from spanscore.errors import InputError, setting
from spanscore.scoring.options import Options
from spanscore.settings import Kind, Settings, one_of, option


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

    def options(self, given: Options, scheme_references: str = "auto") -> Options:
        """The user's options over the protocol's."""
        if scheme_references != "auto":
            given = given.unless_stated(scheme_references=scheme_references)
        if self.repair and (given := given.unless_stated(repair=self.repair)).repair != "conlleval":
            given = given.unless_stated(repair_references=self.repair)
        return replace(
            given, to_level=getattr(self.taxonomy, self.level) if self.taxonomy else None
        )

    def settings(self) -> tuple[tuple[str, str], ...]:
        return (("taxonomy", self.taxonomy.name), ("level", self.level)) if self.taxonomy else ()

    def as_choice(self) -> ProtocolChoice:
        choice = ProtocolChoice().stating(protocol=self.name)
        if self.taxonomy is None:
            return choice
        return choice.stating(taxonomy=self.taxonomy.to_setting(), level=self.level)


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
        Protocol("mit"),
        Protocol("demo"),
    )
}


_TAXONOMY = Kind(
    "str | Mapping[str, str] | Mapping[str, Sequence[str]]",
    lambda name, value: find_taxonomy(value).to_setting(),
    "NAME|JSON",
)


@dataclass(frozen=True)
class ProtocolChoice(Settings):
    TITLE = "Scoring"

    protocol: str | None = option(
        None, one_of(PROTOCOLS), "Score as this benchmark does, in place of the dataset's own."
    )
    taxonomy: str | Mapping[str, str] | None = option(
        None, _TAXONOMY, "multiconer2, fewnerd, or a mapping of fine to coarse types."
    )
    level: str | None = level_option()

    def find(self) -> Protocol:
        found = PROTOCOLS[self.protocol or "none"]
        if self.taxonomy is not None:
            found = replace(found, taxonomy=find_taxonomy(self.taxonomy))
        if self.level is not None and found.taxonomy is None:
            raise InputError(f"{setting('level')} needs a {setting('taxonomy')}.")
        return replace(found, level=self.level or found.level)

    def for_source(self, source: Source) -> Protocol:
        """A dataset brings its protocol, unless another is named."""
        choice = self.unless_stated(protocol=source.protocol)
        if source.options.level is None:
            return choice.find()
        found = choice.without("level").find()  # without a taxonomy, the loader's level is all
        return replace(found, level=source.options.level) if found.taxonomy else found
