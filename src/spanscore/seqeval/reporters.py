"""The classes of `seqeval.reporters`, which lay out the rows of a report."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

__all__ = ["DictReporter", "Reporter", "StringReporter"]

_HEADINGS = ("precision", "recall", "f1-score", "support")


class Reporter(ABC):
    def __init__(self, *args: Any, **kwargs: Any) -> None:  # noqa: B027
        """Every reporter can be made with the arguments of any other."""

    @abstractmethod
    def report(self) -> Any: ...

    @abstractmethod
    def write(
        self, row_name: str, precision: float, recall: float, f1: float, support: int
    ) -> None: ...


class DictReporter(Reporter):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.report_dict: dict[str, dict[str, float]] = {}

    def report(self) -> dict[str, dict[str, float]]:
        return self.report_dict

    def write(
        self, row_name: str, precision: float, recall: float, f1: float, support: int
    ) -> None:
        values = (precision, recall, f1, support)
        self.report_dict[row_name] = dict(zip(_HEADINGS, values, strict=True))

    def write_blank(self) -> None:
        """A dictionary has no blank lines."""


class StringReporter(Reporter):
    def __init__(self, *args: Any, width: int = 10, digits: int = 4, **kwargs: Any) -> None:
        self.width, self.digits = width, digits
        self.buffer: list[str] = []

    def report(self) -> str:
        return self.write_header() + "\n".join(self.buffer)

    def write(
        self, row_name: str, precision: float, recall: float, f1: float, support: int
    ) -> None:
        ratios = (f"{value:.{self.digits}f}" for value in (precision, recall, f1))
        self.buffer.append(self._line(row_name, *ratios, support))

    def write_header(self) -> str:
        return self._line("", *_HEADINGS) + "\n\n"

    def write_blank(self) -> None:
        self.buffer.append("")

    def _line(self, name: str, *cells: object) -> str:
        return f"{name:>{self.width}} " + "".join(f" {cell:>9}" for cell in cells)
