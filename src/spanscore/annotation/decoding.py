"""From tags to spans, for a whole corpus at once."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from spanscore.annotation.arrays import Array, looked_up, row_of
from spanscore.annotation.schemes import (
    BEGIN,
    END,
    INSIDE,
    SCHEMES,
    SINGLE,
    Alphabet,
    detect_scheme,
    read_alphabet,
)
from spanscore.annotation.span_table import SpanTable
from spanscore.annotation.tags import Tags
from spanscore.errors import InputError, listing, quoted, setting

SPANS = "spans"


@dataclass(frozen=True)
class Decoding:
    """How one side was read, in enough detail to add batches as if they had been read together.

    `ill_formed` counts mentions per grammar, because under `auto` a later batch can change it.
    """

    scheme: str
    types: frozenset[str]
    detected: frozenset[str] | None = None
    ill_formed: Mapping[str, int] = field(default_factory=dict)
    has_outside: bool = True

    @property
    def grammar(self) -> str:
        return SCHEMES[self.scheme].grammar if self.scheme in SCHEMES else SPANS

    @property
    def repairs(self) -> int:
        return self.ill_formed.get(self.grammar, 0)

    @classmethod
    def join(cls, parts: Sequence[Decoding], side: str, repair: str) -> Decoding:
        detected, scheme = None, parts[0].scheme
        schemes = sorted({part.scheme for part in parts})
        if all(part.detected is not None for part in parts):
            detected = frozenset(letter for part in parts for letter in part.detected or ())
            scheme = detect_scheme(detected) or ""
        elif len(schemes) > 1:
            scheme = ""
        ill_formed: Counter[str] = Counter()
        for part in parts:
            ill_formed.update(part.ill_formed)
        types = frozenset(name for part in parts for name in part.types)
        whole = cls(scheme, types, detected, dict(ill_formed), any(p.has_outside for p in parts))
        misread = repair != "conlleval" and any(
            part.grammar != whole.grammar and (part.repairs or part.ill_formed.get(whole.grammar))
            for part in parts
        )
        if not scheme or misread:
            raise InputError(
                f"These results cannot be added: their {side} were read as {listing(schemes)}. "
                f"Score every batch with the same explicit {setting('scheme')}."
            )
        return whole


def _fault_tables() -> dict[str, tuple[Array, Array]]:
    first, last, follows_twin, precedes_twin = np.indices(_ENDS).reshape(len(_ENDS), -1)
    none = np.zeros(len(first), bool)
    return {
        "IOB2": (first != BEGIN, none),
        "IOB1": ((first == BEGIN) & (follows_twin == 0), none),
        "IOE2": (none, last != END),
        "IOE1": (none, (last == END) & (precedes_twin == 0)),
        "IOBES": ((first != BEGIN) & (first != SINGLE), (last != END) & (last != SINGLE)),
        "IO": (none, none),
    }


# All that a grammar asks of a mention: the roles of its first and last tags, and whether it
# touches one of its type before and after. `_FAULTS` has the verdicts on each combination.
_ENDS = (SINGLE + 1, SINGLE + 1, 2, 2)
_FAULTS = _fault_tables()
_IS_FAULTY = np.array([first | last for first, last in _FAULTS.values()], np.intp)
_CONTINUES = np.array([role in (INSIDE, END) for role in range(SINGLE + 1)])


class Chunks:
    """The mentions that conlleval's rule finds, before any is discarded."""

    def __init__(self, tags: Tags, alphabet: Alphabet) -> None:
        self.tags, self.alphabet = tags, alphabet
        # Most tokens are outside mentions, so everything below runs on the others alone.
        roles = looked_up(alphabet.role, tags.ids)
        (position,) = roles.astype(bool).nonzero()
        role, type_id = roles[position], alphabet.type.take(tags.ids[position])

        self.has_outside = len(position) < len(tags.ids)

        opens_sentence = np.zeros(len(tags.ids) + 1, bool)
        opens_sentence[tags.offsets] = True
        touches = np.zeros(len(position) + 1, bool)  # the token before has the same type
        touches[1:-1] = (position[1:] == position[:-1] + 1) & (type_id[1:] == type_id[:-1])
        touches[:-1] &= ~opens_sentence[position]
        continues = touches.copy()
        continues[1:-1] &= (role[:-1] <= INSIDE) & _CONTINUES.take(role[1:])

        (edges,) = (~continues).nonzero()
        first, last = edges[:-1], edges[1:] - 1
        self.first_position, self.last_position = position[first], position[last]
        self._position, self._first, self._type = position, first, type_id[first]
        self._ends = np.ravel_multi_index(
            (role[first], role[last], touches[first], touches[edges[1:]]), _ENDS
        )

    def faults(self, grammar: str) -> tuple[Array, Array]:
        """Which mentions have a first tag, and which a last tag, that the grammar forbids."""
        bad_first, bad_last = _FAULTS[grammar]
        return bad_first[self._ends], bad_last[self._ends]

    def ill_formed(self, grammar: str) -> Array:
        return np.asarray(np.logical_or(*self.faults(grammar)))

    def ill_formed_counts(self) -> dict[str, int]:
        counts = _IS_FAULTY @ np.bincount(self._ends, minlength=_IS_FAULTY.shape[1])
        return dict(zip(_FAULTS, counts.tolist(), strict=True))

    def problems(self) -> Iterator[tuple[int, str]]:
        """The flat position of each ill-formed tag, and what is wrong with it."""
        scheme = self.alphabet.scheme
        bad_first, bad_last = self.faults(SCHEMES[scheme].grammar)
        for mention in np.flatnonzero(bad_first | bad_last).tolist():
            found = {}
            if bad_last[mention]:
                found[int(self.last_position[mention])] = "end"
            if bad_first[mention]:
                found[int(self.first_position[mention])] = "start"
            for position, verb in sorted(found.items()):
                tag = quoted(self.tags.names[self.tags.ids[position]])
                yield position, f"{tag} cannot {verb} a mention here in {scheme}"

    def spans(self) -> SpanTable:
        sentence = row_of(self.tags.offsets, self.first_position)
        origin = self.tags.offsets[sentence]
        start, end = self.first_position - origin, self.last_position + 1 - origin
        loose = np.zeros(len(start), np.int64)
        types = self.alphabet.types
        columns = sentence, start, end, self._type, loose
        extras = {} if self.tags.confidence is None else {"confidence": self._confidence()}
        return SpanTable(self.tags.size, types, *columns, extras)

    def _confidence(self) -> Array:
        """The mean over a mention's tags, as in the transformers pipeline."""
        assert self.tags.confidence is not None
        values = self.tags.confidence[self._position]
        known = ~np.isnan(values)
        sums, sizes = (np.add.reduceat(v, self._first) for v in (np.nan_to_num(values), 1 * known))
        return np.asarray(np.divide(sums, sizes, out=np.full(len(sums), np.nan), where=sizes > 0))


def decode(tags: Tags, alphabet: Alphabet, side: str, repair: str) -> tuple[SpanTable, Decoding]:
    chunks = Chunks(tags, alphabet)
    grammar = SCHEMES[alphabet.scheme].grammar
    ill_formed, spans = chunks.ill_formed_counts(), chunks.spans()
    decoding = Decoding(
        alphabet.scheme,
        spans.used_types(),
        alphabet.detected,
        ill_formed,
        has_outside=chunks.has_outside,
    )
    if ill_formed[grammar] and repair == "error":
        position, problem = next(chunks.problems())
        option = "repair_references" if side == "references" else "repair"
        raise InputError(
            f"{side}, {tags.place(position)}: {problem}. Name the right {setting('scheme')}, or "
            f"pass {setting(option, 'conlleval')} to keep such mentions or 'discard' to drop them."
        )
    if ill_formed[grammar] and repair == "discard":
        spans = spans.take(~chunks.ill_formed(grammar))
    return spans, decoding


def decode_leniently(tags: Tags, side: str, scheme: str = "auto") -> SpanTable:
    """Every mention that the tags could mean."""
    return Chunks(tags, read_alphabet(tags, side, scheme, suffix=False)).spans()
