"""Type names that mean the same thing in different corpora."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

_SYNONYMS = (
    ("per", "person", "pers", "ps"),
    ("loc", "location", "lc"),
    ("org", "organization", "organisation", "og"),
    ("misc", "miscellaneous"),
    ("date", "dat", "dt"),
    ("time", "tim", "ti"),
    ("quantity", "qt"),
    ("fac", "facility"),
    ("veh", "vehicle"),
    ("wea", "weapon"),
    ("product", "prod"),
    ("event", "evt"),
    ("group", "grp"),
    ("corporation", "corp"),
    ("creativework", "cw"),
)
_MEANING = {name: group[0] for group in _SYNONYMS for name in group}


def spelling(name: str) -> str:
    """A name without its case and separators."""
    return name.casefold().replace("_", "").replace("-", "").replace(" ", "")


def meaning(name: str) -> str:
    return _MEANING.get(spelling(name), spelling(name))


def match_types(names: Iterable[str], targets: Iterable[str]) -> dict[str, str]:
    """Map each name that is not a target to the one target that means the same, if there is one.

    A target that `names` already holds is taken: a model with both spellings tells them apart.
    """
    given, wanted = set(names), set(targets)
    mapping: dict[str, str] = {}
    for key in (spelling, meaning):
        candidates = defaultdict(list)
        for target in wanted - given:
            candidates[key(target)].append(target)
        for name in given - wanted - mapping.keys():
            if len(found := candidates.get(key(name), [])) == 1:
                mapping[name] = found[0]
    return dict(sorted(mapping.items()))
