"""Pairs predictions with references by their ids."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from spanscore.annotation.arrays import places_of
from spanscore.annotation.corpus import Corpus
from spanscore.errors import InputError, counted, listing, setting, warn
from spanscore.formats.records.metadata import as_known

_NUMBERED = re.compile(r"(\D*)(\d{1,18})")


@dataclass(frozen=True)
class Identified:
    """One side's ids. `texts` gives each sentence's characters, if the side has them."""

    source: str
    ids: Sequence[str | None] | None
    texts: Callable[[], Sequence[str] | None]
    documents: Sequence[str | None] | None = None

    @property
    def known(self) -> list[str] | None:
        return [str(name) for name in self.ids] if self.ids and any(self.ids) else None


def given_ids(corpus: Corpus) -> list[str | None] | None:
    """Sentences that we cut from documents have ids of our making, which the sides do not share."""
    return corpus.ids if corpus.tokens_given or corpus.lines is not None else None


def reference_order(gold: Identified, predicted: Identified, is_limited: bool) -> list[int] | None:
    """The prediction for each reference, or `None` if they pair by position.

    Tools renumber rows, so the same text in the same order overrules ids that merely count.
    """
    wanted, found = gold.known, predicted.known
    if found is None:
        return None
    if wanted and gold.documents and predicted.documents and _repeated(wanted):
        # Ids may start again in each document.
        wanted = list(map("{}:{}".format, gold.documents, wanted))
        found = list(map("{}:{}".format, predicted.documents, found))
    if wanted and found[0] not in wanted:
        found = list(map(str, as_known(list(found), wanted)))
    if wanted is None or found[: len(wanted)] == wanted:
        _check_position(gold.source, wanted, predicted.source, found, predicted.texts)
        return None
    texts, predicted_texts = gold.texts(), predicted.texts()
    fault = _fault(gold.source, wanted, predicted.source, found, is_limited)
    order = (
        None if fault else list(map({name: n for n, name in enumerate(found)}.__getitem__, wanted))
    )
    if texts is not None and predicted_texts is not None:
        if order and list(texts) == [predicted_texts[n] for n in order]:
            return order
        is_renumbered = _numbers_rise(found) or not set(wanted) & set(found)
        if is_renumbered and "".join(predicted_texts).startswith("".join(texts)):
            return None
    elif not set(wanted) & set(found) and _numbers_rise(found):
        warn(
            f"{predicted.source} has none of the ids of {gold.source}, so they are paired by "
            "position. Give both the same ids, and the order cannot matter."
        )
        return None
    if fault:
        raise InputError(fault)
    return order


def document_order(gold: Identified, predicted: Identified, is_limited: bool) -> list[int] | None:
    """The predictions in the order of the references' documents, if that makes them fit.

    This pairs sides that cut a document into other sentences, and so share no id of one.
    """
    wanted, found = gold.documents or gold.ids, predicted.documents or predicted.ids
    if not (wanted and found and (gold.documents or predicted.documents)):
        return None
    if set(gold.known or ()) & set(predicted.known or ()):
        return None
    rows, names = places_of(found), dict.fromkeys(wanted)
    texts, predicted_texts = gold.texts(), predicted.texts()
    if names.keys() == rows.keys() or (is_limited and names.keys() <= rows.keys()):
        order = [index for name in names for index in rows[name]]
        if texts is None or predicted_texts is None:
            return order if len(order) == len(names) == len(wanted) else None
        return (
            order if "".join(predicted_texts[n] for n in order).startswith("".join(texts)) else None
        )
    return None


def _check_position(
    gold: str, wanted: list[str] | None, source: str, found: list[str], texts: Callable[[], object]
) -> None:
    """Predictions are about to pair by position. Without their text, only the ids can object."""
    if wanted is None and _numbers_rise(found) is False and texts() is None:
        warn(
            f"The ids of {source} are out of order ({listing(found, 4)}), and {gold} has no ids, "
            "so they are paired by position. Sort the predictions, or give the references ids."
        )
    elif wanted is not None and (repeated := _repeated(wanted)) and texts() is None:
        raise InputError(_repeats(gold, repeated))


def _fault(gold: str, wanted: list[str], source: str, found: list[str], is_limited: bool) -> str:
    for name, ids in ((source, found), (gold, wanted)):
        if repeated := _repeated(ids):
            return _repeats(name, repeated)
    has, needs = set(found), set(wanted)
    if missing := [name for name in wanted if name not in has]:
        is_cut = found == wanted[: len(found)]
        return (
            f"{source} is {'cut short' if is_cut else 'incomplete'}: it has no prediction for "
            f"{counted(len(missing), 'id')} of {gold}: {listing(map(repr, missing), 5)}. Predict "
            "the missing ones"
            + (
                f", or score the first alone with {setting('limit', len(found))}."
                if is_cut
                else "."
            )
        )
    if not is_limited and (extra := [name for name in found if name not in needs]):
        return (
            f"{source} has {counted(len(extra), 'id')} that {gold} lacks: "
            f"{listing(map(repr, extra), 5)}. Check that both are the same split."
        )
    return ""


def _repeated(ids: list[str]) -> list[str]:
    return [name for name, count in Counter(ids).items() if count > 1]


def _repeats(source: str, ids: list[str]) -> str:
    return (
        f"{source} has repeated ids: {listing(map(repr, ids), 5)}. Predictions are paired with "
        "references by id, so give each record its own, or remove the copies."
    )


def _numbers_rise(ids: list[str]) -> bool | None:
    """For ids such as 7 or request-7, and `None` for any others."""
    found = [match for name in ids if (match := _NUMBERED.fullmatch(name))]
    if len(found) < len(ids) or len({match[1] for match in found}) > 1:
        return None
    numbers = [int(match[2]) for match in found]
    return numbers == sorted(set(numbers))
