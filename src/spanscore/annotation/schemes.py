"""Tag schemes: which letters each has, and what each distinct tag means."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import repeat
from typing import NamedTuple

import numpy as np

from spanscore.annotation.arrays import Array
from spanscore.annotation.span_table import renumbering
from spanscore.annotation.tags import Tags
from spanscore.errors import InputError, choose, listing, quoted, setting
from spanscore.limits import check_type_count

OUTSIDE, BEGIN, INSIDE, END, SINGLE = range(5)
UNTYPED = "_"
BARE = ""


class Scheme(NamedTuple):
    """`letters` spell begin, inside, end and single. Schemes of one grammar differ only in them."""

    grammar: str
    letters: tuple[str, str, str, str]


SCHEMES = {
    "IOB2": Scheme("IOB2", ("B", "I", "I", "B")),
    "IOB1": Scheme("IOB1", ("B", "I", "I", "B")),
    "IOE1": Scheme("IOE1", ("I", "I", "E", "E")),
    "IOE2": Scheme("IOE2", ("I", "I", "E", "E")),
    "IOBES": Scheme("IOBES", ("B", "I", "E", "S")),
    "BILOU": Scheme("IOBES", ("B", "I", "L", "U")),
    "BMES": Scheme("IOBES", ("B", "M", "E", "S")),
    "IO": Scheme("IO", ("I", "I", "I", "I")),
    "plain": Scheme("IO", (BARE, BARE, BARE, BARE)),
}
DETECTABLE = ("IOB2", "IOE2", "IOBES", "BILOU", "BMES", "plain")

_SPELLINGS = {name.upper(): name for name in (*SCHEMES, "auto")} | {"BIO": "IOB2", "BIOES": "IOBES"}
_ROLES = {"O": OUTSIDE, "B": BEGIN, "I": INSIDE, "M": INSIDE, BARE: INSIDE}
_ROLES |= {"E": END, "L": END, "S": SINGLE, "U": SINGLE}
_PREFIXED = re.compile(r"(?P<letter>[BIMELSUbimelsu])(?:[-_](?P<type>.+))?", re.DOTALL)
_SUFFIXED = re.compile(r"(?:(?P<type>.+)[-_])?(?P<letter>[BIMELSUbimelsu])", re.DOTALL)
_PLACEHOLDER = re.compile(r"LABEL[_-]\d+", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?\d+(\.\d*)?")
_PADDING = re.compile(r"<.*>|\[.*\]|_*PAD(DING)?_*|X", re.IGNORECASE)
_NOT_A_TYPE = re.compile(r"[\W_]*|[Oo][-_].*|[BIMELSU][-_]|none|null|nan", re.IGNORECASE)


def scheme_name(option: str, value: object) -> str:
    """The canonical name of a scheme given in any spelling, or as one of seqeval's classes."""
    value = value.__name__ if isinstance(value, type) else value
    if isinstance(value, str) and value.upper() in _SPELLINGS:
        return _SPELLINGS[value.upper()]
    return choose("scheme", value, ["auto", *SCHEMES, "BIO", "BIOES"], option)


def split_tag(tag: str, suffix: bool = False) -> tuple[str, str]:
    """The letter and type of a tag. The letter is `BARE` if it has none."""
    tag = tag.strip()
    if tag in ("O", "o"):
        return "O", ""
    if parts := (_SUFFIXED if suffix else _PREFIXED).fullmatch(tag):
        return parts["letter"].upper(), parts["type"] or UNTYPED
    return BARE, tag


def is_marked_tag(text: str) -> bool:
    """Whether `text` is `O` or has a scheme letter at either end."""
    return BARE not in split_tag(text)[:1] or BARE not in split_tag(text, suffix=True)[:1]


def are_tags(words: Sequence[str]) -> bool:
    """Whether each word is a tag, as against one tag whose type has a letter in it, `B-Phase I`."""
    is_typed = {len(word) > 1 for word in words if word not in ("O", "o")}
    return bool(words) and len(is_typed) < 2 and all(map(is_marked_tag, words))


def is_placeholder(tag: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(tag.strip()))


def is_padding(tag: str) -> bool:
    return bool(_PADDING.fullmatch(tag.strip()))


def detect_scheme(letters: Iterable[str]) -> str | None:
    found = set(letters)
    return next((name for name in DETECTABLE if found <= set(SCHEMES[name].letters)), None)


@dataclass(frozen=True, eq=False)
class Alphabet:
    """What each tag id of one side means. `detected` holds the letters that `auto` went by."""

    scheme: str
    suffix: bool
    detected: frozenset[str] | None
    letters: tuple[str, ...]
    types: tuple[str, ...]
    role: tuple[int, ...]
    type: Array


def read_alphabet(
    tags: Tags, side: str, scheme: str, suffix: bool, declared: Sequence[str] = ()
) -> Alphabet:
    """Parse the distinct tags of one side. `declared` labels help to detect the scheme."""
    used = tags.used()
    try:
        names = frozenset(map(tags.names.__getitem__, used))
        known, meanings = _remembered(names, scheme, suffix, tuple(declared))
    except InputError:
        return _parsed(tags, used, side, scheme, suffix, declared)  # to say where the fault is
    if not used:
        return _parsed(tags, used, side, scheme, suffix, declared)
    unused = repeat(("O", OUTSIDE, -1))
    letters, role, type_ids = zip(*map(meanings.get, tags.names, unused), strict=True)
    reading = known.scheme, known.suffix, known.detected
    return Alphabet(*reading, letters, known.types, role, np.array(type_ids, np.int64))


@lru_cache(128)
def _remembered(
    names: frozenset[str], scheme: str, suffix: bool, declared: tuple[str, ...]
) -> tuple[Alphabet, dict[str, tuple[str, int, int]]]:
    """Batch after batch has the same few tags, though in another order."""
    tags = Tags.from_rows([list(names)])
    alphabet = _parsed(tags, tags.used(), "", scheme, suffix, declared)
    meanings = zip(alphabet.letters, alphabet.role, alphabet.type.tolist(), strict=True)
    return alphabet, dict(zip(tags.names, meanings, strict=True))


def _parsed(
    tags: Tags, used: list[int], side: str, scheme: str, suffix: bool, declared: Sequence[str]
) -> Alphabet:
    for tag_id in used:
        if problem := _problem(tags.names[tag_id], scheme):
            raise _refusal(tags, side, tag_id, problem)
    evidence = [tags.names[tag_id] for tag_id in used]
    evidence += [name for name in declared if not _problem(name, scheme)]
    if scheme == "auto" and not suffix:
        suffix = _only_reads_as_suffixed(evidence)
    elif suffix and scheme != "plain":
        _refuse_prefixed(tags, side, used)
    parts = [("O", "")] * len(tags.names)
    for tag_id in used:
        letter, _ = parts[tag_id] = split_tag(tags.names[tag_id], suffix)
        if scheme == "plain" and letter != "O":
            parts[tag_id] = (BARE, tags.names[tag_id].strip())

    detected = None
    if scheme == "auto":
        detected = frozenset(split_tag(name, suffix)[0] for name in evidence) - {"O"}
        if len(detected) > 1:
            detected -= {BARE}  # bare tags that really occur are refused below
        scheme = detect_scheme(detected) or _refuse_letters(side, detected)
    elif scheme == "plain":
        _refuse_prefixed_pairs(tags, side, used)
    for tag_id in used:
        if parts[tag_id][0] not in ("O", *SCHEMES[scheme].letters):
            raise _refusal(tags, side, tag_id, _misfit(tags.names[tag_id], scheme, suffix))

    types = tuple(sorted({name for letter, name in parts if letter != "O"}))
    check_type_count(len(types), side)
    letters = tuple(letter for letter, _ in parts)
    role = tuple(map(_ROLES.__getitem__, letters))
    type_ids = renumbering([name for _, name in parts], types)
    return Alphabet(scheme, suffix, detected, letters, types, role, type_ids)


def _refuse_prefixed(tags: Tags, side: str, used: list[int]) -> None:
    """Read as suffixed, B-PER would be a bare type of that name."""
    for tag_id in used:
        name = tags.names[tag_id]
        if split_tag(name, suffix=True)[0] == BARE and split_tag(name)[0] != BARE:
            problem = f"has its letter first, but {setting('suffix')} is for PER-B. Leave that out."
            raise _refusal(tags, side, tag_id, problem)


def tag_problem(tag: object, scheme: str, suffix: bool) -> str | None:
    """Why a tag cannot occur in a scheme, or `None` if it can."""
    if problem := _problem(tag, scheme):
        return problem
    fits = scheme == "plain" or split_tag(str(tag), suffix)[0] in ("O", *SCHEMES[scheme].letters)
    return None if fits else _misfit(str(tag), scheme, suffix)


def commonest_scheme(counts: Mapping[object, int], suffix: bool) -> tuple[str, bool]:
    """The scheme and form that most tags fit, so that a few stray ones show up as faults."""

    def faults(reading: tuple[str, bool]) -> float:
        scheme, at_end = reading
        names = [(str(name), count) for name, count in counts.items() if not _problem(name, "auto")]
        letters = ("O", *SCHEMES[scheme].letters)
        misfits = sum(count for name, count in names if split_tag(name, at_end)[0] not in letters)
        # In IOBES each B needs an E, so a single stray S in IOB2 data must not choose it.
        roles = Counter[int]()
        for name, count in names:
            roles[_ROLES[split_tag(name, at_end)[0]]] += count
        return misfits + (
            abs(roles[BEGIN] - roles[END]) if SCHEMES[scheme].grammar == "IOBES" else 0
        )

    return min(
        ((scheme, at_end) for at_end in {suffix: 0, True: 0} for scheme in DETECTABLE), key=faults
    )


def _only_reads_as_suffixed(names: Sequence[str]) -> bool:
    def bare(suffix: bool) -> bool:
        return any(split_tag(name, suffix)[0] == BARE for name in names)

    return bare(False) and not bare(True)


def _problem(tag: object, scheme: str) -> str | None:
    """Why `tag` cannot be a tag in any reading."""
    if not isinstance(tag, str):
        return "is not a tag. Give each token a string such as 'O' or 'B-PER', or an id."
    tag = tag.strip()
    if is_placeholder(tag):
        return (
            "is a placeholder, not a label name. Set id2label in the model's config to the real "
            f"names, or score the ids with {setting('labels')}."
        )
    if _NUMBER.fullmatch(tag) and (scheme != "plain" or tag == "0"):
        return (
            "is a number written as text. The outside tag is the letter O; for ids, pass "
            f"integers and name them with {setting('labels')}."
        )
    if len(parts := tag.split()) > 1 and are_tags(parts):
        return (
            "is several tags. Split each sentence's tags into a list, with one per token; if it is "
            "one tag, write its type without spaces. For a file with nested tags after a token, "
            f"pass {setting('input_format', 'ragged')}."
        )
    if is_padding(tag) and (scheme != "plain" or tag[0] in "<["):
        return (
            "looks like padding. To leave out the positions where the reference has it, "
            f"pass {setting('ignore', tag)}; a prediction elsewhere must be a real tag."
        )
    if _NOT_A_TYPE.fullmatch(tag) and not (scheme == "plain" and len(tag) > 2 and tag[0].islower()):
        unseen = " If an annotator did not see the sentence, use spanscore agree."
        return (
            "is not a tag. Write 'O' outside mentions, and a tag such as 'B-PER' inside them."
            + unseen * (tag in ("", "_", "-"))
        )
    return None


def _misfit(tag: str, scheme: str, suffix: bool) -> str:
    letter = split_tag(tag, suffix)[0]
    if letter != BARE:
        return (
            f"has the letter {letter}, which {scheme} does not use. Pass the right "
            f"{setting('scheme')}, with {setting('scheme_references')} if the sides differ."
        )
    if split_tag(tag, not suffix)[0] != BARE:
        if suffix:
            return f"has its letter in front. Leave out {setting('suffix', True)}."
        return f"has its letter at the end. If all tags do, pass {setting('suffix', True)}."
    return (
        f"has no {scheme} prefix. If all tags are bare type names, pass "
        f"{setting('scheme', 'plain')}; if it marks padding, pass {setting('ignore', tag)}; "
        "otherwise correct it."
    )


def _refuse_prefixed_pairs(tags: Tags, side: str, used: list[int]) -> None:
    # One type may be called 'B-cell', but 'B-X' beside 'I-X', or nothing else, is a scheme.
    parts = {tag_id: split_tag(tags.names[tag_id]) for tag_id in used}
    marked = {tag_id: part for tag_id, part in parts.items() if part[0] not in ("O", BARE)}
    typed = {tag_id: name for tag_id, (_, name) in marked.items() if name != UNTYPED}
    no_bare = all(letter != BARE for letter, _ in parts.values())
    if typed and (no_bare or len(set(typed.values())) < len(typed)):
        problem = (
            "has a prefix, but the scheme is plain. Leave the scheme out, or name each side's "
            f"with {setting('scheme')} and {setting('scheme_references')}."
        )
        raise _refusal(tags, side, next(iter(typed)), problem)


def _refuse_letters(side: str, letters: frozenset[str]) -> str:
    raise InputError(
        f"{side}: no scheme has all of the letters {listing(sorted(letters))}. Write the tags in "
        f"one scheme, or pass {setting('scheme')} to find the first tag that does not fit."
    )


def _refusal(tags: Tags, side: str, tag_id: int, problem: str) -> InputError:
    if side == "predictions" and is_padding(str(tags.names[tag_id])):
        # Positions are ignored by their reference, so no option leaves this one out.
        problem = (
            "is a special tag, predicted where the reference has a real one. Write 'O' in its "
            "place, or keep the model from predicting it."
        )
    return InputError(f"{side}, {tags.first_place(tag_id)}: {quoted(tags.names[tag_id])} {problem}")
