"""Text and names reduced to what counts when two of them are compared."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence

# What tokenizers and exports add to a copy of a text, or take from it.
_NOISE = re.compile(r'\\[nrt]|##|[\s"\u2581\u200b-\u200d\ufeff]')
_ACCENT = re.compile("[\u0300-\u036f]")
_LOOKALIKES = str.maketrans(
    dict.fromkeys("'`\u2018\u2019\u201a\u201c\u201d\u201e\u00ab\u00bb\u2032", '"')
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-")
)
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


class _Folds(dict[int, str]):
    def __missing__(self, code: int) -> str:
        plain = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", chr(code)).casefold())
        self[code] = "".join(plain.translate(_LOOKALIKES).split())
        return self[code]


_FOLDS = _Folds()


def fold(text: str) -> str:
    """Without whitespace, case, and the differences between kinds of quotes and dashes."""
    return text.translate(_FOLDS)


def without_whitespace(tokens: Iterable[str]) -> str:
    """What two tokenizations of one text agree on."""
    return "".join(unicodedata.normalize("NFKD", "".join(tokens)).split())


def without_noise(copy: str) -> str:
    """A text without case, and without what a tokenizer may have done to it."""
    return _NOISE.sub("", unicodedata.normalize("NFKD", copy.replace("\u0120", ""))).casefold()


def is_copy(copy: str, text: str) -> bool:
    """A tokenizer may also have stripped the accents."""
    if copy == text:
        return True
    plain = without_noise(text)
    return without_noise(copy) in (plain, _ACCENT.sub("", plain))


def are_characters(tokens: Sequence[str]) -> bool:
    """A few ASCII letters without a space among them are short words."""
    is_short = any(tokens) and not any(len(token) > 1 for token in tokens)
    return is_short and (" " in tokens or not "".join(tokens).isascii())


def separator_for(tokens: Sequence[str]) -> str:
    """Characters are written side by side, and words with spaces."""
    return "" if are_characters(tokens) else " "


def simplified(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.lower())


def find_named(names: Iterable[str], known: Sequence[str]) -> list[str]:
    """Those of `names` that are known, in the order of `known`."""
    found = [name for name in names if simplified(name) in known]
    return sorted(found, key=lambda name: known.index(simplified(name)))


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
