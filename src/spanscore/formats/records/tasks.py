"""Exports in which several people or models may have annotated a text, or nobody has."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from spanscore.annotation.span_records import span_fields
from spanscore.errors import InputError, counted, listing, quoted, warn
from spanscore.formats.infer.records import with_shape
from spanscore.formats.plan import ANNOTATOR, ReadPlan, Withdrawn
from spanscore.formats.records.metadata import id_field
from spanscore.formats.records.stream import Record, Stream

MODEL = "model:"


class Opinion(NamedTuple):
    """`who` is `annotator:NAME` or `model:NAME`. `record` replaces the task's, where it differs."""

    who: str
    spans: list[Any]
    record: Record | None = None
    is_ground_truth: bool = False

    @property
    def mentions(self) -> frozenset[str]:
        return frozenset(str(span_fields(span)) for span in self.spans)


@dataclass
class ExportedTask:
    number: int
    record: Record
    opinions: list[Opinion]

    def of(self, who: str | None) -> list[Opinion]:
        """The opinions of one annotator or model, of all models, or by default of all people."""
        if who not in (None, ANNOTATOR, MODEL):
            return [opinion for opinion in self.opinions if opinion.who == who]
        found = [opinion for opinion in self.opinions if opinion.who.startswith(who or ANNOTATOR)]
        return [opinion for opinion in found if opinion.is_ground_truth] or found


def whose(plan: ReadPlan, tasks: Sequence[ExportedTask], by_name: dict[str, str]) -> str:
    """Whose opinions to read. `by_name` has the tool's names for all people's and all models'."""
    named = plan.options.tag_column or ""
    if named in by_name or named.startswith((ANNOTATOR, MODEL)):
        return by_name.get(named, named)
    if plan.side == "references" or plan.paired:
        return ANNOTATOR if plan.side == "references" else MODEL
    if not any(task.of(MODEL) for task in tasks):
        return ANNOTATOR
    if any(task.of(ANNOTATOR) for task in tasks):
        names = {who: f"{plan.tag_flag} {name}" for name, who in by_name.items()}
        warn(
            f"{plan.source} has annotations and predictions, and its predictions are scored. "
            f"{names[MODEL]} confirms that; {names[ANNOTATOR]} scores the others."
        )
    return MODEL


def with_tasks(
    plan: ReadPlan,
    tasks: Sequence[ExportedTask],
    word: str,
    who: str | None = None,
    field: str = "spans",
) -> ReadPlan:
    """A record for each task, with the chosen spans in `field` unless the opinion has a record."""
    who = who or plan.annotator or ANNOTATOR
    people = (opinion.who for task in tasks for opinion in task.opinions)
    annotators = tuple(dict.fromkeys(name for name in people if name.startswith(ANNOTATOR)))
    chosen = [task.of(who) for task in tasks]
    if tasks and not any(chosen):
        raise _nobody(plan, who, annotators)
    withdrawn = _unlabelled(plan, tasks, who)
    place = f"{plan.source}, {word}"
    read = [(task, chosen[at]) for at, task in enumerate(tasks) if at not in withdrawn]
    _check_opinions(read, place, plan)
    records = [
        opinions[0].record or {**task.record, field: opinions[0].spans}
        if opinions
        else {field: [], **task.record}
        for task, opinions in zip(tasks, chosen, strict=True)
    ]
    if plan.annotator and not id_field(records):  # annotators are paired by id
        records = [{**record, "id": str(at)} for at, record in enumerate(records, 1)]
    numbered = list(zip((task.number for task in tasks), records, strict=True))
    reason = "whose annotation is missing (unlabelled) or cancelled"
    plan = replace(
        plan,
        records=Stream.of(word, lambda: numbered),
        withdrawn=Withdrawn(withdrawn, len(tasks), reason),
        annotators=annotators,
    )
    has_records = any(opinion.record for opinions in chosen for opinion in opinions)
    if has_records and not plan.annotator:
        return with_shape(plan)
    return replace(with_shape(plan, field, "characters"), is_certain=True)


def _unlabelled(plan: ReadPlan, tasks: Sequence[ExportedTask], who: str) -> frozenset[int]:
    """A task that nobody annotated is no evidence that its text has no mentions."""
    places = range(len(tasks))
    if plan.side == "references" or plan.annotator:
        return frozenset(at for at in places if not tasks[at].of(who))
    unlabelled = frozenset(at for at in places if not tasks[at].of(ANNOTATOR))
    if len(unlabelled) in (0, len(tasks)):
        return frozenset()
    if plan.references is None:
        return unlabelled
    if plan.paired and plan.references.plan:
        return plan.references.plan.withdrawn.places
    # Predictions keep the tasks that the references have.
    gold = plan.references.corpus
    known = set(gold.ids or ())
    unknown = frozenset(at for at in places if str(tasks[at].record.get("id")) not in known)
    fitting = (left for left in (unknown, unlabelled) if len(tasks) - len(left) == len(gold))
    return next(fitting, frozenset())


def _check_opinions(
    read: list[tuple[ExportedTask, list[Opinion]]], place: str, plan: ReadPlan
) -> None:
    disputed = [(task, given) for task, given in read if _differ(given)]
    for task, given in disputed[:1]:
        problem = (
            f"{place} {task.number} has several {plan.side} that differ, from "
            f"{listing(opinion.who for opinion in given)} ({counted(len(disputed), 'such task')}). "
            f"Choose with {plan.tag_flag} {given[-1].who}, or keep one annotation per task."
        )
        if given[0].who.startswith(MODEL):
            raise InputError(problem)
        if len({opinion.who for opinion in given}) == 1:
            problem = (
                f"{place} {task.number} has versions by {given[0].who} that differ "
                f"({counted(len(disputed), 'such task')}). Delete those that no longer hold."
            )
        warn(f"{problem} The first of each task is used.")
    if bare := [task for task, given in read if not given]:
        warn(
            f"{place} {bare[0].number} has no {plan.side} ({counted(len(bare), 'such task')}). "
            "It is read as having no mentions."
        )


def _differ(opinions: list[Opinion]) -> bool:
    return len(opinions) > 1 and len({opinion.mentions for opinion in opinions}) > 1


def _nobody(plan: ReadPlan, who: str, annotators: Sequence[str]) -> InputError:
    others = f" Its annotators are {listing(annotators)}." if annotators else ""
    if who == MODEL:
        return InputError(
            f"{plan.source} has no predictions. Pass the predictions as a second file, or name an "
            f"annotator with {plan.tag_flag} {ANNOTATOR}ID.{others}"
        )
    by = "" if who == ANNOTATOR else f" by {quoted(who)}"
    return InputError(
        f"{plan.source} has no task with an annotation{by}. Export the annotated tasks, or name "
        f"another annotation with {plan.tag_flag}.{others}"
    )
