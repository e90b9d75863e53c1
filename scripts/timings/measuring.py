"""The clock and the data that all parts share."""

import gc
import os
import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from spanscore.corpora.catalogue import find_dataset
from spanscore.corpora.request import DataRequest

Row = tuple[str, float, str, float]
Tags = list[list[str]]

COPIES = 22  # 1,021,570 tokens


def best_time(action: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        gc.collect()
        began = time.perf_counter()
        action()
        times.append(time.perf_counter() - began)
    return min(times)


class Data:
    @cached_property
    def files(self) -> list[Path]:
        gold = find_dataset("crossner/conll2003", DataRequest()).source().files[0]
        return [gold, *sorted(Path(os.environ["SPANSCORE_DATA"], "predictions").iterdir())[:2]]

    def column(self, file: int, column: int = 1, copies: int = 1) -> Tags:
        """Every string is an object of its own, as when a program reads a file."""
        text = (self.files[file].read_text("utf-8").strip() + "\n\n") * copies
        blocks = text.strip().split("\n\n")
        return [block.split()[column::2] for block in blocks]
