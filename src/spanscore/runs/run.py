"""A scored run: what the runner returns, and what commands and reports start from."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import astuple, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

import numpy as np

from spanscore.analysis.cost import Cost, Price, cost_notes
from spanscore.analysis.intervals import Intervals, confidence_intervals
from spanscore.analysis.resampling import Sampling
from spanscore.errors import InputError, counted, listing, setting, silence, text_hidden, warn
from spanscore.inputs import files_read
from spanscore.runs.record import RunRecord
from spanscore.runs.rows import Probabilities
from spanscore.runs.textless import record_without_text, scores_without_text
from spanscore.scoring.options import Options
from spanscore.scoring.ratios import Averaging
from spanscore.scoring.scores import Average, Scores, evidence_of, figure_name, pooled
from spanscore.scoring.slices import DOCUMENT, sliced
from spanscore.settings import NAMES, Settings
from spanscore.tables import Cell, Table, Tabular, percent, percent_range

if TYPE_CHECKING:
    import pandas

    from spanscore.analysis.calibration import Calibration
    from spanscore.analysis.error_analysis import ErrorAnalysis
    from spanscore.analysis.gates import Gate
    from spanscore.analysis.redaction import Redaction
    from spanscore.evaluation.conventions import Conventions
    from spanscore.evaluation.cross_check import CrossCheck
    from spanscore.evaluation.evaluation import Evaluation


@dataclass(frozen=True, eq=False, repr=False)
class Run(Tabular):
    """One system on one dataset or, with `parts`, on several, whose scores are then pooled.

    Attributes:
        scores: Its scores.
        record: What made the run. This is what `result.json` holds under `run`.
        folder: Where it is stored, or `None` if nothing was written.
        parts: The run on each dataset by its name, if there are several.
        documents: The document of each sentence, where the data has them.
        gate: The outcome of `require` and `fail_under`, if either was given.
        hides_text: Whether `no_text` keeps the data's text out of all that it gives.
    """

    scores: Scores
    record: Mapping[str, Any]
    folder: Path | None = None
    parts: Mapping[str, Run] = field(default_factory=dict)
    documents: Sequence[str | None] | None = None
    _evaluation: Evaluation | None = None
    _training_mentions: frozenset[str] | None = None
    _load_probabilities: Callable[[], Probabilities] | None = None
    gate: Gate | None = None
    hides_text: bool = False
    _redaction: Redaction | None = None
    _whole: _Later | None = None
    _reading: tuple[Settings, ...] = ()
    _inputs: Collection[str] = field(default_factory=files_read)

    @property
    def dataset(self) -> str:
        """The name of the data."""
        return self._record.data.name

    @property
    def model(self) -> str:
        """The name of the system, or of the file of its predictions."""
        return self._record.model

    @property
    def slices(self) -> Mapping[str, Scores]:
        """The scores for each value of `by`, the largest slice first."""
        return self.scores.slices

    @property
    def cost(self) -> Cost | None:
        """The time and the tokens that it took, or `None` if none was recorded."""
        return self._record.cost

    def intervals(self, *, resamples: int = 1000, seed: int = 0) -> Intervals:
        """Intervals for every score, from `resamples` draws of its documents or sentences."""
        return confidence_intervals(self.scores, resamples=resamples, seed=seed)

    def errors(self) -> ErrorAnalysis:
        """The errors by kind. Its `to_pandas()` has a row for each."""
        from spanscore.analysis.error_analysis import errors_without_text

        with self._analysing() as evaluation:
            errors = evaluation.errors(self._training_mentions)
        return errors_without_text(errors) if self.hides_text else errors

    def redaction(
        self,
        *,
        sensitive: Iterable[str] | None = None,
        resamples: int | None = None,
        seed: int | None = None,
    ) -> Redaction:
        """What stays readable if the predictions are masks. A mask of any type hides.

        Without arguments, it is as the run was asked for, such as with `sensitive=`.

        Args:
            sensitive: The reference types that must be hidden. The default is all.
            resamples: How many draws the intervals come from: 1,000 by default, and 0 for none.
            seed: The seed of those draws.
        """
        from spanscore.analysis.redaction import warn_of_leaks

        if self._redaction and sensitive is None and resamples is None and seed is None:
            return self._redaction
        if sensitive is None and self._redaction:
            sensitive = self._redaction.sensitive
        names = None if sensitive is None else NAMES.check("sensitive", sensitive)
        sampling = Sampling.parse({"resamples": resamples, "seed": seed})
        with self._analysing() as evaluation:
            scores = with_sentences(self).scores
            result = evaluation.redaction(scores, names, sampling, self.hides_text)
        return warn_of_leaks(result)

    def calibration(self) -> Calibration:
        """What each threshold would score, and how far the confidences can be trusted."""
        with self._analysing() as evaluation:
            return evaluation.calibration()

    def conventions(self) -> Conventions:
        """The score under each convention that papers use, as a table."""
        with self._analysing() as evaluation:
            return evaluation.conventions()

    def cross_check(self) -> CrossCheck:
        """The score beside seqeval's, and in `agrees` whether they are equal. Needs seqeval."""
        with self._analysing() as evaluation:
            return evaluation.cross_check()

    def to_dict(self) -> dict[str, Any]:
        """The scores and, under `run`, the record, in values that JSON can hold."""
        outcomes = {name: outcome.to_dict() for name, outcome in outcomes_of(self).items()}
        return {**self.scores.to_dict(), **outcomes, "run": dict(self.record)}

    def to_pandas(self) -> pandas.DataFrame:
        """The scores as a data frame, with a row per type."""
        return self.scores.to_pandas()

    def tables(self) -> list[Table]:
        """The tables that it prints as."""
        first = across_datasets(list(self.parts.values())) if self.parts else run_table(self)
        outcomes = (table for found in outcomes_of(self).values() for table in found.tables())
        return [first, *self.scores.tables()[1:], *outcomes]

    @contextmanager
    def _analysing(self) -> Iterator[Evaluation]:
        """The sides with their text, which some figures need even where it is not shown."""
        with text_hidden(self.hides_text):
            if (evaluation := with_sentences(self)._evaluation) is None:
                raise InputError(f"This run covers {listing(self.parts)}. Use one of its .parts.")
            yield evaluation

    @cached_property
    def _record(self) -> RunRecord:
        return RunRecord.from_dict(self.record)


def new_run(
    evaluation: Evaluation,
    record: Mapping[str, Any],
    folder: Path | None = None,
    training_mentions: frozenset[str] | None = None,
    probabilities: Callable[[], Probabilities] | None = None,
) -> Run:
    # A copy is without what was worked out on the way, which is large and cannot be pickled.
    kept, documents = replace(evaluation), evaluation.gold.documents
    scores = evaluation.scores
    return Run(scores, record, folder, {}, documents, kept, training_mentions, probabilities)


@dataclass
class _Later:
    """Unlike a cached function, this can be pickled."""

    load: Callable[[], Run]

    @cached_property
    def run(self) -> Run:
        with silence():  # all was said when it was scored
            return self.load()


def holding_counts(run: Run, load: Callable[[], Run]) -> Run:
    """A run that was scored without holding its text. `load` gives it whole, if that is needed."""
    return replace(run, _evaluation=None, _whole=_Later(load))


def with_sentences(run: Run) -> Run:
    if run._whole is None:
        return run
    whole = run._whole.run
    if whole.scores.signature != run.scores.signature or whole.scores.micro != run.scores.micro:
        source = run.folder or run.dataset
        raise InputError(f"{source} has changed since it was scored. Score it again.")
    scores = whole.scores if evidence_of(run.scores).groups else run.scores
    return replace(
        run, scores=scores, documents=whole.documents, _evaluation=whole._evaluation, _whole=None
    )


def read_with(run: Run, *reading: Settings) -> Run:
    return replace(run, _reading=reading)


def reading_of(run: Run) -> tuple[Settings, ...]:
    """What the user said about reading its inputs, which its scores do not keep."""
    return run._reading


def inputs_of(run: Run) -> list[Path]:
    """The files that were read to make it, such as the training data."""
    return list(map(Path, run._inputs))


def parts_of(run: Run) -> list[Run]:
    """A run for each of its datasets."""
    return list(run.parts.values()) or [run]


def record_of(run: Run) -> RunRecord:
    return run._record


def evaluation_of(run: Run) -> Evaluation:
    """The two sides behind a run's scores, with their text unless the run hides it."""
    with run._analysing() as evaluation:
        return evaluation.without_text() if run.hides_text else evaluation


def without_text(run: Run) -> Run:
    if run.hides_text:
        return run
    run = with_sentences(run)
    parts = {name: without_text(part) for name, part in run.parts.items()}
    if parts:
        scores = _pooled({name: part.scores for name, part in parts.items()})
    else:
        scores = scores_without_text(run.scores, evaluation_of(run).gold)
    record = record_without_text(record_of(run)).to_dict()
    hidden = replace(run, scores=scores, record=record, parts=parts, hides_text=True)
    if leaks := run._redaction:
        from spanscore.analysis.redaction import regrouped

        return replace(hidden, _redaction=regrouped(leaks, scores, hides_text=True))
    return hidden


def with_outcomes(run: Run, redaction: Redaction | None, gate: Gate | None) -> Run:
    """What the run has stays, unless it is given anew."""
    gate = run.gate if gate is None else gate
    return replace(run, gate=gate, _redaction=redaction or run._redaction)


def leaks_of(run: Run) -> Redaction | None:
    """Its redaction, if that was asked for."""
    return run._redaction


def outcomes_of(run: Run) -> dict[str, Redaction | Gate]:
    """Its `redaction` and its `gate`, where they were asked for."""
    outcomes: dict[str, Redaction | Gate | None] = {"redaction": run._redaction, "gate": run.gate}
    return {name: outcome for name, outcome in outcomes.items() if outcome is not None}


def probabilities_of(run: Run) -> Probabilities | None:
    return run._load_probabilities() if run._load_probabilities else None


def sliced_run(run: Run, field: str) -> Scores:
    if run.parts:
        return _pooled({name: sliced_run(part, field) for name, part in run.parts.items()})
    with run._analysing() as evaluation:
        scores = evaluation.sliced_by(field, with_sentences(run).scores)
    return scores_without_text(scores, evaluation.gold) if run.hides_text else scores


def limit_of(run: Run) -> int | None:
    """A limit that the data does not reach left nothing out."""
    limit = record_of(run).data.limit
    return limit if limit == evidence_of(run.scores).size else None


def is_one_system(runs: Sequence[Run]) -> bool:
    """Whether these are runs of one model, setting and seed, each on a dataset of its own."""
    systems = {(run.model, cell_name(run)) for run in runs}
    if len(runs) > 1 and any(record_of(run).data.is_changed_copy for run in runs):
        return False
    return len(systems) == 1 and len({run.dataset for run in runs}) == len(runs)


def cell_name(run: Run) -> str | None:
    cell = record_of(run).cell
    return f"{cell.setting}, seed {cell.seed}" if cell else None


def renamed(run: Run, model: str) -> Run:
    return replace(run, record=replace(record_of(run), model=model, model_details={}).to_dict())


def at_price(runs: Sequence[Run], price: Price | None) -> list[Run]:
    """Without a price, each keeps the one that it recorded."""
    if price and not any(run.cost and run.cost.prompt_tokens is not None for run in runs):
        warn(f"No tokens were counted, so {setting('price')} gives no cost.")
    prices = {"price": list(price)} if price else {}
    return [replace(run, record={**run.record, **prices}) if prices else run for run in runs]


def combine(runs: Sequence[Run], folder: Path | None) -> Run:
    if len(runs) == 1:
        return runs[0]
    parts = {run.dataset: run for run in runs}
    first = record_of(runs[0])
    record = RunRecord(first.model, first.model_details, datasets=list(parts))
    scores = _pooled({name: run.scores for name, run in parts.items()})
    return Run(scores, record.to_dict(), folder, parts)


def _pooled(datasets: Mapping[str, Scores]) -> Scores:
    """Documents of different datasets stay apart, though they may have one name."""

    def apart(dataset: str, scores: Scores) -> Scores:
        name, values = evidence_of(scores).slicing or (None, ())
        if name != DOCUMENT:
            return scores
        return sliced(scores, [f"{dataset}: {value}" for value in values], DOCUMENT)

    return pooled([apart(*item) for item in datasets.items()])


def run_title(run: Run) -> str:
    data = record_of(run).data
    details = [data.split, f"first {limit_of(run):,}" if limit_of(run) else None]
    details += ["modified data" if data.is_modified else None, cell_name(run)]
    known = ", ".join(filter(None, details))
    return f"{run.model} on {run.dataset}" + (f" ({known})" if known else "")


def run_table(run: Run, intervals: Intervals | None = None) -> Table:
    table, scores = run.scores.tables()[0], run.scores
    main = f"{figure_name(scores.main.name)} {percent(scores.main.value)}"
    notes = [f"{main} {percent_range(*intervals.main)} ({intervals.method})" if intervals else main]
    notes += intervals.doubts if intervals else ()
    if shared := record_of(run).shared_types:
        notes.append(
            f"{figure_name(scores.main.name)} {percent(shared.value)} over the shared types "
            f"alone ({listing(shared.types)})"
        )
    if mapping := evidence_of(scores).options.prediction_map:
        pairs = (f"{old} -> {new or '(dropped)'}" for old, new in mapping)
        notes.append(f"predicted types mapped: {listing(pairs, 40)}")
    notes += cost_notes(run.cost) if run.cost else []
    notes += [*run_caveats(run), *table.notes]
    return Table(table.columns, table.rows, table.totals, run_title(run), notes)


def run_caveats(run: Run) -> list[str]:
    scores, notes = run.scores, []
    if truncated := record_of(run).truncated_outputs:
        notes.append(f"{counted(truncated, 'output')} cut off at the token limit")
    for side, repair in (("predictions", "repair"), ("references", "repair_references")):
        if count := scores.repairs[side]:
            fate = (
                "discarded" if getattr(evidence_of(scores).options, repair) == "discard" else "kept"
            )
            notes.append(f"{counted(count, 'ill-formed mention')} in the {side}, {fate}")
    return notes


def across_datasets(runs: Sequence[Run]) -> Table:
    """A row per corpus and per language of several corpora, then the pooled score and the mean."""

    def row(name: str, group: Sequence[Run]) -> list[Cell]:
        micro = pooled_micro([run.scores.to_dict()["micro"] for run in group])
        mean = fmean(run.scores.main.value for run in group)
        support = sum(run.scores.micro.support for run in group)
        return [name, *map(percent, astuple(micro)), percent(mean), support]

    languages: dict[str, list[Run]] = {}
    for run in runs:
        languages.setdefault(record_of(run).data.language or "", []).append(run)
    rows = []
    for language, group in sorted(languages.items()):
        rows += [row(run.dataset, [run]) for run in group]
        rows += [row(f"language {language}", group)] if language else []
    total = row(f"all {len(runs)}", runs)
    mains = " or ".join(sorted({figure_name(run.scores.main.name) for run in runs}))
    columns = ["dataset", "precision", "recall", "pooled micro F1", f"mean {mains}", "support"]
    return Table(columns, rows, [total], "All datasets")


def pooled_micro(counts: Sequence[Mapping[str, Any]]) -> Average:
    """From the `micro` entries of several results."""
    sums = [sum(micro.get(name, 0) for micro in counts) for name in ("tp", "fp", "fn", "partial")]
    return Average(*Averaging(Options(), ()).per_type(np.array(sums)).tolist())
