"""How each benchmark is scored."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from spanscore.annotation.folding import meaning
from spanscore.corpora.taxonomies import TAXONOMIES, Taxonomy, find_taxonomy, level_option
from spanscore.errors import InputError, setting
from spanscore.scoring.options import Options
from spanscore.settings import Kind, Settings, one_of, option

if TYPE_CHECKING:
    from spanscore.corpora.source import Source

_GLINER_MISC = "else"


@dataclass(frozen=True)
class Protocol:
    """`shows` lists the further figures: "token" and "character". A taxonomy adds its own.

    `misc` is "kept", "left-out", or "else" where predictions may have GLiNER's name for it.
    With the `unit` "token", each token of a mention counts by itself.
    """

    name: str = "none"
    main_average: str = "micro"
    repair: str | None = None
    removes_spaces: bool = False
    shows: tuple[str, ...] = ()
    taxonomy: Taxonomy | None = field(default=None, repr=False)
    level: str = "fine"
    match: str | None = None
    misc: str = "kept"
    threshold: float | None = None
    is_flat: bool = False
    drops_absent_strings: bool = False
    unit: str = "mention"

    def options(self, given: Options) -> Options:
        """The user's options over the protocol's."""
        if self.repair and (given := given.unless_stated(repair=self.repair)).repair != "conlleval":
            given = given.unless_stated(repair_references=self.repair)
        if self.match:
            given = given.unless_stated(match=self.match)
        given.check_match()
        return replace(
            given,
            threshold=given.threshold if "threshold" in given.stated else self.threshold,
            to_level=self.scored_name if self.taxonomy or self.misc != "kept" else None,
            is_flat=self.is_flat,
            drops_absent_strings=self.drops_absent_strings,
        )

    def in_place_of(self, earlier: ProtocolChoice, recorded: Options) -> Options:
        """A run's options, without those that this protocol sets if the run had another."""
        if self.name == earlier.protocol:
            return recorded
        if self.match:
            recorded = recorded.without("match", "min_overlap", "overlap_of")
        return recorded if self.threshold is None else recorded.without("threshold")

    def scored_name(self, name: str) -> str | None:
        if self.misc != "kept" and name == _GLINER_MISC:
            name = "misc"
        if self.misc == "left-out" and meaning(name) == "misc":
            return None
        return str(getattr(self.taxonomy, self.level)(name)) if self.taxonomy else name

    def settings(self) -> tuple[tuple[str, str], ...]:
        signed = {"taxonomy": self.taxonomy.name, "level": self.level} if self.taxonomy else {}
        signed |= {"misc": self.misc} if self.misc == "left-out" else {}
        signed |= {"overlapping": "dropped"} if self.is_flat else {}
        signed |= {"absent_strings": "dropped"} if self.drops_absent_strings else {}
        signed |= {"unit": self.unit} if self.unit != "mention" else {}
        return tuple(signed.items())

    def as_choice(self) -> ProtocolChoice:
        choice = ProtocolChoice().stating(protocol=self.name)
        if self.taxonomy is None:
            return choice
        return choice.stating(taxonomy=self.taxonomy.to_setting(), level=self.level)


PLAIN = Protocol()
PROTOCOLS = {
    protocol.name: protocol
    for protocol in (
        PLAIN,
        Protocol("crossner"),
        Protocol("ace2005", shows=("token",)),
        Protocol("openner"),
        Protocol("klue-ner", "macro", "discard", removes_spaces=True, shows=("character", "token")),
        Protocol("multiconer2", "macro", taxonomy=TAXONOMIES["multiconer2"]),
        Protocol("fewnerd", taxonomy=TAXONOMIES["fewnerd"]),
        *map(Protocol, ("mit", "demo", "wnut17", "bc5cdr", "ncbi-disease")),
        Protocol("universalner", match="string-set", misc="left-out"),
        Protocol("gliner", match="exact", misc=_GLINER_MISC, threshold=0.5, is_flat=True),
        Protocol("gollie", match="strings", drops_absent_strings=True),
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
        return replace(found, level=self.level) if self.level else found

    def for_source(self, source: Source) -> Protocol:
        """A dataset brings its protocol, unless another is named."""
        choice = self.unless_stated(protocol=source.protocol)
        if source.options.level is None:
            return choice.find()
        found = choice.without("level").find()  # without a taxonomy, the loader's level is all
        return replace(found, level=source.options.level) if found.taxonomy else found
