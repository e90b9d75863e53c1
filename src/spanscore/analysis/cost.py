"""What a run took: its time, its tokens, and what those cost."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from math import floor, isfinite, log10
from typing import Any

from spanscore.errors import InputError, quoted, setting
from spanscore.settings import Kind, Settings, option
from spanscore.tables import Cell, Figure, Table, percent

Price = tuple[float, float]


def _price(name: str, value: Any) -> Price:
    parts = value.split(",") if isinstance(value, str) else value
    try:
        prompt, answer = map(float, parts)
    except (TypeError, ValueError):
        prompt = answer = -1
    if not (isfinite(prompt + answer) and min(prompt, answer) >= 0):
        raise InputError(
            f"{setting(name)} takes two numbers, for a million prompt tokens and a million answer "
            f"tokens, such as 0.15,0.6. It got {quoted(value)}."
        )
    return prompt, answer


@dataclass(frozen=True)
class Pricing(Settings):
    TITLE = "Language model"

    price: Price | None = option(
        None,
        Kind("tuple[float, float] | str", _price, "IN,OUT"),
        "The cost of a million prompt tokens and of a million answer tokens.",
    )


@dataclass(frozen=True)
class Cost:
    """What a run took. A figure that is not known is `None`.

    Attributes:
        date: When the run finished, in UTC.
        device: What the model ran on.
        processes: How many shared the work.
        seconds: The time spent predicting, without loading or scoring.
        sentences_per_second: The throughput in that time.
        latency_median: The seconds that a server took to answer a request.
        latency_p95: Their 95th percentile.
        prompt_tokens: The tokens that a language model read.
        completion_tokens: Those that it wrote.
        price: The cost of a million of each.
        per_thousand_sentences: The cost at that price.
    """

    date: str | None = None
    device: str | None = None
    processes: int | None = None
    seconds: float | None = None
    sentences_per_second: float | None = None
    latency_median: float | None = None
    latency_p95: float | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    price: Price | None = None
    per_thousand_sentences: float | None = None

    def to_dict(self) -> dict[str, Any]:
        """The figures that are known."""
        values = asdict(self) | {"price": self.price and list(self.price)}
        return {name: value for name, value in values.items() if value is not None}


def cost_notes(cost: Cost) -> list[str]:
    """A line for the time, and one for the tokens."""
    time, tokens = [], []
    if cost.seconds is not None:
        place = f" on {_hardware(cost)}" if _hardware(cost) else ""
        time.append(f"predicted in {_rounded(cost.seconds)} s{place}")
        time.append(f"{_rounded(cost.sentences_per_second)} sentences/s")
    if cost.latency_median is not None:
        median, high = _rounded(cost.latency_median), _rounded(cost.latency_p95)
        time.append(f"latency {median} s (median), {high} s (95th percentile)")
    if cost.prompt_tokens is not None:
        tokens.append(f"{cost.prompt_tokens:,} prompt and {cost.completion_tokens:,} answer tokens")
    if cost.per_thousand_sentences is not None:
        tokens.append(f"cost {_rounded(cost.per_thousand_sentences)} per 1,000 sentences")
    return [", ".join(line) for line in (time, tokens) if line]


def cost_table(figure: str, systems: Iterable[tuple[str, float, Cost | None]]) -> Table | None:
    """Each system's score beside its cost, without the columns that are empty."""
    rows = [
        {"system": name, figure: percent(score), **_cells(cost or Cost())}
        for name, score, cost in systems
    ]
    columns = [column for column in next(iter(rows), ()) if any(row[column] != "" for row in rows)]
    if len(columns) <= 2:
        return None
    return Table(columns, [[row[c] for c in columns] for row in rows], title="Time and cost")


def _cells(cost: Cost) -> Mapping[str, Cell]:
    return {
        "sentences/s": _rounded(cost.sentences_per_second),
        "seconds": _rounded(cost.seconds),
        "median latency": _rounded(cost.latency_median),
        "95th percentile": _rounded(cost.latency_p95),
        "prompt tokens": _rounded(cost.prompt_tokens, 0),
        "answer tokens": _rounded(cost.completion_tokens, 0),
        "cost per 1,000": _rounded(cost.per_thousand_sentences),
        "device": _hardware(cost),
        "date": (cost.date or "")[:10],
    }


def _hardware(cost: Cost) -> str:
    count = f"{cost.processes} processes" if (cost.processes or 1) > 1 else None
    return " in ".join(filter(None, (cost.device, count)))


def _rounded(value: float | None, digits: int = 3) -> Figure:
    """To significant digits, and never with an exponent."""
    if value is None:
        return Figure("", None)
    places = max(digits - 1 - floor(log10(value)), 0) if value and digits else 0
    return Figure(f"{value:,.{places}f}", value)
