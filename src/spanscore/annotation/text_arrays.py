"""Many texts as one array of characters, so that tokenising runs no loop per token."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np

from spanscore.annotation.arrays import Array, offsets_of

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
# Hebrew, Arabic, Tibetan and Korean write particles onto a name, and rare ideographs are unspaced.
_AFFIXING = (
    "\u0590-\u077f\u0f00-\u0fff\u1100-\u11ff\u3005\u3130-\u318f\uac00-\ud7af\ufb1d-\ufdff"
    "\ufe70-\ufefe\uff66-\uff9f\U00020000-\U0003ffff"
)
ACCENTS = range(0x300, 0x370)
_JOINERS = "\u200c\u200d"
_FILLED, _WORD, _MARK, _ALNUM, _INSEPARABLE = 1, 2, 4, 8, 16


@cache
def _class_of(code: int) -> int:
    character = chr(code)
    is_alnum = character.isalnum()
    is_word = character == "_" or (is_alnum and (code < 128 or not _is_in(_UNSPACED, character)))
    is_mark = character in _JOINERS or unicodedata.category(character)[0] == "M"
    is_inseparable = is_word and is_alnum and (code < 128 or not _is_in(_AFFIXING, character))
    is_inseparable |= code in ACCENTS
    return (
        _FILLED * (not character.isspace())
        | _WORD * is_word
        | _MARK * is_mark
        | _ALNUM * is_alnum
        | _INSEPARABLE * is_inseparable
    )


def _is_in(ranges: str, character: str) -> bool:
    return bool(re.match(f"[{ranges}]", character))


@cache
def _ascii_classes() -> bytes:
    return bytes(map(_class_of, range(128))) + bytes(128)


def is_unspaced(texts: Iterable[str | None]) -> bool:
    """Whether these are mostly in scripts without spaces between words, such as Chinese."""
    whole = "".join(filter(None, texts))
    return 2 * len(re.findall(f"[{_UNSPACED}]", whole)) > sum(map(str.isalpha, whole))


class Texts:
    """The texts in `joined`, each followed by a space. Positions count from its start."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = texts
        self.joined = " ".join([*texts, ""])
        self.lengths = np.fromiter(map(len, texts), np.int64, len(texts))
        self.origins = offsets_of(self.lengths + 1)
        narrow = self.joined.encode("ascii", "replace")
        self._classes = np.frombuffer(bytearray(narrow.translate(_ascii_classes())), np.uint8)
        self.codes: Array = np.frombuffer(narrow, np.uint8)
        if not self.joined.isascii():
            self.codes = np.frombuffer(self.joined.encode("utf-32-le", "surrogatepass"), "<u4")
            wide = np.flatnonzero(self.codes > 127)
            distinct, index = np.unique(self.codes[wide], return_inverse=True)
            self._classes[wide] = np.array(list(map(_class_of, distinct.tolist())), np.uint8)[index]

    def _are(self, flag: int, positions: Array | slice = slice(None)) -> Array:
        return np.asarray((self._classes[positions] & flag) != 0)

    def tokens(self, breaks: Array) -> tuple[Array, Array]:
        """Starts and ends of words, punctuation marks and single characters of unspaced scripts.

        A combining mark stays with its neighbours, or Indic and Arabic words would be shredded.
        """
        filled, word, mark = self._are(_FILLED), self._are(_WORD), self._are(_MARK)
        continues = np.zeros(len(filled) + 1, bool)
        continues[1:-1] = word[:-1] & word[1:]
        if mark.any():
            continues[1:-1] |= filled[:-1] & mark[1:] | mark[:-1] & self._are(_ALNUM)[1:]
        continues[breaks] = False
        return np.flatnonzero(filled & ~continues[:-1]), np.flatnonzero(filled & ~continues[1:]) + 1

    def token_lines(self, starts: Array, ends: Array) -> str:
        """The tokens that `tokens` gave, each followed by a line feed."""
        # The space after a token becomes its line feed, and one that has none gets one.
        kept, codes = self._are(_FILLED), self.codes.copy()
        touches_next = kept[ends]
        spaced = ends[~touches_next]
        kept[spaced], codes[spaced] = True, ord("\n")
        lines = np.insert(codes[kept], np.cumsum(ends - starts + ~touches_next)[touches_next], 10)
        return lines.tobytes().decode("ascii" if lines.itemsize == 1 else "utf-32-le", "replace")

    def trimmed(self, starts: Array, ends: Array) -> tuple[Array, Array]:
        """Without whitespace at the edges. An extent of whitespace alone becomes empty."""
        if self._are(_FILLED, starts).all() and self._are(_FILLED, ends - 1).all():
            return starts, ends
        filled = np.concatenate([[-1], np.flatnonzero(self._are(_FILLED)), [len(self.joined)]])
        starts = filled[np.searchsorted(filled, starts)]
        return starts, np.maximum(filled[np.searchsorted(filled, ends) - 1] + 1, starts)

    def cuts_word(self, edges: Array) -> Array:
        """Whether each edge lies inside a word, in a script whose names are whole words."""
        return np.asarray(self._are(_INSEPARABLE, edges - 1) & self._are(_INSEPARABLE, edges))

    def is_space(self, positions: Array) -> Array:
        return ~self._are(_FILLED, positions)
