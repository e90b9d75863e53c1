"""Chooses among several columns of tags, by their names and by what they mark."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from spanscore.errors import InputError, listing, setting
from spanscore.formats import field_names as names
from spanscore.formats.infer.column_mentions import ColumnMentions, are_layers, is_inner_layer

Survey = Callable[[], Mapping[int, ColumnMentions]]


class Choice(NamedTuple):
    """`doubt` says why another choice is plausible. `as_layers` holds even if one layer is left."""

    columns: tuple[int, ...]
    doubt: str = ""
    as_layers: bool = False


class Mirror(NamedTuple):
    """The choice for the references, in the `shared` columns that their file has too."""

    choice: Choice
    shared: tuple[int, ...]


@dataclass(frozen=True)
class Candidates:
    """The columns of tags in one file. `predicted` and `gold` are those that are named as such.

    With `outer_first`, the first is the usual one, and the others are mostly nested layers.
    `survey` reads the whole file, so it is called only where names do not decide.
    """

    source: str
    header: tuple[str, ...]
    found: tuple[int, ...]
    predicted: tuple[int, ...]
    gold: tuple[int, ...]
    outer_first: bool
    survey: Survey

    def listed(self, columns: Sequence[int]) -> str:
        return listing(self.header[column] or f"column {column + 1}" for column in columns)

    @property
    def usual(self) -> tuple[int, ...]:
        """Beside other tag columns, one that is called 'label' or 'ner' holds the references."""
        usual = (c for c in self.found if names.simplified(self.header[c]) in names.TAGS)
        return self.gold or tuple(c for c in usual if c not in self.predicted)[:1]

    def without(self, *columns: int) -> list[int]:
        return [column for column in self.found if column not in columns]

    def only_prediction(self, columns: Sequence[int]) -> Choice:
        if len(columns) > 1:
            raise InputError(
                f"{self.source} has several columns that could hold the predictions: "
                f"{self.listed(columns)}. Name one with {setting('prediction_column')}."
            )
        return Choice(tuple(columns))

    def among(self, column: int, others: Sequence[int]) -> Choice:
        doubt = f"{self.listed(sorted([column, *others]))} mark different mentions"
        return Choice((column,), doubt if others else "")


def of_both_sides(tagged: Candidates, side: str) -> Choice:
    """One side of a file that holds the references and the predictions."""
    gold, predicted = tagged.usual, tagged.predicted
    if not (gold or predicted):
        if tagged.outer_first:
            raise InputError(
                f"{tagged.source} has an index column, and such files use further tag columns for "
                "nested mentions. If it does hold predictions, name both columns, as in "
                f"{setting('tag_column')} {tagged.found[0] + 1} {setting('prediction_column')} "
                f"{tagged.found[1] + 1}."
            )
        doubt = f"it has {len(tagged.found)} columns of tags" if len(tagged.found) > 2 else ""
        return Choice((tagged.found[-2 if side == "references" else -1],), doubt)
    if side == "predictions":
        rest = predicted or tagged.without(*gold) or tagged.found[-1:]
        return (
            tagged.only_prediction(rest)
            if any(tagged.header)
            else tagged.among(rest[-1], rest[:-1])
        )
    if not (rest := gold or tagged.without(*predicted)):
        raise InputError(
            f"{tagged.source} has only predictions: {tagged.listed(predicted)}. Pass the "
            f"references before it, or name their column with {setting('tag_column')}."
        )
    column = rest[0] if gold or tagged.outer_first else rest[-1]
    return tagged.among(column, [other for other in rest if other != column])


def of_references(tagged: Candidates) -> Choice:
    columns = list(tagged.gold) or tagged.without(*tagged.predicted) or list(tagged.found)
    if len(columns) == 1:
        return Choice((columns[0],))
    marked = tagged.survey()
    filled = [column for column in columns if len(marked[column])]
    if tagged.usual or tagged.outer_first:
        column = (tagged.usual or columns)[0]
        return tagged.among(column, _of_another_kind(tagged, column, filled))
    if not filled:
        return Choice((columns[-1],))
    if are_layers([marked[column] for column in columns]):
        return _layers(tagged, columns)
    return tagged.among(filled[-1], [c for c in filled if not marked[c].copies(marked[filled[-1]])])


def _of_another_kind(tagged: Candidates, column: int, filled: Sequence[int]) -> list[int]:
    marked = tagged.survey()
    chosen = marked[column]
    return [
        other
        for other in filled
        if not marked[other].copies(chosen)
        and (
            tagged.gold
            or names.is_reviewed_name(tagged.header[other])
            or marked[other].has_other_types(chosen)
        )
        and (any(tagged.header) or not is_inner_layer(marked[other], chosen))
    ]


def _layers(tagged: Candidates, columns: Sequence[int]) -> Choice:
    marked = tagged.survey()
    filled = tuple(column for column in columns if len(marked[column])) or (columns[0],)
    is_odd = len(marked[columns[-1]]) and not marked[columns[-1]].types & marked[filled[0]].types
    return Choice(filled, "the layers have no type in common" if is_odd else "", as_layers=True)


def of_predictions(
    tagged: Candidates, gold: ColumnMentions | None, mirror: Mirror | None
) -> Choice:
    """Of several columns, none of which is named like predictions."""
    marked = tagged.survey()
    copies = [column for column in tagged.found if gold and marked[column].copies(gold)]
    if not (tagged.gold and tagged.without(*tagged.gold)) and mirror:
        added = tagged.without(*mirror.shared)
        if not added:
            return _as_the_references(tagged, mirror.choice, copies)
        if len(added) == len(mirror.shared) > 1:  # as GermEval's scorer takes them
            return Choice(tuple(added[mirror.shared.index(c)] for c in mirror.choice.columns))
        if mirror.choice.as_layers:
            return Choice(tuple(added), "the columns before it may be layers of the predictions")
        return _beside_the_gold(replace(tagged, outer_first=False), mirror.choice.columns, added)
    rest = tagged.without(*copies, *tagged.gold)
    if not rest:
        return Choice(((tagged.without(*tagged.usual) or tagged.found)[-1],))
    if copies or tagged.gold:
        return _beside_the_gold(tagged, copies, rest)
    if not (tagged.usual or tagged.outer_first) and are_layers([marked[column] for column in rest]):
        layers = _layers(tagged, rest)
        if len(layers.columns) > 1:
            return layers._replace(doubt="the references do not have these columns")
    fitting = [c for c in rest if not (gold and marked[c].has_other_types(gold))] or rest
    if tagged.outer_first and not any(tagged.header):
        first = marked[fitting[0]]
        others = [c for c in fitting[1:] if len(marked[c]) and not is_inner_layer(marked[c], first)]
        return tagged.among(fitting[0], others)
    column = max(fitting, key=lambda c: (bool(len(marked[c])), c not in tagged.usual, c))
    return tagged.among(
        column, [c for c in rest if c != column and not marked[c].copies(marked[column])]
    )


def _as_the_references(tagged: Candidates, mirrored: Choice, copies: Sequence[int]) -> Choice:
    marked, column = tagged.survey(), mirrored.columns[0]
    if mirrored.as_layers and (len(mirrored.columns) > 1 or len(tagged.found) > 2):
        return _layers(tagged, tagged.found)
    if len(mirrored.columns) > 1 or column not in copies:
        return mirrored._replace(doubt="")
    chosen = marked[column]
    others = [
        other
        for other in tagged.without(*copies)
        if not (is_inner_layer(marked[other], chosen) or is_inner_layer(chosen, marked[other]))
        and (len(marked[other]) or not tagged.outer_first)
    ]
    rivals = [c for c in others if c > column and marked[c].types & chosen.types]
    if rivals and not tagged.outer_first:
        return Choice((rivals[-1],), f"{tagged.listed([column])} equals the references")
    return Choice((column,), _equals_the_gold(tagged, others) if others else "")


def _beside_the_gold(tagged: Candidates, copies: Sequence[int], rest: Sequence[int]) -> Choice:
    """A column that equals the references is a copy of them, unless the system made no error."""
    marked = tagged.survey()
    if any(tagged.header):
        choice = tagged.only_prediction(rest)
    elif tagged.outer_first and copies[0] == tagged.found[0]:
        return Choice((copies[0],), _equals_the_gold(tagged, rest))
    elif rest[-1] == tagged.found[-1]:
        choice = tagged.among(rest[-1], rest[:-1])
    elif any(marked[column].types & marked[copies[-1]].types for column in rest):
        return tagged.only_prediction(tagged.found)
    else:
        return Choice((copies[-1],), _equals_the_gold(tagged, rest))
    chosen, copy = marked[choice.columns[0]], marked[(tagged.gold or copies)[0]]
    is_spare = not len(chosen) and any(tagged.header)
    if not tagged.gold and (
        is_spare or chosen.has_other_types(copy) or is_inner_layer(chosen, copy)
    ):
        return choice._replace(doubt=f"{tagged.listed(copies)} equals the references")
    return choice


def _equals_the_gold(tagged: Candidates, others: Sequence[int]) -> str:
    return f"it equals the references, so the predictions may be in {tagged.listed(others)}"
