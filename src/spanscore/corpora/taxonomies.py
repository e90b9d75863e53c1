"""Fine-grained types and the coarse types that they belong to."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from spanscore.errors import InputError, choose, quoted
from spanscore.scoring.signature import names_field
from spanscore.settings import one_of, option

LEVELS = ("fine", "coarse")


def level_option() -> Any:
    """A corpus applies the level if it can, and otherwise scoring does."""
    return option(None, one_of(LEVELS), "The level of a taxonomy, fine unless set.")


@dataclass(frozen=True)
class Taxonomy:
    """With `by_prefix`, a fine type is its coarse type, a hyphen and anything.

    With `any_case`, names match in any case, and are then spelt as the corpus spells them.
    `usual` lists the corpus's own fine types, where `by_prefix` would accept a misspelt one too.
    """

    name: str
    parents: tuple[tuple[str, str], ...]
    by_prefix: bool = False
    any_case: bool = False
    usual: tuple[str, ...] = ()

    @cached_property
    def _parents(self) -> dict[str, str]:
        return dict(self.parents)

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {name.lower(): name for name in self._parents} if self.any_case else {}

    def fine(self, name: str) -> str:
        return self._spellings.get(name.lower(), name)

    def coarse(self, name: str) -> str:
        """A type that is already coarse, or is unknown, stays as it is."""
        key = name.partition("-")[0] if self.by_prefix else self.fine(name)
        return self._parents.get(key, name)

    def knows(self, name: str) -> bool:
        return self.coarse(name) in self._parents.values()

    def to_setting(self) -> str | dict[str, str]:
        """What `find_taxonomy` reads back."""
        return self.name if self.name in TAXONOMIES else dict(self.parents)


def _children(**groups: str) -> tuple[tuple[str, str], ...]:
    return tuple((fine, coarse) for coarse, names in groups.items() for fine in names.split())


MULTICONER2_TYPES = _children(
    LOC="Facility OtherLOC HumanSettlement Station",
    CW="VisualWork MusicalWork WrittenWork ArtWork Software",
    GRP="MusicalGRP PublicCorp PrivateCorp AerospaceManufacturer SportsGRP CarManufacturer ORG",
    PER="Scientist Artist Athlete Politician Cleric SportsManager OtherPER",
    PROD="Clothing Vehicle Food Drink OtherPROD",
    MED="Medication/Vaccine MedicalProcedure AnatomicalStructure Symptom Disease",
)
# Declared by the publishers' script, and so in some models, but absent from the data.
_MULTICONER2_UNUSED = _children(CW="OtherCW", GRP="OtherCorp TechCORP")
_FEWNERD = _children(
    art="broadcastprogram film music other painting writtenart",
    building="airport hospital hotel library other restaurant sportsfacility theater",
    event="attack/battle/war/militaryconflict disaster election other protest sportsevent",
    location="GPE bodiesofwater island mountain other park road/railway/highway/transit",
    organization="company education government/governmentagency media/newspaper other "
    "politicalparty religion showorganization sportsleague sportsteam",
    other="astronomything award biologything chemicalthing currency disease educationaldegree god "
    "language law livingthing medical",
    person="actor artist/author athlete director other politician scholar soldier",
    product="airplane car food game other ship software train weapon",
)

TAXONOMIES = {
    "multiconer2": Taxonomy("multiconer2", MULTICONER2_TYPES + _MULTICONER2_UNUSED, any_case=True),
    "fewnerd": Taxonomy(
        "fewnerd",
        tuple(dict.fromkeys((coarse, coarse) for _, coarse in _FEWNERD)),
        by_prefix=True,
        usual=tuple(f"{coarse}-{fine}" for fine, coarse in _FEWNERD),
    ),
}


def find_taxonomy(value: Any) -> Taxonomy:
    """From a name, a mapping of fine to coarse types, or one of coarse types to lists of fine."""
    if not isinstance(value, Mapping):
        return TAXONOMIES[choose("taxonomy", value, TAXONOMIES, "taxonomy")]
    pairs = [
        pair
        for key, item in value.items()
        for pair in (
            [(fine, key) for fine in item] if isinstance(item, (list, tuple)) else [(key, item)]
        )
    ]
    are_names = all(isinstance(name, str) for pair in pairs for name in pair)
    if not pairs or not are_names or len(dict(pairs)) < len(set(pairs)):
        raise InputError(
            "A taxonomy maps each fine type to one coarse type, as in {'actor': 'person'}, "
            f"not {quoted(value)}."
        )
    parents = tuple(sorted(set(pairs)))
    return Taxonomy(names_field(f"{fine}<{coarse}" for fine, coarse in parents), parents)
