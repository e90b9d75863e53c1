"""How predictions are read beside their references: their options, and the files of a folder."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from spanscore.annotation.arrays import places_of
from spanscore.annotation.corpus import Corpus
from spanscore.errors import InputError, counted, listing, setting, silence, warn
from spanscore.formats.folders import name_in
from spanscore.formats.infer.planning import (
    FORMAT_OPTIONS,
    complete,
    format_by_marks,
    recognise,
    without_unused,
)
from spanscore.formats.plan import ReadPlan, References
from spanscore.formats.reading import PredictionReading, ReadOptions


def _prediction_options(
    given: ReadOptions, named: PredictionReading, used: ReadOptions, is_one_file: bool
) -> ReadOptions:
    """A flag that names a column or a way of counting is for the references, if they can use it."""
    return replace(
        given,
        tag_column=named.prediction_column or (None if used.tag_column else given.tag_column),
        token_column=named.prediction_token_column
        or (None if used.token_column and not is_one_file else given.token_column),
        offsets=named.prediction_offsets or (None if used.offsets else given.offsets),
        select=named.prediction_select
        or (None if used.select and not is_one_file else given.select),
    )


def plan_both_sides(gold: ReadPlan, given: ReadOptions, named: PredictionReading) -> ReadPlan:
    """The references of a file that holds the predictions too."""
    if named.prediction_select:  # each side has its own expression, as if it were its own file
        return gold
    other = _prediction_options(given, named, gold.options, is_one_file=True)
    return replace(gold, paired=True, other_column=other.tag_column)


def recognise_predictions(
    path: Path, given: ReadOptions, named: PredictionReading, references: References
) -> ReadPlan:
    """The predictions' format, and those of the user's options that are for them."""
    gold, used = references.plan, references.options
    options = _prediction_options(given, named, used, bool(gold and gold.paired))
    if gold and gold.paired:
        return ReadPlan(
            gold.file,
            gold.format,
            options,
            "predictions",
            references,
            paired=True,
            other_column=gold.options.tag_column,
            parts=gold.parts,
        )
    plan = recognise(path, options.without("input_format") if gold else options, "predictions")
    if gold and given.input_format and _marked_format(gold) == plan.format.name:
        plan = replace(plan, format=gold.format, options=options)  # they look like the references
    for option, instead in (("tag_column", "prediction_column"), ("select", "prediction_select")):
        if getattr(options, option) and not getattr(named, instead):
            warn(
                f"{setting(option)} does not apply to the references, so it is used for the "
                f"predictions. If that is meant, write {setting(instead)}."
            )
    # What the references have used need not apply here too. Anything else that does not is refused.
    unused = tuple(n for n in FORMAT_OPTIONS if getattr(options, n) != getattr(used, n))
    return replace(without_unused(plan, keep=unused), references=references)


def _marked_format(gold: ReadPlan) -> str:
    unnamed = gold.options.without("input_format")
    if gold.parts:
        return recognise(gold.parts[0], unnamed).format.name
    return format_by_marks(gold.file, unnamed).name


def part_plans(plan: ReadPlan) -> Iterator[ReadPlan]:
    """A plan for each file of a folder. Predictions are beside the references of their name."""
    gold = plan.references.plan if plan.references else None
    by_name = {name_in(gold.file.path, file): file for file in gold.parts} if gold else {}
    parts = {name_in(plan.file.path, file): file for file in plan.parts}
    if len(parts) < len(plan.parts):
        raise InputError(
            f"{plan.source} has files that differ only in their suffix. Name one kind."
        )
    if gold and by_name and not plan.paired:
        by_name = _paired_by_name(by_name, parts, gold.source, plan.source)
    places = _Places(plan.references) if plan.references else None
    for name, file in parts.items():
        part = recognise(file, plan.options, plan.side)
        if part.format.name == "json" and plan.format.reader == part.format.reader:
            part = replace(part, format=plan.format)
        part = replace(part, paired=plan.paired, other_column=plan.other_column)
        if places and plan.references:
            gold_file = by_name.get(name)
            gold_part = _silently_planned(gold, gold_file) if gold and gold_file else gold
            read = partial(places.sentences, name, gold_file)
            part = replace(part, references=References(read, gold_part))
        yield without_unused(part)


def _silently_planned(gold: ReadPlan, file: Path) -> ReadPlan:
    part = replace(
        recognise(file, gold.options), paired=gold.paired, other_column=gold.other_column
    )
    with silence():
        return complete(without_unused(part))


def _paired_by_name(
    gold: dict[str, Path], predicted: dict[str, Path], gold_source: str, source: str
) -> dict[str, Path]:
    """The file of references for each name of the predictions."""
    if gold.keys() == predicted.keys():
        return gold
    if gold.keys() & predicted.keys():
        missing, extra = (
            [n for n in a if n not in b] for a, b in ((gold, predicted), (predicted, gold))
        )
        lacks = f"lacks {counted(len(missing), 'file')} of {gold_source}: {listing(missing, 5)}"
        adds = f"has {counted(len(extra), 'file')} that {gold_source} lacks: {listing(extra, 5)}"
        raise InputError(f"{source} {lacks if missing else adds}. Give both the same file names.")
    if len(gold) != len(predicted):
        return {}
    pairs = list(zip(predicted, gold, strict=True))
    if any(re.findall(r"\d+", one) != re.findall(r"\d+", other) for one, other in pairs):
        warn(
            f"{source} has other file names than {gold_source}, so the files are paired in the "
            f"order of their names, from {pairs[0][0]} with {pairs[0][1]}."
        )
    return {name: gold[other] for name, other in pairs}


class _Places:
    """Finds the references that one file of predictions is about."""

    def __init__(self, references: References) -> None:
        self._references = references
        self._rows: dict[str | None, list[int]] = {}

    def sentences(self, name: str, file: Path | None) -> Corpus:
        """Those from `file`, or else those whose document or id is `name`, or else all."""
        gold = self._references.corpus
        if not self._rows:
            for column in (gold.ids, gold.documents, gold.files):
                self._rows |= places_of(column or ())
        rows = self._rows.get(str(file) if file else name)
        if rows and rows[-1] - rows[0] == len(rows) - 1:
            return gold.part(rows[0], rows[-1] + 1)
        return gold.select(rows) if rows else gold
