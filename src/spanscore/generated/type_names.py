"""What a prompted model is told that each type is called."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from spanscore.errors import InputError, choose, listing, quoted, setting, suggestion, warn

TypeNames = tuple[tuple[str, str], ...]

_MOVIE = "actor character director genre plot rating review song title trailer year"
# UniversalNER's for CrossNER and MIT Restaurant, and GNER's for MIT Movie.
_UNIVERSALNER = {
    "organisation": "organization",
    "programlang": "program language",
    "literarygenre": "literary genre",
    "musicalartist": "musical artist",
    "musicalinstrument": "musical instrument",
    "musicgenre": "music genre",
    "politicalparty": "political party",
    "astronomicalobject": "astronomical object",
    "chemicalelement": "chemical element",
    "chemicalcompound": "chemical compound",
    "academicjournal": "academic journal",
    "Restaurant_Name": "Restaurant Name",
    "RATINGS_AVERAGE": "average ratings",
    **{name.upper(): name for name in _MOVIE.split()},
}
PRESETS = {"universalner": _UNIVERSALNER, "gliner": {**_UNIVERSALNER, "misc": "else"}}


def parse_type_names(option: str, value: Any) -> TypeNames:
    if isinstance(value, str):
        value = PRESETS[choose("set of type names", value, PRESETS, option)]
    if not isinstance(value, Mapping) or not all(
        isinstance(text, str) and text.strip() for pair in value.items() for text in pair
    ):
        raise InputError(
            f"{setting(option)} must give each type a name, as {{'PER': 'person'}} does, or be one "
            f"of {listing(PRESETS)}, not {quoted(value)}."
        )
    return tuple(sorted((label, name.strip()) for label, name in value.items()))


def names_for(types: Collection[str], given: TypeNames) -> dict[str, str]:
    """Each type's name, which must lead back to it alone."""
    stated = dict(given)
    names = {label: stated.get(label, label) for label in types}
    owners: dict[str, str] = {}
    for label, name in names.items():
        if owners.setdefault(name, label) != label:
            raise InputError(
                f"{setting('type_names')} calls both {owners[name]} and {label} {name!r}, so "
                "answers could not be told apart. Give each type a name of its own."
            )
    return names


def warn_of_unused(types: Collection[str], given: TypeNames) -> None:
    """One map may serve several datasets, so a type that this one lacks is no fault in itself."""
    if any(dict(given) == preset for preset in PRESETS.values()):
        return
    absent = [label for label, _ in given if label not in types]
    unnamed = set(types).difference(dict(given))
    for label in absent:
        if (hint := suggestion(label, unnamed)) or len(absent) == len(given):
            warn(f"{setting('type_names')} names {label!r}, which the data does not have.{hint}")
            return


class TypeFinder:
    """From what a model wrote to the type that it stands for, whatever the case of a name."""

    def __init__(self, types: Collection[str], given: TypeNames) -> None:
        names_for(types, given)
        # Where names coincide, a type of the data wins over one that it lacks.
        ordered = sorted(given, key=lambda pair: pair[0] in types)
        renamed = dict(given)
        self._exact = {name: label for label, name in ordered}
        self._exact |= {label: label for label in types if label not in renamed}
        self._loose = {_spelling(name): label for label, name in ordered}
        self._types = types

    def __call__(self, written: str) -> str:
        if written in self._exact or written in self._types:
            return self._exact.get(written, written)
        return self._loose.get(_spelling(written), written)


def _spelling(name: str) -> str:
    return " ".join(name.casefold().replace("_", " ").split())
